// Package dialog holds the reusable kinds of views.Dialog. All text given to them is
// untrusted and made safe here, except where a field says that it is styled.
package dialog

import (
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// proseWidth is the width of a dialog that is mostly prose.
const proseWidth = 66

// frame is what all dialogs share.
type frame struct {
	theme  *views.Theme
	title  string
	closed bool
}

// Title implements views.Dialog.
func (f *frame) Title() string { return text.Safe(f.title) }

// Closed implements views.Dialog.
func (f *frame) Closed() bool { return f.closed }

func (f *frame) closeAction(hint string) views.Action {
	return views.Close(hint, func() { f.closed = true })
}

// paragraph wraps untrusted text between margins; there are no lines for no text.
func paragraph(style views.Style, content string, width int) []string {
	if content == "" {
		return nil
	}
	return views.Indent(views.Wrap(style, text.SafeText(content), width-2))
}

// Choice is a button of a Confirm.
type Choice struct {
	// Key picks it at once, as in "y".
	Key, Label string
	// Alias is another key for it, which is not shown.
	Alias string
	// Run is called when it is picked. Without one, the choice only closes the dialog.
	Run func() tea.Cmd
}

// Confirm asks a question. esc closes it without any choice.
type Confirm struct {
	frame
	body    string
	wrapped views.Memo
	choices []Choice
	current int
	scroll  views.Scroll
	buttons []views.Rect
}

// NewConfirm returns a question with the first choice selected, so put the harmless one first.
func NewConfirm(theme *views.Theme, question, body string, choices ...Choice) *Confirm {
	return &Confirm{frame: frame{theme: theme, title: question}, body: body, choices: choices}
}

// Size implements views.Dialog.
func (c *Confirm) Size(maxWidth, maxHeight int) (width, height int) {
	const longBody, wide = 800, 100
	width = proseWidth
	if len(c.body) > longBody {
		width = wide
	}
	width = min(max(width, views.Width(c.Title())+4), maxWidth)
	return width, min(len(c.bodyLines(width))+1+len(c.drawButtons(width)), maxHeight)
}

func (c *Confirm) bodyLines(width int) []string {
	return c.wrapped.Lines(c.theme, width, func() []string { return paragraph(views.Style{}, c.body, width) })
}

// Typing implements views.Widget.
func (c *Confirm) Typing() bool { return false }

// Actions implements views.Widget.
func (c *Confirm) Actions() []views.Action {
	var actions []views.Action
	for i, choice := range c.choices {
		action := views.Action{Label: text.Safe(choice.Label), Run: func() tea.Cmd { return c.pick(i) }}
		if choice.Key != "" {
			action.Keys = views.Keys(strings.Fields(choice.Key + " " + choice.Alias)...)
		}
		actions = append(actions, action)
	}
	count := len(c.choices)
	if count > 0 {
		hint := strings.ToLower(text.Safe(c.choices[c.current].Label))
		actions = append(actions, views.Action{Keys: views.Keys("enter"), Label: "Pick the selected choice", Hint: hint, Run: func() tea.Cmd { return c.pick(c.current) }})
	}
	if count > 1 {
		shift := func(by int) func() tea.Cmd { return views.Do(func() { c.current = (c.current + by + count) % count }) }
		actions = append(actions,
			views.Action{Keys: views.Keys("tab", "right", "l"), Label: "Next choice", Hint: "next choice", Motion: true, Run: shift(1)},
			views.Action{Keys: views.Keys("shift+tab", "left", "h"), Label: "Previous choice", Motion: true, Run: shift(-1)})
	}
	return append(append(actions, c.closeAction("back")), c.scroll.Actions()...)
}

func (c *Confirm) pick(index int) tea.Cmd {
	c.closed = true
	if run := c.choices[index].Run; run != nil {
		return run()
	}
	return nil
}

// Update implements views.Widget.
func (c *Confirm) Update(msg tea.Msg) tea.Cmd {
	if click, ok := msg.(views.Click); ok {
		for i, button := range c.buttons {
			if _, hit := button.Hit(click); hit {
				return c.pick(i)
			}
		}
	}
	return c.scroll.Update(msg)
}

// View implements views.Widget.
func (c *Confirm) View(width, height int) []string {
	buttons, body := c.drawButtons(width), c.bodyLines(width)
	room := max(height-len(buttons)-1, 0)
	lines := c.scroll.View(c.theme, body, width, room)
	if height > len(buttons) {
		var more string
		if c.scroll.Top+room < len(body) {
			more = " " + c.theme.Muted.Render(c.theme.Down+" more")
		}
		lines = append(lines, more)
	}
	for i := range c.buttons {
		c.buttons[i].Y += len(lines)
	}
	return views.Fill(c.theme, append(lines, buttons...), width, height)
}

func (c *Confirm) drawButtons(width int) (lines []string) {
	labels := make([]string, len(c.choices))
	for i, choice := range c.choices {
		label, key := " "+text.Safe(choice.Label)+" ", ""
		if choice.Key != "" {
			key = " " + choice.Key
		}
		labels[i] = " " + c.theme.Key.Render(key) + label
		if i == c.current {
			labels[i] = c.theme.Active.Render(c.theme.Pointer + key + label)
		}
	}
	lines, c.buttons = views.Buttons(labels, width)
	return lines
}
