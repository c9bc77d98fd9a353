package config

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

// listed returns the full name of each server, with "-" before one that is disabled and "!" before one that is broken.
func listed(servers Servers) (names []string) {
	for _, server := range servers.List {
		name := server.FullName()
		if server.Disabled {
			name = "-" + name
		}
		if server.Err != nil {
			name = "!" + name
		}
		names = append(names, name)
	}
	return names
}

func (m machine) named(name, text string) Servers {
	m.t.Helper()
	servers, err := ReadServers(m.folders, m.write(name, text), m.project)
	if err != nil {
		m.t.Fatal(err)
	}
	return servers
}

const (
	opencodeFile = `{"mcp":{"s":{"type":"local","command":["run","a"]}}}`
	crushFile    = `{"mcp":{"s":{"type":"stdio","command":"run","args":["a"]}}}`
	gooseFile    = "extensions:\n  developer: {type: builtin}\n  s: {type: stdio, cmd: run, args: [a]}\n"
	continueFile = "mcpServers:\n  - {name: s, command: run, args: [a]}\n"
	flatFile     = `{"$schema":"x","s":{"command":"run","args":["a"]}}`
	usualFile    = `{"mcpServers":{"s":{"command":"run","args":["a"]}}}`
)

func TestFilesAreFoundInTheirPlaces(t *testing.T) {
	for _, c := range []struct{ variable, file, text, want string }{
		{"", "shop/opencode.jsonc", opencodeFile, "opencode/project:s"},
		{"", "shop/.opencode/opencode.json", `{"mcp":{"timeout":5000,"servers":{"s":{"type":"local","command":["run","a"]}}}}`, "opencode/project:s"},
		{"", ".config/opencode/opencode.json", opencodeFile, "opencode/user:s"},
		{"OPENCODE_CONFIG_DIR", "moved/opencode.json", opencodeFile, "opencode/custom:s"},
		{"", "shop/.crush.json", crushFile, "crush/project:s"},
		{"", ".config/crush/crush.json", crushFile, "crush/user:s"},
		{"CRUSH_GLOBAL_CONFIG", "moved/crush.json", crushFile, "crush/user:s"},
		{"", byOS(".config/goose", ".config/goose", "Block/goose/config") + "/config.yaml", gooseFile, "goose/user:s"},
		{"GOOSE_PATH_ROOT", "moved/config/config.yaml", gooseFile, "goose/user:s"},
		{"", ".continue/config.yaml", continueFile, "continue/user:s"},
		{"", ".continue/config.json", `{"experimental":{"modelContextProtocolServers":[{"transport":{"command":"run","args":["a"]}}]}}`, "continue/user:server-1"},
		{"CONTINUE_GLOBAL_DIR", "moved/mcpServers/any.json", usualFile, "continue/user:s"},
		{"", "shop/.continue/mcpServers/any.yml", continueFile, "continue/project:s"},
		{"", "shop/.continue/mcpServers/s.json", `{"command":"run","args":["a"]}`, "continue/project:s"},
		{"", "shop/.github/mcp.json", usualFile, "copilot/project:s"},
		{"", "shop/.github/mcp.json", flatFile, "copilot/project:s"},
		{"", "shop/.mcp.json", flatFile, "claude-code/project:s"},
		{"GEMINI_CLI_HOME", "moved/.gemini/settings.json", usualFile, "gemini/user:s"},
	} {
		t.Run(c.file, func(t *testing.T) {
			m := newMachine(t)
			if c.variable != "" {
				t.Setenv(c.variable, filepath.Join(m.home, "moved"))
			}
			equal(t, listed(m.named(c.file, c.text)), []string{c.want})
			equal(t, listed(Discover(m.folders, filepath.Join(m.project, "deep"))), []string{c.want})
			equal(t, m.resolve(c.want, nil).Command, []string{"run", "a"})
		})
	}
}

func TestACopiedFileIsKnownByItsKeys(t *testing.T) {
	m := newMachine(t)
	equal(t, listed(m.named("a.json", opencodeFile)), []string{"opencode/file:s"})
	equal(t, listed(m.named("b.json", crushFile)), []string{"crush/file:s"})
	equal(t, listed(m.named("c.yaml", gooseFile)), []string{"goose/file:s"})
	equal(t, listed(m.named("d.YML", continueFile+"  - uses: team/notes\n")), []string{"continue/file:s", "!continue/file:team/notes"})
	equal(t, listed(m.named("e.json", flatFile)), []string{"file/file:s"})
	equal(t, listed(m.named("f.json", `{"mcp":{"allowed":["s"]},"extensions":{"disabled":[]},`+usualFile[1:])), []string{"file/file:s"})
	_, err := ReadServers(m.folders, m.write("package.json", `{"name":"x","bugs":{"url":"https://example.test"}}`), m.project)
	mentions(t, err, "lists no servers")
}

func TestOpencodeEntries(t *testing.T) {
	m := newMachine(t)
	t.Setenv("V", "v")
	m.write(".config/opencode/key", "from-file\n")
	m.write(".config/opencode/opencode.json", `{"mcp":{
		"a":{"type":"local","command":["run","{env:V}","${V}"],"environment":{"K":"{file:key}"},"cwd":"sub"},
		"b":{"type":"remote","url":"{env:SHOP_URL}","headers":{"X-Key":"{env:V}"},"oauth":{"clientId":"{env:V}","scope":"r w"}},
		"c":{"type":"remote","url":"https://c.example.test","oauth":false,"enabled":false}}}`)
	m.write("shop/opencode.json", `{"mcp":{"b":{"enabled":false},"c":{"enabled":true}}}`)
	equal(t, listed(Discover(m.folders, m.project)), []string{"opencode/user:a", "-opencode/user:b", "opencode/user:c"})
	a := m.resolve("a", nil)
	equal(t, a.Command, []string{"run", "v", "${V}"})
	equal(t, a.Env, []string{"K=from-file"})
	equal(t, a.Dir, filepath.Join(m.project, "sub"))
	t.Setenv("SHOP_URL", "https://b.example.test")
	b := m.resolve("b", nil)
	equal(t, b.Headers, []string{"X-Key: v"})
	equal(t, b.OAuth, OAuth{ClientID: "v", Scopes: []string{"r", "w"}})
}

func TestCrushCommandsAreAskedForAndNeverRun(t *testing.T) {
	m := newMachine(t)
	t.Setenv("V", "v")
	m.write("key", "from-file\n")
	mark := filepath.ToSlash(filepath.Join(m.home, "ran"))
	touch := "$(touch " + mark + ")"
	m.write("shop/crush.json", `{"mcp":{
		"a":{"command":"run","args":["$V","${NONE:-d}","\\$V","$(echo $V w)","$(cat ~/key)","`+touch+`","$(echo x > `+mark+`)","$(echo `+touch+`)"]},
		"b":{"type":"http","url":"https://b.example.test","headers":{"X-None":"$NONE","X-V":"$V"},"oauth":true,"oauth_client_id":"$V","oauth_callback_port":7001},
		"c":{"command":"run","args":["${NONE:?set it first}"]},
		"d":{"command":"run","args":["$(hidden"]}}}`)
	servers := Discover(m.folders, m.project)
	equal(t, servers.List[0].Questions()[0], Question{ID: "command-1", Prompt: "Output of " + touch, Secret: true})
	_, err := servers.List[0].Resolve(nil)
	mentions(t, err, "needs a value")
	equal(t, m.resolve("a", map[string]string{"command-1": "one", "command-2": "two"}).Command,
		[]string{"run", "v", "d", "$V", "v w", "from-file", "one", "two", "one"})
	equal(t, exists(mark), false)

	b := m.resolve("b", nil)
	equal(t, b.Headers, []string{"X-V: v"})
	equal(t, b.OAuth, OAuth{ClientID: "v", CallbackPort: 7001})
	equal(t, b.Warnings, []string{"the variable NONE is not set"})
	_, err = servers.List[2].Resolve(nil)
	mentions(t, err, "set it first")
	_, err = servers.List[3].Resolve(nil)
	mentions(t, err, "a shell cannot read")
}

func TestGooseExpandsOnlyItsOwnVariables(t *testing.T) {
	m := newMachine(t)
	t.Setenv("V", "v")
	t.Setenv("SHOP_KEY", "from-user")
	t.Setenv("GOOSE_PATH_ROOT", m.home)
	m.write("config/config.yaml", `extensions:
  a: {type: stdio, cmd: run, args: [$V, 1.10, 007], envs: {K: $V, Path: /x}, env_keys: [SHOP_KEY, NONE], timeout: null}
  b:
    type: streamable_http
    uri: https://${SITE}/mcp
    envs: {SITE: b.example.test}
    headers: {X-V: $V, X-Key: $SHOP_KEY}
    client_id: shop
    client_secret_key: SHOP_KEY
`)
	a := m.resolve("a", nil)
	equal(t, a.Command, []string{"run", "$V", "1.10", "007"})
	equal(t, a.Env, []string{"K=$V", "SHOP_KEY=from-user"})
	mentions(t, a.Warnings, "does not let an entry set Path", "NONE in its keychain")
	b := m.resolve("b", nil)
	equal(t, b.URL, "https://b.example.test/mcp")
	equal(t, b.Headers, []string{"X-V: $V", "X-Key: from-user"})
	equal(t, b.OAuth, OAuth{ClientID: "shop", ClientSecret: "from-user"})
}

func TestContinueLooksForSecretsInItsEnvFiles(t *testing.T) {
	m := newMachine(t)
	t.Setenv("A", "late")
	t.Setenv("C", "c")
	m.write(".continue/.env", "A=a")
	m.write("shop/.env", "A=late\nB=b")
	m.write("shop/.continue/mcpServers/json.json", `{"command":"run","env":{"K":"${B}"}}`)
	m.write(".continue/config.yaml", `base: &base
  type: streamable-http
  url: https://old.example.test
  apiKey: ${{secrets.A}}
mcpServers:
  - name: s
    <<: *base
    url: https://example.test
    requestOptions:
      headers:
        X-Keys: ${{ secrets.B }} ${{ inputs.C }} ${{ secrets.NONE }}
`)
	s := m.resolve("s", nil)
	equal(t, s.URL, "https://example.test")
	equal(t, s.Headers, []string{"X-Keys: b c ${{ secrets.NONE }}", "Authorization: Bearer a"})
	equal(t, s.Secrets, map[string]string{"A": "a", "B": "b"})
	equal(t, m.resolve("json", nil).Env, []string{"K=b"})
}

func TestPluginsKnowTheirFolders(t *testing.T) {
	m := newMachine(t)
	root := filepath.Join(m.home, "cache")
	m.write("cache/.mcp.json", `{"flat":{"command":"${CLAUDE_PLUGIN_ROOT}/run","args":["${user_config.zone}"]}}`)
	m.write("cache/more.json", `{"mcpServers":{"more":{"command":"run"}}}`)
	manifest := `{"name":"shop","userConfig":{"zone":{"default":"eu"}},"mcpServers":["./.mcp.json","./more.json",{"inline":{"command":"run"}}]}`
	equal(t, listed(m.named("cache/.claude-plugin/plugin.json", manifest)), []string{"claude-code/file:flat", "claude-code/file:more", "claude-code/file:inline"})

	install := `{"installPath":` + strconv.Quote(root)
	m.write(".claude/plugins/installed_plugins.json", `{"plugins":{"shop@market":[`+install+`}],"other@market":[`+install+`,"projectPath":"/elsewhere"}]}}`)
	m.write(".claude/settings.json", `{"enabledPlugins":{"shop@market":true}}`)
	flat := m.resolve("claude-code/plugin-shop:flat", nil)
	equal(t, flat.Command, []string{root + "/run", "eu"})
	equal(t, flat.Dir, m.project)
	mentions(t, flat.Env, "CLAUDE_PLUGIN_ROOT="+root, filepath.Join(".claude", "plugins", "data", "shop-market"))

	m.write(".claude/plugins/known_marketplaces.json", `{"market":{"source":{"source":"directory","path":`+strconv.Quote(m.home)+`}}}`)
	m.write(".claude-plugin/marketplace.json", `{"plugins":[{"name":"shop","source":"./work"}]}`)
	m.write("work/.mcp.json", `{"edited":{"command":"run"}}`)
	m.write("shop/.claude/settings.json", `{"enabledPlugins":{"shop@market":false}}`)
	equal(t, listed(Discover(m.folders, m.project)), []string{"-claude-code/plugin-shop:edited"})
}

func TestHostsStartCommandsInTheirOwnWays(t *testing.T) {
	m := newMachine(t)
	t.Setenv("PATH", "mine")
	t.Setenv("KEPT", "kept")
	t.Setenv("EMPTY", "")
	const table = `{"s":{"command":"run","args":["~/a","~b","${EMPTY:-d}"],"env":{"PATH":"more","KEPT":"","NONE":""}}}`
	m.write("shop/.vscode/mcp.json", `{"servers":`+table+`}`)
	m.write(".mcp-inspector/mcp.json", `{"mcpServers":`+table+`}`)
	m.write("shop/.github/mcp.json", `{"mcpServers":`+table+`}`)
	m.write(".copilot/mcp-config.json", `{"mcpServers":{"api":{"url":"https://example.test","oauthClientId":"shop","oauthScopes":["r"]}}}`)

	vscode := m.resolve("vscode:s", nil)
	equal(t, vscode.Command[1:3], []string{m.home + "/a", "~b"})
	equal(t, vscode.Env, []string{"PATH=mine" + string(os.PathListSeparator) + "more", "KEPT=", "NONE="})
	inspector := m.resolve("inspector:s", nil)
	equal(t, inspector.Env, []string{"PATH=more", "KEPT=kept"})
	mentions(t, inspector.Warnings, "NONE in its keychain")
	equal(t, m.resolve("copilot:s", nil).Command, []string{"run", "~/a", "~b", ""})
	m.write("shop/.github/mcp.json", `{"named":{"command":"run","env":{"A":"KEPT","B":"NONE"}}}`)
	equal(t, m.resolve("named", nil).Env, []string{"A=kept", "B=NONE"})
	equal(t, m.resolve("api", nil).OAuth, OAuth{ClientID: "shop", Scopes: []string{"r"}})
}

func TestTimeoutsHaveTheUnitsOfTheirHost(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		file, text string
		seconds    [3]time.Duration // for both, the start and calls
	}{
		{"a.json", `{"context_servers":{"s":{"command":"run","timeout":5}}}`, [3]time.Duration{5}},
		{"a.json", `{"context_server_timeout":7,"context_servers":{"s":{"command":"run"}}}`, [3]time.Duration{7}},
		{"a.json", `{"mcp":{"s":{"type":"local","command":["run"],"timeout":5000}}}`, [3]time.Duration{5}},
		{"a.json", `{"mcp":{"s":{"type":"local","command":["run"],"timeout":{"startup":5000,"request":7000}}}}`, [3]time.Duration{0, 5, 7}},
		{"a.json", `{"mcp":{"s":{"command":"run","timeout":5}}}`, [3]time.Duration{0, 5}},
		{"a.json", `{"mcpServers":{"s":{"command":"run","timeout":5}}}`, [3]time.Duration{}},
		{"a.json", `{"mcpServers":{"s":{"command":"run","connectionTimeout":5000,"requestTimeout":7000}}}`, [3]time.Duration{0, 5, 7}},
		{"a.json", `{"experimental":{"mcp_timeout":7000},"mcp":{"s":{"type":"local","command":["run"]}}}`, [3]time.Duration{0, 0, 7}},
		{"a.json", `{"experimental":{"mcp_timeout":7000},"mcp":{"s":{"type":"local","command":["run"],"timeout":5000}}}`, [3]time.Duration{5}},
		{"a.yaml", "GOOSE_DEFAULT_EXTENSION_TIMEOUT: 7\nextensions: {s: {cmd: run, timeout: null}}", [3]time.Duration{7}},
		{"a.yaml", "extensions: {s: {cmd: run, timeout: 5}}", [3]time.Duration{5}},
		{"a.yaml", "mcpServers: [{name: s, command: run, connectionTimeout: 5000}]", [3]time.Duration{5}},
		{"a.toml", "[mcp_servers.s]\ncommand='run'\nstartup_timeout_sec=5.0\ntool_timeout_sec=7", [3]time.Duration{0, 5, 7}},
		{"a.toml", "[mcp_servers.s]\ncommand='run'\nstartup_timeout_ms=5000", [3]time.Duration{0, 5}},
	} {
		got := m.named(c.file, c.text).List[0].Written
		equal(t, [3]time.Duration{got.Timeout / time.Second, got.StartTimeout / time.Second, got.CallTimeout / time.Second}, c.seconds)
	}
}

func TestUnreadableFilesNameTheirCause(t *testing.T) {
	m := newMachine(t)
	laughs := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := range 30 {
		laughs += strings.NewReplacer("N", strconv.Itoa(i+1), "M", strconv.Itoa(i)).Replace("aN: &aN [*aM, *aM]\n")
	}
	for _, c := range [][3]string{
		{"a.toml", "\ntimeout =\u00a05", ":2:10: this line has a no-break space (U+00A0)"},
		{"a.toml", "a = '\u00a0' b", "not valid TOML"},
		{"a.json", "{\n\u00a0\"a\":1}", ":2:1: this line has a no-break space"},
		{"a.json", "{\"a\":\u200b1}", "a zero-width space (U+200B)"},
		{"a.yaml", "extensions:\n\u00a0 s: {cmd: run}", ":2:1: this line has a no-break space"},
		{"a.yaml", "a:\u00a0b\nc: d", ":1:3: this line has a no-break space"},
		{"a.yaml", "extensions:\n\ts: 1", ":2:1: not valid YAML: this line is indented with a tab"},
		{"a.yaml", "a: &a [*a]", "nested more than"},
		{"a.yaml", laughs, "aliases add more than"},
	} {
		_, err := ReadServers(m.folders, m.write(c[0], c[1]), m.project)
		mentions(t, err, c[2])
	}
	mentions(t, m.named("a.yaml", "mcpServers:\n  - name: s\n    command: run\n    args: a b\n").List[0].Err, "a.yaml:4: args must be a list")
}

func TestATappedYAMLEntryCanBePastedOverItsLines(t *testing.T) {
	m := newMachine(t)
	for head, entry := range map[string]string{
		"extensions:\n": "    s:\n      cmd: run\n      args: ['5']\n      timeout: 5\n",
		"mcpServers:\n": "- name: s\n  command: run\n  args: ['5']\n  connectionTimeout: 5000\n",
	} {
		tapped, err := m.named("a.yaml", head+entry).List[0].Behind("tap", "--")
		equal(t, err, nil)
		equal(t, tapped[:6], entry[:6])
		mentions(t, tapped, `"5"`, ": 5")
		equal(t, m.named("a.yaml", head+tapped).List[0].Written.Command, []string{"tap", "--", "run", "5"})
	}
}

func TestAnyTextSurvivesYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "~", "true", "1e3", "0x1f", "<<", " a\n"})).Draw(t, "text")
		text, err := encodeYAML(protocol.Object(protocol.M("a", protocol.Strings(want))), 2)
		if err != nil {
			t.Fatal(err)
		}
		root, err := parseYAML("a.yaml", []byte(text))
		if got := root.Get("a").Texts(); err != nil || len(got) != 1 || got[0] != want {
			t.Fatalf("%q gave %q, %v", text, got, err)
		}
	})
}

func TestCrushQuestionsAreThoseThatResolveNeeds(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"$(echo ", "$(date", ")", "`", "`echo ", "\\`", "<(date)", "${V", ":-", ":=", "}", "$((", "1/0", "))", "{1..99999999}",
		" ", "'", `"`, "\\\n", "\r\n", "*", "@(a)", "~root", "é", "$V", "$@", "${!V}", "${V[1]}", "${V@Q}", "${V//?/$V}", "${}", "@", "#", "/",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 1, 8).Draw(t, "parts"), "")
		server := Server{source: source{host: host{rules: shellWords}}, Written: CommandEndpoint("run", text)}
		answers := map[string]string{}
		for _, question := range server.Questions() {
			answers[question.ID] = ""
		}
		if _, err := server.Resolve(answers); err != nil && strings.Contains(err.Error(), "needs a value") {
			t.Fatal(err)
		}
	})
}
