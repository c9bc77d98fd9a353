package catalog

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	back := views.Action{Keys: views.Keys("esc"), Label: "Go back to the list", Hint: "back", Run: views.Do(func() { p.focusOn(inList) })}
	if p.zoomed {
		back.Label, back.Run = "Leave the zoom", views.Do(func() { p.zoomed = false })
	}
	var first, then []views.Action
	switch {
	case p.list.finding:
		return p.findingActions()
	case p.focus == inForm:
		first = p.current.form.Actions()
		if views.IndexOfKey(first, "esc") < 0 {
			// Next to enter, so that even a short footer shows the way out.
			first = slices.Insert(first, views.IndexOfKey(first, "enter")+1, back)
		}
	case p.focus == inResult:
		then = append(p.viewerActions(), back, p.openAction(""))
	case p.focus == inAbout:
		first = append(p.about.scroll.Actions(), back, p.openAction(""))
	default:
		first, then = []views.Action{p.openAction("open")}, p.listActions()
	}
	return slices.Concat(first, p.runActions(), p.taskActions(), then, p.resourceActions(), p.itemActions(), p.paneActions())
}

// viewerActions gives the viewer's copy key a second name, c, which is documented for this pane.
func (p *Pane) viewerActions() []views.Action {
	actions := p.viewer.Actions()
	if at := views.IndexOfKey(actions, "y"); at >= 0 {
		actions[at].Keys = views.Keys("y", "c")
	}
	return actions
}

// openAction goes to the form or, where there is none, reads at once.
func (p *Pane) openAction(hint string) views.Action {
	action := views.Action{Keys: views.Keys("enter"), Label: "Go to the form", Hint: hint}
	switch d := p.current; {
	case d == nil:
		action.Unavailable = "No " + p.noun + " is selected"
	case d.item.Key == "":
		action.Unavailable = "This entry is malformed: d shows it as it came"
	case p.ws.Client == nil && p.has(inResult) && p.focus != inResult:
		action.Label, action.Run = "Go to the result", views.Do(func() { p.focusOn(inResult) })
	case d.form == nil:
		action.Label, action.Run = "Read the resource", func() tea.Cmd { return p.submit(d, nil) }
		action.Unavailable = p.ws.CannotSend()
		if hint != "" {
			action.Hint = p.verb
		}
	default:
		action.Run = views.Do(func() {
			d.form.Begin()
			p.focusOn(inForm)
		})
	}
	return action
}

func (p *Pane) listActions() []views.Action {
	l := &p.list
	actions := append(l.cursor.Actions(len(l.matches)), p.findAction())
	if l.query.Value() == "" {
		return actions
	}
	return append(actions, views.Action{Keys: views.Keys("esc"), Label: "Show the whole list again", Hint: "all", Run: func() tea.Cmd {
		l.clearQuery()
		return p.follow()
	}})
}

func (p *Pane) findAction() views.Action {
	return views.Action{Keys: views.Keys("/"), Label: "Find a " + p.noun, Hint: "find " + p.noun, Run: func() tea.Cmd {
		p.focusOn(inList)
		p.list.clearQuery()
		p.list.finding = true
		return p.follow()
	}}
}

func (p *Pane) findingActions() []views.Action {
	l := &p.list
	actions := []views.Action{
		p.openAction("open"),
		{Keys: views.Keys("esc", "tab"), Label: "Stop typing, and keep what was found", Hint: "done", Run: views.Do(func() { l.finding = false })},
	}
	return append(actions, l.cursor.ActionsWhileTyping(len(l.matches))...)
}

// runActions are about the run on screen.
func (p *Pane) runActions() []views.Action {
	d, ws := p.current, p.ws
	if d == nil || d.item.Key == "" {
		return nil
	}
	call, _ := p.shownRun()
	running := p.runsOf(d.item).running()
	if call != nil && call.Status.Open() {
		running = call
	}
	notRun := views.Unless(call != nil, "It has not been run yet")
	repeatable := call != nil || d.sent != nil || d.form == nil
	return []views.Action{
		{
			Keys: views.Keys("x"), Label: "Cancel the call", Hint: "cancel",
			Unavailable: cmp.Or(ws.CannotSend(), views.Unless(running != nil, "It is not running")),
			Run: func() tea.Cmd {
				return views.Attempt(func() error { return ws.Client.Cancel(ws.Context, running) })
			},
		},
		{
			Keys: views.Keys("r"), Label: "Repeat the call", Hint: hintIf(call != nil || d.sent != nil, "repeat"),
			Unavailable: cmp.Or(ws.CannotSend(), views.Unless(repeatable, "It has not been run yet: enter goes to its form")),
			Run:         func() tea.Cmd { return p.repeat(call) },
		},
		{
			Keys: views.Keys("e"), Label: "Edit the arguments and repeat", Hint: hintIf(call != nil && ws.Client != nil, "edit"),
			Unavailable: views.Unless(d.form != nil, "A resource has no arguments"),
			Run:         p.edit,
		},
		ws.PinAction(call),
		p.branchesAction(),
		p.causes.ReadAction(p.theme),
		{Keys: views.Keys("["), Label: "Show the run before", Unavailable: notRun, Run: func() tea.Cmd { return p.stepRun(-1) }},
		{Keys: views.Keys("]"), Label: "Show the run after", Unavailable: notRun, Run: func() tea.Cmd { return p.stepRun(1) }},
		{Keys: views.Keys("t"), Label: "Show the call in Traffic", Unavailable: notRun, Run: func() tea.Cmd { return views.Send(pane.ShowCall{Call: call}) }},
	}
}

func hintIf(shown bool, hint string) string {
	if shown {
		return hint
	}
	return ""
}

func (p *Pane) repeat(call *session.Call) tea.Cmd {
	if masked := secrets.Placeholders(p.current.sent); call == nil && masked != nil {
		p.focusOn(inForm)
		return views.Warn("Not sent: secrets are not remembered. Enter " + strings.Join(masked, ", ") + " again.")
	}
	if call == nil || p.current.starting > 0 && p.current.sent != nil {
		return p.submit(p.current, p.current.sent)
	}
	log := p.ws.Session
	return p.start(p.current, func() (client.Request, error) {
		logged, err := log.LoadRequest(call)
		return client.Repeat(logged), err
	})
}

// edit goes to the form, with the arguments of the run on screen.
func (p *Pane) edit() (warning tea.Cmd) {
	if p.sentApart() != nil && !p.current.fill(p.run.params) {
		warning = views.Warn("No values of the form give this run's request, so the form is as you left it")
	}
	p.current.form.Amend()
	p.focusOn(inForm)
	return warning
}

func (p *Pane) itemActions() []views.Action {
	d := p.current
	if d == nil {
		return nil
	}
	return []views.Action{
		{
			Keys: views.Keys("y", "C"), Label: "Copy as a mcploupe " + p.command + " command", Hint: "copy command",
			Unavailable: views.Unless(d.item.Key != "", "This entry is malformed"), Run: p.copyCommand,
		},
		{
			Keys: views.Keys("z"), Label: "Zoom the result to the whole screen, or back", Hint: "zoom",
			Unavailable: views.Unless(p.has(inResult), "It has not been run yet"),
			Run: views.Do(func() {
				p.focusOn(inResult)
				p.zoomed = !p.zoomed
			}),
		},
		{
			Keys: views.Keys("d"), Label: "Show the raw definition", Hint: "definition",
			Unavailable: views.Unless(!isUnlisted(d.item), "The server does not list it"),
			Run:         func() tea.Cmd { return dialog.ShowJSON(p.theme, label(d.item), d.item.Raw) },
		},
		{Keys: views.Keys("i"), Label: "Read the whole description, or go back", Run: views.Do(func() {
			p.about.scroll.Top = 0
			if p.focus == inAbout {
				p.focusOn(inList)
			} else {
				p.focusOn(inAbout)
			}
		})},
	}
}

func (p *Pane) paneActions() []views.Action {
	return []views.Action{
		{Keys: views.Keys("L"), Label: "List the " + strings.ToLower(p.title) + " again", Unavailable: p.ws.CannotSend(), Run: p.reload},
		p.findAction(),
		views.Motion("Next part: list, form, result", func() { p.cycle(1) }, "tab"),
		views.Motion("Previous part", func() { p.cycle(-1) }, "shift+tab"),
	}
}

func (p *Pane) reload() tea.Cmd {
	ws, kinds := p.ws, p.kinds
	return views.Async(func() (failures error) {
		for _, kind := range kinds {
			_, err := ws.Client.List(ws.Context, kind)
			failures = errors.Join(failures, err)
		}
		return failures
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("Listing failed: " + err.Error())
		}
		return views.Say("Listed " + text.Count(ws.State.Catalog[kinds[0]].Len(), p.noun))
	})
}

// copyCommand copies the command that repeats the run on screen or, before any, sends what the form holds.
func (p *Pane) copyCommand() tea.Cmd {
	params := p.run.params
	if call, _ := p.shownRun(); call == nil || call != p.run.call || p.focus == inForm {
		request, err := p.current.request()
		if err != nil {
			return views.Warn(err.Error())
		}
		params = request.Params
	}
	params, target := p.ws.MaskForCommand(p.method, params)
	name := protocol.Subject(p.method, params).Text()
	if strings.HasPrefix(name, "-") {
		name = "--name=" + name
	}
	words := []string{"mcploupe", p.command, name}
	if p.method == protocol.ReadResource && strings.Contains(name, "{") {
		words = append(words, "--force") // or it would be taken for a template
	}
	if arguments := params.Get("arguments").Compact(); arguments.Exists() && string(arguments) != "{}" {
		words = append(words, "--args", string(arguments))
	}
	words = slices.Concat(words, p.asTask(p.current).words(), target)
	for i, word := range words {
		words[i] = transport.QuoteMasked(word)
	}
	return views.Copy("the command", strings.Join(words, " "))
}
