package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

const typedTool = `{"name":"typed","inputSchema":{"type":"object","required":["text"],"properties":{
"text":{"type":"string"},"n":{"type":"integer","minimum":1},"on":{"type":"boolean"},"tags":{"type":"array","items":{"type":"string"}}}}}`

// mirrorServer answers a call of the tool "typed" with the request's own params.
func mirrorServer() *script.Server {
	return script.New(protocol.Rev20251125).Tools(strings.ReplaceAll(typedTool, "\n", "")).
		On("tools/call typed", script.Result(`{"content":[],"structuredContent":$params}`))
}

// resultServer answers a call of the tool "t" with a result.
func resultServer(t *testing.T, result string) []string {
	return target(script.New(protocol.Rev20251125).Tools(`{"name":"t","inputSchema":{"type":"object"}}`).
		On("tools/call t", script.Result(result)).Command(t))
}

func (o outcome) printsExactly(text string) {
	o.t.Helper()
	if o.Stdout != text {
		o.t.Fatalf("want exactly %q on stdout\n%s", text, o)
	}
}

func (o outcome) neverShows(text string) outcome {
	o.t.Helper()
	if strings.Contains(o.Stdout+o.Stderr, text) {
		o.t.Fatalf("%q must not be shown\n%s", text, o)
	}
	return o
}

func TestEachCommandWorksInEachRevision(t *testing.T) {
	for _, revision := range protocol.Revisions() {
		t.Run(string(revision), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			demo := u.Demo("--protocol", string(revision))
			u.Run(on(demo, "list", "tools")...).Exits(0).Prints("get_order\t")
			u.Run(on(demo, "list", "resources")...).Exits(0).Prints("orders://handbook\t")
			u.Run(on(demo, "list", "templates")...).Exits(0).Prints("orders://order/{id}\t")
			u.Run(on(demo, "list", "prompts", "--json")...).Exits(0).Prints(`{"prompts":[{"name":"daily_summary"`)
			u.Run(on(demo, "call", "get_order", "--arg", "id=1041")...).Exits(0).Prints(`"id":1041`).neverShows("finding")
			u.Run(on(demo, "prompt", "daily_summary")...).Exits(0).Prints("[user]\n")
			u.Run(on(demo, "read", "orders://order/{id}", "--arg", "id=1041")...).Exits(0).Prints("1041")
			u.Run(on(demo, "send", "prompts/list")...).Exits(0).Prints(`"name": "apology"`)
			if left, _ := os.ReadDir(u.Dir); len(left) > 0 {
				t.Fatalf("the working directory now holds %v", left)
			}
		})
	}
}

func TestCommandsReachAURL(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.Start("demo", "serve", "--http", "0")
	url := strings.TrimSpace(server.Stdout.WaitFor("/mcp\n"))
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("a bare port must be on loopback, got %s", url)
	}
	u.Run("call", "get_order", "--arg", "id=1041", url, "-H", "X-Api-Key: header-canary-1").Exits(0).Prints(`"id":1041`)
	u.Run("list", "tools", url+"?token=query-canary-1", "--protocol", "2025-06-18", "--transport", "http").Exits(0).Prints("get_order")
	u.holdsNowhere("canary")
	u.Run("list", "tools", url, "--ca", "absent.pem").Exits(2).Says("absent.pem")
}

func TestListMergesPagesAndKeepsMalformedEntries(t *testing.T) {
	t.Parallel()
	server := script.New(protocol.Rev20251125).
		On("tools/list", script.Result(`{"tools":[{"name":"a","z":1.50,"inputSchema":{}}],"nextCursor":""}`)).
		On("tools/list", script.Result(`{"tools":[7,{"name":"b","inputSchema":{}}]}`))
	newUser(t).Run(on(target(server.Command(t)), "list", "tools", "--json")...).Exits(0).
		printsExactly(`{"tools":[{"name":"a","z":1.50,"inputSchema":{}},7,{"name":"b","inputSchema":{}}]}` + "\n")
}

func TestArgumentsAreTypedByTheSchemaAndKeepTheirDigits(t *testing.T) {
	t.Parallel()
	u, mirror := newUser(t), target(mirrorServer().Command(t))
	u.Run(on(mirror, "call", "typed", "--json", "--meta", "trace=7", "--meta", "by=a,b", "--args", `{"z":1.50,"on":false}`,
		"--arg", "text=123", "--arg", "n=9223372036854775807", "--arg", "on=true", "--arg", "tags=a,b", "--arg", "tags=c")...).Exits(0).
		Prints(`"arguments":{"z":1.50,"on":true,"text":"123","n":9223372036854775807,"tags":["a,b","c"]}`, `"trace":7`, `"by":"a,b"`)
	u.Run(on(mirror, "call", "typed", "--json", "--arg", "n=0")...).Exits(0).
		Prints(`"arguments":{"n":0}`).Says("n must be at least 1", "text is required")
	u.Run(on(mirror, "call", "typed", "--json", "--arg", "n=many", "--arg", "text=1")...).Exits(0).
		Prints(`"arguments":{"n":"many","text":"1"}`).Says("n must be an integer")
	u.Run(on(mirror, "call", "typed", "--arg", `tags=["a",]`)...).Exits(2).Says("tags", "column")
	u.Run(on(mirror, "call", "tpyed")...).Exits(1).Says("did you mean typed?")
}

func TestArgumentsComeFromFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), mirrorServer()
	mirror := target(server.Command(t))
	const saved = "{\r\n  \"text\": \"café\"\r\n}\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
	must(t, err)

	u.Run(on(mirror, "call", "typed", "--args", "@"+u.WriteFile("typo.json", "{\n\"text\": \"a\",\n}"))...).Exits(2).Says("typo.json", "line 2")
	u.Run(on(mirror, "call", "typed", "--args", "@absent.json")...).Exits(2).Says("absent.json")
	if sent := server.Received(t); len(sent) > 0 {
		t.Fatalf("the server got %s", sent[0].Raw)
	}
	for _, content := range []string{saved, "\xef\xbb\xbf" + saved, utf16} {
		u.Run(on(mirror, "call", "typed", "--json", "--args", "@"+u.WriteFile("args.json", content))...).Exits(0).Prints(`{"text":"café"}`)
		u.RunWithInput(content, on(mirror, "call", "typed", "--json", "--args", "-")...).Exits(0).Prints(`{"text":"café"}`)
	}
}

func TestPipedResultsAreExact(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const result = `{"z": 1.50, "content":[{"type":"text","text":"a\tb\u001b[31m\r\nc"}]}`
	u.Run(on(resultServer(t, result), "call", "t")...).Exits(0).printsExactly("a\tb\x1b[31m\r\nc")
	u.Run(on(resultServer(t, result), "call", "t", "--json")...).Exits(0).printsExactly(result + "\n")
	u.Run(on(resultServer(t, `{"content":[{"type":"image","mimeType":"image/png","data":"AP8b"}]}`), "call", "t")...).Exits(0).printsExactly("\x00\xff\x1b")
}

func TestOutputSavesBinaryContentAndSparesOtherFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	mixed := resultServer(t, `{"content":[{"type":"text","text":"two"},{"type":"image","mimeType":"image/png","data":"QQ=="},{"type":"audio","mimeType":"audio/wav","data":"Qg"}]}`)
	u.Run(on(mixed, "call", "t")...).Exits(0).Prints("two\n[image/png, 1 B]\n").Says("-o FILE")
	u.WriteFile("out-2.bin", "mine")
	u.Run(on(mixed, "call", "t", "-o", "out.bin")...).Exits(0).printsExactly("two")
	u.Run(on(resultServer(t, `{"isError":true,"content":[{"type":"text","text":"no"}]}`), "call", "t", "-o", "out.bin")...).Exits(1).Prints("no")
	for name, want := range map[string]string{"out.bin": "A", "out-2.bin": "mine", "out-3.bin": "B"} {
		if got, _ := os.ReadFile(filepath.Join(u.Dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestProgressLogsAndFindingsGoToStderr(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	noisy := target(script.New(protocol.Rev20251125).Tools(`{"name":"t","inputSchema":{"type":"object"}}`).On("tools/call t",
		script.Repeat(3, script.Line("banner \x1b[2J")), script.Stderr("own words"),
		script.Notify(protocol.Progress, `{"progressToken":$token,"progress":1,"total":4,"message":"begun"}`),
		script.Notify(protocol.LogMessage, `{"level":"error","data":"disk\u001b[2J"}`), script.Text("done")).Command(t))
	u.Run(on(noisy, "call", "t")...).Exits(0).Says("progress: 25% begun", `error: disk\x1b[2J`, "finding ").
		neverShows("\x1b").neverShows("own words").printsExactly("done")
	u.Run(on(noisy, "call", "t", "-v")...).Exits(0).Says("stderr: own words", "recorded to ")
	if quiet := u.Run(on(noisy, "call", "t", "-q")...).Exits(0); quiet.Stderr != "" {
		t.Fatal(quiet)
	}
}

func TestARefusalExitsWithOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "call", "get_order", "--arg", "id=1", "--json")...).Exits(1).Prints(`"isError":true`)
	u.Run(on(u.Demo(), "send", "no/such")...).Exits(1).Says("-32601").printsExactly("")
	u.Run(on(u.Demo(), "read", "orders://nothing")...).Exits(1)
}

func TestUsageErrorsSayWhatToType(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("bad.env", "A=1\nB=caf\xe9\n")
	for line, advice := range map[string]string{
		"demo":                                   "needs a terminal",
		"lst tools":                              "did you mean list?",
		"list":                                   "example: mcploupe list tools",
		"list tool -- x":                         "use one of tools",
		"list tools":                             "no server is given",
		"list tools --":                          "must follow --",
		"list tools node server.js":              "put -- before it",
		"list tools npx -y server":               "put -- before the server's command",
		"list tools mcploupe":                    "write: -- mcploupe",
		"list tools a -- b":                      "one target only",
		"list tools --timout 3 -- x":             "did you mean --timeout?",
		"list tools --timeout soon -- x":         "write it as 30s",
		"list tools --protocol 2020 -- x":        "2025-11-25",
		"list tools --without smpling -- x":      "use one of sampling",
		"list tools -H A:b -- x":                 "are for a URL",
		"list tools --env-file bad.env -- x":     "bad.env:2",
		"list tools --config absent.json x":      "absent.json",
		"list tools --record a --no-record -- x": "no-record",
		"call -- x":                              "the tool's name is missing",
		"call t id=1 -- x":                       "write --arg before",
		"call t --args [1] -- x":                 "must be a JSON object",
		"call t -o absent/file -- x":             "there is no folder",
	} {
		u.Run(strings.Fields(line)...).Exits(2).Says(advice).printsExactly("")
	}
	if recorded := u.recordingFiles(); len(recorded) > 0 {
		t.Fatalf("a usage error left %v", recorded)
	}
}

func TestSettingsApplyAndTheirMistakesHaveALine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	settings := filepath.Join(u.State, "config.toml")
	silent := target(script.New(protocol.Rev20251125).On("slow").Command(t))
	u.WriteFile(settings, "timeout = \"300ms\"\ncolour = true\n")
	u.Run(on(silent, "send", "slow")...).Exits(3).Says(`config.toml:2: unknown key "colour"`, "300ms")
	u.Run(on(silent, "send", "slow", "--timeout", "0.2")...).Exits(3).Says("200ms")
	u.WriteFile(settings, "\ntheme = \"pink\"\n")
	u.Run(on(silent, "send", "slow")...).Exits(2).Says("config.toml:2: theme")
}

func TestCompletionOffersNamesAndStartsNothing(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), mirrorServer()
	u.WriteFile(".mcp.json", fmt.Sprintf(`{"mcpServers":{"orders":%s,"odd $(name)":{"command":"x"}}}`, entryFor(server.Command(t))))
	u.Run("__complete", "list", "").Exits(0).Prints("tools\n", "prompts\n")
	u.Run("__complete", "call", "typed", "o").Exits(0).Prints("orders\t").neverShows("odd")
	u.Run("__complete", "call", "--server", "").Exits(0).Prints("orders\t")
	u.Run("__complete", "or").Exits(0).Prints("orders\t")
	u.Run("__complete", "list", "tools", "--", "").Exits(0).neverShows("orders")
	u.Run("__complete", "list", "--protocol", "").Exits(0).Prints("2026-07-28\n")
	if sent := server.Received(t); len(sent) > 0 {
		t.Fatalf("completion sent %s", sent[0].Raw)
	}
	u.Run("list", "tools", "orders").Exits(0)
	u.Run("__complete", "open", "").Exits(0).Prints(filepath.Base(u.recordingFiles()[0]))
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		u.Run("completion", shell).Exits(0).Prints("mcploupe")
	}
	u.Run("--version").Exits(0).Prints("mcploupe ")
}

func TestResultsAreSafeOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hostile := resultServer(t, `{"content":[{"type":"text","text":"a\u001b[2Jb"},{"type":"image","mimeType":"image/png","data":"G1sySg=="}]}`)
	u.Open(on(hostile, "call", "t")...).WaitFor(`a\x1b[2Jb`).WaitFor("[image/png, 4 B]").WaitFor("-o FILE")
}
