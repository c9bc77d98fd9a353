package dialog

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/input"
)

// ListTop is the line on which a Finder's list starts, under the query and a rule.
const ListTop = 2

// Finder is the input of a dialog that has a query line above the list that it narrows.
type Finder struct {
	Query  input.Line
	Cursor views.Cursor
}

// Update gives the mouse to the list and all else to the query. It calls filter if the query has changed.
func (f *Finder) Update(msg tea.Msg, filter func()) tea.Cmd {
	switch mouse := msg.(type) {
	case views.Wheel:
		return f.Cursor.Update(mouse)
	case views.Click:
		if mouse.Y -= ListTop; mouse.Y >= 0 {
			return f.Cursor.Update(mouse)
		}
	default:
		if f.Query.Update(msg) {
			filter()
		}
	}
	return nil
}
