package questions

import (
	"fmt"
	"slices"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
	"mcploupe/views/jsonview"
)

// mostJSONLines is how much of a value is shown outside the raw view.
const mostJSONLines = 200

func (a *Asker) paragraph(text string) *reading {
	return &reading{theme: a.Theme, render: func(width int) []string { return prose(views.Style{}, text, width) }}
}

// rawLines shows a question as it came.
func (a *Asker) rawLines(q *session.Question, width int) []string {
	return append([]string{a.Theme.Muted.Render(text.Preview(q.Method, width))},
		jsonview.Highlight(a.Theme, a.Secrets.Mask(q.Params), width, mostJSONLines)...)
}

// refusedStep tells of a question that the client has refused by itself.
func (a *Asker) refusedStep(q *session.Question) *step {
	s, theme := a.newStep(q), a.Theme
	why := "Refused, because " + answers.Objection(q) + "."
	if q.Undeclared != "" {
		why += " The Server pane has a switch for each capability."
	}
	s.notice = true
	s.body = &reading{theme: theme, render: func(width int) []string {
		return slices.Concat(marked(theme.Failure, theme.Cross, why, width), []string{""}, a.rawLines(q, width))
	}}
	s.buttons = []button{{label: "Close", run: func() tea.Cmd { return a.remove(s) }}}
	if q.Via == session.InTask && answers.Decline.Answer(q) == nil {
		s.buttons = append(s.buttons, s.cancelTaskButton())
	}
	return s
}

// cancelTaskStep offers to cancel a task whose question was refused, since the server cannot be told of that.
func (a *Asker) cancelTaskStep(q *session.Question) *step {
	s := a.newStep(q)
	s.title, s.notice = "Cancel the task?", true
	s.body = a.paragraph("A task cannot be told that its question was refused, so " + q.Task.ID + " will go on waiting for an answer unless it is cancelled.")
	s.buttons = []button{s.cancelTaskButton(), {key: "l", label: "Leave it waiting", run: func() tea.Cmd { return a.remove(s) }}}
	return s
}

func (s *step) cancelTaskButton() button {
	a, task := s.asker, s.question.Task
	return button{key: cancelKey, alias: "x", label: "Cancel the task", run: func() tea.Cmd {
		return tea.Batch(a.remove(s), views.Attempt(func() error { return a.Client.CancelTask(a.Context, task) }))
	}}
}

func (a *Asker) roundsStep(call *session.Call, rounds int, settle func(bool) tea.Cmd) *step {
	return &step{
		asker: a, title: "The server keeps asking", onButtons: true,
		body: a.paragraph(fmt.Sprintf("%s %s still needs input after %s, so the server may be going in circles. --max-rounds sets when you are asked this.",
			call.Method, call.Name, text.Count(rounds, "round"))),
		buttons: []button{
			{key: cancelKey, alias: "s", label: "Cancel the call", run: func() tea.Cmd { return settle(false) }},
			{key: "c", label: "Continue", run: func() tea.Cmd { return settle(true) }},
		},
	}
}
