package lint

import (
	"fmt"
	"math"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

const (
	// maxValidated is the largest value that gets the full validator in a live session, which builds a tree of it.
	maxValidated = 256 << 10
	// maxValueSchemas is how many prepared schemas are kept.
	maxValueSchemas = 256
)

// valueSchema is a peer's JSON Schema, ready to check values. Most are simple enough
// to be a shape, which checks a value of any size in place. If it cannot be used, err says why.
type valueSchema struct {
	source    protocol.JSON
	shape     *Shape
	validator *schema.Validator
	err       error
	// masked means that some of what it asserts has been replaced.
	masked bool
}

func (l *Linter) valueSchemaOf(source protocol.JSON) *valueSchema {
	key := digest(source)
	if known := l.schemas[key]; known != nil {
		return known
	}
	if len(l.schemas) == maxValueSchemas {
		clear(l.schemas)
	}
	prepared := &valueSchema{source: source.Clone(), masked: assertsMasked(source, 0)}
	l.schemas[key] = prepared
	if dialect, err := schema.Dialect(source); err == nil && dialect != "draft-04" {
		prepared.shape = simpleShape(source)
	}
	if prepared.shape == nil {
		prepared.compiled()
	}
	return prepared
}

// compiled returns the schema's full validator, or nil if it cannot be used.
func (s *valueSchema) compiled() *schema.Validator {
	if s.validator == nil && s.err == nil {
		s.validator, s.err = schema.Compile(s.source, schema.NoteFormats)
	}
	return s.validator
}

func checkValue(l *Linter, path string, s *valueSchema, value protocol.JSON, rule *session.Rule) {
	switch {
	case s.masked:
		l.Doubt(ValueMasked, rule, "a part of the schema for %s is masked", path)
	case s.shape != nil:
		l.walk(segment{pointer: path}, s.shape, value, rule)
	case s.err != nil:
		// The schema's own finding is where it is listed.
		l.Doubt(SchemaUnchecked, rule, "the schema for %s cannot be used: %v", path, s.err)
	case len(value) > maxValidated && !l.thorough:
		valueUnchecked(l, rule, path, fmt.Sprintf("the value is over %d KiB and its schema is not simple, so only mcploupe check validates it", maxValidated>>10))
	default:
		for _, problem := range validate(s.validator, value) {
			switch isMasked := problem.Masked || Masked(problem.Path); {
			case problem.Unchecked:
				valueUnchecked(l, rule, path+problem.Path, problem.String())
			case !problem.Format:
				l.ReportUnless(isMasked, rule, path+problem.Path, "%s", problem)
			case rule == toolOutputMismatch:
				l.ReportUnless(isMasked, toolOutputFormat, path+problem.Path, "%s", problem)
			}
		}
	}
}

// formatCheck returns the check of a "format" in a simple schema, or nil if there is nothing to check.
func formatCheck(name string) func(*Linter, protocol.JSON) {
	fits := schema.FormatCheck(name)
	if fits == nil {
		return nil
	}
	return func(l *Linter, value protocol.JSON) {
		if l.Update.Frame.From == protocol.Server && !fits(value) {
			l.Mismatch(toolOutputFormat, "a valid "+name, value, Masked(value))
		}
	}
}

func validate(validator *schema.Validator, value protocol.JSON) []schema.Problem {
	if Masked(value) {
		return validator.ValidateMasked(value, Masked[string])
	}
	return validator.Validate(value)
}

// valueUnchecked says that it is not known whether a value keeps a rule.
func valueUnchecked(l *Linter, rule *session.Rule, path, reason string) {
	l.Doubt(SchemaUnchecked, rule, "%s", reason)
	l.ReportOnce(schemaUnchecked, path, "%s", reason)
}

// simpleShape returns the shape that means the same as a schema, or nil if there is none.
func simpleShape(source protocol.JSON) *Shape {
	const mostParts = 2000
	return (&simplifier{definitions: definitionsOf(source), left: mostParts}).shapeOf(source, 0)
}

type simplifier struct {
	definitions map[string]protocol.JSON
	// left is how many more schemas may be read, since references can multiply them.
	left int
}

func (b *simplifier) shapeOf(source protocol.JSON, depth int) *Shape {
	if source.Bool() {
		return of(anything)
	}
	b.left--
	if !source.IsObject() || depth > maxSchemaDepth || b.left < 0 {
		return nil
	}
	s, assertions := of(anything), 0
	var whole *Shape
	for keyword, argument := range source.Members() {
		switch keyword {
		case "title", "description", "default", "examples", "format", "$comment", "$schema", "deprecated", "readOnly", "enumNames", "$defs", "definitions":
			continue
		case "$ref":
			whole = b.shapeOf(b.definitions[argument.Text()], depth+1)
		case "anyOf":
			whole = b.nullable(argument.List(), depth)
		}
		assertions++
		if whole == nil && !b.take(s, keyword, argument, depth) || whole != nil && assertions > 1 {
			return nil
		}
	}
	s.format = formatCheck(source.Get("format").Text())
	if whole != nil {
		if s.format != nil {
			whole.format = s.format
		}
		return whole
	}
	required := source.Get("required").Texts()
	for index := range s.members {
		s.members[index].required = slices.Contains(required, s.members[index].name)
	}
	undefined := slices.ContainsFunc(required, func(name string) bool { return s.find([]byte(name)) < 0 })
	// One field serves both items and further members, so it must be clear which it is for.
	ambiguous := source.Get("items") != nil && s.kinds&anObject != 0 || source.Get("additionalProperties").IsObject() && s.kinds&anArray != 0
	if undefined || ambiguous || s.values != nil && s.kinds != aString {
		return nil
	}
	return s.With()
}

// nullable returns the shape of the alternatives "this or null", or nil for any others.
func (b *simplifier) nullable(alternatives []protocol.JSON, depth int) *Shape {
	if len(alternatives) != 2 || string(alternatives[1].Compact()) != `{"type":"null"}` {
		return nil
	}
	s := b.shapeOf(alternatives[0], depth+1)
	if s != nil {
		s.kinds |= aNull
	}
	return s
}

// take adds a keyword's meaning to a shape, and reports whether it could.
func (b *simplifier) take(s *Shape, keyword string, argument protocol.JSON, depth int) (ok bool) {
	switch keyword {
	case "type":
		s.kinds, ok = typeKinds(argument)
		return ok
	case "required":
		return distinctTexts(argument)
	case "enum":
		s.values = argument.Texts()
		return distinctTexts(argument) && len(s.values) > 0
	case "minimum", "maximum":
		if s.bounds == nil {
			s.bounds = []float64{math.Inf(-1), math.Inf(1)}
		}
		side := 0
		if keyword == "maximum" {
			side = 1
		}
		s.bounds[side], ok = argument.Float()
		return ok && math.Abs(s.bounds[side]) < 1<<53
	case "properties":
		for name, property := range argument.Members() {
			child := b.shapeOf(property, depth+1)
			if child == nil || len(s.members) == maxMembers || s.find([]byte(name)) >= 0 {
				return false
			}
			s.members = append(s.members, May(name, child))
		}
		return argument.IsObject()
	case "additionalProperties":
		if kindOf(argument) == aBoolean {
			s.closed = !argument.Bool()
			return true
		}
		fallthrough
	case "items":
		taken := s.each != nil
		s.each = b.shapeOf(argument, depth+1)
		return s.each != nil && !taken
	}
	return false
}
