package views

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"mcploupe/themes"
)

// WrapStyled is Wrap for text that has styles of its own.
func WrapStyled(styled string, width int) []string { return Restyle(Wrap(Style{}, styled, width)) }

// Restyle mends lines that were cut from styled text: a style ends with its line, and is taken up on the next.
func Restyle(lines []string) []string {
	var out strings.Builder
	writer := lipgloss.NewWrapWriter(&out)
	// A Builder never fails.
	_, _ = io.WriteString(writer, strings.Join(lines, "\n"))
	_ = writer.Close()
	return strings.Split(out.String(), "\n")
}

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
	// complete is false if the lines wait for a Deferred job. They are then kept only until more than so many jobs have ended.
	complete bool
	jobs     int64
}

// Lines returns the kept lines, or else those that draw returns.
func (m *Memo) Lines(theme *Theme, width int, draw func() []string) []string {
	kept, jobs := m.kept, deferred.jobsEnded.Load()
	switch {
	case kept == nil || kept.width != width || kept.theme != theme.Options || !kept.complete && kept.jobs != jobs:
		kept = &drawing{theme: theme.Options, width: width, jobs: jobs}
		kept.complete = Complete(func() { kept.lines = draw() })
		m.kept = kept
	case !kept.complete:
		deferred.misses.Add(1)
	}
	return kept.lines
}

// Complete reports whether the kept lines wait for no job.
func (m *Memo) Complete() bool { return m.kept != nil && m.kept.complete }

// Forget drops the lines, for when their content has changed.
func (m *Memo) Forget() { m.kept = nil }
