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

// Desk is the inspector's client.Asker, and keeps the queue of what awaits the
// user. Apart from the Asker's, its methods are for the UI loop.
type Desk struct {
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

// New returns a desk, which from now on answers for the workspace's client if there is one.
func New(workspace *pane.Workspace, options Options) *Desk {
	d := &Desk{Workspace: workspace, options: options, posted: make(chan struct{}, 1)}
	if workspace.Client != nil {
		workspace.Client.SetAsker(d)
	}
	return d
}

// add queues a step in the order in which the questions came, which need not be that in which the client asks.
func (d *Desk) add(s *step) tea.Cmd {
	s.order = len(d.State.Questions)
	for index, q := range slices.Backward(d.State.Questions) {
		if q == s.question {
			s.order = index
			break
		}
	}
	d.queue = append(d.queue, s)
	slices.SortStableFunc(d.queue, func(a, b *step) int { return a.order - b.order })
	// Behind the guard, the user has not begun on the one that is up.
	if w := d.window; w != nil && !w.closed && (!d.guard.Up || w.order <= s.order) {
		return nil
	}
	return tea.Batch(d.raise(s), d.guard.Raise(nil))
}

func (d *Desk) raise(s *step) tea.Cmd {
	if s.aside = false; d.window != nil {
		d.window.step = s
		return nil
	}
	d.window = &window{desk: d, step: s}
	return views.Open(d.window)
}

// remove takes a step out of the queue, and brings up the next that has not been set aside.
func (d *Desk) remove(s *step) tea.Cmd {
	s.closed = true
	d.queue = slices.DeleteFunc(d.queue, func(other *step) bool { return other == s })
	if d.window == nil || d.window.step != s {
		return nil
	}
	if next := slices.IndexFunc(d.queue, func(s *step) bool { return !s.aside }); next >= 0 {
		return tea.Batch(d.raise(d.queue[next]), d.guard.Raise(nil))
	}
	d.window = nil
	return nil
}

// withdraw removes a step that needs no answer any more. If the user is typing
// in it, its window stays until they pause, so that the rest does not land in the panes.
func (d *Desk) withdraw(s *step, why error) tea.Cmd {
	if s == nil || s.closed {
		return nil
	}
	w := d.window
	typing := w != nil && w.step == s && d.guard.Typing()
	cmds := []tea.Cmd{d.remove(s)}
	if !errors.Is(why, context.Canceled) {
		cmds = append(cmds, views.Say("Closed: "+why.Error()))
	}
	if typing && d.window == nil {
		d.window = w
		cmds = append(cmds, d.guard.Raise(func() {
			if d.window == w && w.closed {
				d.window = nil
			}
		}))
	}
	return tea.Batch(cmds...)
}

func (d *Desk) setAside() tea.Cmd {
	for _, s := range d.queue {
		s.aside = true
	}
	d.window = nil
	return nil
}

// resume brings up a step at the user's wish, and the others after it.
func (d *Desk) resume(s *step) tea.Cmd {
	for _, s := range d.queue {
		s.aside = false
	}
	return d.raise(s)
}

// Show brings up the dialog of an open question, and shows any other read-only.
func (d *Desk) Show(q *session.Question) tea.Cmd {
	if index := slices.IndexFunc(d.queue, func(s *step) bool { return s.question == q }); index >= 0 {
		return d.resume(d.queue[index])
	}
	return d.review(q)
}

// Refresh follows the state. Call it after each change.
func (d *Desk) Refresh() tea.Cmd {
	var cmd tea.Cmd
	d.pages = slices.DeleteFunc(d.pages, func(q *session.Question) bool {
		if q.Completed != 0 && q.Via != session.InError {
			cmd = views.Say(serverName(q) + " reports the page at " + answers.PageOf(q).Host + " as done with")
		}
		return q.Completed != 0 || !q.Conn.Live() || q.Via == session.InError && !q.Call.Status.Open()
	})
	return cmd
}

// Status is the styled count of what waits, for the header.
func (d *Desk) Status() string {
	theme, key := d.Theme, ""
	if d.window == nil {
		key = " " + theme.Key.Render(queueKey)
	}
	switch {
	case len(d.queue) > 0:
		return theme.Warning.Render("? "+text.Count(len(d.queue), "question")) + key
	case len(d.pages) > 0:
		return theme.Info.Render(theme.Wait+" "+text.Count(len(d.pages), "page")) + key
	}
	return ""
}

// Actions are those that work in every pane.
func (d *Desk) Actions() []views.Action {
	resume := views.Action{Keys: views.Keys(queueKey, "A"), Label: "Answer the question that was set aside", Unavailable: "No question is waiting"}
	if len(d.queue) > 0 {
		resume.Hint, resume.Unavailable, resume.Run = "answer", "", func() tea.Cmd { return d.resume(d.queue[0]) }
	} else if len(d.pages) > 0 {
		resume.Label, resume.Unavailable, resume.Run = "Show the page that is being waited for", "", func() tea.Cmd { return d.review(d.pages[0]) }
	}
	none := views.Unless(len(d.State.Questions) > 0, "The server has asked nothing yet")
	return []views.Action{
		resume,
		{Label: "Show a question and its answer", Unavailable: none, Run: d.chooseQuestion},
		{Label: "Save the answers given, for --answers", Unavailable: none, Run: d.saveAnswers},
	}
}
