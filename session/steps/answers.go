package steps

import (
	"context"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

// Answers answer the questions of one step. Their methods may be called from several goroutines at once.
type Answers interface {
	// Answer returns the bare result for a question, or nil to refuse sampling. An error fails the step.
	Answer(q *session.Question) (answer protocol.JSON, found bool, err error)
	// Expects reports whether an unused answer is meant for that very question. It tells
	// whose a question is when several steps are open and the protocol does not say.
	Expects(q *session.Question) bool
	// Left reports whether any answer is unused, so that the call may go on past the limit of rounds.
	Left() bool
}

// asker puts questions to a step or, without one, to whichever open step they suit.
type asker struct {
	client.Asker
	runner *Runner
	step   *Running
}

func (a asker) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	candidates := a.candidates(q)
	for _, step := range candidates {
		if step.answers == nil {
			continue
		}
		if answer, found, err := step.answers.Answer(q); found || err != nil {
			a.runner.noteAsked(step, q, true)
			return answer, err
		}
	}
	if len(candidates) > 0 {
		a.runner.noteAsked(candidates[0], q, false)
	}
	return a.Asker.Ask(ctx, q)
}

// candidates returns the steps that a question may belong to, the likeliest first.
func (a asker) candidates(q *session.Question) []*Running {
	if a.step != nil {
		return []*Running{a.step}
	}
	a.runner.mu.Lock()
	open := slices.Clone(a.runner.open)
	a.runner.mu.Unlock()
	if at := slices.IndexFunc(open, func(step *Running) bool { return step.answers != nil && step.answers.Expects(q) }); at >= 0 {
		return open[at : at+1]
	}
	return open
}

func (a asker) MoreRounds(ctx context.Context, call *session.Call, rounds int) bool {
	return a.step != nil && a.step.answers != nil && a.step.answers.Left() || a.Asker.MoreRounds(ctx, call, rounds)
}

// Retry does so at once where there is no person to wait for.
func (a asker) Retry(ctx context.Context, questions []*session.Question, completed <-chan struct{}) bool {
	return !a.Person() || a.Asker.Retry(ctx, questions, completed)
}

func (r *Runner) noteAsked(step *Running, q *session.Question, answered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step.asked = append(step.asked, q)
	if !answered {
		step.unanswered = append(step.unanswered, q)
	}
}
