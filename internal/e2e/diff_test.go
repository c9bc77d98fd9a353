package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestDiff(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := func(code string, more ...string) *script.Server {
		return script.New(protocol.Rev20251125).Tools(append(more, `{"name":"ship","inputSchema":{"type":"object","properties":{"code":`+code+`}}}`)...)
	}
	const code = `{"type":"string","pattern":"^a"}`
	first := target(server(code).Prompts(`{"name":"greet"}`).Command(t))
	u.Run(on(first, "check", "--record", "v1.jsonl")...).Exits(0)
	u.Run("diff", "v1.jsonl", "v1.jsonl").Exits(0).Prints("PASS", "no changes; 2 unchanged")

	more := server(code, `{"name":"\u001b[2Jtrack"}`).Prompts(`{"name":"greet","arguments":[{"name":"who"}]}`)
	if got := u.Run(on(target(more.Command(t)), "diff", "v1.jsonl")...).Exits(0).Prints("added    tool", "who is new", "2 safe; 1 unchanged"); strings.Contains(got.Stdout, "\x1b") {
		t.Errorf("an escape was printed: %q", got.Stdout)
	}
	if timesSent(t, more, protocol.Discover)+timesSent(t, more, protocol.CallTool) != 0 {
		t.Error("the server was probed for another revision, or called")
	}

	doubtful := target(server(`{"type":"string","pattern":"^b"}`).Prompts(`{"name":"greet"}`).Command(t))
	u.Run(on(doubtful, "diff", "v1.jsonl")...).Exits(3).Prints("UNJUDGED tool ship", `from "^a" to "^b"`, "INCOMPLETE")
	u.Run(on(doubtful, "diff", "v1.jsonl", "--junit", "-")...).Exits(3).Prints(`errors="1"`, `<testcase classname="tool" name="ship">`)

	u.Run(on(target(server(`{"type":"integer"}`).Command(t)), "diff", "v1.jsonl", "--record", "v2.jsonl")...).Exits(1).Prints("BREAKING prompt greet", "code no longer takes a string")
	report := u.Run("diff", "v1.jsonl", "v2.jsonl", "--json", "--only", "tools").Exits(1).JSON()
	if changes := report.Get("changes").List(); !report.Get("verdict").Is("FAIL") || len(changes) != 1 || !changes[0].Get("effect").Is("breaking") {
		t.Errorf("got %s", report)
	}

	u.Run(on(first, "list", "tools", "--record", "tools.jsonl")...).Exits(0)
	u.Run("diff", "v1.jsonl", "tools.jsonl").Exits(3).Prints("the list of prompts", "the new one was never asked for")
	u.Run("diff", "v1.jsonl", "tools.jsonl", "--only", "tools").Exits(0)

	u.Run("diff", "v1.jsonl").Exits(2).Says("NEW is missing")
	u.Run("diff", "v1.jsonl", "v3.jsonl").Exits(2).Says("no such file")
	u.Run("diff", "v1.jsonl", "v2.jsonl", "--junit", "v2.jsonl").Exits(2).Says("would overwrite")
	u.Run(on(target(script.New(protocol.Rev20251125).AtStart(script.Exit(1)).Command(t)), "diff", "v1.jsonl")...).Exits(3)
}
