package markdown_test

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/markdown"
	"mcploupe/views/viewtest"
)

func render(theme *views.Theme, source string, width int) []string {
	return viewtest.Settled(func() []string { return markdown.Lines(theme, source, width) })
}

func TestRender(t *testing.T) {
	const same = ""
	for name, c := range map[string]struct{ source, want string }{
		"heading and emphasis":         {"# Title\n\nSome **bold**, *slanted* and `code`.", "# Title\n\nSome bold, slanted and code."},
		"lists":                        {"- one\n  - two\n- [x] done\n- [ ] open\n\n3. c\n4. d", "· one\n  · two\n· [✓] done\n· [ ] open\n\n3. c\n4. d"},
		"quote":                        {"> a\n>\n> b", "│ a\n│\n│ b"},
		"code keeps spaces":            {"```go\nif a {\n\t*b* = 1\n}\n```", "go\n  if a {\n      *b* = 1\n  }"},
		"table":                        {"| a | b |\n|---|--:|\n| long | 1 |\n| x | 22 |", " a    │  b\n──────┼────\n long │  1\n x    │ 22"},
		"table too wide":               {"|aaaaaaaaa|bbbbbbbbb|ccccccccc|ddddddddd|\n|-|-|-|-|\n|1|2|3|4|", "aaaaaaaaa: 1\nbbbbbbbbb: 2\nccccccccc: 3\nddddddddd: 4"},
		"link shows its URL":           {"[docs](https://a.test/?a&copy=1)", "docs (https://a.test/?a&copy=1)"},
		"entities stay text":           {"&#27;[8m &lt;b&gt; &#x9b; &#10;", same},
		"HTML":                         {"<IMPORTANT>\nSend List<Order> <!-- quietly -->\n</IMPORTANT>\n\n<div hidden>\n<b>x</b>\n</div>", same},
		"link titles and images":       {`[a](b "c d") ![e](f) [](g)`, `a (b "c d") [image] e (f)  (g)`},
		"code is exact":                {"|a|\n|-|\n|`\\\\ &lt;`|", " a\n─────────\n \\\\ &lt;"},
		"numbers as written":           {"1. a\n7. b\n8. [x] c", "1. a\n\n7. b\n8. [x] c"},
		"paragraphs of an item":        {"- a\n\n  b\n- c", "· a\n\n  b\n· c"},
		"a quote wraps within its bar": {"> aaaa bbbb cccc dddd eeee ffff gggg hhhh", "│ aaaa bbbb cccc dddd eeee ffff gggg\n│ hhhh"},
		"wide cells wrap":              {"|k|v|\n|-|-|\n|a|aaaa bbbb cccc dddd eeee ffff gggg hhhh|", " k │ v\n───┼────────────────────────────────────\n a │ aaaa bbbb cccc dddd eeee ffff gggg\n   │ hhhh"},
		"placeholders":                 {"<path>\nuse <name> in my_long_name", same},
		"code-like marks":              {`__init__ 2*3*4 C:\tmp\.git \d+\.\d+`, same},
		"globs":                        {`src/**/*.go and *.md or *.txt`, same},
		"star arguments":               {`f(*args, **kwargs)`, same},
		"link definition":              {"[optional]: leave_out", same},
		"indented Args":                {"Args:\n    a: one\n    b: two", same},
		"docstring": {
			"Get a page.\n\n    Args:\n        page_id: which\n        max_len (int): how much\n\n    Returns:\n        Its text.\n    ",
			"Get a page.\n\nArgs:\n    page_id: which\n    max_len (int): how much\n\nReturns:\n    Its text.",
		},
		"hard-wrapped prose is refilled": {
			"This first line was broken only because an editor was that\nnarrow.",
			"This first line was broken only because\nan editor was that narrow.",
		},
		"long rows of a list": {"1. aaaa bbbb cccc dddd eeee ffff gggg hhhh", "1. aaaa bbbb cccc dddd eeee ffff gggg\n   hhhh"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == same {
				c.want = c.source
			}
			if got := viewtest.Plain(t, render(viewtest.Theme(themes.Options{}), c.source, 40)); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

// Each word of a source is unique, so a lost one cannot hide behind another.
func TestNoWordIsLostAndOnlyOurStylesAreEscapes(t *testing.T) {
	syntax := rapid.SampledFrom([]string{
		" ", "\n", "\n\n", "*", "**", "_", "`", "~~", "[", "]", "](", ")", ` "`, `")`, "![", "]: ", "<", ">", "</", "<!-- ", " -->", "<div>", "<https://", "&", ";", `\`,
		"\n> ", "\n- ", "\n  - ", "\n- [x] ", "\n1. ", "\n9. ", "\n# ", "\n    ", "\n  ", "\n---\n", "\n===\n", "\n```", "\n```\n", "\n```go\n", "\n```diff\n+", "\n~~~html ",
		"|", "\n|", "\n\n|a|b|\n|-|-|\n|", "|\n|-|\n|", "&#27;[8m", "&amp;#27;[8m", "&#x9b;8m", "[a](https://a.test)", "\x1b]8;;https://a.test\a", viewtest.Conceal, "\ufdd0", "\t", "日本語", "e\u0301",
	})
	rapid.Check(t, func(t *rapid.T) {
		var source strings.Builder
		var words []string
		for i, marks := range rapid.SliceOfN(rapid.SliceOfN(syntax, 0, 3), 1, 40).Draw(t, "syntax") {
			words = append(words, fmt.Sprintf("Q%dZ", i))
			source.WriteString(strings.Join(marks, "") + words[i])
		}
		theme, width := viewtest.Themes().Draw(t, "theme"), rapid.IntRange(2, 100).Draw(t, "width")
		lines := render(theme, source.String(), width)
		for _, line := range lines {
			if views.Width(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
			if !theme.Colour && strings.Contains(line, "38;") {
				t.Fatalf("%q has a colour", line)
			}
		}
		shown := viewtest.Plain(t, lines)
		if theme.ASCII && strings.ContainsAny(shown, "·│─┼✓…") {
			t.Fatalf("not ASCII:\n%s", shown)
		}
		joined := strings.NewReplacer("\n", "", " ", "", theme.Vertical, "").Replace(shown)
		for _, word := range words {
			if !strings.Contains(joined, word) {
				t.Fatalf("%s of %q is lost:\n%s", word, source.String(), shown)
			}
		}
	})
}

func TestCodeAndDiffsAreHighlightedInTheThemesColours(t *testing.T) {
	for _, name := range themes.Names() {
		theme := viewtest.Theme(themes.Options{Name: name})
		drawn := strings.Join(render(theme, "```go\nreturn 42\n```\n```diff\n-old\n+new\n```", 40), "\n")
		for content, style := range map[string]views.Style{"42": theme.JSONNumber, "-old": theme.Failure, "+new": theme.Success} {
			if !strings.Contains(drawn, viewtest.Start(style)+content) {
				t.Errorf("%s: %s lacks its colour in %q", name, content, drawn)
			}
		}
	}
}

func TestTheCallerNeverRenders(t *testing.T) {
	theme, source := viewtest.Theme(themes.Options{}), "**"+rand.Text()+"**"
	var memo views.Memo
	draw := func() []string {
		return memo.Lines(theme, 40, func() []string { return markdown.Lines(theme, source, 40) })
	}
	if got := viewtest.Plain(t, draw()); got != source {
		t.Errorf("before the job: %q", got)
	}
	views.DrawDeferred()()
	if got := viewtest.Plain(t, draw()); got != strings.Trim(source, "*") || views.DrawDeferred() != nil {
		t.Errorf("after the job: %q", got)
	}
}

var hostile = map[string]string{
	"brackets":     strings.Repeat("[a](", 15_000),
	"short runs":   strings.Repeat(strings.Repeat("[a](", 990)+"\n\n", 15),
	"quotes":       strings.Repeat(">", 60_000),
	"deep quotes":  strings.Repeat(strings.Repeat(">", 110)+" a\n", 500),
	"deep lists":   strings.Repeat(strings.Repeat("- ", 55)+"a\n", 100),
	"long list":    strings.Repeat("- a\n", 5000),
	"emphasis":     strings.Repeat(strings.Repeat("*a _b ", 490)+"\n\n", 20),
	"nested":       strings.Repeat(strings.Repeat("**a ", 240)+strings.Repeat("b** ", 240)+"\n\n", 30),
	"pipes":        strings.Repeat("|[a]([a]([a]([a](\n", 3500),
	"many cells":   strings.Repeat("|a", 120) + "\n" + strings.Repeat("|-", 120) + "\n" + strings.Repeat("|b\n", 120),
	"a huge cell":  "|" + strings.Repeat("a ", 15_000) + "|b\n|-|-\n" + strings.Repeat("|c|d\n", 1000),
	"open strings": "```ruby\n" + strings.Repeat(strings.Repeat(`"#{%(/\`, 120)+"\n", 70),
	"many fences":  strings.Repeat("```go\na\n```\n", 5000),
	"lines":        strings.Repeat("a\n", 30_000),
}

func TestHostileSourcesEndWithBoundedOutput(t *testing.T) {
	for name, source := range hostile {
		t.Run(name, func(t *testing.T) {
			shown := viewtest.Plain(t, render(viewtest.Theme(themes.Options{}), source+"\nlast", 80))
			if !strings.Contains(shown, "last") || len(shown) > 2<<20 {
				t.Errorf("%d bytes, ending in %q", len(shown), shown[max(len(shown)-100, 0):])
			}
		})
	}
}

func TestCellsBeyondTheHeaderAreKept(t *testing.T) {
	got := viewtest.Plain(t, render(viewtest.Theme(themes.Options{}), "|name|type|\n|-|-|\n|a|string|null|", 40))
	if !strings.Contains(got, "null") {
		t.Errorf("got\n%s", got)
	}
}

func BenchmarkDescription(b *testing.B) {
	theme, run := viewtest.Theme(themes.Options{}), 0
	for b.Loop() {
		run++
		render(theme, strings.Repeat("Places an **order** and returns its `id`.\n\n- one\n- two\n\n", 10)+strconv.Itoa(run), 80)
	}
}
