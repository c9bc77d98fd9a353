package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

const confirmForm = `{"message":"Promote?","requestedSchema":{"type":"object","properties":{"yes":{"type":"boolean"}},"required":["yes"]}}`

// scenarioServer is a server with a tool for each way in which a step can go.
func scenarioServer() *script.Server {
	return script.New(protocol.Rev20251125).
		Tools(`{"name":"echo","inputSchema":{"type":"object"}}`).
		On("tools/call echo", script.Result(`{"content":[],"structuredContent":$params}`)).
		On("tools/call five", script.Text("5")).
		On("tools/call refuse", script.Stderr("Error: the database is down"), script.Error(-32603, "Internal error")).
		On("tools/call crash", script.Exit(9)).
		On("tools/call hang").
		On("tools/call noisy", script.Line("not JSON"), script.Text("fine")).
		On("tools/call first", script.Await("ping"), script.Text("first")).
		On("tools/call ask", script.Ask("1", protocol.Elicit, confirmForm), script.Result(`{"content":[],"structuredContent":$answer}`))
}

// Test runs one scenario of these steps.
func (u *user) Test(server []string, steps string, flags ...string) outcome {
	u.WriteFile("s.yaml", "steps:\n"+steps)
	return u.Run(on(server, append([]string{"test", "s.yaml"}, flags...)...)...)
}

func (u *user) snapshots() string {
	stored, _ := os.ReadFile(filepath.Join(u.Dir, "s.yaml.snap"))
	return string(stored)
}

func TestScenarioPassesEveryKindOfStep(t *testing.T) {
	t.Parallel()
	newUser(t).Test(target(scenarioServer().Command(t)), `
- call: echo
  args: {big: 9007199254740993, given: "{{n}}"}
  meta: {trace: "t-{{n}}"}
  capture: {big: .structuredContent.arguments.big}
  expect: {.structuredContent._meta.trace: t-1.10, .structuredContent.arguments.given: 1.1}
- call: echo
  args: {again: "{{big}}"}
  expect:
    .structuredContent.arguments: {again: 9007199254740993}
    .structuredContent.arguments | map(. - $big): [0]
- call: ask
  answers: [{content: {yes: true}}, {action: decline, always: true}]
  asked: {"map(.message)": ["Promote?"]}
  expect: {.structuredContent.result.content.yes: true}
- {call: refuse, fails: true, expect: {.error.code: -32603}}
- {call: crash, fails: crash}
- {call: hang, fails: timeout, timeout: 20ms}
- restart: true
- together: [{call: first}, {send: ping}]
- {list: tools, expect: {".tools[0].name": echo}}
`, "--var", "n:=1.10").Exits(0).Prints("PASS s.yaml (2025-11-25): 10 steps passed")
}

func TestScenarioFailsForEachReason(t *testing.T) {
	t.Parallel()
	server := target(scenarioServer().Command(t))
	for step, want := range map[string]string{
		`{call: five, expect: {".content[0].text": 5}}`:                 "s.yaml:2:25: a number was expected, but it is text",
		`{call: five, expect: {"empty": []}}`:                           "the query gives no result",
		`{call: five, expect: {"1, 2": [1, 2]}}`:                        "the query gives 2 results",
		`{call: five, expect: {.content.a: 1}}`:                         "the query fails: expected an object",
		`{call: five, capture: {a: .id}}`:                               "nothing to capture as a",
		`{call: five, fails: true}`:                                     "an error was expected, but it succeeded",
		`{call: five, answers: [{text: a}]}`:                            "s.yaml:2:26: the server never asked for this answer",
		`{call: crash, fails: true}`:                                    "an error was expected, but the server exited with code 9",
		`{call: hang, timeout: 20ms}`:                                   "did not end within its timeout of 20ms",
		`{call: ask}`:                                                   "the step has no answer for that",
		`{call: ask, answers: [{content: {yes: 1}}]}`:                   "answer 1 does not fit the question",
		`{call: ask, answers: [{action: decline}], asked: {length: 2}}`: "expected: 2",
	} {
		newUser(t).Test(server, "- "+step+"\n- call: five\n").Exits(1).Prints(want, "1 step failed, 1 not run")
	}
	newUser(t).Test(server, "- {call: hang, fails: timeout}\ntimeout: 1s").Exits(1).Prints("the scenario did not end within its timeout of 1s")
}

func TestScenarioFailureHasItsStderrAndRecordingInEveryForm(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), target(scenarioServer().Command(t))
	const steps = "- call: five\n- call: refuse\n- call: five\n"
	u.Test(server, steps, "--record", "r.jsonl").Exits(1).Prints("s.yaml:3:3: the server answered with error -32603", "| Error: the database is down", "mcploupe open ", "r.jsonl")
	u.Run("log", "r.jsonl").Exits(0).Prints("s.yaml:3:3")
	u.Test(server, steps, "--junit", "-").Exits(1).Prints(`tests="4" failures="1" errors="0" skipped="1"`, `name="call five #2"`, "the database is down")
	report := u.Test(server, steps, "--json").Exits(1).JSON()
	if step := report.Get("runs").List()[0].Get("steps").List()[2]; !report.Get("verdict").Is("FAIL") || !step.Get("status").Is("failed") || step.Get("stderr") == nil {
		t.Errorf("got %s", report)
	}
}

func TestScenarioGoesOnAfterABrokenMust(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), target(scenarioServer().Command(t))
	const steps = "- call: five\n- call: noisy\n- call: five\n"
	report := u.Test(server, steps, "--json").Exits(1).JSON()
	results := report.Get("runs").List()[0].Get("steps").List()
	if !results[1].Get("status").Is("passed") || !results[2].Get("status").Is("failed") || !results[3].Get("status").Is("passed") {
		t.Fatalf("got %s", report)
	}
	u.Test(server, steps+"allow: "+results[2].Get("failures").List()[0].Get("rule").Text()).Exits(0)
	u.Test(target(script.New(protocol.Rev20251125).Tools(`{"name":"bare"}`).Command(t)), "- send: ping").Exits(1).Prints("failed: connect", "tool-input-schema")
}

func TestScenarioThatIsNotWhollyJudgedIsIncomplete(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	outside := script.New(protocol.Rev20251125).
		Tools(`{"name":"a","inputSchema":{"type":"object"},"outputSchema":{"type":"object","$ref":"other.json"}}`).
		On("tools/call a", script.Result(`{"content":[],"structuredContent":{}}`))
	u.Test(target(outside.Command(t)), "- call: a").Exits(3).Prints("INCOMPLETE", "schema-unchecked")
	broken := script.New(protocol.Rev20251125).AtStart(script.Stderr("no such module"), script.Exit(1))
	u.Test(target(broken.Command(t)), "- call: a").Exits(3).Prints("INCOMPLETE", "no such module")
}

func TestScenarioMistakesStopEverything(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), scenarioServer()
	command := target(server.Command(t))
	u.WriteFile("empty/notes.txt", "")
	u.WriteFile("tests/a.yaml", "steps: [{call: five}]")
	u.WriteFile("tests/deep/b.YML", "steps: [{cal: five}]")
	u.Run(on(command, "test", "tests")...).Exits(2).Says("b.YML:1:10:", "did you mean call?")
	u.Run(on(command, "test", "empty")...).Exits(2).Says("no scenario in empty")
	u.Run(on(command, "test", "tests/a.yaml", "--protocol", "2025-11-25,2025-06-18", "--record", "r.jsonl")...).Exits(2).Says("2 runs")
	u.Run(on(command, "test", "tests/a.yaml", "--junit", "tests/a.yaml")...).Exits(2).Says("would overwrite")
	u.Run(on(command, "test", "tests/a.yaml", "--timeout", "soon")...).Exits(2).Says("--timeout")
	u.WriteFile("more/c.yaml", "steps: [{call: five}]")
	u.Run("test", "tests/a.yaml", "more").Exits(2).Says("no server is given")
	if received := server.Received(t); len(received) > 0 {
		t.Errorf("the server got %s", received[0].Raw)
	}
	u.Run("test", "--schema").Exits(0).Prints(`"mcploupe scenario"`)
}

func TestScenarioSnapshotsAreWrittenOnlyOnRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	making := func(id, state string) []string {
		return target(scenarioServer().On("tools/call make", script.Result(`{"content":[],"structuredContent":{"id":"`+id+`","at":"`+id+`0","state":"`+state+`"}}`)).Command(t))
	}
	const steps = "- {call: make, capture: {id: .structuredContent.id}, snapshot: {ignore: ['**.at']}}\n"
	u.Test(making("ord_one", "new"), steps).Exits(1).Prints("the snapshot is missing", "--update")
	if u.snapshots() != "" {
		t.Fatal("it was written unasked")
	}
	u.Test(making("ord_one", "new"), steps+"- {call: five, snapshot: true}", "--update").Exits(0).Says("updated 2 snapshots")
	u.Test(making("ord_two", "new"), "- call: echo\n"+steps).Exits(0)
	u.Test(making("ord_two", "paid"), steps+"- call: five").Exits(1).Prints("at .structuredContent.state", `+ "paid"`, "1 step passed, 1 failed")
	u.Test(making("ord_two", "new"), steps+"- call: refuse", "--update").Exits(1)
	if !strings.Contains(u.snapshots(), "call five") {
		t.Error("an entry was dropped after a run that was cut short")
	}
	u.Test(making("ord_two", "new"), steps, "--update").Exits(0)
	if stored := u.snapshots(); strings.Contains(stored, "call five") || !strings.Contains(stored, `"{{id}}"`) {
		t.Errorf("got %s", stored)
	}
	u.WriteFile("s.yaml.snap", "{\n<<<<<<< HEAD\n")
	u.Test(making("ord_two", "new"), steps, "--update").Exits(2).Says("s.yaml.snap:2:1: not valid JSON")
}

func TestScenarioSnapshotServesAllRevisionsThatAgree(t *testing.T) {
	t.Parallel()
	u, both := newUser(t), []string{"--protocol", "2026-07-28", "--protocol", "2025-11-25", "--jobs", "2"}
	const steps = "- {call: get_order, args: {id: 1041}, snapshot: true}\n- {name: era, call: get_order, args: {id: 1041}, snapshot: {query: .resultType}}\n"
	u.Test(u.Demo(), steps, append(both, "--update")...).Exits(0)
	if stored := u.snapshots(); strings.Count(stored, " @20") != 1 || !strings.Contains(stored, `"era @2025-11-25": null`) {
		t.Errorf("got %s", stored)
	}
	u.Test(u.Demo(), steps, both...).Exits(0).Prints("PASS s.yaml (2026-07-28)", "PASS s.yaml (2025-11-25)", "PASS 2 runs")
}

func TestScenarioUpdateAsksAboutEachChangeAtATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("s.yaml", "steps:\n- {name: kept, call: five, snapshot: true}\n- {name: spurned, call: five, snapshot: true}\n")
	s := u.Open(on(target(scenarioServer().Command(t)), "test", "s.yaml", "--update")...)
	s.WaitFor(`"kept" is new`, "Accept?").Type("y").Press("enter")
	s.WaitUntil("the second question", func(screen string) bool { return strings.Count(screen, "Accept?") == 2 }).Type("n").Press("enter")
	s.WaitFor("1 step passed, 1 failed")
	if code, stored := s.WaitExit(), u.snapshots(); code != 1 || !strings.Contains(stored, "kept") || strings.Contains(stored, "spurned") {
		t.Errorf("exit %d, with %s", code, stored)
	}
}

func TestScenarioShowsProgressAndReportsWhenInterrupted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("a.yaml", "steps: [{call: five}, {call: hang, fails: true}]")
	u.WriteFile("b.yaml", "steps: [{call: five}]")
	s := u.Open(on(target(scenarioServer().Command(t)), "test", ".")...)
	s.WaitFor("[2/3] a.yaml: call hang").Signal(os.Interrupt).WaitFor("INCOMPLETE 2 of 2 runs: 1 step passed, 1 unfinished, 1 not run")
	if code := s.WaitExit(); code != 130 {
		t.Errorf("exit %d", code)
	}
}

func TestScenarioMasksASecretVariableEverywhere(t *testing.T) {
	t.Parallel()
	const secret = "Zq81xLw0pVt7RrYe2MnB4kHs6DfG9aJc"
	u, server := newUser(t), target(scenarioServer().Command(t))
	const steps = `
- {call: echo, args: {a: "{{API_KEY}}", b: "x{{API_KEY}}x"}, snapshot: {query: .structuredContent.arguments}}
- call: echo
  args: {a: "{{API_KEY}}"}
  expect: {.structuredContent.arguments.a: "{{API_KEY}}!", .structuredContent.arguments.a.b: 1}
`
	all := u.Test(server, steps, "--var", "API_KEY="+secret, "--update", "--record", "r.jsonl").Exits(1).Prints("[secret:API_KEY]").String()
	all += u.Test(server, steps, "--var", "API_KEY="+secret, "--json", "--junit", "r.xml").Exits(1).String()
	all = strings.ReplaceAll(all, "API_KEY="+secret, "") // as the command line is quoted
	for _, name := range []string{"r.jsonl", "r.xml", "s.yaml.snap"} {
		content, err := os.ReadFile(filepath.Join(u.Dir, name))
		must(t, err)
		all += string(content)
	}
	if strings.Contains(all, secret[:8]) {
		t.Errorf("got %s", all)
	}
}
