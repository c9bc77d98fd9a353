package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// masking follows the validation of a value in which some strings stand for others that are not known.
type masking struct {
	isMasked func(string) bool
	// read means that such a string was held to a pattern or a length, and steered that one may have chosen a branch.
	read, steered bool
}

// visit is told of each subschema that is applied to a value, once its type, const and enum hold.
func (m *masking) visit(s *jsonschema.Schema, value any) {
	if text, ok := value.(string); ok && (s.Pattern != nil || s.MaxLength != nil || s.MinLength != nil && *s.MinLength > 1) {
		m.read = m.read || m.isMasked(text)
	}
	m.read = m.read || s.Not != nil && m.mayRead(s.Not, value)
	m.steered = m.steered || s.If != nil && m.mayRead(s.If, value)
}

// mayRead reports whether a subschema can reach a masked string in a value.
func (m *masking) mayRead(s *jsonschema.Schema, value any) bool {
	object, isObject := value.(map[string]any)
	applied := slices.DeleteFunc(subschemas(s), func(sub *jsonschema.Schema) bool { return sub == nil })
	if !isObject || len(applied) > len(s.Properties) || s.Const != nil || s.Enum != nil {
		return m.holds(value)
	}
	for name, property := range s.Properties {
		if m.mayRead(property, object[name]) {
			return true
		}
	}
	return false
}

// holds reports whether there is a masked string anywhere in a value.
func (m *masking) holds(value any) bool {
	switch value := value.(type) {
	case string:
		return m.isMasked(value)
	case []any:
		return slices.ContainsFunc(value, m.holds)
	case map[string]any:
		for member := range maps.Values(value) {
			if m.holds(member) {
				return true
			}
		}
	}
	return false
}

// mark sets Masked on the problems that the true value might not have, and adds one if it might have others.
func (m *masking) mark(problems []Problem, root any) []Problem {
	unions := map[string]bool{}
	for i := range problems {
		p := &problems[i]
		switch value := at(root, p.Path); p.basis {
		case onContent:
			p.Masked = m.holds(value)
		case onType:
			text, _ := value.(string)
			p.Masked = StandsAlone(text) && m.isMasked(text)
		case onUnion:
			if _, known := unions[p.union]; !known {
				unions[p.union] = m.holds(at(root, p.union))
			}
			p.Masked = unions[p.union]
		}
		p.Masked = p.Masked || m.steered
	}
	if len(problems) == 0 && (m.read || m.steered) {
		return []Problem{{Message: "has a masked string on which a pattern, a length or a condition depends", Masked: true}}
	}
	return problems
}

// StandsAlone reports whether a masked string may be nothing but a placeholder, and so stand for a value of any type.
func StandsAlone(text string) bool {
	return strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
}

// at follows a JSON Pointer in a decoded value.
func at(value any, pointer string) any {
	for _, segment := range Segments(pointer) {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[segment]
		case []any:
			index, err := strconv.Atoi(segment)
			if err != nil || index >= len(parent) {
				return nil
			}
			value = parent[index]
		}
	}
	return value
}
