// Package schema reads JSON Schema three ways: as a validator, as a tree of
// fields to fill in, and as the types of arguments given as text. It never
// loads a reference from the network or a file.
package schema

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcploupe/protocol"
)

const (
	base = "mcploupe:///schema"
	// A validation may visit this many subschemas, plus stepsPerByte for each byte of the value.
	baseSteps, stepsPerByte = 100_000, 20
	patternTimeout          = 500 * time.Millisecond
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

// AssertFormats makes "format" a rule rather than a note, as elicitation needs.
const AssertFormats CompileOption = iota + 1

// Validator checks values against one schema. It is safe for concurrent use.
type Validator struct {
	compiled *jsonschema.Schema

	mu    sync.Mutex
	steps int
	// masking is nil unless the value being validated is masked.
	masking *masking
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
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertFormat()
	compiled, err := compileDocument(compiler, decode(schema, 0))
	if err != nil {
		return nil, compileError(dialect, err)
	}
	validator = &Validator{compiled: compiled}
	validator.meter(compiled, slices.Contains(options, AssertFormats), map[*jsonschema.Schema]bool{})
	return validator, nil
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
	v.steps, v.masking = baseSteps+stepsPerByte*len(value), masks
	decoded := decode(value, 0)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](v.compiled.Validate(decoded)); ok {
		problems = explain(failure)
	}
	if masks != nil {
		return masks.mark(problems, decoded)
	}
	return problems
}

// meter counts each visit to a subschema, through the format check that the
// library runs on entering one. A few nested references can otherwise take years.
func (v *Validator) meter(s *jsonschema.Schema, assertFormats bool, seen map[*jsonschema.Schema]bool) {
	if s == nil || seen[s] || strings.Contains(s.Location, "://json-schema.org/") {
		return // The library's own metaschemas are shared between validators.
	}
	seen[s] = true
	format := jsonschema.Format{Validate: func(any) error { return nil }}
	if assertFormats && s.Format != nil {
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
		return format.Validate(value)
	}}
	for _, sub := range subschemas(s) {
		v.meter(sub, assertFormats, seen)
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

// compilePattern prefers Go's engine, which cannot run away, and backtracks only for what that lacks.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Many patterns escape punctuation in ways that only the older syntax allows.
		if compiled, err = regexp2.Compile(pattern, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	compiled.MatchTimeout = patternTimeout
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		panic(abandoned("the pattern " + shorten(b.String()) + " takes too long"))
	}
	return matched
}
