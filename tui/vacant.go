package tui

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/pane"
)

// vacancy is a pane that only says what would fill it.
type vacancy struct {
	theme       *views.Theme
	title, note string
}

func vacant(title, note string) func(*pane.Workspace) pane.Pane {
	return func(w *pane.Workspace) pane.Pane { return vacancy{w.Theme, title, note} }
}

func (vacancy) Actions() []views.Action { return nil }
func (vacancy) Typing() bool            { return false }
func (vacancy) Ticking() bool           { return false }
func (vacancy) Update(tea.Msg) tea.Cmd  { return nil }
func (vacancy) Refresh() tea.Cmd        { return nil }

func (v vacancy) View(width, height int) []string {
	return views.Box{Title: v.title}.Draw(v.theme, width, height, func(width, height int) []string {
		return views.Empty(v.theme, v.note, width, height)
	})
}
