// Package server is the Server pane: who the server is, how it was reached, what
// each side declared, and what happened if it failed.
package server

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/pane"
)

// twoColumnsFrom is the width from which our side of the session has a box of its own.
const twoColumnsFrom = 120

// Pane is a pane.Pane.
type Pane struct {
	ws    *pane.Workspace
	theme *views.Theme

	scroll       views.Scroll
	instructions prose
	description  prose
	// failed is the connection whose failure was last scrolled into view.
	failed uint32
	// typedRoot is what was last typed when asked for a root.
	typedRoot string
}

// New returns the Server pane.
func New(ws *pane.Workspace) pane.Pane { return &Pane{ws: ws, theme: ws.Theme} }

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	if conn := p.ws.State.Current(); conn != nil && conn.Exit != nil && conn.Number != p.failed {
		p.failed, p.scroll.Top = conn.Number, 0
	}
	return nil
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool { return false }

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return false }

// Update implements views.Widget.
func (p *Pane) Update(msg tea.Msg) tea.Cmd { return p.scroll.Update(msg) }

// View implements views.Widget.
func (p *Pane) View(width, height int) []string {
	theme, conn := p.theme, p.ws.State.Current()
	if conn == nil {
		return views.Box{Title: "Server", Focused: true}.Draw(theme, width, height, func(width, height int) []string {
			return views.Empty(theme, "The server's details appear here once it has been started.", width, height)
		})
	}
	ownWidth := 0
	if width >= twoColumnsFrom {
		ownWidth = width * 2 / 5
	}
	theirs := p.newSheet("Server", width-ownWidth)
	p.writeFailure(theirs, conn)
	p.writeIdentity(theirs, conn)
	p.writeConnection(theirs, conn)
	p.writeOffer(theirs, conn)
	if ownWidth == 0 {
		p.writeClient(theirs, conn)
		return p.draw(height, theirs)
	}
	ours := p.newSheet("This session", ownWidth)
	p.writeClient(ours, conn)
	return p.draw(height, theirs, ours)
}

// draw puts sheets side by side in boxes that scroll as one, each stopping at its own end.
func (p *Pane) draw(height int, sheets ...*sheet) []string {
	rows := max(height-2, 0)
	longest := slices.MaxFunc(sheets, func(a, b *sheet) int { return len(a.lines) - len(b.lines) })
	p.scroll.View(p.theme, longest.lines, 0, rows)
	var boxes [][]string
	for _, s := range sheets {
		top := max(min(p.scroll.Top, len(s.lines)-rows), 0)
		box := views.Box{Title: s.title, Focused: true, Scroll: views.Extent{Top: top, Total: len(s.lines)}}
		boxes = append(boxes, box.Draw(p.theme, s.width+frameWidth, height, func(width, height int) []string {
			return views.Fill(p.theme, views.Indent(s.lines[top:min(top+height, len(s.lines))]), width, height)
		}))
	}
	return views.Beside(boxes...)
}
