package config

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
)

func (m machine) resolve(name string, answers map[string]string) Endpoint {
	m.t.Helper()
	servers := Discover(m.folders, m.project)
	equal(m.t, servers.Problems, nil)
	server, err := servers.Find(name)
	if err != nil {
		m.t.Fatal(err)
	}
	endpoint, err := server.Resolve(answers)
	if err != nil {
		m.t.Fatal(err)
	}
	return endpoint
}

func TestEachHostExpandsOnlyItsOwnSyntax(t *testing.T) {
	const args = `["$V", "${V}", "${NONE:-d}", "${env:V}", "${workspaceFolderBasename}"]`
	const entry = `{"s":{"command":"run","args":` + args + `}}`
	const none = "$V ${V} ${NONE:-d} ${env:V} ${workspaceFolderBasename}"
	const braced = "$V v d ${env:V} ${workspaceFolderBasename}"
	const editor = "$V ${V} ${NONE:-d} v shop"
	for _, c := range []struct{ host, file, text, want string }{
		{"claude-code", "shop/.mcp.json", `{"mcpServers":` + entry + `}`, braced},
		{"claude-code", ".claude.json", `{"mcpServers":` + entry + `}`, braced},
		{"claude-desktop", "APPS/Claude/claude_desktop_config.json", `{"mcpServers":` + entry + `}`, none},
		{"vscode", "shop/.vscode/mcp.json", "// mine\n" + `{"servers":` + entry + `,} // end`, editor},
		{"vscode", "APPS/Code/User/settings.json", `{"mcp":{"servers":` + entry + `}}`, editor},
		{"copilot", ".copilot/mcp-config.json", `{"mcpServers":` + entry + `}`, "v v d ${env:V} ${workspaceFolderBasename}"},
		{"cursor", ".cursor/mcp.json", `{"mcpServers":` + entry + `}`, editor},
		{"windsurf", ".codeium/windsurf/mcp_config.json", `{"mcpServers":` + entry + `}`, "$V ${V} ${NONE:-d} v ${workspaceFolderBasename}"},
		{"zed", "shop/.zed/settings.json", `{"context_servers":{"s":{"command":{"path":"run","args":` + args + `}}}}`, none},
		{"gemini", ".gemini/settings.json", `{"mcpServers":` + entry + `}`, "v v d ${env:V} ${workspaceFolderBasename}"},
		{"codex", ".codex/config.toml", "[mcp_servers.s]\ncommand='run'\nargs=" + args, none},
		{"inspector", ".mcp-inspector/mcp.json", `{"mcpServers":` + entry + `}`, none},
	} {
		t.Run(c.file, func(t *testing.T) {
			m := newMachine(t)
			t.Setenv("V", "v")
			apps, _ := os.UserConfigDir()
			path := m.write(strings.Replace(c.file, "APPS", apps, 1), c.text)
			equal(t, strings.Join(m.resolve(c.host+":s", nil).Command, " "), "run "+c.want)

			named, err := ReadServers(m.folders, path, m.project)
			equal(t, err, nil)
			equal(t, named.List[0].Host, c.host)
		})
	}
}

func TestInputsEnvFilesAndNulls(t *testing.T) {
	m := newMachine(t)
	m.write("shop/.env", "FROM_FILE=1\nPORT=1\n")
	m.write("shop/.vscode/mcp.json", `{
		"inputs":[{"id":"tok","description":"API token","password":true},{"id":"zone","default":"eu","options":["eu",{"value":"us"}]}],
		"servers":{"s":{"command":"run","args":["${input:zone}"],"cwd":"sub","envFile":"${workspaceFolder}/.env",
			"env":{"PORT":7002,"OLD":null,"T":"${input:tok}"}}}}`)
	server, _ := Discover(m.folders, filepath.Join(m.project, "deep", "inside")).Find("s")
	equal(t, server.Questions(), []Question{
		{ID: "zone", Prompt: "zone", Default: "eu", Options: []string{"eu", "us"}},
		{ID: "tok", Prompt: "API token", Secret: true},
	})
	_, err := server.Resolve(nil)
	mentions(t, err, `mcp.json:3: server "s" needs a value for its input "tok"`)
	equal(t, m.resolve("s", map[string]string{"tok": "${env:HOME}"}), Endpoint{
		Transport: Stdio,
		Command:   []string{"run", "eu"}, Dir: filepath.Join(m.project, "sub"),
		Env: []string{"FROM_FILE=1", "PORT=1", "PORT=7002", "T=${env:HOME}"}, Unset: []string{"OLD"},
		Secrets: map[string]string{"tok": "${env:HOME}"},
	})
}

func TestRemoteEntriesCarryTheirSettings(t *testing.T) {
	m := newMachine(t)
	t.Setenv("T", "token-value")
	m.write(".codex/config.toml", `[mcp_servers.a]
url = "https://api.example.test/mcp"
bearer_token_env_var = "T"
http_headers = { "X-Team" = "demo" }
env_http_headers = { "X-Key" = "T" }
tool_timeout_sec = 90
scopes = ["read"]
oauth_resource = "api://orders"
enabled = false`)
	a := m.resolve("a", nil)
	equal(t, a.Headers, []string{"X-Team: demo", "X-Key: token-value", "Authorization: Bearer token-value"})
	equal(t, a.CallTimeout, 90*time.Second)
	equal(t, a.OAuth, OAuth{Scopes: []string{"read"}, Resource: "api://orders"})
	mentions(t, a.Warnings, "disabled")

	m.write(".cursor/mcp.json", `{"mcpServers":{"b":{"url":"https://b.example.test","type":"sse","auth":{"CLIENT_ID":"id","CLIENT_SECRET":"${env:T}"}}}}`)
	b := m.resolve("b", nil)
	equal(t, b.OAuth, OAuth{ClientID: "id", ClientSecret: "token-value"})
	equal(t, b.Transport, SSE)

	m.write(m.folders.SettingsFile(), "[servers.c]\nurl='https://c.example.test/${NONE}'\nprotocol=2025-06-18\ntimeout=5")
	c := m.resolve("c", nil)
	equal(t, c.Protocol, protocol.Rev20250618)
	equal(t, c.Timeout, 5*time.Second)
	equal(t, c.Warnings, []string{"the variable NONE is not set"})
}

func TestWhatIsBrokenHidesNothingElse(t *testing.T) {
	m := newMachine(t)
	m.write(".cursor/mcp.json", "{\n\"mcpServers\": {\n  \"a\": {\"command\": sk-hidden}}}")
	m.write(".gemini/settings.json", "// nothing yet")
	m.write(".codex/config.toml", "model='m'\n\n[mcp_servers.empty]\n")
	m.write("shop/.mcp.json", `{"mcpServers":{
		"args":{"command":"run",
			"args":"a b"},
		"socket":{"type":"ws","url":"ws://127.0.0.1:1"},
		"good":{"command":"run"}}}`)
	servers := Discover(m.folders, m.project)
	equal(t, len(servers.Problems), 1)
	mentions(t, servers.Problems, "mcp.json:3:20: not valid JSON")
	equal(t, strings.Contains(servers.Problems[0].Error(), "hidden"), false)
	equal(t, len(servers.List), 4)
	mentions(t, servers.List[0].Err, ".mcp.json:3: args must be a list")
	mentions(t, servers.List[1].Err, `.mcp.json:4: type "ws" is not supported`)
	equal(t, servers.List[2].Err, nil)
	mentions(t, servers.List[3].Err, "config.toml:3: ")

	_, err := ReadServers(m.folders, m.write("deep.json", "// x\n"+strings.Repeat("[", 1<<20)), m.project)
	mentions(t, err, "more than")
	_, err = ReadServers(m.folders, m.write("package.json", `{"name":"x"}`), m.project)
	mentions(t, err, "lists no servers")
}

func TestSameNamesAreNeverGuessed(t *testing.T) {
	m := newMachine(t)
	m.write(".claude.json", `{"mcpServers":{"s":{"command":"user"}},"projects":{
		"/elsewhere":{"mcpServers":{"other":{"command":"no"}}},
		`+strconv.Quote(m.project)+`:{"mcpServers":{"s":{"command":"local"}}}}}`)
	m.write(".cursor/mcp.json", `{"mcpServers":{"s":{"command":"cursor"},"twice":{"command":"1"},"twice":{"command":"2"}}}`)
	servers := Discover(m.folders, m.project)
	_, err := servers.Find("s")
	mentions(t, err, "3 servers", "claude-code/local:s", "claude-code/user:s", "cursor:s")
	_, err = servers.Find("other")
	equal(t, errors.Is(err, ErrNoServer), true)
	equal(t, m.resolve("claude-code/local:s", nil).Command, []string{"local"})
	equal(t, m.resolve("cursor/user:twice#2", nil).Command, []string{"2"})
	equal(t, len(Discover(m.folders, m.home).List), 4)
}
