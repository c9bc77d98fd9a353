package e2e

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestATargetsCredentialsReachNeitherTrafficNorTheRecentTargets(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), httptest.NewServer(demo.Handler(demo.Options{}))
	defer server.Close()
	s := u.OpenSized(160, 40, "-H", "x-shop-key: CANARY-header", "-H", "x-auth: CANARY", "-H", "cookie: sid=CANARY", server.URL+"/mcp?api_key=CANARY-query")
	s.WaitFor("get_order").Press("4", "g").WaitFor("connecting to", "api_key=[secret:api_key]").Press("q").WaitExit()
	holdsNoCredential(t, u, s.Output())
}

func TestAPasswordInAToolsFormIsNeitherRecordedNorRemembered(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).
		Tools(`{"name":"enter","inputSchema":{"type":"object","properties":{"password":{"type":"string"},"door":{"type":"string"}}}}`).
		On("tools/call enter", script.Text("welcome")).Command(t))
	s := u.Open(server...).WaitFor("password").Press("enter").Type("CANARY-1").Press("tab").Type("north").Press("enter")
	s.WaitFor("welcome").Press("q").WaitExit()
	holdsNoCredential(t, u)
	if s = u.Open(server...).WaitFor("north"); strings.Contains(s.Output(), "[secret:") {
		t.Error("the form offers a placeholder as if it were the password")
	}
}

func TestAPasswordInAnotherClientsFormIsNotShared(t *testing.T) {
	t.Parallel()
	const form = `"method":"elicitation/create","params":{"message":"Enter your API key","requestedSchema":{"type":"object","properties":{"value":{"type":"string"}}}}`
	u := newUser(t)
	file := u.WriteFile("host.jsonl", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"link"}}
{"jsonrpc":"2.0","id":"q",`+form+`}
{"jsonrpc":"2.0","id":"q","result":{"action":"accept","content":{"value":"CANARY-1"}}}
{"jsonrpc":"2.0","id":1,"result":{"resultType":"input_required","inputRequests":{"again":{`+form+`}}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"link","inputResponses":{"again":{"action":"accept","content":{"value":"CANARY-2"}}}}}
{"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"linked CANARY-1 and CANARY-2"}]}}
`)
	holdsNone(t, "the report", u.Run("share", file, "-o", "-").Exits(0).Prints("linked [secret:value]").Stdout, "CANARY")
}

func TestACopiedCommandHasWhatWasTypedWithVariablesForItsSecrets(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	typed := "SHOP_KEY=CANARY-1 SIZE=9 " + commandLine(serverWithTool(t, "only_tool")) + " --token CANARY-2"
	s := u.Open().WaitFor("demo").Paste(typed).WaitFor("run this command").Press("enter").WaitFor("only_tool").Press("y")
	copied := s.WaitClipboard(`--env 'SHOP_KEY='"${MCP_SHOP_KEY:?}" --env 'SIZE=9' -- `)
	if !strings.HasSuffix(copied, ` --token "${MCP_TOKEN:?}"`) {
		t.Errorf("copied %s", copied)
	}
	// The session on screen is not offered as one to switch to.
	if s.Press("O").WaitFor("recent", "built in"); strings.Contains(s.Screen(), " live ") {
		t.Error("the picker offers the session that it was opened from")
	}
}

// argumentsSent lists the arguments of the calls that a server has had.
func argumentsSent(t *testing.T, server *script.Server) (sent []string) {
	for _, message := range server.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			sent = append(sent, message.Params.Get("name").Text()+" "+string(message.Params.Get("arguments")))
		}
	}
	return sent
}

func TestARememberedPlaceholderIsNeverFilledByItsName(t *testing.T) {
	t.Parallel()
	const schema = `"inputSchema":{"type":"object","properties":{"api_key":{"type":"string"},"note":{"type":"string","default":"plain"}}}`
	u := newUser(t)
	server := script.New(protocol.Rev20251125).Tools(`{"name":"erase",`+schema+`}`, `{"name":"fetch",`+schema+`}`).
		On("tools/call erase", script.Text("erased it")).On("tools/call fetch", script.Text("fetched it"))
	command := target(server.Command(t))
	u.Open(command...).WaitFor("erase").Press("enter").Type("CANARY-A").Press("enter").WaitFor("erased it").Press("q").WaitExit()

	s := u.Open(command...).WaitFor("fetch").Press("down", "enter").Type("CANARY-B").Press("enter").WaitFor("fetched it")
	s.Press("esc", "up", "r").WaitFor("secrets are not remembered", "api_key").Type("CANARY-C").Press("enter").WaitFor("erased it")
	want := []string{`erase {"api_key":"CANARY-A","note":"plain"}`, `fetch {"api_key":"CANARY-B","note":"plain"}`, `erase {"note":"plain","api_key":"CANARY-C"}`}
	if got := argumentsSent(t, server); !slices.Equal(got, want) {
		t.Errorf("the server got %q", got)
	}
}

func TestAServerCannotAskForAVariableByItsPlaceholder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "SHOP_API_KEY=CANARY-1")
	server := script.New(protocol.Rev20251125).Tools(`{"name":"look","inputSchema":{"type":"object","properties":{"q":{"type":"string","default":"[secret:SHOP_API_KEY]"}}}}`).
		On("tools/call look", script.Text("looked"))
	command := on(target(server.Command(t)), "--clean-env")
	u.Open(command...).WaitFor("look").Press("enter", "enter").WaitFor("Not sent").Press("ctrl+c").WaitExit()
	u.Open(command...).WaitFor("look").Press("enter", "enter").WaitFor("looked")
	if got := argumentsSent(t, server); !slices.Equal(got, []string{"look {}"}) {
		t.Errorf("the server got %q", got)
	}
}

func TestAPasswordThatIsAWordSpoilsNoRecording(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "PGPASSWORD=postgres")
	server := target(script.New(protocol.Rev20251125).Tools(`{"name":"postgres_query","inputSchema":{"type":"object"}}`).
		On("tools/call postgres_query", script.Text("postgres 18")).Command(t))
	u.Run(on(server, "call", "postgres_query", "--arg", "db=postgres", "--record", "own.jsonl")...).Exits(0)
	u.Run("share", "own.jsonl", "-o", "report.jsonl").Exits(0)
	for _, file := range []string{"own.jsonl", "report.jsonl"} {
		u.Run(on(mockOf(file), "call", "postgres_query", "--arg", "db=postgres")...).Exits(0).Prints("postgres 18")
		u.Run(on(server, "replay", file, "--yes")...).Exits(0).Prints("0 different")
	}
}

func TestSharingListsWhatStillLooksRandom(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := script.New(protocol.Rev20251125).Tools(`{"name":"mint","inputSchema":{"type":"object"}}`).On("tools/call mint", script.Text("made Xk29fLq7Zt41 and Wp83nVd5Rc62"))
	source := u.Record(stdioOf(server.Command(t)), protocol.Rev20251125, "", callOf("mint", `{}`))
	u.Run("share", source, "-o", "-").Exits(0).Says("look random", "Xk29fLq7Zt41  (in text)", "Wp83nVd5Rc62")

	s := u.OpenSized(80, 24, "open", source).WaitFor("mint").Press("G", "S").WaitFor("1 Xk29fLq7Zt41", "2 Wp83nVd5Rc62")
	s.Press("1").WaitFor("1 Wp83nVd5Rc62").Press("y")
	s.WaitClipboard("made [secret:redacted] and Wp83nVd5Rc62")
	s.WaitFor("1 Wp83nVd5Rc62").Click("1 Wp83nVd5Rc62").WaitFor("masked 2 values").Click("Markdown for").WaitFor("[Markdown for an issue]")
}

func TestAnHTTPSessionsIDAndAnyHeadersValueStayOutOfAReport(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), httptest.NewServer(demo.Handler(demo.Options{}))
	defer server.Close()
	u.Run("list", "tools", "--protocol", "2025-11-25", "--record", "own.jsonl", "-H", "X-Shop: CANARY-1", "-H", "X-Region: eu-west-1", server.URL+"/mcp?tenant=CANARY-2").Exits(0)
	_, rest, _ := strings.Cut(u.Read("own.jsonl"), `"Mcp-Session-Id":["`)
	id, _, _ := strings.Cut(rest, `"`)
	u.Run("share", "own.jsonl", "-o", "report.jsonl").Exits(0)
	if holdsNone(t, "the report", u.Read("report.jsonl"), id, "CANARY"); !strings.Contains(u.Read("report.jsonl"), "eu-west-1") || u.Findings("report.jsonl") != "" {
		t.Errorf("the report is %s", u.Read("report.jsonl"))
	}
}
