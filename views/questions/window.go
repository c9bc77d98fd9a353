package questions

import (
	"fmt"
	"slices"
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

// guard keeps input that was meant for something else from a dialog that has
// just come up: for the reaction time, and until whoever is typing pauses.
type guard struct {
	up bool
	// ignored says that it has had something to ignore.
	ignored      bool
	until, typed time.Time
	// turn tells the current timer from those before it.
	turn int
}

func (g *guard) typing() bool { return time.Since(g.typed) < typingPause }

// begin raises the guard. lowered, if set, is called when it comes down.
func (g *guard) begin(lowered func()) tea.Cmd {
	g.up, g.ignored = true, false
	g.turn++
	g.extend()
	turn := g.turn
	var check func() tea.Cmd
	check = func() tea.Cmd {
		if turn != g.turn {
			return nil
		}
		if left := time.Until(g.until); left > 0 {
			return views.After(left, check)
		}
		if g.up = false; lowered != nil {
			lowered()
		}
		return nil
	}
	return check()
}

func (g *guard) extend() {
	if g.until = time.Now().Add(reactionTime); g.typed.Add(typingPause).After(g.until) {
		g.until = g.typed.Add(typingPause)
	}
}

func entersText(msg tea.Msg) bool {
	key, pressed := msg.(tea.KeyPressMsg)
	_, pasted := msg.(tea.PasteMsg)
	return pasted || pressed && (key.Text != "" || key.Code == tea.KeyBackspace)
}

// NoteInput tells of each key and paste, and whether what has the keyboard takes text.
func (d *Desk) NoteInput(msg tea.Msg, typing bool) {
	if typing && entersText(msg) {
		d.guard.typed = time.Now()
	} else if !d.guard.up {
		d.guard.typed = time.Time{}
	}
}

// window is the modal dialog, which shows one step of the queue.
type window struct {
	desk *Desk
	*step
}

// Closed implements views.Dialog.
func (w *window) Closed() bool { return w.desk.window != w }

// Typing implements views.Widget. Behind the guard, no letter may reach the root model either.
func (w *window) Typing() bool { return w.desk.guard.up || w.step.Typing() }

// Actions implements views.Widget.
func (w *window) Actions() []views.Action {
	d := w.desk
	if d.guard.up {
		return nil
	}
	leave := views.Action{Keys: views.Keys("esc"), Label: "Set the question aside", Hint: "set aside", Run: d.setAside}
	if w.notice {
		leave.Label, leave.Hint, leave.Run = "Close the notice", "close", func() tea.Cmd { return d.remove(w.step) }
	}
	own := []views.Action{leave}
	if len(d.queue) > 1 {
		own = append(own, views.Action{Keys: views.Keys(queueKey), Label: "Go to the next question", Hint: "next question", Run: func() tea.Cmd {
			return d.resume(d.queue[(slices.Index(d.queue, w.step)+1)%len(d.queue)])
		}})
	}
	return w.actions(own)
}

// Update implements views.Widget.
func (w *window) Update(msg tea.Msg) tea.Cmd {
	g := &w.desk.guard
	if !g.up {
		return w.step.Update(msg)
	}
	if _, wheel := msg.(views.Wheel); !wheel {
		g.ignored = true
		g.extend()
	}
	return nil
}

// View implements views.Widget. The buttons appear when the guard comes down.
func (w *window) View(width, height int) []string {
	d, theme := w.desk, w.desk.Theme
	if w.closed {
		return views.Empty(theme, "This question needs no answer any more. The dialog closes when you stop typing.", width, height)
	}
	var count string
	if total := len(d.queue); total > 1 {
		count = theme.Warning.Render(fmt.Sprintf("%d of %d", slices.Index(d.queue, w.step)+1, total))
	}
	switch {
	case !d.guard.up:
		return w.draw(width, height, count, "")
	case d.guard.ignored:
		return w.draw(width, height, count, theme.Warning.Render(theme.Alert+" Keys are ignored until you pause: they may be meant for the pane beneath."))
	}
	return w.draw(width, height, count, " ")
}

// child is a dialog opened from a step, which closes with it.
type child struct {
	views.Dialog
	parent *step
}

func (c child) Closed() bool { return c.parent.closed || c.Dialog.Closed() }
