package replay

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/client"
	"mcploupe/session/replay"
	"mcploupe/views"
	"mcploupe/views/pager"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// mostKept is how many different steps are shown, and how many of the others.
const mostKept = 500

// mostPassed is how many of a step's differences that were let pass are shown.
const mostPassed = 20

// results is the dialog of a replay, under way or over.
type results struct {
	theme *views.Theme
	plan  *replay.Plan
	stop  context.CancelFunc
	// done counts the steps that have ended. All else of the run is the job's until summary is set.
	done    atomic.Int64
	summary *summary
	pager   *pager.Pager
	closed  bool
}

type summary struct {
	totals            replay.Totals
	different, others []replay.Result
	err               error
}

func (s *setup) run() tea.Cmd {
	ctx, stop := context.WithCancel(s.workspace.Context)
	r := &results{theme: s.workspace.Theme, plan: s.plan, stop: stop, pager: pager.New(s.workspace.Theme)}
	r.pager.SetFocused(true)
	all := &summary{totals: replay.Totals{}}
	ended := s.StartJob(func() error {
		defer stop()
		return s.perform(ctx, func(step replay.Result) error {
			r.done.Add(1)
			all.add(step)
			return nil
		})
	}, func(err error) tea.Cmd {
		all.err = err
		return r.finish(all)
	})
	return tea.Batch(views.Open(r), r.redraw(), ended)
}

func (s *setup) perform(ctx context.Context, report func(replay.Result) error) error {
	options := replay.Options{Values: s.values, Secrets: s.workspace.Secrets}
	if c := s.workspace.Client; c != nil {
		options.Asker = c.Asker()
		return s.plan.Run(ctx, c, options, report)
	}
	c, err := s.Dial(s.target, s.plan)
	if err != nil {
		return err
	}
	defer c.Session().Close()
	defer c.Close()
	if err := c.Connect(ctx); err != nil {
		return err
	}
	options.Asker, options.Exclusive = client.Nobody{}, true
	return s.plan.Run(ctx, c, options, report)
}

func (s *summary) add(step replay.Result) {
	s.totals[step.Verdict]++
	kept := &s.others
	if step.Verdict == replay.Different {
		kept = &s.different
	}
	if len(*kept) < mostKept {
		*kept = append(*kept, step)
	}
}

// redraw wakes the screen while the replay runs, since its server may be none that the screen follows.
func (r *results) redraw() tea.Cmd {
	const interval = 100 * time.Millisecond
	if r.summary != nil {
		return nil
	}
	return views.After(interval, r.redraw)
}

func (r *results) finish(all *summary) tea.Cmd {
	r.summary = all
	var parts []pager.Part
	for _, step := range all.different {
		parts = slices.Concat(parts, []pager.Part{heading(step)}, result.ChangeParts(step.Changes), []pager.Part{&pager.Text{}})
	}
	for _, step := range all.others {
		parts = append(parts, heading(step))
	}
	if left := int(r.done.Load()) - len(all.different) - len(all.others); left > 0 {
		parts = append(parts, &pager.Text{Bytes: fmt.Appendf(nil, "and %d more, which mcploupe replay lists", left)})
	}
	return r.pager.Show(parts...)
}

func heading(step replay.Result) pager.Part {
	label := step.Step.Label() + "  #" + step.Step.Call.ID.JSON().Display()
	return &pager.Lines{Source: []byte(label), Render: func(theme *views.Theme, width int) []string {
		style, glyph := theme.Muted, " "
		switch step.Verdict {
		case replay.Same:
			style, glyph = theme.Success, theme.Check
		case replay.Different:
			style, glyph = theme.Failure, theme.Cross
		case replay.Skipped:
		}
		line := style.Render(fmt.Sprintf("%s %-9s  ", glyph, step.Verdict)) + text.Preview(label, width)
		lines := []string{views.Clip(theme, line, width)}
		if step.Note != "" {
			lines = append(lines, pane.Hang(theme.Muted, "  ", step.Note, width)...)
		}
		for _, passed := range step.PassedLines(mostPassed) {
			lines = append(lines, views.Clip(theme, theme.Muted.Render("  "+text.Preview(passed, width)), width))
		}
		return lines
	}}
}

func (r *results) Title() string { return "Replay" }
func (r *results) Closed() bool  { return r.closed }
func (r *results) Typing() bool  { return r.pager.Typing() }

func (r *results) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, waiting = 120, 5
	if r.summary == nil {
		return min(maxWidth, widest), min(maxHeight, waiting)
	}
	if len(r.summary.different) == 0 {
		lines := waiting
		for _, step := range r.summary.others {
			lines += 2 + min(len(step.Passed), mostPassed)
		}
		maxHeight = min(maxHeight, lines)
	}
	return min(maxWidth, widest), maxHeight
}

func (r *results) Actions() []views.Action {
	if r.summary == nil {
		return []views.Action{{Keys: views.Keys("x", "esc"), Label: "Stop the replay", Hint: "stop", Run: views.Do(r.stop)}}
	}
	return append(r.pager.Actions(), views.Close("close", func() { r.closed = true }))
}

func (r *results) Update(msg tea.Msg) tea.Cmd {
	if _, clicked := msg.(views.Click); clicked {
		return nil
	}
	return r.pager.Update(msg)
}

func (r *results) View(width, height int) []string {
	t, done, steps := r.theme, int(r.done.Load()), r.plan.Steps
	if r.summary == nil {
		at := min(done, len(steps)-1)
		return views.Fill(t, views.Indent([]string{
			"", fmt.Sprintf("Step %d of %d: %s", at+1, len(steps), text.Preview(steps[at].Label(), width)),
			"", views.Bar(t, float64(done)/float64(len(steps)), max(width-2, 0)),
		}), width, height)
	}
	style := t.Success
	if len(r.summary.different) > 0 || r.summary.err != nil {
		style = t.Failure
	}
	head := pane.Hang(style, " ", r.summary.totals.String(), width)
	if err := r.summary.err; err != nil {
		head = append(head, pane.Hang(t.Failure, " ", fmt.Sprintf("Stopped after %d of %d steps: %v", done, len(steps), err), width)...)
	}
	head = append(head, views.Box{Title: t.Muted.Render("- recorded, + now"), Status: r.pager.Status()}.Divider(t, width))
	return views.Fill(t, append(head, r.pager.View(width, max(height-len(head), 0))...), width, height)
}
