package jsonview

import (
	"bytes"
	"sort"

	"mcploupe/protocol"
)

// stride is the most bytes that are scanned to get past a value, or from a mark to the next.
const stride = 1024

// indexedCost is what getting past an indexed value counts as, in bytes.
const indexedCost = 16

// index makes any value of valid JSON quick to reach. It holds only the values that are slow to scan.
type index struct {
	data  []byte
	large map[int]span
}

// span is the end of a large value, and places among its children from which to scan.
type span struct {
	end   int
	marks []mark
}

// mark is where a child starts, or the white space before it.
type mark struct{ at, child int32 }

func newIndex(data []byte) index {
	// cost counts the bytes that a scan would read: fewer than the offset, as it jumps over large values.
	type level struct {
		start, child, startCost, markCost int
		marks                             []mark
	}
	x := index{data: data, large: map[int]span{}}
	var stack []level
	var top level
	jumped := 0
	for at := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			end := protocol.StringEnd(data, at)
			if end-at >= stride {
				x.large[at] = span{end: end}
				jumped += end - at - indexedCost
			}
			at = end - 1
		case '{', '[':
			stack = append(stack, top)
			top = level{start: at, startCost: at - jumped, markCost: at - jumped}
		case ',':
			top.child++
			if at-jumped-top.markCost >= stride {
				top.marks, top.markCost = append(top.marks, mark{int32(at + 1), int32(top.child)}), at-jumped
			}
		case '}', ']':
			if cost := at - jumped - top.startCost; cost >= stride {
				x.large[top.start] = span{at + 1, top.marks}
				jumped += cost - indexedCost
			}
			top, stack = stack[len(stack)-1], stack[:len(stack)-1]
		}
	}
	return x
}

// end returns the offset after the value that starts at an offset.
func (x index) end(at int) int {
	for depth := 0; ; {
		switch b := x.data[at]; {
		case b == '"' || b == '{' || b == '[':
			if known, ok := x.large[at]; ok {
				at = known.end
			} else if b == '"' {
				at = protocol.StringEnd(x.data, at)
			} else {
				at, depth = at+1, depth+1
			}
		case b == '}' || b == ']':
			at, depth = at+1, depth-1
		case depth == 0:
			return literalEnd(x.data, at)
		default:
			at++
		}
		if depth == 0 {
			return at
		}
	}
}

func literalEnd(data []byte, at int) int {
	if length := bytes.IndexAny(data[at:], ",]} \t\r\n"); length >= 0 {
		return at + length
	}
	return len(data)
}

// node is a value with the way to it. Nodes are made as rows need them, and not kept.
type node struct {
	parent       *node
	child, depth int
	// name is a member's name as written; start is its offset, or for an item the same as at.
	name           []byte
	start, at, end int
}

func (x index) root() *node { return &node{end: len(x.data)} }

func (x index) value(n *node) []byte { return x.data[n.at:n.end] }

func (x index) isContainer(n *node) bool { return x.data[n.at] == '{' || x.data[n.at] == '[' }

// read returns the child that comes next from an offset, if any.
func (x index) read(parent *node, at, child int) (node, bool) {
	skip := func() {
		for x.data[at] <= ' ' || x.data[at] == ',' || x.data[at] == ':' {
			at++
		}
	}
	skip()
	if at >= parent.end-1 {
		return node{}, false
	}
	n := node{parent: parent, child: child, depth: parent.depth + 1, start: at}
	if x.data[parent.at] == '{' {
		at = x.end(at)
		n.name = x.data[n.start:at]
		skip()
	}
	n.at, n.end = at, x.end(at)
	return n, true
}

// after returns the next sibling, or nil.
func (x index) after(n *node) *node {
	if next, ok := x.read(n.parent, n.end, n.child+1); ok {
		return &next
	}
	return nil
}

// lastWhere returns the last child that is not past a goal, the first if all are, or nil if there is none.
func (x index) lastWhere(parent *node, past func(start, child int) bool) *node {
	marks, from := x.large[parent.at].marks, mark{at: int32(parent.at + 1)}
	if i := sort.Search(len(marks), func(i int) bool { return past(int(marks[i].at), int(marks[i].child)) }); i > 0 {
		from = marks[i-1]
	}
	found, ok := x.read(parent, int(from.at), int(from.child))
	if !ok {
		return nil
	}
	for {
		next, ok := x.read(parent, found.end, found.child+1)
		if !ok || past(next.start, next.child) {
			return &found
		}
		found = next
	}
}

func (x index) childAt(parent *node, wanted int) *node {
	return x.lastWhere(parent, func(_, child int) bool { return child > wanted })
}

func (x index) lastChild(parent *node) *node {
	return x.lastWhere(parent, func(int, int) bool { return false })
}
