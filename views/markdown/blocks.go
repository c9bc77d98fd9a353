package markdown

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"mcploupe/views"
)

// codeIndent is the margin of a block of code.
const codeIndent = 2

// The limits of highlighting: the time for all of a document's code, and the longest line.
const (
	lexTime     = 500 * time.Millisecond
	maxCodeLine = 1000
)

// languages are those that are highlighted. A lexer cannot be stopped within a token, so the little-used ones are not trusted to end.
const languages = "bash sh shell zsh console c cpp c++ csharp c# cs css diff udiff docker dockerfile go golang graphql hcl terraform html ini " +
	"java javascript js jsx json kotlin lua makefile php protobuf proto python py ruby rb rust rs sql swift toml typescript ts tsx xml yaml"

// rewriteBlocks prepares all that is within a node for Glamour.
func (d *document) rewriteBlocks(parent ast.Node, width int) {
	for _, node := range children(parent) {
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			d.rewriteCode(node)
		case *extast.Table:
			d.rewriteTable(node, width)
		case *ast.List:
			for _, list := range d.splitList(node) {
				d.rewriteBlocks(list, width-2)
			}
		case *ast.ListItem:
			d.rewriteItem(node, width)
		case *ast.Blockquote:
			d.rewriteBlocks(node, width-2)
		default:
			d.rewriteInlines(node)
		}
	}
}

// splitList starts a new list wherever the numbers jump, since Glamour only counts on from the first.
func (d *document) splitList(list *ast.List) []*ast.List {
	lists := []*ast.List{list}
	if !list.IsOrdered() {
		return lists
	}
	expected := list.Start
	for _, item := range children(list) {
		last := lists[len(lists)-1]
		written := bytes.TrimLeft(d.source[max(item.Pos(), 0):], " ")
		number, err := strconv.Atoi(string(written[:len(written)-len(bytes.TrimLeft(written, "0123456789"))]))
		if err == nil && number != expected {
			next := ast.NewList(list.Marker)
			next.Start, expected = number, number
			list.Parent().InsertAfter(list.Parent(), last, next)
			last, lists = next, append(lists, next)
		}
		adopt(last, item)
		expected++
	}
	return lists
}

// rewriteItem puts each later paragraph of an item on a line of its own, which Glamour would run on.
func (d *document) rewriteItem(item *ast.ListItem, width int) {
	if first := item.FirstChild(); first != nil && item.Parent().(*ast.List).IsOrdered() {
		// Glamour draws a check box in place of the number.
		if box, ok := first.FirstChild().(*extast.TaskCheckBox); ok {
			replace(box, ast.NewTextSegment(d.store(map[bool]string{true: "[x] ", false: "[ ] "}[box.IsChecked])))
		}
	}
	d.rewriteBlocks(item, width)
	for _, node := range children(item) {
		if !isParagraph(node) || node.PreviousSibling() == nil {
			continue
		}
		gap := "\n" + views.Spaces(itemIndent(node))
		if _, labelsCode := node.LastChild().(*ast.FencedCodeBlock); labelsCode {
			gap = "\n" + views.Spaces(codeIndent)
		} else if isParagraph(node.PreviousSibling()) {
			gap = "\n" + gap
		}
		node.InsertBefore(node, node.FirstChild(), d.literal(gap))
	}
}

func isParagraph(node ast.Node) bool {
	return node.Kind() == ast.KindParagraph || node.Kind() == ast.KindTextBlock
}

// itemIndent returns the width of the marker before a block that is directly within a list item, or else 0.
func itemIndent(block ast.Node) int {
	item, ok := block.Parent().(*ast.ListItem)
	if !ok {
		return 0
	}
	list := item.Parent().(*ast.List)
	if !list.IsOrdered() {
		return len("- ")
	}
	number := list.Start
	for before := item.PreviousSibling(); before != nil; before = before.PreviousSibling() {
		number++
	}
	return len(strconv.Itoa(number) + ". ")
}

// rewriteCode names the lexer for Glamour, which would otherwise try them all, and keeps the text after the fence in view.
func (d *document) rewriteCode(node ast.Node) {
	var info string
	if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		info = string(fenced.Info.Value(d.source))
	}
	code := string(node.Lines().Value(d.source))
	language, _, _ := strings.Cut(strings.ToLower(info), " ")
	if alias, known := map[string]string{"yml": "yaml", "patch": "diff", "jsonc": "json", "jsonl": "json"}[language]; known {
		language = alias
	}
	if !d.theme.Colour || !d.lexes(language, code) {
		language, code = "plaintext", shield(code)
	}
	block := ast.NewFencedCodeBlock(ast.NewTextSegment(d.store(language)))
	block.Lines().Append(d.store(code))
	if info == "" {
		replace(node, block)
		return
	}
	label := d.theme.Faint.Render(info)
	if node.Parent().Kind() == ast.KindBlockquote && node.PreviousSibling() != nil {
		label = "\n" + label
	}
	replace(node, adopt(ast.NewTextBlock(), d.literal(label), block))
}

// lexes reports whether a language's lexer gets through some code in time, and gives all of it back.
func (d *document) lexes(language, code string) bool {
	if !slices.Contains(strings.Fields(languages), language) {
		return false
	}
	for line := range strings.Lines(code) {
		if len(line) > maxCodeLine {
			return false
		}
	}
	next, err := lexers.Get(language).Tokenise(nil, code)
	for err == nil && time.Now().Before(d.lexUntil) {
		token := next()
		if token == chroma.EOF {
			return code == ""
		}
		var follows bool
		if code, follows = strings.CutPrefix(code, token.Value); !follows {
			break
		}
	}
	return false
}
