package client

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// hostedTask is a question that the server asked as a task (2025-11-25). The link's mutex guards it.
type hostedTask struct {
	id               string
	status           session.TaskStatus
	message          string
	created, updated time.Time
	// answer is nil for a task that failed or was cancelled.
	answer protocol.JSON
	ended  chan struct{}
	// stop takes the question away from the Asker.
	stop context.CancelCauseFunc
}

// json describes the task. It has no time to live, so that the user may take any time: it lasts as long as the connection.
func (t *hostedTask) json() protocol.JSON {
	const pollInterval, layout = 1000, "2006-01-02T15:04:05.000Z"
	return protocol.Object(
		protocol.M("taskId", protocol.String(t.id)),
		protocol.M("status", protocol.String(string(t.status))),
		protocol.M("statusMessage", protocol.OptionalString(t.message)),
		protocol.M("createdAt", protocol.String(t.created.UTC().Format(layout))),
		protocol.M("lastUpdatedAt", protocol.String(t.updated.UTC().Format(layout))),
		protocol.M("ttl", protocol.Null()),
		protocol.M("pollInterval", protocol.Int(pollInterval)),
	)
}

// hostTask returns a task at once, and then asks the user.
func (l *link) hostTask(question *session.Question, ahead <-chan struct{}) {
	ctx, stop := context.WithCancelCause(l.ctx)
	defer stop(nil)
	now := time.Now()
	task := &hostedTask{
		id: rand.Text(), status: session.TaskWorking, message: "Waiting for the user",
		created: now, updated: now, ended: make(chan struct{}), stop: stop,
	}
	created := task.json()
	l.mu.Lock()
	l.hosted = append(l.hosted, task)
	l.mu.Unlock()
	l.postOrLog(protocol.NewResult(question.Request.ID, protocol.Object(protocol.M("task", created))))

	answer, err := l.answerTo(ctx, question, ahead)
	if errors.Is(err, errWithdrawn) {
		return
	}
	if err != nil {
		answer = negativeAnswer(question, "cancel")
		l.client.failCause(question, err)
	}
	status, message := session.TaskCompleted, ""
	if answer == nil {
		status, message = session.TaskFailed, errSamplingRefused().Message
	}
	l.noteAnswer(question, answer)
	if ended, ok := l.endHosted(task, status, message, answer); ok {
		l.postOrLog(protocol.NewNotification(protocol.TaskStatusChanged, ended))
		close(task.ended)
	}
}

// endHosted gives a task its final status, unless it has one. The caller then closes task.ended.
func (l *link) endHosted(task *hostedTask, status session.TaskStatus, message string, answer protocol.JSON) (protocol.JSON, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if task.status.Final() {
		return nil, false
	}
	task.status, task.message, task.answer, task.updated = status, message, answer, time.Now()
	return task.json(), true
}

// cancelHosted cancels a task and has announce send the news, unless it has ended.
func (l *link) cancelHosted(task *hostedTask, why string, announce func(task protocol.JSON) protocol.JSON) bool {
	ended, ok := l.endHosted(task, session.TaskCancelled, why, nil)
	if ok {
		task.stop(errWithdrawn)
		l.postOrLog(announce(ended))
		close(task.ended)
	}
	return ok
}

func (l *link) hostedTask(id string) *hostedTask {
	l.mu.Lock()
	defer l.mu.Unlock()
	if index := slices.IndexFunc(l.hosted, func(task *hostedTask) bool { return task.id == id }); index >= 0 {
		return l.hosted[index]
	}
	return nil
}

func (l *link) serveHosted(id protocol.ID, method string, params protocol.JSON) {
	refuse := func(message string) {
		l.postOrLog(protocol.NewError(id, &protocol.Error{Code: protocol.CodeInvalidParams, Message: message}))
	}
	task := l.hostedTask(params.Get("taskId").Text())
	switch {
	case method == protocol.ListTasks && params.Get("cursor").Exists():
		refuse("Unknown cursor")
	case method == protocol.ListTasks:
		l.postOrLog(protocol.NewResult(id, protocol.Object(protocol.M("tasks", protocol.Array(l.describeHosted(nil)...)))))
	case task == nil:
		refuse("Unknown task")
	case method == protocol.GetTask:
		l.postOrLog(protocol.NewResult(id, l.describeHosted(task)[0]))
	case method == protocol.CancelTask:
		if !l.cancelHosted(task, "Cancelled by the server", func(ended protocol.JSON) protocol.JSON { return protocol.NewResult(id, ended) }) {
			refuse("The task has already ended")
		}
	default:
		select {
		case <-task.ended:
			l.postOrLog(task.outcome(id))
		case <-l.ctx.Done():
		}
	}
}

// describeHosted describes one task or, given nil, all.
func (l *link) describeHosted(only *hostedTask) []protocol.JSON {
	l.mu.Lock()
	defer l.mu.Unlock()
	var described []protocol.JSON
	for _, task := range l.hosted {
		if only == nil || task == only {
			described = append(described, task.json())
		}
	}
	return described
}

// outcome returns the reply to tasks/result for a task that has ended.
func (t *hostedTask) outcome(id protocol.ID) protocol.JSON {
	if t.answer == nil {
		return protocol.NewError(id, &protocol.Error{Code: protocol.CodeRefused, Message: t.message})
	}
	return protocol.NewResult(id, relatedTo(t.id, t.answer))
}
