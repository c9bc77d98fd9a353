package e2e

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// flawedSession breaks a MUST, a SHOULD and a hint.
const flawedSession = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}
{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"orders","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"put","inputSchema":{"type":"object","properties":{"v":{"properties":{"w":true}}}}},{"name":"<a>\u001b[2J","inputSchema":{"type":"object"}},{"name":"ping"}]}}
`

func TestCheckFailsOnAMustAndWithStrictOnAnything(t *testing.T) {
	u := newUser(t)
	file := u.WriteFile("flawed.jsonl", flawedSession)
	report := u.Run("check", file).Exits(1).Prints(
		"MUST   tool-input-schema (1)", "server, frame 4, /result/tools/2/inputSchema", "Fix: ",
		"/specification/2025-11-25/schema#tool", "FAIL", "1 MUST, 1 SHOULD, 1 HINT")
	if !strings.HasPrefix(report.Stdout, "MUST") || strings.Contains(report.Stdout, "\x1b") {
		t.Errorf("the worst is not first, or an escape got through:\n%s", report)
	}
	u.Run("check", file, "--ignore", "tool-input-schema").Exits(0).Prints("PASS", "1 ignored")
	u.Run("check", file, "--strict", "--ignore", "tool-input-schema,tool-name-format").Exits(1).Prints("schema-boolean")
}

func TestCheckRefusesBadUsage(t *testing.T) {
	u := newUser(t)
	u.Run("check", u.WriteFile("a.jsonl", flawedSession), "--ignore", "stdio-nois").Exits(2).Says("no rule", "stdio-noise")
	u.Run("check", "a.jsonl", "--junit", "./a.jsonl").Exits(2).Says("overwrite")
	u.Run("check").Exits(2).Says("give a recording")
	u.Run("check", "absent.jsonl").Exits(2).Says("no such file")
	u.Run("check", u.WriteFile("empty.jsonl", "")).Exits(2).Says("empty")
}

func TestCheckReportsAsJSONAndJUnit(t *testing.T) {
	u := newUser(t)
	junit := filepath.Join(t.TempDir(), "report.xml")
	report := u.Run("check", u.WriteFile("flawed.jsonl", flawedSession), "--json", "--junit", junit, "--ignore", "schema-boolean").Exits(1).JSON()
	first := report.Get("rules").List()[0]
	if report.Get("passed").Kind() != protocol.FalseKind || !first.Get("id").Is("tool-input-schema") ||
		!first.Get("findings").List()[0].Get("path").Is("/result/tools/2/inputSchema") {
		t.Errorf("got %s", report)
	}

	written, err := os.ReadFile(junit)
	must(t, err)
	var parsed struct {
		Failures []string `xml:"testsuite>testcase>failure"`
		Skipped  []string `xml:"testsuite>testcase>skipped"`
		Output   []string `xml:"testsuite>testcase>system-out"`
	}
	must(t, xml.Unmarshal(written, &parsed))
	if len(parsed.Failures) != 1 || len(parsed.Skipped) != 1 || len(parsed.Output) != 1 || !strings.Contains(parsed.Output[0], "<a>") {
		t.Errorf("got %+v", parsed)
	}
}

func TestCheckListsATargetAndCallsNothing(t *testing.T) {
	for _, revision := range protocol.Revisions() {
		u := newUser(t)
		file := filepath.Join(t.TempDir(), "session.jsonl")
		u.Run(on(u.Demo(), "check", "--strict", "--protocol", string(revision), "--record", file)...).Exits(0).Prints("no findings", string(revision))
		recording, err := os.ReadFile(file)
		must(t, err)
		if text := string(recording); strings.Contains(text, `"tools/call"`) || !strings.Contains(text, `"prompts/list"`) {
			t.Errorf("in %s, the recording is:\n%s", revision, text)
		}
	}
}

func TestCheckOfAServerThatDiesIsNoPassAndHidesItsSecrets(t *testing.T) {
	u := newUser(t)
	report := u.Run("check", "-e", "SHOP_KEY=CANARY-12345678", "--protocol", "2025-11-25", "--", "sh", "-c", `read line; echo "key $SHOP_KEY"`).
		Exits(3).Prints("stdio-noise", "[secret:SHOP_KEY]", "INCOMPLETE")
	if strings.Contains(report.String(), "key CANARY") {
		t.Errorf("the secret is in the report:\n%s", report)
	}
}

// anyAnswers meets every question. Forms are filled from their defaults and these values, or else declined.
const anyAnswers = `[
	{"kind": "sampling", "message": "weather", "tool_calls": [{"name": "get_weather", "input": {"city": "Oslo"}}]},
	{"kind": "sampling", "text": "Teal.", "always": true},
	{"kind": "form", "message": "colour", "content": {"colour": "teal"}, "always": true},
	{"kind": "form", "call": "test_elicitation_sep1034_defaults", "action": "accept"},
	{"kind": "form", "call": "test_input_required_result_elicitation", "content": {"name": "Demo"}},
	{"kind": "form", "call": "test_input_required_result_request_state", "content": {"ok": true}},
	{"kind": "form", "action": "decline", "always": true},
	{"kind": "url", "action": "decline", "always": true}
]`

// findingsOf runs a command against a target, and returns the findings in its recording as "SIDE RULE".
func (u *user) findingsOf(target []string, args ...string) (findings []string, report string) {
	u.t.Helper()
	file := filepath.Join(u.t.TempDir(), "session.jsonl")
	command := strings.Join(args, " ")
	if args[0] == "call" {
		args = append(args, "--answers", u.WriteFile("answers.json", anyAnswers), "--root", u.t.TempDir())
	}
	ran := u.Run(on(target, append(args, "--record", file, "--log-level", "debug")...)...)
	// A session proves little unless the command went as it is meant to.
	meantToFail := regexp.MustCompile(`absent|error|fail|misbehave|reconcile_payments|link_carrier`).MatchString(command)
	if ran.Code > 1 || ran.Code == 1 && !meantToFail {
		u.t.Fatalf("%s", ran)
	}
	checked := u.Run("check", file, "--json").JSON()
	if unjudged := checked.Get("unjudged"); len(unjudged.List()) > 0 {
		u.t.Errorf("%s left something unjudged: %s", command, unjudged)
	}
	for _, rule := range checked.Get("rules").Items() {
		for _, finding := range rule.Get("findings").Items() {
			findings = append(findings, finding.Get("side").Text()+" "+rule.Get("id").Text())
		}
	}
	return slices.Compact(findings), string(checked.Get("rules"))
}

const demoArguments = `{"id":1041,"query":"1041","sku":"A-17","customer":"Demo Studio","items":[{"sku":"A-17","qty":1}]}`

func TestTheDemoAndOurClientBreakNoRule(t *testing.T) {
	for _, revision := range []protocol.Revision{protocol.Rev20241105, protocol.Rev20251125, protocol.Rev20260728} {
		t.Run(string(revision), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			demo := on(u.Demo(), "--protocol", string(revision))
			for _, tool := range u.Run(on(demo, "list", "tools", "--json")...).JSON().Get("tools").Items() {
				name, args := tool.Get("name").Text(), protocol.Object()
				if tool.Get("inputSchema", "properties", "seconds") != nil {
					args = args.With("seconds", protocol.Int(1))
				}
				for _, required := range tool.Get("inputSchema", "required").Texts() {
					args = args.With(required, protocol.JSON(demoArguments).Get(required))
				}
				if name == "misbehave" {
					continue
				}
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					if findings, report := newUser(t).findingsOf(demo, "call", name, "--args", string(args)); findings != nil {
						t.Error(report)
					}
				})
			}
		})
	}
}

func TestEachMisbehaviourOfTheDemoIsOneFinding(t *testing.T) {
	u := newUser(t)
	for how, rule := range map[string]string{
		"stray_output": "stdio-noise", "invalid_json": "json-invalid", "unmatched_reply": "response-unmatched",
		"unknown_progress": "progress-unknown", "wrong_output": "tool-output-mismatch", "bad_content": "content-invalid",
	} {
		if findings, report := u.findingsOf(u.Demo(), "call", "misbehave", "--arg", "how="+how); !slices.Equal(findings, []string{"server " + rule}) {
			t.Errorf("%s: %s", how, report)
		}
	}
}

func TestCheckPrintsARecordedRevisionAsText(t *testing.T) {
	u := newUser(t)
	u.Run("check", u.WriteFile("odd.jsonl", `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099\u001b[2J"}}}
{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}
`)).Prints(`(2099\x1b[2J, `)
}

func TestADeclaredListThatIsNotServedFailsLiveAndRecorded(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).Tools().On("tools/list", script.Error(protocol.CodeMethodNotFound, "no")).Command(t))
	u.Run(on(server, "check", "--record", "refused.jsonl")...).Exits(1).Prints("FAIL", "list-refused", "server/tools#capabilities")
	u.Run("check", "refused.jsonl").Exits(1).Prints("FAIL", "list-refused")
}

func TestCallReportsOnlyTheFindingsAboutItsCall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := target(script.New(protocol.Rev20251125).AtStart(script.Line("banner")).
		Tools(`{"name":"flawed"}`, `{"name":"sound","inputSchema":{"type":"object"}}`, `{"name":"odd","inputSchema":{"type":"object"}}`).
		On("tools/call flawed", script.Text("ok")).On("tools/call sound", script.Text("ok")).On("tools/call odd", script.Result(`{"content":[],"isError":0}`)).
		On("tools/call fatal", script.Exit(1)).Command(t))
	u.Run(on(server, "call", "sound")...).Exits(0).neverShows("finding")
	u.Run(on(server, "call", "flawed")...).Exits(0).Says("finding tool-input-schema").neverShows("stdio-noise")
	u.Run(on(server, "call", "odd")...).Exits(0).Says("finding message-shape", "/result/isError").neverShows("tool-input-schema")
	u.Run(on(server, "call", "fatal")...).Exits(3).Says("finding stdio-noise").neverShows("tool-input-schema")
	u.Run(on(server, "call", "sound", "-v")...).Exits(0).Says("finding stdio-noise", "finding tool-input-schema")
}
