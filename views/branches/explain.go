package branches

import (
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/branches"
	"mcploupe/session/steps"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
)

// detailKey is all that the explanation depends on.
type detailKey struct {
	shown  *branches.Exploration
	row    string
	branch *branches.Branch
}

func (p *Pane) detailTitle(width int) string {
	r := p.current()
	switch b := p.branch(); {
	case b != nil:
		return text.Preview(b.Title(), width)
	case r.question != nil:
		return "Question"
	case r.Kind == branches.RevisionItem:
		return "The call"
	}
	return text.Preview(strings.Join(r.Labels, ", "), width)
}

// detailLines returns the explanation of the selected row.
func (p *Pane) detailLines(width int) []string {
	r, b := p.current(), p.branch()
	if key := (detailKey{p.shown, r.key, b}); key != p.detailShown {
		if key.row != p.detailShown.row || b != p.detailShown.branch {
			p.scroll.Top = 0
		}
		p.detail.Forget()
		p.detailShown = key
	}
	return p.detail.Lines(p.ws.Theme, width, func() []string {
		theme, width := p.ws.Theme, max(width-2, 1)
		switch {
		case b != nil:
			return views.Indent(slices.Concat(p.endingLines(b, width), stderrLines(theme, b, width), p.pathLines(b, width)))
		case r.Kind == branches.UntriedItem:
			return views.Indent(slices.Concat(pane.Hang(theme.Warning, "", "Not tried: "+r.Detail, width), pane.Hang(theme.Muted, "", strings.Join(r.Labels, ", "), width)))
		}
		return views.Indent(p.nodeLines(r, width))
	})
}

// nodeLines explain a row that has branches below it.
func (p *Pane) nodeLines(r row, width int) (lines []string) {
	theme, tree := p.ws.Theme, p.shown.Tree
	if r.question != nil {
		q := r.question.Question
		lines = pane.Hang(theme.Strong, theme.Server.Render(q.Kind+":")+" ", q.Text, width)
	}
	lines = append(lines, pane.Hang(views.Style{}, "", (&branches.Tree{Branches: r.Branches}).Tally(), width)...)
	if r.Kind != branches.RevisionItem {
		return lines
	}
	if why := tree.WhyIncomplete(); tree.Done && why != "" {
		lines = append(lines, pane.Hang(theme.Warning, theme.Warning.Render(theme.Alert)+" ", why, width)...)
	}
	for _, finding := range tree.Findings {
		lines = append(lines, findingLines(theme, finding, "Since the handshake: ", width)...)
	}
	for _, section := range tree.Unjudged {
		lines = slices.Concat(lines, pane.Hang(theme.Warning, "", section.Label+" "+section.Title, width), pane.Hang(views.Style{}, "  ", strings.TrimSpace(section.Body), width))
	}
	for _, change := range p.shown.Changes {
		if was := change.Before; change.After == nil {
			lines = append(lines, pane.Hang(views.Style{}, theme.Accent.Render("gone")+" ", fmt.Sprintf("%s (%s, %s)", was.Title(), was.Revision, was.Outcome), width)...)
		}
	}
	return lines
}

func findingLines(theme *views.Theme, finding *session.Finding, before string, width int) []string {
	style := pane.SeverityStyle(theme, finding.Severity)
	return pane.Hang(style, style.Render(theme.Alert)+" ", before+branches.DescribeFinding(finding), width)
}

// endingLines say how a branch ended, and what to look at in it.
func (p *Pane) endingLines(b *branches.Branch, width int) []string {
	theme := p.ws.Theme
	lines := pane.Hang(views.Style{}, outcomeWord(theme, b)+" ", b.Summary, width)
	if was := p.changes[b].Before; was != nil {
		before := append([]string{was.Summary}, was.Remarks...)
		for _, finding := range was.Findings {
			before = append(before, finding.Severity.String()+" "+finding.Rule.ID)
		}
		lines = append(lines, pane.Hang(theme.Muted, theme.Accent.Render("was")+" "+outcomeWord(theme, was)+" ", strings.Join(before, "; "), width)...)
	}
	if !b.Responsive && b.Outcome != steps.Crash {
		lines = append(lines, pane.Hang(theme.Failure, "", "The server no longer answered.", width)...)
	}
	for _, finding := range b.Findings {
		lines = append(lines, findingLines(theme, finding, "", width)...)
	}
	for _, remark := range b.Remarks {
		lines = append(lines, pane.Hang(theme.Warning, theme.Warning.Render(theme.Alert)+" ", remark, width)...)
	}
	return lines
}

func stderrLines(theme *views.Theme, b *branches.Branch, width int) (lines []string) {
	for _, line := range b.Stderr {
		style := theme.Muted
		if b.Cause != "" && strings.Contains(line, b.Cause) {
			style = theme.Failure
		}
		for _, piece := range views.Break(text.Safe(line), max(width-2, 1)) {
			lines = append(lines, theme.Faint.Render(theme.Vertical)+" "+style.Render(piece))
		}
	}
	return lines
}

func describeSetup(setup branches.Setup) string {
	return strings.Join(append([]string{string(setup.Revision)}, setup.Labels()...), ", ")
}

// pathLines give each question of a branch with the answer that went out.
func (p *Pane) pathLines(b *branches.Branch, width int) []string {
	theme := p.ws.Theme
	lines := pane.Hang(theme.Muted, "", fmt.Sprintf("%s, frames %d-%d, %s", describeSetup(b.Setup), b.From, b.To, text.Duration(b.Took)), width)
	for left := b.Steps; len(left) > 0; {
		step, times := left[0], 1
		for times < len(left) && left[times].Again && left[times].Label == step.Label && left[times].Question.Text == step.Question.Text {
			times++
		}
		left = left[times:]
		lines = append(lines, pane.Hang(theme.Strong, theme.Server.Render(theme.In+" "+step.Question.Kind+":")+" ", step.Question.Text, width)...)
		label := step.Label
		if times > 1 {
			label += fmt.Sprintf(", %d times in a row", times)
		}
		if step.OnPurpose() {
			label += " (wrong on purpose)"
		}
		lines = append(lines, pane.Hang(views.Style{}, theme.Client.Render(theme.Out)+" ", label, width)...)
		if step.Asked == nil || step.Answer == nil {
			continue
		}
		if content := p.ws.Secrets.Mask(answers.Conceal(step.Asked, step.Answer).Get("content")); len(content) > len("{}") {
			lines = append(lines, "  "+jsonview.Inline(theme, content, max(width-2, 0)))
		}
	}
	return lines
}
