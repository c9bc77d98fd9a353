package questions

import (
	"bytes"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session/answers"
	"mcploupe/views"
	"mcploupe/views/form"
)

// formBody is an elicitation's message above its fields.
type formBody struct {
	message     reading
	form        *form.Form
	messageRows int
}

func (o openQuestion) askForm(initial protocol.JSON) {
	q, theme := o.question, o.asker.Theme
	message, secret := answers.Message(q), answers.SecretFields(q)
	b := &formBody{message: reading{theme: theme, render: func(width int) []string {
		var lines []string
		if len(secret) > 0 {
			lines = marked(theme.Warning, theme.Alert, answers.SecretWarning(secret), width)
		}
		return append(lines, prose(theme.Strong, message, width)...)
	}}}
	// An empty string satisfies "required", but more often comes from pressing enter too early.
	var heldBack string
	accept := func(content protocol.JSON) tea.Cmd {
		empty := map[string]bool{}
		for name, value := range content.Members() {
			empty[name] = value.Is("")
		}
		for _, field := range answers.Fields(q) {
			if field.Required && empty[field.Name] && heldBack != string(content) && !bytes.Equal(content, initial) {
				heldBack = string(content)
				o.warn("Not sent: " + field.Label() + " is required. Press enter again to send it empty.")
				return nil
			}
		}
		return o.send(answers.Filled(content))
	}
	b.form = form.New(theme, answers.Schema(q), form.Options{
		Initial: initial, SubmitLabel: "accept", AssertFormats: true, Titles: true,
		Submit: accept,
		Secret: func(field *schema.Field) bool { return slices.Contains(secret, field.Name) },
	})
	o.body = b
	o.buttons = []button{
		{label: "Accept", run: func() tea.Cmd { o.edit(); return b.form.Submit() }, answer: func() protocol.JSON {
			content, _ := b.form.Value()
			return answers.Filled(content)
		}},
		o.actionButton(declineKey, "", "Decline", answers.Decline),
		o.actionButton(cancelKey, "", "Cancel", answers.Cancel),
	}
	o.edit()
}

func (b *formBody) size(maxWidth int) (width, height int) {
	const widest = 100
	width = min(max(proseWidth, maxWidth*2/3), widest, maxWidth)
	return width, len(b.message.lines(width)) + 1 + b.form.Height(width-1)
}

func (b *formBody) setFocused(focused bool) { b.form.SetFocused(focused) }
func (b *formBody) Typing() bool            { return b.form.Typing() }

func (b *formBody) Actions() []views.Action {
	actions := append(b.message.paging(), b.form.Actions()...)
	for i, action := range actions {
		if action.Hint == "accept" {
			actions[i].Hint = "" // Its button shows the key.
		}
	}
	return withoutPreview(actions)
}

// withoutPreview drops a form's own preview, since the dialog's shows the whole answer.
func withoutPreview(actions []views.Action) []views.Action {
	return slices.DeleteFunc(actions, func(action views.Action) bool { return slices.Contains(action.Keys.Keys(), "ctrl+v") })
}

func (b *formBody) Update(msg tea.Msg) tea.Cmd {
	return route(msg, b.form,
		part{&b.message, views.Rect{Width: toEdge, Height: b.messageRows}},
		part{b.form, views.Rect{Y: b.messageRows + 1, Width: toEdge, Height: toEdge}})
}

func (b *formBody) View(width, height int) []string {
	theme := b.message.theme
	b.messageRows = min(len(b.message.lines(width)), max(height-1-b.form.Height(width-1), height/3))
	lines := append(b.message.View(width, b.messageRows), "")
	return views.Fill(theme, append(lines, b.form.View(max(width-1, 0), max(height-len(lines), 0))...), width, height)
}

// toEdge is the size of a place that reaches the edge.
const toEdge = 1 << 20

// part is a widget and where it was drawn.
type part struct {
	widget views.Widget
	place  views.Rect
}

// route gives the mouse to the part under it, and all else to the widget that has the keyboard.
func route(msg tea.Msg, focused views.Widget, parts ...part) tea.Cmd {
	switch msg.(type) {
	case views.Click, views.Wheel:
		for _, p := range parts {
			if inside, hit := p.place.Hit(msg); hit {
				return p.widget.Update(inside)
			}
		}
		return nil
	}
	return focused.Update(msg)
}
