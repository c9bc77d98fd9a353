package diff

import (
	"iter"
	"mcploupe/protocol"
	"strconv"
	"strings"
)

// place is where a value is, with what is left of each pattern that may still match.
type place struct {
	parent *place
	depth  int
	// name is a member's name. Without one, index is an item's, or heldInText.
	name    protocol.JSON
	index   int
	ignore  []Pattern
	options *Options
}

const heldInText = -1

func (o Options) root() *place { return &place{options: &o, ignore: o.Ignore} }

func (p *place) member(name protocol.JSON) *place {
	child := &place{parent: p, depth: p.depth + 1, options: p.options, name: name}
	if len(p.ignore) > 0 {
		child.ignore = advance(p.ignore, name.Text())
	}
	return child
}

func (p *place) item(index int) *place {
	child := &place{parent: p, depth: p.depth + 1, options: p.options, index: index}
	if len(p.ignore) > 0 {
		child.ignore = advance(p.ignore, strconv.Itoa(index))
	}
	return child
}

func (p *place) held() *place {
	return &place{parent: p, depth: p.depth + 1, options: p.options, index: heldInText, ignore: p.ignore}
}

func (p *place) path() string {
	if p.parent == nil {
		return "."
	}
	path, step := p.parent.path(), "["+strconv.Itoa(p.index)+"]"
	switch {
	case p.index == heldInText:
		return path + " | fromjson"
	case p.parent.index == heldInText:
		path += " | ."
	}
	if p.name != nil {
		step = p.name.PathStep()
	}
	if step[0] == '.' {
		path = strings.TrimSuffix(path, ".")
	}
	return path + step
}

func (p *place) names() (names Names) {
	for ; p != nil && names.Parent == ""; p = p.parent {
		if names.Member == "" {
			names.Member = p.name.Text()
		} else {
			names.Parent = p.name.Text()
		}
	}
	return names
}

// Leaf is a string or a number within a value.
type Leaf struct {
	Value protocol.JSON
	Names
	place *place
}

// Path returns the jq expression that gives the leaf.
func (l Leaf) Path() string { return l.place.path() }

// Leaves yields a value's strings and numbers in order. Like Compare, it goes into JSON that is held in text.
func Leaves(value protocol.JSON) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) { leaves(value, Options{}.root(), Names{}, yield) }
}

func leaves(value protocol.JSON, at *place, names Names, yield func(Leaf) bool) bool {
	switch {
	case at.depth >= maxDepth:
	case value.IsObject():
		for name, member := range value.RawMembers() {
			if !leaves(member, at.member(name), Names{name.Text(), names.Member}, yield) {
				return false
			}
		}
	case value.IsArray():
		for i, item := range value.Items() {
			if !leaves(item, at.item(i), names, yield) {
				return false
			}
		}
	case value.IsString():
		if held := heldJSON(value); held != nil {
			return leaves(held, at.held(), names, yield)
		}
		return yield(Leaf{value, names, at})
	case value.Kind() == protocol.NumberKind:
		return yield(Leaf{value, names, at})
	}
	return true
}
