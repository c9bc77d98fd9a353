package client

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
)

// link is one connection of a client.
type link struct {
	client *Client
	number uint32
	// ctx ends, with a *NoAnswer as its cause, once the fold has seen the connection end.
	ctx context.Context
	end context.CancelCauseFunc

	// dialed is when the connection was opened, by the client's clock.
	dialed time.Time

	ready   atomic.Bool
	lastID  atomic.Int64
	probes  atomic.Int32
	settled atomic.Pointer[agreement]
	closing atomic.Bool
	// probeAnswered means that the era probe got a reply of any kind.
	probeAnswered atomic.Bool
	// lateRevision yields what the probe's reply offers, if initialize was answered first.
	lateRevision chan protocol.Revision
	// asking counts the questions that are with the Asker.
	asking atomic.Int32
	// pushed counts the questions of the server's own requests that have a goroutine.
	pushed  atomic.Int32
	replies replies
	// lastTurn closes when the latest question has been dealt with. Only the fold's observer touches it.
	lastTurn <-chan struct{}
	// answeredAhead is the server's latest request that was answered at a breakpoint. It is the observer's too.
	answeredAhead protocol.Seq

	// sending keeps the order of the wire and of the log the same, and holds back replies until conn is set.
	sending sync.Mutex
	conn    transport.Conn
	httpLink
	keeper sessionKeeper
	// resumed means that an earlier link opened the session.
	resumed atomic.Bool

	listing [protocol.ListKinds]sync.Mutex
	// listed is closed for a list once it has been fetched, or has failed, for the first time.
	listed [protocol.ListKinds]chan struct{}

	mu        sync.Mutex
	refreshes [protocol.ListKinds]refreshState
	listens   map[string]context.CancelFunc
	hosted    []*hostedTask
}

// agreement is what negotiation settled.
type agreement struct {
	revision protocol.Revision
	server   session.Peer
}

func (l *link) revision() protocol.Revision { return l.settled.Load().revision }
func (l *link) server() session.Peer        { return l.settled.Load().server }

func (c *Client) dial(ctx context.Context) (*link, error) {
	l := &link{client: c, listens: map[string]context.CancelFunc{}, lateRevision: make(chan protocol.Revision, 1)}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	l.dialed, _ = c.clock.now()
	l.settled.Store(&agreement{})
	for kind := range l.listed {
		l.listed[kind] = make(chan struct{})
	}
	l.sending.Lock()
	defer l.sending.Unlock()

	c.mu.Lock()
	if c.closed || ctx.Err() != nil {
		c.mu.Unlock()
		return nil, context.Canceled
	}
	c.links++
	l.number, l.attemptCtx, c.link = c.links, c.attemptCtx, l
	c.mu.Unlock()

	conn, err := c.options.Dialer.Dial(ctx, l.receive)
	if err != nil {
		c.session.Sync()
		if cause := context.Cause(l.ctx); cause != nil {
			return nil, cause
		}
		return nil, &NoAnswer{Cause: err.Error(), Err: err}
	}
	l.conn = conn
	l.adoptHTTP()
	return l, nil
}

func (l *link) close() {
	l.closing.Store(true)
	if l.conn != nil {
		l.leaveSession()
		// How it ended is in the log's exit event.
		_ = l.conn.Close()
	}
	l.client.session.Sync()
}

// log appends a frame of this connection.
func (l *link) log(frame protocol.Frame) {
	frame.Conn = l.number
	l.client.session.Append(frame)
}

// note logs what the client itself did.
func (l *link) note(event protocol.Event) { l.log(protocol.EventFrame(protocol.Client, event)) }

func (l *link) nextID() protocol.ID { return protocol.ID(strconv.FormatInt(l.lastID.Add(1), 10)) }

// outgoing is a message on its way to the log and the wire.
type outgoing struct {
	data protocol.JSON
	// revision overrides the settled one, during negotiation.
	revision  protocol.Revision
	continues protocol.ID
	header    http.Header
	// folded is told what the fold made of the message.
	folded session.Observer
}

// send logs a message and then sends it. The channel is that of transport.Conn.Send.
func (l *link) send(ctx context.Context, message outgoing) <-chan error {
	if message.revision == "" {
		message.revision = l.revision()
	}
	if l.client.hasBreakpoints() {
		if sent, taken := l.offerOutgoing(ctx, message); taken {
			return sent
		}
	}
	return l.transmit(ctx, message)
}

// transmit is send past the breakpoints.
func (l *link) transmit(ctx context.Context, message outgoing) <-chan error {
	l.sending.Lock()
	defer l.sending.Unlock()
	exchange := l.conn.NextExchange()
	frame := protocol.Frame{From: protocol.Client, Conn: l.number, Exchange: exchange, Continues: message.continues, Data: message.data}
	if !l.client.session.AppendThen(frame, message.folded) {
		l.end(ErrNotConnected)
	}
	return l.conn.Send(ctx, transport.Outgoing{
		Data: message.data, Exchange: exchange, Revision: message.revision, Header: message.header, SigningIn: l.signingIn,
		Patience: l.client.terms().Timeout,
	})
}

// post sends a message that expects no reply, and waits until the transport has carried it.
func (l *link) post(ctx context.Context, data protocol.JSON) error {
	if l.ctx.Err() != nil || l.closing.Load() {
		return ErrNotConnected
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sent := l.send(ctx, outgoing{data: data})
	clock, timeout := &l.client.clock, l.client.terms().Timeout
	for began, _ := clock.now(); ; {
		var expired <-chan time.Time
		now, resumed := clock.now()
		if left := timeout - now.Sub(began); left <= 0 {
			return context.DeadlineExceeded
		} else if resumed == nil {
			expired = time.After(left)
		}
		select {
		case err := <-sent:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
		case <-resumed:
		}
	}
}

// postOrLog is post for a message whose failure the log shows well enough.
func (l *link) postOrLog(data protocol.JSON) { _ = l.post(l.ctx, data) }

// decorate adds to a request's params what every request of the revision carries.
// Members that the params' own _meta has are kept.
func (l *link) decorate(params protocol.JSON, revision protocol.Revision, progressToken protocol.ID) protocol.JSON {
	if params != nil && !params.IsObject() {
		return params
	}
	c := l.client
	members := []protocol.Member{protocol.M(protocol.MetaProgressToken, progressToken.JSON())}
	if revision.Modern() {
		preferences := c.Preferences()
		members = append(members,
			protocol.M(protocol.MetaRevision, protocol.String(string(revision))),
			protocol.M(protocol.MetaClientInfo, c.info()),
			protocol.M(protocol.MetaCapabilities, preferences.capabilities(revision)),
			protocol.M(protocol.MetaLogLevel, protocol.When(l.server().Has("logging"), protocol.OptionalString(preferences.LogLevel.String()))),
		)
	}
	meta := protocol.Object(members...).Merge(c.options.Meta).Merge(params.Get("_meta"))
	if len(meta) == len("{}") {
		return params
	}
	return params.With("_meta", meta)
}
