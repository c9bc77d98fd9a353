package questions

import (
	"context"
	"errors"
	"slices"
	"sync"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/answers/draft"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// queueKey brings a question back from the panes, and in its dialog goes on to the next.
const queueKey = "ctrl+q"

// Options are the user's settings for answering.
type Options struct {
	// Rules, if set, answer the questions that they match.
	Rules *answers.Rules
	// Browser is the command that opens a page; empty means the system's.
	Browser []string
	// Model, if set, drafts replies when asked to.
	Model *draft.Model
}

// Asker is the inspector's client.Asker, and keeps the queue of what awaits the
// user. Apart from the Asker's, its methods are for the UI loop.
type Asker struct {
	*pane.Workspace
	options Options

	mu     sync.Mutex
	events []func() tea.Cmd
	posted chan struct{}

	queue []*step
	// window is nil while nothing is up.
	window *window
	guard  dialog.Guard
	// refusal is the latest notice of a refused question.
	refusal *step
	// pages are the accepted URL questions that the server has yet to report as done with.
	pages     []*session.Question
	noBrowser bool
}

// New returns an asker, which from now on answers for the workspace's client if there is one.
func New(workspace *pane.Workspace, options Options) *Asker {
	a := &Asker{Workspace: workspace, options: options, posted: make(chan struct{}, 1)}
	if workspace.Client != nil {
		workspace.Client.SetAsker(a)
	}
	return a
}

// add queues a step in the order in which the questions came, which need not be that in which the client asks.
func (a *Asker) add(s *step) tea.Cmd {
	s.order = len(a.State.Questions)
	for index, q := range slices.Backward(a.State.Questions) {
		if q == s.question {
			s.order = index
			break
		}
	}
	a.queue = append(a.queue, s)
	slices.SortStableFunc(a.queue, func(x, y *step) int { return x.order - y.order })
	// While the guard is up the user has not begun to answer, so an earlier question can take the window.
	if w := a.window; w != nil && !w.closed && (!a.guard.Up || w.order <= s.order) {
		return nil
	}
	return tea.Batch(a.raise(s), a.guard.Raise(nil))
}

func (a *Asker) raise(s *step) tea.Cmd {
	s.aside = false
	if a.window != nil {
		a.window.step = s
		return nil
	}
	a.window = &window{asker: a, step: s}
	return views.Open(a.window)
}

// remove takes a step out of the queue, and brings up the next that has not been set aside.
func (a *Asker) remove(s *step) tea.Cmd {
	s.closed = true
	a.queue = slices.DeleteFunc(a.queue, func(other *step) bool { return other == s })
	if a.window == nil || a.window.step != s {
		return nil
	}
	if next := slices.IndexFunc(a.queue, func(s *step) bool { return !s.aside }); next >= 0 {
		return tea.Batch(a.raise(a.queue[next]), a.guard.Raise(nil))
	}
	a.window = nil
	return nil
}

// withdraw removes a step that needs no answer any more. If the user is typing
// in it, its window stays until they pause, so that the rest does not land in the panes.
func (a *Asker) withdraw(s *step, why error) tea.Cmd {
	if s == nil || s.closed {
		return nil
	}
	w := a.window
	typing := w != nil && w.step == s && a.guard.Typing()
	cmds := []tea.Cmd{a.remove(s)}
	if !errors.Is(why, context.Canceled) {
		cmds = append(cmds, views.Say("Closed: "+why.Error()))
	}
	if typing && a.window == nil {
		a.window = w
		cmds = append(cmds, a.guard.Raise(func() {
			if a.window == w && w.closed {
				a.window = nil
			}
		}))
	}
	return tea.Batch(cmds...)
}

func (a *Asker) setAside() tea.Cmd {
	for _, s := range a.queue {
		s.aside = true
	}
	a.window = nil
	return nil
}

// resume shows a step that the user asked for. The others that were set aside follow it.
func (a *Asker) resume(s *step) tea.Cmd {
	for _, s := range a.queue {
		s.aside = false
	}
	return a.raise(s)
}

// Show brings up the dialog of an open question, and shows any other read-only.
func (a *Asker) Show(q *session.Question) tea.Cmd {
	if index := slices.IndexFunc(a.queue, func(s *step) bool { return s.question == q }); index >= 0 {
		return a.resume(a.queue[index])
	}
	return a.review(q)
}

// Refresh follows the state. Call it after each change.
func (a *Asker) Refresh() tea.Cmd {
	var cmd tea.Cmd
	a.pages = slices.DeleteFunc(a.pages, func(q *session.Question) bool {
		if q.Completed != 0 && q.Via != session.InError {
			cmd = views.Say(serverName(q) + " reports the page at " + answers.PageOf(q).Host + " as done with")
		}
		return q.Completed != 0 || !q.Conn.Live() || q.Via == session.InError && !q.Call.Status.Open()
	})
	return cmd
}

// Status is the styled count of what waits, for the header.
func (a *Asker) Status() string {
	theme, key := a.Theme, ""
	if a.window == nil {
		key = " " + theme.Key.Render(queueKey)
	}
	switch {
	case len(a.queue) > 0:
		return theme.Warning.Render("? "+text.Count(len(a.queue), "question")) + key
	case len(a.pages) > 0:
		return theme.Info.Render(theme.Wait+" "+text.Count(len(a.pages), "page")) + key
	}
	return ""
}

// Actions are those that work in every pane.
func (a *Asker) Actions() []views.Action {
	resume := views.Action{Keys: views.Keys(queueKey, "A"), Label: "Answer the question that was set aside", Unavailable: "No question is waiting"}
	if len(a.queue) > 0 {
		resume.Hint, resume.Unavailable, resume.Run = "answer", "", func() tea.Cmd { return a.resume(a.queue[0]) }
	} else if len(a.pages) > 0 {
		resume.Label, resume.Unavailable, resume.Run = "Show the page that is being waited for", "", func() tea.Cmd { return a.review(a.pages[0]) }
	}
	none := views.Unless(len(a.State.Questions) > 0, "The server has asked nothing yet")
	return []views.Action{
		resume,
		{Label: "Show a question and its answer", Unavailable: none, Run: a.chooseQuestion},
		{Label: "Save the answers given, for --answers", Unavailable: none, Run: a.saveAnswers},
	}
}
