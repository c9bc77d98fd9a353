package export

import (
	"bytes"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// query is a jq query that is being built. The zero query is the whole document.
type query struct {
	text string
	// piped means that it ends in a function.
	piped bool
}

func (q query) String() string {
	if q.text == "" {
		return "."
	}
	return q.text
}

// then adds a step of a path, such as .name or [0].
func (q query) then(step string) query {
	if (q.piped || q.text == "") && step[0] == '[' {
		step = "." + step
	}
	if q.piped {
		step = " | " + step
	}
	return query{text: q.text + step}
}

func (q query) member(name string) query {
	if step := protocol.String(name).PathStep(); step[0] == '.' {
		return q.then(step)
	}
	return q.then("[" + jqString(name) + "]")
}

func (q query) item(index int) query { return q.then("[" + strconv.Itoa(index) + "]") }

func (q query) pipe(function string) query {
	return query{text: strings.TrimPrefix(q.text+" | "+function, " | "), piped: true}
}

func (q query) follow(s segment) query {
	switch s.index {
	case byName:
		return q.member(s.name)
	case heldJSON:
		return q.pipe("fromjson")
	}
	return q.item(s.index)
}

// jqString spells a text for a query, in which two braces would be taken for a misplaced reference.
func jqString(text string) string {
	return strings.ReplaceAll(string(protocol.String(text)), "{{", `\u007b\u007b`)
}

// segment is a step of a path: an item's index, a member's name, or the way into JSON that is held in text.
type segment struct {
	index int
	name  string
}

const byName, heldJSON = -1, -2

// parsePath reads a path as session/diff and the JSON tree spell it. It takes no other query.
func parsePath(path string) (segments []segment, ok bool) {
	for path != "" {
		var next segment
		switch {
		case strings.HasPrefix(path, " | fromjson"):
			next, path = segment{index: heldJSON}, path[len(" | fromjson"):]
		case strings.HasPrefix(path, " | ."):
			path = path[len(" | "):]
			continue
		case path == "." || strings.HasPrefix(path, ".[") || strings.HasPrefix(path, ". "):
			path = path[1:]
			continue
		case path[0] == '.':
			end := 1 + strings.IndexAny(path[1:]+" ", ".[ ")
			next, path = segment{byName, path[1:end]}, path[end:]
		case strings.HasPrefix(path, `["`):
			end := min(protocol.StringEnd([]byte(path), 1), len(path))
			if !strings.HasPrefix(path[end:], "]") {
				return nil, false
			}
			next, path = segment{byName, protocol.JSON(path[1:end]).Text()}, path[end+1:]
		default:
			digits, rest, closed := strings.Cut(path[1:], "]")
			index, err := strconv.Atoi(digits)
			if path[0] != '[' || !closed || err != nil || index < 0 {
				return nil, false
			}
			next, path = segment{index: index}, rest
		}
		segments = append(segments, next)
	}
	return segments, true
}

// node is a value of a document. It reads what it holds once, however many paths lead through it.
type node struct {
	value protocol.JSON
	// order lists the children. Of members with one name, the last counts, as in jq.
	order    []segment
	children map[segment]*node
	// texts counts, for an array, its items' members that are text, by name and value.
	texts map[[2]string]int
	text  string
}

func (n *node) display() string {
	if n.text == "" {
		n.text = n.value.Display()
	}
	return n.text
}

func (n *node) segments() []segment {
	if n.children != nil {
		return n.order
	}
	n.children = map[segment]*node{}
	add := func(s segment, value protocol.JSON) {
		if n.children[s] == nil {
			n.order = append(n.order, s)
		}
		n.children[s] = &node{value: value}
	}
	for name, member := range n.value.Members() {
		add(segment{byName, name}, member)
	}
	for i, item := range n.value.Items() {
		add(segment{index: i}, item)
	}
	if held := protocol.JSON(bytes.TrimSpace(n.value.TextBytes())); (held.IsObject() || held.IsArray()) && protocol.Valid(held) {
		add(segment{index: heldJSON}, held)
	}
	return n.order
}

// child returns a node without a value if there is no such child.
func (n *node) child(s segment) *node {
	n.segments()
	if child := n.children[s]; child != nil {
		return child
	}
	return &node{}
}

func (n *node) member(name string) *node { return n.child(segment{byName, name}) }

// itemsWith counts the items of an array that have a member with that text. It is 0 unless all are objects.
func (n *node) itemsWith(name, text string) int {
	if n.texts == nil {
		n.texts = map[[2]string]int{}
		for _, s := range n.segments() {
			item := n.child(s)
			if !item.value.IsObject() {
				clear(n.texts)
				break
			}
			for _, member := range item.segments() {
				if value := item.child(member).value; value.IsString() {
					n.texts[[2]string{member.name, value.Text()}]++
				}
			}
		}
	}
	return n.texts[[2]string{name, text}]
}
