// Package breakpoints is the screen's part of breakpoints: setting them, and deciding on held messages.
package breakpoints

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
	"mcploupe/session/tap"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
	"mcploupe/views/pane"
)

const listKey = "B"

// Desk works the breakpoints of the session on screen. Its methods are for the UI loop.
type Desk struct {
	*pane.Workspace
	// control is nil where messages cannot be held.
	control breakpoints.Control
	status  breakpoints.Status
	// Guard is to be told of all input.
	Guard dialog.Guard

	// window is nil while no held message is up.
	window *window
	// known are the held messages that have been shown or set aside. Those that have had their verdict are true.
	known  map[uint32]bool
	drafts map[draftKey]*input.Area
}

// New returns a desk for a tap's control, or else for the workspace's own client, if it has one.
func New(workspace *pane.Workspace, control breakpoints.Control) *Desk {
	if workspace.Client != nil {
		control = workspace.Client.Breakpoints()
	}
	return &Desk{Workspace: workspace, control: control, known: map[uint32]bool{}, drafts: map[draftKey]*input.Area{}}
}

// Listen follows the gate until the workspace is left.
func (d *Desk) Listen() tea.Cmd {
	control := d.control
	if control == nil {
		return nil
	}
	return func() tea.Msg {
		status, err := control.Next(d.Context)
		return views.Apply(func() tea.Cmd {
			switch {
			case d.Context.Err() != nil:
				return nil
			case errors.Is(err, tap.ErrEnded):
				d.control = nil
				return d.take(breakpoints.Status{})
			case err != nil:
				return tea.Batch(views.Warn(err.Error()), d.Listen())
			}
			return tea.Batch(d.take(status), d.Listen())
		})
	}
}

// take brings up a newly held message, and takes down one that is held no more.
func (d *Desk) take(status breakpoints.Status) tea.Cmd {
	known, fresh := map[uint32]bool{}, -1
	all := status.Held
	status.Held = nil
	for _, message := range all {
		decided, seen := d.known[message.Number]
		if known[message.Number] = decided; decided {
			continue
		}
		if !seen && fresh < 0 {
			fresh = len(status.Held)
		}
		status.Held = append(status.Held, message)
	}
	d.status, d.known = status, known
	for key := range d.drafts {
		if _, held := known[key.number]; !held {
			delete(d.drafts, key)
		}
	}
	switch w := d.window; {
	case w != nil && d.place(w.message.Number) < 0:
		return tea.Batch(views.Say("No longer held: "+w.message.Label), d.showFirst())
	case w == nil && fresh >= 0:
		return tea.Batch(d.show(status.Held[fresh]), d.Guard.Raise(nil))
	}
	return nil
}

func (d *Desk) place(number uint32) int {
	return slices.IndexFunc(d.status.Held, func(m breakpoints.Message) bool { return m.Number == number })
}

func (d *Desk) show(message breakpoints.Message) tea.Cmd {
	if d.window != nil {
		return d.window.load(message)
	}
	d.window = newWindow(d)
	return tea.Batch(d.window.load(message), views.Open(d.window))
}

// showFirst goes on to the oldest held message, or closes the window.
func (d *Desk) showFirst() tea.Cmd {
	if len(d.status.Held) == 0 {
		d.window = nil
		return nil
	}
	return tea.Batch(d.show(d.status.Held[0]), d.Guard.Raise(nil))
}

func (d *Desk) decide(number uint32, verdict breakpoints.Verdict, step bool) tea.Cmd {
	at := d.place(number)
	if at < 0 {
		return views.Warn("That message is no longer held")
	}
	d.known[number], d.status.Held = true, slices.Delete(d.status.Held, at, at+1)
	return tea.Batch(d.apply(breakpoints.Command{Held: number, Verdict: verdict, Step: step}), d.showFirst())
}

func (d *Desk) armed() bool {
	s := d.status
	return len(s.Breakpoints)+len(s.Held)+s.Delayed+s.Behind > 0 || s.Stepping
}

func (d *Desk) apply(command breakpoints.Command) tea.Cmd {
	const mostOpen = 256
	control, log := d.control, d.Session.Log
	if control == nil {
		return views.Warn(d.unavailable())
	}
	var open []protocol.Seq
	if !d.armed() {
		open = d.State.OpenRequests()
	}
	return views.Attempt(func() error {
		for _, seq := range open[max(len(open)-mostOpen, 0):] {
			// Without its request, a reply is still judged by what it says itself.
			if frame, err := log.Frame(seq); err == nil {
				command.Open = append(command.Open, frame)
			}
		}
		return control.Apply(command)
	})
}

func (d *Desk) unavailable() string {
	return views.Unless(d.control != nil, "Breakpoints need a server of ours or a live tap")
}

// Prompt asks for a breakpoint's filter, starting from the given one.
func (d *Desk) Prompt(filter string) tea.Cmd {
	if why := d.unavailable(); why != "" {
		return views.Warn(why)
	}
	return views.Open(dialog.NewPrompt(d.Theme, dialog.PromptOptions{
		Title: "Set a breakpoint", Value: filter, Placeholder: "tool:search is:reply",
		Body: "Hold each message that matches this filter. is:request stops it before the receiver has it, is:reply stops its answer.",
		Submit: func(value string) (tea.Cmd, error) {
			value = strings.TrimSpace(value)
			if _, err := breakpoints.Parse(value); err != nil {
				return nil, err
			}
			return d.apply(breakpoints.Command{Add: value}), nil
		},
	}))
}

// Status is the styled state of the breakpoints, for the header.
func (d *Desk) Status() string {
	theme, s := d.Theme, d.status
	var held, delayed, set string
	if count := len(s.Held); count > 0 {
		if held = theme.Warning.Render(theme.Stopped + " " + strconv.Itoa(count) + " held"); d.window == nil {
			held += " " + theme.Key.Render(listKey)
		}
	}
	if s.Delayed > 0 {
		delayed = theme.Info.Render(theme.Wait + " " + strconv.Itoa(s.Delayed) + " delayed")
	}
	switch {
	case held != "":
	case s.Stepping:
		set = theme.Accent.Render(theme.Stopped + " stepping")
	case len(s.Breakpoints) > 0:
		set = theme.Accent.Render(theme.Stopped + " " + text.Count(len(s.Breakpoints), "breakpoint"))
	}
	return views.Join(theme, held, delayed, set)
}

// Actions are those that work in every pane.
func (d *Desk) Actions() []views.Action {
	open := views.Action{Keys: views.Keys(listKey), Label: "List the breakpoints", Unavailable: d.unavailable(), Run: d.openList}
	if len(d.status.Held) > 0 {
		open.Label, open.Hint, open.Run = "Show the held message", "held", func() tea.Cmd { return d.show(d.status.Held[0]) }
	}
	return []views.Action{open, d.addAction(), d.stepAction(), d.clearAction()}
}

func (d *Desk) openList() tea.Cmd { return views.Open(&list{desk: d}) }

func (d *Desk) addAction(keys ...string) views.Action {
	return views.Action{Keys: views.Keys(keys...), Label: "Set a breakpoint", Unavailable: d.unavailable(), Run: func() tea.Cmd { return d.Prompt("") }}
}

func (d *Desk) stepAction(keys ...string) views.Action {
	return views.Action{Keys: views.Keys(keys...), Label: "Hold the next message, whatever it is", Unavailable: d.unavailable(), Run: func() tea.Cmd {
		return d.apply(breakpoints.Command{Step: true})
	}}
}

func (d *Desk) clearAction(keys ...string) views.Action {
	return views.Action{
		Keys: views.Keys(keys...), Label: "Remove all breakpoints, and continue what is held", Unavailable: views.Unless(d.armed(), "No breakpoint is set"),
		Run: func() tea.Cmd {
			d.window = nil
			return d.apply(breakpoints.Command{Clear: true})
		},
	}
}
