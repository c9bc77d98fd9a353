package branches

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/steps"
)

// Mermaid returns the tree as a flowchart: questions are nodes, choices are edges and endings are leaves.
func (t *Tree) Mermaid() string {
	d := diagram{}
	d.out.WriteString("flowchart LR\n")
	top := d.node("([%s])", "", t.Name)
	for _, item := range t.Outline(Layout{Group: true, Fold: true}) {
		d.draw(top, nil, item)
	}
	for _, class := range []string{"ok stroke:#2da44e", "error stroke:#8c959f", "look stroke:#bf8700,stroke-width:2px", "failed stroke:#cf222e,stroke-width:3px", "untried stroke-dasharray:4"} {
		d.out.WriteString("  classDef is_" + class + "\n")
	}
	return d.out.String()
}

type diagram struct {
	out   strings.Builder
	nodes int
}

// draw adds an item, with an edge to it from a node.
func (d *diagram) draw(from string, edge []string, item *Item) {
	var to string
	switch item.Kind {
	case ChoiceItem:
		for _, child := range item.Children {
			d.draw(from, item.Labels, child)
		}
		return
	case RevisionItem:
		to = d.node("([%s])", "", item.Labels...)
	case QuestionItem:
		to = d.node("{{%s}}", "", item.Question.Kind+": "+item.Question.Text)
	case LeafItem:
		b := item.Branches[0]
		lines := append([]string{string(b.Outcome) + ": " + b.Summary}, b.Remarks...)
		for _, finding := range b.Findings {
			if finding.Severity > session.Hint {
				lines = append(lines, finding.Severity.String()+" "+finding.Rule.ID)
			}
		}
		to, edge = d.node("[%s]", classOf(b), lines...), item.Labels
	case UntriedItem:
		to, edge = d.node("[%s]", "untried", "untried: "+item.Detail), item.Labels
	case FoldedItem:
		to = d.node("[%s]", "", item.Labels...)
	}
	if len(edge) > 0 {
		fmt.Fprintf(&d.out, "  %s -->|%s| %s\n", from, mermaidText(edge), to)
	} else {
		fmt.Fprintf(&d.out, "  %s --> %s\n", from, to)
	}
	for _, child := range item.Children {
		d.draw(to, nil, child)
	}
}

func classOf(b *Branch) string {
	switch {
	case b.Failed():
		return "failed"
	case len(b.Remarks) > 0:
		return "look"
	case b.Outcome == steps.Error:
		return "error"
	}
	return "ok"
}

func (d *diagram) node(shape, class string, lines ...string) string {
	d.nodes++
	id := fmt.Sprint("n", d.nodes)
	if class != "" {
		class = ":::is_" + class
	}
	fmt.Fprintf(&d.out, "  %s"+shape+"%s\n", id, mermaidText(lines), class)
	return id
}

// mermaidText quotes lines. Any character that could be markup becomes an entity code.
func mermaidText(lines []string) string {
	const longest = 80
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteString("<br>")
		}
		for _, r := range text.Safe(text.Clip(line, longest)) {
			if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:?!=-_'()/", r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return `"` + cmp.Or(out.String(), " ") + `"`
}
