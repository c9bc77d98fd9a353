package schema

import (
	"slices"
	"strconv"

	"mcploupe/protocol"
)

// Unknown is a member that its object's schema does not name.
type Unknown struct {
	// Parent is a JSON Pointer to the object.
	Parent, Name string
	// Invited means that the schema says outright that the object takes other members.
	Invited bool

	object *Field
}

// Known returns the names that the schema has for the object.
func (u Unknown) Known() []string {
	var names []string
	seen := map[string]bool{}
	for _, shape := range append([]*Field{u.object}, u.object.Branches()...) {
		for _, property := range shape.Properties() {
			if !seen[property.Name] {
				names, seen[property.Name] = append(names, property.Name), true
			}
		}
	}
	return names
}

// Unknowns returns the members of the arguments, at any depth, that the schema lacks.
// A free-form object has none, since its schema names nothing.
func Unknowns(schema, arguments protocol.JSON) []Unknown {
	return Root(schema).unknowns(nil, arguments, "", 0)
}

func (f *Field) unknowns(found []Unknown, value protocol.JSON, path string, depth int) []Unknown {
	shape := f
	if f.Kind == Union {
		branch := f.BranchFor(value)
		if branch < 0 {
			return found
		}
		shape = f.Branches()[branch]
	}
	if depth > maxDepth {
		return found
	}
	switch shape.Kind {
	case Array:
		for i, item := range value.Items() {
			found = shape.Item(i).unknowns(found, item, Pointer(path, strconv.Itoa(i)), depth+1)
		}
	case Object:
		others := shape.Keyword("additionalProperties")
		invited := others.IsObject() || others.Bool()
		// Empty properties at the root are how a tool or a prompt says that it takes nothing.
		named := len(shape.Properties()) > 0 || !invited && (others != nil || depth == 0 && shape.has("properties"))
		for name, member := range value.Members() {
			field := shape.Property(name)
			if field == nil {
				elsewhere := slices.ContainsFunc(f.Branches(), func(branch *Field) bool { return branch.Property(name) != nil })
				if named && !elsewhere && shape.patternSchemas(name) == nil {
					found = append(found, Unknown{Parent: path, Name: name, Invited: invited, object: f})
				}
				field = shape.Extra(name)
			}
			found = field.unknowns(found, member, Pointer(path, name), depth+1)
		}
	}
	return found
}
