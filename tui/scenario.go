package tui

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/scenario"
)

func (w *workspace) scenario() *scenario.Pane { return w.panes[tabNamed(scenarioTab)].(*scenario.Pane) }

// hidesTab reports whether a tab has nothing to show yet, and is left out of the bar.
func (w *workspace) hidesTab(tab int) bool {
	return tab == tabNamed(scenarioTab) && !w.scenario().Chosen()
}

// playScenario starts a run of the chosen scenario.
func (w *workspace) playScenario() tea.Cmd {
	return w.startJob(func() error {
		w.Scenarios.Play(w.Context)
		return nil
	}, func(error) tea.Cmd { return nil })
}

// showStep goes from a step to its frames.
func (w *workspace) showStep(frames scenario.ShowFrames) tea.Cmd {
	shown := w.show(tabNamed(trafficTab))
	w.fromStep = true
	return tea.Batch(shown, w.pane().Update(frames.ShowFrame), views.Say("esc goes back to the scenario"))
}

func (w *workspace) scenarioActions() []views.Action {
	actions := []views.Action{w.scenario().ChooseAction()}
	if w.fromStep {
		actions = append(actions, views.Action{
			Keys: views.Keys("esc"), Label: "Go back to the scenario", Hint: "back",
			Run: func() tea.Cmd { return w.show(tabNamed(scenarioTab)) },
		})
	}
	return actions
}
