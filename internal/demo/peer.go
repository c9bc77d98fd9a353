package demo

import (
	"context"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/serve"
)

// peer is what the server knows of one client.
type peer struct {
	*serve.Peer
	server *server

	mu           sync.Mutex
	revision     protocol.Revision // of the session; empty before the handshake
	capabilities protocol.JSON
	logLevel     protocol.Level
	subscribed   map[string]bool
	signIn       *time.Timer // ends the sign-in that link_carrier demanded
}

func (s *server) newPeer(client *serve.Peer) serve.Handler {
	return &peer{Peer: client, server: s, logLevel: protocol.LevelInfo, subscribed: map[string]bool{}}
}

// open starts the session, and reports false if there already is one.
func (p *peer) open(revision protocol.Revision, capabilities protocol.JSON) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.revision != "" {
		return false
	}
	p.revision, p.capabilities = revision, capabilities
	p.Batches.Store(revision == protocol.Rev20250326)
	p.server.watch(p.Context, func(method string, params protocol.JSON) {
		p.mu.Lock()
		wanted := method == protocol.ToolsChanged || method == protocol.ResourceUpdated && p.subscribed[params.Get("uri").Text()]
		p.mu.Unlock()
		if wanted {
			p.Push(protocol.NewNotification(method, params))
		}
	})
	return true
}

func (p *peer) session() (protocol.Revision, protocol.JSON) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.revision, p.capabilities
}

// Notification implements serve.Handler.
func (p *peer) Notification(string) {}

// Request implements serve.Handler.
func (p *peer) Request(received *serve.Request) {
	r := &request{
		ctx: received.Context, server: p.server, peer: p, send: received.Send,
		id: received.ID, method: received.Method, params: received.Params,
	}
	answer := func() {
		received.Reply(r.respond())
		if r.afterReply != nil {
			r.afterReply()
		}
	}
	// The other methods never wait, and so take effect in the order that they came.
	switch r.method {
	case protocol.CallTool, protocol.TaskResult, protocol.Listen:
		p.Go(answer)
	default:
		answer()
	}
}

// call sends the client a request and waits for its result.
func (p *peer) call(ctx context.Context, send serve.Sender, method string, params protocol.JSON) (protocol.JSON, error) {
	response, err := p.Call(ctx, send, method, params)
	if failure := response.Failure(); failure != nil {
		return nil, toolFailure("The client refused " + method + ": " + failure.Error())
	}
	return response.Result, err
}
