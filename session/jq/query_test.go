package jq

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session/diff"
)

func always(string) bool { return true }

func someJSON(t *rapid.T, depth int) string {
	var parts []string
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0 || depth == 0:
		return rapid.SampledFrom([]string{`null`, `false`, `1.10`, `9007199254740993`, `"a"`, `"\u00e9"`, `"[1]"`}).Draw(t, "scalar")
	case kind == 1:
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			parts = append(parts, someJSON(t, depth-1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for range rapid.IntRange(0, 4).Draw(t, "members") {
		parts = append(parts, rapid.SampledFrom([]string{`"a"`, `"\u0061"`, `"and"`, `"b-c"`, `""`}).Draw(t, "name")+": "+someJSON(t, depth-1))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// lastOfDuplicates is a value as jq reads it.
func lastOfDuplicates(t *rapid.T, runner *Runner, value protocol.JSON) protocol.JSON {
	read, _, err := runner.inWorker(t.Context(), "tojson", value, nil)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestQueriesThatNeedNoWorkerAgreeWithOne(t *testing.T) {
	var runner Runner
	defer runner.Close()
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SliceOfN(rapid.SampledFrom([]string{".a", ".and", "[0]", "[1]", ".[0]", `["b-c"]`, `[""]`}), 0, 3).Draw(t, "path")
		source := "." + strings.TrimPrefix(strings.Join(path, ""), ".") + rapid.SampledFrom([]string{"", "", " | type", " == $v", " | . > 1"}).Draw(t, "then")
		input, variables := protocol.JSON(someJSON(t, 3)), protocol.When(strings.Contains(source, "$"), protocol.JSON(`{"v":1.1}`))
		query, err := Check(source, always)
		if err != nil || !query.plain && query.code == nil {
			t.Fatalf("%s needs a worker: %v", source, err)
		}
		// An error ends a worker, and to start one is slow.
		want, _, err := runner.inWorker(t.Context(), `try [`+source+`] catch "error"`, input, variables)
		if err != nil {
			t.Fatal(err)
		}
		if _, followed := query.follow(input); query.plain && !followed {
			if !want.Is("error") {
				t.Fatalf("%s on %s: the path was not followed to %s", source, input, want)
			}
			return
		}
		got, _, err := runner.Run(t.Context(), query, input, variables)
		if want.Is("error") != (err != nil) || err == nil && !diff.Equal(lastOfDuplicates(t, &runner, want.List()[0]), lastOfDuplicates(t, &runner, got)) {
			t.Fatalf("%s on %s: got %s, %v, want %s", source, input, got, err, want)
		}
	})
}

func TestAQueryThatCanLoopOrGrowGetsAWorker(t *testing.T) {
	for _, source := range []string{
		`. * 9`, `. + .`, `[., .]`, `{a: .}`, `.[]`, `..`, `"\(.)\(.)"`, `.["\(.)"]`, `."\(.)"`, `tojson`, `repeat(.)`, `first(range(9))`,
		`def length: length; length`, `.a = 1`, `. as $x | $x`, `.[1, 2]`, `.[:range(9)]`, `(., .)`, `@base64`, `contains(repeat(.))`,
	} {
		if query, err := Check(source, always); err != nil || query.plain || query.code != nil {
			t.Errorf("%s: %+v, %v", source, query, err)
		}
	}
}

func TestAWorkerLastsAndIsReplacedAfterAnError(t *testing.T) {
	var runner Runner
	defer runner.Close()
	query, _ := Check(`map(. + $n)`, always)
	add := func(input string) (string, error) {
		output, _, err := runner.Run(t.Context(), query, protocol.JSON(input), protocol.JSON(`{"n":9007199254740993}`))
		return string(output), err
	}
	_, _ = add("[]")
	first := runner.worker
	if got, err := add("[0]"); got != "[9007199254740993]" || runner.worker != first {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := add(`["a"]`); err == nil || !strings.Contains(err.Error(), "cannot add") {
		t.Errorf("got %v", err)
	}
	if got, err := add("[1]"); got != "[9007199254740994]" {
		t.Errorf("got %s, %v", got, err)
	}
}
