package traffic

import (
	"fmt"
	"strconv"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
)

// View implements views.Widget. The detail is beside the list on a wide screen and below it otherwise.
func (p *Pane) View(width, height int) []string {
	const besideFrom, leastListHeight = 140, 5
	list, detail := views.Rect{Width: width, Height: height}, views.Rect{}
	switch {
	case p.Frame() == 0 || !p.detail.focused && (p.listOnly || height < 3*leastListHeight):
	case width >= besideFrom:
		list.Width = width * 3 / 5
		detail = views.Rect{X: list.Width, Width: width - list.Width, Height: height}
	default:
		list.Height = height * 11 / 20
		if p.detail.focused {
			list.Height = height / 4
		}
		if list.Height < leastListHeight {
			list.Height = 0
		}
		detail = views.Rect{Y: list.Height, Width: width, Height: height - list.Height}
	}
	p.ticking, p.detailArea, p.height = false, detail, height
	lines := p.drawList(list)
	if detail.Height == 0 {
		return lines
	}
	shown := p.detail.view(detail.Width, detail.Height)
	if detail.X > 0 {
		return views.Beside(lines, shown)
	}
	return append(lines, shown...)
}

func (p *Pane) drawList(area views.Rect) []string {
	inner := area.Inner()
	bar := p.filterBar(inner.Width)
	bar = bar[:min(len(bar), inner.Height)]
	inner.Height -= len(bar)
	p.listArea = inner
	from, to := p.cursor.Window(len(p.rows.seqs), inner.Height)
	box := views.Box{Title: p.title(), Status: p.status(), Focused: !p.detail.focused, Scroll: p.cursor.Extent()}
	cells := views.Width(box.Status)
	p.statusArea = views.Rect{X: area.Width - cells - 3, Width: cells, Height: min(area.Height, 1)}
	return box.Draw(p.theme, area.Width, area.Height, func(width, _ int) []string {
		if len(p.rows.seqs) == 0 {
			return append(views.Empty(p.theme, p.emptyNote(), width, inner.Height), bar...)
		}
		var lines []string
		for i, row := range p.drawRows(p.rows.seqs[from:to], width-2) {
			lines = append(lines, views.Row(p.theme, row, width, from+i == p.cursor.Index, !p.detail.focused))
		}
		return append(views.Fill(p.theme, lines, width, inner.Height), bar...)
	})
}

func (p *Pane) drawRows(seqs []protocol.Seq, width int) []string {
	painter := rowPainter{theme: p.theme, state: p.state, now: p.workspace.Now(), perFrame: p.rows.perFrame, unfolded: p.unfolded, width: width}
	lines := make([]string, len(seqs))
	for i, seq := range seqs {
		lines[i] = painter.row(seq, p.gists[p.textFrame(seq)])
	}
	p.ticking = painter.running && p.workspace.Live()
	return lines
}

func (p *Pane) title() string {
	var mode, expression string
	if p.rows.perFrame {
		mode = "frames"
	}
	if p.query.inForce != "" && !p.query.typing {
		expression = p.theme.Accent.Render("/ " + text.Preview(p.query.inForce, 200))
	}
	return views.Join(p.theme, "Traffic", mode, expression)
}

func (p *Pane) matches() string {
	switch f := p.feed; {
	case f == nil:
		return ""
	case f.err != nil:
		return p.theme.Failure.Render(p.theme.Cross + " " + text.Safe(f.err.Error()))
	case f.behind:
		return p.theme.Muted.Render(fmt.Sprintf("reading %d%%", uint64(f.scanned)*100/uint64(p.state.Last())))
	case p.query.filter == nil:
		return ""
	case len(p.rows.seqs) == 1:
		return "1 match"
	}
	return strconv.Itoa(len(p.rows.seqs)) + " matches"
}

func (p *Pane) status() string {
	theme := p.theme
	if p.following {
		return views.Join(theme, p.matches(), theme.Muted.Render("following"))
	}
	var position, unseen string
	if len(p.rows.seqs) > 0 {
		position = theme.Muted.Render(fmt.Sprintf("%d/%d", p.cursor.Index+1, len(p.rows.seqs)))
	}
	if p.unseen > 0 {
		unseen = theme.Accent.Render(theme.Down + " " + strconv.Itoa(p.unseen) + " new")
	}
	return views.Join(theme, p.matches(), position, theme.Warning.Render("paused"), unseen)
}

func (p *Pane) emptyNote() string {
	if p.query.filter != nil {
		return "Nothing matches this filter. Press / in Traffic to change it, or esc to clear it."
	}
	return "Messages, stderr and stray output appear here as they pass between client and server."
}

// filterBar draws the line being typed, and what is wrong with it.
func (p *Pane) filterBar(width int) []string {
	theme, q := p.theme, &p.query
	if !q.typing && q.problem == nil {
		return nil
	}
	const prompt = " / "
	lines := []string{theme.Key.Render(prompt) + q.line.View(theme, max(width-len(prompt), 0), q.typing)}
	if q.typing && q.line.Suggesting() {
		lines = append(lines, views.Spaces(len(prompt))+q.line.Suggestions(theme, width-len(prompt)))
	} else if q.problem != nil {
		problem := theme.Cross + " " + text.Safe(q.problem.Error())
		lines = append(lines, views.Indent(views.Wrap(theme.Failure, problem, width-2))...)
	}
	return views.Fill(theme, lines, width, len(lines))
}
