package jsonview_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/viewtest"
)

func open(t viewtest.T, data string) (*jsonview.Viewer, *viewtest.Driver) {
	v := jsonview.New(viewtest.Theme(themes.Options{}))
	v.SetFocused(true)
	return v, viewtest.Drive(t, v, 60, 14).Run(v.Load([]byte(data)))
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got = ansi.Strip(got); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func TestShowsOrderDuplicatesAndDigitsAsSent(t *testing.T) {
	_, d := open(t, ` {"z":9223372036854775807, "a":[1.10,{ }],"z":null} `)
	expect(t, d.Screen(), "▸{\n   \"z\": 9223372036854775807,\n   \"a\": [\n     1.10,\n     {}\n   ],\n   \"z\": null\n }")
}

func TestFolding(t *testing.T) {
	_, d := open(t, `{"a":{"b":[1,2]},"c":3}`)
	d.Press("j", "enter").Shows(`▸  "a": ▸ 1 key {"b": [1, 2]}`).Press("l", "j", "j", "h").Shows(`▸    "b": ▸ 2 items`)
	d.Press("-").Shows(`▸  "a": ▸ 1 key`).Press("+").Hides("item", "key")
}

func TestCopiesValueAndPath(t *testing.T) {
	v, d := open(t, `{"a/b":[0,{"n":"x\ty","big":9223372036854775807}]}`)
	v.Reveal("/a~1b/1/n")
	expect(t, v.Status(), `.["a/b"][1].n`)
	expect(t, d.Press("Y").Clipboard, `.["a/b"][1].n`)
	expect(t, d.Press("y").Clipboard, "x\ty")
	v.Reveal("/a~1b/1/missing")
	expect(t, d.Press("y").Clipboard, "{\n  \"n\": \"x\\ty\",\n  \"big\": 9223372036854775807\n}")
}

func TestStrings(t *testing.T) {
	t.Run("a sentence wraps unasked", func(t *testing.T) {
		_, d := open(t, `{"s":"`+strings.Repeat("word ", 30)+`\nlast"}`)
		d.Shows("│ word word", "│ last")
	})
	t.Run("a long one opens", func(t *testing.T) {
		_, d := open(t, `["`+strings.Repeat("word ", 3000)+`last"]`)
		d.Shows("▸ 15.0 kB").Press("j", "enter", "G").Shows("last")
	})
	t.Run("base64 folds to its size", func(t *testing.T) {
		_, d := open(t, `["`+strings.Repeat("iVBO", 1000)+`"]`)
		d.Shows("base64, 3.0 kB")
	})
	t.Run("held JSON opens as a tree", func(t *testing.T) {
		v, d := open(t, `{"text":"{\"a\":[7]}"}`)
		d.Shows("JSON, 13 B").Press("j", "enter", "j", "j", "j").Shows(`│   "a": [`)
		expect(t, v.Status(), ".text | fromjson | .a[0]")
		d.Press("Y", "|").Type(d.Clipboard).Press("enter").Shows("▸7")
	})
	t.Run("invalid bytes stay visible", func(t *testing.T) {
		_, d := open(t, "[\"caf\xe9\\nbar\"]")
		d.Shows(`"caf\xe9\nbar"`).Press("j", "enter").Shows(`│ caf\xe9`, "│ bar").Press("w").Shows(`["caf\xe9\nbar"]`)
	})
}

func TestSearchUnfoldsWhatHidesAMatch(t *testing.T) {
	held := protocol.String(`{"pad":"` + strings.Repeat(`x\n`, 500) + `","deep":["needle two"]}`)
	v, d := open(t, `{"a":{"b":"`+strings.Repeat(`\u00e9 \ud83d\ude00\n`, 2000)+`needle one\nmore"},"c":`+string(held)+`}`)
	d.Press("-").Type("/needle").Press("enter").Shows("▸    │ needle one")
	expect(t, v.Status(), "match 1 of 2 · .a.b")
	d.Press("n").Shows(`"needle two"`)
	expect(t, v.Status(), "match 2 of 2 · .c | fromjson | .deep[0]")
}

func TestSearchTakesTextAsItIsShown(t *testing.T) {
	for _, query := range []string{`"id": 7`, `say "hi"`} {
		_, d := open(t, `{"id":7,"text":"say \"hi\""}`)
		d.Type("/" + query).Shows("match 1 of 1")
	}
}

func TestNonJSONIsTextWithThePosition(t *testing.T) {
	_, d := open(t, "{\"a\": 1,\n oops}")
	if d.Shows("Not JSON at line 2, column 2", "oops}").Press("|"); !d.Toast.Warning {
		t.Error("jq is offered")
	}
}

func TestQuery(t *testing.T) {
	t.Setenv("VIEWER_SECRET", "hidden")
	for query, want := range map[string][]string{
		".n":                                 {"9223372036854775807", "1 result"},
		".n + 1":                             {"9223372036854775808"},
		".o":                                 {"\"z\": 1.0,\n   \"a\": 2"},
		".o[]":                               {"2 results"},
		".o | .a = 5":                        {`"a": 5`},
		"empty":                              {"0 results"},
		"1, halt":                            {"1 result"},
		"[env, $ENV] | tojson":               {`"[{},{}]"`},
		".n[":                                {"✗ unexpected EOF"},
		".n.x":                               {"✗ expected an object"},
		`import "a" as a; .`:                 {"✗"},
		"input":                              {"✗"},
		"reduce range(20000) as $i (0; [.])": {"✗ stopped"},
	} {
		t.Run(query, func(t *testing.T) {
			_, d := open(t, `{"n":9223372036854775807,"o":{"z":1.0,"a":2}}`)
			d.Press("|").Type(query).Press("enter").Shows(want...).Press("esc").Shows(`"o": {`).Press("|").Shows(query)
		})
	}
}

func TestEscStopsAnEndlessQuery(t *testing.T) {
	v, d := open(t, `{"a":1}`)
	d.Press("|").Type("def f: f; f")
	running, finished := viewtest.Dispatch(v, viewtest.Key("enter")), make(chan any)
	go func() { finished <- running() }()
	d.Shows("running").Press("esc")
	d.Run(views.Send(<-finished)).Shows(`"a": 1`).Hides("✗")
}

func TestLargeValueLoadsOffTheLoopAndStaleLoadsAreDropped(t *testing.T) {
	v, d := open(t, "")
	large := []byte("[" + strings.Repeat(`{"k":1},`, 50_000) + `{"k":"last"}]`)
	slow := v.Load(large)
	v.Reveal("/50000/k")
	d.Shows(`[{"k":1},`).Run(slow).Shows(`▸    "k": "last"`)
	slow = v.Load(large)
	d.Run(v.Load([]byte("true"))).Run(slow)
	expect(t, d.Screen(), "▸true")
}

func TestHighlight(t *testing.T) {
	theme := viewtest.Theme(themes.Options{})
	data := []byte(`{"a":[1,2],"b":"x"}`)
	expect(t, viewtest.Plain(t, jsonview.Highlight(theme, data, 40, 3)), `{"a": [1, 2], "b": "x"}`)
	expect(t, viewtest.Plain(t, jsonview.Highlight(theme, data, 16, 3)), "{\n  \"a\": [\n… 19 B in all")
	expect(t, viewtest.Plain(t, jsonview.Highlight(theme, []byte("no\x1b"), 16, 3)), `no\x1b`)
}

func TestAnyBytesAtAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(viewtest.Values(3).Draw(t, "value"))
		if rapid.IntRange(0, 4).Draw(t, "broken") == 4 {
			data = append(data[:len(data)/2], viewtest.Texts().Draw(t, "tail")...)
		}
		theme := viewtest.Themes().Draw(t, "theme")
		v := jsonview.New(theme)
		d := viewtest.Drive(t, v, 40, 10).Run(v.Load(data))
		for range 3 {
			d.Wander(t, "j", "j", "k", "enter", "h", "l", "G", "g", "pgdown", "-", "+", "w", "/", "a", "n", "N", "esc", "y", "Y", ".")
			v.Extent()
			viewtest.Plain(t, append(jsonview.Highlight(theme, data, d.Width, d.Height), v.Status(), jsonview.Inline(theme, data, d.Width)))
		}
	})
}
