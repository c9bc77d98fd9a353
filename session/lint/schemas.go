package lint

import (
	"cmp"
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

// Limits on schemas.
const (
	// maxCompilations is how many schemas of one message get the full check in a live session. Plainly valid ones need none.
	maxCompilations = 200
	maxSchemaDepth  = 64
)

func checkInputSchema(l *Linter, root protocol.JSON) {
	checkSchema(l, root, false)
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

func checkOutputSchema(l *Linter, root protocol.JSON) {
	checkSchema(l, root, true)
	if dialect, _ := schema.Dialect(root); dialect == "draft-04" || root.Get("$schema").Is("") {
		l.Report(schemaUnportable, "/$schema", "$schema is %s, a dialect that version 2 of the TypeScript client refuses", Quote(root.Get("$schema").Text()))
	}
}

func checkSchema(l *Linter, root protocol.JSON, isOutput bool) {
	dialect, err := schema.Dialect(root)
	s := schemaScan{Linter: l, root: root, isOutput: isOutput, draft07: dialect == "draft-07"}
	s.doubtful = err != nil || !s.draft07 && dialect != "2020-12"
	s.visit(root, 0)
	switch {
	case !s.doubtful || l.Revision == "":
	case s.tooDeep:
		reportUnchecked(l, "%s was not checked: it is nested more than %d deep", l.label(), maxSchemaDepth)
	case l.compilations > 0 || l.thorough:
		l.compilations--
		_, err := schema.Compile(root)
		defer l.UnsureIf(err != nil && assertsMasked(root, 0), ValueMasked)()
		s.reportError(err)
	case l.compilations == 0:
		l.compilations--
		reportUnchecked(l, "this and later unusual schemas were not checked: past %d on a page, only mcploupe check does that", maxCompilations)
	}
}

// reportError says why the schema could not be compiled, if it could not.
func (s *schemaScan) reportError(err error) {
	invalid, isInvalid := errors.AsType[*schema.InvalidError](err)
	reference, isReference := errors.AsType[*schema.ReferenceError](err)
	// Only from 2025-11-25 does the specification speak of dialects, or ask in so many words for valid schemas.
	early := s.Revision < v251125
	finding := &s.dropped
	switch {
	case err == nil:
	case isInvalid && early && s.root.Get("$schema") == nil && fitsOlderDialect(s.root):
		if s.isOutput {
			s.Report(schemaUnportable, invalid.Problems[0].Path, "%s names no dialect, and is not valid 2020-12: %s", s.label(), invalid.Problems[0])
		}
	case isInvalid:
		finding = s.Report(schemaInvalid, invalid.Problems[0].Path, "%s is not valid %s: %s", s.label(), invalid.Dialect, invalid.Problems[0])
	case isReference && !reference.External:
		finding = s.Report(schemaInvalid, "", "in %s, %v", s.label(), err)
	case !early || s.isOutput:
		reportUnchecked(s.Linter, "%s cannot be checked: %v", s.label(), err)
	}
	if early && !s.isOutput {
		finding.Severity = session.Should
	}
}

func fitsOlderDialect(root protocol.JSON) bool {
	return slices.ContainsFunc([]string{"draft-07", "draft-04"}, func(dialect string) bool {
		_, err := schema.Compile(root.With("$schema", protocol.String("http://json-schema.org/"+dialect+"/schema#")))
		return err == nil
	})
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
	isOutput                   bool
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
			if s.isOutput {
				s.checkCompiles(value, keyword, argument)
			}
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
			if child.IsObject() || !keyword.Is("properties") || s.checkProperty(name, child, depth) {
				s.enter(segment{name: name}, child, depth)
			}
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

// checkProperty judges a property whose schema is not an object, and reports whether that is left to the dialect.
func (s *schemaScan) checkProperty(name, child protocol.JSON, depth int) bool {
	path, needsObject := schema.Pointer("", name.Text()), depth == 0 && !s.Revision.Modern()
	switch {
	case kindOf(child) == aBoolean && !needsObject:
		s.Report(schemaBoolean, path, "the schema of the property %s is %s", Quote(name.Text()), child)
	case kindOf(child) == aBoolean && !s.foreign:
		s.Report(schemaBoolean, path, "the schema of the property %s must be an object, but is %s", Quote(name.Text()), child).Severity = session.Must
	case needsObject:
		s.ReportUnless(Masked(child), messageShape, path, "the schema of the property %s must be an object, but is %s", Quote(name.Text()), Describe(child))
	}
	return !needsObject
}

// checkCompiles judges a keyword of an output schema by what the official clients' validators can compile.
func (s *schemaScan) checkCompiles(holder, keyword, argument protocol.JSON) {
	const refused = "%s, which the TypeScript clients cannot compile"
	switch string(keyword.TextBytes()) {
	case "pattern":
		s.checkPattern(argument)
	case "patternProperties":
		for pattern := range argument.RawMembers() {
			s.checkPattern(pattern)
		}
	case "id":
		s.Report(schemaUnportable, "", refused, `"id" is a keyword of draft-04`)
	case "nullable":
		if holder.Get("type") == nil {
			s.Report(schemaUnportable, "", refused, `there is "nullable" but no "type"`)
		}
	case "enum":
		if argument.IsArray() && isEmpty(argument) {
			s.Report(schemaUnportable, "", refused, "enum is empty")
		}
	}
}

func (s *schemaScan) checkPattern(pattern protocol.JSON) {
	switch flaw, part := schema.PatternFlaw(pattern.Text()); flaw {
	case schema.Loose:
		s.ReportUnless(Masked(pattern), schemaUnportable, "", "pattern has %s, which the TypeScript clients cannot compile", Quote(part)).Severity = session.Should
	case schema.Unportable:
		s.Report(schemaUnportable, "", "pattern has %s, which the Python client cannot compile", Quote(part))
	default:
	}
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
