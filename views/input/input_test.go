package input

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

var theme = themes.New(themes.Options{})

func ctrl(r rune) tea.Msg     { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
func alt(r rune) tea.Msg      { return tea.KeyPressMsg{Code: r, Mod: tea.ModAlt} }
func press(code rune) tea.Msg { return tea.KeyPressMsg{Code: code} }
func typed(s string) tea.Msg  { return tea.KeyPressMsg{Code: []rune(s)[0], Text: s} }

func TestLineEditing(t *testing.T) {
	for _, c := range []struct {
		start string
		keys  []tea.Msg
		want  string
	}{
		{"a👩‍👩‍👧", []tea.Msg{press(tea.KeyBackspace)}, "a"},
		{"e\u0301x", []tea.Msg{ctrl('a'), ctrl('d')}, "x"},
		{"one two/three", []tea.Msg{ctrl('w'), ctrl('a'), ctrl('y')}, "two/threeone "},
		{"one two/three", []tea.Msg{alt('b'), ctrl('k'), typed("4")}, "one two/4"},
		{"one two", []tea.Msg{ctrl('a'), alt('f'), ctrl('u')}, " two"},
		{"", []tea.Msg{tea.PasteMsg{Content: "a\r\nb\rc\x1b"}, press(tea.KeyEnter)}, "a\nb\nc\x1b"},
		{"宽宽", []tea.Msg{views.Click{X: 2}, typed("x")}, "宽x宽"},
	} {
		var line Line
		line.SetValue(c.start)
		for _, key := range c.keys {
			line.Update(key)
		}
		if line.Value() != c.want {
			t.Errorf("%q became %q, want %q", c.start, line.Value(), c.want)
		}
	}
}

func TestLineView(t *testing.T) {
	for _, c := range []struct {
		line          Line
		value, want   string
		width         int
		withoutCursor bool
	}{
		{value: "abcdefgh", width: 5, want: "efgh "},
		{value: "abcdefgh", width: 5, want: "abcd…", withoutCursor: true},
		{value: "a\x1b\n", width: 8, want: `a\x1b\n `},
		{value: "宽宽宽", width: 4, want: "宽  "},
		{line: Line{Masked: true}, value: "宽x", width: 4, want: "●●  "},
		{line: Line{Placeholder: "find"}, width: 5, want: "find "},
	} {
		c.line.SetValue(c.value)
		if got := ansi.Strip(c.line.View(&theme, c.width, !c.withoutCursor)); got != c.want {
			t.Errorf("%q drawn as %q, want %q", c.value, got, c.want)
		}
	}
}

func TestAreaWrapsAtSpacesAndKeepsItsColumn(t *testing.T) {
	var area Area
	area.SetValue("one two three\nx\nlast")
	var got []string
	for _, line := range area.View(&theme, 9, 5, true) {
		got = append(got, strings.TrimRight(ansi.Strip(line), " "))
	}
	if !slices.Equal(got, []string{"one two", "three", "x", "last", ""}) || area.Height(9, 10) != 4 {
		t.Errorf("drawn as %q", got)
	}
	for _, key := range []tea.Msg{press(tea.KeyUp), press(tea.KeyUp), press(tea.KeyEnter)} {
		area.Update(key)
	}
	if line, column := area.Position(); area.Value() != "one two thre\ne\nx\nlast" || line != 2 || column != 1 {
		t.Errorf("got %q at %d:%d", area.Value(), line, column)
	}
}

type box interface {
	Value() string
	SetValue(string)
	Update(tea.Msg) bool
}

type lineBox interface {
	box
	View(theme *views.Theme, width int, focused bool) string
}

type areaBox interface {
	box
	View(theme *views.Theme, width, height int, focused bool) []string
}

// editAtRandom fills two boxes from some pieces of text, and checks the size, safety and cursor of what they draw after each key.
func editAtRandom(t *rapid.T, line lineBox, area areaBox, pieces ...string) {
	keys := rapid.SampledFrom([]tea.Msg{
		press(tea.KeyLeft), press(tea.KeyRight), press(tea.KeyUp), press(tea.KeyDown), press(tea.KeyPgUp), press(tea.KeyBackspace), press(tea.KeyDelete),
		ctrl('j'), ctrl('a'), ctrl('e'), ctrl('k'), ctrl('u'), ctrl('w'), ctrl('y'), alt('b'), alt('d'), typed("x"), views.Click{X: 3, Y: 1},
	})
	pieces = append(pieces, "a", " ", "\n", "\r\n", "\t", "宽", "\xff")
	value := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "text"), "")
	line.SetValue(value)
	area.SetValue(value)
	for _, key := range rapid.SliceOfN(keys, 1, 8).Draw(t, "keys") {
		line.Update(key)
		area.Update(key)
		width, height := rapid.IntRange(0, 30).Draw(t, "width"), rapid.IntRange(0, 4).Draw(t, "height")
		rows, single := area.View(&theme, width, height, true), line.View(&theme, width, true)
		if len(rows) != height || slices.ContainsFunc(append(rows, single), func(row string) bool { return views.Width(row) != width }) {
			t.Fatalf("at %dx%d: %q and %q", width, height, rows, single)
		}
		viewtest.Plain(t, append(rows, single))
		cursor := viewtest.Start(theme.Cursor)
		if width > 20 && height > 0 && (!strings.Contains(single, cursor) || strings.Count(strings.Join(rows, ""), cursor) != 1) {
			t.Fatalf("no single cursor in %q or %q", rows, single)
		}
	}
}

func TestAnyEditingShowsTheCursorAtTheExactSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		editAtRandom(t, &Line{}, &Area{}, "\u0301", "\u0600", "👩‍👩‍👧", "🇳🇿", "\x1b[m", strings.Repeat("é宽", 1700))
	})
}

func TestEditorTakesArgumentsAndAPrivateFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in editor is a shell command")
	}
	for _, saved := range []string{`a\nb\n`, `\357\273\277a\r\nb\r\n`, `\377\376a\000\n\000b\000`} {
		path, err := writeDraft("old", "json")
		if err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.HasSuffix(path, ".json") {
			t.Errorf("%s: %v, %v", path, info, err)
		}
		if err := editorCommand(`printf '`+saved+`' >`, path).Run(); err != nil {
			t.Fatal(err)
		}
		if got, err := takeDraft(path, "old"); got != "a\nb" || err != nil {
			t.Errorf("%s came back as %q, %v", saved, got, err)
		}
		if _, err := os.Stat(path); err == nil {
			t.Error("the file was left behind")
		}
	}
}

func BenchmarkAreaKey(b *testing.B) {
	for name, value := range map[string]string{
		"20000 lines": strings.Repeat("a line of ordinary length, with some words\n", 20_000),
		"5 MB line":   strings.Repeat("x", 5<<20),
	} {
		b.Run(name, func(b *testing.B) {
			var area Area
			area.SetValue(value)
			for b.Loop() {
				area.Update(typed("a"))
				area.View(&theme, 100, 40, true)
			}
		})
	}
}
