package result

import (
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/diff"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// The diff mode shows this much of each value and changed line; the json mode has the rest.
const (
	valueLines    = 12
	valueBytes    = 64 << 10
	linesPerPart  = 64
	leadingCommon = 24
)

func diffParts(before, after protocol.JSON) []pager.Part {
	changes := diff.Compare(before, after)
	if len(changes) == 0 {
		return []pager.Part{noticePart(good, "The same as the run before")}
	}
	return append([]pager.Part{noticePart(neutral, text.Count(len(changes), "change")+" since the run before")}, ChangeParts(changes)...)
}

// ChangeParts shows each change under its path.
func ChangeParts(changes []diff.Change) (parts []pager.Part) {
	for i := range changes {
		change := &changes[i]
		source := []byte(change.Path)
		if change.Lines == nil {
			source = slices.Concat(source, []byte(" "), change.Before, []byte(" "), change.After)
		}
		whole := change.After
		if whole == nil {
			whole = change.Before
		}
		parts = append(parts, &pager.Lines{Source: source, Whole: whole, Render: func(theme *views.Theme, width int) []string {
			return drawChange(theme, change, width)
		}})
		for lines := range slices.Chunk(change.Lines, linesPerPart) {
			var text []byte
			for _, line := range lines {
				text = append(append(text, line.Text...), '\n')
			}
			parts = append(parts, &pager.Lines{Source: text, Whole: whole, Render: func(theme *views.Theme, width int) []string {
				return drawLines(theme, lines, width)
			}})
		}
	}
	return parts
}

// ChangeLines draws changes compactly, for a place other than the viewer, in about limit lines.
func ChangeLines(theme *views.Theme, changes []diff.Change, width, limit int) []string {
	var lines []string
	for i := range changes {
		if len(lines) >= limit {
			return append(lines, theme.Faint.Render(theme.Ellipsis+" and "+text.Count(len(changes)-i, "more change")))
		}
		lines = append(lines, drawChange(theme, &changes[i], width)[1:]...)
		lines = append(lines, drawLines(theme, changes[i].Lines[:min(len(changes[i].Lines), limit)], width)...)
	}
	return lines
}

func sign(theme *views.Theme, kind diff.Kind) (views.Style, string) {
	switch kind {
	case diff.Added:
		return theme.Success, kind.Sign()
	case diff.Removed:
		return theme.Failure, kind.Sign()
	default:
		return theme.Muted, kind.Sign()
	}
}

func drawChange(theme *views.Theme, change *diff.Change, width int) []string {
	lines := append([]string{""}, views.Wrap(theme.Strong, text.Preview(change.Path, width), width)...)
	if change.Lines != nil {
		return lines
	}
	// Long strings start just before they differ.
	same := 0
	for same < min(len(change.Before), len(change.After)) && change.Before[same] == change.After[same] {
		same++
	}
	side := func(kind diff.Kind, value protocol.JSON) {
		style, mark := sign(theme, kind)
		var drawn []string
		switch {
		case value == nil:
		case value.IsObject() || value.IsArray():
			drawn = []string{jsonview.Inline(theme, value, width-2)}
			if len(value) <= valueBytes {
				drawn = jsonview.Highlight(theme, value, width-2, valueLines)
			}
		case same > 2*width+leadingCommon:
			drawn = excerpt(theme, style, theme.Ellipsis+strings.ToValidUTF8(string(value[same-leadingCommon:min(len(value), same+valueBytes)]), ""), width-2)
		default:
			drawn = excerpt(theme, style, string(value[:min(len(value), valueBytes)]), width-2)
		}
		for _, line := range drawn {
			lines = append(lines, style.Render(mark)+line)
		}
	}
	side(diff.Removed, change.Before)
	side(diff.Added, change.After)
	return lines
}

func drawLines(theme *views.Theme, changed []diff.Line, width int) []string {
	var lines []string
	for _, line := range changed {
		if line.AfterGap {
			lines = append(lines, theme.Faint.Render("     "+theme.Ellipsis))
		}
		style, mark := sign(theme, line.Kind)
		number := fmt.Sprintf("%4d ", line.Number)
		for _, text := range excerpt(theme, style, line.Text, width-len(mark+number)) {
			lines = append(lines, style.Render(mark)+theme.Faint.Render(number)+text)
			number = views.Spaces(len(number))
		}
	}
	return lines
}

// excerpt wraps the start of an untrusted line.
func excerpt(theme *views.Theme, style views.Style, content string, width int) []string {
	lines := views.Wrap(style, text.Preview(content, max(width, 1)*(valueLines+1)), width)
	if len(lines) > valueLines {
		return append(lines[:valueLines], theme.Faint.Render(theme.Ellipsis))
	}
	return lines
}
