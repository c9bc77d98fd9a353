package server

import (
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/views"
	"mcploupe/views/pane"
)

const (
	// frameWidth is what a box's edges and margins take.
	frameWidth = 4
	// mostRows is how many entries of one list are shown, such as capabilities or calls in flight.
	mostRows = 40
)

// page is the lines of one box. All text that it is given is masked and made safe.
type page struct {
	theme   *views.Theme
	secrets *secrets.Set
	title   string
	width   int
	lines   []string
	// hints are the lines that offer a key, which a click on them presses.
	hints map[int]string
}

func (p *Pane) newPage(title string, boxWidth int) *page {
	return &page{theme: p.theme, secrets: p.ws.Secrets, title: title, width: boxWidth - frameWidth, hints: map[int]string{}}
}

// gap leaves a blank line, unless there is one already or nothing above.
func (s *page) gap() {
	if len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// heading starts a section. key, if the section can be changed, says how.
func (s *page) heading(title, key, does string) {
	s.gap()
	line := s.theme.Title.Render(title)
	if key != "" {
		line += "  " + pane.KeyHint(s.theme, key, does)
		s.hints[len(s.lines)] = key
	}
	s.lines = append(s.lines, line)
}

// wrap lays out text after a styled lead. No text gives no lines.
func (s *page) wrap(style views.Style, lead, content string, width int) []string {
	if content == "" {
		return nil
	}
	return pane.Hang(style, lead, s.secrets.MaskText(content), width)
}

// say adds text after a styled lead, unless there is no text.
func (s *page) say(style views.Style, lead, content string) {
	s.lines = append(s.lines, s.wrap(style, lead, content, s.width)...)
}

// field is a row for table, which is left out if it has no value.
func (s *page) field(label, value string) pane.Field {
	return pane.Field{Label: s.theme.Muted.Render(label), Value: func(width int) []string { return s.wrap(views.Style{}, "", value, width) }}
}

func (s *page) table(fields []pane.Field) {
	s.lines = append(s.lines, pane.Fields(s.theme, fields, s.width)...)
}

// more says how many entries of a list of count were left out.
func (s *page) more(count int) {
	if count > mostRows {
		s.say(s.theme.Muted, "", "and "+text.Count(count-mostRows, "other"))
	}
}

// prose is Markdown as it was last laid out.
type prose struct {
	source string
	drawn  views.Memo
}

func (s *page) prose(kept *prose, source string) {
	if kept.source != source {
		*kept = prose{source: source}
	}
	s.lines = append(s.lines, kept.drawn.Lines(s.theme, s.width, func() []string {
		return pane.Prose(s.theme, s.secrets.MaskText(source), s.width)
	})...)
}
