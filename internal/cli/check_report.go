package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/lint"
	"mcploupe/views"
)

// verdict is the outcome of a check, in any of its forms.
type verdict struct {
	checkFlags
	subject string
	// incomplete says why a server could not be listed to the end.
	incomplete string
	revisions  []string
	frames     int
	// gaps counts the places where frames are missing, and ignored the findings that were left out.
	gaps, ignored int
	// groups has the worst first. Their findings are masked.
	groups []session.FindingGroup
}

func newVerdict(state *session.State, flags checkFlags, mask func(string) string) verdict {
	v := verdict{checkFlags: flags, frames: int(state.Last())}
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
	slices.SortStableFunc(v.groups, func(a, b session.FindingGroup) int { return cmp.Compare(b.Severity, a.Severity) })
	return v
}

func (v verdict) fails(group session.FindingGroup) bool {
	return v.strict || group.Severity == session.Must
}

func (v verdict) passed() bool { return v.incomplete == "" && !slices.ContainsFunc(v.groups, v.fails) }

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
	return out.String() + v.summary()
}

func explainGroup(group session.FindingGroup, shown int) string {
	var out strings.Builder
	out.WriteString(group.Rule.Summary + "\n")
	findings := group.Findings[:min(len(group.Findings), shown)]
	for _, finding := range findings {
		place := fmt.Sprintf("%s, frame %d", finding.Side, finding.Seq)
		if finding.Path != "" {
			place += ", " + views.Safe(finding.Path)
		}
		if finding.Severity != group.Severity {
			place += " (" + finding.Severity.String() + ")"
		}
		fmt.Fprintf(&out, "- %s\n  %s\n", views.Safe(finding.Detail), place)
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
	outcome := cmp.Or(strings.Join(parts, ", "), "no findings")
	if v.ignored > 0 {
		outcome += fmt.Sprintf("; %d ignored", v.ignored)
	}
	word := "FAIL"
	if v.incomplete != "" {
		word = "INCOMPLETE"
	} else if v.passed() {
		word = "PASS"
	}
	facts := strings.Join(append(slices.Clone(v.revisions), views.Count(v.frames, "frame")), ", ")
	text := fmt.Sprintf("%s %s (%s): %s\n", word, views.Safe(v.subject), views.Safe(facts), outcome)
	if v.gaps > 0 {
		text += fmt.Sprintf("Frames are missing in %s, so the rules that need all of a session's history were skipped from there on.\n", views.Count(v.gaps, "place"))
	}
	return text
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
	return protocol.Object(
		protocol.M("subject", text(v.subject)), protocol.M("passed", protocol.Bool(v.passed())),
		protocol.M("incomplete", protocol.OptionalString(v.incomplete)), protocol.M("revisions", protocol.Strings(v.revisions...)),
		protocol.M("frames", number(v.frames)), protocol.M("gaps", number(v.gaps)), protocol.M("ignored", number(v.ignored)),
		protocol.M("rules", protocol.Array(rules...)))
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitXML has a test case for each rule.
func (v verdict) junitXML() ([]byte, error) {
	const shown = 100
	suite := junitSuite{Name: "mcploupe check " + views.Safe(v.subject)}
	if v.incomplete != "" {
		cause, _, _ := strings.Cut(v.incomplete, "\n")
		suite.Errors++
		suite.Cases = []junitCase{{Class: "Server", Name: "connect-and-list", Error: &junitOutcome{Message: cause, Text: v.incomplete}}}
	}
	for _, topic := range lint.Topics() {
		for _, rule := range topic.Rules {
			c := junitCase{Class: topic.Title, Name: rule.ID}
			switch index := slices.IndexFunc(v.groups, func(group session.FindingGroup) bool { return group.Rule == rule }); {
			case slices.Contains(v.ignore, rule.ID):
				suite.Skipped++
				c.Skipped = &junitOutcome{Message: "ignored"}
			case index < 0:
			case v.fails(v.groups[index]):
				group := v.groups[index]
				suite.Failures++
				c.Failure = &junitOutcome{group.Severity.String(), views.Safe(group.Findings[0].Detail), explainGroup(group, shown)}
			default:
				c.Output = explainGroup(v.groups[index], shown)
			}
			suite.Cases = append(suite.Cases, c)
		}
	}
	suite.Tests = len(suite.Cases)
	report, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return append([]byte(xml.Header), report...), err
}
