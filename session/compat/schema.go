package compat

import (
	"cmp"
	"fmt"
	"slices"

	"mcploupe/protocol"
)

// role says what a schema describes, and so which of its two versions must take all the values of the other.
type role uint8

const (
	// An input must take all that it took.
	input role = iota
	// An output must give only what it could give.
	output
	// An exact comparison asks only whether one schema takes every value of another.
	exact
)

// mostNotes is how many are kept for one place in a schema and all below it.
const mostNotes = 100

// comparison finds the values that a narrow schema takes and a wide one does not.
// For an input the narrow one is the old one, and for an output the new one.
type comparison struct {
	*work
	role  role
	found memo[[2]string, []Note]
	depth int
	// exact is nil in a comparison that is exact itself.
	exact *comparison
}

// compareSchemas says how a change to a schema affects callers. The paths are relative to its root.
func compareSchemas(before, after protocol.JSON, r role) []Note {
	if sameValue(before, after) {
		return nil
	}
	w := &work{steps: baseSteps + stepsPerByte*(len(before)+len(after))}
	narrow, errBefore := w.read(before)
	wide, errAfter := w.read(after)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return []Note{unjudged("cannot be compared: %v", err)}
	}
	if r == output {
		narrow, wide = wide, narrow
	}
	c := &comparison{work: w, role: r, exact: &comparison{work: w, role: exact}}
	return c.compare(allOf{narrow}, allOf{wide})
}

func unjudged(format string, values ...any) Note {
	return Note{Effect: Unjudged, Text: fmt.Sprintf(format, values...)}
}

// breaks returns a note in the words for an input, or in those for an output.
func (c *comparison) breaks(ofInput, ofOutput string, values ...any) Note {
	if c.role == output {
		ofInput = ofOutput
	}
	return Note{Effect: Breaking, Text: fmt.Sprintf(ofInput, values...)}
}

// under returns notes as seen from one step further out.
func under(step string, notes ...Note) []Note {
	moved := slices.Clone(notes)
	for i := range moved {
		moved[i].Path = step + moved[i].Path
	}
	return moved
}

// doubted returns notes with none that is called breaking.
func doubted(notes []Note, why string) []Note {
	notes = slices.Clone(notes)
	for i, note := range notes {
		if note.Effect == Breaking {
			notes[i].Effect, notes[i].Text = Unjudged, note.Text+", "+why
		}
	}
	return notes
}

// tidy puts the worst first, and drops repeats and those past the limit.
func tidy(notes []Note) []Note {
	seen := map[Note]bool{}
	notes = slices.DeleteFunc(notes, func(note Note) bool {
		repeated := seen[note]
		seen[note] = true
		return repeated
	})
	slices.SortStableFunc(notes, func(a, b Note) int { return cmp.Compare(b.Effect, a.Effect) })
	return notes[:min(len(notes), mostNotes)]
}

func (c *comparison) compare(narrow, wide allOf) []Note {
	if len(wide) == 0 || c.sameList(narrow, wide) {
		return nil
	}
	if c.depth > maxDepth || !c.spend(1) {
		return []Note{unjudged(tooComplex)}
	}
	return c.found.answer([2]string{narrow.key(), wide.key()}, func() ([]Note, bool) {
		c.depth++
		notes := tidy(c.compareShapes(c.shapes(narrow), c.shapes(wide)))
		c.depth--
		return notes, worst(notes) == Safe
	})
}

// losses are the kinds and values that the wide schema has no place for.
type losses struct {
	kinds  kind
	values []value
}

func (c *comparison) compareShapes(narrow, wide []*shape) (notes []Note) {
	var lost losses
	objects := 0
	for _, a := range narrow {
		if a.kinds == objectKind {
			objects++
		}
	}
	for _, a := range narrow {
		own, lostBefore := []Note(nil), lost
		for k := kind(1); k < anyKind; k <<= 1 {
			if !c.isEmpty(a, k, 1) {
				own = append(own, c.compareKind(a, k, wide, objects > 1, &lost)...)
			}
		}
		// What could not be read may be just what refused those values.
		if unread := c.unreadRule(a, wide); unread != nil && (worst(own) == Breaking || lost.kinds != lostBefore.kinds) {
			own, lost = []Note{unjudged("%s", unread.unread)}, lostBefore
		}
		notes = append(notes, own...)
	}
	// OpenAPI's nullable is no part of JSON Schema, but servers that have it go by it.
	isNullable := func(s *shape) bool { return s.isSet("nullable") }
	if slices.ContainsFunc(narrow, isNullable) && !slices.ContainsFunc(wide, isNullable) && c.anyAccepts(wide, newValue(protocol.Null()), nil, 0) == no {
		lost.kinds |= nullKind
	}
	return append(c.describeLosses(lost, narrow, wide), notes...)
}

// unreadRule returns a rule of a shape that could not be read, and that none of some others has.
func (c *comparison) unreadRule(s *shape, others []*shape) *rule {
	for _, r := range s.rules {
		if r.unread != "" && !slices.ContainsFunc(others, func(other *shape) bool { return c.hasRule(other, r) }) {
			return new(r)
		}
	}
	return nil
}

func (c *comparison) describeLosses(lost losses, narrow, wide []*shape) []Note {
	words := append(lost.kinds.words(), spelled(lost.values)...)
	switch {
	case len(words) == 0:
		return nil
	case len(wide) == 0:
		return []Note{c.breaks("is no longer allowed", "may now be present")}
	case lost.kinds == 0 || !slices.ContainsFunc(narrow, func(a *shape) bool { return a.kinds == anyKind && a.options == nil }) &&
		!slices.ContainsFunc(wide, func(b *shape) bool { return b.options != nil && b.kinds&lost.kinds != 0 }):
		return []Note{c.breaks("no longer takes %s", "may now be %s", either(words))}
	}
	var kinds kind
	options := &valueSet{}
	for _, b := range wide {
		if b.options == nil {
			kinds |= b.kinds
			continue
		}
		for _, v := range b.options.values {
			options.add(v)
		}
	}
	return []Note{c.breaks("now takes only %s", "is no longer only %s", either(append(spelled(options.values), kinds.words()...)))}
}

// compareKind checks the values of one kind that a shape has. inUnion says that it is one of several for objects.
func (c *comparison) compareKind(a *shape, k kind, wide []*shape, inUnion bool, lost *losses) []Note {
	if options := a.options; options != nil || k&(booleanKind|nullKind) != 0 {
		refused, notes := c.compareValues(a, k, cmp.Or(options, constants), wide)
		if options == nil && (len(refused) == 2 || len(refused) == 1 && k == nullKind) {
			lost.kinds |= k
		} else {
			lost.values = append(lost.values, refused...)
		}
		return notes
	}
	if few := fewIntegers(a, k); few != nil {
		if refused, notes := c.compareValues(a, k, few, wide); refused == nil && notes == nil {
			return nil
		}
	}
	var candidates []*shape
	for _, b := range wide {
		if b.kinds&k != 0 && b.options == nil {
			candidates = append(candidates, b)
		}
	}
	if len(candidates) == 0 {
		lost.kinds |= k
		return nil
	}
	return c.compareBranches(a, k, candidates, inUnion)
}

// compareValues returns those of a shape's values that are refused, and a note if some may be.
func (c *comparison) compareValues(a *shape, k kind, values *valueSet, wide []*shape) (refused []value, notes []Note) {
	var doubtful []value
	for _, v := range values.values {
		if v.kind&k == 0 {
			continue
		}
		switch before, now := c.accepts(a, v, a, 0), c.anyAccepts(wide, v, a, 0); {
		case before == no || now == yes:
		case before == yes && now == no:
			refused = append(refused, v)
		default:
			doubtful = append(doubtful, v)
		}
	}
	if doubtful == nil {
		return refused, nil
	}
	for _, b := range wide {
		if b.kinds&k != 0 {
			notes = append(notes, c.compareRules(a, b, k)...)
		}
	}
	if notes == nil {
		notes = []Note{unjudged("has rules that could not be tried on %s", either(spelled(doubtful)))}
	}
	return refused, doubted(notes, "which its values may fit")
}

// fewIntegers lists the integers of a shape that has few.
func fewIntegers(s *shape, k kind) *valueSet {
	const most = 64
	if k != integerKind {
		return nil
	}
	least, greatest := s.bound(k, lower).limit, s.bound(k, upper).limit
	if least == nil || greatest == nil || least.Num().BitLen() > 60 || greatest.Num().BitLen() > 60 {
		return nil
	}
	from, to := least.Num().Int64(), greatest.Num().Int64()
	if to-from >= most {
		return nil
	}
	set := &valueSet{}
	for n := from; n <= to; n++ {
		set.add(newValue(protocol.Int(n)))
	}
	return set
}
