package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/lint"
)

// Section is one rule's findings, or one reason why something was not judged. Its text is safe for a terminal.
type Section struct {
	// Label is a severity, or UNJUDGED. Title is the rule or the cause, with its count.
	Label, Title string
	// Body is lines of explanation, each with its line end.
	Body string
	// Effect is what the section alone would make of the check.
	Effect Outcome
}

// Sections returns the findings by rule, the worst first, and then what was not judged.
// Unless all is set, it spells out only the first few findings of each rule.
func (v Verdict) Sections(all bool) []Section {
	shown := 5
	if all {
		shown = session.MaxFindingsPerRule
	}
	var sections []Section
	for _, group := range v.groups {
		effect := Pass
		if v.fails(group) {
			effect = Fail
		}
		sections = append(sections, Section{group.Severity.String(), fmt.Sprintf("%s (%d)", group.Rule.ID, group.Count), explainGroup(group, shown), effect})
	}
	for _, doubt := range v.doubts {
		sections = append(sections, Section{"UNJUDGED", fmt.Sprintf("%s (%d)", doubt.Cause, doubt.Count), explainDoubt(doubt), Incomplete})
	}
	return sections
}

// Text returns the sections and the summary as plain text.
func (v Verdict) Text(all bool) string {
	var out strings.Builder
	for _, section := range v.Sections(all) {
		fmt.Fprintf(&out, "%-6s %s\n", section.Label, section.Title)
		for line := range strings.Lines(section.Body) {
			out.WriteString("  " + line)
		}
		out.WriteString("\n")
	}
	return fmt.Sprint(out.String(), v.Outcome(), " ", v.Summary())
}

// Summary is what follows the outcome in a report's last line: the subject and the counts. An excerpt adds a line.
func (v Verdict) Summary() string {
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
	return fmt.Sprintf("%s (%s): %s\n%s", text.Safe(v.Subject), text.Safe(facts), tally, note)
}

// excerptNote says what the verdict of an excerpt does not claim.
func (v Verdict) excerptNote() string {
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
	fmt.Fprintf(&out, "Fix: %s\n", group.Rule.Fix)
	var links []string
	for _, finding := range findings {
		if link := finding.URL(); link != "" && !slices.Contains(links, link) {
			links = append(links, link)
			fmt.Fprintf(&out, "See: %s\n", link)
		}
	}
	return out.String()
}

func explainDoubt(doubt lint.Doubt) string {
	lines := fmt.Sprintf("%s\n- %s\n", doubt.Cause.Summary(), text.Safe(doubt.Detail))
	if doubt.Rule != nil {
		lines += fmt.Sprintf("  frame %d, which may break %s\n", doubt.Seq, doubt.Rule.ID)
	} else if doubt.Seq != 0 {
		lines += fmt.Sprintf("  frame %d\n", doubt.Seq)
	}
	if doubt.Count > 1 {
		lines += fmt.Sprintf("- and %d more\n", doubt.Count-1)
	}
	return lines
}
