package scenario

import (
	"fmt"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/check"
)

// Outcome returns the verdict on several runs. With none, nothing was checked.
func Outcome(reports []*Report) check.Outcome {
	outcome := check.Pass
	for _, report := range reports {
		if own := report.Outcome(); own == check.Fail {
			return own
		} else if own == check.Incomplete {
			outcome = own
		}
	}
	if len(reports) == 0 {
		return check.Incomplete
	}
	return outcome
}

// JSON returns several runs as one object.
func JSON(reports []*Report) protocol.JSON {
	runs := make([]protocol.JSON, len(reports))
	for i, report := range reports {
		runs[i] = report.json()
	}
	outcome := Outcome(reports)
	return protocol.Object(
		protocol.M("verdict", protocol.String(string(outcome))), protocol.M("passed", protocol.Bool(outcome == check.Pass)),
		protocol.M("runs", protocol.Array(runs...)))
}

func milliseconds(took time.Duration) protocol.JSON {
	return fmt.Appendf(nil, "%.3f", took.Seconds()*1000)
}

func positive(n int) protocol.JSON { return protocol.When(n > 0, protocol.Int(int64(n))) }

func (r *Report) json() protocol.JSON {
	str, optional := protocol.String, protocol.OptionalString
	steps := make([]protocol.JSON, len(r.Steps))
	for i, step := range r.Steps {
		var failures []protocol.JSON
		for _, failure := range step.Failures {
			failures = append(failures, failure.json())
		}
		said := step.Causes.Text(mostStderr)
		steps[i] = protocol.Object(
			protocol.M("name", str(r.StepTitle(step))), protocol.M("line", positive(step.Step.Place.Line)),
			protocol.M("status", str(string(step.Status()))), protocol.M("ms", protocol.When(step.Ran, milliseconds(step.Took))),
			protocol.M("failures", protocol.Array(failures...)),
			protocol.M("stderr", protocol.When(len(said) > 0 && len(failures) > 0, protocol.Strings(said...))))
	}
	var unjudged []protocol.JSON
	for _, section := range r.Unjudged {
		unjudged = append(unjudged, protocol.Object(protocol.M("title", str(section.Title)), protocol.M("detail", str(section.Body))))
	}
	return protocol.Object(
		protocol.M("file", str(r.Scenario.File)), protocol.M("name", optional(r.Scenario.Name)), protocol.M("revision", optional(string(r.Revision))),
		protocol.M("verdict", str(string(r.Outcome()))), protocol.M("incomplete", optional(r.CutShort)), protocol.M("ms", milliseconds(r.Took)),
		protocol.M("recording", optional(r.Recording)), protocol.M("steps", protocol.Array(steps...)), protocol.M("unjudged", protocol.Array(unjudged...)))
}

func (f Failure) json() protocol.JSON {
	var rule string
	if f.Rule != nil {
		rule = f.Rule.ID
	}
	return protocol.Object(
		protocol.M("line", positive(f.Place.Line)), protocol.M("column", positive(f.Place.Column)), protocol.M("message", protocol.String(f.Message)),
		protocol.M("expected", f.Expected.Compact()), protocol.M("got", f.Got.Compact()), protocol.M("input", f.Input.Compact()),
		protocol.M("notes", protocol.When(len(f.Notes) > 0, protocol.Strings(f.Notes...))),
		protocol.M("rule", protocol.OptionalString(rule)), protocol.M("url", protocol.OptionalString(f.URL)))
}

// StepTitle returns the title of a step of the report, with its secrets masked. It is safe for a terminal.
func (r *Report) StepTitle(step StepResult) string {
	return text.Safe(r.secrets.MaskText(step.Step.Title()))
}

// Suite returns a JUnit test case for each step. What could not be finished or judged is an error.
func (r *Report) Suite() check.Suite {
	suite, repeats := check.Suite{Name: r.Title()}, map[string]int{}
	for _, step := range r.Steps {
		c := check.Case{Class: suite.Name, Name: r.StepTitle(step), File: text.Safe(r.Scenario.File), Line: step.Step.Place.Line, Seconds: fmt.Sprintf("%.3f", step.Took.Seconds())}
		// CI systems keep only one case of a name.
		repeats[c.Name]++
		if count := repeats[c.Name]; count > 1 {
			c.Name += fmt.Sprintf(" #%d", count)
		}
		switch step.Status() {
		case Failed:
			var explanation strings.Builder
			for _, line := range r.Explain(step) {
				explanation.WriteString(line.Text + "\n")
			}
			if r.Recording != "" {
				explanation.WriteString("recording: " + text.Safe(r.Recording) + "\n")
			}
			c.Failure = &check.CaseNote{Type: string(check.Fail), Message: text.Safe(step.Failures[0].Message), Text: explanation.String()}
		case Unfinished:
			cause, _, _ := strings.Cut(r.CutShort, "\n")
			c.Error = &check.CaseNote{Type: string(check.Incomplete), Message: text.Safe(cause), Text: text.SafeText(r.CutShort)}
		case NotRun:
			c.Skipped = &check.CaseNote{Message: string(NotRun)}
		case Passed:
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, section := range r.Unjudged {
		note := &check.CaseNote{Type: string(check.Incomplete), Message: section.Title, Text: section.Body}
		suite.Cases = append(suite.Cases, check.Case{Class: suite.Name, Name: "unjudged: " + section.Title, Error: note})
	}
	return suite
}
