package tui

import (
	"strings"
	"time"
	"unicode/utf8"

	"mcploupe/internal/text"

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

// hints lists as many of the hinted keys as fit, always leaving room for the way to all the others.
func (m *model) hints() string {
	const gap = "  "
	var own, helping []string
	hinted := map[string]bool{"": true}
	for _, action := range usable(m.actions(), m.focused().Typing()) {
		if hinted[action.Hint] || action.Unavailable != "" || action.Key() == "" {
			continue
		}
		hinted[action.Hint] = true
		hint := m.theme.Key.Render(action.Key()) + " " + m.theme.Muted.Render(action.Hint)
		if action.Label == paletteLabel || action.Label == helpLabel {
			helping = append(helping, gap+hint)
		} else {
			own = append(own, hint)
		}
	}
	ways := strings.Join(helping, "")
	line, room := " ", m.width-views.Width(ways)-1
	for _, hint := range own {
		if views.Width(line+hint) <= room {
			line += hint + gap
		}
	}
	return views.Fit(m.theme, views.Fit(m.theme, strings.TrimSuffix(line, gap), max(room, 0))+ways, m.width)
}

// usable returns the actions, each with only the keys that would run it now.
func usable(actions []views.Action, typing bool) []views.Action {
	taken := map[string]bool{}
	out := make([]views.Action, len(actions))
	for i, action := range actions {
		out[i] = action
		var keys []string
		for _, key := range action.Keys.Keys() {
			// Space stays: a form declares it only on rows that have no text box.
			typesText := utf8.RuneCountInString(key) == 1
			if !taken[key] && (!typing || !typesText) {
				keys = append(keys, key)
			}
			taken[key] = true
		}
		out[i].Keys.SetKeys(keys...)
	}
	return out
}
