package compat

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// kind is a set of the types that a JSON value can have.
type kind uint8

const (
	stringKind kind = 1 << iota
	integerKind
	fractionKind
	booleanKind
	objectKind
	arrayKind
	nullKind

	numberKind = integerKind | fractionKind
	anyKind    = nullKind<<1 - 1
)

// kindNames has numbers before integers, so that a set is described by the wider word.
var kindNames = []struct {
	kinds       kind
	name, words string
}{
	{stringKind, "string", "a string"}, {numberKind, "number", "a number"}, {integerKind, "integer", "an integer"},
	{fractionKind, "", "a number with a fraction"}, {booleanKind, "boolean", "a boolean"},
	{objectKind, "object", "an object"}, {arrayKind, "array", "an array"}, {nullKind, "null", "null"},
}

// kindsNamed reads the value of "type". It is zero if a name is not known.
func kindsNamed(names protocol.JSON) (all kind) {
	for _, name := range names.List() {
		var named kind
		for _, known := range kindNames {
			if known.name != "" && name.Is(known.name) {
				named = known.kinds
			}
		}
		if named == 0 {
			return 0
		}
		all |= named
	}
	return all
}

func (k kind) words() (words []string) {
	for _, known := range kindNames {
		if k&known.kinds == known.kinds {
			words, k = append(words, known.words), k&^known.kinds
		}
	}
	return words
}

// numberOf returns a number exactly, or nil for any other value, and for a number too large to work with.
func numberOf(raw protocol.JSON) *big.Rat {
	const longest, longestExponent = 400, len("e-308")
	exponent := bytes.IndexAny(raw, "eE")
	if raw.Kind() != protocol.NumberKind || len(raw) > longest || exponent >= 0 && len(raw)-exponent > longestExponent {
		return nil
	}
	number, _ := new(big.Rat).SetString(string(raw))
	return number
}

// value is a JSON value. Its key is the same however it is spelled.
type value struct {
	raw protocol.JSON
	key string
	// kind has both kinds of number for one that is too large to read.
	kind kind
}

func newValue(raw protocol.JSON) value {
	v := value{raw: raw, key: keyOf(raw, 0)}
	switch raw.Kind() {
	case protocol.StringKind:
		v.kind = stringKind
	case protocol.ObjectKind:
		v.kind = objectKind
	case protocol.ArrayKind:
		v.kind = arrayKind
	case protocol.TrueKind, protocol.FalseKind:
		v.kind = booleanKind
	case protocol.NumberKind:
		v.kind = numberKind
		if number := numberOf(raw); number != nil && number.IsInt() {
			v.kind = integerKind
		} else if number != nil {
			v.kind = fractionKind
		}
	default:
		v.kind = nullKind
	}
	return v
}

func keyOf(raw protocol.JSON, depth int) string {
	var inner []string
	switch {
	case depth > maxDepth:
	case raw.IsString():
		return strconv.Quote(raw.Text())
	case raw.IsArray():
		for _, item := range raw.Items() {
			inner = append(inner, keyOf(item, depth+1))
		}
		return "[" + strings.Join(inner, ",") + "]"
	case raw.IsObject():
		for name, member := range raw.Members() {
			inner = append(inner, strconv.Quote(name)+":"+keyOf(member, depth+1))
		}
		slices.Sort(inner)
		return "{" + strings.Join(inner, ",") + "}"
	}
	if number := numberOf(raw); number != nil {
		return number.RatString()
	}
	return string(raw)
}

// valueSet is a list of distinct values. A nil one stands for all values.
type valueSet struct {
	values []value
	keys   map[string]bool
}

func newValueSet(values ...protocol.JSON) *valueSet {
	set := &valueSet{}
	for _, raw := range values {
		set.add(newValue(raw))
	}
	return set
}

func (s *valueSet) add(v value) {
	if !s.keys[v.key] {
		put(&s.keys, v.key, true)
		s.values = append(s.values, v)
	}
}

func (s *valueSet) has(v value) bool { return s == nil || s.keys[v.key] }

func (s *valueSet) intersect(other *valueSet) *valueSet {
	if s == nil {
		return other
	}
	if other == nil {
		return s
	}
	both := &valueSet{}
	for _, v := range s.values {
		if other.has(v) {
			both.add(v)
		}
	}
	return both
}

func spelled(values []value) []string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = string(v.raw.Compact())
	}
	return words
}

// either joins alternatives, of which it names only the first few.
func either(words []string) string {
	const most = 6
	if len(words) > most {
		words = append(words[:most-1:most-1], strconv.Itoa(len(words)-most+1)+" more")
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
