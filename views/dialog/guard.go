package dialog

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

const (
	// reactionTime is less than anyone needs to see a dialog and answer it on purpose.
	reactionTime = 250 * time.Millisecond
	// typingPause is longer than the gaps within a sentence that is being typed.
	typingPause = time.Second
)

// Guard keeps input that was meant for something else from a dialog that has come
// up by itself: for the reaction time, and until whoever is typing pauses.
type Guard struct {
	// Up says that input is being ignored.
	Up bool

	ignored      bool
	until, typed time.Time
	// generation tells the current timer from those before it.
	generation int
}

// Typing reports whether the user is in the middle of entering text.
func (g *Guard) Typing() bool { return time.Since(g.typed) < typingPause }

// Raise puts the guard up. lowered, if set, is called when it comes down.
func (g *Guard) Raise(lowered func()) tea.Cmd {
	g.Up, g.ignored = true, false
	g.generation++
	g.extend()
	generation := g.generation
	var check func() tea.Cmd
	check = func() tea.Cmd {
		if generation != g.generation {
			return nil
		}
		if left := time.Until(g.until); left > 0 {
			return views.After(left, check)
		}
		g.Up = false
		if lowered != nil {
			lowered()
		}
		return nil
	}
	return check()
}

func (g *Guard) extend() {
	g.until = time.Now().Add(reactionTime)
	if g.typed.Add(typingPause).After(g.until) {
		g.until = g.typed.Add(typingPause)
	}
}

// EntersText reports whether a message would change a text box.
func EntersText(msg tea.Msg) bool {
	key, pressed := msg.(tea.KeyPressMsg)
	_, pasted := msg.(tea.PasteMsg)
	return pasted || pressed && (key.Text != "" || key.Code == tea.KeyBackspace)
}

// NoteInput tells of each key and paste, and whether what has the keyboard takes text.
func (g *Guard) NoteInput(msg tea.Msg, typing bool) {
	if typing && EntersText(msg) {
		g.typed = time.Now()
	} else if !g.Up {
		g.typed = time.Time{}
	}
}

// Ignores reports whether the dialog must not act on a message, which then keeps the guard up for longer.
func (g *Guard) Ignores(msg tea.Msg) bool {
	if _, wheel := msg.(views.Wheel); g.Up && !wheel {
		g.ignored = true
		g.extend()
	}
	return g.Up
}

// Remark is the styled line that replaces the dialog's buttons while the guard is up, and empty otherwise.
func (g *Guard) Remark(theme *views.Theme) string {
	switch {
	case !g.Up:
		return ""
	case g.ignored:
		return theme.Warning.Render(theme.Alert + " Keys are ignored until you pause: they may be meant for the pane beneath.")
	}
	return " "
}
