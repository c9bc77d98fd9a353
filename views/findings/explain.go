package findings

import (
	"cmp"
	"fmt"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// Explain draws all that is known of a finding, in lines of at most width cells.
func Explain(theme *views.Theme, finding *session.Finding, width int) []string {
	const labelWidth = 7
	rule := finding.Rule
	lines := []string{" " + views.Join(theme,
		badge(theme, finding.Severity)+" "+theme.Strong.Render(rule.ID),
		"the "+finding.Side.String()+" is at fault",
		theme.Muted.Render(fmt.Sprintf("frame %d", finding.Seq)),
	)}
	field := func(label string, style views.Style, content string) {
		if content == "" {
			return
		}
		lead := " " + theme.Muted.Render(views.Fit(theme, label, labelWidth))
		lines = append(lines, views.Lead(lead, views.Wrap(style, text.Safe(content), width-labelWidth-2))...)
	}
	field("Found", views.Style{}, finding.Detail)
	field("Path", theme.Code, finding.Path)
	field("Fix", theme.Success, rule.Fix)
	field("Rule", views.Style{}, rule.Summary)
	// An address in one piece can be clicked or selected, which is worth more than its label.
	if url := finding.URL(); len(url) > width-labelWidth-2 && len(url) < width {
		return append(lines, " "+theme.Link.Render(url))
	}
	field("Spec", theme.Link, finding.URL())
	return lines
}

func badge(theme *views.Theme, severity session.Severity) string {
	return pane.SeverityStyle(theme, severity).Render(theme.Alert + " " + severity.String())
}

// asText is a finding as text for a bug report.
func asText(finding *session.Finding) string {
	return text.SafeText(fmt.Sprintf("%s %s: %s\nThe %s is at fault in frame %d, at %s: %s\nFix: %s\n%s\n",
		finding.Severity, finding.Rule.ID, finding.Rule.Summary, finding.Side, finding.Seq,
		cmp.Or(finding.Path, "the top"), finding.Detail, finding.Rule.Fix, finding.URL()))
}
