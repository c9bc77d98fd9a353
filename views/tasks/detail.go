package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// detail is one task in full: its facts, every transition, and its result.
type detail struct {
	ws     *pane.Workspace
	task   *session.Task
	cursor views.Cursor
	viewer *result.Viewer
	causes pane.Causes
	// inResult means that the viewer has the keyboard.
	inResult bool
	// asked is the outcome's frame that was last sent for, and shown the one that has come.
	asked, shown protocol.Seq
	problem      error

	transitionsAt, resultAt, causesAt views.Rect
}

func newDetail(ws *pane.Workspace, task *session.Task) *detail {
	d := &detail{ws: ws, task: task, viewer: result.New(ws.Theme, result.Options{OpenResource: pane.OpenLink})}
	d.cursor.Index = len(task.Transitions) - 1
	d.focusResult(false)
	return d
}

// open loads the outcome, or has it fetched for a task that was only listed.
func (d *detail) open() tea.Cmd {
	if d.ws.CannotSend() != "" || d.task.Settled() {
		return d.refresh()
	}
	task := d.task
	return tea.Batch(d.refresh(), views.Attempt(func() error {
		d.ws.Client.FollowTask(task)
		return nil
	}))
}

func (d *detail) refresh() tea.Cmd {
	return tea.Batch(d.loadOutcome(), d.causes.Follow(d.ws, d.ws.State.TaskSpan(d.task)))
}

func (d *detail) loadOutcome() tea.Cmd {
	task, seq := d.task, d.task.Outcome
	if seq == d.asked {
		return nil
	}
	d.asked, d.shown = seq, 0
	if seq == 0 {
		d.focusResult(false)
		return nil
	}
	shown := result.Outcome{Method: protocol.CallTool, OutputSchema: d.ws.State.OutputSchemaAt(task.Tool, seq)}
	if task.Call != nil {
		shown.Method, shown.Marks = task.Call.Method, result.MarksOf(d.ws.Session, d.ws.State, task.Call)
	}
	return views.Async(func() error {
		outcome, err := d.ws.Session.LoadTask(task)
		shown.Result, shown.Error = outcome.Result, outcome.Error
		return err
	}, func(err error) tea.Cmd {
		if seq != d.asked {
			return nil
		}
		d.shown, d.problem = seq, err
		return d.viewer.Load(shown)
	})
}

func (d *detail) hasResult() bool { return d.shown != 0 && d.problem == nil }

func (d *detail) focusResult(focused bool) {
	d.inResult = focused && d.hasResult()
	d.viewer.SetFocused(d.inResult)
}

func (d *detail) typing() bool { return d.inResult && d.viewer.Typing() }

func (d *detail) actions() []views.Action {
	across := views.Action{
		Keys: views.Keys("tab", "shift+tab"), Label: "Switch between the transitions and the result", Hint: "result",
		Unavailable: views.Unless(d.hasResult(), "The task has no result yet"),
		Run:         views.Do(func() { d.focusResult(!d.inResult) }),
	}
	if d.inResult {
		across.Hint = "transitions"
		return append(d.viewer.Actions(), across, d.causes.ReadAction(d.ws.Theme))
	}
	return append(d.cursor.Actions(len(d.task.Transitions)), across, d.causes.ReadAction(d.ws.Theme), views.Action{
		Keys: views.Keys("enter"), Label: "Show the message behind this transition", Hint: "message",
		Run: func() tea.Cmd { return views.Send(pane.ShowFrame{Seq: d.task.Transitions[d.cursor.Index].Seq}) },
	})
}

func (d *detail) update(msg tea.Msg) tea.Cmd {
	if switched, hit := d.viewer.ClickTab(msg); hit {
		d.focusResult(true)
		return switched
	}
	if pane.Clicked(d.causesAt, msg) {
		return d.causes.ReadAction(d.ws.Theme).Perform()
	}
	_, clicked := msg.(views.Click)
	if inside, hit := d.transitionsAt.Hit(msg); hit {
		d.focusResult(d.inResult && !clicked)
		return d.cursor.Update(inside)
	}
	if inside, hit := d.resultAt.Hit(msg); hit {
		d.focusResult(d.inResult || clicked)
		return d.viewer.Update(inside)
	}
	if _, turned := msg.(views.Wheel); d.inResult && !clicked && !turned {
		return d.viewer.Update(msg)
	}
	return nil
}

// view stacks the history above the result or, given the width, puts them side by side.
func (d *detail) view(paint painter, width, height int) []string {
	const besideFrom, bothFrom, leastResult = 160, 14, 4
	d.transitionsAt, d.resultAt, d.causesAt = views.Rect{}, views.Rect{}, views.Rect{}
	d.viewer.Hide()
	whole := views.Rect{Width: width, Height: height}
	switch {
	case width >= besideFrom:
		return views.Beside(d.drawHistory(paint, views.Rect{Width: width / 2, Height: height}),
			d.drawResult(views.Rect{X: width / 2, Width: width - width/2, Height: height}))
	case height < bothFrom && d.inResult:
		return d.drawResult(whole)
	case height < bothFrom:
		return d.drawHistory(paint, whole)
	}
	most := height - leastResult
	if d.inResult || d.causes.HasLines() && failed(d.task) {
		most = height / 2
	}
	upper := min(len(d.facts(paint, width-4))+len(d.task.Transitions)+3, most)
	return append(d.drawHistory(paint, views.Rect{Width: width, Height: upper}),
		d.drawResult(views.Rect{Y: upper, Width: width, Height: height - upper})...)
}

func (d *detail) drawHistory(paint painter, at views.Rect) []string {
	const leastTransitions = 3
	theme, task, inner := paint.theme, d.task, at.Inner()
	facts := d.facts(paint, inner.Width-2)
	facts = views.ClipLines(theme, facts, inner.Width-2, inner.Height-1-min(len(task.Transitions), leastTransitions))
	heading := views.Box{Title: "Transitions", Status: theme.Muted.Render(strconv.Itoa(len(task.Transitions)))}.Divider(theme, inner.Width)
	lines := append(views.Indent(facts), heading)
	d.transitionsAt = views.Rect{X: inner.X, Y: inner.Y + len(lines), Width: inner.Width, Height: inner.Height - len(lines)}
	for i, to := d.cursor.Window(len(task.Transitions), d.transitionsAt.Height); i < to; i++ {
		lines = append(lines, views.Row(theme, d.transition(paint, i, inner.Width), inner.Width, i == d.cursor.Index, !d.inResult))
	}
	box := views.Box{
		Title: paint.title(task, at.Width), Focused: !d.inResult,
		Status: views.Join(theme, paint.status(task.Status), theme.Muted.Render(paint.age(task)), paint.flag(task)),
	}
	return box.Draw(theme, at.Width, at.Height, func(width, height int) []string { return views.Fill(theme, lines, width, height) })
}

// facts lists what is known of the task, the most important first.
func (d *detail) facts(paint painter, width int) []string {
	const mostLines = 3
	theme, task := paint.theme, d.task
	var fields []pane.Field
	add := func(label string, value func(width int) []string) {
		fields = append(fields, pane.Field{Label: theme.Muted.Render(label), Value: func(width int) []string {
			return views.ClipLines(theme, slices.DeleteFunc(value(width), func(line string) bool { return line == "" }), width, mostLines)
		}})
	}
	wrapped := func(label string, style views.Style, content string) {
		add(label, func(width int) []string { return pane.Hang(style, "", content, width) })
	}
	line := func(label string, draw func(width int) string) {
		add(label, func(width int) []string { return []string{views.Clip(theme, draw(width), width)} })
	}
	wrapped("id", views.Style{}, task.ID)
	wrapped("problem", theme.Warning, paint.fault(task))
	wrapped("message", views.Style{}, task.Message)
	line("progress", func(width int) string { return paint.gauge(task, false, width) })
	subject := "arguments"
	if task.Host == protocol.Client {
		subject = "asks"
	}
	line(subject, func(width int) string { return paint.subject(task, width) })
	add("questions", func(width int) (lines []string) {
		for _, question := range task.Questions[max(len(task.Questions)-mostLines, 0):] {
			answer := cmp.Or(pane.Muted(theme, string(question.Resolution), width), theme.Warning.Render("waiting for an answer"))
			lines = append(lines, views.Clip(theme, views.Join(theme, question.Kind.String(), answer, text.Preview(gist(question), width)), width))
		}
		return lines
	})
	line("lifetime", func(int) string {
		return views.Join(theme, "created "+task.Began().Local().Format(time.DateTime), spanIfAny("TTL ", task.TTL), paint.lifetime(task))
	})
	line("polling", func(int) string {
		return views.Join(theme, text.Count(task.Polls, "poll"), fmt.Sprint(task.QuietPolls, " with no news"), spanIfAny("suggested every ", task.Interval))
	})
	return append([]string{paint.timeline(task, width)}, pane.Fields(theme, fields, width)...)
}

func spanIfAny(label string, span time.Duration) string {
	if span < 0 {
		return ""
	}
	return label + text.Duration(span)
}

var learntBy = map[session.Source]string{
	session.Created: "created", session.Polled: "by a poll", session.Notified: "notified", session.Listed: "in a list",
	session.CancelReply: "by cancelling", session.ResultReply: "by its result", session.Disconnected: "disconnected",
	session.Attached: "attached", session.Replaced: "id reused",
}

// transition draws when a status began, how long it lasted, how it became known, and what was said or found then.
func (d *detail) transition(paint painter, i, width int) string {
	const statusWidth, lastedWidth, sourceWidth = 17, 8, 14
	theme, transition := paint.theme, d.task.Transitions[i]
	var lasted string
	if !transition.Status.Ended() && !transition.Illegal {
		lasted = text.Duration(paint.lasted(d.task.Transitions, i))
	}
	remarks := []string{text.Preview(transition.Message, width)}
	if transition.Illegal {
		remarks = slices.Insert(remarks, 0, theme.Warning.Render(theme.Alert+" illegal, so ignored"))
	}
	for _, finding := range paint.state.FindingsAt(transition.Seq) {
		remarks = append(remarks, pane.SeverityStyle(theme, finding.Severity).Render(theme.Alert+" "+text.Preview(cmp.Or(finding.Detail, finding.Rule.Summary), width)))
	}
	return theme.Muted.Render(text.Clock(transition.At.Time())) + " " + views.Fit(theme, paint.status(transition.Status), statusWidth) +
		views.Spaces(lastedWidth-len(lasted)) + lasted + "  " + views.Fit(theme, theme.Muted.Render(learntBy[transition.Source]), sourceWidth) +
		views.Join(theme, remarks...)
}

func (d *detail) drawResult(at views.Rect) []string {
	theme, inner := d.ws.Theme, at.Inner()
	box := views.Box{Title: "Result", Focused: d.inResult}
	var lines []string
	switch {
	case d.hasResult():
		lines = d.causes.ViewAbove(theme, d.viewer, inner.Width, inner.Height, failed(d.task))
		d.resultAt = views.Rect{X: inner.X, Y: inner.Y, Width: inner.Width, Height: len(lines)}
		d.viewer.Frame(&box, at)
	case d.causes.Empty():
		lines = views.Empty(theme, d.noResult(), inner.Width, inner.Height)
	default:
		lines = views.Indent(views.Wrap(theme.Muted, d.noResult(), inner.Width-2))
	}
	causes := d.causes.View(theme, inner.Width, inner.Height-len(lines))
	d.causesAt = views.Rect{X: inner.X, Y: inner.Y + len(lines), Width: inner.Width, Height: min(len(causes), 1)}
	return box.Draw(theme, at.Width, at.Height, func(width, height int) []string { return views.Fill(theme, append(lines, causes...), width, height) })
}

func (d *detail) noResult() string {
	switch task := d.task; {
	case d.problem != nil:
		return "The result cannot be read from the recording: " + text.Safe(d.problem.Error())
	case task.Outcome != 0:
		return ""
	case task.Status == session.TaskLost:
		return "There is no result: the task's host has ended, or does not know it. It may have expired."
	case task.Status == session.TaskCancelled:
		return "There is no result: the task was cancelled."
	case task.Settled():
		return "The task ended, but the server gave no result."
	case task.Status.Ended():
		return "The task has ended, and its result has not been fetched yet."
	}
	return "The result appears here when the task ends."
}
