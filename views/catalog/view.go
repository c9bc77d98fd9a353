package catalog

import (
	"cmp"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
)

const (
	// twoColumnsFrom is the width from which the list and the detail stand side by side.
	twoColumnsFrom = 60
	// rowExtras is the room that a row would like for all but the item's name.
	rowExtras = 40
	// describedFrom is the width from which the list grows to show descriptions, up to widestList.
	describedFrom, widestList = 150, 110
)

// places are where the parts were last drawn, for the mouse.
type places struct {
	list, about, form, result views.Rect
	// hints are the key hints, by the key that a click on each stands for.
	hints map[string]views.Rect
}

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	p.places = places{hints: map[string]views.Rect{}}
	p.viewer.Hide()
	whole := views.Rect{Width: width, Height: height}
	narrow := width < twoColumnsFrom
	switch {
	case len(p.list.items) == 0 || narrow && p.focus == inList:
		return p.drawList(whole)
	case narrow || p.zoomed:
		return p.drawDetail(whole)
	}
	list := views.Rect{Width: min(p.list.longest+rowExtras, width*2/5, 64), Height: height}
	if width >= describedFrom {
		list.Width = min(width*12/25, widestList)
	}
	return views.Beside(p.drawList(list), p.drawDetail(views.Rect{X: list.Width, Width: width - list.Width, Height: height}))
}

// drawDetail stacks the description and form above the result, in boxes that share an edge.
func (p *Pane) drawDetail(at views.Rect) []string {
	theme := p.theme
	if p.current == nil {
		return views.Box{}.Draw(theme, at.Width, at.Height, func(width, height int) []string {
			return views.Empty(theme, "The selected "+p.noun+" appears here.", width, height)
		})
	}
	rows := at.Height - 3
	if alone := p.zoomed || rows < 5 || at.Width < 6; p.focus == inResult && alone {
		return p.drawResult(at)
	} else if alone || p.focus == inAbout || !p.has(inResult) {
		return p.drawItem(at)
	}
	most := rows / 2
	switch p.focus {
	case inForm:
		most = rows - max(rows/4, 2)
	case inResult:
		most = rows * 2 / 5
	default:
	}
	width := at.Width - 2
	upper := max(min(len(p.aboutLines(width))+min(p.formHeight(width), 1)+p.formHeight(width)+len(p.footLines(width)), most), 1)
	above := p.drawItem(views.Rect{X: at.X, Width: at.Width, Height: upper + 2})
	below := p.drawResult(views.Rect{X: at.X, Y: upper + 1, Width: at.Width, Height: at.Height - upper - 1})
	edge := strings.Replace(below[0], theme.Box.TopLeft, theme.TeeLeft, 1)
	corner := strings.LastIndex(edge, theme.Box.TopRight)
	below[0] = edge[:corner] + theme.TeeRight + edge[corner+len(theme.Box.TopRight):]
	return append(above[:upper+1], below...)
}

func (p *Pane) formHeight(width int) int {
	if p.current.form == nil || p.focus == inAbout {
		return 0
	}
	return p.current.form.Height(width)
}

// drawItem shares a box between the description and the form. The one in use gets more.
func (p *Pane) drawItem(at views.Rect) []string {
	theme, d, inner := p.theme, p.current, at.Inner()
	about, foot := p.aboutLines(inner.Width), p.footLines(inner.Width)
	rows, wanted := max(inner.Height-len(foot), 0), p.formHeight(inner.Width)
	least := rows / 2
	if p.focus == inForm || p.focus == inResult {
		least = rows / 4
	}
	aboutRows, gap := min(len(about), rows), 0
	if wanted > 0 {
		aboutRows = min(len(about), max(rows-wanted-1, least))
		if aboutRows > 0 && (rows-aboutRows > wanted || rows > 8) {
			gap = 1
		}
	}
	formRows := min(wanted, rows-aboutRows-gap)
	p.places.about = views.Rect{X: inner.X, Y: inner.Y, Width: inner.Width, Height: aboutRows}
	p.places.form = views.Rect{X: inner.X, Y: inner.Y + aboutRows + gap, Width: inner.Width, Height: formRows}

	lines := p.about.scroll.View(theme, about, inner.Width, aboutRows)
	box := views.Box{Title: text.Preview(cmp.Or(d.item.Title(), "Malformed entry"), at.Width), Focused: p.focus == inForm || p.focus == inAbout}
	switch cut := aboutRows < len(p.about.lines); {
	case p.focus == inAbout:
		box.Scroll = p.about.scroll.Extent()
	case cut && p.focus == inForm:
		// In the form, i types a letter.
		box.Status = theme.Muted.Render("description cut")
	case cut:
		box.Status = pane.KeyHint(theme, "i", "more")
		cells := views.Width(box.Status)
		p.places.hints["i"] = views.Rect{X: at.X + at.Width - cells - 3, Y: at.Y, Width: cells, Height: 1}
	}
	lines = append(lines, make([]string, gap)...)
	if formRows > 0 {
		lines = append(lines, d.form.View(inner.Width, formRows)...)
	}
	if p.method == protocol.CallTool && len(foot) > 0 && len(lines) < inner.Height {
		p.places.hints["T"] = views.Rect{X: inner.X, Y: inner.Y + len(lines), Width: min(views.Width(foot[0]), inner.Width), Height: 1}
	}
	return box.Draw(theme, at.Width, at.Height, func(width, height int) []string {
		return views.Fill(theme, append(lines, foot...), width, height)
	})
}

// footLines follow the form: a tool's task switch, a template's URI as it stands, and what is known of a resource's updates.
func (p *Pane) footLines(width int) []string {
	theme, d := p.theme, p.current
	if p.method == protocol.CallTool {
		return p.switchLines()
	}
	if p.method != protocol.ReadResource || d.item.Key == "" || p.focus == inAbout {
		return nil
	}
	var lines []string
	request, err := d.request()
	uri := request.Params.Get("uri").Text()
	if d.item.Kind == protocol.Templates && err == nil {
		lines = append(lines, theme.Muted.Render(theme.Out+" ")+theme.Link.Render(text.Preview(uri, width)))
	} else if err != nil {
		lines = append(lines, theme.Failure.Render(theme.Cross+" "+text.Preview(err.Error(), width)))
	}
	switch {
	case p.updated(d.item):
		lines = append(lines, theme.Warning.Render(theme.Dot+" Updated on the server: r reads it again"))
	case p.subscribed(uri):
		lines = append(lines, theme.Info.Render(theme.Dot+" Subscribed to updates"))
	}
	return views.Indent(lines)
}

func (p *Pane) drawResult(at views.Rect) []string {
	theme, inner := p.theme, at.Inner()
	box := views.Box{Title: p.runTitle(), Focused: p.focus == inResult}
	var lines []string
	if sent := p.sentApart(); sent != nil && inner.Height > 2 {
		lines = []string{" " + theme.Muted.Render("sent ") + jsonview.Inline(theme, sent, inner.Width-7)}
	}
	p.places.result = views.Rect{X: inner.X, Y: inner.Y + len(lines), Width: inner.Width, Height: inner.Height - len(lines)}
	if placeholder := p.placeholder(inner.Width - 2); placeholder != nil {
		lines = append(lines, views.Indent(placeholder)...)
	} else {
		call, _ := p.shownRun()
		shown := p.causes.ViewAbove(theme, p.viewer, inner.Width, p.places.result.Height, call.Status.Failure())
		lines, p.places.result.Height = append(lines, shown...), len(shown)
		p.viewer.Frame(&box, at)
	}
	causes := p.causes.View(theme, inner.Width, inner.Height-len(lines))
	p.places.hints[pane.ReadCausesKey] = views.Rect{X: inner.X, Y: inner.Y + len(lines), Width: inner.Width, Height: min(len(causes), 1)}
	lines = append(lines, causes...)
	return box.Draw(theme, at.Width, at.Height, func(width, height int) []string { return views.Fill(theme, lines, width, height) })
}
