package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	reader "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"mcploupe/views"
)

// Glamour resolves entities and backslashes, even in code and some of them twice.
// So while it draws, these noncharacters of the same width stand in for \ and &.
const shieldedBackslash, shieldedAmpersand = "\ufdd0", "\ufdd1"

func shield(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\`, shieldedBackslash), "&", shieldedAmpersand)
}

func unshield(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, shieldedBackslash, `\`), shieldedAmpersand, "&")
}

// filledLine is the length from which a line was probably broken only to fit an editor.
const filledLine = 56

// store adds text to the source, and returns its place there.
func (d *document) store(text string) reader.Segment {
	d.source = append(d.source, text...)
	return reader.NewSegment(len(d.source)-len(text), len(d.source))
}

// literal returns a node that Glamour draws exactly as the text, which may be styled.
func (d *document) literal(text string) *ast.Text { return ast.NewTextSegment(d.store(shield(text))) }

// children returns a node's children, so that they can be moved or replaced in a loop.
func children(parent ast.Node) (nodes []ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		nodes = append(nodes, node)
	}
	return nodes
}

// adopt moves nodes to the end of a parent, and returns it.
func adopt(parent ast.Node, nodes ...ast.Node) ast.Node {
	for _, node := range nodes {
		parent.AppendChild(parent, node)
	}
	return parent
}

func replace(old ast.Node, nodes ...ast.Node) {
	parent := old.Parent()
	for _, node := range nodes {
		parent.InsertBefore(parent, old, node)
	}
	parent.RemoveChild(parent, old)
}

// rewriteInlines makes all the text within a node literal.
func (d *document) rewriteInlines(parent ast.Node) {
	for _, node := range children(parent) {
		switch node := node.(type) {
		case *ast.Text:
			content := unescape(node.Value(d.source))
			if node.SoftLineBreak() || node.HardLineBreak() {
				content += d.lineBreak(node)
			}
			replace(node, d.literal(content))
		case *ast.CodeSpan:
			d.rewriteCodeSpan(node)
		case *ast.Emphasis:
			marks := d.codeMarks(node)
			d.rewriteInlines(node)
			if marks != "" {
				replace(node, append(append([]ast.Node{d.literal(marks)}, children(node)...), d.literal(marks))...)
			}
		case *ast.Link:
			d.rewriteLink(node, "", node.Destination, node.Title)
		case *ast.Image:
			d.rewriteLink(node, "[image] ", node.Destination, node.Title)
		default:
			d.rewriteInlines(node)
		}
	}
}

func (d *document) rewriteCodeSpan(node *ast.CodeSpan) {
	code := strings.ReplaceAll(d.textOf(node), "\n", " ")
	node.RemoveChildren(node)
	adopt(node, d.literal(code))
}

// textOf joins the text of a node's own children.
func (d *document) textOf(parent ast.Node) string {
	var joined []byte
	for _, node := range children(parent) {
		if text, ok := node.(*ast.Text); ok {
			joined = append(joined, text.Value(d.source)...)
		}
	}
	return string(joined)
}

// codeMarks returns the marks of an emphasis that is more likely code, as in __init__, 2*3*4 or **/*.go.
func (d *document) codeMarks(node *ast.Emphasis) string {
	text, ok := node.FirstChild().(*ast.Text)
	if !ok || text.Segment.Start < node.Level {
		return ""
	}
	start := text.Segment.Start - node.Level
	marks, content := string(d.source[start:text.Segment.Start]), text.Value(d.source)
	dunder := marks == "__" && !bytes.Contains(content, []byte(" "))
	inWord := start > 0 && (util.IsAlphaNumeric(d.source[start-1]) || d.source[start-1] == '/')
	if dunder || inWord || len(content) > 0 && (content[0] == '/' || content[0] == '.') {
		return marks
	}
	return ""
}

// rewriteLink puts a link's target and title after it as text.
func (d *document) rewriteLink(node ast.Node, label string, destination, title []byte) {
	target := unescape(destination)
	if len(title) > 0 {
		target += ` "` + strings.ReplaceAll(unescape(title), "\n", " ") + `"`
	}
	if target == d.textOf(node) && node.ChildCount() == 1 {
		target = ""
	}
	if target != "" {
		target = " (" + target + ")"
	}
	d.rewriteInlines(node)
	// Of a bare anchor Glamour makes no hyperlink, and prints no target.
	link := ast.NewLink()
	link.Destination = []byte("#")
	replace(node, d.literal(d.theme.Muted.Render(label)), adopt(link, children(node)...), d.literal(d.theme.Muted.Render(target)))
}

// lineBreak returns a space where a paragraph may be refilled, or else a line feed and the next line's indent.
func (d *document) lineBreak(node *ast.Text) string {
	end := node.Segment.Stop
	line := string(d.source[bytes.LastIndexByte(d.source[:end], '\n')+1 : end])
	_, after, _ := bytes.Cut(d.source[end:], []byte("\n"))
	after, _, _ = bytes.Cut(after, []byte("\n"))
	next := string(after)
	word, _, _ := strings.Cut(strings.TrimSpace(next), " (")
	word, _, _ = strings.Cut(word, " ")
	labelled := strings.Contains(word, ":") && !strings.Contains(word, "://") || strings.Contains(next, "): ") || strings.HasPrefix(word, "@") || strings.HasPrefix(word, "<")
	if !node.HardLineBreak() && !labelled && len(line) >= filledLine && !strings.HasSuffix(line, ":") &&
		(indentOf(next) >= indentOf(line)) {
		return " "
	}
	block := ast.Node(node)
	for block.Type() == ast.TypeInline {
		block = block.Parent()
	}
	first := block.Lines().At(0).Start
	extra := indentOf(next) - (first - bytes.LastIndexByte(d.source[:first], '\n') - 1)
	return "\n" + views.Spaces(itemIndent(block)+max(extra, 0))
}

// unescape drops the backslashes that hide Markdown. Those of a path or a pattern stay, and so do entities.
func unescape(raw []byte) string {
	var out strings.Builder
	for at := 0; at < len(raw); at++ {
		if raw[at] == '\\' && at+1 < len(raw) && strings.IndexByte("*_`[]#|<>~&!", raw[at+1]) >= 0 {
			at++
		}
		out.WriteByte(raw[at])
	}
	return out.String()
}
