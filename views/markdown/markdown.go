// Package markdown draws untrusted Markdown as lines of a terminal.
//
// Much of what servers send as Markdown is really a docstring, so it prefers
// keeping text to following CommonMark: HTML and link definitions stay as they
// were written, and so do deliberate line breaks and indents.
package markdown

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"

	"mcploupe/internal/text"

	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	reader "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"mcploupe/views"
)

// Text past these limits is shown plain, as parsing it takes quadratic time.
const (
	maxSource         = 64 << 10
	maxParagraphMarks = 1000
	maxLinePrefix     = 120
)

// minWidth is the narrowest column into which blocks are still indented.
const minWidth = 8

var sharedParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
	)
})

// Render returns safe, styled lines of at most width cells; none for a blank source.
func Render(theme *views.Theme, source string, width int) []string {
	source = dedent(text.SafeText(source))
	if source == "" || width < 1 {
		return nil
	}
	var lines []string
	if tame(source) {
		// The parser drops the end of some last lines that have no line feed.
		r := renderer{theme: theme, source: []byte(source + "\n")}
		lines = r.children(sharedParser().Parse(reader.NewReader(r.source)), width, true)
	} else {
		lines = verbatim(views.Style{}, source, width)
	}
	for i, line := range lines {
		if len(line) > width {
			lines[i] = views.Clip(theme, line, width)
		}
	}
	return lines
}

// dedent removes a docstring's margin, which its first line may lack.
func dedent(source string) string {
	lines := strings.Split(strings.TrimRight(source, " \n"), "\n")
	margin := -1
	for _, line := range lines[1:] {
		if indent := indentOf(line); indent < len(line) && (margin < 0 || indent < margin) {
			margin = indent
		}
	}
	// What follows "Args:" or a list item is indented on purpose.
	if first := lines[0]; strings.HasSuffix(first, ":") || first != "" && strings.IndexByte("-*+1` ", first[0]) >= 0 {
		if indent := indentOf(first); margin < 0 || indent < margin {
			margin = indent
		}
	}
	for i, line := range lines {
		lines[i] = line[min(indentOf(line), max(margin, 0)):]
	}
	return strings.TrimLeft(strings.Join(lines, "\n"), "\n")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func tame(source string) bool {
	if len(source) > maxSource {
		return false
	}
	marks, rows, columns := 0, 0, 0
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " >-+*0123456789.)")
		if strings.TrimSpace(line) == "" {
			marks, rows, columns = 0, 0, 0
		} else if prefix := line[:len(line)-len(content)]; len(prefix) > maxLinePrefix && strings.ContainsAny(prefix, " >") {
			return false
		}
		if strings.HasPrefix(line, "- ") || line[0] == '|' {
			marks = 0
		}
		for _, mark := range []string{"[", "*", "_", "`", "~"} {
			marks += strings.Count(content, mark)
		}
		// Short rows of a table are padded with cells.
		rows, columns = rows+1, max(columns, strings.Count(line, "|"))
		if marks > maxParagraphMarks || rows*columns > maxSource {
			return false
		}
	}
	return true
}

type renderer struct {
	theme  *views.Theme
	source []byte
}

func (r renderer) children(parent ast.Node, width int, spaced bool) []string {
	var lines []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if spaced && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, r.block(node, width)...)
	}
	return lines
}

func (r renderer) block(node ast.Node, width int) []string {
	theme := r.theme
	switch node := node.(type) {
	case *ast.Heading:
		style := theme.Strong
		if node.Level <= 2 {
			style = theme.Title
		}
		return wrap(r.inlines(node, style, []span{{strings.Repeat("#", node.Level) + " ", theme.Faint}}), width)
	case *ast.ThematicBreak:
		return []string{theme.Faint.Render(strings.Repeat(theme.Horizontal, width))}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return r.code(node, width)
	case *ast.Blockquote:
		bar := theme.Faint.Render(theme.Vertical) + " "
		return hang(bar, bar, width, func(width int) []string { return r.children(node, width, true) })
	case *ast.List:
		return r.list(node, width)
	case *extast.Table:
		return r.table(node, width)
	}
	return wrap(r.inlines(node, views.Style{}, nil), width)
}

func (r renderer) code(node ast.Node, width int) []string {
	var label []string
	if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		label = verbatim(r.theme.Faint, string(fenced.Info.Segment.Value(r.source)), width)
	}
	code := strings.TrimRight(string(node.Lines().Value(r.source)), "\n")
	return append(label, hang("  ", "  ", width, func(width int) []string { return verbatim(r.theme.Code, code, width) })...)
}

func (r renderer) list(list *ast.List, width int) []string {
	var lines []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := r.theme.Bullet + " "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		if !list.IsTight && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, hang(r.theme.Accent.Render(marker), views.Spaces(views.Width(marker)), width,
			func(width int) []string { return r.children(item, width, !list.IsTight) })...)
	}
	return lines
}

// hang draws a body to the right of a margin, whose first line differs from the rest.
func hang(first, rest string, width int, body func(width int) []string) []string {
	room := width - views.Width(first)
	if room < minWidth {
		return append([]string{first}, body(width)...)
	}
	lines := body(room)
	if len(lines) == 0 {
		return []string{first}
	}
	for i, line := range lines {
		lines[i], first = first+line, rest
	}
	return lines
}
