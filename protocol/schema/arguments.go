package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// Arguments sets KEY=VALUE pairs on a base object, each typed by the schema. Dots
// in a key lead into objects and, by index, arrays; a repeated key builds an
// array. A key that the schema lacks takes JSON if it is JSON, and text otherwise.
func Arguments(schema, base protocol.JSON, pairs []string) (protocol.JSON, error) {
	if base.Exists() && !base.IsObject() {
		return nil, errors.New("the arguments must be a JSON object")
	}
	var keys []string
	texts := map[string][]string{}
	for _, pair := range pairs {
		key, text, found := strings.Cut(pair, "=")
		if !found || key == "" {
			return nil, fmt.Errorf("%q is not KEY=VALUE", shorten(pair))
		}
		if strings.Count(key, ".") > maxDepth {
			return nil, fmt.Errorf("%s is nested more than %d deep", shorten(key), maxDepth)
		}
		if texts[key] == nil {
			keys = append(keys, key)
		}
		texts[key] = append(texts[key], text)
	}
	root, arguments := Root(schema), base
	if !base.Exists() {
		arguments = protocol.Object()
	}
	for _, key := range keys {
		var err error
		if arguments, err = root.setMember(arguments, key, texts[key]); err != nil {
			return nil, fmt.Errorf("%s %w", key, err)
		}
	}
	return arguments, nil
}

// set returns the field's value with the texts put at a dotted path below it.
func (f *Field) set(current protocol.JSON, path string, texts []string) (protocol.JSON, error) {
	first, _, _ := strings.Cut(path, ".")
	index, err := strconv.Atoi(first)
	if array := f.shaped(Array, Checklist); array != nil && err == nil {
		return array.setItem(current, index, path, texts)
	} else if f.shaped(Object, Any) != nil {
		return f.setMember(current, path, texts)
	} else if array != nil {
		return nil, fmt.Errorf("needs an index, as in 0.%s, to lead into an array", path)
	}
	return nil, fmt.Errorf("leads into a field that must be %s", f.Takes())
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

func (f *Field) setItem(current protocol.JSON, index int, path string, texts []string) (protocol.JSON, error) {
	items := current.List()
	if index < 0 || index > len(items) {
		return nil, fmt.Errorf("skips an item: the next index is %d", len(items))
	}
	items = append(items, nil)
	_, rest, deeper := strings.Cut(path, ".")
	var err error
	if deeper {
		items[index], err = f.Item(index).set(items[index], rest, texts)
	} else {
		items[index], err = f.Item(index).parseAll(texts)
	}
	return protocol.Array(items...), err
}

func (f *Field) setMember(current protocol.JSON, path string, texts []string) (protocol.JSON, error) {
	// A name may itself have dots: the longest that the schema knows wins.
	name := path
	for f.member(current, name) == nil && strings.Contains(name, ".") {
		name = name[:strings.LastIndexByte(name, '.')]
	}
	member := f.member(current, name)
	if member == nil {
		// Nothing is below a map's plain values, so there the dots belong to the name.
		if member = f.Extra(name); member.shaped(Object, Array, Any) == nil {
			name, member = path, f.Extra(path)
		}
	}
	var (
		value protocol.JSON
		err   error
	)
	if name == path {
		value, err = member.parseAll(texts)
	} else {
		value, err = member.set(current.Get(name), path[len(name)+1:], texts)
	}
	return current.With(name, value), err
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
