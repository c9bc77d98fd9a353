package protocol

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	headerKeyword = "x-mcp-header"
	// maxMarkDepth bounds the search for marks, whose cost grows with each level.
	maxMarkDepth = 64
)

// HeaderMark is a tool argument that is also sent as an HTTP header.
type HeaderMark struct {
	// Name is what follows HeaderParamPrefix.
	Name string
	// Path leads from the arguments to the value.
	Path []string
}

// HeaderMarks returns the x-mcp-header marks of a tool's input schema, or the
// reason for which a client must reject the tool over HTTP.
func HeaderMarks(inputSchema JSON) ([]HeaderMark, error) {
	search := markSearch{taken: map[string]string{}}
	if err := search.visit(inputSchema, nil, "", 0); err != nil {
		return nil, err
	}
	return search.marks, nil
}

type markSearch struct {
	marks []HeaderMark
	taken map[string]string // lower-case name to the property that has it
}

// visit searches a schema. via is the first keyword other than "properties" on the way to it.
func (s *markSearch) visit(schema JSON, path []string, via string, depth int) error {
	if !bytes.Contains(schema, []byte(headerKeyword)) && !bytes.Contains(schema, []byte(`\u00`)) {
		return nil
	}
	if depth > maxMarkDepth {
		if !bytes.Contains(schema, []byte(headerKeyword)) {
			return nil
		}
		return fmt.Errorf("%s is nested more than %d schemas deep", headerKeyword, maxMarkDepth)
	}
	for keyword, value := range schema.Members() {
		if keyword == headerKeyword {
			if err := s.add(value, schema.Get("type"), path, via); err != nil {
				return err
			}
		}
		for name, child := range subschemas(keyword, value) {
			childPath, childVia := path, via
			if via == "" && keyword == "properties" {
				childPath = append(slices.Clip(path), name)
			} else if via == "" {
				childVia = keyword
			}
			if err := s.visit(child, childPath, childVia, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// subschemas yields the schemas under a keyword, with their names where they have
// them. Keywords that hold data, such as "default", yield none.
func subschemas(keyword string, value JSON) func(yield func(string, JSON) bool) {
	switch keyword {
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		return value.Members()
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
		"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema":
	default:
		value = nil
	}
	return func(yield func(string, JSON) bool) {
		for _, schema := range value.List() {
			if !yield("", schema) {
				return
			}
		}
	}
}

func (s *markSearch) add(mark, declared JSON, path []string, via string) error {
	name, property := mark.Text(), strings.Join(path, ".")
	types := slices.DeleteFunc(declared.Texts(), func(name string) bool { return name == "null" })
	other, repeated := s.taken[strings.ToLower(name)]
	switch {
	case via != "":
		return fmt.Errorf("%s %s is under %q, but a mark must be reached through \"properties\" alone", headerKeyword, mark, via)
	case len(path) == 0:
		return fmt.Errorf("%s %s is on the schema's root, not on a property", headerKeyword, mark)
	case !IsHeaderName(name):
		return fmt.Errorf("%s %s on %q is not a valid HTTP header name", headerKeyword, mark, property)
	case repeated:
		return fmt.Errorf("%s %s is on both %q and %q; names must differ by more than case", headerKeyword, mark, other, property)
	case len(types) == 0:
		return fmt.Errorf("%s %s is on %q, which must declare the type string, integer or boolean", headerKeyword, mark, property)
	case slices.ContainsFunc(types, func(name string) bool { return name != "string" && name != "integer" && name != "boolean" }):
		return fmt.Errorf("%s %s is on %q of type %s; only string, integer and boolean are allowed", headerKeyword, mark, property, declared.Compact())
	}
	s.taken[strings.ToLower(name)] = property
	s.marks = append(s.marks, HeaderMark{Name: name, Path: path})
	return nil
}

// IsHeaderName reports whether name is an HTTP token.
func IsHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// Value returns the text of the mark's header for a call's arguments, before any
// wrapping. It reports false where no header is sent.
func (m HeaderMark) Value(arguments JSON) (string, bool) {
	value := arguments.Get(m.Path...)
	if whole, ok := value.Int(); ok {
		return strconv.FormatInt(whole, 10), true
	}
	if !value.Exists() || value.IsObject() || value.IsArray() {
		return "", false
	}
	return value.Display(), true
}

// ParamHeaders returns the Mcp-Param-* headers of a call, or nil if it has none.
func ParamHeaders(marks []HeaderMark, arguments JSON) http.Header {
	var header http.Header
	for _, mark := range marks {
		if text, sent := mark.Value(arguments); sent {
			if header == nil {
				header = http.Header{}
			}
			header.Set(HeaderParamPrefix+mark.Name, EncodeHeaderValue(text))
		}
	}
	return header
}
