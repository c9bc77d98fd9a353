package tui

import (
	"time"
	"unicode/utf8"

	"mcploupe/internal/text"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
)

const (
	toastTime   = 3 * time.Second
	warningTime = 8 * time.Second
	toastRows   = 3
	toastBytes  = 1000
)

// showToast puts a message in place of the footer, until its time is up or a key is pressed.
func (m *model) showToast(toast views.Toast) tea.Cmd {
	m.toast = &toast
	stay := toastTime
	if toast.Warning {
		stay = warningTime
	}
	return views.After(stay, views.Do(func() {
		if m.toast == &toast {
			m.toast = nil
		}
	}))
}

// footer is one line of hints, or the lines of a toast.
func (m *model) footer() []string {
	theme := m.theme
	if m.toast == nil {
		return []string{m.hints()}
	}
	style, glyph := theme.Success, theme.Check
	if m.toast.Warning {
		style, glyph = theme.Warning, theme.Alert
	}
	lines := views.Wrap(style, text.Preview(m.workspace.Secrets.MaskText(m.toast.Text), toastBytes), m.width-4)
	return views.Fill(theme, views.Lead(" "+style.Render(glyph)+" ", lines), m.width, min(len(lines), toastRows))
}

// keyHelp returns Bubbles' help in the theme's styles.
func keyHelp(theme *views.Theme) help.Model {
	return help.Model{ShortSeparator: "  ", Styles: help.Styles{ShortKey: theme.Key.Style, ShortDesc: theme.Muted.Style, FullKey: theme.Key.Style}}
}

// hints lists as many of the hinted keys as fit, always leaving room for the way to all the others.
func (m *model) hints() string {
	var own, helping []key.Binding
	hinted := map[string]bool{"": true}
	for _, action := range usable(m.actions(), m.focused().Typing()) {
		hint := action.Help(action.Key(), action.Hint)
		if hinted[action.Hint] || !hint.Enabled() {
			continue
		}
		hinted[action.Hint] = true
		if action.Label == paletteLabel || action.Label == helpLabel {
			helping = append(helping, hint)
		} else {
			own = append(own, hint)
		}
	}
	view := keyHelp(m.theme)
	ways := view.ShortHelpView(helping) + " "
	view.SetWidth(max(m.width-views.Width(ways)-len("   "), 1))
	return views.Spread(m.theme, " "+view.ShortHelpView(own), ways, m.width)
}

// usable returns the actions, each with only the keys that would run it now.
func usable(actions []views.Action, typing bool) []views.Action {
	taken := map[string]bool{}
	out := make([]views.Action, len(actions))
	for i, action := range actions {
		out[i] = action
		var keys []string
		for _, name := range action.Keys.Keys() {
			// Space stays: a form declares it only on rows that have no text box.
			typesText := utf8.RuneCountInString(name) == 1
			if !taken[name] && (!typing || !typesText) {
				keys = append(keys, name)
			}
			taken[name] = true
		}
		out[i].Keys.SetKeys(keys...)
	}
	return out
}
