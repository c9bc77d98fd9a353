package text

import (
	"fmt"
	"time"
)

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
