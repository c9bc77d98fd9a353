package tui

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/picker"
	"mcploupe/views/tasks"
)

// nothingYet is the source behind the picker, until the user has chosen one.
func nothingYet() Source {
	return Source{Name: "no server yet", Session: session.New(recordings.Create(recordings.Options{Off: true}), nil)}
}

func (m *model) pickAction() views.Action {
	return views.Action{
		Keys: views.Keys("O"), Label: "Open another server or a recording",
		Unavailable: views.Unless(m.targets != nil, "There is nothing else to open"),
		Run: func() tea.Cmd {
			return tasks.ConfirmLeaving(m.workspace.Workspace, "Switch", func() tea.Cmd { return m.pick(false) })
		},
	}
}

func (m *model) pick(first bool) tea.Cmd {
	dialog := picker.New(m.theme, m.targets, first)
	m.dialogs = append(m.dialogs, dialog)
	return dialog.Load()
}
