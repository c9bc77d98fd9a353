package pane

import (
	"strings"

	"mcploupe/internal/text"
	"mcploupe/views"
	"mcploupe/views/markdown"
)

// maxRemark is how many bytes of a peer's plain text are laid out on the UI loop.
const maxRemark = 4 << 10

// Muted draws the start of untrusted text as an aside, and nothing for no text.
func Muted(theme *views.Theme, content string, width int) string {
	if content == "" {
		return ""
	}
	return theme.Muted.Render(text.Preview(content, width))
}

// Hang wraps untrusted text after a styled lead, and indents the later lines to match.
func Hang(style views.Style, lead, content string, width int) []string {
	return views.Lead(lead, views.Wrap(style, text.SafeText(text.Clip(content, maxRemark)), width-views.Width(lead)))
}

// Prose renders a description or instructions. Of a very long text it renders the start, and says so.
func Prose(theme *views.Theme, source string, width int) []string {
	if len(source) <= markdown.MaxSource {
		return markdown.Lines(theme, source, max(width, 1))
	}
	rest := text.Size(int64(len(source)-markdown.MaxSource)) + " more is in the raw JSON (d)."
	return append(Prose(theme, strings.ToValidUTF8(source[:markdown.MaxSource], ""), width), Hang(theme.Muted, "", rest, width)...)
}
