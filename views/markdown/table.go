package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"mcploupe/views"
)

// maxTableArea is the most characters, padding included, that are laid out in columns.
const maxTableArea = 256 << 10

// maxRepeatedHeading is the most of a heading that each record repeats, or a long one would multiply the text.
const maxRepeatedHeading = 60

// rewriteTable replaces a table by its drawing, since of all blocks it alone is wrapped by Glamour.
func (d *document) rewriteTable(table *extast.Table, width int) {
	widest := make([]int, len(table.Alignments))
	for _, row := range children(table) {
		for column, cell := range children(row) {
			stored := len(d.source)
			d.rewriteInlines(cell)
			if cell.NextSibling() == nil {
				adopt(cell, d.literal(d.surplus(cell)))
			}
			if row.Kind() == extast.KindTableHeader {
				adopt(cell, adopt(ast.NewEmphasis(2), children(cell)...))
			}
			widest[column] = max(widest[column], len(d.source)-stored)
		}
	}
	area := 0
	for _, cells := range widest {
		area += cells * table.ChildCount()
	}
	drawing := ast.NewTextBlock()
	replace(table, drawing)
	var lines []string
	if area <= maxTableArea {
		lines = d.drawColumns(table, width)
	}
	if lines == nil {
		lines = d.drawRecords(table)
	}
	adopt(drawing, d.literal("\n"+strings.Join(lines, "\n")+"\n"))
}

// surplus returns the cells after a row's last, which the parser drops. They come from an unescaped |, as in string|null.
func (d *document) surplus(last ast.Node) string {
	if last.Lines().Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(d.source[last.Lines().At(0).Stop:], []byte("\n"))
	return string(bytes.TrimRight(rest, " |"))
}

// drawColumns draws a table as wide as its cells, or else wrapped to the width.
// It returns nil where wrapping would cut a heading or break a word.
func (d *document) drawColumns(table *extast.Table, width int) []string {
	natural := d.draw(table, 0)
	if !slices.ContainsFunc(natural, func(line string) bool { return views.Width(line) > width }) {
		return natural
	}
	if width >= minWidth*len(table.Alignments) {
		if wrapped := d.draw(table, width); slices.Equal(d.cellWords(wrapped), d.cellWords(natural)) {
			return wrapped
		}
	}
	return nil
}

// cellWords returns the words of a drawn table in sorted order. A hyphen ends a word, as it may end a line.
func (d *document) cellWords(lines []string) []string {
	separators := " -" + d.theme.Vertical + d.theme.Horizontal + crossing(d.theme)
	words := strings.FieldsFunc(ansi.Strip(strings.Join(lines, " ")), func(char rune) bool { return strings.ContainsRune(separators, char) })
	slices.Sort(words)
	return words
}

// drawRecords draws each row as a list of "heading: value".
func (d *document) drawRecords(table *extast.Table) (lines []string) {
	drawCell := func(cell ast.Node) string {
		return strings.Join(d.draw(adopt(ast.NewTextBlock(), children(cell)...), 0), " ")
	}
	rows := children(table)
	var headings []string
	for _, cell := range children(rows[0]) {
		headings = append(headings, drawCell(cell))
	}
	if len(rows) == 1 {
		return headings
	}
	for i, row := range rows[1:] {
		if i > 0 {
			lines = append(lines, "")
		}
		for column, cell := range children(row) {
			heading := headings[column]
			if i > 0 {
				heading = views.Clip(d.theme, heading, maxRepeatedHeading)
			}
			lines = append(lines, heading+": "+drawCell(cell))
		}
	}
	return lines
}
