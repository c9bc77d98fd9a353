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

// This file is the side of the Desk that the client calls, from goroutines of its own.

// post has the UI loop run something, after all that was posted before.
func (d *Desk) post(event func() tea.Cmd) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.events = append(d.events, event)
	select {
	case d.posted <- struct{}{}:
	default:
	}
}

// Listen returns the command that brings the client's questions to the UI loop. Run it once.
func (d *Desk) Listen() tea.Cmd {
	return views.Receive(d.Context, d.posted, func(struct{}) tea.Cmd {
		d.mu.Lock()
		events := d.events
		d.events = nil
		d.mu.Unlock()
		cmds := []tea.Cmd{d.Listen()}
		for _, event := range events {
			cmds = append(cmds, event())
		}
		return tea.Batch(cmds...)
	})
}

// await queues the step that build makes, and waits until it calls settle or ctx ends.
func await[T any](ctx context.Context, d *Desk, build func(settle func(T) tea.Cmd) (*step, tea.Cmd)) (outcome T, err error) {
	settled := make(chan T, 1)
	var queued *step
	d.post(func() tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		var started tea.Cmd
		queued, started = build(func(outcome T) tea.Cmd {
			if queued.closed {
				return nil
			}
			settled <- outcome
			return d.remove(queued)
		})
		return tea.Batch(started, d.add(queued))
	})
	select {
	case outcome = <-settled:
		return outcome, nil
	case <-ctx.Done():
		cause := context.Cause(ctx)
		d.post(func() tea.Cmd { return d.withdraw(queued, cause) })
		return outcome, cause
	}
}

// Person implements client.Asker.
func (d *Desk) Person() bool { return true }

// Ask implements client.Asker: by a rule if one fits, and otherwise in a dialog.
func (d *Desk) Ask(ctx context.Context, q *session.Question) (answer protocol.JSON, err error) {
	rule := d.ruleFor(q)
	var unfit error
	if rule != nil {
		answer, unfit = rule.Answer(q, nil)
	}
	if rule != nil && unfit == nil {
		said := fmt.Sprintf("%s %s: %s by %s", serverName(q), answers.Headline(q), q.VerdictOf(answer), rule.Place)
		d.post(func() tea.Cmd { return views.Say(said) })
	} else {
		start := answer
		answer, err = await(ctx, d, func(settle func(protocol.JSON) tea.Cmd) (*step, tea.Cmd) {
			return d.questionStep(ctx, q, start, unfit, settle)
		})
		if err != nil {
			return nil, err
		}
	}
	switch {
	case answer == nil && q.Via == session.InTask:
		d.post(func() tea.Cmd { return d.add(d.strandedStep(q)) })
	case q.Kind == session.URLQuestion && q.VerdictOf(answer) == session.Accepted && q.Params.Get("elicitationId").Exists():
		d.post(views.Do(func() { d.pages = append(d.pages, q) }))
	}
	return answer, nil
}

// ruleFor hands out the rules in the order in which the questions came, whichever is asked first.
func (d *Desk) ruleFor(q *session.Question) *answers.Rule {
	if d.options.Rules == nil {
		return nil
	}
	var before []*session.Question
	d.Session.Read(func(state *session.State) {
		before = slices.Clone(state.OpenQuestions[:max(slices.Index(state.OpenQuestions, q), 0)])
	})
	for _, other := range before {
		if other.Call == q.Call && answers.ForUser(other) {
			d.options.Rules.Take(other)
		}
	}
	return d.options.Rules.Take(q)
}

// Refused implements client.Asker. One notice stands for all that come while it is up.
func (d *Desk) Refused(q *session.Question) {
	d.post(func() tea.Cmd {
		if slices.Contains(d.queue, d.refusal) {
			d.refusal.alsoRefused++
			d.refusal.warn("Refused " + text.Count(d.refusal.alsoRefused, "more question") + " since: see Traffic.")
			return nil
		}
		d.refusal = d.refusedStep(q)
		return d.add(d.refusal)
	})
}

// MoreRounds implements client.Asker.
func (d *Desk) MoreRounds(ctx context.Context, call *session.Call, rounds int) bool {
	more, _ := await(ctx, d, func(settle func(bool) tea.Cmd) (*step, tea.Cmd) { return d.roundsStep(call, rounds, settle), nil })
	return more
}

var errCompleted = errors.New("the server reports the page as done with, so the call is tried again")

// Retry implements client.Asker.
func (d *Desk) Retry(ctx context.Context, questions []*session.Question, completed <-chan struct{}) bool {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-completed:
			stop(errCompleted)
		case <-ctx.Done():
		}
	}()
	retry, err := await(ctx, d, func(settle func(bool) tea.Cmd) (*step, tea.Cmd) { return d.retryStep(questions, settle), nil })
	return retry || errors.Is(err, errCompleted)
}
