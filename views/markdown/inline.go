package markdown

import (
	"bytes"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"

	"mcploupe/internal/text"

	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"mcploupe/views"
)

// filledLine is the length from which a line was probably broken only to fit an editor.
const filledLine = 56

// inlines appends the spans of a node's children.
func (r renderer) inlines(parent ast.Node, style views.Style, out []span) []span {
	theme := r.theme
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			out = append(out, span{unescape(node.Value(r.source)), style})
			if node.SoftLineBreak() || node.HardLineBreak() {
				out = append(out, span{text: r.lineBreak(node)})
			}
		case *ast.CodeSpan:
			out = append(out, span{r.codeSpan(node), theme.Code.Over(style)})
		case *ast.Emphasis:
			out = r.emphasis(node, style, out)
		case *extast.Strikethrough:
			out = r.inlines(node, theme.Strike.Over(style), out)
		case *ast.Link:
			out = r.link(node, node.Destination, node.Title, style, out)
		case *ast.Image:
			out = r.link(node, node.Destination, node.Title, style, append(out, span{"[image] ", theme.Muted}))
		case *extast.TaskCheckBox:
			box := span{"[ ] ", theme.Muted}
			if node.IsChecked {
				box = span{"[" + theme.Check + "] ", theme.Success}
			}
			out = append(out, box)
		}
	}
	return out
}

func (r renderer) codeSpan(node *ast.CodeSpan) string {
	var code []byte
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if text, ok := child.(*ast.Text); ok {
			code = append(code, text.Value(r.source)...)
		}
	}
	text := strings.ReplaceAll(string(code), "\n", " ")
	if !r.theme.Colour {
		return "`" + text + "`"
	}
	return text
}

// emphasis keeps the marks of what is more likely code, as in __init__, 2*3*4 or **/*.go.
func (r renderer) emphasis(node *ast.Emphasis, style views.Style, out []span) []span {
	if text, ok := node.FirstChild().(*ast.Text); ok && text.Segment.Start >= node.Level {
		start := text.Segment.Start - node.Level
		marks, content := string(r.source[start:text.Segment.Start]), text.Value(r.source)
		dunder := marks == "__" && !bytes.Contains(content, []byte(" "))
		inWord := start > 0 && (util.IsAlphaNumeric(r.source[start-1]) || r.source[start-1] == '/')
		if dunder || inWord || len(content) > 0 && (content[0] == '/' || content[0] == '.') {
			return append(r.inlines(node, style, append(out, span{marks, style})), span{marks, style})
		}
	}
	if node.Level > 1 {
		return r.inlines(node, r.theme.Strong.Over(style), out)
	}
	return r.inlines(node, r.theme.Emphasis.Over(style), out)
}

func (r renderer) link(node ast.Node, destination, title []byte, style views.Style, out []span) []span {
	before := len(out)
	out = r.inlines(node, r.theme.Link.Over(style), out)
	target := strings.TrimSpace(unescape(destination) + " " + unescape(title))
	if target == "" || len(out) == before+1 && out[before].text == target {
		return out
	}
	return append(out, span{" (" + target + ")", r.theme.Muted})
}

// lineBreak returns a space where a paragraph may be refilled, or else a line feed and the next line's indent.
func (r renderer) lineBreak(node *ast.Text) string {
	end := node.Segment.Stop
	line := string(r.source[bytes.LastIndexByte(r.source[:end], '\n')+1 : end])
	_, after, _ := bytes.Cut(r.source[end:], []byte("\n"))
	after, _, _ = bytes.Cut(after, []byte("\n"))
	next := string(after)
	word, _, _ := strings.Cut(strings.TrimSpace(next), " (")
	word, _, _ = strings.Cut(word, " ")
	labelled := strings.Contains(word, ":") && !strings.Contains(word, "://") || strings.Contains(next, "): ") || strings.HasPrefix(word, "@")
	if !node.HardLineBreak() && !labelled && len(line) >= filledLine && !strings.HasSuffix(line, ":") &&
		(indentOf(next) >= indentOf(line)) {
		return " "
	}
	block := ast.Node(node)
	for block.Type() == ast.TypeInline {
		block = block.Parent()
	}
	first := block.Lines().At(0).Start
	return "\n" + views.Spaces(indentOf(next)-(first-bytes.LastIndexByte(r.source[:first], '\n')-1))
}

// unescape resolves entities, and the backslashes that hide Markdown. Those of a path or a pattern stay.
func unescape(raw []byte) string {
	const longestEntity = 33
	var out strings.Builder
	for at := 0; at < len(raw); at++ {
		switch b := raw[at]; {
		case b == '\\' && at+1 < len(raw) && strings.IndexByte("*_`[]#|<>~&!", raw[at+1]) >= 0:
			at++
		case b == '&':
			// Without its semicolon, the "&copy" of a URL would be an entity.
			name, _, ended := bytes.Cut(raw[at+1:min(at+longestEntity, len(raw))], []byte(";"))
			if ended && !bytes.ContainsAny(name, "&= ") {
				out.WriteString(html.UnescapeString("&" + string(name) + ";"))
				at += len(name) + 1
				continue
			}
		}
		out.WriteByte(raw[at])
	}
	return text.Safe(out.String())
}
