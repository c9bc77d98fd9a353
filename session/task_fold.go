package session

import (
	"cmp"
	"math"
	"slices"
	"time"

	"mcploupe/protocol"
)

func (u *Update) addTask(host protocol.Side, id string) *Task {
	task := &Task{ID: id, Host: host, Conn: u.Conn, Extension: u.Revision.Modern(), TTL: -1, Interval: -1}
	u.State.tasks[taskKey{host, id}] = task
	u.State.Tasks = append(u.State.Tasks, task)
	return task
}

// createTask takes a reply that turns its call into a task, and reports whether it was one.
func (u *Update) createTask(raw protocol.JSON, request *pending) bool {
	const shownArguments = 400
	id := raw.Get("taskId").Text()
	if id == "" {
		return false
	}
	// A notice may come ahead of the reply. But a task that has a call is another one under a reused id.
	task := u.State.Task(u.Frame.From, id)
	if task == nil || task.Call != nil || task.Conn != u.Conn {
		if task != nil {
			u.lose(task, Replaced, "its id was given to another task")
		}
		task = u.addTask(u.Frame.From, id)
	}
	call := u.Call.operation()
	if call != u.Call {
		u.Call.Outcome = u.Frame.Seq
		u.end(u.Call, Continued)
	}
	arguments := u.Params.Get("arguments")
	task.Call, task.Arguments = call, string(arguments[:min(len(arguments), shownArguments)])
	task.Tool = call.Name
	for _, question := range u.State.OpenQuestions {
		if question.Request == call && question.Via == Pushed {
			task.Questions = append(task.Questions, question)
		}
	}
	call.Status, call.extend().task = Working, task
	if request.token != "" && !task.Extension {
		task.token = requestKey{call.From, request.token}
		u.Conn.tokens[task.token] = call
	}
	u.reportTask(raw, Created)
	u.endTaskCall(task)
	return true
}

// awaitingTask returns the call whose reply a notice of a new task has overtaken, where only one call can be that.
func (u *Update) awaitingTask(task *Task) *Call {
	if task.Host != protocol.Server || len(task.Transitions) == 0 || task.Transitions[0].Source != Notified || task.Anchor() != nil {
		return nil
	}
	if call := u.causeOfPush(nil); call != nil && call.Method == protocol.CallTool && call.Task() == nil {
		return call
	}
	return nil
}

// attachTask puts a task on the board before its host has spoken of it, or gives a lost one another chance.
func (u *Update) attachTask(event protocol.Attached) {
	task := u.State.Task(protocol.Server, event.TaskID)
	if task == nil {
		task = u.addTask(protocol.Server, event.TaskID)
	}
	task.Tool = cmp.Or(task.Tool, event.Tool)
	if task.Status == "" || task.Status == TaskLost {
		task.Conn, task.Message = u.Conn, ""
		u.move(task, TaskUnknown, Attached)
	}
}

func (u *Update) foldTaskRequest() {
	host, id := u.Frame.From.Other(), u.Params.Get("taskId").Text()
	task := u.State.Task(host, id)
	if task == nil && id != "" && host == protocol.Server {
		task = u.addTask(host, id)
	}
	if task == nil {
		return
	}
	u.Call.Role, u.Call.extend().task = TaskRequest, task
	if anchor := task.Anchor(); anchor != nil {
		anchor.adopt(u.Call, TaskRequest)
	} else {
		task.firstRequest = u.Call
	}
	switch u.Method {
	case protocol.GetTask:
		task.Polls++
	case protocol.UpdateTask:
		responses := u.Params.Get("inputResponses")
		for _, question := range task.Questions {
			if answer := responses.Get(question.Key); answer != nil {
				u.answer(question, answer)
			}
		}
	}
}

func (u *Update) foldTaskResult() {
	task, result := u.Call.Task(), u.Message.Result
	switch u.Method {
	case protocol.ListTasks:
		for _, raw := range result.Get("tasks").Items() {
			u.reportTask(raw, Listed)
		}
	case protocol.GetTask:
		task.PollFailures, task.PollProblem = 0, ""
		transitions, message, outcome := len(task.Transitions), task.Message, task.Outcome
		u.noteTask(task, result, Polled)
		if len(task.Transitions) == transitions && task.Message == message && task.Outcome == outcome && len(u.Raised) == 0 {
			u.Call.Role = QuietPoll
			task.QuietPolls++
		}
	case protocol.CancelTask:
		if result.Get("status") != nil {
			u.noteTask(task, result, CancelReply)
		}
	case protocol.TaskResult:
		status := TaskCompleted
		if result.Get("isError").Bool() {
			status = TaskFailed
		}
		u.takeTaskOutcome(task, status, result, nil)
	}
}

func (u *Update) foldTaskError(failure *protocol.Error) {
	task := u.Call.Task()
	unknown := failure.Code == protocol.CodeInvalidParams
	switch {
	case u.Method == protocol.GetTask && (unknown || failure.Code == protocol.CodeMethodNotFound):
		u.lose(task, Polled, failure.Message)
	// Until a poll tells them apart, -32602 may mean an unknown task as well as a failed one.
	case u.Method == protocol.TaskResult && (!unknown || task.Status.Final()):
		u.takeTaskOutcome(task, TaskFailed, nil, failure)
	}
}

// takeTaskOutcome takes the reply to tasks/result, which also proves that the task has ended.
func (u *Update) takeTaskOutcome(task *Task, implied TaskStatus, result protocol.JSON, failure *protocol.Error) {
	u.Reports = append(u.Reports, TaskReport{Task: task, Source: ResultReply, Before: task.Status})
	if task.Call != nil && task.Call.Role == Asks {
		u.settlePushed(task.Call, protocol.When(failure == nil, result.Without("_meta")))
	}
	task.Outcome, task.outcomeID = u.Frame.Seq, u.Call.ID
	if !task.Status.Final() {
		task.Message = ""
		u.move(task, implied, ResultReply)
	}
	switch {
	case task.Status == TaskCancelled:
		u.endTaskCall(task)
	case failure != nil:
		u.concludeTaskCall(task, Failed, failure.Error())
	case implied == TaskFailed || task.Status == TaskFailed:
		u.concludeTaskCall(task, ToolFailed, task.Message)
	default:
		u.concludeTaskCall(task, Succeeded, "")
	}
}

// reportTask takes a task object that names its task.
func (u *Update) reportTask(raw protocol.JSON, source Source) *Task {
	id := raw.Get("taskId").Text()
	if id == "" {
		return nil
	}
	task := u.State.Task(u.Frame.From, id)
	if task == nil {
		if !u.roomForTask(id) {
			return nil
		}
		task = u.addTask(u.Frame.From, id)
	}
	u.noteTask(task, raw, source)
	return task
}

// taskFields is a task object of either design.
type taskFields struct {
	status, message, created, updated, ttl, interval, inputRequests, result, failure protocol.JSON
}

// taskIn returns the task object of a reply or notification.
func taskIn(message protocol.Message) protocol.JSON {
	if message.Type == protocol.Notification {
		return message.Params
	}
	return message.Result
}

func readTask(raw protocol.JSON) (f taskFields) {
	for name, value := range raw.RawMembers() {
		switch string(name.TextBytes()) {
		case "status":
			f.status = value
		case "statusMessage":
			f.message = value
		case "createdAt":
			f.created = value
		case "lastUpdatedAt":
			f.updated = value
		case "ttl", "ttlMs":
			f.ttl = value
		case "pollInterval", "pollIntervalMs":
			f.interval = value
		case "inputRequests":
			f.inputRequests = value
		case "result":
			f.result = value
		case "error":
			f.failure = value
		}
	}
	return f
}

func (u *Update) noteTask(task *Task, raw protocol.JSON, source Source) {
	fields := readTask(raw)
	spelled := fields.status.TextBytes()
	status := TaskStatus(*u.State.word(spelled[:min(len(spelled), maxMethodLength)]))
	status = cmp.Or(status, task.Status, TaskUnknown)
	u.correctImpliedStatus(task, status)
	updated := timestamp(fields.updated)
	report := TaskReport{Task: task, Raw: raw, Source: source, Before: task.Status}
	report.Stale = u.outdated(task, status, updated, source)
	report.Illegal = !report.Stale && task.Status.Final() && status != task.Status
	u.Reports = append(u.Reports, report)

	message := *u.State.word(fields.message.TextBytes())
	if report.Illegal && task.Latest().Status != status {
		u.record(task, Transition{Status: status, Message: message, Source: source, Illegal: true})
	}
	if report.Stale || report.Illegal {
		return
	}
	task.Conn, task.Message, task.UpdatedAt, task.TTL = u.Conn, message, updated, milliseconds(fields.ttl)
	if task.CreatedAt.IsZero() {
		task.CreatedAt = timestamp(fields.created)
	}
	if fields.interval != nil {
		task.Interval = milliseconds(fields.interval)
	}
	u.move(task, status, source)
	if task.Extension {
		u.takeTaskPayload(task, fields)
	}
	u.endTaskCall(task)
}

// correctImpliedStatus replaces the final status that a reply to tasks/result implied with the one that the host states.
func (u *Update) correctImpliedStatus(task *Task, status TaskStatus) {
	if task.Latest().Source != ResultReply || !status.Final() || task.confirmed {
		return
	}
	task.Status, task.Transitions[len(task.Transitions)-1].Status, task.confirmed = status, status, true
	if status == TaskCancelled && task.Call != nil {
		task.Call.Status = Cancelled
	}
}

func (u *Update) record(task *Task, transition Transition) {
	transition.Seq, transition.At = u.Frame.Seq, u.Entry.At
	u.State.shorten(&transition)
	task.Transitions = append(task.Transitions, transition)
	u.State.TaskMoves = append(u.State.TaskMoves, task)
}

// outdated reports whether a report is older than what is known, as a reply that crossed a notice is.
func (u *Update) outdated(task *Task, status TaskStatus, updated time.Time, source Source) bool {
	switch {
	case len(task.Transitions) == 0 || task.Status == TaskLost || task.Latest().Source == Attached || status.Final() && !task.Status.Final():
		return false
	case !updated.IsZero() && !task.UpdatedAt.IsZero() && !updated.Equal(task.UpdatedAt):
		return updated.Before(task.UpdatedAt)
	}
	return source != Notified && status != task.Status && u.Call.Request < task.Latest().Seq
}

// takeTaskPayload takes the questions, result or error that a task of the extension carries.
func (u *Update) takeTaskPayload(task *Task, fields taskFields) {
	count := 0
	for key, request := range fields.inputRequests.Members() {
		if !u.roomForQuestion(count) {
			break
		}
		count++
		asked := func(q *Question) bool {
			return q.Key == key && (q.Resolution == Unanswered || q.Asked > task.updateFailed && (q.Resolution != Withdrawn || q.Conn == u.Conn))
		}
		if !task.Status.Final() && !slices.ContainsFunc(task.Questions, asked) {
			u.raise(Question{
				Via: InTask, Key: key, Method: request.Get("method").Text(), Params: request.Get("params"),
				Request: cmp.Or(u.Call, task.Call), Call: task.Call, Task: task,
			})
		}
	}
	if task.Status == TaskWorking {
		u.withdrawTaskQuestions(task)
	}
	switch {
	case !task.Status.Final() || task.Outcome != 0:
	case fields.result.Exists() || fields.failure.Exists():
		task.Outcome, task.outcomeID = u.Frame.Seq, protocol.IDOf(u.Message.ID)
	case u.Method == protocol.GetTask:
		// Only a poll must carry the outcome: a creation result has no room for it.
		task.noOutcome = cmp.Or(task.noOutcome, u.Frame.Seq)
	}
}

func (u *Update) withdrawTaskQuestions(task *Task) {
	for _, question := range task.Questions {
		if question.Task == task {
			u.settle(question, Withdrawn)
		}
	}
}

func (u *Update) move(task *Task, status TaskStatus, source Source) {
	if status == task.Status {
		return
	}
	if task.Status != "" && !task.Status.Ended() {
		u.State.RunningTasks--
	}
	if !status.Ended() {
		u.State.RunningTasks++
	}
	if task.Status == TaskLost && task.Call != nil {
		task.Call.Status, task.Call.Ended, task.Call.extend().problem = Working, 0, ""
	}
	task.Status = status
	u.record(task, Transition{Status: status, Message: task.Message, Source: source})
	if status.Ended() {
		delete(task.Conn.tokens, task.token)
		u.withdrawTaskQuestions(task)
	}
}

// endTaskCall ends a task's call if all that will be known of its outcome is known.
// In 2025-11-25, a completed or failed task still owes the reply to tasks/result.
func (u *Update) endTaskCall(task *Task) {
	if !task.Settled() || task.Call == nil || !task.Call.Status.Open() {
		return
	}
	var fields taskFields
	if task.Outcome == u.Frame.Seq {
		fields = readTask(taskIn(u.Message))
	}
	switch {
	case task.Status == TaskLost:
		u.giveUp(task.Call, Lost, task.Message)
	case task.Status == TaskCancelled:
		u.giveUp(task.Call, Cancelled, task.Message)
	case task.noOutcome != 0:
		u.giveUp(task.Call, Failed, cmp.Or(task.Message, "the task ended with no result"))
	case !task.Extension:
	case task.Status == TaskFailed:
		problem := task.Message
		if failure := NewOutcome(fields.result, fields.failure).Failure(); failure != nil {
			problem = failure.Error()
		}
		u.concludeTaskCall(task, Failed, problem)
	case unknownResultType(fields.result.Get("resultType")) != "":
		u.concludeTaskCall(task, Failed, unknownResultType(fields.result.Get("resultType")))
	case fields.result.Get("isError").Bool():
		u.concludeTaskCall(task, ToolFailed, "")
	default:
		u.concludeTaskCall(task, Succeeded, "")
	}
}

func (u *Update) concludeTaskCall(task *Task, status Status, problem string) {
	if task.Call != nil && task.Call.Status.Open() {
		task.Call.Outcome = task.Outcome
		u.giveUp(task.Call, status, problem)
	}
}

func (u *Update) lose(task *Task, source Source, why string) {
	if source == Polled || !task.Settled() {
		u.Reports = append(u.Reports, TaskReport{Task: task, Source: source, Before: task.Status})
	}
	if source == Polled && task.Status == TaskLost {
		task.Message = why
	}
	if task.Settled() {
		return
	}
	if task.Status.Final() {
		task.noOutcome = cmp.Or(task.noOutcome, u.Frame.Seq)
		u.giveUp(task.Call, Lost, "the task ended, but its result could not be fetched: "+why)
		return
	}
	task.Message = why
	u.move(task, TaskLost, source)
	u.endTaskCall(task)
}

// loseTasks marks the tasks whose host ended with the connection. A remote server's go on.
func (u *Update) loseTasks() {
	for _, task := range u.State.Tasks {
		if task.Conn == u.Conn && (task.Host == protocol.Client || u.Conn.Start.URL == "") {
			u.lose(task, Disconnected, u.Conn.Exit.Summary())
		}
	}
}

func timestamp(value protocol.JSON) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, value.Text())
	return at
}

// milliseconds reads a length of time, or gives a negative one if there is none.
func milliseconds(value protocol.JSON) time.Duration {
	const longest = math.MaxInt64 / 2 / time.Millisecond
	ms, ok := value.Float()
	if !ok || ms < 0 {
		return -1
	}
	return time.Duration(min(ms, float64(longest)) * float64(time.Millisecond))
}
