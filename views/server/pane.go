// Package server is the Server pane: who the server is, how it was reached, what
// each side declared, and what happened if it failed.
package server

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// twoColumnsFrom is the width from which our side of the session has a box of its own.
const twoColumnsFrom = 120

// restartKey is the root model's key for starting the server again.
const restartKey = "R"

// Pane is a pane.Pane.
type Pane struct {
	ws    *pane.Workspace
	theme *views.Theme

	scroll       views.Scroll
	instructions prose
	description  prose
	causes       pane.Causes
	// hints are where the keys that the pages offer were last drawn.
	hints map[views.Rect]string
	// failed is the connection whose failure was last scrolled into view.
	failed uint32
	// typedRoot is what was last typed when asked for a root.
	typedRoot string
}

// New returns the Server pane.
func New(ws *pane.Workspace) pane.Pane { return &Pane{ws: ws, theme: ws.Theme} }

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	conn := p.ws.State.Current()
	if conn == nil || conn.Exit == nil {
		return p.causes.Follow(p.ws, session.Span{})
	}
	if conn.Number != p.failed {
		p.failed, p.scroll.Top = conn.Number, 0
	}
	return p.causes.Follow(p.ws, p.ws.State.ConnectionSpan(conn))
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool { return false }

// Crowded reports whether a height is too little for what a server wrote before it failed.
func (p *Pane) Crowded(_, height int) bool {
	const enough = 20
	conn := p.ws.State.Current()
	if conn == nil || height >= enough {
		return false
	}
	cause, _ := conn.Failure()
	return cause != "" && p.causes.HasLines()
}

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return false }

// Update implements views.Widget.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	for place, key := range p.hints {
		switch {
		case !pane.Clicked(place, msg):
		case key == restartKey:
			return views.Send(tea.KeyPressMsg{Code: 'R', Text: restartKey})
		default:
			return pane.Press(p.Actions(), key)
		}
	}
	return p.scroll.Update(msg)
}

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
	theirs := p.newPage("Server", width-ownWidth)
	p.writeFailure(theirs, conn, height-2)
	p.writeIdentity(theirs, conn)
	p.writeConnection(theirs, conn)
	p.writeOffer(theirs, conn)
	if ownWidth == 0 {
		p.writeClient(theirs, conn)
		return p.draw(height, theirs)
	}
	ours := p.newPage("This session", ownWidth)
	p.writeClient(ours, conn)
	return p.draw(height, theirs, ours)
}

// draw puts pages side by side in boxes that scroll as one, each stopping at its own end.
func (p *Pane) draw(height int, pages ...*page) []string {
	rows := max(height-2, 0)
	longest := slices.MaxFunc(pages, func(a, b *page) int { return len(a.lines) - len(b.lines) })
	p.scroll.View(p.theme, longest.lines, 0, rows)
	var boxes [][]string
	p.hints = map[views.Rect]string{}
	left := 0
	for _, s := range pages {
		top := max(min(p.scroll.Top, len(s.lines)-rows), 0)
		for line, key := range s.hints {
			if line >= top && line < top+rows {
				p.hints[views.Rect{X: left + frameWidth/2, Y: line - top + 1, Width: min(views.Width(s.lines[line]), s.width), Height: 1}] = key
			}
		}
		left += s.width + frameWidth
		box := views.Box{Title: s.title, Focused: true, Scroll: views.Extent{Top: top, Total: len(s.lines)}}
		boxes = append(boxes, box.Draw(p.theme, s.width+frameWidth, height, func(width, height int) []string {
			return views.Fill(p.theme, views.Indent(s.lines[top:min(top+height, len(s.lines))]), width, height)
		}))
	}
	return views.Beside(boxes...)
}
