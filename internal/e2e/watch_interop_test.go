//go:build interop

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropSavingANodeServerShowsTheChangedResult(t *testing.T) {
	t.Parallel()
	const source = `import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
serveStdio(() => {
  const server = new McpServer({ name: "prices", version: "1" });
  server.registerTool("quote", {}, () => ({ content: [{ type: "text", text: "costs 10" }] }));
  return server;
});
`
	u := newUser(t)
	u.WriteFile("main.mjs", source)
	must(t, os.Symlink(filepath.Join(peers.Dir(), "servers", "node_modules"), filepath.Join(u.Dir, "node_modules")))
	s := u.OpenSized(100, 30, "--watch", ".", "--", peers.Node(), "main.mjs").WaitFor("quote")
	s.Press("enter", "enter").WaitFor("costs 10").Press("p").WaitFor("Pinned")

	u.WriteFile("main.mjs", source+"}")
	s.WaitFor("✗ the server exited with code 1").Press("V").WaitFor("SyntaxError", "esc back").Press("esc")
	u.WriteFile("main.mjs", strings.Replace(source, "costs 10", "costs 12", 1))
	s.WaitFor(`- "costs 10"`, `+ "costs 12"`)
}
