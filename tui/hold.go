package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/themes"
	"mcploupe/views"
)

// holdTime is the longest that the last frame stays on screen while a job renders Markdown for the next.
const holdTime = 80 * time.Millisecond

// hold is the state of holding frames back.
type hold struct {
	// since is when frames began to lack their Markdown, or zero.
	since time.Time
	// shown is what the frame on screen was drawn for. It cannot stand in for one of another size or theme.
	shown frameFormat
}

type frameFormat struct {
	width, height int
	theme         themes.Options
}

// drawOrHold draws a frame. One with plain text in place of Markdown would flicker, so it is held back for a moment.
func (m *model) drawOrHold() tea.Cmd {
	shown, format := m.view, frameFormat{m.width, m.height, m.theme.Options}
	complete := views.Complete(m.draw)
	job := views.DrawDeferred()
	switch {
	case complete || format != m.hold.shown:
		m.hold = hold{shown: format}
	case m.hold.since.IsZero():
		m.hold.since, m.view = time.Now(), shown
		return tea.Batch(job, views.After(holdTime, func() tea.Cmd { return nil }))
	case time.Since(m.hold.since) < holdTime:
		m.view = shown
	}
	return job
}
