package tasks

import (
	"cmp"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/views/pane"
)

// failed reports whether a task went wrong, whatever its status says.
func failed(task *session.Task) bool {
	return task.Status == session.TaskFailed || task.Status == session.TaskLost || task.Call != nil && task.Call.Status.Failure()
}

// loadCauses keeps what the server wrote during each failed task whose card may be in view, and drops the rest.
func (p *Pane) loadCauses() tea.Cmd {
	const nearCards = 32
	tasks, before := p.lanes.only(ended), p.causes
	p.causes = map[*session.Task]*pane.Causes{}
	var loads []tea.Cmd
	selected := tasks.rowOf(p.selected)
	for row := max(selected-nearCards, 0); row < min(selected+nearCards, tasks.len()); row++ {
		if task := tasks.at(row); failed(task) {
			causes := cmp.Or(before[task], &pane.Causes{})
			p.causes[task], loads = causes, append(loads, causes.Follow(p.ws, p.ws.State.TaskSpan(task)))
		}
	}
	return tea.Batch(loads...)
}

// cause draws the error that the server wrote during a failed task, if it wrote one.
func (p *Pane) cause(task *session.Task, width int) string {
	if causes := p.causes[task]; causes != nil {
		return causes.Headline(p.theme, width)
	}
	return ""
}
