// Package tasks is the task board: a card for each task of either design and
// either side, in columns by status, and the detail of one.
package tasks

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// Pane is a pane.Pane.
type Pane struct {
	ws    *pane.Workspace
	theme *views.Theme

	lanes lanes
	// selected stays on its task from column to column. It is nil only on an empty board.
	selected *session.Task
	// chosen means that the user has made the selection. Until then it is on the task that matters most.
	chosen bool
	// detail is nil while the board is shown.
	detail *detail
	// causes are those of the failed tasks near the selection.
	causes map[*session.Task]*pane.Causes
	// typedID is what was last typed when asked for a task's id.
	typedID string

	// The rest is how the board was last drawn.
	columns [laneCount]views.Cursor
	list    views.Cursor
	listed  bool
	page    int
	hits    []hit
}

type hit struct {
	place views.Rect
	task  *session.Task
	// answers marks the place of a card's "a answer".
	answers bool
}

// New returns the board of a workspace.
func New(ws *pane.Workspace) pane.Pane {
	return &Pane{ws: ws, theme: ws.Theme}
}

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	p.lanes.update(p.ws.State)
	if _, placed := p.lanes.places[p.selected]; !placed && p.selected != nil {
		// The state is one of another moment, in which the task has a counterpart or is yet to come.
		counterpart := p.ws.State.Task(p.selected.Host, p.selected.ID)
		p.selected = nil
		p.choose(counterpart)
		if p.selected == nil {
			p.detail, p.chosen = nil, false
		}
	}
	if !p.chosen {
		p.selected = cmp.Or(p.lanes.only(needsInput).at(0), p.running(), p.lanes.all().at(0))
	}
	if p.detail == nil {
		return p.loadCauses()
	}
	p.detail.task = p.selected
	return p.detail.refresh()
}

// running returns the selected task, unless it has ended.
func (p *Pane) running() *session.Task {
	if p.selected == nil || p.selected.Status.Ended() {
		return nil
	}
	return p.selected
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool {
	if p.detail != nil {
		return p.ws.Live() && !p.detail.task.Status.Ended()
	}
	return p.ws.Live() && (p.ws.State.RunningTasks > 0 || time.Since(p.lanes.latest.Time()) < freshFor+time.Second)
}

// Zoomed reports whether the pane would like the whole screen.
func (p *Pane) Zoomed() bool { return p.detail != nil }

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return p.detail != nil && p.detail.typing() }

// Update implements views.Widget. It also takes ShowTask.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	if show, ok := msg.(pane.ShowTask); ok {
		p.detail = nil
		loaded := p.Refresh()
		p.choose(p.ws.State.Task(show.Task.Host, show.Task.ID))
		p.choose(show.Task)
		return tea.Batch(loaded, p.loadCauses())
	}
	if p.detail != nil {
		return p.detail.update(msg)
	}
	for _, card := range p.hits {
		switch inside, on := card.place.Hit(msg); mouse := inside.(type) {
		case views.Click:
			switch {
			case !on:
			case card.answers:
				p.choose(card.task)
				return pane.Press(p.taskActions(), "a")
			case card.task == p.selected:
				return p.open()
			default:
				p.choose(card.task)
				return p.loadCauses()
			}
		case views.Wheel:
			if mouse.X >= 0 && mouse.X < card.place.Width {
				p.scroll(card.task, max(min(mouse.Rows, 1), -1))
				return p.loadCauses()
			}
		}
	}
	return nil
}

// choose selects a task, if it is on the board.
func (p *Pane) choose(task *session.Task) {
	if _, placed := p.lanes.places[task]; placed {
		p.selected, p.chosen = task, true
	}
}

// around returns the list in which a task is shown.
func (p *Pane) around(task *session.Task) taskList {
	if p.listed {
		return p.lanes.all()
	}
	return p.lanes.only(p.lanes.places[task].lane)
}

// scroll moves the selection within the list that holds a task, entering it there.
func (p *Pane) scroll(entry *session.Task, rows int) {
	tasks := p.around(entry)
	row := tasks.rowOf(p.selected)
	if row < 0 {
		row = tasks.rowOf(entry)
	}
	p.choose(tasks.at(max(min(row+rows, tasks.len()-1), 0)))
}

// cross selects the top of the next column that has cards, or of the one before for a step of -1.
func (p *Pane) cross(step lane) {
	from := p.lanes.places[p.selected].lane
	for distance := lane(1); distance < laneCount; distance++ {
		if top := p.lanes.only((from + step*distance + laneCount) % laneCount).at(0); top != nil {
			p.choose(top)
			return
		}
	}
}

func (p *Pane) open() tea.Cmd {
	p.chosen, p.detail = true, newDetail(p.ws, p.selected)
	return p.detail.open()
}

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	switch {
	case p.detail != nil:
		back := views.Action{Keys: views.Keys("esc"), Label: "Go back to the board", Hint: "back", Run: func() tea.Cmd {
			p.detail = nil
			return p.loadCauses()
		}}
		if p.detail.typing() {
			return p.detail.actions()
		}
		return slices.Concat(p.detail.actions(), []views.Action{back}, p.taskActions(), p.boardActions())
	case p.selected == nil:
		return p.boardActions()
	}
	moves := append(views.Motions(p.page, p.around(p.selected).len(), func(rows int) tea.Cmd {
		p.scroll(p.selected, rows)
		return p.loadCauses()
	}),
		views.Motion("Next column", func() { p.cross(1) }, "right", "l", "tab"),
		views.Motion("Previous column", func() { p.cross(-1) }, "left", "h", "shift+tab"),
		views.Action{Keys: views.Keys("enter"), Label: "Show the task's transitions and result", Hint: "detail", Run: p.open},
	)
	return slices.Concat(moves, p.taskActions(), p.boardActions())
}
