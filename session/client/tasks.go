package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/extensions/tasks"
)

// Unoffered is the error for asking something about tasks that the server does not declare.
type Unoffered string

func (e Unoffered) Error() string { return string(e) }

// ErrNoTaskList is returned by ListTasks where the server, or its revision, has no tasks/list.
const ErrNoTaskList = Unoffered("the server cannot list its tasks")

const errNoTasks = Unoffered("the server does not declare tasks")

// ParseTTL reads a time to live: a duration, or bare seconds. No text gives 0, which leaves it to the server.
func ParseTTL(text string) (time.Duration, error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if text == "" {
		return 0, nil
	}
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	if ttl, err := time.ParseDuration(text); err == nil && ttl >= time.Millisecond {
		return ttl, nil
	}
	return 0, errors.New("write a time from 1ms up, such as 90, 10m or 2h")
}

// TaskOffer returns what the server of the newest connection offers of tasks.
func TaskOffer(state *session.State) tasks.Offer {
	conn := state.Current()
	if conn == nil {
		return tasks.Offer{}
	}
	return tasks.OfferOf(conn.Revision, conn.Server)
}

// TaskOptional reports whether it is for the caller to say if a tool runs as a task.
func TaskOptional(state *session.State, tool string) bool {
	item := state.Catalog[protocol.Tools].Find(tool)
	return item != nil && item.TaskSupport() == "optional" && TaskOffer(state).CallerChooses
}

// RefusedPlainCall reports whether a call that did not ask for a task seems to have been refused for that.
// The rule is error -32601, but some servers only say so in words.
func RefusedPlainCall(state *session.State, call *session.Call, outcome session.Outcome) bool {
	if call.Task() != nil || !call.Status.Failure() || !TaskOptional(state, call.Name) {
		return false
	}
	const enough = 1000
	words := outcome.Result.Get("content")
	if failure := outcome.Failure(); failure != nil {
		if failure.Code == protocol.CodeMethodNotFound {
			return true
		}
		words = outcome.Error
	}
	return bytes.Contains(bytes.ToLower(words[:min(len(words), enough)]), []byte("task"))
}

func taskParams(id string) protocol.JSON {
	return protocol.Object(protocol.M("taskId", protocol.String(id)))
}

// withTask returns a request's params, with the member that asks for a task where one is due.
func (l *link) withTask(r Request) (protocol.JSON, error) {
	if r.AsTask && l.revision().Modern() && !l.taskOffer().Declared {
		return nil, errNoTasks
	}
	if r.Method != protocol.CallTool || l.revision().Modern() || r.Params.Get("task") != nil {
		return r.Params, nil
	}
	var tool *session.Item
	l.client.session.Read(func(state *session.State) { tool = state.Catalog[protocol.Tools].Find(r.Params.Get("name").Text()) })
	if !r.AsTask && (tool == nil || tool.TaskSupport() != "required") {
		return r.Params, nil
	}
	offered := l.taskOffer().CallerChooses
	switch {
	case !r.AsTask && (!offered || !l.client.Preferences().Declares(tasks.Extension.Name)):
		return r.Params, nil
	case !offered:
		return nil, Unoffered("the server does not run tool calls as tasks")
	case tool != nil && tool.TaskSupport() == "":
		return nil, Unoffered("that tool does not run as a task")
	}
	return r.Params.With("task", protocol.Object(protocol.M("ttl", protocol.When(r.TTL > 0, protocol.Int(r.TTL.Milliseconds()))))), nil
}

// awaitOwnTask waits for the task that an operation became, and cancels it if the operation is stopped.
func (c *Client) awaitOwnTask(ctx context.Context, task *session.Task) (session.Outcome, error) {
	outcome, err := c.WaitTask(ctx, task)
	if ctx.Err() != nil && !c.browses() {
		const grace = 2 * time.Second
		cancelling, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		// The operation is over for us whatever the server makes of this.
		_ = c.CancelTask(cancelling, task)
	}
	return outcome, err
}

// TaskError is the error for a task that ended with no result or error of its own, or failed with a result that does not say so.
type TaskError struct {
	Status  session.TaskStatus
	Message string
}

func (e *TaskError) Error() string {
	text := "the task ended with no result"
	switch e.Status {
	case session.TaskFailed:
		text = "the task failed"
	case session.TaskCancelled, session.TaskLost:
		text = "the task was " + string(e.Status)
	default:
	}
	if e.Message != "" {
		text += " (" + e.Message + ")"
	}
	return text
}

// WaitTask follows a server's task until it ends, and returns its outcome.
func (c *Client) WaitTask(ctx context.Context, task *session.Task) (session.Outcome, error) {
	l, err := c.allowedLink(ctx)
	if err != nil {
		return session.Outcome{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(l.ctx, func() { stop(context.Cause(l.ctx)) })()
	if c.taskLimit > 0 && !c.browses() {
		late := &NoAnswer{
			Cause: fmt.Sprintf("task %s was still running after %s", task.ID, c.taskLimit),
			Hint:  "Allow more time with --max-time.", Err: context.DeadlineExceeded,
		}
		defer time.AfterFunc(c.taskLimit, func() { stop(late) }).Stop()
	}
	c.mu.Lock()
	c.taskWaits[task] = stop
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.taskWaits, task)
	}()

	c.FollowTask(task)
	l.listenIfResumed()
	var (
		ended        TaskError
		disconnected bool
	)
	err = c.taskChanges.await(ctx, c.session, task, func() bool {
		ended = TaskError{Status: task.Status, Message: task.Message}
		disconnected = task.Latest().Source == session.Disconnected
		return task.Settled()
	})
	if err != nil {
		return session.Outcome{}, err
	}
	outcome, err := c.session.LoadTask(task)
	switch {
	case ended.Status == session.TaskFailed && outcome.Result != nil && outcome.Error == nil && !outcome.Result.Get("isError").Bool():
		return outcome, &ended
	case err == nil && l.revision().Modern() && outcome.CheckResultType() != nil:
		return outcome, outcome.CheckResultType()
	case err != nil || ended.Status != session.TaskCancelled && (outcome.Result != nil || outcome.Error != nil):
		return outcome, err
	case l.ctx.Err() != nil:
		return outcome, context.Cause(l.ctx)
	case disconnected:
		return outcome, ErrNotConnected
	}
	return session.Outcome{}, &ended
}

// stopWaiting ends a WaitTask with an error.
func (c *Client) stopWaiting(task *session.Task, why error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.taskWaits[task]; stop != nil {
		stop(why)
	}
}

// GetTask polls a server's task once, by id. It returns the task in the state, and the server's own description.
func (c *Client) GetTask(ctx context.Context, id string) (*session.Task, protocol.JSON, error) {
	l, err := c.taskLink(ctx)
	if err != nil {
		return nil, nil, err
	}
	answer, err := l.ask(ctx, protocol.GetTask, taskParams(id))
	var task *session.Task
	c.session.Read(func(state *session.State) { task = state.Task(protocol.Server, id) })
	return task, answer.Result, err
}

// AttachTask follows a server's task by its id: it is polled, its questions are asked and its result is fetched.
func (c *Client) AttachTask(ctx context.Context, id string) (*session.Task, error) {
	l, err := c.taskLink(ctx)
	if err != nil {
		return nil, err
	}
	l.note(protocol.Attached{TaskID: id})
	c.session.Sync()
	var task *session.Task
	c.session.Read(func(state *session.State) { task = state.Task(protocol.Server, id) })
	if task == nil {
		return nil, ErrNotConnected
	}
	return task, nil
}

// FollowTask follows a server's task until its outcome is known. A task that was listed after it ended is not followed otherwise.
func (c *Client) FollowTask(task *session.Task) {
	c.session.Read(func(*session.State) { c.tasks.follow(task) })
}

// RecallTasks polls the tasks that earlier runs left unfinished, and returns those that the server still has.
func (c *Client) RecallTasks(ctx context.Context) ([]protocol.JSON, error) {
	l, err := c.taskLink(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, task := range l.unfinishedTasks() {
		ids = append(ids, task.TaskID)
	}
	return l.pollEach(ctx, ids)
}

// pollEach returns those of some tasks that the server still has.
func (l *link) pollEach(ctx context.Context, ids []string) (tasks []protocol.JSON, err error) {
	for _, id := range ids {
		answer, err := l.ask(ctx, protocol.GetTask, taskParams(id))
		if err == nil {
			tasks = append(tasks, answer.Result)
		} else if failure := answer.Failure(); failure == nil || failure.Code != protocol.CodeInvalidParams {
			return tasks, err
		}
	}
	return tasks, nil
}

// taskLink returns the connection if the server has tasks.
func (c *Client) taskLink(ctx context.Context) (*link, error) {
	l, err := c.liveLink(ctx)
	if err == nil && !l.taskOffer().Declared {
		return nil, errNoTasks
	}
	return l, err
}

func (l *link) taskOffer() tasks.Offer { return tasks.OfferOf(l.revision(), l.server()) }

// ListTasks fetches every page of the server's tasks into the state, and returns them as the server described them.
func (c *Client) ListTasks(ctx context.Context) ([]protocol.JSON, error) {
	l, err := c.taskLink(ctx)
	switch {
	case err != nil:
		return nil, err
	case !l.taskOffer().List:
		return nil, ErrNoTaskList
	}
	var (
		tasks  []protocol.JSON
		params protocol.JSON
	)
	listed, cursors := map[string]bool{}, map[string]bool{}
	for len(cursors) < session.MaxPages {
		answer, err := l.ask(ctx, protocol.ListTasks, params)
		if err != nil {
			return tasks, err
		}
		for _, task := range answer.Result.Get("tasks").Items() {
			if id := task.Get("taskId").Text(); id == "" || !listed[id] {
				listed[id], tasks = true, append(tasks, task)
			}
		}
		next := answer.Result.Get("nextCursor")
		if !next.Exists() || cursors[string(next)] {
			break
		}
		cursors[string(next)], params = true, protocol.Object(protocol.M("cursor", next))
	}
	// A task that has expired is not listed, and must not keep its session open.
	own, _ := l.keptTasks()
	unlisted, err := l.pollEach(ctx, slices.DeleteFunc(own, func(id string) bool { return listed[id] }))
	return append(tasks, unlisted...), err
}

// CancelTask cancels a task of either side.
func (c *Client) CancelTask(ctx context.Context, task *session.Task) error {
	l, err := c.allowedLink(ctx)
	switch {
	case err != nil:
		return err
	case task.Host == protocol.Client:
		announce := func(ended protocol.JSON) protocol.JSON {
			return protocol.NewNotification(protocol.TaskStatusChanged, ended)
		}
		if hosted := l.hostedTask(task.ID); hosted == nil || !l.cancelHosted(hosted, "Cancelled by the user", announce) {
			return errors.New("the task has already ended")
		}
		return nil
	}
	_, err = c.CancelServerTask(ctx, task.ID)
	return err
}

// CancelServerTask cancels a server's task by id, and returns the server's description of it afterwards.
func (c *Client) CancelServerTask(ctx context.Context, id string) (protocol.JSON, error) {
	l, err := c.liveLink(ctx)
	if err != nil {
		return nil, err
	}
	if !l.taskOffer().Cancel {
		return nil, Unoffered("the server does not declare tasks.cancel")
	}
	answer, err := l.ask(ctx, protocol.CancelTask, taskParams(id))
	if err != nil || !l.revision().Modern() {
		return answer.Result, err
	}
	// The extension only acknowledges the request, and may then forget the task at once.
	answer, err = l.ask(ctx, protocol.GetTask, taskParams(id))
	if failure := answer.Failure(); failure != nil && failure.Code == protocol.CodeInvalidParams {
		return taskParams(id).With("status", protocol.String(string(session.TaskLost))), nil
	}
	return answer.Result, err
}

// PausePolling stops or restarts the polling of all tasks. It may be called anywhere.
func (c *Client) PausePolling(paused bool) { c.tasks.pause(paused) }

// PollingPaused reports whether polling is paused. It may be called anywhere.
func (c *Client) PollingPaused() bool {
	c.tasks.mu.Lock()
	defer c.tasks.mu.Unlock()
	return c.tasks.paused
}
