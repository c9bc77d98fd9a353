package tui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/pane"
)

type brittlePane struct{ pane.Pane }

func (brittlePane) View(int, int) []string { panic("out of \x1b[2Jink") }

func TestAPanicInAPaneOrJobIsShownAndTheSessionGoesOn(t *testing.T) {
	m := newModel(t.Context(), Options{Source: sourceWithTool(t, "lamp")})
	defer m.workspace.leave()
	runUntil(t, m, views.Send(tea.WindowSizeMsg{Width: 200, Height: 40}), "lamp")
	key := func(code rune) tea.Cmd { return views.Send(tea.KeyPressMsg{Code: code, Text: string(code)}) }

	runUntil(t, m, views.Async(func() int { panic("out of paper") }, func(int) tea.Cmd { return nil }), "out of paper")
	runUntil(t, m, key('q'), "lamp")

	m.workspace.panes[0] = brittlePane{m.workspace.panes[0]}
	runUntil(t, m, key('j'), `out of \x1b[2Jink, in tui.brittlePane.View`)
	runUntil(t, m, key('4'), "filter")
}
