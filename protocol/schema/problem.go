package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"mcploupe/internal/text"
)

// Problem is one way in which a value breaks a schema. Its text may quote either, so it is untrusted.
type Problem struct {
	// Path is a JSON Pointer to the value; for a missing member, to where it belongs.
	Path string
	// Message completes a sentence about the value, as in "must be at least 1".
	Message string
	// Unchecked means that validation was abandoned, so the value may well be right.
	Unchecked bool
	// Masked means that the value's true form, before it was masked, may not have the problem.
	Masked bool
	// Format means that the value is valid unless "format" is asserted.
	Format bool

	basis basis
	// union is the path of the value whose alternative was guessed, if the basis is onUnion.
	union string
}

// basis is what of a value a problem depends on.
type basis uint8

const (
	onContent basis = iota
	onType
	// onStructure is the names of its members, or the count of its items.
	onStructure
	onUnion
)

func basisOf(failure jsonschema.ErrorKind) basis {
	switch failure.(type) {
	case *kind.Type:
		return onType
	case *kind.FalseSchema, *kind.MinItems, *kind.MaxItems, *kind.AdditionalItems, *kind.MinProperties, *kind.MaxProperties:
		return onStructure
	}
	return onContent
}

// String names the value with dots, as in "items.0.qty must be at least 1".
func (p Problem) String() string {
	return cmp.Or(strings.Join(Segments(p.Path), "."), "the value") + " " + p.Message
}

// Pointer extends a JSON Pointer by member names or indexes.
func Pointer(path string, segments ...string) string {
	for _, segment := range segments {
		path += "/" + strings.ReplaceAll(strings.ReplaceAll(segment, "~", "~0"), "/", "~1")
	}
	return path
}

// Segments splits a JSON Pointer into member names and indexes.
func Segments(path string) []string {
	segments := strings.Split(path, "/")[1:]
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~")
	}
	return segments
}

func explain(failure *jsonschema.ValidationError) []Problem {
	path := Pointer("", failure.InstanceLocation...)
	var problems []Problem
	each := func(names []string, message string) {
		for _, name := range names {
			problems = append(problems, Problem{Path: Pointer(path, name), Message: message, basis: onStructure})
		}
	}
	switch k := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
		for _, cause := range failure.Causes {
			problems = append(problems, explain(cause)...)
		}
	case *kind.AnyOf, *kind.OneOf:
		problems = explainUnion(failure, path)
		if hasRivals(failure) {
			for i := range problems {
				problems[i].basis, problems[i].union = onUnion, path
			}
		}
	case *kind.Required:
		each(k.Missing, "is required")
	case *kind.Dependency:
		each(k.Missing, "is required with "+k.Prop)
	case *kind.DependentRequired:
		each(k.Missing, "is required with "+k.Prop)
	case *kind.AdditionalProperties:
		each(k.Properties, "is not in the schema")
	case *kind.PropertyNames:
		each([]string{k.Property}, "is not an allowed name")
	case *kind.RefCycle:
		return []Problem{{Path: path, Message: "could not be checked: the schema refers to itself without end", Unchecked: true}}
	}
	if len(problems) == 0 {
		return []Problem{{Path: path, Message: message(failure.ErrorKind), basis: basisOf(failure.ErrorKind)}}
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(problems, func(a, b Problem) bool { return a.Path == b.Path && a.Message == b.Message })
}

// hasRivals reports whether a value has the type of several alternatives of a union.
func hasRivals(failure *jsonschema.ValidationError) bool {
	fitting := 0
	for _, cause := range failure.Causes {
		if distanceOf(cause, len(failure.InstanceLocation)) < otherType {
			fitting++
		}
	}
	return fitting > 1
}

// explainUnion reports on the alternative that the value was evidently meant to be.
func explainUnion(failure *jsonschema.ValidationError, path string) []Problem {
	if len(failure.Causes) == 0 {
		return []Problem{{Path: path, Message: "must match only one of the alternatives"}}
	}
	var nearest [][]Problem
	least := otherType
	for _, cause := range failure.Causes {
		distance := distanceOf(cause, len(failure.InstanceLocation))
		if distance < least {
			least, nearest = distance, nil
		}
		if distance == least {
			nearest = append(nearest, explain(cause))
		}
	}
	if len(nearest) == 1 {
		return nearest[0]
	}
	var reasons, wants []string
	first := nearest[0][0]
	for _, problems := range nearest {
		problem := problems[0]
		if want, ok := strings.CutPrefix(problem.Message, "must be "); ok && problem.Path == first.Path {
			wants = append(wants, want)
		}
		problem.Path = strings.TrimPrefix(problem.Path, path)
		if problem.Path == "" {
			reasons = append(reasons, shorten(problem.Message))
		} else {
			reasons = append(reasons, shorten(problem.String()))
		}
	}
	reasons = slices.Compact(reasons)
	switch {
	case len(reasons) == 1:
		return nearest[0]
	case len(wants) == len(nearest):
		return []Problem{{Path: first.Path, Message: "must be " + either(slices.Compact(wants))}}
	}
	return []Problem{{Path: path, Message: "matches no alternative: " + either(reasons)}}
}

// How far a value is from an alternative of a union.
const (
	flawed = iota
	otherTag
	otherType
)

func distanceOf(failure *jsonschema.ValidationError, depth int) int {
	below, distance := len(failure.InstanceLocation)-depth, flawed
	switch k := failure.ErrorKind.(type) {
	case *kind.Type, *kind.FalseSchema:
		if below == 0 {
			return otherType
		}
	case *kind.Const:
		if below <= 1 {
			return otherTag
		}
	case *kind.Enum:
		if below == 0 || below == 1 && len(k.Want) == 1 {
			return otherTag
		}
	case *kind.Group, *kind.AllOf, *kind.Reference:
		for _, cause := range failure.Causes {
			distance = max(distance, distanceOf(cause, depth))
		}
	}
	return distance
}

func message(failure jsonschema.ErrorKind) string {
	switch k := failure.(type) {
	case *kind.Type:
		names := make([]string, len(k.Want))
		for i, name := range k.Want {
			names[i] = withArticle(name)
		}
		return "must be " + either(names)
	case *kind.Const:
		return "must be " + shorten(string(encode(k.Want)))
	case *kind.Enum:
		values := make([]string, len(k.Want))
		for i, value := range k.Want[:min(len(k.Want), listed)] {
			values[i] = shorten(string(encode(value)))
		}
		return "must be " + either(values)
	case *kind.Format:
		return "must be a valid " + k.Want
	case *kind.Pattern:
		return "must match " + shorten(k.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return "must have at least " + text.Count(k.Want, "character")
	case *kind.MaxLength:
		return "must have at most " + text.Count(k.Want, "character")
	case *kind.MinItems:
		return "must have at least " + text.Count(k.Want, "item")
	case *kind.MaxItems:
		return "must have at most " + text.Count(k.Want, "item")
	case *kind.MinProperties:
		return "must have at least " + text.Count(k.Want, "member")
	case *kind.MaxProperties:
		return "must have at most " + text.Count(k.Want, "member")
	case *kind.AdditionalItems:
		return "has " + text.Count(k.Count, "item") + " too many"
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item (%d and %d are equal)", k.Duplicates[0], k.Duplicates[1])
	case *kind.Contains, *kind.MinContains:
		return `has too few items that match "contains"`
	case *kind.MaxContains:
		return `has too many items that match "contains"`
	case *kind.Not:
		return `must not match the schema under "not"`
	}
	return "is not allowed"
}

// listed is how many alternatives a message spells out.
const listed = 6

func either(alternatives []string) string {
	switch n := len(alternatives); {
	case n == 0:
		return "left out"
	case n == 1:
		return alternatives[0]
	case n > listed:
		return strings.Join(alternatives[:listed-1], ", ") + fmt.Sprintf(" or one of %d more", n-listed+1)
	default:
		return strings.Join(alternatives[:n-1], ", ") + " or " + alternatives[n-1]
	}
}

func withArticle(typeName string) string {
	switch typeName {
	case "null":
		return typeName
	case "integer", "object", "array":
		return "an " + typeName
	}
	return "a " + typeName
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return shorten(number.FloatString(digits))
}

func shorten(content string) string {
	const most = 80
	return text.Clip(content, most)
}
