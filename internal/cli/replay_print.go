package cli

import (
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/replay"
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
	const mostChanges, widestValue = 50, 400
	var out strings.Builder
	line := func(indent int, content string) {
		out.WriteString(strings.Repeat(" ", indent) + text.Preview(content, widestValue) + "\n")
	}
	head := fmt.Sprintf("%-9s  %s  #%s", result.Verdict, result.Step.Label(), result.Step.Call.ID.JSON().Display())
	if result.Ignored > 0 {
		head += fmt.Sprintf("  (ignored %s)", text.Count(result.Ignored, "varying value"))
	}
	if line(0, head); result.Note != "" {
		line(4, result.Note)
	}
	for _, change := range result.Changes[:min(len(result.Changes), mostChanges)] {
		line(4, string(change.Kind)+" "+change.Path)
		for _, changed := range change.Text() {
			line(6, changed)
		}
	}
	if more := len(result.Changes) - mostChanges; more > 0 {
		line(4, fmt.Sprintf("and %d more, which --json lists", more))
	}
	return p.PrintRaw([]byte(out.String()))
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
		return p.PrintLine([]byte(p.totals.String()))
	}
	lead := ""
	if p.printed == 0 {
		lead = `{"steps":[`
	}
	return p.PrintLine(fmt.Appendf(nil, `%s],"same":%d,"different":%d,"skipped":%d,"complete":%t}`,
		lead, p.totals[replay.Same], p.totals[replay.Different], p.totals[replay.Skipped], complete))
}
