// Package watch is the panel that says what came of the latest save. It takes no
// focus, so the user's cursor and forms stay as they were.
package watch

import (
	"math"
	"slices"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/watch"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/scenario"
)

// Panel shows a watch.Loop's report. A nil Panel shows nothing.
type Panel struct {
	ws     *pane.Workspace
	loop   *watch.Loop
	report watch.Report
	// hidden is the cycle that the user has put away.
	hidden int
	drawn  views.Memo
	// brief gives a scenario only its verdict, and briefTree does the same for the pinned tree.
	brief, briefTree bool
}

// New returns the panel of a loop, or nil if there is none.
func New(ws *pane.Workspace, loop *watch.Loop) *Panel {
	if loop == nil {
		return nil
	}
	return &Panel{ws: ws, loop: loop}
}

// Listen keeps the panel up to date. The command must be run once.
func (p *Panel) Listen() tea.Cmd {
	if p == nil {
		return nil
	}
	return views.Receive(p.ws.Context, p.loop.Changed(), func(struct{}) tea.Cmd {
		p.report = p.loop.Report()
		p.drawn.Forget()
		return p.Listen()
	})
}

// Actions are the panel's, which work from any pane.
func (p *Panel) Actions() []views.Action {
	if p == nil {
		return nil
	}
	read := views.Action{
		Keys: views.Keys("V"), Label: "Read what came of the latest save",
		Unavailable: views.Unless(p.report.Cycle > 0, "No watched file has changed yet"),
		Run:         func() tea.Cmd { return views.Open(&reader{panel: p}) },
	}
	hide := views.Action{
		Keys: views.Keys("X"), Label: "Hide the watch panel until the next save",
		Unavailable: views.Unless(p.report.Cycle > p.hidden, "The watch panel is not shown"),
		Run:         views.Do(func() { p.hidden = p.report.Cycle }),
	}
	unpin := views.Action{Label: "Unpin every call", Run: func() tea.Cmd { return views.Say("Unpinned " + text.Count(p.loop.UnpinAll(), "call")) }}
	return []views.Action{read, hide, unpin}
}

// TellsOf reports whether the panel tells of a connection's failure to start.
func (p *Panel) TellsOf(conn *session.Connection) bool {
	return p != nil && conn != nil && conn.Ready == 0 && p.report.Cycle > p.hidden
}

// Ticking reports whether a build or a scenario is running.
func (p *Panel) Ticking() bool {
	return p != nil && (p.report.Stage == watch.Building || p.report.Stage == watch.Testing)
}

// Status is a word for the header.
func (p *Panel) Status() string {
	if p == nil {
		return ""
	}
	switch theme := p.ws.Theme; p.report.Stage {
	case watch.Building:
		return theme.Info.Render(theme.Busy + " building")
	case watch.BuildFailed:
		return theme.Failure.Render(theme.Cross + " build failed")
	default:
		return theme.Muted.Render("watching")
	}
}

// Height returns the rows that it would like, box included, or 0 if it has nothing to show.
func (p *Panel) Height(width int) int {
	if p == nil || p.report.Cycle == p.hidden || len(p.report.Cause) == 0 && p.report.Stage == watch.Finished {
		return 0
	}
	return len(p.lines(width-2, p.scenarioRows())) + 2
}

// View draws the start of the report in a box.
func (p *Panel) View(width, height int) []string {
	theme, lines := p.ws.Theme, p.lines(width-2, p.scenarioRows())
	keys := theme.Key.Render("X") + theme.Muted.Render(" hide")
	if more := len(p.lines(width-2, math.MaxInt)) - (height - 2); more > 0 && (!p.brief || len(lines) > height-2) {
		keys = theme.Key.Render("V") + theme.Muted.Render(" "+text.Count(more, "more line")+"  ") + keys
	}
	return views.Box{Title: p.title(), Status: keys}.Draw(theme, width, height, func(width, height int) []string {
		return views.Fill(theme, lines, width, height)
	})
}

// SetBrief says whether the scenario's or the tree's own pane is in view, so that the panel need not repeat it.
func (p *Panel) SetBrief(scenario, tree bool) {
	if p == nil {
		return
	}
	if tree != p.briefTree {
		p.drawn.Forget()
	}
	p.brief, p.briefTree = scenario, tree
}

// scenarioRows returns how many the panel gives a scenario, so that a long failure leaves some for the rest.
func (p *Panel) scenarioRows() int {
	const usual = 7
	if p.brief {
		return 1
	}
	return usual
}

func (p *Panel) lines(width, scenarioRows int) []string {
	rest := p.drawn.Lines(p.ws.Theme, width, func() []string { return views.Indent(p.draw(max(width-2, 1))) })
	play, stage := p.ws.Scenarios.Latest(), p.report.Stage
	// Until a build has succeeded, the latest run is of the server before it.
	if play == nil || stage < watch.Testing || stage == watch.BuildFailed {
		return rest
	}
	verdict := views.Indent(scenario.Summary(p.ws.Theme, play, max(width-2, 1)))
	if stage == watch.StartFailed {
		scenarioRows = 1
	}
	return slices.Concat(verdict[:min(len(verdict), scenarioRows)], rest)
}

// reader is the whole report, in a dialog.
type reader struct {
	panel  *Panel
	scroll views.Scroll
	closed bool
}

func (r *reader) Title() string              { return r.panel.title() }
func (r *reader) Closed() bool               { return r.closed }
func (r *reader) Typing() bool               { return false }
func (r *reader) Update(msg tea.Msg) tea.Cmd { return r.scroll.Update(msg) }

func (r *reader) Size(maxWidth, maxHeight int) (width, height int) {
	return maxWidth, min(len(r.panel.lines(maxWidth, math.MaxInt)), maxHeight)
}

func (r *reader) Actions() []views.Action {
	back := views.Action{Keys: views.Keys("esc", "V", "enter"), Label: "Close the dialog", Hint: "back", Run: views.Do(func() { r.closed = true })}
	return append(r.scroll.Actions(), back)
}

func (r *reader) View(width, height int) []string {
	return r.scroll.View(r.panel.ws.Theme, r.panel.lines(width, math.MaxInt), width, height)
}
