package lint

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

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

// Shape is what a value must look like. Walking one reads the bytes in place and allocates nothing.
type Shape struct {
	kinds kinds
	// values are the strings that are allowed, if not all are.
	values []string
	// bounds are the least and the most that a number may be.
	bounds []float64

	// members are an object's, at most maxMembers. required has a bit for each that must be there.
	members  []Member
	required uint64
	// each is the shape of an array's items, or of the members that are not named. closed allows no such member.
	each   *Shape
	closed bool
	// other is told of each member that is not named.
	other func(l *Linter, name, value protocol.JSON)

	// tag names the member whose value picks an object's shape among the variants, and
	// tagRule is broken by a value that picks none. A variant with no name is for no tag.
	tag      string
	variants []Member
	tagRule  *session.Rule

	// rule is the one that the value and its parts break, if not the one of its parent.
	rule *session.Rule
	// then goes on to judge a value that has the shape.
	then func(*Linter, protocol.JSON)
	// format is like then, but what it finds leaves the value fit to be judged further.
	format func(*Linter, protocol.JSON)
	// page is the section of the specification's schema that defines the value, if it has one to itself.
	page string
}

const maxMembers = 64

// Member is a member of an object's Shape.
type Member struct {
	name     string
	shape    *Shape
	required bool
}

// segment is a step on the way to a value: a whole pointer, a member's name or an index.
type segment struct {
	pointer string
	name    protocol.JSON
	index   int
	// shape is the one that the value is held to, if any.
	shape *Shape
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

// label names the value being judged by its nearest member, as in "content" or "content[2]".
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

// definitionPage returns the section of the specification's schema for the nearest value that has one, or "".
func (l *Linter) definitionPage() string {
	for _, step := range slices.Backward(l.path) {
		if step.shape != nil && step.shape.page != "" {
			return step.shape.page
		}
	}
	return ""
}

// schemaPage is definitionPage, with the section of the message's method to fall back on.
func (l *Linter) schemaPage() string {
	if page := l.definitionPage(); page != "" {
		return page
	}
	switch method := l.Update.Method; {
	case l.grammar.methods[method] == nil || l.grammar.methods[method].senders == 0:
		return ""
	case l.Revision.Modern() && strings.Contains(method, "tasks"):
		return "/seps/2663-tasks-extension#specification"
	default:
		return "schema#" + url.PathEscape(strings.ToLower(method))
	}
}

// walkAt checks the value at a pointer, and reports whether it is free of findings.
func (l *Linter) walkAt(pointer string, s *Shape, value protocol.JSON) bool {
	before := l.faults
	l.walk(segment{pointer: pointer}, s, value, messageShape)
	return l.faults == before
}

// JudgeErrorObject judges a JSON-RPC error that came other than as a reply.
func (l *Linter) JudgeErrorObject(path string, rule *session.Rule, failure protocol.JSON) {
	l.walkAt(path, l.grammar.failure.Under(rule), failure)
}

func (l *Linter) walk(step segment, s *Shape, value protocol.JSON, rule *session.Rule) {
	step.shape = s
	l.path = append(l.path, step)
	l.match(s, value, rule)
	l.path = l.path[:len(l.path)-1]
}

func (l *Linter) match(s *Shape, value protocol.JSON, rule *session.Rule) {
	if s.rule != nil {
		rule = s.rule
	}
	before, kind := l.faults, kindOf(value)
	switch {
	case kind&s.kinds == 0:
		l.Mismatch(rule, s.kinds.String(), value, kind == aString && schema.StandsAlone(value.Text()) && Masked(value))
		return
	case kind == aString && s.values != nil && !slices.ContainsFunc(s.values, value.Is):
		l.Mismatch(rule, eitherQuoted(s.values), value, Masked(value))
		return
	case kind&aNumber != 0 && s.bounds != nil:
		// A number that is too large for a float is infinite.
		if number, _ := value.Float(); number < s.bounds[0] {
			l.Mismatch(rule, "at least "+strconv.FormatFloat(s.bounds[0], 'f', -1, 64), value, false)
		} else if number > s.bounds[1] {
			l.Mismatch(rule, "at most "+strconv.FormatFloat(s.bounds[1], 'f', -1, 64), value, false)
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
	if s.format != nil && l.faults == before {
		s.format(l, value)
		l.faults = before
	}
	if s.then != nil && l.faults == before {
		s.then(l, value)
	}
}

// Mismatch reports that the value being walked is not what was expected.
func (l *Linter) Mismatch(rule *session.Rule, expected string, value protocol.JSON, isMasked bool) {
	l.ReportUnless(isMasked, rule, "", "%s must be %s, but is %s", l.label(), expected, Describe(value))
}

func eitherQuoted(values []string) string {
	const mostShown = 8
	var quoted []string
	for _, value := range values[:min(len(values), mostShown)] {
		quoted = append(quoted, Quote(value))
	}
	if len(values) > mostShown {
		quoted = append(quoted, "another listed value")
	}
	return either(quoted)
}

func (l *Linter) matchVariant(s *Shape, object protocol.JSON, rule *session.Rule) {
	tag := object.Get(s.tag)
	for _, variant := range s.variants {
		if variant.name == "" && tag == nil || variant.name != "" && tag.Is(variant.name) {
			l.path[len(l.path)-1].shape = variant.shape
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
	l.walk(segment{pointer: "/" + s.tag}, OneOf(names...), tag, cmp.Or(s.tagRule, rule))
}

func (l *Linter) matchMembers(s *Shape, object protocol.JSON, rule *session.Rule) {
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
			l.ReportUnless(Masked(name), rule, schema.Pointer("", name.Text()), "%s has the member %s, which is not allowed", l.label(), Quote(name.Text()))
		}
	}
	if s.required&^found == 0 {
		return
	}
	for index, m := range s.members {
		if m.required && found&(1<<index) == 0 {
			l.Report(cmp.Or(m.shape.rule, rule), schema.Pointer("", m.name), "%s has no %s", l.label(), Quote(m.name))
		}
	}
}

func (s *Shape) find(name []byte) int {
	for index := range s.members {
		if s.members[index].name == string(name) {
			return index
		}
	}
	return -1
}

func of(k kinds) *Shape { return &Shape{kinds: k} }

// OneOf is a string with one of those values.
func OneOf(values ...string) *Shape { return &Shape{kinds: aString, values: values} }

func between(k kinds, least, most float64) *Shape {
	return &Shape{kinds: k, bounds: []float64{least, most}}
}

// ArrayOf is an array whose items have one shape.
func ArrayOf(item *Shape) *Shape { return &Shape{kinds: anArray, each: item} }

// MapOf is an object whose members all have one shape.
func MapOf(value *Shape) *Shape { return &Shape{kinds: anObject, each: value} }

// Object is an object with those members, and any others.
func Object(members ...Member) *Shape { return of(anObject).With(members...) }

func union(tag string, rule *session.Rule, variants ...Member) *Shape {
	return &Shape{kinds: anObject, tag: tag, tagRule: rule, variants: slices.DeleteFunc(variants, Member.absent)}
}

// Need is a required member.
func Need(name string, s *Shape) Member { return Member{name, s, true} }

// May is an optional member.
func May(name string, s *Shape) Member { return Member{name, s, false} }

// When keeps a member only if the condition holds.
func (m Member) When(condition bool) Member {
	if !condition {
		return Member{}
	}
	return m
}

// definedIf keeps a member as it is if the condition holds. Otherwise the revision lacks it, and a misfit earns only a hint.
func (m Member) definedIf(condition bool) Member {
	if !condition {
		return May(m.name, foreign(m.shape))
	}
	return m
}

func (m Member) absent() bool { return m.shape == nil }

// With returns an object's shape with further members.
func (s Shape) With(members ...Member) *Shape {
	s.members = slices.DeleteFunc(slices.Concat(s.members, members), Member.absent)
	for index, m := range s.members {
		if m.required {
			s.required |= 1 << index
		}
	}
	return &s
}

// OrNull returns the shape with null allowed too.
func (s Shape) OrNull() *Shape {
	s.kinds |= aNull
	return &s
}

// Under returns the shape with the rule that a misfit breaks.
func (s Shape) Under(rule *session.Rule) *Shape {
	s.rule = rule
	return &s
}

// And returns the shape with a further check, for a value that fits it.
func (s Shape) And(then func(*Linter, protocol.JSON)) *Shape {
	s.then = then
	return &s
}

func (s Shape) formatted(check func(*Linter, protocol.JSON)) *Shape {
	s.format = check
	return &s
}

// definedAs returns the shape with its name in the specification's schema, to which its findings link.
func (s Shape) definedAs(name string) *Shape {
	s.page = "schema#" + strings.ToLower(name)
	return &s
}

func (s Shape) watching(other func(l *Linter, name, value protocol.JSON)) *Shape {
	s.other = other
	return &s
}
