package catalog

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/pane"
)

// branchesAction searches the run on screen from its result, and otherwise what the form holds.
func (p *Pane) branchesAction() views.Action {
	d := p.current
	call, _ := p.shownRun()
	if p.focus == inResult && call != nil {
		return p.ws.BranchesOfCall(call)
	}
	return p.ws.BranchesAction("", func() tea.Cmd {
		request, err := d.request()
		if err != nil {
			return views.Warn(err.Error())
		}
		if d.form != nil && len(d.form.Problems()) > 0 {
			d.form.Begin()
			p.focusOn(inForm)
			return views.Warn("The arguments do not fit the schema yet. Fill in the form; alt+e then tries the branches.")
		}
		if task := p.asTask(d); task.on {
			request.AsTask, request.TTL = true, task.ttl
		}
		p.keep(d)
		return views.Send(pane.TryBranches{Request: request})
	})
}
