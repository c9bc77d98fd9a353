package client

import (
	"context"
	"errors"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

func taskParams(id string) protocol.JSON {
	return protocol.Object(protocol.M("taskId", protocol.String(id)))
}

// withTask returns a request's params, with the member that asks for a task where one is due.
func (l *link) withTask(r Request) (protocol.JSON, error) {
	if r.Method != protocol.CallTool || l.revision().Modern() || r.Params.Get("task") != nil {
		return r.Params, nil
	}
	var tool *session.Item
	l.client.session.Read(func(state *session.State) { tool = state.Catalog[protocol.Tools].Find(r.Params.Get("name").Text()) })
	offered := l.revision() == protocol.Rev20251125 && l.server().Has("tasks", "requests", "tools", "call")
	required := offered && tool != nil && tool.TaskSupport() == "required" && l.client.Preferences().Declares("tasks")
	switch {
	case !r.AsTask && !required:
		return r.Params, nil
	case !offered:
		return nil, errors.New("the server does not run tool calls as tasks")
	case tool != nil && tool.TaskSupport() == "":
		return nil, errors.New("that tool does not run as a task")
	}
	return r.Params.With("task", protocol.Object(protocol.M("ttl", protocol.When(r.TTL > 0, protocol.Int(r.TTL.Milliseconds()))))), nil
}

// awaitOwnTask waits for the task that an operation became, and cancels it if the operation is stopped.
func (c *Client) awaitOwnTask(ctx context.Context, task *session.Task) (session.Outcome, error) {
	outcome, err := c.WaitTask(ctx, task)
	if ctx.Err() != nil && !c.options.Browse {
		const grace = 2 * time.Second
		cancelling, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		// The operation is over for us whatever the server makes of this.
		_ = c.CancelTask(cancelling, task)
	}
	return outcome, err
}

// TaskError is the error for a task that ended with no result or error of its own.
type TaskError struct {
	Status  session.TaskStatus
	Message string
}

func (e *TaskError) Error() string {
	text := "the task ended with no result: it is " + string(e.Status)
	if e.Message != "" {
		text += " (" + e.Message + ")"
	}
	return text
}

// WaitTask follows a server's task until it ends, and returns its outcome.
func (c *Client) WaitTask(ctx context.Context, task *session.Task) (session.Outcome, error) {
	l, err := c.readyLink()
	if err != nil {
		return session.Outcome{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(l.ctx, func() { stop(context.Cause(l.ctx)) })()
	c.mu.Lock()
	c.taskWaits[task] = stop
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.taskWaits, task)
	}()

	c.FollowTask(task)
	var ended TaskError
	err = c.taskChanges.await(ctx, c.session, task, func() bool {
		ended = TaskError{Status: task.Status, Message: task.Message}
		return task.Settled()
	})
	if err != nil {
		return session.Outcome{}, err
	}
	outcome, err := c.session.LoadTask(task)
	switch {
	case err != nil || ended.Status != session.TaskCancelled && (outcome.Result != nil || outcome.Error != nil):
		return outcome, err
	case l.ctx.Err() != nil:
		return outcome, context.Cause(l.ctx)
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
	l, err := c.taskLink()
	if err != nil {
		return nil, nil, err
	}
	answer, err := l.ask(ctx, protocol.GetTask, taskParams(id))
	var task *session.Task
	c.session.Read(func(state *session.State) { task = state.Task(protocol.Server, id) })
	return task, answer.Result, err
}

// FollowTask polls a server's task until it ends, answers its questions and fetches
// its result. Tasks that our own calls become are followed from the start.
func (c *Client) FollowTask(task *session.Task) {
	l, err := c.readyLink()
	if err != nil {
		return
	}
	c.session.Read(func(*session.State) {
		if !c.tasks.follow(task) {
			return
		}
		for _, question := range task.Questions {
			if question.Via == session.InTask && question.Verdict == session.Unanswered {
				go l.answerInTask(question, nil)
			}
		}
	})
}

// taskLink returns the connection if the server has tasks.
func (c *Client) taskLink() (*link, error) {
	l, err := c.readyLink()
	if err == nil && !l.hasTasks() {
		return nil, errors.New("the server does not declare tasks")
	}
	return l, err
}

func (l *link) hasTasks() bool {
	if l.revision().Modern() {
		return l.server().Has("extensions", protocol.TasksExtension)
	}
	return l.server().Has("tasks")
}

// ListTasks fetches every page of the server's tasks into the state, and returns them as the server described them.
func (c *Client) ListTasks(ctx context.Context) ([]protocol.JSON, error) {
	l, err := c.taskLink()
	switch {
	case err != nil:
		return nil, err
	case l.revision().Modern():
		return nil, errors.New("tasks cannot be listed in " + string(l.revision()))
	case !l.server().Has("tasks", "list"):
		return nil, errors.New("the server does not declare tasks.list")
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
	return tasks, nil
}

// CancelTask cancels a task of either side.
func (c *Client) CancelTask(ctx context.Context, task *session.Task) error {
	l, err := c.readyLink()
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
	case !l.revision().Modern() && !l.server().Has("tasks", "cancel"):
		return errors.New("the server does not declare tasks.cancel")
	}
	_, err = l.ask(ctx, protocol.CancelTask, taskParams(task.ID))
	return err
}

// PausePolling stops or restarts the polling of all tasks. It may be called anywhere.
func (c *Client) PausePolling(paused bool) { c.tasks.pause(paused) }

// PollingPaused reports whether polling is paused. It may be called anywhere.
func (c *Client) PollingPaused() bool {
	c.tasks.mu.Lock()
	defer c.tasks.mu.Unlock()
	return c.tasks.paused
}
