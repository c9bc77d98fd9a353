package carry

import (
	"bytes"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// explainer finds the reasons for the differences of one reading. The carrier is locked.
type explainer struct {
	*Comparison
	repeatable bool
	// after and before hold each distinctive value's counterpart, since a value has only one.
	after, before map[string]string
	// explained holds the pairs that were found to be ids, and idPaths the paths, without indexes, of the carried ones.
	explained map[[2]string]Reason
	idPaths   map[string]bool
	// originals holds the recorded value of each known counterpart, once it is needed.
	originals map[string]string
}

func newExplainer(m *Comparison, repeatable bool) *explainer {
	return &explainer{
		Comparison: m, repeatable: repeatable,
		after: map[string]string{}, before: map[string]string{}, explained: map[[2]string]Reason{}, idPaths: map[string]bool{},
	}
}

// explain goes over the places three times, since a value's other places, and those of its like, follow from the first.
func (e *explainer) explain(found reading) {
	for _, reason := range []func(change, *place, setting) Reason{e.byEvidence, e.byKind, e.byEcho} {
		for _, c := range found {
			for i := range c.places {
				if p := &c.places[i]; p.paired && p.reason == "" {
					p.reason = reason(c, p, e.carrier.setting(p.name, c.Names, e.recorded.Subject))
				}
			}
		}
	}
	for _, c := range found {
		if c.Kind == diff.Changed && c.Before.IsArray() && c.After.IsArray() && e.sortedByID(c.Before.List(), c.After.List()) {
			c.places[0].reason = Sorted
		}
	}
}

// byEvidence explains what the clock, the client's later calls or the known secrets account for.
func (e *explainer) byEvidence(c change, p *place, at setting) Reason {
	if i := slices.IndexFunc(e.sourcesOf[p.was], func(s *Source) bool { return StandsOut(p.was) || s.setting == at }); i >= 0 && e.isFresh(p, at) {
		p.source = e.sourcesOf[p.was][i]
	}
	switch {
	case secrets.Masked(p.was):
		return e.masked(c, p)
	case readsClock(p.was, p.is, e.rules.Then, e.rules.Now):
		return Clock
	case p.source == nil || !sameKind(p.was, p.is) && !randomThroughout(p.was, p.is) || e.mayBeData(p, at):
		return ""
	}
	e.idPaths[anyItem(c.Path)] = true
	return e.pair(p, Carried)
}

// mayBeData reports whether a value that the client passed on is as likely to be data that has changed as a new id.
func (e *explainer) mayBeData(p *place, at setting) bool {
	named, reads := e.isNamedID(p.was, at), e.repeatable || at.subject.reads
	switch {
	case only(p.was, isLetter) && !StandsOut(p.was) && !strings.ContainsFunc(p.is, isDigit):
		return e.repeatable || !named && (!at.subject.makes || len(p.was) != len(p.is))
	case named:
		return false
	case isNumber(p.was):
		return isShortNumber(p.was) && (at.subject.measure && !at.subject.makes || reads && p.group == "")
	}
	return (reads || !at.subject.makes && strings.ContainsAny(p.was, "._@")) && readsAsWords(p.was) && readsAsWords(p.is)
}

// isNamedID reports whether either side calls a value an id.
func (e *explainer) isNamedID(value string, at setting) bool {
	return at.name.id || slices.ContainsFunc(e.carrier.uses[value], func(u use) bool { return u.setting.name.id })
}

// byKind explains an id that the client did not use: where the call cannot be repeated, or beside one that it did use.
func (e *explainer) byKind(c change, p *place, at setting) Reason {
	besideCarried := p.group != "" && e.idPaths[anyItem(c.Path)]
	if e.explained[[2]string{p.was, p.is}] != "" || e.repeatable && !besideCarried || secrets.Masked(p.was) {
		return ""
	}
	if !sameKind(p.was, p.is) || !looksGenerated(p.was, p.is, at.name) || !e.isFresh(p, at) {
		return ""
	}
	return e.pair(p, FreshID)
}

// byEcho explains another place of a pair that is known.
func (e *explainer) byEcho(_ change, p *place, at setting) Reason {
	pair := [2]string{p.was, p.is}
	if at.name.measure && !StandsOut(p.was) {
		return ""
	}
	if reason := e.explained[pair]; reason != "" {
		return reason
	}
	return e.carrier.replacedPlain[pair]
}

func (e *explainer) pair(p *place, reason Reason) Reason {
	e.explained[[2]string{p.was, p.is}] = reason
	e.after[p.was], e.before[p.is] = p.is, p.was
	return reason
}

// isFresh reports whether each of two values is new to its own session, and absent from the other outcome.
func (e *explainer) isFresh(p *place, at setting) bool {
	c := e.carrier
	sameName := func(other setting) bool { return other.name == at.name && other.parent == at.parent }
	if StandsOut(p.was) {
		after, hasAfter := e.after[p.was]
		before, hasBefore := e.before[p.is]
		// A value that the recorded outcome lacks was put there as a known counterpart.
		if hasAfter && after != p.is || hasBefore && before != p.was || !e.inRecorded.has(p.was, at) {
			return false
		}
	}
	return c.isNew(p.was, at, e.recorded.At) && !c.live.has(p.is, at) &&
		!e.inLive.hasWhere(p.was, sameName) && !e.inRecorded.hasWhere(p.is, sameName)
}

// masked explains a word in the place of one that has a placeholder.
func (e *explainer) masked(c change, p *place) Reason {
	var around text.Pattern
	done, number := 0, false
	for placeholder := range secrets.Places([]byte(p.was)) {
		around, done = append(around, p.was[done:placeholder.Start]), placeholder.End
		number = placeholder.Spelling == secrets.NumberSpelling
	}
	around = append(around, p.was[done:])
	alone := len(around) == 2 && around[0]+around[1] == ""
	// Some secrets are masked only under their names.
	member := func(word string) []byte { return protocol.Object(protocol.M(p.name, protocol.String(word))) }
	maskedAlike := bytes.Equal(e.rules.Secrets.Mask(member(p.is)), member(p.was))
	switch {
	case !maskedAlike && (!around.Matches(p.is) || isBlank(p.is) || number != (c.After.Kind() == protocol.NumberKind)):
		return ""
	case !maskedAlike && alone && !isNumber(p.is) && secrets.Plain(p.is):
		return "" // What is plainly harmless would not have been masked.
	case p.source != nil:
		return e.pair(p, Carried)
	case maskedAlike:
		return Secret
	}
	return Hidden
}
