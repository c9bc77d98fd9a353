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

func (e *editor) actions() []views.Action {
	return append([]views.Action{
		{Keys: views.Keys("ctrl+s"), Label: "Send it", Hint: "send", Run: e.send},
		{Keys: views.Keys("ctrl+o"), Label: "Edit it in $EDITOR", Hint: "$EDITOR", Run: func() tea.Cmd {
			return input.Edit(e.area.Value(), ".json", func(text string) tea.Cmd {
				e.area.Replace(text)
				e.malformed = nil
				return nil
			})
		}},
		{Keys: views.Keys("esc"), Label: "Go back to the message, keeping the text", Hint: "back", Run: views.Do(func() { e.window.editor = nil })},
	}, e.area.UndoActions(func() { e.malformed = nil })...)
}

func (e *editor) update(msg tea.Msg) {
	if e.area.Update(msg) {
		e.malformed = nil
	}
}

// send lets malformed text go, but only at the second asking.
func (e *editor) send() tea.Cmd {
	data, err := breakpoints.OneLine(e.area.Value())
	if err != nil && e.malformed == nil {
		e.malformed = err
		return nil
	}
	verdict := breakpoints.Verdict{How: protocol.Edited, Data: data}
	if e.key.purpose != editing {
		verdict = e.window.message.Answer(data, e.key.purpose == refusing)
	}
	return e.window.controller.decide(e.key.number, verdict, false)
}

func (e *editor) remark() string {
	theme := e.window.controller.Theme
	if e.malformed == nil {
		return theme.Key.Render("ctrl+s") + " send  " + theme.Muted.Render("It goes out on one line, and need not be valid.")
	}
	return theme.Key.Render("ctrl+s") + " send anyway  " + theme.Warning.Render(theme.Alert+" not JSON: "+text.Safe(e.malformed.Error()))
}
