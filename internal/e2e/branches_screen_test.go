package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// openDemoTree searches book_delivery, and leaves the cursor on its planted bug.
func openDemoTree(u *user, columns, rows int) *screen {
	s := u.OpenSized(columns, rows, "demo").WaitFor("list_orders").Press("/").Type("book_delivery").WaitFor("Book delivery").Press("esc").WaitGone("esc done")
	return s.Press("D").WaitFor("not read-only", "up to 200 real calls").Press("y").WaitFor("FAIL", "2 loop", "by=courier > decline x8")
}

// saveShared saves what the share dialog previews, and returns it.
func (s *screen) saveShared(u *user, name string) string {
	u.t.Helper()
	s.WaitFor("Goes").Press("enter").WaitFor("never replaced").Press("ctrl+u").Type(name).Press("enter").WaitFor("Saved the", name)
	saved, err := os.ReadFile(filepath.Join(u.Dir, name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(saved)
}

// askingServer has a read-only tool that asks one question, and then takes some steps whatever the answer.
func askingServer(then ...script.Step) *script.Server {
	ask := script.Ask(`"q"`, protocol.Elicit, `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`)
	return script.New(protocol.Rev20251125).
		Tools(`{"name":"ask","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"who":{"type":"string","minLength":1}},"required":["who"]}}`).
		On("tools/call ask", append([]script.Step{ask}, then...)...)
}

// tryAsk fills in the form of askingServer's tool, and waits for the question whether to search it.
func (s *screen) tryAsk() *screen {
	return s.WaitFor("who").Press("D").WaitFor("do not fit the schema").Type("ada").Press("alt+e").WaitFor("up to 200 real calls", `{"who":"ada"}`).WaitGone("not read-only")
}

func TestTheTreeLeadsFromALeafToItsResultAndFrames(t *testing.T) {
	t.Parallel()
	s := openDemoTree(newUser(t), 80, 24).WaitFor("How should the order travel?", "by=courier → form: When should the courier come?", "9 Branches")
	s.Press("up").WaitFor("by=courier > at=evening").Press("enter").WaitFor("esc back").Press("v").WaitFor(`"text": "Booked for a courier, evening."`)
	s.Press("esc").WaitFor("t frames").Press("t").WaitFor("tools/call book_delivery", "esc goes back").Press("esc").WaitFor("by=courier > at=evening")
	s.Press("up", "up", "space").WaitFor("hidden").WaitGone("at=noon").Press("n").WaitFor("by=courier > decline x8", "at=noon")
	s.squeeze("FAIL")
}

func TestNoBranchIsTriedUnaskedAndTheFormsArgumentsAreUsed(t *testing.T) {
	t.Parallel()
	server := askingServer(script.Stderr("Error: out of cheese"), script.Exit(3))
	s := newUser(t).OpenSized(160, 45, target(server.Command(t))...).tryAsk().Press("enter").WaitGone("real calls")
	if calls := countReceived(t, server, protocol.CallTool); calls != 0 {
		t.Errorf("%d calls were made before the user agreed", calls)
	}
	s.Press("alt+e").WaitFor("real calls").Press("y").WaitFor("FAIL", "crash", "exited with code 3", "│ Error: out of cheese")
	for _, message := range server.Received(t) {
		if message.Method.Is(protocol.CallTool) && !message.Params.Get("arguments", "who").Is("ada") {
			t.Errorf("a branch sent %s", message.Params)
		}
	}
	s.Press("enter").WaitFor("esc back", "out of cheese")
}

func TestASearchIsStoppedWithWhatItHas(t *testing.T) {
	t.Parallel()
	server := askingServer(script.Text("done")).On("tools/call ask")
	s := newUser(t).OpenSized(120, 40, target(server.Command(t))...).tryAsk().Press("y").WaitFor("RUNNING", "form: Sure?", "done", "branches 1")
	s.Press("R").WaitFor("The Branches pane is using the server").Press("x").WaitFor("INCOMPLETE", "1 ok", "untried", "the search was stopped")

	// A call in Traffic starts one too, and quitting does not wait for its hang.
	s.Press("g", "down", "down", "t").WaitFor("esc goes back").Press("D").WaitFor("real calls").Press("y").WaitFor("RUNNING", "branches 1").Press("q")
	if code := s.WaitExit(); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}

func TestTakingOverGivesThePathsAnswersAndThenAsksTheUser(t *testing.T) {
	t.Parallel()
	s := openDemoTree(newUser(t), 120, 50)
	s.Press("a").WaitFor("Take over at").Press("enter").WaitFor("When should the courier come?", formReady).WaitGone("Your earlier answer")
	s.Press("ctrl+k").WaitGone(formReady).Press("esc").WaitFor("FAIL")

	// The second loop is in the other era, which takes a connection of its own.
	s.Press("n").WaitFor("2025-11-25, frames").Press("a").WaitFor("Take over at").Press("enter").WaitFor("made in 2025-11-25").Press("y")
	s.WaitFor("When should the courier come?", formReady, "stdio · 2025-11-25").Press("ctrl+k").WaitFor("stdio · 2026-07-28")
}

func TestALeafIsSharedAndSavedAsATestThatRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := openDemoTree(u, 120, 50)
	u.Run("share", "-o", "all.yaml").Exits(2).Says("calls of a search of branches")
	s.Press("s").saveShared(u, "bug.yaml")
	u.Run(on(u.Demo(), "test", "bug.yaml")...).Exits(1).Prints("When should the courier come?")
	if report := s.Press("S").saveShared(u, "bug.jsonl"); !strings.Contains(report, `"decline"`) || strings.Contains(report, "Booked for") {
		t.Errorf("the report is not of the one branch:\n%s", report)
	}

	if tree := s.Press("s").WaitFor("1 step").Press("tab").WaitFor("14 steps").saveShared(u, "tree.yaml"); !strings.Contains(tree, "Booked for pickup.") {
		t.Errorf("the tree's scenario expects too little:\n%s", tree)
	}
	s.Press("G", "up").WaitFor("2025-11-25, without elicitation")
	if leaf := s.Press("s").saveShared(u, "leaf.yaml"); !strings.Contains(leaf, `protocol: "2025-11-25"`) || !strings.Contains(leaf, "without: [elicitation]") {
		t.Errorf("the scenario does not connect as the branch did:\n%s", leaf)
	}
	u.Run(on(u.Demo(), "test", "leaf.yaml")...).Exits(0)
}

func TestASavedTreeLacksTheAnswersThatNoRuleGives(t *testing.T) {
	t.Parallel()
	// A rule would fill in the default of the field that a branch leaves out.
	form := `{"message":"How many?","requestedSchema":{"type":"object","properties":{"n":{"type":"integer","default":5}},"required":["n"]}}`
	u, server := newUser(t), script.New(protocol.Rev20251125).Tools(`{"name":"ask","inputSchema":{"type":"object"}}`).
		On("tools/call ask", script.Ask(`"q"`, protocol.Elicit, form), script.Result(`{"content":[],"structuredContent":$answer}`))
	s := u.OpenSized(120, 40, target(server.Command(t))...).WaitFor("1 Tools 1").openItem("ask").Press("enter").WaitFor(formReady)
	s.Press("ctrl+k").WaitFor("r repeat").Press("D").WaitFor("may destroy things").Press("y").WaitFor("r again")
	if saved := s.Press("g", "s").saveShared(u, "tree.yaml"); !strings.Contains(saved, "invalid: no n is left out") {
		t.Errorf("the scenario has an answer that it cannot give:\n%s", saved)
	}
}

func TestASaveSearchesThePinnedTreeAndMarksWhatChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	saveServer(t, u, "src/serve.sh", askingServer(script.Text("costs 10")))
	s := u.OpenSized(120, 50, "--watch", "src", "--", "sh", "src/serve.sh").tryAsk().Press("y").WaitFor("costs 10", "r again").Press("p").WaitFor("pinned")
	saveServer(t, u, "src/serve.sh", askingServer(script.Text("costs 12")))
	s.WaitFor("[changed]", "was ✓ ok costs 10").Press("alt+1").WaitFor("✓ ok → ✓ ok  accept · 2025-11-25 · costs 12")
	u.WriteFile("src/notes.txt", "saved")
	s.Press("alt+9").WaitFor("Watch · src/notes.txt", "none changed", "form: Sure?").WaitGone("[changed]")
}
