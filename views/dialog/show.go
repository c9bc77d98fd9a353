package dialog

import (
	"bytes"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

type reader interface {
	views.Widget
	SetFocused(bool)
	Status() string
	Extent() views.Extent
}

// show is a dialog for reading.
type show struct {
	frame
	reader
	// rows returns how many rows the content would like at a width, up to a limit.
	rows func(width, limit int) int
}

// ShowJSON opens a dialog with any bytes in a JSON viewer.
func ShowJSON(theme *views.Theme, title string, data []byte) tea.Cmd {
	viewer := jsonview.New(theme)
	load := viewer.Load(data)
	return tea.Batch(load, open(theme, title, viewer, func(_, limit int) int { return limit }))
}

// ShowText opens a dialog with plain text to read, search and copy.
func ShowText(theme *views.Theme, title, text string) tea.Cmd {
	part, p := &pager.Text{Bytes: bytes.TrimRight([]byte(text), "\n")}, pager.New(theme)
	return tea.Batch(p.Show(part), open(theme, title, p, func(width, limit int) int {
		lines, _ := pager.Head(pager.Layout{Theme: theme, Width: max(width-1, 1)}, limit, part)
		return len(lines) + 2
	}))
}

func open(theme *views.Theme, title string, content reader, rows func(width, limit int) int) tea.Cmd {
	content.SetFocused(true)
	return views.Open(&show{frame: frame{theme: theme, title: title}, reader: content, rows: rows})
}

func (s *show) Size(maxWidth, maxHeight int) (width, height int) {
	const widest = 120
	width = min(widest, maxWidth)
	return width, min(s.rows(width, maxHeight), maxHeight)
}

func (s *show) Actions() []views.Action { return append(s.reader.Actions(), s.closeAction("close")) }

func (s *show) View(width, height int) []string {
	if height < 2 {
		return s.reader.View(width, height)
	}
	lines := s.reader.View(width, height-1)
	var more string
	if extent := s.Extent(); extent.Top+height-1 < extent.Total {
		more = s.theme.Muted.Render(s.theme.Down+" more") + " "
	}
	return append(lines, views.Spread(s.theme, " "+s.Status(), more, width))
}
