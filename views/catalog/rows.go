package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// shortestName is the fewest cells that a name is cut to for a badge.
const shortestName = 14

// shortestRemark is the fewest cells that a description or an error is worth showing in.
const shortestRemark = 12

// describedRow is the width from which rows have descriptions.
const describedRow = 60

// traits is what a row needs of a definition, read once.
type traits struct {
	icons  []protocol.Icon
	badges []badge
	// summary is the start of the description, on one line. It is untrusted.
	summary string
}

// badge is a property of an item, abbreviated and in full.
type badge struct {
	short, full string
	tone        tone
}

type tone int

const (
	neutral tone = iota
	harmless
	notable
	dangerous
)

func (t tone) style(theme *views.Theme) views.Style {
	return [...]views.Style{theme.Muted, theme.Success, theme.Info, theme.Failure}[t]
}

// traitsOf lists the badges with the most telling first. Only hints that the server gives are shown, not their defaults.
func (l *list) traitsOf(item *session.Item) traits {
	t, known := l.traits[item]
	if known {
		return t
	}
	const longestSummary = 400
	t.icons, t.summary = protocol.IconsOf(item.Raw), oneLine(strings.ReplaceAll(text.Clip(item.Description(), longestSummary), "**", ""))
	add := func(holds bool, short, full string, tone tone) {
		if holds {
			t.badges = append(t.badges, badge{short, full, tone})
		}
	}
	hints := item.Raw.Get("annotations")
	add(item.Key == "", "malformed", "malformed", dangerous)
	add(item.Rejected != "", "rejected", "rejected", dangerous)
	add(isUnlisted(item), "unlisted", "not listed", neutral)
	add(item.Kind == protocol.Templates, "template", "template", notable)
	add(hints.Get("destructiveHint").Bool(), "destr", "destructive", dangerous)
	add(item.TaskSupport() != "", "task", "task "+text.Preview(item.TaskSupport(), 12), notable)
	add(hints.Get("readOnlyHint").Bool(), "read", "read-only", harmless)
	add(hints.Get("idempotentHint").Bool(), "idem", "idempotent", neutral)
	add(hints.Get("openWorldHint").Bool(), "open", "open-world", neutral)
	l.traits[item] = t
	return t
}

func (p *Pane) drawList(at views.Rect) []string {
	theme, l := p.theme, &p.list
	box := views.Box{Title: p.title, Focused: p.focus == inList}
	if len(l.matches) > 0 {
		box.Status = theme.Faint.Render(strconv.Itoa(l.cursor.Index+1) + "/" + strconv.Itoa(len(l.matches)))
	}
	if l.finding || l.query.Value() != "" {
		room := min(views.Width(text.Preview(cmp.Or(l.query.Value(), l.query.Placeholder), at.Width))+1, at.Width-views.Width(box.Status)-12)
		box.Title = theme.Accent.Render("/") + " " + l.query.View(theme, max(room, 1), l.finding)
	}
	p.places.list = at.Inner()
	notes := p.listNotes(p.places.list.Width - 2)
	notes = notes[:min(len(notes), p.places.list.Height/2)]
	p.places.list.Height -= len(notes)
	from, to := l.cursor.Window(len(l.matches), p.places.list.Height)
	box.Scroll = l.cursor.Extent()
	return box.Draw(theme, at.Width, at.Height, func(width, height int) []string {
		var lines []string
		for i := from; i < to; i++ {
			lines = append(lines, views.Row(theme, p.row(l.matches[i], width-2), width, i == l.cursor.Index, p.focus == inList))
		}
		if len(l.matches) == 0 {
			lines = views.Empty(theme, p.whyEmpty(), width, height-len(notes))
		}
		return views.Fill(theme, append(views.Fill(theme, lines, width, height-len(notes)), views.Indent(notes)...), width, height)
	})
}

func oneLine(content string) string { return strings.Join(strings.Fields(content), " ") }

// row draws an item. Room goes to its name and marks, its first badge, its last outcome and
// error, its other badges and then its description. A long name is cut for the first badge.
func (p *Pane) row(match dialog.Match, width int) string {
	theme, item := p.theme, p.list.items[match.Index]
	t := p.list.traitsOf(item)
	icon := pane.IconBadge(theme, t.icons) + " "
	var style views.Style
	if item.Change == session.Removed {
		style = theme.Faint.Over(theme.Strike)
	} else if item.Key == "" || isUnlisted(item) {
		style = theme.Muted
	}
	name, right := dialog.Mark(theme, style, label(item), match.Letters), p.marks(item)
	room := width - views.Width(icon+strings.Join(right, " ")) - min(len(right), 1)
	if shared := p.list.sharedStart(match.Index); views.Width(name) > room && shared != "" {
		name = theme.Faint.Render(theme.Ellipsis) + ansi.TruncateLeft(name, views.Width(text.Safe(shared)), "")
	}
	spare := room - views.Width(name)
	if len(t.badges) > 0 && room-len(t.badges[0].short)-1 >= shortestName {
		spare = max(spare, len(t.badges[0].short)+1)
	}
	var first string
	if len(t.badges) > 0 {
		first = t.badges[0].short
	}
	outcome, problem := p.lastOutcome(item)
	if cells := views.Width(outcome) + 1; outcome != "" && spare-views.Width(first)-1 >= cells {
		right, room, spare = append(right, outcome), room-cells, spare-cells
	}
	remark, remarkStyle := "", theme.Faint
	if width >= describedRow {
		remark = t.summary
	}
	if problem != "" {
		remark, remarkStyle = oneLine(problem), theme.Failure
		spare = max(spare-views.Width(text.Preview(remark, width))-2, min(spare, views.Width(first)+1))
	}
	if badges := drawBadges(theme, t.badges, spare); badges != "" {
		right, room = append(right, badges), room-views.Width(badges)-1
	}
	// Remarks line up in a column, unless an error needs the room.
	column := min(p.list.longest, width*2/5)
	if left := views.Width(name) + 2; problem != "" {
		column = min(column, max(room-views.Width(text.Preview(remark, width)), left)-2)
	}
	column = max(column, views.Width(name)) + 2
	if room-column >= shortestRemark && remark != "" {
		name = views.Fit(theme, name, column) + remarkStyle.Render(views.ClipWords(theme, text.Preview(remark, width), room-column))
	}
	return views.Spread(theme, icon+elide(theme, name, room), strings.Join(right, " "), width)
}

// drawBadges draws as many badges as fit in a room, each after a space. It spells them out if all fit so.
func drawBadges(theme *views.Theme, badges []badge, room int) string {
	var full, short []string
	left := room
	for _, b := range badges {
		full = append(full, b.tone.style(theme).Render(b.full))
		left -= len(b.short) + 1
		if left >= 0 {
			short = append(short, b.tone.style(theme).Render(b.short))
		}
	}
	if spelled := strings.Join(full, " "); views.Width(spelled) < room {
		return spelled
	}
	return strings.Join(short, " ")
}

// sharedStart returns the whole path segments with which an item's label starts just as a neighbour's does.
// A row drops them first.
func (l *list) sharedStart(index int) string {
	const farthest = 200
	own, longest := label(l.items[index]), 0
	for _, at := range []int{index - 1, index + 1} {
		if at < 0 || at >= len(l.items) {
			continue
		}
		other := label(l.items[at])
		for i := 0; i < min(len(own)-1, len(other), farthest) && own[i] == other[i]; i++ {
			if own[i] == '/' {
				longest = max(longest, i)
			}
		}
	}
	return own[:longest]
}

// elide shortens a styled name in its middle, since names and URIs often differ only at one end.
func elide(theme *views.Theme, name string, width int) string {
	whole, tail := views.Width(name), width/2
	if whole <= width || width < shortestName {
		return name
	}
	return views.Clip(theme, name, width-tail) + ansi.TruncateLeft(name, whole-tail, "")
}

// marks are what has happened to an item, which a row shows however narrow it is.
func (p *Pane) marks(item *session.Item) []string {
	theme := p.theme
	var marks []string
	if running := p.runsOf(item).running(); running != nil {
		style, glyph := pane.StatusLook(theme, running.Status)
		marks = append(marks, style.Render(glyph))
	}
	if p.ws.Watch != nil && p.ws.Watch.PinsOf(p.method, item.Key) > 0 {
		marks = append(marks, theme.Accent.Render("pinned"))
	}
	if p.updated(item) {
		marks = append(marks, theme.Warning.Render("updated"))
	} else if p.subscribed(item.Key) {
		marks = append(marks, theme.Info.Render("sub"))
	}
	if len(item.Findings) > 0 {
		worst := slices.MaxFunc(item.Findings, func(a, b *session.Finding) int { return int(a.Severity) - int(b.Severity) })
		marks = append(marks, pane.SeverityStyle(theme, worst.Severity).Render(theme.Alert))
	}
	switch item.Change {
	case session.Added:
		marks = append(marks, theme.Success.Render("new"))
	case session.Changed:
		marks = append(marks, theme.Warning.Render("changed"))
	case session.Removed:
		marks = append(marks, theme.Failure.Render("removed"))
	default:
	}
	return marks
}

// listNotes say why the list may not be the whole or present truth.
func (p *Pane) listNotes(width int) []string {
	theme := p.theme
	var notes []string
	for _, kind := range p.kinds {
		switch source := p.list.sources[kind]; {
		case source == nil:
		case source.Problem != "":
			problem := kind.Method() + ": " + source.Problem
			notes = append(notes, pane.Hang(theme.Warning, theme.Warning.Render(theme.Alert+" "), problem, width)...)
		case source.Partial:
			notes = append(notes, theme.Muted.Render(theme.Wait+" more pages to come"))
		case source.Stale && kind == p.kinds[0]:
			notes = append(notes, theme.Muted.Render(theme.Wait+" changed since it was listed"))
		}
	}
	return notes
}

func (p *Pane) whyEmpty() string {
	conn, kind := p.ws.State.Current(), p.kinds[0]
	switch {
	case len(p.list.items) > 0:
		return "No " + p.noun + " matches. Try fewer letters, or esc."
	case p.list.sources[kind] != nil && p.list.sources[kind].Problem != "":
		return "The list could not be fetched. L tries again."
	case p.list.sources[kind] != nil:
		return fmt.Sprintf("The server lists no %s.", kind)
	case p.ws.Client == nil:
		return fmt.Sprintf("No %s were listed or used in this session.", kind)
	case conn != nil && conn.Exit != nil:
		return "The server is not connected. R starts it again, and 7 says what happened."
	case conn == nil || !conn.Live():
		return "Connecting" + p.theme.Ellipsis
	case !conn.Server.Has(kind.Capability()):
		return fmt.Sprintf("The server does not declare %s. L asks for them anyway.", kind)
	}
	return fmt.Sprintf("Listing %s%s", kind, p.theme.Ellipsis)
}
