package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// The widths of the columns that follow a call's name.
const (
	longestID    = 9
	outcomeWidth = 9
	sizeWidth    = 8
)

// rowPainter draws rows.
type rowPainter struct {
	theme    *views.Theme
	state    *session.State
	now      time.Time
	perFrame bool
	unfolded map[protocol.Seq]bool
	width    int
	// room is what the row in hand has between its direction and its marks.
	room int
	// running is set once it has drawn a time that is still growing.
	running bool
}

func (p *rowPainter) row(seq protocol.Seq, gist string) string {
	entry := p.state.Entry(seq)
	line := filter.Describe(entry, gist)
	clock := text.Clock(entry.At.Time())
	if p.width < 64 {
		clock = clock[:len("15:04:05")]
	}
	var indent, body string
	if !p.perFrame && nests(entry, seq) {
		indent = "  "
	}
	marks := p.marks(seq, entry)
	p.room = p.width - len(clock+" > ") - views.Width(marks) - min(len(marks), 1)
	switch questions, trace := raisedAt(p.state, seq), traceOf(p.state, p.perFrame, seq); {
	case trace != nil:
		body = indent + p.traceRow(trace, line)
	case entry.Kind == session.RequestEntry && !p.perFrame:
		body = p.callRow(entry.Call, indent, line)
	case len(questions) > 0 && !p.perFrame:
		body = p.questionRow(questions, indent)
	case entry.Kind == session.RequestEntry || isReply(entry):
		body = p.messageRow(entry, indent, line)
	default:
		if !p.perFrame {
			line.Label = strings.TrimPrefix(line.Label, "notifications/")
		}
		if filter.IsHTTP(entry) {
			line.Label = "http " + [...]string{protocol.Client: p.theme.Out, protocol.Server: p.theme.In}[entry.From]
		}
		body = indent + p.textRow(entry, line)
	}
	// Errors and output are sentences. Arguments and results are JSON, which is cut at the edge.
	if call := pairAt(p.state, seq); call == nil || call.Status.Failure() {
		body = views.ClipWords(p.theme, body, p.room)
	}
	left := p.theme.Faint.Render(clock) + " " + direction(p.theme, entry) + " " + body
	return views.Spread(p.theme, left, marks, p.width)
}

func direction(theme *views.Theme, entry *session.Entry) string {
	switch {
	case entry.Kind == session.StrayEntry:
		return theme.Failure.Render("!")
	case entry.Kind == session.StderrEntry:
		return theme.Muted.Render(theme.Vertical)
	case entry.Kind == session.EventEntry && entry.Failed:
		return theme.Failure.Render(theme.Cross)
	case entry.Kind == session.EventEntry:
		return theme.Faint.Render(theme.Bullet)
	case entry.From == protocol.Client:
		return theme.Client.Render(theme.Out)
	}
	return theme.Server.Render(theme.In)
}

func (p *rowPainter) safe(content string) string { return text.Preview(content, p.width) }

// heading draws the method, name and id as columns. A name matters more than a well-known method.
func (p *rowPainter) heading(indent string, line filter.Line) string {
	room := min(max(p.width/4+9, 20), 44)
	label, name := p.safe(line.Label), p.safe(line.Name)
	if before, _, found := strings.Cut(label, "/"); found && name != "" && len(indent+label+name) >= room {
		if line.Label == protocol.CallTool || line.Label == protocol.GetPrompt || line.Label == protocol.ReadResource {
			label = strings.TrimSuffix(before, "s")
		}
	}
	what := indent + label
	if name != "" {
		what += " " + p.theme.Strong.Render(name)
	}
	id := p.theme.Faint.Render(views.Clip(p.theme, p.safe(line.ID), longestID))
	return views.Spread(p.theme, what, id, room+len(" #99")) + "  "
}

func (p *rowPainter) figures(outcome string, size uint32) string {
	amount := text.Size(int64(size))
	return views.Fit(p.theme, outcome, outcomeWidth) + views.Spaces(sizeWidth-len(amount)) + p.theme.Muted.Render(amount) + "  "
}

// beforeProblem returns what goes before a failure's text: the usual columns if they leave room for
// it, or else less and less of them, down to the name and the outcome's glyph.
func (p *rowPainter) beforeProblem(indent string, line filter.Line, outcome string, size uint32, problem string) string {
	theme, head := p.theme, p.heading(indent, line)
	name := indent + theme.Strong.Render(p.safe(cmp.Or(line.Name, line.Label))) + " " + theme.Faint.Render(views.Clip(theme, p.safe(line.ID), longestID)) + " "
	for _, before := range []string{head + p.figures(outcome, size), head + outcome + "  ", name + outcome + "  "} {
		if views.Width(before+problem) <= p.room {
			return before
		}
	}
	return name + ansi.Truncate(outcome, 1, "") + " "
}

// traceRow draws the first line of a stack trace or, while that is folded, its error line.
func (p *rowPainter) traceRow(trace *session.Trace, line filter.Line) string {
	theme, glyph, style := p.theme, p.theme.Collapsed, p.theme.Failure
	if p.unfolded[trace.First] {
		glyph = theme.Expanded
		if trace.Lead != trace.First {
			style = views.Style{}
		}
	}
	if trace.OfProbe {
		style, line.Text = theme.Muted, session.ProbeLogSummary
	}
	label, count := theme.Muted.Render(line.Label)+" "+theme.Accent.Render(glyph)+" ", "  "+text.Count(int(trace.Lines), "line")
	shown := views.ClipWords(theme, p.safe(strings.TrimSpace(line.Text)), p.room-views.Width(label+count))
	return label + style.Render(shown) + theme.Faint.Render(count)
}

func (p *rowPainter) callRow(call *session.Call, indent string, line filter.Line) string {
	theme := p.theme
	if call.Role == session.Round {
		line.Label, line.Name = fmt.Sprintf("round %d", roundOf(call)), ""
	} else if call.Parent != nil && call.Task() != nil {
		line.Name = ""
	}
	head, arguments := p.heading(indent, line), theme.Faint.Render(p.safe(line.Text))
	if call.Method == protocol.GetTask && call.Status == session.Succeeded {
		return head + cmp.Or(p.task(call), p.safe(line.Text))
	}
	if call.Role == session.Asks && len(call.Questions()) > 0 {
		return head + views.Join(theme, p.answer(call.Questions()[0]), arguments)
	}
	style, glyph := pane.StatusLook(theme, call.Status)
	if call.Method == protocol.Listen && call.Status.Open() {
		return head + style.Render(theme.Ring+" listening")
	}
	outcome := style.Render(glyph + " " + text.Duration(call.Took(p.now)))
	if call.Status.Open() {
		p.running = true
		return head + views.Join(theme, outcome, p.progress(call.Progress()), p.task(call), p.waiting(call), arguments)
	}
	var problem string
	switch {
	case call.Status == session.Succeeded || call.Status == session.Continued:
	case call.Status == session.ToolFailed && call.Task() == nil:
		problem, arguments = style.Render("isError: "+p.safe(line.Text)), ""
	case call.Status == session.Failed && call.Problem() != "":
		problem = style.Render(p.safe(call.Problem()))
	default:
		problem = style.Render(strings.TrimSuffix(call.Status.String()+": "+p.safe(call.Problem()), ": "))
	}
	size := p.state.Entry(cmp.Or(call.Outcome, call.Reply, call.Request)).Size
	if waiting := p.waiting(call); waiting != "" {
		return head + views.Join(theme, outcome, problem, waiting, p.task(call), theme.Muted.Render(text.Size(int64(size))), arguments)
	}
	if problem != "" {
		return p.beforeProblem(indent, line, outcome, size, problem) + views.Join(theme, problem, p.task(call), arguments)
	}
	return head + p.figures(outcome, size) + views.Join(theme, p.task(call), arguments)
}

// roundOf numbers a retry, counting the first try as 1.
func roundOf(round *session.Call) int {
	number := 2
	for _, child := range round.Parent.Children() {
		if child == round {
			break
		} else if child.Role == session.Round {
			number++
		}
	}
	return number
}

func (p *rowPainter) progress(progress *session.Progress) string {
	if progress == nil {
		return ""
	}
	done := fmt.Sprintf("%g done", progress.Done)
	if fraction, known := progress.Fraction(); known {
		done = fmt.Sprintf("%s %.0f%%", views.Bar(p.theme, fraction, 5), fraction*100)
	}
	return strings.TrimSpace(done + " " + views.Clip(p.theme, p.safe(progress.Message), p.width/4))
}

// task says how the task that a call became stands.
func (p *rowPainter) task(call *session.Call) string {
	task := call.Task()
	if task == nil || task.Anchor() != call {
		return ""
	}
	const shownID = 8
	id := []rune(p.safe(task.ID))
	var polls string
	if task.Polls > 0 {
		polls = p.theme.Muted.Render(text.Count(task.Polls, "poll"))
	}
	return views.Join(p.theme, p.theme.Info.Render("task "+p.safe(string(task.Status))), polls, p.theme.Muted.Render(string(id[:min(len(id), shownID)])))
}

// waiting tells the server's time from the person's, for a call that asked something.
func (p *rowPainter) waiting(call *session.Call) string {
	if len(call.Questions()) == 0 || call.Role == session.Asks {
		return ""
	}
	person := call.PersonTime(p.now)
	return views.Join(p.theme, p.theme.Muted.Render("server "+text.Duration(call.Took(p.now)-person)), p.theme.Muted.Render("you "+text.Duration(person)))
}

func (p *rowPainter) answer(question *session.Question) string {
	theme, waited := p.theme, p.theme.Muted.Render("you "+text.Duration(question.Waited(p.now)))
	if question.Kind == session.RootsQuestion {
		waited = ""
	}
	p.running = p.running || question.Resolution == session.Unanswered
	style, glyph, word := answerLook(theme, question.Resolution)
	return views.Join(theme, style.Render(glyph+" "+p.safe(word)), waited)
}

func answerLook(theme *views.Theme, verdict session.Resolution) (style views.Style, glyph, word string) {
	switch verdict {
	case session.Unanswered:
		return theme.Warning, "?", "unanswered"
	case session.Accepted, session.Answered:
		return theme.Success, theme.Check, string(verdict)
	}
	return theme.Warning, theme.Stopped, string(verdict)
}

// firstOpen returns the first question that is still open, or else the first.
func firstOpen(questions []*session.Question) *session.Question {
	return questions[max(slices.IndexFunc(questions, func(q *session.Question) bool { return q.Resolution == session.Unanswered }), 0)]
}

// questionRow shows the questions that came in a result.
func (p *rowPainter) questionRow(questions []*session.Question, indent string) string {
	if only := questions[0]; len(questions) == 1 {
		message := p.theme.Faint.Render(p.safe(only.Params.Get("message").Text()))
		return p.heading(indent, filter.Line{Label: only.Method}) + views.Join(p.theme, p.answer(only), message)
	}
	var each []string
	for _, question := range questions[:min(len(questions), p.width/8)] {
		style, glyph, word := answerLook(p.theme, question.Resolution)
		each = append(each, style.Render(glyph+" "+p.safe(question.Key)+" "+p.safe(word)))
	}
	return p.heading(indent, filter.Line{Label: text.Count(len(questions), "question")}) + views.Join(p.theme, each...)
}

func (p *rowPainter) messageRow(entry *session.Entry, indent string, line filter.Line) string {
	theme, textStyle := p.theme, p.theme.Faint
	var outcome string
	if isReply(entry) {
		style, glyph, took := theme.Success, theme.Check, line.Outcome
		if entry.Failed || entry.Kind == session.ErrorEntry {
			style, glyph, textStyle = theme.Failure, theme.Cross, theme.Failure
		}
		if entry.Call != nil {
			took = text.Duration(line.Took)
			if entry.Call.Late {
				line.Text = "late: " + line.Text
			}
		}
		outcome = style.Render(glyph + " " + took)
	}
	if entry.Failed {
		problem := textStyle.Render(p.safe(line.Text))
		return p.beforeProblem(indent, line, outcome, entry.Size, problem) + problem
	}
	return p.heading(indent, line) + p.figures(outcome, entry.Size) + textStyle.Render(p.safe(line.Text))
}

func (p *rowPainter) textRow(entry *session.Entry, line filter.Line) string {
	theme := p.theme
	var label, body views.Style
	switch {
	case entry.Kind == session.StrayEntry, entry.Level >= protocol.LevelError:
		label = theme.Failure
	case entry.Failed:
		label, body = theme.Failure, theme.Failure
	case entry.Level == protocol.LevelWarning:
		label = theme.Warning
	case entry.Level > protocol.LevelDebug:
		label = theme.Info
	case entry.Kind == session.EventEntry, entry.Level == protocol.LevelDebug:
		label, body = theme.Muted, theme.Muted
	case entry.Kind == session.StderrEntry:
		label, line.Text = theme.Muted, strings.ReplaceAll(line.Text, "\t", "    ")
	default:
		body = theme.Faint
	}
	return label.Render(p.safe(line.Label)) + "  " + body.Render(p.safe(line.Text))
}

// marks draws a row's note and its worst finding. A call's row speaks for its reply too.
func (p *rowPainter) marks(seq protocol.Seq, entry *session.Entry) string {
	theme, severity, reply := p.theme, entry.Severity, protocol.Seq(0)
	if entry.Kind == session.RequestEntry && !p.perFrame {
		severity, reply = entry.Call.Severity, entry.Call.Reply
	}
	var marks []string
	if note := cmp.Or(p.state.Notes[seq], p.state.Notes[reply]); note != "" {
		marks = append(marks, theme.Accent.Render(views.Clip(theme, theme.Dot+" "+p.safe(note), p.width/3)))
	}
	if severity != 0 {
		mark := theme.Alert
		if found := p.state.FindingsAt(seq); len(found) > 0 && (entry.Call == nil || p.width > 100) {
			mark += " " + found[0].Rule.ID
		}
		marks = append(marks, pane.SeverityStyle(theme, severity).Render(mark))
	}
	return strings.Join(marks, " ")
}
