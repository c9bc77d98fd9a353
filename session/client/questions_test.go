package client_test

import (
	"context"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

const (
	formParams     = `{"message":"Size?","requestedSchema":{"type":"object","properties":{"size":{"type":"integer"}}}}`
	samplingParams = `{"messages":[],"maxTokens":9}`
	accepted       = `{"action":"accept","content":{"size":2}}`
)

// thinker gives one answer to everything, after ten seconds.
type thinker struct {
	answer string
	piped  bool
}

func (a thinker) Ask(ctx context.Context, _ *session.Question) (protocol.JSON, error) {
	select {
	case <-time.After(10 * time.Second):
		return protocol.When(a.answer != "", protocol.JSON(a.answer)), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (thinker) Retry(ctx context.Context, _ []*session.Question, completed <-chan struct{}) bool {
	select {
	case <-completed:
		return true
	case <-ctx.Done():
		return false
	}
}

func (thinker) Refused(*session.Question)                           {}
func (thinker) MoreRounds(context.Context, *session.Call, int) bool { return false }
func (a thinker) Person() bool                                      { return !a.piped }

func inputRequired(method, params string) script.Step {
	return script.Result(`{"resultType":"input_required","requestState":"\u00e9 1","inputRequests":{"k":{"method":"` + method + `","params":` + params + `}}}`)
}

func pushes(method, params string) *script.Server {
	return legacy().On(protocol.CallTool, script.Ask(`"q"`, method, params), script.Text("done"))
}

func TestTimeoutsPauseForAPersonButNotForAPipe(t *testing.T) {
	rounds := modern().On(protocol.CallTool, inputRequired(protocol.Elicit, formParams)).On(protocol.CallTool, script.Text("done"))
	for _, server := range []*script.Server{pushes(protocol.Elicit, formParams), rounds} {
		connected(t, server, client.Options{Timeout: 2 * time.Second, Asker: thinker{answer: accepted}}, func(r rig) {
			_, err := r.call("a")
			r.must(err)
			expect(r, "the person's time", lastToolCall(r).PersonTime(time.Now()).Round(time.Second), 10*time.Second)
		})
		connected(t, server, client.Options{Timeout: 2 * time.Second, Asker: thinker{answer: accepted, piped: true}}, func(r rig) {
			_, err := r.call("a")
			r.failsWith(err, "within 2s")
		})
	}
}

func TestARetryCarriesTheAnswersAndTheExactState(t *testing.T) {
	server := modern().On(protocol.CallTool, inputRequired(protocol.Elicit, formParams)).
		On(protocol.CallTool, script.Result(`{"resultType":"input_required","inputRequests":{"r":{"method":"roots/list"}}}`)).
		On(protocol.CallTool, script.Text("done"))
	connected(t, server, client.Options{Asker: thinker{answer: accepted}}, func(r rig) {
		_, err := r.call("a")
		r.must(err)
		sent := r.sent(protocol.CallTool)
		expect(r, "a new id", string(sent[1].ID) != string(sent[0].ID), true)
		expect(r, "round 2", string(sent[1].Params.With("_meta", nil)),
			`{"name":"a","arguments":{},"inputResponses":{"k":`+accepted+`},"requestState":"\u00e9 1"}`)
		expect(r, "round 3", string(sent[2].Params.With("_meta", nil)), `{"name":"a","arguments":{},"inputResponses":{"r":{"roots":[]}}}`)
	})
}

func TestRoundsAreLimited(t *testing.T) {
	connected(t, modern().On(protocol.CallTool, script.Result(`{"resultType":"input_required","requestState":"s"}`)), client.Options{}, func(r rig) {
		_, err := r.call("a")
		r.failsWith(err, "after 8 rounds")
		expect(r, "requests", len(r.sent(protocol.CallTool)), 9)
		expect(r, "status", lastToolCall(r).Status, session.Failed)
	})
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string]struct {
		method, params, without string
		code                    int64
	}{
		"sampling by the user":  {protocol.CreateMessage, samplingParams, "", protocol.CodeRefused},
		"an undeclared method":  {protocol.ListRoots, "", "roots", protocol.CodeMethodNotFound},
		"undeclared tools":      {protocol.CreateMessage, `{"messages":[],"tools":[]}`, "sampling.tools", protocol.CodeInvalidParams},
		"an unknown mode":       {protocol.Elicit, `{"mode":"voice"}`, "", protocol.CodeInvalidParams},
		"a form with no schema": {protocol.Elicit, `{"message":"?"}`, "", protocol.CodeInvalidParams},
	} {
		t.Run(name, func(t *testing.T) {
			options := client.Options{Asker: thinker{}, Preferences: client.Preferences{Without: []string{test.without}}}
			connected(t, pushes(test.method, test.params), options, func(r rig) {
				_, err := r.call("a")
				r.must(err)
				expect(r, "code", r.sent("")[0].Failure().Code, test.code)
			})
		})
	}
	connected(t, modern().On(protocol.CallTool, inputRequired(protocol.CreateMessage, samplingParams)), client.Options{Asker: thinker{}}, func(r rig) {
		_, err := r.call("a")
		r.failsWith(err, "refused")
		expect(r, "requests", len(r.sent(protocol.CallTool)), 1)
	})
}

func TestAWithdrawnQuestionGetsNoAnswer(t *testing.T) {
	server := legacy().On(protocol.CallTool,
		script.Line(`{"jsonrpc":"2.0","id":"q1","method":"elicitation/create","params":`+formParams+`}`),
		script.Sleep(time.Second), script.Notify(protocol.Cancelled, `{"requestId":"q1"}`), script.Text("done"))
	connected(t, server, client.Options{Asker: thinker{answer: accepted}}, func(r rig) {
		_, err := r.call("a")
		r.must(err)
		time.Sleep(time.Minute)
		expect(r, "responses", len(r.sent("")), 0)
	})
}

func TestARequiredURLElicitationLeadsToARetry(t *testing.T) {
	server := legacy().On(protocol.CallTool,
		script.Line(`{"jsonrpc":"2.0","id":$id,"error":{"code":-32042,"message":"sign in","data":{"elicitations":[{"mode":"url","elicitationId":"e","url":"https://pay.example/","message":"m"}]}}}`),
		script.Sleep(20*time.Second), script.Notify(protocol.ElicitationComplete, `{"elicitationId":"e"}`),
	).On(protocol.CallTool, script.Text("done"))
	connected(t, server, client.Options{Asker: thinker{answer: `{"action":"accept"}`}}, func(r rig) {
		outcome, err := r.call("a")
		r.must(err)
		expect(r, "an error", outcome.Error != nil, false)
		expect(r, "status", lastToolCall(r).Status, session.Succeeded)
	})
	connected(t, server, client.Options{Asker: thinker{answer: `{"action":"decline"}`}}, func(r rig) {
		outcome, err := r.call("a")
		r.must(err)
		expect(r, "code", outcome.Failure().Code, protocol.CodeURLElicitation)
	})
}
