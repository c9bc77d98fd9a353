// Package themes holds the colours and symbols of the screen, named by role.
package themes

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Style is a Lip Gloss style. The zero Style is plain.
type Style struct{ lipgloss.Style }

// Render styles text that holds no styles of its own. Empty text stays empty, so that a caller can leave it out.
func (s Style) Render(text string) string {
	if text == "" {
		return ""
	}
	return s.Style.Render(text)
}

// Over returns the style with all that it leaves unset taken from another.
func (s Style) Over(other Style) Style { return Style{s.Inherit(other.Style)} }

// Under renders one line that has styles of its own, as for a selected row.
// Lip Gloss would lose the outer style at the first reset within it.
func (s Style) Under(line string) string {
	pieces := strings.Split(line, ansi.ResetStyle)
	for i, piece := range pieces {
		pieces[i] = strings.TrimSuffix(s.Render(piece), ansi.ResetStyle)
	}
	return strings.Join(pieces, ansi.ResetStyle) + ansi.ResetStyle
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
	// Options are what it was made from, and so tell one theme from another.
	Options Options
}
