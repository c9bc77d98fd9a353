package traffic

import (
	"fmt"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// diagram lays out arrows between the client's lifeline and the server's.
type diagram struct {
	theme *views.Theme
	// span is the room between the lifelines.
	span int
}

const diagramGutter = 11

// drawDiagram draws the whole flow that the selected call is part of.
func (d *detail) drawDiagram(width int) []string {
	const widest = 64
	theme, root := d.theme, d.shown.call.Root()
	g := diagram{theme: theme, span: max(min(width-diagramGutter-5, widest), 8)}
	lines := []string{views.Spaces(diagramGutter-2) + theme.Client.Render("client") + views.Spaces(g.span-6) + theme.Server.Render("server")}
	for _, step := range d.shown.steps {
		entry := d.state.Entry(step.seq)
		at := "+" + text.Duration(time.Duration(entry.At-root.Started))
		if label, style := d.stepLabel(step); entry.Kind != session.EventEntry {
			lines = append(lines, g.arrow(at, entry.From, style, label))
		} else if entry.Method() != (protocol.Answered{}).EventType() {
			lines = append(lines, g.remark(at, style.Render(label)))
		}
		for _, question := range raisedAt(d.state, step.seq) {
			content := question.Kind.String() + " question awaits an answer"
			if question.Resolution != session.Unanswered {
				content = fmt.Sprintf("%s %s after %s", question.Kind, question.Resolution, text.Duration(question.Waited(d.workspace.Now())))
			}
			lines = append(lines, g.remark("", theme.Warning.Render("? "+text.Safe(content))))
		}
	}
	if d.shown.skipped > 0 {
		lines = append(lines, g.remark("", theme.Muted.Render(text.Count(d.shown.skipped, "more step"))))
	}
	style, glyph := pane.StatusLook(theme, root.Status)
	end := style.Render(glyph + " " + root.Status.String())
	if !root.Status.Open() {
		painter := rowPainter{theme: theme, now: d.workspace.Now()}
		end = views.Join(theme, end+style.Render(" in "+text.Duration(root.Took(painter.now))), painter.waiting(root))
	}
	return append(lines, views.Spaces(diagramGutter)+end)
}

func (d *detail) stepLabel(step step) (string, views.Style) {
	entry := d.state.Entry(step.seq)
	line, call := filter.Describe(entry, ""), entry.Call
	label, style := strings.TrimPrefix(line.Label, "notifications/"), (views.Style{})
	switch {
	case call.Role == session.QuietPoll:
		return text.Count(step.repeats+1, "poll") + ", no change", d.theme.Muted
	case routine(entry):
		if step.repeats > 0 {
			label += fmt.Sprintf(" (%d)", step.repeats+1)
		}
		style = d.theme.Muted
	case entry.Kind == session.RequestEntry && call.Role == session.Round:
		label += fmt.Sprintf(" %s, round %d", line.ID, roundOf(call))
	case entry.Kind == session.RequestEntry && call.Parent == nil:
		label = filter.Line{Label: label, Name: line.Name, ID: line.ID}.String()
	case entry.Kind == session.RequestEntry:
		label += " " + line.ID
	case isReply(entry) && len(raisedAt(d.state, step.seq)) > 0:
		label = "input required " + line.ID
	case isReply(entry):
		label = line.Outcome + " " + line.ID
	}
	if task := call.Task(); task != nil {
		for _, transition := range task.Transitions {
			if transition.Seq == step.seq {
				label += ": task " + string(transition.Status)
			}
		}
	}
	if entry.Failed {
		style = d.theme.Failure
	}
	return text.Preview(label, 200), style
}

func (g diagram) arrow(at string, from protocol.Side, style views.Style, label string) string {
	theme := g.theme
	label = " " + views.Clip(theme, style.Render(label), g.span-6) + " "
	short, long := strings.Repeat(theme.Horizontal, 2), strings.Repeat(theme.Horizontal, g.span-3-views.Width(label))
	if from == protocol.Client {
		return g.line(at, theme.TeeLeft, theme.Client.Render(short)+label+theme.Client.Render(long+theme.Out), theme.Vertical)
	}
	return g.line(at, theme.Vertical, theme.Server.Render(theme.In+long)+label+theme.Server.Render(short), theme.TeeRight)
}

// remark is something that happened at the client, with no message.
func (g diagram) remark(at, content string) string {
	return g.line(at, g.theme.Vertical, views.Fit(g.theme, " "+content, g.span), g.theme.Vertical)
}

func (g diagram) line(at, left, middle, right string) string {
	theme := g.theme
	return views.Spaces(diagramGutter-1-len(at)) + theme.Faint.Render(at) + " " + theme.Client.Render(left) + middle + theme.Server.Render(right)
}
