package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcploupe/protocol"
)

func TestTheMockMatchesByMeaningAndRepeats(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	count := func(id, n string) []string {
		return []string{
			`{"id":` + id + `,"method":"tools/call","params":{"name":"count","arguments":{"a":1,"b":[9223372036854775807,"é"]},"_meta":{"progressToken":"old"}}}`,
			`{"method":"notifications/progress","params":{"progressToken":"old","progress":` + n + `}}`,
			`{"id":` + id + `,"result":{"content":[],"n":` + n + `}}`,
		}
	}
	file := u.WriteFile("r.jsonl", handWritten(append(count("2", "1"), count("3", "2")...)...))
	const same = `"method":"tools/call","params":{"_meta":{"progressToken":70,"trace":"x"},"arguments":{"b":[9223372036854775807,"\u00e9"],"a":1.0},"name":"count"}}`
	u.RunWithInput(strings.Join([]string{
		`{"jsonrpc":"2.0","id":"probe","method":"server/discover"}`, `{"jsonrpc":"2.0","id":"p","method":"ping"}`,
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`,
		`{"jsonrpc":"2.0","id":"x",` + same, `{"jsonrpc":"2.0","id":"y",` + same, `{"jsonrpc":"2.0","id":"z",` + same,
		`{"jsonrpc":"2.0","id":"near",` + strings.Replace(same, "807", "806", 1),
		`{"jsonrpc":"2.0","id":"tool","method":"tools/call","params":{"name":"other"}}`,
		`{"jsonrpc":"2.0","id":"method","method":"prompts/list"}`, "not JSON", "",
	}, "\n"), "mock", file).Exits(0).Prints(
		`"id":"probe","error":{"code":-32601`, `"id":"p","result":{}`, `"id":0,"result":{"protocolVersion":"2025-11-25"`,
		`"id":"x","result":{"content":[],"n":1}`, `"id":"y","result":{"content":[],"n":2}`, `"id":"z","result":{"content":[],"n":2}`,
		`{"progressToken":70,"progress":2}`, `"id":"near","error":{"code":-32602`, `It has that with {\"a\":1,`,
		"tools/call other. It has tools/call of count.", "prompts/list. It has initialize, tools/call.", "-32700",
	).Says("Not in the recording: prompts/list")
}

func TestTheMockFollowsTheClientsAnswersAndOrder(t *testing.T) {
	forEachEra(t, func(t *testing.T, u *user, revision protocol.Revision) {
		cancel := callOf("cancel_order", `{"id":1041}`)
		source := u.Record(stdioOf(u.Demo()[1:]), revision, `{"reason":"Too late"}`, cancel, callOf("restock", `{"seconds":0}`))
		mock := mockOf(source)
		u.Run(on(mock, "call", "restock", "--args", `{"seconds":0}`, "--input-json", `{}`)...).Exits(0).Prints("50").Says("input_required")
		u.Run(on(mock, "call", "cancel_order", "--arg", "id=1041", "--input-json", `{"reason":"Other words"}`)...).Exits(0).Prints("cancelled: Too late")
		u.Run(on(mock, "call", "cancel_order", "--arg", "id=1041", "--non-interactive")...).Exits(1).Says(`gets "decline"`)
	})
}

func TestTheMockTellsOfAListThatChanges(t *testing.T) {
	forEachEra(t, func(t *testing.T, u *user, revision protocol.Revision) {
		tools := len(u.Run(on(u.Demo(), "list", "tools", "--json", "--protocol", string(revision))...).JSON().Get("tools").List())
		toggle := func(args ...string) {
			s := u.Open(args...).WaitFor(fmt.Sprint("Tools ", tools)).Press("/").Type("toggle_manager").Press("enter").WaitFor("toggle_manager_mode").Press("enter", "enter")
			s.WaitFor(fmt.Sprint("Tools ", tools+1)).Press("ctrl+c").WaitExit()
		}
		toggle(on(u.Demo(), "--protocol", string(revision), "--record", "r.jsonl")...)
		holdsNone(t, "the first list", u.Run(on(mockOf("r.jsonl"), "list", "tools", "--json")...).Exits(0).Stdout, `"name":"purge_orders"`)
		toggle(mockOf("r.jsonl")...)
	})
}

func TestTheMockIsOnLoopbackAndRefusesOtherPages(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	address := u.Serve("mock", u.WriteFile("r.jsonl", handWritten()), "--http", "0")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader("{}"))
	must(t, err)
	request.Header.Set("Origin", "https://example.com")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden || !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Errorf("%s answered %s", address, response.Status)
	}
}
