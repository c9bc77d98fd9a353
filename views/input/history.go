package input

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// A history forgets its oldest steps past either limit, but always keeps the latest.
const mostSteps, mostStepBytes = 1000, 64 << 20

// editKind is how an edit was made, which decides whether it joins the step before.
type editKind int

const (
	wholeEdit editKind = iota // a step of its own
	wordTyped
	gapTyped // anything between words
	erased
)

func kindOf(msg tea.Msg) editKind {
	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case !isKey:
	case strings.ContainsFunc(key.Text, inWord):
		return wordTyped
	case key.Text != "":
		return gapTyped
	case key.Mod == 0 && (key.Code == tea.KeyBackspace || key.Code == tea.KeyDelete):
		return erased
	}
	return wholeEdit
}

// History holds the states that undo and redo go to. A step is a typed word with
// what follows it, a run of erased characters, or any other one change.
type History[State any] struct {
	past, future []step[State]
	// last is the edit that the next may join.
	last editKind
}

type step[State any] struct {
	state State
	bytes int
}

// Record takes the state before a change, and the bytes of text in it. cause is the key that made the change, or nil.
func (h *History[State]) Record(before State, bytes int, cause tea.Msg) {
	kind, last := kindOf(cause), h.last
	h.future, h.last = nil, kind
	if kind != wholeEdit && kind == last || kind == gapTyped && last == wordTyped {
		return
	}
	h.past = append(h.past, step[State]{before, bytes})
	first := len(h.past) - 1
	for ; first > 0 && len(h.past)-first < mostSteps && bytes+h.past[first-1].bytes <= mostStepBytes; first-- {
		bytes += h.past[first-1].bytes
	}
	clear(h.past[:first])
	h.past = h.past[first:]
}

// EndStep makes the next change start a step, as after a move of the cursor.
func (h *History[State]) EndStep() { h.last = wholeEdit }

// Actions returns undo and redo. swap puts a state in place and returns the one that it replaced; then follows it.
func (h *History[State]) Actions(swap func(State) State, then func() tea.Cmd) []views.Action {
	action := func(verb string, from, to *[]step[State], keys ...string) views.Action {
		return views.Action{
			Keys: views.Keys(keys...), Label: verb + " a change", Unavailable: views.Unless(len(*from) > 0, "Nothing to "+strings.ToLower(verb)),
			Run: func() tea.Cmd {
				taken := (*from)[len(*from)-1]
				*from, h.last = (*from)[:len(*from)-1], wholeEdit
				*to = append(*to, step[State]{swap(taken.state), taken.bytes})
				return then()
			},
		}
	}
	undo, redo := action("Undo", &h.past, &h.future, "ctrl+z"), action("Redo", &h.future, &h.past, "alt+z", "ctrl+shift+z")
	if len(h.future) > 0 {
		redo.Hint = "redo"
	}
	return []views.Action{undo, redo}
}
