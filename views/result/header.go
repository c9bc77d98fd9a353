package result

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

var modeNames = [modeCount]string{"rendered", "json", "diff"}

// tab is the place of a clickable name, and the mode that it leads to.
type tab struct {
	place views.Rect
	mode  mode
}

// Frame fills in the status and scroll bar of the box around the viewer: its Status and the tabs of the modes.
// Where the tabs do not fit beside the title, the current one stands alone and leads to the next.
// Call it after View, with the place where the box is drawn.
func (v *Viewer) Frame(box *views.Box, at views.Rect) {
	// A box's top edge keeps this many cells for itself, of which some follow the status.
	const edgeCells, afterStatus = 9, 3
	theme, status, labels := v.theme, v.Status(), v.tabLabels()
	room, all := at.Width-views.Width(box.Title)-edgeCells, []mode{rendered, asJSON, asDiff}
	box.Scroll, v.tabs = v.Extent(), nil
	for _, layout := range []struct {
		before, gap string
		labels      []string
		modes       []mode
	}{
		{status + "  ", " " + theme.Vertical + " ", labels, all},
		{status + " ", theme.Vertical, labels, all},
		{status + "  ", "", []string{labels[v.mode()]}, []mode{v.nextMode()}},
	} {
		box.Status = layout.before + strings.Join(layout.labels, theme.Faint.Render(layout.gap))
		if views.Width(box.Status) > room {
			continue
		}
		x := at.X + at.Width - afterStatus - views.Width(box.Status) + views.Width(layout.before)
		for i, label := range layout.labels {
			v.tabs = append(v.tabs, tab{views.Rect{X: x, Y: at.Y, Width: views.Width(label), Height: 1}, layout.modes[i]})
			x += views.Width(label + layout.gap)
		}
		return
	}
	box.Status = status
}

// Hide forgets where the tabs were, for an owner that may not draw the viewer again.
func (v *Viewer) Hide() { v.tabs = nil }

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
	for _, tab := range v.tabs {
		if _, hit := tab.place.Hit(msg); !hit {
			continue
		}
		if !v.has(tab.mode) {
			return views.Warn("There is no earlier run to compare with"), true
		}
		return v.choose(tab.mode), true
	}
	return nil, false
}
