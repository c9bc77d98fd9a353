// Package client drives a server. All that it sends and receives goes through a
// session's log, and it acts on what the fold makes of that.
//
// Methods that take a context, and Close, wait on the session: never call them
// on the UI loop or from an observer.
package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/session/breakpoints"
	"mcploupe/session/kept"
)

// Defaults for the Options that are left zero.
const (
	DefaultTimeout   = time.Minute
	defaultMaxTime   = time.Hour
	DefaultMaxRounds = 8
)

// Options configure a Client.
type Options struct {
	Dialer transport.Dialer
	// Revision pins the protocol revision. Empty finds it.
	Revision protocol.Revision
	// Version is mcploupe's own, for clientInfo.
	Version string
	// Timeout is how long a request may go without a reply or progress, and MaxTime how long in all.
	Timeout, MaxTime time.Duration
	// StartTimeout, if set, takes the place of both for the handshake, and counts from when the connection was opened.
	StartTimeout time.Duration
	// MaxRounds is how many times a call is retried with answers before the Asker is consulted.
	MaxRounds int
	// Meta is an object whose members are added to each request's _meta.
	Meta protocol.JSON
	// Browse keeps the catalog fetched and up to date, as the inspector needs.
	Browse bool
	// Asker answers questions. Without one, forms are cancelled and sampling is refused.
	Asker Asker
	// Memory, if set, keeps the ids of unfinished tasks for later runs.
	Memory Memory
	// Kept, if set, keeps an HTTP session open while a task needs it, and Resume says which to go on in.
	// Credentials is any text that differs between those who must not share a session.
	Kept        *kept.Store
	Resume      Resume
	Credentials string
	Preferences
}

// NoAnswer is the error for a server that could not be reached, ended or stayed silent.
type NoAnswer struct {
	Cause string
	// Hint says what to try.
	Hint string
	// Err is the transport's error, if there was one.
	Err error
}

func (e *NoAnswer) Error() string { return e.Cause }
func (e *NoAnswer) Unwrap() error { return e.Err }

// ErrNotConnected is returned when there is no connection to send on.
var ErrNotConnected = errors.New("not connected to the server")

// Client is a connection to one server, which outlives restarts.
type Client struct {
	session *session.Session
	options Options
	clock   clock
	tasks   *scheduler
	gate    *breakpoints.Gate
	memory  taskMemory
	// taskLimit is how long a command waits for a task: MaxTime if that was given, or else 0 for no limit.
	taskLimit time.Duration

	// waiters belongs to the fold's goroutine.
	waiters map[*session.Call]*waiter
	// Each of these is closed when the fold changes its key.
	questionChanges signals[*session.Question]
	taskChanges     signals[*session.Task]

	// connecting lets one Connect or Close run at a time.
	connecting sync.Mutex
	// probeUnanswered means that the server last ignored the era probe, or died of it. connecting guards it.
	probeUnanswered bool
	// tried holds the ids of the kept sessions that Connect has tried. connecting guards it.
	tried []string
	// lost is the connection whose session the server has dropped, until another replaces it.
	lost atomic.Pointer[link]
	// loan is nil unless the client is borrowed.
	loan atomic.Pointer[Loan]

	// mu is never held while waiting on the session.
	mu          sync.Mutex
	asker       Asker
	preferences Preferences
	link        *link
	links       uint32
	interrupt   context.CancelFunc
	closed      bool
	operations  map[*session.Call]*Operation
	taskWaits   map[*session.Task]context.CancelCauseFunc
	subscribed  []string
	// attemptCtx lasts until the user next connects or disconnects.
	attemptCtx    context.Context
	cancelAttempt context.CancelFunc
}

// New makes a client for a live session. It starts nothing until Connect.
func New(live *session.Session, options Options) *Client {
	taskLimit := options.MaxTime
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.MaxTime = cmp.Or(options.MaxTime, max(defaultMaxTime, options.Timeout))
	options.MaxRounds = cmp.Or(options.MaxRounds, DefaultMaxRounds)
	c := &Client{
		session: live, gate: breakpoints.New(), options: options, asker: options.Asker, preferences: options.Preferences,
		waiters: map[*session.Call]*waiter{}, operations: map[*session.Call]*Operation{},
		taskWaits: map[*session.Task]context.CancelCauseFunc{}, interrupt: func() {},
	}
	c.attemptCtx, c.cancelAttempt = context.WithCancel(context.Background())
	c.tasks, c.taskLimit = newScheduler(c), taskLimit
	c.memory.store, c.memory.failed = options.Memory, c.noteUnremembered
	live.Observe(c.observe)
	return c
}

// Session returns the session that the client feeds.
func (c *Client) Session() *session.Session { return c.session }

// Connect starts the server and settles the revision. Called again, it ends the
// earlier connection or attempt first, and the log goes on.
func (c *Client) Connect(ctx context.Context) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.lockConnecting(cancel)
	defer c.connecting.Unlock()
	c.closeLink()

	l, err := c.open(ctx)
	if err != nil {
		c.closeLink()
		c.session.Sync()
		return err
	}
	c.prepare(ctx, l)
	return nil
}

// Close ends the server for good, also in the middle of connecting. It leaves the session open.
func (c *Client) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.Disconnect()
	c.memory.flush()
}

// Disconnect ends the server, until the next Connect.
func (c *Client) Disconnect() {
	c.lockConnecting(func() {})
	defer c.connecting.Unlock()
	c.closeLink()
}

// lockConnecting interrupts any Connect, and takes the connecting lock once it has returned.
func (c *Client) lockConnecting(interrupt context.CancelFunc) {
	c.mu.Lock()
	c.interrupt()
	c.interrupt = interrupt
	c.cancelAttempt()
	c.attemptCtx, c.cancelAttempt = context.WithCancel(context.Background())
	c.mu.Unlock()
	c.connecting.Lock()
}

func (c *Client) closeLink() {
	if l := c.latestLink(); l != nil {
		l.close()
	}
}

func (c *Client) latestLink() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// readyLink returns the connection on which operations can be sent.
func (c *Client) readyLink() (*link, error) {
	if l := c.latestLink(); l != nil && l.ready.Load() && l.ctx.Err() == nil {
		return l, nil
	}
	return nil, ErrNotConnected
}

// prepare brings a new connection to the state that the user had asked for.
func (c *Client) prepare(ctx context.Context, l *link) {
	l.ready.Store(true)
	// A server that will not take the level is still worth using; its refusal is in the log.
	if !c.browses() {
		_ = l.applyLogLevel(ctx)
		return
	}
	go func() { _ = l.applyLogLevel(l.ctx) }()
	l.listenIfResumed()
	l.listenForListChanges()
	l.refreshAll()
	c.mu.Lock()
	subscribed := slices.Clone(c.subscribed)
	c.mu.Unlock()
	for _, uri := range subscribed {
		// A failure shows in the log, and as a resource that is not subscribed.
		go func() { _ = l.subscribe(l.ctx, uri) }()
	}
	_, elsewhere := l.keptTasks()
	c.tasks.resume(elsewhere)
	l.pickUpTasks()
	if len(elsewhere) > 0 {
		l.note(protocol.Notice{Warning: true, Text: text.Count(len(elsewhere), "task") +
			" in other sessions, opened with other settings or at the same time, cannot be followed here: use mcploupe tasks"})
	}
}

// observe acts on what the fold made of a frame.
func (c *Client) observe(update *session.Update) {
	c.noticeLoss(update)
	c.wakeWaiters(update)
	for _, question := range update.Settled {
		c.questionChanges.raise(question)
	}
	if update.Completed != nil {
		c.questionChanges.raise(update.Completed)
	}
	for _, report := range update.Reports {
		c.taskChanges.raise(report.Task)
	}

	l := c.latestLink()
	if l == nil || l.number != update.Frame.Conn {
		return
	}
	if exit, ended := update.Event.(protocol.Exit); ended {
		l.end(&NoAnswer{Cause: exit.Summary(), Hint: exit.Hint})
	}
	c.tasks.observe(update)
	l.noteTasks(update)
	if update.Frame.From != protocol.Server || update.Frame.Seq == l.answeredAhead {
		return
	}
	l.noticeLateProbe(update)
	l.takeQuestions(update)
	switch update.Message.Type {
	case protocol.Request:
		l.serve(update)
	case protocol.Notification:
		l.noticeListChange(update.Method)
	default:
	}
}
