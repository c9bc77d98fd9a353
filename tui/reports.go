package tui

import (
	"cmp"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/replay"
	"mcploupe/views/share"
)

// Reports is what sharing and replaying need of the program.
type Reports struct {
	Version string
	Dial    replay.Dial
}

// reportActions share and replay the session, or the call that is selected in Traffic.
func (m *model) reportActions() []views.Action {
	w := m.workspace
	notYet := cmp.Or(views.Unless(w.State.Last() > 0, "The session has no traffic yet"), views.Unless(!w.indexing || w.Live(), "The recording is still being read"))
	cannotReplay := notYet
	if w.Client != nil {
		cannotReplay = cmp.Or(notYet, w.CannotSend())
	}
	return []views.Action{
		{Keys: views.Keys("S"), Label: "Share a redacted bug report, or save a test", Hint: "share", Unavailable: notYet, Run: func() tea.Cmd {
			return share.Open(w.Workspace, share.Options{Call: w.chosenCall(), Filter: w.traffic().Filter(), Version: m.reports.Version})
		}},
		{Keys: views.Keys("P"), Label: "Replay calls, and compare what comes of them", Unavailable: cannotReplay, Run: func() tea.Cmd {
			return replay.Start(w.Workspace, replay.Options{Call: w.chosenCall(), Dial: m.reports.Dial, StartJob: w.startJob})
		}},
	}
}

// chosenCall returns the call that is selected in Traffic or, failing that, the latest that names something.
func (w *workspace) chosenCall() *session.Call {
	if w.tab == tabNamed(trafficTab) && w.traffic().Call() != nil {
		return w.traffic().Call()
	}
	const mostTried = 10_000
	for i := w.State.Calls.Len() - 1; i >= max(w.State.Calls.Len()-mostTried, 0); i-- {
		if call := w.State.Calls.At(i); call.Name != "" {
			return call
		}
	}
	return nil
}
