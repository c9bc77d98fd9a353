// Package pager scrolls and searches a document of any size. The document is a
// list of parts whose rows are found by stepping from the cursor, so nothing is
// wrapped, counted or styled beyond what is near the screen.
package pager

import (
	"math"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// Layout is what rows are laid out for. It may differ from one call to the next.
type Layout struct {
	Theme  *views.Theme
	Width  int
	Needle Needle
}

// Indented returns the layout that is left to the right of a margin.
func (l Layout) Indented(cells int) Layout {
	l.Width = max(l.Width-cells, 1)
	return l
}

// Part is a stretch of a document, with at least one row.
type Part interface {
	// Text is what a search reads. It never changes, and is called off the UI loop.
	Text() []byte
	First(l Layout) Row
	Last(l Layout) Row
	// Seek returns the row that shows a byte of Text, unfolding whatever hides it.
	Seek(l Layout, offset int) Row
}

// Row is a line of a Part.
type Row interface {
	// Next and Prev return nil at the ends of the part.
	Next(l Layout) Row
	Prev(l Layout) Row
	Draw(l Layout) string
	// Offset is about where the row starts in its part's Text.
	Offset() int
	// Actions are offered while the cursor is on the row; move puts it on another row of the part.
	Actions(l Layout, move func(Row)) []views.Action
}

// Clickable is a Row that does something when it is clicked, x cells from its start.
type Clickable interface {
	Click(l Layout, x int, move func(Row)) tea.Cmd
}

// place is a row of the document.
type place struct {
	part int
	row  Row
}

// Pager is a views.Widget that shows parts one below the other.
type Pager struct {
	// Marked, if set, says which rows have a dot, in a margin that all rows then have.
	Marked func(part int, row Row) bool

	theme *views.Theme
	parts []Part
	// cursor is drawn on line y; that alone fixes the scroll position.
	cursor           place
	y                int
	width, height    int
	focused, touched bool
	search           search
}

// New returns an empty pager.
func New(theme *views.Theme) *Pager { return &Pager{theme: theme, width: 80, height: 24} }

// Show replaces the document and goes to its start. A search carries over.
func (p *Pager) Show(parts ...Part) tea.Cmd {
	p.parts, p.cursor, p.y, p.touched = parts, place{}, 0, false
	return p.find(p.search.query, false)
}

// SetFocused says whether keys come here, which the cursor shows.
func (p *Pager) SetFocused(focused bool) { p.focused = focused }

// Layout returns the layout of the last View.
func (p *Pager) Layout() Layout {
	return Layout{Theme: p.theme, Width: max(p.width-p.margin(), 1), Needle: p.search.needle}
}

// margin returns the cells before a row: the cursor's, and any for marks.
func (p *Pager) margin() int {
	if p.Marked != nil {
		return 3
	}
	return 1
}

// Current returns the cursor's row and the index of its part. The row is nil in an empty document.
func (p *Pager) Current() (part int, row Row) {
	if p.cursor.row == nil && len(p.parts) > 0 {
		p.cursor.row = p.parts[0].First(p.Layout())
	}
	return p.cursor.part, p.cursor.row
}

// Jump puts the cursor on a row, with some of what precedes it in view.
func (p *Pager) Jump(part int, row Row) {
	p.cursor, p.y, p.touched = place{part, row}, p.height/3, true
}

// step returns the row below, or above for a negative direction.
func (p *Pager) step(from place, direction int) (place, bool) {
	l := p.Layout()
	if direction > 0 {
		if row := from.row.Next(l); row != nil {
			return place{from.part, row}, true
		} else if from.part+1 < len(p.parts) {
			return place{from.part + 1, p.parts[from.part+1].First(l)}, true
		}
	} else if row := from.row.Prev(l); row != nil {
		return place{from.part, row}, true
	} else if from.part > 0 {
		return place{from.part - 1, p.parts[from.part-1].Last(l)}, true
	}
	return from, false
}

// walk returns up to limit rows beyond the cursor, the nearest first.
func (p *Pager) walk(direction, limit int) []place {
	var places []place
	if _, row := p.Current(); row == nil {
		return nil
	}
	for at := p.cursor; len(places) < limit; {
		next, ok := p.step(at, direction)
		if !ok {
			break
		}
		at, places = next, append(places, next)
	}
	return places
}

// move moves the cursor, and returns how far down it went.
func (p *Pager) move(rows int) int {
	direction := 1
	if rows < 0 {
		direction = -1
	}
	places := p.walk(direction, rows*direction)
	if len(places) > 0 {
		p.cursor = places[len(places)-1]
	}
	return len(places) * direction
}

// around settles the scroll position, and returns the rows above and below the cursor, up to extra beyond the screen.
func (p *Pager) around(extra int) (above, below []place) {
	others := max(p.rows()-1, 0)
	above, below = p.walk(-1, others+extra), p.walk(1, others+extra)
	p.y = min(max(p.y, others-len(below), 0), len(above), others)
	return above, below
}

// rows returns the lines left for the document.
func (p *Pager) rows() int {
	if p.search.typing {
		return p.height - 1
	}
	return p.height
}

// Extent returns the part in view: exactly for a short document, and judged by bytes for a long one.
func (p *Pager) Extent() views.Extent {
	const counted, steps = 100, 10_000
	above, below := p.around(counted)
	if reach := max(p.rows()-1, 0) + counted; len(above) < reach && len(below) < reach {
		return views.Extent{Top: len(above) - p.y, Total: len(above) + len(below) + 1}
	}
	if len(above) == p.y {
		return views.Extent{Total: steps}
	}
	if len(below) < p.rows()-p.y {
		return views.Extent{Top: steps, Total: steps}
	}
	var before, total float64
	for i, part := range p.parts {
		if i == p.cursor.part {
			before = total + float64(p.cursor.row.Offset())
		}
		total += float64(len(part.Text()) + 1)
	}
	return views.Extent{Top: int(before / total * steps), Total: steps}
}

// Typing implements views.Widget.
func (p *Pager) Typing() bool { return p.search.typing }

// Actions implements views.Widget.
func (p *Pager) Actions() []views.Action {
	if p.search.typing {
		return p.typingActions()
	}
	_, row := p.Current()
	if row == nil {
		return nil
	}
	const ends = math.MaxInt
	actions := row.Actions(p.Layout(), func(to Row) { p.cursor.row = to })
	return append(append(actions, p.searchActions()...), views.Motions(p.height, ends, func(rows int) tea.Cmd {
		switch last := len(p.parts) - 1; rows {
		case ends:
			p.cursor, p.y = place{last, p.parts[last].Last(p.Layout())}, p.height
		case -ends:
			p.cursor, p.y = place{}, 0
		case 1, -1:
			p.y += p.move(rows)
		default:
			p.move(rows)
		}
		p.touched = true
		return nil
	})...)
}

// Update implements views.Widget.
func (p *Pager) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case views.Wheel:
		p.move(msg.Rows)
	case views.Click:
		if msg.Y >= 0 && msg.Y < p.rows() {
			p.y += p.move(msg.Y - p.y)
		}
		if row, ok := p.cursor.row.(Clickable); ok && p.y == msg.Y && msg.X >= p.margin() {
			return row.Click(p.Layout(), msg.X-p.margin(), func(to Row) { p.cursor.row = to })
		}
	default:
		if p.search.typing && p.search.line.Update(msg) {
			return p.find(p.search.line.Value(), true)
		}
	}
	return nil
}

// View implements views.Widget.
func (p *Pager) View(width, height int) []string {
	p.width, p.height = width, height
	var lines []string
	if _, row := p.Current(); row != nil && width > 0 && p.rows() > 0 {
		above, below := p.around(0)
		for i := p.y - 1; i >= 0; i-- {
			lines = append(lines, p.draw(above[i], false))
		}
		lines = append(lines, p.draw(p.cursor, p.focused || p.touched))
		for _, at := range below[:min(len(below), p.rows()-len(lines))] {
			lines = append(lines, p.draw(at, false))
		}
	}
	lines = views.Fill(p.theme, lines, width, height)
	if p.search.typing && height > 0 {
		lines[height-1] = Bar(p.theme, "/", &p.search.line, p.Status(), width)
	}
	return lines
}

func (p *Pager) draw(at place, current bool) string {
	l := p.Layout()
	margin, drawn := views.Spaces(p.margin()-1), at.row.Draw(l)
	if p.Marked != nil && drawn != "" && p.Marked(at.part, at.row) {
		margin = p.theme.Accent.Render(p.theme.Dot) + " "
	}
	return views.Row(p.theme, margin+l.Needle.mark(p.theme, drawn), p.width, current, p.focused)
}
