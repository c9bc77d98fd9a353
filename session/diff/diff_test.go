package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session/diff"
)

func describe(changes []diff.Change) string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", change.Kind, change.Path, change.Before, change.After)), " "))
	}
	return strings.Join(lines, "; ")
}

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct{ before, after, ignore, want string }{
		"order and spelling": {`{"a":1.0,"b":"é","c":[100,-0,0.05]}`, `{ "c":[1e2,0,5E-2],"b":"\u00e9","a":1}`, "", ""},
		"big integers":       {`9223372036854775807`, `9223372036854775806`, "", "changed . 9223372036854775807 9223372036854775806"},
		"members":            {`{"a":1,"b":2}`, `{"b":"2","c d":null}`, "", `changed .b 2 "2"; added .["c d"] null; removed .a 1`},
		"repeated names":     {`{"a":1,"a":2}`, `{"a":1}`, "", "removed .a 2"},
		"invalid bytes":      {"\"\xe9\"", "\"\xe8\"", "", "changed . \"\xe9\" \"\xe8\""},
		"one insertion":      {`[1,2,3]`, `[0,1,2,3]`, "", "added .[0] 0"},
		"an edit in place":   {`[{"a":1},{"a":2}]`, `[{"a":1},{"a":3},4]`, "", "changed .[1].a 2 3; added .[2] 4"},
		"paired by name":     {`[{"name":"a","v":1},{"name":"b","v":1}]`, `[{"name":"b","v":2}]`, "", `removed .[0] {"name":"a","v":1}; changed .[0].v 1 2`},
		"fresh ids":          {`[{"id":1},{"id":2}]`, `[{"id":3},{"id":4}]`, "", "changed .[0].id 1 3; changed .[1].id 2 4"},
		"JSON in text":       {`{"t":"{\"a\":[1],\"b\":2}"}`, `{"t":"{\"b\":2,\"a\":[5]}"}`, "", "changed .t | fromjson | .a[0] 1 5"},
		"an array in text":   {`"[1]"`, `"[2]"`, "", "changed . | fromjson | .[0] 1 2"},
		"ignore any item":    {`{"a":[{"t":1,"v":1}]}`, `{"a":[{"t":2,"v":2}]}`, ".a[].t", "changed .a[0].v 1 2"},
		"ignore any depth":   {`{"at":1,"b":{"seenAt":1,"c":1}}`, `{"at":2,"b":{"c":1}}`, "**.*At", "changed .at 1 2"},
		"ignore a quoted":    {`{"a.]*":1,"a.]b":1}`, `{"a.]*":2,"a.]b":2}`, `["a.]*"]`, `changed .["a.]b"] 1 2`},
		"ignore within text": {`{"t":"{\"a\":1}"}`, `{"t":"{\"a\":2}"}`, "t.a", ""},
		"ignored while aligning": {
			`[{"t":1,"v":"a"},{"t":1,"v":"b"}]`, `[{"t":2,"v":"b"}]`, "[*].t", `removed .[0] {"t":1,"v":"a"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var ignore []diff.Pattern
			if c.ignore != "" {
				pattern, err := diff.ParsePattern(c.ignore)
				if err != nil {
					t.Fatal(err)
				}
				ignore = append(ignore, pattern)
			}
			before, after := protocol.JSON(c.before), protocol.JSON(c.after)
			if got := describe(diff.Compare(before, after, ignore...)); got != c.want || diff.Equal(before, after, ignore...) != (got == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSeveralLinesGetALineDiff(t *testing.T) {
	changes := diff.Compare(protocol.String("a\nb\nc\nd\ne\nf\ng\nh\ni"), protocol.String("a\nB\nc\nd\ne\nf\ng\nh"))
	want := "[{ 1 a false} {removed 2 b false} {added 2 B false} { 3 c false} { 4 d false} { 7 g true} { 8 h false} {removed 9 i false}]"
	if got := fmt.Sprint(changes[0].Lines); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, source := range []string{"", ".", "a[", `["a]`, "a[x]", "a | length"} {
		if _, err := diff.ParsePattern(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}

func values(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		switch rapid.IntRange(0, 3*min(depth, 1)).Draw(t, "kind") {
		case 1:
			return "[" + strings.Join(rapid.SliceOfN(values(depth-1), 0, 6).Draw(t, "items"), ",") + "]"
		case 2:
			return `{"id":` + values(0).Draw(t, "id") + `,"x y":` + values(depth-1).Draw(t, "member") + "}"
		case 3:
			return string(protocol.String(values(depth-1).Draw(t, "held")))
		}
		return rapid.SampledFrom([]string{"1", "2", "3", "null", `"a"`, `"b"`}).Draw(t, "literal")
	})
}

func TestDifferentValuesHaveChangesWhosePathsAreValidPatterns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := protocol.JSON("["+values(3).Draw(t, "before")+"]"), protocol.JSON("["+values(3).Draw(t, "after")+"]")
		changes := diff.Compare(before, after.Indent())
		if (len(changes) == 0) != (string(before) == string(after)) {
			t.Fatalf("changes: %s", describe(changes))
		}
		for _, change := range changes {
			pattern, err := diff.ParsePattern(change.Path)
			if err != nil {
				t.Fatal(err)
			}
			if len(changes) == 1 && change.Kind == diff.Changed && !diff.Equal(before, after, pattern) {
				t.Fatalf("ignoring %s left a change", change.Path)
			}
		}
	})
}

func TestLongListsStayAligned(t *testing.T) {
	var before, after []protocol.JSON
	for i := range int64(5000) {
		if before = append(before, protocol.Int(i)); i%10 != 0 {
			after = append(after, protocol.Int(i))
		}
	}
	if changes := diff.Compare(protocol.Array(before...), protocol.Array(after...)); len(changes) != 500 {
		t.Errorf("%d changes for 500 removals", len(changes))
	}
}

func BenchmarkCompare(b *testing.B) {
	var before, after []protocol.JSON
	for i := range 200_000 {
		before = append(before, fmt.Appendf(nil, `{"n":%d,"text":"some words"}`, i))
		after = append(after, fmt.Appendf(nil, `{"n":%d,"text":"some words"}`, i+i/199_990))
	}
	old, fresh := protocol.Array(before...), protocol.Array(after...)
	for b.Loop() {
		diff.Compare(old, fresh)
	}
}
