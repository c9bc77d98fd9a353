package cli

import (
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/replay"
	"mcploupe/themes"
)

// replayPrinter prints a replay's results as they come.
type replayPrinter struct {
	*app
	totals  replay.Totals
	printed int
}

func (p *replayPrinter) result(result replay.Result) error {
	p.totals[result.Verdict]++
	p.printed++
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
	const mostChanges, widestValue = 50, 400
	var out strings.Builder
	line := func(indent int, style themes.Style, content string) {
		out.WriteString(strings.Repeat(" ", indent) + style.Render(text.Preview(content, widestValue)) + "\n")
	}
	word := fmt.Sprintf("%-9s", result.Verdict)
	head := fmt.Sprintf("%s  %s  #%s", word, result.Step.Label(), result.Step.Call.ID.JSON().Display())
	if result.Ignored > 0 {
		head += fmt.Sprintf("  (ignored %s)", text.Count(result.Ignored, "varying value"))
	}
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
	call := &result.Step.Call
	return protocol.Object(
		protocol.M("id", call.ID.JSON()), protocol.M("method", protocol.String(call.Method)), protocol.M("name", protocol.OptionalString(call.Name)),
		protocol.M("verdict", protocol.String(string(result.Verdict))), protocol.M("changes", protocol.Array(changes...)),
		protocol.M("ignored", protocol.Int(int64(result.Ignored))), protocol.M("note", protocol.OptionalString(result.Note)))
}

// finish prints the totals of a replay, which may have been cut short.
func (p *replayPrinter) finish(complete bool) error {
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
