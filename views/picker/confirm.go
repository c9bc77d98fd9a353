package picker

import (
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/dialog"
)

// Confirm shows all that an entry would run or reach. If the user agrees, it puts the entry's questions and opens it.
func Confirm(theme *views.Theme, question string, entry Entry) tea.Cmd {
	if entry.Problem != "" {
		return views.Warn(entry.Problem)
	}
	open := func(answers map[string]string) tea.Cmd {
		return views.Try(func() (tea.Msg, error) { return entry.Open(answers) }, views.Send)
	}
	lines := []string{text.Safe(entry.Summary), ""}
	for _, detail := range entry.Details {
		lines = append(lines, text.Safe(detail))
	}
	return views.Open(dialog.NewConfirm(theme, question, strings.Join(lines, "\n"),
		dialog.Choice{Key: "n", Label: "Not now"},
		dialog.Choice{Key: "y", Label: "Connect", Run: func() tea.Cmd { return ask(theme, entry, map[string]string{}, entry.Questions, open) }},
	))
}
