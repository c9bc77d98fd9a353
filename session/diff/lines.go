package diff

import (
	"strings"

	"mcploupe/protocol"
)

// contextLines is how many unchanged lines are kept on each side of a change.
const contextLines = 2

// Line is a line of a text's diff.
type Line struct {
	// Kind is Added, Removed, or empty for an unchanged line nearby.
	Kind Kind
	// Number counts from 1, in the earlier text for Removed and otherwise in the later.
	Number int
	Text   string
	// AfterGap is true if unchanged lines before this one were left out.
	AfterGap bool
}

func changedLines(before, after protocol.JSON) []Line {
	if !before.IsString() || !after.IsString() {
		return nil
	}
	old, fresh := strings.Split(before.Text(), "\n"), strings.Split(after.Text(), "\n")
	if len(old) == 1 && len(fresh) == 1 {
		return nil
	}
	var lines []Line
	shown := 0
	add := func(kind Kind, texts []string, from, to int) {
		for i := from; i < to; i++ {
			lines = append(lines, Line{Kind: kind, Number: i + 1, Text: texts[i], AfterGap: kind == "" && i > shown})
			if kind != Removed {
				shown = i + 1
			}
		}
	}
	hunks := Edits(old, fresh)
	for i, edit := range hunks {
		next := len(fresh)
		if i+1 < len(hunks) {
			next = hunks[i+1].ReplStart
		}
		add("", fresh, max(edit.ReplStart-contextLines, shown), edit.ReplStart)
		add(Removed, old, edit.Start, edit.End)
		add(Added, fresh, edit.ReplStart, edit.ReplEnd)
		add("", fresh, edit.ReplEnd, min(edit.ReplEnd+contextLines, next))
	}
	return lines
}
