package tasks

import (
	"mcploupe/protocol"
	"mcploupe/session/lint"
)

func init() {
	lint.AddMethods(addMethods)
	lint.AddList(protocol.ListTasks)
}

func addMethods(b lint.Builder) {
	defined, core, modern := b.Revision >= v251125, b.Revision == v251125, b.Revision.Modern()
	task := taskMembers(b)
	senders, capability, state := lint.ByEither, "tasks", b.Result.With(task...)
	cancelled, cancelling := state, "tasks.cancel"
	b.SetCreatedTask(b.Result.With(lint.Need("task", lint.Object(task...))))
	if modern {
		senders, capability, cancelled, cancelling = lint.ByClient, "", b.Result, ""
		b.SetCreatedTask(state.With(b.StrayContent()))
	}
	about := b.RequestParams.With(lint.Need("taskId", b.Text))
	b.Add(protocol.GetTask, defined, senders, capability, about, state)
	b.Add(protocol.CancelTask, defined, senders, cancelling, about, cancelled)
	b.Add(protocol.TaskResult, core, senders, capability, about, lint.Object())
	b.Add(protocol.UpdateTask, modern, senders, "", about.With(lint.Need("inputResponses", lint.MapOf(b.Table))), b.Result)
	params, result := b.Paged("tasks", lint.ArrayOf(lint.Object(task...)))
	b.Add(protocol.ListTasks, core, senders, "tasks.list", params, result)
	b.Add(protocol.TaskStatusChanged, core, lint.ByEither, capability, b.NotificationParams.With(task...), nil)
	b.Add(protocol.TaskChanged, modern, lint.ByServer, "", b.NotificationParams.With(task...), nil)
}

func taskMembers(b lint.Builder) []lint.Member {
	ttl, interval := "ttl", "pollInterval"
	if b.Revision.Modern() {
		ttl, interval = "ttlMs", "pollIntervalMs"
	}
	text, integer := b.Text.Under(taskFields), b.Integer.Under(taskFields)
	timestamp := text.And(checkTimestamp)
	return []lint.Member{
		lint.Need("taskId", text),
		lint.Need("status", lint.OneOf("working", "input_required", "completed", "failed", "cancelled").Under(taskFields)),
		lint.Need("createdAt", timestamp), lint.Need("lastUpdatedAt", timestamp), lint.Need(ttl, integer.OrNull()),
		lint.May("statusMessage", text), lint.May(interval, integer),
	}
}
