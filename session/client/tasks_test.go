package client_test

import (
	"fmt"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

func task(status, more string) string {
	return fmt.Sprintf(`{"taskId":"t","status":%q%s}`, status, more)
}

func legacyTasks(interval int) *script.Server {
	return legacy().
		On(protocol.Initialize, script.Result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}}}`)).
		Tools(`{"name":"a","execution":{"taskSupport":"required"}}`).
		On(protocol.CallTool, script.Result(`{"task":`+task("working", fmt.Sprintf(`,"pollInterval":%d`, interval))+`}`))
}

func TestATaskAsksOnlyOnceItsResultIsRequested(t *testing.T) {
	server := legacyTasks(500).On(protocol.GetTask, script.Result(task("input_required", ""))).
		On(protocol.TaskResult, script.Ask(`"q"`, protocol.Elicit, string(protocol.JSON(formParams).With("_meta", protocol.JSON(`{"io.modelcontextprotocol/related-task":{"taskId":"t"}}`)))), script.Text("done"))
	connected(t, server, client.Options{Asker: thinker{answer: accepted}}, func(r rig) {
		_, err := r.List(r.Context(), protocol.Tools)
		r.must(err)
		outcome, err := r.call("a")
		r.must(err)
		expect(r, "text", outcome.Result.Get("content").List()[0].Get("text").Text(), "done")
		expect(r, "asked for a task", string(r.sent(protocol.CallTool)[0].Params.Get("task")), "{}")
		expect(r, "the answer's task", r.sent("")[0].Result.Get("_meta", protocol.MetaRelatedTask, "taskId").Text(), "t")
		expect(r, "tasks/result requests", len(r.sent(protocol.TaskResult)), 1)
	})
}

func TestPollsKeepTheirPace(t *testing.T) {
	working := script.Result(task("working", ""))
	for name, test := range map[string]struct {
		interval    int
		reply       script.Step
		least, most int
	}{
		"as suggested":        {2000, working, 9, 10},
		"never spinning":      {0, working, 150, 200},
		"backing off":         {1000, script.Error(-32603, "busy"), 4, 4},
		"not for a lost task": {1000, script.Error(-32602, "unknown"), 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			connected(t, legacyTasks(test.interval).On(protocol.GetTask, test.reply), client.Options{Browse: true}, func(r rig) {
				_, err := r.Start(r.Context(), client.Request{Method: protocol.CallTool, Params: protocol.JSON(`{"name":"a"}`), AsTask: true})
				r.must(err)
				time.Sleep(20 * time.Second)
				polls := len(r.sent(protocol.GetTask))
				if polls < test.least || polls > test.most {
					r.Errorf("%d polls in 20 s, want %d to %d", polls, test.least, test.most)
				}
				r.PausePolling(true)
				time.Sleep(20 * time.Second)
				expect(r, "polls after pausing", len(r.sent(protocol.GetTask)), polls)
			})
		})
	}
}

func TestATaskOfTheExtensionIsAnsweredByUpdate(t *testing.T) {
	asking := script.Result(task("input_required", `,"inputRequests":{"k":{"method":"elicitation/create","params":`+formParams+`}}`))
	server := modern().On(protocol.CallTool, script.Result(task("working", `,"resultType":"task"`))).On(protocol.GetTask, asking).
		On(protocol.UpdateTask, script.Result(`{}`), script.Sleep(5*time.Second), script.Notify(protocol.TaskChanged, task("completed", `,"result":{"content":[]}`)))
	connected(t, server, client.Options{Asker: thinker{answer: accepted}}, func(r rig) {
		outcome, err := r.call("a")
		r.must(err)
		expect(r, "result", string(outcome.Result), `{"content":[]}`)
		expect(r, "updates", len(r.sent(protocol.UpdateTask)), 1)
		expect(r, "responses", string(r.sent(protocol.UpdateTask)[0].Params.Get("inputResponses")), `{"k":`+accepted+`}`)
		expect(r, "listened for", string(r.sent(protocol.Listen)[0].Params.Get("notifications")), `{"taskIds":["t"]}`)
	})
}

func TestATaskIsCancelledByItsOwnMethod(t *testing.T) {
	connected(t, legacyTasks(1000).On(protocol.CancelTask, script.Result(task("cancelled", ""))), client.Options{Browse: true}, func(r rig) {
		operation, err := r.Start(r.Context(), client.Request{Method: protocol.CallTool, Params: protocol.JSON(`{"name":"a"}`), AsTask: true})
		r.must(err)
		expect(r, "running", r.state().RunningTasks, 1)
		r.must(r.Cancel(r.Context(), operation.Call))
		_, err = operation.Wait()
		r.failsWith(err, "cancelled")
		expect(r, "cancellation notices", len(r.sent(protocol.Cancelled)), 0)
	})
}

func TestAQuestionAskedAsATaskIsHostedByUs(t *testing.T) {
	server := pushes(protocol.CreateMessage, `{"messages":[],"maxTokens":9,"task":{}}`)
	connected(t, server, client.Options{Asker: thinker{}}, func(r rig) {
		_, err := r.call("a")
		r.must(err)
		expect(r, "status at once", r.sent("")[0].Result.Get("task", "status").Text(), "working")
		time.Sleep(time.Minute)
		expect(r, "status once refused", r.state().Tasks[0].Status, session.TaskFailed)
		expect(r, "verdict", r.state().Questions[0].Resolution, session.Refused)
	})
}
