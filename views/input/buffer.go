// Package input holds the text boxes. Field and Text are Bubbles' textinput and
// textarea, for queries and prose. Line and Area are for argument values and raw
// JSON: they spell out every control character, and their cost follows what is in
// view, not the length of the text. Edit opens the user's own editor.
package input

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

// longestCluster is how far, in bytes, the ends of a grapheme cluster are looked for.
const longestCluster = 128

// buffer is the text and cursor of a Line or an Area.
type buffer struct {
	text   string
	cursor int // in bytes
	killed string
	// selected means that what is typed or pasted next replaces the whole text.
	selected bool
	history  History[textState]
}

// Value returns the text exactly as it was set, typed or pasted.
func (b *buffer) Value() string { return b.text }

// SetValue starts anew with a text, with the cursor at its end and nothing to undo.
func (b *buffer) SetValue(text string) { *b = buffer{text: text, cursor: len(text), killed: b.killed} }

// Replace changes the whole text, as one step of undo.
func (b *buffer) Replace(text string) {
	b.change(nil, func() bool { return text != b.text && b.replace(0, len(b.text), text) })
}

// UndoActions returns undo and redo, each of which calls changed.
func (b *buffer) UndoActions(changed func()) []views.Action {
	return b.history.Actions(b.swap, views.Do(changed))
}

func (b *buffer) swap(to textState) textState {
	back := textState{b.text, b.cursor}
	b.text, b.cursor, b.selected = to.text, to.cursor, false
	return back
}

// change runs an edit, and records it for undo if it changed the text.
func (b *buffer) change(cause tea.Msg, edit func() bool) (changed bool) {
	before := textState{b.text, b.cursor}
	changed = edit()
	if changed {
		b.history.Record(before, len(before.text), cause)
	} else {
		b.history.EndStep()
	}
	return changed
}

// Select marks the whole text, so that typing or pasting replaces it. Any other edit or move drops the mark.
func (b *buffer) Select() { b.cursor, b.selected = len(b.text), b.text != "" }

// Selected reports whether the whole text is marked.
func (b *buffer) Selected() bool { return b.selected }

// Cursor returns the cursor's offset in bytes.
func (b *buffer) Cursor() int { return b.cursor }

// SetCursor moves the cursor to an offset in bytes.
func (b *buffer) SetCursor(offset int) {
	b.cursor, b.selected = runeStart(b.text, max(min(offset, len(b.text)), 0)), false
	b.history.EndStep()
}

// Insert types text at the cursor.
func (b *buffer) Insert(text string) {
	b.change(nil, func() bool { return b.replace(b.cursor, b.cursor, text) })
}

func (b *buffer) replace(from, to int, text string) bool {
	if from == to && text == "" {
		return false
	}
	b.text, b.cursor, b.selected = b.text[:from]+text+b.text[to:], from+len(text), false
	return true
}

// enter takes typed or pasted text.
func (b *buffer) enter(text string) bool {
	if b.selected && text != "" {
		return b.replace(0, len(b.text), text)
	}
	return b.replace(b.cursor, b.cursor, text)
}

func (b *buffer) kill(from, to int) bool {
	if from < to {
		b.killed = b.text[from:to]
	}
	return b.replace(from, to, "")
}

// edit applies a paste or a readline key. multiline makes the line keys stop at line feeds.
func (b *buffer) edit(msg tea.Msg, multiline bool) (changed bool) {
	return b.change(msg, func() bool { return b.apply(msg, multiline) })
}

func (b *buffer) apply(msg tea.Msg, multiline bool) (changed bool) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		return b.enter(pasted(msg))
	case tea.KeyPressMsg:
		if msg.Text != "" {
			return b.enter(msg.Text)
		}
		b.selected = false
		return b.press(msg.String(), multiline)
	}
	return false
}

func (b *buffer) press(key string, multiline bool) (changed bool) {
	start, end := 0, len(b.text)
	if multiline {
		start, end = strings.LastIndexByte(b.text[:b.cursor], '\n')+1, lineEnd(b.text, b.cursor)
	}
	switch key {
	case "left", "ctrl+b":
		b.cursor = previous(b.text, b.cursor)
	case "right", "ctrl+f":
		b.cursor = next(b.text, b.cursor)
	case "alt+b", "alt+left", "ctrl+left":
		b.cursor = b.wordBefore(inWord)
	case "alt+f", "alt+right", "ctrl+right":
		b.cursor = b.wordAfter()
	case "home", "ctrl+a":
		b.cursor = start
	case "end", "ctrl+e":
		b.cursor = end
	case "ctrl+home", "alt+<":
		b.cursor = 0
	case "ctrl+end", "alt+>":
		b.cursor = len(b.text)
	case "backspace", "shift+backspace", "ctrl+h":
		return b.replace(previous(b.text, b.cursor), b.cursor, "")
	case "delete", "ctrl+d":
		return b.replace(b.cursor, next(b.text, b.cursor), "")
	case "ctrl+w":
		return b.kill(b.wordBefore(func(r rune) bool { return !unicode.IsSpace(r) }), b.cursor)
	case "alt+backspace", "ctrl+backspace":
		return b.kill(b.wordBefore(inWord), b.cursor)
	case "alt+d", "ctrl+delete":
		return b.kill(b.cursor, b.wordAfter())
	case "ctrl+u":
		return b.kill(start, b.cursor)
	case "ctrl+k":
		return b.kill(b.cursor, max(end, next(b.text, b.cursor)))
	case "ctrl+y":
		return b.replace(b.cursor, b.cursor, b.killed)
	}
	return false
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func (b *buffer) wordBefore(within func(rune) bool) int {
	before := strings.TrimRightFunc(b.text[:b.cursor], func(r rune) bool { return !within(r) })
	return len(strings.TrimRightFunc(before, within))
}

func (b *buffer) wordAfter() int {
	after := strings.TrimLeftFunc(b.text[b.cursor:], func(r rune) bool { return !inWord(r) })
	return len(b.text) - len(strings.TrimLeftFunc(after, inWord))
}

func lineEnd(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(text)
}

func runeStart(text string, at int) int {
	for back := at; back >= 0 && back > at-utf8.UTFMax && at < len(text); back-- {
		if utf8.RuneStart(text[back]) {
			if _, size := utf8.DecodeRuneInString(text[back:]); back+size > at {
				return back
			}
			break
		}
	}
	return at
}

// next returns the end of the grapheme cluster that starts at an offset.
func next(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	if r < ' ' || r == utf8.RuneError || size == 1 && (at+1 == len(text) || text[at+1] < utf8.RuneSelf) {
		return at + size
	}
	cluster, _ := ansi.FirstGraphemeCluster(text[at:runeStart(text, min(at+longestCluster, len(text)))], ansi.GraphemeWidth)
	if !utf8.ValidString(cluster) {
		return at + size
	}
	return at + max(len(cluster), size)
}

// previous returns the start of the grapheme cluster that ends at an offset.
func previous(text string, at int) int {
	if at == 0 || text[at-1] < utf8.RuneSelf {
		return max(at-1, 0)
	}
	start := runeStart(text, max(at-longestCluster, 0))
	for end := next(text, start); end < at; end = next(text, start) {
		start = end
	}
	return start
}

// cell is a grapheme cluster as it is drawn.
type cell struct {
	shown      string
	width, end int
	escaped    bool
}

// cellAt returns the cluster at an offset, or at the end of the text the blank that holds the cursor.
func cellAt(content string, at int) cell {
	if at >= len(content) {
		return cell{shown: " ", width: 1, end: at + 1}
	}
	end := next(content, at)
	cluster := content[at:end]
	if end == at+1 && content[at] >= ' ' && content[at] < 0x7f {
		return cell{shown: cluster, width: 1, end: end}
	}
	shown := text.Safe(cluster)
	// A mark with nothing to sit on would join its neighbour on the screen.
	if width := views.Width(shown); width == 0 || views.Width("x"+shown+"x") != width+2 {
		shown = strings.Trim(fmt.Sprintf("%+q", cluster), `"`)
	}
	return cell{shown: shown, width: views.Width(shown), end: end, escaped: shown != cluster}
}

func (c cell) draw(theme *views.Theme, underCursor, selected bool) string {
	switch {
	case selected:
		return theme.Active.Render(c.shown)
	case underCursor:
		return theme.Cursor.Render(c.shown)
	case c.escaped:
		return theme.Faint.Render(c.shown)
	}
	return c.shown
}

// placeholder draws the hint of an empty box.
func placeholder(theme *views.Theme, hint string, width int, focused bool) string {
	hint = text.Preview(hint, width)
	if !focused {
		return views.Fit(theme, theme.Faint.Render(hint), width)
	}
	first := cellAt(hint, 0)
	return views.Fit(theme, first.draw(theme, true, false)+theme.Faint.Render(hint[min(first.end, len(hint)):]), width)
}
