package views

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// ClipWords is Clip for prose: it cuts between words, unless the last word in view is too long to give up.
func ClipWords(theme *Theme, styled string, width int) string {
	const longestWord = 20
	if Width(styled) <= width {
		return styled
	}
	inView := ansi.Strip(ansi.Truncate(styled, width, ""))
	whole := strings.TrimRight(inView[:max(strings.LastIndexByte(inView, ' '), 0)], " ")
	if cells := Width(whole); cells > 0 && width-cells <= longestWord {
		width = cells + 1
	}
	return Clip(theme, styled, width)
}

// ClipLines keeps at most height of some wrapped lines, and ends the last in an ellipsis if any were dropped.
func ClipLines(theme *Theme, lines []string, width, height int) []string {
	if len(lines) <= height {
		return lines
	}
	if height <= 0 {
		return nil
	}
	return append(lines[:height-1:height-1], ClipWords(theme, lines[height-1]+theme.Faint.Render(" "+theme.Ellipsis), width))
}
