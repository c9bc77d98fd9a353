package protocol

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is a name and value of an object under construction.
type Member struct {
	Name  string
	Value JSON
}

// M makes a Member.
func M(name string, value JSON) Member { return Member{Name: name, Value: value} }

// Object builds an object in the given order, leaving out members whose value is absent.
func Object(members ...Member) JSON {
	size := 2
	for _, member := range members {
		size += len(member.Name) + len(member.Value) + 4
	}
	out := append(make(JSON, 0, size), '{')
	for _, member := range members {
		if len(member.Value) == 0 {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(appendQuoted(out, member.Name), ':'), member.Value...)
	}
	return append(out, '}')
}

// Array builds an array, leaving out absent items.
func Array(items ...JSON) JSON {
	out := JSON{'['}
	for _, item := range items {
		if len(item) == 0 {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// String builds a string. Invalid UTF-8 becomes U+FFFD.
func String(text string) JSON { return appendQuoted(make(JSON, 0, len(text)+2), text) }

// OptionalString is String, but absent for empty text.
func OptionalString(text string) JSON {
	if text == "" {
		return nil
	}
	return String(text)
}

// Strings builds an array of strings.
func Strings(texts ...string) JSON {
	items := make([]JSON, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return Array(items...)
}

// Int builds an integer.
func Int(n int64) JSON { return strconv.AppendInt(nil, n, 10) }

// Bool builds a boolean.
func Bool(b bool) JSON { return strconv.AppendBool(nil, b) }

// Null builds null.
func Null() JSON { return JSON("null") }

// When returns value if the condition holds, and absent otherwise.
func When(condition bool, value JSON) JSON {
	if !condition {
		return nil
	}
	return value
}

func appendQuoted(out JSON, text string) JSON {
	// The error only reports invalid UTF-8, which is replaced.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// With returns a copy of an object with one member replaced in place, added at
// the end or, if value is absent, removed. Anything but an object counts as {}.
func (j JSON) With(name string, value JSON) JSON {
	var members []Member
	for existing, old := range j.Members() {
		if existing == name {
			old, value = value, nil
		}
		members = append(members, M(existing, old))
	}
	return Object(append(members, M(name, value))...)
}

// Without returns a copy of an object less some members. Anything but an object counts as {}.
func (j JSON) Without(names ...string) JSON {
	out := append(make(JSON, 0, len(j)+2), '{')
	for name, value := range j.RawMembers() {
		if slices.ContainsFunc(names, name.Is) {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, name...), ':'), value...)
	}
	return append(out, '}')
}

// Merge returns a copy of an object with each member of other set as by With.
func (j JSON) Merge(other JSON) JSON {
	var added []Member
	for name, value := range other.Members() {
		added = append(added, M(name, value))
	}
	if added == nil {
		return j
	}
	var members []Member
	first := map[string]int{}
	for name, value := range j.Members() {
		if _, repeated := first[name]; !repeated {
			first[name] = len(members)
		}
		members = append(members, M(name, value))
	}
	for _, member := range added {
		if index, exists := first[member.Name]; exists {
			members[index] = member
			continue
		}
		first[member.Name] = len(members)
		members = append(members, member)
	}
	return Object(members...)
}
