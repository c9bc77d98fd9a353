package views

import (
	"strings"

	"charm.land/bubbles/v2/progress"
)

// Bar draws a progress bar for a fraction from 0 to 1.
func Bar(theme *Theme, fraction float64, width int) string {
	bar := progress.Model{
		Full: []rune(theme.BarFull)[0], FullColor: theme.Accent.GetForeground(),
		Empty: []rune(theme.BarEmpty)[0], EmptyColor: theme.Faint.GetForeground(),
	}
	bar.SetWidth(width)
	return bar.ViewAs(fraction)
}

// Join puts the theme's separator between the parts that are not empty.
func Join(theme *Theme, parts ...string) string {
	var out strings.Builder
	for _, part := range parts {
		if part == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteString(theme.Faint.Render(" " + theme.Bullet + " "))
		}
		out.WriteString(part)
	}
	return out.String()
}
