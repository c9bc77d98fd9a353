package replay

import (
	"mcploupe/protocol"
	"mcploupe/session"
)

// Outline returns a session's Steps, Revision and Without, and reads no frame. It cannot be run.
func Outline(recorded *session.Session) *Plan {
	p := &Plan{recorded: recorded}
	recorded.Read(func(state *session.State) { p.chooseSteps(state, nil) })
	return p
}

// List returns the list that the step fetched, or nil.
func (s *Step) List() *session.List { return s.list }

// Restarts reports whether the connection before the step's own had ended.
func (s *Step) Restarts() bool { return s.restart }

// End returns the frame from which later steps wait for this one.
func (s *Step) End() protocol.Seq { return s.end }

// Unfinished reports whether the client stopped waiting for a reason of its own.
func (s *Step) Unfinished() bool { return s.unfinished }

// Unsent reports whether the step, or a round of it, was answered at a breakpoint.
func (s *Step) Unsent() bool { return s.unsent }

// IsAction reports whether a request is made for its own sake, and not to connect, to list or to follow a task.
func IsAction(method string) bool { return !isHousekeeping(method) }
