package tasks

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/lint"
)

const (
	tasksPage, extensionPage = "basic/utilities/tasks", "/seps/2663-tasks-extension"
	v251125, v260728         = protocol.Rev20251125, protocol.Rev20260728
)

var rules = lint.NewTopic("Tasks")

var (
	taskSupport = rules.Rule(session.Rule{
		ID: "task-support", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#tool-level-negotiation",
		Summary: "A task is asked for only where the capability and the tool allow one, and always where the tool requires one. Outside tools this is a SHOULD.",
		Fix:     "Look at capabilities.tasks.requests and the tool's execution.taskSupport.",
	})
	taskSupportReply = rules.Rule(session.Rule{
		ID: "task-support-reply", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#tool-level-negotiation",
		Summary: "A plain call to a tool that requires a task gets error -32601. Refusing one where a task is optional earns a hint.",
		Fix:     `Answer with -32601 for "required", and run the tool for "optional".`,
	})
	taskUndeclared = rules.Rule(session.Rule{
		ID: "task-undeclared", Severity: session.Must, Since: v251125, Page: tasksPage + "#creating-tasks",
		ModernPage: extensionPage + "#capability-negotiation",
		Summary:    "A task is returned only if it was asked for or, from 2026-07-28, to a tools/call that declares the extension.",
		Fix:        "Return the plain result, or from 2026-07-28 error -32021.",
	})
	taskFields = rules.Rule(session.Rule{
		ID: "task-fields", Severity: session.Must, Since: v251125, Page: tasksPage + "#task", ModernPage: extensionPage + "#tasks",
		Summary: "A task has a unique id, a known status, both timestamps and a lifetime.",
		Fix:     "Send taskId, status, createdAt, lastUpdatedAt and ttl (from 2026-07-28, ttlMs), which is null for no limit.",
	})
	taskInitialStatus = rules.Rule(session.Rule{
		ID: "task-initial-status", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#task-status-lifecycle",
		Summary: "A new task is working.",
		Fix:     `Create the task as "working", even if it will end at once.`,
	})
	taskNoticeEarly = rules.Rule(session.Rule{
		ID: "task-notice-early", Severity: session.Hint, Since: v251125, Page: tasksPage + "#task-notifications",
		ModernPage: extensionPage + "#task-status-notifications",
		Summary:    "A task's status is notified only after the reply that creates it, since most peers drop an earlier notice.",
		Fix:        "Start the work after the reply has been sent.",
	})
	taskLeftTerminal = rules.Rule(session.Rule{
		ID: "task-left-terminal", Severity: session.Must, Since: v251125, Page: tasksPage + "#task-status-lifecycle",
		ModernPage: "/extensions/tasks/overview#task-lifecycle",
		Summary:    "A completed, failed or cancelled task never changes its status.",
		Fix:        "Ignore updates to a task that has ended, such as work that finishes after a cancellation.",
	})
	taskResult = rules.Rule(session.Rule{
		ID: "task-result", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#result-retrieval",
		Summary: "tasks/result is answered only once the task has ended.",
		Fix:     "Hold the request open until the task ends.",
	})
	taskRelatedMeta = rules.Rule(session.Rule{
		ID: "task-related-meta", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#associating-task-related-messages",
		Summary: "The result of tasks/result, and a task's questions and their answers, name the task in _meta.",
		Fix:     `Add "io.modelcontextprotocol/related-task": {"taskId": ...} to _meta.`,
	})
	taskCancelReply = rules.Rule(session.Rule{
		ID: "task-cancel-reply", Severity: session.Must, Since: v251125, Until: v251125, Page: tasksPage + "#task-cancellation",
		Summary: "tasks/cancel returns the task as cancelled, or error -32602 if it had ended.",
		Fix:     "Set the status before replying, and refuse a task that has ended.",
	})
	taskUnknownCode = rules.Rule(session.Rule{
		ID: "task-unknown-code", Severity: session.Must, Since: v251125, Page: tasksPage + "#protocol-errors", ModernPage: extensionPage + "#protocol-errors",
		Summary: "A request about a task that does not exist gets error -32602. From 2026-07-28 this is a SHOULD except for tasks/get. If the error does not say that the task is unknown, it is a hint.",
		Fix:     "Answer with -32602, by which a client knows to stop polling.",
	})
	taskCancelMethod = rules.Rule(session.Rule{
		ID: "task-cancel-method", Severity: session.Must, Since: v251125, Page: "basic/utilities/cancellation#behavior-requirements",
		ModernPage: extensionPage + "#task-cancellation",
		Summary:    "A task is not cancelled with notifications/cancelled.",
		Fix:        "Send tasks/cancel.",
	})
	taskPollTooFast = rules.Rule(session.Rule{
		ID: "task-poll-too-fast", Severity: session.Should, Since: v251125, Page: tasksPage + "#getting-tasks", ModernPage: extensionPage + "#task-polling",
		Summary: "Polls keep to the interval that the task suggests.",
		Fix:     "Wait for the task's pollInterval (from 2026-07-28, pollIntervalMs) between polls.",
	})
	taskPayload = rules.Rule(session.Rule{
		ID: "task-payload", Severity: session.Must, Since: v260728, Page: extensionPage + "#task-polling",
		Summary: "A task has the inputRequests, result or error that goes with its status. A result with isError is completed, not failed.",
		Fix:     `Send inputRequests with "input_required", result with "completed", and a JSON-RPC error with "failed".`,
	})
	taskInputKeyReused = rules.Rule(session.Rule{
		ID: "task-input-key-reused", Severity: session.Must, Since: v260728, Page: extensionPage + "#task-update-requests",
		Summary: "One key never names two input requests of a task.",
		Fix:     "Give each question a new key, for example with a counter.",
	})
)

// history is what the rules remember of a connection's tasks.
type history struct {
	// requests maps a request to the task that it became.
	requests map[request]*session.Task
	polls    map[*session.Task]pollRate
	used     map[usedName]bool
}

type request struct {
	from protocol.Side
	id   protocol.ID
}

// usedName is the id of a task or, with isKey, the key of one of its input requests.
type usedName struct {
	host  protocol.Side
	task  string
	isKey bool
	key   string
}

func historyOf(l *lint.Linter) *history {
	h := lint.ConnectionState[history](l)
	if h.used == nil {
		*h = history{map[request]*session.Task{}, map[*session.Task]pollRate{}, map[usedName]bool{}}
	}
	return h
}

// firstUse notes a name, and reports whether it is new.
func (h *history) firstUse(name usedName) bool {
	used := h.used[name]
	h.used[name] = true
	return !used
}

func init() {
	lint.OnRequest(checkRequestedTask, protocol.CallTool, protocol.CreateMessage, protocol.Elicit)
}

func checkRequestedTask(l *lint.Linter) {
	const path = "/params/task"
	u := l.Update
	if l.Revision != v251125 {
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
	}
	asked, host := u.Message.Body.Task.Exists(), u.Frame.From.Other()
	if asked && l.Lacks(host, capability...) {
		if finding := l.Report(taskSupport, path, "the %s did not declare tasks for %s", host, u.Method); u.Method != protocol.CallTool {
			finding.Severity = session.Should
		}
		return
	}
	if u.Method != protocol.CallTool {
		return
	}
	switch known := l.ToolOf(u.Call); {
	case known == nil:
	case asked && known.TaskSupport == "":
		l.Report(taskSupport, path, "%s may not be called as a task", lint.Quote(u.Call.Name))
	case !asked && known.TaskSupport == "required" && u.Conn.Server.Has(capability...):
		l.Report(taskSupport, path, "%s must be called as a task", lint.Quote(u.Call.Name))
	}
}

// plainCallTo reports whether the reply being judged is to a call without a task, of a tool with that support.
func plainCallTo(l *lint.Linter, known *lint.Tool, support string) bool {
	u := l.Update
	return known != nil && known.TaskSupport == support && u.Method == protocol.CallTool &&
		u.Params.Get("task") == nil && u.Conn.Server.Has("tasks", "requests", "tools", "call")
}

func init() { lint.OnToolResult(checkTaskRequiredReply) }

func checkTaskRequiredReply(l *lint.Linter, result lint.ToolResult) {
	if result.IsError.Bool() && plainCallTo(l, l.ToolOf(result.Call), "required") {
		l.Report(taskSupportReply, "/result/isError", "the missing task is reported as a tool's failure, not as error -32601")
	}
}

func init() { lint.OnError(checkTaskRefusal, protocol.CallTool) }

func checkTaskRefusal(l *lint.Linter) {
	if l.Update.Message.Failure().Code == protocol.CodeMethodNotFound && plainCallTo(l, l.ToolOf(l.Update.Call), "optional") {
		l.Report(taskSupportReply, "/error", "a plain call of %s is refused, though a task is optional", lint.Quote(l.Update.Call.Name)).Severity = session.Hint
	}
}

func checkTimestamp(l *lint.Linter, value protocol.JSON) {
	// No official client insists on a zone here.
	if _, err := time.Parse("2006-01-02T15:04:05", value.Text()); err != nil {
		l.JudgeTime(taskFields, value)
	}
}

func init() { lint.OnMessage(checkTaskReports) }

func checkTaskReports(l *lint.Linter) {
	u := l.Update
	for _, report := range u.Reports {
		if report.Raw == nil {
			continue
		}
		path, _ := l.Body()
		if report.Task.Status.Final() {
			delete(historyOf(l).polls, report.Task)
		}
		switch report.Source {
		case session.Created:
			checkCreation(l, report)
		case session.CancelReply:
			checkCancelReply(l, report)
			continue
		case session.Polled, session.Notified:
			if l.Revision.Modern() && !report.Stale {
				checkPayload(l, path, report)
			}
		}
		if report.Illegal && report.Source == session.Listed {
			checkRevival(l, "/result/tasks", report)
		} else if report.Illegal {
			checkRevival(l, path+"/status", report)
		}
	}
}

func checkCreation(l *lint.Linter, report session.TaskReport) {
	u, task, path := l.Update, report.Task, "/result/task"
	if task.Extension {
		path = "/result"
	}
	switch {
	case !task.Extension && u.Params.Get("task") == nil:
		l.Report(taskUndeclared, path, "the request did not ask for a task")
	case task.Extension && u.Method != protocol.CallTool:
		l.Report(taskUndeclared, path, "%s cannot become a task", lint.Quote(u.Method))
	case task.Extension && u.Params.Get("_meta", protocol.MetaCapabilities, "extensions", protocol.TasksExtension) == nil:
		l.Report(taskUndeclared, path, "the request did not declare the tasks extension")
	}
	past := historyOf(l)
	if !past.firstUse(usedName{host: task.Host, task: task.ID}) {
		l.ReportUnless(lint.Masked(task.ID), taskFields, path+"/taskId", "an earlier task had the id %s", lint.Quote(task.ID))
	}
	past.requests[request{u.Call.From, u.Call.ID}] = task
	if status := session.TaskStatus(report.Raw.Get("status").Text()); status.Final() || status == session.TaskInputRequired {
		l.Report(taskInitialStatus, path+"/status", "the new task is %s", status)
	}
	if first := task.Transitions[0]; report.Before != "" && first.Source == session.Notified && u.Frame.Exchange == 0 && l.Recorded() {
		l.Blame(l.Report(taskNoticeEarly, "/params/taskId", "the task %s is not yet known to its caller", lint.Quote(task.ID)), first.Seq)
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

func checkRevival(l *lint.Linter, path string, report session.TaskReport) {
	u, task := l.Update, report.Task
	end, _ := ending(task)
	now := task.Transitions[len(task.Transitions)-1]
	crossed := report.Source == session.Notified && u.Frame.Exchange != 0 && !l.Arrived(end.At) ||
		report.Source != session.Notified && u.Call.Request < end.Seq
	defer l.UnsureIf(lint.Masked(task.ID), lint.ValueMasked)()
	switch {
	case now.Seq != u.Frame.Seq || crossed:
	case end.Source != session.ResultReply:
		l.Report(taskLeftTerminal, path, "the task %s went from %s to %s", lint.Quote(task.ID), end.Status, lint.Quote(string(now.Status)))
	case !now.Status.Final() && report.Source == session.Polled && u.State.Entry(end.Seq).Severity < session.Must:
		// The reply to tasks/result only implies a status.
		l.Blame(l.Report(taskResult, "", "the task %s was still %s afterwards", lint.Quote(task.ID), lint.Quote(string(now.Status))), end.Seq)
	}
}

// endedBefore returns the status with which the task of the request being judged was known to have ended when that was sent.
func endedBefore(l *lint.Linter) (session.TaskStatus, bool) {
	call := l.Update.Call
	if call.Task() == nil {
		return "", false
	}
	end, ended := ending(call.Task())
	return end.Status, ended && end.Seq < call.Request
}

func checkCancelReply(l *lint.Linter, report session.TaskReport) {
	if status, ended := endedBefore(l); ended {
		l.Report(taskCancelReply, "/result", "the task was already %s, but cancelling it succeeded", status)
	} else if status := report.Raw.Get("status"); !status.Is(string(session.TaskCancelled)) {
		l.Report(taskCancelReply, "/result/status", "the status is %s", lint.Describe(status))
	}
}

func init() { lint.OnError(checkCancelRefusal, protocol.CancelTask) }

func checkCancelRefusal(l *lint.Linter) {
	code := l.Update.Message.Failure().Code
	if status, ended := endedBefore(l); ended && code != protocol.CodeInvalidParams && !l.Lacks(l.Update.Frame.From, "tasks", "cancel") {
		l.Report(taskCancelReply, "/error/code", "cancelling a %s task gave error %d, not -32602", status, code)
	}
}

func init() { lint.OnNotification(checkCancelMethod, protocol.Cancelled) }

func checkCancelMethod(l *lint.Linter) {
	u, id := l.Update, l.Update.Params.Get("requestId")
	task := historyOf(l).requests[request{u.Frame.From, protocol.IDOf(id)}]
	if u.Call == nil && task != nil && len(task.Transitions) > 0 && l.Arrived(task.Transitions[0].At) {
		l.ReportUnless(lint.Masked(id), taskCancelMethod, "/params/requestId", "the request %s has become the task %s", lint.Describe(id), lint.Quote(task.ID))
	}
}

func init() { lint.OnResult(checkTaskResult, protocol.TaskResult) }

func checkTaskResult(l *lint.Linter) {
	u, result := l.Update, l.Update.Message.Result
	for _, status := range []protocol.JSON{result.Get("status"), result.Get("task", "status")} {
		if status.Is(string(session.TaskWorking)) || status.Is(string(session.TaskInputRequired)) {
			l.Report(taskResult, "/result", "the result is a task that is still %s", status.Text())
			return
		}
	}
	checkRelated(l, "/result", result, u.Call.Name)
	if task := u.Call.Task(); task != nil && task.Status != session.TaskCancelled {
		checkOutcome(l, "/result", task, result)
	}
}

// checkOutcome judges a task's result as that of the request which became the task.
func checkOutcome(l *lint.Linter, path string, task *session.Task, result protocol.JSON) {
	switch call := task.Call; {
	case call == nil:
		l.Doubt(lint.StartMissing, nil, "the task %s was started elsewhere", lint.Quote(task.ID))
	case call.Method == protocol.CallTool:
		l.JudgeToolResult(path, call, result)
	case call.Role == session.Asks:
		l.JudgeAnswer(path, call.Questions()[0], result)
	}
}

func checkRelated(l *lint.Linter, path string, body protocol.JSON, id string) {
	if named := body.Get("_meta", protocol.MetaRelatedTask, "taskId"); !named.Is(id) {
		l.Report(taskRelatedMeta, schema.Pointer(path+"/_meta", protocol.MetaRelatedTask),
			"the related task must be %s, but is %s", lint.Quote(id), lint.Describe(named))
	}
}

func init() {
	lint.OnRequest(checkQuestionTagged, protocol.Elicit, protocol.CreateMessage, protocol.ListRoots)
}

// checkQuestionTagged catches a question that is known to be a task's by the stream that it came on.
func checkQuestionTagged(l *lint.Linter) {
	for _, q := range l.Update.Raised {
		if q.Task == nil && q.Call != nil && q.Call.Task() != nil {
			checkRelated(l, "/params", q.Params, q.Call.Task().ID)
		}
	}
}

func init() { lint.OnResult(checkAnswerTagged, protocol.Elicit, protocol.CreateMessage) }

func checkAnswerTagged(l *lint.Linter) {
	if questions := l.Update.Call.Questions(); len(questions) > 0 && questions[0].Task != nil {
		checkRelated(l, "/result", l.Update.Message.Result, questions[0].Task.ID)
	}
}

func init() { lint.OnRequest(checkTaskAnswers, protocol.UpdateTask) }

func checkTaskAnswers(l *lint.Linter) {
	task := l.Update.Call.Task()
	if task == nil {
		return
	}
	for key, answer := range l.Update.Params.Get("inputResponses").Members() {
		if index := slices.IndexFunc(task.Questions, func(q *session.Question) bool { return q.Key == key }); index >= 0 {
			l.JudgeAnswer(schema.Pointer("/params/inputResponses", key), task.Questions[index], answer)
		}
	}
}

// pollRate is how a task has been polled.
type pollRate struct {
	last session.Instant
	// hasty counts the polls in a row that came too soon.
	hasty int
}

func init() { lint.OnRequest(checkPollRate, protocol.GetTask) }

// checkPollRate lets a few early polls pass, such as one after an answer or at a person's wish.
func checkPollRate(l *lint.Linter) {
	const tolerated = 3
	task, now := l.Update.Call.Task(), l.Update.Entry.At
	if task == nil || task.Status.Ended() || !l.Recorded() || l.Shared() {
		return
	}
	rate := historyOf(l).polls[task]
	gap := time.Duration(now - rate.last)
	rate.last = now
	if gap < task.Interval/5*4 {
		rate.hasty++
	} else if rate.hasty <= tolerated {
		rate.hasty = 0
	}
	if rate.hasty == tolerated+1 {
		rate.hasty++
		l.Report(taskPollTooFast, "", "polls are %v apart, but the task suggests %v", gap.Round(time.Millisecond), task.Interval)
	}
	historyOf(l).polls[task] = rate
}

func checkPayload(l *lint.Linter, path string, report session.TaskReport) {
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
		l.Report(taskPayload, path+"/status", `a result with isError makes a task "completed", not "failed"`)
	case !payload.IsObject():
		l.Report(taskPayload, path+"/"+needed, "the task is %s, but its %s is %s", raw.Get("status").Text(), needed, lint.Describe(payload))
	case needed == "inputRequests":
		checkInputKeys(l, path+"/inputRequests", task, payload)
	case task.Outcome != l.Update.Frame.Seq:
	case needed == "error":
		l.JudgeErrorObject(path+"/error", taskPayload, payload)
	default:
		checkOutcome(l, path+"/result", task, payload)
	}
}

func checkInputKeys(l *lint.Linter, path string, task *session.Task, requests protocol.JSON) {
	for key, asked := range requests.Members() {
		index := slices.IndexFunc(task.Questions, func(q *session.Question) bool { return q.Key == key })
		if index < 0 {
			continue
		}
		q := task.Questions[index]
		same := asked.Get("method").Text() == q.Method && sameValue(asked.Get("params"), q.Params)
		if !same && historyOf(l).firstUse(usedName{task.Host, task.ID, true, key}) {
			l.Report(taskInputKeyReused, schema.Pointer(path, key), "the key %s named another request before", lint.Quote(key))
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
