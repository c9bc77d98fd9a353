// Package themes holds the colours and symbols of the screen, named by role.
package themes

import "strings"

const reset = "\x1b[m"

// Style is the escape sequence that starts a run of styled text. The zero Style is plain.
type Style string

// Render styles text that holds no styles of its own.
func (s Style) Render(text string) string {
	if s == "" || text == "" {
		return text
	}
	return string(s) + text + reset
}

// Under puts the style beneath text that has styles of its own, as for a selected row.
func (s Style) Under(text string) string {
	return s.Render(strings.ReplaceAll(text, reset, reset+string(s)))
}

// Theme is a set of styles and symbols. Colour is never the only signal: pair a
// status style with its glyph or a word.
type Theme struct {
	Muted, Faint, Strong, Emphasis, Strike Style
	// Accent marks what has focus or can be acted on; Title heads a section.
	Accent, Title, Link, Code Style
	// Key is a key's name in a hint; Match is the letters that a search found.
	Key, Match                      Style
	Success, Warning, Failure, Info Style
	// Client and Server colour what each side sent.
	Client, Server      Style
	Border, FocusBorder Style
	// Selected is the current row of a focused list, and Resting that of an unfocused one.
	Selected, Resting Style
	// Active is the current tab or button; Cursor is the text cursor's cell.
	Active, Cursor                                Style
	JSONName, JSONString, JSONNumber, JSONLiteral Style

	Glyphs
	// Colour is false under NO_COLOR, and ASCII is true when only ASCII may be drawn.
	Colour, ASCII bool
}
