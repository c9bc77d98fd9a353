package branches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/check"
	"mcploupe/session/steps"
)

// JSON returns the report as one object. The caller masks it, for the secrets in results.
func (t *Tree) JSON() protocol.JSON {
	var branches, untried []protocol.JSON
	for _, b := range t.Branches {
		branches = append(branches, b.json())
	}
	for _, u := range t.Untried {
		paths := [][]string{u.Path()}
		if len(u.Labels) > 0 {
			paths = nil
		}
		for _, label := range u.Labels {
			paths = append(paths, append(u.Path(), label))
		}
		for _, path := range paths {
			untried = append(untried, protocol.Object(
				protocol.M("path", protocol.Strings(path...)), protocol.M("revision", protocol.String(string(u.Revision))),
				protocol.M("reason", protocol.String(u.Reason)), protocol.M("unreachable", protocol.Bool(u.Unreachable))))
		}
	}
	return protocol.Object(
		protocol.M("name", protocol.String(t.Name)), protocol.M("verdict", protocol.String(string(t.Outcome()))),
		protocol.M("passed", protocol.Bool(t.Outcome() == check.Pass)), protocol.M("incomplete", protocol.OptionalString(t.WhyIncomplete())),
		protocol.M("runs", protocol.Int(int64(t.Runs))), protocol.M("branches", protocol.Array(branches...)),
		protocol.M("untried", protocol.Array(untried...)), protocol.M("findings", findingsJSON(t.Findings)))
}

// WhyIncomplete says why not all was tried and judged that could be. It is empty if all was.
func (t *Tree) WhyIncomplete() string {
	if t.Unasked() {
		return "the call failed before it asked anything"
	}
	if at := slices.IndexFunc(t.Untried, func(u Untried) bool { return !u.Unreachable }); at >= 0 {
		return cmp.Or(t.CutShort, t.Untried[at].Reason)
	}
	if len(t.Unjudged) > 0 {
		return cmp.Or(t.CutShort, "not all could be judged: "+t.Unjudged[0].Title)
	}
	return t.CutShort
}

func (b *Branch) json() protocol.JSON {
	var made []protocol.JSON
	for _, step := range b.Steps {
		var answer protocol.JSON
		if step.Asked != nil {
			answer = answers.Conceal(step.Asked, step.Answer)
		}
		made = append(made, protocol.Object(
			protocol.M("kind", protocol.String(step.Question.Kind)), protocol.M("question", protocol.String(step.Question.Text)),
			protocol.M("choice", protocol.String(step.Label)), protocol.M("answer", answer),
			protocol.M("onPurpose", protocol.When(step.OnPurpose(), protocol.Bool(true)))))
	}
	return protocol.Object(
		protocol.M("path", protocol.Strings(b.Path()...)), protocol.M("outcome", protocol.String(string(b.Outcome))),
		protocol.M("revision", protocol.String(string(b.Revision))), protocol.M("failed", protocol.Bool(b.Failed())),
		protocol.M("summary", protocol.String(b.Summary)), protocol.M("findings", findingsJSON(b.Findings)),
		protocol.M("remarks", protocol.Strings(b.Remarks...)), protocol.M("stderr", protocol.Strings(b.Stderr...)),
		protocol.M("responsive", protocol.Bool(b.Responsive)), protocol.M("group", protocol.Int(int64(b.Group))),
		protocol.M("steps", protocol.Array(made...)), protocol.M("result", b.Result.Result), protocol.M("error", b.Result.Error),
		protocol.M("frames", protocol.Array(protocol.Int(int64(b.From)), protocol.Int(int64(b.To)))))
}

func findingsJSON(findings []*session.Finding) protocol.JSON {
	var all []protocol.JSON
	for _, f := range findings {
		all = append(all, protocol.Object(
			protocol.M("rule", protocol.String(f.Rule.ID)), protocol.M("severity", protocol.String(f.Severity.String())),
			protocol.M("summary", protocol.String(f.Rule.Summary)), protocol.M("detail", protocol.String(f.Detail)),
			protocol.M("frame", protocol.Int(int64(f.Seq))), protocol.M("url", protocol.String(f.URL()))))
	}
	return protocol.Array(all...)
}

// DescribeFinding puts a finding in one line.
func DescribeFinding(f *session.Finding) string {
	return fmt.Sprintf("%s %s: %s", f.Severity, f.Rule.ID, cmp.Or(f.Detail, f.Rule.Summary))
}

// Explain returns the lines that tell all about a branch's ending.
func (b *Branch) Explain() []string {
	lines := []string{string(b.Outcome) + ": " + b.Summary}
	for _, finding := range b.Findings {
		lines = append(lines, DescribeFinding(finding))
	}
	for _, remark := range b.Remarks {
		lines = append(lines, "look: "+remark)
	}
	for _, line := range b.Stderr {
		lines = append(lines, "| "+line)
	}
	if !b.Responsive && b.Outcome != steps.Crash {
		lines = append(lines, "the server no longer answered")
	}
	return lines
}

// Suite returns a test case for each branch, a skipped one for what is untried, and an error if the search is incomplete.
func (t *Tree) Suite() check.Suite {
	suite := check.Suite{Name: "branches of " + text.Safe(t.Name)}
	class := func(setup Setup) string { return text.Safe(t.Name + "." + string(setup.Revision)) }
	for _, b := range t.Branches {
		c := check.Case{Class: class(b.Setup), Name: text.Safe(b.Title()), Seconds: fmt.Sprintf("%.3f", b.Took.Seconds())}
		c.Output = text.SafeText(strings.Join(b.Explain(), "\n"))
		if b.Failed() {
			c.Failure, c.Output = &check.CaseNote{Type: string(b.Outcome), Message: text.Safe(b.Summary), Text: c.Output}, ""
			if b.Outcome == steps.OK || b.Outcome == steps.Error {
				c.Failure.Type, c.Failure.Message = b.Findings[0].Rule.ID, text.Safe(DescribeFinding(b.Findings[0]))
			}
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, finding := range t.Findings {
		if isMust(finding) {
			note := &check.CaseNote{Type: finding.Rule.ID, Message: text.Safe(DescribeFinding(finding))}
			suite.Cases = append(suite.Cases, check.Case{Class: text.Safe(t.Name), Name: finding.Rule.ID, Failure: note})
		}
	}
	for _, u := range t.Untried {
		path := u.Path()
		if len(u.Labels) > 0 {
			path = append(path, strings.Join(u.Labels, ", "))
		}
		note := &check.CaseNote{Message: text.Safe(u.Reason)}
		suite.Cases = append(suite.Cases, check.Case{Class: class(u.Setup), Name: text.Safe(joinPath(path)), Skipped: note})
	}
	if why := t.WhyIncomplete(); why != "" {
		suite.Cases = append(suite.Cases, check.Case{Class: text.Safe(t.Name), Name: "every branch is tried", Error: &check.CaseNote{Message: text.Safe(why)}})
	}
	return suite
}
