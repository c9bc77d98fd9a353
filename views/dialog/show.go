package dialog

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/jsonview"
)

// show is a dialog for reading.
type show struct {
	frame
	*jsonview.Viewer
}

// ShowJSON opens a dialog with any bytes in a JSON viewer.
func ShowJSON(theme *views.Theme, title string, data []byte) tea.Cmd {
	viewer := jsonview.New(theme)
	viewer.SetFocused(true)
	return tea.Batch(viewer.Load(data), views.Open(&show{frame{theme: theme, title: title}, viewer}))
}

func (s *show) Size(maxWidth, maxHeight int) (width, height int) {
	const widest = 120
	return min(widest, maxWidth), maxHeight
}

func (s *show) Actions() []views.Action { return append(s.Viewer.Actions(), s.closeAction("close")) }

func (s *show) View(width, height int) []string {
	if height < 2 {
		return s.Viewer.View(width, height)
	}
	lines := s.Viewer.View(width, height-1)
	var more string
	if extent := s.Extent(); extent.Top+height-1 < extent.Total {
		more = s.theme.Muted.Render(s.theme.Down+" more") + " "
	}
	return append(lines, views.Spread(s.theme, " "+s.Status(), more, width))
}
