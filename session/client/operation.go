package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// Request is an operation to perform. The client gives it an id, a progress token and the revision's _meta.
type Request struct {
	Method string
	Params protocol.JSON
	// AsTask asks for a task where the caller decides (2025-11-25), with TTL as its
	// lifetime if that is set. A listed tool that requires a task gets one anyway.
	AsTask bool
	TTL    time.Duration
	// Detach ends the operation as soon as it has become a task.
	Detach bool
	// Asker, if set, takes the questions that are known to come from this request.
	Asker Asker
	// OnTask, if set, is called from another goroutine when the operation has become a task.
	OnTask func(*session.Task)
	// BeforeRetry, if set, is called from another goroutine before each retry, which it may change or delay.
	BeforeRetry func(*Retry)
}

// Retry is what a call is about to be sent again with.
type Retry struct {
	// Responses and State are its inputResponses and requestState. Either may be nil.
	Responses, State protocol.JSON
	// Restart has the server restarted first. The retry is then a call of its own in the state.
	Restart bool
}

// CallTool returns the request that calls a tool.
func CallTool(name string, arguments protocol.JSON) Request {
	return named(protocol.CallTool, name, arguments)
}

// GetPrompt returns the request that gets a prompt.
func GetPrompt(name string, arguments protocol.JSON) Request {
	return named(protocol.GetPrompt, name, arguments)
}

func named(method, name string, arguments protocol.JSON) Request {
	return Request{Method: method, Params: protocol.Object(protocol.M("name", protocol.String(name)), protocol.M("arguments", arguments))}
}

// ReadResource returns the request that reads a resource.
func ReadResource(uri string) Request {
	return Request{Method: protocol.ReadResource, Params: uriParams(uri)}
}

func uriParams(uri string) protocol.JSON {
	return protocol.Object(protocol.M("uri", protocol.String(uri)))
}

// Repeat returns the request that does again what a logged one did, less all that belonged to that one time.
func Repeat(logged protocol.Message) Request {
	repeat := Request{Method: logged.Method.Text(), Params: logged.Params}
	if !logged.Params.IsObject() {
		return repeat
	}
	meta := logged.Params.Get("_meta").Without(
		protocol.MetaProgressToken, protocol.MetaRevision, protocol.MetaClientInfo, protocol.MetaCapabilities, protocol.MetaLogLevel)
	repeat.Params = repeat.Params.With("_meta", protocol.When(len(meta) > len("{}"), meta))
	if repeat.Method != protocol.UpdateTask {
		repeat.Params = repeat.Params.Without("inputResponses", "requestState")
	}
	if task := logged.Params.Get("task"); task.IsObject() {
		ttl, _ := task.Get("ttl").Int()
		repeat.AsTask, repeat.TTL, repeat.Params = true, time.Duration(ttl)*time.Millisecond, repeat.Params.Without("task")
	}
	return repeat
}

// Operation is a request under way, through all its rounds and its task.
type Operation struct {
	// Call is the operation in the session's state.
	Call *session.Call

	asker   Asker
	cancel  context.CancelCauseFunc
	done    chan struct{}
	outcome session.Outcome
	err     error
}

// Wait returns the outcome, which may be the server's error. err is for an
// operation that ended with none: a *NoAnswer, a cancellation, or an Asker's error.
func (o *Operation) Wait() (session.Outcome, error) {
	<-o.done
	return o.outcome, o.err
}

// Done is closed when Wait would return.
func (o *Operation) Done() <-chan struct{} { return o.done }

// Do is Start and Wait.
func (c *Client) Do(ctx context.Context, r Request) (session.Outcome, error) {
	do := func() (session.Outcome, error) {
		operation, err := c.Start(ctx, r)
		if err != nil {
			return session.Outcome{}, err
		}
		return operation.Wait()
	}
	if protocol.OnlyReads(r.Method) {
		return againIfLost(c, do)
	}
	return do()
}

// Start sends a request, and returns once it is in the session's state. Ending ctx cancels it.
func (c *Client) Start(ctx context.Context, r Request) (*Operation, error) {
	l, err := c.linkFor(ctx, r.Params)
	if err != nil {
		return nil, err
	}
	if err := l.checkTool(ctx, r); err != nil {
		return nil, err
	}
	if r.Params, err = l.withTask(r); err != nil {
		return nil, err
	}
	r.Params = r.Params.Compact()
	return l.launch(ctx, r, l.newRequest(r.Method, r.Params))
}

// SendRaw sends bytes exactly as they are, valid or not. It returns an Operation only if they are a request.
func (c *Client) SendRaw(ctx context.Context, data []byte) (*Operation, error) {
	l, err := c.linkFor(ctx, data)
	if err != nil {
		return nil, err
	}
	message := protocol.Parse(data)
	if message.Type != protocol.Request {
		return nil, l.post(ctx, data)
	}
	r := Request{Method: message.Method.Text(), Params: message.Params}
	return l.launch(ctx, r, &request{outgoing: outgoing{data: data}, id: protocol.IDOf(message.ID), method: r.Method})
}

// linkFor returns the connection for a payload that the user supplied.
func (c *Client) linkFor(ctx context.Context, payload []byte) (*link, error) {
	if masked := secrets.Placeholders(payload); len(masked) > 0 {
		return nil, fmt.Errorf("not sent: %s stands for a masked secret; put the real value in its place", strings.Join(masked, ", "))
	}
	return c.liveLink(ctx)
}

// Cancel cancels one of our calls, whether it awaits a reply, an answer or a task.
func (c *Client) Cancel(ctx context.Context, call *session.Call) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	var task *session.Task
	c.session.Read(func(*session.State) { call = call.Root(); task = call.Task() })
	if task != nil && task.Call == call {
		return c.CancelTask(ctx, task)
	}
	if !c.stop(call, context.Canceled) {
		return errors.New("that call is not one that can be cancelled now")
	}
	return nil
}

// stop ends the operation of a call, and reports whether there was one.
func (c *Client) stop(call *session.Call, why error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	operation := c.operations[call]
	if operation != nil {
		operation.cancel(why)
	}
	return operation != nil
}

func (l *link) launch(ctx context.Context, r Request, first *request) (*Operation, error) {
	c := l.client
	operation := &Operation{asker: r.Asker, done: make(chan struct{})}
	ctx, operation.cancel = context.WithCancelCause(ctx)
	opened := make(chan *session.Call, 1)
	first.untimed = r.Method == protocol.Listen || r.Method == protocol.TaskResult
	var tracked *session.Call // under c.mu
	first.opened = func(call *session.Call) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if ctx.Err() == nil {
			c.operations[call], tracked = operation, call
		}
		opened <- call
	}
	go func() {
		defer close(operation.done)
		defer func() {
			operation.cancel(nil)
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.operations, tracked)
		}()
		operation.outcome, operation.err = l.perform(ctx, r, first)
	}()
	select {
	case operation.Call = <-opened:
		return operation, nil
	case <-operation.done:
		c.session.Sync()
	}
	select {
	case operation.Call = <-opened:
		return operation, nil
	default:
		return nil, operation.err
	}
}

// perform takes a request through its rounds and its task.
func (l *link) perform(ctx context.Context, r Request, next *request) (session.Outcome, error) {
	params := r.Params
	for round := 1; ; round++ {
		answer, err := l.roundTripWithHeaders(ctx, next, params)
		if err == nil && answer.task != nil && r.OnTask != nil {
			r.OnTask(answer.task)
		}
		switch {
		case err != nil:
			return session.Outcome{}, err
		case answer.task != nil && r.Detach:
			return answer.Outcome, nil
		case answer.task != nil:
			return l.client.awaitOwnTask(ctx, answer.task)
		case !answer.asking:
			return answer.Outcome, nil
		}
		responses, err := l.answerRound(ctx, answer, round)
		if err != nil {
			l.noteAbandoned(next.id, err)
			if answer.Error != nil && errors.Is(err, ErrRefused) {
				return answer.Outcome, nil
			}
			return session.Outcome{}, err
		}
		retry := Retry{Responses: responses, State: answer.Result.Get("requestState")}
		if r.BeforeRetry != nil {
			r.BeforeRetry(&retry)
		}
		if ctx.Err() != nil {
			l.noteAbandoned(next.id, context.Cause(ctx))
			return session.Outcome{}, context.Cause(ctx)
		}
		if answer.Error == nil {
			params = r.Params.With("inputResponses", retry.Responses).With("requestState", retry.State)
		}
		continues := next.id
		if retry.Restart {
			if err := l.client.Connect(ctx); err != nil {
				return session.Outcome{}, err
			}
			l, continues = l.client.latestLink(), ""
		}
		next = l.newRequest(r.Method, params)
		next.continues = continues
	}
}

// Ping checks that the server answers, and returns how long that took. 2026-07-28 has no ping, so there it asks for discovery.
func (c *Client) Ping(ctx context.Context) (time.Duration, error) {
	l, err := c.allowedLink(ctx)
	if err != nil {
		return 0, err
	}
	method, started := protocol.Ping, time.Now()
	if l.revision().Modern() {
		method = protocol.Discover
	}
	_, err = l.ask(ctx, method, nil)
	return time.Since(started), err
}

// Complete returns the server's suggestions for an argument of a prompt or template,
// given the other arguments. It returns none where the server offers no completion.
func (c *Client) Complete(ctx context.Context, of protocol.Definition, argument, text string, others protocol.JSON) ([]string, error) {
	l, err := c.allowedLink(ctx)
	if err != nil {
		return nil, err
	}
	// 2024-11-05 has the method but no capability for it.
	if !l.server().Has("completions") && l.revision() != protocol.Rev20241105 {
		return nil, nil
	}
	ref := protocol.Object(protocol.M("type", protocol.String("ref/prompt")), protocol.M("name", protocol.String(of.Key)))
	if of.Kind == protocol.Templates {
		ref = protocol.Object(protocol.M("type", protocol.String("ref/resource")), protocol.M("uri", protocol.String(of.Key)))
	}
	var known []protocol.Member
	for name, value := range others.Members() {
		if name != argument && value.IsString() && l.revision() >= protocol.Rev20250618 {
			known = append(known, protocol.M(name, value))
		}
	}
	answer, err := l.ask(ctx, protocol.Complete, protocol.Object(
		protocol.M("ref", ref),
		protocol.M("argument", protocol.Object(protocol.M("name", protocol.String(argument)), protocol.M("value", protocol.String(text)))),
		protocol.M("context", protocol.When(len(known) > 0, protocol.Object(protocol.M("arguments", protocol.Object(known...))))),
	))
	if failure := answer.Failure(); failure != nil && failure.Code == protocol.CodeMethodNotFound {
		return nil, nil
	}
	return answer.Result.Get("completion", "values").Texts(), err
}
