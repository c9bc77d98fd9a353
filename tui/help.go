package tui

import (
	"slices"
	"strings"

	"mcploupe/internal/text"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

const (
	helpColumn = 66
	helpKeys   = 18
)

// helpDialog lists the keys of what lies beneath it.
type helpDialog struct {
	theme    *views.Theme
	sections []helpSection
	scroll   views.Scroll
	closed   bool
}

type helpSection struct {
	title   string
	actions []views.Action
}

func (m *model) openHelp() {
	own := m.focused().Actions()
	all := usable(slices.Concat(own, m.rootActions()), m.focused().Typing())
	sections := []helpSection{{title: tabs()[m.workspace.tab].name}, {title: "Moving"}, {title: "Everywhere"}}
	if dialog := m.topDialog(); dialog != nil {
		sections[0].title = "This dialog"
	}
	for i, action := range all {
		section := &sections[0]
		if i >= len(own) {
			section = &sections[2]
		} else if action.Motion {
			section = &sections[1]
		}
		if action.Key() != "" {
			section.actions = append(section.actions, action)
		}
	}
	sections = slices.DeleteFunc(sections, func(s helpSection) bool { return len(s.actions) == 0 })
	m.dialogs = append(m.dialogs, &helpDialog{theme: m.theme, sections: sections})
}

func (h *helpDialog) Title() string              { return "Keys" }
func (h *helpDialog) Closed() bool               { return h.closed }
func (h *helpDialog) Typing() bool               { return false }
func (h *helpDialog) Update(msg tea.Msg) tea.Cmd { return h.scroll.Update(msg) }

func (h *helpDialog) Actions() []views.Action {
	dismiss := views.Action{Keys: views.Keys("esc", "?", "f1", "q", "enter"), Label: "Close the help", Hint: "close", Run: views.Do(func() { h.closed = true })}
	return append(h.scroll.Actions(), dismiss)
}

func (h *helpDialog) Size(maxWidth, maxHeight int) (width, height int) {
	if width = 2 * helpColumn; width > maxWidth {
		width = min(helpColumn+10, maxWidth)
	}
	return width, min(len(h.lines(width))+1, maxHeight)
}

func (h *helpDialog) View(width, height int) []string {
	if height < 1 {
		return nil
	}
	all := h.lines(width)
	lines := h.scroll.View(h.theme, all, width, height-1)
	var more string
	if h.scroll.Top+height-1 < len(all) {
		more = h.theme.Accent.Render(h.theme.Down+" more") + " "
	}
	return append(lines, views.Spread(h.theme, "", more, width))
}

// lines lays the sections out, with the last in a column of its own if there is room.
func (h *helpDialog) lines(width int) []string {
	last := len(h.sections) - 1
	if width < 2*helpColumn || last < 1 {
		return h.column(h.sections, width)
	}
	left, right := h.column(h.sections[:last], helpColumn), h.column(h.sections[last:], helpColumn)
	height := max(len(left), len(right))
	return views.Beside(views.Fill(h.theme, left, helpColumn, height), views.Fill(h.theme, right, helpColumn, height))
}

func (h *helpDialog) column(sections []helpSection, width int) []string {
	theme := h.theme
	var lines []string
	for i, section := range sections {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, " "+theme.Strong.Render(section.title))
		var bindings []key.Binding
		for _, action := range section.actions {
			var style views.Style
			if action.Unavailable != "" {
				style, action.Unavailable = theme.Faint, "" // Bubbles would leave it out.
			}
			keys := strings.Join(action.Keys.Keys()[:min(len(action.Keys.Keys()), 2)], "  ")
			for _, line := range views.Wrap(style, text.Safe(action.Label), width-helpKeys-5) {
				bindings, keys = append(bindings, action.Help(views.Fit(theme, keys, helpKeys), line)), ""
			}
		}
		lines = append(lines, views.Lead("   ", strings.Split(keyHelp(theme).FullHelpView([][]key.Binding{bindings}), "\n"))...)
	}
	return lines
}
