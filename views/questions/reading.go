package questions

import (
	"strings"

	"mcploupe/internal/text"
	"mcploupe/views/markdown"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// longestText is how much of one text is laid out. The raw view has all of it.
const longestText = 32 << 10

// shortened cuts a text to the length that is laid out, and says so.
func shortened(content string) string {
	if over := len(content) - longestText; over > 0 {
		return strings.ToValidUTF8(content[:longestText], "") + "\n\n(" + text.Size(int64(over)) + " more in the raw view)"
	}
	return content
}

// prose wraps untrusted text.
func prose(style views.Style, content string, width int) []string {
	if content == "" {
		return nil
	}
	return views.Wrap(style, text.SafeText(shortened(content)), width)
}

// formatted renders untrusted text that is meant for a model, as Markdown.
func formatted(theme *views.Theme, content string, width int) []string {
	return markdown.Lines(theme, shortened(content), max(width, 1))
}

// marked wraps untrusted text after a glyph.
func marked(style views.Style, glyph, text string, width int) []string {
	return hanging(style.Render(glyph)+" ", prose(style, text, width-2))
}

// hanging is views.Lead for a label that is shown even with nothing after it.
func hanging(label string, lines []string) []string {
	if len(lines) == 0 {
		return []string{label}
	}
	return views.Lead(label, lines)
}

// reading is text that scrolls. As a body by itself, it is that of a step with nothing to type.
type reading struct {
	theme  *views.Theme
	render func(width int) []string
	// version, if set, changes when render would return something else.
	version func() int

	scroll views.Scroll
	// width and rows are the size of the last View.
	width, rows int
	drawn       []string
	memo        views.Memo
	// drawnVersion is the version that the memo holds.
	drawnVersion int
}

// lines returns the text for an area of a width, which includes a margin and room for the arrows.
func (r *reading) lines(width int) []string {
	if r.version != nil && r.version() != r.drawnVersion {
		r.drawnVersion = r.version()
		r.memo.Forget()
	}
	r.drawn = r.memo.Lines(r.theme, width, func() []string { return views.Indent(r.render(max(width-3, 1))) })
	return r.drawn
}

func (r *reading) size(maxWidth int) (width, height int) {
	width = min(proseWidth, maxWidth)
	return width, len(r.lines(width))
}

// paging returns the keys that scroll while something else has the keyboard.
func (r *reading) paging() []views.Action {
	if len(r.drawn) <= r.rows {
		return nil
	}
	page := max(r.rows-1, 1)
	return []views.Action{
		{Keys: views.Keys("pgup"), Label: "Scroll the request up", Hint: "scroll", Motion: true, Run: views.Do(func() { r.scroll.By(-page) })},
		views.Motion("Scroll the request down", func() { r.scroll.By(page) }, "pgdown"),
	}
}

func (r *reading) Actions() []views.Action { return r.scroll.Actions() }
func (r *reading) Typing() bool            { return false }

// Update also turns a page for a click on one of the arrows.
func (r *reading) Update(msg tea.Msg) tea.Cmd {
	if click, ok := msg.(views.Click); ok && click.X == r.width-1 {
		switch page := max(r.rows-1, 1); click.Y {
		case r.rows - 1:
			r.scroll.By(page)
		case 0:
			r.scroll.By(-page)
		}
	}
	return r.scroll.Update(msg)
}

func (r *reading) View(width, height int) []string {
	if width < 1 || height < 1 {
		return views.Fill(r.theme, nil, width, height)
	}
	lines := r.lines(width)
	r.width, r.rows = width, height
	shown := r.scroll.View(r.theme, lines, width-1, height)
	for i := range shown {
		switch {
		case i == height-1 && r.scroll.Top+height < len(lines):
			shown[i] += r.theme.Accent.Render(r.theme.Down)
		case i == 0 && r.scroll.Top > 0:
			shown[i] += r.theme.Accent.Render(r.theme.Up)
		default:
			shown[i] += " "
		}
	}
	return shown
}
