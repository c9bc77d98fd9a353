package scenario

import (
	"slices"
	"sync"
	"time"

	"mcploupe/session/check"
)

// Play is one run by a Player, which may be read while it is under way.
type Play struct {
	Path  string
	Began time.Time
	// Stop interrupts it.
	Stop func()

	notify   func()
	mu       sync.Mutex
	progress Progress
	// report is nil until the file has been read. While the steps are made, it is a copy that follows them.
	report *Report
}

// Progress is how a Play stands. What it points to never changes.
type Progress struct {
	Running bool
	// Problem says why nothing was run, such as the file's mistakes. It is untrusted.
	Problem string
	// Steps counts the steps, with the one that connects. Begun of them have started, the latest at Since, and Ended have ended.
	Steps, Begun, Ended int
	Since               time.Time
	// FirstFailed is the index of a step, or -1.
	FirstFailed int

	// The rest is set once the steps have been made.
	Report  *Report
	Outcome check.Outcome
	Tally   string
	// Updates are what would make the snapshots agree with the run.
	Updates []Update
}

// Progress returns how it stands now.
func (p *Play) Progress() Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.progress
}

// Step returns a step as it stands now, and its title, which is safe for a terminal.
func (p *Play) Step(index int) (result StepResult, title string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.report.Steps[index], p.report.StepTitle(p.report.Steps[index])
}

// Explain says why a step failed.
func (p *Play) Explain(step StepResult) []Line {
	p.mu.Lock()
	report := p.report
	p.mu.Unlock()
	return report.Explain(step)
}

func (p *Play) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	p.notify()
}

func (p *Play) refuse(problem string) {
	p.change(func() { p.progress.Running, p.progress.Problem = false, problem })
}

func (p *Play) begin(report *Report) {
	p.change(func() { p.report, p.progress.Steps = report, len(report.Steps) })
}

func (p *Play) started(index int, _ *Step) {
	p.change(func() { p.progress.Begun, p.progress.Since = index+1, time.Now() })
}

func (p *Play) ended(index int, result StepResult) {
	p.change(func() {
		p.report.Steps[index], p.progress.Ended = result, index+1
		if p.progress.FirstFailed < 0 && result.Status() == Failed {
			p.progress.FirstFailed = index
		}
	})
}

func (p *Play) finish(report *Report, snapshots *Snapshots) {
	begun := len(report.Steps)
	for begun > 0 && !report.Steps[begun-1].Ran {
		begun--
	}
	progress := Progress{
		Steps: len(report.Steps), Begun: begun, Ended: begun,
		FirstFailed: slices.IndexFunc(report.Steps, func(step StepResult) bool { return step.Status() == Failed }),
		Report:      report, Outcome: report.Outcome(), Tally: Tally(report), Updates: snapshots.Updates([]*Report{report}),
	}
	p.change(func() { p.report, p.progress = report, progress })
}
