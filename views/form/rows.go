package form

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
)

const widestLabel = 32

// row is a node that is visible, since all above it are unfolded.
type row struct {
	*node
	depth, index int
}

// layout is the open part of the tree, flattened.
type layout struct {
	rows []row
	// labelWidth and longestDescription are the most that any row needs.
	labelWidth         int
	longestDescription string
}

// hidden reports whether a node has no row of its own: it is the root object, or a branch that its union's row already shows.
func (n *node) hidden() bool {
	if n.role == branch && n.presence == set && !n.asJSON && n.field.IsConst() {
		return true
	}
	return n.is(schema.Object) && n.presence == set && (n.parent == nil || n.role == branch)
}

// arrange rebuilds the rows, keeping the cursor on its node.
func (f *Form) arrange() {
	current := f.current()
	f.layout = layout{rows: f.rows[:0]}
	f.addRows(f.root, 0, 0)
	if index := f.indexOf(current); index >= 0 {
		f.cursor = index
	} else {
		f.moveTo(f.cursor)
	}
}

func (f *Form) addRows(n *node, depth, index int) {
	if !n.hidden() {
		r := row{n, depth, index}
		f.rows = append(f.rows, r)
		f.labelWidth = max(f.labelWidth, min(f.indent(r)+len(f.label(r))+1, widestLabel))
		if n.is(schema.Union) && n.open && n.presence != null {
			n.build() // The chosen branch may add to the description.
		}
		if description := n.footerText(); len(description) > len(f.longestDescription) {
			f.longestDescription = description
		}
		if n.parent != nil {
			depth++
		}
	}
	if !n.open && !n.hidden() || n.presence == null {
		return
	}
	n.build()
	for i, child := range n.children {
		f.addRows(child, depth, i)
	}
}

func (f *Form) indent(r row) int {
	const deepest = 8
	return 2 * min(r.depth, deepest)
}

func (f *Form) label(r row) string {
	switch {
	case r.parent == nil && r.is(schema.Union):
		return "variant"
	case r.parent == nil, r.role == branch:
		return "value"
	case r.role == slot:
		return cmp.Or(r.field.Title, "["+strconv.Itoa(r.index)+"]")
	case r.role == item:
		return "[" + strconv.Itoa(r.index) + "]"
	case r.role == property && f.options.Titles:
		return r.field.Label()
	}
	return cmp.Or(r.name, `""`)
}

func (f *Form) indexOf(n *node) int {
	return slices.IndexFunc(f.rows, func(r row) bool { return r.node == n })
}

// current returns the node under the cursor, or nil if there are no rows.
func (f *Form) current() *node {
	if f.cursor >= len(f.rows) {
		return nil
	}
	return f.rows[f.cursor].node
}

// firstStop returns the first row, from one on, in which there is something to enter, or else that row.
func (f *Form) firstStop(from int) int { return max(f.stop(from, 1), from) }

// stop looks up or down from a row for one in which there is something to enter. It returns -1 if there is none.
func (f *Form) stop(from, step int) int {
	for i := from; i >= 0 && i < len(f.rows); i += step {
		r := f.rows[i]
		heading := r.is(schema.Object, schema.Array) && r.open && len(r.children) > 0
		if !heading && !r.is(schema.Never) && (!r.field.IsConst() || r.presence != set) {
			return i
		}
	}
	return -1
}

// moveTo puts the cursor on a row and readies its box.
func (f *Form) moveTo(index int) {
	f.closePopup()
	f.history.EndStep()
	f.cursor, f.onName, f.option, f.booleanWord = max(min(index, len(f.rows)-1), 0), false, 0, ""
	if n := f.current(); n != nil {
		f.box().SetValue(n.text)
		if !n.typedIn(f.round) {
			f.box().Select()
		}
	}
}

// write puts typed text in a node. Until that is sent, returning to the field does not select it for replacing.
func (f *Form) write(n *node, text string) {
	n.write(text)
	n.round = f.round
}

// reveal opens what is above a node and puts the cursor on it.
func (f *Form) reveal(n *node) {
	for above := n.parent; above != nil; above = above.parent {
		above.open = true
	}
	f.arrange()
	for n.hidden() && n.parent != nil {
		n = n.parent
	}
	if index := f.indexOf(n); index >= 0 && (index != f.cursor || f.onName) {
		f.moveTo(index)
	}
}

func (f *Form) editName() {
	f.closePopup()
	f.history.EndStep()
	f.onName = true
	f.line.SetValue(f.current().name)
}

// textBox is what input.Line and input.Area have in common.
type textBox interface {
	Value() string
	SetValue(string)
	Cursor() int
	SetCursor(int)
	Select()
	Selected() bool
	Insert(string)
	Update(tea.Msg) bool
}

// box returns the text box that has the cursor.
func (f *Form) box() textBox {
	if f.mode == fields && (f.onName || f.masked(f.current())) {
		return &f.line
	}
	return &f.area
}

func (f *Form) masked(n *node) bool {
	if f.options.Secret == nil || n == nil || !n.typed() {
		return false
	}
	for ; n.role != property; n = n.parent {
		if n.role == entry && f.options.Secret(n.field) {
			return true
		}
	}
	return f.options.Secret(n.field)
}

// goToProblem puts the cursor on the topmost row that has a problem.
func (f *Form) goToProblem() {
	path := f.validation.problems[0].Path
	for _, r := range f.rows {
		if r.role == item {
			continue // finding an item's index costs a walk over its siblings
		}
		if own, ok := r.pointer(); ok && own != "" && f.validation.at[own].Message != "" {
			path = own
			break
		}
	}
	if path != "" {
		f.reveal(f.root.find(schema.Segments(path)))
	}
}

// goToError puts the cursor where the JSON stops making sense.
func (f *Form) goToError(r contents) {
	if r.broken != nil {
		f.reveal(r.broken)
	}
	_, err := protocol.Check([]byte(f.box().Value()))
	if syntax, ok := errors.AsType[*protocol.SyntaxError](err); ok {
		f.box().SetCursor(syntax.Offset)
	}
}

// Extent returns which rows the last View had in view, for the scroll mark of the owner's box.
func (f *Form) Extent() views.Extent {
	if f.mode == raw || f.preview != nil {
		return views.Extent{}
	}
	return views.Extent{Top: f.top, Total: len(f.rows) + f.drawn.extra + f.drawn.footer}
}
