package breakpoints

import (
	"strconv"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/breakpoints"
	"mcploupe/views"
)

// list is the dialog of the breakpoints that are set.
type list struct {
	controller *Controller
	cursor     views.Cursor
	closed     bool
}

func (l *list) Title() string { return "Breakpoints" }
func (l *list) Closed() bool  { return l.closed }
func (l *list) Typing() bool  { return false }

func (l *list) Update(msg tea.Msg) tea.Cmd { return l.cursor.Update(msg) }

func (l *list) Size(maxWidth, maxHeight int) (width, height int) {
	return min(72, maxWidth), min(max(len(l.controller.status.Breakpoints), 5), maxHeight)
}

func hinted(action views.Action, hint string) views.Action {
	action.Hint = hint
	return action
}

func (l *list) Actions() []views.Action {
	c, set := l.controller, l.controller.status.Breakpoints
	closing := func(action views.Action) views.Action {
		run := action.Run
		action.Run = func() tea.Cmd {
			l.closed = true
			return run()
		}
		return action
	}
	return append([]views.Action{
		hinted(c.addAction("b", "a"), "set a breakpoint"),
		{
			Keys: views.Keys("x", "delete"), Label: "Remove the breakpoint", Hint: "remove",
			Unavailable: views.Unless(l.cursor.Index < len(set), "No breakpoint is selected"),
			Run:         func() tea.Cmd { return c.apply(breakpoints.Command{Remove: set[l.cursor.Index].Filter}) },
		},
		hinted(closing(c.clearAction("X")), "remove all"),
		hinted(closing(c.stepAction("s")), "hold the next"),
		{Keys: views.Keys("esc", listKey), Label: "Close the dialog", Hint: "back", Run: views.Do(func() { l.closed = true })},
	}, l.cursor.Actions(len(set))...)
}

func (l *list) View(width, height int) []string {
	theme, set := l.controller.Theme, l.controller.status.Breakpoints
	if len(set) == 0 {
		return views.Empty(theme, "A breakpoint holds the messages that match a filter. b sets one.", width, height)
	}
	from, to := l.cursor.Window(len(set), height)
	var lines []string
	for i, point := range set[from:to] {
		hits := theme.Muted.Render("held " + strconv.Itoa(point.Hits))
		row := views.Spread(theme, theme.Code.Render(text.Preview(point.Filter, width)), hits, max(width-3, 0))
		lines = append(lines, views.Row(theme, row, width, from+i == l.cursor.Index, true))
	}
	return views.Fill(theme, lines, width, height)
}
