package lint

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

// kinds is a set of JSON types.
type kinds uint8

const (
	aString kinds = 1 << iota
	anInteger
	aFraction
	aBoolean
	anObject
	anArray
	aNull

	aNumber  = anInteger | aFraction
	anything = aNull<<1 - 1
)

func kindOf(value protocol.JSON) kinds {
	if len(value) == 0 {
		return 0
	}
	switch value[0] {
	case '"':
		return aString
	case '{':
		return anObject
	case '[':
		return anArray
	case 't', 'f':
		return aBoolean
	case 'n':
		return aNull
	}
	if !value.PlainInteger() {
		if number, _ := value.Float(); number != math.Trunc(number) {
			return aFraction
		}
	}
	return anInteger
}

func (k kinds) String() string {
	if k&aFraction != 0 {
		k &^= anInteger
	}
	var names []string
	for bit, name := range []string{"a string", "an integer", "a number", "a boolean", "an object", "an array", "null"} {
		if k&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return either(names)
}

// shape is what a value must look like. Walking one reads the bytes in place and allocates nothing.
type shape struct {
	kinds kinds
	// values are the strings that are allowed, if not all are.
	values []string
	// bounds are the least and the most that a number may be.
	bounds []float64

	// members are an object's, at most maxMembers. required has a bit for each that must be there.
	members  []member
	required uint64
	// each is the shape of an array's items, or of the members that are not named. closed allows no such member.
	each   *shape
	closed bool
	// other is told of each member that is not named.
	other func(l *Linter, name, value protocol.JSON)

	// tag names the member whose value picks an object's shape among the variants, and
	// tagRule is broken by a value that picks none. A variant with no name is for no tag.
	tag      string
	variants []member
	tagRule  *session.Rule

	// rule is the one that the value and its parts break, if not the one of its parent.
	rule *session.Rule
	// then goes on to judge a value that has the shape.
	then func(*Linter, protocol.JSON)
}

const maxMembers = 64

type member struct {
	name     string
	shape    *shape
	required bool
}

// segment is a step on the way to a value: a whole pointer, a member's name or an index.
type segment struct {
	pointer string
	name    protocol.JSON
	index   int
}

func (l *Linter) pointer() string {
	var path string
	for _, step := range l.path {
		switch {
		case step.pointer != "":
			path += step.pointer
		case step.name != nil:
			path = schema.Pointer(path, step.name.Text())
		default:
			path += "/" + strconv.Itoa(step.index)
		}
	}
	return path
}

// label names the value in hand by its nearest member, as in "content" or "content[2]".
func (l *Linter) label() string {
	var indexes string
	for _, step := range slices.Backward(l.path) {
		switch {
		case step.pointer != "":
			names := schema.Segments(step.pointer)
			return brief(names[len(names)-1]) + indexes
		case step.name != nil:
			return brief(step.name.Text()) + indexes
		}
		indexes = "[" + strconv.Itoa(step.index) + "]" + indexes
	}
	return "the value"
}

// walkAt checks the value at a pointer, and reports whether it is free of findings.
func (l *Linter) walkAt(pointer string, s *shape, value protocol.JSON) bool {
	before := l.faults
	l.walk(segment{pointer: pointer}, s, value, messageShape)
	return l.faults == before
}

func (l *Linter) walk(step segment, s *shape, value protocol.JSON, rule *session.Rule) {
	l.path = append(l.path, step)
	l.match(s, value, rule)
	l.path = l.path[:len(l.path)-1]
}

func (l *Linter) match(s *shape, value protocol.JSON, rule *session.Rule) {
	if s.rule != nil {
		rule = s.rule
	}
	before, kind := l.faults, kindOf(value)
	switch {
	case kind&s.kinds == 0:
		l.mismatch(rule, s.kinds.String(), value, kind == aString && schema.StandsAlone(value.Text()) && masked(value))
		return
	case kind == aString && s.values != nil && !slices.ContainsFunc(s.values, value.Is):
		l.mismatch(rule, eitherQuoted(s.values), value, masked(value))
		return
	case kind&aNumber != 0 && s.bounds != nil:
		// A number that is too large for a float is infinite.
		if number, _ := value.Float(); number < s.bounds[0] {
			l.mismatch(rule, "at least "+strconv.FormatFloat(s.bounds[0], 'f', -1, 64), value, false)
		} else if number > s.bounds[1] {
			l.mismatch(rule, "at most "+strconv.FormatFloat(s.bounds[1], 'f', -1, 64), value, false)
		}
	case kind == anArray && s.each != nil:
		for index, item := range value.Items() {
			l.walk(segment{index: index}, s.each, item, rule)
		}
	case kind == anObject && s.tag != "":
		l.matchVariant(s, value, rule)
	case kind == anObject && (s.members != nil || s.each != nil || s.other != nil || s.closed):
		l.matchMembers(s, value, rule)
	}
	if s.then != nil && l.faults == before {
		s.then(l, value)
	}
}

func (l *Linter) mismatch(rule *session.Rule, expected string, value protocol.JSON, isMasked bool) {
	l.reportUnless(isMasked, rule, "", "%s must be %s, but is %s", l.label(), expected, describe(value))
}

func eitherQuoted(values []string) string {
	const mostShown = 8
	var quoted []string
	for _, value := range values[:min(len(values), mostShown)] {
		quoted = append(quoted, quote(value))
	}
	if len(values) > mostShown {
		quoted = append(quoted, "another listed value")
	}
	return either(quoted)
}

func (l *Linter) matchVariant(s *shape, object protocol.JSON, rule *session.Rule) {
	tag := object.Get(s.tag)
	for _, variant := range s.variants {
		if variant.name == "" && tag == nil || variant.name != "" && tag.Is(variant.name) {
			l.match(variant.shape, object, rule)
			return
		}
	}
	var names []string
	for _, variant := range s.variants {
		if variant.name != "" {
			names = append(names, variant.name)
		}
	}
	l.walk(segment{pointer: "/" + s.tag}, oneOf(names...), tag, cmp.Or(s.tagRule, rule))
}

func (l *Linter) matchMembers(s *shape, object protocol.JSON, rule *session.Rule) {
	var found uint64
	for name, value := range object.RawMembers() {
		switch index := s.find(name.TextBytes()); {
		case index >= 0:
			found |= 1 << index
			l.walk(segment{name: name}, s.members[index].shape, value, rule)
		case s.each != nil:
			l.walk(segment{name: name}, s.each, value, rule)
		case s.other != nil:
			s.other(l, name, value)
		case s.closed:
			l.reportUnless(masked(name), rule, schema.Pointer("", name.Text()), "%s has the member %s, which is not allowed", l.label(), quote(name.Text()))
		}
	}
	if s.required&^found == 0 {
		return
	}
	for index, m := range s.members {
		if m.required && found&(1<<index) == 0 {
			l.report(cmp.Or(m.shape.rule, rule), schema.Pointer("", m.name), "%s has no %s", l.label(), quote(m.name))
		}
	}
}

func (s *shape) find(name []byte) int {
	for index := range s.members {
		if s.members[index].name == string(name) {
			return index
		}
	}
	return -1
}

func of(k kinds) *shape { return &shape{kinds: k} }

func oneOf(values ...string) *shape { return &shape{kinds: aString, values: values} }

func between(k kinds, least, most float64) *shape {
	return &shape{kinds: k, bounds: []float64{least, most}}
}

func arrayOf(item *shape) *shape { return &shape{kinds: anArray, each: item} }

func mapOf(value *shape) *shape { return &shape{kinds: anObject, each: value} }

func object(members ...member) *shape { return of(anObject).with(members...) }

func union(tag string, rule *session.Rule, variants ...member) *shape {
	return &shape{kinds: anObject, tag: tag, tagRule: rule, variants: slices.DeleteFunc(variants, member.absent)}
}

func need(name string, s *shape) member { return member{name, s, true} }

func may(name string, s *shape) member { return member{name, s, false} }

// when keeps a member only if the condition holds.
func (m member) when(condition bool) member {
	if !condition {
		return member{}
	}
	return m
}

func (m member) absent() bool { return m.shape == nil }

// with returns an object's shape with further members.
func (s shape) with(members ...member) *shape {
	s.members = slices.DeleteFunc(slices.Concat(s.members, members), member.absent)
	for index, m := range s.members {
		if m.required {
			s.required |= 1 << index
		}
	}
	return &s
}

func (s shape) under(rule *session.Rule) *shape {
	s.rule = rule
	return &s
}

func (s shape) and(then func(*Linter, protocol.JSON)) *shape {
	s.then = then
	return &s
}

func (s shape) watching(other func(l *Linter, name, value protocol.JSON)) *shape {
	s.other = other
	return &s
}
