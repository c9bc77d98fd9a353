package branches

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/session/branches"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// resultDialog shows all that came of a branch.
type resultDialog struct {
	theme  *views.Theme
	branch *branches.Branch
	viewer *result.Viewer
	causes pane.Causes
	closed bool
}

func (p *Pane) openResult(b *branches.Branch) tea.Cmd {
	ws := p.ws
	d := &resultDialog{theme: ws.Theme, branch: b, viewer: result.New(ws.Theme, result.Options{})}
	d.viewer.SetFocused(true)
	p.following = false
	if b.Call == nil {
		return views.Open(d)
	}
	outcome := result.Outcome{
		Method: b.Call.Method, Result: b.Result.Result, Error: b.Result.Error,
		OutputSchema: ws.State.OutputSchemaAt(b.Call.Name, b.Call.Outcome), Marks: result.MarksOf(ws.Session, ws.State, b.Call),
	}
	if was := p.changes[b].Before; was != nil {
		if outcome.Previous = was.Result.Result; was.Result.Error.Exists() {
			outcome.Previous = was.Result.Error
		}
	}
	// A crash may come after the reply.
	span := ws.State.CallSpan(b.Call)
	span.To = max(span.To, b.To)
	return tea.Batch(views.Open(d), d.viewer.Load(outcome), d.causes.Follow(ws, span))
}

func (d *resultDialog) Title() string { return text.Preview(d.branch.Title(), 200) }
func (d *resultDialog) Closed() bool  { return d.closed }
func (d *resultDialog) Typing() bool  { return d.viewer.Typing() }

func (d *resultDialog) Size(maxWidth, maxHeight int) (width, height int) {
	const widest, highest = 120, 30
	return min(maxWidth, widest), min(maxHeight, highest)
}

func (d *resultDialog) Actions() []views.Action {
	return slices.Concat(d.viewer.Actions(), []views.Action{d.causes.ReadAction(d.theme), views.Close("back", func() { d.closed = true })})
}

func (d *resultDialog) Update(msg tea.Msg) tea.Cmd { return d.viewer.Update(msg) }

func (d *resultDialog) View(width, height int) []string {
	theme, b := d.theme, d.branch
	if b.Result.Result.Exists() || b.Result.Error.Exists() {
		return views.Fill(theme, d.causes.ViewAbove(theme, d.viewer, width, height, b.Failed()), width, height)
	}
	lines := pane.Hang(views.Style{}, " "+outcomeWord(theme, b)+" ", b.Summary, width)
	return views.Fill(theme, append(lines, d.causes.View(theme, width, max(height-len(lines), 0))...), width, height)
}
