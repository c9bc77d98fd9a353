package demo

import (
	"context"
	"encoding/base64"
	"time"

	"mcploupe/protocol"
)

// question is something that a tool needs from the client.
type question struct {
	key    string // unique within one call
	method string
	params protocol.JSON
}

// capability returns what a client must have declared to be asked the question.
func (q question) capability() protocol.JSON {
	switch {
	case q.method == protocol.ListRoots:
		return protocol.JSON(`{"roots":{}}`)
	case q.method == protocol.CreateMessage && q.params.Get("tools") != nil:
		return protocol.JSON(`{"sampling":{"tools":{}}}`)
	case q.method == protocol.CreateMessage:
		return protocol.JSON(`{"sampling":{}}`)
	case q.params.Get("mode").Is("url"):
		return protocol.JSON(`{"elicitation":{"url":{}}}`)
	}
	return protocol.JSON(`{"elicitation":{"form":{}}}`)
}

func (q question) inputRequest() protocol.JSON {
	return fill(`{"method":%s,"params":%s}`, quote(q.method), q.params)
}

// covers reports whether every member of wanted, at any depth, is in declared.
func covers(declared, wanted protocol.JSON) bool {
	for name, inner := range wanted.Members() {
		if !covers(declared.Get(name), inner) {
			return false
		}
	}
	return declared.IsObject()
}

// require fails unless the client declared the capabilities.
func (r *request) require(wanted protocol.JSON) error {
	declared := r.capabilities
	if modes := declared.Get("elicitation"); modes.IsObject() && modes.Get("url") == nil {
		declared = declared.With("elicitation", modes.With("form", protocol.Object()))
	}
	switch {
	case covers(declared, wanted):
		return nil
	case r.revision.Modern():
		return &protocol.Error{
			Code:    protocol.CodeMissingCapability,
			Message: "This needs the client capability " + string(wanted),
			Data:    fill(`{"requiredCapabilities":%s}`, wanted),
		}
	}
	return toolFailure("This tool needs the client capability " + string(wanted) + ".")
}

// inputRequired ends a call of 2026-07-28 that cannot go on without an answer.
type inputRequired struct{ result protocol.JSON }

func (*inputRequired) Error() string { return "input required" }

// ask returns the client's answer to a question.
//
// In 2026-07-28, outside a task, the call ends here and runs again from the top
// once the client has answered. So a tool changes nothing before its last question.
func (r *request) ask(q question) (protocol.JSON, error) {
	if err := r.require(q.capability()); err != nil {
		return nil, err
	}
	switch {
	case r.task != nil:
		return r.task.ask(r, q)
	case !r.revision.Modern():
		return r.peer.call(r.ctx, r.send, q.method, q.params)
	}

	// The state holds only the client's own earlier answers, so it needs no seal.
	earlier, err := base64.RawURLEncoding.DecodeString(r.params.Get("requestState").Text())
	if err != nil || len(earlier) > 0 && !protocol.Valid(earlier) {
		return nil, invalidParams("requestState is not one that this server gave")
	}
	answers := r.params.Get("inputResponses").Merge(earlier)
	if answer := answers.Get(q.key); answer.IsObject() {
		return answer, nil
	}
	return nil, &inputRequired{protocol.Object(
		protocol.M("resultType", quote("input_required")),
		protocol.M("inputRequests", protocol.Object(protocol.M(q.key, q.inputRequest()))),
		protocol.M("requestState", protocol.OptionalString(base64.RawURLEncoding.EncodeToString(answers.Without(q.key).Compact()))),
	)}
}

// askAsTask is ask, with the client hosting a task until it has the answer (2025-11-25).
func (r *request) askAsTask(q question) (protocol.JSON, error) {
	hosted := `{"tasks":{"requests":{"elicitation":{"create":{}}}}}`
	if q.method == protocol.CreateMessage {
		hosted = `{"tasks":{"requests":{"sampling":{"createMessage":{}}}}}`
	}
	if err := r.require(protocol.JSON(hosted)); err != nil {
		return nil, err
	}
	q.params = q.params.With("task", fill(`{"ttl":%s}`, protocol.Int(taskTTL.Milliseconds())))
	created, err := r.ask(q)
	if err != nil {
		return nil, err
	}
	state := created.Get("task")
	if !state.Get("taskId").IsString() {
		return nil, toolFailure("The client answered without creating a task.")
	}
	named := fill(`{"taskId":%s}`, state.Get("taskId"))
	for err == nil && state.Get("status").Is(working) {
		if err = r.wait(time.Duration(max(integer(state.Get("pollInterval"), 500), 10)) * time.Millisecond); err == nil {
			state, err = r.peer.call(r.ctx, r.send, protocol.GetTask, named)
		}
	}
	if err == nil {
		return r.peer.call(r.ctx, r.send, protocol.TaskResult, named)
	}
	if r.ctx.Err() != nil && r.peer.Context.Err() == nil && r.capabilities.Get("tasks", "cancel").Exists() {
		ctx, cancel := context.WithTimeout(r.peer.Context, 5*time.Second)
		defer cancel()
		_, _ = r.peer.call(ctx, r.send, protocol.CancelTask, named) // it may have ended meanwhile
	}
	return nil, err
}
