package catalog

import (
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// taskSwitch is whether a tool that may run as a task does so.
type taskSwitch struct {
	on  bool
	ttl time.Duration
	// typed is the TTL as it was last typed.
	typed string
}

func (p *Pane) taskOptional(d *draft) bool {
	return p.method == protocol.CallTool && p.ws.Client != nil && client.TaskOptional(p.ws.State, d.item.Key)
}

// asTask returns the switch as it applies now: off, if the tool has stopped offering the choice.
func (p *Pane) asTask(d *draft) taskSwitch {
	if !d.task.on || !p.taskOptional(d) {
		return taskSwitch{}
	}
	return d.task
}

// words returns the flags of the call command that do the same.
func (s taskSwitch) words() []string {
	switch {
	case s.ttl > 0:
		return []string{"--task", "--ttl", s.ttl.String()}
	case s.on:
		return []string{"--task"}
	}
	return nil
}

// wantsTask reports whether the run on screen was refused for not being a task, and the switch is still off.
func (p *Pane) wantsTask() bool {
	call, _ := p.shownRun()
	return call != nil && call == p.run.call && p.run.refusedPlain && !p.current.task.on
}

func (p *Pane) taskActions() []views.Action {
	d := p.current
	if d == nil || p.method != protocol.CallTool {
		return nil
	}
	call, _ := p.shownRun()
	toggle := views.Action{
		Keys: views.Keys("T", "alt+t"), Label: "Run it as a task, with a time to live", Hint: "as task",
		Unavailable: views.Unless(p.taskOptional(d), "This tool does not leave it to the caller whether it runs as a task"),
		Run:         func() tea.Cmd { return p.askForTTL(d) },
	}
	switch {
	case d.task.on:
		toggle.Label, toggle.Hint, toggle.Run = "Run it as a plain call", "plain call", views.Do(func() { d.task.on = false })
	case p.wantsTask():
		toggle.Label, toggle.Run = "Repeat the call as a task", func() tea.Cmd {
			d.task.on = true
			return p.repeat(call)
		}
	}
	return []views.Action{toggle, {
		Keys: views.Keys("b"), Label: "Show the call's task on the board", Hint: "board",
		Unavailable: views.Unless(call != nil && call.Task() != nil, "This run is not a task"),
		Run:         func() tea.Cmd { return views.Send(pane.ShowTask{Task: call.Task()}) },
	}}
}

func (p *Pane) askForTTL(d *draft) tea.Cmd {
	p.keep(d)
	return views.Open(dialog.NewPrompt(p.theme, dialog.PromptOptions{
		Title: "Run as a task", Body: "How long should the server keep the task? Leave it empty to let the server choose.",
		Value: d.task.typed, Placeholder: "time to live, such as 10m", Leave: func(typed string) { d.task.typed = typed },
		Submit: func(typed string) (tea.Cmd, error) {
			ttl, err := client.ParseTTL(typed)
			d.task = taskSwitch{on: err == nil, ttl: ttl, typed: typed}
			return nil, err
		},
	}))
}

// switchLines show the switch under the form of a tool that has one.
func (p *Pane) switchLines() []string {
	theme, d := p.theme, p.current
	if !p.taskOptional(d) || p.focus == inAbout {
		return nil
	}
	key := theme.Key.Render("T")
	if p.Typing() {
		key = theme.Key.Render("alt+t")
	}
	state, does := theme.Muted.Render(theme.Ring+" plain call"), " runs it as a task"
	switch {
	case d.task.on:
		state, does = theme.Info.Render(theme.Dot+" as a task"), " switches off"
		if d.task.ttl > 0 {
			state += theme.Info.Render(", TTL " + text.Duration(d.task.ttl))
		}
	case p.wantsTask():
		state, does = theme.Warning.Render(theme.Alert+" plain call refused"), " repeats it as a task"
	}
	return []string{" " + views.Join(theme, state, key+theme.Muted.Render(does))}
}
