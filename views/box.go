package views

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"mcploupe/themes"
)

// Box is a frame around a part of the screen.
type Box struct {
	// Title and Status are styled, safe text for the left and right of the top edge.
	Title, Status string
	Focused       bool
	// Scroll, if the content is longer than the box, is shown on the right edge.
	Scroll Extent
}

// Extent is the part of a longer content that is in view.
type Extent struct{ Top, Total int }

// framed is all that decides how a box's sides and bottom are drawn.
type framed struct {
	theme            themes.Options
	focused, scrolls bool
	content          string
}

var recentFrames recentLayouts[framed]

// Draw frames a body, which is called with the size inside the frame and must fill it.
func (b Box) Draw(theme *Theme, width, height int, body func(width, height int) []string) []string {
	if width < 2 || height < 2 {
		return Fill(theme, nil, width, height)
	}
	// Lip Gloss has no titles or scroll bars, so the top edge is ours, and so is the right one while the content scrolls.
	top, edge := b.rule(theme, theme.Box.TopLeft, theme.Box.TopRight, width), b.edge(theme)
	inner := body(width-2, height-2)
	if width == 2 || height == 2 {
		return Fill(theme, []string{top}, width, height)
	}
	scrolls := b.Scroll.Total > len(inner)
	content := strings.Join(inner, "\n")
	lines := recentFrames.of(framed{theme.Options, b.Focused, scrolls, content}, func() string {
		return lipgloss.NewStyle().Border(theme.Box, false, !scrolls, true, true).BorderForeground(edge.GetForeground()).Render(content)
	})
	if scrolls {
		for row, mark := range append(b.Scroll.bar(theme, len(inner)), theme.Box.BottomRight) {
			lines[row] += edge.Render(mark)
		}
	}
	return append([]string{top}, lines...)
}

// Divider draws the title and status on a line across the inside of a box.
func (b Box) Divider(theme *Theme, width int) string {
	return b.rule(theme, theme.Horizontal, theme.Horizontal, width)
}

func (b Box) edge(theme *Theme) Style {
	if b.Focused {
		return theme.FocusBorder
	}
	return theme.Border
}

func (b Box) rule(theme *Theme, left, right string, width int) string {
	edge, room := b.edge(theme), width-4
	if room < 0 {
		return edge.Render(strings.Repeat(theme.Horizontal, max(width, 0)))
	}
	var title, status string
	if b.Title != "" && room > 3 {
		title = " " + theme.Strong.Under(Clip(theme, b.Title, room-2)) + " "
		room -= Width(title)
	}
	if b.Status != "" && room > 6 {
		status = " " + Clip(theme, b.Status, room-3) + " "
		room -= Width(status)
	}
	return edge.Render(left+theme.Horizontal) + title + edge.Render(strings.Repeat(theme.Horizontal, room)) +
		status + edge.Render(theme.Horizontal+right)
}

// bar returns a cell for each row of a scroll bar, for content that is longer than the rows.
func (e Extent) bar(theme *Theme, rows int) []string {
	size := max(rows*rows/e.Total, 1)
	start := max(min(e.Top*(rows-size)/(e.Total-rows), rows-size), 0)
	cells := slices.Repeat([]string{theme.Box.Right}, rows)
	copy(cells[start:], slices.Repeat([]string{theme.Thumb}, size))
	return cells
}
