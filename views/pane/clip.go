package pane

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

// ClipWords is views.Clip that cuts between words, unless the last word in view is too long to give up.
func ClipWords(theme *views.Theme, styled string, width int) string {
	const longestWord = 20
	if views.Width(styled) <= width {
		return styled
	}
	inView := ansi.Truncate(ansi.Strip(styled), width, "")
	whole := strings.TrimRight(inView[:max(strings.LastIndexByte(inView, ' '), 0)], " ")
	if cells := views.Width(whole); cells > 0 && width-cells <= longestWord {
		width = cells + 1
	}
	return views.Clip(theme, styled, width)
}

// Cut keeps at most so many lines, and marks the last if there were more.
func Cut(theme *views.Theme, lines []string, most, width int) []string {
	if len(lines) <= most || most <= 0 {
		return lines[:min(len(lines), max(most, 0))]
	}
	return append(lines[:most-1:most-1], ClipWords(theme, lines[most-1]+theme.Faint.Render(" "+theme.Ellipsis), width))
}
