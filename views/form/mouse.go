package form

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/schema"
	"mcploupe/views"
)

// click acts on what the last View drew at a place.
func (f *Form) click(at views.Click) tea.Cmd {
	drawn := f.drawn
	if f.Empty() {
		return nil
	}
	if at.Y >= drawn.body {
		if drawn.more {
			return f.showDescription()
		}
		return nil
	}
	// line counts from the first line of the current row, which alone may have several.
	index, line := f.top+at.Y, f.top+at.Y-f.cursor
	if line > 0 {
		index = max(index-drawn.extra, f.cursor)
	}
	switch {
	case index >= len(f.rows):
		return nil
	case index != f.cursor || !drawn.focused:
		f.moveTo(index)
		return f.clickControl(at.X, false)
	case f.popup != nil && line > drawn.extra-drawn.popup:
		return f.clickPopup(line - 1 - (drawn.extra - drawn.popup))
	case f.popup != nil:
		f.closePopup()
		return nil
	}
	return f.clickCurrent(at.X, line)
}

// clickCurrent takes a click on the row that already had the cursor.
func (f *Form) clickCurrent(x, line int) tea.Cmd {
	r := f.rows[f.cursor]
	nameColumn := gutter + f.drawnIndent(r)
	onName := r.role == entry && line == 0 && x >= nameColumn && x < f.drawn.valueColumn
	switch {
	case onName && f.onName:
		f.line.Update(views.Click{X: x - nameColumn})
	case onName:
		f.editName()
	case f.onName:
		f.moveTo(f.cursor)
		return f.clickControl(x, false)
	case r.typed():
		f.box().Update(views.Click{X: x - f.drawn.valueColumn, Y: line})
	default:
		return f.clickControl(x, true)
	}
	return nil
}

// clickControl works the current row's option, list, fold mark or add button at a column. wasCurrent says how the row was drawn.
func (f *Form) clickControl(x int, wasCurrent bool) tea.Cmd {
	r, inValue := f.rows[f.cursor], x-f.drawn.valueColumn
	switch {
	case r.picked() && inValue >= 0:
		return f.clickOption(r.node, inValue, wasCurrent)
	case !r.nests() || r.picked() || r.presence == null:
	case wasCurrent && r.offersAdd() && inValue >= views.Width(f.drawCount(r.node, false)) && inValue < views.Width(f.drawCount(r.node, true)):
		return f.add(r.node, nil)
	case wasCurrent, x == gutter-1+f.drawnIndent(r):
		f.fold(!r.open)
	}
	return nil
}

func (f *Form) clickOption(n *node, x int, wasCurrent bool) tea.Cmd {
	room := f.drawn.width - f.drawn.valueColumn
	options, fit := f.inlineOptions(n, room, false)
	if !fit || n.presence == null {
		switch {
		case x >= views.Width(f.drawValue(f.rows[f.cursor], room, wasCurrent)):
		case wasCurrent && n.is(schema.Checklist) && n.presence != null:
			return f.press()
		default:
			f.openOptions()
		}
		return nil
	}
	for index, option := range options {
		if x >= 0 && x < views.Width(option) {
			f.option = index
			if !n.is(schema.Checklist) && n.presence == set && n.live() && slices.Contains(n.picks, index) {
				return nil
			}
			return f.pick(n, index)
		}
		x -= views.Width(option + optionGap)
	}
	return nil
}

func (f *Form) clickPopup(line int) tea.Cmd {
	if f.popup.top+line >= len(f.popup.shown) {
		return nil
	}
	f.popup.cursor = f.popup.top + line
	if f.current().is(schema.Checklist) {
		return f.toggleShown()
	}
	return f.accept()
}
