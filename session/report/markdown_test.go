package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"mcploupe/protocol"
	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
)

func markdownOf(t *testing.T, transcript string) string {
	live := sessiontest.New(t, lint.New())
	sessiontest.Play(t, live, sessiontest.Legacy+transcript)
	r, err := New(t.Context(), live, Options{Version: "1.2.3"})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if _, err := r.WriteMarkdown(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPayloadTextStaysText(t *testing.T) {
	hostile := protocol.String("PAYLOAD `a` ```\n```\n# PAYLOAD <img src=x> @PAYLOAD; [PAYLOAD](http://x) %%{init}%% \x1b[2J\r\n````")
	page := []byte(markdownOf(t, fmt.Sprintf(`
> {"id":2,"method":"tools/call","params":{"name":%[1]s,"arguments":{"q":%[1]s}}}
! `+"``` PAYLOAD"+`
< {"method":%[1]s}
< {"id":2,"error":{"code":-32000,"message":%[1]s}}
`, hostile)))
	message := regexp.MustCompile(`^(sequenceDiagram|    participant \w as \w+|    [CS][-x>)]+[CS]: ([\w /.-]|#\d+;)+)\n$`)
	diagrams := 0
	_ = ast.Walk(goldmark.New().Parser().Parse(text.NewReader(page)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.RawHTML, *ast.HTMLBlock, *ast.Image:
			t.Errorf("the page has a %s", n.Kind())
		case *ast.Text:
			if words := string(n.Value(page)); strings.Contains(words, "PAYLOAD") {
				t.Errorf("%q is outside code", words)
			}
		case *ast.FencedCodeBlock:
			for i := 0; entering && string(n.Language(page)) == "mermaid" && i < n.Lines().Len(); i++ {
				diagrams++
				if line := n.Lines().At(i); !message.Match(line.Value(page)) {
					t.Errorf("the diagram has the line %q", line.Value(page))
				}
			}
		}
		return ast.WalkContinue, nil
	})
	if diagrams != 9 || strings.ContainsAny(string(page), "\x1b\r") {
		t.Errorf("the diagram has %d lines, or the page has control characters:\n%s", diagrams, page)
	}
}

func TestAHugeSessionFitsAnIssueAndKeepsItsFailure(t *testing.T) {
	var transcript strings.Builder
	long := strings.Repeat("`;é", 10_000)
	for id := 2; id < 300; id++ {
		outcome := `"result":{"content":[]}`
		if id == 100 {
			outcome = `"error":{"code":-32000,"message":"out of paper","data":"` + long + `"}`
		}
		fmt.Fprintf(&transcript, "> {\"id\":%[1]d,\"method\":\"tools/call\",\"params\":{\"name\":\"%[2]s\",\"arguments\":{\"q\":\"%[2]s\"}}}\n! %[2]s\n< {\"id\":%[1]d,%[3]s}\n", id, long[:4000], outcome)
	}
	page := markdownOf(t, transcript.String())
	for _, want := range []string{"`orders 1`", "`2025-11-25`", "mcploupe 1.2.3", "### The failing exchange", `"message": "out of paper"`, "of 299 calls", "### Stderr", "mcploupe replay"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if len(page) > MaxMarkdown {
		t.Errorf("the page has %d bytes", len(page))
	}
}
