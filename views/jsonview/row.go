package jsonview

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/pager"
)

// maxIndented is the largest value that is copied with indents, which can multiply its size.
const maxIndented = 16 << 10

// row is a value's own row, its closing bracket, or with inner a row of what an unfolded string holds.
type row struct {
	tree    *Tree
	node    *node
	closing bool
	inner   pager.Row
}

func (r row) Offset() int {
	switch {
	case r.closing:
		return r.node.end - 1
	case r.inner != nil:
		return r.node.at + r.inner.Offset()
	}
	return r.node.start
}

func (r row) Next(l pager.Layout) pager.Row {
	t, n := r.tree, r.node
	switch {
	case r.inner != nil:
		r.inner = r.inner.Next(inside(l, n))
		if r.inner != nil {
			return r
		}
	case r.closing || !t.isOpen(l, n):
	case t.isContainer(n):
		return row{tree: t, node: t.childAt(n, 0)}
	default:
		r.inner = t.content(n).First(inside(l, n))
		return r
	}
	if n.parent == nil {
		return nil
	}
	if next := t.after(n); next != nil {
		return row{tree: t, node: next}
	}
	return row{tree: t, node: n.parent, closing: true}
}

func (r row) Prev(l pager.Layout) pager.Row {
	t, n := r.tree, r.node
	switch {
	case r.inner != nil:
		r.inner = r.inner.Prev(inside(l, n))
		return r
	case r.closing:
		return t.lastRow(l, t.lastChild(n))
	case n.parent == nil:
		return nil
	case n.child == 0:
		return row{tree: t, node: n.parent}
	}
	return t.lastRow(l, t.childAt(n.parent, n.child-1))
}

func (r row) Draw(l pager.Layout) string {
	lead := r.lead(l)
	switch {
	case r.inner != nil:
		return lead + r.inner.Draw(inside(l, r.node))
	case r.closing:
		return lead + l.Theme.Muted.Render(string(r.tree.data[r.node.end-1])) + r.comma(l.Theme)
	}
	return lead + r.drawValue(l, l.Width-views.Width(lead))
}

// lead is what comes before the value on a row: its margin and its name.
func (r row) lead(l pager.Layout) string {
	n, theme := r.node, l.Theme
	margin := views.Spaces(indent(l, n))
	if r.inner != nil {
		return margin + theme.Faint.Render(theme.Vertical) + " "
	}
	if len(margin) < n.depth*2 {
		depth := "depth " + strconv.Itoa(n.depth) + " "
		margin = views.Spaces(len(margin)-len(depth)) + theme.Faint.Render(depth)
	}
	if n.name != nil && !r.closing {
		margin += theme.JSONName.Render(preview(n.name, l.Width)) + theme.Muted.Render(":") + " "
	}
	return margin
}

// Click implements pager.Clickable: a click on a value that can be unfolded unfolds it, or folds it again.
func (r row) Click(l pager.Layout, x int, move func(pager.Row)) tea.Cmd {
	t, n, start := r.tree, r.node, views.Width(r.lead(l))
	if x < start || x >= views.Width(r.Draw(l)) {
		return nil
	}
	if held, ok := r.inner.(pager.Clickable); ok {
		return held.Click(inside(l, n), x-start, func(to pager.Row) { move(row{tree: t, node: n, inner: to}) })
	}
	if r.inner == nil && !r.closing && t.canOpen(l, n) {
		t.chosen[n.at] = !t.isOpen(l, n)
	}
	return nil
}

// comma follows a value as it does in the bytes, so that unfolded text taken from the screen is JSON.
func (r row) comma(theme *views.Theme) string {
	if bytes.HasPrefix(bytes.TrimLeft(r.tree.data[r.node.end:], " \t\r\n"), []byte(",")) {
		return theme.Muted.Render(",")
	}
	return ""
}

func (r row) drawValue(l pager.Layout, room int) string {
	t, n, theme := r.tree, r.node, l.Theme
	value, open := t.value(n), t.isOpen(l, n)
	folded := func(summary string) string { return theme.Accent.Render(theme.Collapsed+" "+summary) + " " }
	switch {
	case t.isContainer(n) && open:
		return theme.Muted.Render(string(value[0]))
	case t.isContainer(n) && isEmpty(value):
		return theme.Muted.Render(string(value[0])+string(value[len(value)-1])) + r.comma(theme)
	case t.isContainer(n):
		unit := "item"
		if value[0] == '{' {
			unit = "key"
		}
		return folded(text.Count(t.lastChild(n).child+1, unit)) + Inline(theme, value, room)
	case !open && t.fits(l, n) && !holdsJSON(value):
		return Inline(theme, value, room) + r.comma(theme)
	}
	summary := text.Size(int64(len(value)))
	size, isBlob := blobSize(value)
	if isBlob {
		summary = "base64, " + text.Size(size)
	} else if holdsJSON(value) {
		summary = "JSON, " + summary
	}
	switch {
	case open:
		return theme.Faint.Render(theme.Expanded + " " + summary)
	case isBlob:
		return folded(summary) + theme.Faint.Render(preview(value[:32], room)+theme.Ellipsis)
	}
	return folded(summary) + Inline(theme, value, room)
}

func (r row) Actions(l pager.Layout, move func(pager.Row)) []views.Action {
	t, n := r.tree, r.node
	copyPath := views.Action{Keys: views.Keys("Y"), Label: "Copy the jq path", Hint: "copy path", Run: func() tea.Cmd {
		return views.Copy("the path", r.path())
	}}
	if held, ok := r.inner.(row); ok && held.node.parent != nil {
		return append([]views.Action{copyPath}, slices.DeleteFunc(
			held.Actions(inside(l, n), func(to pager.Row) { move(row{tree: t, node: n, inner: to}) }),
			func(action views.Action) bool { return action.Label == copyPath.Label })...)
	}
	set := func(target *node, open bool) func() tea.Cmd {
		return views.Do(func() {
			if target != nil && t.canOpen(l, target) {
				t.chosen[target.at] = open
				move(row{tree: t, node: target})
			}
		})
	}
	open, outer := t.isOpen(l, n), n.parent
	toggle := views.Action{Keys: views.Keys("enter", "space"), Label: "Unfold", Run: set(n, !open)}
	if open {
		toggle.Label, toggle.Hint, outer = "Fold", "fold", n
	} else if t.canOpen(l, n) {
		toggle.Hint = "unfold"
	}
	return []views.Action{
		toggle,
		pager.CopyAction("the value", r.copied),
		copyPath,
		{Keys: views.Keys("right", "l"), Label: "Unfold this value", Motion: true, Run: set(n, true)},
		{Keys: views.Keys("left", "h"), Label: "Fold this value or its parent", Motion: true, Run: set(outer, false)},
		{Keys: views.Keys("-"), Label: "Fold everything", Run: views.Do(func() { move(r.reset(1)) })},
		{Keys: views.Keys("+", "="), Label: "Unfold everything", Run: views.Do(func() { move(r.reset(math.MaxInt)) })},
	}
}

// reset unfolds the tree to a depth, and returns the nearest row that is still in view.
func (r row) reset(depth int) pager.Row {
	clear(r.tree.chosen)
	r.tree.openDepth = depth
	n := r.node
	for n.depth > depth {
		n = n.parent
	}
	return row{tree: r.tree, node: n}
}

// copied returns a string's content, or any other value's JSON.
func (r row) copied() []byte {
	switch value := protocol.JSON(r.tree.value(r.node)); {
	case value.IsString():
		return Unquote(value)
	case len(value) <= maxIndented:
		return value.Indent()
	default:
		return value
	}
}

// path returns the jq expression for the row's value.
func (r row) path() string {
	var steps []string
	for n := r.node; n.parent != nil; n = n.parent {
		steps = append(steps, step(n))
	}
	slices.Reverse(steps)
	path := r.tree.Root + strings.Join(steps, "")
	if !strings.HasPrefix(path, ".") {
		path = "." + path
	}
	if held, ok := r.inner.(row); ok {
		return strings.TrimSuffix(path+" | fromjson | "+held.path(), " | .")
	}
	return path
}

func step(n *node) string {
	if n.name == nil {
		return "[" + strconv.Itoa(n.child) + "]"
	}
	return protocol.JSON(n.name).PathStep()
}
