package schema

import (
	"errors"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// mostAtOnce is the most properties that the library is given in one compilation. Its cost is the square of their number.
const mostAtOnce = 500

// stagedCompiler compiles a large schema in linear time. It takes all properties out of
// the document, and puts each back to compile it alone. The result is the same.
type stagedCompiler struct {
	*jsonschema.Compiler
	// objects has each "properties" keyword by the JSON Pointer of its schema.
	objects map[string]stagedProperties
	count   int
	// dynamic means that a $dynamicAnchor may lead to schemas that complete cannot reach.
	dynamic bool
	// oldDraft means a dialect without $defs. The library indexes those only on use, at a cost for each piece.
	oldDraft bool
}

// stagedProperties is a "properties" keyword as the library sees it, and as it was written.
type stagedProperties struct{ visible, all map[string]any }

// compileDocument compiles a decoded schema, which it may change.
func compileDocument(compiler *jsonschema.Compiler, document any) (*jsonschema.Schema, error) {
	if err := compiler.AddResource(base, document); err != nil {
		return nil, err
	}
	c := &stagedCompiler{Compiler: compiler, objects: map[string]stagedProperties{}}
	root, _ := document.(map[string]any)
	dialect, _ := root["$schema"].(string)
	c.oldDraft = strings.Contains(dialect, "/draft-0")
	c.collect(document, "")
	if c.count <= mostAtOnce || c.dynamic {
		return compiler.Compile(base)
	}
	return c.compileInStages()
}

func (c *stagedCompiler) compileInStages() (*jsonschema.Schema, error) {
	// Asking for an anchor that cannot exist has the whole document checked and indexed, but not compiled.
	_, err := c.Compile(base + "#%20")
	if _, indexed := errors.AsType[*jsonschema.AnchorNotFoundError](err); !indexed {
		return nil, err
	}
	for _, properties := range c.objects {
		maps.Copy(properties.all, properties.visible)
		clear(properties.visible)
	}
	root, err := c.compileAt("")
	if err != nil {
		return nil, err
	}
	return root, c.complete(root, map[*jsonschema.Schema]bool{})
}

// collect finds the properties in a schema or a list of schemas.
func (c *stagedCompiler) collect(value any, path string) {
	list, _ := value.([]any)
	for i, item := range list {
		c.collect(item, Pointer(path, strconv.Itoa(i)))
	}
	keywords, _ := value.(map[string]any)
	for keyword, inner := range keywords {
		if keyword == "$defs" && c.oldDraft {
			continue
		}
		switch keyword {
		case "$dynamicAnchor":
			c.dynamic = true
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			named, _ := inner.(map[string]any)
			if keyword == "properties" {
				c.objects[path], c.count = stagedProperties{visible: named, all: map[string]any{}}, c.count+len(named)
			}
			for name, schema := range named {
				c.collect(schema, Pointer(path, keyword, name))
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains", "additionalProperties":
			c.collect(inner, Pointer(path, keyword))
		}
	}
}

// complete gives a schema, and all that it leads to, their properties.
func (c *stagedCompiler) complete(s *jsonschema.Schema, seen map[*jsonschema.Schema]bool) error {
	if s == nil || seen[s] {
		return nil
	}
	seen[s] = true
	// Properties is nil where the dialect ignores the keyword, as draft-07 does beside a $ref.
	if path, ours := pointerIn(s.Location); ours && s.Properties != nil {
		properties := c.objects[path]
		maps.Copy(properties.visible, properties.all)
		for name := range properties.all {
			compiled, err := c.compileAt(Pointer(path, "properties", name))
			if err != nil {
				return err
			}
			s.Properties[name] = compiled
		}
	}
	for _, sub := range subschemas(s) {
		if err := c.complete(sub, seen); err != nil {
			return err
		}
	}
	return nil
}

// compileAt compiles the schema at a JSON Pointer, putting back the properties that its references lead through.
func (c *stagedCompiler) compileAt(path string) (*jsonschema.Schema, error) {
	for {
		compiled, err := c.Compile(base + "#" + url.PathEscape(path))
		missing, isMissing := errors.AsType[*jsonschema.JSONPointerNotFoundError](err)
		if !isMissing || !c.putBack(missing.URL) {
			return compiled, err
		}
	}
}

// putBack restores the properties on the way to a location, and reports whether any was out.
func (c *stagedCompiler) putBack(location string) (changed bool) {
	target, _ := pointerIn(location)
	path, segments := "", Segments(target)
	for i, segment := range segments {
		if properties := c.objects[path]; segment == "properties" && i+1 < len(segments) {
			name := segments[i+1]
			if properties.visible[name] == nil && properties.all[name] != nil {
				properties.visible[name], changed = properties.all[name], true
			}
		}
		path = Pointer(path, segment)
	}
	return changed
}

// pointerIn returns the JSON Pointer of one of the library's locations, if that is in our document.
func pointerIn(location string) (path string, ours bool) {
	fragment, ours := strings.CutPrefix(location, base+"#")
	path, err := url.PathUnescape(fragment)
	return path, ours && err == nil
}
