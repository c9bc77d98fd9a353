package tui

import (
	"cmp"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/tap"
	"mcploupe/views"
	"mcploupe/views/picker"
)

// Taps is how the inspector finds other hosts' sessions, and goes from one to its server.
type Taps struct {
	// Finder may be nil.
	Finder *tap.Finder
	// Reconnect, if set, returns the entry that opens a connection of our own to a recorded call's server. It runs off the UI loop.
	Reconnect func(recorded *session.Session, call *session.Call) picker.Entry
}

// tapWatcher tells the user of taps as they come and go.
type tapWatcher struct {
	Taps
	// since is the start of the newest tap that needs no announcing.
	since time.Time
}

func (m *model) awaitTaps() tea.Cmd {
	finder := m.taps.Finder
	if finder == nil {
		return nil
	}
	return views.Receive(m.ctx, finder.Changed(), func(struct{}) tea.Cmd { return tea.Batch(m.noteTaps(finder.List()), m.awaitTaps()) })
}

func (m *model) noteTaps(live []tap.Live) tea.Cmd {
	var news tea.Cmd
	if len(live) > 0 && live[0].Started.After(m.taps.since) {
		m.taps.since = live[0].Started
		news = views.Say("A tap has started on " + cmp.Or(live[0].Name, "a server") + ": O opens it")
	}
	for _, dialog := range m.dialogs {
		if list, open := dialog.(*picker.Picker); open && !list.Closed() {
			return list.Load()
		}
	}
	return news
}

func (m *model) reconnect(call *session.Call) tea.Cmd {
	w := m.workspace
	if m.taps.Reconnect == nil {
		return views.Warn("There is no way to reach this server from here")
	}
	return views.Async(func() picker.Entry { return m.taps.Reconnect(w.Session, call) }, func(entry picker.Entry) tea.Cmd {
		return picker.Confirm(m.theme, "Open a connection of your own to this server?", entry)
	})
}
