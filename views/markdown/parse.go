package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	reader "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Text past these limits is shown plain, as parsing or drawing it takes quadratic time.
const (
	maxParagraphMarks = 1000
	maxLinePrefix     = 120
	maxTableCells     = 16 << 10
)

// sharedParser knows neither HTML nor link definitions, so those stay text.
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

func (d *document) parse(safe string) ast.Node {
	// The parser drops the end of some last lines that have no line feed.
	d.source = []byte(strings.NewReplacer(shieldedBackslash, `\ufdd0`, shieldedAmpersand, `\ufdd1`).Replace(safe) + "\n")
	return sharedParser().Parse(reader.NewReader(d.source))
}

// dedent removes a docstring's margin, which its first line may lack.
func dedent(source string) string {
	lines := strings.Split(strings.TrimRight(source, " \n"), "\n")
	common := -1
	for _, line := range lines[1:] {
		if indent := indentOf(line); indent < len(line) && (common < 0 || indent < common) {
			common = indent
		}
	}
	// What follows "Args:" or a list item is indented on purpose.
	if first := lines[0]; strings.HasSuffix(first, ":") || first != "" && strings.IndexByte("-*+1` ", first[0]) >= 0 {
		if indent := indentOf(first); common < 0 || indent < common {
			common = indent
		}
	}
	for i, line := range lines {
		lines[i] = line[min(indentOf(line), max(common, 0)):]
	}
	return strings.TrimLeft(strings.Join(lines, "\n"), "\n")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// quickToParse reports whether a source is within the limits.
func quickToParse(source string) bool {
	if len(source) > MaxSource {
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
		if marks > maxParagraphMarks || rows*columns > maxTableCells {
			return false
		}
	}
	return true
}
