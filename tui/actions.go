package tui

import (
	"cmp"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/relaunch"
	"mcploupe/views/tasks"
)

const (
	interruptKey = "ctrl+c"
	paletteLabel = "Find a command, tool, resource or prompt"
	helpLabel    = "Show the keys"
)

// actions lists all that can be done now: what has the keyboard first, then the root's own.
func (m *model) actions() []views.Action {
	return slices.Concat(m.focused().Actions(), m.rootActions())
}

// rootActions are the actions that belong to no pane. A dialog keeps the user from all but the ways to help.
func (m *model) rootActions() []views.Action {
	top := m.topDialog()
	if is[*helpDialog](top) || is[palette](top) {
		return nil
	}
	ways := []views.Action{
		{Keys: views.Keys(":", "ctrl+p"), Label: paletteLabel, Hint: "commands", Run: views.Do(m.openPalette)},
		{Keys: views.Keys("?", "f1"), Label: helpLabel, Hint: "help", Run: views.Do(m.openHelp)},
	}
	if top != nil {
		return ways
	}
	w := m.workspace
	return slices.Concat(w.questions.Actions(), w.breakpoints.Actions(), m.rewindActions(), w.saves.Actions(), m.globalActions(),
		relaunch.Actions(w.Workspace, w.launch), m.reportActions(), w.runActions(), m.tabActions(), ways)
}

// globalActions work in every pane.
func (m *model) globalActions() []views.Action {
	return []views.Action{
		m.restartAction(),
		m.pickAction(),
		{Keys: views.Keys("ctrl+t"), Label: "Show or hide the traffic strip", Run: m.toggleStrip},
		{Label: "Switch the theme", Unavailable: views.Unless(!m.look.NoColour, "NO_COLOR is set"), Run: views.Do(m.chooseTheme)},
		{Label: "Switch between Unicode and ASCII", Run: views.Do(m.toggleASCII)},
		{Keys: views.Keys("q", interruptKey), Label: "Quit", Run: m.quit},
	}
}

func (m *model) tabActions() []views.Action {
	var actions []views.Action
	for i, tab := range tabs() {
		key := strconv.Itoa(i + 1)
		actions = append(actions, views.Action{
			Keys: views.Keys(key, "alt+"+key), Label: "Go to " + tab.name,
			Unavailable: m.workspace.whyHidden(i),
			Run:         func() tea.Cmd { return m.workspace.show(i) },
		})
	}
	return actions
}

func (m *model) restartAction() views.Action {
	w := m.workspace
	return views.Action{
		Keys: views.Keys("R"), Label: "Restart the server", Hint: "restart",
		Unavailable: cmp.Or(views.Unless(w.Client != nil, "This session's server is not ours to restart"), w.OnLoan()),
		Run:         w.connect,
	}
}

func (m *model) quit() tea.Cmd {
	return tasks.ConfirmLeaving(m.workspace.Workspace, "Quit", func() tea.Cmd { return tea.Quit })
}

func (m *model) toggleStrip() tea.Cmd {
	m.stripHidden = !m.stripHidden
	return m.refresh()
}

func (m *model) toggleASCII() {
	m.look.ASCII = !m.look.ASCII
	m.restyle()
}

func (m *model) chooseTheme() {
	names := themes.Names()
	items := make([]dialog.Item, len(names))
	for i, name := range names {
		items[i].Label = string(name)
	}
	m.dialogs = append(m.dialogs, dialog.NewChoose(m.theme, dialog.ChooseOptions{
		Title: "Theme", Items: items, Selected: slices.Index(names, m.look.Name),
		Pick: func(index int) tea.Cmd {
			m.look.Name = names[index]
			m.restyle()
			return views.Say(`To keep it, put theme = "` + string(names[index]) + `" in config.toml`)
		},
	}))
}
