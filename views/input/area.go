package input

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

const (
	// wrapSpan bounds the work of wrapping: a longer line also breaks at each multiple of it.
	wrapSpan = 4096
	// These are the size assumed until the first View.
	unmeasuredWidth, unmeasuredHeight = 80, 10
)

// Area is a text box of several lines, with soft wrap. The zero value is ready to use.
type Area struct {
	buffer
	// Placeholder is shown while there is no text.
	Placeholder string

	top           int // an offset within the first row in view
	width, height int
	// goal is the column that vertical moves aim for while the cursor is still at goalFor.
	goal, goalFor int
}

// row is the text of one line of the screen. The last row of a line includes
// the line feed or, at the end of the text, one offset past it.
type row struct{ start, end int }

// Update takes a key, a paste, a Click or a Wheel, and reports whether the text changed.
func (a *Area) Update(msg tea.Msg) (changed bool) {
	a.assumeSize()
	switch msg := msg.(type) {
	case views.Wheel:
		a.Move(msg.Rows)
	case views.Click:
		rows := a.rowsFrom(a.top, max(msg.Y, 0)+1)
		a.SetCursor(a.offsetIn(rows[len(rows)-1], msg.X))
	case tea.KeyPressMsg:
		switch msg.String() {
		case "enter", "ctrl+j", "shift+enter", "alt+enter":
			a.Insert("\n")
			return true
		case "up":
			a.Move(-1)
		case "down":
			a.Move(1)
		case "pgup":
			a.Move(-max(a.height-1, 1))
		case "pgdown":
			a.Move(max(a.height-1, 1))
		}
	}
	return a.edit(msg, true)
}

// BreakAction is the keys that break a line where enter has another use.
func BreakAction(run func() tea.Cmd) views.Action {
	return views.Action{Keys: views.Keys("ctrl+j", "shift+enter", "alt+enter"), Label: "Break the line", Hint: "new line", Run: run}
}

func (a *Area) assumeSize() {
	if a.width == 0 {
		a.width, a.height = unmeasuredWidth, unmeasuredHeight
	}
}

// Move moves the cursor down by rows of the screen, or up if negative, and reports whether it could.
func (a *Area) Move(rows int) bool {
	a.assumeSize()
	from := a.rowsFrom(a.cursor, 1)[0]
	if a.goalFor != a.cursor+1 {
		a.goal = 0
		for at := from.start; at < a.cursor; at = next(a.text, at) {
			a.goal += a.cellAt(at).width
		}
	}
	reach := a.rowsFrom(a.rowsBack(a.cursor, -rows), max(rows, 0)+1)
	to := reach[len(reach)-1]
	if to == from {
		return false
	}
	a.SetCursor(a.offsetIn(to, a.goal))
	a.goalFor = a.cursor + 1
	return true
}

// Position returns the cursor's line and column, from 1.
func (a *Area) Position() (line, column int) {
	before := a.text[:a.cursor]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

// Height returns the rows that the text takes at a width, up to limit.
func (a *Area) Height(width, limit int) int {
	measured := Area{buffer: a.buffer, width: width}
	return len(measured.rowsFrom(0, limit))
}

// View draws exactly height lines of exactly width cells: around the cursor if
// focused, and otherwise where it was left.
func (a *Area) View(theme *views.Theme, width, height int, focused bool) []string {
	if width <= 0 || height <= 0 {
		return views.Fill(theme, nil, width, height)
	}
	a.width, a.height = width, height
	if a.text == "" {
		return views.Fill(theme, []string{placeholder(theme, a.Placeholder, width, focused)}, width, height)
	}
	a.top = min(a.top, a.rowsBack(len(a.text), height-1))
	if focused {
		a.top = max(min(a.top, a.cursor), a.rowsBack(a.cursor, height-1))
	}
	var lines []string
	for _, row := range a.rowsFrom(a.top, height) {
		var line strings.Builder
		for at := row.start; at < row.end; {
			cell := a.cellAt(at)
			line.WriteString(cell.draw(theme, focused && at <= a.cursor && a.cursor < cell.end, focused && a.selected))
			at = cell.end
		}
		lines = append(lines, line.String())
	}
	return views.Fill(theme, lines, width, height)
}

func (a *Area) cellAt(at int) cell {
	if at < len(a.text) {
		switch a.text[at] {
		case '\n':
			return cell{shown: " ", width: 1, end: at + 1}
		case '\t':
			return cell{shown: "    ", width: 4, end: at + 1}
		}
	}
	return cellAt(a.text, at)
}

func (a *Area) offsetIn(row row, column int) int {
	at := row.start
	for {
		cell := a.cellAt(at)
		column -= cell.width
		if column < 0 || cell.end >= row.end {
			return at
		}
		at = cell.end
	}
}

// rowsFrom returns up to count rows, at least one, from the row that holds an offset.
func (a *Area) rowsFrom(offset, count int) []row {
	offset = min(offset, len(a.text))
	var rows []row
	for at := a.spanStart(offset); at <= len(a.text) && len(rows) < max(count, 1); {
		end := a.rowEnd(at)
		if end > offset {
			rows = append(rows, row{at, end})
		}
		at = end
	}
	return rows
}

// rowsBack returns the start of the row that is count rows above the one that holds an offset.
func (a *Area) rowsBack(offset, count int) int {
	for count = max(count, 0); ; {
		var starts []int
		for at := a.spanStart(offset); at <= offset; at = a.rowEnd(at) {
			starts = append(starts, at)
		}
		if count < len(starts) || starts[0] == 0 {
			return starts[max(len(starts)-1-count, 0)]
		}
		offset, count = starts[0]-1, count-len(starts)
	}
}

// spanStart returns the nearest offset at or before the given one where a row is sure to start.
func (a *Area) spanStart(offset int) int {
	for at := offset; at > 0; at-- {
		if a.breaksAt(at) {
			return at
		}
	}
	return 0
}

func (a *Area) breaksAt(at int) bool {
	if a.text[at-1] == '\n' {
		return true
	}
	if at%wrapSpan >= utf8.UTFMax || at < wrapSpan || at == len(a.text) {
		return false
	}
	multiple := at - at%wrapSpan
	first := multiple
	for first < at && !utf8.RuneStart(a.text[first]) {
		first++
	}
	return first == at && (utf8.RuneStart(a.text[at]) || at == multiple+utf8.UTFMax-1) &&
		strings.IndexByte(a.text[multiple-wrapSpan:multiple], '\n') < 0
}

// rowEnd returns where the row that starts at an offset ends: after a space if it can.
func (a *Area) rowEnd(start int) int {
	afterSpace := 0
	for at, used := start, 0; ; {
		cell := a.cellAt(at)
		used += cell.width
		if used > a.width && at > start {
			if afterSpace > 0 {
				return afterSpace
			}
			return at
		}
		if cell.end > len(a.text) {
			return cell.end
		}
		for inside := at + 1; inside <= cell.end; inside++ {
			if a.breaksAt(inside) {
				return inside
			}
		}
		if a.text[at] == ' ' && at > start && a.text[at-1] != ' ' {
			afterSpace = cell.end
		}
		at = cell.end
	}
}
