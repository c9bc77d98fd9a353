// Package steps is the one way to make a call without a person: send the request, answer its
// questions by rules, follow its task, and carry values from earlier results. A replay, a pinned
// call's rerun, a test and a shrinking attempt each supply the steps, and judge the results.
package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

// Step is one request to make.
type Step struct {
	// Request is sent as it is, but for its Asker. One for a list, with no cursor, fetches every page.
	Request client.Request
	// OnePage sends a request for a list like any other.
	OnePage bool
	// Answers answer its questions. It may be nil.
	Answers Answers
	// Limit, if set, cancels it after so long, with ErrLimit.
	Limit time.Duration
}

// ErrLimit is the error of a step that ran past its Limit. The recording has that as a timeout.
var ErrLimit error = limitError{}

type limitError struct{}

func (limitError) Error() string { return "it did not end in time" }
func (limitError) Unwrap() error { return context.DeadlineExceeded }

// Ending is how a step ended.
type Ending string

// The endings. The first two have an outcome.
const (
	OK Ending = "ok"
	// Error is a JSON-RPC error or a result with isError. With no outcome, the call could not be made or go on.
	Error   Ending = "error"
	Crash   Ending = "crash"
	Timeout Ending = "timeout"
	// Loop is a server that was still asking after the most rounds allowed.
	Loop Ending = "loop"
)

// Result is what came of a step.
type Result struct {
	Ending Ending
	// Call is nil if nothing was sent. For a list, it is that of the last page.
	Call *session.Call
	// Outcome is, for a list, one result that holds the entries of all its pages.
	session.Outcome
	List *session.List
	// Err says why there is no outcome.
	Err error
	// Asked are the questions that were put to the step, in order, and Unanswered those that its Answers did not cover.
	Asked, Unanswered []*session.Question
	// Overlapped means that another step was open at some time during this one.
	Overlapped bool
	Took       time.Duration
}

// Options say how a Runner uses its client.
type Options struct {
	// Asker gets the questions that no step has an answer to. Nil cancels them.
	Asker client.Asker
	// Exclusive says that the client serves this runner alone, so a question of unknown cause is an open step's.
	Exclusive bool
}

// Runner makes steps on a connected client. Several may be open at once.
type Runner struct {
	client   *client.Client
	fallback client.Asker

	mu   sync.Mutex
	open []*Running
}

// NewRunner returns a runner for a client.
func NewRunner(c *client.Client, options Options) *Runner {
	r := &Runner{client: c, fallback: cmp.Or[client.Asker](options.Asker, client.Nobody{})}
	if options.Exclusive {
		c.SetAsker(asker{Asker: r.fallback, runner: r})
	}
	return r
}

// Session returns the session in which the steps are made.
func (r *Runner) Session() *session.Session { return r.client.Session() }

// Connection returns a copy of the newest connection.
func (r *Runner) Connection() (conn session.Connection) {
	r.Session().Read(func(state *session.State) { conn = *state.Current() })
	return conn
}

// Restart ends the server, or the HTTP session, and connects anew.
func (r *Runner) Restart(ctx context.Context) error { return r.client.Connect(ctx) }

// Revive restarts the server if it has ended, and reports whether it had.
func (r *Runner) Revive(ctx context.Context) (restarted bool, err error) {
	if !r.serverEnded() {
		return false, nil
	}
	return true, r.Restart(ctx)
}

func (r *Runner) serverEnded() (ended bool) {
	r.Session().Read(func(state *session.State) { ended = state.Current().Exit != nil })
	return ended
}

// Tool returns the server's definition of a tool, or nil. It fetches the list if nothing has yet.
func (r *Runner) Tool(ctx context.Context, name string) *session.Item {
	var list *session.List
	r.Session().Read(func(state *session.State) { list = state.Catalog[protocol.Tools] })
	if list == nil {
		list, _ = r.client.List(ctx, protocol.Tools) // A failure is in the log, and the tool is then unknown.
	}
	return list.Find(name)
}

// SafeToRepeat reports whether a request changes nothing, by the protocol or by the live server's word.
func (r *Runner) SafeToRepeat(ctx context.Context, request client.Request) bool {
	if request.Method != protocol.CallTool {
		_, lists := protocol.ListKindOf(request.Method)
		return lists || slices.Contains([]string{protocol.ReadResource, protocol.GetPrompt, protocol.Complete}, request.Method)
	}
	tool := r.Tool(ctx, request.Params.Get("name").Text())
	return tool != nil && tool.Raw.Get("annotations", "readOnlyHint").Bool()
}

// Running is a step that has been started.
type Running struct {
	// Call is nil for a list, and if nothing was sent.
	Call *session.Call

	answers Answers
	wait    func() Result
	// taskID is nil unless a request was sent.
	taskID func() string
	// The runner's mutex guards the rest.
	asked, unanswered []*session.Question
	overlapped        bool
}

// Wait returns the step's result. It must be called once.
func (s *Running) Wait() Result { return s.wait() }

// TaskID waits until the step has become a task or has ended, and returns the task's id, if any.
func (s *Running) TaskID() string {
	if s.taskID == nil {
		return ""
	}
	return s.taskID()
}

// Do is Start and Wait.
func (r *Runner) Do(ctx context.Context, step Step) Result { return r.Start(ctx, step).Wait() }

// Start returns once a step's request has its place in the log, so that steps go out in the order in which they are started.
func (r *Runner) Start(ctx context.Context, step Step) *Running {
	running, started := &Running{answers: step.Answers}, time.Now()
	r.enter(running)
	cancel := func() {}
	if step.Limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, step.Limit, ErrLimit)
	}
	finish := r.begin(ctx, running, step)
	running.wait = func() Result {
		defer cancel()
		result := finish()
		if result.Err != nil && errors.Is(context.Cause(ctx), ErrLimit) {
			result.Err = ErrLimit
		}
		result.Took, result.Ending = time.Since(started), r.ending(result)
		r.leave(running, &result)
		return result
	}
	return running
}

// begin sends a request, and returns the function that waits for what comes of it.
func (r *Runner) begin(ctx context.Context, running *Running, step Step) func() Result {
	request := step.Request
	if kind, lists := protocol.ListKindOf(request.Method); lists && !step.OnePage && !request.Params.Get("cursor").Exists() {
		fetched := make(chan Result, 1)
		go func() { fetched <- r.list(ctx, kind) }()
		return func() Result { return <-fetched }
	}
	request.Asker = asker{Asker: r.fallback, runner: r, step: running}
	made := make(chan string, 1)
	request.OnTask = func(task *session.Task) {
		made <- task.ID
		if step.Request.OnTask != nil {
			step.Request.OnTask(task)
		}
	}
	operation, err := r.client.Start(ctx, request)
	if err != nil {
		return func() Result { return Result{Err: err} }
	}
	running.Call = operation.Call
	running.taskID = sync.OnceValue(func() string {
		select {
		case id := <-made:
			return id
		case <-operation.Done():
		}
		if len(made) == 0 {
			return ""
		}
		return <-made
	})
	return func() Result {
		outcome, err := operation.Wait()
		return Result{Call: operation.Call, Outcome: outcome, Err: err}
	}
}

func (r *Runner) list(ctx context.Context, kind protocol.ListKind) (result Result) {
	result.List, result.Err = r.client.List(ctx, kind)
	r.Session().Read(func(state *session.State) {
		for i := state.Calls.Len() - 1; i >= 0 && result.Call == nil; i-- {
			if call := state.Calls.At(i); call.From == protocol.Client && call.Method == kind.Method() {
				result.Call = call
			}
		}
	})
	if _, refused := errors.AsType[*protocol.Error](result.Err); refused && result.Call != nil {
		result.Outcome, result.Err = r.Session().Load(result.Call)
	} else if result.Err == nil {
		entries := make([]protocol.JSON, result.List.Len())
		for i := range entries {
			entries[i] = result.List.Items[i].Raw
		}
		result.Result = protocol.Object(protocol.M(kind.Member(), protocol.Array(entries...)))
	}
	return result
}

func (r *Runner) ending(result Result) Ending {
	_, endless := errors.AsType[*client.RoundsError](result.Err)
	switch {
	case result.Err == nil && result.Error == nil && !result.Result.Get("isError").Bool():
		return OK
	case result.Err == nil:
		return Error
	case endless:
		return Loop
	case errors.Is(result.Err, context.DeadlineExceeded):
		return Timeout
	}
	r.Session().Sync()
	if exit := r.Connection().Exit; exit != nil && !exit.Asked {
		return Crash
	}
	return Error
}

func (r *Runner) enter(running *Running) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.open) > 0 {
		// Any before the latest were marked when it entered.
		r.open[len(r.open)-1].overlapped, running.overlapped = true, true
	}
	r.open = append(r.open, running)
}

func (r *Runner) leave(running *Running, result *Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(other *Running) bool { return other == running })
	result.Asked, result.Unanswered, result.Overlapped = running.asked, running.unanswered, running.overlapped
}
