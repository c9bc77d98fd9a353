package scenario

import (
	"fmt"
	"slices"
	"sync"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// stepAnswers are a step's rules. Unlike those of an answers file, each answers once unless it says always.
type stepAnswers struct {
	mu    sync.Mutex
	rules []answers.Rule
	used  []bool
	// misfit is the error of the first rule that did not fit its question, and misfitAt that rule's index.
	misfit   error
	misfitAt int
}

// answersOf fills in a step's rules. One that its variables make wrong fails the step.
func (r *run) answersOf(result *StepResult) *stepAnswers {
	all := &stepAnswers{used: make([]bool, len(result.Step.answers))}
	for i, written := range result.Step.answers {
		rule, err := answers.ParseRule(r.scope.fill(written.rule))
		if err != nil {
			r.failAt(result, written.place, "in this answer, %v", err)
		}
		rule.Place = fmt.Sprintf("answer %d", i+1)
		all.rules = append(all.rules, rule)
	}
	return all
}

// next returns the index of the first rule that is left for a question, or -1. The mutex must be held.
func (a *stepAnswers) next(q *session.Question) int {
	for i := range a.rules {
		if rule := &a.rules[i]; (rule.Always || !a.used[i]) && rule.Matches(q) {
			return i
		}
	}
	return -1
}

func (a *stepAnswers) Answer(q *session.Question) (answer protocol.JSON, found bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := a.next(q)
	if at < 0 {
		return nil, false, nil
	}
	a.used[at] = true
	answer, err = a.rules[at].Answer(q, nil)
	if err != nil && a.misfit == nil {
		a.misfit, a.misfitAt = err, at
	}
	return answer, true, err
}

func (a *stepAnswers) Expects(q *session.Question) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := a.next(q)
	return at >= 0 && a.rules[at].Message != ""
}

func (a *stepAnswers) Left() bool { return len(a.unused()) > 0 }

// unused returns the indexes of the rules that must still be asked for.
func (a *stepAnswers) unused() (indexes []int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.rules {
		if !a.used[i] && !a.rules[i].Always {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *stepAnswers) firstMisfit() (index int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.misfitAt, a.misfit
}

// questionsOf returns what a step was asked, with the questions that the client settles by itself, such as for roots.
func (r *run) questionsOf(a *attempt) (asked []*session.Question) {
	r.live.Read(func(state *session.State) {
		for _, q := range state.Questions[a.earlierQuestions:] {
			own := q.Call != nil && q.Call.Root() == a.Call || q.Call == nil && !a.Overlapped
			if slices.Contains(a.Asked, q) || own && !answers.ForUser(q) {
				asked = append(asked, q)
			}
		}
	})
	return asked
}

// askedDocument is what the queries of asked see.
func askedDocument(questions []*session.Question) protocol.JSON {
	all := make([]protocol.JSON, len(questions))
	for i, q := range questions {
		all[i] = protocol.Object(
			protocol.M("kind", protocol.String(q.Kind.String())), protocol.M("message", protocol.String(answers.Message(q))), protocol.M("params", q.Params))
	}
	return protocol.Array(all...)
}
