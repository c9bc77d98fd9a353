package schema

import (
	"regexp"
	"slices"

	"mcploupe/protocol"
)

// Properties returns an object's named fields in the schema's order.
func (f *Field) Properties() []*Field {
	if f.byName != nil {
		return f.properties
	}
	var names []string
	schemas := map[string][]protocol.JSON{}
	declare := func(name string, merge bool, raw ...protocol.JSON) {
		known, seen := schemas[name]
		if !seen {
			names = append(names, name)
		}
		if !seen || merge {
			schemas[name] = append(known, raw...)
		}
	}
	for _, properties := range f.all("properties") {
		for name, raw := range properties.Members() {
			declare(name, true, raw)
		}
	}
	// Members that apply only under a condition are offered too; validation decides.
	for _, conditional := range slices.Concat(f.all("then"), f.all("else")) {
		for name, raw := range conditional.Get("properties").Members() {
			declare(name, false, raw)
		}
	}
	required := map[string]bool{}
	for _, list := range f.all("required") {
		for _, name := range list.Texts() {
			required[name] = true
			if schemas[name] == nil {
				declare(name, false, f.extraSchemas(name)...)
			}
		}
	}
	f.byName = make(map[string]*Field, len(names))
	for _, name := range names {
		property := f.doc.field(name, schemas[name]...)
		property.Required = required[name]
		f.properties, f.byName[name] = append(f.properties, property), property
	}
	return f.properties
}

// Property returns the named field of an object, or nil.
func (f *Field) Property(name string) *Field {
	f.Properties()
	return f.byName[name]
}

// Extra returns the field for a member that Properties does not name. It is
// Any where the schema forbids one, so that it can be sent on purpose.
func (f *Field) Extra(name string) *Field { return f.doc.field(name, f.extraSchemas(name)...) }

func (f *Field) extraSchemas(name string) []protocol.JSON {
	if matching := f.patternSchemas(name); matching != nil {
		return matching
	}
	if additional := f.Keyword("additionalProperties"); additional.IsObject() {
		return []protocol.JSON{additional}
	}
	var all []protocol.JSON
	for _, patterns := range f.all("patternProperties") {
		for _, raw := range patterns.Members() {
			all = append(all, raw)
		}
	}
	if name == "" && len(all) == 1 {
		return all // the member is yet to be named
	}
	return nil
}

// patternSchemas returns the patternProperties that match a name.
func (f *Field) patternSchemas(name string) []protocol.JSON {
	var matching []protocol.JSON
	for _, patterns := range f.all("patternProperties") {
		for pattern, raw := range patterns.Members() {
			if matched, _ := regexp.MatchString(inGoSyntax(pattern), name); matched {
				matching = append(matching, raw)
			}
		}
	}
	return matching
}

// IsMap reports whether an object is meant to hold members of the user's naming.
func (f *Field) IsMap() bool {
	additional := f.Keyword("additionalProperties")
	return f.Kind == Object && (additional.IsObject() || f.has("patternProperties") ||
		len(f.Properties()) == 0 && additional.Kind() != protocol.FalseKind)
}

func (f *Field) tuple() protocol.JSON {
	if items := f.Keyword("items"); items.IsArray() {
		return items
	}
	return f.Keyword("prefixItems")
}

// TupleLength returns how many leading items of an array have schemas of their own.
func (f *Field) TupleLength() int { return len(f.tuple().List()) }

// Item returns the field for an array's item.
func (f *Field) Item(index int) *Field {
	for i, raw := range f.tuple().Items() {
		if i == index {
			return f.doc.field("", raw)
		}
	}
	if f.rest == nil {
		schemas := f.all("items")
		if f.Keyword("items").IsArray() {
			schemas = f.all("additionalItems")
		}
		f.rest = f.doc.field("", slices.DeleteFunc(schemas, func(raw protocol.JSON) bool { return !raw.IsObject() })...)
		f.rest.Required = true
	}
	return f.rest
}
