package questions

import (
	"slices"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/browser"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
)

// pageLines shows a URL question: its message, the host, the whole address and what is wrong with it.
func pageLines(theme *views.Theme, q *session.Question, width int) []string {
	page := answers.PageOf(q)
	lines := append(prose(theme.Strong, answers.Message(q), width), "")
	field := func(label, styled string) {
		lines = append(lines, hanging(theme.Muted.Render(label), views.Restyle(views.Break(styled, width-len(label))))...)
	}
	if page.Host != "" {
		field("host  ", theme.Title.Render(text.Safe(page.Host)))
	}
	for _, warning := range page.Warnings {
		lines = append(lines, hanging(views.Spaces(len("host  ")), marked(theme.Warning, theme.Alert, warning, width-len("host  ")))...)
	}
	field("url   ", text.Safe(page.Before)+theme.Title.Render(text.Safe(page.Host))+text.Safe(page.After))
	return lines
}

func (o openQuestion) askPage() {
	a, q := o.asker, o.question
	page := answers.PageOf(q)
	o.body = &reading{theme: a.Theme, render: func(width int) []string {
		return slices.Concat(pageLines(a.Theme, q, width), []string{""},
			prose(a.Theme.Muted, "Nothing has been fetched. Accepting tells the server that you agree to go there, not that you have finished.", width))
	}}
	accept := o.actionButton("a", "", "Accept only", answers.Accept)
	o.buttons = []button{accept, copyButton(page), o.actionButton(declineKey, "d", "Decline", answers.Decline), o.actionButton(cancelKey, "c", "Cancel", answers.Cancel)}
	if !page.Web {
		return
	}
	open := o.openButton("Open and accept", page, accept.run)
	open.answer = accept.answer
	o.buttons = slices.Insert(o.buttons, 0, open)
	if a.noBrowser {
		o.selected = 1
	}
}

func copyButton(page answers.Page) button {
	return button{key: "y", label: "Copy URL", run: func() tea.Cmd { return views.Copy("the URL", page.URL) }}
}

// openButton opens a page in the browser, and runs opened if that works.
func (s *step) openButton(label string, page answers.Page, opened func() tea.Cmd) button {
	var busy bool
	return button{key: "o", label: label, run: func() tea.Cmd {
		if busy {
			return nil
		}
		busy = true
		command := s.asker.options.Browser
		return views.Async(func() error { return browser.Open(command, page.URL) }, func(err error) tea.Cmd {
			busy, s.asker.noBrowser = false, err != nil
			if err == nil {
				return opened()
			}
			s.warn("Not opened: " + err.Error() + ". Press y to copy it.")
			return nil
		})
	}}
}

// pageStatus says whether the server has reported an accepted page as done with.
func pageStatus(theme *views.Theme, q *session.Question) string {
	if q.Completed != 0 {
		return theme.Success.Render(theme.Check + " the server reports it as done with")
	}
	return theme.Info.Render(theme.Wait + " the server has not reported it as done with")
}

// retryStep waits between the pages of error -32042 and the retry.
func (a *Asker) retryStep(questions []*session.Question, settle func(bool) tea.Cmd) *step {
	s, theme := a.newStep(questions[0]), a.Theme
	s.title = "Waiting to retry the call"
	s.body = &reading{theme: theme, render: func(width int) []string {
		lines := prose(views.Style{}, "Finish in your browser. The call is tried again when the server reports that you have, or when you say so.", width)
		for _, q := range questions {
			lines = slices.Concat(lines, []string{""}, views.Break(text.Safe(answers.PageOf(q).URL), width), []string{pageStatus(theme, q)})
		}
		return lines
	}, version: func() (stamp int) {
		for _, q := range questions {
			stamp += int(q.Completed)
		}
		return stamp
	}}
	s.buttons = []button{
		{key: "r", label: "Retry now", run: func() tea.Cmd { return settle(true) }},
		copyButton(answers.PageOf(questions[len(questions)-1])),
		{key: cancelKey, alias: "c", label: "Cancel the retry", run: func() tea.Cmd { return settle(false) }},
	}
	return s
}
