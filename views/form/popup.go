package form

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/input"
)

const (
	popupRows       = 6
	completionPause = 120 * time.Millisecond
)

// popup is a list under the current row: its options, or the server's suggestions.
type popup struct {
	labels []string
	// keys are what the filter searches, and shown are the indexes that pass it.
	keys   []string
	shown  []int
	filter input.Field
	// cursor indexes shown. It is -1 until a suggestion is highlighted, so that enter still submits.
	cursor, top int
	// used means that an option has been toggled since the filter last changed.
	used bool
}

func (p *popup) move(rows int) { p.cursor = max(min(p.cursor+rows, len(p.shown)-1), 0) }

// narrow keeps the options that contain the filter's text, with exact and leading matches first.
func (p *popup) narrow() {
	query := strings.ToLower(strings.TrimSpace(p.filter.Value()))
	var exact, leading, others []int
	for i, key := range p.keys {
		switch {
		case query != "" && strings.Contains(key, "\n"+query+"\n"):
			exact = append(exact, i)
		case strings.Contains(key, "\n"+query):
			leading = append(leading, i)
		case strings.Contains(key, query):
			others = append(others, i)
		}
	}
	p.shown, p.cursor = slices.Concat(exact, leading, others), 0
}

func optionCount(n *node) int {
	if n.is(schema.Union) {
		return len(n.field.Branches())
	}
	return len(n.field.Options)
}

func optionLabel(n *node, index int) string {
	if n.is(schema.Union) {
		return n.field.Branches()[index].Label()
	}
	return n.field.Options[index].Label
}

func (f *Form) openOptions() {
	n := f.current()
	p := &popup{filter: input.Field{Placeholder: "type to filter"}}
	for i := range optionCount(n) {
		label, value := optionLabel(n, i), ""
		if !n.is(schema.Union) {
			value = n.field.Options[i].Value.Display()
		}
		p.labels, p.keys = append(p.labels, label), append(p.keys, strings.ToLower("\n"+label+"\n"+value+"\n"))
	}
	p.narrow()
	if len(n.picks) > 0 {
		p.cursor = n.picks[0]
	}
	f.popup = p
}

// closePopup closes the list. A search that led to no choice is typed text without effect.
func (f *Form) closePopup() {
	if p := f.popup; p != nil && !p.used {
		f.noteIgnored(p.filter.Value(), "no option was chosen")
	}
	f.dismissPopup()
}

// dismissPopup closes the list without a warning about its filter.
func (f *Form) dismissPopup() {
	f.popup = nil
	f.completion.abandon()
}

func (f *Form) filter(msg tea.Msg) tea.Cmd {
	if typed(msg) == " " && f.current().is(schema.Checklist) {
		return f.toggleShown()
	}
	if f.popup.filter.Update(msg) {
		f.popup.used = false
		f.popup.narrow()
	}
	return nil
}

func (f *Form) popupActions() []views.Action {
	p, n := f.popup, f.current()
	var actions []views.Action
	switch {
	case n.is(schema.Checklist):
		actions = []views.Action{action("Toggle", "toggle", f.toggleShown, "space"), action("Finish choosing", "done", f.accept, "enter", "tab")}
	case p.cursor < 0:
		actions = []views.Action{action("Take the first suggestion", "complete", f.accept, "tab")}
	default:
		actions = []views.Action{action("Choose", "choose", f.accept, "enter", "tab")}
	}
	return append(actions,
		action("Close the list", "close", views.Do(f.dismissPopup), "esc"),
		views.Motion("Up", func() { p.move(-1) }, "up"), views.Motion("Down", func() { p.move(1) }, "down"),
		views.Motion("Page up", func() { p.move(-popupRows) }, "pgup"), views.Motion("Page down", func() { p.move(popupRows) }, "pgdown"))
}

func (f *Form) toggleShown() tea.Cmd {
	p := f.popup
	if len(p.shown) == 0 {
		return nil
	}
	p.used = true
	return f.pick(f.current(), p.shown[p.cursor])
}

// accept takes the highlighted line and closes the list.
func (f *Form) accept() tea.Cmd {
	p, n := f.popup, f.current()
	if len(p.shown) == 0 {
		return views.Warn("No option matches; esc closes the list")
	}
	index := p.shown[max(p.cursor, 0)]
	f.dismissPopup()
	switch {
	case n.typed():
		f.remember(n)
		f.box().SetValue(p.labels[index])
		f.write(n, p.labels[index])
	case !n.is(schema.Checklist) || !p.used && !slices.Contains(n.picks, index):
		return f.pick(n, index)
	}
	return f.changed()
}

func (p *popup) height() int { return max(min(len(p.shown), popupRows), 1) }

func (f *Form) drawPopup(width, height int) []string {
	p, n, theme := f.popup, f.current(), f.theme
	edge := theme.FocusBorder.Render(theme.Vertical)
	if len(p.shown) == 0 {
		return []string{edge + theme.Muted.Render(" no option matches")}[:min(height, 1)]
	}
	p.top = max(min(p.top, p.cursor, len(p.shown)-height), p.cursor-height+1, 0)
	var lines []string
	for at := p.top; at < min(p.top+height, len(p.shown)); at++ {
		index := p.shown[at]
		content := text.Preview(p.labels[index], width)
		if n.picked() {
			content = f.mark(n, index) + content
			if !n.is(schema.Union) && n.field.Options[index].Value.Display() != p.labels[index] {
				content += "  " + theme.Faint.Render(text.Preview(n.field.Options[index].Value.Display(), width))
			}
		}
		if at == p.top && len(p.shown) > height {
			content = views.Spread(theme, content, theme.Faint.Render(fmt.Sprintf("%d/%d", max(p.cursor+1, 0), len(p.shown))), width-3)
		}
		lines = append(lines, edge+views.Row(theme, content, width-1, at == p.cursor, true))
	}
	return lines
}

// completion is the one request for suggestions that may still matter.
type completion struct {
	cancel context.CancelFunc
	// note says why the last request brought nothing.
	note string
}

func (c *completion) abandon() {
	if c.cancel != nil {
		c.cancel()
	}
	*c = completion{}
}

func (f *Form) completes(n *node) bool {
	return f.options.Complete != nil && n.is(schema.Text) && n.parent != nil && !f.masked(n)
}

// suggest asks for completions of the current text, unless it changes within the pause.
func (f *Form) suggest(pause time.Duration) tea.Cmd {
	n := f.current()
	if !f.completes(n) {
		return nil
	}
	// What is listed was suggested for other text, and must not be taken by a quick tab.
	f.closePopup()
	ctx, cancel := context.WithCancel(context.Background())
	f.completion.cancel = cancel
	top := n
	for top.parent.parent != nil {
		top = top.parent
	}
	type answer struct {
		values []string
		err    error
	}
	return views.After(pause, func() tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		complete, name, text, others := f.options.Complete, top.name, n.text, f.read().value.Without(top.name)
		return views.Async(func() answer {
			values, err := complete(ctx, name, text, others)
			return answer{values, err}
		}, func(a answer) tea.Cmd {
			if ctx.Err() == nil {
				f.showSuggestions(a.values, a.err, pause == 0)
			}
			return nil
		})
	})
}

func (f *Form) showSuggestions(values []string, err error, asked bool) {
	switch {
	case err != nil:
		f.completion.note = "no suggestions: " + err.Error()
	case len(values) == 0 && asked:
		f.completion.note = "the server has no suggestions"
	case len(values) > 1 || len(values) == 1 && values[0] != f.current().text:
		f.popup = &popup{labels: values, cursor: -1}
		for i := range values {
			f.popup.shown = append(f.popup.shown, i)
		}
	}
}
