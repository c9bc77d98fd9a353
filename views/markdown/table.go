package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"mcploupe/views"
)

// gutter is the cells between two columns.
const gutter = 3

// table wraps the widest columns to fit. Where even that fails, each row becomes a list of "heading: value".
func (r renderer) table(table *extast.Table, width int) []string {
	var rows [][][]span
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var style views.Style
		if len(rows) == 0 {
			style = r.theme.Strong
		}
		cells := make([][]span, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(cells); i, cell = i+1, cell.NextSibling() {
			cells[i] = r.inlines(cell, style, nil)
			if i == len(cells)-1 {
				cells[i] = append(cells[i], span{r.surplus(cell), style})
			}
			natural := 0
			for j, s := range cells[i] {
				cells[i][j].text = strings.ReplaceAll(s.text, `\|`, "|")
				natural += views.Width(cells[i][j].text)
			}
			widths[i] = max(widths[i], min(natural, width), 1)
		}
		rows = append(rows, cells)
	}
	if !shrink(widths, width-gutter*(len(widths)-1)) {
		return records(rows, width)
	}
	var lines []string
	for i, cells := range rows {
		lines = append(lines, r.tableRow(cells, widths, table.Alignments)...)
		if i == 0 {
			rules := make([]string, len(widths))
			for column, cells := range widths {
				rules[column] = strings.Repeat(r.theme.Horizontal, cells)
			}
			lines = append(lines, r.theme.Faint.Render(strings.Join(rules, views.Spaces(gutter))))
		}
	}
	return lines
}

// surplus returns the cells after a row's last, which the parser drops. They come from an unescaped |, as in string|null.
func (r renderer) surplus(last ast.Node) string {
	if last.Lines().Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(r.source[last.Lines().At(0).Stop:], []byte("\n"))
	return string(bytes.TrimRight(rest, " |"))
}

// shrink narrows the widest columns until all fit in room, and reports whether they stay readable.
func shrink(widths []int, room int) bool {
	if room < len(widths) {
		return false
	}
	for _, width := range widths {
		room -= width
	}
	for ; room < 0; room++ {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minWidth {
			return false
		}
		widths[widest]--
	}
	return true
}

func (r renderer) tableRow(cells [][]span, widths []int, alignments []extast.Alignment) []string {
	wrapped, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = wrap(cell, widths[i])
		height = max(height, len(wrapped[i]))
	}
	var columns [][]string
	for i, lines := range wrapped {
		for j, line := range lines {
			switch spare := widths[i] - views.Width(line); alignments[i] {
			case extast.AlignRight:
				lines[j] = views.Spaces(spare) + line
			case extast.AlignCenter:
				lines[j] = views.Spaces(spare/2) + line
			default:
			}
		}
		if i > 0 {
			columns = append(columns, views.Fill(r.theme, nil, gutter, height))
		}
		columns = append(columns, views.Fill(r.theme, lines, widths[i], height))
	}
	return views.Beside(columns...)
}

func records(rows [][][]span, width int) []string {
	var lines []string
	if len(rows) == 1 {
		rows = append(rows, make([][]span, len(rows[0])))
	}
	for _, cells := range rows[1:] {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		for i, cell := range cells {
			lines = append(lines, wrap(slices.Concat(rows[0][i], []span{{text: ": "}}, cell), width)...)
		}
	}
	return lines
}
