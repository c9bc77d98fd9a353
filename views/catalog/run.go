package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// run is what has been read from the log of the call on screen.
type run struct {
	call *session.Call
	// outcome is the frame that the viewer shows, or 0 if the call had none when it was read.
	outcome protocol.Seq
	params  protocol.JSON
	err     error
	// refusedPlain means that the server seems to want the call as a task.
	refusedPlain bool
	// loading is true while another is being read. One at a time keeps a flood of calls cheap.
	loading bool
}

// shownRun returns the selected item's call that is on screen and its index, or nil.
func (p *Pane) shownRun() (*session.Call, int) {
	if p.current == nil {
		return nil, 0
	}
	runs := p.runsOf(p.current.item)
	count := len(runs.calls)
	if count == 0 {
		return nil, 0
	}
	index := min(cmp.Or(p.current.viewing, count), count) - 1
	return runs.at(index), index
}

// stepRun goes to an earlier or later run. From the latest, the view follows new ones.
func (p *Pane) stepRun(step int) tea.Cmd {
	d := p.current
	_, index := p.shownRun()
	d.viewing = max(index+step, 0) + 1
	if d.viewing >= len(p.runsOf(d.item).calls) {
		d.viewing = 0
	}
	p.keep(d)
	return p.loadRun()
}

// loadRun reads what is missing of the call on screen, and of what the server wrote during it.
func (p *Pane) loadRun() tea.Cmd {
	var span session.Span
	if call, _ := p.shownRun(); call != nil {
		span = p.ws.State.CallSpan(call)
	}
	return tea.Batch(p.loadOutcome(), p.causes.Follow(p.ws, span))
}

// loadOutcome reads the call on screen, its outcome and the outcome before, unless it has them.
func (p *Pane) loadOutcome() tea.Cmd {
	call, index := p.shownRun()
	if p.run.loading || call == p.run.call && (call == nil || call.Outcome == p.run.outcome) {
		return nil
	}
	if call == nil {
		p.run = run{}
		return p.viewer.Load(result.Outcome{})
	}
	p.run.loading = true
	d, log := p.current, p.ws.Session
	next, earlier := run{call: call, outcome: call.Outcome}, p.runsOf(d.item).before(index)
	shown := result.Outcome{Method: call.Method, OutputSchema: p.ws.State.OutputSchemaAt(call.Name, call.Outcome)}
	shown.Marks = result.MarksOf(log, p.ws.State, call)
	return views.Async(func() run {
		request, requestErr := log.LoadRequest(call)
		next.params, next.err = request.Params, requestErr
		if next.outcome == 0 {
			return next
		}
		outcome, err := log.Load(call)
		shown.Result, shown.Error, next.err = outcome.Result, outcome.Error, errors.Join(requestErr, err)
		if earlier != nil {
			// Without the earlier outcome there is only no diff.
			previous, _ := log.Load(earlier)
			shown.Previous = previous.Result
			if previous.Error.Exists() {
				shown.Previous = previous.Error
			}
		}
		return next
	}, func(loaded run) tea.Cmd {
		p.run = loaded
		p.run.refusedPlain = client.RefusedPlainCall(p.ws.State, call, session.Outcome{Result: shown.Result, Error: shown.Error})
		if p.ws.Client == nil && p.focus != inForm {
			d.fill(loaded.params)
		}
		return tea.Batch(p.viewer.Load(shown), p.loadRun())
	})
}

// fill puts a call's arguments, or the variables of its URI, in the form, and reports whether it could.
func (d *draft) fill(params protocol.JSON) bool {
	arguments := params.Get("arguments")
	if d.item.Kind == protocol.Templates {
		arguments = schema.MatchTemplate(d.item.Key, params.Get("uri").Text())
	} else if !arguments.Exists() {
		arguments = protocol.Object()
	}
	if d.form == nil || arguments == nil {
		return false
	}
	d.form.SetValue(arguments)
	return true
}

// runTitle says how a call stands, how long it took and which run it is.
func (p *Pane) runTitle() string {
	theme := p.theme
	call, index := p.shownRun()
	if call == nil {
		return theme.Info.Render(theme.Busy + " sending")
	}
	style, title := pane.StatusLook(theme, call.Status)
	if call.Status != session.Succeeded {
		title += " " + call.Status.String()
	}
	number := "run " + strconv.Itoa(index+1)
	if count := len(p.runsOf(p.current.item).calls); index+1 < count {
		number += " of " + strconv.Itoa(count)
	}
	if call.Task() != nil {
		number = "task " + theme.Bullet + " " + number
	}
	var alert string
	if call.Severity != 0 {
		alert = pane.SeverityStyle(theme, call.Severity).Render(theme.Alert)
	}
	return views.Join(theme, style.Render(title+" "+text.Duration(call.Took(p.ws.Now()))), theme.Muted.Render(number), alert)
}

// sentApart returns the arguments or URI of the run on screen, if the form holds something else.
func (p *Pane) sentApart() protocol.JSON {
	d := p.current
	call, _ := p.shownRun()
	if call == nil || call != p.run.call || d.form == nil {
		return nil
	}
	typed, _ := d.request()
	member := "arguments"
	if d.item.Kind == protocol.Templates {
		member = "uri"
	}
	sent := p.run.params.Get(member)
	return protocol.When(!bytes.Equal(sent, typed.Params.Get(member)), sent)
}

// placeholder is drawn in place of the viewer while there is no outcome to show. It is nil if there is one.
func (p *Pane) placeholder(width int) []string {
	theme := p.theme
	switch call, _ := p.shownRun(); {
	case call == nil:
		return []string{}
	case call == p.run.call && p.run.err != nil:
		return pane.Hang(theme.Failure, "", "This run cannot be read from the recording: "+p.run.err.Error(), width)
	case call.Status.Open():
		return p.progressLines(call, width)
	case call.Outcome == 0:
		style, _ := pane.StatusLook(theme, call.Status)
		return pane.Hang(style, "", "No result: "+cmp.Or(call.Problem(), call.Status.String()), width)
	case call != p.run.call || call.Outcome != p.run.outcome:
		return []string{}
	}
	return nil
}

func (p *Pane) progressLines(call *session.Call, width int) []string {
	theme := p.theme
	var lines []string
	note := "Waiting for the server" + theme.Ellipsis
	if progress := call.Progress(); progress != nil {
		amount := strconv.FormatFloat(progress.Done, 'g', 6, 64)
		if share, known := progress.Fraction(); known {
			amount = views.Bar(theme, share, min(width-6, 40)) + fmt.Sprintf(" %.0f%%", share*100)
		}
		lines, note = append(lines, amount), progress.Message
	}
	if task := call.Task(); task != nil {
		note = strings.TrimSpace("Task " + task.ID + ": " + string(task.Status) + " (b shows the board)\n" + task.Message)
	}
	if call.Status == session.Asking {
		note = "The server has asked a question, and waits for the answer."
	}
	return append(lines, pane.Hang(theme.Muted, "", note, width)...)
}
