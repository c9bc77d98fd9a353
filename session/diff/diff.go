// Package diff compares two JSON values by structure rather than by spelling.
package diff

import (
	"bytes"
	"math/big"
	"strconv"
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
}

// Compare lists how after differs from before, leaving out what the patterns match.
// The order of members and the spelling of strings and numbers make no difference.
func Compare(before, after protocol.JSON, ignore ...Pattern) []Change {
	var changes []Change
	compare(bytes.TrimSpace(before), bytes.TrimSpace(after), &place{ignore: ignore}, func(p *place, change Change) bool {
		change.Path, change.Lines = p.path(), changedLines(change.Before, change.After)
		changes = append(changes, change)
		return true
	})
	return changes
}

// Equal reports whether Compare would find nothing.
func Equal(before, after protocol.JSON, ignore ...Pattern) bool {
	return compare(bytes.TrimSpace(before), bytes.TrimSpace(after), &place{ignore: ignore}, func(*place, Change) bool { return false })
}

// report takes a change, and says whether to go on.
type report func(*place, Change) bool

// place is where a value is, with what is left of each pattern that may still match.
type place struct {
	parent *place
	depth  int
	// name is a member's name. Without one, index is an item's, or heldInText.
	name   protocol.JSON
	index  int
	ignore []Pattern
}

const heldInText = -1

func (p *place) member(name protocol.JSON) *place {
	child := &place{parent: p, depth: p.depth + 1, name: name}
	if len(p.ignore) > 0 {
		child.ignore = advance(p.ignore, name.Text())
	}
	return child
}

func (p *place) item(index int) *place {
	child := &place{parent: p, depth: p.depth + 1, index: index}
	if len(p.ignore) > 0 {
		child.ignore = advance(p.ignore, strconv.Itoa(index))
	}
	return child
}

func (p *place) held() *place {
	return &place{parent: p, depth: p.depth + 1, index: heldInText, ignore: p.ignore}
}

func (p *place) path() string {
	if p.parent == nil {
		return "."
	}
	path, step := p.parent.path(), "["+strconv.Itoa(p.index)+"]"
	switch {
	case p.index == heldInText:
		return path + " | fromjson"
	case p.parent.index == heldInText:
		path += " | ."
	}
	if p.name != nil {
		step = p.name.PathStep()
	}
	if step[0] == '.' {
		path = strings.TrimSuffix(path, ".")
	}
	return path + step
}

func compare(before, after protocol.JSON, at *place, found report) bool {
	switch {
	case bytes.Equal(before, after) || matched(at.ignore):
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
