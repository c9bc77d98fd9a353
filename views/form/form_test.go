package form

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

// driver plays the root model.
type driver struct {
	*Form
	sent   []string
	warned bool
}

func drive(definition string, options Options) *driver {
	theme := themes.New(themes.Options{})
	d := &driver{}
	options.Submit = func(arguments protocol.JSON) tea.Cmd {
		d.sent = append(d.sent, string(arguments))
		return nil
	}
	d.Form = New(&theme, protocol.JSON(definition), options)
	d.SetFocused(true)
	return d
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, each := range msg {
			d.run(each)
		}
	case views.Apply:
		d.run(msg())
	case views.Toast:
		d.warned = true
	}
}

// keys plays a script: a word is a key's name, or text to type if it starts with an apostrophe.
func (d *driver) keys(script string) *driver {
	for word := range strings.FieldsSeq(script) {
		names := []string{word}
		if text, ok := strings.CutPrefix(word, "'"); ok {
			names = strings.Split(text, "")
		}
		for _, name := range names {
			d.run(viewtest.Dispatch(d, viewtest.Key(name)))
			d.View(80, 20)
		}
	}
	return d
}

func (d *driver) screen() string { return ansi.Strip(strings.Join(d.View(80, 20), "\n")) }

func (d *driver) wantSent(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(d.sent, want) {
		t.Errorf("sent %q, want %q\n%s", d.sent, want, d.screen())
	}
}

func (d *driver) wantShown(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(d.screen(), text) {
			t.Errorf("%q is not shown in\n%s", text, d.screen())
		}
	}
}

const (
	oneString = `{"type":"object","properties":{"q":{"type":"string"}},"required":["q"]}`
	nullables = `{"type":"object","properties":{"city":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null},
		"size":{"anyOf":[{"type":"string","enum":["s","m"]},{"type":"null"}]},"n":{"type":["null","integer"]}}}`
	references = `{"type":"object","properties":{"from":{"type":"string"},"to":{"$ref":"#/properties/from","description":"last day"},
		"who":{"$ref":"#/$defs/P"}},"$defs":{"P":{"type":"object","properties":{"name":{"type":"string"}}}}}`
	rootUnion = `{"type":"object","oneOf":[{"properties":{"by":{"const":1},"id":{"type":"integer"}},"required":["by","id"]},
		{"properties":{"by":{"const":2},"slug":{"type":"string"}},"required":["by","slug"]}]}`
	enums = `{"type":"object","properties":{"a":{"type":"string","enum":["x","y"]},"b":{"type":"string","enum":["x"],"enumNames":["Ex"]},
		"c":{"type":"string","oneOf":[{"const":"x","title":"Ex"}]},"d":{"type":"array","items":{"type":"string","enum":["x","y"]}},
		"e":{"type":"array","items":{"anyOf":[{"const":"x","title":"Ex"}]}}}}`
	defaults  = `{"type":"object","properties":{"rate":{"type":"number","default":5},"note":{"type":"string","default":null}}}`
	optionals = `{"type":"object","required":["q"],"properties":{"q":{"type":"string"},"max":{"type":"integer"},
		"tags":{"type":"array","items":{"type":"string"}},"span":{"type":"object","required":["lo"],"properties":{"lo":{"type":"string"}}}}}`
	booleans = `{"type":"object","properties":{"v":true,"never":false}}`
	tuple    = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"xy":{"type":"array","items":[{"type":"number"},{"type":"number"}]}}}`
	integer  = `{"properties":{"k":{"type":"integer","minimum":1}}}`
	order    = `{"properties":{"items":{"type":"array","minItems":1,"items":{"properties":{"sku":{"type":"string"},"qty":{"type":"integer","default":1}},"required":["sku"]}}},"required":["items"]}`
	labels   = `{"properties":{"labels":{"type":"object","additionalProperties":{"type":"integer"}}}}`
	endless  = `{"properties":{"name":{"type":"string"},"left":{"$ref":"#"},"right":{"$ref":"#"}},"required":["left","right"]}`
	either   = `{"properties":{"id":{"type":["string","integer"]},"on":{"type":"boolean"}}}`
)

func TestKeysSendExactlyWhatWasEntered(t *testing.T) {
	for _, c := range []struct{ name, schema, keys, want string }{
		{"one field is the text and enter", oneString, "'hi? space 'q1", `{"q":"hi? q1"}`},
		{"no fields is enter", `{"type":"object"}`, "", `{}`},
		{"lines can be broken", oneString, "'a ctrl+j 'b", `{"q":"a\nb"}`},
		{"untouched nullables are left out", nullables, "", `{}`},
		{"nullables keep their types", nullables, "'123 tab right right tab '7", `{"city":"123","size":"m","n":7}`},
		{"nullables can be null", nullables, "ctrl+l tab ctrl+l tab ctrl+l", `{"city":null,"size":null,"n":null}`},
		{"typing replaces null", nullables, "ctrl+l 'x", `{"city":"x"}`},
		{"references are followed", references, "tab '9 tab 'Q", `{"to":"9","who":{"name":"Q"}}`},
		{"only the chosen branch goes", rootUnion, "tab '5 shift+tab right tab 'z", `{"by":2,"slug":"z"}`},
		{"a branch keeps its typing", rootUnion, "tab '5 up up right left", `{"by":1,"id":5}`},
		{"every enum spelling sends values", enums, "'y enter tab right tab 'ex enter tab right space tab space", `{"a":"y","b":"x","c":"x","d":["y"],"e":["x"]}`},
		{"unticking unsets", enums, "tab tab tab space space", `{}`},
		{"a default is sent", defaults, "", `{"rate":5}`},
		{"a cleared default stays cleared", defaults, "backspace tab 'n", `{"note":"n"}`},
		{"a number is typed key by key", defaults, "backspace '-0.50", `{"rate":-0.50}`},
		{"cleared optionals are left out", optionals, "tab '4 backspace tab tab 'x backspace", `{"q":""}`},
		{"blanks are sent on purpose", optionals, "tab tab ctrl+l", `{"q":"","tags":[]}`},
		{"an optional string can be empty", defaults, "ctrl+x tab ctrl+l", `{"note":""}`},
		{"typing on a list adds to it", optionals, "tab tab 'a ctrl+n 'c up ctrl+n 'b", `{"q":"","tags":["a","b","c"]}`},
		{"removing the last item unsets", optionals, "tab tab 'a ctrl+x", `{"q":""}`},
		{"a removal can be undone", optionals, "tab tab 'a ctrl+x ctrl+z", `{"q":"","tags":["a"]}`},
		{"big integers keep their digits", integer, "'9223372036854775807", `{"k":9223372036854775807}`},
		{"true takes any JSON and false nothing", booleans, `'{"a":[1]} down 'x enter`, `{"v":{"a":[1]}}`},
		{"a tuple has places", tuple, "'1 tab '2.5", `{"xy":[1,2.5]}`},
		{"arrays of objects addChild", order, "'A ctrl+n 'B tab '0", `{"items":[{"sku":"A","qty":1},{"sku":"B","qty":0}]}`},
		{"maps take names", labels, "ctrl+n 'a tab '1 ctrl+n 'b enter '2 ctrl+n enter", `{"labels":{"a":1,"b":2}}`},
		{"a map's name can be changed", labels, "'a tab '1 shift+tab 'b tab", `{"labels":{"ab":1}}`},
		{"a union of types is chosen", either, "right right '7 tab 'false", `{"id":7,"on":false}`},
		{"a union starts as its first type", either, "'7 tab space", `{"id":"7","on":true}`},
		{"reset brings defaults back", defaults, "'1 ctrl+g", `{"rate":5}`},
		{"a schema that cannot be used never blocks", `{"$schema":"urn:other","properties":{"k":{"type":"integer","minimum":5}}}`, "'1", `{"k":1}`},
	} {
		t.Run(c.name, func(t *testing.T) { drive(c.schema, Options{}).keys(c.keys+" enter").wantSent(t, c.want) })
	}
}

func TestInvalidArgumentsGoOnlyOnPurpose(t *testing.T) {
	d := drive(integer, Options{}).keys("'0")
	d.wantShown(t, "must be at least 1")
	d.keys("ctrl+s").wantSent(t)
	d.wantShown(t, "Not sent (ctrl+s sends it anyway): k must be at least 1")
	d.keys("enter enter").wantSent(t)
	d.keys("ctrl+s 'x enter ctrl+s").wantSent(t, `{"k":0}`, `{"k":"x"}`)
}

func TestRefusalGoesToTheProblem(t *testing.T) {
	d := drive(rootUnion, Options{})
	if strings.Contains(d.screen(), "is required") {
		t.Errorf("an untouched field is scolded:\n%s", d.screen())
	}
	d.wantShown(t, "some hosts refuse")
	d.keys("enter").wantShown(t, "id is required")
	d.keys("'3 enter").wantSent(t, `{"by":1,"id":3}`)
}

func TestSyntaxErrorStopsWithItsPosition(t *testing.T) {
	d := drive(integer, Options{}).keys(`'1 enter ctrl+r ctrl+u backspace backspace '2,} enter ctrl+s ctrl+s ctrl+r`)
	d.wantSent(t, `{"k":1}`)
	d.wantShown(t, "Not sent: not valid JSON: line 2, column 9")
	if value, err := d.Value(); value != nil || err == nil {
		t.Errorf("got %s, %v", value, err)
	}
	d = drive(booleans, Options{}).keys(`'[1, enter ctrl+s`)
	d.wantSent(t)
	d.wantShown(t, "v is not valid JSON: line 1")
}

func TestRawJSONAndBackLosesNothing(t *testing.T) {
	const odd = `{"z":1.0e2,"tags":["\u00e9",7],"max":"many","q":"a","z":18446744073709551616,"span":null}`
	d := drive(optionals, Options{}).keys("ctrl+r")
	d.area.SetValue("")
	d.run(viewtest.Dispatch(d, tea.PasteMsg{Content: odd}))
	d.keys("ctrl+r right 'b ctrl+r ctrl+r enter ctrl+s").wantSent(t, strings.Replace(odd, `"a"`, `"ab"`, 1))
}

func TestTextInAnotherEncodingIsNotSentSilently(t *testing.T) {
	pasted := drive(oneString, Options{})
	pasted.run(viewtest.Dispatch(pasted, tea.PasteMsg{Content: "caf\xe9"}))
	for _, d := range []*driver{pasted, drive(oneString, Options{Initial: protocol.JSON("{\"q\":\"caf\xe9\"}")})} {
		d.keys("enter").wantSent(t)
		d.wantShown(t, "is not valid UTF-8")
	}
}

func TestPreviewShowsTheRequestAndIsReadOnly(t *testing.T) {
	d := drive(oneString, Options{Preview: func(arguments protocol.JSON) protocol.JSON {
		return protocol.Object(protocol.M("arguments", arguments))
	}})
	d.keys("'a ctrl+v 'zz").wantShown(t, `"arguments": {`, `"q": "a"`)
	d.keys("esc 'b enter enter").wantSent(t, `{"q":"ab"}`)
}

func TestEdgeKeysAreLeftToTheOwner(t *testing.T) {
	d := drive(enums, Options{})
	offers := func(name string) bool {
		_, found := views.ActionFor(d.Actions(), viewtest.Key(name), d.Typing())
		return found
	}
	if offers("shift+tab") || offers("esc") || !offers("tab") {
		t.Error("wrong keys on the first field")
	}
	if d.keys("space"); !offers("esc") {
		t.Error("esc does not close the list")
	}
	if d.keys("esc pgdown"); offers("tab") || offers("esc") || !offers("shift+tab") {
		t.Error("wrong keys on the last field")
	}
}

func TestDetailsAndSkippedValidationAreShown(t *testing.T) {
	drive(references, Options{}).keys("tab").wantShown(t, "last day")
	drive(defaults, Options{}).wantShown(t, "number", "default 5")
	drive(`{"properties":{"a":{"$ref":"other.json"}}}`, Options{}).wantShown(t, "Not validated", "other.json")
}

func TestSecretsAreMasked(t *testing.T) {
	d := drive(optionals, Options{Secret: func(field *schema.Field) bool { return field.Name == "q" }})
	for _, keys := range []string{"'sesame", "tab"} {
		if strings.Contains(d.keys(keys).screen(), "sesame") {
			t.Errorf("the secret shows:\n%s", d.screen())
		}
	}
	d.keys("enter").wantSent(t, `{"q":"sesame"}`)
}

func TestOnlyTheLatestTextIsCompleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		d := drive(references, Options{Initial: protocol.JSON(`{"to":"z"}`), Complete: func(_ context.Context, field, text string, others protocol.JSON) ([]string, error) {
			asked = append(asked, fmt.Sprint(field, " ", text, " ", string(others)))
			return []string{text + "1", text + "2"}, nil
		}})
		overtaken := viewtest.Dispatch(d, viewtest.Key("a"))
		inFlight := viewtest.Dispatch(d, viewtest.Key("b"))().(views.Apply)()
		d.keys("'c")
		d.run(overtaken)
		d.run(inFlight)
		if want := []string{`from abc {"to":"z"}`, `from ab {"to":"z"}`}; !slices.Equal(asked, want) {
			t.Errorf("asked %q", asked)
		}
		d.keys("down down enter enter").wantSent(t, `{"to":"z","from":"abc2"}`)
		d.keys("right 'd enter").wantSent(t, `{"to":"z","from":"abc2"}`, `{"to":"z","from":"abc2d"}`)
	})
}

func manyFields(count int) string {
	var properties []protocol.Member
	for i := range count {
		properties = append(properties, protocol.M(fmt.Sprint("f", i), protocol.JSON(`{"type":"integer","maximum":5,"description":"A count."}`)))
	}
	return string(protocol.Object(protocol.M("properties", protocol.Object(properties...))))
}

func manyOptions(count int) string {
	var options []string
	for i := range count {
		options = append(options, fmt.Sprint("zone-", i))
	}
	return `{"properties":{"zone":{"enum":` + string(protocol.Strings(options...)) + `}}}`
}

func TestLargeFormsWork(t *testing.T) {
	drive(manyFields(2000), Options{}).keys("pgdown '9").wantShown(t, "must be at most 5")
	drive(manyOptions(5000), Options{}).keys("'4321 enter enter").wantSent(t, `{"zone":"zone-4321"}`)
	d := drive(oneString, Options{})
	d.run(viewtest.Dispatch(d, tea.PasteMsg{Content: strings.Repeat("a line\r", 150_000)}))
	d.keys("enter").wantSent(t, `{"q":"`+strings.Repeat(`a line\n`, 150_000)+`"}`)
}

func TestRecursiveSchemaOpensALevelAtATime(t *testing.T) {
	d := drive(endless, Options{})
	if closed, opened := len(d.rows), len(d.keys("tab right").rows); closed != 3 || opened != 6 {
		t.Errorf("%d rows, then %d", closed, opened)
	}
}

func BenchmarkKey(b *testing.B) {
	for name, c := range map[string]struct{ schema, paste string }{
		"2000 fields":  {manyFields(2000), "1"},
		"5000 options": {manyOptions(5000), "zone"},
		"1 MB text":    {oneString, strings.Repeat("word ", 200_000)},
	} {
		b.Run(name, func(b *testing.B) {
			d := drive(c.schema, Options{})
			d.run(viewtest.Dispatch(d, tea.PasteMsg{Content: c.paste}))
			for b.Loop() {
				for _, name := range []string{"1", "backspace"} {
					d.validating = false // as if each background run had finished
					viewtest.Dispatch(d, viewtest.Key(name))
					d.View(100, min(d.Height(100), 30))
				}
			}
		})
	}
}
