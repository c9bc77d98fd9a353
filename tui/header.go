package tui

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// header names the server and says how the session stands. What matters least gives way first.
func (m *model) header() string {
	theme, w := m.theme, m.workspace
	if w.then.Rewound {
		return m.rewoundHeader()
	}
	right := views.Join(theme, insecureState(theme, w.State.Current()), w.breakpoints.Status(), w.scenario().Status(), w.branches().Status(), w.saves.Status(), w.recordingState(m.width/2), w.questions.Status(), taskState(theme, w.State), w.findingState()) + " "
	mark, state := w.connectionState()
	state = views.Join(theme, tapState(theme, w.State.Current()), state)
	name := theme.Strong.Render(views.Clip(theme, text.Preview(w.serverName(), 40), 40))
	var transport, revision string
	if conn := w.State.Current(); conn != nil {
		if version := conn.Server.Info.Get("version").Display(); version != "" {
			name += " " + theme.Muted.Render(views.Clip(theme, text.Preview(version, 16), 16))
		}
		transport, revision = text.Preview(conn.Start.Transport, 8), text.Preview(string(conn.Revision), 16)
	}
	wire := views.Join(theme, theme.Muted.Render(transport), theme.Muted.Render(revision))
	brand, server := " "+theme.Title.Render("mcploupe")+" ", " "+mark+" "+name
	var left string
	for _, left = range []string{
		brand + views.Join(theme, server, wire, state),
		views.Join(theme, server, wire, state),
		views.Join(theme, server, cmp.Or(state, wire)),
	} {
		if views.Width(left)+views.Width(right) < m.width {
			break
		}
	}
	return views.Spread(theme, left, right, m.width)
}

func (w *workspace) serverName() string {
	var own string
	if conn := w.State.Current(); conn != nil {
		own = conn.Server.Title()
	}
	return cmp.Or(own, w.Secrets.MaskText(w.name), w.Session.Log.Status().Label, "server")
}

// connectionState returns a mark, and words for any state but the usual one.
func (w *workspace) connectionState() (mark, words string) {
	theme, conn := w.Theme, w.State.Current()
	if conn != nil && conn.Exit == nil && time.Now().Before(conn.RetryAt) {
		// The attempt that ends the wait is logged, which draws the header again.
		return theme.Warning.Render(theme.Wait), theme.Warning.Render("busy, retry at " + conn.RetryAt.Local().Format(time.TimeOnly))
	}
	if w.connecting > 0 && (conn == nil || !conn.Live()) {
		return theme.Info.Render(theme.Busy), theme.Info.Render("connecting" + theme.Ellipsis)
	}
	if conn == nil {
		return theme.Muted.Render(theme.Ring), ""
	}
	if cause, _ := conn.Failure(); cause != "" {
		words = "connection lost"
		if conn.Ready == 0 {
			words = "failed to connect"
		}
		return theme.Failure.Render(theme.Cross), theme.Failure.Render(words)
	}
	switch {
	case w.Client == nil && (conn.Exit != nil || !w.Session.Log.Live()):
		return theme.Muted.Render(theme.Ring), ""
	case conn.Exit != nil:
		return theme.Muted.Render(theme.Ring), theme.Warning.Render("disconnected")
	case !conn.Live():
		return theme.Info.Render(theme.Busy), theme.Info.Render("connecting" + theme.Ellipsis)
	}
	return theme.Success.Render(theme.Dot), ""
}

func (w *workspace) recordingState(room int) string {
	theme, log := w.Theme, w.Session.Log
	problem := func(what string, err error) string {
		return theme.Warning.Render(views.Clip(theme, theme.Alert+" "+what+": "+text.Safe(rootCause(err)), room))
	}
	if !w.Session.Live() {
		switch read, total := log.Progress(); {
		case w.readProblem != nil:
			return problem("read in part", w.readProblem)
		case w.indexing && total > 0 && read < total-total/100:
			share := float64(read) / float64(total)
			return theme.Muted.Render("indexing ") + views.Bar(theme, share, 10) + theme.Muted.Render(fmt.Sprintf(" %.0f%%", share*100))
		case log.Live():
			return theme.Success.Render(theme.Dot) + theme.Muted.Render(" following")
		}
		return theme.Muted.Render("recording, " + text.Count(int(w.State.Last()), "frame"))
	}
	switch status := log.Status(); {
	case status.Err != nil:
		return problem("not recorded", status.Err)
	case w.Session.LeftOut() > 0:
		return theme.Warning.Render(theme.Alert + " " + text.Count(w.Session.LeftOut(), "frame") + " not kept")
	case status.Path == "":
		return theme.Muted.Render(theme.Ring + " not recorded")
	}
	return theme.Failure.Render(theme.Dot) + theme.Muted.Render(" rec")
}

// rootCause is the innermost error's text, which is the part that fits a header.
func rootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

func taskState(theme *views.Theme, state *session.State) string {
	if state.RunningTasks == 0 {
		return ""
	}
	return theme.Info.Render(theme.Wait + " " + text.Count(state.RunningTasks, "task"))
}

func (w *workspace) findingState() string {
	count, worst := w.State.FindingCount()
	if count == 0 {
		return ""
	}
	return pane.SeverityStyle(w.Theme, worst).Render(w.Theme.Alert + " " + text.Count(count, "finding"))
}

func insecureState(theme *views.Theme, conn *session.Connection) string {
	if conn == nil || !conn.Start.Insecure {
		return ""
	}
	return theme.Failure.Render(theme.Alert + " insecure")
}

// tapState names the host of a tapped connection, for the header.
func tapState(theme *views.Theme, conn *session.Connection) string {
	if conn == nil || !conn.Start.Tapped {
		return ""
	}
	return theme.Client.Render("tap: " + views.Clip(theme, text.Preview(cmp.Or(conn.Client.Title(), "no host yet"), 24), 24))
}
