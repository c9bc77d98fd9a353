package views

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"
)

// Scroll shows a short page that is read but not selected. Long ones need the pager, since a viewport measures every line.
type Scroll struct {
	// Top is the first line in view. It may be set to any number, and is brought within the page when that is drawn.
	Top int

	port  viewport.Model
	lines []string
}

// View draws the lines that are in view.
func (s *Scroll) View(theme *Theme, lines []string, width, height int) []string {
	if resized := width != s.port.Width(); resized || !slices.Equal(lines, s.lines) {
		s.lines = slices.Clone(lines)
		s.port.SetWidth(width)
		s.port.SetContentLines(Fill(theme, lines, width, len(lines)))
	}
	s.port.SetHeight(max(height, 0))
	s.By(0)
	return Fill(theme, strings.Split(s.port.View(), "\n"), width, height)
}

// Extent returns what the last View had in view.
func (s *Scroll) Extent() Extent { return Extent{Top: s.Top, Total: len(s.lines)} }

// By scrolls down, or up for negative rows.
func (s *Scroll) By(rows int) {
	s.port.SetYOffset(s.Top + rows)
	s.Top = s.port.YOffset()
}

// Actions returns the usual motions.
func (s *Scroll) Actions() []Action {
	return Motions(s.port.Height(), len(s.lines), func(rows int) tea.Cmd {
		s.By(rows)
		return nil
	})
}

// Update follows the mouse wheel.
func (s *Scroll) Update(msg tea.Msg) tea.Cmd {
	if wheel, ok := msg.(Wheel); ok {
		s.By(wheel.Rows)
	}
	return nil
}
