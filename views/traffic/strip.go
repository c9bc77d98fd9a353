package traffic

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/pane"
)

// Strip returns the view of the pane's newest rows that stays beside the other
// panes. Refresh only whichever of the two is in view.
func (p *Pane) Strip() pane.Pane { return strip{p} }

type strip struct{ p *Pane }

func (s strip) Actions() []views.Action { return nil }
func (s strip) Typing() bool            { return false }
func (s strip) Ticking() bool           { return s.p.ticking }
func (s strip) Refresh() tea.Cmd        { return s.p.refresh(true) }

// Update opens the pane on a row that is clicked.
func (s strip) Update(msg tea.Msg) tea.Cmd {
	click, isClick := msg.(views.Click)
	newest := s.p.newest(s.p.stripHeight)
	if !isClick || click.Y < 1 || click.Y > len(newest) {
		return nil
	}
	return views.Send(pane.ShowFrame{Seq: newest[click.Y-1]})
}

func (s strip) View(width, height int) []string {
	p := s.p
	p.ticking, p.stripHeight = false, max(height-2, 0)
	return views.Box{Title: p.title(), Status: p.matches()}.Draw(p.theme, width, height, func(width, height int) []string {
		if len(p.rows.seqs) == 0 {
			return views.Empty(p.theme, p.emptyNote(), width, height)
		}
		return views.Fill(p.theme, views.Indent(p.drawRows(p.newest(height), width-2)), width, height)
	})
}
