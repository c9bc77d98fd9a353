package input

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

// texts runs undo (0) or redo (1) for as long as it can, and returns each text that it led to.
func texts(area *Area, action int) (seen []string) {
	for area.UndoActions(nil)[action].Unavailable == "" {
		area.UndoActions(func() { seen = append(seen, area.Value()) })[action].Run()
	}
	return seen
}

func TestAStepIsAWordAnErasureOrAPaste(t *testing.T) {
	var area Area
	area.SetValue(">")
	for _, msg := range []tea.Msg{
		typed("a"), typed("b"), typed(","), typed(" "), typed("c"), typed("d"), press(tea.KeyBackspace), press(tea.KeyBackspace),
		tea.PasteMsg{Content: "p"}, tea.PasteMsg{Content: "q"}, typed("e"), press(tea.KeyLeft), typed("f"),
	} {
		area.Update(msg)
	}
	area.Replace("edited")
	if got := texts(&area, 0); !slices.Equal(got, []string{">ab, pqfe", ">ab, pqe", ">ab, pq", ">ab, p", ">ab, ", ">ab, cd", ">ab, ", ">"}) {
		t.Errorf("undone through %q", got)
	}
	if got := texts(&area, 1); len(got) != 8 || area.Value() != "edited" {
		t.Errorf("redone through %q", got)
	}
}

func TestTheOldestStepsAreForgotten(t *testing.T) {
	for _, c := range []struct{ size, edits, kept int }{{0, mostSteps + 5, mostSteps}, {mostStepBytes / 3, 4, 2}, {mostStepBytes + 1, 2, 1}} {
		var area Area
		area.SetValue(strings.Repeat("x", c.size))
		for range c.edits {
			area.Insert("y")
		}
		if got := len(texts(&area, 0)); got != c.kept {
			t.Errorf("%d steps are kept of a text of %d bytes, want %d", got, c.size, c.kept)
		}
	}
}
