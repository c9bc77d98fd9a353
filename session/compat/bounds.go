package compat

import (
	"math/big"
)

// direction is 1 for a lower bound and -1 for an upper one, so that a tighter bound is a greater one.
type direction int

const lower, upper direction = 1, -1

// bound limits a number, or the size of a string, array or object. The zero bound is no limit.
type bound struct {
	limit     *big.Rat
	exclusive bool
	// words are as the schema has it, as in "minimum 1". They are empty for a bound that is only implied.
	words string
}

var boundKeywords = map[kind]map[direction][]string{
	stringKind:   {lower: {"minLength"}, upper: {"maxLength"}},
	arrayKind:    {lower: {"minItems"}, upper: {"maxItems"}},
	objectKind:   {lower: {"minProperties"}, upper: {"maxProperties"}},
	integerKind:  {lower: {"minimum", "exclusiveMinimum"}, upper: {"maximum", "exclusiveMaximum"}},
	fractionKind: {lower: {"minimum", "exclusiveMinimum"}, upper: {"maximum", "exclusiveMaximum"}},
}

func exactly(size int) bound { return bound{limit: big.NewRat(int64(size), 1)} }

// tighter reports whether b refuses something that other allows.
func (b bound) tighter(other bound, d direction) bool {
	if b.limit == nil || other.limit == nil {
		return b.limit != nil
	}
	order := b.limit.Cmp(other.limit) * int(d)
	return order > 0 || order == 0 && b.exclusive && !other.exclusive
}

// whole returns the inclusive bound that allows the same integers.
func (b bound) whole(d direction) bound {
	limit := new(big.Int).Div(b.limit.Num(), b.limit.Denom())
	if b.limit.IsInt() && b.exclusive || !b.limit.IsInt() && d == lower {
		limit.Add(limit, big.NewInt(int64(d)))
	}
	return bound{limit: new(big.Rat).SetInt(limit), words: b.words}
}

// bound returns the tightest that a shape states for values of one kind.
func (s *shape) bound(k kind, d direction) (tightest bound) {
	for _, part := range s.parts {
		if part.numbers == nil {
			continue
		}
		for i, keyword := range boundKeywords[k][d] {
			b := bound{limit: part.numbers[keyword], exclusive: i == 1}
			if b.limit == nil {
				continue
			}
			b.words = keyword + " " + string(part.data[keyword])
			if k == fractionKind {
				b.exclusive = b.exclusive || b.limit.IsInt()
			} else {
				b = b.whole(d)
			}
			if b.tighter(tightest, d) {
				tightest = b
			}
		}
	}
	return tightest
}

// impliedBound also counts what follows from a shape's other keywords.
func (s *shape) impliedBound(k kind, d direction) bound {
	var implied bound
	switch {
	case k&numberKind != 0:
	case d == lower && k == objectKind:
		implied = exactly(len(s.members().required))
	case d == lower:
		implied = exactly(0)
	case k == arrayKind && isNever(s.item(s.tupleLength())):
		implied = exactly(s.tupleLength())
	case k == objectKind && s.isClosed():
		implied = exactly(len(s.members().names))
	}
	if stated := s.bound(k, d); !implied.tighter(stated, d) {
		return stated
	}
	return implied
}

func isNever(all allOf) bool {
	for _, n := range all {
		if n.kinds == 0 {
			return true
		}
	}
	return false
}

// isClosed reports whether an object can have only the members that are named.
func (s *shape) isClosed() bool {
	return isNever(s.each("additionalProperties")) && !s.has("patternProperties")
}

// hasRoom reports whether a shape's bounds leave any value of a kind.
func (s *shape) hasRoom(k kind) bool {
	least, most := s.impliedBound(k, lower), s.impliedBound(k, upper)
	if least.limit == nil || most.limit == nil {
		return true
	}
	order := least.limit.Cmp(most.limit)
	return order < 0 || order == 0 && !least.exclusive && !most.exclusive
}

// alwaysMultiple reports whether each number of a kind that a shape allows is a multiple of step.
func (s *shape) alwaysMultiple(k kind, step *big.Rat) bool {
	for _, part := range s.parts {
		if own := part.numbers["multipleOf"]; own != nil && isMultiple(own, step) {
			return true
		}
	}
	return k == integerKind && isMultiple(big.NewRat(1, 1), step)
}

func isMultiple(number, step *big.Rat) bool { return new(big.Rat).Quo(number, step).IsInt() }
