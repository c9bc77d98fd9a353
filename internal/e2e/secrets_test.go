package e2e

import (
	"net/http/httptest"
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
	s := u.OpenSized(160, 40, "-H", "x-shop: CANARY-header", "-H", "x-team: CANARY", server.URL+"/mcp?api_key=CANARY-query")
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
