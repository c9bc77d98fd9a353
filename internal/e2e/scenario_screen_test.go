package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
)

func TestTheInspectorRunsAChosenScenarioAndLeadsToItsFrames(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), scenarioServer()
	u.WriteFile("tests/shop.yaml", "steps:\n- {call: ask, answers: [{content: {yes: true}}]}\n- call: refuse\n- call: five\n")
	u.WriteFile("compose.yaml", "services: {}\n")
	s := u.OpenSized(80, 24, target(server.Command(t))...).WaitFor("echo")
	s.Press("F").WaitFor("tests/shop.yaml", "2/2").Press("enter").WaitFor("restarts the server")
	if starts := countReceived(t, server, protocol.Initialize); starts != 1 {
		t.Errorf("the server was started %d times before the user agreed", starts)
	}
	s.Press("y").WaitFor("FAIL", "1 step passed, 1 failed, 1 not run", "tests/shop.yaml:3:3", "| Error: the database is down", "7 Server", "8 Scenario")
	s.Press("enter").WaitFor("tools/call refuse", "esc goes back").Press("esc").WaitFor("1 step passed")

	u.WriteFile("tests/shop.yaml", "steps:\n- call: five\n  expcet: {}\n")
	starts := countReceived(t, server, protocol.Initialize)
	s.Press("r").WaitFor("NOT RUN", "tests/shop.yaml:3:3", "3 |   expcet")
	if now := countReceived(t, server, protocol.Initialize); now != starts {
		t.Error("a file with a mistake restarted the server")
	}
	u.WriteFile("tests/shop.yaml", "steps:\n- call: five\n")
	s.Press("r").WaitFor("PASS", "1 step passed")
}

func TestAScenarioOnTheCommandLineIsCheckedFirst(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), scenarioServer()
	u.WriteFile("s.yaml", "steps:\n- {call: echo, args: {n: '{{n}}'}, expect: {.structuredContent.arguments.n: 7}}\n")
	s := u.Open(on(target(server.Command(t)), "--scenario", "s.yaml")...).WaitFor(`s.yaml:2:26: there is no variable "n"`)
	if code := s.WaitExit(); code != 2 || len(server.Received(t)) > 0 {
		t.Errorf("it exited with %d, and the server got %d messages", code, len(server.Received(t)))
	}
	u.Open(on(target(server.Command(t)), "--scenario", "s.yaml", "--var", "n:=7")...).WaitFor("PASS")
}

func TestAScenarioHasTheServerAloneAndOnItsOwnTerms(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), scenarioServer().Tools(`{"name":"ask","inputSchema":{"type":"object"}}`)
	u.WriteFile("s.yaml", "protocol: 2025-06-18\nwithout: [sampling]\nsteps:\n- call: five\n- call: hang\n- call: five\n")
	s := u.OpenSized(120, 40, on(target(server.Command(t)), "--scenario", "s.yaml")...).WaitFor("RUNNING", "scenario 1/3")
	s.Press("R").WaitFor("A scenario is running").Press("4").WaitGone("A scenario is running").Press("c").WaitFor("A scenario is running")
	s.Press("8", "x").WaitFor("INCOMPLETE", "1 step passed, 1 unfinished, 1 not run", "The run was stopped")

	var handshakes []protocol.JSON
	eventually(t, "the user's own handshake", func() bool {
		handshakes = nil
		for _, message := range server.Received(t) {
			if message.Method.Is(protocol.Initialize) {
				handshakes = append(handshakes, message.Params)
			}
		}
		return len(handshakes) == 2
	})
	for i, revision := range []string{"2025-06-18", "2025-11-25"} {
		if got := handshakes[i]; !got.Get("protocolVersion").Is(revision) || got.Get("capabilities", "sampling").Exists() != (i == 1) {
			t.Errorf("handshake %d is %s", i+1, got)
		}
	}
	s.WaitFor("2025-11-25").WaitGone("connecting").Press("1").openItem("ask").Press("enter").WaitFor("Promote?")
}

func TestAScenarioWhoseServerDoesNotStartIsIncomplete(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), scenarioServer().AtStart(script.Stderr("Error: no such module"), script.Exit(1))
	u.WriteFile("s.yaml", "steps:\n- call: five\n")
	u.Open(on(target(server.Command(t)), "--scenario", "s.yaml")...).WaitFor("INCOMPLETE", "exited with code 1", "| Error: no such module")
}

func TestAScenariosQuestionRaisesNoDialog(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("s.yaml", "steps:\n- call: ask\n")
	answers := u.WriteFile("answers.json", `[{"content":{"yes":true}}]`)
	u.OpenSized(120, 40, on(target(scenarioServer().Command(t)), "--scenario", "s.yaml", "--answers", answers)...).WaitFor("FAIL", "has no answer for that")
}

func TestSnapshotsAreWrittenOnlyWhenAcceptedInTheInspector(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), target(scenarioServer().Command(t))
	u.WriteFile("s.yaml", "steps:\n- {call: five, snapshot: true}\n- {list: tools, snapshot: true}\n")
	s := u.Open(on(server, "--scenario", "s.yaml")...).WaitFor("FAIL", "2 steps failed", "the snapshot is missing")
	s.Press("u").WaitFor("Snapshot 1 of 2", `"call five" is new`).Press("n").WaitFor(`"list tools" is new`)
	if _, err := os.Stat(filepath.Join(u.Dir, "s.yaml.snap")); err == nil {
		t.Error("the snapshots were written unasked")
	}
	s.Press("y").WaitFor("1 step passed, 1 failed")
	if stored := u.snapshots(); !strings.Contains(stored, "list tools") || strings.Contains(stored, "call five") {
		t.Errorf("stored %s", stored)
	}
	s.Press("u").WaitFor("Snapshot 1 of 1").Press("y").WaitFor("PASS")
	u.Run(on(server, "test", "s.yaml")...).Exits(0)
}

func TestASaveRerunsTheScenarioAndThePinnedCalls(t *testing.T) {
	t.Parallel()
	pricing := func(price string) *script.Server {
		return script.New(protocol.Rev20251125).Tools(`{"name":"quote","inputSchema":{"type":"object"}}`).On("tools/call quote", script.Text(price))
	}
	u := newUser(t)
	saveServer(t, u, "src/serve.sh", pricing("costs 10"))
	u.WriteFile("s.yaml", "steps:\n- {call: quote, expect: {'.content[0].text': costs 10}}\n")
	s := u.OpenSized(120, 40, "--watch", "src", "--scenario", "s.yaml", "--", "sh", "src/serve.sh").WaitFor("PASS")
	s.Press("1").openItem("quote").Press("enter").WaitFor("costs 10").Press("p").WaitFor("Pinned")

	saveServer(t, u, "src/serve.sh", pricing("costs 12"))
	s.WaitFor("FAIL", "s.yaml:2:26: the value differs", `got:      "costs 12"`, `+ "costs 12"`)
	u.WriteFile("s.yaml", "steps:\n- {call: quote, expect: {'.content[0].text': costs 12}}\n")
	s.WaitFor("Watch · s.yaml", "PASS", "same result")
}

func TestAcceptingASnapshotIsNoSave(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	saveServer(t, u, "src/serve.sh", scenarioServer())
	u.WriteFile("src/s.yaml", "steps:\n- {call: five, snapshot: true}\n")
	s := u.OpenSized(120, 40, "--watch", "src", "--scenario", "src/s.yaml", "--", "sh", "src/serve.sh").WaitFor("the snapshot is missing", "u review")
	s.Press("u").WaitFor("is new").Press("y").WaitFor("PASS")
	// Had the snapshots counted, they would be named with this file, or have a cycle of their own in the log.
	u.WriteFile("src/z.txt", "saved")
	s.WaitFor("Watch · src/z.txt · ", "The catalog is unchanged").Press("4", "/").Type("changed").Press("enter").WaitFor("src/z.txt changed").WaitGone(".snap changed")
}

func TestKeysAreAnsweredDuringALongScenario(t *testing.T) {
	t.Parallel()
	const steps = 10_000
	u := newUser(t)
	u.WriteFile("s.yaml", "steps:\n"+strings.Repeat("- call: five\n", steps-1)+"- call: hang\n")
	s := u.Open(on(target(scenarioServer().Command(t)), "--scenario", "s.yaml")...).WaitFor(fmt.Sprint("/", steps))
	s.Press("G").WaitFor("10000 call hang").Press("g").WaitFor("Connected anew").Press("x").WaitFor("INCOMPLETE")
}

func TestARerunDoesNotPassForWantOfRoomForItsFindings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := scenarioServer().On("tools/call flood", script.Repeat(session.MaxFindingsPerRule, script.Line("not JSON")), script.Text("fine"))
	u.WriteFile("s.yaml", "steps:\n- call: flood\n")
	s := u.Open(on(target(server.Command(t)), "--scenario", "s.yaml")...).WaitFor("FAIL", "breaks a MUST")
	u.WriteFile("s.yaml", "steps:\n- call: noisy\n")
	s.Press("r").WaitFor("INCOMPLETE", "more findings of this rule than it keeps")
}
