package tui

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

const (
	tabBarRow = 1
	// chromeRows are the header, the tab bar and the footer.
	chromeRows = 3
	// besideFrom is the width from which the traffic strip stands beside the pane, and still leaves a list room for descriptions.
	besideFrom = 250
	// stripFrom is the height that the pane and the strip need to share.
	stripFrom = 17
)

// places are where the parts of the screen were last drawn. A part that is not shown has no size.
type places struct{ pane, strip, saves, dialog views.Rect }

// zoomable is a pane that can ask for the whole screen.
type zoomable interface{ Zoomed() bool }

// sizeAware is a pane that can tell when a size leaves it too little room, and then gets the strip's rows.
type sizeAware interface{ Crowded(width, height int) bool }

func (m *model) wantsStrip() bool { return !m.stripHidden && m.workspace.tab != tabNamed(trafficTab) }

func (m *model) place() places {
	body := views.Rect{Y: tabBarRow + 1, Width: m.width, Height: max(m.height-chromeRows, 0)}
	m.workspace.saves.SetBrief(m.workspace.tab == tabNamed(scenarioTab), m.workspace.tab == tabNamed(branchesTab))
	saves := min(m.workspace.saves.Height(m.width), body.Height*2/5)
	body.Height -= saves
	p := places{pane: body, saves: views.Rect{Y: body.Y + body.Height, Width: m.width, Height: saves}}
	if pane, zooms := m.workspace.pane().(zoomable); !m.wantsStrip() || zooms && pane.Zoomed() {
		return p
	}
	switch {
	case body.Width >= besideFrom:
		p.pane.Width -= body.Width * 2 / 5
		p.strip = views.Rect{X: p.pane.Width, Y: body.Y, Width: body.Width - p.pane.Width, Height: body.Height}
	case body.Height >= stripFrom:
		rest := body.Height - min(body.Height/4, 14)
		if pane, tells := m.workspace.pane().(sizeAware); tells && pane.Crowded(body.Width, rest) {
			return p
		}
		p.pane.Height = rest
		p.strip = views.Rect{Y: body.Y + p.pane.Height, Width: body.Width, Height: body.Height - p.pane.Height}
	}
	return p
}

func (m *model) draw() {
	w := m.workspace
	m.places = m.place()
	body := w.pane().View(m.places.pane.Width, m.places.pane.Height)
	if strip := m.places.strip; strip.X > 0 {
		body = views.Beside(body, w.strip.View(strip.Width, strip.Height))
	} else if strip.Height > 0 {
		body = slices.Concat(body, w.strip.View(strip.Width, strip.Height))
	}
	lines := append([]string{m.header(), m.tabBar()}, body...)
	if saves := m.places.saves; saves.Height > 0 {
		lines = append(lines, w.saves.View(saves.Width, saves.Height)...)
	}
	m.view.Images = views.TakePictures(lines, 0, 0)
	if dialog := m.topDialog(); dialog != nil {
		m.places.dialog = m.overlay(lines, dialog)
	}
	footer := m.footer()
	m.view.Images = views.CutOut(m.view.Images, views.Rect{Y: m.height - len(footer), Width: m.width, Height: len(footer)})
	lines = append(lines[:max(min(len(lines), m.height-len(footer)), 0)], footer...)
	m.view.SetContent(strings.Join(lines[:min(len(lines), m.height)], "\n"))
}

// overlay draws a dialog over the lines, fades all but the header, and returns the dialog's place.
func (m *model) overlay(lines []string, dialog views.Dialog) views.Rect {
	theme, top := m.theme, tabBarRow
	roomX, roomY := max(m.width-2, 0), max(len(lines)-top-2, 0)
	if roomX > 80 {
		roomX -= 4
	}
	width, height := dialog.Size(roomX, roomY)
	at := views.Rect{Width: min(max(width, 0), roomX) + 2, Height: min(max(height, 0), roomY) + 2}
	if at.Width > m.width || top+at.Height > len(lines) {
		return views.Rect{}
	}
	at.X, at.Y = (m.width-at.Width)/2, top+(len(lines)-top-at.Height)*2/5
	box := views.Box{Title: dialog.Title(), Focused: true}.Draw(theme, at.Width, at.Height, dialog.View)
	margin := min(at.X, 1)
	covered := views.Rect{X: at.X - margin, Y: at.Y, Width: at.Width + 2*margin, Height: at.Height}
	m.view.Images = append(views.CutOut(m.view.Images, covered), views.TakePictures(box, at.X, at.Y)...)
	behind := lines[top:]
	for y, line := range behind {
		behind[y] = theme.Border.Render(ansi.Strip(line))
	}
	front := lipgloss.NewStyle().Margin(0, margin).Render(strings.Join(box, "\n"))
	composed := lipgloss.NewCompositor(
		lipgloss.NewLayer(strings.Join(behind, "\n")),
		lipgloss.NewLayer(front).X(at.X-margin).Y(at.Y-top).Z(1),
	)
	copy(behind, views.Fill(theme, strings.Split(composed.Render(), "\n"), m.width, len(behind)))
	return at
}
