package questions

import (
	"cmp"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

// proseWidth is the width of a dialog that is mostly to be read.
const proseWidth = 78

// body is what a step shows above its buttons.
type body interface {
	views.Widget
	size(maxWidth int) (width, height int)
}

// editor is a body that takes the keyboard, which then goes round between it and the buttons.
type editor interface {
	body
	setFocused(focused bool)
}

// These keys mean the same in every dialog of a question.
const declineKey, cancelKey = "ctrl+d", "ctrl+k"

// button is a visible choice.
type button struct {
	key, label string
	// alias is another key for it, which is not shown.
	alias string
	run   func() tea.Cmd
	// answer returns what it would send, if it answers the question.
	answer func() protocol.JSON
	// discards means that it drops what was typed. If there is any, its key selects it and enter confirms.
	discards bool
}

// step is the dialog of one question or notice: a body, a note and a row of buttons. Outside the queue it is a views.Dialog by itself.
type step struct {
	asker    *Asker
	title    string
	question *session.Question
	body     body
	// note is untrusted.
	note      string
	noteStyle func(*views.Theme) (views.Style, string)

	buttons   []button
	selected  int
	onButtons bool
	edited    bool

	// notice means that nothing waits for it, so esc closes it.
	notice        bool
	aside, closed bool
	// order is its question's place in the session.
	order       int
	alsoRefused int

	bodyPlace    views.Rect
	buttonPlaces []views.Rect
}

func serverName(q *session.Question) string { return cmp.Or(q.Server, "The server") }

func (a *Asker) newStep(q *session.Question) *step {
	name := views.Clip(a.Theme, text.Preview(serverName(q), 36), 36)
	return &step{asker: a, question: q, title: name + " " + answers.Headline(q), onButtons: true}
}

func (s *step) say(note string) {
	s.note, s.noteStyle = note, func(t *views.Theme) (views.Style, string) { return t.Info, t.Bullet }
}

func (s *step) warn(note string) {
	s.note, s.noteStyle = note, func(t *views.Theme) (views.Style, string) { return t.Warning, t.Alert }
}

// noteEdit records that there is an answer to lose, and drops the note about the one before.
func (s *step) noteEdit() { s.edited, s.note = true, "" }

// selectButton gives the keyboard to a button.
func (s *step) selectButton(index int) {
	s.selected, s.onButtons = index, true
	if e, edits := s.body.(editor); edits {
		e.setFocused(false)
	}
}

// edit gives the keyboard to the body, if it takes it.
func (s *step) edit() bool {
	e, edits := s.body.(editor)
	if edits {
		s.selected, s.onButtons = 0, false
		e.setFocused(true)
	}
	return edits
}

// Title implements views.Dialog.
func (s *step) Title() string { return s.title }

// Closed implements views.Dialog.
func (s *step) Closed() bool { return s.closed }

// Typing implements views.Widget.
func (s *step) Typing() bool { return !s.onButtons && s.body.Typing() }

// Actions implements views.Widget, for a step that is in no queue.
func (s *step) Actions() []views.Action {
	return s.actions([]views.Action{views.Close("close", func() { s.closed = true })})
}

// actions lists the step's and its owner's. The owner's keys give way to the body's, but come first in the footer.
func (s *step) actions(owner []views.Action) []views.Action {
	var first, inner []views.Action
	if _, edits := s.body.(editor); !edits || !s.onButtons {
		inner = s.body.Actions()
	}
	takes := func(key string) bool { return views.IndexOfKey(inner, key) >= 0 }
	if !takes("enter") {
		chosen := s.buttons[s.selected]
		press := views.Action{Keys: views.Keys("enter"), Label: "Press the selected button", Motion: true, Run: chosen.run}
		if s.onButtons { // Otherwise the button itself shows the key.
			press.Hint = strings.ToLower(chosen.label)
		}
		first = append(first, press)
	}
	for _, action := range owner {
		if !takes(action.Key()) {
			first = append(first, action)
		}
	}
	if s.question != nil {
		first = append(first, views.Action{Keys: views.Keys("ctrl+v", "f3", "v"), Label: "Show the raw request and the exact answer", Hint: "preview", Run: s.showRaw})
	}
	for i, b := range s.buttons {
		action := views.Action{Label: b.label, Run: func() tea.Cmd { return s.pressKeyOf(i) }}
		if b.key != "" {
			action.Keys = views.Keys(strings.Fields(b.key + " " + b.alias)...)
		}
		first = append(first, action)
	}
	return slices.Concat(first, inner, s.motions())
}

func (s *step) pressKeyOf(index int) tea.Cmd {
	b := s.buttons[index]
	if b.discards && s.edited && (!s.onButtons || s.selected != index) {
		s.selectButton(index)
		s.warn("Press enter to " + strings.ToLower(b.label) + " and drop what you typed, or up to go on with it.")
		return nil
	}
	return b.run()
}

func (s *step) motions() []views.Action {
	count := len(s.buttons)
	if !s.onButtons {
		return []views.Action{
			views.Motion("Go to the buttons", func() { s.selectButton(0) }, "tab"),
			views.Motion("Go to the last button", func() { s.selectButton(count - 1) }, "shift+tab"),
		}
	}
	shift := func(by int) func() {
		return func() {
			if to := s.selected + by; to >= 0 && to < count || !s.edit() {
				s.selected = (to + count) % count
			}
		}
	}
	return []views.Action{
		views.Motion("Next button", shift(1), "tab", "right"),
		views.Motion("Previous button", shift(-1), "shift+tab", "left"),
		views.Motion("Go back to the answer", func() { s.note = ""; s.edit() }, "up"),
	}
}

// Update implements views.Widget.
func (s *step) Update(msg tea.Msg) tea.Cmd {
	_, clicked := msg.(views.Click)
	if _, wheel := msg.(views.Wheel); !clicked && !wheel {
		if s.onButtons {
			return nil
		}
		if dialog.EntersText(msg) {
			s.noteEdit()
		}
		return s.body.Update(msg)
	}
	for i, place := range s.buttonPlaces {
		if _, hit := place.Hit(msg); hit && clicked {
			return s.buttons[i].run()
		}
	}
	inside, hit := s.bodyPlace.Hit(msg)
	if !hit {
		return nil
	}
	if clicked {
		s.edit()
	}
	return s.body.Update(inside)
}

// Size implements views.Dialog.
func (s *step) Size(maxWidth, maxHeight int) (width, height int) {
	width, height = s.body.size(maxWidth)
	return width, min(1+height+max(len(s.noteLines(width)), 1)+len(s.buttonLines(width)), maxHeight)
}

// View implements views.Widget.
func (s *step) View(width, height int) []string { return s.draw(width, height, "", "") }

// draw takes styled text for the right of the first line, and to put in the place of the buttons.
func (s *step) draw(width, height int, count, cover string) []string {
	theme := s.asker.Theme
	var cause string
	if s.question != nil {
		cause = theme.Muted.Render(text.Preview(answers.Cause(s.question), width))
	}
	lines := []string{views.Spread(theme, " "+cause, count, width-1)}
	note, buttons := s.noteLines(width), s.buttonLines(width)
	if cover != "" {
		buttons = views.Fill(theme, []string{" " + cover}, width, len(buttons))
	}
	if len(note) == 0 {
		note = []string{""}
	}
	s.bodyPlace = views.Rect{Y: 1, Width: width, Height: max(height-1-len(note)-len(buttons), 0)}
	lines = slices.Concat(lines, s.body.View(width, s.bodyPlace.Height), note)
	lines = lines[:max(min(len(lines), height-len(buttons)), 0)]
	for i := range s.buttonPlaces {
		s.buttonPlaces[i].Y += len(lines)
	}
	return views.Fill(theme, append(lines, buttons...), width, height)
}

func (s *step) noteLines(width int) []string {
	const mostRows = 3
	if s.note == "" {
		return nil
	}
	style, glyph := s.noteStyle(s.asker.Theme)
	lines := marked(style, glyph, text.Preview(s.asker.Secrets.MaskText(s.note), (mostRows+1)*width), width-2)
	return views.Indent(views.ClipLines(s.asker.Theme, lines, width-2, mostRows))
}

func (s *step) buttonLines(width int) (lines []string) {
	theme, labels := s.asker.Theme, make([]string, len(s.buttons))
	for i, b := range s.buttons {
		key, label := b.key, b.label+" "
		if key != "" {
			label = " " + label
		}
		drawn := "  " + theme.Key.Render(key) + label
		if i == s.selected && s.onButtons {
			drawn = theme.Active.Render(theme.Pointer + " " + key + label)
		} else if i == s.selected {
			drawn = " " + theme.Key.Render("enter") + " " + theme.Strong.Render(b.label) + " "
		}
		labels[i] = drawn
	}
	lines, s.buttonPlaces = views.Buttons(labels, width)
	return lines
}
