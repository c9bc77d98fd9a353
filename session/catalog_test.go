package session_test

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// page is a tools/list exchange. cursor and next are JSON, or empty for none.
func page(id int, cursor, tools, next string) string {
	params := protocol.Object(protocol.M("cursor", protocol.JSON(cursor)))
	result := protocol.Object(protocol.M("tools", protocol.JSON(tools)), protocol.M("nextCursor", protocol.JSON(next)))
	return fmt.Sprintf("> {\"id\":%d,\"method\":\"tools/list\",\"params\":%s}\n< {\"id\":%d,\"result\":%s}\n", id, params, id, result)
}

func tools(state *session.State) string {
	var described []string
	for _, item := range state.Catalog[protocol.Tools].Items {
		described = append(described, [...]string{"", "+", "~", "-"}[item.Change]+item.Key)
	}
	return strings.Join(described, " ")
}

func TestLists(t *testing.T) {
	const a, b, c = `[{"name":"a"}]`, `[{"name":"b"}]`, `[{"name":"c"}]`
	const refusal = `> {"id":9,"method":"tools/list"}` + "\n" + `< {"id":9,"error":{"code":-32603,"message":"down"}}` + "\n"
	for name, test := range map[string]struct{ transcript, want, problem string }{
		"an empty cursor leads on": {page(2, ``, a, `""`) + page(3, `""`, b, `null`), "a b", ""},
		"an ignored cursor does not double its page": {
			page(2, ``, a, `""`) + page(3, `""`, a, `""`), "a", `stopped paging: the cursor "" came twice`},
		"a loop of cursors ends": {
			page(2, ``, a, `"A"`) + page(3, `"A"`, b, `"B"`) + page(4, `"B"`, c, `"A"`), "a b c", `stopped paging: the cursor "A" came twice`},
		"a malformed entry hides no other": {page(2, ``, `[{"name":"a"},7,{"name":"b"}]`, ``), "a  b", ""},
		"changes are marked": {
			page(2, ``, `[{"name":"a"},{"name":"b"},{"name":"c"}]`, ``) + page(3, ``, `[{"name":"d"},{"name":"b","title":"B"},{"name":"c"}]`, ``),
			"+d ~b c -a", ""},
		"marks outlast a listing with no change":      {page(2, ``, a, ``) + page(3, ``, b, ``) + page(4, ``, b, ``), "+b -a", ""},
		"a list is replaced only when whole":          {page(2, ``, a, ``) + page(3, ``, b, `"A"`), "a", ""},
		"a failed refresh keeps the list":             {page(2, ``, a, ``) + refusal, "a", "down (error -32603)"},
		"the first list after a failure has no marks": {refusal + page(2, ``, a, ``), "a", ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, state := play(t, sessiontest.Legacy+test.transcript)
			expect(t, "tools", tools(state), test.want)
			expect(t, "problem", state.Catalog[protocol.Tools].Problem, test.problem)
		})
	}
}

func TestAResultKeepsTheOutputSchemaOfItsTime(t *testing.T) {
	const call = `> {"id":%[1]d,"method":"tools/call","params":{"name":"a"}}` + "\n" + `< {"id":%[1]d,"result":{"content":[]}}` + "\n"
	_, state := play(t, sessiontest.Legacy+fmt.Sprintf(call, 2)+
		page(3, ``, `[{"name":"a","outputSchema":{"title":"old"}}]`, ``)+fmt.Sprintf(call, 4)+
		page(5, ``, `[{"name":"a","outputSchema":{"title":"new"}}]`, ``)+fmt.Sprintf(call, 6))
	var titles []string
	for call := range state.Calls.All() {
		if call.Method == protocol.CallTool {
			titles = append(titles, state.OutputSchemaAt("a", call.Outcome).Get("title").Text())
		}
	}
	expect(t, "the schemas", strings.Join(titles, ","), ",old,new")
}

func TestARestartEmptiesAListThatIsNoLongerDeclared(t *testing.T) {
	const start = `
		* {"type":"start","transport":"stdio"}
		> {"id":1,"method":"initialize","params":{}}
		< {"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":%s}}`
	_, state := play(t, fmt.Sprintf(start, `{"tools":{},"prompts":{}}`)+`
		> {"id":2,"method":"prompts/list"}
		< {"id":2,"result":{"prompts":[{"name":"greet"}]}}
		> {"id":3,"method":"tools/list"}
		< {"id":3,"result":{"tools":[{"name":"sum"}]}}`+fmt.Sprintf(start, `{"tools":{}}`))
	expect(t, "the prompt", state.Catalog[protocol.Prompts].Items[0].Change, session.Removed)
	expect(t, "tools", state.Catalog[protocol.Tools].Len(), 1)
}
