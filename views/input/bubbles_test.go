package input

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func awkwardTexts() *rapid.Generator[string] {
	return viewtest.Texts("\ufffd", "\U0010fffd", "\U00100009", "\U000e0041", "\x7f", "␉", strings.Repeat("line\n", 60))
}

func TestFieldAndTextKeepEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, paste := awkwardTexts().Draw(t, "value"), tea.PasteMsg{Content: awkwardTexts().Draw(t, "paste")}
		for _, b := range []box{&Field{}, &Field{Masked: true}, &Text{}} {
			b.SetValue(value)
			b.Update(typed("x"))
			b.Update(paste)
			if want := value + "x" + pasted(paste); b.Value() != want {
				t.Fatalf("%T holds %q, want %q", b, b.Value(), want)
			}
		}
	})
}

func TestTextHasNoLimitOfLines(t *testing.T) {
	var area Text
	long := strings.Repeat("\tline\n", 12_000)
	area.Update(tea.PasteMsg{Content: long})
	area.Update(typed("x"))
	if area.Value() != long+"x" || !strings.Contains(viewtest.Plain(t, area.View(&theme, 20, 2, true)), "line\nx") {
		t.Errorf("%d of %d bytes are left", len(area.Value()), len(long)+1)
	}
	area.SetValue("")
	for range textareaLines + 2 {
		area.Update(ctrl('j'))
	}
	if want := strings.Repeat("\n", textareaLines+2); area.Value() != want || area.long == nil {
		t.Errorf("typed lines became %q", area.Value())
	}
}

func TestFieldAndTextTakeTheReadlineKeys(t *testing.T) {
	for _, c := range []struct {
		start string
		keys  []tea.Msg
		want  string
	}{
		{"one t\two", []tea.Msg{ctrl('w'), ctrl('a'), ctrl('y')}, "t\twoone "},
		{"one two", []tea.Msg{alt('b'), ctrl('k'), typed("2"), ctrl('y')}, "one 2two"},
		{"one two", []tea.Msg{ctrl('a'), alt('f'), ctrl('u'), ctrl('e'), ctrl('y')}, " twoone"},
		{"a\nb", []tea.Msg{alt('<'), ctrl('d')}, "\nb"},
		{"宽宽", []tea.Msg{views.Click{X: 2}, typed("x")}, "宽x宽"},
		{"ab", []tea.Msg{ctrl('v'), ctrl('t'), ctrl('g'), typed("c")}, "abc"},
	} {
		for _, b := range []box{&Field{}, &Text{}} {
			b.SetValue(c.start)
			for _, key := range c.keys {
				b.Update(key)
			}
			if b.Value() != c.want {
				t.Errorf("%q became %q in a %T, want %q", c.start, b.Value(), b, c.want)
			}
		}
	}
}

// A command from Bubbles would be a blink's timer or a use of the system's clipboard.
func TestBubblesStartNoCommand(t *testing.T) {
	var (
		field Field
		area  Text
	)
	field.View(&theme, 20, true)
	area.View(&theme, 20, 2, true)
	for _, key := range []tea.Msg{typed("a"), press(tea.KeyLeft), ctrl('v')} {
		_, fromField := field.input().Update(key)
		_, fromArea := area.input().Update(key)
		if fromField != nil || fromArea != nil {
			t.Errorf("%v starts a command", key)
		}
	}
}

func TestTextUndoesAPasteThatMadeItLong(t *testing.T) {
	var area Text
	area.Update(typed("a"))
	area.Update(tea.PasteMsg{Content: strings.Repeat("b\n", 500)})
	for _, c := range []struct {
		key  string
		size int
	}{{"ctrl+z", 1}, {"ctrl+z", 0}, {"alt+z", 1}, {"alt+z", 1001}} {
		actions := area.Actions(func() {})
		actions[views.IndexOfKey(actions, c.key)].Perform()
		if len(area.Value()) != c.size {
			t.Fatalf("%s left %d bytes, want %d", c.key, len(area.Value()), c.size)
		}
	}
}

func TestFieldView(t *testing.T) {
	for _, c := range []struct {
		field         Field
		value, want   string
		width         int
		withoutCursor bool
	}{
		{value: "abcdefgh", width: 5, want: "…fgh "},
		{value: "abcdefgh", width: 5, want: "abcd…", withoutCursor: true},
		{value: "a\x1b\t\u202e", width: 5, want: "a␛␉\ufffd "},
		{field: Field{Masked: true}, value: "a\n", width: 4, want: "●●  "},
		{field: Field{Placeholder: "find"}, width: 5, want: "find "},
	} {
		c.field.SetValue(c.value)
		if got := ansi.Strip(c.field.View(&theme, c.width, !c.withoutCursor)); got != c.want {
			t.Errorf("%q drawn as %q, want %q", c.value, got, c.want)
		}
	}
}

func TestASuggestionIsNoPartOfTheValueUntilTaken(t *testing.T) {
	field := Field{Suggest: func(string) []string { return []string{"a task:", "a tool:"} }}
	field.SetValue("a t")
	perform := func(key string) {
		actions := field.SuggestionActions(views.Do(func() {}))
		actions[views.IndexOfKey(actions, key)].Perform()
	}
	perform("ctrl+n")
	shown := viewtest.Plain(t, []string{field.View(&theme, 20, true), field.Suggestions(&theme, 20)})
	if shown != "a tool:\ntool:  task:" || field.Value() != "a t" {
		t.Errorf("%q is drawn as %q", field.Value(), shown)
	}
	perform("tab")
	field.Update(press(tea.KeyLeft))
	if field.Value() != "a tool:" || field.Suggesting() {
		t.Errorf("completed to %q, and still suggesting: %v", field.Value(), field.Suggesting())
	}
}

func TestFieldAndTextShowTheCursorAtTheExactSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		editAtRandom(t, &Field{}, &Text{}, "word ", "👩‍👩‍👧", viewtest.Conceal, strings.Repeat("é宽", 30))
	})
}

func BenchmarkTextKey(b *testing.B) {
	for name, lines := range map[string]int{"5 lines": 5, "the longest textarea": textareaLines - 1, "20000 lines": 20_000} {
		b.Run(name, func(b *testing.B) {
			var area Text
			area.SetValue(strings.Repeat("a line of ordinary length, with some words in it, as in a reply\n", lines))
			for b.Loop() {
				for _, key := range []tea.Msg{typed("a"), press(tea.KeyBackspace)} {
					area.Update(key)
					area.View(&theme, 100, area.Height(100, 10), true)
				}
			}
		})
	}
}
