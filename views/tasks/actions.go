package tasks

import (
	"cmp"
	"errors"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/session/client"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// taskActions are about the selected task.
func (p *Pane) taskActions() []views.Action {
	ws, task := p.ws, p.selected
	question := task.Asking()
	theirs := views.Unless(task.Host == protocol.Server, "We host this task, so that is up to the server")
	return []views.Action{
		{
			Keys: views.Keys("a"), Label: "Answer the task's question", Hint: "answer",
			Unavailable: cmp.Or(ws.CannotSend(), views.Unless(question != nil, "The task has no open question")),
			Run:         func() tea.Cmd { return views.Send(pane.ShowQuestion{Question: question}) },
		},
		{
			Keys: views.Keys("x"), Label: "Cancel the task", Hint: "cancel",
			Unavailable: cmp.Or(ws.CannotSend(), views.Unless(!task.Status.Ended(), "The task has ended"), cannotCancel(ws.State, task)),
			Run: func() tea.Cmd {
				p.chosen = true
				return views.Attempt(func() error { return ws.Client.CancelTask(ws.Context, task) })
			},
		},
		{
			Keys: views.Keys("r"), Label: "Run the task's call again", Hint: "again",
			Unavailable: cmp.Or(ws.CannotSend(), theirs, views.Unless(task.Call != nil, "Its call was made outside this session")),
			Run:         func() tea.Cmd { return p.runAgain(task.Call) },
		},
		{Keys: views.Keys("t"), Label: "Show the task in Traffic", Hint: "traffic", Run: func() tea.Cmd {
			if task.Anchor() == nil {
				return views.Send(pane.ShowFrame{Seq: task.Latest().Seq})
			}
			return views.Send(pane.ShowCall{Call: task.Anchor()})
		}},
		{
			Keys: views.Keys("u"), Label: "Poll the task now", Unavailable: cmp.Or(ws.CannotSend(), theirs),
			Run: func() tea.Cmd { return p.pollNow(task) },
		},
		{Keys: views.Keys("y"), Label: "Copy the task's id", Run: func() tea.Cmd { return views.Copy("the task's id", task.ID) }},
	}
}

func cannotCancel(state *session.State, task *session.Task) string {
	declared := task.Host == protocol.Client || task.Extension || client.TaskOffer(state).Cancel
	return views.Unless(declared, "The server does not declare tasks.cancel")
}

func (p *Pane) boardActions() []views.Action {
	ws := p.ws
	if ws.Client == nil || ws.Rewound {
		return nil
	}
	pause := views.Action{Keys: views.Keys("p"), Label: "Pause polling", Hint: "pause"}
	paused := ws.Client.PollingPaused()
	pause.Run = views.Do(func() { ws.Client.PausePolling(!paused) })
	if paused {
		pause.Label, pause.Hint = "Resume polling", "resume"
	}
	lists := client.TaskOffer(ws.State).List
	return []views.Action{
		pause,
		{
			Keys: views.Keys("L"), Label: "List the server's tasks", Hint: "list",
			Unavailable: cmp.Or(ws.CannotSend(), views.Unless(lists, "The server cannot list its tasks: i attaches one by its id")),
			Run:         p.listTasks,
		},
		{Keys: views.Keys("i"), Label: "Attach a task by its id", Hint: "attach", Unavailable: ws.CannotSend(), Run: p.askForID},
	}
}

func (p *Pane) runAgain(call *session.Call) tea.Cmd {
	ws := p.ws
	return views.Async(func() error {
		_, err := ws.Repeat(call)
		return err
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("Not sent: " + err.Error())
		}
		p.detail = nil
		return views.Say("Called " + call.Name + " again")
	})
}

func (p *Pane) pollNow(task *session.Task) tea.Cmd {
	ws := p.ws
	return views.Async(func() error {
		_, _, err := ws.Client.GetTask(ws.Context, task.ID)
		return err
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("The poll failed: " + err.Error())
		}
		return views.Say("Polled: " + statusName(task.Status))
	})
}

func (p *Pane) listTasks() tea.Cmd {
	ws := p.ws
	var listed []protocol.JSON
	return views.Async(func() (err error) {
		listed, err = ws.Client.ListTasks(ws.Context)
		return err
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("Listing failed: " + err.Error())
		}
		return views.Say("The server lists " + text.Count(len(listed), "task"))
	})
}

func (p *Pane) askForID() tea.Cmd {
	ws := p.ws
	return views.Open(dialog.NewPrompt(p.theme, dialog.PromptOptions{
		Title: "Attach a task", Body: "Follow a task of this server that was started elsewhere, such as by call --detach.",
		Value: p.typedID, Placeholder: "task id", Leave: func(typed string) { p.typedID = typed },
		Work: func(typed string) (tea.Cmd, error) {
			id := strings.TrimSpace(typed)
			if id == "" {
				return nil, errors.New("type the task's id")
			}
			task, err := ws.Client.AttachTask(ws.Context, id)
			return views.Send(views.Apply(func() tea.Cmd {
				p.typedID = ""
				return p.Update(pane.ShowTask{Task: task})
			})), err
		},
	}))
}
