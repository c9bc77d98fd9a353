package session_test

import (
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

const (
	// settled is a session in which the server is known to have passed notifications/initialized.
	settled = sessiontest.Legacy + `
		> {"id":2,"method":"ping"}
		< {"id":2,"result":{}}
`
	call3     = `> {"id":3,"method":"tools/call","params":{"name":"a"}}` + "\n"
	call4     = `> {"id":4,"method":"tools/call","params":{"name":"a"}}` + "\n"
	nullError = `< {"id":null,"error":{"code":-32603,"message":"no table"}}` + "\n"
)

func TestRepliesWithoutTheirID(t *testing.T) {
	for name, test := range map[string]struct{ transcript, want string }{
		"a null id":                 {call3 + nullError, "#3 error"},
		"no id on a result":         {call3 + `< {"result":{"content":[]}}`, "#3 ok"},
		"a foreign id":              {call3 + `< {"id":"gateway","result":{"content":[]}}`, "#3 ok"},
		"a number as text":          {call3 + call4 + `< {"id":"4","result":{}}`, "#3 pending; #4 ok"},
		"a double as text":          {call3 + call4 + `< {"id":"3.0","result":{}}`, "#3 ok; #4 pending"},
		"text as a number":          {`> {"id":"7","method":"ping"}` + "\n" + call3 + `< {"id":7,"result":{}}`, `#"7" ok; #3 pending`},
		"a duplicate":               {call3 + `< {"id":2,"error":{"code":1,"message":"no"}}`, "#3 pending"},
		"a duplicate as text":       {call3 + `< {"id":"2","result":{"content":[]}}`, "#3 pending"},
		"another method's result":   {call3 + `< {"id":99,"result":{"tools":[]}}`, "#3 pending"},
		"another protocol's result": {call3 + `< {"id":99,"result":"0x1"}`, "#3 pending"},
		"a quoted error":            {call3 + `< upstream said {"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"no"}}`, "#3 pending"},
		"a structured log":          {call3 + `< { "id":"r1","error":{"code":500}}`, "#3 pending"},
		"two open calls":            {call3 + call4 + nullError, "#3 pending; #4 pending"},
		"the other one is answered": {call3 + call4 + nullError + `< {"id":3,"result":{}}`, "#3 ok; #4 error"},
		"one error for each":        {call3 + call4 + nullError + nullError, "#3 error; #4 error"},
		"a call made afterwards":    {call3 + call4 + nullError + `> {"id":5,"method":"ping"}` + "\n" + `< {"id":4,"result":{}}`, "#3 error; #4 ok; #5 pending"},
		"a result that fits one":    {call3 + `> {"id":4,"method":"tools/list"}` + "\n" + `< {"id":null,"result":{"tools":[]}}`, "#3 pending; #4 ok"},
		"a late reply": {call3 + `* {"type":"abandoned","id":3,"reason":"timeout"}` + "\n" + call4 + nullError + `< {"id":4,"result":{}}`,
			"#3 timeout; #4 ok"},
		"the answer to a notification": {`> {"method":"notifications/roots/list_changed"}` + "\n" + call3 + nullError, "#3 pending"},
		"an answer to each":            {`> {"method":"notifications/roots/list_changed"}` + "\n" + call3 + nullError + nullError, "#3 error"},
		"a gap in the log":             {`* {"type":"gap","frames":1}` + "\n" + call3 + nullError, "#3 pending"},
	} {
		t.Run(name, func(t *testing.T) {
			_, state := play(t, settled+test.transcript)
			expect(t, "calls", strings.ReplaceAll(calls(state), "client", ""), "#2 ok; "+test.want)
		})
	}
}

func TestOnlyACallsOwnExchangeOrTheSharedStreamPlacesAReply(t *testing.T) {
	for name, test := range map[string]struct {
		exchange uint32
		opening  string
		want     session.Status
	}{
		"its own POST":           {7, `{"type":"sse"}`, session.Failed},
		"another exchange":       {1, `{"type":"sse"}`, session.Pending},
		"the stream of HTTP+SSE": {1, string(protocol.EventFrame(protocol.Server, protocol.StreamEvent{Name: "endpoint"}).Data), session.Failed},
	} {
		live, state := play(t, settled)
		live.Append(protocol.Frame{Conn: 1, Exchange: 1, From: protocol.Server, Channel: protocol.Meta, Data: []byte(test.opening)})
		live.Append(protocol.Frame{Conn: 1, Exchange: 7, Data: protocol.NewRequest("3", protocol.Ping, nil)})
		live.Append(protocol.Frame{Conn: 1, Exchange: test.exchange, From: protocol.Server, Data: protocol.NewError(`"x"`, &protocol.Error{Code: 1})})
		live.Sync()
		expect(t, name, state.Calls.At(2).Status, test.want)
	}
}

func TestUnreadableRepliesFailTheirCall(t *testing.T) {
	utf16 := strings.Join(strings.Split(`{"jsonrpc":"2.0","id":3,"result":{}}`, ""), "\x00")
	for reply, want := range map[string]string{
		`{"jsonrpc":"2.0","id":3,"result":{"a":NaN}}`:                              `invalid character 'N'`,
		`{"result":{"a":-Infinity},"jsonrpc":"2.0","id":"3"}`:                      `-Infinity`,
		`{'jsonrpc': '2.0', 'id': 3, 'result': {'a': None}}`:                       `{'jsonrpc'`,
		`{ jsonrpc: '2.0', id: 3, result: { content: [ [Object] ] } }`:             `[Object]`,
		`{"jsonrpc":"2.0","id":3,"result":{},}`:                                    `not JSON`,
		"{\"jsonrpc\":\"2.0\",\"id\":3,\"result\":{\"a\":\"\x01\"}}":               `not JSON`,
		`{"jsonrpc":"2.0","id":3,"result":{"a":"cut`:                               `ends too early`,
		`{"jsonrpc":"2.0","id":3,"result":{}}{"jsonrpc":"2.0","method":"a/b"}`:     `shares its line`,
		`"{\"jsonrpc\":\"2.0\",\"id\":3,\"result\":{}}"`:                           `encoded twice`,
		"{\n< \"result\": {\"id\": 4},\n< \"jsonrpc\": \"2.0\",\n< \"id\": 3\n< }": `several lines`,
		"\xff\xfe" + utf16: `UTF-16`,
	} {
		_, state := play(t, settled+call3+call4+"< "+reply)
		expect(t, reply, calls(state), "client#2 ok; client#3 error; client#4 pending")
		if problem := state.Calls.At(2).Problem(); !strings.Contains(problem, want) {
			t.Errorf("%s: the problem is %q, want %q in it", reply, problem, want)
		}
	}
}

func TestNoiseSettlesNothing(t *testing.T) {
	for noise, quoted := range map[string]bool{
		`listening {on port 3}`:                                     false,
		`{level: error, error: boom}`:                               false,
		`Content-Length: 12`:                                        false,
		`{'jsonrpc': '2.0', 'id': 3, 'method': 'tools/call'}`:       false,
		`{'jsonrpc': '2.0', 'id': 2, 'result': {}}`:                 false,
		`DEBUG got {'jsonrpc': '2.0', 'id': 3, 'result': {'a': 1}}`: true,
		`{'id': 3, 'result': 'ok'}`:                                 true,
		`{ "content":[]}`:                                           true,
	} {
		_, state := play(t, settled+call3+"< "+noise)
		call := state.Calls.At(2)
		expect(t, noise, call.Status, session.Pending)
		_, found := state.Current().UnplacedSince(call.Request)
		expect(t, noise+" is kept for the error", found, quoted)
	}
}

func TestAReadableReplyOutweighsItsPrintedCopy(t *testing.T) {
	live, state := play(t, settled+call3+`
		< {'jsonrpc': '2.0', 'id': 3, 'result': {'content': []}}
		< {"id":3,"result":{"content":[]}}`)
	expect(t, "calls", calls(state), "client#2 ok; client#3 ok")
	expect(t, "result", string(outcomeOf(t, live, 2).Result), `{"content":[]}`)
}

func TestAnUnknownResultTypeIsNoSuccess(t *testing.T) {
	const (
		call = `> {"id":2,"method":"tools/call","params":{"name":"a",` + sessiontest.ModernMeta + `}}` + "\n"
		task = `< {"id":2,"result":{"resultType":"task","taskId":"t","status":"working"}}
			> {"id":3,"method":"tasks/get","params":{"taskId":"t",` + sessiontest.ModernMeta + `}}` + "\n"
	)
	for replies, want := range map[string]string{
		`< {"id":2,"result":{"content":[]}}`:                                                                                    "client#2 ok",
		`< {"id":2,"result":{"resultType":"soon","content":[]}}`:                                                                "client#2 error",
		`< {"id":2,"result":{"resultType":7}}`:                                                                                  "client#2 error",
		`< {"id":2,"result":{"resultType":"task"}}`:                                                                             "client#2 error",
		task + `< {"id":3,"result":{"resultType":"soon","taskId":"t","status":"completed","result":{}}}`:                        "client#2 working; client#3 error under #2",
		task + `< {"id":3,"result":{"resultType":"complete","taskId":"t","status":"completed","result":{"resultType":"soon"}}}`: "client#2 error; client#3 ok under #2",
	} {
		_, state := play(t, sessiontest.Modern+call+replies)
		expect(t, replies, calls(state), want)
	}
}
