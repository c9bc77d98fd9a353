package traffic

import (
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
)

func (p *Pane) breakAction() views.Action {
	action := views.Action{Keys: views.Keys("b"), Label: "Set a breakpoint on messages like this one", Run: func() tea.Cmd {
		return views.Send(pane.SetBreakpoint{Filter: p.likeSelected()})
	}}
	if conn := p.state.Current(); p.workspace.Live() && conn != nil && conn.Start.Tapped {
		action.Hint = "breakpoint"
	}
	return action
}

// likeSelected returns a filter for messages like the selected one, or else the list's own.
func (p *Pane) likeSelected() string {
	if p.Frame() == 0 {
		return p.query.line.Value()
	}
	entry := p.state.Entry(p.Frame())
	kind, isMessage := map[session.EntryKind]string{
		session.RequestEntry: " is:request", session.ResultEntry: " is:reply", session.ErrorEntry: " is:reply", session.NotificationEntry: "",
	}[entry.Kind]
	if !isMessage || entry.Method() == "" {
		return p.query.line.Value()
	}
	if field, named := map[string]string{protocol.CallTool: "tool", protocol.GetPrompt: "prompt", protocol.ReadResource: "uri"}[entry.Method()]; named && entry.Call != nil {
		return field + ":" + filterValue(entry.Call.Name) + kind
	}
	return "method:" + filterValue(entry.Method()) + kind
}

func filterValue(value string) string {
	if value == "" || strings.ContainsAny(value, " \t\"'(),|\\") {
		return strconv.Quote(value)
	}
	return value
}

// repeatAction sends a call again. Where the session is not ours, it opens a connection that is.
func (p *Pane) repeatAction(ours views.Action, unavailable string) views.Action {
	if p.workspace.Client != nil {
		return ours
	}
	action := views.Action{Keys: ours.Keys, Label: "Connect to this server, with the call in its form", Unavailable: unavailable, Run: func() tea.Cmd {
		return views.Send(pane.CallOurselves{Call: p.Call().Root()})
	}}
	if unavailable == "" {
		action.Hint = "try it"
	}
	return action
}
