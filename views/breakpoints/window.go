package breakpoints

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/jsonview"
)

// bodyTop is the line on which the message starts, under its route and a rule.
const bodyTop = 2

// window is the dialog of a held message.
type window struct {
	controller *Controller
	message    breakpoints.Message
	viewer     *jsonview.Viewer
	// editor is nil while the message is being read.
	editor *editor
	// buttons are the choices that were last drawn, and places where.
	buttons []choice
	places  []views.Rect
}

func newWindow(c *Controller) *window { return &window{controller: c, viewer: jsonview.New(c.Theme)} }

func (w *window) load(message breakpoints.Message) tea.Cmd {
	w.message, w.editor = message, nil
	w.viewer.SetFocused(true)
	return w.viewer.Load(message.Data)
}

func (w *window) Title() string { return "Held: " + text.Preview(w.message.Label, 60) }
func (w *window) Closed() bool  { return w.controller.window != w }

// Typing implements views.Widget. It is true while the guard is up, so that letters run no global action.
func (w *window) Typing() bool { return w.controller.Guard.Up || w.editor != nil || w.viewer.Typing() }

func (w *window) Size(maxWidth, maxHeight int) (width, height int) {
	return min(100, maxWidth), min(26, maxHeight)
}

// choice is something to do with the message, with its button.
type choice struct {
	keys        key.Binding
	word, label string
	run         func() tea.Cmd
}

func (w *window) choices() []choice {
	c, number := w.controller, w.message.Number
	settle := func(how protocol.Release, step bool) func() tea.Cmd {
		return func() tea.Cmd { return c.decide(number, breakpoints.Decision{How: how}, step) }
	}
	write := func(what purpose) func() tea.Cmd { return func() tea.Cmd { return w.write(what) } }
	all := []choice{
		{views.Keys("c"), "continue", "Send it on as it is", settle(protocol.Continued, false)},
		{views.Keys("s"), "step", "Send it on, and hold the next message", settle(protocol.Continued, true)},
		{views.Keys("e"), "edit", "Edit it, and send that", write(editing)},
		{views.Keys("d"), "drop", "Drop it: the receiver never gets it", settle(protocol.Dropped, false)},
		{views.Keys("t"), "delay", "Send it on after a delay", w.askDelay},
	}
	if w.message.Answerable() {
		all = append(all, choice{views.Keys("a"), "answer", "Answer the call with a result of your own", write(answering)},
			choice{views.Keys("f", "x"), "fail", "Answer the call with an error of your own", write(refusing)})
	}
	return all
}

func (w *window) Actions() []views.Action {
	c := w.controller
	switch {
	case c.Guard.Up:
		return nil
	case w.editor != nil:
		return w.editor.actions()
	case w.viewer.Typing():
		return w.viewer.Actions()
	}
	var own []views.Action
	for _, v := range w.choices() {
		own = append(own, views.Action{Keys: v.keys, Label: v.label, Run: v.run})
	}
	if held := c.status.Held; len(held) > 1 {
		own = append(own, views.Action{Keys: views.Keys("tab"), Label: "Go to the next held message", Hint: "next held", Run: func() tea.Cmd {
			return w.load(held[(c.place(w.message.Number)+1)%len(held)])
		}})
	}
	own = append(own,
		views.Action{Keys: views.Keys(listKey), Label: "List the breakpoints", Hint: "breakpoints", Run: c.openList},
		hinted(c.clearAction("X"), "remove all"))
	viewing := w.viewer.Actions()
	// The viewer has esc while there is a search or query to leave.
	if views.IndexOfKey(viewing, "esc") < 0 {
		own = slices.Insert(own, 0, views.Action{
			Keys: views.Keys("esc"), Label: "Leave the message held, and go back", Hint: "set aside", Run: views.Do(func() { c.window = nil }),
		})
	}
	return append(own, viewing...)
}

func (w *window) askDelay() tea.Cmd {
	const longest = 24 * time.Hour
	c, number := w.controller, w.message.Number
	return views.Open(dialog.NewPrompt(c.Theme, dialog.PromptOptions{
		Title: "Delay", Body: "Send the message on after this long. Timeouts run meanwhile.", Placeholder: "5s", Verb: "delay",
		Submit: func(value string) (tea.Cmd, error) {
			value = strings.TrimSpace(value)
			if value == "" {
				value = "5s"
			}
			delay, err := time.ParseDuration(value)
			if err != nil {
				delay, err = time.ParseDuration(value + "s")
			}
			if err != nil || delay < time.Millisecond || delay > longest {
				return nil, errors.New("give a time from 1ms to 24h, such as 500ms, 30s or 2m")
			}
			return c.decide(number, breakpoints.Decision{How: protocol.Continued, DelayMS: delay.Milliseconds()}, false), nil
		},
	}))
}

func (w *window) Update(msg tea.Msg) tea.Cmd {
	if w.controller.Guard.Ignores(msg) {
		return nil
	}
	if _, clicked := msg.(views.Click); clicked {
		for i, place := range w.places {
			if _, hit := place.Hit(msg); hit {
				return w.buttons[i].run()
			}
		}
	}
	if inside, hit := (views.Rect{X: 1, Y: bodyTop, Width: 1 << 16, Height: 1 << 16}).Hit(msg); hit {
		msg = inside
	} else if _, clicked := msg.(views.Click); clicked {
		return nil
	}
	if w.editor == nil {
		return w.viewer.Update(msg)
	}
	w.editor.update(msg)
	return nil
}

func (w *window) View(width, height int) []string {
	theme := w.controller.Theme
	foot, inner := w.drawButtons(width), max(width-2, 0)
	rows := max(height-bodyTop-1-len(foot), 0)
	var (
		top  views.Box
		body []string
	)
	if w.editor != nil {
		top.Title, body = theme.Title.Render(w.editor.title()), w.editor.area.View(theme, inner, rows, true)
	} else {
		top.Status, body = w.viewer.Status(), w.viewer.View(inner, rows)
	}
	lines := []string{" " + views.Spread(theme, w.route(), w.queue(), inner), top.Divider(theme, width)}
	lines = append(append(lines, views.Indent(body)...), views.Box{}.Divider(theme, width))
	for i := range w.places {
		w.places[i].Y += len(lines)
	}
	return views.Fill(theme, append(lines, foot...), width, height)
}

// drawButtons returns the lines under the message, and notes the buttons in them.
func (w *window) drawButtons(width int) (lines []string) {
	theme, remark := w.controller.Theme, ""
	switch guard := &w.controller.Guard; {
	case w.editor != nil:
		w.buttons, remark = []choice{w.editor.sendChoice()}, w.editor.remark()
	case guard.Up:
		w.buttons, remark = nil, guard.Remark(theme)
	default:
		w.buttons = w.choices()
	}
	labels := make([]string, len(w.buttons))
	for i, button := range w.buttons {
		labels[i] = theme.Key.Render(button.keys.Keys()[0]) + " " + button.word + " "
	}
	lines, w.places = views.Buttons(labels, width)
	lines[len(lines)-1] += " " + remark
	return lines
}

func (w *window) route() string {
	theme, m := w.controller.Theme, w.message
	way, why := theme.Client.Render(theme.Out+" to the server"), theme.Muted.Render("after a step")
	if m.From == protocol.Server {
		way = theme.Server.Render(theme.In + " to the client")
	}
	if m.Breakpoint != "" {
		why = theme.Muted.Render("at ") + theme.Code.Render(text.Preview(m.Breakpoint, 60))
	}
	return views.Join(theme, way, theme.Muted.Render(text.Size(int64(len(m.Data)))), theme.Muted.Render(text.Clock(m.Since)), why)
}

func (w *window) queue() string {
	theme, status := w.controller.Theme, w.controller.status
	var place, behind string
	if len(status.Held) > 1 {
		place = theme.Warning.Render(fmt.Sprintf("%d of %d", w.controller.place(w.message.Number)+1, len(status.Held)))
	}
	if status.Behind > 0 {
		behind = theme.Muted.Render(fmt.Sprintf("%d behind", status.Behind))
	}
	return views.Join(theme, behind, place)
}
