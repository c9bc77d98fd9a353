// Package traffic is the pane that shows every frame of a session, as calls or
// one by one, and the strip that keeps the newest in view under the other panes.
package traffic

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/input"
	"mcploupe/views/pane"
)

// Pane is the Traffic pane.
type Pane struct {
	workspace *pane.Workspace
	theme     *views.Theme
	state     *session.State

	perFrame bool
	query    query
	feed     *feed
	rows     rowList
	gists    map[protocol.Seq]string
	fetching bool
	// unfolded holds the stack traces that the user has unfolded, by their first lines.
	unfolded map[protocol.Seq]bool

	cursor views.Cursor
	// selected is the frame that the cursor keeps to while rows come and go.
	selected  protocol.Seq
	following bool
	// unseen counts the rows after pausedAt, the newest frame when following stopped.
	pausedAt protocol.Seq
	unseen   int
	// sought is a frame to select as soon as the rows have caught up with it.
	sought *pane.ShowFrame

	detail   *detail
	listOnly bool
	// draft is the request being composed, and edited the logged one being changed.
	draft, edited *draft

	// height and stripHeight bound the rows that were last in view in each; inStrip says which is in view now.
	height, stripHeight              int
	inStrip                          bool
	listArea, detailArea, statusArea views.Rect
	ticking                          bool
}

// query is the filter line. While its text has a problem, the last good filter stays in force.
type query struct {
	line    input.Field
	typing  bool
	filter  *filter.Filter
	inForce string
	problem *filter.Error
}

// New returns the pane, following the newest row.
func New(workspace *pane.Workspace) *Pane {
	const likelyHeight = 48
	p := &Pane{
		workspace: workspace, theme: workspace.Theme, state: workspace.State,
		gists: map[protocol.Seq]string{}, unfolded: map[protocol.Seq]bool{}, following: true,
		height: likelyHeight, stripHeight: likelyHeight, detail: newDetail(workspace),
	}
	p.query.line.Placeholder = "text, tool:NAME, status:failed, took>1s, -is:log"
	p.query.line.Suggest = func(typed string) []string { return filter.Complete(p.state, typed) }
	p.cursor.Moved = p.moved
	return p
}

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd { return p.refresh(false) }

func (p *Pane) refresh(inStrip bool) tea.Cmd {
	p.inStrip = inStrip
	if p.feed == nil {
		return p.rebuild()
	}
	return p.advance()
}

// Ticking implements pane.Pane, for whichever of the pane and the strip was drawn last.
func (p *Pane) Ticking() bool { return p.ticking }

// Frame returns the selected row's frame, or 0 if there are no rows.
func (p *Pane) Frame() protocol.Seq {
	if len(p.rows.seqs) == 0 {
		return 0
	}
	return p.rows.seqs[p.cursor.Index]
}

// Call returns the call that the selected row belongs to, or nil.
func (p *Pane) Call() *session.Call {
	if seq := p.Frame(); seq != 0 {
		return p.state.Entry(seq).Call
	}
	return nil
}

// Filter returns the expression that is in force.
func (p *Pane) Filter() string { return p.query.inForce }

// settle puts the cursor where it belongs among the rows as they now are, and loads what is then in view.
func (p *Pane) settle() tea.Cmd {
	var seeking tea.Cmd
	if p.sought != nil && p.feed.started && p.feed.scanned >= p.sought.Seq {
		seeking = p.seek()
	}
	index := len(p.rows.seqs)
	if !p.following && p.selected != 0 {
		index, _ = p.rowOf(p.selected)
	}
	p.cursor.Index = max(min(index, len(p.rows.seqs)-1), 0)
	if p.inStrip {
		return p.fetchGists()
	}
	return tea.Batch(seeking, p.fetchGists(), p.detail.show(p.Frame(), p.rows.perFrame))
}

// rowOf returns the row that shows a frame: its own, or that of its call or its stack trace. Failing that, it returns the nearest.
func (p *Pane) rowOf(seq protocol.Seq) (index int, found bool) {
	index, found = p.rows.find(p.state, seq)
	if entry := p.state.Entry(seq); !found && !p.rows.perFrame && entry.Call != nil {
		index, found = p.rows.find(p.state, entry.Call.Request)
		found = found && isReply(entry)
	} else if trace := p.state.TraceAt(seq); !found && !p.rows.perFrame && trace != nil {
		index, found = p.rows.find(p.state, trace.First)
	}
	return index, found
}

// seek selects the sought frame, first lifting whatever hides it.
func (p *Pane) seek() tea.Cmd {
	sought := *p.sought
	switch _, found := p.rowOf(sought.Seq); {
	case found:
		p.sought, p.selected = nil, sought.Seq
		p.detail.aimAt(sought)
		return nil
	case p.query.filter != nil:
		return tea.Batch(p.clearFilter(), views.Say("Cleared the filter, which hid that frame"))
	}
	p.perFrame = true
	return p.rebuild()
}

func (p *Pane) showFrame(target pane.ShowFrame) tea.Cmd {
	if target.Seq == 0 || target.Seq > p.state.Last() {
		return nil
	}
	p.pause()
	p.sought, p.listOnly, p.query.typing = &target, false, false
	p.detail.focused = target.Path != ""
	return p.Refresh()
}

func (p *Pane) moved() tea.Cmd {
	p.cursor.Index = max(min(p.cursor.Index, len(p.rows.seqs)-1), 0)
	if p.cursor.Index < len(p.rows.seqs)-1 {
		p.pause()
	} else {
		p.following = true
	}
	p.selected, p.sought = p.Frame(), nil
	return p.settle()
}

func (p *Pane) pause() {
	if p.following {
		p.following, p.selected, p.pausedAt, p.unseen = false, p.Frame(), p.state.Last(), 0
	}
}

// ShowFirstProblem selects the first note or failure of a recording that has been read, unless the user has moved already.
func (p *Pane) ShowFirstProblem() tea.Cmd {
	if !p.following || p.query.typing || p.query.filter != nil {
		return nil
	}
	return p.showFrame(pane.ShowFrame{Seq: p.state.FirstProblem()})
}

// Follow keeps the newest row selected.
func (p *Pane) Follow() tea.Cmd {
	p.following, p.sought = true, nil
	return p.settle()
}

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return p.query.typing || p.detail.focused && p.detail.widget().Typing() }

// Update implements views.Widget. It also takes pane.ShowFrame and pane.ShowCall.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pane.ShowFrame:
		return p.showFrame(msg)
	case pane.ShowCall:
		return p.showFrame(pane.ShowFrame{Seq: msg.Call.Request})
	case views.Click, views.Wheel:
		return p.mouse(msg)
	}
	switch {
	case p.query.typing && p.query.line.Update(msg):
		return p.refilter()
	case !p.query.typing && p.detail.focused:
		return p.detail.widget().Update(msg)
	}
	return nil
}

func (p *Pane) mouse(msg tea.Msg) tea.Cmd {
	_, isClick := msg.(views.Click)
	if pane.Clicked(p.statusArea, msg) {
		return pane.Press(p.listActions(), "f")
	}
	if inside, hit := p.listArea.Hit(msg); hit {
		p.detail.focused = p.detail.focused && !isClick
		moved := p.cursor.Update(inside)
		if click, _ := inside.(views.Click); isClick && p.cursor.Extent().Top+click.Y == p.cursor.Index {
			if trace := traceOf(p.state, p.rows.perFrame, p.Frame()); trace != nil {
				return tea.Batch(moved, p.toggleTrace(trace))
			}
		}
		return moved
	}
	if inside, hit := p.detailArea.Hit(msg); hit && p.Frame() != 0 {
		p.pause()
		p.query.typing = p.query.typing && !isClick
		return tea.Batch(p.detail.mouse(inside), p.settle())
	}
	return nil
}

func (p *Pane) refilter() tea.Cmd {
	q := &p.query
	parsed, err := filter.Parse(q.line.Value())
	q.problem, _ = errors.AsType[*filter.Error](err)
	if err != nil {
		return nil
	}
	q.filter, q.inForce = parsed, q.line.Value()
	if parsed == nil {
		q.inForce = ""
	}
	return p.rebuild()
}

func (p *Pane) clearFilter() tea.Cmd {
	p.query.line.SetValue("")
	return p.refilter()
}
