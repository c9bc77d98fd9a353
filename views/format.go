package views

import (
	"strings"
)

// Bar draws a progress bar for a fraction from 0 to 1.
func Bar(theme *Theme, fraction float64, width int) string {
	width = max(width, 0)
	full := max(min(int(min(fraction, 1)*float64(width)+0.5), width), 0)
	return theme.Accent.Render(strings.Repeat(theme.BarFull, full)) +
		theme.Faint.Render(strings.Repeat(theme.BarEmpty, width-full))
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
