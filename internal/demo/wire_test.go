package demo

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	_ "mcploupe/session/extensions/tasks"
	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
)

const everyCapability = `{"roots":{},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},
	"tasks":{"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},
	"extensions":{"io.modelcontextprotocol/tasks":{}}}`

// wire is a bare client on stdio. It answers every question, and holds all that
// the server sends to the lint rules.
type wire struct {
	t            *testing.T
	revision     protocol.Revision
	capabilities protocol.JSON
	in           io.Writer
	lines        chan []byte
	linted       *session.Session
	lastID       int
	heard        []protocol.Message // requests and notifications
	hosted       protocol.JSON      // the result of the task that the client hosts
}

func connect(t *testing.T, options Options, revision protocol.Revision, capabilities string) *wire {
	t.Helper()
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	w := &wire{t: t, revision: revision, capabilities: protocol.JSON(capabilities).Compact(), in: in, lines: make(chan []byte, 1000)}
	w.linted = sessiontest.New(t, lint.New())
	var running sync.WaitGroup
	running.Go(func() {
		defer serverOut.Close()
		if err := Serve(context.Background(), serverIn, serverOut, io.Discard, options); err != nil {
			t.Error(err)
		}
	})
	running.Go(func() {
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			w.linted.Append(protocol.Frame{From: protocol.Server, Conn: 1, Data: bytes.Clone(scanner.Bytes())})
			w.lines <- bytes.Clone(scanner.Bytes())
		}
	})
	t.Cleanup(func() {
		in.Close()
		running.Wait()
		w.checkFindings()
	})
	if revision != "" && !revision.Modern() {
		opened := w.result(protocol.Initialize, fill(`{"protocolVersion":%s,"capabilities":%s,"clientInfo":{"name":"test","version":"1"}}`,
			quote(string(revision)), w.capabilities))
		if !opened.Get("protocolVersion").Is(string(revision)) {
			t.Fatalf("initialize gave %s", opened)
		}
		w.write(protocol.NewNotification(protocol.Initialized, nil))
	}
	return w
}

func inEachRevision(t *testing.T, since protocol.Revision, test func(*testing.T, *wire)) {
	for _, revision := range protocol.Revisions() {
		if revision >= since {
			t.Run(string(revision), func(t *testing.T) { test(t, connect(t, Options{}, revision, everyCapability)) })
		}
	}
}

func (w *wire) write(message protocol.JSON) {
	w.linted.Append(protocol.Frame{From: protocol.Client, Conn: 1, Data: message.Compact().Clone()})
	fmt.Fprintf(w.in, "%s\n", message.Compact())
}

func (w *wire) start(method string, params protocol.JSON) protocol.ID {
	w.lastID++
	id := protocol.IDOf(number(w.lastID))
	if w.revision.Modern() {
		params = withMeta(withMeta(params, protocol.MetaRevision, quote(string(w.revision))), protocol.MetaCapabilities, w.capabilities)
	}
	w.write(protocol.NewRequest(id, method, params))
	return id
}

// next returns the server's next message, having answered it if it is a request.
func (w *wire) next() protocol.Message {
	w.t.Helper()
	var message protocol.Message
	select {
	case line := <-w.lines:
		message = protocol.Parse(line)
	case <-time.After(30 * time.Second):
		w.t.Fatal("the server says nothing")
	}
	switch message.Type {
	case protocol.Request:
		w.heard = append(w.heard, message)
		w.conforms("ServerRequest", message.Raw)
		w.write(protocol.NewResult(protocol.IDOf(message.ID), w.answer(message.Method.Text(), message.Params)))
	case protocol.Notification:
		w.heard = append(w.heard, message)
		if message.Method.Is(protocol.TaskChanged) {
			w.conformsIn("ext-tasks", "TaskStatusNotification", message.Raw)
		} else {
			w.conforms("ServerNotification", message.Raw)
		}
	}
	return message
}

// hear returns the params of the first notification with this method that no earlier call took.
func (w *wire) hear(method string) protocol.JSON {
	w.t.Helper()
	for at := 0; ; at++ {
		for at == len(w.heard) {
			w.next()
		}
		if message := w.heard[at]; message.Method.Is(method) {
			w.heard = append(w.heard[:at], w.heard[at+1:]...)
			return message.Params
		}
	}
}

func (w *wire) count(method string) (n int) {
	for _, message := range w.heard {
		if message.Method.Is(method) {
			n++
		}
	}
	return n
}

func (w *wire) request(method string, params protocol.JSON) protocol.Message {
	w.t.Helper()
	for id := w.start(method, params); ; {
		if message := w.next(); message.Type == protocol.Response && protocol.IDOf(message.ID) == id {
			w.checkResult(method, message.Result)
			return message
		}
	}
}

func (w *wire) result(method string, params protocol.JSON) protocol.JSON {
	w.t.Helper()
	response := w.request(method, params)
	if response.Result == nil {
		w.t.Fatalf("%s %s gave %s", method, params, response.Raw)
	}
	return response.Result
}

func (w *wire) refuses(code int64, method string, params protocol.JSON) protocol.JSON {
	w.t.Helper()
	response := w.request(method, params)
	if failure := response.Failure(); failure == nil || failure.Code != code {
		w.t.Fatalf("%s %s: want error %d, got %s", method, params, code, response.Raw)
	}
	return response.Error.Get("data")
}

// call follows a tool call through round trips and tasks to its result.
func (w *wire) call(params protocol.JSON) protocol.JSON {
	w.t.Helper()
	result := w.result(protocol.CallTool, params)
	for result.Get("resultType").Is("input_required") {
		result = w.result(protocol.CallTool, params.With("inputResponses", w.answerAll(result)).With("requestState", result.Get("requestState")))
	}
	if result.Get("task") != nil {
		return w.result(protocol.TaskResult, taskRef(result))
	}
	if result.Get("taskId") != nil {
		return w.finish(result).Get("result")
	}
	return result
}

func taskRef(created protocol.JSON) protocol.JSON {
	return fill(`{"taskId":%s}`, append(created.Get("taskId").Clone(), created.Get("task", "taskId")...))
}

// finish polls a task until it has ended, and returns its last state.
func (w *wire) finish(created protocol.JSON) protocol.JSON {
	w.t.Helper()
	for {
		switch state := w.result(protocol.GetTask, taskRef(created)); state.Get("status").Text() {
		case working:
		case needsInput:
			w.result(protocol.UpdateTask, taskRef(created).With("inputResponses", w.answerAll(state)))
		default:
			return state
		}
	}
}

func (w *wire) answerAll(asking protocol.JSON) protocol.JSON {
	answers := protocol.Object()
	for key, q := range asking.Get("inputRequests").Members() {
		answers = answers.With(key, w.answer(q.Get("method").Text(), q.Get("params")))
	}
	return answers
}

func (w *wire) answer(method string, params protocol.JSON) protocol.JSON {
	const task = `{"taskId":"hosted","status":%s,"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null,"pollInterval":1}`
	switch {
	case params.Get("task") != nil:
		w.hosted = w.answer(method, params.With("task", nil))
		return fill(`{"task":`+task+`}`, quote(working))
	case method == protocol.GetTask:
		return fill(task, quote(hasCompleted))
	case method == protocol.TaskResult:
		return w.hosted
	case method == protocol.ListRoots:
		return protocol.JSON(`{"roots":[{"uri":"file:///inbox"}]}`)
	case method == protocol.Elicit:
		return protocol.JSON(`{"action":"accept","content":{"reason":"late","company":"Example Ltd","sku":"B-02","remedy":"refund","by":"post","bottles":7,"approve":true}}`)
	case params.Get("tools") != nil && len(params.Get("messages").List()) == 1:
		return protocol.JSON(`{"role":"assistant","model":"test","content":[{"type":"tool_use","id":"u1","name":"get_order","input":{"id":1040}}]}`)
	}
	messages := params.Get("messages").List()
	return fill(`{"role":"assistant","model":"test","content":%s}`, textBlock("seen "+string(messages[len(messages)-1])))
}

func (w *wire) checkResult(method string, result protocol.JSON) {
	w.t.Helper()
	name := map[string]string{
		protocol.Initialize: "InitializeResult", protocol.Discover: "DiscoverResult", protocol.Complete: "CompleteResult",
		protocol.ListTools: "ListToolsResult", protocol.CallTool: "CallToolResult", protocol.TaskResult: "CallToolResult",
		protocol.ListResources: "ListResourcesResult", protocol.ListTemplates: "ListResourceTemplatesResult",
		protocol.ReadResource: "ReadResourceResult", protocol.ListPrompts: "ListPromptsResult", protocol.GetPrompt: "GetPromptResult",
		protocol.GetTask: "GetTaskResult", protocol.CancelTask: "CancelTaskResult", protocol.ListTasks: "ListTasksResult",
	}[method]
	switch {
	case result == nil:
	case name == "":
		w.conforms("EmptyResult", result)
	case result.Get("resultType").Is("input_required"):
		w.conforms("InputRequiredResult", result)
	case result.Get("resultType").Is("task"):
		w.conformsIn("ext-tasks", "CreateTaskResult", result)
	case result.Get("task") != nil:
		w.conforms("CreateTaskResult", result)
	case w.revision.Modern() && (method == protocol.GetTask || method == protocol.CancelTask):
		w.conformsIn("ext-tasks", name, result)
	default:
		w.conforms(name, result)
	}
}

func (w *wire) conforms(definition string, value protocol.JSON) {
	w.t.Helper()
	w.conformsIn(string(w.revision), definition, value)
}

// validateOfficially checks a value against a definition in one of the official schemas. Only the interop test sets it.
var validateOfficially func(schema, definition string, value protocol.JSON) error

func (w *wire) conformsIn(schema, definition string, value protocol.JSON) {
	w.t.Helper()
	if validateOfficially == nil {
		return
	}
	if err := validateOfficially(schema, definition, value); err != nil {
		w.t.Errorf("%.600s is no %s: %.1500v", value, definition, err)
	}
}

// checkFindings fails the test if the server broke a requirement, unless it was asked to misbehave.
func (w *wire) checkFindings() {
	w.linted.Sync()
	state := w.linted.State()
	for call := range state.Calls.All() {
		if call.Name == "misbehave" {
			return
		}
	}
	for _, group := range state.Findings {
		for _, finding := range group.Findings {
			if finding.Side == protocol.Server && finding.Severity == session.Must {
				w.t.Errorf("frame %d breaks %s at %q: %s", finding.Seq, finding.Rule.ID, finding.Path, finding.Detail)
			}
		}
	}
}
