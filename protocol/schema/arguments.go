package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// assignment is a key with each text that was given for it.
type assignment struct {
	key   string
	parts []keyPart
	texts []string
	// path is the JSON Pointer to which the key has led so far.
	path string
}

// Arguments sets KEY=VALUE pairs on a base object, each typed by the schema. Dots in a key lead into
// objects and, by index, arrays; a repeated key builds an array. A key that the schema lacks takes
// JSON if it is JSON, and text otherwise. So does a top-level one whose text is not of its type.
func Arguments(schema, base protocol.JSON, pairs []string) (protocol.JSON, error) {
	if base.Exists() && !base.IsObject() {
		return nil, errors.New("the arguments must be a JSON object")
	}
	assignments, err := groupPairs(pairs)
	if err != nil {
		return nil, err
	}
	root, arguments := Root(schema), base
	if !base.Exists() {
		arguments = protocol.Object()
	}
	keyWithin := map[string]string{}
	for _, a := range assignments {
		if arguments, err = root.setMember(arguments, a.parts, a); err != nil {
			return nil, fmt.Errorf("%s %w", a.key, err)
		}
		if earlier, taken := keyWithin[a.path]; taken {
			return nil, fmt.Errorf("%s would replace %s", a.key, earlier)
		}
		for path := a.path; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
			keyWithin[path] = a.key
		}
	}
	return arguments, nil
}

func groupPairs(pairs []string) ([]*assignment, error) {
	var assignments []*assignment
	byKey := map[string]*assignment{}
	for _, pair := range pairs {
		key, parts, text, found := cutPair(pair)
		if !found {
			return nil, fmt.Errorf("%q is not KEY=VALUE", shorten(pair))
		}
		if len(parts) > maxDepth {
			return nil, fmt.Errorf("%s is nested more than %d deep", shorten(key), maxDepth)
		}
		if byKey[key] == nil {
			byKey[key] = &assignment{key: key, parts: parts}
			assignments = append(assignments, byKey[key])
		}
		byKey[key].texts = append(byKey[key].texts, text)
	}
	return assignments, nil
}

// set returns the field's value with the assignment made at the rest of its key.
func (f *Field) set(current protocol.JSON, rest []keyPart, a *assignment) (protocol.JSON, error) {
	if len(rest) == 0 {
		return f.parseAll(a.texts)
	}
	index, numbered := rest[0].index()
	array, object := f.shaped(Array, Checklist, Any), f.shaped(Object, Any)
	switch {
	case array == nil && object == nil:
		return nil, fmt.Errorf("leads into a field that must be %s", f.Takes())
	case current.Exists() && !current.IsObject() && !current.IsArray():
		return nil, fmt.Errorf("leads into %s, which is already given as a plain value", Key(a.path))
	case numbered && array != nil && !current.IsObject():
		return array.setItem(current, index, rest[1:], a)
	case object != nil && !current.IsArray():
		return f.setMember(current, rest, a)
	case current.IsObject() || array == nil:
		return nil, fmt.Errorf("leads into %s, which must be %s", Key(a.path), f.Takes())
	}
	return nil, fmt.Errorf("needs an index, as in 0.%s, to lead into an array", joinParts(rest))
}

// shaped returns the field, or its first branch, that is of one of the kinds.
func (f *Field) shaped(kinds ...Kind) *Field {
	for _, candidate := range append([]*Field{f}, f.Branches()...) {
		if slices.Contains(kinds, candidate.Kind) {
			return candidate
		}
	}
	return nil
}

func (f *Field) setItem(current protocol.JSON, index int, rest []keyPart, a *assignment) (protocol.JSON, error) {
	items := current.List()
	if index > len(items) {
		advice := ""
		if f.Kind == Any {
			advice = fmt.Sprintf(`; for a member named %d, write \%[1]d`, index)
		}
		return nil, fmt.Errorf("skips an item: the next index is %d%s", len(items), advice)
	}
	items, a.path = append(items, nil), Pointer(a.path, strconv.Itoa(index))
	var err error
	items[index], err = f.Item(index).set(items[index], rest, a)
	return protocol.Array(items...), err
}

func (f *Field) setMember(current protocol.JSON, parts []keyPart, a *assignment) (protocol.JSON, error) {
	// A name may itself have dots: the longest that the schema knows wins.
	used := len(parts)
	for used > 1 && f.member(current, joinParts(parts[:used])) == nil {
		used--
	}
	name := joinParts(parts[:used])
	member := f.member(current, name)
	if member == nil {
		// Nothing is below a map's plain values, so there the dots belong to the name.
		member = f.Extra(name)
		if member.shaped(Object, Array, Any) == nil {
			name, used = joinParts(parts), len(parts)
			member = f.Extra(name)
		}
	}
	topLevel := a.path == "" && used == len(parts)
	a.path = Pointer(a.path, name)
	value, err := member.set(current.Get(name), parts[used:], a)
	if err != nil && topLevel && !mistypedJSON(err, a.texts) {
		value, err = f.doc.field("").parseAll(a.texts)
	}
	return current.With(name, value), err
}

// mistypedJSON reports whether texts failed to parse because of a typo in an object or array.
func mistypedJSON(err error, texts []string) bool {
	_, broken := errors.AsType[*protocol.SyntaxError](err)
	return broken && slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") })
}

// member returns an object's named field. In a union it is that of the branch
// that the value so far has chosen, or else of any branch.
func (f *Field) member(current protocol.JSON, name string) *Field {
	if f.Kind != Union {
		return f.Property(name)
	}
	var candidates []*Field
	for _, branch := range f.Branches() {
		contradicts := func(p *Field) bool {
			return p.IsConst() && p.Name != name && current.Get(p.Name) != nil && !p.Holds(current.Get(p.Name))
		}
		if property := branch.Property(name); property != nil && !slices.ContainsFunc(branch.Properties(), contradicts) {
			if property.Kind == Union {
				candidates = append(candidates, property.Branches()...)
			} else {
				candidates = append(candidates, property)
			}
		}
	}
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0]
	}
	return &Field{Name: name, Kind: Union, doc: f.doc, branches: candidates}
}

// parseAll parses each text given for one key: the whole value, or else its items.
func (f *Field) parseAll(texts []string) (protocol.JSON, error) {
	array := f.shaped(Array, Checklist, Any)
	if len(texts) == 1 {
		value, err := f.Parse(texts[0])
		if _, broken := errors.AsType[*protocol.SyntaxError](err); err == nil || array == nil || array.Kind != Array ||
			broken && strings.HasPrefix(texts[0], "[") {
			return value, err
		}
	}
	if array == nil {
		return nil, fmt.Errorf("is given %d times, but must be %s", len(texts), f.Takes())
	}
	items := make([]protocol.JSON, len(texts))
	for i, text := range texts {
		var err error
		if items[i], err = array.Item(i).Parse(text); err != nil {
			return nil, fmt.Errorf("has an item that %w", err)
		}
	}
	return protocol.Array(items...), nil
}
