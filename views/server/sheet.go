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
	labelWidth = 14
	// mostRows is how many entries of one list are shown, such as capabilities or calls in flight.
	mostRows = 40
)

// sheet is the lines of one box. All text that it is given is masked and made safe.
type sheet struct {
	theme   *views.Theme
	secrets *secrets.Set
	title   string
	width   int
	lines   []string
}

func (p *Pane) newSheet(title string, boxWidth int) *sheet {
	return &sheet{theme: p.theme, secrets: p.ws.Secrets, title: title, width: boxWidth - frameWidth}
}

// gap leaves a blank line, unless there is one already or nothing above.
func (s *sheet) gap() {
	if len(s.lines) > 0 && s.lines[len(s.lines)-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// heading starts a section. key, if the section can be changed, says how.
func (s *sheet) heading(title, key, does string) {
	s.gap()
	line := s.theme.Title.Render(title)
	if key != "" {
		line += "  " + s.theme.Key.Render(key) + " " + s.theme.Faint.Render(does)
	}
	s.lines = append(s.lines, line)
}

// say adds text after a styled lead, unless there is no text.
func (s *sheet) say(style views.Style, lead, text string) {
	if text != "" {
		s.lines = append(s.lines, pane.Hang(style, lead, s.secrets.MaskText(text), s.width)...)
	}
}

func (s *sheet) field(label, value string) {
	s.say(views.Style{}, views.Fit(s.theme, s.theme.Muted.Render(label), labelWidth), value)
}

// more says how many entries of a list of count were left out.
func (s *sheet) more(count int) {
	if count > mostRows {
		s.say(s.theme.Muted, "", "and "+text.Count(count-mostRows, "other"))
	}
}

// prose is Markdown as it was last laid out.
type prose struct {
	source string
	drawn  views.Memo
}

func (s *sheet) prose(kept *prose, source string) {
	if kept.source != source {
		*kept = prose{source: source}
	}
	s.lines = append(s.lines, kept.drawn.Lines(s.theme, s.width, func() []string {
		return pane.Prose(s.theme, s.secrets.MaskText(source), s.width)
	})...)
}
