package jsonview

import (
	"bytes"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/views/pager"
)

// MarkOf names the value on a row of a tree, or the line on a row of a text. path leads to that tree or text.
// A value has one name, whichever view it is shown in.
func MarkOf(shown pager.Row, part pager.Part, path string) protocol.Mark {
	r, inTree := shown.(row)
	if !inTree {
		mark := protocol.Mark{Path: path}
		if text := part.Text(); bytes.IndexByte(bytes.TrimSuffix(text, []byte("\n")), '\n') >= 0 {
			mark.Line = 1 + bytes.Count(text[:shown.Offset()], []byte("\n"))
		}
		return mark
	}
	var steps []string
	for n := r.node; n.parent != nil; n = n.parent {
		steps = append(steps, step(n))
	}
	for _, next := range slices.Backward(steps) {
		path = Extend(path, next)
	}
	if r.inner == nil {
		return protocol.Mark{Path: path}
	}
	content := r.tree.content(r.node)
	if _, held := content.(*Tree); held {
		path += FromJSON
	}
	return MarkOf(r.inner, content, path)
}

// FromJSON ends the path of JSON that is held in text.
const FromJSON = " | fromjson"

// Extend adds a step, such as .name or [0], to a jq path.
func Extend(path, step string) string {
	if strings.HasSuffix(path, FromJSON) {
		path += " | ."
	}
	if step[0] == '.' {
		path = strings.TrimSuffix(path, ".")
	}
	return path + step
}

// Tree returns the pager and the tree of the whole value. The tree is nil while anything else is in view.
func (v *Viewer) Tree() (*pager.Pager, *Tree) {
	if v.raw || v.query.output != nil {
		return v.pager, nil
	}
	return v.pager, v.tree
}
