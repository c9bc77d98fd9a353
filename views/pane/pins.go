package pane

import (
	"cmp"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
)

// PinAction pins or unpins a call, which may be nil.
func (w *Workspace) PinAction(call *session.Call) views.Action {
	action := views.Action{Keys: views.Keys("p"), Label: "Pin the call, to run it again at each save", Unavailable: cmp.Or(
		views.Unless(w.Watch != nil, "Pinned calls are run again when files change: start with --watch PATH"),
		views.Unless(!w.Rewound, w.CannotSend()),
		views.Unless(call != nil && call.From == protocol.Client && call.Method != protocol.Initialize && call.Method != protocol.Listen, "There is no call to pin"),
	)}
	if action.Unavailable != "" {
		return action
	}
	done := "Pinned: it runs again at each save"
	action.Hint = "pin"
	if w.Watch.Pinned(call) {
		action.Label, action.Hint, done = "Unpin the call", "unpin", "Unpinned"
	}
	action.Run = func() tea.Cmd {
		w.Watch.Toggle(call)
		return views.Say(done)
	}
	return action
}
