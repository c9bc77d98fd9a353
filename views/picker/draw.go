package picker

import (
	"cmp"

	"mcploupe/internal/text"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

const detailRows = 4

// Size implements views.Dialog.
func (p *Picker) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, fewestRows, mostRows = 120, 6, 24
	rows := min(max(len(p.entries)+1, fewestRows), mostRows)
	return min(widest, maxWidth), min(dialog.ListTop+rows+1+detailRows, maxHeight)
}

// View implements views.Widget.
func (p *Picker) View(width, height int) []string {
	theme, rule := p.theme, views.Box{}.Divider(p.theme, width)
	// The whole command is shown before it runs, however long it is, as far as the screen allows.
	detail := p.detail(width - 2)
	detailHeight := min(max(len(detail), detailRows), max(height-dialog.ListTop-2, 0))
	listHeight := height - dialog.ListTop - 1 - detailHeight

	lines := []string{" " + p.finder.Query.View(theme, max(width-2, 0), true), rule}
	lines = append(append(lines, views.Fill(theme, p.list(width, listHeight), width, listHeight)...), rule)
	return views.Fill(theme, append(lines, views.Indent(views.ClipLines(theme, detail, width-2, detailHeight))...), width, height)
}

func (p *Picker) list(width, height int) []string {
	theme := p.theme
	from, to := p.finder.Window(len(p.rows), height)
	var nameWidth, sourceWidth int
	for _, r := range p.rows[from:to] {
		nameWidth = max(nameWidth, views.Width(text.Preview(r.Name, width)))
		sourceWidth = max(sourceWidth, views.Width(text.Preview(r.Source, width)))
	}
	nameWidth, sourceWidth = min(nameWidth, width*2/5), min(sourceWidth, width/4)

	var lines []string
	for i, r := range p.rows[from:to] {
		mark, style := " ", (views.Style{})
		switch {
		case r.Problem != "":
			mark, style = theme.Failure.Render(theme.Cross), theme.Faint
		case r.Live:
			mark = theme.Success.Render(theme.Dot)
		}
		content := mark + " " + views.Fit(theme, dialog.Mark(theme, style, r.Name, r.letters), nameWidth) + "  " +
			views.Fit(theme, theme.Server.Render(text.Preview(r.Source, width)), sourceWidth)
		if summary := cmp.Or(r.Problem, r.Summary); summary != r.Name {
			content += "  " + theme.Muted.Render(text.Preview(summary, width))
		}
		lines = append(lines, views.Row(theme, content, width, from+i == p.finder.Cursor.Index, true))
	}
	return lines
}

func (p *Picker) detail(width int) []string {
	const mostCells = 2000
	theme := p.theme
	entry, _ := p.selected()
	var lines []string
	if problem := cmp.Or(p.problem, entry.Problem); problem != "" {
		lines = views.Wrap(theme.Failure, theme.Cross+" "+text.Preview(problem, mostCells), width)
	}
	if entry.Summary != "" {
		lines = append(lines, views.Wrap(theme.Code, text.Preview(entry.Summary, mostCells), width)...)
	}
	for _, detail := range entry.Details {
		lines = append(lines, views.Wrap(theme.Muted, text.Preview(detail, mostCells), width)...)
	}
	return lines
}
