package jsonview

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/internal/text"
	"mcploupe/themes"
	"mcploupe/views/pager"
	"mcploupe/views/viewtest"
)

func TestRowsAreTheIndentedValueInBothDirections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := viewtest.Values(4).Draw(t, "value")
		if rapid.Bool().Draw(t, "spaced") {
			value = value.Indent()
		}
		tree, err := NewTree(value)
		if err != nil {
			t.Fatal(err)
		}
		l := pager.Layout{Theme: viewtest.Theme(themes.Options{}), Width: 1 << 20}
		want := strings.Split(string(value.Indent()), "\n")
		var down, up []string
		for r := tree.First(l); r != nil; r = r.Next(l) {
			line := ansi.Strip(r.Draw(l))
			if !strings.Contains(line, "JSON, ") && line != text.Safe(want[len(down)]) {
				t.Fatalf("row %q, want %q", line, want[len(down)])
			}
			if at := r.(row); !at.closing && tree.Seek(l, r.Offset()).(row).path() != at.path() {
				t.Fatalf("seeking %s leads elsewhere", at.path())
			}
			down = append(down, line)
		}
		for r := tree.Last(l); r != nil; r = r.Prev(l) {
			up = append(up, ansi.Strip(r.Draw(l)))
		}
		if slices.Reverse(up); len(down) != len(want) || !slices.Equal(down, up) {
			t.Fatalf("%d rows down, %d up, want %d", len(down), len(up), len(want))
		}
	})
}

// shapes returns values of about a size, each with the word needle near its end.
func shapes(size int) map[string][]byte {
	const depth = 9_999
	item := `{"id":123456,"name":"a thing with a name","tags":["one","two"],"price":12.50,"in_stock":true,"n":null},`
	nest := strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + ","
	return map[string][]byte{
		"items":   []byte("[" + strings.Repeat(item, size/len(item)) + `"needle"]`),
		"digits":  []byte("[" + strings.Repeat("1,", size/2) + `"needle"]`),
		"string":  []byte(`{"text":"` + strings.Repeat("a", size) + `needle"}`),
		"escapes": []byte(`{"text":"` + strings.Repeat(`a \"quoted\" line\n`, size/19) + `needle"}`),
		"deep":    []byte(strings.Repeat("[", depth) + `"` + strings.Repeat("a", size) + `needle"` + strings.Repeat("]", depth)),
		"nests":   []byte("[" + strings.Repeat(nest, size/len(nest)) + `"needle"]`),
	}
}

func TestLargeShapesAreSearchableWithASmallIndex(t *testing.T) {
	for name, data := range shapes(1 << 20) {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			x := newIndex(data)
			runtime.GC()
			runtime.ReadMemStats(&after)
			if grown := int(after.HeapAlloc) - int(before.HeapAlloc); grown > len(x.data)/5 {
				t.Errorf("the index of %d bytes takes %d", len(data), grown)
			}
			runtime.KeepAlive(x)
			v := New(viewtest.Theme(themes.Options{}))
			d := viewtest.Drive(t, v, 100, 10).Run(v.Load(data))
			d.Press("G", "pgup", "g", "pgdown").Type("/needle").Press("enter").Shows("dle")
		})
	}
}

func TestUnquoteKeepsInvalidBytes(t *testing.T) {
	if got := Unquote([]byte("\"\xe9\\n\\u00e9\xff\"")); !bytes.Equal(got, []byte("\xe9\né\xff")) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkTwentyMegabytes(b *testing.B) {
	for name, data := range shapes(20 << 20) {
		v := New(viewtest.Theme(themes.Options{}))
		d := viewtest.Drive(b, v, 120, 40)
		frame := func(keys ...string) {
			for _, key := range keys {
				d.Run(viewtest.Dispatch(v, viewtest.Key(key)))
			}
			v.View(120, 40)
			v.Extent()
			v.Status()
		}
		b.Run(name+"/load", func(b *testing.B) {
			for b.Loop() {
				d.Run(v.Load(data))
				frame()
			}
		})
		b.Run(name+"/search", func(b *testing.B) {
			frame("/", "n", "e", "e", "d", "esc")
			for b.Loop() {
				frame("/", "esc")
			}
		})
		b.Run(name+"/scroll", func(b *testing.B) {
			for b.Loop() {
				frame("k")
			}
		})
	}
}
