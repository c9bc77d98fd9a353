package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/session/scenario"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// detailKey is all that the explanation depends on.
type detailKey struct {
	play              *scenario.Play
	report            *scenario.Report
	index             int
	begun, ended, run bool
}

// detailLines returns the explanation of the selected step, or of a file that could not be run.
func (p *Pane) detailLines(width int) []string {
	index, progress := p.cursor.Index, p.progress
	key := detailKey{p.play, progress.Report, index, index < progress.Begun, index < progress.Ended, progress.Running}
	if key != p.detailShown {
		p.detail.Forget()
		p.detailShown, p.scroll.Top = key, 0
	}
	return p.detail.Lines(p.ws.Theme, width, func() []string {
		theme, width := p.ws.Theme, max(width-2, 1)
		if progress.Steps == 0 {
			return views.Indent(problemLines(theme, progress.Problem, width))
		}
		return views.Indent(paragraphs(doubtLines(theme, progress.Report, width), p.explainStep(index, width)))
	})
}

func (p *Pane) explainStep(index, width int) []string {
	theme := p.ws.Theme
	step, _ := p.play.Step(index)
	say := func(style views.Style, sentence string) []string {
		return paragraphs(pane.Hang(style, "", sentence, width), sourceLines(theme, step.Step.Place, p.ws.Secrets, width))
	}
	switch status := step.Status(); {
	case p.underWay(index):
		return say(theme.Info, "Under way.")
	case status == scenario.Failed:
		var review []string
		if !p.progress.Running && slices.ContainsFunc(step.Failures, func(failure scenario.Failure) bool { return failure.Snapshot }) {
			review = []string{pane.KeyHint(theme, "u", "reviews the snapshot, to accept it")}
		}
		return paragraphs(drawFailure(theme, p.play.Explain(step), width), review)
	case status == scenario.Passed && index == 0:
		return say(theme.Success, "Connected anew in "+text.Duration(step.Took)+".")
	case status == scenario.Passed:
		return say(theme.Success, "Passed in "+text.Duration(step.Took)+".")
	case status == scenario.Unfinished && index == 0:
		return drawFailure(theme, p.play.Explain(step), width)
	case status == scenario.Unfinished:
		return paragraphs(say(theme.Warning, "It did not end."), drawFailure(theme, p.play.Explain(step), width))
	case p.progress.Running:
		return say(theme.Muted, "Yet to be run.")
	}
	return say(theme.Muted, "Not run, since the run ended before it.")
}

func sourceLines(theme *views.Theme, place scenario.Place, known *secrets.Set, width int) []string {
	if place.Line == 0 {
		return nil
	}
	excerpt := place.Excerpt(known)
	return append(pane.Hang(theme.Muted, "", place.String(), width), theme.Muted.Render("  "+strings.Join(excerpt[:min(len(excerpt), 1)], "")))
}

// doubtLines say why a run, which may be nil, has no full verdict.
func doubtLines(theme *views.Theme, report *scenario.Report, width int) (lines []string) {
	if report == nil {
		return nil
	}
	lead := theme.Warning.Render(theme.Alert) + " "
	if errors.Is(report.Err, context.Canceled) {
		lines = pane.Hang(theme.Warning, lead, "The run was stopped.", width)
	} else if report.Err != nil {
		lines = pane.Hang(theme.Warning, lead, report.CutShort, width)
	}
	for _, section := range report.Unjudged {
		lines = slices.Concat(lines, pane.Hang(theme.Warning, lead, section.Label+" "+section.Title, width),
			pane.Hang(views.Style{}, "  ", strings.TrimSpace(section.Body), width))
	}
	return lines
}

// problemLines draws a file's mistakes, each of which has its line of the file indented under it.
func problemLines(theme *views.Theme, problem string, width int) []string {
	var lines []scenario.Line
	for line := range strings.Lines(problem) {
		role := scenario.Heading
		if strings.HasPrefix(line, " ") {
			role = scenario.Source
		}
		lines = append(lines, scenario.Line{Role: role, Text: text.Safe(strings.TrimSuffix(line, "\n"))})
	}
	return drawFailure(theme, lines, width)
}

func drawFailure(theme *views.Theme, lines []scenario.Line, width int) []string {
	return drawLines(theme, lines, theme.Success, theme.Failure, width)
}

// drawLines colours an explanation, and breaks what is too long, since a difference may lie at a line's end.
func drawLines(theme *views.Theme, lines []scenario.Line, expected, got views.Style, width int) (drawn []string) {
	styles := map[scenario.Role]views.Style{scenario.Quoted: theme.Muted, scenario.Expected: expected, scenario.Got: got}
	for _, line := range lines {
		switch line.Role {
		case scenario.Heading:
			drawn = append(drawn, views.Wrap(theme.Strong, line.Text, width)...)
		case scenario.Source:
			drawn = append(drawn, theme.Muted.Render(views.Clip(theme, line.Text, width)))
		default:
			content := strings.TrimLeft(line.Text, " ")
			indent := views.Spaces(min(len(line.Text)-len(content), width/3))
			for _, piece := range views.Break(content, max(width-len(indent), 1)) {
				drawn = append(drawn, indent+styles[line.Role].Render(piece))
			}
		}
	}
	return drawn
}

// paragraphs puts a blank line between those that have lines.
func paragraphs(parts ...[]string) (lines []string) {
	for _, part := range parts {
		if len(lines) > 0 && len(part) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, part...)
	}
	return lines
}

// Summary is a run's verdict with its file, and then its first failure or whatever else kept it from passing.
func Summary(theme *views.Theme, play *scenario.Play, width int) []string {
	progress := play.Progress()
	lines := []string{views.Join(theme, verdictLine(theme, progress, width/2), safePath(play.Path))}
	if progress.FirstFailed < 0 {
		return slices.Concat(lines, views.Lead("  ", problemLines(theme, progress.Problem, width-2)), views.Lead("  ", doubtLines(theme, progress.Report, width-2)))
	}
	step, _ := play.Step(progress.FirstFailed)
	// The place is enough here, where rows are few.
	explained := slices.DeleteFunc(play.Explain(step), func(line scenario.Line) bool { return line.Role == scenario.Source })
	return append(lines, views.Lead("  ", drawFailure(theme, explained, width-2))...)
}
