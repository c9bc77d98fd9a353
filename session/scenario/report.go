package scenario

import (
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/diff"
)

// Report is what came of one run of a scenario. Its text has secrets masked, and is untrusted.
type Report struct {
	Scenario *Scenario
	// Revision is empty if none was settled.
	Revision protocol.Revision
	// Steps are the step that connects, and then the scenario's Flat ones.
	Steps []StepResult
	// Complete means that every step was made to its end.
	Complete bool
	// Err is what kept the run from starting, or interrupted it, and CutShort says so in words.
	Err      error
	CutShort string
	// Unjudged is what the rules could not judge, and may hide a failure.
	Unjudged []check.Section
	// Recording is the path of the session's file, if it has one.
	Recording string
	Took      time.Duration

	secrets *secrets.Set
}

// Outcome returns the verdict in a word.
func (r *Report) Outcome() check.Outcome {
	switch {
	case slices.ContainsFunc(r.Steps, func(step StepResult) bool { return step.Status() == Failed }):
		return check.Fail
	case !r.Complete || len(r.Unjudged) > 0:
		return check.Incomplete
	}
	return check.Pass
}

// Count returns how many steps have a status. The step that connects counts only if it failed.
func (r *Report) Count(status Status) (count int) {
	for _, step := range r.Steps {
		if step.Status() == status && (step.Step.Action != Connect || status == Failed) {
			count++
		}
	}
	return count
}

// Status is a step's verdict.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Unfinished is a step that was interrupted, or could not connect.
	Unfinished Status = "unfinished"
	NotRun     Status = "not run"
)

// StepResult is what came of a step.
type StepResult struct {
	Step            *Step
	Ran, Unfinished bool
	Failures        []Failure
	// Call is nil if no request of its own went out.
	Call *session.Call
	Took time.Duration
	// Causes are what the server said during a step that failed or is unfinished.
	Causes session.Causes

	// from is the first frame of its time, and conn the connection at its end.
	from  protocol.Seq
	conn  uint32
	taken *taken
}

// Status returns the step's verdict.
func (s StepResult) Status() Status {
	switch {
	case len(s.Failures) > 0:
		return Failed
	case !s.Ran:
		return NotRun
	case s.Unfinished:
		return Unfinished
	}
	return Passed
}

// FirstFrame returns the first frame of the step's time, or 0 if it was not run.
func (s StepResult) FirstFrame() protocol.Seq { return s.from }

// Failure is one reason why a step failed.
type Failure struct {
	Place   Place
	Message string
	// Expected and Got are absent where there is nothing to compare.
	Expected, Got protocol.JSON
	// Input is the result, or the questions, where they help to explain it.
	Input protocol.JSON
	Notes []string
	// Rule is the MUST that the server broke, if that is the failure, and URL its place in the specification.
	Rule *session.Rule
	URL  string
	// Snapshot marks a snapshot that is missing or differs.
	Snapshot bool

	ignore []diff.Pattern
}

func (f Failure) masked(known *secrets.Set) Failure {
	f.Message = known.MaskText(f.Message)
	f.Expected, f.Got, f.Input = known.Mask(f.Expected), known.Mask(f.Got), known.Mask(f.Input)
	for i, note := range f.Notes {
		f.Notes[i] = known.MaskText(note)
	}
	return f
}

// NoteFailure puts a note on the first failed step's request, which is where the session's recording then opens.
func (r *Report) NoteFailure(live *session.Session) {
	at := slices.IndexFunc(r.Steps, func(step StepResult) bool { return step.Status() == Failed && step.Call != nil })
	if at < 0 {
		return
	}
	failure, call := r.Steps[at].Failures[0], r.Steps[at].Call
	var frame protocol.Frame
	live.Read(func(state *session.State) {
		frame = protocol.EventFrame(protocol.Client, protocol.Note{On: state.Entry(call.Request).At.Time().UTC(), Text: failure.Place.String() + ": " + failure.Message})
		frame.Conn = call.Conn
	})
	live.Append(frame)
}

// Unstarted returns the report of a run that an error kept from starting. why must have its secrets masked.
func (s *Scenario) Unstarted(err error, why string) *Report {
	r := s.newReport(nil)
	r.Err, r.CutShort = err, why
	r.Steps[0].Ran, r.Steps[0].Unfinished = true, true
	return r
}

func (s *Scenario) newReport(known *secrets.Set) *Report {
	r := &Report{Scenario: s, secrets: known, Steps: []StepResult{{Step: &Step{Action: Connect, Place: Place{File: s.File}}}}}
	for _, step := range s.Flat() {
		r.Steps = append(r.Steps, StepResult{Step: step})
	}
	return r
}
