package session_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

const (
	formParams = `{"message":"Size?","requestedSchema":{"type":"object","properties":{}}}`
	toolCall   = `> {"id":2,"method":"tools/call","params":{"name":"order"}}` + "\n"
)

func questions(state *session.State) string {
	var described []string
	for _, q := range state.Questions {
		text := fmt.Sprintf("%s %q", q.Kind, q.Resolution)
		if q.Call != nil {
			text += fmt.Sprintf(" for #%s", q.Call.ID)
		}
		described = append(described, text)
	}
	return strings.Join(described, "; ")
}

func TestBothErasGiveTheSameQuestion(t *testing.T) {
	for era, transcript := range map[string]string{
		"pushed": sessiontest.Legacy + toolCall + `
			< {"id":"q","method":"elicitation/create","params":` + formParams + `}
			> {"id":"q","result":{"action":"accept","content":{}}}
			< {"id":2,"result":{"content":["done"]}}`,
		"round trip": sessiontest.Modern + toolCall + `
			< {"id":2,"result":{"resultType":"input_required","requestState":"s","inputRequests":{"k":{"method":"elicitation/create","params":` + formParams + `}}}}
			> {"id":3,"method":"tools/call","params":{"name":"order","requestState":"s","inputResponses":{"k":{"action":"accept","content":{}}}}}
			< {"id":3,"result":{"content":["done"]}}`,
	} {
		t.Run(era, func(t *testing.T) {
			live, state := play(t, transcript)
			call, question := state.Calls.At(1), state.Questions[0]
			expect(t, "questions", questions(state), `form "accepted" for #2`)
			expect(t, "answer", string(question.Answer), `{"action":"accept","content":{}}`)
			expect(t, "status", call.Status, session.Succeeded)
			expect(t, "children", len(call.Children()), 1)
			expect(t, "the person's time", call.PersonTime(time.Now()), question.Waited(time.Now()))
			expect(t, "outcome", string(outcomeOf(t, live, 1).Result), `{"content":["done"]}`)
		})
	}
}

func TestRetriesOfOneToolAreToldApartByState(t *testing.T) {
	_, state := play(t, sessiontest.Modern+toolCall+`
		> {"id":3,"method":"tools/call","params":{"name":"order"}}
		< {"id":2,"result":{"resultType":"input_required","requestState":"two"}}
		< {"id":3,"result":{"resultType":"input_required","requestState":"three"}}
		> {"id":4,"method":"tools/call","params":{"name":"order","requestState":"three"}}
		< {"id":4,"error":{"code":1,"message":"no"}}`)
	expect(t, "calls", calls(state), "client#2 asking; client#3 error; client#4 error under #3")
}

func TestQuestionsEnd(t *testing.T) {
	const pushed = `< {"id":"q","method":"elicitation/create","params":` + formParams + "}\n"
	for name, test := range map[string]struct{ transcript, want string }{
		"withdrawn":              {toolCall + pushed + `< {"method":"notifications/cancelled","params":{"requestId":"q"}}`, `form "withdrawn" for #2`},
		"with the connection":    {pushed + `* {"type":"exit","code":0}`, `form "withdrawn"`},
		"not with their cause":   {toolCall + pushed + `< {"id":2,"result":{}}`, `form "" for #2`},
		"refused by an error":    {pushed + `> {"id":"q","error":{"code":-1,"message":"no"}}`, `form "refused"`},
		"of a cause not certain": {toolCall + strings.Replace(toolCall, "2", "3", 1) + pushed + `> {"id":"q","result":{"action":"decline"}}`, `form "declined"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, state := play(t, sessiontest.Legacy+test.transcript)
			expect(t, "questions", questions(state), test.want)
		})
	}
}

func TestUndeclaredCapabilities(t *testing.T) {
	for _, test := range []struct{ capabilities, method, params, want string }{
		{`{}`, "roots/list", `{}`, "roots"},
		{`{"sampling":{}}`, "sampling/createMessage", `{"messages":[],"tools":[]}`, "sampling.tools"},
		{`{"sampling":{}}`, "sampling/createMessage", `{"messages":[]}`, ""},
		{`{"elicitation":{}}`, "elicitation/create", formParams, ""},
		{`{"elicitation":{"url":{}}}`, "elicitation/create", formParams, "elicitation.form"},
		{`{"elicitation":{}}`, "elicitation/create", `{"mode":"url","url":"https://pay.example/"}`, "elicitation.url"},
	} {
		_, state := play(t, fmt.Sprintf(`
			> {"id":1,"method":"initialize","params":{"capabilities":%s}}
			< {"id":1,"method":%q,"params":%s}`, test.capabilities, test.method, test.params))
		expect(t, test.capabilities+" asked "+test.params, state.Questions[0].Undeclared, test.want)
	}
}

func TestARefusedQuestionOfATaskCanStillBeAnswered(t *testing.T) {
	live, state := play(t, sessiontest.Modern+toolCall+`
		< {"id":2,"result":{"resultType":"task","taskId":"t","status":"input_required","inputRequests":{"k":{"method":"sampling/createMessage","params":{"messages":[]}}}}}`)
	asked := state.Questions[0].AskedAt.Time().Format(time.RFC3339Nano)
	sessiontest.Play(t, live, `* {"type":"answered","asked":"`+asked+`","key":"k","outcome":"refused"}`)
	expect(t, "at first", questions(state), `sampling "refused" for #2`)
	sessiontest.Play(t, live, `> {"id":3,"method":"tasks/update","params":{"taskId":"t","inputResponses":{"k":{"role":"assistant"}}}}`)
	expect(t, "in the end", questions(state), `sampling "answered" for #2`)
}
