package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/input"
)

// Update implements views.Widget.
func (f *Form) Update(msg tea.Msg) tea.Cmd {
	if f.preview != nil {
		if shown := *f.preview; shown.Update(msg) {
			f.noteIgnored(typed(msg), "the preview is read-only")
			return nil // the preview moves but does not change
		}
		f.preview.Update(msg)
		return nil
	}
	if f.mode == raw {
		return f.edit(msg)
	}
	switch msg := msg.(type) {
	case views.Wheel:
		if f.popup != nil {
			f.popup.move(msg.Rows)
		} else {
			f.moveTo(f.cursor + msg.Rows)
		}
		return nil
	case views.Click:
		return f.click(msg)
	}
	switch n := f.current(); {
	case n == nil:
		return f.typeOnEmpty(typed(msg))
	case f.popup != nil && n.picked():
		return f.filter(msg)
	case f.onName || n.typed():
		return f.edit(msg)
	}
	return f.typeOn(f.current(), msg)
}

// edit gives a message to the box that has the cursor.
func (f *Form) edit(msg tea.Msg) tea.Cmd {
	before := f.snapshot(f.current())
	if key, ok := msg.(tea.KeyPressMsg); ok && key.Code == tea.KeyEnter && f.mode == fields || !f.box().Update(msg) {
		f.history.EndStep()
		return nil
	}
	f.record(before, msg)
	return f.edited()
}

// edited carries the box's text to its node.
func (f *Form) edited() tea.Cmd {
	if f.mode == raw {
		return f.changed()
	}
	n := f.current()
	if f.onName {
		f.rename(n, f.line.Value())
		return f.changed()
	}
	f.write(n, f.box().Value())
	return tea.Batch(f.changed(), f.suggest(completionPause))
}

// rename gives an entry the field that its new name calls for, unless what it holds is unfinished.
func (f *Form) rename(n *node, name string) {
	var r contents
	n.name = name
	if field := n.parent.field.Extra(name); field.Kind == n.field.Kind && !n.picked() {
		n.field = field
	} else if value := r.read(n); r.err == nil {
		n.field = field
		n.load(value)
		if !n.edited && n.rank == 0 {
			n.blank()
			n.seed()
		}
		n.unfold()
	}
	n.given = true
	n.touchAbove()
}

func (f *Form) breakLine() tea.Cmd {
	f.remember(f.current())
	f.box().Insert("\n")
	return f.edited()
}

// pick chooses or toggles an option, as a step of undo.
func (f *Form) pick(n *node, index int) tea.Cmd {
	f.remember(n)
	n.pick(index)
	return f.changed()
}

func (f *Form) togglesInPlace(n *node) bool {
	return n.is(schema.Boolean) || n.is(schema.Checklist) && len(n.field.Options) <= mostInline
}

// press is the space bar on a row that has no box.
func (f *Form) press() tea.Cmd {
	switch n := f.current(); {
	case n.is(schema.Boolean):
		return f.step(1)
	case f.togglesInPlace(n):
		return f.pick(n, f.option)
	case n.picked():
		f.openOptions()
	default:
		f.fold(!n.open)
	}
	return nil
}

// step goes to a neighbouring option, choosing it unless several can be chosen.
func (f *Form) step(by int) tea.Cmd {
	n := f.current()
	count := optionCount(n)
	if n.is(schema.Checklist) {
		if !f.togglesInPlace(n) {
			f.openOptions()
		}
		f.option = (f.option + by + count) % count
		return nil
	}
	next := 0
	if len(n.picks) > 0 && (n.presence == set || n.open) {
		next = n.picks[0] + by
	} else if by < 0 {
		next = by
	}
	return f.pick(n, (next+count)%count)
}

func (f *Form) fold(open bool) {
	if n := f.current(); open {
		n.unfold()
	} else {
		n.open = false
	}
	// Unfolding can seed defaults.
	f.version++
	f.arrange()
}

// container returns the nearest array or map that the cursor is in, and its child
// that holds the cursor; or else the nearest object.
func (f *Form) container() (container, after *node) {
	var object, child *node
	n := f.current()
	if n == nil {
		n = f.root
	} else if n.is(schema.Union) && n.built && n.presence != null {
		n = n.children[0]
	}
	for ; n != nil; n, child = n.parent, n {
		if n.is(schema.Array) || n.is(schema.Object) && n.field.IsMap() {
			return n, child
		}
		if object == nil && n.is(schema.Object) {
			object = n
		}
	}
	return object, nil
}

func (f *Form) add(container, after *node) tea.Cmd {
	f.remember(container)
	child := container.addChild(after)
	f.reveal(child)
	if child.role == entry {
		f.editName()
	} else {
		f.moveTo(f.firstStop(f.cursor))
	}
	return f.changed()
}

func (f *Form) remove() tea.Cmd {
	n := f.current()
	f.remember(n)
	siblings := n.parent.children
	last := siblings[len(siblings)-1] == n
	n.remove()
	if last {
		f.moveTo(f.cursor - 1)
	}
	return f.changed()
}

// replace gives the current field a whole new value, or unsets it.
func (f *Form) replace(value protocol.JSON) tea.Cmd {
	n := f.current()
	f.remember(n)
	n.load(value)
	n.round = f.round
	n.touch(value != nil)
	n.kept = value
	if value.Exists() {
		n.unfold()
	}
	f.moveTo(f.cursor)
	return f.changed()
}

// nextBlank returns the way of saying nothing that follows a node's value: empty, null, or nil for unset. A nullable field takes null first.
func (n *node) nextBlank() protocol.JSON {
	blanks := []protocol.JSON{n.empty(), protocol.Null()}
	if n.field.Nullable {
		slices.Reverse(blanks)
	}
	blanks = slices.DeleteFunc(blanks, func(value protocol.JSON) bool { return value == nil })
	value := string(new(contents).read(n))
	at := slices.IndexFunc(blanks, func(blank protocol.JSON) bool { return string(blank) == value })
	return append(blanks, nil)[at+1]
}

func (f *Form) openEditor() tea.Cmd {
	if n := f.current(); f.mode == fields && n != nil && n.is(schema.Text, schema.Any) && !f.onName && !f.masked(n) {
		extension := ".txt"
		if n.is(schema.Any) {
			extension = ".json"
		}
		return input.Edit(n.text, extension, func(text string) tea.Cmd { return f.takeText(n, text) })
	}
	text, err := f.rawText()
	if err != nil {
		return f.refuse()
	}
	return input.Edit(text, ".json", func(text string) tea.Cmd {
		f.remember(f.root)
		f.load(protocol.JSON(strings.TrimSpace(text)), f.round)
		return f.validateSoon()
	})
}

// takeText puts what the editor saved in a field.
func (f *Form) takeText(n *node, text string) tea.Cmd {
	if text == n.text {
		return nil
	}
	f.remember(n)
	f.write(n, text)
	f.moveTo(f.cursor)
	return f.changed()
}
