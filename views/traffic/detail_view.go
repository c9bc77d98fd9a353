package traffic

import (
	"cmp"
	"fmt"
	"slices"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/findings"
	"mcploupe/views/pane"
)

// view draws the detail in its boxes. Where there is height for it, the request stays above the other pages.
func (d *detail) view(width, height int) []string {
	const splitFrom = 26
	clear(d.areas)
	clear(d.tabs)
	if d.shown.seq == 0 {
		return views.Box{}.Draw(d.theme, width, height, func(width, height int) []string { return views.Fill(d.theme, nil, width, height) })
	}
	pages := d.pages()
	facts := d.facts(width-4, height/4)
	if height < splitFrom || len(pages) == 1 {
		return d.drawPage(d.page(), pages, facts, views.Rect{Width: width, Height: height})
	}
	lower := pages[1]
	if slices.Contains(pages, d.second) {
		lower = d.second
	}
	upper := views.Rect{Width: width, Height: height * 2 / 5}
	return append(d.drawPage(requestPage, pages[:1], facts, upper),
		d.drawPage(lower, pages[1:], nil, views.Rect{Y: upper.Height, Width: width, Height: height - upper.Height})...)
}

func (d *detail) drawPage(current page, tabs []page, facts []string, area views.Rect) []string {
	theme, widget, inner := d.theme, d.widgetOf(current), area.Inner()
	facts = facts[:min(len(facts), inner.Height)]
	inner.Y, inner.Height = inner.Y+len(facts), inner.Height-len(facts)
	d.areas[current] = inner
	focused := d.focused && current == d.page()
	widget.SetFocused(focused)
	content := views.Empty(theme, d.absence(current), inner.Width, inner.Height)
	box := views.Box{Title: d.drawTabs(current, tabs, area.Y), Focused: focused}
	if current == causesPage {
		d.drawnPages[current].redraw(false) // Causes keeps its own layout, and loads apart from the rest.
	}
	if d.absence(current) == "" {
		content = widget.View(inner.Width, inner.Height)
		box.Status, box.Scroll = widget.Status(), widget.Extent()
	}
	return box.Draw(theme, area.Width, area.Height, func(width, _ int) []string {
		return append(views.Fill(theme, facts, width, len(facts)), content...)
	})
}

// absence says why a page has nothing to show, if so.
func (d *detail) absence(p page) string {
	frame := d.shown.request
	switch p {
	case requestPage:
	case replyPage:
		frame = d.shown.response
	case resultPage:
		frame = body{withheld: d.shown.result == nil && d.shown.outcome != 0}
		frame.Seq = d.shown.outcome
	default:
		return ""
	}
	switch {
	case frame.err != nil:
		return "This frame cannot be read: " + text.Safe(frame.err.Error())
	case frame.withheld && d.focused:
		return "Reading " + text.Size(int64(d.state.Entry(frame.Seq).Size)) + d.theme.Ellipsis
	case frame.withheld:
		return "This is " + text.Size(int64(d.state.Entry(frame.Seq).Size)) + ". Press enter to read it."
	}
	return ""
}

func (d *detail) drawTabs(current page, tabs []page, y int) string {
	theme := d.theme
	const titleColumn = 3
	var title string
	for i, p := range tabs {
		name := [...]string{"request", "reply", "result", "stderr", "sequence", "http", "findings"}[p]
		if p == requestPage && d.shown.traceEnd != 0 {
			name = traceName(d.state.TraceAt(d.shown.seq))
		} else if p == requestPage && pairAt(d.state, d.shown.seq) == nil {
			name = "frame"
		}
		style := theme.Muted
		if p == current {
			style = theme.Title
			if len(tabs) > 1 {
				name = "[" + name + "]"
			}
		}
		if i > 0 {
			title += theme.Faint.Render(" " + theme.Vertical + " ")
		}
		d.tabs[p] = views.Rect{X: titleColumn + views.Width(title), Y: y, Width: len(name), Height: 1}
		title += style.Render(name)
	}
	return title
}

// facts sums up the row in at most limit lines: what it is, how it went, and what is wrong with it.
func (d *detail) facts(width, limit int) []string {
	theme, shown := d.theme, d.shown
	entry := d.state.Entry(shown.first)
	line := filter.Describe(entry, "")
	line.Outcome, line.Took = "", 0
	parts := []string{theme.Strong.Render(text.Preview(line.String(), width))}
	var more []string
	if call := pairAt(d.state, shown.seq); call != nil {
		painter := rowPainter{theme: theme, state: d.state, now: d.workspace.Now(), width: width}
		style, glyph := pane.StatusLook(theme, call.Status)
		parts = append(parts, style.Render(glyph+" "+call.Status.String()+" "+text.Duration(call.Took(painter.now))), d.httpStatus())
		more = append(more, views.Join(theme, painter.waiting(call), painter.task(call)))
		more = append(more, d.causes.Headline(theme, width))
		more = append(more, pane.Hang(style, "", call.Problem(), width)...)
	} else if trace := d.state.TraceAt(shown.seq); shown.traceEnd != 0 {
		parts = append(parts, theme.Muted.Render(text.Count(int(trace.Lines), "line")))
	} else {
		parts = append(parts, theme.Muted.Render("from the "+entry.From.String()), theme.Muted.Render(text.Size(int64(entry.Size))))
	}
	parts = append(parts, theme.Faint.Render(fmt.Sprintf("frame %d", shown.seq)))
	if note := cmp.Or(d.state.Notes[shown.first], d.state.Notes[shown.reply]); note != "" {
		more = append(more, views.Wrap(theme.Accent, theme.Dot+" "+text.SafeText(note), width)...)
	}
	if found := d.findings(); len(found) > 0 && d.page() != findingsPage {
		worst := slices.MaxFunc(found, func(a, b *session.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
		mark := pane.SeverityStyle(theme, worst.Severity).Render(theme.Alert + " " + worst.Rule.ID)
		more = append(more, pane.Hang(views.Style{}, mark+" ", worst.Rule.Fix, width)...)
	}
	more = slices.DeleteFunc(more, func(line string) bool { return views.Width(line) == 0 })
	return views.Indent(append([]string{views.Join(theme, parts...)}, views.ClipLines(theme, more, width, limit-1)...))
}

func (d *detail) drawCauses(width int) []string {
	const mostRows = 200
	return views.Indent(d.causes.Lines(d.theme, width-2, mostRows))
}

func (d *detail) drawFindings(width int) (lines []string) {
	const most = 100
	found := d.findings()
	for _, finding := range found[:min(len(found), most)] {
		lines = append(append(lines, findings.Explain(d.theme, finding, width)...), "")
	}
	if len(found) > most {
		lines = append(lines, d.theme.Muted.Render(fmt.Sprintf(" and %d more, in the Findings pane", len(found)-most)))
	}
	return lines
}

// drawnPage is a page of lines to scroll, drawn again only when its content, width or theme changes.
type drawnPage struct {
	theme  *views.Theme
	draw   func(width int) []string
	scroll views.Scroll

	drawn views.Memo
}

func (s *drawnPage) redraw(fromTop bool) {
	s.drawn.Forget()
	if fromTop {
		s.scroll.Top = 0
	}
}

func (s *drawnPage) View(width, height int) []string {
	return s.scroll.View(s.theme, s.drawn.Lines(s.theme, width, func() []string { return s.draw(width) }), width, height)
}

func (s *drawnPage) Actions() []views.Action    { return s.scroll.Actions() }
func (s *drawnPage) Update(msg tea.Msg) tea.Cmd { return s.scroll.Update(msg) }
func (s *drawnPage) Extent() views.Extent       { return s.scroll.Extent() }
func (s *drawnPage) Typing() bool               { return false }
func (s *drawnPage) Status() string             { return "" }
func (s *drawnPage) SetFocused(bool)            {}
