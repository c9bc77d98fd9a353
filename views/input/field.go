package input

import (
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// Field is Bubbles' textinput, for finders, filters and prompts. It adds the theme,
// the mouse, undo and ctrl+y, and keeps every byte of its value. The zero value is ready to use.
type Field struct {
	// Placeholder is shown while there is no text.
	Placeholder string
	// Masked draws dots in place of the text.
	Masked bool
	// Suggest, if set, returns the ways to continue a value. Each starts with that value.
	Suggest func(value string) []string

	model *textinput.Model
	edits editLog
	// left counts the cells that are scrolled out of view.
	left int
}

func (f *Field) input() *textinput.Model {
	if f.model == nil {
		model := textinput.New()
		model.Prompt, model.ShowSuggestions = "", true
		model.SetStyles(textinput.Styles{}) // Its cursor does not blink, so it starts no timer.
		model.Focus()
		// Pastes come from the terminal, and suggestions are taken through Actions.
		for _, unused := range []*key.Binding{&model.KeyMap.Paste, &model.KeyMap.NextSuggestion, &model.KeyMap.PrevSuggestion} {
			unused.Unbind()
		}
		model.KeyMap.LineStart.SetKeys("home", "ctrl+a", "ctrl+home", "alt+<")
		model.KeyMap.LineEnd.SetKeys("end", "ctrl+e", "ctrl+end", "alt+>")
		f.model = &model
	}
	f.model.EchoMode = textinput.EchoNormal
	if f.Masked {
		f.model.EchoMode = textinput.EchoPassword
	}
	return f.model
}

// Value returns the text exactly as it was set, typed or pasted.
func (f *Field) Value() string { return decode(f.input().Value()) }

// SetValue starts anew with a text, with the cursor at its end and nothing to undo.
func (f *Field) SetValue(value string) {
	f.edits.history = History[textState]{}
	f.restore(textState{value, len(value)})
}

// beforeCursor returns the encoded text to the left of the cursor.
func (f *Field) beforeCursor() string {
	return string([]rune(f.input().Value())[:f.input().Position()])
}

func (f *Field) state() textState { return textState{f.Value(), len(decode(f.beforeCursor()))} }

func (f *Field) restore(to textState) {
	before := encode(to.text[:to.cursor], false)
	f.input().SetValue(before + encode(to.text[to.cursor:], false))
	f.input().SetCursor(utf8.RuneCountInString(before))
	f.suggest()
}

// Update takes a key, a paste or a Click, and reports whether the text changed.
func (f *Field) Update(msg tea.Msg) (changed bool) {
	return f.edits.apply(f, msg, func() {
		model := f.input()
		switch msg := msg.(type) {
		case views.Click:
			model.SetCursor(utf8.RuneCountInString(ansi.Truncate(model.Value(), max(f.left+msg.X, 0), "")))
		case tea.KeyPressMsg:
			if msg.String() == "right" && f.Suggesting() {
				msg = tea.KeyPressMsg{Code: tea.KeyTab}
			}
			msg.Text = encode(msg.Text, false)
			*model, _ = model.Update(msg)
		}
		f.suggest()
	})
}

// UndoActions returns undo and redo, each of which calls changed.
func (f *Field) UndoActions(changed func()) []views.Action { return f.edits.actions(f, changed) }

// suggest asks for suggestions if the cursor is at the end of the text, and drops them otherwise.
func (f *Field) suggest() {
	if f.Suggest == nil {
		return
	}
	var suggestions []string
	if now := f.state(); now.cursor == len(now.text) {
		for _, suggestion := range f.Suggest(now.text) {
			suggestions = append(suggestions, encode(suggestion, false))
		}
	}
	f.input().SetSuggestions(suggestions)
}

// Suggesting reports whether a suggestion is shown after the cursor.
func (f *Field) Suggesting() bool { return f.input().CurrentSuggestion() != "" }

// SuggestionActions returns the keys that take and change the suggestion, if one is shown. Taking it calls changed.
func (f *Field) SuggestionActions(changed func() tea.Cmd) []views.Action {
	if !f.Suggesting() {
		return nil
	}
	actions := []views.Action{{Keys: views.Keys("tab"), Label: "Take the suggestion", Hint: "complete", Run: func() tea.Cmd {
		f.Update(tea.KeyPressMsg{Code: tea.KeyTab})
		return changed()
	}}}
	if all := f.input().MatchedSuggestions(); len(all) > 1 {
		actions = append(actions, views.Action{
			Keys: views.Keys("ctrl+n"), Label: "Show the next suggestion", Hint: "next suggestion",
			Run: views.Do(func() { f.input().SetSuggestions(append(all[1:], all[0])) }),
		})
	}
	return actions
}

// Suggestions lists the last word of each suggestion in at most width cells, with the current one first.
func (f *Field) Suggestions(theme *views.Theme, width int) string {
	start := strings.LastIndexAny(f.input().Value(), " (") + 1
	var line string
	for i, suggestion := range f.input().MatchedSuggestions() {
		word := text.Preview(decode(suggestion[min(start, len(suggestion)):]), width)
		if i == 0 {
			line = theme.Accent.Render(word)
		} else if views.Width(line) <= width {
			line += "  " + theme.Muted.Render(word)
		}
	}
	return views.ClipWords(theme, line, width)
}

// View draws exactly width cells: around the cursor if focused, and otherwise the start of the text.
func (f *Field) View(theme *views.Theme, width int, focused bool) string {
	model := *f.input()
	model.Placeholder = text.Preview(f.Placeholder, width)
	model.EchoCharacter, _ = utf8.DecodeRuneInString(theme.Dot)
	look := textinput.StyleState{Placeholder: theme.Faint.Style, Suggestion: theme.Faint.Style}
	model.SetStyles(textinput.Styles{Focused: look, Blurred: look})
	if focused {
		model.Focus()
		f.scroll(width)
		if f.Suggesting() {
			model.SetWidth(views.Width(model.CurrentSuggestion()) - 1) // Without a width, only one letter of it is drawn.
		}
	} else {
		model.Blur()
		model.SetSuggestions(nil)
		model.CursorStart()
		f.left = 0
	}
	// The model draws all its text, which is cut here: its own scrolling loses the cursor
	// after a resize, and measures the whole value for each character that a word motion passes.
	view := model.View()
	if f.left > 0 {
		view = ansi.TruncateLeft(view, f.left+1, theme.Ellipsis)
	}
	return views.Fit(theme, showSubstitutes(theme, views.Clip(theme, view, width)), width)
}

// scroll moves the view as little as shows the cursor and leaves no room unused.
func (f *Field) scroll(width int) {
	// The cursor may be on a wide character, between the marks of cut text.
	const margin = 4
	cursor, end := views.Width(f.beforeCursor()), views.Width(f.input().Value())+1
	if f.Suggesting() {
		end = views.Width(f.input().CurrentSuggestion())
	}
	f.left = max(f.left, cursor+margin-width)
	f.left = max(min(f.left, cursor-1, end-width), 0)
	// Half of a wide character cannot be hidden.
	if hidden := ansi.Truncate(f.input().Value(), f.left+1, ""); f.left > 0 && !f.Masked && views.Width(hidden) <= f.left && f.left+1 < cursor {
		f.left++
	}
}
