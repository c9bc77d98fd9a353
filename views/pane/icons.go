package pane

import (
	"cmp"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
)

// maxIcons is how many icons of one owner are listed.
const maxIcons = 16

// IconBadge is one cell that stands for an owner's icons, none of which is ever fetched. It is a warning if any may not be loaded.
func IconBadge(theme *views.Theme, icons []protocol.Icon) string {
	switch {
	case len(icons) == 0:
		return theme.Faint.Render(theme.Bullet)
	case slices.ContainsFunc(icons, func(icon protocol.Icon) bool { return !icon.Safe() }):
		return theme.Warning.Render("!")
	}
	return theme.Muted.Render(theme.Icon)
}

// IconLines describes each icon: its source, type, sizes and theme. Of a data URI only the size is worth reading.
func IconLines(theme *views.Theme, icons []protocol.Icon, width int) []string {
	var lines []string
	for i, icon := range icons[:min(len(icons), maxIcons)] {
		badge := IconBadge(theme, icons[i:i+1]) + theme.Muted.Render(" icon ")
		indent := views.Spaces(views.Width(badge))
		source := text.Preview(cmp.Or(icon.Source, "no source"), width)
		if icon.Safe() && strings.HasPrefix(icon.Source, "data:") {
			source = theme.Muted.Render("data: " + text.Size(int64(len(icon.Source))))
		}
		facts := views.Join(theme, Muted(theme, cmp.Or(icon.MIMEType, icon.Format()), width), Muted(theme, strings.Join(icon.Sizes, " "), width), Muted(theme, icon.Theme, width))
		if all := badge + views.Join(theme, source, facts); views.Width(all) <= width || facts == "" {
			lines = append(lines, views.Clip(theme, all, width))
		} else {
			lines = append(lines, views.Clip(theme, badge+source, width), views.Clip(theme, indent+facts, width))
		}
		if !icon.Safe() {
			lines = append(lines, Hang(theme.Warning, indent, "Neither https nor data:image/, so a host must not load it.", width)...)
		}
	}
	if len(icons) > maxIcons {
		lines = append(lines, theme.Muted.Render("and "+text.Count(len(icons)-maxIcons, "more icon")))
	}
	return lines
}
