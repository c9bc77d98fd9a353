package branches

import (
	"cmp"
	"fmt"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session/answers"
	"mcploupe/session/steps"
)

// work is the choices that are still to be tried at a question or, with none, one run of a setup along the prefix.
type work struct {
	setup    Setup
	prefix   []Step
	question *Question
	choices  []Choice
	depth    int
	// whole means that the choices are all of the question's, and that none has been tried.
	whole bool
}

type questionKind struct {
	revision protocol.Revision
	shape    string
}

func (s *Search) enqueue(w *work) {
	at := len(s.queue)
	// The first is under way. Work of one depth is kept together by revision, which spares restarts.
	for at > 1 && cmp.Or(cmp.Compare(s.queue[at-1].depth, w.depth), cmp.Compare(w.setup.Revision, s.queue[at-1].setup.Revision)) > 0 {
		at--
	}
	s.queue = slices.Insert(s.queue, at, w)
}

func (s *Search) addSetup(setup Setup, prefix []Step, depth int) {
	if !s.setups[setup] {
		s.setups[setup] = true
		s.enqueue(&work{setup: setup, prefix: prefix, depth: depth})
	}
}

// metBefore reports whether a question is one that was known before it. After something that is wrong
// on purpose the words do not count, since they may only quote it.
func (s *Search) metBefore(q *Question) bool {
	known := s.known[questionKind{q.setup.Revision, q.shape}]
	if at := slices.Index(known, q); at >= 0 {
		known = known[:at]
	}
	if len(known) > 0 && slices.ContainsFunc(q.prefix, func(step Step) bool { return step.OnPurpose() }) {
		return true
	}
	return slices.ContainsFunc(known, func(other *Question) bool { return other.is(q) })
}

// narrow looks again, just before its choices are tried, whether a question was met before.
// What varies in a question shows only when it is asked a second time.
func (s *Search) narrow(w *work) {
	if w.whole && s.metBefore(w.question) {
		w.choices = knownChoices(w.question)
	}
	w.whole = false
}

// knownChoices returns what is tried at a question that was met before: nothing, unless every
// answer on the way was a decline. To decline everything is a path of its own.
func knownChoices(q *Question) []Choice {
	asked := slices.DeleteFunc(slices.Clone(q.prefix), func(step Step) bool { return step.Question.Kind == taskKind })
	allDeclined := len(asked) > 0 && !slices.ContainsFunc(asked, func(step Step) bool { return step.Action != Decline })
	if allDeclined && q.asked != nil && q.asked.Method == protocol.Elicit && answers.ForUser(q.asked) && q.obstacle == "" {
		return []Choice{decline}
	}
	return nil
}

// explore queues the choices at the questions that a branch met after its plan.
func (s *Search) explore(b *Branch, planned int) {
	end := len(b.Steps)
	if b.Outcome == steps.Loop {
		// It may ask in ever new words.
		end = min(end, planned+2)
	}
	for at := planned; at < len(b.Steps); at++ {
		q := b.Steps[at].Question
		q.first = b
		w := &work{setup: b.Setup, prefix: q.prefix, question: q, depth: at + 1}
		switch {
		case b.Steps[at].Again || at >= end:
		case s.metBefore(q):
			w.choices = knownChoices(q)
		default:
			s.discover(w, b)
		}
		if len(w.choices) > 0 {
			s.enqueue(w)
		}
	}
}

// discover gives the work at a new question its choices, and queues a run without each capability that the question needs.
func (s *Search) discover(w *work, b *Branch) {
	q, kind := w.question, questionKind{w.setup.Revision, w.question.shape}
	s.known[kind] = append(s.known[kind], q)
	w.choices, w.whole = distinct(s.otherChoices(q)), true
	if q.obstacle != "" {
		s.leave(w, []Choice{accept}, q.obstacle)
	}
	if at := len(q.prefix); q.Kind == pageKind && (b.Summary == errAwaitsPage.Error() || askedAgain(b, at)) {
		s.addUntried(w, []Choice{{Label: "complete the page"}}, "no page is ever opened", true)
	}
	// The plain call is the one without a task.
	if b.Without != "" || b.AsTask {
		return
	}
	for _, capability := range q.capabilities() {
		s.addSetup(Setup{Revision: b.Revision, Without: capability}, q.prefix, w.depth+1)
	}
}

// distinct numbers the labels that would be the same.
func distinct(choices []Choice) []Choice {
	seen := map[string]int{}
	for i, choice := range choices {
		seen[choice.Label]++
		if count := seen[choice.Label]; count > 1 {
			choices[i].Label = fmt.Sprintf("%s (%d)", choice.Label, count)
		}
	}
	return choices
}

// leave notes choices as untried.
func (s *Search) leave(w *work, choices []Choice, reason string) {
	s.addUntried(w, choices, reason, false)
}

func (s *Search) addUntried(w *work, choices []Choice, reason string, unreachable bool) {
	untried := Untried{Setup: w.setup, Question: w.question, Reason: reason, Unreachable: unreachable}
	if w.question != nil {
		untried.Steps = w.prefix
	}
	for _, choice := range choices {
		untried.Labels = append(untried.Labels, choice.Label)
	}
	s.tree.Untried = append(s.tree.Untried, untried)
}
