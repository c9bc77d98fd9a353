package branches

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/session/branches"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
)

// besideFrom is the width from which the explanation stands beside the tree.
const besideFrom = 130

// Crowded reports whether the tree needs the traffic strip's rows too.
func (p *Pane) Crowded(_, height int) bool {
	const enough = 40
	return height < enough
}

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	theme := p.ws.Theme
	if p.shown == nil {
		return views.Empty(theme, "D on a tool or a finished call tries its branches.", width, height)
	}
	tree, detail := views.Rect{Width: width, Height: height}, views.Rect{Width: width, Height: height}
	if width >= besideFrom {
		tree.Width = width * 16 / 25
		detail.X, detail.Width = tree.Width, width-tree.Width
	} else {
		// The height does not follow the selection, so that the tree stands still.
		detail.Height = height * 3 / 10
		tree.Height -= detail.Height
		detail.Y = tree.Height
	}
	drawn := p.drawTree(tree)
	p.detailArea = detail.Inner()
	lines := p.scroll.View(theme, p.detailLines(p.detailArea.Width), p.detailArea.Width, p.detailArea.Height)
	box := views.Box{Title: p.detailTitle(detail.Width), Scroll: p.scroll.Extent()}
	if r := p.current(); r.isLeaf() && len(r.Branches) > 1 {
		box.Status = pane.KeyHint(theme, "[ ]", fmt.Sprintf("%d of %d", min(p.member+1, len(r.Branches)), len(r.Branches)))
	}
	if box.Scroll.Total > p.detailArea.Height {
		box.Status = views.Join(theme, box.Status, pane.KeyHint(theme, "J K", "scroll"))
	}
	lines = box.Draw(theme, detail.Width, detail.Height, func(int, int) []string { return lines })
	if detail.X > 0 {
		return views.Beside(drawn, lines)
	}
	return append(drawn, lines...)
}

func (p *Pane) drawTree(area views.Rect) []string {
	theme, inner := p.ws.Theme, area.Inner()
	head := append(views.Indent(p.verdictLines(max(inner.Width-2, 1))), "")
	p.treeArea = views.Rect{X: inner.X, Y: inner.Y + len(head), Width: inner.Width, Height: max(inner.Height-len(head), 0)}
	from, to := p.cursor.Window(len(p.rows), p.treeArea.Height)
	head[len(head)-1] = views.Box{Title: p.above(from, inner.Width)}.Divider(theme, inner.Width)
	box := views.Box{Title: "Branches", Status: theme.Muted.Render(p.shown.Began.Format(time.TimeOnly)), Focused: true}
	if arguments := p.shown.Tree.Request.Params.Get("arguments"); len(arguments) > len("{}") {
		box.Title = views.Join(theme, box.Title, jsonview.Inline(theme, p.ws.Secrets.Mask(arguments), area.Width/2))
	}
	if p.ws.Branches.Pinned() == p.shown.Subject {
		box.Status = views.Join(theme, theme.Info.Render("pinned"), box.Status)
	}
	if extent := p.cursor.Extent(); extent.Total > p.treeArea.Height {
		box.Scroll = views.Extent{Top: extent.Top, Total: extent.Total + len(head)}
	}
	return box.Draw(theme, area.Width, area.Height, func(width, height int) []string {
		lines, column := head, p.column(width-2)
		for i := from; i < to; i++ {
			lines = append(lines, views.Row(theme, p.drawRow(p.rows[i], column, width-2), width, i == p.cursor.Index, true))
		}
		return views.Fill(theme, lines, width, height)
	})
}

// above names the row that the first in view hangs from, which has scrolled out of view.
func (p *Pane) above(first, width int) string {
	if first >= len(p.rows) {
		return ""
	}
	for _, r := range slices.Backward(p.rows[:first]) {
		if len(r.lasts) < len(p.rows[first].lasts) {
			r.lasts = nil
			return p.ws.Theme.Faint.Render(p.ws.Theme.Up) + " " + p.drawRow(r, 0, width)
		}
	}
	return ""
}

// verdictLines say how the search stands, with the verdict first.
func (p *Pane) verdictLines(width int) []string {
	const widestBar, mostLines = 20, 2
	theme, tree := p.ws.Theme, p.shown.Tree
	if p.running() {
		line := theme.Info.Over(theme.Strong).Render(theme.Busy+" RUNNING") + "  "
		if tree.Runs == 0 {
			return []string{line + theme.Muted.Render("restarting the server, and making the first call")}
		}
		done := float64(tree.Runs) / float64(min(tree.Runs+tree.Waiting, tree.MaxRuns))
		return []string{line + views.Bar(theme, done, min(width/5, widestBar)) + "  " + views.Join(theme, theme.Muted.Render(fmt.Sprint(tree.Waiting, " to go")), tree.Tally())}
	}
	line := pane.Verdict(theme, tree.Outcome()) + "  " + views.Join(theme, tree.Tally(), changeCount(theme, p.shown))
	if why := tree.WhyIncomplete(); why != "" {
		line = views.Join(theme, line, theme.Warning.Render(text.Safe(why)))
	} else if !slices.ContainsFunc(tree.Branches, func(b *branches.Branch) bool { return len(b.Steps) > 0 }) {
		line = views.Join(theme, line, "the call asked nothing")
	}
	if timed := views.Join(theme, line, theme.Muted.Render(text.Duration(tree.Took))); views.Width(timed) <= width {
		line = timed
	}
	return views.ClipLines(theme, views.WrapStyled(line, width), width, mostLines)
}

// changeCount says how a search differs from the one before, if there was one.
func changeCount(theme *views.Theme, shown *branches.Exploration) string {
	var changed, added, gone int
	for _, change := range shown.Changes {
		switch {
		case change.Before == nil:
			added++
		case change.After == nil:
			gone++
		default:
			changed++
		}
	}
	var parts []string
	for i, count := range []int{changed, added, gone} {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", []string{"changed", "new", "gone"}[i]))
		}
	}
	switch {
	case parts != nil:
		return theme.Accent.Render(strings.Join(parts, ", "))
	case !shown.Compared:
		return ""
	case shown.Tree.CutShort != "":
		return theme.Muted.Render("none of those tried changed")
	}
	return theme.Muted.Render("none changed")
}

// Summary is a finished search's verdict, and then a line for each leaf that changed.
func Summary(theme *views.Theme, shown *branches.Exploration, width int) []string {
	tree := shown.Tree
	head := views.Join(theme, theme.Strong.Render(text.Preview(tree.Name, width/3)), changeCount(theme, shown), tree.Tally(), pane.Muted(theme, tree.WhyIncomplete(), width))
	lines := []string{pane.Verdict(theme, tree.Outcome()) + "  " + head}
	for _, change := range shown.Changes {
		b, was, now := change.After, theme.Muted.Render("new"), theme.Muted.Render("gone")
		if change.Before != nil {
			was = outcomeWord(theme, change.Before)
		}
		if b == nil {
			b = change.Before
		} else {
			now = outcomeWord(theme, b)
		}
		lines = append(lines, "  "+was+" "+theme.Out+" "+now+"  "+views.Join(theme, text.Preview(b.Title(), width), pane.Muted(theme, string(b.Revision), width), pane.Muted(theme, b.Summary, width)))
	}
	return lines
}
