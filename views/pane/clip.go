package pane

import (
	"strings"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// ClipWords makes untrusted text safe, and shortens it to at most width cells. A cut is marked, and falls between words if it can.
func ClipWords(theme *views.Theme, content string, width int) string {
	safe := text.Preview(content, width)
	if views.Width(safe) <= width {
		return safe
	}
	kept := strings.TrimSuffix(views.Clip(theme, safe, width), theme.Ellipsis)
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)/2 && !strings.HasPrefix(safe, kept+" ") {
		kept = kept[:space]
	}
	return views.Clip(theme, kept+theme.Ellipsis, width)
}

// Cut keeps at most so many lines, and marks the last if there were more.
func Cut(theme *views.Theme, lines []string, most, width int) []string {
	if len(lines) <= most || most <= 0 {
		return lines[:min(len(lines), max(most, 0))]
	}
	return append(lines[:most-1:most-1], views.Clip(theme, lines[most-1]+theme.Faint.Render(" "+theme.Ellipsis), width))
}
