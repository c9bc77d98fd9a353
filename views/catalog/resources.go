package catalog

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

func (p *Pane) subscribed(uri string) bool {
	conn := p.ws.State.Current()
	return p.method == protocol.ReadResource && conn != nil && conn.Exit == nil && slices.Contains(conn.Subscriptions, uri)
}

// updated reports whether the server has said that a resource changed since it was last read.
func (p *Pane) updated(item *session.Item) bool {
	if p.method != protocol.ReadResource {
		return false
	}
	reads := p.runsOf(item)
	if len(reads.calls) == 0 {
		return p.ws.State.UpdatedAt(item.Key) != 0
	}
	last := reads.at(len(reads.calls) - 1)
	return p.ws.State.UpdatedAt(last.Name) > last.Request
}

func (p *Pane) resourceActions() []views.Action {
	if p.method != protocol.ReadResource {
		return nil
	}
	anyURI := views.Action{Keys: views.Keys("u"), Label: "Read any URI", Hint: "uri", Unavailable: p.ws.CannotSend(), Run: p.askForURI}
	if p.current == nil || p.current.item.Key == "" {
		return []views.Action{anyURI}
	}
	return []views.Action{p.subscribeAction(), anyURI}
}

func (p *Pane) subscribeAction() views.Action {
	ws := p.ws
	request, err := p.current.request()
	uri := request.Params.Get("uri").Text()
	action := views.Action{Keys: views.Keys("s"), Label: "Subscribe to its updates", Hint: "subscribe", Unavailable: ws.CannotSend()}
	change, empty := ws.Client.Subscribe, p.current.emptyPathVariables()
	switch {
	case action.Unavailable != "":
	case err != nil:
		action.Unavailable = err.Error()
	case p.subscribed(uri):
		action.Label, action.Hint, change = "Unsubscribe from its updates", "unsubscribe", ws.Client.Unsubscribe
	case len(empty) > 0 && uri != p.run.params.Get("uri").Text():
		action.Unavailable = "The template has no value for " + strings.Join(empty, ", ")
	case !ws.State.Current().Server.Has("resources", "subscribe"):
		action.Unavailable = "The server does not declare resources.subscribe"
	}
	action.Run = func() tea.Cmd { return views.Attempt(func() error { return change(ws.Context, uri) }) }
	return action
}

func (p *Pane) askForURI() tea.Cmd {
	return views.Open(dialog.NewPrompt(p.theme, dialog.PromptOptions{
		Title: "Read a resource", Body: "Any URI will do, whether or not the server lists it.",
		Value: p.typedURI, Placeholder: "scheme://path",
		Leave: func(typed string) { p.typedURI = typed },
		Submit: func(typed string) (tea.Cmd, error) {
			uri := strings.TrimSpace(typed)
			if uri == "" {
				return nil, errors.New("type a URI")
			}
			p.typedURI = ""
			return p.openResource(uri), nil
		},
	}))
}
