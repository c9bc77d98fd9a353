package views

import "mcploupe/themes"

// Lead puts a styled lead before the first of some lines, and indents the others as far.
func Lead(lead string, lines []string) []string {
	out, indent := make([]string, len(lines)), Spaces(Width(lead))
	for i, line := range lines {
		out[i], lead = lead+line, indent
	}
	return out
}

// Indent gives lines the margin of one cell that text has inside a box.
func Indent(lines []string) []string { return Lead(" ", lines) }

// Buttons lays styled labels out in as few lines as hold them, and returns the place of each.
func Buttons(labels []string, width int) (lines []string, places []Rect) {
	lines = []string{""}
	for i, label := range labels {
		if i > 0 && Width(lines[len(lines)-1]+label)+1 > width {
			lines = append(lines, "")
		}
		last := len(lines) - 1
		places = append(places, Rect{X: Width(lines[last]) + 1, Y: last, Width: Width(label), Height: 1})
		lines[last] += " " + label
	}
	return lines, places
}

// Memo keeps lines that are slow to draw, for as long as the width and the theme stay the same.
type Memo struct{ kept *drawing }

type drawing struct {
	theme themes.Options
	width int
	lines []string
}

// Lines returns the kept lines, or else those that draw returns.
func (m *Memo) Lines(theme *Theme, width int, draw func() []string) []string {
	if m.kept == nil || m.kept.width != width || m.kept.theme != theme.Options {
		m.kept = &drawing{theme.Options, width, draw()}
	}
	return m.kept.lines
}

// Forget drops the lines, for when their content has changed.
func (m *Memo) Forget() { m.kept = nil }
