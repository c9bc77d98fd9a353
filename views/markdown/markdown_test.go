package markdown_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/markdown"
	"mcploupe/views/viewtest"
)

func TestRender(t *testing.T) {
	const same = ""
	for name, c := range map[string]struct{ source, want string }{
		"heading and emphasis": {"# Title\n\nSome **bold**, *slanted* and `code`.", "# Title\n\nSome bold, slanted and code."},
		"lists":                {"- one\n  - two\n- [x] done\n- [ ] open\n\n3. c\n4. d", "· one\n  · two\n· [✓] done\n· [ ] open\n\n3. c\n4. d"},
		"quote":                {"> a\n>\n> b", "│ a\n│\n│ b"},
		"code keeps spaces":    {"```go\nif a {\n\t*b* = 1\n}\n```", "go\n  if a {\n      *b* = 1\n  }"},
		"table":                {"| a | b |\n|---|--:|\n| long | 1 |\n| x | 22 |", "a       b\n────   ──\nlong    1\nx      22"},
		"table too wide":       {"|aaaaaaaaa|bbbbbbbbb|ccccccccc|ddddddddd|\n|-|-|-|-|\n|1|2|3|4|", "aaaaaaaaa: 1\nbbbbbbbbb: 2\nccccccccc: 3\nddddddddd: 4"},
		"link shows its URL":   {"[docs](https://a.test/?a&copy=1)", "docs (https://a.test/?a&copy=1)"},
		"entities stay text":   {"&#27;[8m &lt;b&gt; &#x9b; &#10;", `\x1b[8m <b> › \n`},
		"placeholders":         {"<path>\nuse <name> in my_long_name", same},
		"code-like marks":      {`__init__ 2*3*4 C:\tmp\.git \d+\.\d+`, same},
		"globs":                {`src/**/*.go and *.md or *.txt`, same},
		"star arguments":       {`f(*args, **kwargs)`, same},
		"link definition":      {"[optional]: leave_out", same},
		"indented Args":        {"Args:\n    a: one\n    b: two", same},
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
			if got := viewtest.Plain(t, markdown.Render(viewtest.Theme(themes.Options{}), c.source, 40)); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestAnySourceIsSafeFitsAndKeepsItsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := viewtest.Texts("Q", "Q ", "*", "**", "_", "`", "```", "~~", "[", "](", ")", "![", "\n> ", "\n- ", "\n1. ", "\n# ", "\n    ", "|", "\n|-|-|\n", "\n---\n", "&#27;[8m", "<", ">").Draw(t, "source")
		width := rapid.IntRange(0, 90).Draw(t, "width")
		lines := markdown.Render(viewtest.Themes().Draw(t, "theme"), source, width)
		for _, line := range lines {
			if views.Width(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		if got := strings.Count(viewtest.Plain(t, lines), "Q"); width >= 20 && (got == 0) != (strings.Count(source, "Q") == 0) {
			t.Fatalf("text was lost: %q", lines)
		}
	})
}

func TestCellsBeyondTheHeaderAreKept(t *testing.T) {
	got := viewtest.Plain(t, markdown.Render(viewtest.Theme(themes.Options{}), "|name|type|\n|-|-|\n|a|string|null|", 40))
	if !strings.Contains(got, "null") {
		t.Errorf("got\n%s", got)
	}
}

func BenchmarkRender(b *testing.B) {
	theme := viewtest.Theme(themes.Options{})
	for name, source := range map[string]string{
		"description": strings.Repeat("Places an **order** and returns its `id`.\n\n- one\n- two\n\n", 10),
		"brackets":    strings.Repeat("[a](", 15_000),
		"short runs":  strings.Repeat(strings.Repeat("[a](", 990)+"\n\n", 15),
		"quotes":      strings.Repeat(">", 60_000),
		"emphasis":    strings.Repeat(strings.Repeat("*a _b ", 490)+"\n\n", 20),
		"nested":      strings.Repeat(strings.Repeat("**a ", 240)+strings.Repeat("b** ", 240)+"\n\n", 30),
		"pipes":       strings.Repeat("|[a]([a]([a]([a](\n", 3500),
		"code lines":  strings.Repeat("`a`\n", 15_000),
		"lines":       strings.Repeat("a\n", 30_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown.Render(theme, source, 80)
			}
		})
	}
}
