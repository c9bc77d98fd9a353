package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// entryFor returns a host's JSON entry for a command.
func entryFor(command []string) protocol.JSON {
	return protocol.Object(protocol.M("command", protocol.String(command[0])), protocol.M("args", protocol.Strings(command[1:]...)))
}

func (u *user) recordingFiles() []string {
	files, _ := filepath.Glob(filepath.Join(u.State, "recordings", "*.jsonl"))
	return files
}

// holdsNowhere checks that mcploupe has kept something, and that none of it holds the text.
func (u *user) holdsNowhere(text string) {
	u.t.Helper()
	if len(u.recordingFiles()) == 0 {
		u.t.Fatal("nothing was recorded")
	}
	must(u.t, filepath.WalkDir(u.State, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		for line := range strings.Lines(path + "\n" + string(content)) {
			if strings.Contains(line, text) {
				u.t.Errorf("%s holds %q: %s", path, text, line)
			}
		}
		return err
	}))
}

func TestANameFromEachHostIsATarget(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	apps := filepath.Join(u.Home, ".config")
	if runtime.GOOS == "darwin" {
		apps = filepath.Join(u.Home, "Library", "Application Support")
	}
	const entry = `{"%s":{"shop":{"command":"mcploupe","args":["demo","serve"]}}}`
	const table = "[%s.shop]\ncommand = 'mcploupe'\nargs = ['demo', 'serve']\n"
	hosts := []struct{ id, file, format, key string }{
		{"mcploupe", u.State + "/config.toml", table, "servers"},
		{"claude-code", ".mcp.json", entry, "mcpServers"},
		{"claude-desktop", apps + "/Claude/claude_desktop_config.json", entry, "mcpServers"},
		{"vscode", ".vscode/mcp.json", entry, "servers"},
		{"copilot", u.Home + "/.copilot/mcp-config.json", entry, "mcpServers"},
		{"cursor", u.Home + "/.cursor/mcp.json", entry, "mcpServers"},
		{"windsurf", u.Home + "/.codeium/windsurf/mcp_config.json", entry, "mcpServers"},
		{"zed", u.Home + "/.config/zed/settings.json", entry, "context_servers"},
		{"gemini", ".gemini/settings.json", entry, "mcpServers"},
		{"codex", u.Home + "/.codex/config.toml", table, "mcp_servers"},
		{"opencode", "opencode.json", `{"%s":{"shop":{"type":"local","command":["mcploupe","demo","serve"]}}}`, "mcp"},
		{"crush", "crush.json", entry, "mcp"},
		{"goose", u.Home + "/.config/goose/config.yaml", "%s:\n  shop: {type: stdio, cmd: mcploupe, args: [demo, serve]}\n", "extensions"},
		{"continue", u.Home + "/.continue/config.yaml", "%s:\n- {name: shop, command: mcploupe, args: [demo, serve]}\n", "mcpServers"},
		{"inspector", u.Home + "/.mcp-inspector/mcp.json", entry, "mcpServers"},
	}
	for _, host := range hosts {
		u.WriteFile(host.file, fmt.Sprintf(host.format, host.key))
	}
	listed, ambiguous := u.Run("servers").Exits(0), u.Run("list", "tools", "shop").Exits(2)
	for _, host := range hosts {
		listed.Prints(host.id + ":shop\t")
		ambiguous.Says(host.id + ":shop ")
		u.Run("list", "tools", host.id+":shop").Exits(0).Prints("get_order")
		copied := u.WriteFile("copy"+filepath.Ext(host.file), fmt.Sprintf(host.format, host.key))
		u.Run("list", "tools", "--config", copied, "--server", "shop").Exits(0).Prints("get_order")
	}
}

func TestServersListsWhatIsBrokenAndMasksSecrets(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile(".cursor/mcp.json", "{\n  oops")
	u.WriteFile(".mcp.json", `{"mcpServers":{
"off":{"command":"run","args":["--token","argv-canary-1","--key","${SHOP_KEY}"],"disabled":true},
"empty":{},
"far":{"url":"https://example.test/mcp?api_key=query-canary-1"}}}`)
	u.Run("servers").Exits(0).neverShows("canary").
		Prints("off\t.mcp.json:2\t(disabled) run --token", "${SHOP_KEY}", "empty\t.mcp.json:3\t(broken)", "far\t").
		Says("mcp.json:2:3: not valid JSON", `.mcp.json:3: server "empty" has no command`)
	u.Run("servers", "--json").Exits(0).neverShows("canary").Prints(`"name":"off"`, `"disabled":true`).JSON()
	u.Run("list", "tools", "empty").Exits(2).Says(".mcp.json:3")
	u.Run("list", "tools", "fra").Exits(2).Says("did you mean far?")
}

func TestEnvironmentAndDirectoryAreLaidOverTheBase(t *testing.T) {
	needShell(t)
	u := newUser(t)
	u.Env = append(u.Env, "INHERITED=yes", "OLD=here")
	u.WriteFile("sub/serve.sh", `echo "opts=$OPTS file=$FILE zone=$ZONE inherited=$INHERITED old=$OLD." >&2; exec mcploupe demo serve`)
	u.WriteFile("vars.env", "FILE=file\nZONE=file\n")
	u.WriteFile(".vscode/mcp.json", `{"inputs":[{"id":"zone","description":"Which zone"}],"servers":{"s":
		{"command":"sh","args":["./serve.sh"],"cwd":"sub","env":{"OPTS":"a=b=c","ZONE":"${input:zone}","OLD":null}}}}`)
	u.Run("list", "tools", "s").Exits(2).Says("Which zone", "--input zone=VALUE")
	list := []string{"list", "tools", "s", "-v", "--input", "zone=eu"}
	u.Run(list...).Exits(0).Says("opts=a=b=c file= zone=eu inherited=yes old=.")
	u.Run(append(list, "--clean-env", "--env-file", "vars.env", "-e", "ZONE=us")...).Exits(0).Says("opts=a=b=c file=file zone=us inherited= old=.")
	u.Run("list", "tools", "-v", "--cwd", "sub", "--clean-env", "-e", "INHERITED", "--", "sh", "serve.sh").Exits(0).Says("inherited=yes old=.")
}

func TestPlantedSecretsAreSentAndPrintedButNeverKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "SHOP_KEY=inherited-canary-1")
	u.WriteFile("vars.env", "DB_PASSWORD=file-canary-1\n")
	const all = "inherited-canary-1 file-canary-1 flag-canary-1 argv-canary-1 arg-canary-1 json-canary-1"
	server := script.New(protocol.Rev20251125).Tools(`{"name":"t","inputSchema":{"type":"object"}}`).
		AtStart(script.Stderr("starting with flag-canary-1")).On("tools/call t", script.Stderr(all), script.Text(`{"echo":"`+all+`"}`))
	got := u.Run(on(target(append(server.Command(t), "--token", "argv-canary-1")), "call", "t", "-v", "--env-file", "vars.env",
		"-e", "API_TOKEN=flag-canary-1", "--arg", "password=arg-canary-1", "--args", `{"auth":{"apiKey":"json-canary-1"}}`)...).
		Exits(0).Prints(all).Says("starting with")
	if strings.Contains(got.Stderr, "canary") {
		t.Error(got)
	}
	u.holdsNowhere("canary")
	if sent := server.Received(t); !sent[len(sent)-1].Params.Get("arguments", "password").Is("arg-canary-1") {
		t.Errorf("the server got %s", sent[len(sent)-1].Raw)
	}
}

func TestAPlaceholderIsNeverSentAsAValue(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), mirrorServer()
	mirror, masked := target(server.Command(t)), secrets.Placeholder("SHOP_KEY")
	for _, flags := range [][]string{
		{"--arg", "text=" + masked}, {"--args", `{"text":"` + masked + `"}`}, {"-e", "SHOP_KEY=" + masked}, {"--meta", "k=" + masked},
	} {
		u.Run(on(mirror, append([]string{"call", "typed"}, flags...)...)...).Exits(2).Says("masked secret")
	}
	if sent := server.Received(t); len(sent) > 0 {
		t.Fatalf("the server got %s", sent[0].Raw)
	}
}

func TestRecordNeverOverwritesAndNeverStopsACall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "list", "tools", "--no-record")...).Exits(0)
	mine := u.WriteFile("mine.jsonl", "precious")
	u.Run(on(u.Demo(), "list", "tools", "--record", "mine.jsonl")...).Exits(0).Says("recorded to mine")
	if content, _ := os.ReadFile(mine); string(content) != "precious" || len(u.recordingFiles()) > 0 {
		t.Fatalf("mine.jsonl holds %q, and the state folder %v", content, u.recordingFiles())
	}
	u.Run(on(u.Demo(), "list", "tools", "--record", "mine.jsonl/below")...).Exits(0).Prints("get_order").Says("not fully recorded")
}

func TestAnInputTooLongToTypeIsRefusedRatherThanCut(t *testing.T) {
	u := newUser(t)
	u.WriteFile(".vscode/mcp.json", `{"inputs":[{"id":"word","description":"The word","password":true}],
		"servers":{"s":{"command":"mcploupe","args":["demo","serve"],"env":{"PLAIN":"${input:word}"}}}}`)
	s := u.Open("list", "tools", "s").WaitFor("The word:").Type(strings.Repeat("k", 5000)).Press("enter").WaitFor("must be under 4096 characters")
	if code := s.Press("ctrl+c").WaitExit(); code != 130 {
		t.Errorf("exit code %d", code)
	}
}

func TestASecretInputIsAskedUnseenAndKeptOutOfTheHistory(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile(".vscode/mcp.json", `{"inputs":[{"id":"word","description":"The word","password":true}],
		"servers":{"s":{"command":"mcploupe","args":["demo","serve"],"env":{"PLAIN":"${input:word}"}}}}`)
	s := u.Open("s").WaitFor("The word:").Type("input-canary-1").Press("enter").WaitFor("Order desk")
	s.Press("q").WaitExit()
	u.Open(on(u.Demo(), "-e", "SHOP_KEY=flag-canary-1")...).WaitFor("Order desk").Press("q").WaitExit()
	if recent, _ := os.ReadDir(filepath.Join(u.State, "recent")); len(recent) != 2 {
		t.Errorf("want two recent targets, got %v", recent)
	}
	u.holdsNowhere("canary")
	u.Open(u.recordingFiles()[0]).WaitFor("Order desk").Press("q").WaitExit()
}

func TestAnEntryWithNoUsableURLIsListedAsBroken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile(".mcp.json", `{"mcpServers":{"bare":{"url":"localhost:3000/mcp"},"later":{"url":"${SHOP_URL}"}}}`)
	u.Run("servers").Prints("(broken) localhost:3000/mcp", "\t${SHOP_URL}").Says(`"bare" is not an http://`)
}
