package questions

import (
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// review shows a question and its answer, read-only.
func (a *Asker) review(q *session.Question) tea.Cmd {
	s, theme := a.newStep(q), a.Theme
	messages, decoding := newConversation(theme, q)
	s.body = &reading{theme: theme, version: func() int { return messages.decoded + int(q.Settled+q.Completed) + len(q.Answer) }, render: func(width int) []string {
		var request []string
		switch {
		case !answers.ForUser(q):
			request = a.rawLines(q, width)
			if why := answers.Objection(q); why != "" {
				request = append(marked(theme.Failure, theme.Cross, "It cannot be answered, because "+why+".", width), request...)
			}
		case q.Kind == session.FormQuestion:
			request = formLines(theme, q, width)
		case q.Kind == session.URLQuestion:
			request = pageLines(theme, q, width)
		default:
			request = slices.Concat(messages.lines(width), []string{""}, termsLines(theme, q, width))
		}
		return slices.Concat(request, []string{""}, answerLines(theme, q, width))
	}}
	s.buttons = []button{{label: "Close", run: views.Do(func() { s.closed = true })}}
	if q.Kind == session.URLQuestion && answers.ForUser(q) {
		s.addPageButtons()
	}
	if q.Via == session.InTask && q.Resolution == session.Refused && q.Answer == nil && answers.ForUser(q) && !q.Task.Status.Final() && a.CannotSend() == "" {
		s.buttons = append(s.buttons, button{key: "a", label: "Answer it after all", run: s.answerAfterAll}, s.cancelTaskButton())
	}
	return tea.Batch(views.Open(s), decoding)
}

// answerAfterAll reopens a task's refused question. The server was never told of the refusal, and still waits.
func (s *step) answerAfterAll() tea.Cmd {
	a, q := s.asker, s.question
	s.closed = true
	return views.Attempt(func() error {
		answer, err := a.Ask(a.Context, q)
		if answer != nil {
			_, params := client.Outgoing(q, answer)
			_, err = a.Client.Do(a.Context, client.Request{Method: protocol.UpdateTask, Params: params})
		}
		return err
	})
}

func formLines(theme *views.Theme, q *session.Question, width int) []string {
	lines := append(prose(theme.Strong, answers.Message(q), width), "")
	fields := answers.Fields(q)
	for _, field := range fields[:min(len(fields), mostListed)] {
		facts := append([]string{field.TypeName()}, field.Constraints()...)
		if field.Required {
			facts = append(facts, "required")
		}
		lines = append(lines, views.ClipWords(theme, "  "+text.Preview(field.Name, width)+"  "+theme.Muted.Render(text.Preview(strings.Join(facts, ", "), width)), width))
		lines = append(lines, views.Lead("    ", prose(theme.Muted, field.Description, width-4))...)
	}
	return lines
}

func answerLines(theme *views.Theme, q *session.Question, width int) []string {
	title, status := "No answer yet", ""
	if q.Resolution != session.Unanswered {
		title, status = "Answer: "+text.Safe(string(q.Resolution)), theme.Muted.Render("after "+text.Duration(q.Waited(time.Time{})))
	}
	lines := []string{views.Box{Title: title, Status: status}.Divider(theme, width)}
	switch {
	case q.Kind == session.URLQuestion && q.Resolution == session.Accepted && q.Params.Get("elicitationId").Exists():
		return append(lines, pageStatus(theme, q))
	case q.Answer == nil:
		return lines
	case q.Kind != session.SamplingQuestion:
		return append(lines, jsonview.Highlight(theme, answers.Conceal(q, q.Answer), width, mostJSONLines)...)
	}
	reply := answers.ReplyOf(q.Answer)
	lines = append(lines, prose(views.Style{}, reply.Text, width)...)
	for _, call := range reply.Calls[:min(len(reply.Calls), mostListed)] {
		lines = append(lines, toolUseLines(theme, call.Name, "", call.Input, width)...)
	}
	return append(lines, prose(theme.Muted, "model "+q.Answer.Get("model").Display()+", stop reason "+q.Answer.Get("stopReason").Display(), width)...)
}

func (s *step) addPageButtons() {
	a, q := s.asker, s.question
	page := answers.PageOf(q)
	s.buttons = append(s.buttons, copyButton(page))
	if page.Web && a.Client != nil {
		s.buttons = append(s.buttons, s.openButton("Open", page, func() tea.Cmd { return nil }))
	}
	if q.Call != nil && a.Client != nil {
		s.buttons = append(s.buttons, button{key: "r", label: "Retry the call", run: s.repeatCall})
	}
	if slices.Contains(a.pages, q) {
		s.buttons = append(s.buttons, button{key: cancelKey, alias: "x", label: "Cancel the wait", run: views.Do(func() {
			s.closed, a.pages = true, slices.DeleteFunc(a.pages, func(other *session.Question) bool { return other == q })
		})})
	}
}

func (s *step) repeatCall() tea.Cmd {
	a, call := s.asker, s.question.Call
	s.closed = true
	return views.Try(func() (*client.Operation, error) { return a.Repeat(call) }, func(operation *client.Operation) tea.Cmd {
		return views.Send(pane.ShowCall{Call: operation.Call})
	})
}

// chooseQuestion lists the latest questions, the newest first.
func (a *Asker) chooseQuestion() tea.Cmd {
	const mostOffered, summaryWidth = 500, 80
	latest := slices.Clone(a.State.Questions[max(len(a.State.Questions)-mostOffered, 0):])
	slices.Reverse(latest)
	items := make([]dialog.Item, len(latest))
	for i, q := range latest {
		verdict := string(q.Resolution)
		if q.Resolution == session.Unanswered {
			verdict = "open"
		}
		items[i] = dialog.Item{Label: q.Kind.String() + " " + text.Preview(answers.Message(q), summaryWidth), Detail: verdict + " " + text.Clock(q.AskedAt.Time())}
	}
	return views.Open(dialog.NewChoose(a.Theme, dialog.ChooseOptions{Title: "Questions", Items: items, Pick: func(index int) tea.Cmd { return a.Show(latest[index]) }}))
}

func (a *Asker) saveAnswers() tea.Cmd {
	given := answers.LatestRuns(a.UsersQuestions())
	if len(given) == 0 {
		return views.Warn("No question has been answered yet")
	}
	return views.Async(func() []byte {
		file, redactor := answers.File(given), redact.Knowing(a.Secrets)
		redactor.LearnValue(file)
		return redactor.Secrets().Mask(file)
	}, func(file []byte) tea.Cmd {
		return result.SaveFile(a.Theme, "answers.json", file)
	})
}
