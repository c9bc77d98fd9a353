package result

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

var modeNames = [modeCount]string{"rendered", "json", "diff"}

// Frame fills in the status and scroll bar of the box around the viewer: the state of the search, the outcome's size and
// the tabs of the modes, as far as they fit beside its title. Call it after View, with the place where the box is drawn.
func (v *Viewer) Frame(box *views.Box, at views.Rect) {
	// A box's top edge keeps this many cells for itself, of which some follow the status.
	const edgeCells, afterStatus = 9, 3
	theme, status := v.theme, v.Status()
	room, tabs := at.Width-views.Width(box.Title)-edgeCells, v.tabLabels()
	box.Scroll, v.tabPlaces = v.Extent(), nil
	for _, layout := range []struct{ before, gap string }{
		{status + "  ", " " + theme.Vertical + " "},
		{status + " ", theme.Vertical},
	} {
		box.Status = layout.before + strings.Join(tabs, theme.Faint.Render(layout.gap))
		if views.Width(box.Status) > room {
			continue
		}
		x := at.X + at.Width - afterStatus - views.Width(box.Status) + views.Width(layout.before)
		for _, tab := range tabs {
			v.tabPlaces = append(v.tabPlaces, views.Rect{X: x, Y: at.Y, Width: views.Width(tab), Height: 1})
			x += views.Width(tab + layout.gap)
		}
		return
	}
	box.Status = status
}

// Hide forgets where the tabs were, for an owner that may not draw the viewer again.
func (v *Viewer) Hide() { v.tabPlaces = nil }

// tabLabels returns the styled names of the modes, with the current one marked.
func (v *Viewer) tabLabels() []string {
	labels := make([]string, modeCount)
	for i, name := range modeNames {
		switch {
		case mode(i) == v.mode() && v.theme.Colour:
			labels[i] = v.theme.Title.Render(name)
		case mode(i) == v.mode():
			labels[i] = v.theme.Title.Render("[" + name + "]")
		case !v.has(mode(i)):
			labels[i] = v.theme.Faint.Render(name)
		default:
			labels[i] = v.theme.Muted.Render(name)
		}
	}
	return labels
}

// ClickTab switches the mode if a message is a click on its tab. The click is placed as the box was for Frame.
func (v *Viewer) ClickTab(msg tea.Msg) (cmd tea.Cmd, hit bool) {
	if _, clicked := msg.(views.Click); !clicked {
		return nil, false
	}
	for i, place := range v.tabPlaces {
		if _, hit := place.Hit(msg); !hit {
			continue
		}
		if !v.has(mode(i)) {
			return views.Warn("There is no earlier run to compare with"), true
		}
		v.chosen = mode(i)
		return v.start(), true
	}
	return nil, false
}
