package schema

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// Parse turns typed text into a value of the field's type; constraints are left to a Validator.
// A string field takes the text as it is. The error completes a sentence about
// the field, as in "must be an integer", and wraps a *protocol.SyntaxError if JSON was meant.
func (f *Field) Parse(text string) (protocol.JSON, error) {
	if f.Kind == Text {
		return protocol.String(text), nil
	}
	word := strings.TrimSpace(text)
	literal, syntax := protocol.Check([]byte(text))
	var value protocol.JSON
	switch f.Kind {
	case Any:
		value = literal
		if syntax != nil && !looksLikeJSON(word) {
			value = protocol.String(text)
		}
	case Integer, Number:
		if number := parseNumber(word); number != nil && (f.Kind == Number || whole(number)) {
			value = number
		}
	case Boolean:
		value = parseBoolean(word)
	case Choice:
		value = f.parseOption(word, literal)
	case Checklist:
		value = f.parseChecklist(word, literal)
	case Object, Array:
		value = protocol.When(f.Holds(literal), literal)
	case Union:
		value = f.parseUnion(text)
	}
	switch {
	case value != nil:
		return value.Compact(), nil
	case f.Nullable && word == "null":
		return protocol.Null(), nil
	case syntax != nil && looksLikeJSON(word) && !slices.Contains([]Kind{Never, Integer, Number, Boolean, Choice}, f.Kind):
		return nil, fmt.Errorf("is not valid JSON: %w", syntax)
	}
	return nil, errors.New("must be " + f.Takes())
}

func looksLikeJSON(word string) bool { return word != "" && strings.ContainsRune(`{["`, rune(word[0])) }

// parseNumber keeps the digits as typed, mending only what JSON forbids: +1, .5 and 007.
func parseNumber(word string) protocol.JSON {
	sign, digits := "", strings.TrimPrefix(word, "+")
	if rest, negative := strings.CutPrefix(word, "-"); negative {
		sign, digits = "-", rest
	}
	if strings.HasPrefix(digits, ".") {
		digits = "0" + digits
	}
	for len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9' {
		digits = digits[1:]
	}
	number, _ := protocol.Check([]byte(sign + digits))
	return protocol.When(number.Kind() == protocol.NumberKind, number)
}

func whole(number protocol.JSON) bool {
	if !strings.ContainsAny(string(number), ".eE") {
		return true
	}
	if unwieldy(number) {
		return false
	}
	exact, ok := new(big.Rat).SetString(string(number))
	return ok && exact.IsInt()
}

func parseBoolean(word string) protocol.JSON {
	switch strings.ToLower(word) {
	case "true", "t", "yes", "y", "on", "1":
		return protocol.Bool(true)
	case "false", "f", "no", "n", "off", "0":
		return protocol.Bool(false)
	}
	return nil
}

// parseOption finds an option by its value, or else by a label or another letter case that only one has.
func (f *Field) parseOption(word string, literal protocol.JSON) protocol.JSON {
	for _, value := range []protocol.JSON{protocol.String(word), literal} {
		if i := f.OptionIndex(value); i >= 0 {
			return f.Options[i].Value
		}
	}
	var found protocol.JSON
	for _, option := range f.Options {
		if strings.EqualFold(option.Label, word) || strings.EqualFold(option.Value.Display(), word) {
			if found != nil {
				return nil
			}
			found = option.Value
		}
	}
	return found
}

func (f *Field) parseChecklist(word string, literal protocol.JSON) protocol.JSON {
	if literal.IsArray() {
		return literal
	}
	if only := f.parseOption(word, literal); only != nil || word == "" {
		return protocol.Array(only)
	}
	var items []protocol.JSON
	for each := range strings.SplitSeq(word, ",") {
		each = strings.TrimSpace(each)
		item := f.parseOption(each, parseNumber(each))
		if item == nil {
			return nil
		}
		items = append(items, item)
	}
	return protocol.Array(items...)
}

// parseUnion falls back on a string unless the text is exactly the JSON of another branch, so 007 stays "007".
func (f *Field) parseUnion(text string) protocol.JSON {
	var loose, asText protocol.JSON
	for _, branch := range f.Branches() {
		value, err := branch.Parse(text)
		switch {
		case err != nil:
		case branch.Kind == Text:
			asText = value
		case string(value) == string(protocol.JSON(text).Compact()):
			return value
		case loose == nil:
			loose = value
		}
	}
	if asText != nil {
		return asText
	}
	return loose
}
