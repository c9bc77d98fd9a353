package replay

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/serve"
	"mcploupe/session"
)

// MockOptions say how a recorded server is played.
type MockOptions struct {
	// Realtime keeps the recorded pauses.
	Realtime bool
	// Stderr takes each line of the recorded server's stderr, and Warn each request that was not recorded. Their text is untrusted.
	Stderr, Warn func(line string)
}

// Mock is a recorded server.
type Mock struct {
	*recordedServer
	options MockOptions
	// shared is the server as all lone HTTP requests find it.
	shared *serverState
}

// NewMock folds an opened recording, and returns its server.
func NewMock(ctx context.Context, recorded *session.Session, options MockOptions) (*Mock, error) {
	s, err := indexServer(ctx, recorded)
	return &Mock{recordedServer: s, options: options, shared: newServerState(ctx)}, err
}

// Crashed is the error of ServeStdio where the recorded server ended by itself.
type Crashed struct{ protocol.Exit }

func (c *Crashed) Error() string { return "the recorded server ended here: " + c.Summary() }

// ServeStdio serves one client until its input ends.
func (m *Mock) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return serve.Stdio(ctx, in, out, func(peer *serve.Peer) serve.Handler {
		c := m.newClient(peer)
		c.unasked().finish(m.startupOutput.frames)
		return c
	})
}

// Handler serves any number of clients over Streamable HTTP. Each session starts the recording anew.
func (m *Mock) Handler() http.Handler {
	return &serve.HTTP{
		Open: func(peer *serve.Peer) serve.Handler { return m.newClient(peer) }, Sessions: true,
		Speaks:      func(revision protocol.Revision) bool { return m.modern || !revision.Modern() },
		StandsAlone: func(params protocol.JSON) bool { return m.modern && isModern(params) },
	}
}

func isModern(params protocol.JSON) bool { return params.Get("_meta", protocol.MetaRevision).Exists() }

// serverState is what the mock remembers between requests: its place in the recording, its tasks and its subscriptions.
type serverState struct {
	ctx context.Context

	mu    sync.Mutex
	epoch int
	// played counts the requests that each run of recorded calls has served, by the first call of the run.
	played    map[*recordedCall]int
	tasks     []*mockTask
	tasksByID map[string]*mockTask
	listeners []*serve.Request
}

func newServerState(ctx context.Context) *serverState {
	return &serverState{ctx: ctx, played: map[*recordedCall]int{}, tasksByID: map[string]*mockTask{}}
}

// mockClient is one client of the mock.
type mockClient struct {
	*Mock
	peer *serve.Peer
	own  *serverState

	mu           sync.Mutex
	capabilities protocol.JSON
	logLevel     protocol.Level
	subscribed   map[string]bool
}

func (m *Mock) newClient(peer *serve.Peer) *mockClient {
	return &mockClient{Mock: m, peer: peer, own: newServerState(peer.Context), subscribed: map[string]bool{}}
}

// unasked returns a playback for what the server sends unasked.
func (c *mockClient) unasked() *playback {
	return &playback{mockClient: c, state: c.own, ctx: c.own.ctx, send: c.peer.Push}
}

// Notification implements serve.Handler.
func (c *mockClient) Notification(method string) {
	if method == protocol.Initialized && c.afterHandshake != nil {
		c.peer.Go(func() { c.unasked().finish(c.afterHandshake.frames) })
	}
}

// Request implements serve.Handler.
func (c *mockClient) Request(r *serve.Request) {
	p := &playback{mockClient: c, state: c.own, ctx: r.Context, send: r.Send, request: r, modern: isModern(r.Params)}
	if p.modern && c.peer.Crash == nil {
		p.state = c.shared
	}
	if task := p.state.task(r.Params.Get("taskId").Text()); task != nil && isHousekeeping(r.Method) {
		c.peer.Go(func() { p.serveTask(task) })
		return
	}
	c.note(r)
	found := c.find(r.Method, r.Params, p.modern)
	if found == nil && !p.modern {
		found = c.find(r.Method, r.Params, true)
		p.bridged = found != nil
	}
	if p.serveItself(found != nil) {
		return
	}
	if found == nil {
		p.refuse(c.explainMissing(r.Method, r.Params))
		return
	}
	// The recorded call is chosen here, so that requests change the state in the order that they came.
	if failure := p.choose(found, r.Params); failure != nil {
		p.refuse(failure)
		return
	}
	if len(p.current.frames) == 1 && p.current.frames[0].kind == replyFrame && p.current.task == nil && !p.bridged && !c.options.Realtime {
		p.respond()
		return
	}
	c.peer.Go(p.respond)
}

// note remembers what a request says of the client's wishes.
func (c *mockClient) note(r *serve.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch r.Method {
	case protocol.Initialize:
		c.capabilities = r.Params.Get("capabilities")
		c.peer.Batches.Store(true)
	case protocol.SetLogLevel:
		c.logLevel = protocol.ParseLevel(r.Params.Get("level").Text())
	case protocol.Subscribe, protocol.Unsubscribe:
		c.subscribed[r.Params.Get("uri").Text()] = r.Method == protocol.Subscribe
	}
}

// serveItself answers what any client may ask at any time, and reports whether the request was such.
func (p *playback) serveItself(recorded bool) bool {
	switch method := p.request.Method; {
	case method == protocol.Listen && p.Mock.modern:
		p.listen()
	case method == protocol.ListTasks && p.legacy && (recorded && len(p.state.taskStates()) > 0 || !recorded):
		p.succeed(protocol.Object(protocol.M("tasks", protocol.Array(p.state.taskStates()...))))
	case method == protocol.Initialize && p.Mock.modern && !p.legacy:
		p.succeed(p.handshakeFromDiscovery())
	case method == protocol.Discover && (!p.Mock.modern || !recorded):
		p.request.Reply(protocol.NewError(p.request.ID, notRecorded(protocol.CodeMethodNotFound, "%s. Send initialize.", method)))
	case recorded || p.modern:
		return false
	case method == protocol.Initialize:
		p.succeed(p.handshakeFromDiscovery())
	case method == protocol.Ping, method == protocol.SetLogLevel, method == protocol.Unsubscribe, method == protocol.Subscribe && !p.legacy:
		p.succeed(protocol.Object())
	default:
		return false
	}
	return true
}

// succeed replies with a result of the mock's own making.
func (p *playback) succeed(result protocol.JSON) {
	if p.modern {
		result = withMeta(result.With("resultType", protocol.String("complete")), protocol.MetaServerInfo, p.server().Server.Info)
	}
	p.request.Reply(protocol.NewResult(p.request.ID, result))
}

func (p *playback) refuse(failure *protocol.Error) {
	p.options.Warn(failure.Message)
	p.request.Reply(protocol.NewError(p.request.ID, failure))
}

// choose picks the next call of a group, or the last again, or the one that had the same answers.
func (p *playback) choose(s *callGroup, params protocol.JSON) (failure *protocol.Error) {
	w := p.state
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := s.callsAt(w.epoch)
	next := min(w.played[calls[0]], len(calls)-1)
	w.played[calls[0]]++
	p.group, p.current = s, calls[next]
	if given := params.Get("inputResponses"); s.form.answered != 0 {
		var top fit
		p.current, top = best(calls, next, func(t *recordedCall) fit {
			worst := sameAnswer
			for name, recorded := range p.params(t).Get("inputResponses").Members() {
				worst = min(worst, fitOf(recorded, given.Get(name)))
				if worst == otherAction {
					failure = otherAnswer(recorded, given.Get(name))
					break
				}
			}
			return worst
		})
		if top == otherAction {
			return failure
		}
	}
	if p.current.call.Method == protocol.CallTool {
		w.epoch = p.current.epoch + 1
	}
	return nil
}

// listen holds a subscription open, and agrees to all that it asks for.
func (p *playback) listen() {
	w, r := p.state, p.request
	w.mu.Lock()
	defer w.mu.Unlock()
	notifyListener(r, protocol.ListenAcknowledged, protocol.Object(protocol.M("notifications", r.Params.Get("notifications"))))
	w.listeners = append(w.listeners, r)
	context.AfterFunc(r.Context, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.listeners = slices.DeleteFunc(slices.Clone(w.listeners), func(other *serve.Request) bool { return other == r })
		r.Reply(nil)
	})
}

func notifyListener(listen *serve.Request, method string, params protocol.JSON) {
	listen.Send(protocol.NewNotification(method, withMeta(params, protocol.MetaSubscriptionID, listen.ID.JSON())))
}

// withMeta sets or removes a member of an object's _meta, and leaves no empty one.
func withMeta(object protocol.JSON, key string, value protocol.JSON) protocol.JSON {
	meta := object.Get("_meta").With(key, value)
	return object.With("_meta", protocol.When(len(meta) > len("{}"), meta))
}

// broadcast sends a notification of 2026-07-28 to each subscription that asks for it.
func (w *serverState) broadcast(method string, params protocol.JSON) {
	w.mu.Lock()
	listeners := w.listeners
	w.mu.Unlock()
	for _, listen := range listeners {
		filter := listen.Params.Get("notifications")
		wanted := method == protocol.ResourceUpdated && slices.Contains(filter.Get("resourceSubscriptions").Texts(), params.Get("uri").Text()) ||
			method == protocol.TaskChanged && slices.Contains(filter.Get("taskIds").Texts(), params.Get("taskId").Text())
		for kind := range protocol.ListKinds {
			wanted = wanted || method == kind.ChangeNotification() && filter.Get(kind.Capability()+"ListChanged").Bool()
		}
		if wanted {
			notifyListener(listen, method, params)
		}
	}
}
