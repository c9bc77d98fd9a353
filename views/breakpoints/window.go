package breakpoints

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"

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
}

func newWindow(c *Controller) *window { return &window{controller: c, viewer: jsonview.New(c.Theme)} }

func (w *window) load(message breakpoints.Message) tea.Cmd {
	w.message, w.editor = message, nil
	w.viewer.SetFocused(true)
	return w.viewer.Load(message.Data)
}

func (w *window) Title() string { return "Held: " + text.Preview(w.message.Label, 60) }
func (w *window) Closed() bool  { return w.controller.window != w }

// Typing implements views.Widget. Behind the guard, no letter may reach the root model either.
func (w *window) Typing() bool { return w.controller.Guard.Up || w.editor != nil || w.viewer.Typing() }

func (w *window) Size(maxWidth, maxHeight int) (width, height int) {
	return min(100, maxWidth), min(26, maxHeight)
}

// verdict is something to do with the message, with its button.
type verdict struct {
	key, word, label string
	run              func() tea.Cmd
}

func (w *window) verdicts() []verdict {
	c, number := w.controller, w.message.Number
	settle := func(how protocol.Release, step bool) func() tea.Cmd {
		return func() tea.Cmd { return c.decide(number, breakpoints.Verdict{How: how}, step) }
	}
	write := func(what purpose) func() tea.Cmd { return func() tea.Cmd { return w.write(what) } }
	all := []verdict{
		{"c", "continue", "Send it on as it is", settle(protocol.Continued, false)},
		{"s", "step", "Send it on, and hold the next message", settle(protocol.Continued, true)},
		{"e", "edit", "Edit it, and send that", write(editing)},
		{"d", "drop", "Drop it: the receiver never gets it", settle(protocol.Dropped, false)},
		{"t", "delay", "Send it on after a delay", w.askDelay},
	}
	if w.message.Answerable() {
		all = append(all, verdict{"a", "result", "Answer the call with a result of your own", write(answering)},
			verdict{"x", "error", "Answer the call with an error of your own", write(refusing)})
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
	for _, v := range w.verdicts() {
		own = append(own, views.Action{Keys: views.Keys(v.key), Label: v.label, Run: v.run})
	}
	if held := c.status.Held; len(held) > 1 {
		own = append(own, views.Action{Keys: views.Keys("tab"), Label: "Go to the next held message", Hint: "next held", Run: func() tea.Cmd {
			return w.load(held[(c.place(w.message.Number)+1)%len(held)])
		}})
	}
	own = append(own,
		views.Action{Keys: views.Keys(listKey), Label: "List the breakpoints", Hint: "breakpoints", Run: c.openList},
		hinted(c.clearAction("X"), "remove all"))
	reading := w.viewer.Actions()
	// The viewer has esc while there is a search or query to leave.
	if views.IndexOfKey(reading, "esc") < 0 {
		own = slices.Insert(own, 0, views.Action{
			Keys: views.Keys("esc"), Label: "Leave the message held, and go back", Hint: "set aside", Run: views.Do(func() { c.window = nil }),
		})
	}
	return append(own, reading...)
}

func (w *window) askDelay() tea.Cmd {
	const longest = 24 * time.Hour
	c, number := w.controller, w.message.Number
	return views.Open(dialog.NewPrompt(c.Theme, dialog.PromptOptions{
		Title: "Delay", Body: "Send the message on after this long. Timeouts run meanwhile.", Placeholder: "5s",
		Submit: func(value string) (tea.Cmd, error) {
			if value = strings.TrimSpace(value); value == "" {
				value = "5s"
			}
			delay, err := time.ParseDuration(value)
			if err != nil {
				delay, err = time.ParseDuration(value + "s")
			}
			if err != nil || delay < time.Millisecond || delay > longest {
				return nil, errors.New("give a time from 1ms to 24h, such as 500ms, 30s or 2m")
			}
			return c.decide(number, breakpoints.Verdict{How: protocol.Continued, DelayMS: delay.Milliseconds()}, false), nil
		},
	}))
}

func (w *window) Update(msg tea.Msg) tea.Cmd {
	if w.controller.Guard.Ignores(msg) {
		return nil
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
	c, theme := w.controller, w.controller.Theme
	inner, rows := max(width-2, 0), max(height-bodyTop-2, 0)
	var body []string
	top, foot := views.Box{Status: w.viewer.Status()}, c.Guard.Remark(theme)
	if w.editor != nil {
		body = w.editor.area.View(theme, inner, rows, true)
		top, foot = views.Box{Title: theme.Title.Render(w.editor.title())}, w.editor.remark()
	} else if body = w.viewer.View(inner, rows); foot == "" {
		var buttons []string
		for _, v := range w.verdicts() {
			buttons = append(buttons, theme.Key.Render(v.key)+" "+v.word)
		}
		foot = strings.Join(buttons, "  ")
	}
	lines := []string{" " + views.Spread(theme, w.route(), w.queue(), inner), top.Divider(theme, width)}
	lines = append(lines, views.Indent(body)...)
	return views.Fill(theme, append(lines, views.Box{}.Divider(theme, width), " "+foot), width, height)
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
