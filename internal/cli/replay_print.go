package cli

import (
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/check"
	"mcploupe/session/replay"
	"mcploupe/themes"
)

// replayPrinter prints a replay's results as they come.
type replayPrinter struct {
	*app
	totals  replay.Totals
	printed int
	// junit is where the JUnit report goes, if anywhere, and suite is that report so far.
	junit string
	suite check.Suite
}

func (p *replayPrinter) result(result replay.Result) error {
	p.totals[result.Verdict]++
	p.printed++
	if p.junit != "" {
		p.suite.Cases = append(p.suite.Cases, junitCase(result))
	}
	if p.junit == "-" {
		return nil
	}
	if p.flags.json {
		lead := ","
		if p.printed == 1 {
			lead = `{"steps":[`
		}
		return p.PrintLine(append([]byte(lead), resultJSON(result)...))
	}
	return p.PrintStyled(resultText(p.Theme(), result))
}

func resultText(theme *themes.Theme, result replay.Result) string {
	const mostChanges, mostPassed, widestValue = 50, 20, 400
	var out strings.Builder
	line := func(indent int, style themes.Style, content string) {
		out.WriteString(strings.Repeat(" ", indent) + style.Render(text.Preview(content, widestValue)) + "\n")
	}
	word := fmt.Sprintf("%-9s", result.Verdict)
	head := fmt.Sprintf("%s  %s  #%s", word, result.Step.Label(), result.Step.Call.ID.JSON().Display())
	out.WriteString(replayStyle(theme, result.Verdict).Render(word) + text.Preview(head, widestValue)[len(word):] + "\n")
	if result.Note != "" {
		line(4, theme.Muted, result.Note)
	}
	for _, change := range result.Changes[:min(len(result.Changes), mostChanges)] {
		line(4, theme.Strong, string(change.Kind)+" "+change.Path)
		for _, changed := range change.Text() {
			switch {
			case strings.HasPrefix(changed, "-"):
				line(6, theme.Failure, changed)
			case strings.HasPrefix(changed, "+"):
				line(6, theme.Success, changed)
			default:
				line(6, theme.Muted, changed)
			}
		}
	}
	if more := len(result.Changes) - mostChanges; more > 0 {
		line(4, theme.Muted, fmt.Sprintf("and %d more, which --json lists", more))
	}
	for _, passed := range result.PassedLines(mostPassed) {
		line(4, theme.Muted, passed)
	}
	return out.String()
}

func replayStyle(theme *themes.Theme, verdict replay.Verdict) themes.Style {
	switch verdict {
	case replay.Same:
		return theme.Success
	case replay.Different:
		return theme.Failure
	default:
		return theme.Warning
	}
}

func resultJSON(result replay.Result) protocol.JSON {
	var changes []protocol.JSON
	for _, change := range result.Changes {
		changes = append(changes, protocol.Object(
			protocol.M("path", protocol.String(change.Path)), protocol.M("kind", protocol.String(string(change.Kind))),
			protocol.M("before", change.Before.Compact()), protocol.M("after", change.After.Compact())))
	}
	var passed []protocol.JSON
	for _, pass := range result.Passed {
		passed = append(passed, protocol.Object(
			protocol.M("path", protocol.String(pass.Path)), protocol.M("reason", protocol.String(string(pass.Reason))),
			protocol.M("before", protocol.String(pass.Before)), protocol.M("after", protocol.String(pass.After))))
	}
	call := &result.Step.Call
	return protocol.Object(
		protocol.M("id", call.ID.JSON()), protocol.M("method", protocol.String(call.Method)), protocol.M("name", protocol.OptionalString(call.Name)),
		protocol.M("verdict", protocol.String(string(result.Verdict))), protocol.M("changes", protocol.Array(changes...)),
		protocol.M("passed", protocol.Array(passed...)), protocol.M("ignored", protocol.Int(int64(len(passed)))), protocol.M("note", protocol.OptionalString(result.Note)))
}

func junitCase(result replay.Result) check.Case {
	c := check.Case{Class: "replay", Name: text.Safe(result.Step.Label() + " #" + result.Step.Call.ID.JSON().Display())}
	account := resultText(&themes.Theme{}, result)
	switch result.Verdict {
	case replay.Different:
		c.Failure = &check.CaseNote{Type: string(result.Verdict), Message: text.Safe(string(result.Changes[0].Kind) + " " + result.Changes[0].Path), Text: account}
	case replay.Skipped:
		c.Skipped = &check.CaseNote{Message: text.Safe(result.Note)}
	case replay.Same:
		if len(result.Passed) > 0 {
			c.Output = account
		}
	}
	return c
}

// writeJUnit writes the report, with an error for whatever cut the replay short.
func (p *replayPrinter) writeJUnit(cutShort error) error {
	if cutShort != nil && cutShort.Error() != "" {
		why := p.secrets.MaskText(cutShort.Error())
		cause, _, _ := strings.Cut(why, "\n")
		p.suite.Cases = append(p.suite.Cases, check.Case{Class: "replay", Name: "the remaining steps", Error: &check.CaseNote{Message: cause, Text: why}})
	}
	return p.app.writeJUnit(p.junit, p.suite)
}

// finish prints the totals of a replay, which may have been cut short.
func (p *replayPrinter) finish(complete bool) error {
	if p.junit == "-" {
		return nil
	}
	if !p.flags.json {
		worst := replay.Same
		if p.totals[replay.Different] > 0 {
			worst = replay.Different
		} else if p.totals[replay.Skipped] > 0 || !complete {
			worst = replay.Skipped
		}
		return p.PrintStyled(replayStyle(p.Theme(), worst).Render(p.totals.String()) + "\n")
	}
	lead := ""
	if p.printed == 0 {
		lead = `{"steps":[`
	}
	return p.PrintLine(fmt.Appendf(nil, `%s],"same":%d,"different":%d,"skipped":%d,"complete":%t}`,
		lead, p.totals[replay.Same], p.totals[replay.Different], p.totals[replay.Skipped], complete))
}
