package form

import (
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/input"
)

const (
	// gutter holds the pointer and the fold mark.
	gutter = 2
	// noteColumn is where, after the start of the values, problems and descriptions line up.
	noteColumn = 22
	// tallestBox and tallestRaw are the most rows that a field's text and the raw JSON ask for.
	tallestBox, tallestRaw = 6, 30
)

// drawn is where the last View put things, for the mouse and for paging.
type drawn struct {
	width, body, footer, valueColumn int
	// more means that the footer offers the whole description.
	focused, more bool
	// extra counts the current row's lines after its first; the last popup of them are the list.
	extra, popup int
}

// Height returns the rows that the form would like at a width.
func (f *Form) Height(width int) int {
	f.validateIfQuick()
	const ample = 1 << 20
	footer, _ := f.footer(width, ample)
	return f.bodyHeight(width) + len(footer)
}

// bodyHeight returns the rows that the fields or the JSON would like.
func (f *Form) bodyHeight(width int) int {
	switch {
	case f.preview != nil:
		return f.preview.Height(width-1, tallestRaw)
	case f.mode == raw:
		return f.area.Height(width-1, tallestRaw)
	case f.Empty():
		return 1
	}
	box, popup := f.currentHeight(width)
	return len(f.rows) - 1 + box + popup
}

// validateIfQuick covers changes that could start no command, such as SetValue.
func (f *Form) validateIfQuick() {
	if f.validated == f.version || f.validating || f.schemaSize >= quickBytes || f.drawnVersion == f.version {
		return
	}
	f.drawnVersion = f.version
	if r := f.read(); f.quick(r) {
		f.validateNow(r)
	}
}

// View implements views.Widget.
func (f *Form) View(width, height int) []string {
	if width <= 0 || height <= 0 {
		return views.Fill(f.theme, nil, width, height)
	}
	f.validateIfQuick()
	footer, more := f.footer(width, height)
	f.drawn = drawn{width: width, body: height - len(footer), footer: len(footer), valueColumn: f.valueColumn(width), focused: f.focused, more: more}
	var body []string
	switch {
	case f.preview != nil:
		body = f.drawJSON(f.preview, width)
	case f.mode == raw:
		body = f.drawJSON(&f.area, width)
	case f.Empty():
		body = []string{views.Spaces(gutter) + f.theme.Muted.Render("Nothing to fill in.")}
	default:
		body = f.drawRows(width)
	}
	return views.Fill(f.theme, append(views.Fill(f.theme, body, width, f.drawn.body), footer...), width, height)
}

func (f *Form) drawJSON(area *input.Area, width int) []string {
	return views.Indent(area.View(f.theme, width-1, f.drawn.body, f.focused))
}

func (f *Form) valueColumn(width int) int {
	const narrowestLabel, gap = 8, 2
	return gutter + min(max(f.labelWidth, narrowestLabel), width*2/5) + gap
}

// currentHeight returns the lines that the current row's box and list would like.
func (f *Form) currentHeight(width int) (box, popup int) {
	box = 1
	if f.focused && f.current().typed() && f.box() == textBox(&f.area) {
		box = f.area.Height(width-f.valueColumn(width), tallestBox)
	}
	if f.popup != nil {
		popup = f.popup.height()
	}
	return box, popup
}

func (f *Form) drawRows(width int) []string {
	height := f.drawn.body
	box, popup := f.currentHeight(width)
	popup = min(popup, height-1)
	box = min(box, height-popup)
	extra := box - 1 + popup
	f.drawn.extra, f.drawn.popup = extra, popup
	f.top = max(min(f.top, f.cursor, len(f.rows)+extra-height), f.cursor+extra+1-height, 0)

	var lines []string
	for i := f.top; i < len(f.rows) && len(lines) < height; i++ {
		if i == f.cursor && f.focused {
			lines = append(lines, f.drawCurrent(width, box, popup)...)
			continue
		}
		r, room := f.rows[i], width-f.drawn.valueColumn
		lines = append(lines, f.drawLabel(r, false)+f.withNote(r, f.drawValue(r, room, false), room, true))
	}
	return lines
}

func (f *Form) drawCurrent(width, boxHeight, popupHeight int) []string {
	r, theme, room := f.rows[f.cursor], f.theme, width-f.drawn.valueColumn
	var values []string
	switch {
	case f.onName || !r.typed() && f.popup == nil:
		values = []string{f.drawValue(r, room, !f.onName)}
	case !r.typed():
		values = []string{f.popup.filter.View(theme, room, true)}
	case f.masked(r.node):
		f.line.Masked, f.line.Placeholder = true, f.placeholder(r.node)
		values = []string{f.line.View(theme, room, true)}
	default:
		f.area.Placeholder = f.placeholder(r.node)
		values = f.area.View(theme, room, boxHeight, true)
	}
	var lines []string
	for i, value := range values {
		line := views.Spaces(f.drawn.valueColumn) + value
		if i == 0 {
			line = f.drawLabel(r, true) + f.withNote(r, strings.TrimRight(value, " "), room, false)
		}
		line = views.Fit(theme, line, width)
		if theme.Colour {
			line = theme.Selected.Under(line) // without colour it is reverse video, which would hide the cursor
		}
		lines = append(lines, line)
	}
	if popupHeight > 0 {
		const widestPopup = 60
		for _, line := range f.drawPopup(min(room+gutter, widestPopup), popupHeight) {
			lines = append(lines, views.Spaces(f.drawn.valueColumn-gutter)+line)
		}
	}
	return lines
}

func (f *Form) drawnIndent(r row) int { return min(f.indent(r), (f.drawn.valueColumn-1)/2) }

// drawLabel draws everything to the left of the value.
func (f *Form) drawLabel(r row, current bool) string {
	theme, width := f.theme, f.drawn.valueColumn-1
	indent := f.drawnIndent(r)
	mark := " "
	if r.is(schema.Object, schema.Array) && r.presence != null {
		mark = theme.Collapsed
		if r.open {
			mark = theme.Expanded
		}
	}
	lead := " "
	if current {
		lead = theme.Accent.Render(theme.Thumb)
	}
	lead += views.Spaces(indent) + theme.Faint.Render(mark)
	room := width - gutter - indent
	if current && f.onName {
		f.line.Masked, f.line.Placeholder = false, "name"
		return views.Fit(theme, lead+f.line.View(theme, room, true), width) + " "
	}
	var style views.Style
	switch {
	case current:
		style = theme.Title
	case r.is(schema.Never), !r.live(), r.role == item, r.role == slot, r.role == branch:
		style = theme.Muted
	case r.role == entry:
		style = theme.JSONName
	}
	star := ""
	if r.role == property && r.parent != nil && r.field.Required {
		star, room = theme.Warning.Render("*"), room-1
	}
	label := views.Clip(theme, text.Preview(f.label(r), room), room)
	return views.Fit(theme, lead+style.Render(label)+star, width) + " "
}

// withNote follows a value with its problem or, if asked and there is room, its description.
func (f *Form) withNote(r row, value string, room int, describe bool) string {
	const leastDescription = 16
	theme, used := f.theme, views.Width(value)
	column := max(used+2, noteColumn)
	if problem := f.problemOf(r.node); problem != "" {
		note := theme.Failure.Render(theme.Cross + " " + text.Preview(problem, room))
		column = max(min(column, room-views.Width(note)), used+2)
		if column >= room-1 && describe {
			return views.Spread(theme, value, theme.Failure.Render(theme.Cross), room)
		} else if column >= room-1 {
			return value
		}
		return value + views.Spaces(column-used) + views.ClipWords(theme, note, room-column)
	}
	if describe && r.role != item && r.role != branch && room-column >= leastDescription {
		return value + views.Spaces(column-used) + theme.Faint.Render(views.ClipWords(theme, flatten(r.field.Description, room), room-column))
	}
	return value
}

// problemOf returns the problem to show on a node's row. An untouched field shows none until a submit is refused.
func (f *Form) problemOf(n *node) string {
	if len(f.validation.problems) == 0 || !n.live() || !f.attempted && !n.edited && n.kept == nil {
		return ""
	}
	path, ok := n.pointer()
	if !ok || n.is(schema.Union) && n.open && len(n.children) > 0 && !n.children[0].hidden() {
		return ""
	}
	if problem, found := f.validation.at[path]; found {
		return problem.Message
	}
	if problem, found := f.validation.below[path]; found && (!n.open || !n.nests()) {
		problem.Path = strings.TrimPrefix(problem.Path, path)
		return problem.String()
	}
	return ""
}

// placeholder says what an empty field sends.
func (f *Form) placeholder(n *node) string {
	switch {
	case n.presence == null:
		return "null"
	case !n.live():
	case n.presence == set:
		return `""`
	case n.required():
		return n.field.TypeName()
	}
	return "unset"
}

func (f *Form) drawValue(r row, room int, current bool) string {
	theme := f.theme
	switch {
	case r.presence == null:
		return theme.JSONLiteral.Render("null")
	case r.is(schema.Never):
		return theme.Faint.Render("not allowed")
	case r.picked():
		return f.drawOptions(r.node, room, current)
	case r.presence == unset && !r.nests() || r.typed() && r.text == "":
		return theme.Faint.Render(f.placeholder(r.node))
	case r.nests():
		return f.drawCount(r.node, current)
	case f.masked(r.node):
		const dots = 8
		return strings.Repeat(theme.Dot, dots)
	}
	var style views.Style
	switch {
	case !r.live():
		style = theme.Faint
	case r.is(schema.Integer, schema.Number):
		style = theme.JSONNumber
	case r.is(schema.Any):
		style = theme.Code
	}
	return style.Render(views.Clip(theme, text.Preview(r.text, room), room))
}

func (f *Form) drawCount(n *node, current bool) string {
	theme := f.theme
	if n.kept != nil {
		n.build()
	}
	count, thing := 0, "item"
	for _, child := range n.children {
		if child.role == item || child.sent() {
			count++
		}
	}
	if n.is(schema.Object) {
		thing = "member"
	}
	text := theme.Muted.Render(text.Count(count, thing))
	switch {
	case n.presence == unset:
		text = theme.Faint.Render("unset")
	case count == 0:
		text = theme.Faint.Render(string(n.empty()))
	case n.open && n.is(schema.Object) && !n.field.IsMap():
		text = ""
	}
	if current && n.offersAdd() {
		text += "  " + theme.Key.Render("ctrl+n") + theme.Muted.Render(" adds")
	}
	return text
}

// offersAdd reports whether a node is a map or a list, whose row then shows the key that adds to it.
func (n *node) offersAdd() bool {
	return n.field.IsMap() || n.is(schema.Array) && n.field.TupleLength() == 0
}

// mark draws an option's box or button, and the space after it.
func (f *Form) mark(n *node, index int) string {
	theme, chosen := f.theme, n.presence == set && slices.Contains(n.picks, index)
	switch {
	case n.is(schema.Checklist) && chosen:
		return theme.Accent.Render("[x]") + " "
	case n.is(schema.Checklist):
		return theme.Faint.Render("[ ]") + " "
	case chosen:
		return theme.Accent.Render(theme.Dot) + " "
	}
	return theme.Faint.Render(theme.Ring) + " "
}

const (
	// mostInline is the most options that a row shows side by side.
	mostInline = 5
	optionGap  = "  "
)

// inlineOptions draws each of a node's options if there are few, and reports whether they fit side by side.
func (f *Form) inlineOptions(n *node, room int, current bool) (options []string, fit bool) {
	if optionCount(n) > mostInline {
		return nil, false
	}
	for i := range optionCount(n) {
		style := f.theme.Muted
		if current && n.is(schema.Checklist) && i == f.option {
			style = f.theme.Cursor
		} else if n.presence == set && slices.Contains(n.picks, i) && n.live() {
			style = views.Style{}
		}
		options = append(options, f.mark(n, i)+style.Render(text.Preview(optionLabel(n, i), room)))
	}
	return options, views.Width(strings.Join(options, optionGap)) <= room
}

// drawOptions shows a few options side by side, and otherwise those that are chosen.
func (f *Form) drawOptions(n *node, room int, current bool) string {
	theme := f.theme
	if n.is(schema.Union) && n.presence == set {
		n.build()
	}
	options, fit := f.inlineOptions(n, room, current)
	if fit {
		return strings.Join(options, optionGap)
	}
	if options != nil && current && n.is(schema.Checklist) {
		return options[f.option] + theme.Faint.Render(fmt.Sprintf("  %d/%d", f.option+1, len(options)))
	}
	content := theme.Faint.Render("unset")
	if n.presence == set {
		var labels []string
		for _, index := range n.picks[:min(len(n.picks), max(room, 0))] {
			labels = append(labels, optionLabel(n, index))
		}
		content = text.Preview(strings.Join(labels, ", "), room)
		if len(n.picks) == 0 {
			content = theme.Faint.Render("[]")
		}
	}
	return views.Clip(theme, content, room-2) + " " + theme.Faint.Render(theme.Expanded)
}
