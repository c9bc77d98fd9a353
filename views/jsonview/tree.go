package jsonview

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/pager"
)

// maxAutoUnfolded is the longest string that is unfolded from the start.
const maxAutoUnfolded = 600

// Tree is a pager.Part that shows JSON with a row for each member and item.
type Tree struct {
	index
	// Values less deep than openDepth are unfolded, unless chosen, by their offset, says otherwise.
	openDepth int
	chosen    map[int]bool
	// contents are what unfolded strings hold, by their offset.
	contents map[int]pager.Part
	// Root is the jq path of the whole value, if it is part of something larger.
	Root string
}

// NewTree indexes data, or returns a *protocol.SyntaxError. It may run off the UI loop.
func NewTree(data []byte) (*Tree, error) {
	value, err := protocol.Check(data)
	if err != nil {
		return nil, err
	}
	return &Tree{index: newIndex(value), openDepth: math.MaxInt, chosen: map[int]bool{}, contents: map[int]pager.Part{}}, nil
}

// Held returns a tree for text that is a JSON object or array, or else nil.
func Held(text []byte) *Tree {
	if !bracketed(bytes.TrimSpace(text)) {
		return nil
	}
	tree, _ := NewTree(text) // An error only means that it is text after all.
	return tree
}

// bracketed reports whether text starts and ends as an object or array does.
func bracketed(text []byte) bool {
	return len(text) >= 2 && (text[0] == '{' && text[len(text)-1] == '}' || text[0] == '[' && text[len(text)-1] == ']')
}

// Unquote returns a string's content with any invalid bytes kept as they are.
func Unquote(value protocol.JSON) []byte {
	if !value.IsString() || bytes.IndexByte(value, '\\') < 0 || utf8.Valid(value) {
		return value.TextBytes()
	}
	text, piece := make([]byte, 0, len(value)), protocol.JSON{'"'}
	for rest := value[1 : len(value)-1]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			text, piece = append(append(text, append(piece, '"').TextBytes()...), rest[0]), piece[:1]
		} else {
			piece = append(piece, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(text, append(piece, '"').TextBytes()...)
}

// Text implements pager.Part.
func (t *Tree) Text() []byte { return t.data }

// First implements pager.Part.
func (t *Tree) First(pager.Layout) pager.Row { return row{tree: t, node: t.root()} }

// Last implements pager.Part.
func (t *Tree) Last(l pager.Layout) pager.Row { return t.lastRow(l, t.root()) }

// Seek implements pager.Part.
func (t *Tree) Seek(l pager.Layout, offset int) pager.Row {
	n := t.root()
	for t.isContainer(n) && offset > n.at {
		child := t.lastWhere(n, func(start, _ int) bool { return start > offset })
		if child == nil {
			break
		}
		t.chosen[n.at], n = true, child
	}
	if t.isContainer(n) || offset <= n.at || offset >= n.end || t.fits(l, n) && !t.isOpen(l, n) {
		return row{tree: t, node: n}
	}
	t.chosen[n.at] = true
	within := offset - n.at
	if t.data[n.at] == '"' {
		within = textOffset(t.data[n.at+1:n.end-1], within-1)
	}
	content := t.content(n)
	if _, isTree := content.(*Tree); isTree {
		// A tree leaves out the white space before it.
		text := Unquote(t.value(n))
		within -= len(text) - len(bytes.TrimLeft(text, " \t\r\n"))
	}
	return row{tree: t, node: n, inner: content.Seek(inside(l, n), within)}
}

// textOffset turns an offset in a string as written into one in its content.
func textOffset(written []byte, offset int) int {
	saved := 0
	for at := 0; at < offset; {
		next := bytes.IndexByte(written[at:offset], '\\')
		if next < 0 {
			break
		}
		at += next
		length, size := len(`\n`), 1
		if written[at+1] == 'u' {
			length = len(`\u0000`)
			unit, _ := strconv.ParseUint(string(written[at+2:at+length]), 16, 16)
			if size = utf8.RuneLen(rune(unit)); size < 0 {
				size = utf8.UTFMax / 2 // half of a surrogate pair
			}
		}
		if at+length > offset {
			return at - saved
		}
		at, saved = at+length, saved+length-size
	}
	return offset - saved
}

// pointed returns the row of a JSON Pointer, or of as much of it as exists.
func (t *Tree) pointed(pointer string) pager.Row {
	n := t.root()
	for _, token := range schema.Segments(pointer) {
		var child *node
		switch t.data[n.at] {
		case '[':
			if wanted, err := strconv.Atoi(token); err == nil {
				if last := t.childAt(n, wanted); last != nil && last.child == wanted {
					child = last
				}
			}
		case '{':
			for child = t.childAt(n, 0); child != nil && !protocol.JSON(child.name).Is(token); {
				child = t.after(child)
			}
		}
		if child == nil {
			break
		}
		t.chosen[n.at], n = true, child
	}
	return row{tree: t, node: n}
}

// canOpen reports whether there is more to a value than its row shows.
func (t *Tree) canOpen(l pager.Layout, n *node) bool {
	if t.isContainer(n) {
		return !isEmpty(t.value(n))
	}
	return t.chosen[n.at] || !t.fits(l, n) || bytes.IndexByte(t.value(n), '\\') >= 0 || holdsJSON(t.value(n))
}

func isEmpty(container []byte) bool {
	return len(bytes.TrimSpace(container[1:len(container)-1])) == 0
}

func (t *Tree) isOpen(l pager.Layout, n *node) bool {
	if open, ok := t.chosen[n.at]; ok {
		return open
	}
	value := t.value(n)
	if t.isContainer(n) {
		return n.depth < t.openDepth && !isEmpty(value)
	}
	_, isBlob := blobSize(value)
	return n.depth < t.openDepth && len(value) <= maxAutoUnfolded && !t.fits(l, n) && !isBlob && !holdsJSON(value)
}

// fits reports whether a string or number is whole on its row.
func (t *Tree) fits(l pager.Layout, n *node) bool {
	room := l.Width - indent(l, n)
	return views.Width(preview(t.data[n.start:n.end], room))+len(" ,") <= room
}

// content returns what an unfolded string or number holds.
func (t *Tree) content(n *node) pager.Part {
	if part, ok := t.contents[n.at]; ok {
		return part
	}
	text := t.value(n)
	if text[0] == '"' {
		text = Unquote(text)
	}
	t.contents[n.at] = &pager.Text{Bytes: text}
	if tree := Held(text); tree != nil {
		t.contents[n.at] = tree
	}
	return t.contents[n.at]
}

func (t *Tree) lastRow(l pager.Layout, n *node) pager.Row {
	switch {
	case !t.isOpen(l, n):
		return row{tree: t, node: n}
	case t.isContainer(n):
		return row{tree: t, node: n, closing: true}
	}
	return row{tree: t, node: n, inner: t.content(n).Last(inside(l, n))}
}

// indent stops growing at half the width, where rows show their depth as a number instead.
func indent(l pager.Layout, n *node) int { return min(n.depth*2, l.Width/2) }

// inside is the layout of an unfolded string's content.
func inside(l pager.Layout, n *node) pager.Layout { return l.Indented(indent(l, n) + 2) }
