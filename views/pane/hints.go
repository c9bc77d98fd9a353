package pane

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// KeyHint draws a key and what it does, for use within a pane.
func KeyHint(theme *views.Theme, key, does string) string {
	return theme.Key.Render(key) + theme.Muted.Render(" "+does)
}

// Press runs the action that has a key, as a click on its KeyHint should.
func Press(actions []views.Action, key string) tea.Cmd {
	if at := views.IndexOfKey(actions, key); at >= 0 {
		return actions[at].Perform()
	}
	return nil
}

// Clicked reports whether a message is a click within a place.
func Clicked(place views.Rect, msg tea.Msg) bool {
	_, isClick := msg.(views.Click)
	_, hit := place.Hit(msg)
	return isClick && hit
}

// ViewerActions returns a viewer's actions, with hints that tell its search and its copy from those of the pane around it.
// subject names what the viewer shows, as in "result".
func ViewerActions(viewer views.Widget, subject string) []views.Action {
	actions := viewer.Actions()
	for key, hint := range map[string]string{"/": "search " + subject, "y": "copy value"} {
		if at := views.IndexOfKey(actions, key); at >= 0 {
			actions[at].Hint = hint
		}
	}
	return actions
}
