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
