// Package schema reads JSON Schema three ways: as a validator, as a tree of
// fields to fill in, and as the types of arguments given as text. It never
// loads a reference from the network or a file.
package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcploupe/protocol"
)

const (
	base = "mcploupe:///schema"
	// A validation may visit this many subschemas, plus stepsPerByte for each byte of the value.
	baseSteps, stepsPerByte = 100_000, 20
)

// DialectError is Compile's error for a $schema that it does not support.
type DialectError struct{ Dialect string }

func (e *DialectError) Error() string {
	return fmt.Sprintf("the dialect %q is not supported (2020-12, 2019-09, draft-07, draft-06 and draft-04 are)", e.Dialect)
}

// ReferenceError is Compile's error for a reference that is not within the schema.
type ReferenceError struct {
	Reference string
	// External is true if it names another document, and false if it points at nothing.
	External bool
}

func (e *ReferenceError) Error() string {
	if e.External {
		return fmt.Sprintf("the reference %q is outside the schema, and is never fetched", e.Reference)
	}
	return fmt.Sprintf("the reference %q points at nothing", e.Reference)
}

// InvalidError is Compile's error for a schema that breaks the rules of its dialect.
type InvalidError struct {
	Dialect string
	// Problems has at least one entry. Its paths point into the schema.
	Problems []Problem
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("the schema is not valid %s: %s", e.Dialect, e.Problems[0])
}

// Dialect names a schema's dialect, as in "2020-12" (the default) or "draft-07", or returns a *DialectError.
func Dialect(schema protocol.JSON) (string, error) {
	declared := schema.Get("$schema").Text()
	_, address, _ := strings.Cut(strings.TrimSuffix(declared, "#"), "://")
	if declared == "" || address == "json-schema.org/schema" {
		return "2020-12", nil
	}
	for _, path := range []string{"draft/2020-12", "draft/2019-09", "draft-07", "draft-06", "draft-04"} {
		if address == "json-schema.org/"+path+"/schema" {
			return strings.TrimPrefix(path, "draft/"), nil
		}
	}
	return "", &DialectError{Dialect: declared}
}

// CompileOption changes what a Validator checks.
type CompileOption int

const (
	// AssertFormats makes "format" a rule rather than a note, as elicitation needs.
	AssertFormats CompileOption = iota + 1
	// NoteFormats gives a value that is otherwise valid a Problem, marked Format, for each "format" that it breaks.
	NoteFormats
)

// Validator checks values against one schema. It is safe for concurrent use.
type Validator struct {
	compiled *jsonschema.Schema

	mu    sync.Mutex
	steps int
	// masking is nil unless the value being validated is masked.
	masking *masking
	// asserting means that a broken format is a problem, and formatBroken that one was met while it was not.
	asserting, formatBroken bool
}

// abandoned is the panic that ends a validation which would take too long,
// since the library has no other way out.
type abandoned string

// Compile prepares a schema. Its error is a *DialectError, *ReferenceError or *InvalidError, unless a limit was met.
func Compile(schema protocol.JSON, options ...CompileOption) (validator *Validator, err error) {
	dialect, err := Dialect(schema)
	if err != nil {
		return nil, err
	}
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case abandoned:
			validator, err = nil, errors.New(string(reason))
		default:
			validator, err = nil, compileError(dialect, fmt.Errorf("%v", reason))
		}
	}()
	if schema, err = protocol.Check(schema); err != nil {
		return nil, compileError(dialect, err)
	}
	compiled, err := compileDocument(newCompiler(), decode(schema, 0))
	if err != nil {
		return nil, compileError(dialect, err)
	}
	validator = &Validator{compiled: compiled, asserting: slices.Contains(options, AssertFormats)}
	validator.meter(compiled, validator.asserting || slices.Contains(options, NoteFormats), map[*jsonschema.Schema]bool{})
	return validator, nil
}

func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertFormat()
	addFormats(compiler)
	return compiler
}

func compileError(dialect string, err error) error {
	local := strings.NewReplacer(base, "", "mcploupe:///", "").Replace
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return &ReferenceError{Reference: local(load.URL), External: true}
	}
	if pointer, ok := errors.AsType[*jsonschema.JSONPointerNotFoundError](err); ok {
		return &ReferenceError{Reference: local(pointer.URL)}
	}
	if anchor, ok := errors.AsType[*jsonschema.AnchorNotFoundError](err); ok {
		return &ReferenceError{Reference: local(anchor.Reference)}
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return &InvalidError{Dialect: dialect, Problems: explain(failure)}
		}
	}
	return &InvalidError{Dialect: dialect, Problems: []Problem{{Message: local(err.Error())}}}
}

// Validate returns what is wrong with a value, ordered by path, or nothing.
func (v *Validator) Validate(value protocol.JSON) []Problem { return v.validate(value, nil) }

// ValidateMasked is Validate for a value in which some strings have been replaced. If it returns
// nothing the true value is right too, and if it returns a problem that is not Masked, that is wrong too.
func (v *Validator) ValidateMasked(value protocol.JSON, isMasked func(string) bool) []Problem {
	return v.validate(value, &masking{isMasked: isMasked})
}

func (v *Validator) validate(value protocol.JSON, masks *masking) (problems []Problem) {
	value, err := protocol.Check(value)
	if err != nil {
		return []Problem{{Message: "is not JSON: " + err.Error()}}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	defer func() {
		if reason := recover(); reason != nil {
			problems = []Problem{{Message: fmt.Sprint("could not be checked: ", reason), Unchecked: true}}
		}
	}()
	decoded := decode(value, 0)
	run := func() []Problem {
		v.steps, v.masking, v.formatBroken = baseSteps+stepsPerByte*len(value), masks, false
		if failure, ok := errors.AsType[*jsonschema.ValidationError](v.compiled.Validate(decoded)); ok {
			return explain(failure)
		}
		return nil
	}
	problems = run()
	if problems == nil && v.formatBroken {
		// The format may be that of an alternative which does not matter. Only asserting it tells.
		v.asserting = true
		defer func() { v.asserting = false }()
		problems = run()
		for i := range problems {
			problems[i].Format = true
		}
	}
	if masks != nil {
		return masks.mark(problems, decoded)
	}
	return problems
}

// meter counts each visit to a subschema, through the format check that the
// library runs on entering one. A few nested references can otherwise take years.
func (v *Validator) meter(s *jsonschema.Schema, readFormats bool, seen map[*jsonschema.Schema]bool) {
	if s == nil || seen[s] || strings.Contains(s.Location, "://json-schema.org/") {
		return // The library's own metaschemas are shared between validators.
	}
	seen[s] = true
	format := jsonschema.Format{Validate: func(any) error { return nil }}
	if readFormats && s.Format != nil {
		format = *s.Format
	}
	s.Format = &jsonschema.Format{Name: format.Name, Validate: func(value any) error {
		v.steps--
		if v.steps < 0 {
			panic(abandoned("the schema takes too many steps"))
		}
		if v.masking != nil {
			v.masking.visit(s, value)
		}
		err := format.Validate(value)
		if err != nil && !v.asserting {
			v.formatBroken = true
			return nil
		}
		return err
	}}
	for _, sub := range subschemas(s) {
		v.meter(sub, readFormats, seen)
	}
}

func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	subs := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.PropertyNames,
		s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems,
	})
	subs = slices.AppendSeq(subs, maps.Values(s.Properties))
	subs = slices.AppendSeq(subs, maps.Values(s.PatternProperties))
	subs = slices.AppendSeq(subs, maps.Values(s.DependentSchemas))
	if s.DynamicRef != nil {
		subs = append(subs, s.DynamicRef.Ref)
	}
	for _, either := range slices.AppendSeq([]any{s.AdditionalProperties, s.Items, s.AdditionalItems}, maps.Values(s.Dependencies)) {
		switch sub := either.(type) {
		case *jsonschema.Schema:
			subs = append(subs, sub)
		case []*jsonschema.Schema:
			subs = append(subs, sub...)
		}
	}
	return subs
}
