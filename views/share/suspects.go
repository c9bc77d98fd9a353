package share

import (
	"strconv"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// mostListed is how many suspects have a key of their own. Masking one moves the next up.
const mostListed = 9

// suspectLines lists what is left in the report and looks random, from a row on and in at most a third of the dialog.
func (d *Dialog) suspectLines(row, width, height int) []string {
	t, suspects := d.theme, d.draft.suspects
	d.listed = min(len(suspects), mostListed, max(height/3-2, 1))
	if d.listed == 0 {
		return nil
	}
	lines := []string{t.Muted.Render(" Left  ") + t.Warning.Render(views.Clip(t, "These look random. A number masks one.", width-7))}
	for i, suspect := range suspects[:d.listed] {
		d.targets = append(d.targets, target{views.Rect{Y: row + len(lines), Width: width, Height: 1}, func() tea.Cmd { return d.mask(suspect.Text) }})
		value := views.Clip(t, suspect.Text, max(width*3/5, 1))
		lines = append(lines, views.Clip(t, "     "+t.Strong.Render(strconv.Itoa(i+1))+" "+value+"  "+t.Muted.Render(text.Safe(suspect.Place())), width))
	}
	if rest := d.draft.tally.Beyond(d.listed); rest != "" {
		lines = append(lines, "       "+t.Muted.Render(rest))
	}
	return lines
}

func (d *Dialog) suspectActions() (actions []views.Action) {
	if d.draft == nil || d.draft.err != nil {
		return nil
	}
	const longestLabel = 24
	for i, suspect := range d.draft.suspects[:min(d.listed, len(d.draft.suspects))] {
		actions = append(actions, views.Action{
			Keys: views.Keys(strconv.Itoa(i + 1)), Label: "Mask " + views.Clip(d.theme, suspect.Text, longestLabel),
			Run: func() tea.Cmd { return d.mask(suspect.Text) },
		})
	}
	return actions
}
