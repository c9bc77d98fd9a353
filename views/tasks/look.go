package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
)

// freshFor is how long a card shows the transition that it has just made.
const freshFor = 2 * time.Second

// painter draws the parts of a task, as they stand at one moment.
type painter struct {
	theme *views.Theme
	state *session.State
	now   time.Time
	// live is false for a finished recording, in which nothing has just happened.
	live bool
}

func statusLook(theme *views.Theme, status session.TaskStatus) (style views.Style, glyph string) {
	switch status {
	case session.TaskWorking:
		return theme.Info, theme.Wait
	case session.TaskInputRequired:
		return theme.Warning, "?"
	case session.TaskCompleted:
		return theme.Success, theme.Check
	case session.TaskFailed:
		return theme.Failure, theme.Cross
	case session.TaskCancelled:
		return theme.Muted, theme.Stopped
	case session.TaskLost:
		return theme.Failure, theme.Ring
	case session.TaskUnknown:
		return theme.Muted, theme.Bullet
	}
	return theme.Code, theme.Alert
}

func statusName(status session.TaskStatus) string {
	if status == session.TaskInputRequired {
		return "input required"
	}
	return text.Preview(string(status), 24)
}

func (p painter) status(status session.TaskStatus) string {
	style, glyph := statusLook(p.theme, status)
	return style.Render(glyph + " " + statusName(status))
}

// name says what a task does. It is untrusted text.
func name(task *session.Task) string {
	if task.Tool == "" && task.Call != nil {
		kind, _, _ := strings.Cut(task.Call.Method, "/create")
		return kind
	}
	return cmp.Or(task.Tool, "task "+task.ID)
}

func (p painter) title(task *session.Task, width int) string {
	title := p.theme.Strong.Render(text.Preview(name(task), width))
	if task.Host == protocol.Client {
		return p.theme.Client.Render("ours ") + title
	}
	return title
}

// subject draws a task's arguments or, for one that we host, what it asks.
func (p painter) subject(task *session.Task, width int) string {
	switch {
	case task.Host == protocol.Client && len(task.Questions) > 0:
		return pane.Muted(p.theme, gist(task.Questions[0]), width)
	case task.Call == nil:
		return p.theme.Faint.Render("started outside this session")
	case task.Arguments == "" || task.Arguments == "{}":
		return p.theme.Faint.Render("no arguments")
	}
	return jsonview.Inline(p.theme, []byte(task.Arguments), width)
}

// gist returns what a question asks: an elicitation's message, or the last words to a model. It is untrusted text.
func gist(question *session.Question) string {
	const largestRead = 64 << 10
	if len(question.Params) > largestRead {
		return "A request of " + text.Size(int64(len(question.Params)))
	}
	asked := question.Params.Get("message")
	for _, message := range question.Params.Get("messages").Items() {
		asked = protocol.ParseBlock(message.Get("content")).Text
	}
	return cmp.Or(asked.Text(), question.Method)
}

func progressOf(task *session.Task) *session.Progress {
	if task.Call == nil {
		return nil
	}
	return task.Call.Progress()
}

// message draws what most needs saying: a fault, or else the host's latest words.
func (p painter) message(task *session.Task, width int) string {
	theme := p.theme
	if fault := p.fault(task); fault != "" {
		return theme.Warning.Render(theme.Alert + " " + text.Preview(fault, width))
	}
	said := task.Message
	switch progress := progressOf(task); {
	case said != "":
	case task.Status.Ended() && task.Call != nil:
		said = task.Call.Problem()
	case task.Asking() != nil:
		said = gist(task.Asking())
	case progress != nil:
		said = progress.Message
	}
	return views.ClipWords(theme, text.Preview(said, width), width)
}

// fault says what is going wrong with a task, if anything. It is untrusted text.
func (p painter) fault(task *session.Task) string {
	_, glyph := statusLook(p.theme, task.Status)
	switch latest := task.Latest(); {
	case latest.Illegal:
		return "illegal: " + string(latest.Status) + " after " + string(task.Status)
	case task.PollFailures > 0 && !task.Settled():
		return text.Count(task.PollFailures, "poll") + " failed: " + task.PollProblem
	case glyph == p.theme.Alert:
		return "no such status in the protocol"
	case task.Status == session.TaskUnknown && task.Latest().Source != session.Attached:
		return "the server gave no status"
	}
	return ""
}

// flag marks a task on whose messages there are findings.
func (p painter) flag(task *session.Task) string {
	var worst session.Severity
	if task.Call != nil {
		worst = task.Call.Severity
	}
	worst = max(worst, p.state.Entry(task.Latest().Seq).Severity)
	if worst == 0 {
		return ""
	}
	return pane.SeverityStyle(p.theme, worst).Render(p.theme.Alert)
}

func (p painter) fresh(task *session.Task) bool {
	return p.live && p.now.Sub(task.Latest().At.Time()) < freshFor
}

// statusChange draws a task's status, with the one before if it has just changed.
func (p painter) statusChange(task *session.Task) string {
	theme, status := p.theme, p.status(task.Status)
	if count := len(task.Transitions); count > 1 && p.fresh(task) && !task.Latest().Illegal {
		style, glyph := statusLook(theme, task.Transitions[count-2].Status)
		return style.Render(glyph) + theme.Strong.Render(" "+theme.Out+" ") + theme.Strong.Under(status)
	}
	if call := task.Call; call != nil && task.Status == session.TaskCompleted && call.Status == session.ToolFailed {
		return status + theme.Failure.Render(" isError")
	}
	return status
}

// gauge draws what a task waits for: the user's answer, or the rest of its progress.
func (p painter) gauge(task *session.Task, canAnswer bool, width int) string {
	const widestBar, percent = 20, len(" 100%")
	theme, progress := p.theme, progressOf(task)
	share, known := progress.Fraction()
	switch {
	case canAnswer && task.Asking() != nil:
		return theme.Key.Render("a") + theme.Warning.Render(" answer")
	case progress == nil || task.Status == session.TaskCompleted:
		return ""
	case known:
		return views.Bar(theme, share, min(width-percent, widestBar)) + theme.Muted.Render(fmt.Sprintf(" %3.0f%%", share*100))
	}
	return theme.Muted.Render(strconv.FormatFloat(progress.Done, 'g', 6, 64) + " done")
}

// until returns when a task ended, or now.
func (p painter) until(task *session.Task) time.Time {
	if task.Status.Ended() {
		for _, transition := range slices.Backward(task.Transitions) {
			if !transition.Illegal {
				return transition.At.Time()
			}
		}
	}
	return p.now
}

// age is how long a task has run. For one that ended unwatched, only its host's clock can tell.
func (p painter) age(task *session.Task) string {
	until := p.until(task)
	if task.Call == nil && task.Status.Final() && !task.UpdatedAt.IsZero() {
		until = task.UpdatedAt
	}
	return text.Duration(until.Sub(task.Began()))
}

// lifetime says how long the host will keep a task. An ended one gives the time of day, which needs no redrawing.
func (p painter) lifetime(task *session.Task) string {
	const soon, day = 10 * time.Second, 24 * time.Hour
	theme := p.theme
	expires, limited := task.Expires()
	switch left := expires.Sub(p.now); {
	case task.Status == session.TaskLost || task.Status == session.TaskUnknown:
		return ""
	case !limited:
		return theme.Faint.Render("no TTL")
	case left > 2*day:
		return theme.Muted.Render(text.Count(int(left/day), "day") + " left")
	case left <= 0 && task.Status.Ended():
		return theme.Faint.Render("expired")
	case left <= 0:
		return theme.Warning.Render("past its TTL")
	case task.Status.Ended():
		return theme.Faint.Render("kept to " + expires.Local().Format("15:04"))
	case left < soon:
		return theme.Warning.Render(text.Duration(left) + " left")
	default:
		return theme.Muted.Render(text.Duration(left) + " left")
	}
}

// band draws a stretch of one status. Each has a texture of its own, for a screen without colour.
func (p painter) band(status session.TaskStatus, cells int) string {
	style, glyph := statusLook(p.theme, status)
	switch status {
	case session.TaskWorking:
		glyph = p.theme.Band
	case session.TaskInputRequired:
		glyph = p.theme.Hatch
	default:
	}
	return style.Render(strings.Repeat(glyph, max(cells, 0)))
}

// timeline draws a task's states over time in exactly width cells. Every state that fits gets a cell, however brief it was.
func (p painter) timeline(task *session.Task, width int) string {
	shown := task.Transitions[max(len(task.Transitions)-max(width, 0), 0):]
	if len(shown) == 0 {
		return views.Spaces(width)
	}
	lasted := make([]time.Duration, len(shown))
	var total time.Duration
	for i, transition := range shown {
		if !transition.Status.Ended() && !transition.Illegal {
			lasted[i] = max(p.lasted(shown, i), 1)
			total += lasted[i]
		}
	}
	var (
		out    strings.Builder
		passed time.Duration
		spent  int
	)
	spare := width - len(shown)
	if total == 0 {
		out.WriteString(p.band(session.TaskUnknown, spare))
	}
	for i, transition := range shown {
		passed += lasted[i]
		share := int(float64(passed)/float64(max(total, 1))*float64(spare)+0.5) - spent
		spent += share
		if transition.Illegal {
			out.WriteString(p.theme.Warning.Render(p.theme.Alert))
		} else {
			out.WriteString(p.band(transition.Status, 1+share))
		}
	}
	return out.String()
}

// lasted returns how long the state that a transition began went on.
func (p painter) lasted(transitions []session.Transition, i int) time.Duration {
	if i+1 < len(transitions) {
		return time.Duration(transitions[i+1].At - transitions[i].At)
	}
	return p.now.Sub(transitions[i].At.Time())
}
