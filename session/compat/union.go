package compat

import (
	"cmp"
	"slices"

	"mcploupe/protocol"
)

// compareBranches looks among a union's branches for one that takes all of a shape's values of a kind.
// Failing that, it says what is wrong with the branch that is most like it.
func (c *comparison) compareBranches(a *shape, k kind, branches []*shape, inUnion bool) []Note {
	if len(branches) == 1 && (!inUnion || k != objectKind) {
		return c.compareShape(a, branches[0], k)
	}
	label := ""
	if k == objectKind {
		var by *tag
		by, branches = c.discriminate(a, branches)
		if len(branches) == 0 {
			return under(memberStep(by.name), c.breaks("no longer takes %s", "may now be %s", either(spelled(by.values.values))))
		}
		if by != nil {
			label = "(" + by.name + "=" + either(spelled(by.values.values)) + ")"
		}
		slices.SortStableFunc(branches, func(x, y *shape) int { return cmp.Compare(unshared(a, x), unshared(a, y)) })
	}
	type attempt struct {
		branch *shape
		notes  []Note
		// rival means that it may take values which another branch refuses.
		rival bool
	}
	var attempts []attempt
	for _, b := range branches {
		notes := c.compareShape(a, b, k)
		if worst(notes) == Safe || len(branches) == 1 || !c.spend(1) {
			return under(label, c.unlessSpent(notes)...)
		}
		attempts = append(attempts, attempt{b, notes, worst(notes) == Unjudged || !c.isApart(a, b, k)})
	}
	if pieces := c.split(a, k, branches); pieces != nil {
		var notes []Note
		for _, piece := range pieces {
			notes = append(notes, c.compareBranches(piece, k, branches, true)...)
		}
		return notes
	}
	rank := func(t attempt) []int {
		return []int{-shared(a, t.branch), int(yes - answerOf(t.rival)), len(t.notes)}
	}
	best := slices.MinFunc(attempts, func(x, y attempt) int { return slices.Compare(rank(x), rank(y)) })
	if slices.ContainsFunc(attempts, func(t attempt) bool { return t.rival && t.branch != best.branch }) {
		best.notes = doubted(best.notes, "in one of several branches that overlap")
	}
	return under(label, best.notes...)
}

// unlessSpent replaces a failure that was found as the budget ran out, since other branches went untried.
func (c *comparison) unlessSpent(notes []Note) []Note {
	if c.steps < 0 && worst(notes) != Safe {
		return []Note{unjudged(tooComplex)}
	}
	return notes
}

// discriminate returns the tag of a shape that rules out the most branches, and the branches that it leaves.
// If none rules out any, the tag is the first that has only one value, or nil.
func (c *comparison) discriminate(a *shape, branches []*shape) (by *tag, left []*shape) {
	left = slices.Clone(branches)
	for _, t := range c.tags(a) {
		matching := slices.DeleteFunc(slices.Clone(branches), func(b *shape) bool { return c.rulesOut(t, b) })
		if len(matching) < len(left) || by == nil && len(t.values.values) == 1 {
			by, left = new(t), matching
		}
	}
	return by, left
}

// shared counts the members that both shapes name, and unshared those that only one does.
func shared(a, b *shape) (count int) {
	for _, name := range a.members().names {
		if b.members().isNamed[name] {
			count++
		}
	}
	return count
}

func unshared(a, b *shape) int {
	return len(a.members().names) + len(b.members().names) - 2*shared(a, b)
}

// isApart reports whether a branch is plainly for other values than those of a shape.
func (c *comparison) isApart(a, b *shape, k kind) bool {
	switch k {
	case objectKind:
		if slices.ContainsFunc(b.members().required, func(name string) bool { return !a.members().mentions(name) }) {
			return true
		}
	case arrayKind:
		if c.hasNoValue(slices.Concat(a.item(0), b.item(0)), 1) {
			return true
		}
	}
	return c.disjoint(a, b, k)
}

// split returns a shape for each value of a tag by which branches differ, or nil if there is no such tag.
func (c *comparison) split(a *shape, k kind, branches []*shape) (pieces []*shape) {
	if k != objectKind {
		return nil
	}
	for _, t := range c.tags(a) {
		takesOnlySome := func(b *shape) bool {
			options := c.optionsOf(c.member(b, t.name))
			return options != nil && len(t.values.intersect(options).values) < len(t.values.values)
		}
		if len(t.values.values) < 2 || !slices.ContainsFunc(branches, takesOnlySome) || !c.spend(len(t.values.values)) {
			continue
		}
		for _, v := range t.values.values {
			only, object := c.newNode(), c.newNode()
			only.data = map[string]protocol.JSON{"const": v.raw}
			only.derive()
			object.named = map[string]map[string]*node{"properties": {t.name: only}}
			pieces = append(pieces, a.and(shapeOf(object)))
		}
		return pieces
	}
	return nil
}

// compareChoices checks that a shape's values fit none of the other branches of each oneOf that b is in.
func (c *comparison) compareChoices(a, b *shape, k kind) []Note {
	var excluded []*node
	for _, other := range b.excluded() {
		if !slices.ContainsFunc(c.shapes(allOf{other}), func(s *shape) bool { return !c.disjoint(a, s, k) }) {
			continue
		}
		if excluded == nil {
			excluded = a.excluded()
		}
		covers := func(known *node) bool {
			return c.same(other, known) || c.exact != nil && c.exact.compare(allOf{other}, allOf{known}) == nil
		}
		if !slices.ContainsFunc(excluded, covers) {
			return []Note{unjudged("may fit more than one branch of its oneOf")}
		}
	}
	return nil
}
