// Package check gives a session a verdict by the specification, and writes it as text, JSON and JUnit XML.
package check

import (
	"cmp"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/lint"
)

// Outcome is the first word of a verdict.
type Outcome string

// The outcomes. A check is Incomplete when what it could not judge may hide a failure.
const (
	Pass       Outcome = "PASS"
	Fail       Outcome = "FAIL"
	Incomplete Outcome = "INCOMPLETE"
)

// Options say what fails a check.
type Options struct {
	// Strict also fails on a SHOULD or a hint.
	Strict bool
	// Ignore holds ids from Ignorable, whose findings are left out.
	Ignore []string
	// Secrets are masked in the findings.
	Secrets *secrets.Set
}

// Ignorable returns the ids of the rules, and of the causes for which something may go unjudged.
func Ignorable() []string {
	var ids []string
	for _, rule := range lint.Rules() {
		ids = append(ids, rule.ID)
	}
	for _, cause := range lint.Causes() {
		ids = append(ids, string(cause))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Verdict is the result of a check.
type Verdict struct {
	// Subject names what was checked, and CutShort says why it could not be run to its end, if so.
	// The caller sets both, with their secrets masked.
	Subject, CutShort string

	options   Options
	revisions []string
	frames    int
	// gaps counts the places where frames are missing, and ignored the findings and doubts that were left out.
	gaps, ignored int
	// omitted counts the frames that an excerpt leaves out.
	omitted int
	// doubts are those that could hide a failure. Their details are masked.
	doubts []lint.Doubt
	// groups has the worst first. Their findings are masked.
	groups []session.FindingGroup
}

// Judge returns the verdict on a session that has ended, given the linter that it was folded with.
func Judge(judged *session.Session, linter *lint.Linter, options Options) (v Verdict) {
	judged.Read(func(state *session.State) { v = newVerdict(state, linter.Coverage(state), options) })
	return v
}

func newVerdict(state *session.State, coverage lint.Coverage, options Options) Verdict {
	mask := options.Secrets.MaskText
	v := Verdict{options: options, frames: int(state.Last()), omitted: coverage.Omitted}
	for _, conn := range state.Connections {
		if revision := string(conn.Revision); revision != "" && !slices.Contains(v.revisions, revision) {
			v.revisions = append(v.revisions, revision)
		}
	}
	for seq := range state.Last() {
		if entry := state.Entry(seq + 1); entry.Kind == session.EventEntry && entry.Method() == (protocol.Gap{}).EventType() {
			v.gaps++
		}
	}
	for _, found := range state.Findings {
		if slices.Contains(v.options.Ignore, found.Rule.ID) {
			v.ignored += found.Count
			continue
		}
		group := *found
		group.Findings = nil
		for _, original := range found.Findings {
			finding := *original
			finding.Path, finding.Detail = mask(finding.Path), mask(finding.Detail)
			group.Findings = append(group.Findings, &finding)
		}
		v.groups = append(v.groups, group)
	}
	for _, doubt := range coverage.Doubts {
		switch rule := doubt.Rule; {
		case rule != nil && rule.Severity < session.Must && !v.options.Strict:
		case slices.Contains(v.options.Ignore, string(doubt.Cause)), rule != nil && slices.Contains(v.options.Ignore, rule.ID):
			v.ignored += doubt.Count
		default:
			doubt.Detail = mask(doubt.Detail)
			v.doubts = append(v.doubts, doubt)
		}
	}
	slices.SortStableFunc(v.groups, func(a, b session.FindingGroup) int { return cmp.Compare(b.Severity, a.Severity) })
	return v
}

// fails reports whether findings fail the check. Those that only say that something was not judged never do.
func (v Verdict) fails(group session.FindingGroup) bool {
	return group.Severity == session.Must || v.options.Strict && !slices.Contains(lint.Causes(), lint.Cause(group.Rule.ID))
}

// Outcome returns the verdict in a word.
func (v Verdict) Outcome() Outcome {
	switch {
	case v.CutShort != "":
		return Incomplete
	case slices.ContainsFunc(v.groups, v.fails):
		return Fail
	case len(v.doubts) > 0:
		return Incomplete
	}
	return Pass
}
