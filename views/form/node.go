package form

import (
	"bytes"
	"slices"
	"strconv"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

// presence is whether a field is sent, and as what.
type presence int

const (
	unset presence = iota
	null
	set
)

// role is what a node is to its parent.
type role int

const (
	property role = iota // a member that the schema names
	entry                // a member that the user names
	slot                 // a fixed place in a tuple
	item
	branch // the chosen alternative of a union
)

// node is a field and what has been put in it. The nodes below one that is not
// set are shown, but are sent only once one of them is edited.
// Snapshots share its slices, so their elements are never changed in place.
type node struct {
	field  *schema.Field
	parent *node
	role   role
	name   string

	presence presence
	// kept is the value exactly as it was loaded, until it or anything below it is edited.
	kept protocol.JSON
	// rank is a member's place, from 1, in the object that it was loaded from.
	rank int
	// asJSON marks a value that the field cannot hold, which is edited as JSON.
	asJSON bool
	// edited is true once the user has changed it; given, while it holds something of theirs;
	// and implied, if it is set only because something below it is given.
	edited, given, implied bool

	// round is the form's round in which the text was typed, or 0 if it was filled in.
	round int
	text  string
	picks []int // indexes of the field's options, or of its branches

	children    []*node
	drafts      map[int]*node // a union's branches, so that leaving one loses nothing
	built, open bool
}

func (n *node) kind() schema.Kind {
	if n.asJSON {
		return schema.Any
	}
	return n.field.Kind
}

func (n *node) is(kinds ...schema.Kind) bool { return slices.Contains(kinds, n.kind()) }

func (n *node) typed() bool { return n.is(schema.Text, schema.Integer, schema.Number, schema.Any) }

func (n *node) picked() bool {
	return n.is(schema.Boolean, schema.Choice, schema.Checklist, schema.Union)
}

func (n *node) nests() bool { return n.is(schema.Object, schema.Array, schema.Union) }

func (n *node) required() bool {
	if n.role == branch {
		return n.parent.required()
	}
	return n.role != property || n.field.Required
}

// live reports whether everything above the node is sent.
func (n *node) live() bool { return n.parent == nil || n.parent.presence == set && n.parent.live() }

// within reports whether the node is the other one, or below it.
func (n *node) within(other *node) bool {
	return n == other || n.parent != nil && n.parent.within(other)
}

// typedIn reports whether the node's value, or one that it is part of, was typed in a round.
func (n *node) typedIn(round int) bool {
	return n.round == round || n.parent != nil && n.parent.typedIn(round)
}

// inEntry reports whether the node is an entry, or the chosen branch of one.
func (n *node) inEntry() bool { return n.role == entry || n.role == branch && n.parent.inEntry() }

// blank makes the node unset and forgets what it held.
func (n *node) blank() {
	*n = node{field: n.field, parent: n.parent, role: n.role, name: n.name, rank: n.rank, open: n.open, edited: n.edited}
}

// load puts a value in the node; nil unsets it.
func (n *node) load(value protocol.JSON) {
	n.blank()
	if value == nil {
		return
	}
	n.presence, n.kept = set, value
	switch {
	case !value.Exists():
		n.presence = null
	case !n.field.Holds(value):
		n.asJSON, n.text = true, string(value)
	case n.is(schema.Text):
		n.text = value.Text()
	case n.typed():
		n.text = string(value)
	case n.is(schema.Checklist):
		for _, each := range value.Items() {
			n.picks = append(n.picks, n.field.OptionIndex(each))
		}
	case n.is(schema.Boolean, schema.Choice):
		n.picks = []int{n.field.OptionIndex(value)}
	}
}

// seed gives a new node its default or, if it is required, the empty value of its kind where there is one.
func (n *node) seed() {
	switch field := n.field; {
	case field.Default.Exists():
		n.load(field.Default.Compact())
	case !n.required() && n.role != branch:
	case field.Default != nil && field.Nullable:
		n.presence = null
	case field.IsConst():
		n.load(field.Options[0].Value)
	case n.is(schema.Text) && n.inEntry(): // a name alone is not yet a member
	case n.nests() || n.is(schema.Text, schema.Checklist):
		n.presence = set
	}
}

func (n *node) newChild(field *schema.Field, role role, name string) *node {
	child := &node{field: field, parent: n, role: role, name: name}
	n.children = append(n.children, child)
	return child
}

// build makes the nodes one level down, from the loaded value or else from seeds.
func (n *node) build() {
	if n.built {
		return
	}
	n.built = true
	switch n.kind() {
	case schema.Object:
		n.buildMembers()
	case schema.Array:
		n.buildItems()
	case schema.Union:
		if n.kept.Exists() {
			n.choose(n.field.BranchFor(n.kept)).load(n.kept)
		} else {
			n.choose(0)
		}
	}
}

func (n *node) buildMembers() {
	vacant := map[string]*node{}
	for _, field := range n.field.Properties() {
		vacant[field.Name] = n.newChild(field, property, field.Name)
		if !n.kept.Exists() {
			vacant[field.Name].seed()
		}
	}
	rank := 0
	for name, value := range n.kept.Members() {
		child := vacant[name]
		delete(vacant, name)
		if child == nil {
			child = n.newChild(n.field.Extra(name), entry, name)
		}
		rank++
		child.rank = rank
		child.load(value)
	}
}

func (n *node) buildItems() {
	const mostSeeded = 3
	values, slots := n.kept.List(), n.field.TupleLength()
	count := max(len(values), slots)
	if least, _ := n.field.Keyword("minItems").Int(); n.presence == set && n.kept == nil {
		count = max(count, int(min(least, mostSeeded)))
	}
	for i := range count {
		child := n.newChild(n.field.Item(i), item, "")
		if i < slots {
			child.role = slot
		}
		if i < len(values) {
			child.load(values[i])
		} else if !n.kept.Exists() {
			child.seed()
		}
	}
}

// choose makes a branch the union's one child.
func (n *node) choose(index int) *node {
	if n.drafts == nil {
		n.drafts = map[int]*node{}
	}
	if n.drafts[index] == nil {
		n.drafts[index] = n.newChild(n.field.Branches()[index], branch, "")
		n.drafts[index].seed()
	}
	n.picks, n.children = []int{index}, []*node{n.drafts[index]}
	return n.drafts[index]
}

// unfold opens the node, and as much below it as is required, filled in or small.
func (n *node) unfold() {
	const deepest, mostNodes, mostChildren, fewFields = 8, 500, 100, 6
	type visit struct {
		*node
		depth int
	}
	budget := mostNodes
	for queue := []visit{{n, 0}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		at.build()
		if at.depth > 0 && at.role != branch && len(at.children) > mostChildren {
			continue
		}
		at.open = true
		for _, child := range at.children {
			small := at.parent == nil && !child.is(schema.Union) && len(child.field.Properties()) <= fewFields
			wanted := child.kept.Exists() || (child.presence == set || small) && !child.recurs()
			if child.nests() && (child.role == branch || wanted && at.depth < deepest && budget > 0) {
				budget--
				queue = append(queue, visit{child, at.depth + 1})
			}
		}
	}
}

// recurs reports whether an object has the same members as one that it is inside.
func (n *node) recurs() bool {
	own := n.field.Keyword("properties")
	for above := n.parent; above != nil && own != nil; above = above.parent {
		if bytes.Equal(own, above.field.Keyword("properties")) {
			return true
		}
	}
	return false
}

// touch records that the user has changed the node, and sets or unsets the nodes above that are set only for its sake.
func (n *node) touch(given bool) {
	n.kept, n.edited, n.implied = nil, true, false
	n.given = given || n.role == entry && n.name != ""
	n.touchAbove()
}

func (n *node) touchAbove() {
	for above := n.parent; above != nil; above = above.parent {
		above.kept, above.edited = nil, true
		above.given = !above.implied && above.given || above.role == entry && above.name != "" ||
			slices.ContainsFunc(above.children, func(c *node) bool { return c.given })
		switch {
		case above.given && above.presence != set:
			above.presence, above.implied = set, true
		case !above.given && above.implied:
			above.presence, above.implied = unset, false
		}
	}
}

// write takes the text of the node's box. Clearing it unsets the node, unless it is a required string.
func (n *node) write(text string) {
	n.text, n.presence = text, set
	if text == "" {
		n.blank()
		if n.is(schema.Text) && n.required() {
			n.presence = set
		}
	}
	n.touch(text != "")
}

// pick chooses an option or a branch, or toggles an option of a checklist.
func (n *node) pick(index int) {
	n.build()
	n.presence = set
	switch at := slices.Index(n.picks, index); {
	case n.is(schema.Union):
		n.choose(index)
		n.unfold()
	case !n.is(schema.Checklist):
		n.picks = []int{index}
	case at < 0:
		n.picks = append(slices.Clip(n.picks), index)
	default:
		n.picks = slices.Delete(slices.Clone(n.picks), at, at+1)
		if len(n.picks) == 0 && !n.required() {
			n.presence = unset
		}
	}
	n.touch(n.presence == set)
}

// empty returns the value of the node's kind that holds nothing, if there is one.
func (n *node) empty() protocol.JSON {
	switch n.field.Kind {
	case schema.Text:
		return protocol.String("")
	case schema.Array, schema.Checklist:
		return protocol.Array()
	case schema.Object:
		return protocol.Object()
	}
	return nil
}

// addChild adds an item to an array, after the given one or else at the end, or an entry to an object.
func (n *node) addChild(after *node) *node {
	n.build()
	n.open = true
	var child *node
	if n.is(schema.Object) {
		child = n.newChild(n.field.Extra(""), entry, "")
	} else {
		child = n.newChild(n.field.Item(len(n.children)), item, "")
		if after != nil && after.role == item {
			n.children = slices.Insert(slices.Clone(n.children[:len(n.children)-1]), slices.Index(n.children, after)+1, child)
		}
	}
	child.seed()
	child.unfold()
	child.touch(true)
	child.edited = false
	return child
}

// remove takes an item or entry out of its parent.
func (n *node) remove() {
	n.parent.children = slices.DeleteFunc(slices.Clone(n.parent.children), func(c *node) bool { return c == n })
	n.touch(false)
}

// sent reports whether the node has a place in its parent's value.
func (n *node) sent() bool {
	switch {
	case n.kept != nil:
		return true
	case n.role == entry && n.name == "" && n.rank == 0 && !n.edited:
		return false
	case n.is(schema.Union) && n.presence == set:
		n.build()
		return n.children[0].sent()
	}
	return n.presence != unset
}

// pointer returns the JSON Pointer of the node's value; an item that is not sent has none.
func (n *node) pointer() (path string, ok bool) {
	if n.parent == nil {
		return "", true
	}
	path, ok = n.parent.pointer()
	switch n.role {
	case branch:
		return path, ok
	case property, entry:
		return schema.Pointer(path, n.name), ok
	}
	index := 0
	for _, sibling := range n.parent.children[:slices.Index(n.parent.children, n)] {
		if sibling.role == slot || sibling.sent() {
			index++
		}
	}
	return schema.Pointer(path, strconv.Itoa(index)), ok && (n.role == slot || n.sent())
}

// find returns the node at a path, or the nearest one above it.
func (n *node) find(segments []string) *node {
	if len(segments) == 0 {
		return n
	}
	n.build()
	index := 0
	for _, child := range n.children {
		switch {
		case child.role == branch:
			return child.find(segments)
		case child.role == item && !child.sent():
		case n.is(schema.Object) && child.name == segments[0], n.is(schema.Array) && strconv.Itoa(index) == segments[0]:
			return child.find(segments[1:])
		default:
			index++
		}
	}
	return n
}
