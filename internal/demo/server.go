// Package demo is the built-in MCP server: a small order desk that speaks every
// revision and uses every feature of the protocol.
//
// A tool is written once for all revisions. It asks its questions through
// request.ask, and runs the same whether or not it is a task.
package demo

import (
	"context"
	"io"
	"log"
	"maps"
	"slices"
	"sync"

	"mcploupe/protocol"
)

// Options configure the server.
type Options struct {
	// Revision pins the server to one revision. Without it, the server speaks them all.
	Revision protocol.Revision
}

// server is the state that all clients share.
type server struct {
	ctx       context.Context
	revisions []protocol.Revision // oldest first
	stderr    *log.Logger
	shop      *shop
	tasks     taskStore // they belong to no session, so that a client can come back for them

	mu       sync.Mutex
	watchers map[*watcher]bool
}

// watcher hears every change notification, and passes on those that its client wants.
type watcher func(method string, params protocol.JSON)

func newServer(ctx context.Context, stderr io.Writer, options Options) *server {
	revisions := protocol.Revisions()
	if options.Revision != "" {
		revisions = []protocol.Revision{options.Revision}
	}
	return &server{
		ctx:       ctx,
		revisions: revisions,
		stderr:    log.New(stderr, "orders: ", 0),
		shop:      newShop(),
		watchers:  map[*watcher]bool{},
	}
}

// watch calls w for each change until ctx ends.
func (s *server) watch(ctx context.Context, w watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[&w] = true
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, &w)
	})
}

func (s *server) announce(method string, params protocol.JSON) {
	s.mu.Lock()
	watchers := slices.Collect(maps.Keys(s.watchers))
	s.mu.Unlock()
	for _, w := range watchers {
		(*w)(method, params)
	}
}

func (s *server) speaks(revision protocol.Revision) bool {
	return slices.Contains(s.revisions, revision)
}

// newestLegacy returns the newest revision with a handshake that the server speaks, if any.
func (s *server) newestLegacy() protocol.Revision {
	for _, revision := range slices.Backward(s.revisions) {
		if !revision.Modern() {
			return revision
		}
	}
	return ""
}

// isModern reports whether a request stands alone rather than belonging to a session.
func (s *server) isModern(params protocol.JSON) bool {
	if s.newestLegacy() == "" {
		return true
	}
	named := protocol.Revision(params.Get("_meta", protocol.MetaRevision).Text())
	return s.speaks(protocol.Latest) && named != "" && (named.Modern() || !named.Known())
}

func (s *server) supportedVersions() protocol.JSON {
	var names []string
	for _, revision := range slices.Backward(s.revisions) {
		names = append(names, string(revision))
	}
	return protocol.Strings(names...)
}

func (s *server) unsupported(requested string) error {
	return &protocol.Error{
		Code:    protocol.CodeUnsupportedRevision,
		Message: "Unsupported protocol version",
		Data:    fill(`{"supported":%s,"requested":%s}`, s.supportedVersions(), quote(requested)),
	}
}

const instructions = "The order desk of **Sample Supply Co.**, a made-up stationer. " +
	"Nothing here leaves this process.\n\n" +
	"- Look around with `list_orders`, then place an order with `create_order`.\n" +
	"- Subscribe to `orders://recent` to hear of each new order.\n" +
	"- `misbehave` breaks the protocol on request. Every other tool keeps to it."

func (r *request) identity() protocol.JSON {
	identity := protocol.JSON(`{"name":"orders","title":"Order desk","version":"1.4.0"}`)
	if r.revision >= protocol.Rev20251125 {
		return identity.Merge(fill(`{"description":"Takes and tracks orders for a made-up stationer.",
			"websiteUrl":"https://example.com/orders","icons":[%s,%s]}`, svgIcon(), hostedIcon("png")))
	}
	return r.fit(identity)
}

func (r *request) serverCapabilities() protocol.JSON {
	return protocol.JSON(`{"tools":{"listChanged":true},"resources":{"subscribe":true},"prompts":{},"logging":{}}`).
		With("completions", protocol.When(r.revision >= protocol.Rev20250326, protocol.Object())).
		With("tasks", protocol.When(r.revision == protocol.Rev20251125,
			protocol.JSON(`{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`))).
		With("extensions", protocol.When(r.revision.Modern(), tasksExtension()))
}

func (r *request) initialize() (protocol.JSON, error) {
	requested := r.params.Get("protocolVersion")
	if !requested.IsString() {
		return nil, invalidParams("protocolVersion is missing")
	}
	r.revision = protocol.Revision(requested.Text())
	if r.revision.Modern() || !r.server.speaks(r.revision) {
		r.revision = r.server.newestLegacy()
	}
	if !r.peer.open(r.revision, r.params.Get("capabilities")) {
		return nil, &protocol.Error{Code: protocol.CodeInvalidRequest, Message: "The session is already initialized"}
	}
	return fill(`{"protocolVersion":%s,"capabilities":%s,"serverInfo":%s,"instructions":%s}`,
		quote(string(r.revision)), r.serverCapabilities(), r.identity(), quote(instructions)), nil
}

func (r *request) discover() (protocol.JSON, error) {
	return r.cacheable(fill(`{"supportedVersions":%s,"capabilities":%s,"instructions":%s}`,
		r.server.supportedVersions(), r.serverCapabilities(), quote(instructions)), staticTTL), nil
}
