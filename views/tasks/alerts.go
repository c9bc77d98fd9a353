package tasks

import (
	"errors"
	"strings"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// bellRest is the least time between two rings.
const bellRest = 2 * time.Second

// Bell calls the user to a task that needs input, or that ends while the board is out of view.
type Bell struct {
	ws *pane.Workspace
	// seen counts the state's TaskMoves that have been considered.
	seen int
	// What happened before opened is history, as in a recording that is being read.
	opened, rang time.Time
}

// NewBell returns a bell for what happens in a workspace from now on.
func NewBell(ws *pane.Workspace) *Bell { return &Bell{ws: ws, opened: time.Now()} }

// Ring considers the transitions since it was last called.
func (b *Bell) Ring(boardInView bool) tea.Cmd {
	var news *session.Task
	for moves := b.ws.State.TaskMoves; b.seen < len(moves); b.seen++ {
		if task := moves[b.seen]; b.ws.Live() && task.Latest().At.Time().After(b.opened) && isNews(task, boardInView) {
			news = task
		}
	}
	if news == nil || time.Since(b.rang) < bellRest {
		return nil
	}
	b.rang = time.Now()
	ring := tea.Raw("\a")
	if !news.Status.Ended() {
		return ring
	}
	return tea.Batch(ring, views.Say("Task "+string(news.Status)+": "+text.Preview(name(news), 40)+" (5 shows the board)"))
}

// isNews reports whether a task's latest transition is news to the user, and not the user's own doing.
func isNews(task *session.Task, boardInView bool) bool {
	latest := task.Latest()
	switch {
	case latest.Illegal, task.Status == session.TaskLost && task.Call == nil:
		return false
	case task.Host == protocol.Client:
		return task.Asking() != nil
	case task.Status == session.TaskInputRequired:
		return true
	}
	return !boardInView && task.Status.Ended() && task.Status != session.TaskCancelled &&
		latest.Source != session.Listed && latest.Source != session.Disconnected
}

// ConfirmLeaving returns leave or, if that would leave tasks unfinished, a question that says what becomes of them.
// verb names the leaving, as in "Quit".
func ConfirmLeaving(ws *pane.Workspace, verb string, leave func() tea.Cmd) tea.Cmd {
	if ws.Client == nil || ws.State.RunningTasks == 0 {
		return leave()
	}
	var theirs []*session.Task
	for _, task := range ws.State.Tasks {
		if task.Host == protocol.Server && !task.Status.Ended() {
			theirs = append(theirs, task)
		}
	}
	choices := []dialog.Choice{{Key: "n", Label: "Stay"}, {Key: "y", Label: verb, Run: leave}}
	var consequences []string
	if len(theirs) > 0 {
		conn := ws.State.Current()
		consequences = append(consequences, whatBecomesOfTasks(conn))
		if conn.Start.URL != "" && ws.CannotSend() == "" && cannotCancel(ws.State, theirs[0]) == "" {
			choices = append(choices, dialog.Choice{Key: "ctrl+k", Alias: "c", Label: "Cancel them and " + strings.ToLower(verb), Run: func() tea.Cmd { return cancelAll(ws, theirs, leave) }})
		}
	}
	if len(theirs) < ws.State.RunningTasks {
		consequences = append(consequences, "The tasks that we host for the server end unanswered.")
	}
	question := verb + " with " + text.Count(ws.State.RunningTasks, "task") + " running?"
	return views.Open(dialog.NewConfirm(ws.Theme, question, strings.Join(consequences, "\n\n"), choices...))
}

func whatBecomesOfTasks(conn *session.Connection) string {
	const later = "The ids are remembered, and the next time you connect, the tasks that it still has are picked up."
	switch {
	case conn.Start.URL == "":
		return "The server's process ends when you leave, and its tasks die with it unless it stores them. " + later
	case conn.Start.Transport == "sse":
		return "The server's tasks go on running, unless it drops them with this HTTP+SSE session. " + later
	}
	return "The server's tasks go on running without you. " + later
}

func cancelAll(ws *pane.Workspace, tasks []*session.Task, then func() tea.Cmd) tea.Cmd {
	return tea.Batch(views.Say("Cancelling "+text.Count(len(tasks), "task")), views.Async(func() error {
		for _, task := range tasks {
			// Error -32602 says that the task has ended meanwhile.
			err := ws.Client.CancelTask(ws.Context, task)
			if refusal, refused := errors.AsType[*protocol.Error](err); err != nil && (!refused || refusal.Code != protocol.CodeInvalidParams) {
				return err
			}
		}
		return nil
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("Not every task could be cancelled: " + err.Error())
		}
		return then()
	}))
}
