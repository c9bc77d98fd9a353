package shrink

import (
	"math/big"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// fewest returns a part of a list for which fails still holds. It removes runs of halving length, down to
// single items while no more than singlyUpTo are left. Each list for which fails holds is a part of the one before.
func fewest[T any](items []T, singlyUpTo int, fails func([]T) bool) []T {
	if len(items) == 0 || fails(nil) {
		return nil
	}
	// Where only the length matters, the runs would be tried at every place in vain.
	const mostMisses = 16
	for size := (len(items) + 1) / 2; ; {
		removed, misses := false, 0
		for end := len(items); end > 0 && (len(items) <= singlyUpTo || misses < mostMisses); {
			start := max(end-size, 0)
			if rest := slices.Concat(items[:start], items[end:]); len(rest) > 0 && fails(rest) {
				items, removed, misses = rest, true, 0
			} else {
				misses++
			}
			end = start
		}
		if size == 1 && !removed {
			return items
		}
		size = (min(size, len(items)) + 1) / 2
	}
}

// withoutPairs removes two items at a time, such as a call that opens something and the one that closes it.
func withoutPairs[T any](items []T, fails func([]T) bool) []T {
	const most = 10
	for i := 0; i < len(items) && len(items) <= most; i++ {
		for j := i + 1; j < len(items); j++ {
			if rest := slices.Concat(items[:i], items[i+1:j], items[j+1:]); fails(rest) {
				return withoutPairs(rest, fails)
			}
		}
	}
	return items
}

// valueShrinker makes JSON values smaller.
type valueShrinker struct {
	// whole reports whether a string or number means nothing in part, as an id does.
	whole func(leaf protocol.JSON) bool
}

// singlyInValues is the length up to which every single character, item or member is tried.
const singlyInValues = 40

// smallest returns the smallest value of the same type that it finds for which fails holds.
func (s valueShrinker) smallest(value protocol.JSON, depth int, fails func(protocol.JSON) bool) protocol.JSON {
	const deepest = 64
	switch kind := value.Kind(); {
	case depth == deepest:
	case value.IsObject():
		var members []protocol.Member
		for name, member := range value.Members() {
			members = append(members, protocol.M(name, member))
		}
		members = fewest(members, singlyInValues, func(some []protocol.Member) bool { return fails(protocol.Object(some...)) })
		for i := range members {
			members[i].Value = s.smallest(members[i].Value, depth+1, func(other protocol.JSON) bool {
				return fails(protocol.Object(replaced(members, i, protocol.M(members[i].Name, other))...))
			})
		}
		return protocol.Object(members...)
	case value.IsArray():
		items := fewest(value.List(), singlyInValues, func(some []protocol.JSON) bool { return fails(protocol.Array(some...)) })
		for i := range items[:min(len(items), singlyInValues)] {
			items[i] = s.smallest(items[i], depth+1, func(other protocol.JSON) bool { return fails(protocol.Array(replaced(items, i, other)...)) })
		}
		return protocol.Array(items...)
	case s.whole(value):
	case value.IsString():
		// A value that is not cut keeps its bytes, which need not be UTF-8.
		all := []rune(value.Text())
		if left := fewest(all, singlyInValues, func(some []rune) bool { return fails(protocol.String(string(some))) }); len(left) < len(all) {
			return protocol.String(string(left))
		}
	case kind == protocol.NumberKind:
		return smallestNumber(value, fails)
	case kind == protocol.TrueKind && fails(protocol.Bool(false)):
		return protocol.Bool(false)
	}
	return value
}

func replaced[T any](items []T, index int, other T) []T {
	items = slices.Clone(items)
	items[index] = other
	return items
}

// smallestNumber halves the distance to 0, or to the nearest whole number that does not fail.
func smallestNumber(value protocol.JSON, fails func(protocol.JSON) bool) protocol.JSON {
	for _, simple := range []string{"0", "1"} {
		if string(value) == simple || fails(protocol.JSON(simple)) {
			return protocol.JSON(simple)
		}
	}
	whole, _, _ := strings.Cut(string(value), ".")
	high, ok := new(big.Int).SetString(whole, 10)
	if !ok || high.Sign() == 0 || strings.ContainsAny(string(value), "eE") || whole != string(value) && !fails(protocol.JSON(whole)) {
		return value
	}
	step := big.NewInt(int64(high.Sign()))
	// Where the next number does not fail, this one is the limit or a special value.
	if !fails(protocol.JSON(new(big.Int).Sub(high, step).String())) {
		return protocol.JSON(whole)
	}
	high.Sub(high, step)
	for low := new(big.Int); new(big.Int).Add(low, step).CmpAbs(high) < 0; {
		middle := new(big.Int).Add(low, high)
		middle.Quo(middle, big.NewInt(2))
		if fails(protocol.JSON(middle.String())) {
			high = middle
		} else {
			low = middle
		}
	}
	return protocol.JSON(high.String())
}
