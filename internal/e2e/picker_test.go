package e2e

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/internal/e2e/script"
	"mcploupe/internal/text"
	"mcploupe/protocol"
)

func serverWithTool(t *testing.T, name string) []string {
	return script.New(protocol.Rev20251125).Tools(`{"name":"` + name + `","inputSchema":{"type":"object"}}`).Command(t)
}

func commandLine(words []string) string {
	for i, word := range words {
		words[i] = text.ShellQuote(word)
	}
	return strings.Join(words, " ")
}

func TestThePickerRunsNothingUntilItIsChosen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	launch := protocol.Strings("-c", `echo "$SIZE" > started; exec `+commandLine(serverWithTool(t, "weigh_parcel")))
	u.WriteFile(".vscode/mcp.json", `{
		"inputs": [{"type": "promptString", "id": "size", "description": "Which parcel size?"}],
		"servers": {"parcels": {"command": "sh", "args": `+string(launch)+`, "env": {"SIZE": "${input:size}"}}}}`)
	u.WriteFile(".cursor/mcp.json", `{"mcpServers": {`)

	s := u.OpenSized(120, 30).WaitFor("parcels", "VS Code", "sh -c", "sets SIZE", "unreadable", "demo")
	s.Type("parc").Press("enter").WaitFor("Which parcel size?")
	started := filepath.Join(u.Dir, "started")
	if _, err := os.Stat(started); err == nil {
		t.Fatal("the server ran before it was chosen")
	}
	s.Type("large").Press("enter").WaitFor("weigh_parcel")
	if size, _ := os.ReadFile(started); string(size) != "large\n" {
		t.Errorf("the server got the size %q", size)
	}
}

func TestSwitchingServersLeavesTheFirstOnesFlagsBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.Open(on(target(serverWithTool(t, "first_tool")), "-e", "SHOP_KEY=CANARY-12345678")...).WaitFor("first_tool")
	second := commandLine([]string{"sh", "-c", `echo "[$SHOP_KEY]" > seen; exec ` + commandLine(serverWithTool(t, "second_tool"))})
	s.Press("O").WaitFor("What do you want to inspect?", "recent").Paste(second).WaitFor("run this command").Press("enter")
	s.WaitFor("second_tool").WaitGone("first_tool")
	if seen, _ := os.ReadFile(filepath.Join(u.Dir, "seen")); string(seen) != "[]\n" {
		t.Errorf("the second server saw %q", seen)
	}
}

func TestARecentTargetAsksForItsSecretAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	command := []string{"sh", "-c", `echo "$SHOP_KEY" > seen; exec ` + commandLine(serverWithTool(t, "only_tool"))}
	u.Open(on(target(command), "-e", "SHOP_KEY=CANARY-12345678")...).WaitFor("only_tool").Press("q").WaitExit()

	s := u.Open().WaitFor("recent", "recording").Press("enter").WaitFor("Enter the value of SHOP_KEY")
	s.Type(`new"value-9`).Press("enter").WaitFor("only_tool")
	if seen, _ := os.ReadFile(filepath.Join(u.Dir, "seen")); string(seen) != "new\"value-9\n" {
		t.Errorf("the server saw %q", seen)
	}
}

func TestThePickerOpensARecordingAndExplainsABadOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(target(serverWithTool(t, "old_tool")), "list", "tools", "--record", "old.jsonl")...).Exits(0)
	s := u.Open().WaitFor("demo").Type("missing.jsonl").Press("enter").WaitFor("no such file")
	s.Press("ctrl+u").Type("old.jsonl").Press("enter").WaitGone("What do you want").Press("1").WaitFor("old_tool")
}

func TestSwitchingWithATaskRunningAsksFirst(t *testing.T) {
	t.Parallel()
	s := newUser(t).Open("demo").WaitFor("list_orders").openItem("restock").Press("ctrl+u").Type("300").Press("enter").WaitFor("1 task")
	s.Press("O").WaitFor("Switch with 1 task running?").Press("y").WaitFor("What do you want to inspect?")
}

func TestAPrivateAuthorityStaysWithAConfiguredServerAndARecentTarget(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), httptest.NewTLSServer(demo.Handler(demo.Options{}))
	defer server.Close()
	authority := u.WriteFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.Open("--ca", "ca.pem", server.URL).WaitFor("get_order").Press("q").WaitExit()
	u.Open().WaitFor("recent", "recording").Press("enter").WaitFor("get_order").Press("q").WaitExit()

	file := u.WriteFile("own.toml", "[servers.office]\nurl = '"+server.URL+"'\nca = '"+authority+"'\n")
	u.Run("list", "tools", "office", "--config", file).Exits(0).Prints("get_order")
}
