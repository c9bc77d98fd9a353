package tui

import (
	"fmt"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
	"mcploupe/views/traffic"
)

func (w *workspace) traffic() *traffic.Pane { return w.panes[tabNamed(trafficTab)].(*traffic.Pane) }

// seenBy returns the workspace that a tab shows.
func (w *workspace) seenBy(tab int) *pane.Workspace {
	if tabs()[tab].rewinds {
		return w.then
	}
	return w.Workspace
}

// rewindActions move the catalog and the task board through time. Traffic always shows the whole log, and is the map.
func (m *model) rewindActions() []views.Action {
	w := m.workspace
	from, inTraffic := w.State.Last(), w.tab == tabNamed(trafficTab)
	if w.then.Rewound {
		from = w.then.State.Last()
	} else if inTraffic && w.traffic().Frame() != 0 {
		from = w.traffic().Frame()
	}
	step := func(key, label, hint string, to protocol.Seq) views.Action {
		if !w.then.Rewound {
			hint = ""
		}
		return views.Action{
			Keys: views.Keys(key), Label: label, Hint: hint,
			Unavailable: views.Unless(to >= 1 && to <= w.State.Last(), "The log has nothing further that way"),
			Run:         func() tea.Cmd { return m.rewindTo(to) },
		}
	}
	var actions []views.Action
	if w.then.Rewound {
		actions = append(actions, views.Action{Keys: views.Keys("W"), Label: "Return to the present", Hint: "present", Run: m.returnToPresent})
	}
	if open := w.then.State.OpenQuestions; w.then.Rewound && len(open) > 0 {
		actions = append(actions, views.Action{Keys: views.Keys("Q"), Label: "Show the questions that were open", Hint: "questions", Run: m.showPastQuestions})
	}
	if inTraffic {
		actions = append(actions, step("w", "Rewind to the selected frame", "", w.traffic().Frame()))
	}
	return append(actions,
		step("<", "Rewind by a frame", "back", from-1),
		step(">", "Go forward by a frame", "on", from+1),
		step("{", "Rewind to the call before", "", callBeside(w.State, from, -1)),
		step("}", "Go forward to the next call", "", callBeside(w.State, from, 1)),
	)
}

// callBeside returns the first frame of the nearest operation in a direction, or 0.
func callBeside(state *session.State, seq protocol.Seq, direction int) protocol.Seq {
	// This runs for every frame drawn, so among endless polls it settles for a poll.
	const farthest = 2000
	index := state.CallsBefore(seq) - 1
	if direction > 0 {
		index = state.CallsBefore(seq + 1)
	}
	for tried := 0; index >= 0 && index < state.Calls.Len(); index, tried = index+direction, tried+1 {
		if call := state.Calls.At(index); call.Role == session.Operation || tried == farthest {
			return call.Request
		}
	}
	return 0
}

func (m *model) rewindTo(seq protocol.Seq) tea.Cmd {
	w := m.workspace
	w.then.State, w.then.Rewound = w.State.At(seq), true
	return tea.Batch(w.traffic().Update(pane.ShowFrame{Seq: seq}), m.refresh())
}

func (m *model) returnToPresent() tea.Cmd {
	w := m.workspace
	w.then.State, w.then.Rewound = w.State, false
	return tea.Batch(w.traffic().Follow(), m.refresh())
}

func (m *model) showPastQuestions() tea.Cmd {
	open := m.workspace.then.State.OpenQuestions
	// The question itself, not its copy from then, so that the dialog can also show how it was answered.
	show := func(index int) tea.Cmd {
		for _, question := range m.workspace.State.Questions {
			if question.Asked == open[index].Asked && question.Key == open[index].Key {
				return views.Send(pane.ShowQuestion{Question: question})
			}
		}
		return nil
	}
	if len(open) == 1 {
		return show(0)
	}
	items := make([]dialog.Item, len(open))
	for i, question := range open {
		items[i] = dialog.Item{Label: question.Method + " " + question.Params.Get("message").Text(), Detail: text.Clock(question.AskedAt.Time())}
	}
	return views.Open(dialog.NewChoose(m.theme, dialog.ChooseOptions{Title: "Open questions", Items: items, Pick: show}))
}

// rewoundHeader stands in for the header, so that the past is never taken for the present.
func (m *model) rewoundHeader() string {
	theme, then := m.theme, m.workspace.then.State
	entry := then.Entry(then.Last())
	place := fmt.Sprintf("frame %d of %d", then.Last(), m.workspace.State.Last())
	frame := theme.Muted.Render(text.Preview(filter.Describe(entry, "").String(), m.width))
	var questions string
	if open := len(then.OpenQuestions); open > 0 {
		questions = theme.Warning.Render("? " + text.Count(open, "open question"))
	}
	right := views.Join(theme, insecureState(theme, m.workspace.State.Current()), questions, taskState(theme, then))
	return views.Spread(theme, theme.Active.Render(" REWOUND ")+" "+views.Join(theme, theme.Strong.Render(place), frame), right+" ", m.width)
}
