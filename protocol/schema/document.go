package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// maxParts bounds the schemas that allOf and $ref may merge into one field.
const maxParts = 256

// document is a whole schema, with each object indexed when it is first read.
type document struct {
	root    protocol.JSON
	objects map[*byte]*part
	named   map[string]protocol.JSON // by $id, and by "#" and $anchor
	// around has the objects that enclose each reference.
	around map[*byte]*scope
}

// scope is an object of the document, linked to those that it is inside.
type scope struct {
	raw   protocol.JSON
	outer *scope
}

// part is one of the schemas that together describe a field.
type part struct {
	raw      protocol.JSON
	keywords map[string]protocol.JSON
}

func (d *document) part(raw protocol.JSON) *part {
	if len(raw) == 0 {
		return &part{}
	}
	if known := d.objects[&raw[0]]; known != nil {
		return known
	}
	indexed := &part{raw: raw, keywords: map[string]protocol.JSON{}}
	for name, value := range raw.Members() {
		if indexed.keywords[name] == nil {
			indexed.keywords[name] = value
		}
	}
	d.objects[&raw[0]] = indexed
	return indexed
}

// flatten adds a schema, and those that it refers to or lists under allOf, each once.
func (d *document) flatten(parts []*part, raw protocol.JSON) []*part {
	added := d.part(raw)
	if len(raw) == 0 || len(parts) >= maxParts || slices.Contains(parts, added) {
		return parts
	}
	parts = append(parts, added)
	for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if reference := added.keywords[keyword]; reference.IsString() {
			parts = d.flatten(parts, d.resolve(reference))
		}
	}
	for _, member := range added.keywords["allOf"].Items() {
		parts = d.flatten(parts, member)
	}
	return parts
}

// resolve returns what a reference points at within the document, if anything. A pointer that finds nothing
// from the root is tried from each object around it, since generators nest whole schemas with their $defs.
func (d *document) resolve(reference protocol.JSON) protocol.JSON {
	address, fragment, _ := strings.Cut(reference.Text(), "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if fragment != "" && fragment[0] != '/' {
		d.index()
		return d.named["#"+fragment]
	}
	if address != "" {
		d.index()
		return d.follow(d.named[address], fragment)
	}
	target := d.follow(d.root, fragment)
	if target == nil {
		d.index()
	}
	for s := d.around[&reference[0]]; target == nil && s != nil; s = s.outer {
		target = d.follow(s.raw, fragment)
	}
	return target
}

// follow returns what a JSON Pointer leads to from a value.
func (d *document) follow(target protocol.JSON, fragment string) protocol.JSON {
	for _, segment := range Segments(fragment) {
		if items := target; items.IsArray() {
			target = nil
			for i, item := range items.Items() {
				if strconv.Itoa(i) == segment {
					target = item
				}
			}
		} else {
			target = d.part(target).keywords[segment]
		}
	}
	return target
}

// index fills named and around, once.
func (d *document) index() {
	if d.named == nil {
		d.named, d.around = map[string]protocol.JSON{}, map[*byte]*scope{}
		d.indexValue(d.root, nil, 0)
	}
}

func (d *document) indexValue(raw protocol.JSON, outer *scope, depth int) {
	if depth > maxDepth {
		return
	}
	for _, item := range raw.Items() {
		d.indexValue(item, outer, depth+1)
	}
	own := &scope{raw, outer}
	for name, value := range raw.Members() {
		switch {
		case !value.IsString():
			d.indexValue(value, own, depth+1)
		case name == "$ref":
			d.around[&value[0]] = own
		case name == "$id":
			d.named[strings.TrimSuffix(value.Text(), "#")] = raw
		case name == "$anchor" || name == "$dynamicAnchor":
			d.named["#"+value.Text()] = raw
		}
	}
}

// Resolver returns a function that finds what a $ref of a schema points at, or nil. Its argument must be a part of the schema's own bytes.
func Resolver(root protocol.JSON) func(reference protocol.JSON) protocol.JSON {
	return (&document{root: root, objects: map[*byte]*part{}}).resolve
}

// Pattern compiles the regular expression of a schema. The matcher's ok is false if it could not be compiled, or took too long.
func Pattern(pattern string) func(text string) (matched, ok bool) {
	compiled, err := compilePattern(pattern)
	return func(text string) (matched, ok bool) {
		if slow, backtracks := compiled.(backtracking); backtracks && err == nil {
			matched, err = slow.Regexp.MatchString(text)
			return matched, err == nil
		}
		return err == nil && compiled.MatchString(text), err == nil
	}
}
