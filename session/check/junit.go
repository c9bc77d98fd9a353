package check

import (
	"encoding/xml"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/lint"
)

// Suite is a JUnit test suite.
type Suite struct {
	Name  string `xml:"name,attr"`
	Cases []Case `xml:"testcase"`
}

// Case is a JUnit test case. It passed unless it has a Failure, an Error or is Skipped.
type Case struct {
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	File    string    `xml:"file,attr,omitempty"`
	Line    int       `xml:"line,attr,omitempty"`
	Seconds string    `xml:"time,attr,omitempty"`
	Failure *CaseNote `xml:"failure"`
	Error   *CaseNote `xml:"error"`
	Skipped *CaseNote `xml:"skipped"`
	Output  string    `xml:"system-out,omitempty"`
}

// CaseNote says why a case did not pass.
type CaseNote struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns an XML document of suites, each with its counts.
func JUnit(suites ...Suite) ([]byte, error) {
	type countedSuite struct {
		Suite
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	var document struct {
		XMLName xml.Name       `xml:"testsuites"`
		Suites  []countedSuite `xml:"testsuite"`
	}
	for _, suite := range suites {
		counted := countedSuite{Suite: suite, Tests: len(suite.Cases)}
		for _, c := range suite.Cases {
			switch {
			case c.Failure != nil:
				counted.Failures++
			case c.Error != nil:
				counted.Errors++
			case c.Skipped != nil:
				counted.Skipped++
			}
		}
		document.Suites = append(document.Suites, counted)
	}
	report, err := xml.MarshalIndent(document, "", "  ")
	return append([]byte(xml.Header), report...), err
}

// Suite returns a test case for each rule. What could not be judged is an error.
func (v Verdict) Suite() Suite {
	suite := Suite{Name: "mcploupe check " + text.Safe(v.Subject), Cases: v.junitCoverage()}
	for _, topic := range lint.Topics() {
		for _, rule := range topic.Rules {
			suite.Cases = append(suite.Cases, v.junitRule(topic.Title, rule))
		}
	}
	return suite
}

// junitCoverage returns a test case for each way in which the verdict does not cover all of its subject.
func (v Verdict) junitCoverage() (cases []Case) {
	if v.CutShort != "" {
		cause, _, _ := strings.Cut(v.CutShort, "\n")
		cases = append(cases, Case{Class: "Server", Name: "connect-and-list", Error: &CaseNote{Message: cause, Text: v.CutShort}})
	}
	for _, doubt := range v.doubts {
		if doubt.Rule == nil {
			cases = append(cases, Case{Class: "Unjudged", Name: string(doubt.Cause), Error: junitDoubt(doubt)})
		}
	}
	if v.omitted > 0 {
		cases = append(cases, Case{Class: "Unjudged", Name: "excerpt", Skipped: &CaseNote{Message: v.excerptNote()}})
	}
	return cases
}

func junitDoubt(doubt lint.Doubt) *CaseNote {
	return &CaseNote{string(Incomplete), string(doubt.Cause) + ": " + text.Safe(doubt.Detail), explainDoubt(doubt)}
}

func (v Verdict) junitRule(topic string, rule *session.Rule) Case {
	const shown = 100
	c := Case{Class: topic, Name: rule.ID}
	if slices.Contains(v.options.Ignore, rule.ID) {
		c.Skipped = &CaseNote{Message: "ignored"}
		return c
	}
	if index := slices.IndexFunc(v.groups, func(group session.FindingGroup) bool { return group.Rule == rule }); index >= 0 {
		group := v.groups[index]
		if v.fails(group) {
			c.Failure = &CaseNote{group.Severity.String(), text.Safe(group.Findings[0].Detail), explainGroup(group, shown)}
			return c
		}
		c.Output = explainGroup(group, shown)
	}
	if index := slices.IndexFunc(v.doubts, func(doubt lint.Doubt) bool { return doubt.Rule == rule }); index >= 0 {
		c.Error = junitDoubt(v.doubts[index])
	}
	return c
}
