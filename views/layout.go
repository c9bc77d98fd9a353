package views

import (
	"strings"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Width returns the cells that styled text takes.
func Width(text string) int {
	// Finding grapheme clusters is most of the cost of a frame, and ASCII that no other character joins needs none.
	var cells, start int
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == ansi.ESC:
			end := styleEnd(text, at)
			if end == 0 {
				return cells + ansi.StringWidth(text[start:])
			}
			cells, start, at = cells+ansi.StringWidth(text[start:at]), end, end-1
		case !printable(text[at]) || at+1 < len(text) && text[at+1] >= utf8.RuneSelf:
		case at == start:
			cells, start = cells+1, at+1
		default:
			cells, start = cells+ansi.StringWidth(text[start:at+1]), at+1
		}
	}
	return cells + ansi.StringWidth(text[start:])
}

func printable(char byte) bool { return char >= ' ' && char <= '~' }

// styleEnd returns the end of the style that an escape begins, or 0 if it begins something else.
func styleEnd(text string, escape int) int {
	if !strings.HasPrefix(text[escape:], "\x1b[") {
		return 0
	}
	at := escape + len("\x1b[")
	for at < len(text) && text[at] >= '0' && text[at] <= ';' {
		at++
	}
	if at == len(text) || text[at] != 'm' {
		return 0
	}
	return at + 1
}

// Spaces returns n spaces, or none for a negative n.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Clip shortens styled text to at most width cells, ending in an ellipsis if it was cut.
func Clip(theme *Theme, text string, width int) string {
	if width <= 0 {
		return ""
	}
	if Width(text) <= width {
		return text
	}
	clipped := ansi.Truncate(text, width, theme.Ellipsis)
	// Truncate counts a keycap emoji as one cell, where it takes two.
	for room := width - 1; room >= 0 && Width(clipped) > width; room-- {
		clipped = ansi.Truncate(text, room, theme.Ellipsis)
	}
	return clipped
}

// Fit clips or pads styled text to exactly width cells.
func Fit(theme *Theme, text string, width int) string {
	has := Width(text)
	if has > width {
		text = Clip(theme, text, width)
		has = Width(text)
	}
	return text + Spaces(width-has)
}

// Spread puts left and right at the two ends of width cells. left gives way first.
func Spread(theme *Theme, left, right string, width int) string {
	room := width - Width(right) - 1
	if right == "" || room < 1 {
		return Fit(theme, left, width)
	}
	return Fit(theme, left, room) + " " + right
}

// Fill returns exactly height lines of exactly width cells.
func Fill(theme *Theme, lines []string, width, height int) []string {
	out := make([]string, max(height, 0))
	blank := Spaces(width)
	for i := range out {
		out[i] = blank
		if i < len(lines) && lines[i] != "" {
			out[i] = Fit(theme, lines[i], width)
		}
	}
	return out
}

// Beside joins columns that are already filled to one height.
func Beside(columns ...[]string) []string {
	var blocks []string
	for _, column := range columns {
		if len(column) > 0 {
			blocks = append(blocks, strings.Join(column, "\n"))
		}
	}
	if blocks == nil {
		return nil
	}
	// Safe text holds no NUL.
	return recentJoins.of(strings.Join(blocks, "\x00"), func() string { return lipgloss.JoinHorizontal(lipgloss.Top, blocks...) })
}

var recentJoins recentLayouts[string]

// Wrap breaks safe, unstyled text into lines of at most width cells, and gives each the style.
func Wrap(style Style, text string, width int) []string {
	// ansi.Wrap overruns the width after an indent or a hyphen.
	width = max(width, 1)
	var lines []string
	add := func(line string) { lines = append(lines, style.Render(strings.TrimRight(line, " "))) }
	for paragraph := range strings.SplitSeq(text, "\n") {
		line, used := "", 0
		for word := range strings.SplitAfterSeq(paragraph, " ") {
			bare := strings.TrimSuffix(word, " ")
			cells := Width(bare)
			if bare != "" && used+cells > width && (cells <= width || used >= width) {
				add(line)
				line, used = "", 0
			}
			if line, used = line+bare, used+cells; bare != "" && used > width {
				pieces := Break(line, width)
				for _, piece := range pieces[:len(pieces)-1] {
					add(piece)
				}
				line = pieces[len(pieces)-1]
				used = Width(line)
			}
			if len(word) > len(bare) {
				line, used = line+" ", used+1
			}
		}
		add(line)
	}
	return lines
}

// Break cuts safe text into lines of at most width cells, at the edge and keeping every space.
func Break(text string, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		start, used := 0, 0
		for at := 0; at < len(line); {
			cluster, cells := ansi.FirstGraphemeCluster(line[at:], ansi.GraphemeWidth)
			if line[at] == ansi.ESC { // a style, which ends in m
				cluster, cells = line[at:at+max(strings.IndexByte(line[at:], 'm'), 0)+1], 0
			}
			if used+cells > width && used > 0 {
				lines, start, used = append(lines, line[start:at]), at, 0
			}
			at, used = at+len(cluster), used+cells
		}
		lines = append(lines, line[start:])
	}
	return lines
}

// Empty fills an area with a centred note that says what would fill it.
func Empty(theme *Theme, note string, width, height int) []string {
	const widest = 60
	wrapped := lipgloss.JoinVertical(lipgloss.Center, Wrap(theme.Muted, note, min(width-2, widest))...)
	return Fill(theme, strings.Split(lipgloss.Place(width, height, lipgloss.Center, lipgloss.Center, wrapped), "\n"), width, height)
}
