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
	"mcploupe/session/filter"
	"mcploupe/session/tap"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
	"mcploupe/views/pane"
)

const listKey = "B"

// Controller sets the breakpoints of the session on screen, and shows the messages that they hold. Its methods are for the UI loop.
type Controller struct {
	*pane.Workspace
	// control is nil where messages cannot be held.
	control breakpoints.Control
	status  breakpoints.Status
	// Guard must be given all input, through NoteInput.
	Guard dialog.Guard

	// window is nil while no held message is up.
	window *window
	// known are the held messages that have been shown or set aside. The value is true once the user has decided on one.
	known  map[uint32]bool
	drafts map[draftKey]*input.Area
}

// New returns a controller for a tap's control, or else for the workspace's own client, if it has one.
func New(workspace *pane.Workspace, control breakpoints.Control) *Controller {
	if workspace.Client != nil {
		control = workspace.Client.Breakpoints()
	}
	return &Controller{Workspace: workspace, control: control, known: map[uint32]bool{}, drafts: map[draftKey]*input.Area{}}
}

// Listen follows the status of the breakpoints until the workspace is left.
func (c *Controller) Listen() tea.Cmd {
	control := c.control
	if control == nil {
		return nil
	}
	return func() tea.Msg {
		status, err := control.Next(c.Context)
		return views.Apply(func() tea.Cmd {
			switch {
			case c.Context.Err() != nil:
				return nil
			case errors.Is(err, tap.ErrEnded):
				c.control = nil
				return c.setStatus(breakpoints.Status{})
			case err != nil:
				return tea.Batch(views.Warn(err.Error()), c.Listen())
			}
			return tea.Batch(c.setStatus(status), c.Listen())
		})
	}
}

// setStatus brings up a newly held message, and takes down one that is held no more.
func (c *Controller) setStatus(status breakpoints.Status) tea.Cmd {
	known, fresh := map[uint32]bool{}, -1
	all := status.Held
	status.Held = nil
	for _, message := range all {
		decided, seen := c.known[message.Number]
		known[message.Number] = decided
		if decided {
			continue
		}
		if !seen && fresh < 0 {
			fresh = len(status.Held)
		}
		status.Held = append(status.Held, message)
	}
	c.status, c.known = status, known
	for key := range c.drafts {
		if _, held := known[key.number]; !held {
			delete(c.drafts, key)
		}
	}
	switch w := c.window; {
	case w != nil && c.place(w.message.Number) < 0:
		return tea.Batch(views.Say("No longer held: "+w.message.Label), c.showFirst())
	case w == nil && fresh >= 0:
		return tea.Batch(c.show(status.Held[fresh]), c.Guard.Raise(nil))
	}
	return nil
}

func (c *Controller) place(number uint32) int {
	return slices.IndexFunc(c.status.Held, func(m breakpoints.Message) bool { return m.Number == number })
}

func (c *Controller) show(message breakpoints.Message) tea.Cmd {
	if c.window != nil {
		return c.window.load(message)
	}
	c.window = newWindow(c)
	return tea.Batch(c.window.load(message), views.Open(c.window))
}

// showFirst goes on to the oldest held message, or closes the window.
func (c *Controller) showFirst() tea.Cmd {
	if len(c.status.Held) == 0 {
		c.window = nil
		return nil
	}
	return tea.Batch(c.show(c.status.Held[0]), c.Guard.Raise(nil))
}

func (c *Controller) decide(number uint32, decision breakpoints.Decision, step bool) tea.Cmd {
	at := c.place(number)
	if at < 0 {
		return views.Warn("That message is no longer held")
	}
	c.known[number], c.status.Held = true, slices.Delete(c.status.Held, at, at+1)
	return tea.Batch(c.apply(breakpoints.Command{Held: number, Decision: decision, Step: step}), c.showFirst())
}

func (c *Controller) active() bool {
	s := c.status
	return len(s.Breakpoints)+len(s.Held)+s.Delayed+s.Behind > 0 || s.Stepping
}

func (c *Controller) apply(command breakpoints.Command) tea.Cmd {
	const mostOpen = 256
	control, log := c.control, c.Session.Log
	if control == nil {
		return views.Warn(c.unavailable())
	}
	var open []protocol.Seq
	if !c.active() {
		open = c.State.OpenRequests()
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

func (c *Controller) unavailable() string {
	return views.Unless(c.control != nil, "Breakpoints need a server of ours or a live tap")
}

// Prompt asks for a breakpoint's filter, starting from the given one.
func (c *Controller) Prompt(expression string) tea.Cmd {
	if why := c.unavailable(); why != "" {
		return views.Warn(why)
	}
	return views.Open(dialog.NewPrompt(c.Theme, dialog.PromptOptions{
		Title: "Set a breakpoint", Value: expression, Placeholder: "tool:search is:reply", Verb: "set",
		Suggest: func(typed string) []string { return filter.Complete(c.State, typed) },
		Body:    "Hold each message that matches this filter. is:request stops it before the receiver has it, is:reply stops its answer.",
		Submit: func(value string) (tea.Cmd, error) {
			value = strings.TrimSpace(value)
			if _, err := breakpoints.Parse(value); err != nil {
				return nil, err
			}
			return c.apply(breakpoints.Command{Add: value}), nil
		},
	}))
}

// Status is the styled state of the breakpoints, for the header.
func (c *Controller) Status() string {
	theme, s := c.Theme, c.status
	var held, delayed, set string
	if count := len(s.Held); count > 0 {
		held = theme.Warning.Render(theme.Stopped + " " + strconv.Itoa(count) + " held")
		if c.window == nil {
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
func (c *Controller) Actions() []views.Action {
	open := views.Action{Keys: views.Keys(listKey), Label: "List the breakpoints", Unavailable: c.unavailable(), Run: c.openList}
	if len(c.status.Held) > 0 {
		open.Label, open.Hint, open.Run = "Show the held message", "held", func() tea.Cmd { return c.show(c.status.Held[0]) }
	}
	return []views.Action{open, c.addAction(), c.stepAction(), c.clearAction()}
}

func (c *Controller) openList() tea.Cmd { return views.Open(&list{controller: c}) }

func (c *Controller) addAction(keys ...string) views.Action {
	return views.Action{Keys: views.Keys(keys...), Label: "Set a breakpoint", Unavailable: c.unavailable(), Run: func() tea.Cmd { return c.Prompt("") }}
}

func (c *Controller) stepAction(keys ...string) views.Action {
	return views.Action{Keys: views.Keys(keys...), Label: "Hold the next message, whatever it is", Unavailable: c.unavailable(), Run: func() tea.Cmd {
		return c.apply(breakpoints.Command{Step: true})
	}}
}

func (c *Controller) clearAction(keys ...string) views.Action {
	return views.Action{
		Keys: views.Keys(keys...), Label: "Remove all breakpoints, and continue what is held", Unavailable: views.Unless(c.active(), "No breakpoint is set"),
		Run: func() tea.Cmd {
			c.window = nil
			return c.apply(breakpoints.Command{Clear: true})
		},
	}
}
