package input

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// Line is a one-line text box. The zero value is ready to use. Line breaks and
// other control characters stay in the value and are shown as escapes.
type Line struct {
	buffer
	// Placeholder is shown while there is no text.
	Placeholder string
	// Masked draws a dot for each character.
	Masked bool

	left int // the offset of the first character in view
}

// Update takes a key, a paste or a Click, and reports whether the text changed.
func (l *Line) Update(msg tea.Msg) (changed bool) {
	if click, ok := msg.(views.Click); ok {
		l.SetCursor(l.left)
		for x := 0; l.cursor < len(l.text); l.cursor = next(l.text, l.cursor) {
			x += l.cellAt(l.cursor, "").width
			if x > click.X {
				break
			}
		}
		return false
	}
	return l.edit(msg, false)
}

// View draws exactly width cells: around the cursor if focused, and otherwise the start of the text.
func (l *Line) View(theme *views.Theme, width int, focused bool) string {
	if l.text == "" {
		return placeholder(theme, l.Placeholder, width, focused)
	}
	at := 0
	if focused {
		l.scroll(width)
		at = l.left
	}
	var out strings.Builder
	for used := 0; used <= width && (at < len(l.text) || focused && at == l.cursor); {
		cell := l.cellAt(at, theme.Dot)
		used += cell.width
		if used > width && focused && at > l.cursor {
			break
		}
		out.WriteString(cell.draw(theme, focused && at <= l.cursor && l.cursor < cell.end, focused && l.selected))
		at = cell.end
	}
	return views.Fit(theme, out.String(), width)
}

func (l *Line) cellAt(at int, mask string) cell {
	if l.Masked && at < len(l.text) {
		return cell{shown: mask, width: 1, end: next(l.text, at)}
	}
	return cellAt(l.text, at)
}

// scroll moves the view as little as shows the cursor and leaves no room unused.
func (l *Line) scroll(width int) {
	l.left = min(l.left, l.cursor, l.firstFitting(len(l.text), width))
	l.left = runeStart(l.text, max(l.left, l.firstFitting(l.cursor, width)))
}

// firstFitting returns the earliest offset from which the cell at last is in view.
func (l *Line) firstFitting(last, width int) int {
	for width -= l.cellAt(last, "").width; last > 0; {
		before := previous(l.text, last)
		width -= l.cellAt(before, "").width
		if width < 0 {
			break
		}
		last = before
	}
	return last
}
