// Package views is the kit that panes, dialogs and widgets are built from; each
// of those is a subpackage.
//
// A widget is a plain struct that its owner drives. Its methods run on the UI
// loop with the session's state locked for reading, so they read that state
// freely but do no I/O and never call the client: that goes through Async and its kin.
package views

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/themes"
)

// Theme is shared by pointer. Its content changes when the terminal reports its
// background or the user picks another, so styled text is kept only in a Memo.
type Theme = themes.Theme

// Style is a style of a Theme.
type Style = themes.Style

// Widget is a part of the screen.
type Widget interface {
	// Actions lists what can be done now, the most specific first. An owner puts
	// its focused child's actions before its own, and the first to have a key wins.
	Actions() []Action
	// Typing reports whether text is being entered. Keys that type text then go
	// to Update, whatever action has them.
	Typing() bool
	// Update takes keys that ran no action, pastes, and Click and Wheel messages.
	Update(msg tea.Msg) tea.Cmd
	// View draws exactly height lines of exactly width cells, for any size from 0x0.
	View(width, height int) []string
}

// Click is a press of the left mouse button, relative to the widget's top left cell.
type Click struct{ X, Y int }

// Wheel is a turn of the mouse wheel, placed like a Click. Rows is negative for up.
type Wheel struct{ X, Y, Rows int }

// Rect is the place of a child widget within its owner.
type Rect struct{ X, Y, Width, Height int }

// Inner returns the area inside a Box drawn at r.
func (r Rect) Inner() Rect { return Rect{r.X + 1, r.Y + 1, max(r.Width-2, 0), max(r.Height-2, 0)} }

// Hit returns a Click or Wheel that falls within r, made relative to r.
func (r Rect) Hit(msg tea.Msg) (tea.Msg, bool) {
	inside := func(x, y int) bool { return x >= 0 && y >= 0 && x < r.Width && y < r.Height }
	switch mouse := msg.(type) {
	case Click:
		mouse.X, mouse.Y = mouse.X-r.X, mouse.Y-r.Y
		return mouse, inside(mouse.X, mouse.Y)
	case Wheel:
		mouse.X, mouse.Y = mouse.X-r.X, mouse.Y-r.Y
		return mouse, inside(mouse.X, mouse.Y)
	}
	return nil, false
}
