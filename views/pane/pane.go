// Package pane is what the inspector's panes share: the session that they show,
// and the messages by which they hand the user on to one another.
package pane

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/branches"
	"mcploupe/session/client"
	"mcploupe/session/scenario"
	"mcploupe/session/watch"
	"mcploupe/views"
)

// Pane is a tab of the inspector. It draws its own boxes.
type Pane interface {
	views.Widget
	// Refresh is called on the pane in view, at most once per drawn frame, after
	// the state has changed, and whenever it comes into view. It must not cost in proportion to the session.
	Refresh() tea.Cmd
	// Ticking reports whether it shows a running time, and so needs redrawing though nothing has changed.
	Ticking() bool
}

// Workspace is the session on screen.
type Workspace struct {
	// Context ends when the workspace is left.
	Context context.Context
	Theme   *views.Theme
	Session *session.Session
	// State is the session's state, which widgets read on the UI loop.
	// While Rewound it is a past state, and each step back or forth replaces it.
	State   *session.State
	Rewound bool
	// Client is nil for a recording or a tap.
	Client *client.Client
	// Secrets masks credentials in what is shown of the server's command and environment.
	Secrets *secrets.Set
	// Memory keeps values for this server between runs.
	Memory Memory
	// Target is the flags and target that name this server on a command line, a word each.
	Target []string
	// Watch is nil unless files are being watched.
	Watch *watch.Loop
	// Scenarios is nil unless there is a Client.
	Scenarios *scenario.Player
	// Branches is nil unless there is a Client.
	Branches *branches.Explorer
	// Account is nil unless the server is one that can be signed in to.
	Account Account
}

// Account is the user's sign-in to a server.
type Account interface {
	// Status is a sentence that may hold untrusted text.
	Status() string
	// Warnings say how the provider has strayed, in untrusted text.
	Warnings() []string
	Actions() []views.Action
}

// Memory is a small store that lasts between runs. Get reads one small file, and suits the UI loop; Put does not.
type Memory interface {
	Get(key string) []byte
	Put(key string, value []byte) error
}

// CannotSend says why nothing can be sent now, for an action's Unavailable. It is empty if something can.
func (w *Workspace) CannotSend() string {
	switch conn := w.State.Current(); {
	case w.Rewound:
		return "This is the past: W returns to the present"
	case w.Client == nil:
		return "Nothing can be sent from a recording"
	case w.Client.OnLoan():
		return w.OnLoan()
	case conn.Live():
		return ""
	case conn == nil || conn.Exit == nil:
		return "The server is still connecting"
	}
	return "The server is not connected: R restarts it"
}

// OnLoan says, for an action's Unavailable, that a scenario or a search has the server. It is empty if none has.
func (w *Workspace) OnLoan() string {
	if w.Branches != nil && w.Branches.Busy() {
		return "The Branches pane is using the server: x there stops it"
	}
	return views.Unless(w.Client == nil || !w.Client.OnLoan(), "A scenario is running: x in its pane stops it")
}

// Repeat sends a call's request again. It is for a job, not the UI loop.
func (w *Workspace) Repeat(call *session.Call) (*client.Operation, error) {
	logged, err := w.Session.LoadRequest(call)
	if err != nil {
		return nil, err
	}
	return w.Client.Start(w.Context, client.Repeat(logged))
}

// Live reports whether frames may still arrive, here or in a file that is being followed.
func (w *Workspace) Live() bool { return !w.Rewound && (w.Session.Live() || w.Session.Log.Live()) }

// Now is the time by which open calls are measured: the present, or the end of a finished recording.
func (w *Workspace) Now() time.Time {
	if w.Live() || w.State.Last() == 0 {
		return time.Now()
	}
	return w.State.Entry(w.State.Last()).At.Time()
}

// TargetWords returns Target or, for a recording, the server as it was started then.
func (w *Workspace) TargetWords() []string {
	switch conn := w.State.Current(); {
	case len(w.Target) > 0 || conn == nil:
		return w.Target
	case conn.Start.URL != "":
		return []string{conn.Start.URL}
	default:
		return append([]string{"--"}, conn.Start.Command...)
	}
}

// Messages for the root model, which brings the right pane into view and passes them to its Update.
type (
	// ShowFrame selects a frame in Traffic, and a JSON Pointer within it.
	ShowFrame struct {
		Seq  protocol.Seq
		Path string
	}
	// VisitFrame is ShowFrame with a way back to the pane in view.
	VisitFrame ShowFrame
	// ShowCall selects a call in Traffic.
	ShowCall struct{ Call *session.Call }
	// ShowItem selects a tool, resource, template or prompt, and fills its form if Arguments is set.
	ShowItem struct {
		Kind      protocol.ListKind
		Key       string
		Arguments protocol.JSON
	}
	// OpenResource reads a URI in Resources, listed or not.
	OpenResource struct{ URI string }
	// ShowQuestion brings up the dialog of an open question, or shows any other with its answer. No pane changes.
	ShowQuestion struct{ Question *session.Question }
	// SetBreakpoint asks for a breakpoint, starting from a filter. No pane changes.
	SetBreakpoint struct{ Filter string }
	// CallOurselves leaves a recording or a tap for a connection of our own to a call's server, with the call in its form.
	CallOurselves struct{ Call *session.Call }
	// ShowTask selects a task on the board.
	ShowTask struct{ Task *session.Task }
)

// OpenLink asks for a resource that a result links to.
func OpenLink(uri string) tea.Cmd { return views.Send(OpenResource{URI: uri}) }
