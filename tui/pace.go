package tui

import (
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
)

const (
	framesPerSecond = 120
	frameTime       = time.Second / framesPerSecond
	// After floodFrames wakes with no lull between them, the next ones come every floodTime.
	floodFrames = 6
	floodTime   = time.Second / 30
	// longBacklog is about how many bytes of a recording are indexed in a tickTime.
	longBacklog = 32 << 20
	// tickTime is how often a running time, or the progress of indexing, is redrawn.
	tickTime = 100 * time.Millisecond
)

// changed says that a workspace's state has changed.
type changed struct{ workspace *workspace }

// pace spaces the wakes that a session causes. Only one awaitChange command at a time uses it.
type pace struct {
	woke   time.Time
	streak int
}

// awaitChange reports the next change: at once after a lull, and otherwise no sooner than it can be drawn.
func (w *workspace) awaitChange() tea.Cmd {
	return func() tea.Msg {
		p, gap := &w.pace, frameTime
		if p.streak >= floodFrames {
			gap = floodTime
		}
		// The fold waits while a frame is drawn.
		if read, total := w.Session.Log.Progress(); p.streak >= floodFrames && total-read > longBacklog {
			gap = tickTime
		}
		time.Sleep(time.Until(p.woke.Add(gap)))
		asked := time.Now()
		select {
		case <-w.Session.Changed():
		case <-w.Context.Done():
			return nil
		}
		p.woke, p.streak = time.Now(), p.streak+1
		if p.woke.Sub(asked) > frameTime {
			p.streak = 0
		}
		return changed{w}
	}
}

// timeRuns reports whether something on screen shows a running time, or work that is under way.
func (m *model) timeRuns() bool {
	w := m.workspace
	dialog, timed := m.topDialog().(interface{ Ticking() bool })
	return timed && dialog.Ticking() || w.connecting > 0 || w.saves.Ticking() || w.pane().Ticking() || m.places.strip.Height > 0 && w.strip.Ticking()
}

// startSpinner starts the spinner, whose ticks also redraw the running times. An idle screen has no timer.
func (m *model) startSpinner() tea.Cmd {
	if m.spinner != nil || !m.timeRuns() {
		return nil
	}
	m.spinner = new(spinner.New(spinner.WithSpinner(spinner.Spinner{Frames: m.theme.Spinner.Frames, FPS: tickTime})))
	first := m.spinner.Tick()
	return tea.Tick(tickTime, func(time.Time) tea.Msg { return first })
}

func (m *model) turnSpinner(tick spinner.TickMsg) (next tea.Cmd) {
	if m.spinner == nil || !m.timeRuns() {
		m.spinner, m.theme.Busy = nil, m.theme.Wait
		return nil
	}
	m.spinner.Spinner.Frames = m.theme.Spinner.Frames
	*m.spinner, next = m.spinner.Update(tick)
	m.theme.Busy = m.spinner.View()
	return next
}
