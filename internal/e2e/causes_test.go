package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// failingServer writes a long stack trace in each of its tools, and then fails or crashes.
func failingServer(t *testing.T) []string {
	stack := func(message string) script.Step {
		return script.RawStderr("Error: " + message + "\n" + strings.Repeat("    at step (main.js:1:1)\n", 40))
	}
	return target(script.New(protocol.Rev20251125).
		Tools(`{"name":"fail","inputSchema":{"type":"object"}}`, `{"name":"crash","inputSchema":{"type":"object"}}`).
		On("tools/call fail", stack("the database is down"), script.Result(`{"isError":true,"content":[{"type":"text","text":"Internal error"}]}`)).
		On("tools/call crash", stack("boom"), script.Exit(1)).Command(t))
}

func TestAResultShowsItsCause(t *testing.T) {
	t.Parallel()
	s := newUser(t).OpenSized(80, 24, failingServer(t)...).WaitFor("crash")
	s.Press("ctrl+t", "enter", "enter").WaitFor("Internal error", "│ Error: the database is down", "more lines")
	s.Click("E read all").WaitFor("What the server wrote").Press("esc").WaitGone("What the server wrote")
	s.Press("shift+tab", "shift+tab", "down", "enter", "enter").WaitFor("No result", "│ Error: boom")
}

func TestAFailedStartShowsItsFirstLine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).
		AtStart(script.Stderr("no such option --port"), script.Repeat(60, script.Stderr("  --other")), script.Exit(2)).Command(t))
	u.Run(on(server, "list", "tools")...).Exits(3).Says("no such option --port", "more lines")
	u.OpenSized(80, 24, server...).WaitFor("failed to connect", "What it wrote", "│ no such option --port")
}

func TestCommandsAndReportsShowTheCause(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), failingServer(t)
	u.Run(on(server, "call", "crash")...).Exits(3).Says("Error: boom")
	u.Run(on(server, "call", "fail")...).Exits(1).Prints("Internal error").Says("Error: the database is down")

	holdsNone(t, "the log", u.Run("log").Prints("Error: the database is down [+40 lines").Stdout, "main.js")
	u.Run("log", "--unfold").Prints("main.js")
	u.Run("log", "--filter", "main.js").Prints("Error: the database is down", "main.js")
	u.Run("log", "--filter", "status:failed").Prints(".. stderr Error: the database is down")

	u.Run("share", "-o", "report.md").Exits(0)
	if report := u.Read("report.md"); !strings.Contains(report, "**The server wrote:** `Error: the database is down`") {
		t.Errorf("the report lacks the cause:\n%s", report)
	}
	u.Run("share", "--filter", "tool:fail", "-o", "report.jsonl").Exits(0)
	u.Open("open", "report.jsonl").WaitFor("paused", "tools/call fail #3 · ✗ tool-error", "│ Error: the database is down")
}

func TestKeyHintsWithinPanesAreClickable(t *testing.T) {
	t.Parallel()
	server := script.New(protocol.Rev20251125).Tools(plainTool).On("tools/call", script.Line("noise"), script.Exit(1))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("plain")
	s.Press("enter", "enter").WaitFor("stdout noise", "stdio-noise")
	s.Press("7").Click("R tries again").WaitGone("R tries again")
	// The hint moves as the capabilities of the new connection are drawn above it.
	s.WaitFor("● scripted", "requests.elicitation.create").Click("a adds one").WaitFor("Add a root").Press("esc").WaitGone("Add a root")
	s.Press("4").Click("following").WaitFor("paused")
	s.Press("6").Click("https://modelcontextprotocol.io").WaitClipboard("transports")
}
