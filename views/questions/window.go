package questions

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// NoteInput tells of each key and paste, and whether what has the keyboard takes text.
func (d *Desk) NoteInput(msg tea.Msg, typing bool) { d.guard.NoteInput(msg, typing) }

// window is the modal dialog, which shows one step of the queue.
type window struct {
	desk *Desk
	*step
}

// Closed implements views.Dialog.
func (w *window) Closed() bool { return w.desk.window != w }

// Typing implements views.Widget. Behind the guard, no letter may reach the root model either.
func (w *window) Typing() bool { return w.desk.guard.Up || w.step.Typing() }

// Actions implements views.Widget.
func (w *window) Actions() []views.Action {
	d := w.desk
	if d.guard.Up {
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
	if w.desk.guard.Ignores(msg) {
		return nil
	}
	return w.step.Update(msg)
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
	return w.draw(width, height, count, d.guard.Remark(theme))
}

// child is a dialog opened from a step, which closes with it.
type child struct {
	views.Dialog
	parent *step
}

func (c child) Closed() bool { return c.parent.closed || c.Dialog.Closed() }
