package schema

import (
	"bytes"
	"cmp"
	"slices"

	"mcploupe/protocol"
)

// Kind is how a field is filled in.
type Kind int

// The kinds of field.
const (
	Any   Kind = iota // any JSON: the schema says nothing usable
	Never             // the schema false
	Text
	Integer
	Number
	Boolean   // its Options are true and false
	Choice    // one of Options; a const is a choice of one
	Checklist // an array of Options
	Object
	Array
	Union // one of Branches
)

// Option is a value that a field offers.
type Option struct {
	Value protocol.JSON
	// Label is its title, or else the value as text.
	Label string
}

// Field describes one value, with references followed and allOf merged. What
// is below it is worked out on demand, so a recursive schema is an endless tree:
// walk it only as far as there is a value or a user. A tree is not safe for
// concurrent use, and all its text is untrusted.
type Field struct {
	// Name is the member's name, for a field of an object; for a branch of a union, what tells it apart.
	Name                       string
	Title, Description, Format string
	Kind                       Kind
	Required, Nullable         bool
	Default                    protocol.JSON
	Options                    []Option

	doc   *document
	parts []*part
	// settled are the anyOf and oneOf lists that need no more choosing; alternatives are those of the next one.
	settled      []*byte
	alternatives []protocol.JSON
	types        []string // without "null"

	properties, branches []*Field
	byName               map[string]*Field
	byValue              map[string]int
	rest                 *Field
}

// Root returns the field that a whole schema describes. It accepts anything, valid or not.
func Root(schema protocol.JSON) *Field {
	schema = bytes.TrimSpace(schema)
	doc := &document{root: schema, objects: map[*byte]*part{}}
	root := doc.field("", schema)
	root.Required = true
	return root
}

func (d *document) field(name string, schemas ...protocol.JSON) *Field {
	f := &Field{Name: name, doc: d}
	for _, raw := range schemas {
		f.parts = d.flatten(f.parts, raw)
	}
	f.classify()
	return f
}

// Keyword returns a keyword's value. Those beside a reference win over those behind it.
func (f *Field) Keyword(name string) protocol.JSON {
	for _, part := range f.parts {
		if value := part.keywords[name]; value != nil {
			return value
		}
	}
	return nil
}

func (f *Field) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(name string) bool { return f.Keyword(name) != nil })
}

func (f *Field) all(keyword string) []protocol.JSON {
	var values []protocol.JSON
	for _, part := range f.parts {
		if value := part.keywords[keyword]; value != nil {
			values = append(values, value)
		}
	}
	return values
}

// Label returns the title, or else the name.
func (f *Field) Label() string { return cmp.Or(f.Title, f.Name) }

func (f *Field) classify() {
	f.settleUnions()
	f.readTypes()
	f.Title, f.Description = f.Keyword("title").Text(), f.Keyword("description").Text()
	f.Format, f.Default = f.Keyword("format").Text(), f.Keyword("default")
	if own := f.ownOptions(); own != nil {
		f.Options = own
	}
	if others := slices.DeleteFunc(slices.Clone(f.Options), func(o Option) bool { return !o.Value.Exists() }); len(others) > 0 {
		f.Nullable, f.Options = f.Nullable || len(others) < len(f.Options), others
	}
	switch {
	case slices.ContainsFunc(f.parts, func(p *part) bool { return p.raw.Kind() == protocol.FalseKind }):
		f.Kind = Never
	case len(f.Options) > 0:
		f.Kind = Choice
	case len(f.alternatives) > 0 || len(f.types) > 1:
		f.Kind = Union
	default:
		f.takeType()
	}
}

// readTypes finds the types that every part allows.
func (f *Field) readTypes() {
	declared := f.all("type")
	if len(declared) == 0 {
		return
	}
	for _, name := range declared[0].Texts() {
		for _, other := range declared[1:] {
			switch others := other.Texts(); {
			case slices.Contains(others, name), name == "integer" && slices.Contains(others, "number"):
			case name == "number" && slices.Contains(others, "integer"):
				name = "integer"
			default:
				name = ""
			}
		}
		if name == "null" {
			f.Nullable = true
		} else if name != "" && !slices.Contains(f.types, name) {
			f.types = append(f.types, name)
		}
	}
	if slices.Contains(f.types, "number") {
		f.types = slices.DeleteFunc(f.types, func(name string) bool { return name == "integer" })
	}
	if f.Nullable && len(f.types) == 0 && len(f.alternatives) == 0 && f.Options == nil {
		f.Options = []Option{{Value: protocol.Null(), Label: "null"}}
	}
}

func (f *Field) takeType() {
	var name string
	switch {
	case len(f.types) > 0:
		name = f.types[0]
	case f.has("properties", "additionalProperties", "patternProperties", "required"):
		name = "object"
	case f.has("items", "prefixItems"):
		name = "array"
	case f.has("minLength", "maxLength", "pattern"):
		name = "string"
	}
	switch name {
	case "string":
		f.Kind = Text
	case "integer":
		f.Kind = Integer
	case "number":
		f.Kind = Number
	case "boolean":
		f.Kind, f.Options = Boolean, []Option{{protocol.Bool(true), "true"}, {protocol.Bool(false), "false"}}
	case "object":
		f.Kind = Object
	case "array":
		f.Kind = Array
		if item := f.doc.shallow(f.all("items")...); f.TupleLength() == 0 && len(item.Options) > 0 {
			f.Kind, f.Options = Checklist, item.Options
		}
	}
}

// shallow finds only a schema's options, which unlike its kind cannot lead back to the array that holds it.
func (d *document) shallow(schemas ...protocol.JSON) *Field {
	f := &Field{doc: d}
	for _, raw := range schemas {
		f.parts = d.flatten(f.parts, raw)
	}
	f.settleUnions()
	if own := f.ownOptions(); own != nil {
		f.Options = own
	}
	return f
}

func (f *Field) ownOptions() []Option {
	if value := f.Keyword("const"); value != nil {
		return []Option{{Value: value.Compact(), Label: value.Compact().Display()}}
	}
	var options []Option
	labels := f.Keyword("enumNames").List()
	for i, value := range f.Keyword("enum").Items() {
		option := Option{Value: value.Compact()}
		if i < len(labels) {
			option.Label = labels[i].Text()
		}
		option.Label = cmp.Or(option.Label, option.Value.Display(), `""`)
		options = append(options, option)
	}
	return options
}

// OptionIndex returns the place of a value among the options, or -1.
func (f *Field) OptionIndex(value protocol.JSON) int {
	identity := func(value protocol.JSON) string {
		if value.IsString() {
			return `"` + value.Text()
		}
		return string(value.Compact())
	}
	if f.byValue == nil {
		f.byValue = make(map[string]int, len(f.Options))
		for i, option := range slices.Backward(f.Options) {
			f.byValue[identity(option.Value)] = i + 1
		}
	}
	return f.byValue[identity(value)] - 1
}

// Holds reports whether a value has the shape of the field, whatever its constraints say.
func (f *Field) Holds(value protocol.JSON) bool {
	switch f.Kind {
	case Any:
		return true
	case Text:
		return value.IsString()
	case Integer, Number:
		return value.Kind() == protocol.NumberKind
	case Boolean, Choice:
		return f.OptionIndex(value) >= 0
	case Checklist:
		return value.IsArray() && !slices.ContainsFunc(value.List(), func(item protocol.JSON) bool { return f.OptionIndex(item) < 0 })
	case Object:
		return value.IsObject()
	case Array:
		return value.IsArray()
	case Union:
		return f.BranchFor(value) >= 0
	}
	return false
}
