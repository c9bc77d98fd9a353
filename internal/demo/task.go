package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
)

// The statuses of a task.
const (
	working      = "working"
	needsInput   = "input_required"
	hasCompleted = "completed"
	hasFailed    = "failed"
	wasCancelled = "cancelled"
)

const (
	taskTTL      = 10 * time.Minute
	pollInterval = 250 * time.Millisecond
)

func tasksExtension() protocol.JSON { return fill(`{%s:{}}`, quote(protocol.TasksExtension)) }

func tasksCapability() protocol.JSON { return fill(`{"extensions":%s}`, tasksExtension()) }

// task is a tool call that outlives its request, in either design.
type task struct {
	id       string
	modern   bool
	created  time.Time
	stop     context.CancelFunc
	changed  func(state protocol.JSON)
	ended    chan struct{}
	carriers chan *request      // 2025-11-25: an open tasks/result, of any session, to carry a question
	answers  chan protocol.JSON // 2026-07-28: the answer that tasks/update brought

	mu              sync.Mutex
	status, message string
	updated         time.Time
	asking          *question
	result          protocol.JSON
	failure         *protocol.Error
}

// taskStore holds tasks, oldest first, until they expire.
type taskStore struct {
	mu    sync.Mutex
	tasks []*task
}

func (s *taskStore) add(t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = append(s.tasks, t)
}

// live returns the tasks of one design.
func (s *taskStore) live(modern bool) []*task {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = slices.DeleteFunc(s.tasks, func(t *task) bool { return time.Since(t.created) > taskTTL })
	return slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool { return t.modern != modern })
}

// startTask returns the result that creates a task. The work begins once that is sent.
func (r *request) startTask(work func(*request) (protocol.JSON, error)) protocol.JSON {
	now := time.Now()
	t := &task{
		id: strings.ToLower(rand.Text()), modern: r.revision.Modern(), created: now, updated: now, status: working,
		ended: make(chan struct{}), carriers: make(chan *request), answers: make(chan protocol.JSON, 1),
		changed: func(state protocol.JSON) { r.peer.Push(protocol.NewNotification(protocol.TaskStatusChanged, state)) },
	}
	if t.modern {
		t.changed = func(state protocol.JSON) { r.server.announce(protocol.TaskChanged, state) }
	}
	background := *r
	background.task = t
	background.ctx, t.stop = context.WithTimeout(r.server.ctx, taskTTL)
	r.server.tasks.add(t)
	r.afterReply = func() {
		r.peer.Go(func() {
			defer t.stop()
			t.finish(work(&background))
		})
	}
	if t.modern {
		return protocol.JSON(`{"resultType":"task"}`).Merge(t.state())
	}
	return fill(`{"task":%s}`, t.state())
}

func (t *task) finish(result protocol.JSON, err error) {
	failure, refused := errors.AsType[*protocol.Error](err)
	switch {
	case refused:
		t.move(hasFailed, failure.Message, func() { t.failure = failure })
	case err != nil: // cancelled, expired or shut down
	case result.Get("isError").Bool() && !t.modern:
		t.move(hasFailed, "The tool reported an error", func() { t.result = result })
	default:
		t.move(hasCompleted, "Done", func() { t.result = result })
	}
}

// move changes the status and tells the client. It reports false if the task had already ended.
func (t *task) move(status, message string, change func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.status != working && t.status != needsInput {
		return false
	}
	t.status, t.message, t.updated, t.asking = status, message, time.Now(), nil
	change()
	t.changed(t.stateLocked())
	if status != working && status != needsInput {
		close(t.ended)
	}
	return true
}

// report changes the message of a working task.
func (t *task) report(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.status == working {
		t.message, t.updated = message, time.Now()
	}
}

func (t *task) state() protocol.JSON {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stateLocked()
}

func (t *task) stateLocked() protocol.JSON {
	stamp := func(at time.Time) protocol.JSON { return quote(at.UTC().Format("2006-01-02T15:04:05.000Z")) }
	state := protocol.Object(
		protocol.M("taskId", quote(t.id)),
		protocol.M("status", quote(t.status)),
		protocol.M("statusMessage", protocol.OptionalString(t.message)),
		protocol.M("createdAt", stamp(t.created)),
		protocol.M("lastUpdatedAt", stamp(t.updated)))
	ttl, interval := protocol.Int(taskTTL.Milliseconds()), protocol.Int(pollInterval.Milliseconds())
	if !t.modern {
		return state.With("ttl", ttl).With("pollInterval", interval)
	}
	state = state.With("ttlMs", ttl).With("pollIntervalMs", interval)
	switch t.status {
	case needsInput:
		return state.With("inputRequests", protocol.Object(protocol.M(t.asking.key, t.asking.inputRequest())))
	case hasCompleted:
		return state.With("result", completed(t.result))
	case hasFailed:
		return state.With("error", t.failure.JSON())
	}
	return state
}

// tag marks a message of 2025-11-25 as belonging to the task.
func (t *task) tag(object protocol.JSON) protocol.JSON {
	return withMeta(object, protocol.MetaRelatedTask, fill(`{"taskId":%s}`, quote(t.id)))
}

func (t *task) ask(r *request, q question) (protocol.JSON, error) {
	t.move(needsInput, "Waiting for an answer", func() { t.asking = &q })
	if t.modern {
		select {
		case answer := <-t.answers:
			return answer, nil
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}
	defer t.move(working, "Carrying on", func() {})
	for {
		select {
		case carrier := <-t.carriers:
			// If that client leaves without answering, the question waits for the next.
			if answer, err := t.askThrough(r.ctx, carrier, q); err == nil || carrier.peer.Context.Err() == nil {
				return answer, err
			}
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}
}

func (t *task) askThrough(ctx context.Context, carrier *request, q question) (protocol.JSON, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(carrier.peer.Context, stop)()
	send := carrier.send
	return carrier.peer.call(ctx, func(message protocol.JSON) {
		send(message)
		send = carrier.peer.Push // for the question's withdrawal
	}, q.method, t.tag(q.params))
}

// namedTask returns the task that a tasks/* request is about.
func (r *request) namedTask() (*task, error) {
	if r.revision.Modern() {
		if err := r.require(tasksCapability()); err != nil {
			return nil, err
		}
	}
	for _, t := range r.server.tasks.live(r.revision.Modern()) {
		if r.params.Get("taskId").Is(t.id) {
			return t, nil
		}
	}
	return nil, invalidParams("Unknown or expired task %s", r.params.Get("taskId"))
}

func (r *request) getTask() (protocol.JSON, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	return t.state(), nil
}

func (r *request) listTasks() (protocol.JSON, error) {
	var states []protocol.JSON
	for _, t := range r.server.tasks.live(false) {
		states = append(states, t.state())
	}
	return r.page("tasks", states)
}

func (r *request) cancelTask() (protocol.JSON, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	cancelled := t.move(wasCancelled, "Cancelled by the client", func() {
		t.failure = &protocol.Error{Code: protocol.CodeInternal, Message: "The task was cancelled"}
		t.stop()
	})
	switch {
	case t.modern:
		return protocol.Object(), nil
	case !cancelled:
		return nil, invalidParams("The task has already ended")
	}
	return t.state(), nil
}

func (r *request) updateTask() (protocol.JSON, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.asking == nil {
		return protocol.Object(), nil
	}
	if answer := r.params.Get("inputResponses", t.asking.key); answer.IsObject() {
		t.status, t.message, t.updated, t.asking = working, "Carrying on", time.Now(), nil
		t.changed(t.stateLocked())
		t.answers <- answer
	}
	return protocol.Object(), nil
}

func (r *request) taskResult() (protocol.JSON, error) {
	t, err := r.namedTask()
	if err != nil {
		return nil, err
	}
	for {
		select {
		case t.carriers <- r:
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		case <-t.ended:
			if t.failure != nil {
				return nil, t.failure
			}
			return t.tag(t.result), nil
		}
	}
}
