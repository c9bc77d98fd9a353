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
	Query  input.Field
	Cursor views.Cursor

	// from and to are the rows that were last in view.
	from, to int
}

// Window fits the cursor to the list's length and height, and returns the range of rows in view.
func (f *Finder) Window(count, height int) (from, to int) {
	f.from, f.to = f.Cursor.Window(count, height)
	return f.from, f.to
}

// RowAt returns the row that a message clicks on, if it does.
func (f *Finder) RowAt(msg tea.Msg) (row int, clicked bool) {
	click, clicked := msg.(views.Click)
	row = f.from + click.Y - ListTop
	return row, clicked && row >= f.from && row < f.to
}

// Update gives the mouse to what is under it, and all else to the query. It calls filter if the query has changed.
func (f *Finder) Update(msg tea.Msg, filter func()) tea.Cmd {
	switch mouse := msg.(type) {
	case views.Wheel:
		return f.Cursor.Update(mouse)
	case views.Click:
		if row, clicked := f.RowAt(mouse); clicked {
			return f.Cursor.Update(views.Click{Y: row - f.from})
		}
		if mouse.Y == 0 {
			f.Query.Update(views.Click{X: mouse.X - 1})
		}
	default:
		if f.Query.Update(msg) {
			filter()
		}
	}
	return nil
}
