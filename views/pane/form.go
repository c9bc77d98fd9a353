package pane

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
)

// FormOf returns the form that a request could have come from, filled in, if it has one.
func FormOf(request protocol.Message) (item ShowItem, has bool) {
	method := request.Method.Text()
	item = ShowItem{Key: protocol.Subject(method, request.Params).Text(), Arguments: request.Params.Get("arguments")}
	switch method {
	case protocol.CallTool:
		item.Kind = protocol.Tools
	case protocol.GetPrompt:
		item.Kind = protocol.Prompts
	case protocol.ReadResource:
		item.Kind = protocol.Resources
		return item, true
	default:
		return ShowItem{}, false
	}
	if item.Arguments == nil {
		item.Arguments = protocol.Object()
	}
	return item, true
}

// Unlisted deals with an item that the server does not list. A resource can be read all the same.
func Unlisted(item ShowItem) tea.Cmd {
	if item.Kind == protocol.Resources {
		return views.Send(OpenResource{URI: item.Key})
	}
	return views.Warn(item.Key + " is not among the server's " + item.Kind.String())
}
