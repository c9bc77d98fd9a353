package lint

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func taskRules() Topic {
	return Topic{"Tasks", []*session.Rule{
		taskSupport, taskSupportReply, taskUndeclared, taskFields, taskInitialStatus, taskNoticeEarly, taskLeftTerminal, taskResult,
		taskRelatedMeta, taskCancelReply, taskCancelMethod, taskPollTooFast, taskPayload, taskInputKeyReused,
	}}
}

const tasksPage, extensionPage = "basic/utilities/tasks", "/extensions/tasks/overview"

var (
	taskSupport = &session.Rule{
		ID: "task-support", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "A task is asked for only where the capability and the tool allow one, and always where the tool requires one. Outside tools this is a SHOULD.",
		Fix:     "Look at capabilities.tasks.requests and the tool's execution.taskSupport.",
	}
	taskSupportReply = &session.Rule{
		ID: "task-support-reply", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "A plain call to a tool that requires a task gets error -32601. Refusing one where a task is optional earns a hint.",
		Fix:     `Answer with -32601 for "required", and run the tool for "optional".`,
	}
	taskUndeclared = &session.Rule{
		ID: "task-undeclared", Severity: session.Must, Since: v251125, Page: tasksPage, ModernPage: extensionPage,
		Summary: "A task is returned only if it was asked for or, from 2026-07-28, to a tools/call that declares the extension.",
		Fix:     "Return the plain result, or from 2026-07-28 error -32021.",
	}
	taskFields = &session.Rule{
		ID: "task-fields", Severity: session.Must, Since: v251125, Page: tasksPage, ModernPage: extensionPage,
		Summary: "A task has a unique id, a known status, both timestamps and a lifetime.",
		Fix:     "Send taskId, status, createdAt, lastUpdatedAt and ttl (from 2026-07-28, ttlMs), which is null for no limit.",
	}
	taskInitialStatus = &session.Rule{
		ID: "task-initial-status", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "A new task is working.",
		Fix:     `Create the task as "working", even if it will end at once.`,
	}
	taskNoticeEarly = &session.Rule{
		ID: "task-notice-early", Severity: session.Hint, Since: v251125, Page: tasksPage, ModernPage: extensionPage,
		Summary: "A task's status is notified only after the reply that creates it, since most peers drop an earlier notice.",
		Fix:     "Start the work after the reply has been sent.",
	}
	taskLeftTerminal = &session.Rule{
		ID: "task-left-terminal", Severity: session.Must, Since: v251125, Page: tasksPage, ModernPage: extensionPage,
		Summary: "A completed, failed or cancelled task never changes its status.",
		Fix:     "Ignore updates to a task that has ended, such as work that finishes after a cancellation.",
	}
	taskResult = &session.Rule{
		ID: "task-result", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "tasks/result is answered only once the task has ended.",
		Fix:     "Hold the request open until the task ends.",
	}
	taskRelatedMeta = &session.Rule{
		ID: "task-related-meta", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "The result of tasks/result, and a task's questions and their answers, name the task in _meta.",
		Fix:     `Add "io.modelcontextprotocol/related-task": {"taskId": ...} to _meta.`,
	}
	taskCancelReply = &session.Rule{
		ID: "task-cancel-reply", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage,
		Summary: "tasks/cancel returns the task as cancelled, or error -32602 if it had ended.",
		Fix:     "Set the status before replying, and refuse a task that has ended.",
	}
	taskCancelMethod = &session.Rule{
		ID: "task-cancel-method", Severity: session.Must, Since: v251125, Page: cancellationPage, ModernPage: extensionPage,
		Summary: "A task is not cancelled with notifications/cancelled.",
		Fix:     "Send tasks/cancel.",
	}
	taskPollTooFast = &session.Rule{
		ID: "task-poll-too-fast", Severity: session.Should, Since: v251125, Page: tasksPage, ModernPage: extensionPage,
		Summary: "Polls keep to the interval that the task suggests.",
		Fix:     "Wait for the task's pollInterval (from 2026-07-28, pollIntervalMs) between polls.",
	}
	taskPayload = &session.Rule{
		ID: "task-payload", Severity: session.Must, Since: v260728, Page: extensionPage,
		Summary: "A task has the inputRequests, result or error that goes with its status. A result with isError is completed, not failed.",
		Fix:     `Send inputRequests with "input_required", result with "completed", and a JSON-RPC error with "failed".`,
	}
	taskInputKeyReused = &session.Rule{
		ID: "task-input-key-reused", Severity: session.Must, Since: v260728, Page: extensionPage,
		Summary: "One key never names two input requests of a task.",
		Fix:     "Give each question a new key, for example with a counter.",
	}
)

// becameTask reports whether a 2025-11-25 result is meant as the creation of a task.
func (l *Linter) becameTask() bool {
	u := l.u
	if len(u.Reports) > 0 {
		return u.Reports[len(u.Reports)-1].Source == session.Created
	}
	// The fold makes no task of a late reply, or of one with no id.
	return u.Message.Body.Task != nil && u.Params.Get("task") != nil
}

func (l *Linter) checkRequestedTask() {
	const path = "/params/task"
	u := l.u
	if l.revision != v251125 {
		return
	}
	var capability []string
	switch u.Method {
	case protocol.CallTool:
		capability = []string{"tasks", "requests", "tools", "call"}
	case protocol.CreateMessage:
		capability = []string{"tasks", "requests", "sampling", "createMessage"}
	case protocol.Elicit:
		capability = []string{"tasks", "requests", "elicitation", "create"}
	default:
		return
	}
	asked, host := u.Message.Body.Task.Exists(), u.Frame.From.Other()
	if asked && l.lacks(host, capability...) {
		if finding := l.report(taskSupport, path, "the %s did not declare tasks for %s", host, u.Method); u.Method != protocol.CallTool {
			finding.Severity = session.Should
		}
		return
	}
	if u.Method != protocol.CallTool {
		return
	}
	switch known := l.toolOf(u.Call); {
	case known == nil:
	case asked && known.taskSupport == "":
		l.report(taskSupport, path, "%s may not be called as a task", quote(u.Call.Name))
	case !asked && known.taskSupport == "required" && u.Conn.Server.Has(capability...):
		l.report(taskSupport, path, "%s must be called as a task", quote(u.Call.Name))
	}
}

// plainCallTo reports whether the reply in hand is to a call without a task, of a tool with that support.
func (l *Linter) plainCallTo(known *tool, support string) bool {
	u := l.u
	return known != nil && known.taskSupport == support && u.Method == protocol.CallTool &&
		u.Params.Get("task") == nil && u.Conn.Server.Has("tasks", "requests", "tools", "call")
}

func (l *Linter) checkTaskRequiredReply(known *tool) {
	if l.plainCallTo(known, "required") {
		l.report(taskSupportReply, "/result/isError", "the missing task is reported as a tool's failure, not as error -32601")
	}
}

func (l *Linter) checkTaskRefusal(code int64) {
	if code == protocol.CodeMethodNotFound && l.plainCallTo(l.toolOf(l.u.Call), "optional") {
		l.report(taskSupportReply, "/error", "a plain call of %s is refused, though a task is optional", quote(l.u.Call.Name)).Severity = session.Hint
	}
}

func (l *Linter) checkTimestamp(value protocol.JSON) {
	// ISO 8601 has many forms of time, so only the date is insisted on.
	text := value.TextBytes()
	if _, err := time.Parse(time.DateOnly, string(text[:min(len(text), len(time.DateOnly))])); err != nil {
		l.mismatch(taskFields, "an ISO 8601 time", value, masked(value))
	}
}

func (l *Linter) checkTaskReports() {
	u := l.u
	for _, report := range u.Reports {
		if report.Raw == nil {
			continue
		}
		path, _ := l.body()
		if report.Task.Status.Final() {
			l.past.lastEnd, l.past.lastEndStream = u.Entry.At, u.Frame.Exchange
			delete(l.past.polls, report.Task)
		}
		switch report.Source {
		case session.Created:
			l.checkCreation(report)
		case session.CancelReply:
			l.checkCancelReply(report)
			continue
		case session.Polled, session.Notified:
			if l.revision.Modern() && !report.Stale {
				l.checkPayload(path, report)
			}
		}
		if report.Illegal && report.Source == session.Listed {
			l.checkRevival("/result/tasks", report)
		} else if report.Illegal {
			l.checkRevival(path+"/status", report)
		}
	}
}

func (l *Linter) checkCreation(report session.TaskReport) {
	u, task, path := l.u, report.Task, "/result/task"
	if task.Extension {
		path = "/result"
	}
	switch {
	case !task.Extension && u.Params.Get("task") == nil:
		l.report(taskUndeclared, path, "the request did not ask for a task")
	case task.Extension && u.Method != protocol.CallTool:
		l.report(taskUndeclared, path, "%s cannot become a task", quote(u.Method))
	case task.Extension && u.Params.Get("_meta", protocol.MetaCapabilities, "extensions", protocol.TasksExtension) == nil:
		l.report(taskUndeclared, path, "the request did not declare the tasks extension")
	}
	if !l.past.tasks[task.Host].add(digest([]byte(task.ID))) {
		l.reportUnless(masked(task.ID), taskFields, path+"/taskId", "an earlier task had the id %s", quote(task.ID))
	}
	l.past.taskRequests[u.Call.From][u.Call.ID] = task
	if status := session.TaskStatus(report.Raw.Get("status").Text()); status.Final() || status == session.TaskInputRequired {
		l.report(taskInitialStatus, path+"/status", "the new task is %s", status)
	}
	if first := task.Transitions[0]; report.Before != "" && first.Source == session.Notified && u.Frame.Exchange == 0 && l.past.recorded() {
		l.blame(l.report(taskNoticeEarly, "/params/taskId", "the task %s is not yet known to its caller", quote(task.ID)), first.Seq)
	}
}

// ending returns the transition with which a task ended, if it has.
func ending(task *session.Task) (session.Transition, bool) {
	index := slices.IndexFunc(task.Transitions, func(t session.Transition) bool { return t.Status.Final() })
	if index < 0 {
		return session.Transition{}, false
	}
	return task.Transitions[index], true
}

func (l *Linter) checkRevival(path string, report session.TaskReport) {
	u, task := l.u, report.Task
	end, _ := ending(task)
	now := task.Transitions[len(task.Transitions)-1]
	crossed := report.Source == session.Notified && u.Frame.Exchange != 0 && !l.arrived(end.At) ||
		report.Source != session.Notified && u.Call.Request < end.Seq
	defer l.unsureIf(masked(task.ID), ValueMasked)()
	switch {
	case now.Seq != u.Frame.Seq || crossed:
	case end.Source != session.ResultReply:
		l.report(taskLeftTerminal, path, "the task %s went from %s to %s", quote(task.ID), end.Status, quote(string(now.Status)))
	case !now.Status.Final() && report.Source == session.Polled && u.State.Entry(end.Seq).Severity < session.Must:
		// The reply to tasks/result only implies a status.
		l.blame(l.report(taskResult, "", "the task %s was still %s afterwards", quote(task.ID), quote(string(now.Status))), end.Seq)
	}
}

// endedBefore returns the status with which the task of the request in hand was known to have ended when that was sent.
func (l *Linter) endedBefore() (session.TaskStatus, bool) {
	call := l.u.Call
	if call.Task() == nil {
		return "", false
	}
	end, ended := ending(call.Task())
	return end.Status, ended && end.Seq < call.Request
}

func (l *Linter) checkCancelReply(report session.TaskReport) {
	if status, ended := l.endedBefore(); ended {
		l.report(taskCancelReply, "/result", "the task was already %s, but cancelling it succeeded", status)
	} else if status := report.Raw.Get("status"); !status.Is(string(session.TaskCancelled)) {
		l.report(taskCancelReply, "/result/status", "the status is %s", describe(status))
	}
}

func (l *Linter) checkCancelRefusal(code int64) {
	if status, ended := l.endedBefore(); ended && code != protocol.CodeInvalidParams && !l.lacks(l.u.Frame.From, "tasks", "cancel") {
		l.report(taskCancelReply, "/error/code", "cancelling a %s task gave error %d, not -32602", status, code)
	}
}

func (l *Linter) checkTaskResult() {
	u, result := l.u, l.u.Message.Result
	for _, status := range []protocol.JSON{result.Get("status"), result.Get("task", "status")} {
		if status.Is(string(session.TaskWorking)) || status.Is(string(session.TaskInputRequired)) {
			l.report(taskResult, "/result", "the result is a task that is still %s", status.Text())
			return
		}
	}
	l.checkRelated("/result", result, u.Call.Name)
	if task := u.Call.Task(); task != nil && task.Status != session.TaskCancelled {
		l.checkOutcome("/result", task, result)
	}
}

// checkOutcome judges a task's result as that of the request which became the task.
func (l *Linter) checkOutcome(path string, task *session.Task, result protocol.JSON) {
	switch call := task.Call; {
	case call == nil:
		l.doubt(StartMissing, nil, "the task %s was started elsewhere", quote(task.ID))
	case call.Method == protocol.CallTool:
		if l.walkAt(path, l.grammar.method(protocol.CallTool).result, result) {
			l.checkToolResult(path, call, result, protocol.LandmarksOf(result))
		}
	case call.Role == session.Asks:
		l.checkAnswer(path, call.Questions()[0], result)
	}
}

func (l *Linter) checkRelated(path string, body protocol.JSON, id string) {
	if named := body.Get("_meta", protocol.MetaRelatedTask, "taskId"); !named.Is(id) {
		l.report(taskRelatedMeta, schema.Pointer(path+"/_meta", protocol.MetaRelatedTask),
			"the related task must be %s, but is %s", quote(id), describe(named))
	}
}

// checkQuestionTagged catches a question that is known to be a task's by the stream that it came on.
func (l *Linter) checkQuestionTagged(q *session.Question) {
	if q.Task == nil && q.Call != nil && q.Call.Task() != nil {
		l.checkRelated("/params", q.Params, q.Call.Task().ID)
	}
}

func (l *Linter) checkAnswerTagged() {
	if questions := l.u.Call.Questions(); len(questions) > 0 && questions[0].Task != nil {
		l.checkRelated("/result", l.u.Message.Result, questions[0].Task.ID)
	}
}

func (l *Linter) checkTaskAnswers() {
	task := l.u.Call.Task()
	if task == nil {
		return
	}
	for key, answer := range l.u.Params.Get("inputResponses").Members() {
		if index := slices.IndexFunc(task.Questions, func(q *session.Question) bool { return q.Key == key }); index >= 0 {
			l.checkAnswer(schema.Pointer("/params/inputResponses", key), task.Questions[index], answer)
		}
	}
}

// pollRate is how a task has been polled.
type pollRate struct {
	last session.Instant
	// hasty counts the polls in a row that came too soon.
	hasty int
}

// checkPollRate lets a few early polls pass, such as one after an answer or at a person's wish.
func (l *Linter) checkPollRate() {
	const tolerated = 3
	task, now := l.u.Call.Task(), l.u.Entry.At
	if task == nil || task.Status.Ended() || !l.past.recorded() || l.past.shared() {
		return
	}
	rate := l.past.polls[task]
	gap := time.Duration(now - rate.last)
	if rate.last = now; gap < task.Interval/5*4 {
		rate.hasty++
	} else if rate.hasty <= tolerated {
		rate.hasty = 0
	}
	if rate.hasty == tolerated+1 {
		rate.hasty++
		l.report(taskPollTooFast, "", "polls are %v apart, but the task suggests %v", gap.Round(time.Millisecond), task.Interval)
	}
	l.past.polls[task] = rate
}

func (l *Linter) checkPayload(path string, report session.TaskReport) {
	raw, task := report.Raw, report.Task
	var needed string
	switch session.TaskStatus(raw.Get("status").TextBytes()) {
	case session.TaskInputRequired:
		needed = "inputRequests"
	case session.TaskCompleted:
		needed = "result"
	case session.TaskFailed:
		needed = "error"
	default:
		return
	}
	switch payload := raw.Get(needed); {
	case needed == "error" && raw.Get("result", "isError").Bool():
		l.report(taskPayload, path+"/status", `a result with isError makes a task "completed", not "failed"`)
	case !payload.IsObject():
		l.report(taskPayload, path+"/"+needed, "the task is %s, but its %s is %s", raw.Get("status").Text(), needed, describe(payload))
	case needed == "inputRequests":
		l.checkInputKeys(path+"/inputRequests", task, payload)
	case task.Outcome != l.u.Frame.Seq:
	case needed == "error":
		l.walkAt(path+"/error", l.grammar.failure.under(taskPayload), payload)
	default:
		l.checkOutcome(path+"/result", task, payload)
	}
}

func (l *Linter) checkInputKeys(path string, task *session.Task, requests protocol.JSON) {
	for key, request := range requests.Members() {
		index := slices.IndexFunc(task.Questions, func(q *session.Question) bool { return q.Key == key })
		if index < 0 {
			continue
		}
		q := task.Questions[index]
		same := request.Get("method").Text() == q.Method && sameValue(request.Get("params"), q.Params)
		if !same && l.past.tasks[task.Host].add(digest([]byte(task.ID+"\x00"+key))) {
			l.report(taskInputKeyReused, schema.Pointer(path, key), "the key %s named another request before", quote(key))
		}
	}
}

// sameValue compares JSON, whatever its spacing and the order of its members.
func sameValue(a, b protocol.JSON) bool {
	if bytes.Equal(a, b) {
		return true
	}
	first, second := jsontext.Value(a.Clone()), jsontext.Value(b.Clone())
	return first.Canonicalize() == nil && second.Canonicalize() == nil && bytes.Equal(first, second)
}
