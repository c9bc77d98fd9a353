package views

import (
	"fmt"
	"strings"
	"time"

	"mcploupe/protocol/words"
)

// Size formats a number of bytes, as in "812 B" or "1.4 MB".
func Size(bytes int64) string { return words.Size(bytes) }

// Duration formats a length of time, as in "0.4 ms", "6.2 s" or "3m 05s".
func Duration(d time.Duration) string {
	if d >= time.Minute-50*time.Millisecond {
		d = max(d, time.Minute) // It would round to 60.0 s.
	}
	switch d = max(d, 0); {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", int(d.Minutes()), int(d.Seconds())%60)
	default:
		return fmt.Sprintf("%dh %02dm", int(d.Hours()), int(d.Minutes())%60)
	}
}

// Clock formats a time of day in the local zone.
func Clock(t time.Time) string { return t.Local().Format("15:04:05.000") }

// Count formats a number of things whose plural ends in s, as in "1 task" or "3 tasks".
func Count(n int, thing string) string { return words.Count(n, thing) }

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
