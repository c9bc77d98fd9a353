package pager

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/input"
)

// maxMatches bounds the memory of a search.
const maxMatches = 500_000

type match struct{ part, offset int32 }

type search struct {
	line    input.Field
	typing  bool
	query   string
	needle  Needle
	matches []match
	// current is the match that the cursor was last sent to, or -1.
	current int
	// origin is where the cursor was when the typing began, and landed where the current match put it.
	origin, landed match
	// cancel is set while a search runs.
	cancel context.CancelFunc
}

// Bar draws a line being typed, after a label and before a styled note.
func Bar(theme *views.Theme, label string, line *input.Field, note string, width int) string {
	label, note = " "+theme.Key.Render(label)+" ", views.Clip(theme, note, width/2)
	return views.Fit(theme, label+line.View(theme, max(width-views.Width(label+note)-2, 0), true)+" "+note, width)
}

// Status returns the styled state of the search, or nothing if there is none.
func (p *Pager) Status() string {
	s := &p.search
	total := strconv.Itoa(len(s.matches))
	if len(s.matches) >= maxMatches {
		total += "+"
	}
	switch {
	case s.query == "":
		return ""
	case s.cancel != nil:
		return p.theme.Muted.Render("searching" + p.theme.Ellipsis)
	case len(s.matches) == 0:
		return p.theme.Warning.Render("no match")
	case s.current >= 0:
		return p.theme.Accent.Render("match " + strconv.Itoa(s.current+1) + " of " + total)
	case len(s.matches) == 1:
		return p.theme.Accent.Render("1 match")
	}
	return p.theme.Accent.Render(total + " matches")
}

func (p *Pager) typingActions() []views.Action {
	s := &p.search
	return []views.Action{
		{Keys: views.Keys("enter"), Label: "Stay on this match", Hint: "done", Run: views.Do(func() {
			s.typing = false
			s.line.SetValue("")
		})},
		{Keys: views.Keys("esc"), Label: "Cancel the search", Hint: "cancel", Run: func() tea.Cmd {
			s.typing = false
			return p.find("", false)
		}},
		p.matchAction("down", "Next match", "next", 1),
		p.matchAction("up", "Previous match", "", -1),
	}
}

func (p *Pager) searchActions() []views.Action {
	s := &p.search
	actions := []views.Action{{Keys: views.Keys("/"), Label: "Search the text", Hint: "search", Run: func() tea.Cmd {
		s.typing, s.origin = true, p.here()
		return p.find(s.line.Value(), true)
	}}}
	if s.query == "" {
		return actions
	}
	return append(actions, p.matchAction("n", "Next match", "next", 1), p.matchAction("N", "Previous match", "", -1),
		views.Action{Keys: views.Keys("esc"), Label: "Clear the search", Hint: "clear search", Run: func() tea.Cmd { return p.find("", false) }})
}

func (p *Pager) matchAction(key, label, hint string, direction int) views.Action {
	s := &p.search
	return views.Action{
		Keys: views.Keys(key), Label: label, Hint: hint, Unavailable: views.Unless(len(s.matches) > 0, "No match"),
		Run: views.Do(func() {
			if s.current >= 0 && s.landed == p.here() {
				p.goToMatch(s.current + direction)
			} else {
				p.goToMatch(s.firstFrom(p.here()) + min(direction, 0))
			}
		}),
	}
}

func (p *Pager) here() match {
	part, row := p.Current()
	if row == nil {
		return match{}
	}
	return match{int32(part), int32(row.Offset())}
}

func (s *search) firstFrom(start match) int {
	index, _ := slices.BinarySearchFunc(s.matches, start, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.offset, b.offset))
	})
	return index
}

func (p *Pager) goToMatch(index int) {
	s := &p.search
	s.current = (index + len(s.matches)) % len(s.matches)
	found := s.matches[s.current]
	p.Jump(int(found.part), p.parts[found.part].Seek(p.Layout(), int(found.offset)))
	s.landed = p.here()
}

// find starts a search in place of any earlier one.
func (p *Pager) find(query string, jump bool) tea.Cmd {
	s := &p.search
	if s.cancel != nil {
		s.cancel()
	}
	s.query, s.needle, s.matches, s.current, s.cancel = query, newNeedle(query), nil, -1, nil
	if query == "" || len(p.parts) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	parts, needle := p.parts, s.needle
	return views.Async(func() []match { return findAll(ctx, parts, needle) }, func(matches []match) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		cancel()
		s.matches, s.cancel = matches, nil
		if jump && len(matches) > 0 {
			p.goToMatch(s.firstFrom(s.origin))
		}
		return nil
	})
}

func findAll(ctx context.Context, parts []Part, needle Needle) []match {
	var matches []match
	for i, part := range parts {
		for start := range needle.in(ctx, part.Text()) {
			matches = append(matches, match{int32(i), int32(start)})
			if len(matches) == maxMatches {
				return matches
			}
		}
	}
	return matches
}
