// Package diff compares two JSON values by structure rather than by spelling.
package diff

import (
	"bytes"
	"math/big"
	"strings"
	"unicode/utf8"

	"mcploupe/protocol"
)

// maxDepth is how deep values are taken apart. Below it they are compared by their compact text.
const maxDepth = 64

// Kind is what happened to a value.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
)

// Change is one difference. All its text comes from the values, so it is untrusted.
type Change struct {
	// Path is a jq expression, into the earlier value for Removed and otherwise into the later.
	Path string
	Kind Kind
	// Before is absent for Added, and After for Removed.
	Before, After protocol.JSON
	// Lines is set where both are strings and either has several lines.
	Lines []Line
	Names
	// Ignored marks a change that a pattern matches, where Options keep those.
	Ignored bool
}

// Map returns the change with f applied to each of its values.
func (c Change) Map(f func(protocol.JSON) protocol.JSON) Change {
	if c.Before != nil {
		c.Before = f(c.Before)
	}
	if c.After != nil {
		c.After = f(c.After)
	}
	c.Lines = changedLines(c.Before, c.After)
	return c
}

// Names are those of the member that holds a value, and of the member that holds that one. Arrays do not count.
type Names struct{ Member, Parent string }

// Options say how two values are compared.
type Options struct {
	// Ignore leaves out what the patterns match or, with KeepIgnored, only marks it.
	Ignore      []Pattern
	KeepIgnored bool
	// InOrder pairs the items of two arrays of one length by their places, not by their names or content.
	InOrder bool
	// Moves pairs the items of two arrays that hold the same things in another order, and gives that order as one change of the array.
	Moves bool
}

// Compare lists how after differs from before, leaving out what the patterns match.
// The order of members and the spelling of strings and numbers make no difference.
func Compare(before, after protocol.JSON, ignore ...Pattern) []Change {
	return Options{Ignore: ignore}.Compare(before, after)
}

// Compare lists how after differs from before.
func (o Options) Compare(before, after protocol.JSON) []Change {
	var changes []Change
	compare(bytes.TrimSpace(before), bytes.TrimSpace(after), o.root(), func(p *place, change Change) bool {
		change.Path, change.Lines = p.path(), changedLines(change.Before, change.After)
		change.Names, change.Ignored = p.names(), matched(p.ignore)
		changes = append(changes, change)
		return true
	})
	return changes
}

// Equal reports whether Compare would find nothing.
func Equal(before, after protocol.JSON, ignore ...Pattern) bool {
	return compare(bytes.TrimSpace(before), bytes.TrimSpace(after), Options{Ignore: ignore}.root(), func(*place, Change) bool { return false })
}

// report takes a change, and says whether to go on.
type report func(*place, Change) bool

func compare(before, after protocol.JSON, at *place, found report) bool {
	switch {
	case bytes.Equal(before, after) || matched(at.ignore) && !at.options.KeepIgnored:
		return true
	case len(before) == 0:
		return found(at, Change{Kind: Added, After: after})
	case len(after) == 0:
		return found(at, Change{Kind: Removed, Before: before})
	case before.Kind() != after.Kind():
	case before.Kind() == protocol.NumberKind:
		if number(before) == number(after) {
			return true
		}
	case before.IsString():
		if stringOf(before) == stringOf(after) {
			return true
		}
		if was, is := heldJSON(before), heldJSON(after); was != nil && is != nil {
			return compare(was, is, at.held(), found)
		}
	case at.depth >= maxDepth:
		if bytes.Equal(before.Compact(), after.Compact()) {
			return true
		}
	case before.IsObject():
		return compareObjects(before, after, at, found)
	case before.IsArray():
		return compareArrays(before.List(), after.List(), at, found)
	}
	return found(at, Change{Kind: Changed, Before: before, After: after})
}

// compareObjects pairs members by name, and those of a repeated name in order.
func compareObjects(before, after protocol.JSON, at *place, found report) bool {
	unpaired := map[string][]protocol.JSON{}
	take := func(name protocol.JSON) (value protocol.JSON) {
		key := stringOf(name)
		if values := unpaired[key]; len(values) > 0 {
			value, unpaired[key] = values[0], values[1:]
		}
		return value
	}
	for name, value := range before.RawMembers() {
		unpaired[stringOf(name)] = append(unpaired[stringOf(name)], value)
	}
	for name, value := range after.RawMembers() {
		if !compare(take(name), value, at.member(name), found) {
			return false
		}
	}
	for name := range before.RawMembers() {
		if value := take(name); value != nil && !compare(value, nil, at.member(name), found) {
			return false
		}
	}
	return true
}

// stringOf returns a string's content, or its spelling if decoding would make invalid bytes all alike.
func stringOf(value protocol.JSON) string {
	if !utf8.Valid(value) {
		return string(value)
	}
	return value.Text()
}

// number returns a spelling that all equal numbers share, without rounding.
func number(value protocol.JSON) string {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(value)), "e")
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	digits := strings.TrimRight(whole+fraction, "0")
	const longestPower = 64
	exponent := big.NewInt(int64(len(whole) - len(digits)))
	if len(power) > longestPower {
		return string(value)
	} else if given, ok := new(big.Int).SetString(power, 10); ok {
		exponent.Add(exponent, given)
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return "0"
	}
	if value[0] == '-' {
		digits = "-" + digits
	}
	return digits + "e" + exponent.String()
}

// heldJSON returns the object or array that a string holds, if any.
func heldJSON(value protocol.JSON) protocol.JSON {
	held := protocol.JSON(bytes.TrimSpace(value.TextBytes()))
	if (held.IsObject() || held.IsArray()) && utf8.Valid(value) && protocol.Valid(held) {
		return held
	}
	return nil
}
