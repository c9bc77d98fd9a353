package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/check"
)

// beginFindings sets aside what was found, or left unjudged, before the run.
func (r *run) beginFindings() {
	r.findingsSeen = map[*session.Rule]int{}
	var used bool
	r.live.Read(func(state *session.State) {
		used = len(state.Connections) > 0
		for _, group := range state.Findings {
			r.findingsSeen[group.Rule] = len(group.Findings)
		}
	})
	if used {
		r.earlierDoubts = r.doubts("a scenario starts: " + r.scenario.File)
	}
}

// takeFindings fails the steps in whose time the server broke a MUST. The run goes on.
func (r *run) takeFindings() {
	r.live.Read(func(state *session.State) {
		for _, group := range state.Findings {
			for _, finding := range group.Findings[r.findingsSeen[group.Rule]:] {
				if finding.Side == protocol.Server && finding.Severity == session.Must && !slices.Contains(r.scenario.allow, group.Rule.ID) {
					r.blame(r.stepAt(state, finding.Seq), finding)
				}
			}
			r.findingsSeen[group.Rule] = len(group.Findings)
		}
	})
}

// stepAt returns the step that a frame belongs to: that of its call, or else the one in whose time it came.
func (r *run) stepAt(state *session.State, seq protocol.Seq) *StepResult {
	begun := r.report.Steps[:max(r.begun, 1)]
	last := max(sort.Search(len(begun), func(i int) bool { return begun[i].from > seq })-1, 0)
	if call := state.Entry(seq).Call; call != nil {
		for i := last; i >= 0 && begun[i].from == begun[last].from; i-- {
			if begun[i].Call == call.Root() {
				return &begun[i]
			}
		}
	}
	return &begun[last]
}

// blame gives a step one failure for each rule, which lists the first few findings.
func (r *run) blame(result *StepResult, finding *session.Finding) {
	const mostListed = 5
	at := slices.IndexFunc(result.Failures, func(failure Failure) bool { return failure.Rule == finding.Rule })
	if at < 0 {
		at = len(result.Failures)
		result.Failures = append(slices.Clip(result.Failures), Failure{
			Place: result.Step.Place, Rule: finding.Rule, URL: finding.URL(),
			Message: fmt.Sprintf("the server breaks a MUST, %s: %s", finding.Rule.ID, finding.Rule.Summary),
		})
	}
	if listed := result.Failures[at].Notes; len(listed) < mostListed {
		note := fmt.Sprintf("frame %d: %s", finding.Seq, cmp.Or(finding.Detail, finding.Path))
		// Ended may have been given these failures, so they are not changed in place.
		result.Failures = slices.Clone(result.Failures)
		result.Failures[at].Notes = append(slices.Clip(listed), r.Secrets.MaskText(note))
	}
}

func (r *run) takeDoubts() {
	for _, section := range r.doubts("a scenario has ended: " + r.scenario.File) {
		if !slices.Contains(r.earlierDoubts, section) {
			r.report.Unjudged = append(r.report.Unjudged, section)
		}
	}
}

// doubts logs a notice, and returns what the linter could not judge up to there.
func (r *run) doubts(notice string) []check.Section {
	return append(check.Unjudged(r.live, protocol.Notice{Text: notice}, check.Options{Ignore: r.scenario.allow, Secrets: r.Secrets}), r.uncounted()...)
}

// uncounted returns the MUSTs with more findings than the session keeps, since the rest cannot be put down to steps.
func (r *run) uncounted() (sections []check.Section) {
	r.live.Read(func(state *session.State) {
		for _, group := range state.Findings {
			if lost := group.Count - len(group.Findings); lost > 0 && group.Severity == session.Must && !slices.Contains(r.scenario.allow, group.Rule.ID) {
				sections = append(sections, check.Section{
					Label: "UNJUDGED", Title: fmt.Sprintf("%s (%d)", group.Rule.ID, lost), Effect: check.Incomplete,
					Body: "The session has more findings of this rule than it keeps, so their steps are not known.\n",
				})
			}
		}
	})
	return sections
}
