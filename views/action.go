package views

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// Action is something that the user can do. It is declared once, and from that
// come its keys, the footer, the help screen and the command palette.
type Action struct {
	// Keys are as tea.KeyPressMsg.String spells them; the first is the one shown.
	// An action with no keys is only in the palette.
	Keys key.Binding
	// Label says what it does, as in "Repeat the call".
	Label string
	// Hint is a word or two for the footer, as in "repeat". Without one it stays out of the footer.
	Hint string
	// Motion marks plain cursor movement, which the palette leaves out.
	Motion bool
	// Unavailable says why it cannot be done now, if so.
	Unavailable string
	Run         func() tea.Cmd
}

// Keys lists an action's keys.
func Keys(keys ...string) key.Binding { return key.NewBinding(key.WithKeys(keys...)) }

// Key returns the key that is shown for the action, or "".
func (a Action) Key() string {
	if keys := a.Keys.Keys(); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Help returns the action's keys as Bubbles' help shows them, with a description. It is disabled if the action is unavailable.
func (a Action) Help(keys, description string) key.Binding {
	binding := a.Keys
	binding.SetHelp(keys, description)
	binding.SetEnabled(a.Unavailable == "")
	return binding
}

// Do makes an action's Run from a function that starts no command.
func Do(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		return nil
	}
}

// Motion is a plain movement of the cursor.
func Motion(label string, move func(), keys ...string) Action {
	return Action{Keys: Keys(keys...), Label: label, Motion: true, Run: Do(move)}
}

// Close is the esc of a dialog.
func Close(hint string, closed func()) Action {
	return Action{Keys: Keys("esc"), Label: "Close the dialog", Hint: hint, Run: Do(closed)}
}

// Unless returns reason if the condition is false, for an action's Unavailable.
func Unless(available bool, reason string) string {
	if available {
		return ""
	}
	return reason
}

// Perform runs the action, or says why it is unavailable.
func (a Action) Perform() tea.Cmd {
	if a.Unavailable != "" {
		return Warn(a.Unavailable)
	}
	return a.Run()
}

// ActionFor returns the first action that has the key. While typing, keys that type text have none.
func ActionFor(actions []Action, pressed tea.KeyPressMsg, typing bool) (Action, bool) {
	at := slices.IndexFunc(actions, func(action Action) bool { return key.Matches(pressed, action.Keys) })
	if at < 0 || typing && pressed.Text != "" {
		return Action{}, false
	}
	return actions[at], true
}

// IndexOfKey returns the index of the first action that has a key, or -1.
func IndexOfKey(actions []Action, name string) int {
	return slices.IndexFunc(actions, func(action Action) bool { return slices.Contains(action.Keys.Keys(), name) })
}
