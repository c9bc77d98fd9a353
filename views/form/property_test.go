package form

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

var (
	someNames   = rapid.SampledFrom([]string{"a", "b", "", "x/y", "名前", "\x1b[31m"})
	someScalars = rapid.SampledFrom([]string{
		`null`, `true`, `false`, `0`, `1`, `-0.50`, `1e400`, `9223372036854775807`, `""`, `"a"`, `"\u00e9\ud800"`, `"宽\n\u001b[2J👩‍👩‍👧"`,
	})
	someKeys = strings.Fields(`a 1 - { " 宽 space enter tab shift+tab up down left right pgdown backspace esc tab down
		ctrl+n ctrl+x ctrl+l ctrl+r ctrl+v ctrl+g ctrl+z alt+z ctrl+j ctrl+s ctrl+u`)
)

func someObject(t *rapid.T, member func() protocol.JSON) protocol.JSON {
	var members []protocol.Member
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		members = append(members, protocol.M(someNames.Draw(t, "name"), member()))
	}
	return protocol.Object(members...)
}

func someArray(t *rapid.T, item func() protocol.JSON) protocol.JSON {
	var items []protocol.JSON
	for range rapid.IntRange(0, 3).Draw(t, "items") {
		items = append(items, item())
	}
	return protocol.Array(items...)
}

func someValue(t *rapid.T, depth int) protocol.JSON {
	inner := func() protocol.JSON { return someValue(t, depth-1) }
	switch shape := rapid.IntRange(0, 2).Draw(t, "shape"); {
	case depth > 0 && shape == 0:
		return someObject(t, inner)
	case depth > 0 && shape == 1:
		return someArray(t, inner)
	}
	return protocol.JSON(someScalars.Draw(t, "scalar"))
}

func someSchema(t *rapid.T, depth int) protocol.JSON {
	schema := protocol.JSON(rapid.SampledFrom([]string{
		`{}`, `{"type":"object"}`, `{"type":"array"}`, `{"type":"string"}`, `{"type":"integer"}`, `{"type":"boolean"}`, `{"type":"null"}`,
		`{"type":["number","string","array","null"]}`, `{"$ref":"#"}`, `{"$ref":"#/properties/a"}`, `{"required":["a","b"]}`,
		`{"type":"array","minItems":2}`, `{"type":"array","items":{"enum":[1,"a",null]}}`, `true`, `false`,
	}).Draw(t, "base"))
	inner := func() protocol.JSON { return someSchema(t, depth-1) }
	for depth > 0 && rapid.IntRange(0, 2).Draw(t, "more") > 0 {
		var value protocol.JSON
		keyword := rapid.SampledFrom(strings.Fields(
			"properties patternProperties items additionalProperties anyOf oneOf allOf prefixItems enum const default description")).Draw(t, "keyword")
		switch keyword {
		case "properties", "patternProperties":
			value = someObject(t, inner)
		case "items", "additionalProperties":
			value = inner()
		case "anyOf", "oneOf", "allOf", "prefixItems":
			value = someArray(t, inner)
		default:
			value = someValue(t, 1)
		}
		schema = schema.With(keyword, value)
	}
	return schema
}

type failer interface{ Fatalf(string, ...any) }

func checkView(t failer, d *driver, width, height int) {
	d.Height(width)
	lines := d.View(width, height)
	if len(lines) != height {
		t.Fatalf("%d lines at %dx%d", len(lines), width, height)
	}
	for _, line := range lines {
		if views.Width(line) != width || strings.ContainsAny(line, "\n\r\t") || strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\x1b[31m") {
			t.Fatalf("at %dx%d: %q", width, height, line)
		}
	}
	if value, err := d.Value(); err == nil && !protocol.Valid(value) {
		t.Fatalf("the value %q is not JSON", value)
	}
}

// checkRoundTrip also rebuilds each container from its nodes, as an edit inside it would.
func checkRoundTrip(t failer, d *driver, value protocol.JSON) {
	var loosen func(n *node)
	loosen = func(n *node) {
		if n.nests() && n.kept.Exists() {
			n.build()
			n.kept = nil
			for _, child := range n.children {
				loosen(child)
			}
		}
	}
	for _, step := range []func(){func() {}, func() { d.keys("ctrl+r ctrl+r") }, func() { loosen(d.root) }} {
		step()
		if got, err := d.Value(); string(got) != string(value) {
			t.Fatalf("%s came back as %s, %v", value, got, err)
		}
	}
}

func TestAnyValueSurvivesAnySchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema := protocol.Object(protocol.M("properties", someObject(t, func() protocol.JSON { return someSchema(t, 2) })))
		value := someObject(t, func() protocol.JSON { return someValue(t, 2) })
		checkRoundTrip(t, drive(string(schema), Options{Initial: value}), value)
	})
}

func TestAnyKeysKeepTheFormWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema := someSchema(t, 2)
		if rapid.Bool().Draw(t, "wrapped") {
			schema = protocol.Object(protocol.M("properties", protocol.Object(protocol.M("a", schema), protocol.M("b", someSchema(t, 1)))))
		}
		d := drive(string(schema), Options{Initial: protocol.When(rapid.Bool().Draw(t, "loaded"), someValue(t, 2))})
		t.Logf("schema %s", schema)
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(append(someKeys, "click", "wheel", "paste")), 10, 40).Draw(t, "keys") {
			var msg tea.Msg
			switch name {
			case "click":
				msg = views.Click{X: 14, Y: rapid.IntRange(0, 5).Draw(t, "y")}
			case "wheel":
				msg = views.Wheel{Rows: 1}
			case "paste":
				msg = tea.PasteMsg{Content: string(someValue(t, 1))}
			default:
				msg = viewtest.Key(name)
			}
			d.run(viewtest.Dispatch(d, msg))
			checkView(t, d, rapid.IntRange(0, 70).Draw(t, "width"), rapid.IntRange(0, 12).Draw(t, "height"))
		}
	})
}

func FuzzSchemaToForm(f *testing.F) {
	for _, schema := range []string{nullables, references, rootUnion, enums, defaults, optionals, booleans, tuple, order, labels, endless, either} {
		f.Add(schema, `{"by":2,"tags":["a"],"who":{"name":1}}`, []byte{0, 8, 6, 19, 1, 13, 21, 22, 7})
	}
	f.Fuzz(func(t *testing.T, schema, value string, presses []byte) {
		d := drive(schema, Options{Initial: protocol.JSON(value)})
		checkView(t, d, 60, 12)
		for _, press := range presses[:min(len(presses), 40)] {
			d.run(viewtest.Dispatch(d, viewtest.Key(someKeys[int(press)%len(someKeys)])))
			checkView(t, d, 60, 12)
		}
	})
}
