package views

import (
	tea "charm.land/bubbletea/v2"
)

// Cursor is the selection and scroll position of a list of one-line rows.
// The list keeps its own rows, and draws only those that Window returns.
type Cursor struct {
	Index int
	// Moved, if set, is called after the user moves the cursor.
	Moved func() tea.Cmd

	top, count, height int
}

// Window fits the cursor to a list's length and height, and returns the range of rows in view.
func (c *Cursor) Window(count, height int) (from, to int) {
	c.count, c.height = count, max(height, 0)
	c.Index = max(min(c.Index, count-1), 0)
	c.top = max(min(c.top, c.Index, count-c.height), c.Index-c.height+1, 0)
	return min(c.top, count), min(c.top+c.height, count)
}

// Extent returns what the last Window had in view.
func (c *Cursor) Extent() Extent { return Extent{Top: c.top, Total: c.count} }

// Actions returns the usual motions over a list of count rows.
func (c *Cursor) Actions(count int) []Action {
	c.count = count
	return Motions(c.height, count, func(rows int) tea.Cmd { return c.moveTo(c.Index + rows) })
}

// ActionsWhileTyping is Actions less the keys that edit a query.
func (c *Cursor) ActionsWhileTyping(count int) []Action {
	var actions []Action
	for _, motion := range c.Actions(count) {
		switch motion.Key() {
		case "up", "down", "pgup", "pgdown":
			motion.Keys = Keys(motion.Key())
			actions = append(actions, motion)
		}
	}
	return actions
}

// Update follows the mouse, for a list drawn from the widget's first line.
func (c *Cursor) Update(msg tea.Msg) tea.Cmd {
	switch mouse := msg.(type) {
	case Wheel:
		return c.moveTo(c.Index + mouse.Rows)
	case Click:
		if c.top+mouse.Y < c.count {
			return c.moveTo(c.top + mouse.Y)
		}
	}
	return nil
}

// moveTo selects a row as the user would.
func (c *Cursor) moveTo(index int) tea.Cmd {
	c.Index = max(min(index, c.count-1), 0)
	if c.Moved == nil {
		return nil
	}
	return c.Moved()
}

// Row draws a row of a list, marking the current one by a pointer as well as by colour.
func Row(theme *Theme, text string, width int, current, focused bool) string {
	if !current {
		return Fit(theme, " "+text, width)
	}
	if focused {
		return theme.Selected.Under(Fit(theme, theme.Accent.Render(theme.Pointer)+text, width))
	}
	return theme.Resting.Under(Fit(theme, theme.Muted.Render(theme.Pointer)+text, width))
}

// Motions returns the keys that move through count rows, of which page are in view.
func Motions(page, count int, move func(rows int) tea.Cmd) []Action {
	motion := func(label string, rows int, keys ...string) Action {
		return Action{Keys: Keys(keys...), Label: label, Motion: true, Run: func() tea.Cmd { return move(rows) }}
	}
	page = max(page-1, 1)
	return []Action{
		motion("Up", -1, "up", "k"),
		motion("Down", 1, "down", "j"),
		motion("Page up", -page, "pgup", "ctrl+b"),
		motion("Page down", page, "pgdown", "ctrl+f"),
		motion("Go to the start", -count, "g", "home"),
		motion("Go to the end", count, "G", "end"),
	}
}
