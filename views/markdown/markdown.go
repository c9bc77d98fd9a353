// Package markdown draws untrusted Markdown with Glamour, and shows all that a model would read.
//
// Glamour on its own drops HTML and link titles, turns entities into control
// characters and makes hyperlinks. So the source is parsed without HTML and link
// definitions (parse.go), and its tree is rewritten into nodes that Glamour draws
// word for word (blocks.go, inline.go, table.go).
package markdown

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"time"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// MaxSource is the most bytes that are rendered as Markdown. A longer source is shown as plain text.
const MaxSource = 64 << 10

// minWidth is the narrowest column into which text is still indented.
const minWidth = 8

// Lines returns a source as safe, styled lines of at most width cells; none for a blank one.
// It renders nothing itself: until a job has done that, the lines are the plain text.
func Lines(theme *views.Theme, source string, width int) []string {
	if width < 1 || strings.TrimSpace(source) == "" {
		return nil
	}
	if lines, ready := views.Deferred(theme, source, width, render); ready {
		return lines
	}
	return plainLines(theme, dedent(text.SafeText(source)), width)
}

func plainLines(theme *views.Theme, safe string, width int) []string {
	return fit(theme, strings.Split(safe, "\n"), width)
}

func render(theme *views.Theme, source string, width int) (lines []string) {
	source = dedent(text.SafeText(source))
	if !quickToParse(source) {
		return plainLines(theme, source, width)
	}
	defer func() {
		// Lexers report some faults by a panic. The text must be shown all the same.
		if recover() != nil {
			lines = plainLines(theme, source, width)
		}
	}()
	d := &document{theme: theme, styles: styleConfig(theme, width), lexUntil: time.Now().Add(lexTime)}
	root := d.parse(source)
	d.rewriteBlocks(root, width)
	for root.HasChildren() {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, d.draw(root.FirstChild(), 0)...)
	}
	return fit(theme, lines, width)
}

// document is one source on its way through Glamour.
type document struct {
	theme  *views.Theme
	styles glamour.StyleConfig
	// source is what the tree's nodes point into: the Markdown, and after it the text of the nodes that were added.
	source []byte
	// lexUntil is the time from which code is no longer highlighted.
	lexUntil time.Time
}

// draw takes a block out of its tree, and has Glamour draw it. With a width of 0 it wraps nothing.
func (d *document) draw(block ast.Node, width int) []string {
	root := ast.NewDocument()
	root.AppendChild(root, block)
	nodes := glamour.NewRenderer(glamour.Options{
		Styles: d.styles, WordWrap: width, PreserveNewLines: true, InlineTableLinks: true, ChromaFormatter: "terminal16m",
	})
	var out bytes.Buffer
	if err := renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(nodes, 0))).Render(&out, d.source, root); err != nil {
		panic(err)
	}
	// Chroma spells a reset in a way that Style.Under does not look for.
	lines := strings.Split(strings.ReplaceAll(unshield(out.String()), "\x1b[0m", ansi.ResetStyle), "\n")
	for len(lines) > 0 && blank(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && blank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func blank(line string) bool { return strings.Trim(ansi.Strip(line), " ") == "" }

// margin matches the indents, quote bars and list markers at the start of a line.
var margin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?: |[│|·-] |\d{1,9}\. )*`) })

// fit wraps each line under its own margin. Glamour's wrapping would return to the left edge, and breaks words at punctuation.
func fit(theme *views.Theme, lines []string, width int) []string {
	fitted := make([]string, 0, len(lines))
	for _, line := range lines {
		if views.Width(line) <= width {
			fitted = append(fitted, line)
			continue
		}
		start := margin().FindString(ansi.Strip(line))
		cells := views.Width(start)
		if width-cells < max(minWidth, width/3) {
			start, cells = "", 0
		}
		var lead, indent string
		if cells > 0 {
			lead, line = ansi.Truncate(line, cells, ""), ansi.TruncateLeft(line, cells, "")
		}
		for _, char := range start {
			if string(char) == theme.Vertical {
				indent += theme.Faint.Render(theme.Vertical)
			} else {
				indent += " "
			}
		}
		for _, row := range views.WrapStyled(line, width-cells) {
			fitted, lead = append(fitted, views.Clip(theme, lead+row, width)), indent
		}
	}
	return fitted
}
