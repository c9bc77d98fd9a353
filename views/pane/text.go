package pane

import (
	"strings"

	"mcploupe/protocol/transport"
	"mcploupe/protocol/words"
	"mcploupe/views"
	"mcploupe/views/markdown"
)

// How many bytes of a peer's text are laid out on the UI loop.
const (
	maxRemark = 4 << 10
	maxProse  = 64 << 10
)

// Muted draws the start of untrusted text as an aside, and nothing for no text.
func Muted(theme *views.Theme, text string, width int) string {
	if text == "" {
		return ""
	}
	return theme.Muted.Render(views.Preview(text, width))
}

// Hang wraps untrusted text after a styled lead, and indents the later lines to match.
func Hang(style views.Style, lead, text string, width int) []string {
	return views.Lead(lead, views.Wrap(style, views.SafeText(words.Clip(text, maxRemark)), width-views.Width(lead)))
}

// Prose renders a description or instructions. Of a very long text it renders the start, and says so.
func Prose(theme *views.Theme, source string, width int) []string {
	if len(source) <= maxProse {
		return markdown.Render(theme, source, max(width, 1))
	}
	rest := views.Size(int64(len(source)-maxProse)) + " more is in the raw JSON (d)."
	return append(Prose(theme, strings.ToValidUTF8(source[:maxProse], ""), width), Hang(theme.Muted, "", rest, width)...)
}

// ShellLine joins words into a command for a POSIX shell.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = transport.ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
