package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestAnExportedCallBringsWhatItNeedsAndNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file := u.WriteFile("plan.jsonl", handWritten(
		toolRequest("2", "plan", `{"password":"CANARY-9Qw81"}`), textReply("2", "Planned as pl_8f3k2."),
		toolRequest("3", "other", `{}`), textReply("3", "unused"),
		toolRequest("4", "apply", `{"plan":"pl_8f3k2"}`), textReply("4", "applied pl_8f3k2")))
	u.Run("share", file, "--call", "4", "-o", "x.YML").Exits(0).Says("2 steps; run it with --var password=TEXT", "leaves out 1 earlier call")
	holdsNone(t, "the scenario", u.Read("x.YML"), "CANARY", "pl_8f3k2", "call: other")
	u.Run("share", file, "-o", "x.YML").Exits(2).Says("--force")
	u.Run("share", u.WriteFile("empty.jsonl", handWritten()), "-o", "y.yaml").Exits(2).Says("no call")

	server := func(applied string) []string {
		return target(script.New(protocol.Rev20251125).Tools(`{"name":"plan","inputSchema":{"type":"object"}}`, `{"name":"apply","inputSchema":{"type":"object"}}`).
			On("tools/call plan", script.Text("Planned as pl_longer71z.")).On("tools/call apply", script.Text(applied)).Command(t))
	}
	u.Run(on(server("applied pl_longer71z"), "test", "x.YML", "--var", "password=other-9Qw81")...).Exits(0)
	u.Run(on(server("dropped pl_longer71z"), "test", "x.YML", "--var", "password=other-9Qw81")...).Exits(1)
}

func TestAStepThatTimedOutIsExportedAsSuch(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).Tools(`{"name":"slow","inputSchema":{"type":"object"}}`).On("tools/call slow", script.Await("notifications/cancelled")).Command(t))
	u.Test(server, "- {call: slow, timeout: 100ms, fails: timeout}", "--record", "slow.jsonl").Exits(0)
	u.Run("share", "slow.jsonl", "-o", "slow.yaml").Exits(0)
	u.Run(on(server, "test", "slow.yaml")...).Exits(0).Prints("1 step passed")
}

func TestMarkedValuesAreTheExpectationsOfASavedScenario(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).Tools(`{"name":"report","inputSchema":{"type":"object"}}`).On("tools/call report", script.Result(
		`{"content":[{"type":"text","text":"first\nsecond"},{"type":"text","text":"{\"held\":[7]}"}],"structuredContent":{"total":72.00}}`)).Command(t))
	s := u.Open(on(server, "--record", "explored.jsonl")...).WaitFor("report").Press("enter", "enter").WaitFor("structuredContent")
	// A search runs in the background, so the cursor is on the match only once the match is shown.
	s.Press("/").Type("first").WaitFor("/ first", "match 1 of 1")
	s.Press("enter", "!").WaitFor("Expecting line 1 of .content[0].text")
	s.WaitFor("● first").Press("!").WaitFor("No longer expecting")
	s.Press("down", "!").WaitFor("● second")
	s.Press("down", "down", "down", "down", "down", "!").WaitFor("Expecting .content[1].text | fromjson | .held[0]")
	s.Press("G", "up", "!").WaitFor("Expecting .structuredContent.total", "● 3")
	s.Press("v").WaitFor(`●     "total"`)
	s.Press("S").WaitFor("[a test scenario]", "1 step").Press("enter").WaitFor("mcp-scenario-").Press("ctrl+u").Type("saved.yaml").Press("enter")
	s.WaitFor("Saved the scenario").Press("q").WaitExit()

	const want = `    expect:
      .content[0].text | split("\n")[1]: second
      .content[1].text | fromjson | .held[0]: 7
      .structuredContent.total: 72.00
`
	u.Run("share", "explored.jsonl", "--filter", "tool:report", "-o", "report.jsonl").Exits(0)
	u.Run("share", "report.jsonl", "-o", "later.yaml").Exits(0)
	for _, file := range []string{"saved.yaml", "later.yaml"} {
		if got := u.Read(file); !strings.HasSuffix(got, want) {
			t.Errorf("%s is\n%s", file, got)
		}
	}
	u.Run(on(server, "test", "saved.yaml")...).Exits(0)
}
