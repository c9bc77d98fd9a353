package questions

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// NoteInput tells of each key and paste, and whether what has the keyboard takes text.
func (a *Asker) NoteInput(msg tea.Msg, typing bool) { a.guard.NoteInput(msg, typing) }

// window is the modal dialog, which shows one step of the queue.
type window struct {
	asker *Asker
	*step
}

// Closed implements views.Dialog.
func (w *window) Closed() bool { return w.asker.window != w }

// Typing implements views.Widget. It is true while the guard is up, so that letters run no global action.
func (w *window) Typing() bool { return w.asker.guard.Up || w.step.Typing() }

// Actions implements views.Widget.
func (w *window) Actions() []views.Action {
	a := w.asker
	if a.guard.Up {
		return nil
	}
	leave := views.Action{Keys: views.Keys("esc"), Label: "Set the question aside", Hint: "set aside", Run: a.setAside}
	if w.notice {
		leave.Label, leave.Hint, leave.Run = "Close the notice", "close", func() tea.Cmd { return a.remove(w.step) }
	}
	own := []views.Action{leave}
	if len(a.queue) > 1 {
		own = append(own, views.Action{Keys: views.Keys(queueKey), Label: "Go to the next question", Hint: "next question", Run: func() tea.Cmd {
			return a.resume(a.queue[(slices.Index(a.queue, w.step)+1)%len(a.queue)])
		}})
	}
	return w.actions(own)
}

// Update implements views.Widget.
func (w *window) Update(msg tea.Msg) tea.Cmd {
	if w.asker.guard.Ignores(msg) {
		return nil
	}
	return w.step.Update(msg)
}

// View implements views.Widget. The buttons appear when the guard comes down.
func (w *window) View(width, height int) []string {
	a, theme := w.asker, w.asker.Theme
	if w.closed {
		return views.Empty(theme, "This question needs no answer any more. The dialog closes when you stop typing.", width, height)
	}
	var count string
	if total := len(a.queue); total > 1 {
		count = theme.Warning.Render(fmt.Sprintf("%d of %d", slices.Index(a.queue, w.step)+1, total))
	}
	return w.draw(width, height, count, a.guard.Remark(theme))
}

// child is a dialog opened from a step, which closes with it.
type child struct {
	views.Dialog
	parent *step
}

func (c child) Closed() bool { return c.parent.closed || c.Dialog.Closed() }
