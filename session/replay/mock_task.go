package replay

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/serve"
	"mcploupe/session"
)

// mockTask is a recorded task under way. It holds each state until a poll has seen it,
// so that a client meets them all however seldom it polls.
type mockTask struct {
	id string
	// ctx ends when the client cancels it.
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	changed chan struct{}
	state   protocol.JSON
	seen    bool
	// answered holds the keys of the questions that tasks/update has answered.
	answered map[string]bool
	// fetching is the stream of a tasks/result that waits, and outcome the response to that.
	fetching serve.Sender
	outcome  protocol.JSON
	// over means that the recording has no more of it.
	over bool
}

// newTask makes the current call's task, under its recorded id the first time.
func (p *playback) newTask() *mockTask {
	w, recorded := p.state, p.current.task.call.Task().ID
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &mockTask{id: recorded, changed: make(chan struct{}), answered: map[string]bool{}}
	t.ctx, t.cancel = context.WithCancel(w.ctx)
	if w.tasksByID[t.id] != nil {
		t.id = fmt.Sprintf("%s-%d", recorded, len(w.tasks)+1)
		p.renames = append(p.renames, protocol.String(recorded), protocol.String(t.id))
	}
	w.tasks, w.tasksByID[t.id] = append(w.tasks, t), t
	return t
}

func (w *serverState) task(id string) *mockTask {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tasksByID[id]
}

func (w *serverState) taskStates() (states []protocol.JSON) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.tasks {
		t.change(func() { states = append(states, t.state) })
	}
	return states
}

// change runs an edit under the lock, and wakes whoever waits.
func (t *mockTask) change(edit func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edit()
	close(t.changed)
	t.changed = make(chan struct{})
}

// await reports whether a condition came to hold, under the lock, before ctx ended.
func (t *mockTask) await(ctx context.Context, holds func() bool) bool {
	for {
		t.mu.Lock()
		done, changed := holds(), t.changed
		t.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// awaitBriefly is await for something that a client need not ever do.
func (t *mockTask) awaitBriefly(holds func() bool) {
	const patience = 2 * time.Second
	t.mu.Lock()
	interval, _ := orElse(t.state.Get("pollInterval"), t.state.Get("pollIntervalMs")).Int()
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(t.ctx, patience+time.Duration(interval)*time.Millisecond)
	defer cancel()
	t.await(ctx, holds)
}

func (t *mockTask) status() session.TaskStatus {
	return session.TaskStatus(t.state.Get("status").Text())
}

func (t *mockTask) publish(state protocol.JSON) {
	t.change(func() {
		if t.ctx.Err() == nil {
			t.state, t.seen = state, false
		}
	})
}

// sender returns the way for questions and progress: in a task, the stream of a tasks/result that waits.
func (p *playback) sender() serve.Sender {
	if p.task == nil {
		return p.send
	}
	p.task.mu.Lock()
	defer p.task.mu.Unlock()
	if p.task.fetching != nil {
		return p.task.fetching
	}
	return p.send
}

func (p *playback) playTaskFrame(f recordedFrame, message protocol.Message) bool {
	t := p.task
	switch f.kind {
	case taskStateFrame:
		t.publish(p.renamed(message.Result))
		t.awaitBriefly(func() bool { return t.seen || t.fetching != nil || t.status().Final() })
	case taskFetchFrame:
		t.awaitBriefly(func() bool { return t.fetching != nil || t.status() != session.TaskInputRequired })
	case taskResultFrame:
		t.change(func() {
			t.outcome = p.renamed(message.Raw)
			if !t.status().Final() {
				t.state = t.state.With("status", protocol.String(string(p.current.task.call.Task().Status)))
			}
		})
	case taskUpdateFrame:
		for key := range message.Params.Get("inputResponses").Members() {
			if !t.await(t.ctx, func() bool { return t.answered[key] }) {
				return false
			}
		}
	case taskCancelFrame:
		// The recorded task ran until it was cancelled, so this one waits for that too.
		t.await(t.ctx, func() bool { return t.status().Final() })
	}
	return t.ctx.Err() == nil
}

// serveTask answers a request about a task.
func (p *playback) serveTask(t *mockTask) {
	var result protocol.JSON
	switch method := p.request.Method; method {
	case protocol.GetTask:
		t.change(func() { result, t.seen = t.state, true })
	case protocol.UpdateTask:
		t.answer(p.request.Params.Get("inputResponses"))
	case protocol.CancelTask:
		var ended bool
		t.change(func() {
			ended = t.status().Final()
			if !ended {
				t.state = t.state.With("status", protocol.String(string(session.TaskCancelled))).Without("inputRequests", "statusMessage")
				t.cancel()
			}
			result = protocol.When(!p.modern, t.state)
		})
		if ended && !p.modern {
			p.request.Reply(protocol.NewError(p.request.ID, &protocol.Error{Code: protocol.CodeInvalidParams, Message: "The task has ended"}))
			return
		}
	case protocol.TaskResult:
		p.serveTaskResult(t)
		return
	default:
		p.refuse(p.explainMissing(method, p.request.Params))
		return
	}
	p.succeed(orElse(result, protocol.Object()))
}

func (t *mockTask) answer(responses protocol.JSON) {
	t.change(func() {
		for key := range responses.Members() {
			t.answered[key] = true
		}
	})
}

func (p *playback) serveTaskResult(t *mockTask) {
	var outcome protocol.JSON
	var status session.TaskStatus
	t.change(func() { t.fetching = p.send })
	ended := t.await(p.ctx, func() bool {
		outcome, status = t.outcome, t.status()
		return outcome != nil || t.over
	})
	switch {
	case !ended:
		p.request.Reply(nil)
	case outcome == nil:
		p.refuse(notRecorded(protocol.CodeInternal, "the result of this task, which was left %s.", status))
	default:
		p.request.Reply(outcome.With("id", p.request.ID.JSON()))
	}
}

// unanswered returns the questions of a task's state that await an answer.
func (t *mockTask) unanswered() protocol.JSON {
	var open []protocol.Member
	for key, request := range t.state.Get("inputRequests").Members() {
		if !t.answered[key] {
			open = append(open, protocol.M(key, request))
		}
	}
	return protocol.When(len(open) > 0, protocol.Object(open...))
}
