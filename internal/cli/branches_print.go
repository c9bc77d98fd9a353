package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/branches"
	"mcploupe/session/check"
	"mcploupe/session/steps"
	"mcploupe/themes"
)

// treePrinter draws a tree with the choices on the left, and their endings in a column on the right.
type treePrinter struct {
	theme *themes.Theme
	// width is 0 for a pipe, where nothing is cut.
	width     int
	layout    branches.Layout
	recording string

	// column is where the endings start.
	column int
	out    strings.Builder
}

// guideWidth is the cells that each level of the tree takes.
const guideWidth = 3

func (p *treePrinter) print(tree *branches.Tree) string {
	outline := tree.Outline(p.layout)
	const widest = 48
	p.column = min(leftWidth(outline, -guideWidth)+2, widest, cmp.Or(p.width, 2*widest)*45/100)
	for _, revision := range outline {
		p.line(p.theme.Title.Render(text.Safe(tree.Name)) + " " + p.theme.Muted.Render(p.theme.Bullet+" "+revision.Labels[0]))
		p.items(revision.Children, "")
		p.line("")
	}
	p.failures(tree)
	p.verdict(tree)
	return p.out.String()
}

// leftWidth returns the cells that the widest leaf's choices need.
func leftWidth(items []*branches.Item, indent int) (width int) {
	for _, item := range items {
		below := indent + guideWidth
		switch item.Kind {
		case branches.LeafItem, branches.UntriedItem:
			width = max(width, below+ansi.StringWidth(text.Safe(strings.Join(item.Labels, ", ")+" "+item.Detail))-1)
		case branches.QuestionItem:
			if indent > 0 {
				below = indent
			}
		default:
		}
		width = max(width, leftWidth(item.Children, below))
	}
	return width
}

func (p *treePrinter) line(styled string) {
	if p.width > 0 {
		styled = ansi.Truncate(styled, p.width, p.theme.Ellipsis)
	}
	p.out.WriteString(strings.TrimRight(styled, " ") + "\n")
}

// items draws siblings, each after the guides of their ancestors.
func (p *treePrinter) items(items []*branches.Item, guides string) {
	t := p.theme
	for i, item := range items {
		first, rest := guides+t.TeeLeft+t.Horizontal+" ", guides+t.Vertical+"  "
		if i == len(items)-1 {
			first, rest = guides+t.Box.BottomLeft+t.Horizontal+" ", guides+"   "
		}
		switch item.Kind {
		case branches.QuestionItem:
			p.line(t.Border.Render(first) + p.question(item))
			p.items(item.Children, rest)
		case branches.ChoiceItem:
			p.choice(item, first, rest)
		case branches.LeafItem:
			p.leaf(item, first, rest, p.ending(item.Branches[0]))
		case branches.UntriedItem:
			p.leaf(item, first, rest, p.wrapped(t.Warning, t.Wait, "untried: "+item.Detail))
		case branches.FoldedItem, branches.RevisionItem:
			p.line(t.Border.Render(first) + t.Muted.Render(item.Labels[0]))
		}
	}
}

func (p *treePrinter) question(item *branches.Item) string {
	return p.theme.Code.Render(item.Question.Kind+":") + " " + p.theme.Strong.Render(text.Safe(item.Question.Text))
}

// choice draws a choice with the question that it leads to, which spares a level.
func (p *treePrinter) choice(item *branches.Item, first, rest string) {
	t := p.theme
	head := t.Border.Render(first) + p.label(item, text.Safe(item.Labels[0]))
	if len(item.Children) != 1 || item.Children[0].Kind != branches.QuestionItem {
		p.line(head)
		p.items(item.Children, rest)
		return
	}
	next := item.Children[0]
	if joined := head + " " + t.Muted.Render(t.Out) + " " + p.question(next); p.width == 0 || ansi.StringWidth(joined) <= p.width {
		p.line(joined)
	} else {
		p.line(head)
		p.line(t.Border.Render(rest) + p.question(next))
	}
	p.items(next.Children, rest)
}

func (p *treePrinter) label(item *branches.Item, label string) string {
	const longestDetail = 24
	if item.Kind == branches.LeafItem && item.Branches[0].Failed() {
		return p.theme.Failure.Over(p.theme.Strong).Render(label)
	}
	if item.Kind != branches.UntriedItem && item.Detail != "" && len(item.Labels) == 1 && len(item.Detail) <= longestDetail {
		return label + " " + p.theme.Muted.Render(text.Safe(item.Detail))
	}
	return label
}

// leaf draws choices, wrapped before the column, beside the lines of their ending.
func (p *treePrinter) leaf(item *branches.Item, first, rest string, right []string) {
	const narrowest, mostLabels = 12, 12
	room := max(p.column-ansi.StringWidth(first)-2, narrowest)
	labels := item.Labels
	if more := len(labels) - mostLabels; more > 1 && p.layout.Group {
		labels = append(labels[:mostLabels:mostLabels], fmt.Sprintf("and %d more", more))
	}
	var left []string
	for i, label := range labels {
		label = text.Safe(label)
		if i < len(labels)-1 {
			label += ","
		}
		if last := len(left) - 1; last >= 0 && ansi.StringWidth(left[last]+label) < room {
			left[last] += " " + label
		} else {
			left = append(left, label)
		}
	}
	for i := 0; i < len(left) || len(right) > 0; i++ {
		line := p.theme.Border.Render(first)
		if i < len(left) {
			line += p.label(item, left[i])
		}
		// A label that runs into the column pushes the ending down a line.
		if gap := p.column - ansi.StringWidth(line); len(right) > 0 && (gap > 0 || i >= len(left)) {
			line, right = line+strings.Repeat(" ", max(gap, 0))+right[0], right[1:]
		}
		p.line(line)
		first = rest
	}
}

// wrapped returns our own words after a mark, in lines that fit the column.
func (p *treePrinter) wrapped(style themes.Style, mark, words string) (lines []string) {
	words = text.Safe(words)
	if room := p.width - p.column - 2; room > 0 {
		words = ansi.Wrap(words, room, "")
	}
	for line := range strings.Lines(words) {
		lines, mark = append(lines, style.Render(mark+" "+strings.TrimSpace(line))), " "
	}
	return lines
}

func (p *treePrinter) ending(b *branches.Branch) (lines []string) {
	t, summary := p.theme, text.Safe(b.Summary)
	switch b.Outcome {
	case steps.OK:
		lines = []string{t.Success.Render(t.Check+" ok") + "    " + summary}
	case steps.Error:
		lines = []string{t.Info.Render(t.Ring+" error") + " " + t.Muted.Render(summary)}
	default:
		lines = []string{t.Failure.Over(t.Strong).Render(fmt.Sprintf("%s %-5s", t.Cross, b.Outcome)) + " " + t.Failure.Render(summary)}
	}
	if b.Cause != "" {
		lines = append(lines, "  "+t.Failure.Render(text.Safe(b.Cause)))
	}
	for _, finding := range b.Findings {
		switch named := finding.Severity.String() + " " + finding.Rule.ID; finding.Severity {
		case session.Must:
			lines = append(lines, t.Failure.Render(t.Cross+" "+named))
		case session.Should:
			lines = append(lines, t.Warning.Render(t.Alert+" "+named))
		case session.Hint:
		}
	}
	for _, remark := range b.Remarks {
		lines = append(lines, p.wrapped(t.Warning, t.Alert, remark)...)
	}
	return lines
}

func (p *treePrinter) paragraph(indent string, style themes.Style, words string) {
	words = text.Safe(words)
	if p.width > len(indent) {
		words = ansi.Wrap(words, p.width-len(indent), "")
	}
	for line := range strings.Lines(words) {
		p.line(indent + style.Render(strings.TrimSuffix(line, "\n")))
	}
}

// failures explains each way of failing once, by its shortest path.
func (p *treePrinter) failures(tree *branches.Tree) {
	t, counts := p.theme, map[int]int{}
	for _, b := range tree.Branches {
		counts[b.Group]++
	}
	for _, b := range tree.Branches {
		if !b.Failed() || b.Group != b.Number {
			continue
		}
		where := fmt.Sprintf("%s, frames %d-%d", b.Revision, b.From, b.To)
		if others := counts[b.Group] - 1; others > 0 {
			where += fmt.Sprintf("; %d more alike", others)
		}
		p.paragraph("", t.Failure.Over(t.Strong), t.Cross+" "+b.Title())
		for _, line := range b.Explain() {
			p.paragraph("  ", themes.Style{}, line)
		}
		p.paragraph("  ", t.Muted, where)
		p.line("")
	}
	for _, section := range tree.Unjudged {
		p.line(t.Warning.Render(section.Label) + " " + section.Title)
		for line := range strings.Lines(section.Body) {
			p.paragraph("  ", themes.Style{}, strings.TrimSpace(line))
		}
	}
	for _, finding := range tree.Findings {
		if finding.Severity > session.Hint {
			p.paragraph("", t.Warning, "Since the handshake: "+branches.DescribeFinding(finding))
		}
	}
}

func (p *treePrinter) verdict(tree *branches.Tree) {
	t, outcome := p.theme, tree.Outcome()
	if p.recording != "" && outcome != check.Pass {
		p.out.WriteString("To see the session: " + t.Accent.Render("mcploupe open "+text.Safe(text.ShellQuote(p.recording))) + "\n")
	}
	said := tree.Tally() + ", in " + text.Duration(tree.Took)
	if why := tree.WhyIncomplete(); why != "" {
		said += "; " + text.Safe(why)
	} else if !slices.ContainsFunc(tree.Branches, func(b *branches.Branch) bool { return len(b.Steps) > 0 }) && outcome == check.Pass {
		said += "; the call asked nothing"
	}
	said = outcomeStyle(t, outcome).Render(string(outcome)) + " " + said
	if p.width > 0 {
		said = ansi.Wrap(said, p.width, "")
	}
	p.out.WriteString(said + "\n")
}
