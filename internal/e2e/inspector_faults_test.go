package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestFailedStartIsShownAtOnce(t *testing.T) {
	u := newUser(t)
	u.OpenSized(80, 24, "--", "no-such-server-program").WaitFor("failed to connect", "no-such-server-program", "R tries again")

	server := script.New(protocol.Rev20251125).AtStart(script.Stderr("DATABASE_URL is not set"), script.Exit(7))
	u.Open(target(server.Command(t))...).WaitFor("code 7", "DATABASE_URL is not set", "Command", "Directory")
}

func TestDeathInMidCallIsExplainedAndRestartGoesOn(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(plainTool, echoTool).
		On("tools/call plain", script.Stderr("panic: out of paper"), script.Exit(3)).
		On("tools/call echo", script.Text("alive again"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("echo")
	s.Press("enter", "enter").WaitFor("connection lost", "No result")
	s.Press("7").WaitFor("code 3", "Calls in flight", "tools/call plain", "panic: out of paper")
	s.Press("R").WaitGone("Calls in flight").WaitFor("Server capabilities")
	s.Press("1").WaitFor("No result").Press("tab", "j", "enter").Type("x").Press("enter").WaitFor("alive again")
}

func TestEscapeSequencesInAnyServerTextAreShownNotObeyed(t *testing.T) {
	const evil = `\u001b]0;owned\u0007\u001b[9;9H`
	fill := func(text string) string { return strings.ReplaceAll(text, "@", evil) }
	server := script.New(protocol.Rev20251125).
		On("initialize", script.Result(fill(
			`{"protocolVersion":"2025-11-25","instructions":"@","capabilities":{"tools":{"@":true},"resources":{},"prompts":{},"@":"@"},`+
				`"serverInfo":{"name":"@","title":"@t","version":"@","description":"@","websiteUrl":"@"}}`))).
		Tools(fill(`{"name":"tool@","title":"@","description":"@ &#27;]0;owned&#7;","icons":[{"src":"@","mimeType":"@","theme":"@","sizes":["@"]}],`+
			`"inputSchema":{"type":"object","properties":{"@":{"type":"string","description":"@"}}}}`), `"`+evil+`"`).
		Resources(fill(`{"uri":"res:@","name":"@","mimeType":"@"}`)).
		Templates(fill(`{"uriTemplate":"tpl:@{x}","name":"@"}`)).
		Prompts(fill(`{"name":"prompt@","arguments":[{"name":"@"}]}`)).
		On("tools/call", script.Stderr("\x1b]0;owned\a"), script.Error(-32000, "refused\x1b]0;owned\a"))
	s := newUser(t).OpenSized(160, 45, target(server.Command(t))...).WaitFor(`tool\x1b]0;owned`, "Prompts 1")
	s.Press("enter", "enter").WaitFor(`refused\x1b`).Press("tab", "j").WaitFor("cannot be used")
	s.Press("2").WaitFor(`res:\x1b`, `tpl:\x1b`).Press("j").Press("3").WaitFor(`prompt\x1b`)
	s.Press("7").WaitFor("Instructions").Press(":").Type("tool").WaitFor(`tool\x1b`)
	if strings.Contains(s.Output(), "\x1b]0;owned") {
		t.Error("the server's escape sequence reached the terminal")
	}
}

func TestMalformedEntriesHideNothing(t *testing.T) {
	server := script.New(protocol.Rev20251125).
		Tools(`null`, `{"name":42}`, `{"name":"odd","inputSchema":"nonsense","icon":"javascript:run()"}`, plainTool).
		On("tools/call", script.Text("still works")).
		On("prompts/list", script.Error(-32603, "the prompt store is down"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("malformed", "plain", "│ ! ")
	s.Press("enter").WaitFor("This entry is malformed")
	s.Press("j", "j").WaitFor("Neither https nor data:image/")
	s.Press("j", "enter", "enter").WaitFor("still works")
	s.Click("3 Prompts").WaitFor("the prompt store is down", "L tries again")
}

func TestThousandsOfToolsAreFound(t *testing.T) {
	tools := make([]string, 5000)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"tool_%04d","description":"Number %d.","inputSchema":{"type":"object"}}`, i, i)
	}
	s := newUser(t).Open(target(script.New(protocol.Rev20251125).Tools(tools...).Command(t))...).WaitFor("1 Tools 5000")
	s.Press("G").WaitFor("Number 4999.").Press("/").Type("l_2718").WaitFor("Number 2718.")
}

func TestAnUnknownSettingIsNamedOnTheScreen(t *testing.T) {
	u := newUser(t)
	u.WriteFile(filepath.Join(u.State, "config.toml"), "ascii = false\ntimout = 3\n")
	u.OpenSized(240, 24, "demo").WaitFor("list_orders", `config.toml:2: unknown key "timout"`)
}
