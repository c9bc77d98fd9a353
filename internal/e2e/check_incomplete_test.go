package e2e

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// recordOutput records a call whose output is to be an array of whole numbers, and returns the file.
func (u *user) recordOutput(numbers string) string {
	server := script.New(protocol.Rev20251125).
		Tools(`{"name":"t","inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"n":{"items":{"multipleOf":1}}}}}`).
		On("tools/call t", script.Result(`{"content":[{"type":"text","text":"{}"}],"structuredContent":{"n":[`+numbers+`]}}`))
	file := filepath.Join(u.t.TempDir(), "session.jsonl")
	u.Run(on(target(server.Command(u.t)), "call", "t", "--protocol", "2025-11-25", "--record", file)...).Exits(0)
	return file
}

func TestCheckValidatesALargeOutputToItsEnd(t *testing.T) {
	u, many := newUser(t), strings.Repeat("1,", 200_000)
	u.Run("check", "--strict", u.recordOutput(many+"1")).Exits(0).Prints("PASS")
	u.Run("check", u.recordOutput(many+"0.5")).Exits(1).Prints("FAIL", "/result/structuredContent/n/200000")
}

func TestARecordingThatIsCutAnywhereIsIncomplete(t *testing.T) {
	u := newUser(t)
	whole, err := os.ReadFile(u.recordOutput("1"))
	must(t, err)
	lines := slices.Collect(strings.Lines(string(whole)))
	for kept := 1; kept < len(lines); kept++ {
		for _, torn := range []string{"", lines[kept][:len(lines[kept])/2]} {
			file := u.WriteFile(fmt.Sprintf("cut-%d-%d.jsonl", kept, len(torn)), strings.Join(lines[:kept], "")+torn)
			u.Run("check", file).Exits(3).Prints("UNJUDGED", "\nINCOMPLETE ")
		}
	}
}

func TestIncompleteIsInEveryFormOfTheReportAndCanBeWaived(t *testing.T) {
	u := newUser(t)
	whole, err := os.ReadFile(u.recordOutput("1"))
	must(t, err)
	file := u.WriteFile("torn.jsonl", string(whole)+`{"t":"20`)
	report := u.Run("check", file, "--json").Exits(3).JSON()
	if !report.Get("verdict").Is("INCOMPLETE") || report.Get("passed").Bool() || !report.Get("incomplete").IsString() ||
		!report.Get("unjudged").List()[0].Get("cause").Is("frames-missing") {
		t.Errorf("got %s", report)
	}
	var junit struct {
		Suite struct {
			Count  int      `xml:"errors,attr"`
			Errors []string `xml:"testcase>error"`
		} `xml:"testsuite"`
	}
	must(t, xml.Unmarshal([]byte(u.Run("check", file, "--junit", "-").Exits(3).Stdout), &junit))
	if junit.Suite.Count != 1 || len(junit.Suite.Errors) != 1 || !strings.Contains(junit.Suite.Errors[0], "cut short") {
		t.Errorf("got %+v", junit)
	}
	u.Run("check", file, "--ignore", "frames-missing").Exits(0).Prints("PASS", "1 ignored")
	u.Run("check", u.WriteFile("flawed.jsonl", flawedSession+`{"jsonrpc":"2.0","id":3,"method":"ping"}`)).Exits(1).Prints("FAIL", "1 unjudged")
}

func TestAnExcerptPassesOnlyAsAnExcerpt(t *testing.T) {
	u := newUser(t)
	u.Run("share", u.recordOutput("1"), "--filter", "method:tools/list", "-o", "part.jsonl").Exits(0)
	u.Run("check", "part.jsonl").Exits(0).Prints("PASS", "an excerpt of", "not the 2 frames left out")
	u.Run("check", "part.jsonl", "--junit", "-").Exits(0).Prints(`name="excerpt"`, `skipped="1"`)
}

func TestASchemaThatCannotBeEvaluatedLeavesATargetIncomplete(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(`{"name":"t","inputSchema":{"type":"object","$ref":"other.json"}}`)
	u := newUser(t)
	u.Run(on(target(server.Command(t)), "check", "--strict")...).Exits(3).Prints("UNJUDGED schema-unchecked", "INCOMPLETE")
	u.Run(on(target(server.Command(t)), "check", "--ignore", "schema-unchecked")...).Exits(0).Prints("PASS")
}

func TestAnImportWithATornLastLineIsIncompleteAndBlamesNobody(t *testing.T) {
	u := newUser(t)
	u.Run("check", u.WriteFile("torn.jsonl", handWritten()+`{"jsonrpc":"2.0","meth`)).Exits(3).Prints("cut short", "no findings")
}
