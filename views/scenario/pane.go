// Package scenario is the pane that runs a scenario, and shows each step's verdict as it comes.
package scenario

import (
	"cmp"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/session/scenario"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// Pane is the Scenario pane.
type Pane struct {
	ws *pane.Workspace
	// play is the run in view, or nil, and progress how it stood at the last look.
	play     *scenario.Play
	progress scenario.Progress
	// agreed means that the user knows that a run restarts the server.
	agreed bool
	// following keeps the cursor on the first failure, or else on the step under way.
	following bool
	cursor    views.Cursor
	scroll    views.Scroll

	detail      views.Memo
	detailShown detailKey

	listArea, detailArea views.Rect
}

// Run is the message that brings the pane into view, and runs the chosen scenario.
type Run struct{}

// New returns the pane. A scenario that is chosen already was asked for on the command line.
func New(ws *pane.Workspace) *Pane {
	p := &Pane{ws: ws}
	p.agreed = p.Chosen()
	p.cursor.Moved = views.Do(func() { p.following = false })
	return p
}

// Chosen reports whether there is a scenario to show.
func (p *Pane) Chosen() bool { return p.ws.Scenarios != nil && p.ws.Scenarios.Path() != "" }

// Listen keeps the pane up to date, no more often than is worth drawing. The command must be run once.
func (p *Pane) Listen() tea.Cmd {
	const pause = time.Second / 20
	if p.ws.Scenarios == nil {
		return nil
	}
	return views.Receive(p.ws.Context, p.ws.Scenarios.Changed(), func(struct{}) tea.Cmd {
		return tea.Batch(p.Refresh(), views.After(pause, p.Listen))
	})
}

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	if !p.Chosen() || p.ws.Scenarios.Latest() == nil {
		return nil
	}
	if latest := p.ws.Scenarios.Latest(); latest != p.play {
		p.play, p.following, p.cursor.Index = latest, true, 0
	}
	p.progress = p.play.Progress()
	switch {
	case !p.following:
	case p.progress.FirstFailed >= 0:
		p.cursor.Index = p.progress.FirstFailed
	default:
		p.cursor.Index = max(p.progress.Begun-1, 0)
	}
	return nil
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool { return p.progress.Running }

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return false }

// Status is a word for the header, while a run has the server.
func (p *Pane) Status() string {
	if theme := p.ws.Theme; p.progress.Running {
		return theme.Info.Render(theme.Wait + " scenario " + stepsDone(p.progress))
	}
	return ""
}

func stepsDone(progress scenario.Progress) string {
	return fmt.Sprintf("%d/%d", max(progress.Ended-1, 0), max(progress.Steps-1, 0))
}

// cannotRun says why no run can start now, if so.
func (p *Pane) cannotRun() string {
	switch {
	case p.ws.Scenarios == nil:
		return "A scenario needs a server of our own: O opens one"
	case p.progress.Running:
		return "A scenario is running: x in its pane stops it"
	}
	return p.ws.CannotBorrow()
}

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	progress := p.progress
	var step scenario.StepResult
	if progress.Steps > 0 {
		step, _ = p.play.Step(p.cursor.Index)
	}
	noFailure := views.Unless(progress.FirstFailed >= 0, "No step has failed")
	choose := p.ChooseAction()
	choose.Hint = "another file"
	return append([]views.Action{
		{
			Keys: views.Keys("enter"), Label: "Show the step's frames in Traffic", Hint: "frames",
			Unavailable: views.Unless(step.Ran || progress.Running && p.cursor.Index < progress.Begun, "This step has not been run"),
			Run:         func() tea.Cmd { return p.showFrames(step) },
		},
		{Keys: views.Keys("x"), Label: "Stop the scenario", Hint: "stop", Unavailable: views.Unless(progress.Running, "It is not running"), Run: views.Do(func() { p.play.Stop() })},
		{
			Keys: views.Keys("u"), Label: "Review the changes to the snapshots", Hint: "review snapshots",
			Unavailable: cmp.Or(views.Unless(!progress.Running, "The run has yet to end"), views.Unless(len(progress.Updates) > 0, "No snapshot would change")),
			Run:         func() tea.Cmd { return openReview(p.ws, p.play, progress.Updates, step) },
		},
		{Keys: views.Keys("r"), Label: "Run the scenario again", Hint: "run again", Unavailable: p.cannotRun(), Run: func() tea.Cmd { return views.Send(Run{}) }},
		{Keys: views.Keys("n"), Label: "Go to the next step that failed", Hint: "failure", Unavailable: noFailure, Run: views.Do(func() { p.toFailure(1) })},
		{Keys: views.Keys("N"), Label: "Go to the previous step that failed", Unavailable: noFailure, Run: views.Do(func() { p.toFailure(-1) })},
		{
			Keys: views.Keys("f"), Label: "Follow the step under way", Hint: "follow",
			Unavailable: cmp.Or(views.Unless(progress.Running, "It is not running"), views.Unless(!p.following, "It is being followed")),
			Run: func() tea.Cmd {
				p.following = true
				return p.Refresh()
			},
		},
		choose,
		views.Motion("Scroll the explanation down", func() { p.scroll.By(1) }, "J"),
		views.Motion("Scroll the explanation up", func() { p.scroll.By(-1) }, "K"),
	}, p.cursor.Actions(progress.Steps)...)
}

func (p *Pane) showFrames(step scenario.StepResult) tea.Cmd {
	seq := step.FirstFrame()
	if step.Call != nil {
		seq = step.Call.Request
	}
	if seq == 0 || seq > p.ws.State.Last() {
		// The step is under way, so its frames are the newest.
		seq = p.ws.State.Last()
	}
	p.following = false
	return views.Send(pane.VisitFrame{Seq: seq})
}

// toFailure selects the nearest failure in a direction, going round at the ends.
func (p *Pane) toFailure(direction int) {
	count := p.progress.Steps
	for distance := 1; distance <= count; distance++ {
		index := (p.cursor.Index + direction*distance + count) % count
		if step, _ := p.play.Step(index); step.Status() == scenario.Failed {
			p.cursor.Index, p.following = index, false
			return
		}
	}
}

// Update implements views.Widget.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	if inside, hit := p.listArea.Hit(msg); hit {
		if click, clicked := inside.(views.Click); clicked && p.cursor.Extent().Top+click.Y == p.cursor.Index {
			return pane.Press(p.Actions(), "enter")
		}
		return p.cursor.Update(inside)
	}
	if inside, hit := p.detailArea.Hit(msg); hit {
		return p.scroll.Update(inside)
	}
	return nil
}

func safePath(path string) string { return text.Preview(path, 200) }
