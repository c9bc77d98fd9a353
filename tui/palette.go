package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// palette is the dialog that finds an action by its label.
type palette struct{ *dialog.Choose }

func (m *model) openPalette() {
	var items []dialog.Item
	listed := map[string]bool{paletteLabel: true}
	for _, action := range usable(m.actions(), m.focused().Typing()) {
		if !action.Motion && !listed[action.Label] {
			listed[action.Label] = true
			key := action.Key()
			items = append(items, dialog.Item{Label: action.Label, Detail: key, Unavailable: action.Unavailable})
		}
	}
	actionCount := len(items)
	var entries []pane.ShowItem
	for kind, list := range m.workspace.State.Catalog {
		if list == nil || m.topDialog() != nil {
			continue
		}
		noun := strings.TrimSuffix(protocol.ListKind(kind).String(), "s")
		for _, item := range list.Items[:list.Len()] {
			if item.Key != "" {
				items = append(items, dialog.Item{Label: item.Key, Detail: noun})
				entries = append(entries, pane.ShowItem{Kind: item.Kind, Key: item.Key})
			}
		}
	}
	m.dialogs = append(m.dialogs, palette{dialog.NewChoose(m.theme, dialog.ChooseOptions{
		Title: "Commands", Items: items,
		Pick: func(index int) tea.Cmd {
			if index < actionCount {
				return m.perform(items[index].Label)
			}
			cmd, _ := m.route(entries[index-actionCount])
			return cmd
		},
	})})
}

// perform looks an action up afresh, since the session has moved on while the palette was open.
func (m *model) perform(label string) tea.Cmd {
	actions := m.actions()
	if at := slices.IndexFunc(actions, func(a views.Action) bool { return a.Label == label }); at >= 0 {
		return actions[at].Perform()
	}
	return views.Warn("That can no longer be done: " + label)
}
