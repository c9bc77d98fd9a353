package recordings

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func TestSearchSeesThroughCaseAndEscapes(t *testing.T) {
	l := create(t, Options{})
	add(l, wire(`{"a":"Caf\u00e9 <b>"}`), wire(`{"a":"café \u003cb\u003e"}`), wire("caf\xE9"),
		wire(`{"a":"{\"path\":\"C:\\\\tmp\\/x\"}"}`), protocol.Frame{Channel: protocol.Stderr, Data: []byte("say \"hi\"\t订单")},
		wire(`{"a":"\u8ba2\u5355 \ud83d\ude00"}`))
	for text, want := range map[string][]protocol.Seq{
		"CAF": {1, 2, 3}, "café <B>": {1, 2}, "<b>": {1, 2}, `"path":"c:\tmp/x"`: {4}, "\"HI\"\t": {5}, "订单": {5, 6}, "😀": {6},
		"": {1, 2, 3, 4, 5, 6}, "client": nil, "msg": nil, "2027": nil, "stderr": nil, "Y2Fm": nil,
	} {
		if got, err := l.Search(t.Context(), text, 1, l.Len()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	if got, _ := l.Search(t.Context(), "caf", 2, 2); !slices.Equal(got, []protocol.Seq{2}) {
		t.Errorf("in a range: got %v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := l.Search(ctx, "caf", 1, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestSearchAgreesWithLookingAtEachFrame(t *testing.T) {
	letters := rapid.SampledFrom([]rune("aAbt0\"{}: é\t/"))
	rapid.Check(t, func(r *rapid.T) {
		l := Create(Options{Off: true})
		defer l.Close()
		text := rapid.StringOfN(letters, 1, 3, -1).Draw(r, "text")
		var want []protocol.Seq
		for _, data := range rapid.SliceOf(rapid.StringOf(letters)).Draw(r, "frames") {
			if add(l, wire(data)); strings.Contains(strings.ToLower(data), strings.ToLower(text)) {
				want = append(want, l.Len())
			}
		}
		if got, err := l.Search(t.Context(), text, 1, l.Len()); err != nil || !slices.Equal(got, want) {
			r.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}
