package breakpoints

import (
	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
	"mcploupe/views"
	"mcploupe/views/input"
)

// purpose is what is being written for a held message.
type purpose uint8

const (
	editing purpose = iota
	answering
	refusing
)

type draftKey struct {
	number uint32
	purpose
}

// editor is the window's text box. What is typed stays for as long as the message is held.
type editor struct {
	window *window
	key    draftKey
	area   *input.Area
	// malformed is what is wrong with the text, once the user has tried to send it.
	malformed error
}

func (w *window) write(what purpose) tea.Cmd {
	message, key := w.message, draftKey{w.message.Number, what}
	if area := w.controller.drafts[key]; area != nil {
		w.editor = &editor{window: w, key: key, area: area}
		return nil
	}
	return views.Async(func() string {
		start := protocol.JSON(message.Data)
		switch what {
		case answering:
			start = message.SampleResult()
		case refusing:
			start = breakpoints.SampleError()
		case editing:
		}
		if protocol.Valid(start) {
			start = start.Indent()
		}
		return string(start)
	}, func(text string) tea.Cmd {
		if w.message.Number == key.number && w.editor == nil {
			w.editor = &editor{window: w, key: key, area: &input.Area{}}
			w.controller.drafts[key] = w.editor.area
			w.editor.area.SetValue(text)
			w.editor.area.SetCursor(0)
		}
		return nil
	})
}

func (e *editor) title() string {
	return [...]string{"The message to send", "The result to answer with", "The error to answer with"}[e.key.purpose]
}

func (e *editor) sendChoice() choice {
	send := choice{views.Keys("ctrl+s"), "send", "Send it", e.send}
	if e.malformed != nil {
		send.word = "send anyway"
	}
	return send
}

func (e *editor) actions() []views.Action {
	send := e.sendChoice()
	return append([]views.Action{
		{Keys: send.keys, Label: send.label, Hint: send.word, Run: send.run},
		input.EditorAction(func() tea.Cmd {
			return input.Edit(e.area.Value(), ".json", func(edited string) tea.Cmd {
				e.area.Replace(edited)
				e.malformed = nil
				return nil
			})
		}),
		{Keys: views.Keys("esc"), Label: "Go back to the message, keeping the text", Hint: "back", Run: views.Do(func() { e.window.editor = nil })},
	}, e.area.UndoActions(func() { e.malformed = nil })...)
}

func (e *editor) update(msg tea.Msg) {
	if e.area.Update(msg) {
		e.malformed = nil
	}
}

// send sends the text. If that is not JSON, it warns first, and sends when called again.
func (e *editor) send() tea.Cmd {
	data, err := breakpoints.OneLine(e.area.Value())
	if err != nil && e.malformed == nil {
		e.malformed = err
		return nil
	}
	decision := breakpoints.Decision{How: protocol.Edited, Data: data}
	if e.key.purpose != editing {
		decision = e.window.message.Answer(data, e.key.purpose == refusing)
	}
	return e.window.controller.decide(e.key.number, decision, false)
}

func (e *editor) remark() string {
	theme := e.window.controller.Theme
	if e.malformed == nil {
		return theme.Muted.Render("It goes out on one line, and need not be valid.")
	}
	return theme.Warning.Render(theme.Alert + " not JSON: " + text.Safe(e.malformed.Error()))
}
