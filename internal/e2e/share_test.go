package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

const loginTool = `{"name":"login","inputSchema":{"type":"object","required":["password"],"properties":{"password":{"type":"string","pattern":"^CANARY","maxLength":12,"description":"The password: eight letters"},"key":{"type":"string","enum":["customer"]}}}}`

// leakySession records a server that repeats credentials wherever it can.
func leakySession(u *user) string {
	held := protocol.String(`{"session":{"access_token":"CANARY-4","note":"was CANARY-1"},"pin":"4321"}`)
	server := script.New(protocol.Rev20251125).Tools(loginTool).
		AtStart(script.Stderr("will hand out CANARY-4"), script.Stderr("reading "+u.Home+"/shop.toml with CANARY-2 and CANARY-3")).
		On("tools/call login", script.Stderr("DB_PASSWORD=CANARY-5 using ghp_CANARYabcdefghijklmnop0123456789"),
			script.Result(`{"content":[{"type":"text","text":`+string(held)+`},{"type":"resource_link","name":"n","uri":"file://`+u.Home+`/a.txt"}]}`))
	dialer := transport.Stdio{Command: append(server.Command(u.t), "--api-token", "CANARY-2"), Env: []string{"SHOP_KEY=CANARY-3"}}
	return u.Record(dialer, protocol.Rev20251125, "", callOf("login", `{"password":"CANARY-1","key":"customer"}`))
}

func TestSharingMasksEverySecretAndNothingElse(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	source := leakySession(u)
	before := u.Read(source)
	for _, name := range []string{"report.jsonl", "issue.md"} {
		said := u.Run("share", source, "-o", name).Exits(0).Says("masked 7 values").Stderr
		holdsNone(t, name, u.Read(name)+said, "CANARY-", "ghp_", u.Home, `\"4321`)
	}
	for _, kept := range []string{loginTool, `"key":"customer"`, `"progressToken":3`, "will hand out [secret:access_token]"} {
		if !strings.Contains(u.Read("report.jsonl"), kept) {
			t.Errorf("the report lacks %s:\n%s", kept, u.Read("report.jsonl"))
		}
	}
	if before, after := u.Findings(source), u.Findings("report.jsonl"); before != after {
		t.Errorf("the findings were %q, and are now %q", before, after)
	}
	u.Run("share", "report.jsonl", "-o", "-").Exits(0).Says("nothing more to mask")
	holdsNone(t, "the report", u.Run("share", source, "-o", "-", "--redact", "shop.toml", "--redact", `re:hand \w+`).Exits(0).Stdout, "shop.toml", "hand out")

	u.Run("share", source, "-o", filepath.Base(source), "--force").Exits(2).Says("never changed")
	u.Run("share", source, "-o", "issue.md").Exits(2).Says("--force")
	u.Run("share", source, "-o", "x.jsonl", "--call", "99").Exits(2).Says("no call with the id 99")
	u.Run("share", source, "-o", "x.jsonl", "--redact", "re:(").Exits(2).Says("regexp")
	if u.Read(source) != before || isThere(filepath.Join(u.Dir, "x.jsonl")) {
		t.Error("a refused share wrote something")
	}
}

func TestAnExcerptHasAllThatItsCallNeeds(t *testing.T) {
	forEachEra(t, func(t *testing.T, u *user, revision protocol.Revision) {
		server := httptest.NewServer(demo.Handler(demo.Options{}))
		defer server.Close()
		header := http.Header{"X-Api-Key": {"CANARY-1"}}
		source := u.RecordTour(transport.HTTP{URL: server.URL + "/mcp?token=CANARY-2", Header: header}, revision)
		for _, tool := range []string{"return_item", "restock"} {
			u.Run("share", source, "--filter", "tool:"+tool, "-o", "part.jsonl", "--force").Exits(0).Says("left out")
			logged := u.Run("log", "part.jsonl").Exits(0).Prints("tools/list", "tools/call "+tool, "POST", "left out")
			holdsNone(t, "the excerpt", logged.Stdout+logged.Stderr+u.Read("part.jsonl"), "CANARY", "tools/call get_order", "resources/read", "missing from")
			if findings := u.Findings("part.jsonl"); findings != "" {
				t.Errorf("the excerpt of %s has findings: %s", tool, findings)
			}
			u.Run(on(u.Demo(), "replay", "part.jsonl", "--yes")...).Exits(0).Prints("3 same, 0 different")
		}
	})
}

func TestNotesTravelWithTheirFrames(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	source := u.Record(stdioOf(u.Demo()[1:]), protocol.Latest, "", callOf("get_order", `{"id":1041}`), callOf("list_orders", `{}`))
	recorded := u.Read(source)
	for line := range strings.Lines(recorded) {
		if name := protocol.JSON(line).Get("msg", "params", "name"); name != nil {
			recorded += fmt.Sprintf(`{"t":"2099-01-01T00:00:00Z","from":"client","conn":1,"event":{"type":"note","on":%s,"text":"about %s"}}`+"\n", protocol.JSON(line).Get("t"), name.Text())
		}
	}
	u.WriteFile(source, recorded)
	shared := u.Run("share", source, "--filter", "tool:get_order", "-o", "-", "--markdown").Exits(0).Prints("### Notes", "`about get_order`")
	holdsNone(t, "the excerpt", shared.Stdout, "about list_orders")
}

func TestSharingFromTheInspector(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.OpenSized(80, 24, "open", leakySession(u)).WaitFor("login").Press("G", "S").WaitFor("Share a bug report", "masked 7 values", `{"mcploupe":1`)
	s.Resize(3, 2).Resize(20, 6).Resize(80, 24).WaitFor("masked 7 values")
	s.Press("m").Type("shop.toml").Press("enter").WaitFor("masked 8 values")
	s.Press("f").WaitFor("## MCP session report").Press("y")
	holdsNone(t, "the clipboard", s.WaitClipboard("sequenceDiagram"), "CANARY-", "shop.toml")
	s.Press("f").WaitFor("steps:").Press("f").WaitFor(`{"mcploupe":1`).Press("enter").WaitFor("mcp-report-").Press("ctrl+u").Type("session.jsonl").Press("enter").WaitFor("never")
	s.Press("ctrl+u").Type("out.jsonl").Press("enter").WaitFor("Saved the report as out.jsonl")
	holdsNone(t, "the file", u.Read("out.jsonl"), "CANARY-", "shop.toml")
}

func TestALiveSessionIsSharedWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := script.New(protocol.Rev20251125).Tools(`{"name":"whoami","inputSchema":{"type":"object"}}`).On("tools/call whoami", script.Text("you are CANARY-1"))
	s := u.Open(on(target(server.Command(t)), "-e", "SHOP_KEY=CANARY-1")...).WaitFor("whoami").Press("enter", "enter").WaitFor("you are CANARY-1")
	s.Press("S").WaitFor("only whoami").Press("tab").WaitFor("[only whoami]", "masked").Press("y")
	holdsNone(t, "the clipboard", s.WaitClipboard("you are [secret:SHOP_KEY]"), "CANARY")
}
