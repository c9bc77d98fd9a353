package compat

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// compareShape checks that b, which lists no values, takes all that a has of one kind.
func (c *comparison) compareShape(a, b *shape, k kind) []Note {
	if unread := c.unreadRule(b, []*shape{a}); unread != nil {
		return []Note{unjudged("%s", unread.unread)}
	}
	notes := append(c.compareBounds(a, b, k), c.compareRules(a, b, k)...)
	switch k {
	case stringKind:
		notes = append(notes, c.comparePatterns(a, b)...)
	case integerKind, fractionKind:
		for _, part := range b.parts {
			if step := part.numbers["multipleOf"]; step != nil && !a.alwaysMultiple(k, step) {
				notes = append(notes, c.gained("multipleOf "+string(part.data["multipleOf"])))
			}
		}
	case arrayKind:
		notes = append(notes, c.compareItems(a, b)...)
	case objectKind:
		notes = slices.Concat(notes, c.compareMembers(a, b), c.compareOtherMembers(a, b))
	}
	if worst(notes) == Safe {
		notes = append(notes, c.compareChoices(a, b, k)...)
	}
	return notes
}

// gained is the note for a keyword that only the wide schema has.
func (c *comparison) gained(words string) Note {
	return c.breaks("now has %s", "no longer has %s", words)
}

// changed is the note for a keyword whose change cannot be judged.
func (c *comparison) changed(keyword string, narrow, wide []string) Note {
	if c.role == output {
		narrow, wide = wide, narrow
	}
	quoted := func(texts []string) string {
		if len(texts) == 0 {
			return "none"
		}
		return string(protocol.String(strings.Join(texts, " and ")))
	}
	return unjudged("has its %s changed from %s to %s", keyword, quoted(narrow), quoted(wide))
}

func (c *comparison) compareBounds(a, b *shape, k kind) (notes []Note) {
	for _, d := range []direction{lower, upper} {
		own, limit := a.impliedBound(k, d), b.bound(k, d)
		if !limit.tighter(own, d) {
			continue
		}
		note := c.gained(limit.words)
		if own.words != "" {
			note = c.breaks("now has %[1]s, in place of %[2]s", "now has %[2]s, in place of %[1]s", limit.words, own.words)
		}
		notes = append(notes, note)
	}
	return notes
}

func (c *comparison) compareRules(a, b *shape, k kind) (notes []Note) {
	for _, r := range b.rules {
		switch keyword := r.keywords[0]; {
		case r.kinds&k == 0 || c.hasRule(a, r):
		case r.unread != "":
			notes = append(notes, unjudged("%s", r.unread))
		case keyword == "format" && k == stringKind && isPlainText(a):
			notes = append(notes, c.gained("format "+string(r.owner.data[keyword])))
		case r.owner.data[keyword].IsString():
			notes = append(notes, c.changed(keyword, a.texts(keyword), b.texts(keyword)))
		default:
			notes = append(notes, unjudged("has a change to its %q, whose effect is not worked out", keyword))
		}
	}
	return notes
}

// isPlainText reports whether a shape limits its strings by length alone.
func isPlainText(s *shape) bool { return len(s.rules) == 0 && !s.has("pattern") }

func (c *comparison) comparePatterns(a, b *shape) (notes []Note) {
	for _, pattern := range b.texts("pattern") {
		switch {
		case slices.Contains(a.texts("pattern"), pattern):
		case isPlainText(a) && c.refusesSample(a, pattern):
			notes = append(notes, c.gained("pattern "+string(protocol.String(pattern))))
		default:
			notes = append(notes, c.changed("pattern", a.texts("pattern"), b.texts("pattern")))
		}
	}
	return notes
}

// refusesSample reports whether a pattern refuses one of a few strings that have a shape.
func (c *comparison) refusesSample(s *shape, pattern string) bool {
	const longest = 1000
	least, _ := s.impliedBound(stringKind, lower).limit.Float64()
	for _, char := range []string{"a", "A", "0", " ", "/"} {
		for _, extra := range []int{0, 1} {
			sample := strings.Repeat(char, int(min(least, longest))+extra)
			if c.accepts(s, newValue(protocol.String(sample)), nil, 0) == yes && c.matches(pattern, sample) == no {
				return true
			}
		}
	}
	return false
}

func (c *comparison) compareItems(a, b *shape) (notes []Note) {
	most, tuple := a.impliedBound(arrayKind, upper), max(a.tupleLength(), b.tupleLength())
	for index := 0; index <= tuple && !most.tighter(exactly(index+1), upper); index++ {
		step := "[" + strconv.Itoa(index) + "]"
		if tuple == 0 {
			step = "[]"
		} else if index == tuple {
			step = "[" + strconv.Itoa(index) + ":]"
		}
		notes = append(notes, under(step, c.compare(a.item(index), b.item(index))...)...)
	}
	if b.isSet("uniqueItems") && !a.isSet("uniqueItems") && !most.tighter(exactly(2), upper) {
		notes = append(notes, c.gained("uniqueItems"))
	}
	return notes
}

var plainName = regexp.MustCompile(`^[\pL\pN_$-]+$`)

func memberStep(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "[" + string(protocol.String(name)) + "]"
}

// listsMembers reports whether a shape is for a record with known members, and not for a map or a free-form object.
func (s *shape) listsMembers() bool {
	isRoot := slices.ContainsFunc(s.parts, func(part *node) bool { return part.isRoot })
	return len(s.members().names) > 0 || s.isClosed() || !s.has("additionalProperties") && (isRoot || s.has("properties"))
}

// leavesOut reports whether a shape lists its members, and has no place for this one among them.
func (c *comparison) leavesOut(s *shape, name string) bool {
	if c.role == exact || s.members().mentions(name) || !s.listsMembers() {
		return false
	}
	all := c.member(s, name)
	return len(all) == 0 || isNever(all)
}

func (c *comparison) compareMembers(a, b *shape) (notes []Note) {
	before, after := a, b
	if c.role == output {
		before, after = b, a
	}
	seen := map[string]bool{}
	for _, name := range slices.Concat(before.members().names, after.members().names, before.members().required, after.members().required) {
		if seen[name] {
			continue
		}
		seen[name] = true
		var found []Note
		newlyRequired := b.members().isRequired[name] && !a.members().isRequired[name]
		if newlyRequired {
			found = []Note{c.breaks("is now required", "may now be absent")}
		}
		switch {
		case !c.spend(1):
			return append(notes, unjudged(tooComplex))
		case before.members().isNamed[name] && !isNever(c.member(before, name)) && c.leavesOut(after, name):
			found = []Note{{Effect: Breaking, Text: "is gone"}}
		case after.members().mentions(name) && c.leavesOut(before, name):
			// No caller sent or read a member that the schema did not name.
			if !newlyRequired {
				found = []Note{{Text: "is new"}}
			}
		default:
			found = append(found, c.compare(c.member(a, name), c.member(b, name))...)
		}
		if found != nil {
			notes = append(notes, under(memberStep(name), found...)...)
		}
	}
	return notes
}

// compareOtherMembers checks the members that neither shape names.
func (c *comparison) compareOtherMembers(a, b *shape) (notes []Note) {
	if names := b.each("propertyNames"); len(names) > 0 {
		notes = under(" (its keys)", c.compare(c.namesOf(a), names)...)
	}
	if a.isClosed() {
		return notes
	}
	check := func(step string, narrow, wide allOf, certain bool) {
		found := under(step, c.compare(narrow, wide)...)
		if isNever(wide) && found != nil {
			found = []Note{c.breaks("no longer takes members that it does not name", "may now have members that it does not name")}
			if c.role == output && b.isClosed() {
				found[0].Effect = Safe
			}
		}
		if !certain {
			found = doubted(found, "unless its patternProperties rule that out")
		}
		notes = append(notes, found...)
	}
	for _, part := range b.parts {
		patterns := patternsOf(part)
		for _, pattern := range patterns {
			narrow, certain := a.membersMatching(pattern)
			check("./"+pattern+"/", narrow, allOf{}.and(part.named["patternProperties"][pattern]), certain)
		}
		narrow, certain := a.membersNotMatching(patterns)
		check(".*", narrow, allOf{}.and(part.sub["additionalProperties"]), certain)
	}
	return notes
}

// namesOf returns a schema for the names that a shape's members can have.
func (c *comparison) namesOf(s *shape) allOf {
	names := c.newNode()
	names.data = map[string]protocol.JSON{"type": protocol.String("string")}
	if s.isClosed() {
		names.data["enum"] = protocol.Strings(s.members().names...)
	}
	names.derive()
	return s.each("propertyNames").and(names)
}

// membersMatching returns schemas that each unnamed member fits if it matches a pattern, and whether those are all.
func (s *shape) membersMatching(pattern string) (all allOf, complete bool) {
	complete = true
	for _, part := range s.parts {
		switch patterns := part.named["patternProperties"]; {
		case patterns[pattern] != nil:
			all = all.and(patterns[pattern])
		case len(patterns) == 0:
			all = all.and(part.sub["additionalProperties"])
		default:
			complete = false
		}
	}
	return all, complete
}

// membersNotMatching is membersMatching for the members that match none of some patterns.
func (s *shape) membersNotMatching(patterns []string) (all allOf, complete bool) {
	complete = true
	for _, part := range s.parts {
		if slices.ContainsFunc(patternsOf(part), func(own string) bool { return !slices.Contains(patterns, own) }) {
			complete = false
		} else {
			all = all.and(part.sub["additionalProperties"])
		}
	}
	return all, complete
}
