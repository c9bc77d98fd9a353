package views

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// ClipWords is Clip for prose: it cuts between words, unless not even the first word fits.
func ClipWords(theme *Theme, text string, width int) string {
	if Width(text) <= width {
		return text
	}
	fitting := ansi.Strip(ansi.Truncate(text, width, ""))
	words := strings.TrimRight(fitting[:max(strings.LastIndexByte(fitting, ' '), 0)], " ")
	if strings.TrimSpace(words) == "" {
		return Clip(theme, text, width)
	}
	return Clip(theme, text, min(Width(words)+1, width))
}

// ClipLines keeps at most height of some wrapped lines, and ends the last in an ellipsis if any were dropped.
func ClipLines(theme *Theme, lines []string, width, height int) []string {
	if len(lines) <= height {
		return lines
	}
	if height <= 0 {
		return nil
	}
	return append(lines[:height-1:height-1], ClipWords(theme, lines[height-1]+Spaces(width+1), width))
}
