package pane

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
)

// TryBranches asks the user whether to try every branch of a request. Call is the run that it was taken from, if any.
type TryBranches struct {
	Request client.Request
	Call    *session.Call
}

// CannotBorrow says why neither a scenario nor a search can have the server now. It is empty if one can.
func (w *Workspace) CannotBorrow() string {
	return cmp.Or(w.OnLoan(), views.Unless(w.Watch == nil || !w.Watch.Report().Busy(), "The latest save is still being acted on"))
}

// BranchesAction is the key that starts a search of branches.
func (w *Workspace) BranchesAction(unavailable string, run func() tea.Cmd) views.Action {
	return views.Action{
		Keys: views.Keys("D", "alt+e"), Label: "Try every branch of the call's questions, and draw the tree", Hint: "branches",
		Unavailable: cmp.Or(w.CannotSend(), w.CannotBorrow(), unavailable), Run: run,
	}
}

// BranchesOfCall is BranchesAction for a call that was made, which may be nil.
func (w *Workspace) BranchesOfCall(call *session.Call) views.Action {
	var unavailable string
	switch {
	case call == nil || call.From != protocol.Client || call.Method != protocol.CallTool && call.Method != protocol.GetPrompt && call.Method != protocol.ReadResource:
		unavailable = "Only a call of a tool, a prompt or a resource has branches"
	case call.Status.Open():
		unavailable = "The call has yet to end"
	}
	return w.BranchesAction(unavailable, func() tea.Cmd {
		return views.Try(func() (protocol.Message, error) { return w.Session.LoadRequest(call) }, func(logged protocol.Message) tea.Cmd {
			return views.Send(TryBranches{client.Repeat(logged), call})
		})
	})
}

// UsersQuestions returns the session's questions, less those that a search answered.
func (w *Workspace) UsersQuestions() []*session.Question {
	if w.Branches == nil || w.Branches.Latest() == nil {
		return w.State.Questions
	}
	return slices.DeleteFunc(slices.Clone(w.State.Questions), func(q *session.Question) bool { return w.Branches.Made(q.Asked) })
}

// RestartNote says what becomes of a server when something, such as "Each run", restarts it.
func (w *Workspace) RestartNote(what string) string {
	if conn := w.State.Current(); conn != nil && conn.Start.URL != "" {
		return what + " restarts the session with the server, so whatever that session holds is lost."
	}
	return what + " restarts the server, so whatever it holds in memory is lost."
}
