package form

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/views/viewtest"
)

func holding(field string) string { return `{"properties":{"v":` + field + `}}` }

var (
	freeForm   = holding(`{"type":"object","properties":{},"additionalProperties":{}}`)
	textMap    = holding(`{"type":"object","additionalProperties":{"type":"string"}}`)
	texts      = holding(`{"type":"array","items":{"type":"string"}}`)
	stages     = holding(`{"type":"array","items":{"type":"object"}}`)
	textOrList = holding(`{"anyOf":[{"type":"string"},{"type":"array"},{"type":"object"}]}`)
	toggle     = holding(`{"type":["boolean","null"]}`)
	sizes      = holding(`{"type":"array","items":{"enum":["small","large"]}}`)
)

func (d *driver) paste(text string) *driver {
	d.run(viewtest.Dispatch(d, tea.PasteMsg{Content: text}))
	return d
}

func TestTextIsSentAlikeTypedOrPasted(t *testing.T) {
	for _, c := range []struct{ schema, text, want string }{
		{freeForm, `{"to.city":{"$in":["Oslo"]}}`, `{"v":{"to.city":{"$in":["Oslo"]}}}`},
		{textMap, `{"tier":"1"}`, `{"v":{"tier":"1"}}`},
		{texts, `["a","b"]`, `{"v":["a","b"]}`},
		{texts, `"a"`, `{"v":["a"]}`},
		{stages, `[{"take":1}]`, `{"v":[{"take":1}]}`},
		{stages, `{"take":1}`, `{"v":[{"take":1}]}`},
		{sizes, `["large"]`, `{"v":["large"]}`},
		{textOrList, `{"a":1}`, `{"v":{"a":1}}`},
		{textOrList, `[1]`, `{"v":[1]}`},
		{textOrList, `"[1]"`, `{"v":"[1]"}`},
		{either, `[draft]`, `{"id":"[draft]"}`},
		{rootUnion, `{"by":2,"slug":"z"}`, `{"by":2,"slug":"z"}`},
		{`{"type":"object"}`, `{"a":1}`, `{"a":1}`},
		{holding(`{"items":{"type":"boolean"}}`), `no`, `{"v":[false]}`},
		{holding(`{"items":{"properties":{"sku":{"type":"string"}}}}`), `A1`, `{"v":[{"sku":"A1"}]}`},
		{toggle, `Yes`, `{"v":true}`},
		{toggle, `null`, `{"v":null}`},
	} {
		drive(c.schema, Options{}).keys("'"+c.text+" enter").wantSent(t, c.want)
		drive(c.schema, Options{}).paste(c.text).keys("enter").wantSent(t, c.want)
	}
}

func TestWhatIsHalfMadeIsNeverSent(t *testing.T) {
	for _, c := range []struct{ schema, keys, why string }{
		{freeForm, `'{"age":`, "v is not valid JSON"},
		{freeForm, `'age=21`, "v.age=21 has no value"},
		{freeForm, `ctrl+n '{"age":21}`, "has no value"},
		{freeForm, `'age tab '2 backspace`, "v.age has no value"},
		{textMap, `'tier`, "v.tier has no value"},
		{stages, `'take`, "v.0.take has no value"},
		{textOrList, `'[1,`, "v is not valid JSON"},
	} {
		d := drive(c.schema, Options{}).keys(c.keys + " enter enter ctrl+s ctrl+s")
		d.wantSent(t)
		d.wantShown(t, "Not sent", c.why)
	}
	drive(freeForm, Options{}).keys("'age enter enter '21 enter").wantSent(t, `{"v":{"age":21}}`)
	drive(freeForm, Options{}).keys("'age ctrl+x enter").wantSent(t, `{}`)
}

func TestTextThatFitsNothingIsRefused(t *testing.T) {
	for _, c := range []struct{ schema, keys, why string }{
		{toggle, "'on", "must be"},
		{toggle, "'maybe", "maybe"},
		{freeForm, "ctrl+n tab '21", "has no name"},
		{booleans, "down 'x", "this field is not allowed"},
		{oneString, "ctrl+v 'x", "the preview is read-only"},
		{enums, "'y ctrl+r", "no option was chosen"},
	} {
		d := drive(c.schema, Options{}).keys(c.keys)
		d.wantShown(t, c.why)
		d.keys("enter").wantSent(t)
	}
	drive(sizes, Options{}).keys("'sm space ctrl+u 'la enter enter").wantSent(t, `{"v":["small","large"]}`)
}

func someForm(t *rapid.T) *driver {
	definition := rapid.SampledFrom([]string{
		freeForm, textMap, texts, stages, textOrList, toggle, sizes, nullables, references, rootUnion,
		enums, defaults, optionals, booleans, tuple, order, labels, either, `{"type":"object"}`,
	}).Draw(t, "known")
	if rapid.Bool().Draw(t, "generated") {
		definition = string(protocol.Object(protocol.M("properties", protocol.Object(protocol.M("a", someSchema(t, 2)), protocol.M("b", someSchema(t, 1))))))
	}
	t.Logf("schema %s", definition)
	return drive(definition, Options{})
}

var (
	// In someTyping, @ stands for a letter that is used nowhere else.
	someTyping  = []string{"@", "@@", `{"@":"@"}`, `["@"]`, `"@"`, `{"@":`, `[{"@":1}]`}
	movingKeys  = strings.Fields("enter enter tab shift+tab up down left right space ctrl+n ctrl+r ctrl+v ctrl+j")
	erasingKeys = strings.Fields("backspace ctrl+u ctrl+x ctrl+l ctrl+g ctrl+z alt+z esc")
)

// typist keeps the letters that it has typed and not seen go.
type typist struct {
	*driver
	t       *rapid.T
	next    rune
	pending []rune
}

func (p *typist) send(msg tea.Msg, erases bool) {
	if n := p.current(); n != nil && n.picked() && n.nests() && strings.TrimSpace(typed(msg)) == "" {
		erases = true // choosing another branch hides the one before
	}
	p.sent, p.warned = nil, false
	p.run(viewtest.Dispatch(p.driver, msg))
	screen := ansi.Strip(strings.Join(p.View(200, 60), "\n"))
	for _, sent := range p.sent {
		for _, letter := range p.pending {
			if !strings.ContainsRune(sent, letter) {
				p.t.Fatalf("%c is not in %s\n%s", letter, sent, screen)
			}
		}
		p.pending = nil
	}
	if erases || p.warned {
		p.pending = slices.DeleteFunc(p.pending, func(letter rune) bool { return !strings.ContainsRune(screen, letter) || p.preview != nil })
	}
}

func (p *typist) enter(pattern string, pasted bool) {
	pieces := strings.Split(pattern, "")
	if pasted {
		pieces = []string{pattern}
	}
	for _, piece := range pieces {
		for strings.Contains(piece, "@") {
			p.next++
			piece, p.pending = strings.Replace(piece, "@", string(p.next), 1), append(p.pending, p.next)
		}
		if pasted {
			p.send(tea.PasteMsg{Content: piece}, false)
		} else {
			p.send(viewtest.Key(piece), false)
		}
	}
}

func (p *typist) act() {
	switch choice := rapid.IntRange(0, 5).Draw(p.t, "choice"); choice {
	case 0, 1:
		p.enter(rapid.SampledFrom(someTyping).Draw(p.t, "text"), choice == 1)
	case 5:
		p.send(viewtest.Key(rapid.SampledFrom(erasingKeys).Draw(p.t, "key")), true)
	default:
		p.send(viewtest.Key(rapid.SampledFrom(movingKeys).Draw(p.t, "key")), false)
	}
}

func TestAllTypedTextGoesOutOrTheFormRefuses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &typist{driver: someForm(t), t: t, next: '一'}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			p.act()
		}
		for _, name := range []string{"enter", "enter", "ctrl+s"} {
			p.send(viewtest.Key(name), false)
		}
	})
}
