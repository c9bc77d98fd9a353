package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
)

// request is one request and how to wait for its reply.
type request struct {
	outgoing
	id     protocol.ID
	method string
	// untimed exempts it from timeouts, for a request that is meant to stay open.
	untimed bool
	// opened is given the call, on the fold's goroutine.
	opened func(*session.Call)
	// acknowledged is given what a listen request's acknowledgement agrees to, on the fold's goroutine.
	acknowledged func(protocol.JSON)
}

// reply is a request's own response, and what the fold made of it.
type reply struct {
	session.Outcome
	call *session.Call
	// asking means that the call awaits a retry, after questions are answered.
	asking    bool
	questions []*session.Question
	// task is set if the call became one.
	task       *session.Task
	nextCursor protocol.JSON
	list       *session.List
	// misnumbered means that the response lacks the request's id, so that its transport would go on waiting.
	misnumbered bool
	// err is set if the call ended with no response, or with an invalid one.
	err error
}

type waiter struct {
	request  *request
	progress chan struct{}
	done     chan reply
	// unreadable yields the error for a reply that cannot be read, which a readable one may yet follow.
	unreadable chan error
	// doubted yields once an error has come that may answer either the request or a notification.
	doubted chan struct{}
}

// newRequest builds a request of the settled revision.
func (l *link) newRequest(method string, params protocol.JSON) *request {
	id := l.nextID()
	var token protocol.ID
	if method == protocol.CallTool || method == protocol.GetPrompt || method == protocol.ReadResource {
		token = id
	}
	data := protocol.NewRequest(id, method, l.decorate(params, l.revision(), token))
	return &request{outgoing: outgoing{data: data}, id: id, method: method}
}

// ask is roundTrip for a request whose error reply is simply an error.
func (l *link) ask(ctx context.Context, method string, params protocol.JSON) (reply, error) {
	answer, err := l.roundTrip(ctx, l.newRequest(method, params))
	if failure := answer.Failure(); failure != nil {
		return answer, failure
	}
	return answer, err
}

// roundTrip sends a request and waits for its reply. If ctx ends or the time is up first, it cancels the request.
func (l *link) roundTrip(ctx context.Context, r *request) (reply, error) {
	if ctx.Err() != nil {
		return reply{}, context.Cause(ctx)
	}
	if l.ctx.Err() != nil {
		return reply{}, context.Cause(l.ctx)
	}
	c := l.client
	w := &waiter{request: r, progress: make(chan struct{}, 1), done: make(chan reply, 1), unreadable: make(chan error, 1), doubted: make(chan struct{}, 1)}
	r.folded = func(update *session.Update) {
		c.waiters[update.Call] = w
		if r.opened != nil {
			r.opened(update.Call)
		}
	}
	stream, closeStream := context.WithCancel(l.ctx)
	sent := l.send(stream, r.outgoing)
	answer, sent := l.await(ctx, w, sent)
	if answer.call == nil {
		l.abandon(r, answer.err)
	}
	// Closing the stream is how a modern HTTP request is cancelled. Otherwise it
	// is left to end by itself, which keeps its connection and lets a late reply in.
	if sent == nil || answer.call == nil && l.modernHTTP() || answer.misnumbered {
		closeStream()
	} else {
		go func() {
			defer closeStream()
			select {
			case <-sent: //nolint:errcheck // the reply is in, so how its stream ends no longer matters
			case <-time.After(c.terms().Timeout):
			}
		}()
	}
	return answer, answer.err
}

// await returns the reply, or one with no call if we stop waiting. It returns sent as nil once that has yielded.
func (l *link) await(ctx context.Context, w *waiter, sent <-chan error) (reply, <-chan error) {
	c := l.client
	now, resumed := c.clock.now()
	started, heard := now, now
	timeout, maxTime := c.terms().Timeout, c.options.MaxTime
	if limit := c.options.StartTimeout; limit > 0 && !l.ready.Load() {
		timeout, maxTime, heard, started = limit, limit, l.dialed, l.dialed
	}
	timer := time.NewTimer(timeout - now.Sub(heard))
	defer timer.Stop()
	if w.request.untimed {
		timer.Stop()
	}
	var passed <-chan struct{}
	for {
		select {
		case answer := <-w.done:
			return answer, sent
		case err := <-w.unreadable:
			return w.replyOr(err), sent
		case <-w.doubted:
			passed = l.pingPast()
			continue
		case <-passed:
			return w.replyOr(l.explainSilence(w.request, "no reply to "+w.request.method, nil)), sent
		case <-w.progress:
			heard, _ = c.clock.now()
			continue
		case err := <-sent:
			sent = nil
			if err == nil {
				continue
			}
			return l.explainUnsent(w, err), nil
		case <-l.ctx.Done():
			return l.explainUnsent(w, context.Cause(l.ctx)), sent
		case <-ctx.Done():
			return reply{err: context.Cause(ctx)}, sent
		case <-timer.C:
		case <-resumed:
		}
		now, resumed = c.clock.now()
		if resumed != nil || w.request.untimed {
			continue
		}
		idle, total := timeout-now.Sub(heard), maxTime-now.Sub(started)
		switch {
		case idle <= 0:
			return reply{err: l.explainSilence(w.request, fmt.Sprintf("no reply to %s within %s", w.request.method, timeout), context.DeadlineExceeded)}, sent
		case total <= 0:
			return reply{err: l.explainSilence(w.request, fmt.Sprintf("%s was still running after %s", w.request.method, maxTime), context.DeadlineExceeded)}, sent
		}
		timer.Reset(min(idle, total))
	}
}

func timedOut(cause string) error {
	return &NoAnswer{Cause: cause, Hint: "Allow more time with --timeout.", Err: context.DeadlineExceeded}
}

// explainUnsent prefers the reply or the server's exit, if the log has either, to the transport's error.
func (l *link) explainUnsent(w *waiter, err error) reply {
	// A write to a pipe fails a moment before the process is known to have exited.
	if !l.overHTTP() || l.http.Lost() != nil {
		Sleep(l.ctx, time.Second)
	}
	l.client.session.Sync()
	select {
	case answer := <-w.done:
		return answer
	case err := <-w.unreadable:
		return w.replyOr(err)
	default:
		return reply{err: &NoAnswer{Cause: err.Error(), Hint: transport.Hint(err), Err: err}}
	}
}

// abandon logs that we stopped waiting for a request, and tells the server.
func (l *link) abandon(r *request, why error) {
	if l.ctx.Err() != nil || l.closing.Load() {
		return
	}
	event := l.noteAbandoned(r.id, why)
	unsent := event.Reason == protocol.AbandonFailed && errors.As(why, new(*NoAnswer))
	if unsent || r.method == protocol.Initialize || r.method == protocol.Discover || l.modernHTTP() {
		return
	}
	const grace = time.Second
	ctx, cancel := context.WithTimeout(l.ctx, grace)
	defer cancel()
	params := protocol.Object(protocol.M("requestId", r.id.JSON()), protocol.M("reason", protocol.String(event.Detail)))
	// The request is over for us whether or not the server gets this.
	_ = l.post(ctx, protocol.NewNotification(protocol.Cancelled, params))
}

func (l *link) noteAbandoned(id protocol.ID, why error) protocol.Abandoned {
	event := protocol.Abandoned{ID: id.JSON(), Reason: protocol.AbandonFailed, Detail: why.Error()}
	switch {
	case errors.Is(why, context.DeadlineExceeded):
		event.Reason = protocol.AbandonTimeout
	case errors.Is(why, context.Canceled):
		event.Reason, event.Detail = protocol.AbandonCancelled, "cancelled by the client"
	case errors.Is(why, ErrRefused):
		event.Reason = protocol.AbandonCancelled
	}
	l.note(event)
	return event
}

// wakeWaiters hands replies, progress and endings to the requests that wait for them.
func (c *Client) wakeWaiters(update *session.Update) {
	if w := c.waiters[update.Call]; w != nil {
		switch {
		case update.Message.Type == protocol.Response:
			delete(c.waiters, update.Call)
			w.done <- replyOf(update)
		case update.Event != nil && update.Event.EventType() == protocol.Abandoned{}.EventType() && len(update.Ended) == 0:
			delete(c.waiters, update.Call)
		case update.Method == protocol.Progress:
			select {
			case w.progress <- struct{}{}:
			default:
			}
		case update.Method == protocol.ListenAcknowledged && w.request.acknowledged != nil:
			w.request.acknowledged(update.Params.Get("notifications"))
		}
	}
	for _, call := range update.Ended {
		switch w := c.waiters[call]; {
		case w == nil:
		case update.Unreadable != nil:
			w.unreadable <- &NoAnswer{Cause: call.Problem(), Hint: unreadableHint}
		default:
			delete(c.waiters, call)
			w.done <- reply{call: call, err: unanswered(call, update.Conn)}
		}
	}
	if update.Ambiguous {
		c.raiseDoubts(update)
	}
}

func replyOf(update *session.Update) reply {
	answer := reply{
		Outcome: session.NewOutcome(update.Message.Result, update.Message.Error),
		call:    update.Call, nextCursor: update.NextCursor, list: update.List, misnumbered: update.Match == session.ByExchange,
	}
	if update.Entry.Failed && answer.Error == nil && update.Revision.Modern() {
		answer.err = answer.CheckResultType()
	}
	if update.Call.Role == session.Operation || update.Call.Role == session.Round {
		root := update.Call.Root()
		answer.asking, answer.task = root.Status == session.Asking, root.Task()
		answer.questions = slices.Clone(update.Raised)
	}
	return answer
}

// unanswered explains a call that ended with no outcome.
func unanswered(call *session.Call, conn *session.Connection) error {
	failure := &NoAnswer{Cause: cmp.Or(call.Problem(), "no reply to "+call.Method)}
	if strings.HasSuffix(failure.Cause, session.LengthFraming) {
		failure.Hint = framingHint
	}
	if conn.Exit != nil {
		failure.Cause, failure.Hint = failure.Cause+unplacedClause(conn, call), conn.Exit.Hint
	}
	return failure
}
