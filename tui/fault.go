package tui

import (
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/session"
)

// survive keeps a panic in a widget from ending the session. It must be deferred, with the state
// locked, by whatever handles msg. The fault stays on screen until a key is pressed.
func (m *model) survive(msg tea.Msg, cmd *tea.Cmd) {
	cause := recover()
	if cause == nil {
		return
	}
	if change, waking := msg.(changed); waking && change.workspace == m.workspace && *cmd == nil {
		*cmd = m.workspace.awaitChange()
	}
	m.fault = text.Safe(session.DescribePanic(cause))
	m.drawFault()
}

func (m *model) drawFault() {
	text := "mcploupe hit a fault of its own: " + m.fault +
		"\n\nThe session goes on, and is still being recorded. Please report this with the output of mcploupe share." +
		"\n\nAny key goes back. If this returns, a number shows another pane and ctrl+c quits."
	lines := strings.Split(ansi.Wrap(text, max(m.width, 1), ""), "\n")
	m.view.Images = nil
	m.view.SetContent(strings.Join(lines[:min(len(lines), m.height)], "\n"))
}

// leaveFault takes the key that follows a fault. It goes to no widget, since the one with the keyboard may be the cause.
func (m *model) leaveFault(key tea.KeyPressMsg) tea.Cmd {
	m.fault = ""
	if key.String() == interruptKey {
		return tea.Interrupt
	}
	if tab := int(key.Code - '1'); tab >= 0 && tab < len(m.workspace.panes) {
		m.dialogs = nil
		return m.workspace.show(tab)
	}
	return nil
}
