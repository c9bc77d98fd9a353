package catalog

import (
	"slices"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/diff"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// mostListed is how many of an item's changes, and of its findings, are spelled out.
const mostListed = 20

// about is the description of the selected item, as last laid out.
type about struct {
	of    aboutKey
	memo  views.Memo
	lines []string
	// brief counts the lines before those about icons.
	brief  int
	scroll views.Scroll
}

type aboutKey struct {
	item     *session.Item
	findings int
}

// aboutLines leaves out the icons while there is a result to make room for.
func (p *Pane) aboutLines(width int) []string {
	item := p.current.item
	if key := (aboutKey{item, len(item.Findings)}); key != p.about.of {
		p.about.of = key
		p.about.memo.Forget()
	}
	p.about.lines = p.about.memo.Lines(p.theme, width, func() []string {
		lines := p.describe(item, width-2)
		p.about.brief = len(lines)
		return views.Indent(append(lines, pane.IconLines(p.theme, p.list.traitsOf(item).icons, width-2)...))
	})
	if p.focus != inAbout && p.has(inResult) {
		return p.about.lines[:p.about.brief]
	}
	return p.about.lines
}

// describe puts first what matters most, since often only the start is in view.
func (p *Pane) describe(item *session.Item, width int) []string {
	theme, traits := p.theme, p.list.traitsOf(item)
	lines := slices.Concat(p.notices(item, width), pane.Prose(theme, item.Description(), width))

	var facts []string
	if item.Title() != item.Key {
		facts = append(facts, pane.Muted(theme, item.Key, width))
	}
	facts = append(facts, pane.Muted(theme, item.Raw.Get("mimeType").Text(), width))
	if size, known := item.Raw.Get("size").Int(); known {
		facts = append(facts, theme.Muted.Render(text.Size(size)))
	}
	for _, b := range traits.badges {
		facts = append(facts, b.tone.style(theme).Render(b.full))
	}
	return append(lines, flow(theme, facts, width)...)
}

// flow joins styled parts into as few lines as hold them.
func flow(theme *views.Theme, parts []string, width int) []string {
	var lines []string
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && views.Width(views.Join(theme, lines[last], part)) <= width {
			lines[last] = views.Join(theme, lines[last], part)
		} else if part != "" {
			lines = append(lines, part)
		}
	}
	return lines
}

func (p *Pane) notices(item *session.Item, width int) []string {
	theme := p.theme
	var lines []string
	notice := func(style views.Style, text string) {
		lines = append(lines, pane.Hang(style, style.Render(theme.Alert+" "), text, width)...)
	}
	switch {
	case item.Key == "":
		notice(theme.Failure, `This entry has no "`+item.Kind.KeyMember()+`", so it cannot be used.`)
		lines = append(lines, jsonview.Highlight(theme, item.Raw, width, mostListed)...)
	case item.Change == session.Removed:
		notice(theme.Failure, "The server no longer lists this.")
	case item.Change == session.Changed:
		notice(theme.Warning, "Changed since the list before:")
		lines = append(lines, changeLines(theme, item.Before, item.Raw, width)...)
	}
	if item.Rejected != "" {
		notice(theme.Failure, "It cannot be called: "+item.Rejected)
	}
	for _, finding := range item.Findings[:min(len(item.Findings), mostListed)] {
		text := finding.Rule.Summary
		if finding.Detail != "" {
			text = finding.Detail
		}
		notice(pane.SeverityStyle(theme, finding.Severity), text)
	}
	return lines
}

func changeLines(theme *views.Theme, before, after protocol.JSON, width int) []string {
	changes := diff.Compare(before, after)
	if len(changes) == 0 {
		return []string{theme.Muted.Render("  only its order or spelling")}
	}
	return views.Lead("  ", result.ChangeLines(theme, changes, width-2, 3*mostListed))
}
