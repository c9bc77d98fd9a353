package console

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"

	"mcploupe/internal/text"
	"mcploupe/themes"
	"mcploupe/views"
)

const (
	// mostBoxedRows bounds a table with borders and styled cells, which takes several times as long to draw as plain columns.
	mostBoxedRows = 200
	// leastOfLast is how much of the last column is shown, however little room the others leave.
	leastOfLast = 24
	// widestColumn keeps one long cell from widening a plain column for all rows.
	widestColumn = 48
)

// Column is a heading, and the style of each cell below it. A nil Style is plain.
type Column struct {
	Heading string
	Style   func(cell string) themes.Style
}

// Styled returns a column whose cells all have one style.
func Styled(heading string, style themes.Style) Column {
	return Column{heading, func(string) themes.Style { return style }}
}

// Table prints rows of untrusted cells. A pipe gets them between tabs, with no headings.
// A terminal gets them aligned, and only the last column is ever cut to fit.
func (c *Console) Table(columns []Column, rows [][]string) error {
	for _, row := range rows {
		for i := range row {
			row[i] = text.Safe(row[i])
		}
	}
	if !c.Terminal || len(rows) == 0 {
		var out strings.Builder
		for _, row := range rows {
			out.WriteString(strings.Join(row, "\t") + "\n")
		}
		return c.PrintRaw([]byte(out.String()))
	}
	if last := len(columns) - 1; !slices.ContainsFunc(rows, func(row []string) bool { return row[last] != "" }) {
		// The column before it stays whole, since it is not the one that was meant to be cut.
		return c.PrintStyled(newGrid(c.Theme(), columns[:last], rows).draw(c.Width(), false))
	}
	return c.PrintStyled(newGrid(c.Theme(), columns, rows).draw(c.Width(), true))
}

// grid is a table's safe cells, with the headings as its first row.
type grid struct {
	theme   *themes.Theme
	columns []Column
	rows    [][]string
}

func newGrid(theme *themes.Theme, columns []Column, rows [][]string) grid {
	g := grid{theme: theme, columns: columns, rows: [][]string{nil}}
	for _, column := range columns {
		g.rows[0] = append(g.rows[0], column.Heading)
	}
	for _, row := range rows {
		g.rows = append(g.rows, row[:len(columns)])
	}
	return g
}

func (g grid) style(row, column int) themes.Style {
	switch style := g.columns[column].Style; {
	case row == 0:
		return g.theme.Title
	case style != nil:
		return style(g.rows[row][column])
	}
	return themes.Style{}
}

// draw boxes the table if it is short and fits the screen. cutLast allows the last column to be cut.
func (g grid) draw(screen int, cutLast bool) string {
	const cellFrame = len("|  ")
	widths := make([]int, len(g.columns))
	last, room := len(widths)-1, screen-1
	for i := range widths {
		if i < last || !cutLast {
			for _, row := range g.rows {
				widths[i] = max(widths[i], views.Width(row[i]))
			}
		}
		room -= widths[i] + cellFrame
	}
	if len(g.rows) > mostBoxedRows || room < 0 || cutLast && room < leastOfLast {
		return g.plain(widths, screen, cutLast)
	}
	for _, row := range g.rows {
		if cutLast {
			row[last] = views.ClipWords(g.theme, row[last], room)
		}
	}
	border := lipgloss.RoundedBorder()
	if g.theme.ASCII {
		border = lipgloss.ASCIIBorder()
	}
	return table.New().Border(border).BorderStyle(g.theme.Border.Style).Headers(g.rows[0]...).Rows(g.rows[1:]...).
		StyleFunc(func(row, column int) lipgloss.Style { return g.style(row-table.HeaderRow, column).Padding(0, 1) }).
		String() + "\n"
}

func (g grid) render(row, column int, cell string) string {
	if row > 0 && len(g.rows) > mostBoxedRows {
		return cell
	}
	return g.style(row, column).Render(cell)
}

func (g grid) plain(widths []int, screen int, cutLast bool) string {
	var out strings.Builder
	for r, row := range g.rows {
		used, last := 0, len(row)-1
		for i, cell := range row[:last] {
			width := views.Width(cell)
			gap := max(min(widths[i], widestColumn)-width, 0) + 2
			out.WriteString(g.render(r, i, cell) + strings.Repeat(" ", gap))
			used += width + gap
		}
		cell := row[last]
		if cutLast && screen > 0 {
			cell = views.Clip(g.theme, cell, max(screen-used, leastOfLast))
		}
		out.WriteString(g.render(r, last, cell) + "\n")
	}
	return out.String()
}
