package dialog

import (
	"cmp"
	"slices"
	"strconv"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

// Item is an entry of a Choose.
type Item struct {
	// Label is what the query matches, and Detail is shown at the right, such as a key.
	Label, Detail string
	// Unavailable says why it cannot be picked now, if so.
	Unavailable string
}

// ChooseOptions describe a Choose.
type ChooseOptions struct {
	Title, Placeholder string
	Items              []Item
	// Selected is the index of the item that the cursor starts on, if that is available.
	Selected int
	// Pick is called with an index of Items, after the dialog has closed.
	Pick func(index int) tea.Cmd
}

// Choose is a list that narrows as the user types. Entries that are unavailable come last.
type Choose struct {
	frame
	options ChooseOptions
	finder  Finder
	matches []Match
}

// NewChoose returns a list of all the items.
func NewChoose(theme *views.Theme, options ChooseOptions) *Choose {
	c := &Choose{frame: frame{theme: theme, title: options.Title}, options: options}
	c.finder.Query.Placeholder = cmp.Or(options.Placeholder, "type to find")
	c.filter()
	if at := slices.IndexFunc(c.matches, func(m Match) bool { return m.Index == options.Selected }); at >= 0 && c.available(c.matches[at]) {
		c.finder.Cursor.Index = at
	}
	return c
}

func (c *Choose) filter() {
	items := c.options.Items
	var available, unavailable []Match
	for _, match := range Filter(c.finder.Query.Value(), len(items), func(i int) string { return items[i].Label }) {
		if c.available(match) {
			available = append(available, match)
		} else {
			unavailable = append(unavailable, match)
		}
	}
	c.matches, c.finder.Cursor.Index = slices.Concat(available, unavailable), 0
}

func (c *Choose) available(match Match) bool { return c.options.Items[match.Index].Unavailable == "" }

// Size implements views.Dialog.
func (c *Choose) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, mostRows = 76, 16
	return min(widest, maxWidth), min(ListTop+min(max(len(c.options.Items), 1), mostRows), maxHeight)
}

// Typing implements views.Widget.
func (c *Choose) Typing() bool { return true }

// Actions implements views.Widget.
func (c *Choose) Actions() []views.Action {
	return append([]views.Action{c.pickAction(), c.closeAction("back")}, c.finder.Cursor.ActionsWhileTyping(len(c.matches))...)
}

func (c *Choose) pickAction() views.Action {
	pick := views.Action{Keys: views.Keys("enter"), Label: "Pick the selected entry", Hint: "choose", Unavailable: "Nothing matches", Run: func() tea.Cmd {
		c.closed = true
		return c.options.Pick(c.matches[c.finder.Cursor.Index].Index)
	}}
	if len(c.matches) > 0 {
		pick.Unavailable = c.options.Items[c.matches[c.finder.Cursor.Index].Index].Unavailable
	}
	return pick
}

// Update implements views.Widget. A click on an entry picks it.
func (c *Choose) Update(msg tea.Msg) tea.Cmd {
	if row, clicked := c.finder.RowAt(msg); clicked && row < len(c.matches) {
		c.finder.Cursor.Index = row
		return c.pickAction().Perform()
	}
	return c.finder.Update(msg, c.filter)
}

// View implements views.Widget.
func (c *Choose) View(width, height int) []string {
	theme := c.theme
	count := theme.Faint.Render(strconv.Itoa(len(c.matches)) + "/" + strconv.Itoa(len(c.options.Items)))
	lines := []string{
		" " + c.finder.Query.View(theme, max(width-views.Width(count)-3, 0), true) + " " + count,
		views.Box{}.Divider(theme, width),
	}
	from, to := c.finder.Window(len(c.matches), height-ListTop)
	for i := from; i < to; i++ {
		item, style, aside := c.options.Items[c.matches[i].Index], views.Style{}, theme.Muted
		if item.Unavailable != "" {
			item.Detail, style, aside = item.Unavailable, theme.Faint, theme.Faint
		}
		label := " " + Mark(theme, style, item.Label, c.matches[i].Letters)
		room := max(width/3, width-views.Width(label)-4)
		detail := aside.Render(views.ClipWords(theme, text.Preview(item.Detail, room), room))
		lines = append(lines, views.Row(theme, views.Spread(theme, label, detail, width-2), width, i == c.finder.Cursor.Index, true))
	}
	if len(c.matches) == 0 {
		note := "Nothing matches. Try fewer letters."
		if len(c.options.Items) == 0 {
			note = "There is nothing to choose from."
		}
		lines = append(lines, views.Empty(theme, note, width, height-ListTop)...)
	}
	return views.Fill(theme, lines, width, height)
}
