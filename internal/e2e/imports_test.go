package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAHostsLogWithACutMessageIsNeitherPassedNorBlamed(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for _, message := range []string{
		`client: {"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}`,
		`server: {"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}}`,
		`client: {"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`client: {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_orders"}}`,
		`server: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"te[812 chars truncated]password=CANARY-12345678"}]}}`,
	} {
		log.WriteString("2027-01-02T12:00:00.000Z [shop] [info] Message from " + message + " { metadata: undefined }\r\n")
	}
	u := newUser(t)
	file := u.WriteFile("mcp-server-shop.log", log.String())
	u.Run("check", "--strict", file).Exits(3).Prints("INCOMPLETE", "no findings")
	u.Run("log", "--filter", "status:unknown", file).Exits(0).Prints("list_orders")
	if shared := u.Run("share", file, "-o", "-").Exits(0).Prints("chars truncated"); strings.Contains(shared.Stdout, "CANARY") {
		t.Errorf("the report holds the password:\n%s", shared.Stdout)
	}
	u.Run(on(u.Demo(), "replay", "--yes", file)...).Prints("skipped", "lacks the reply")
	u.Open(file).WaitFor("shop").Press("4").WaitFor("list_orders", "only a part")

	empty := u.WriteFile("cursor.log", "2027-01-02 12:00:00.001 [info] shop: Starting new stdio process\n")
	for _, command := range []string{"log", "check"} {
		u.Run(command, empty).Exits(2).Says("holds no MCP messages", "mcploupe tap")
	}
	u.Open(empty).WaitFor("holds no MCP messages")
}

func TestARecordingWhoseIntegersWereSavedAsFloatsLosesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "call", "get_order", "--arg", "id=1041", "--record", "a.jsonl")...).Exits(0)
	saved, err := os.ReadFile(filepath.Join(u.Dir, "a.jsonl"))
	must(t, err)
	u.WriteFile("b.jsonl", regexp.MustCompile(`("(?:mcploupe|conn|pid|code|id)":)(\d+)([,}])`).ReplaceAllString(string(saved), "$1 $2.0$3"))
	u.Run("check", "--strict", "b.jsonl").Exits(0)
	u.Run("log", "b.jsonl").Exits(0).Prints("started ", "get_order", "disconnected")
}
