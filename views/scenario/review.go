package scenario

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/session/scenario"
	"mcploupe/views"
	"mcploupe/views/pager"
	"mcploupe/views/pane"
)

// review is the dialog that asks about one change to the snapshots after another. Each is written as it is accepted.
type review struct {
	ws      *pane.Workspace
	play    *scenario.Play
	updates []scenario.Update
	at      int
	pager   *pager.Pager
	// lines are those of the change in view.
	lines []scenario.Line
	// loading means that the change in view is being written, or the next one laid out.
	loading, closed bool
}

// openReview starts with the changes of a step, if it has any.
func openReview(ws *pane.Workspace, play *scenario.Play, updates []scenario.Update, step scenario.StepResult) tea.Cmd {
	first := max(slices.IndexFunc(updates, func(update scenario.Update) bool {
		return slices.ContainsFunc(step.Failures, func(failure scenario.Failure) bool { return failure.Place == update.Place })
	}), 0)
	r := &review{ws: ws, play: play, updates: slices.Concat(updates[first:], updates[:first]), pager: pager.New(ws.Theme)}
	r.pager.SetFocused(true)
	return views.Async(updates[first].Explain, func(lines []scenario.Line) tea.Cmd { return tea.Batch(r.show(lines), views.Open(r)) })
}

func (r *review) show(lines []scenario.Line) tea.Cmd {
	// The pager draws only the parts in view, so a long snapshot is cut into several.
	const linesInPart = 200
	var parts []pager.Part
	for chunk := range slices.Chunk(lines, linesInPart) {
		var source []byte
		for _, line := range chunk {
			source = append(append(source, line.Text...), '\n')
		}
		parts = append(parts, &pager.Lines{Source: source, Render: func(theme *views.Theme, width int) []string {
			return views.Indent(drawLines(theme, chunk, theme.Failure, theme.Success, max(width-2, 1)))
		}})
	}
	r.lines, r.loading = lines, false
	return r.pager.Show(parts...)
}

// pass goes on past some changes.
func (r *review) pass(count int) tea.Cmd {
	if r.at+count == len(r.updates) {
		r.closed = true
		return nil
	}
	r.at, r.loading = r.at+count, true
	return views.Async(r.updates[r.at].Explain, r.show)
}

func (r *review) accept(count int) tea.Cmd {
	player, play, accepted := r.ws.Scenarios, r.play, r.updates[r.at:r.at+count]
	r.loading = true
	return views.Async(func() error { return player.Accept(play, accepted) }, func(err error) tea.Cmd {
		if err != nil {
			r.closed = true
			return views.Warn(err.Error())
		}
		return tea.Batch(r.pass(count), views.Say("Updated "+text.Count(count, "snapshot")+" in "+scenario.SnapshotFile(play.Path)))
	})
}

func (r *review) Title() string { return fmt.Sprintf("Snapshot %d of %d", r.at+1, len(r.updates)) }
func (r *review) Closed() bool  { return r.closed }
func (r *review) Typing() bool  { return r.pager.Typing() }

func (r *review) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, spare = 110, 3
	width = min(maxWidth, widest)
	start := drawFailure(r.ws.Theme, r.lines[:min(len(r.lines), maxHeight)], max(width-4, 1))
	return width, min(maxHeight, len(start)+spare)
}

func (r *review) Actions() []views.Action {
	if r.pager.Typing() {
		return r.pager.Actions()
	}
	busy, left := views.Unless(!r.loading, "Still working"), len(r.updates)-r.at
	return slices.Concat([]views.Action{
		{Keys: views.Keys("y"), Label: "Accept this change, and write it", Hint: "accept", Unavailable: busy, Run: func() tea.Cmd { return r.accept(1) }},
		{Keys: views.Keys("n"), Label: "Leave this snapshot as it is", Hint: "skip", Unavailable: busy, Run: func() tea.Cmd { return r.pass(1) }},
		{Keys: views.Keys("a"), Label: "Accept this change and all the rest", Hint: "accept all", Unavailable: busy, Run: func() tea.Cmd { return r.accept(left) }},
		views.Close("close", func() { r.closed = true }),
	}, r.pager.Actions())
}

func (r *review) Update(msg tea.Msg) tea.Cmd {
	if _, clicked := msg.(views.Click); clicked {
		return nil
	}
	return r.pager.Update(msg)
}

func (r *review) View(width, height int) []string {
	theme := r.ws.Theme
	keys := " " + pane.KeyHint(theme, "y", "accept and write") + "  " + pane.KeyHint(theme, "n", "skip")
	if left := len(r.updates) - r.at; left > 1 {
		keys += "  " + pane.KeyHint(theme, "a", fmt.Sprint("accept all ", left))
	}
	lines := append(r.pager.View(width, max(height-2, 0)), views.Box{Status: r.pager.Status()}.Divider(theme, width), keys)
	return views.Fill(theme, lines, width, height)
}
