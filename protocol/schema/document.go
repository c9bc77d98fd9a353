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
			parts = d.flatten(parts, d.resolve(reference.Text()))
		}
	}
	for _, member := range added.keywords["allOf"].Items() {
		parts = d.flatten(parts, member)
	}
	return parts
}

// resolve returns what a reference points at within the document, if anything.
func (d *document) resolve(reference string) protocol.JSON {
	address, fragment, _ := strings.Cut(reference, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if fragment != "" && fragment[0] != '/' {
		return d.lookUp("#" + fragment)
	}
	target := d.root
	if address != "" {
		target = d.lookUp(address)
	}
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

func (d *document) lookUp(name string) protocol.JSON {
	if d.named == nil {
		d.named = map[string]protocol.JSON{}
		d.collectNames(d.root, 0)
	}
	return d.named[name]
}

func (d *document) collectNames(raw protocol.JSON, depth int) {
	if depth > maxDepth {
		return
	}
	for _, item := range raw.Items() {
		d.collectNames(item, depth+1)
	}
	for name, value := range raw.Members() {
		switch {
		case !value.IsString():
			d.collectNames(value, depth+1)
		case name == "$id":
			d.named[strings.TrimSuffix(value.Text(), "#")] = raw
		case name == "$anchor" || name == "$dynamicAnchor":
			d.named["#"+value.Text()] = raw
		}
	}
}
