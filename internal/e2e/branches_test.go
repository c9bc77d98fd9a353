package e2e

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// searchedBranches is the JSON of mcploupe branches, with a line for each branch.
type searchedBranches struct {
	t     *testing.T
	ran   outcome
	lines []string
}

func (u *user) Branches(server []string, tool string, flags ...string) searchedBranches {
	u.t.Helper()
	s := searchedBranches{t: u.t, ran: u.Run(on(server, append([]string{"branches", tool, "--yes", "--json"}, flags...)...)...)}
	for _, b := range protocol.JSON(s.ran.Stdout).Get("branches").Items() {
		line := b.Get("revision").Text() + " " + strings.Join(b.Get("path").Texts(), " > ") + ": " + b.Get("outcome").Text() + " " + b.Get("summary").Text()
		for _, finding := range b.Get("findings").Items() {
			line += "; " + finding.Get("rule").Text()
		}
		for _, remark := range b.Get("remarks").Texts() {
			line += "; look: " + remark
		}
		s.lines = append(s.lines, line)
	}
	return s
}

func (s searchedBranches) exits(code int) searchedBranches {
	s.t.Helper()
	s.ran.Exits(code)
	return s
}

func (s searchedBranches) has(start, part string) searchedBranches {
	s.t.Helper()
	if !slices.ContainsFunc(s.lines, func(line string) bool { return strings.HasPrefix(line, start) && strings.Contains(line, part) }) {
		s.t.Errorf("no branch starts with %q and has %q:\n%s\n%s", start, part, strings.Join(s.lines, "\n"), s.ran.Stderr)
	}
	return s
}

func TestBranchesFindsThePlantedBugAndWritesEveryReport(t *testing.T) {
	t.Parallel()
	u, dir := newUser(t), t.TempDir()
	junit, diagram, recording := filepath.Join(dir, "r.xml"), filepath.Join(dir, "r.md"), filepath.Join(dir, "r.jsonl")
	u.Run(on(u.Demo(), "branches", "book_delivery", "--yes", "--junit", junit, "--mermaid", diagram, "--record", recording)...).
		Exits(1).Prints("by=courier → form: When should the courier come?", "✗ by=courier > decline x8", "FAIL 44 branches").Says("not read-only")
	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	written, _ := os.ReadFile(junit)
	if err := xml.Unmarshal(written, &report); err != nil || report.Suite.Tests != 44 || report.Suite.Failures != 2 {
		t.Errorf("%+v, %v", report, err)
	}
	if written, _ = os.ReadFile(diagram); !strings.HasPrefix(string(written), "```mermaid\nflowchart") || !strings.Contains(string(written), ":::is_failed") {
		t.Errorf("the diagram is %s", written)
	}
	// What was sent wrongly is marked, also for a later check.
	u.Run("check", recording, "--ignore", "reply-missing").Exits(0).Prints("no findings")
	u.Run("log", recording).Prints("wrong on purpose: altered state")
}

func TestBranchesPassesTheDemosOtherFlows(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Branches(u.Demo(), "restock", "--arg", "seconds=0").exits(0).
		has("2026-07-28 wait > cancel task: ok", "cancelled").has("2025-11-25 wait > decline: ok", "").has("2026-07-28 without tasks: error", "")
	u.Branches(u.Demo(), "export_orders", "--arg", "seconds=0.3", "--protocol", "2025-11-25").exits(0).has("2025-11-25 as a task > cancel task: ok", "cancelled")
	u.Branches(u.Demo(), "request_approval", "--protocol", "2025-11-25").exits(0).has("2025-11-25 approve=false: ok", "turned down")
	u.Branches(u.Demo(), "link_carrier", "--protocol", "2025-11-25").exits(0).has("2025-11-25 retry early: ok", "").has("2025-11-25 decline: error", "")
	u.Branches(u.Demo(), "return_item", "--max-runs", "3").exits(3).ran.Prints(`"verdict": "INCOMPLETE"`, "the limit of 3 runs")
}

func TestBranchesCallsNothingWithoutAYes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := script.New(protocol.Rev20251125).Tools(`{"name":"wipe","inputSchema":{"type":"object"}}`).On("tools/call wipe", script.Result(`{"content":[]}`))
	command := target(server.Command(t))
	u.Run(on(command, "branches", "wipe")...).Exits(2).Says("up to 200 real calls of wipe", "may destroy", "--yes")
	s := u.Open(on(command, "branches", "wipe")...).WaitFor("Make these calls?").Type("n").Press("enter").WaitFor("nothing was sent")
	s.WaitExit()
	for _, message := range server.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			t.Fatal("the tool was called")
		}
	}
}
