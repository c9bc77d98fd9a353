package tasks

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/lint"
)

func init() {
	lint.OnError(checkUnknownTaskCode, protocol.GetTask, protocol.TaskResult, protocol.CancelTask, protocol.UpdateTask)
}

// checkUnknownTaskCode goes by the error's words, since nothing else on the wire says that a task does not exist.
func checkUnknownTaskCode(l *lint.Linter) {
	u := l.Update
	failure, task := u.Message.Failure(), u.Call.Task()
	spokenOf := task != nil && slices.ContainsFunc(task.Transitions, func(t session.Transition) bool {
		return t.Source != session.Attached && t.Seq != u.Frame.Seq
	})
	switch failure.Code {
	case protocol.CodeInvalidParams, protocol.CodeMethodNotFound, protocol.CodeHeaderMismatch, protocol.CodeMissingCapability, protocol.CodeUnsupportedRevision:
		return
	}
	switch id := lint.Describe(u.Params.Get("taskId")); {
	case u.Method == protocol.TaskResult && spokenOf:
		// The error is that of the task's own request.
	case saysUnknown(failure.Message, u.Params.Get("taskId").Text()):
		finding := l.Report(taskUnknownCode, "/error/code", "the code for the unknown task %s must be -32602, but is %d", id, failure.Code)
		if l.Revision.Modern() && u.Method != protocol.GetTask {
			finding.Severity = session.Should
		}
	case !spokenOf && u.Method != protocol.TaskResult:
		l.Report(taskUnknownCode, "/error/code", "the code is %d, but must be -32602 if the task %s does not exist", failure.Code, id).Severity = session.Hint
	}
}

func saysUnknown(message, id string) bool {
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(message)), func(word string) bool {
		word = strings.Trim(word, `"'.,:`+"`")
		return strings.EqualFold(word, id) || slices.Contains([]string{"with", "id", "was", "has", "is"}, word)
	})
	said := strings.Join(words, " ")
	return slices.ContainsFunc([]string{"task not found", "unknown task", "no such task", "task does not exist", "task expired"},
		func(phrase string) bool { return strings.Contains(said, phrase) })
}
