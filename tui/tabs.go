package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/catalog"
	"mcploupe/views/pane"
	"mcploupe/views/server"
)

const (
	trafficTab = "Traffic"
	serverTab  = "Server"
	noTab      = -1
)

// tab is a pane's entry in the tab bar. Its key is its place in the list.
type tab struct {
	name string
	open func(*pane.Workspace) pane.Pane
	// count, if set, is shown after the name unless it is zero.
	count func(*session.State) int
	// takes, if set, picks the messages that bring the pane into view and go to its Update.
	takes func(tea.Msg) bool
}

func tabs() []tab {
	return []tab{
		{"Tools", catalog.Tools, listed(protocol.Tools), itemOf(protocol.Tools)},
		{"Resources", catalog.Resources, listed(protocol.Resources, protocol.Templates), takesResource},
		{"Prompts", catalog.Prompts, listed(protocol.Prompts), itemOf(protocol.Prompts)},

		{trafficTab, vacant("Traffic", "Every message appears here."), nil, takesTraffic},

		{"Tasks", vacant("Tasks", "A call that becomes a task appears here."), countTasks, is[pane.ShowTask]},

		{"Findings", vacant("Findings", "Breaches of the protocol appear here."), countFindings, nil},

		{serverTab, server.New, nil, nil},
	}
}

func newStrip(w *pane.Workspace) pane.Pane {
	return vacant("Traffic", "Every message appears here.")(w)
}

func tabNamed(name string) int {
	return slices.IndexFunc(tabs(), func(t tab) bool { return t.name == name })
}

// tabTaking returns the tab that a message is for, or noTab.
func tabTaking(msg tea.Msg) int {
	return slices.IndexFunc(tabs(), func(t tab) bool { return t.takes != nil && t.takes(msg) })
}

func is[M any](msg tea.Msg) bool {
	_, matches := msg.(M)
	return matches
}

func itemOf(kinds ...protocol.ListKind) func(tea.Msg) bool {
	return func(msg tea.Msg) bool {
		show, isItem := msg.(pane.ShowItem)
		return isItem && slices.Contains(kinds, show.Kind)
	}
}

func takesResource(msg tea.Msg) bool {
	return is[pane.OpenResource](msg) || itemOf(protocol.Resources, protocol.Templates)(msg)
}

func takesTraffic(msg tea.Msg) bool { return is[pane.ShowFrame](msg) || is[pane.ShowCall](msg) }

func listed(kinds ...protocol.ListKind) func(*session.State) int {
	return func(state *session.State) (count int) {
		for _, kind := range kinds {
			count += state.Catalog[kind].Len()
		}
		return count
	}
}

func countTasks(state *session.State) int { return len(state.Tasks) }

func countFindings(state *session.State) int {
	count, _ := state.FindingCount()
	return count
}

// tabBar draws the tabs as fully as they fit, and notes where each is for the mouse.
func (m *model) tabBar() string {
	theme, w := m.theme, m.workspace
	var bar strings.Builder
	for _, fit := range []struct {
		gap           int
		counts, names bool
	}{{1, true, true}, {0, true, true}, {0, false, true}, {0, false, false}} {
		bar.Reset()
		m.tabPlaces = m.tabPlaces[:0]
		x := 0
		for i, tab := range tabs() {
			var name, count string
			if fit.names || i == w.tab {
				name = " " + tab.name
			}
			if fit.counts && tab.count != nil && tab.count(w.State) > 0 {
				count = " " + strconv.Itoa(tab.count(w.State))
			}
			label := tabLabel(theme, strconv.Itoa(i+1), name, count, i == w.tab)
			m.tabPlaces = append(m.tabPlaces, views.Rect{X: x, Y: tabBarRow, Width: views.Width(label), Height: 1})
			bar.WriteString(label + views.Spaces(fit.gap))
			x += views.Width(label) + fit.gap
		}
		if x-fit.gap <= m.width {
			break
		}
	}
	return views.Fit(theme, strings.TrimRight(bar.String(), " "), m.width)
}

func tabLabel(theme *views.Theme, key, name, count string, current bool) string {
	switch {
	case !current:
		return " " + theme.Accent.Render(key) + name + theme.Faint.Render(count) + " "
	case theme.Colour:
		return theme.Active.Render(" " + key + name + count + " ")
	}
	return theme.Active.Render("[" + key + name + count + "]")
}
