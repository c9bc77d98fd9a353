package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/lint"
)

// checkOutcome is the first word of a verdict.
type checkOutcome string

const (
	passed     checkOutcome = "PASS"
	failed     checkOutcome = "FAIL"
	incomplete checkOutcome = "INCOMPLETE"
)

// verdict is the outcome of a check, in any of its forms.
type verdict struct {
	checkFlags
	subject string
	// cutShort says why a server could not be listed to the end.
	cutShort  string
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

func newVerdict(state *session.State, coverage lint.Coverage, flags checkFlags, mask func(string) string) verdict {
	v := verdict{checkFlags: flags, frames: int(state.Last()), omitted: coverage.Omitted}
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
		if slices.Contains(flags.ignore, found.Rule.ID) {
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
		case rule != nil && rule.Severity < session.Must && !flags.strict:
		case slices.Contains(flags.ignore, string(doubt.Cause)), rule != nil && slices.Contains(flags.ignore, rule.ID):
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
func (v verdict) fails(group session.FindingGroup) bool {
	return group.Severity == session.Must || v.strict && !slices.Contains(lint.Causes(), lint.Cause(group.Rule.ID))
}

func (v verdict) outcome() checkOutcome {
	switch {
	case v.cutShort != "":
		return incomplete
	case slices.ContainsFunc(v.groups, v.fails):
		return failed
	case len(v.doubts) > 0:
		return incomplete
	}
	return passed
}

func (v verdict) text() string {
	const fewFindings = 5
	shown := fewFindings
	if v.all {
		shown = session.MaxFindingsPerRule
	}
	var out strings.Builder
	for _, group := range v.groups {
		fmt.Fprintf(&out, "%-6s %s (%d)\n", group.Severity, group.Rule.ID, group.Count)
		for line := range strings.Lines(explainGroup(group, shown)) {
			out.WriteString("  " + line)
		}
		out.WriteString("\n")
	}
	for _, doubt := range v.doubts {
		fmt.Fprintf(&out, "UNJUDGED %s (%d)\n", doubt.Cause, doubt.Count)
		for line := range strings.Lines(explainDoubt(doubt)) {
			out.WriteString("  " + line)
		}
		out.WriteString("\n")
	}
	return out.String() + v.summary()
}

func explainDoubt(doubt lint.Doubt) string {
	text := fmt.Sprintf("%s\n- %s\n", doubt.Cause.Summary(), text.Safe(doubt.Detail))
	if doubt.Rule != nil {
		text += fmt.Sprintf("  frame %d, which may break %s\n", doubt.Seq, doubt.Rule.ID)
	} else if doubt.Seq != 0 {
		text += fmt.Sprintf("  frame %d\n", doubt.Seq)
	}
	if doubt.Count > 1 {
		text += fmt.Sprintf("- and %d more\n", doubt.Count-1)
	}
	return text
}

// whyIncomplete says in a line why a verdict does not cover all of its subject, if so.
func (v verdict) whyIncomplete() string {
	if v.cutShort == "" && len(v.doubts) > 0 {
		return v.doubts[0].Cause.Summary()
	}
	return v.cutShort
}

// excerptNote says what the verdict of an excerpt does not claim.
func (v verdict) excerptNote() string {
	return fmt.Sprintf("This judges only the excerpt: not the %s left out, nor the rules that need a session's whole history.", text.Count(v.omitted, "frame"))
}

func explainGroup(group session.FindingGroup, shown int) string {
	var out strings.Builder
	out.WriteString(group.Rule.Summary + "\n")
	findings := group.Findings[:min(len(group.Findings), shown)]
	for _, finding := range findings {
		place := fmt.Sprintf("%s, frame %d", finding.Side, finding.Seq)
		if finding.Path != "" {
			place += ", " + text.Safe(finding.Path)
		}
		if finding.Severity != group.Severity {
			place += " (" + finding.Severity.String() + ")"
		}
		fmt.Fprintf(&out, "- %s\n  %s\n", text.Safe(finding.Detail), place)
	}
	if more := group.Count - len(findings); more > 0 {
		fmt.Fprintf(&out, "- and %d more\n", more)
	}
	fmt.Fprintf(&out, "Fix: %s\nSee: %s\n", group.Rule.Fix, findings[0].URL())
	return out.String()
}

func (v verdict) summary() string {
	var counts [session.Must + 1]int
	for _, group := range v.groups {
		counts[group.Severity] += group.Count
	}
	var parts []string
	for severity := session.Must; severity >= session.Hint; severity-- {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprint(counts[severity], " ", severity))
		}
	}
	tally := cmp.Or(strings.Join(parts, ", "), "no findings")
	unjudged := 0
	for _, doubt := range v.doubts {
		unjudged += doubt.Count
	}
	if unjudged > 0 {
		tally += fmt.Sprintf("; %d unjudged", unjudged)
	}
	if v.ignored > 0 {
		tally += fmt.Sprintf("; %d ignored", v.ignored)
	}
	size, note := text.Count(v.frames, "frame"), ""
	if v.omitted > 0 {
		size, note = "an excerpt of "+size, v.excerptNote()+"\n"
	}
	facts := strings.Join(append(slices.Clone(v.revisions), size), ", ")
	return fmt.Sprintf("%s %s (%s): %s\n%s", v.outcome(), text.Safe(v.subject), text.Safe(facts), tally, note)
}

func (v verdict) json() protocol.JSON {
	text, number := protocol.String, func(n int) protocol.JSON { return protocol.Int(int64(n)) }
	var rules []protocol.JSON
	for _, group := range v.groups {
		var findings []protocol.JSON
		for _, finding := range group.Findings {
			findings = append(findings, protocol.Object(
				protocol.M("severity", text(finding.Severity.String())), protocol.M("side", text(finding.Side.String())),
				protocol.M("frame", number(int(finding.Seq))), protocol.M("revision", protocol.OptionalString(string(finding.Revision))),
				protocol.M("path", text(finding.Path)), protocol.M("detail", text(finding.Detail))))
		}
		rules = append(rules, protocol.Object(
			protocol.M("id", text(group.Rule.ID)), protocol.M("severity", text(group.Severity.String())),
			protocol.M("summary", text(group.Rule.Summary)), protocol.M("fix", text(group.Rule.Fix)),
			protocol.M("url", text(group.Findings[0].URL())), protocol.M("count", number(group.Count)),
			protocol.M("findings", protocol.Array(findings...))))
	}
	var unjudged []protocol.JSON
	for _, doubt := range v.doubts {
		var rule string
		if doubt.Rule != nil {
			rule = doubt.Rule.ID
		}
		unjudged = append(unjudged, protocol.Object(
			protocol.M("cause", text(string(doubt.Cause))), protocol.M("summary", text(doubt.Cause.Summary())),
			protocol.M("rule", protocol.OptionalString(rule)), protocol.M("count", number(doubt.Count)),
			protocol.M("frame", protocol.When(doubt.Seq != 0, number(int(doubt.Seq)))), protocol.M("detail", text(doubt.Detail))))
	}
	return protocol.Object(
		protocol.M("subject", text(v.subject)), protocol.M("verdict", text(string(v.outcome()))), protocol.M("passed", protocol.Bool(v.outcome() == passed)),
		protocol.M("incomplete", protocol.OptionalString(v.whyIncomplete())), protocol.M("revisions", protocol.Strings(v.revisions...)),
		protocol.M("frames", number(v.frames)), protocol.M("gaps", number(v.gaps)), protocol.M("omitted", number(v.omitted)),
		protocol.M("ignored", number(v.ignored)), protocol.M("rules", protocol.Array(rules...)), protocol.M("unjudged", protocol.Array(unjudged...)))
}
