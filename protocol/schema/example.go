package schema

import (
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// Example returns a small value for a schema: its required members alone, each with the schema's own default
// or example where it has one. A schema can ask for more than Example works out, so validate the value.
func Example(schema protocol.JSON) protocol.JSON {
	const mostValues = 500
	e := exampleMaker{valuesLeft: mostValues}
	return e.value(Root(schema), 0, 0)
}

// deepestFilled is the depth down to which an array gets an item and a union its first branch. Below
// it arrays are empty and a union takes a branch that is no container, so that a recursive value ends.
const deepestFilled = 4

// exampleMaker counts its values, since required members can nest without end.
type exampleMaker struct{ valuesLeft int }

// value makes a field's example. The nth item of an array differs from the others where it easily can.
func (e *exampleMaker) value(f *Field, depth, nth int) protocol.JSON {
	const deepest = 12
	e.valuesLeft--
	if e.valuesLeft < 0 || depth > deepest {
		return protocol.JSON("null")
	}
	for _, given := range slices.Concat([]protocol.JSON{f.Default}, f.Keyword("examples").List(), []protocol.JSON{f.Keyword("example")}) {
		if nth == 0 && given.Exists() && string(given) != `""` && f.Holds(given) {
			return given.Compact()
		}
	}
	switch f.Kind {
	case Boolean:
		return protocol.Bool(false)
	case Choice:
		if len(f.Options) > 0 {
			return f.Options[nth%len(f.Options)].Value
		}
	case Integer, Number:
		return exampleNumber(f, float64(1+nth))
	case Union:
		if branches := f.Branches(); len(branches) > 0 {
			chosen := 0
			if depth > deepestFilled {
				chosen = max(slices.IndexFunc(branches, func(branch *Field) bool { return branch.Kind != Object && branch.Kind != Array }), 0)
			}
			return e.value(branches[chosen], depth+1, nth)
		}
	case Object:
		var members []protocol.Member
		least, _ := f.Keyword("minProperties").Int()
		for _, member := range f.Properties() {
			if member.Required || int64(len(members)) < least {
				members = append(members, protocol.M(member.Name, e.value(member, depth+1, nth)))
			}
		}
		return protocol.Object(members...)
	case Checklist, Array:
		return e.array(f, depth)
	}
	return protocol.String(exampleText(f, nth))
}

func (e *exampleMaker) array(f *Field, depth int) protocol.JSON {
	count, _ := f.Keyword("minItems").Int()
	if most, bounded := f.Keyword("maxItems").Int(); depth <= deepestFilled && (!bounded || most > 0) {
		count = max(count, 1, int64(f.TupleLength()))
	}
	var items []protocol.JSON
	if f.Kind == Checklist {
		for _, option := range f.Options[:min(max(count, 0), int64(len(f.Options)))] {
			items = append(items, option.Value)
		}
		return protocol.Array(items...)
	}
	for i := 0; int64(i) < count && e.valuesLeft > 0; i++ {
		items = append(items, e.value(f.Item(i), depth+1, i))
	}
	return protocol.Array(items...)
}

// exampleNumber returns the number nearest to a wanted one that keeps a field's bounds.
func exampleNumber(f *Field, number float64) protocol.JSON {
	bound := func(keyword string, unbounded float64) float64 {
		if value, isNumber := f.Keyword(keyword).Float(); isNumber {
			return value
		}
		return unbounded
	}
	above, below := bound("exclusiveMinimum", math.Inf(-1)), bound("exclusiveMaximum", math.Inf(1))
	least, most := bound("minimum", math.Inf(-1)), bound("maximum", math.Inf(1))
	number = min(max(number, least, math.Floor(above)+1), most, math.Ceil(below)-1)
	if number <= above || number < least {
		number = (max(above, least) + min(below, most)) / 2
	}
	if step := bound("multipleOf", 0); step > 0 {
		number = math.Ceil(number/step) * step
	} else if f.Kind == Integer {
		number = math.Ceil(number)
	}
	if math.IsInf(number, 0) || math.IsNaN(number) {
		number = 0
	}
	return protocol.JSON(strconv.FormatFloat(number, 'f', -1, 64))
}

var formatExamples = map[string]string{
	"date": "2030-01-31", "date-time": "2030-01-31T12:00:00Z", "time": "12:00:00Z", "duration": "PT1H",
	"email": "name@example.com", "hostname": "example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"uri": "https://example.com/", "url": "https://example.com/", "uuid": "00000000-0000-4000-8000-000000000000", "json": "{}",
}

// longestExample bounds a text, whatever length a schema asks for.
const longestExample = 1000

func exampleText(f *Field, nth int) string {
	if formatted, known := formatExamples[f.Format]; known {
		return formatted
	}
	least, _ := f.Keyword("minLength").Int()
	least = min(max(least, 0), longestExample)
	if pattern, err := syntax.Parse(f.Keyword("pattern").Text(), syntax.Perl); err == nil && pattern.Op != syntax.OpEmptyMatch {
		return matchOf(pattern, max(int(least), 1))
	}
	example := "example"
	if nth > 0 {
		example += strconv.Itoa(nth + 1)
	}
	example += strings.Repeat("x", max(int(least)-len(example), 0))
	if most, bounded := f.Keyword("maxLength").Int(); bounded && most >= 0 && most < int64(len(example)) {
		return example[:most]
	}
	return example
}

// matchOf returns a text that a regular expression matches, in which each open-ended repetition occurs so many times.
func matchOf(pattern *syntax.Regexp, repeats int) (match string) {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, wanted := range "aA1" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= wanted && wanted <= bounds[1] {
					return string(wanted)
				}
			}
		}
		return string(pattern.Rune[:min(len(pattern.Rune), 1)])
	case syntax.OpCapture, syntax.OpAlternate:
		return matchOf(pattern.Sub[0], repeats)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		times := max(repeats, pattern.Min)
		if pattern.Op == syntax.OpRepeat && pattern.Max >= 0 {
			times = min(times, pattern.Max)
		}
		once := matchOf(pattern.Sub[0], 1)
		return strings.Repeat(once, min(times, longestExample/max(len(once), 1)))
	case syntax.OpConcat:
		for _, part := range pattern.Sub {
			if len(match) < longestExample {
				match += matchOf(part, max(repeats-len(match), 1))
			}
		}
	}
	return match
}
