package carry

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings/redact"
	"mcploupe/session/diff"
)

// Pass is a difference that was let pass. Its text is untrusted.
type Pass struct {
	Path, Before, After string
	Reason              Reason
}

// String returns a line for people.
func (p Pass) String() string {
	const longest = 60
	line := p.Path + " (" + string(p.Reason) + ")"
	if p.Before+p.After == "" {
		return line
	}
	return line + ": " + text.Clip(cmp.Or(p.Before, "nothing"), longest) + ", now " + text.Clip(cmp.Or(p.After, "nothing"), longest)
}

// Report is a comparison as it is shown, with secrets masked.
type Report struct {
	// Changes are the differences that nothing explains. Their earlier values have the live ids that were known already.
	Changes []diff.Change
	Passed  []Pass
}

// PassedLines returns a line for each of the first differences that were let pass, and one that counts the rest.
func (r Report) PassedLines(most int) (lines []string) {
	for _, pass := range r.Passed[:min(len(r.Passed), most)] {
		lead := "let pass "
		if pass.Reason == Hidden {
			lead = "not compared "
		}
		lines = append(lines, lead+pass.String())
	}
	if more := len(r.Passed) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("let pass %d more, which replay --json lists", more))
	}
	return lines
}

// Report returns what differs, and what was let pass.
func (m *Comparison) Report() (report Report) {
	if len(m.readings) == 0 {
		return report
	}
	show := m.newMasker()
	report.Passed = m.knownPasses(show)
	for _, c := range m.best() {
		if c.Ignored {
			continue
		}
		masked := show.change(c.Change)
		if c.differs() {
			report.Changes = append(report.Changes, masked)
			continue
		}
		if !hasText(c.Change) {
			report.Passed = append(report.Passed, Pass{masked.Path, string(masked.Before.Compact()), string(masked.After.Compact()), c.places[0].reason})
			continue
		}
		pass := passesWithin(c.Change, masked)
		for _, p := range c.places {
			report.Passed = append(report.Passed, pass(p.was, p.is, p.reason))
		}
	}
	report.Passed = slices.Compact(report.Passed)
	return report
}

// Exact returns every difference from the recording that is not ignored, whatever explains it.
func (m *Comparison) Exact() (report Report) {
	if len(m.readings) == 0 {
		return report
	}
	show := m.newMasker()
	for _, c := range diff.Compare(m.recorded.Body, m.live, m.rules.Ignore...) {
		report.Changes = append(report.Changes, show.change(c))
	}
	return report
}

// knownPasses lists the places where the live outcome has, as expected, a value whose counterpart was known already.
func (m *Comparison) knownPasses(show masker) (passed []Pass) {
	differing := map[string]bool{}
	for _, c := range m.best() {
		differing[c.Path] = c.differs()
	}
	m.carrier.mu.Lock()
	defer m.carrier.mu.Unlock()
	for _, c := range (diff.Options{Ignore: m.rules.Ignore, InOrder: true}).Compare(m.recorded.Body, m.expected) {
		switch {
		case differing[c.Path]:
		case hasText(c):
			before, after, pass := c.Before.Display(), c.After.Display(), passesWithin(c, show.change(c))
			isKnown := func(word string) bool { return m.carrier.replaced[word].value != "" }
			for _, r := range align(before, after, "", isKnown) {
				passed = append(passed, pass(r.before.in(before), r.after.in(after), m.carrier.replaced[r.before.in(before)].reason))
			}
		case c.Kind == diff.Added: // An id is the name of a member.
			passed = append(passed, Pass{Path: show.change(c).Path, Reason: Carried})
		}
	}
	return passed
}

// passesWithin returns the function that shows two words of a change. It does so only
// if masking has left them, since a part of a secret is not known as one.
func passesWithin(c, masked diff.Change) func(was, is string, reason Reason) Pass {
	const withheld = "(masked)"
	shown := func(whole, masked protocol.JSON) func(string) string {
		if bytes.Equal(whole, masked) {
			return func(word string) string { return word }
		}
		left, said := map[string]string{}, masked.Display()
		for v := range values(said, "") {
			left[v.in(said)] = v.in(said)
		}
		return func(word string) string { return cmp.Or(left[word], withheld) }
	}
	before, after := shown(c.Before, masked.Before), shown(c.After, masked.After)
	return func(was, is string, reason Reason) Pass {
		if secrets.Masked(was) {
			return Pass{masked.Path, was, withheld, reason}
		}
		return Pass{masked.Path, before(was), after(is), reason}
	}
}

// masker holds the sets of secrets that are masked in what is shown.
type masker []*secrets.Set

func (m *Comparison) newMasker() masker {
	if !secrets.Masked(m.recorded.Body) && !slices.ContainsFunc(m.sources, isCredential) {
		return masker{m.rules.Secrets}
	}
	// Where the recorded server handed out a secret, so will this one.
	redactor := redact.Knowing(nil)
	redactor.Learn(protocol.Frame{From: protocol.Server, Data: m.recorded.Body})
	redactor.Learn(protocol.Frame{From: protocol.Server, Data: m.live})
	return masker{m.rules.Secrets, redactor.Secrets()}
}

func isCredential(source *Source) bool { return secrets.Judge(source.Name) == secrets.Certain }

func (sets masker) change(c diff.Change) diff.Change {
	for _, set := range sets {
		c.Path = set.MaskText(c.Path)
	}
	return c.Map(func(value protocol.JSON) protocol.JSON {
		// Some secrets are masked only under their names.
		member := protocol.Object(protocol.M(c.Member, value))
		for _, set := range sets {
			member = set.Mask(member)
		}
		for _, masked := range member.RawMembers() {
			value = masked
		}
		return value
	})
}
