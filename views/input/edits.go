package input

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// restorable is a box whose text and cursor can be read and put back.
type restorable interface {
	state() textState
	restore(textState)
}

// editLog gives Bubbles' inputs what they lack: exact pastes, undo, and ctrl+y to bring back killed text.
type editLog struct {
	history History[textState]
	killed  string
}

// killKeys remove text that ctrl+y can then bring back.
var killKeys = []string{"ctrl+k", "ctrl+u", "ctrl+w", "alt+d", "alt+delete", "ctrl+delete", "alt+backspace", "ctrl+backspace"}

// apply inserts a paste or the killed text itself, and calls edit for any other message. It reports whether the text changed.
func (e *editLog) apply(box restorable, msg tea.Msg, edit func()) (changed bool) {
	before, pressed := box.state(), ""
	if key, ok := msg.(tea.KeyPressMsg); ok {
		pressed = key.String()
	}
	if paste, ok := msg.(tea.PasteMsg); ok {
		box.restore(before.insert(pasted(paste)))
	} else if pressed == "ctrl+y" {
		box.restore(before.insert(e.killed))
	} else {
		edit()
	}
	after := box.state()
	if after.text == before.text {
		e.history.EndStep()
		return false
	}
	if slices.Contains(killKeys, pressed) {
		e.killed = before.text[after.cursor:][:len(before.text)-len(after.text)]
	}
	e.history.Record(before, len(before.text), msg)
	return true
}

func (e *editLog) actions(box restorable, changed func()) []views.Action {
	return e.history.Actions(func(to textState) textState {
		back := box.state()
		box.restore(to)
		return back
	}, views.Do(changed))
}

// textState is a box's text, and its cursor as an offset in bytes.
type textState struct {
	text   string
	cursor int
}

func (s textState) insert(text string) textState {
	return textState{s.text[:s.cursor] + text + s.text[s.cursor:], s.cursor + len(text)}
}

// pasted returns a paste with line feeds for its line breaks, which terminals send as carriage returns.
func pasted(paste tea.PasteMsg) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content)
}
