package cli

import (
	"encoding/xml"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/lint"
)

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

// junitCoverage returns a test case for each way in which the verdict does not cover all of its subject.
func (v verdict) junitCoverage() (cases []junitCase) {
	if v.cutShort != "" {
		cause, _, _ := strings.Cut(v.cutShort, "\n")
		cases = append(cases, junitCase{Class: "Server", Name: "connect-and-list", Error: &junitOutcome{Message: cause, Text: v.cutShort}})
	}
	for _, doubt := range v.doubts {
		if doubt.Rule == nil {
			cases = append(cases, junitCase{Class: "Unjudged", Name: string(doubt.Cause), Error: junitDoubt(doubt)})
		}
	}
	if v.omitted > 0 {
		cases = append(cases, junitCase{Class: "Unjudged", Name: "excerpt", Skipped: &junitOutcome{Message: v.excerptNote()}})
	}
	return cases
}

func junitDoubt(doubt lint.Doubt) *junitOutcome {
	return &junitOutcome{string(incomplete), string(doubt.Cause) + ": " + text.Safe(doubt.Detail), explainDoubt(doubt)}
}

func (v verdict) junitRule(topic string, rule *session.Rule) junitCase {
	const shown = 100
	c := junitCase{Class: topic, Name: rule.ID}
	if slices.Contains(v.ignore, rule.ID) {
		c.Skipped = &junitOutcome{Message: "ignored"}
		return c
	}
	if index := slices.IndexFunc(v.groups, func(group session.FindingGroup) bool { return group.Rule == rule }); index >= 0 {
		group := v.groups[index]
		if v.fails(group) {
			c.Failure = &junitOutcome{group.Severity.String(), text.Safe(group.Findings[0].Detail), explainGroup(group, shown)}
			return c
		}
		c.Output = explainGroup(group, shown)
	}
	if index := slices.IndexFunc(v.doubts, func(doubt lint.Doubt) bool { return doubt.Rule == rule }); index >= 0 {
		c.Error = junitDoubt(v.doubts[index])
	}
	return c
}

// junitXML has a test case for each rule. What could not be judged is an error.
func (v verdict) junitXML() ([]byte, error) {
	suite := junitSuite{Name: "mcploupe check " + text.Safe(v.subject), Cases: v.junitCoverage()}
	for _, topic := range lint.Topics() {
		for _, rule := range topic.Rules {
			suite.Cases = append(suite.Cases, v.junitRule(topic.Title, rule))
		}
	}
	for _, c := range suite.Cases {
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	suite.Tests = len(suite.Cases)
	report, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return append([]byte(xml.Header), report...), err
}
