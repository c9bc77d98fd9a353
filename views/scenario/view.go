package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcploupe/internal/text"
	"mcploupe/session/scenario"
	"mcploupe/views"
	"mcploupe/views/pane"
)

const (
	// besideFrom is the width from which the explanation stands beside the steps.
	besideFrom = 130
	// headRows are the verdict and the line under it.
	headRows = 2
)

// Crowded reports whether the steps and an explanation need the traffic strip's rows too.
func (p *Pane) Crowded(width, height int) bool {
	const enough = 28
	return height < enough && (width < besideFrom || height < enough*2/3)
}

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	theme := p.ws.Theme
	if p.progress.Steps == 0 {
		return p.drawNoSteps(width, height)
	}
	list, detail := views.Rect{Width: width, Height: height}, views.Rect{Width: width, Height: height}
	if width >= besideFrom {
		list.Width = width * 2 / 5
		detail.X, detail.Width = list.Width, width-list.Width
	}
	explained := p.detailLines(detail.Width - 2)
	if width < besideFrom {
		// A few steps stay in view, however long the explanation.
		const fewSteps, fewLines = 4, 4
		detail.Height = max(min(max(len(explained), fewLines)+2, height-headRows-2-min(p.progress.Steps, fewSteps)), 0)
		detail.Height = max(detail.Height, height-headRows-2-p.progress.Steps)
		list.Height = height - detail.Height
		detail.Y = list.Height
	}
	p.listArea, p.detailArea = list.Inner(), detail.Inner()
	p.listArea.Y, p.listArea.Height = p.listArea.Y+headRows, max(p.listArea.Height-headRows, 0)
	shown := p.scroll.View(theme, explained, p.detailArea.Width, p.detailArea.Height)
	_, title := p.play.Step(p.cursor.Index)
	shown = views.Box{Title: text.Preview(title, width), Status: p.scrollHint(), Scroll: p.scroll.Extent()}.
		Draw(theme, detail.Width, detail.Height, func(int, int) []string { return shown })
	if detail.X > 0 {
		return views.Beside(p.drawList(list), shown)
	}
	return append(p.drawList(list), shown...)
}

func (p *Pane) scrollHint() string {
	if p.scroll.Extent().Total <= p.detailArea.Height {
		return ""
	}
	return pane.KeyHint(p.ws.Theme, "J K", "scroll")
}

// drawNoSteps fills the pane before a file has been read, and when it could not be.
func (p *Pane) drawNoSteps(width, height int) []string {
	theme := p.ws.Theme
	p.listArea, p.detailArea = views.Rect{}, views.Rect{Width: width, Height: height}.Inner()
	inner, box := p.detailArea, views.Box{Title: safePath(p.ws.Scenarios.Path()), Focused: true}
	if p.play == nil {
		return box.Draw(theme, width, height, func(width, height int) []string {
			return views.Empty(theme, "It has not been run in this session. r restarts the server and runs it.", width, height)
		})
	}
	lines := slices.Concat([]string{" " + verdictLine(theme, p.progress, inner.Width-2), views.Box{}.Divider(theme, inner.Width)}, p.detailLines(inner.Width))
	body := p.scroll.View(theme, lines, inner.Width, inner.Height)
	box.Status, box.Scroll = p.scrollHint(), p.scroll.Extent()
	return box.Draw(theme, width, height, func(int, int) []string { return body })
}

func (p *Pane) drawList(area views.Rect) []string {
	theme := p.ws.Theme
	from, to := p.cursor.Window(p.progress.Steps, p.listArea.Height)
	box := views.Box{Title: safePath(p.play.Path), Status: theme.Muted.Render(p.play.Began.Format(time.TimeOnly)), Focused: true}
	if extent := p.cursor.Extent(); extent.Total > p.listArea.Height {
		box.Scroll = views.Extent{Top: extent.Top, Total: extent.Total + headRows}
	}
	if report := p.progress.Report; report != nil {
		box.Status = views.Join(theme, pane.Muted(theme, string(report.Revision), 16), box.Status)
		// The name gives way to the rest.
		const borders = 10
		if named := views.Join(theme, box.Title, pane.Muted(theme, report.Scenario.Name, area.Width)); views.Width(named+box.Status)+borders <= area.Width {
			box.Title = named
		}
	}
	return box.Draw(theme, area.Width, area.Height, func(width, height int) []string {
		lines := []string{" " + verdictLine(theme, p.progress, width-2), views.Box{}.Divider(theme, width)}
		for i := from; i < to; i++ {
			lines = append(lines, views.Row(theme, p.drawRow(i, width-2), width, i == p.cursor.Index, true))
		}
		return views.Fill(theme, lines, width, height)
	})
}

// underWay reports whether a step has started and not ended.
func (p *Pane) underWay(index int) bool { return index >= p.progress.Ended && index < p.progress.Begun }

func (p *Pane) drawRow(index, width int) string {
	theme := p.ws.Theme
	step, title := p.play.Step(index)
	mark, glyph := look(theme, step.Status())
	note, name := theme.Muted.Render(text.Duration(step.Took)), views.Style{}
	switch {
	case p.underWay(index):
		mark, glyph, note = theme.Info, theme.Busy, theme.Info.Render(text.Duration(time.Since(p.progress.Since)))
	case step.Status() == scenario.NotRun && p.progress.Running:
		name, note = theme.Muted, ""
	case step.Status() == scenario.NotRun:
		name, note = theme.Muted, theme.Faint.Render("not run")
	case step.Status() == scenario.Failed:
		name = theme.Strong
	}
	var number string
	if index > 0 {
		number = strconv.Itoa(index)
	}
	number = theme.Faint.Render(fmt.Sprintf("%*s", len(strconv.Itoa(p.progress.Steps-1)), number))
	return views.Spread(theme, mark.Render(glyph)+" "+number+" "+name.Render(text.Preview(title, width)), note, width)
}

func look(theme *views.Theme, status scenario.Status) (views.Style, string) {
	switch status {
	case scenario.Passed:
		return theme.Success, theme.Check
	case scenario.Failed:
		return theme.Failure, theme.Cross
	case scenario.Unfinished:
		return theme.Warning, theme.Stopped
	default:
		return theme.Faint, theme.Ring
	}
}

// verdictLine is one line on how a run stands, whose first word is the verdict.
func verdictLine(theme *views.Theme, progress scenario.Progress, width int) string {
	word := func(style views.Style, glyph, verdict string) string {
		return style.Over(theme.Strong).Render(glyph+" "+verdict) + "  "
	}
	switch {
	case progress.Running && progress.Steps == 0:
		return word(theme.Info, theme.Busy, "RUNNING") + theme.Muted.Render("reading the file")
	case progress.Running:
		const widestBar = 30
		line := word(theme.Info, theme.Busy, "RUNNING") + stepsDone(progress) + "  "
		return line + views.Bar(theme, float64(max(progress.Ended-1, 0))/float64(progress.Steps-1), max(min(width-views.Width(line), widestBar), 0))
	case progress.Report == nil:
		return word(theme.Failure, theme.Cross, "NOT RUN") + "no step was made"
	}
	return pane.Verdict(theme, progress.Outcome) + "  " + views.Join(theme, progress.Tally, theme.Muted.Render(text.Duration(progress.Report.Took)))
}
