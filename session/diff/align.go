package diff

import (
	"hash/maphash"
	"slices"
	"strconv"

	"mcploupe/protocol"
)

// compareArrays pairs items so that one insertion is one change: by a member
// that names them if there is one, and otherwise by their content.
func compareArrays(before, after []protocol.JSON, at *place, found report) bool {
	if len(before) == len(after) && (len(before) == 1 || at.options.InOrder) {
		for i := range before {
			if !compare(before[i], after[i], at.item(i), found) {
				return false
			}
		}
		return true
	}
	if from := moves(before, after, at); from != nil {
		for j, i := range from {
			if !compare(before[i], after[j], at.item(j), found) {
				return false
			}
		}
		return found(at, Change{Kind: Changed, Before: protocol.Array(before...), After: protocol.Array(after...)})
	}
	old, fresh, named := names(before, after, at)
	if !named {
		seed := maphash.MakeSeed()
		old, fresh = fingerprints(seed, before, at), fingerprints(seed, after, at)
	}
	i, j := 0, 0
	pair := func(count int) bool {
		for ; count > 0; count, i, j = count-1, i+1, j+1 {
			if !compare(before[i], after[j], at.item(j), found) {
				return false
			}
		}
		return true
	}
	for _, edit := range Edits(old, fresh) {
		paired := edit.Start - i
		if !named {
			paired += min(edit.End-edit.Start, edit.ReplEnd-edit.ReplStart)
		}
		if !pair(paired) {
			return false
		}
		for ; i < edit.End; i++ {
			if !compare(before[i], nil, at.item(i), found) {
				return false
			}
		}
		for ; j < edit.ReplEnd; j++ {
			if !compare(nil, after[j], at.item(j), found) {
				return false
			}
		}
	}
	return pair(len(before) - i)
}

// moves returns the earlier place of each item, if the items themselves or one of their members show that they changed places.
func moves(before, after []protocol.JSON, at *place) (from []int) {
	const mostMembers = 16
	if !at.options.Moves || len(before) != len(after) || len(before) == 0 {
		return nil
	}
	if !before[0].IsObject() {
		return permutation(before, after, protocol.JSON.Display)
	}
	tried := 0
	for name := range before[0].RawMembers() {
		from = permutation(before, after, func(item protocol.JSON) string { return item.Get(name.Text()).Display() })
		if tried++; from != nil || tried == mostMembers {
			break
		}
	}
	return from
}

// permutation returns nil unless each key is once in each list, and some are in another place.
func permutation(before, after []protocol.JSON, key func(protocol.JSON) string) (from []int) {
	places := map[string]int{}
	for i, item := range before {
		places[key(item)] = i
	}
	for _, item := range after {
		i, found := places[key(item)]
		if !found {
			return nil
		}
		delete(places, key(item))
		from = append(from, i)
	}
	if slices.IsSorted(from) {
		return nil
	}
	return from
}

// names returns each item's value of a member that tells the items of each list apart, and that the lists have in common.
// A member that was generated anew, or is ignored, would pair nothing.
func names(before, after []protocol.JSON, at *place) (old, fresh []string, ok bool) {
	for _, member := range []string{"uri", "uriTemplate", "name", "id"} {
		if len(before) == 0 || matched(at.item(0).member(protocol.String(member)).ignore) {
			continue
		}
		old, seen := distinct(before, member)
		fresh, _ := distinct(after, member)
		shared := 0
		for _, name := range fresh {
			if seen[name] {
				shared++
			}
		}
		if shared > 0 && shared*2 >= min(len(old), len(fresh)) {
			return old, fresh, true
		}
	}
	return nil, nil, false
}

func distinct(items []protocol.JSON, member string) (values []string, seen map[string]bool) {
	seen = map[string]bool{}
	for _, item := range items {
		value := item.Get(member).Display()
		if value == "" || seen[value] {
			return nil, nil
		}
		values, seen[value] = append(values, value), true
	}
	return values, seen
}

func fingerprints(seed maphash.Seed, items []protocol.JSON, at *place) []string {
	const depth = 6
	prints := make([]string, len(items))
	for i, item := range items {
		prints[i] = strconv.FormatUint(fingerprint(seed, item, at.item(i), depth), 36)
	}
	return prints
}

// fingerprint is the same for values that compare as equal. It only guides the pairing, so it need not look deep.
func fingerprint(seed maphash.Seed, value protocol.JSON, at *place, depth int) uint64 {
	sum := uint64(value.Kind())
	switch {
	case depth == 0:
	case value.IsObject():
		for name, member := range value.RawMembers() {
			if inner := at.member(name); !matched(inner.ignore) {
				sum += maphash.Comparable(seed, [2]uint64{maphash.Bytes(seed, name.TextBytes()), fingerprint(seed, member, inner, depth-1)})
			}
		}
	case value.IsArray():
		for i, item := range value.Items() {
			if inner := at.item(i); !matched(inner.ignore) {
				sum = maphash.Comparable(seed, [2]uint64{sum, fingerprint(seed, item, inner, depth-1)})
			}
		}
	case value.IsString():
		if held := heldJSON(value); held != nil {
			return fingerprint(seed, held, at, depth-1)
		}
		sum += maphash.Bytes(seed, value.TextBytes())
	case value.Kind() == protocol.NumberKind:
		sum += maphash.String(seed, number(value))
	}
	return sum
}
