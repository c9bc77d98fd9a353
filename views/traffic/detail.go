package traffic

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// page is one way of looking at the selected row.
type page int

const (
	// requestPage also shows a frame that is neither a request nor a reply.
	requestPage page = iota
	replyPage
	resultPage
	causesPage
	sequencePage
	httpPage
	findingsPage
)

// pageWidget draws a page.
type pageWidget interface {
	views.Widget
	SetFocused(focused bool)
	Extent() views.Extent
	Status() string
}

// detail shows the selected row. It goes on showing the row before until the new one has loaded.
type detail struct {
	workspace *pane.Workspace
	theme     *views.Theme
	state     *session.State

	seq      protocol.Seq
	perFrame bool
	shown    *detailContent
	// stale means that a load was asked for while another was under way.
	loading, stale bool
	focused        bool
	// chosen is the page that the user last turned to, and second the last other than the request.
	chosen, second page
	// aim is a place to reveal once its frame has loaded.
	aim pane.ShowFrame

	request, reply *jsonview.Viewer
	text           *pager.Pager
	result         *result.Viewer
	causes         pane.Causes
	drawnPages     map[page]*drawnPage
	// areas are where pages and their tabs were last drawn.
	areas, tabs map[page]views.Rect
}

func newDetail(workspace *pane.Workspace) *detail {
	theme := workspace.Theme
	d := &detail{
		workspace: workspace, theme: theme, state: workspace.State, shown: &detailContent{}, chosen: replyPage, second: replyPage,
		request: jsonview.New(theme), reply: jsonview.New(theme), text: pager.New(theme),
		areas: map[page]views.Rect{}, tabs: map[page]views.Rect{},
		result: result.New(theme, result.Options{OpenResource: pane.OpenLink}),
	}
	d.drawnPages = map[page]*drawnPage{
		sequencePage: {theme: theme, draw: d.drawDiagram},
		causesPage:   {theme: theme, draw: d.drawCauses},
		httpPage:     {theme: theme, draw: d.drawHTTP},
		findingsPage: {theme: theme, draw: d.drawFindings},
	}
	return d
}

// show turns to a row. Among frames, a request or reply brings up its own page.
func (d *detail) show(seq protocol.Seq, perFrame bool) tea.Cmd {
	if seq == 0 {
		d.seq, d.focused = 0, false
		return nil
	}
	if entry := d.state.Entry(seq); seq != d.seq && d.chosen <= replyPage && d.aim.Seq == 0 {
		if isReply(entry) {
			d.choose(replyPage)
		} else if perFrame {
			d.choose(requestPage)
		}
	}
	d.seq, d.perFrame = seq, perFrame
	var span session.Span
	if call := pairAt(d.state, seq); call != nil && call.From == protocol.Client && call.Status.Failure() {
		span = d.state.CallSpan(call)
	}
	return tea.Batch(d.load(), d.causes.Follow(d.workspace, span))
}

func (d *detail) aimAt(target pane.ShowFrame) {
	d.aim = target
	d.choose(requestPage)
	if isReply(d.state.Entry(target.Seq)) {
		d.choose(replyPage)
	}
}

func (d *detail) key() detailKey {
	state := d.state
	want := detailKey{seq: d.seq, first: d.seq, call: state.Entry(d.seq).Call, whole: d.focused}
	if trace := traceOf(state, d.perFrame, d.seq); trace != nil {
		want.traceEnd = trace.Last
		return want
	}
	if want.call == nil {
		want.until = min(d.seq+exchangeReach, state.Last())
		return want
	}
	if pairAt(state, d.seq) != nil {
		want.first, want.reply = want.call.Request, want.call.Reply
		if d.second == resultPage {
			want.outcome = want.call.Outcome
		}
	}
	if root := want.call.Root(); root.Status.Open() || want.call.Status.Open() {
		want.until = state.Last()
	} else {
		// The HTTP exchange that carries the client's reply comes after that reply.
		want.until = min(max(state.SeqAt(root.Ended.Time()), root.Reply, want.call.Reply, d.seq)+exchangeReach, state.Last())
	}
	return want
}

func (d *detail) load() tea.Cmd {
	if d.loading || d.seq == 0 {
		d.stale = d.loading
		return nil
	}
	want, before, w := d.key(), d.shown, d.workspace
	if want == before.detailKey {
		d.reveal()
		return nil
	}
	d.loading, d.stale = true, false
	return views.Async(func() *detailContent { return loadDetail(w.Context, w.Session, want, before) }, func(loaded *detailContent) tea.Cmd {
		d.loading = false
		cmd := d.present(loaded)
		if !d.stale {
			d.reveal()
			return cmd
		}
		return tea.Batch(cmd, d.load())
	})
}

// present hands the viewers what is new in a detailContent, so that the rest keep their cursors.
func (d *detail) present(loaded *detailContent) tea.Cmd {
	before := d.shown
	d.shown = loaded
	changed := func(a, b body) bool { return a.Seq != b.Seq || a.withheld != b.withheld }
	var cmds []tea.Cmd
	if changed(loaded.request, before.request) || loaded.traceEnd != before.traceEnd {
		if d.isText() {
			cmds = append(cmds, d.text.Show(&pager.Text{Bytes: loaded.request.Data}))
		} else {
			cmds = append(cmds, d.request.Load(loaded.request.Data))
		}
	}
	if changed(loaded.response, before.response) {
		cmds = append(cmds, d.reply.Load(loaded.response.Data))
	}
	if loaded.result != before.result {
		cmds = append(cmds, d.result.Load(d.outcome()))
	}
	for _, drawn := range d.drawnPages {
		drawn.redraw(loaded.seq != before.seq)
	}
	return tea.Batch(cmds...)
}

func (d *detail) outcome() result.Outcome {
	loaded := d.shown
	if loaded.result == nil {
		return result.Outcome{}
	}
	outcome := result.Outcome{Method: loaded.call.Method, Result: loaded.result.Result, Error: loaded.result.Error}
	outcome.Marks = result.MarksOf(d.workspace.Session, d.state, loaded.call)
	if outcome.Method == protocol.CallTool {
		outcome.OutputSchema = d.state.OutputSchemaAt(loaded.call.Name, loaded.call.Root().Outcome)
	}
	return outcome
}

func (d *detail) reveal() {
	switch {
	case d.aim.Path == "":
	case d.aim.Seq == d.shown.response.Seq:
		d.reply.Reveal(d.aim.Path)
	case d.aim.Seq == d.shown.request.Seq:
		d.request.Reveal(d.aim.Path)
	}
	d.aim = pane.ShowFrame{}
}

// isText reports whether the frame is stderr that is shown as text rather than as JSON.
func (d *detail) isText() bool {
	frame := d.shown.request
	return frame.Channel == protocol.Stderr && (d.shown.traceEnd != 0 || !protocol.JSON(frame.Data).IsObject())
}

// pages lists those that the row in view has.
func (d *detail) pages() []page {
	shown, pages := d.shown, []page{requestPage}
	if shown.seq == 0 {
		return pages
	}
	add := func(has bool, p page) {
		if has {
			pages = append(pages, p)
		}
	}
	call := pairAt(d.state, shown.seq)
	add(shown.reply != 0, replyPage)
	add(call != nil && call.Outcome != 0 && slices.Contains([]string{
		protocol.CallTool, protocol.GetPrompt, protocol.ReadResource, protocol.TaskResult,
	}, call.Method), resultPage)
	add(call != nil && d.causes.HasLines(), causesPage)
	add(shown.call != nil, sequencePage)
	add(len(shown.http) > 0, httpPage)
	add(len(d.findings()) > 0, findingsPage)
	return pages
}

// page returns the page that keys go to: the chosen one if the row has it, and else the one that suits the row.
func (d *detail) page() page {
	switch pages := d.pages(); {
	case slices.Contains(pages, d.chosen):
		return d.chosen
	case slices.Contains(pages, httpPage) && filter.IsHTTP(d.state.Entry(d.shown.seq)):
		return httpPage
	}
	return requestPage
}

func (d *detail) choose(p page) {
	d.chosen = p
	if p != requestPage {
		d.second = p
	}
}

func (d *detail) turn(by int) {
	pages := d.pages()
	d.choose(pages[(slices.Index(pages, d.page())+by+len(pages))%len(pages)])
}

func (d *detail) widget() pageWidget { return d.widgetOf(d.page()) }

func (d *detail) widgetOf(p page) pageWidget {
	switch {
	case p == requestPage && d.isText():
		return d.text
	case p == requestPage:
		return d.request
	case p == replyPage:
		return d.reply
	case p == resultPage:
		return d.result
	}
	return d.drawnPages[p]
}

// findings returns those on the frames in view.
func (d *detail) findings() []*session.Finding {
	return slices.Concat(d.state.FindingsAt(d.shown.first), d.state.FindingsAt(d.shown.reply))
}

func (d *detail) mouse(msg tea.Msg) tea.Cmd {
	_, isClick := msg.(views.Click)
	for p, tab := range d.tabs {
		if _, hit := tab.Hit(msg); hit && isClick {
			d.choose(p)
		}
	}
	for p, area := range d.areas {
		if inside, hit := area.Hit(msg); hit {
			if isClick {
				d.focused = true
				d.choose(p)
			}
			return d.widgetOf(p).Update(inside)
		}
	}
	return nil
}
