package branches

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/branches"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// Offer starts a search, once the user has agreed to what that does.
func (p *Pane) Offer(asked pane.TryBranches) tea.Cmd {
	options := branches.Options{Request: asked.Request, Rules: p.Rules, MaxRuns: branches.DefaultMaxRuns, Secrets: p.ws.Secrets}
	if call := p.usersCall(asked); call != nil {
		options.Earlier = answers.Earlier(call.Questions())
	}
	return p.confirm(&branches.Subject{Options: options})
}

// usersCall returns the call whose answers are the default ones: the chosen one or else the latest like it, but never a search's own.
func (p *Pane) usersCall(asked pane.TryBranches) *session.Call {
	const mostTried = 10_000
	if asked.Call != nil && !p.ws.Branches.Made(asked.Call.Request) {
		return asked.Call
	}
	calls, name := &p.ws.State.Calls, nameOf(asked.Request)
	for i := calls.Len() - 1; i >= max(calls.Len()-mostTried, 0); i-- {
		if call := calls.At(i); call.Method == asked.Request.Method && call.Name == name && !p.ws.Branches.Made(call.Request) {
			return call.Root()
		}
	}
	return nil
}

func nameOf(request client.Request) string {
	return protocol.Subject(request.Method, request.Params).Text()
}

func (p *Pane) confirm(subject *branches.Subject) tea.Cmd {
	ws, options := p.ws, subject.Options
	name := nameOf(options.Request)
	body := fmt.Sprintf("This makes up to %s: one for each way in which its questions can be answered, also wrongly.", text.Count(options.MaxRuns, "real call"))
	if arguments := ws.Secrets.Mask(options.Request.Params.Get("arguments").Compact()); len(arguments) > len("{}") {
		body += " Each has the arguments " + text.Clip(string(arguments), 200)
	}
	verb := "Try them"
	if options.Request.Method == protocol.CallTool {
		var definition protocol.JSON
		if tool := ws.State.Catalog[protocol.Tools].Find(name); tool != nil {
			definition = tool.Raw
		}
		if risk := branches.Risk(definition); risk != "" {
			body, verb = ws.Theme.Alert+" This tool is "+risk+".\n\n"+body, "Try them anyway"
		}
	}
	body += "\n\n" + ws.RestartNote("It")
	if running := ws.State.RunningTasks; running > 0 {
		body += " That may end " + text.Count(running, "running task") + "."
	}
	return views.Open(dialog.NewConfirm(ws.Theme, "Try every branch of "+text.Clip(ws.Secrets.MaskText(name), 40)+"?", body,
		dialog.Choice{Key: "n", Label: "Not now"}, dialog.Choice{Key: "y", Label: verb, Run: func() tea.Cmd { return p.start(subject) }}))
}

func (p *Pane) start(subject *branches.Subject) tea.Cmd {
	ws := p.ws
	if why := ws.CannotBorrow(); why != "" {
		return views.Warn(why)
	}
	return tea.Batch(views.Send(Show{}), p.StartJob(func() error {
		ws.Branches.Explore(ws.Context, subject)
		return nil
	}, func(error) tea.Cmd { return nil }))
}
