package pane

import (
	"strings"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"

	"mcploupe/views"
)

// Field is a row of a table of labels and values.
type Field struct {
	// Label is safe and styled. Value lays the value out in a width; a field with no lines is left out.
	Label string
	Value func(width int) []string
}

// Fields lays out a short table in at most width cells. The labels take what they need, up to a third.
func Fields(theme *views.Theme, fields []Field, width int) []string {
	const gap = 2
	labelWidth := 0
	for _, field := range fields {
		labelWidth = min(max(labelWidth, views.Width(field.Label)), width/3)
	}
	var rows [][]string
	for _, field := range fields {
		if lines := field.Value(max(width-labelWidth-gap, 1)); len(lines) > 0 {
			rows = append(rows, []string{views.Clip(theme, field.Label, labelWidth), strings.Join(lines, "\n")})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	columns := [...]lipgloss.Style{lipgloss.NewStyle().PaddingRight(gap), lipgloss.NewStyle()}
	return strings.Split(table.New().Rows(rows...).StyleFunc(func(_, column int) lipgloss.Style { return columns[column] }).
		BorderTop(false).BorderBottom(false).BorderLeft(false).BorderRight(false).BorderColumn(false).Render(), "\n")
}
