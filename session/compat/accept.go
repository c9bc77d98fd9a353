package compat

import (
	"math/big"
	"slices"
	"unicode/utf8"

	"mcploupe/protocol"
)

// answer is ordered so that min is "and", and max is "or".
type answer uint8

const (
	no answer = iota
	maybe
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// constants are all the values of the kinds that have few.
var constants = newValueSet(protocol.Bool(true), protocol.Bool(false), protocol.Null())

// anyAccepts says whether a value has one of some shapes. It is known to keep the rules of given, which may be nil.
func (w *work) anyAccepts(shapes []*shape, v value, given *shape, depth int) answer {
	best := no
	for _, s := range shapes {
		if best < yes {
			best = max(best, w.accepts(s, v, given, depth))
		}
	}
	return best
}

func (w *work) accepts(s *shape, v value, given *shape, depth int) answer {
	switch {
	case v.kind&s.kinds == 0 || !s.options.has(v):
		return no
	case v.kind == numberKind || depth > maxDepth || !w.spend(1):
		return maybe
	}
	result := w.acceptsContent(s, v, depth)
	for _, r := range s.rules {
		if r.kinds&v.kind != 0 && !w.hasRule(given, r) {
			result = min(result, maybe)
		}
	}
	for _, other := range s.excluded() {
		if result > no {
			result = min(result, yes-w.anyAccepts(w.shapes(allOf{other}), v, given, depth+1))
		}
	}
	return result
}

func (w *work) acceptsContent(s *shape, v value, depth int) answer {
	result, size := yes, 0
	inner := func(all allOf, raw protocol.JSON) {
		result = min(result, w.anyAccepts(w.shapes(all), newValue(raw), nil, depth+1))
	}
	switch v.kind {
	case stringKind:
		size = utf8.RuneCountInString(v.raw.Text())
		for _, pattern := range s.texts("pattern") {
			result = min(result, w.matches(pattern, v.raw.Text()))
		}
	case arrayKind:
		for index, item := range v.raw.Items() {
			inner(s.item(index), item)
			size++
		}
		result = min(result, answerOf(!s.isSet("uniqueItems") || len(newValueSet(v.raw.List()...).values) == size))
	case objectKind:
		for name, member := range v.raw.Members() {
			inner(w.member(s, name), member)
			inner(s.each("propertyNames"), protocol.String(name))
			size++
		}
		result = min(result, answerOf(!slices.ContainsFunc(s.members().required, func(name string) bool { return v.raw.Get(name) == nil })))
	}
	measure := exactly(size)
	if v.kind&numberKind != 0 {
		measure.limit = numberOf(v.raw)
		for _, part := range s.parts {
			if step := part.numbers["multipleOf"]; step != nil && !isMultiple(measure.limit, step) {
				return no
			}
		}
	}
	return min(result, answerOf(!s.bound(v.kind, lower).tighter(measure, lower) && !s.bound(v.kind, upper).tighter(measure, upper)))
}

// isEmpty reports whether a shape certainly has no value of one kind. It looks so many levels into required members.
func (w *work) isEmpty(s *shape, k kind, levels int) bool {
	switch {
	case s.kinds&k == 0 || !s.hasRoom(k) || k == fractionKind && s.alwaysMultiple(k, big.NewRat(1, 1)):
		return true
	case !w.spend(1):
		return false
	case s.options != nil:
		return !slices.ContainsFunc(s.options.values, func(v value) bool { return v.kind&k != 0 && w.accepts(s, v, nil, 0) != no })
	case k == objectKind && levels > 0:
		return slices.ContainsFunc(s.members().required, func(name string) bool { return w.hasNoValue(w.member(s, name), levels-1) })
	case k == arrayKind && levels > 0:
		least := s.bound(k, lower)
		for index := 0; index <= s.tupleLength() && least.tighter(exactly(index), lower); index++ {
			if w.hasNoValue(s.item(index), levels-1) {
				return true
			}
		}
	}
	return false
}

func (w *work) hasNoValue(all allOf, levels int) bool {
	for _, s := range w.shapes(all) {
		for k := kind(1); k < anyKind; k <<= 1 {
			if !w.isEmpty(s, k, levels) {
				return false
			}
		}
	}
	return true
}

// disjoint reports whether certainly no value of one kind has both shapes.
func (w *work) disjoint(a, b *shape, k kind) bool {
	const levels = 3
	if b.kinds&k == 0 {
		return true
	}
	if k == objectKind && slices.ContainsFunc(w.tags(a), func(t tag) bool { return w.rulesOut(t, b) }) {
		return true
	}
	return w.isEmpty(a.and(b), k, levels)
}

// rulesOut reports whether a shape has a tag of the same name, with no value in common.
func (w *work) rulesOut(t tag, s *shape) bool {
	return slices.ContainsFunc(w.tags(s), func(own tag) bool {
		return w.spend(1) && own.name == t.name && !slices.ContainsFunc(t.values.values, own.values.has)
	})
}
