package form

import (
	"maps"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
)

// snapshot is what undo and redo go to. A change alters one node and those above it, and
// replaces rather than alters what is below, so only those nodes are copied.
type snapshot struct {
	nodes  map[*node]node
	hidden map[string]protocol.JSON
	mode   mode
	// current is the row's node, and rawText the raw JSON if that is shown.
	current *node
	onName  bool
	rawText string
	// caret is the cursor's offset in its box, or -1 if the text is selected.
	caret int
}

// snapshot returns the form's state as far as a change to a node can alter it.
func (f *Form) snapshot(n *node) snapshot {
	s := snapshot{nodes: map[*node]node{}, hidden: maps.Clone(f.hidden), mode: f.mode, current: f.current(), onName: f.onName, caret: f.box().Cursor()}
	for ; n != nil; n = n.parent {
		s.nodes[n] = *n
	}
	if f.mode == raw {
		s.rawText = f.area.Value()
	} else if f.box().Selected() {
		s.caret = -1
	}
	return s
}

// remember starts a step of undo, before a change to a node.
func (f *Form) remember(n *node) { f.record(f.snapshot(n), nil) }

func (f *Form) record(before snapshot, cause tea.Msg) {
	bytes := len(before.rawText)
	for _, n := range before.nodes {
		bytes += len(n.text) + len(n.kept)
	}
	f.history.Record(before, bytes, cause)
}

// swap goes to a snapshot, and returns the one that leads back.
func (f *Form) swap(to snapshot) snapshot {
	back := f.snapshot(nil)
	for n, saved := range to.nodes {
		back.nodes[n], *n = *n, saved
	}
	f.hidden, f.mode, f.preview = to.hidden, fields, nil
	f.dismissPopup()
	if to.current != nil {
		f.reveal(to.current)
	} else {
		f.arrange()
	}
	f.moveTo(f.cursor)
	if to.mode == raw {
		f.showRaw(to.rawText)
	} else if to.onName {
		f.editName()
	}
	if to.caret >= 0 {
		f.box().SetCursor(to.caret)
	}
	return back
}

func (f *Form) reset() tea.Cmd {
	f.SetValue(nil)
	return tea.Batch(f.validateSoon(), views.Say("Reset to the defaults; ctrl+z undoes it"))
}
