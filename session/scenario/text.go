package scenario

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// Limits on what is spelled out. The recording and the JSON report have the rest.
const (
	longestLine   = 500
	longestInline = 70
	mostLines     = 40
	mostInput     = 16
	mostStderr    = 20
)

// Line is a line of an explanation. Its text is safe for a terminal.
type Line struct {
	Role Role
	Text string
}

// Role is what a line holds, by which it may be coloured.
type Role uint8

// The roles.
const (
	Plain Role = iota
	// Heading is a failure's place and message.
	Heading
	// Quoted is an aside, or from the server.
	Quoted
	// Source is a line of a place's Excerpt.
	Source
	Expected
	Got
)

// Excerpt returns the place's line of the file, and a mark under its column. They are safe for a terminal.
func (p Place) Excerpt(known *secrets.Set) []string {
	const width, lead = 100, 40
	letters := []rune(p.source)
	if p.Line == 0 || strings.TrimSpace(p.source) == "" {
		return nil
	}
	// The whole line is masked before any of it is cut.
	line := text.Safe(known.MaskText(strings.ReplaceAll(p.source, "\t", " ")))
	column := ansi.StringWidth(text.Safe(known.MaskText(strings.ReplaceAll(string(letters[:min(max(p.Column-1, 0), len(letters))]), "\t", " "))))
	if column > width-lead {
		line, column = ansi.TruncateLeft(line, column-lead, "..."), lead+len("...")
	}
	number := fmt.Sprint(p.Line)
	return []string{number + " | " + ansi.Truncate(line, width, "..."), strings.Repeat(" ", len(number)) + " | " + strings.Repeat(" ", column) + "^"}
}

type lines []Line

func (l *lines) add(role Role, content string) {
	*l = append(*l, Line{role, text.Safe(text.Clip(strings.ReplaceAll(content, "\t", "    "), longestLine))})
}

// addBlock adds the first of some lines, with a label before the very first.
func (l *lines) addBlock(role Role, label string, block []string, most int) {
	for _, line := range block[:min(len(block), most)] {
		l.add(role, fmt.Sprintf("  %-9s %s", label, line))
		label = ""
	}
	if len(block) > most {
		l.add(Quoted, fmt.Sprintf("  %-9s and %s", "", text.Count(len(block)-most, "more line")))
	}
}

func (l *lines) addValue(role Role, label string, value protocol.JSON, most int) {
	if value == nil {
		return
	}
	if value = value.Compact(); len(value) > longestInline {
		value = value.Indent()
	}
	l.addBlock(role, label, strings.Split(string(value), "\n"), most)
}

// addComparison shows two short values whole, and long ones by their differences.
func (l *lines) addComparison(labels [2]string, before, after protocol.JSON, ignore []diff.Pattern, most int) {
	var changes []diff.Change
	if before != nil && after != nil && max(len(before), len(after)) > longestInline {
		changes = diff.Compare(before, after, ignore...)
	}
	if len(changes) == 0 {
		l.addValue(Expected, labels[0]+":", before, most)
		l.addValue(Got, labels[1]+":", after, most)
		return
	}
	var all lines
	for _, change := range changes {
		if change.Path != "." {
			all.add(Plain, "  at "+change.Path)
		}
		for _, line := range aroundDifference(change.Text()) {
			role := map[string]Role{diff.Removed.Sign(): Expected, diff.Added.Sign(): Got}[line[:2]]
			all.add(cmp.Or(role, Quoted), "    "+line)
		}
	}
	l.add(Quoted, fmt.Sprintf("  - %s, + %s", labels[0], labels[1]))
	*l = append(*l, all[:min(len(all), most)]...)
	if len(all) > most {
		l.add(Quoted, "  and "+text.Count(len(all)-most, "more line"))
	}
}

// aroundDifference drops the start that an old and a new line share, where cutting them would hide how they differ.
func aroundDifference(signed []string) []string {
	const lead = 40
	for i := 1; i < len(signed); i++ {
		before, after := signed[i-1], signed[i]
		if before[0] != '-' || after[0] != '+' {
			continue
		}
		same := 2
		for same < min(len(before), len(after)) && before[same] == after[same] {
			same++
		}
		if same > longestLine-2*lead {
			signed[i-1], signed[i] = "- ..."+strings.ToValidUTF8(before[same-lead:], ""), "+ ..."+strings.ToValidUTF8(after[same-lead:], "")
		}
	}
	return signed
}

// Explain says why a step of the report failed: each failure, and then what the server said meanwhile.
func (r *Report) Explain(step StepResult) []Line {
	var l lines
	for _, failure := range step.Failures {
		l.add(Heading, failure.Place.String()+": "+failure.Message)
		for _, line := range failure.Place.Excerpt(r.secrets) {
			l.add(Source, "  "+line)
		}
		most := mostLines
		if failure.Expected == nil {
			most = mostInput
		}
		l.addComparison([2]string{"expected", "got"}, failure.Expected, failure.Got, failure.ignore, most)
		l.addValue(Plain, "in:", failure.Input, mostInput)
		for _, note := range failure.Notes {
			l.add(Plain, "  "+note)
		}
		if failure.Rule != nil {
			l.add(Plain, "  Fix: "+failure.Rule.Fix)
		}
		if failure.URL != "" {
			l.add(Quoted, "  See: "+failure.URL)
		}
	}
	said := step.Causes.Text(mostStderr)
	if len(said) > 0 {
		l.add(Plain, "stderr and log:")
	}
	for _, line := range said {
		l.add(Quoted, "  | "+line)
	}
	if doubt := step.Causes.Doubt(); doubt != "" && len(said) > 0 {
		l.add(Quoted, "  "+doubt)
	}
	return l
}

// Explain shows an update whole, for a person to accept or reject.
func (u Update) Explain() []Line {
	var l lines
	what := "changes"
	if u.Old == nil {
		what = "is new"
	} else if u.New == nil {
		what = "is no longer needed"
	}
	l.add(Heading, fmt.Sprintf("%s: the snapshot %q %s", u.Place, u.Key, what))
	l.addComparison([2]string{"old", "new"}, u.Old, u.New, u.ignore, len(u.Old)+len(u.New))
	return l
}

// Title names the run: its file, and its revision if that is known. It is safe for a terminal.
func (r *Report) Title() string {
	title := r.Scenario.File
	if r.Scenario.Name != "" {
		title += ": " + r.Scenario.Name
	}
	if r.Revision != "" {
		title += " (" + string(r.Revision) + ")"
	}
	return text.Safe(title)
}

// Tally counts the steps of some runs by status, as in "3 passed, 1 failed".
func Tally(reports ...*Report) string {
	var parts []string
	for _, status := range []Status{Passed, Failed, Unfinished, NotRun} {
		count := 0
		for _, report := range reports {
			count += report.Count(status)
		}
		if count > 0 && parts == nil {
			parts = append(parts, text.Count(count, "step")+" "+string(status))
		} else if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}
