package shrink

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func TestFewestFindsJustTheItemsThatAreNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 200).Draw(t, "count")
		needed := rapid.SliceOfNDistinct(rapid.IntRange(0, count-1), 0, min(count, 5), rapid.ID).Draw(t, "needed")
		slices.Sort(needed)
		all, runs := make([]int, count), 0
		for i := range all {
			all[i] = i
		}
		got := fewest(all, 200, func(some []int) bool {
			runs++
			return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(some, n) })
		})
		if !slices.Equal(got, needed) || runs > 100 {
			t.Fatalf("got %v in %d runs", got, runs)
		}
	})
}

func TestAValueShrinksToWhatMatters(t *testing.T) {
	above := func(limit int64) func(protocol.JSON) bool {
		return func(v protocol.JSON) bool { n, _ := v.Get("n").Int(); return n > limit }
	}
	for _, c := range []struct {
		value, want string
		fails       func(protocol.JSON) bool
	}{
		{`{"a":[1,{"b":"x, y & z","c":true}],"d":null}`, `{"a":[{"b":"&"}]}`, func(v protocol.JSON) bool { return strings.Contains(string(v), "&") }},
		{`{"n":9223372036854775807,"m":5}`, `{"n":1001}`, above(1000)},
		{`{"n":-70.25}`, `{"n":-1}`, func(v protocol.JSON) bool { n, _ := v.Get("n").Float(); return n < 0 }},
		{`{"n":72.50}`, `{"n":72.50}`, func(v protocol.JSON) bool { return strings.Contains(string(v), ".") }},
		{`{"s":"` + strings.Repeat("é", 5000) + `"}`, `{"s":"` + strings.Repeat("é", 257) + `"}`, func(v protocol.JSON) bool { return len(v.Get("s").Text()) > 512 }},
		{`{"id":"kept whole","x":1}`, `{"id":"kept whole"}`, func(v protocol.JSON) bool { return v.Get("id").Exists() }},
	} {
		shrinker, runs := valueShrinker{whole: func(leaf protocol.JSON) bool { return leaf.Is("kept whole") }}, 0
		got := shrinker.smallest(protocol.JSON(c.value), 0, func(v protocol.JSON) bool { runs++; return c.fails(v) })
		if string(got) != c.want || runs > 200 {
			t.Errorf("%.60s: got %.60s in %d runs", c.value, got, runs)
		}
	}
}

func TestMessagesAreAlikeButForIdsAndArguments(t *testing.T) {
	quoted := map[string]bool{"alice": true, "e": true}
	for _, c := range []struct {
		a, b  string
		alike bool
	}{
		{"plan 3f2504e0-4f89-41d3-abcd-0305e82c3301 is stale after 12 ms", "plan 6f1c2a9e-beef-4c58-9a10-2d4e6f8a0b1c is stale after 3 ms", true},
		{"no user 'alice'", "no user 'e'", true},
		{"no user 'alice'", "no group 'e'", false},
		{"upstream gave 500", "upstream gave 404", false},
	} {
		if alike(c.a, c.b, quoted) != c.alike {
			t.Errorf("%q and %q: want %t", c.a, c.b, c.alike)
		}
	}
}
