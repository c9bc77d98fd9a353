package lint

import (
	"cmp"
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

// Limits on schemas.
const (
	// maxCompilations is how many schemas of one message get the full check in a live session. Plainly valid ones need none.
	maxCompilations = 200
	maxSchemaDepth  = 64
)

func checkInputSchema(l *Linter, root protocol.JSON) {
	checkSchema(l, root)
	if l.item == nil {
		return
	}
	for name := range root.RawMembers() {
		if name.Is("oneOf") || name.Is("anyOf") || name.Is("allOf") {
			l.Report(schemaRootUnion, "/"+name.Text(), "inputSchema has %s at its root", name.Text())
			break
		}
	}
	if headerAnnotationInvalid.Applies(l.Revision) {
		if _, err := protocol.HeaderMarks(root); err != nil {
			l.ReportUnless(assertsMasked(root, 0), headerAnnotationInvalid, "", "%v", err)
		}
	}
}

func checkSchema(l *Linter, root protocol.JSON) {
	dialect, err := schema.Dialect(root)
	s := schemaScan{Linter: l, root: root, draft07: dialect == "draft-07"}
	s.doubtful = err != nil || !s.draft07 && dialect != "2020-12"
	s.visit(root, 0)
	switch {
	case !s.doubtful || !schemaInvalid.Applies(l.Revision):
	case s.tooDeep:
		reportUnchecked(l, "%s was not checked: it is nested more than %d deep", l.label(), maxSchemaDepth)
	case l.compilations > 0 || l.thorough:
		l.compilations--
		_, err := schema.Compile(root)
		defer l.UnsureIf(err != nil && assertsMasked(root, 0), ValueMasked)()
		reportSchemaError(l, err)
	case l.compilations == 0:
		l.compilations--
		reportUnchecked(l, "this and later unusual schemas were not checked: past %d on a page, only mcploupe check does that", maxCompilations)
	}
}

func reportSchemaError(l *Linter, err error) {
	invalid, isInvalid := errors.AsType[*schema.InvalidError](err)
	reference, isReference := errors.AsType[*schema.ReferenceError](err)
	switch {
	case err == nil:
	case isInvalid:
		l.Report(schemaInvalid, invalid.Problems[0].Path, "%s is not valid %s: %s", l.label(), invalid.Dialect, invalid.Problems[0])
	case isReference && !reference.External:
		l.Report(schemaInvalid, "", "in %s, %v", l.label(), err)
	default:
		reportUnchecked(l, "%s cannot be checked: %v", l.label(), err)
	}
}

// reportUnchecked says that it is not known whether the schema being judged is valid.
func reportUnchecked(l *Linter, format string, args ...any) {
	l.Doubt(cmp.Or(l.unsure, SchemaUnchecked), schemaInvalid, format, args...)
	l.Report(schemaUnchecked, "", format, args...)
}

// assertsMasked reports whether a schema has a masked value anywhere but in its annotations.
func assertsMasked(source protocol.JSON, depth int) bool {
	if !Masked(source) {
		return false
	}
	if depth > maxSchemaDepth || !source.IsObject() {
		return true
	}
	for keyword, argument := range source.Members() {
		var schemas []protocol.JSON
		switch keyword {
		case "title", "description", "default", "examples", "example", "$comment":
		case "properties", "$defs", "definitions":
			for name, child := range argument.RawMembers() {
				schemas = append(schemas, name, child)
			}
		case "items", "additionalProperties", "allOf", "anyOf", "oneOf", "prefixItems":
			schemas = argument.List()
		default:
			if Masked(argument) {
				return true
			}
		}
		if slices.ContainsFunc(schemas, func(child protocol.JSON) bool { return assertsMasked(child, depth+1) }) {
			return true
		}
	}
	return false
}

// schemaScan is one cheap pass over a schema. It knows the common keywords in their common
// forms, and doubts all else, so that only a doubtful schema needs the full check.
type schemaScan struct {
	*Linter
	root                       protocol.JSON
	definitions                map[string]protocol.JSON
	draft07, doubtful, tooDeep bool
}

func (s *schemaScan) enter(step segment, value protocol.JSON, depth int) {
	s.path = append(s.path, step)
	s.visit(value, depth+1)
	s.path = s.path[:len(s.path)-1]
}

func (s *schemaScan) visit(value protocol.JSON, depth int) {
	if depth > maxSchemaDepth {
		s.doubtful, s.tooDeep = true, true
		return
	}
	s.expect(value, anObject|aBoolean)
	for keyword, argument := range value.RawMembers() {
		s.path = append(s.path, segment{name: keyword})
		if !s.applicator(keyword, argument, depth) {
			s.assertion(keyword, argument, depth)
		}
		s.path = s.path[:len(s.path)-1]
	}
}

func (s *schemaScan) expect(value protocol.JSON, allowed kinds) { s.doubt(kindOf(value)&allowed == 0) }

func (s *schemaScan) doubt(condition bool) { s.doubtful = s.doubtful || condition }

// applicator visits the schemas under a keyword, and reports whether it is one that has any.
func (s *schemaScan) applicator(keyword, argument protocol.JSON, depth int) bool {
	switch string(keyword.TextBytes()) {
	case "properties", "$defs", "definitions":
		s.expect(argument, anObject)
		for name, child := range argument.RawMembers() {
			if kindOf(child) == aBoolean && keyword.Is("properties") {
				s.Report(schemaBoolean, schema.Pointer("", name.Text()), "the schema of the property %s is %s", Quote(name.Text()), child)
			}
			s.enter(segment{name: name}, child, depth)
		}
	case "items", "additionalProperties", "propertyNames", "not", "if", "then", "else", "contains":
		s.visit(argument, depth+1)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		s.doubt(!argument.IsArray() || isEmpty(argument))
		for index, child := range argument.Items() {
			s.enter(segment{index: index}, child, depth)
		}
	default:
		return false
	}
	return true
}

func (s *schemaScan) assertion(keyword, argument protocol.JSON, depth int) {
	switch name := string(keyword.TextBytes()); name {
	case "type":
		_, known := typeKinds(argument)
		s.doubt(!known)
	case "title", "description", "format", "$comment", "contentMediaType", "contentEncoding":
		s.expect(argument, aString)
	case "$schema":
		s.doubt(depth > 0 || !argument.IsString())
	case "default", "const", "enumNames", "nullable", "example", "discriminator":
	case "examples":
		s.expect(argument, anArray)
	case "enum":
		s.doubt(!argument.IsArray() || s.draft07 && (isEmpty(argument) || !distinctTexts(argument)))
	case "required":
		s.doubt(!distinctTexts(argument))
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		s.expect(argument, aNumber)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		count, whole := argument.Int()
		s.doubt(!whole || count < 0)
	case "uniqueItems", "readOnly", "writeOnly", "deprecated":
		s.expect(argument, aBoolean)
	case "pattern":
		_, err := syntax.Parse(argument.Text(), syntax.Perl)
		s.doubt(!argument.IsString() || err != nil)
	case "$ref":
		if s.definitions == nil {
			s.definitions = definitionsOf(s.root)
		}
		s.doubt(!s.definitions[argument.Text()].IsObject())
	default:
		s.doubt(!strings.HasPrefix(name, "x-"))
	}
}

// definitionsOf returns a schema's definitions by the references that name them.
func definitionsOf(root protocol.JSON) map[string]protocol.JSON {
	all := map[string]protocol.JSON{}
	for _, holder := range []string{"$defs", "definitions"} {
		for name, definition := range root.Get(holder).Members() {
			all["#"+schema.Pointer("", holder, name)] = definition
		}
	}
	return all
}

// typeKinds reads the keyword "type", and reports whether it is valid.
func typeKinds(argument protocol.JSON) (kinds, bool) {
	if !argument.IsArray() {
		named := namedKinds(argument)
		return named, named != 0
	}
	var all kinds
	for _, name := range argument.Items() {
		named := namedKinds(name)
		if named == 0 || named&all != 0 {
			return 0, false
		}
		all |= named
	}
	return all, all != 0
}

func namedKinds(name protocol.JSON) kinds {
	switch string(name.TextBytes()) {
	case "string":
		return aString
	case "integer":
		return anInteger
	case "number":
		return aNumber
	case "boolean":
		return aBoolean
	case "object":
		return anObject
	case "array":
		return anArray
	case "null":
		return aNull
	}
	return 0
}

// distinctTexts reports whether a value is an array of strings that all differ.
func distinctTexts(array protocol.JSON) bool {
	seen := map[uint64]struct{}{}
	for index, item := range array.Items() {
		seen[digest(item.TextBytes())] = struct{}{}
		if !item.IsString() || len(seen) <= index {
			return false
		}
	}
	return array.IsArray()
}
