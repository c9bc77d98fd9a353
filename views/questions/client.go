// Package questions puts a server's questions to the user: forms, pages to open
// and sampling, in one modal dialog with a queue behind it.
package questions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
)

// This file is the side of the Asker that the client calls, from goroutines of its own.

// post has the UI loop run something, after all that was posted before.
func (a *Asker) post(event func() tea.Cmd) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, event)
	select {
	case a.posted <- struct{}{}:
	default:
	}
}

// Listen returns the command that brings the client's questions to the UI loop. Run it once.
func (a *Asker) Listen() tea.Cmd {
	return views.Receive(a.Context, a.posted, func(struct{}) tea.Cmd {
		a.mu.Lock()
		events := a.events
		a.events = nil
		a.mu.Unlock()
		cmds := []tea.Cmd{a.Listen()}
		for _, event := range events {
			cmds = append(cmds, event())
		}
		return tea.Batch(cmds...)
	})
}

// await queues the step that build makes, and waits until it calls settle or ctx ends.
func await[T any](ctx context.Context, a *Asker, build func(settle func(T) tea.Cmd) (*step, tea.Cmd)) (outcome T, err error) {
	settled := make(chan T, 1)
	var queued *step
	a.post(func() tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		var started tea.Cmd
		queued, started = build(func(outcome T) tea.Cmd {
			if queued.closed {
				return nil
			}
			settled <- outcome
			return a.remove(queued)
		})
		return tea.Batch(started, a.add(queued))
	})
	select {
	case outcome = <-settled:
		return outcome, nil
	case <-ctx.Done():
		cause := context.Cause(ctx)
		a.post(func() tea.Cmd { return a.withdraw(queued, cause) })
		return outcome, cause
	}
}

// Person implements client.Asker.
func (a *Asker) Person() bool { return true }

// Ask implements client.Asker: by a rule if one fits, and otherwise in a dialog.
func (a *Asker) Ask(ctx context.Context, q *session.Question) (answer protocol.JSON, err error) {
	rule := a.ruleFor(q)
	var unfit error
	if rule != nil {
		answer, unfit = rule.Answer(q, nil)
	}
	if rule != nil && unfit == nil {
		said := fmt.Sprintf("%s %s: %s by %s", serverName(q), answers.Headline(q), q.ResolutionOf(answer), rule.Place)
		a.post(func() tea.Cmd { return views.Say(said) })
	} else {
		start := answer
		answer, err = await(ctx, a, func(settle func(protocol.JSON) tea.Cmd) (*step, tea.Cmd) {
			return a.questionStep(ctx, q, start, unfit, settle)
		})
		if err != nil {
			return nil, err
		}
	}
	switch {
	case answer == nil && q.Via == session.InTask:
		a.post(func() tea.Cmd { return a.add(a.cancelTaskStep(q)) })
	case q.Kind == session.URLQuestion && q.ResolutionOf(answer) == session.Accepted && q.Params.Get("elicitationId").Exists():
		a.post(views.Do(func() { a.pages = append(a.pages, q) }))
	}
	return answer, nil
}

// ruleFor hands out the rules in the order in which the questions came, whichever is asked first.
func (a *Asker) ruleFor(q *session.Question) *answers.Rule {
	if a.options.Rules == nil {
		return nil
	}
	var before []*session.Question
	a.Session.Read(func(state *session.State) {
		before = slices.Clone(state.OpenQuestions[:max(slices.Index(state.OpenQuestions, q), 0)])
	})
	for _, other := range before {
		if other.Call == q.Call && answers.ForUser(other) {
			a.options.Rules.Take(other)
		}
	}
	return a.options.Rules.Take(q)
}

// Refused implements client.Asker. One notice stands for all that come while it is up.
func (a *Asker) Refused(q *session.Question) {
	a.post(func() tea.Cmd {
		if slices.Contains(a.queue, a.refusal) {
			a.refusal.alsoRefused++
			a.refusal.warn("Refused " + text.Count(a.refusal.alsoRefused, "more question") + " since: see Traffic.")
			return nil
		}
		a.refusal = a.refusedStep(q)
		return a.add(a.refusal)
	})
}

// MoreRounds implements client.Asker.
func (a *Asker) MoreRounds(ctx context.Context, call *session.Call, rounds int) bool {
	more, _ := await(ctx, a, func(settle func(bool) tea.Cmd) (*step, tea.Cmd) { return a.roundsStep(call, rounds, settle), nil })
	return more
}

var errCompleted = errors.New("the server reports the page as done with, so the call is tried again")

// Retry implements client.Asker.
func (a *Asker) Retry(ctx context.Context, questions []*session.Question, completed <-chan struct{}) bool {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-completed:
			stop(errCompleted)
		case <-ctx.Done():
		}
	}()
	retry, err := await(ctx, a, func(settle func(bool) tea.Cmd) (*step, tea.Cmd) { return a.retryStep(questions, settle), nil })
	return retry || errors.Is(err, errCompleted)
}
