package input

import (
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// Past either limit a Text is edited in an Area. A textarea draws all of its
// content for each key, and drops what comes after 10,000 lines.
const textareaLines, textareaBytes = 60, 4 << 10

// Text is Bubbles' textarea, for prose. It adds the theme, the mouse, undo and
// ctrl+y, and keeps every byte of a value of any length. The zero value is ready to use.
type Text struct {
	// Placeholder is shown while there is no text.
	Placeholder string

	model *textarea.Model
	// long holds the text in place of the model, if it is set.
	long  *Area
	edits editLog
	// ruler measures the text at widths other than that on screen.
	ruler *textarea.Model
}

func newTextarea() *textarea.Model {
	model := textarea.New()
	model.Prompt, model.ShowLineNumbers, model.MaxHeight, model.MaxWidth = "", false, 0, 0
	model.SetStyles(textarea.Styles{}) // Its cursor does not blink, so it starts no timer.
	model.SetWidth(unmeasuredWidth)
	model.Focus()
	keys := &model.KeyMap
	keys.InsertNewline = BreakAction(nil).Keys
	keys.LineNext.SetKeys("down")
	keys.LinePrevious.SetKeys("up")
	// These reach for the system's clipboard, or have keys that mean something else here.
	for _, unused := range []*key.Binding{
		&keys.Paste, &keys.CopySelection, &keys.TransposeCharacterBackward, &keys.SelectAll, &keys.SelectLineUp, &keys.SelectLineDown,
		&keys.SelectCharacterForward, &keys.SelectCharacterBackward, &keys.SelectWordForward, &keys.SelectWordBackward,
	} {
		unused.Unbind()
	}
	return &model
}

func (t *Text) input() *textarea.Model {
	if t.model == nil {
		t.model = newTextarea()
	}
	return t.model
}

// Value returns the text exactly as it was set, typed or pasted.
func (t *Text) Value() string { return t.state().text }

// SetValue starts anew with a text, with the cursor at its end and nothing to undo.
func (t *Text) SetValue(value string) {
	t.edits.history = History[textState]{}
	t.restore(textState{value, len(value)})
}

func (t *Text) state() textState {
	if t.long != nil {
		return textState{t.long.text, t.long.cursor}
	}
	model := t.input()
	lines := strings.SplitAfter(model.Value(), "\n")
	before := strings.Join(lines[:model.Line()], "") + string([]rune(lines[model.Line()])[:model.Column()])
	return textState{decode(model.Value()), len(decode(before))}
}

func isLong(value string) bool {
	return len(value) > textareaBytes || strings.Count(value, "\n") >= textareaLines
}

func (t *Text) restore(to textState) {
	if isLong(to.text) {
		if t.long == nil {
			t.long = &Area{}
		}
		t.long.SetValue(to.text)
		t.long.SetCursor(to.cursor)
		return
	}
	t.long = nil
	model := t.input()
	model.SetValue(encode(to.text[to.cursor:], true))
	model.MoveToBegin()
	model.InsertString(encode(to.text[:to.cursor], true))
}

// Update takes a key, a paste, a Click or a Wheel, and reports whether the text changed.
func (t *Text) Update(msg tea.Msg) (changed bool) {
	return t.edits.apply(t, msg, func() {
		if t.long != nil {
			t.long.Update(msg)
			return
		}
		switch msg := msg.(type) {
		case views.Wheel:
			t.Move(msg.Rows)
		case views.Click:
			t.input().BeginSelection(msg.X, msg.Y)
			t.input().EndSelection()
		case tea.KeyPressMsg:
			t.press(msg)
		}
	})
}

func (t *Text) press(pressed tea.KeyPressMsg) {
	model, now := t.input(), t.state()
	if key.Matches(pressed, model.KeyMap.DeleteCharacterForward) {
		// With a line's last character, textarea would delete its line break too.
		now.text = now.text[:now.cursor] + now.text[next(now.text, now.cursor):]
		t.restore(now)
		return
	}
	pressed.Text = encode(pressed.Text, true)
	*model, _ = model.Update(pressed)
	if isLong(now.text) {
		t.restore(t.state())
	}
}

// Move moves the cursor down by rows of the screen, or up if negative, and reports whether it could.
func (t *Text) Move(rows int) bool {
	t.edits.history.EndStep()
	if t.long != nil {
		return t.long.Move(rows)
	}
	model := t.input()
	line, row := model.Line(), model.LineInfo().RowOffset
	for range rows {
		model.CursorDown()
	}
	for range -rows {
		model.CursorUp()
	}
	return line != model.Line() || row != model.LineInfo().RowOffset
}

// Actions returns the keys that break the line, open $EDITOR, undo and redo. Each calls changed if it changes the text.
func (t *Text) Actions(changed func()) []views.Action {
	return append([]views.Action{
		BreakAction(views.Do(func() {
			t.Update(tea.KeyPressMsg{Code: 'j', Mod: tea.ModCtrl})
			changed()
		})),
		EditorAction(func() tea.Cmd {
			return Edit(t.Value(), ".md", func(edited string) tea.Cmd {
				if t.edits.apply(t, nil, func() { t.restore(textState{edited, len(edited)}) }) {
					changed()
				}
				return nil
			})
		}),
	}, t.edits.actions(t, changed)...)
}

// Height returns the rows that the text takes at a width, up to limit.
func (t *Text) Height(width, limit int) int {
	if t.long != nil {
		return t.long.Height(width, limit)
	}
	if t.ruler == nil {
		t.ruler = newTextarea()
		t.ruler.DynamicHeight = true
	}
	if value := t.input().Value(); value != t.ruler.Value() {
		t.ruler.SetValue(value)
	}
	t.ruler.SetWidth(width)
	return min(t.ruler.Height(), limit)
}

// View draws exactly height lines of exactly width cells, around the cursor.
func (t *Text) View(theme *views.Theme, width, height int, focused bool) []string {
	if width <= 0 || height <= 0 {
		return views.Fill(theme, nil, width, height)
	}
	if t.long != nil {
		t.long.Placeholder = t.Placeholder
		return t.long.View(theme, width, height, focused)
	}
	model := t.input()
	model.Placeholder = views.ClipWords(theme, text.Preview(t.Placeholder, width), width)
	look := textarea.StyleState{Placeholder: theme.Faint.Style}
	model.SetStyles(textarea.Styles{Focused: look, Blurred: look})
	model.SetWidth(width)
	model.SetHeight(height)
	model.Focus()
	// Only an Update scrolls to a cursor that was moved, or to text that was wrapped anew.
	*model, _ = model.Update(nil)
	drawn := *model
	if !focused {
		drawn.Blur()
	}
	return views.Fill(theme, strings.Split(showSubstitutes(theme, drawn.View()), "\n"), width, height)
}
