package session_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// play folds a transcript. The session is idle afterwards, so its state needs no lock.
func play(t *testing.T, transcript string) (*session.Session, *session.State) {
	t.Helper()
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, transcript)
	return live, live.State()
}

// calls describes every call after the opening one.
func calls(state *session.State) string {
	var described []string
	for call := range state.Calls.All() {
		text := fmt.Sprintf("%s#%s %s", call.From, call.ID, call.Status)
		if call.Parent != nil {
			text += fmt.Sprintf(" under #%s", call.Parent.ID)
		}
		if call.Late {
			text += " late"
		}
		described = append(described, text)
	}
	return strings.Join(described[1:], "; ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func outcomeOf(t *testing.T, live *session.Session, index int) session.Outcome {
	t.Helper()
	outcome, err := live.Load(live.State().Calls.At(index))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestPairing(t *testing.T) {
	for name, test := range map[string]struct{ transcript, want string }{
		"each direction has its own id 0": {`
			> {"id":0,"method":"tools/call","params":{"name":"a"}}
			< {"id":0,"method":"ping"}
			> {"id":0,"result":{}}`, "client#0 pending; server#0 ok"},
		"id 0 can be cancelled": {`
			< {"id":0,"method":"ping"}
			< {"method":"notifications/cancelled","params":{"requestId":0}}`, "server#0 cancelled"},
		"another spelling is the same id": {`
			> {"id":2,"method":"ping"}
			> {"id":"é","method":"ping"}
			< {"id":2.0,"result":{}}
			< {"id":"\u00e9","result":{}}`, `client#2 ok; client#"é" ok`},
		"failures of both kinds": {`
			> {"id":2,"method":"tools/call","params":{"name":"a"}}
			> {"id":3,"method":"tools/call","params":{"name":"b"}}
			< {"id":3,"error":{"code":-32602,"message":"no"}}
			< {"id":2,"result":{"content":[],"isError":true}}`, "client#2 tool-error; client#3 error"},
		"a null error beside a result is a result": {`
			> {"id":2,"method":"ping"}
			< {"id":2,"result":{},"error":null}`, "client#2 ok"},
		"a reply after a timeout is late": {`
			> {"id":2,"method":"tools/call","params":{"name":"a"}}
			* {"type":"abandoned","id":2,"reason":"timeout"}
			> {"method":"notifications/cancelled","params":{"requestId":2}}
			< {"id":2,"result":{"content":[]}}`, "client#2 timeout late"},
		"a reply glued to a banner counts": {`
			> {"id":2,"method":"ping"}
			< ready...{"jsonrpc":"2.0","id":2,"result":{}}`, "client#2 ok"},
		"a logger's line is no reply": {`
			> {"id":2,"method":"ping"}
			< { "id":2,"level":"info","error":"none"}`, "client#2 pending"},
		"a batch answers each member": {`
			> {"id":2,"method":"ping"}
			> {"id":3,"method":"ping"}
			< [{"jsonrpc":"2.0","id":3,"error":{"code":1,"message":"no"}},7,{"jsonrpc":"2.0","id":2,"result":{}}]`,
			"client#2 ok; client#3 error"},
		"a skipped message fails its call": {`
			< {"id":2,"method":"ping"}
			* {"type":"oversize","size":300000000,"replies":2}`, "server#2 error"},
		"an exit loses what is open and what comes after": {`
			> {"id":2,"method":"ping"}
			* {"type":"exit","code":3}
			> {"id":3,"method":"ping"}`, "client#2 lost; client#3 lost"},
	} {
		t.Run(name, func(t *testing.T) {
			_, state := play(t, sessiontest.Legacy+test.transcript)
			expect(t, "calls", calls(state), test.want)
		})
	}
}

func TestOnlyAServerCanAskForInput(t *testing.T) {
	_, state := play(t, sessiontest.Modern+`
		< {"id":2,"method":"elicitation/create","params":`+formParams+`}
		> {"id":2,"result":{"resultType":"input_required","inputRequests":{"k":{"method":"roots/list"}}}}`)
	expect(t, "calls", calls(state), "server#2 ok")
	expect(t, "questions", len(state.Questions), 1)
	expect(t, "open questions", len(state.OpenQuestions), 0)
}

func TestOutcomeKeepsExactBytes(t *testing.T) {
	const result = `{"z":1.50,"structuredContent":{"n":9223372036854775807}}`
	live, _ := play(t, sessiontest.Legacy+`
		> {"id":2,"method":"tools/call","params":{"name":"a"}}
		< [{"jsonrpc":"2.0","id":9,"result":{}},{"jsonrpc":"2.0","id":2,"result":`+result+`}]`)
	expect(t, "result", string(outcomeOf(t, live, 1).Result), result)
}

func TestRefusedProbeIsNoFailure(t *testing.T) {
	_, state := play(t, `
		> {"id":"p","method":"server/discover","params":{`+sessiontest.ModernMeta+`}}
		< {"id":null,"error":{"code":-32700,"message":"no"}}`+sessiontest.Legacy)
	expect(t, "probe", state.Calls.At(0).Status, session.Unsupported)
	expect(t, "failed frame", state.Entry(2).Failed, false)
	expect(t, "revision", state.Current().Revision, protocol.Rev20251125)
}

func TestDeathIsExplained(t *testing.T) {
	live, state := play(t, sessiontest.Legacy+`
		> {"id":2,"method":"tools/call","params":{"name":"export"}}
		! DB_URL is unset
		* {"type":"exit","code":3}`)
	conn := state.Current()
	cause, _ := conn.Failure()
	expect(t, "cause", cause, "the server exited with code 3")
	expect(t, "stderr", strings.Join(live.LoadConnectionCauses(nil).Text(5), "\n"), "DB_URL is unset")
	expect(t, "calls in flight", len(conn.InFlight), 1)
	expect(t, "call in flight", conn.InFlight[0].Name, "export")
}

func TestProgressReachesItsCall(t *testing.T) {
	_, state := play(t, sessiontest.Legacy+`
		> {"id":2,"method":"tools/call","params":{"name":"a","_meta":{"progressToken":"t"}}}
		< {"method":"notifications/progress","params":{"progressToken":"t","progress":1.5,"total":6,"message":"packing"}}
		< {"method":"notifications/progress","params":{"progressToken":"other","progress":5}}`)
	expect(t, "progress", *state.Calls.At(1).Progress(), session.Progress{Done: 1.5, Total: 6, Message: "packing"})
}

func TestSubscriptionsFollowOpenListens(t *testing.T) {
	live, state := play(t, sessiontest.Modern+`
		> {"id":2,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["a://1","a://2"]}}}
		< {"method":"notifications/subscriptions/acknowledged","params":{"notifications":{"resourceSubscriptions":["a://1"]},"_meta":{"io.modelcontextprotocol/subscriptionId":2}}}`)
	if got := state.Current().Subscriptions; !slices.Equal(got, []string{"a://1"}) {
		t.Errorf("subscribed to %v", got)
	}
	sessiontest.Play(t, live, `< {"method":"notifications/cancelled","params":{"requestId":2}}`)
	expect(t, "subscriptions after the server ended the listen", len(state.Current().Subscriptions), 0)
}
