package form

import (
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol/schema"
	"mcploupe/views"
)

const (
	// Below roomy lines the footer gives way to the fields.
	roomy = 12
	// descriptionRows is the most that a description gets, and fewRows the most fields that need no counter.
	descriptionRows, fewRows = 2, 4
)

// footer returns the lines under the fields: what the current one takes, and what stands in the way.
// They never take more than half of the height, and the warning is the last to go.
func (f *Form) footer(width, height int) []string {
	room, most := width-gutter, height/2
	alert := f.alert(room)
	alert = alert[:min(len(alert), most)]
	var lines []string
	switch {
	case f.preview != nil:
		lines = []string{f.theme.Muted.Render("preview of what will be sent")}
	case f.mode == raw && f.focused:
		line, column := f.area.Position()
		lines = []string{views.Join(f.theme, f.theme.Muted.Render("raw JSON"), f.theme.Faint.Render(fmt.Sprintf("line %d, column %d", line, column)))}
	case f.focused && !f.Empty():
		rows := min((f.longestDescription+room-1)/max(room, 1), descriptionRows)
		lines = append([]string{f.facts(f.current(), room)}, f.description(f.current(), room, rows)...)
	}
	if cramped := height < roomy && height < len(f.rows)+len(lines)+len(alert); len(lines) > 1 && cramped {
		if len(alert) > 0 || f.popup != nil {
			lines = lines[:1]
		} else {
			lines = append(lines[:1], f.description(f.current(), room, 1)...)
		}
	}
	lines = lines[:min(len(lines), most-len(alert))]
	for i := range lines {
		if i == 0 {
			lines[i] = f.rule(lines[i], width)
		} else {
			lines[i] = views.Spaces(gutter) + lines[i]
		}
	}
	for _, line := range alert {
		lines = append(lines, views.Spaces(gutter)+line)
	}
	return lines
}

// rule sets text in a line across the form, which ends with the cursor's place if not all rows may be in view.
func (f *Form) rule(text string, width int) string {
	theme, place := f.theme, ""
	if f.mode == fields && f.preview == nil && len(f.rows) > fewRows {
		place = theme.Faint.Render(fmt.Sprintf(" %d/%d ", f.cursor+1, len(f.rows)))
	}
	room := width - gutter - views.Width(place)
	text = views.Clip(theme, text, room-1) + " "
	return theme.Border.Render(theme.Horizontal) + " " + text +
		theme.Border.Render(strings.Repeat(theme.Horizontal, max(room-views.Width(text), 0))) + place
}

// facts says what a field takes.
func (f *Form) facts(n *node, width int) string {
	theme, field := f.theme, n.field
	var facts []string
	fact := func(style views.Style, content string) {
		facts = append(facts, style.Render(text.Preview(content, width)))
	}
	if problem := f.problemOf(n); problem != "" && f.refused != f.version && len(problem)+min(len(n.text), width)+noteColumn/2 > width-f.labelWidth {
		fact(theme.Failure, problem) // it may not have fitted on the row
	}
	fact(theme.Warning, f.completion.note)
	fact(theme.Info, field.TypeName())
	if n.foreign {
		fact(theme.Warning, "edited as JSON")
	}
	if n.role == property && n.parent != nil && field.Required {
		fact(theme.Muted, "required")
	}
	for _, constraint := range field.Constraints() {
		fact(theme.Muted, constraint)
	}
	if field.Default != nil && !f.masked(n) {
		fact(theme.Muted, "default "+string(field.Default.Compact()))
	}
	if examples := field.Keyword("examples").List(); len(examples) > 0 {
		fact(theme.Muted, "e.g. "+examples[0].Compact().Display())
	}
	if f.options.Titles && field.Title != "" {
		fact(theme.Faint, field.Name)
	} else if !strings.EqualFold(strings.ReplaceAll(field.Title, " ", "_"), field.Name) {
		fact(theme.Faint, field.Title)
	}
	if n.parent == nil && n.is(schema.Union) {
		fact(theme.Warning, "some hosts refuse a union at the root")
	}
	return views.Join(theme, facts...)
}

// description takes the same rows for every field, so that moving does not shift the screen.
func (f *Form) description(n *node, width, rows int) []string {
	theme := f.theme
	described := views.Wrap(views.Style{}, summary(n.field.Description, (rows+1)*width), width)
	var lines []string
	for i := range max(rows, 0) {
		line := ""
		if i == rows-1 && i < len(described) {
			line = views.Clip(theme, strings.Join(described[i:], " "), width)
		} else if i < len(described) {
			line = described[i]
		}
		lines = append(lines, theme.Muted.Render(line))
	}
	return lines
}

// alert says why the arguments were not sent, or were not validated.
func (f *Form) alert(width int) []string {
	theme, v := f.theme, f.verdict
	wrap := func(style views.Style, content string) []string {
		lines := views.Wrap(style, text.Preview(content, 2*width), width)
		return lines[:min(len(lines), 2)]
	}
	refused := f.attempted && f.refused == f.version
	switch {
	case f.turnedAway != "":
		return wrap(theme.Warning, theme.Alert+" "+f.turnedAway)
	case v.err != nil && refused:
		return wrap(theme.Failure, theme.Cross+" Not sent: "+v.err.Error())
	case v.err != nil && f.mode == raw:
		return wrap(theme.Failure, theme.Cross+" "+v.err.Error())
	case len(v.problems) > 0 && (refused || f.mode == raw || f.preview != nil):
		text := v.problems[0].String()
		if n := f.current(); n != nil && f.mode == fields {
			if path, _ := n.pointer(); v.at[path].Message != "" {
				text = v.at[path].String()
			}
		}
		if len(v.problems) > 1 {
			text += fmt.Sprintf(" (and %d more)", len(v.problems)-1)
		}
		if refused {
			return wrap(theme.Failure, theme.Cross+" Not sent ("+anywayKey+" sends it anyway): "+text)
		}
		return wrap(theme.Warning, theme.Alert+" "+text)
	case v.skipped != "" && f.focused:
		return wrap(theme.Warning, theme.Alert+" Not validated: "+v.skipped)
	}
	return nil
}
