package compat

import (
	"encoding/binary"
	"maps"
	"slices"

	"mcploupe/protocol/schema"
)

const (
	maxDepth = 200
	// A comparison may take baseSteps, and stepsPerByte for each byte of the two schemas.
	baseSteps, stepsPerByte = 50_000, 50
	maxShapes               = 4096
	tooComplex              = "is too complex to compare"
)

// work is what the comparison of two schemas has found and spent.
type work struct {
	steps, nodeCount int
	expanded         map[string][]*shape
	patterns         map[string]func(string) (matched, ok bool)
	differing        memo[[2]*node, bool]
}

// spend reports whether the budget allows so many more steps.
func (w *work) spend(steps int) bool {
	w.steps -= steps
	return w.steps >= 0
}

// allOf is the values that fit every one of some schemas. With none it is all values.
type allOf []*node

func (all allOf) key() string {
	var key []byte
	for _, n := range all {
		key = binary.AppendUvarint(key, uint64(n.id))
	}
	return string(key)
}

// and adds a schema, unless it is absent, says nothing or is there already.
func (all allOf) and(n *node) allOf {
	if n == nil {
		return all
	}
	n = n.target()
	if n.keywordCount() == 0 || slices.Contains(all, n) {
		return all
	}
	return append(slices.Clip(all), n)
}

// shape is one way to fit a schema: a branch chosen in each of its unions.
type shape struct {
	// parts count without their references, allOf, anyOf and oneOf, which have been followed.
	parts []*node
	// choices are the branches taken in each oneOf, whose others a value must not fit.
	choices []choice
	kinds   kind
	options *valueSet
	rules   []rule
	// object is nil until members has been called.
	object *members
}

type choice struct {
	branches []*node
	taken    int
}

// excluded returns the schemas that a value of this shape does not fit.
func (s *shape) excluded() (others []*node) {
	for _, c := range s.choices {
		others = slices.Concat(others, c.branches[:c.taken], c.branches[c.taken+1:])
	}
	return others
}

func shapeOf(n *node) *shape {
	return &shape{parts: []*node{n}, kinds: n.kinds, options: n.options, rules: n.rules}
}

func (s *shape) and(other *shape) *shape {
	return &shape{
		parts: slices.Concat(s.parts, other.parts), choices: slices.Concat(s.choices, other.choices), rules: slices.Concat(s.rules, other.rules),
		kinds: s.kinds & other.kinds, options: s.options.intersect(other.options),
	}
}

// shapes returns every way to fit some schemas.
func (w *work) shapes(all allOf) []*shape {
	key := all.key()
	found, known := w.expanded[key]
	if !known {
		found = []*shape{{kinds: anyKind}}
		for _, n := range all {
			found = w.combine(found, w.expand(n, nil))
		}
		put(&w.expanded, key, found)
	}
	return found
}

// expand returns the shapes of one schema, which is reached through some others.
func (w *work) expand(n *node, through []*node) []*shape {
	if slices.Contains(through, n) {
		return []*shape{shapeOf(w.unreadable("refers to itself without end"))}
	}
	if len(through) > maxDepth || !w.spend(1) {
		return []*shape{shapeOf(w.unreadable(tooComplex))}
	}
	found, through := []*shape{shapeOf(n)}, append(through, n)
	if target := n.sub["$ref"]; target != nil {
		found = w.combine(found, w.expand(target, through))
	}
	for _, part := range n.lists["allOf"] {
		found = w.combine(found, w.expand(part, through))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		branches, isUnion := n.lists[keyword]
		var ways []*shape
		for i, branch := range branches {
			for _, way := range w.expand(branch, through) {
				if keyword == "oneOf" {
					way.choices = append(way.choices, choice{branches, i})
				}
				ways = append(ways, way)
			}
		}
		if isUnion {
			found = w.combine(found, ways)
		}
	}
	return found
}

func (w *work) combine(these, those []*shape) (both []*shape) {
	for _, a := range these {
		for _, b := range those {
			if len(both) == maxShapes || !w.spend(len(a.parts)+len(b.parts)) {
				return []*shape{shapeOf(w.unreadable(tooComplex))}
			}
			if s := a.and(b); s.kinds != 0 && (s.options == nil || len(s.options.values) > 0) {
				both = append(both, s)
			}
		}
	}
	return both
}

// members is what a shape says of an object's members by name.
type members struct {
	names, required     []string
	isNamed, isRequired map[string]bool
	// tags are the required members that have few values, by which a union's branches are told apart.
	tags   []tag
	tagged bool
}

type tag struct {
	name   string
	values *valueSet
}

func (s *shape) members() *members {
	if s.object != nil {
		return s.object
	}
	m := &members{}
	for _, part := range s.parts {
		for _, name := range part.names {
			if !m.isNamed[name] {
				put(&m.isNamed, name, true)
				m.names = append(m.names, name)
			}
		}
		for _, name := range part.required {
			if !m.isRequired[name] {
				put(&m.isRequired, name, true)
				m.required = append(m.required, name)
			}
		}
	}
	s.object = m
	return m
}

func (m *members) mentions(name string) bool { return m.isNamed[name] || m.isRequired[name] }

func (w *work) tags(s *shape) []tag {
	m := s.members()
	if m.tagged {
		return m.tags
	}
	m.tagged = true
	for _, name := range m.required {
		if values := w.optionsOf(w.member(s, name)); values != nil {
			m.tags = append(m.tags, tag{name, values})
		}
	}
	return m.tags
}

// optionsOf returns a set that holds every value of some schemas, or nil if they are not listed.
func (w *work) optionsOf(all allOf) *valueSet {
	set := &valueSet{}
	for _, s := range w.shapes(all) {
		options := s.options
		if options == nil && s.kinds&^(booleanKind|nullKind) == 0 {
			options = constants
		}
		if options == nil {
			return nil
		}
		for _, v := range options.values {
			if v.kind&s.kinds != 0 {
				set.add(v)
			}
		}
	}
	return set
}

// member returns the schemas that a member of an object must fit.
func (w *work) member(s *shape, name string) (all allOf) {
	for _, part := range s.parts {
		own := part.named["properties"][name]
		all = all.and(own)
		additional := own == nil
		for _, pattern := range patternsOf(part) {
			switch w.matches(pattern, name) {
			case yes:
				all, additional = all.and(part.named["patternProperties"][pattern]), false
			case maybe:
				all, additional = all.and(w.unreadable("has a patternProperties that cannot be matched")), false
			case no:
			}
		}
		if additional {
			all = all.and(part.sub["additionalProperties"])
		}
	}
	return all
}

func patternsOf(n *node) []string {
	if len(n.named["patternProperties"]) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(n.named["patternProperties"]))
}

func (w *work) matches(pattern, text string) answer {
	if w.patterns[pattern] == nil {
		put(&w.patterns, pattern, schema.Pattern(pattern))
	}
	if !w.spend(1) {
		return maybe
	}
	matched, ok := w.patterns[pattern](text)
	if !ok {
		return maybe
	}
	return answerOf(matched)
}

// item returns the schemas that an array's item must fit.
func (s *shape) item(index int) (all allOf) {
	for _, part := range s.parts {
		if prefix := part.lists["prefixItems"]; index < len(prefix) {
			all = all.and(prefix[index])
		} else {
			all = all.and(part.sub["items"])
		}
	}
	return all
}

// tupleLength counts the items that have schemas of their own.
func (s *shape) tupleLength() (length int) {
	for _, part := range s.parts {
		length = max(length, len(part.lists["prefixItems"]))
	}
	return length
}

// each returns the schemas that the parts have under a keyword.
func (s *shape) each(keyword string) (all allOf) {
	for _, part := range s.parts {
		all = all.and(part.sub[keyword])
	}
	return all
}

func (s *shape) has(keyword string) bool {
	return slices.ContainsFunc(s.parts, func(part *node) bool { return part.has(keyword) })
}

func (s *shape) isSet(keyword string) bool {
	return slices.ContainsFunc(s.parts, func(part *node) bool { return part.data[keyword].Bool() })
}

// texts returns the strings that the parts have under a keyword.
func (s *shape) texts(keyword string) (texts []string) {
	for _, part := range s.parts {
		if value := part.data[keyword]; value != nil {
			texts = append(texts, value.Text())
		}
	}
	return texts
}
