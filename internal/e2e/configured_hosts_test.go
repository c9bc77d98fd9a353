package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestCodexHasOneTimeoutForStartingAndOneForCalls(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const tool = `{"name":"t","inputSchema":{"type":"object"}}`
	entry := func(name string, server *script.Server, limits string) string {
		command := server.Tools(tool).Command(t)
		return fmt.Sprintf("[mcp_servers.%s]\ncommand = %s\nargs = %s\n%s\n", name, protocol.String(command[0]), protocol.Strings(command[1:]...), limits)
	}
	slowStart := func() *script.Server {
		return script.New(protocol.Rev20251125).AtStart(script.Sleep(1200 * time.Millisecond))
	}
	slowCall := script.New(protocol.Rev20251125).On("tools/call t", script.Sleep(2200*time.Millisecond), script.Text("done"))
	u.WriteFile(".codex/config.toml", entry("late", slowStart(), "startup_timeout_sec = 1\ntool_timeout_sec = 60")+
		entry("silent", slowStart().On("tools/call t"), "tool_timeout_sec = 0.5")+
		entry("slow", slowCall, "startup_timeout_sec = 2"))

	u.Run("list", "tools", "late").Exits(3).Says("within 1s")
	u.Run("list", "tools", "--timeout", "30", "late").Exits(0)
	u.Run("call", "t", "silent").Exits(3).Says("no reply to tools/call within 500ms")
	u.Run("call", "t", "slow").Exits(0).Prints("done")
}

func TestServersFailsOnBrokenSettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile(filepath.Join(u.State, "config.toml"), "[servers.a]\ncommand =\u00a0'run'\n")
	u.Run("servers").Exits(2).Says("config.toml:2:10: this line has a no-break space")
	u.WriteFile(filepath.Join(u.State, "config.toml"), "theme = 'pink'\n")
	u.Run("servers").Exits(2).Says("config.toml:1: theme")
}

func TestServersShowsReferencesAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("opencode.json", `{"mcp":{"a":{"type":"local","command":["run","--token","{env:SHOP_TOKEN}"]}}}`)
	u.WriteFile("crush.json", `{"mcp":{"b":{"command":"mcploupe","args":["demo","$(pass show shop)"]}}}`)
	u.WriteFile(".continue/mcpServers/c.yaml", "mcpServers:\n- name: c\n  command: run\n  args:\n  - --token\n  - ${{ secrets.SHOP }}\n")
	u.Run("servers").Exits(0).Prints("{env:SHOP_TOKEN}", "$(pass show shop)", "${{ secrets.SHOP }}")
	u.Run("list", "tools", "b").Exits(2).Says("Output of $(pass show shop)", "--input command-1=VALUE")
	u.Run("list", "tools", "--input", "command-1=serve", "b").Exits(0)
}
