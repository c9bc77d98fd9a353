package form

import (
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol/schema"
	"mcploupe/views"
)

// fewRows is the most fields that need no counter.
const fewRows = 4

// footer returns the lines under the fields: what the current one takes, and what stands in the way.
// They take what the fields leave or else at most half of the height, and the alert is the last to go.
// more says that they do not hold all that is said of the field.
func (f *Form) footer(width, height int) (lines []string, more bool) {
	theme, room, spare := f.theme, width-gutter, height-f.bodyHeight(width)
	most := max(height/2, spare)
	alert := views.ClipLines(theme, f.alert(room), room, min(most, alertRows))
	most -= len(alert)
	switch {
	case f.preview != nil:
		lines = []string{f.rule(theme.Muted.Render("preview of what will be sent"), "", width)}
	case f.mode == raw && f.focused:
		line, column := f.area.Position()
		lines = []string{f.rule(views.Join(theme, theme.Muted.Render("raw JSON"), theme.Faint.Render(fmt.Sprintf("line %d, column %d", line, column))), "", width)}
	case f.focused && !f.Empty():
		// Where the fields must scroll, a description gets a quarter, or nothing if a short form has more urgent things to show.
		const short = 12
		share := max(height/4, 1)
		if height < short && (len(alert) > 0 || f.popup != nil) {
			share = 0
		}
		lines, more = f.aboutField(width, min(max(spare-len(alert)-1, share), most-1))
	}
	lines = lines[:min(len(lines), most)]
	return append(lines, views.Lead(views.Spaces(gutter), alert)...), more
}

// aboutField returns a rule with the current field's facts, and up to rows lines of its description.
// Every field gets as many lines, so that moving does not shift the screen.
func (f *Form) aboutField(width, rows int) (lines []string, more bool) {
	theme, n, room := f.theme, f.current(), width-gutter-1
	rows = max(min(rows, descriptionRows, len(wrapDescription(views.Style{}, f.longestDescription, room, descriptionRows))), 0)
	described := wrapDescription(theme.Muted, n.footerText(), room, rows)

	var parts []string
	if problem := f.problemOf(n); problem != "" && f.refused != f.version && len(problem)+min(len(n.text), room)+noteColumn/2 > room-f.labelWidth {
		parts = append(parts, theme.Failure.Render(text.Preview(problem, width))) // It may not have fitted on the row.
	}
	parts = append(parts, theme.Warning.Render(text.Preview(f.completion.note, width)))
	for _, fact := range f.facts(n) {
		parts = append(parts, fact.style.Render(text.Preview(fact.text, width)))
	}
	facts, aside := views.Join(theme, parts...), ""
	if len(f.rows) > fewRows {
		aside = theme.Faint.Render(fmt.Sprintf(" %d/%d ", f.cursor+1, len(f.rows)))
	}
	more = len(described) > rows || views.Width(facts+aside) > room || n.description() != "" && len(n.alternatives()) > 0
	if more {
		aside = " " + theme.Key.Render(descriptionKey) + theme.Muted.Render(" more ") + aside
	}
	described = views.Fill(theme, views.ClipLines(theme, described, room, rows), room, rows)
	return append([]string{f.rule(facts, aside, width)}, views.Lead(views.Spaces(gutter), described)...), more
}

// rule sets styled text at the two ends of a line across the form.
func (f *Form) rule(left, right string, width int) string {
	theme, room := f.theme, width-gutter-views.Width(right)
	left = views.ClipWords(theme, left, room-1) + " "
	return theme.Border.Render(theme.Horizontal) + " " + left +
		theme.Border.Render(strings.Repeat(theme.Horizontal, max(room-views.Width(left), 0))) + right
}

// fact is one thing that a field takes or is. Its text is untrusted.
type fact struct {
	style views.Style
	text  string
}

func (f *Form) facts(n *node) (facts []fact) {
	theme, field := f.theme, n.field
	add := func(style views.Style, content string) {
		if content != "" {
			facts = append(facts, fact{style, content})
		}
	}
	add(theme.Info, field.TypeName())
	if n.asJSON {
		add(theme.Warning, "edited as JSON")
	}
	if n.role == property && n.parent != nil && field.Required {
		add(theme.Muted, "required")
	}
	for _, constraint := range field.Constraints() {
		add(theme.Muted, constraint)
	}
	if field.Default != nil && !f.masked(n) {
		add(theme.Muted, "default "+string(field.Default.Compact()))
	}
	if examples := field.Keyword("examples").List(); len(examples) > 0 {
		add(theme.Muted, "e.g. "+examples[0].Compact().Display())
	}
	if f.options.Titles && field.Title != "" {
		add(theme.Faint, field.Name)
	} else if !strings.EqualFold(strings.ReplaceAll(field.Title, " ", "_"), field.Name) {
		add(theme.Faint, field.Title)
	}
	if n.parent == nil && n.is(schema.Union) {
		add(theme.Warning, "some hosts refuse a union at the root")
	}
	return facts
}

// alertRows is the most that an alert takes.
const alertRows = 2

// alert says why the arguments were not sent, or were not validated.
func (f *Form) alert(width int) []string {
	theme, v := f.theme, f.validation
	wrap := func(style views.Style, content string) []string {
		return views.Wrap(style, text.Preview(content, (alertRows+1)*width), width)
	}
	refused := f.attempted && f.refused == f.version
	switch {
	case f.ignoredInput != "":
		return wrap(theme.Warning, theme.Alert+" "+f.ignoredInput)
	case v.err != nil && refused:
		return wrap(theme.Failure, theme.Cross+" Not sent: "+v.err.Error())
	case v.err != nil && f.mode == raw:
		return wrap(theme.Failure, theme.Cross+" "+v.err.Error())
	case len(v.problems) > 0 && (refused || f.mode == raw || f.preview != nil):
		problem := v.problems[0].String()
		if n := f.current(); n != nil && f.mode == fields {
			if path, _ := n.pointer(); v.at[path].Message != "" {
				problem = v.at[path].String()
			}
		}
		if len(v.problems) > 1 {
			problem += fmt.Sprintf(" (and %d more)", len(v.problems)-1)
		}
		if refused {
			return wrap(theme.Failure, theme.Cross+" Not sent ("+anywayKey+" sends it anyway): "+problem)
		}
		return wrap(theme.Warning, theme.Alert+" "+problem)
	case v.skipped != "" && f.focused:
		return wrap(theme.Warning, theme.Alert+" Not validated: "+v.skipped)
	}
	return nil
}
