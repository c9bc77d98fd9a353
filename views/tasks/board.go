package tasks

import (
	"cmp"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
)

const (
	// columnsFrom is the width below which the board is a list.
	columnsFrom = 96
	cardHeight  = 6
	rowHeight   = 2
	// cardGaugeRow is the row of a card that has its progress, or the key that answers it.
	cardGaugeRow = 3
)

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	p.hits = p.hits[:0]
	p.listed = width < columnsFrom || height < cardHeight+1
	paint := painter{theme: p.theme, state: p.ws.State, now: p.ws.Now(), live: p.ws.Live()}
	switch {
	case p.detail != nil:
		return p.detail.view(paint, width, height)
	case p.lanes.all().len() == 0:
		return views.Box{Title: "Tasks", Status: p.pollingState(), Focused: true}.Draw(p.theme, width, height, func(width, height int) []string {
			return views.Empty(p.theme, p.emptyNote(), width, height)
		})
	case p.listed:
		return p.drawList(paint, width, height)
	}
	var columns [laneCount][]string
	for which := range laneCount {
		left, right := width*int(which)/int(laneCount), width*int(which+1)/int(laneCount)
		columns[which] = p.drawLane(paint, which, views.Rect{X: left, Width: right - left, Height: height})
	}
	return views.Beside(columns[:]...)
}

func (p *Pane) emptyNote() string {
	conn, offer := p.ws.State.Current(), client.TaskOffer(p.ws.State)
	switch {
	case p.ws.Rewound:
		return "No call had become a task by then."
	case p.ws.Client == nil:
		return "No call in this session has become a task."
	case conn == nil || conn.Ready == 0:
		return "A call that becomes a task appears here."
	case offer.ServerChooses:
		return "No tasks yet. This server may turn any call in Tools (1) into one. Press i to attach a task by its id."
	case offer.Declared:
		return "No tasks yet. Call a tool marked task in Tools (1); where that is optional, T there switches it on. Press i to attach a task by its id."
	}
	return "This server does not declare tasks. They would appear here, as would any that it asks us to host."
}

func (p *Pane) pollingState() string {
	if p.ws.Client == nil || !p.ws.Client.PollingPaused() {
		return ""
	}
	return p.theme.Warning.Render(p.theme.Stopped + " polling paused")
}

// window scrolls a list so that the selected task is in view, and returns the rows to draw.
func (p *Pane) window(cursor *views.Cursor, tasks taskList, rows int) (from, to int) {
	cursor.Index = max(tasks.rowOf(p.selected), 0)
	return cursor.Window(tasks.len(), rows)
}

// addHits notes where a task is drawn. The right half of its gauge's row answers its question, if it has one.
func (p *Pane) addHits(task *session.Task, place views.Rect, gaugeRow int) {
	if task.Asking() != nil && p.ws.CannotSend() == "" {
		gauge := views.Rect{X: place.X + place.Width/2, Y: place.Y + gaugeRow, Width: place.Width - place.Width/2, Height: 1}
		p.hits = append(p.hits, hit{place: gauge, task: task, answers: true})
	}
	p.hits = append(p.hits, hit{place: place, task: task})
}

func (p *Pane) drawLane(paint painter, which lane, at views.Rect) []string {
	theme, tasks := p.theme, p.lanes.only(which)
	p.page = (at.Height - 1) / cardHeight
	from, to := p.window(&p.columns[which], tasks, p.page)
	lines := []string{p.laneHeading(which, from, tasks.len()-to, at.Width)}
	for row := from; row < to; row++ {
		task := tasks.at(row)
		p.addHits(task, views.Rect{X: at.X, Y: len(lines), Width: at.Width, Height: cardHeight}, cardGaugeRow)
		lines = append(lines, p.drawCard(paint, task, at.Width)...)
	}
	if tasks.len() == 0 {
		note := [laneCount]string{"Nothing is running.", "No task is waiting for an answer.", "Completed, failed, cancelled and lost tasks come here."}[which]
		lines = append(lines, views.Empty(theme, note, at.Width, cardHeight)...)
	}
	// Rows too few for a card take the next tasks, a line each.
	for row := to; row < tasks.len() && len(lines) < at.Height; row++ {
		task := tasks.at(row)
		p.hits = append(p.hits, hit{place: views.Rect{X: at.X, Y: len(lines), Width: at.Width, Height: 1}, task: task})
		style, glyph := statusLook(theme, task.Status)
		lines = append(lines, views.Spread(theme, "  "+style.Render(glyph)+" "+theme.Muted.Render(text.Preview(name(task), at.Width)),
			theme.Faint.Render(paint.age(task))+"   ", at.Width))
	}
	return append(lines, views.Fill(theme, nil, at.Width, at.Height-len(lines))...)
}

func (p *Pane) laneHeading(which lane, above, below, width int) string {
	theme := p.theme
	style, glyph := statusLook(theme, [laneCount]session.TaskStatus{session.TaskWorking, session.TaskInputRequired, session.TaskCompleted}[which])
	count := len(p.lanes.cards[which])
	if count == 0 {
		style = theme.Muted
	}
	heading := "  " + theme.Strong.Under(style.Render(glyph+" "+[laneCount]string{"Working", "Input required", "Ended"}[which])) +
		theme.Muted.Render(" "+strconv.Itoa(count))
	var more []string
	if above > 0 {
		more = append(more, theme.Up+strconv.Itoa(above))
	}
	if below > 0 {
		more = append(more, theme.Down+strconv.Itoa(below))
	}
	aside := theme.Muted.Render(strings.Join(more, " "))
	if paused := p.pollingState(); which == working && paused != "" {
		aside = paused
	}
	return views.Spread(theme, heading, aside, width-2) + "  "
}

// drawCard draws cardHeight lines. A card that has just moved has an edge in the colour of its new status.
func (p *Pane) drawCard(paint painter, task *session.Task, width int) []string {
	theme, inner := p.theme, width-4
	edge, title := theme.Border, paint.title(task, inner)
	if task == p.selected {
		edge, title = theme.FocusBorder, theme.Accent.Render(theme.Pointer+" ")+title
	}
	if paint.fresh(task) || task != p.selected && task.Asking() != nil {
		edge, _ = statusLook(theme, task.Status)
	}
	rule := func(first, left, right, last string) string {
		if right != "" {
			right = " " + right + " "
		}
		left = " " + views.Clip(theme, left, inner-views.Width(right)-3) + " "
		return edge.Render(first+theme.Horizontal) + left +
			edge.Render(strings.Repeat(theme.Horizontal, max(inner-views.Width(left+right), 0))) + right + edge.Render(theme.Horizontal+last)
	}
	side := edge.Render(theme.Vertical)
	line := func(content string) string { return side + " " + content + " " + side }
	status := paint.statusChange(task)
	upper, lower := paint.subject(task, inner), paint.message(task, inner)
	if cause := p.cause(task, inner); cause != "" {
		upper, lower = cmp.Or(lower, upper), cause
	}
	return []string{
		rule(theme.Box.TopLeft, title, strings.TrimSpace(paint.flag(task)+" "+theme.Muted.Render(paint.age(task))), theme.Box.TopRight),
		line(views.Fit(theme, upper, inner)),
		line(views.Fit(theme, lower, inner)),
		line(views.Spread(theme, status, paint.gauge(task, p.ws.CannotSend() == "", inner-views.Width(status)-2), inner)),
		line(paint.timeline(task, inner)),
		rule(theme.Box.BottomLeft, theme.Faint.Render(shortID(task)), paint.lifetime(task), theme.Box.BottomRight),
	}
}

// shortID is enough of an id to tell tasks apart. A short one, which may end in a counter, is whole.
func shortID(task *session.Task) string {
	const whole, shown = 14, 8
	if letters := []rune(text.Preview(task.ID, whole)); len(letters) > whole {
		return string(letters[:shown])
	}
	return text.Safe(task.ID)
}

func (p *Pane) drawList(paint painter, width, height int) []string {
	theme, tasks := p.theme, p.lanes.all()
	p.page = max((height-2)/rowHeight, 1)
	from, to := p.window(&p.list, tasks, p.page)
	var counts []string
	for _, which := range tasks.order {
		if count := len(p.lanes.cards[which]); count > 0 {
			style := [laneCount]views.Style{theme.Info, theme.Warning, theme.Muted}[which]
			counts = append(counts, style.Render(strconv.Itoa(count)+[laneCount]string{" working", " waiting for input", " ended"}[which]))
		}
	}
	box := views.Box{
		Title: "Tasks", Status: views.Join(theme, p.pollingState(), views.Join(theme, counts...)), Focused: true,
		Scroll: views.Extent{Top: from * rowHeight, Total: tasks.len() * rowHeight},
	}
	return box.Draw(theme, width, height, func(width, height int) []string {
		var lines []string
		for row := from; row < to; row++ {
			task := tasks.at(row)
			p.addHits(task, views.Rect{X: 1, Y: 1 + len(lines), Width: width, Height: rowHeight}, rowHeight-1)
			lines = append(lines, p.drawRow(paint, task, width)...)
		}
		return views.Fill(theme, lines, width, height)
	})
}

// drawRow is a card in rowHeight lines: the status above the timeline, and the rest beside them.
func (p *Pane) drawRow(paint painter, task *session.Task, width int) []string {
	const statusWidth, gaugeWidth, roomyFrom = 20, 15, 60
	theme := p.theme
	lead := min(statusWidth, width/3)
	rest := width - lead - 4
	times, gauge := strings.TrimSpace(paint.flag(task)+" "+theme.Muted.Render(paint.age(task))), ""
	if width >= roomyFrom {
		gauge = paint.lifetime(task)
		if !task.Status.Ended() {
			gauge = views.Join(theme, paint.gauge(task, p.ws.CannotSend() == "", gaugeWidth), gauge)
		}
	}
	upper := views.Fit(theme, paint.statusChange(task), lead) + " " +
		views.Spread(theme, paint.title(task, rest)+" "+paint.subject(task, rest), times, rest)
	lower := paint.timeline(task, lead-1) + "  " + views.Spread(theme, views.Join(theme, p.cause(task, rest), paint.message(task, rest)), gauge, rest)
	lower = views.Fit(theme, "  "+lower, width)
	if task == p.selected && theme.Colour {
		lower = theme.Selected.Under(lower)
	}
	return []string{views.Row(theme, " "+upper, width, task == p.selected, true), lower}
}
