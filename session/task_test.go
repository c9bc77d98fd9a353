package session_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

func task(status string, second int, more string) string {
	return fmt.Sprintf(`{"taskId":"t","status":%q,"lastUpdatedAt":"2026-01-01T00:00:%02dZ"%s}`, status, second, more)
}

func ask(id int, method string) string {
	return fmt.Sprintf("> {\"id\":%d,\"method\":%q,\"params\":{\"taskId\":\"t\"}}\n", id, method)
}

func answer(id int, result string) string {
	return fmt.Sprintf("< {\"id\":%d,\"result\":%s}\n", id, result)
}

func notice(task string) string {
	return `< {"method":"notifications/tasks/status","params":` + task + "}\n"
}

var (
	legacyTask = sessiontest.Legacy + toolCall + answer(2, `{"task":`+task("working", 0, "")+`}`)
	modernTask = sessiontest.Modern + toolCall + answer(2, task("working", 0, `,"resultType":"task"`))
)

func transitions(task *session.Task) string {
	var described []string
	for _, transition := range task.Transitions {
		text := fmt.Sprintf("%s by %s", transition.Status, transition.Source)
		if transition.Illegal {
			text += " (illegal)"
		}
		described = append(described, text)
	}
	return strings.Join(described, ", ")
}

func TestTasks(t *testing.T) {
	const result = `{"content":["done"]}`
	for name, test := range map[string]struct {
		transcript, transitions, outcome string
		status                           session.Status
	}{
		"2025-11-25 ends with tasks/result": {
			legacyTask + ask(3, "tasks/get") + answer(3, task("completed", 1, "")) + ask(4, "tasks/result") + answer(4, result),
			"working by created, completed by poll", result, session.Succeeded},
		"2025-11-25 is not over before it": {
			legacyTask + notice(task("completed", 1, "")), "working by created, completed by notification", "", session.Working},
		"the extension ends with the poll": {
			modernTask + ask(3, "tasks/get") + answer(3, task("completed", 1, `,"result":`+result)),
			"working by created, completed by poll", result, session.Succeeded},
		"the extension's tool error is a completed task": {
			modernTask + ask(3, "tasks/get") + answer(3, task("completed", 1, `,"result":{"isError":true}`)),
			"working by created, completed by poll", `{"isError":true}`, session.ToolFailed},
		"a late poll does not undo a cancel": {
			legacyTask + ask(3, "tasks/get") + ask(4, "tasks/cancel") + answer(4, task("cancelled", 0, "")) + answer(3, task("working", 0, "")),
			"working by created, cancelled by cancel", "", session.Cancelled},
		"leaving a final status is shown but not followed": {
			legacyTask + notice(task("cancelled", 1, "")) + ask(3, "tasks/get") + answer(3, task("working", 2, "")),
			"working by created, cancelled by notification, working by poll (illegal)", "", session.Cancelled},
		"a notice may come before the creation": {
			sessiontest.Legacy + toolCall + notice(task("input_required", 1, "")) + answer(2, `{"task":`+task("working", 0, "")+`}`),
			"input_required by notification", "", session.Working},
		"the server's word corrects what a result implied": {
			legacyTask + ask(3, "tasks/result") + ask(4, "tasks/cancel") + `< {"id":3,"error":{"code":-32603,"message":"stopped"}}` + "\n" +
				answer(4, task("cancelled", 1, "")),
			"working by created, cancelled by result", "", session.Cancelled},
		"an unknown task is lost": {
			legacyTask + ask(3, "tasks/get") + `< {"id":3,"error":{"code":-32602,"message":"gone"}}`,
			"working by created, lost by poll", "", session.Lost},
		"a process takes its tasks with it": {
			legacyTask + `* {"type":"exit","code":1}`, "working by created, lost by disconnect", "", session.Lost},
	} {
		t.Run(name, func(t *testing.T) {
			live, state := play(t, test.transcript)
			expect(t, "tasks", len(state.Tasks), 1)
			expect(t, "transitions", transitions(state.Tasks[0]), test.transitions)
			expect(t, "the call", state.Calls.At(1).Status, test.status)
			expect(t, "outcome", string(outcomeOf(t, live, 1).Result), test.outcome)
		})
	}
}

func TestATaskAsksOnceForEachKey(t *testing.T) {
	asking := task("input_required", 1, `,"inputRequests":{"k":{"method":"elicitation/create","params":`+formParams+`}}`)
	_, state := play(t, modernTask+ask(3, "tasks/get")+answer(3, asking)+ask(4, "tasks/get")+answer(4, asking)+`
		> {"id":5,"method":"tasks/update","params":{"taskId":"t","inputResponses":{"k":{"action":"decline"}}}}
		`+ask(6, "tasks/get")+answer(6, asking))
	expect(t, "questions", questions(state), `form "declined" for #2`)
	expect(t, "quiet polls", state.Tasks[0].QuietPolls, 2)
}

func TestATaskAsksAgainIfTheAnswerDidNotArrive(t *testing.T) {
	asking := task("input_required", 1, `,"inputRequests":{"k":{"method":"elicitation/create","params":`+formParams+`}}`)
	_, state := play(t, modernTask+ask(3, "tasks/get")+answer(3, asking)+`
		> {"id":4,"method":"tasks/update","params":{"taskId":"t","inputResponses":{"k":{"action":"decline"}}}}
		< {"id":4,"error":{"code":-32603,"message":"busy"}}
		`+ask(5, "tasks/get")+answer(5, asking)+ask(6, "tasks/get")+answer(6, asking))
	expect(t, "questions", len(state.Questions), 2)
	expect(t, "open questions", len(state.OpenQuestions), 1)
}

func TestThePollsOfAnAttachedTaskGatherUnderTheFirst(t *testing.T) {
	_, state := play(t, sessiontest.Legacy+`* {"type":"attached","taskId":"t","tool":"export"}`+"\n"+
		ask(2, "tasks/get")+answer(2, task("working", 0, ""))+ask(3, "tasks/get")+answer(3, task("working", 0, "")))
	expect(t, "transitions", transitions(state.Tasks[0]), "unknown by attached, working by poll")
	expect(t, "calls", calls(state), "client#2 ok; client#3 ok under #2")
}

func TestATaskWhoseIDIsGivenToAnotherIsLost(t *testing.T) {
	_, state := play(t, legacyTask+strings.Replace(toolCall, `"id":2`, `"id":3`, 1)+answer(3, `{"task":`+task("working", 1, "")+`}`))
	expect(t, "the first", transitions(state.Tasks[0]), "working by created, lost by replaced")
	expect(t, "running", state.RunningTasks, 1)
}

func TestAHostedTaskCarriesItsAnswer(t *testing.T) {
	_, state := play(t, sessiontest.Legacy+toolCall+`
		< {"id":"q","method":"elicitation/create","params":`+formParams+`}
		> {"id":"q","result":{"task":`+task("working", 0, "")+`}}
		< {"id":"r","method":"tasks/result","params":{"taskId":"t"}}
		> {"id":"r","result":{"action":"decline","_meta":{}}}`)
	expect(t, "host", state.Tasks[0].Host, protocol.Client)
	expect(t, "questions", questions(state), `form "declined" for #2`)
	expect(t, "calls", calls(state), `client#2 pending; server#"q" ok under #2; server#"r" ok under #"q"`)
}

// Any order of plausible messages must fold without a panic, and keep the counts true.
func TestFoldKeepsItsInvariants(t *testing.T) {
	pick := func(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }
	body := pick(`{}`, `null`, `[]`, formParams, `{"taskId":"t"}`, `{"requestId":2}`, `{"cursor":"A"}`, `{"tools":[{"name":"a"},1],"nextCursor":"A"}`,
		`{"name":"a","requestState":"s","inputResponses":{"k":{}}}`, `{"task":`+task("working", 0, "")+`}`, `{"tasks":[`+task("failed", 1, "")+`]}`,
		task("working", 2, `,"resultType":"task"`), task("completed", 1, `,"result":{}`), task("cancelled", 3, ""), task("lost", 3, ""),
		task("input_required", 1, `,"inputRequests":{"k":{}}`), `{"resultType":"input_required","inputRequests":{"k":{"method":"roots/list"}}}`)
	method := pick("initialize", "server/discover", "tools/call", "tools/list", "elicitation/create", "tasks/get", "tasks/result",
		"tasks/list", "tasks/cancel", "tasks/update", "notifications/cancelled", "notifications/tasks")
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.NewReplacer(
			"FROM", pick(">", "<").Draw(t, "from"), "ID", pick("2", "3", "null").Draw(t, "id"),
			"METHOD", method.Draw(t, "method"), "BODY", body.Draw(t, "body"), "CODE", pick("-32602", "-32042", "1").Draw(t, "code"),
		).Replace(pick(
			`FROM {"id":ID,"method":"METHOD","params":BODY}`, `FROM {"id":ID,"result":BODY}`, `FROM {"id":ID,"result":BODY}`,
			`FROM {"id":ID,"error":{"code":CODE,"data":{"elicitations":[BODY]}}}`, `* {"type":"abandoned","id":ID}`,
		).Draw(t, "shape"))
	})
	rapid.Check(t, func(r *rapid.T) {
		opening := pick("", legacyTask, modernTask).Draw(r, "opening")
		live, state := play(t, opening+strings.Join(rapid.SliceOfN(line, 10, 120).Draw(r, "lines"), "\n"))
		running := 0
		for _, task := range state.Tasks {
			if task.Status != "" && !task.Status.Ended() {
				running++
			}
		}
		if running != state.RunningTasks {
			r.Fatalf("%d tasks run, but the count is %d", running, state.RunningTasks)
		}
		sessiontest.Play(t, live, `* {"type":"exit","code":0}`)
		for call := range state.Calls.All() {
			if call.Status.Open() {
				r.Fatalf("%s #%s is %s after the exit", call.Method, call.ID, call.Status)
			}
		}
		if len(state.OpenQuestions) > 0 || state.RunningTasks > 0 {
			r.Fatalf("%d questions and %d tasks are open after the exit", len(state.OpenQuestions), state.RunningTasks)
		}
	})
}
