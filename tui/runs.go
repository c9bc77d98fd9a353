package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/branches"
	"mcploupe/views/pane"
	"mcploupe/views/scenario"
)

func (w *workspace) scenario() *scenario.Pane { return w.panes[tabNamed(scenarioTab)].(*scenario.Pane) }
func (w *workspace) branches() *branches.Pane { return w.panes[tabNamed(branchesTab)].(*branches.Pane) }

// whyHidden says why a tab has nothing to show yet, and is left out of the bar. It is empty for one that is shown.
func (w *workspace) whyHidden(tab int) string {
	switch tab {
	case tabNamed(scenarioTab):
		return views.Unless(w.scenario().Chosen(), "No scenario has been run: F runs one")
	case tabNamed(branchesTab):
		return views.Unless(w.branches().Started(), "No branches have been tried: D on a tool or a call tries them")
	}
	return ""
}

// playScenario starts a run of the chosen scenario.
func (w *workspace) playScenario() tea.Cmd {
	return w.startJob(func() error {
		w.Scenarios.Play(w.Context)
		return nil
	}, func(error) tea.Cmd { return nil })
}

// visit goes from a step or a branch to its frames.
func (w *workspace) visit(frame pane.ShowFrame) tea.Cmd {
	from := w.tab
	shown := tea.Batch(w.show(tabNamed(trafficTab)), w.traffic().Update(frame))
	if from == w.tab {
		return shown
	}
	w.visitedFrom = from
	return tea.Batch(shown, views.Say("esc goes back to the "+strings.ToLower(tabs()[from].name)))
}

func (w *workspace) runActions() []views.Action {
	actions := []views.Action{w.scenario().ChooseAction()}
	if from := w.visitedFrom; from != noTab {
		actions = append(actions, views.Action{
			Keys: views.Keys("esc"), Label: "Go back to the scenario or the branches", Hint: "back",
			Run: func() tea.Cmd { return w.show(from) },
		})
	}
	return actions
}
