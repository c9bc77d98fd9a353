// Package findings is the pane that lists what breaks the specification, rule by rule.
package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// Pane is the Findings pane.
type Pane struct {
	theme *views.Theme
	state *session.State
	// groups are worst first.
	groups []*session.FindingGroup
	// toggled holds the groups that the user has opened or closed.
	toggled map[*session.FindingGroup]bool
	// selected is what the cursor keeps to as findings arrive, once the user has moved it.
	selected row
	cursor   views.Cursor
	scroll   views.Scroll

	listArea, detailArea views.Rect
	// urlLine is the last line of the explanation, which has the specification's URL.
	urlLine int
}

// row is a group's heading, at index -1, or one of its findings.
type row struct {
	group *session.FindingGroup
	index int
}

const (
	heading = -1
	// besideFrom is the width from which the explanation stands beside the list.
	besideFrom = 140
	// detailHeight is the usual height of the explanation under the list, with its border.
	detailHeight = 9
)

// finding returns the row's finding, or for a heading the group's first.
func (r row) finding() *session.Finding { return r.group.Findings[max(r.index, 0)] }

// New returns the pane.
func New(workspace *pane.Workspace) *Pane {
	p := &Pane{theme: workspace.Theme, state: workspace.State, toggled: map[*session.FindingGroup]bool{}}
	p.cursor.Moved = views.Do(func() { p.selected, p.scroll.Top = p.rowAt(p.cursor.Index), 0 })
	return p
}

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	p.groups = append(p.groups[:0], p.state.Findings...)
	slices.SortStableFunc(p.groups, func(a, b *session.FindingGroup) int { return cmp.Compare(b.Severity, a.Severity) })
	return nil
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool { return false }

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return false }

// shown returns how many of a group's findings have rows. A long group starts with only its first few.
func (p *Pane) shown(group *session.FindingGroup) int {
	const few = 3
	switch open, toggled := p.toggled[group]; {
	case !toggled:
		return min(len(group.Findings), few)
	case open:
		return len(group.Findings)
	}
	return 0
}

// count returns the number of rows, and puts the cursor on the selected one.
func (p *Pane) count() (rows int) {
	for _, group := range p.groups {
		if group == p.selected.group {
			p.cursor.Index = rows + min(p.selected.index+1, p.shown(group))
		}
		rows += 1 + p.shown(group)
	}
	return rows
}

func (p *Pane) rowAt(index int) row {
	for _, group := range p.groups {
		if index <= p.shown(group) {
			return row{group, index - 1}
		}
		index -= 1 + p.shown(group)
	}
	return row{}
}

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	count := p.count()
	if count == 0 {
		return nil
	}
	current := p.rowAt(p.cursor.Index)
	finding, partly := current.finding(), p.shown(current.group) < len(current.group.Findings)
	set := func(open bool) func() tea.Cmd {
		return views.Do(func() {
			p.toggled[current.group], p.selected = open, current
			if !open {
				p.selected.index = heading
			}
		})
	}
	toggle := views.Action{Keys: views.Keys("space"), Label: "Fold the rule's findings", Hint: "fold", Run: set(partly)}
	if partly {
		toggle.Label, toggle.Hint = "Show all of the rule's findings", "show all"
	}
	return append([]views.Action{
		{Keys: views.Keys("enter"), Label: "Show the frame in Traffic", Hint: "show frame", Run: func() tea.Cmd {
			return views.Send(pane.ShowFrame{Seq: finding.Seq, Path: finding.Path})
		}},
		toggle,
		{Keys: views.Keys("right", "l"), Label: "Unfold the rule", Motion: true, Run: set(true)},
		{Keys: views.Keys("left", "h"), Label: "Fold the rule", Motion: true, Run: set(false)},
		{Keys: views.Keys("y"), Label: "Copy the finding", Hint: "copy finding", Run: func() tea.Cmd { return views.Copy("the finding", asText(finding)) }},
		{
			Keys: views.Keys("Y"), Label: "Copy the specification's URL", Hint: "copy URL",
			Unavailable: views.Unless(finding.URL() != "", "This rule is not from the specification"),
			Run:         func() tea.Cmd { return views.Copy("the URL", finding.URL()) },
		},
		views.Motion("Scroll the explanation down", func() { p.scroll.By(1) }, "J"),
		views.Motion("Scroll the explanation up", func() { p.scroll.By(-1) }, "K"),
	}, p.cursor.Actions(count)...)
}

// Update implements views.Widget.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	if inside, hit := p.listArea.Hit(msg); hit {
		// A click on the selected row does what its key does: a rule folds or unfolds, and a finding shows its frame.
		if click, clicked := inside.(views.Click); clicked && p.cursor.Extent().Top+click.Y == p.cursor.Index {
			if p.rowAt(p.cursor.Index).index == heading {
				return pane.Press(p.Actions(), "space")
			}
			return pane.Press(p.Actions(), "enter")
		}
		return p.cursor.Update(inside)
	}
	if inside, hit := p.detailArea.Hit(msg); hit {
		if click, clicked := inside.(views.Click); clicked && p.scroll.Top+click.Y == p.urlLine {
			return pane.Press(p.Actions(), "Y")
		}
		return p.scroll.Update(inside)
	}
	return nil
}

// Crowded reports whether, at a size, the list would have to scroll in only a few rows.
func (p *Pane) Crowded(width, height int) bool {
	const enough = 10
	if width < besideFrom {
		height -= detailHeight
	}
	return views.Rect{Width: width, Height: height}.Inner().Height < min(p.count(), enough)
}

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	theme, count := p.theme, p.count()
	if count == 0 {
		return views.Box{Title: "Findings", Focused: true}.Draw(theme, width, height, func(width, height int) []string {
			return views.Empty(theme, "No findings so far. Whatever is seen to break the specification is listed here with its fix. "+
				"For a verdict, run mcploupe check on the recording.", width, height)
		})
	}
	list, detail := views.Rect{Width: width, Height: height}, views.Rect{Width: width, Height: height}
	if width >= besideFrom {
		list.Width = width / 2
		detail.X, detail.Width = list.Width, width-list.Width
	}
	explained := Explain(theme, p.rowAt(min(p.cursor.Index, count-1)).finding(), detail.Width-2)
	if width < besideFrom {
		detail.Height = min(max(len(explained)+2, detailHeight), height*3/5)
		list.Height = height - detail.Height
		detail.Y = list.Height
	}
	p.listArea, p.detailArea, p.urlLine = list.Inner(), detail.Inner(), len(explained)-1
	shown := p.scroll.View(theme, explained, p.detailArea.Width, p.detailArea.Height)
	shown = views.Box{Scroll: p.scroll.Extent()}.Draw(theme, detail.Width, detail.Height, func(int, int) []string { return shown })
	if detail.X > 0 {
		return views.Beside(p.drawList(list, count), shown)
	}
	return append(p.drawList(list, count), shown...)
}

func (p *Pane) drawList(area views.Rect, count int) []string {
	from, to := p.cursor.Window(count, area.Inner().Height)
	box := views.Box{Title: "Findings", Status: p.totals(), Focused: true, Scroll: p.cursor.Extent()}
	return box.Draw(p.theme, area.Width, area.Height, func(width, height int) []string {
		var lines []string
		for i := from; i < to; i++ {
			lines = append(lines, views.Row(p.theme, p.drawRow(p.rowAt(i), width-2), width, i == p.cursor.Index, true))
		}
		return views.Fill(p.theme, lines, width, height)
	})
}

func (p *Pane) totals() string {
	var parts []string
	for severity := session.Must; severity >= session.Hint; severity-- {
		var total int
		for _, group := range p.groups {
			if group.Severity == severity {
				total += group.Count
			}
		}
		if total > 0 {
			parts = append(parts, pane.SeverityStyle(p.theme, severity).Render(fmt.Sprintf("%d %s", total, severity)))
		}
	}
	return views.Join(p.theme, parts...)
}

func (p *Pane) drawRow(r row, width int) string {
	theme, group := p.theme, r.group
	if r.index == heading {
		count := strconv.Itoa(group.Count)
		if shown := p.shown(group); shown > 0 && shown < group.Count {
			count = theme.Muted.Render(strconv.Itoa(shown)+" of ") + count
		}
		title := views.Fit(theme, badge(theme, group.Severity), len("! SHOULD ")) + theme.Strong.Render(group.Rule.ID)
		return views.Spread(theme, title+"  "+theme.Muted.Render(group.Rule.Summary), count, width)
	}
	finding := r.finding()
	entry := p.state.Entry(finding.Seq)
	line := filter.Describe(entry, "")
	line.Outcome, line.Took = "", 0
	return "  " + theme.Faint.Render(text.Clock(entry.At.Time())) + " " + views.Join(theme,
		views.Clip(theme, theme.Muted.Render(text.Preview(line.String(), width)), width/3), text.Preview(finding.Detail, width))
}
