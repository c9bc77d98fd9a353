package schema

import (
	"cmp"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// maxBranches bounds the alternatives that nested unions may multiply into.
const maxBranches = 512

// settleUnions folds away each anyOf and oneOf that is no real choice of shape,
// and stops at the first that is.
func (f *Field) settleUnions() {
	for i := 0; i < len(f.parts); i++ {
		for _, keyword := range []string{"oneOf", "anyOf"} {
			list := f.parts[i].keywords[keyword]
			if !list.IsArray() || slices.Contains(f.settled, &list[0]) {
				continue
			}
			f.settled = append(f.settled, &list[0])
			f.alternatives = f.settle(list)
			if f.alternatives != nil {
				return
			}
		}
	}
}

// settle returns a union's alternatives, unless they amount to a nullable
// value, a list of options or mere constraints.
func (f *Field) settle(list protocol.JSON) []protocol.JSON {
	var (
		alternatives       []protocol.JSON
		options            []Option
		allOptions, shaped = true, false
	)
	for _, raw := range list.Items() {
		branch := &Field{parts: f.doc.flatten(nil, raw)}
		if branch.Keyword("type").Is("null") {
			f.Nullable = true
			continue
		}
		// Zod spells "may be left out" as an alternative that nothing matches.
		if raw.Kind() == protocol.FalseKind || string(branch.Keyword("not").Compact()) == "{}" {
			continue
		}
		own := branch.ownOptions()
		if len(own) == 1 {
			own[0].Label = cmp.Or(branch.Keyword("title").Text(), own[0].Label)
		}
		alternatives, options = append(alternatives, raw), append(options, own...)
		allOptions = allOptions && own != nil
		shaped = shaped || branch.has("type", "properties", "items", "prefixItems", "const", "enum", "anyOf", "oneOf")
	}
	switch {
	case allOptions:
		f.Options = options
	case len(alternatives) == 1:
		f.parts = f.doc.flatten(f.parts, alternatives[0])
	case shaped:
		return alternatives
	}
	return nil
}

// Branches returns a union's alternatives, with nested unions spread out. Each
// includes what the union itself says, and none is a Union.
func (f *Field) Branches() []*Field {
	if f.Kind == Union && f.branches == nil {
		budget := maxBranches
		f.branches = f.spread(&budget)
		if f.branches == nil {
			f.branches = []*Field{f.doc.field("any")}
		}
	}
	return f.branches
}

func (f *Field) spread(budget *int) []*Field {
	var branches []*Field
	for _, raw := range f.alternatives {
		*budget--
		if *budget < 0 {
			return branches
		}
		branch := &Field{doc: f.doc, parts: f.doc.flatten(slices.Clip(f.parts), raw), settled: slices.Clip(f.settled)}
		branch.classify()
		if branch.Kind == Union {
			branches = append(branches, branch.spread(budget)...)
			continue
		}
		own := &Field{doc: f.doc, parts: branch.parts[len(f.parts):]}
		branch.Title, branch.Default = own.Keyword("title").Text(), own.Keyword("default")
		branch.Description = cmp.Or(own.Keyword("description").Text(), f.Description)
		branch.Name, branch.Required = cmp.Or(own.distinction(), branch.TypeName()), true
		branches = append(branches, branch)
	}
	if len(f.alternatives) > 0 {
		return branches
	}
	for _, name := range f.types {
		branch := &Field{Name: name, Description: f.Description, Required: true, doc: f.doc, parts: f.parts, types: []string{name}}
		branch.takeType()
		branches = append(branches, branch)
	}
	return branches
}

// distinction names an untitled alternative by its constant, its definition or its members.
func (f *Field) distinction() string {
	var names []string
	for _, property := range f.Properties() {
		if property.IsConst() {
			return property.Name + ": " + property.Options[0].Label
		}
		names = append(names, property.Name)
	}
	if reference := f.Keyword("$ref").Text(); strings.Contains(reference, "/") {
		return reference[strings.LastIndexByte(reference, '/')+1:]
	}
	if options := f.ownOptions(); len(options) == 1 {
		return options[0].Label
	}
	return shorten(strings.Join(names, ", "))
}

// IsConst reports whether the field allows one value only.
func (f *Field) IsConst() bool { return f.Kind == Choice && len(f.Options) == 1 }

// BranchFor returns the index of the branch that a value fits best, or -1 if none holds it.
func (f *Field) BranchFor(value protocol.JSON) int {
	best, fewest := -1, 0
	for i, branch := range f.Branches() {
		if !branch.Holds(value) {
			continue
		}
		if misfits := branch.misfits(value); best < 0 || misfits < fewest {
			best, fewest = i, misfits
		}
	}
	return best
}

func (f *Field) misfits(value protocol.JSON) int {
	const wrongConstant = 1000
	misfits := 0
	switch f.Kind {
	case Any:
		return wrongConstant - 1
	case Text:
		return 1 // an option that lists the same string is the better fit
	case Integer:
		if !whole(value) {
			return 1
		}
	case Array:
		for i, item := range value.Items() {
			// Looking into a union here would double the work at each level of a recursive one.
			if field := f.Item(i); field.Kind != Union && !field.Holds(item) {
				return 1
			}
		}
	case Object:
		for _, property := range f.Properties() {
			if property.Required {
				misfits++
			}
		}
		for name, member := range value.Members() {
			switch property := f.Property(name); {
			case property == nil:
				misfits++
			case property.IsConst() && !property.Holds(member):
				misfits += wrongConstant
			case property.Required:
				misfits--
			}
		}
	}
	return misfits
}
