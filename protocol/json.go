package protocol

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is one JSON value as its exact bytes, so key order, unknown members and
// big integers survive. nil means absent, which differs from null.
//
// The readers never copy and never fail: a missing member or a value of another
// type gives the zero value. They skip rather than validate, so call Check on
// bytes of unknown origin first; on broken text they stop early.
type JSON []byte

// Kind is a JSON type.
type Kind = jsontext.Kind

// The kinds that JSON.Kind returns.
const (
	Absent     Kind = 0
	NullKind   Kind = 'n'
	FalseKind  Kind = 'f'
	TrueKind   Kind = 't'
	StringKind Kind = '"'
	NumberKind Kind = '0'
	ObjectKind Kind = '{'
	ArrayKind  Kind = '['
)

// Kind returns the value's type.
func (j JSON) Kind() Kind { return jsontext.Value(j).Kind() }

// Exists reports whether there is a value other than null.
func (j JSON) Exists() bool { return len(j) > 0 && j.Kind() != NullKind }

// IsObject reports whether the value is an object.
func (j JSON) IsObject() bool { return j.Kind() == ObjectKind }

// IsArray reports whether the value is an array.
func (j JSON) IsArray() bool { return j.Kind() == ArrayKind }

// IsString reports whether the value is a string.
func (j JSON) IsString() bool { return j.Kind() == StringKind }

// Get follows a path of member names. Names match exactly; of duplicates, the first wins.
func (j JSON) Get(path ...string) JSON {
	for _, want := range path {
		var found JSON
		for name, value := range j.RawMembers() {
			if name.Is(want) {
				found = value
				break
			}
		}
		j = found
	}
	return j
}

// Members yields an object's members in wire order.
func (j JSON) Members() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		for name, value := range j.RawMembers() {
			if !yield(name.Text(), value) {
				return
			}
		}
	}
}

// RawMembers is Members with each name left as a JSON string, which spares an allocation.
func (j JSON) RawMembers() iter.Seq2[JSON, JSON] {
	return func(yield func(JSON, JSON) bool) {
		at := skipSpace(j, 0)
		if at == len(j) || j[at] != '{' {
			return
		}
		for at++; ; {
			var name, value JSON
			name, at = nextValue(j, at)
			if name == nil {
				return
			}
			value, at = nextValue(j, at)
			if value == nil || !yield(name, value) {
				return
			}
		}
	}
}

// Items yields an array's elements with their indexes.
func (j JSON) Items() iter.Seq2[int, JSON] {
	return func(yield func(int, JSON) bool) {
		at := skipSpace(j, 0)
		if at == len(j) || j[at] != '[' {
			return
		}
		at++
		for index := 0; ; index++ {
			var item JSON
			item, at = nextValue(j, at)
			if item == nil || !yield(index, item) {
				return
			}
		}
	}
}

// List returns an array's elements. Any other value but null becomes a list of
// one, for the places where peers send a single item in place of an array.
func (j JSON) List() []JSON {
	if j.Exists() && !j.IsArray() {
		return []JSON{j}
	}
	var items []JSON
	for _, item := range j.Items() {
		items = append(items, item)
	}
	return items
}

// Texts returns the strings of List.
func (j JSON) Texts() []string {
	var texts []string
	for _, item := range j.List() {
		if item.IsString() {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

// Text returns a string's content.
func (j JSON) Text() string { return string(j.TextBytes()) }

// TextBytes is Text without a copy where the string has no escapes.
func (j JSON) TextBytes() []byte {
	if len(j) < 2 || j[0] != '"' {
		return nil
	}
	if !hasEscape(j) {
		return j[1 : len(j)-1]
	}
	// The error only reports invalid UTF-8, which comes out as U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(j)), []byte(j))
	return text
}

// Is reports whether the value is the given string.
func (j JSON) Is(text string) bool {
	if len(j) == len(text)+2 && j[0] == '"' && string(j[1:len(j)-1]) == text {
		return !hasEscape(j)
	}
	return len(j) > len(text)+2 && j[0] == '"' && hasEscape(j) && string(j.TextBytes()) == text
}

// Display returns a string's content, or any other value's JSON text.
func (j JSON) Display() string {
	if j.IsString() {
		return j.Text()
	}
	return string(j)
}

// Bool reports whether the value is true.
func (j JSON) Bool() bool { return j.Kind() == TrueKind }

// Int returns a number that is whole and fits in 64 bits, however it is spelled.
func (j JSON) Int() (int64, bool) {
	if j.Kind() != NumberKind {
		return 0, false
	}
	if n, err := strconv.ParseInt(string(j), 10, 64); err == nil {
		return n, true
	}
	// The point is moved in the text, since a float64 would round.
	mantissa, exponent, _ := strings.Cut(strings.ToLower(string(j)), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" || digits == "-" {
		return 0, true
	}
	power, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	zeros := power + int64(len(whole)-len(digits))
	if err != nil || zeros < 0 || zeros > 18 {
		return 0, false
	}
	n, err := strconv.ParseInt(digits+strings.Repeat("0", int(zeros)), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// PlainInteger reports whether a number is spelled with no point and no exponent.
func (j JSON) PlainInteger() bool {
	return !slices.ContainsFunc(j, func(char byte) bool { return char == '.' || char > '9' })
}

// Float returns a number's nearest float64, for arithmetic only: never write it back.
func (j JSON) Float() (float64, bool) {
	if j.Kind() != NumberKind {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(j), 64)
	return f, err == nil
}

// Clone returns a copy that does not keep the enclosing message in memory.
func (j JSON) Clone() JSON { return bytes.Clone(j) }

// MarshalJSON writes the bytes as they are.
func (j JSON) MarshalJSON() ([]byte, error) {
	if len(j) == 0 {
		return []byte("null"), nil
	}
	return j, nil
}

// UnmarshalJSON keeps the bytes as they are.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = bytes.Clone(data)
	return nil
}
