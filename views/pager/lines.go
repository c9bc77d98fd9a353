package pager

import (
	"math"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

// Lines is a Part short enough to be drawn whole, which happens when it first comes near the screen.
type Lines struct {
	// Source is what a search reads.
	Source []byte
	// Whole, if set, is what the copy key takes.
	Whole []byte
	// Render returns safe, styled lines.
	Render func(theme *views.Theme, width int) []string
	// Click, if set, runs when the text is clicked.
	Click func() tea.Cmd

	drawn views.Memo
}

// Text implements Part.
func (p *Lines) Text() []byte { return p.Source }

// First implements Part.
func (p *Lines) First(l Layout) Row { return p.row(l, 0) }

// Last implements Part.
func (p *Lines) Last(Layout) Row { return linesRow{part: p, index: math.MaxInt, offset: len(p.Source)} }

// Seek implements Part.
func (p *Lines) Seek(l Layout, offset int) Row {
	return linesRow{part: p, offset: offset, sought: &l.Needle}
}

// lineOf finds the line of a match. Drawing moves text, so it looks for the one with as many before it as in the source.
func (p *Lines) lineOf(lines []string, needle Needle, offset int) int {
	before := needle.count(p.Source[:offset])
	for i, line := range lines {
		before -= needle.count([]byte(ansi.Strip(line)))
		if before < 0 {
			return i
		}
	}
	return len(lines) * offset / (len(p.Source) + 1)
}

func (p *Lines) lines(l Layout) []string {
	return p.drawn.Lines(l.Theme, l.Width, func() []string {
		if lines := p.Render(l.Theme, l.Width); len(lines) > 0 {
			return lines
		}
		return []string{""}
	})
}

func (p *Lines) row(l Layout, index int) Row {
	count := len(p.lines(l))
	if index < 0 || index >= count {
		return nil
	}
	return linesRow{part: p, index: index, offset: len(p.Source) * index / count}
}

type linesRow struct {
	part          *Lines
	index, offset int
	// sought, if set, puts the row on its match at offset, wherever that is drawn.
	sought *Needle
}

// lineIn allows for the part having been drawn anew since the row was made.
func (r linesRow) lineIn(lines []string) int {
	if r.sought != nil {
		return r.part.lineOf(lines, *r.sought, r.offset)
	}
	return min(r.index, len(lines)-1)
}

func (r linesRow) Offset() int       { return r.offset }
func (r linesRow) Next(l Layout) Row { return r.part.row(l, r.lineIn(r.part.lines(l))+1) }
func (r linesRow) Prev(l Layout) Row { return r.part.row(l, r.lineIn(r.part.lines(l))-1) }

func (r linesRow) Draw(l Layout) string {
	lines := r.part.lines(l)
	return lines[r.lineIn(lines)]
}

func (r linesRow) Actions(Layout, func(Row)) []views.Action {
	if r.part.Whole == nil {
		return nil
	}
	return []views.Action{CopyAction("the text", func() []byte { return r.part.Whole })}
}

func (r linesRow) Click(l Layout, x int, _ func(Row)) tea.Cmd {
	if r.part.Click == nil || x >= views.Width(r.Draw(l)) {
		return nil
	}
	return r.part.Click()
}

// CopyAction is the copy key for something of any size. what names it, as in "the value".
func CopyAction(what string, content func() []byte) views.Action {
	return views.Action{
		Keys: views.Keys("y"), Label: "Copy " + what, Hint: "copy " + strings.TrimPrefix(what, "the "),
		Run: func() tea.Cmd { return Copy(what, content()) },
	}
}

// Copy is views.Copy for something of any size.
func Copy(what string, content []byte) tea.Cmd {
	if len(content) > maxCopy {
		return views.Warn(text.Size(int64(len(content))) + " is too much for a terminal's clipboard: copy a part of it, or save it to a file")
	}
	return views.Copy(what, string(content))
}

// Head draws the first rows of parts, and reports whether there are more.
func Head(l Layout, limit int, parts ...Part) (lines []string, more bool) {
	for _, part := range parts {
		for row := part.First(l); row != nil; row = row.Next(l) {
			if len(lines) >= limit {
				return lines, true
			}
			lines = append(lines, views.Clip(l.Theme, row.Draw(l), l.Width))
		}
	}
	return lines, false
}

// Redraw forgets what Render returned, for when it would now return something else.
func (p *Lines) Redraw() { p.drawn.Forget() }
