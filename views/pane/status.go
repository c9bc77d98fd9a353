package pane

import (
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/views"
)

// StatusLook returns the style and glyph of a call's status.
func StatusLook(theme *views.Theme, status session.Status) (views.Style, string) {
	switch {
	case status == session.Asking:
		return theme.Warning, "?"
	case status.Open():
		return theme.Info, theme.Busy
	case status == session.Succeeded:
		return theme.Success, theme.Check
	case status.Failure():
		return theme.Failure, theme.Cross
	case status == session.Cancelled:
		return theme.Warning, theme.Stopped
	}
	return theme.Muted, theme.Bullet
}

// SeverityStyle returns the style of a finding's severity. Its glyph is the theme's Alert.
func SeverityStyle(theme *views.Theme, severity session.Severity) views.Style {
	switch severity {
	case session.Must:
		return theme.Failure
	case session.Should:
		return theme.Warning
	default:
		return theme.Info
	}
}

// Verdict draws the outcome of a test or a search in a word.
func Verdict(theme *views.Theme, outcome check.Outcome) string {
	style, glyph := theme.Warning, theme.Alert
	switch outcome {
	case check.Pass:
		style, glyph = theme.Success, theme.Check
	case check.Fail:
		style, glyph = theme.Failure, theme.Cross
	case check.Incomplete:
	}
	return style.Over(theme.Strong).Render(glyph + " " + string(outcome))
}
