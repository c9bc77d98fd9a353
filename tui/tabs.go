package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/branches"
	"mcploupe/views/catalog"
	"mcploupe/views/findings"
	"mcploupe/views/pane"
	"mcploupe/views/scenario"
	"mcploupe/views/server"
	"mcploupe/views/tasks"
	"mcploupe/views/traffic"
)

const (
	trafficTab  = "Traffic"
	tasksTab    = "Tasks"
	serverTab   = "Server"
	scenarioTab = "Scenario"
	branchesTab = "Branches"
	noTab       = -1
)

// tab is all that the root model knows of a pane. Its key is its place in the list.
type tab struct {
	name string
	open func(*pane.Workspace) pane.Pane
	// count, if set, is shown after the name unless it is zero. inHeader says that the header has it too.
	count    func(*session.State) int
	inHeader bool
	// takes, if set, picks the messages that bring the pane into view and go to its Update.
	takes func(tea.Msg) bool
	// rewinds says that the pane shows the past while the session is rewound.
	rewinds bool
}

// tabs is where a pane is registered.
func tabs() []tab {
	return []tab{
		{name: "Tools", open: catalog.Tools, count: listed(protocol.Tools), takes: itemOf(protocol.Tools), rewinds: true},
		{name: "Resources", open: catalog.Resources, count: listed(protocol.Resources, protocol.Templates), takes: takesResource, rewinds: true},
		{name: "Prompts", open: catalog.Prompts, count: listed(protocol.Prompts), takes: itemOf(protocol.Prompts), rewinds: true},
		{name: trafficTab, open: func(w *pane.Workspace) pane.Pane { return traffic.New(w) }, takes: takesTraffic},
		{name: tasksTab, open: tasks.New, count: countTasks, inHeader: true, takes: is[pane.ShowTask], rewinds: true},
		{name: "Findings", open: func(w *pane.Workspace) pane.Pane { return findings.New(w) }, count: countFindings, inHeader: true},
		{name: serverTab, open: server.New},
		{name: scenarioTab, open: func(w *pane.Workspace) pane.Pane { return scenario.New(w) }},
		{name: branchesTab, open: func(w *pane.Workspace) pane.Pane { return branches.New(w) }, takes: is[branches.Show]},
	}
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

// density is how much the tab bar leaves out to fit.
type density int

const (
	roomy density = iota
	snug
	// lean leaves the counts of tasks and findings to the header.
	lean
	// tight also closes up the tabs that then have no count.
	tight
	uncounted
	// closed leaves one space between the names.
	closed
	numbersOnly
)

// tabBar draws the tabs as fully as they fit, and notes where each is for the mouse.
func (m *model) tabBar() string {
	var bar string
	for fit := roomy; fit <= numbersOnly; fit++ {
		bar, m.tabPlaces = "", m.tabPlaces[:0]
		for i, tab := range tabs() {
			var label string
			if m.workspace.whyHidden(i) == "" {
				label = m.tabLabel(i, tab, fit)
			}
			m.tabPlaces = append(m.tabPlaces, views.Rect{X: views.Width(bar), Y: tabBarRow, Width: views.Width(label), Height: 1})
			bar += label
		}
		if bar = strings.TrimRight(bar, " "); views.Width(bar) <= m.width {
			break
		}
	}
	return views.Fit(m.theme, bar, m.width)
}

func (m *model) tabLabel(index int, tab tab, fit density) string {
	theme, current := m.theme, index == m.workspace.tab
	key := strconv.Itoa(index + 1)
	var name, count, gap string
	if fit < numbersOnly || current {
		name = " " + tab.name
	}
	isList := tab.count != nil && !tab.inHeader
	if tab.count != nil && (fit < lean || fit <= tight && isList) {
		if n := tab.count(m.workspace.seenBy(index).State); n > 0 {
			count = " " + strconv.Itoa(n)
		}
	}
	if fit == roomy {
		gap = " "
	}
	switch {
	case current && theme.Colour:
		return theme.Active.Render(" "+key+name+count+" ") + gap
	case current:
		return theme.Active.Render("["+key+name+count+"]") + gap
	case fit != closed && (fit != tight || isList):
		gap += " "
	}
	return " " + theme.Accent.Render(key) + name + theme.Faint.Render(count) + gap
}
