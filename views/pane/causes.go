package pane

import (
	"cmp"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pager"
	"mcploupe/views/result"
)

// Causes shows what a server said during a span. The zero value shows nothing.
type Causes struct {
	said session.Causes
	// wanted is what Follow last asked for, and loaded what said was read for.
	wanted, loaded causesKey
	loading        bool

	// drawn holds the lines as they were laid out, by the rows that they were given.
	drawn map[int]*views.Memo
}

type causesKey struct {
	span session.Span
	// severity is that of the span's last frame, whose findings come a moment after the frame.
	severity session.Severity
}

// Follow keeps the lines those of a span, which may be empty. Call it whenever the span may have changed.
func (c *Causes) Follow(w *Workspace, span session.Span) tea.Cmd {
	c.wanted = causesKey{span: span}
	if span.To != 0 {
		c.wanted.severity = w.State.Entry(span.To).Severity
	}
	if span.From != c.loaded.span.From || span.To < c.loaded.span.To {
		c.said, c.loaded = session.Causes{}, causesKey{}
		c.drawn = nil
	}
	return c.load(w)
}

func (c *Causes) load(w *Workspace) tea.Cmd {
	// A span that is still growing is read again once it has grown by this part, so that a flood costs little.
	const growth = 4096
	key, before := c.wanted, c.loaded.span
	if c.loading || key == c.loaded || key.span.Ended == 0 && key.span.To-before.To < (before.To-before.From)/growth {
		return nil
	}
	c.loading = true
	return views.Async(func() session.Causes { return w.Session.LoadCauses(key.span, w.Secrets) }, func(said session.Causes) tea.Cmd {
		c.loading = false
		if key.span.From == c.wanted.span.From && key.span.To <= c.wanted.span.To {
			c.said, c.loaded = said, key
			c.drawn = nil
		}
		return c.load(w)
	})
}

// Empty reports whether there is nothing to show.
func (c *Causes) Empty() bool { return c.said.Empty() }

// HasLines reports whether the server wrote anything.
func (c *Causes) HasLines() bool { return len(c.said.Lines) > 0 }

// Loaded reports whether the span that was last asked for has been read.
func (c *Causes) Loaded() bool { return c.loaded == c.wanted }

// Headline draws the line that most likely names the cause, or nothing if none does.
func (c *Causes) Headline(theme *views.Theme, width int) string {
	line, found := c.said.Headline()
	if !found {
		return ""
	}
	lead := theme.Vertical + " "
	if c.said.Overlapping > 0 {
		lead += "maybe: "
	}
	return views.ClipWords(theme, theme.Muted.Render(lead)+theme.Failure.Render(text.Preview(strings.TrimSpace(line.Text), width)), width)
}

// ViewAbove draws a result in the upper part of an area, and leaves the rest for View: the rows that the
// result does not need or, if it is long, up to half for a failure and a quarter otherwise.
func (c *Causes) ViewAbove(theme *views.Theme, viewer *result.Viewer, width, height int, failed bool) []string {
	const leastHeight = 3
	if c.Empty() || height < leastHeight {
		return viewer.View(width, height)
	}
	share := height / 4
	if failed {
		share = (height + 1) / 2
	}
	wanted := len(c.View(theme, width, height-1))
	rows := func() int {
		own := max(viewer.Extent().Total, 1)
		if viewer.Typing() {
			own = height
		}
		// A short result has the causes right under it, with a row to spare for its search or query.
		return max(min(own+1, height-wanted), min(own, height-min(wanted, max(share, 2))))
	}
	// A viewer knows its length only at the width at which it was last drawn.
	lines := viewer.View(width, rows())
	if fitting := rows(); fitting != len(lines) {
		return viewer.View(width, fitting)
	}
	return lines
}

// View draws a heading across a box and Lines under it, in at most so many rows. With nothing to show it draws nothing.
func (c *Causes) View(theme *views.Theme, width, rows int) []string {
	switch {
	case c.Empty() || rows < 1:
		return nil
	case rows == 1:
		return views.Indent(c.Lines(theme, width-2, rows))
	}
	return append([]string{c.heading(theme, width)}, views.Indent(c.Lines(theme, width-2, rows-1))...)
}

func (c *Causes) heading(theme *views.Theme, width int) string {
	var kinds []string
	for _, kind := range []struct {
		entry session.EntryKind
		name  string
	}{{session.StderrEntry, "stderr"}, {session.NotificationEntry, "logs"}, {session.StrayEntry, "stray output"}} {
		if slices.ContainsFunc(c.said.Lines, func(line session.CauseLine) bool { return line.Kind == kind.entry }) {
			kinds = append(kinds, kind.name)
		}
	}
	if len(c.said.Findings) > 0 {
		kinds = append(kinds, "findings")
	}
	return views.Box{Title: strings.Join(kinds, ", "), Status: KeyHint(theme, ReadCausesKey, "read all")}.Divider(theme, width)
}

// Lines draws the most telling lines and the findings, in at most so many rows.
func (c *Causes) Lines(theme *views.Theme, width, rows int) []string {
	const mostLayouts = 4
	if c.drawn == nil || len(c.drawn) > mostLayouts {
		c.drawn = map[int]*views.Memo{}
	}
	if c.drawn[rows] == nil {
		c.drawn[rows] = &views.Memo{}
	}
	return c.drawn[rows].Lines(theme, width, func() []string {
		if rows <= 0 {
			return nil
		}
		var notes []string
		if doubt := c.said.Doubt(); doubt != "" {
			notes = Hang(theme.Warning, "", doubt, width)
		}
		for _, finding := range c.said.Findings {
			mark := SeverityStyle(theme, finding.Severity).Render(theme.Alert+" "+finding.Rule.ID) + " "
			notes = append(notes, views.ClipLines(theme, Hang(views.Style{}, mark, cmp.Or(finding.Detail, finding.Rule.Summary), width), width, 2)...)
		}
		said := c.drawSaid(theme, width, rows-min(len(notes), rows/2))
		return append(said, views.ClipLines(theme, notes, width, rows-len(said))...)
	})
}

func (c *Causes) drawSaid(theme *views.Theme, width, rows int) (lines []string) {
	const leastRows = 3 // an error line, and a gap on each side
	if headline := c.Headline(theme, width); rows < leastRows && headline != "" {
		return []string{headline}
	}
	gutter := theme.Faint.Render(theme.Vertical + " ")
	wrap := func(line session.CauseLine) []string {
		lead, style, most := gutter, views.Style{}, 2
		switch {
		case line.Error:
			style, most = theme.Failure, max(rows/2, 1)
		case line.InTrace:
			style = theme.Muted
		}
		if line.Kind != session.StderrEntry {
			lead += theme.Muted.Render(line.Label()) + " "
		}
		return views.ClipLines(theme, Hang(style, lead, line.Text, width), width, most)
	}
	room, late := rows, false
	if count := len(c.said.Lines); count > 0 && c.said.Lines[count-1].Late {
		room--
	}
	for _, line := range c.said.Brief(room, func(line session.CauseLine) int { return len(wrap(line)) }) {
		if line.Skipped > 0 {
			lines = append(lines, gutter+theme.Faint.Render(theme.Ellipsis+" "+text.Count(line.Skipped, "more line")))
		}
		if line.Late && !late {
			lines, late = append(lines, theme.Faint.Render(session.AfterTheReply+":")), true
		}
		if line.Seq != 0 {
			lines = append(lines, wrap(line)...)
		}
	}
	return views.ClipLines(theme, lines, width, rows)
}

// Text returns all that was loaded, as untrusted plain text.
func (c *Causes) Text() []byte {
	lines := c.said.Text(math.MaxInt32)
	if doubt := c.said.Doubt(); doubt != "" {
		lines = slices.Insert(lines, 0, doubt, "")
	}
	for _, finding := range c.said.Findings {
		lines = append(lines, "finding "+finding.Rule.ID+": "+cmp.Or(finding.Detail, finding.Rule.Summary))
	}
	return []byte(strings.Join(lines, "\n"))
}

// ReadCausesKey is the key of ReadAction.
const ReadCausesKey = "E"

// ReadAction opens all of the lines in a dialog, to be searched or copied.
func (c *Causes) ReadAction(theme *views.Theme) views.Action {
	return views.Action{
		Keys: views.Keys(ReadCausesKey), Label: "Read the stderr, logs and findings of that time",
		Unavailable: views.Unless(!c.Empty(), "The server wrote nothing at that time"),
		Run: func() tea.Cmd {
			reader := &causesDialog{Pager: pager.New(theme)}
			reader.SetFocused(true)
			return tea.Batch(reader.Show(&pager.Text{Bytes: c.Text()}), views.Open(reader))
		},
	}
}

type causesDialog struct {
	*pager.Pager
	closed bool
}

func (d *causesDialog) Title() string {
	return strings.TrimSpace("What the server wrote  " + d.Status())
}
func (d *causesDialog) Size(maxWidth, maxHeight int) (int, int) { return maxWidth, maxHeight }
func (d *causesDialog) Closed() bool                            { return d.closed }

func (d *causesDialog) Actions() []views.Action {
	return append(d.Pager.Actions(), views.Close("close", func() { d.closed = true }))
}
