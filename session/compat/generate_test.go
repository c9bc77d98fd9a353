package compat

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

type dict = map[string]any

// generator makes schemas, edits of them and values from so few names and numbers that they often meet.
type generator struct{ *rand.Rand }

var (
	someNames    = []string{"a", "b", "c", "k"}
	someTypes    = []any{"string", "integer", "number", "boolean", "null", "object", "array"}
	someScalars  = []any{"", "a", "b", "x", "ab", "ba", "abc", "xxxxx", -2, -1, 0, 1, 2, 3, 4, 6, 9, -0.5, 0.25, 0.5, 1.5, 2.5, 3.5, 7.5, true, false, nil}
	somePatterns = []string{"^a", "b", "^[ab]*$"}
	someBounds   = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) several(most int, make func() any) []any {
	var all []any
	for range 1 + g.IntN(most) {
		all = append(all, make())
	}
	return all
}

func (g generator) document() dict {
	root := g.schema(3)
	root["$defs"] = dict{"x": g.object(2), "y": g.object(1)}
	return root
}

func (g generator) object(depth int) dict {
	properties, required := dict{}, []any{}
	for _, name := range someNames[:3] {
		if g.IntN(2) == 0 {
			properties[name] = g.schema(depth - 1)
			if g.IntN(3) == 0 {
				required = append(required, name)
			}
		}
	}
	s := dict{"type": "object", "properties": properties, "required": required}
	if g.IntN(2) == 0 {
		s["additionalProperties"] = false
	}
	return s
}

func (g generator) schema(depth int) dict {
	inner := func() any { return g.schema(depth - 1) }
	var s dict
	switch choice := g.IntN(12); {
	case choice == 0:
		s = dict{"$ref": "#/$defs/" + pick(g, []string{"x", "y"})}
	case choice == 1:
		s = dict{"enum": g.several(3, func() any { return g.value(1) })}
	case choice < 4 || depth <= 0:
		s = dict{"type": pick(g, someTypes[:5])}
	case choice < 7:
		s = g.object(depth)
	case choice == 7:
		s = dict{"type": "array", "items": inner()}
	case choice == 8:
		s = dict{pick(g, []string{"anyOf", "anyOf", "oneOf", "allOf"}): g.several(3, inner)}
	case choice == 9:
		s = dict{"type": "array", "prefixItems": g.several(2, inner)}
	default:
		var branches []any
		for _, tag := range []any{"a", "b", "x"}[:2+g.IntN(2)] {
			b := g.object(depth - 1)
			b["properties"].(dict)["k"], b["required"] = dict{"const": tag}, append(b["required"].([]any), "k")
			branches = append(branches, b)
		}
		s = dict{pick(g, []string{"anyOf", "oneOf"}): branches}
	}
	for g.IntN(4) == 0 {
		g.addKeyword(s, depth)
	}
	return s
}

func (g generator) addKeyword(s dict, depth int) {
	inner := func() any { return g.schema(min(depth-1, 1)) }
	switch g.IntN(20) {
	case 0:
		s["type"] = slices.Clone(someTypes[g.IntN(3):][:1+g.IntN(5)])
	case 1:
		s["pattern"] = pick(g, somePatterns)
	case 2:
		s["multipleOf"] = pick(g, []any{0.5, 1, 2, 3})
	case 3:
		s["uniqueItems"] = true
	case 4:
		s[pick(g, []string{"additionalProperties", "items", "unevaluatedProperties"})] = false
	case 5:
		s[pick(g, []string{"additionalProperties", "items", "propertyNames"})] = inner()
	case 6:
		s[pick(g, []string{"not", "contains", "unevaluatedItems", "unevaluatedProperties"})] = inner()
	case 7:
		s["if"], s[pick(g, []string{"then", "else"})] = inner(), inner()
	case 8:
		s["patternProperties"] = dict{pick(g, somePatterns): inner()}
	case 9:
		s["dependentRequired"] = dict{pick(g, someNames): []any{pick(g, someNames)}}
	case 10, 11:
		required, _ := s["required"].([]any)
		if name := any(pick(g, someNames)); !slices.Contains(required, name) {
			s["required"] = append(required, name)
		}
	case 12:
		s["enum"] = g.several(4, func() any { return g.value(0) })
	case 13:
		if properties, has := s["properties"].(dict); has {
			properties[pick(g, someNames)] = inner()
		}
	default:
		s[pick(g, someBounds)] = g.IntN(4)
	}
}

func sortedKeys(d dict) []string { return slices.Sorted(maps.Keys(d)) }

// schemasIn returns a schema and all within it.
func schemasIn(value any) (all []dict) {
	list, _ := value.([]any)
	for _, item := range list {
		all = append(all, schemasIn(item)...)
	}
	s, isSchema := value.(dict)
	if !isSchema {
		return all
	}
	all = append(all, s)
	for _, keyword := range sortedKeys(s) {
		switch keyword {
		case "enum", "const", "dependentRequired":
		case "properties", "patternProperties", "$defs":
			for _, name := range sortedKeys(s[keyword].(dict)) {
				all = append(all, schemasIn(s[keyword].(dict)[name])...)
			}
		default:
			all = append(all, schemasIn(s[keyword])...)
		}
	}
	return all
}

// edit changes one place in a document.
func (g generator) edit(root dict) {
	s := pick(g, schemasIn(root))
	keywords := slices.DeleteFunc(sortedKeys(s), func(keyword string) bool { return keyword == "$defs" })
	take := func() dict {
		taken := dict{}
		for _, keyword := range keywords {
			taken[keyword] = s[keyword]
			delete(s, keyword)
		}
		return taken
	}
	switch choice := g.IntN(10); {
	case choice < 3 || len(keywords) == 0:
		g.addKeyword(s, 2)
	case choice == 3:
		delete(s, pick(g, keywords))
	case choice == 4:
		take()
		maps.Copy(s, g.schema(1))
	case choice == 5:
		branches := []any{take(), g.schema(1)}
		s[pick(g, []string{"anyOf", "oneOf", "allOf"})] = branches
	default:
		g.editKeyword(s, pick(g, keywords))
	}
}

func (g generator) editKeyword(s dict, keyword string) {
	switch value := s[keyword].(type) {
	case []any:
		g.Shuffle(len(value), func(i, j int) { value[i], value[j] = value[j], value[i] })
		if len(value) > 1 && g.IntN(2) == 0 {
			s[keyword] = value[1:]
		} else if keyword == "anyOf" && g.IntN(2) == 0 {
			s["oneOf"] = value
			delete(s, keyword)
		}
	case dict:
		if keyword == "properties" {
			delete(value, pick(g, someNames))
		}
	case int:
		s[keyword] = 1 + g.IntN(3)
	case string:
		if keyword == "type" {
			s[keyword] = pick(g, someTypes)
		}
	}
}

func (g generator) value(depth int) any {
	switch choice := g.IntN(6); {
	case depth > 0 && choice == 0:
		return g.several(4, func() any { return g.value(depth - 1) })[1:]
	case depth > 0 && choice == 1:
		return g.valueFor(nil, dict{"type": "object"}, depth)
	}
	return pick(g, someScalars)
}

// valueFor returns a value that is likely to fit a schema, or nearly to.
func (g generator) valueFor(root dict, schema any, depth int) any {
	s, _ := schema.(dict)
	if depth < -2 || len(s) == 0 {
		return g.value(min(depth, 1))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if branches, has := s[keyword].([]any); has && g.IntN(8) > 0 {
			return g.valueFor(root, pick(g, branches), depth)
		}
	}
	if reference, has := s["$ref"].(string); has {
		return g.valueFor(root, root["$defs"].(dict)[strings.TrimPrefix(reference, "#/$defs/")], depth-1)
	}
	if options, has := s["enum"].([]any); has {
		return pick(g, options)
	}
	if value, has := s["const"]; has {
		return value
	}
	kind := s["type"]
	if kinds, several := kind.([]any); several || kind == nil {
		kind = pick(g, map[bool][]any{true: kinds, false: someTypes}[several])
	}
	switch kind {
	case "object":
		return g.objectFor(root, s, depth)
	case "array":
		items, prefix := []any{}, []any(nil)
		prefix, _ = s["prefixItems"].([]any)
		for i := range g.IntN(5) {
			items = append(items, g.valueFor(root, append(slices.Clone(prefix), s["items"])[min(i, len(prefix))], depth-1))
		}
		return items
	}
	return pick(g, map[any][]any{"string": someScalars[:8], "integer": someScalars[8:17], "number": someScalars[8:24], "boolean": someScalars[24:26], "null": {nil}}[kind])
}

func (g generator) objectFor(root, s dict, depth int) dict {
	value := dict{}
	properties, _ := s["properties"].(dict)
	required, _ := s["required"].([]any)
	for _, name := range []string{"a", "b", "c", "k", "ab", "z"} {
		schema, named := properties[name]
		if !named {
			schema = s["additionalProperties"]
		}
		if slices.Contains(required, any(name)) || named && g.IntN(2) == 0 || schema != false && g.IntN(6) == 0 {
			value[name] = g.valueFor(root, schema, depth-1)
		}
	}
	return value
}
