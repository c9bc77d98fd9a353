package session_test

import (
	"testing"

	"mcploupe/session/sessiontest"
)

func TestANullBesideAnOutcomeIsNoPartOfIt(t *testing.T) {
	const call = `> {"id":2,"method":"tools/call","params":{"name":"add",` + sessiontest.ModernMeta + "}}\n"
	const task = `< {"id":2,"result":{"resultType":"task","taskId":"a","status":"working"}}
		< {"method":"notifications/tasks","params":{"taskId":"a",`
	for _, c := range []struct{ name, reply, result, failure string }{
		{"a result", `< {"id":2,"result":{"content":[]},"error":null}`, `{"content":[]}`, ""},
		{"an error", `< {"id":2,"result":null,"error":{"code":1}}`, "", `{"code":1}`},
		{"a result that is null", `< {"id":2,"result":null}`, "null", ""},
		{"a task's result", task + `"status":"completed","result":{"content":[]},"error":null}}`, `{"content":[]}`, ""},
		{"a task's error", task + `"status":"failed","result":null,"error":{"code":1}}}`, "", `{"code":1}`},
	} {
		live, state := play(t, sessiontest.Modern+call+c.reply)
		outcome, err := live.Load(state.Calls.At(1))
		if err != nil || string(outcome.Result) != c.result || string(outcome.Error) != c.failure {
			t.Errorf("%s: got the result %s and the error %s, %v", c.name, outcome.Result, outcome.Error, err)
		}
	}
}
