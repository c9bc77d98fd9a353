package schema

import (
	"slices"
	"strings"
)

// TypeName says briefly what the field takes, as in "integer", "array of string" or "string or null".
func (f *Field) TypeName() string {
	name := f.Kind.String()
	switch f.Kind {
	case Choice:
		if f.IsConst() {
			name = "constant"
		}
	case Array:
		if f.TupleLength() > 0 {
			name = "tuple"
		} else if item := f.Item(0); item.Kind != Any {
			name += " of " + item.Kind.String()
		}
	case Object:
		if value := f.Extra(""); f.IsMap() && len(f.Properties()) == 0 && value.Kind != Any {
			name = "map of " + value.Kind.String()
		}
	case Union:
		var kinds []string
		for _, branch := range f.Branches() {
			if !slices.Contains(kinds, branch.Kind.String()) {
				kinds = append(kinds, branch.Kind.String())
			}
		}
		name = either(kinds)
	}
	if f.Nullable {
		name += " or null"
	}
	return name
}

func (k Kind) String() string {
	return [...]string{
		Any: "any JSON", Never: "not allowed", Text: "string", Integer: "integer", Number: "number", Boolean: "boolean",
		Choice: "choice", Checklist: "checklist", Object: "object", Array: "array", Union: "union",
	}[k]
}

// Constraints lists the field's rules and notes in a few words each, as in "at least 1".
func (f *Field) Constraints() []string {
	var notes []string
	if f.Format != "" {
		notes = append(notes, shorten(f.Format))
	}
	for _, rule := range [][2]string{
		{"minimum", "at least %"}, {"exclusiveMinimum", "more than %"},
		{"maximum", "at most %"}, {"exclusiveMaximum", "less than %"}, {"multipleOf", "multiple of %"},
		{"minLength", "length at least %"}, {"maxLength", "length at most %"}, {"pattern", "matches %"},
		{"minItems", "length at least %"}, {"maxItems", "length at most %"},
		{"minProperties", "size at least %"}, {"maxProperties", "size at most %"},
		{"contentMediaType", "%"}, {"contentEncoding", "%"},
	} {
		value := f.Keyword(rule[0])
		// Zod bounds every integer by what JavaScript can hold, which is not worth showing.
		if _, isNumber := value.Float(); (isNumber || value.IsString()) && strings.TrimPrefix(string(value), "-") != "9007199254740991" {
			notes = append(notes, strings.Replace(rule[1], "%", shorten(value.Display()), 1))
		}
	}
	for _, flag := range [][2]string{{"uniqueItems", "no repeats"}, {"deprecated", "deprecated"}, {"readOnly", "read-only"}} {
		if f.Keyword(flag[0]).Bool() {
			notes = append(notes, flag[1])
		}
	}
	if reference := f.Keyword("$ref"); f.Kind == Any && reference.IsString() && f.doc.resolve(reference) == nil {
		notes = append(notes, "unresolved $ref "+shorten(reference.Text()))
	}
	return notes
}

// Takes completes "must be ...", as in "an integer" or "s, m or l".
func (f *Field) Takes() string {
	var takes []string
	switch f.Kind {
	case Any:
		return "JSON or plain text"
	case Never:
		return "left out"
	case Boolean, Choice, Checklist:
		for _, option := range f.Options {
			takes = append(takes, shorten(option.Value.Display()))
		}
		if f.Kind == Checklist {
			return "any of " + either(takes) + ", separated by commas"
		}
	case Object, Array:
		takes = []string{"a JSON " + f.Kind.String()}
	case Union:
		for _, branch := range f.Branches() {
			if !slices.Contains(takes, branch.Takes()) {
				takes = append(takes, branch.Takes())
			}
		}
	default:
		takes = []string{withArticle(f.Kind.String())}
	}
	if f.Nullable {
		takes = append(takes, "null")
	}
	return either(takes)
}
