package answers

import (
	"context"
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
)

// Given is an answer that went out. It does not change, so it may be read without the state's lock.
type Given struct {
	Question *session.Question
	// Answer is nil for refused sampling.
	Answer protocol.JSON
	// Withheld names the secret fields that were taken out of it. A recording's placeholders stay.
	Withheld []string

	questionKey
}

// questionKey identifies a question when it is asked again.
type questionKey struct{ shape, message string }

func keyOf(q *session.Question) questionKey {
	shape := []string{q.Kind.String()}
	for _, field := range Fields(q) {
		shape = append(shape, field.Name)
	}
	return questionKey{strings.Join(shape, "\x00"), Message(q)}
}

// GivenTo returns the user's answer to a question, if it has had one. The state must be locked.
func GivenTo(q *session.Question) (Given, bool) {
	given := Given{Question: q, Answer: q.Answer}
	switch {
	case !ForUser(q) || q.Resolution == session.Unanswered || q.Resolution == session.Withdrawn:
		return given, false
	case q.Answer != nil:
	case q.Resolution == session.Accepted && q.Kind == session.URLQuestion:
		given.Answer = Accept.Answer(q)
	case q.Resolution == session.Declined:
		given.Answer = Decline.Answer(q)
	case q.Resolution == session.Dismissed || q.Resolution == session.Refused:
		given.Answer = Cancel.Answer(q)
	default: // Its round ended before the answer could go.
		return given, false
	}
	given.questionKey = keyOf(q)
	for _, name := range SecretFields(q) {
		content := given.Answer.Get("content")
		if value := content.Get(name); value != nil && len(secrets.Placeholders(value)) == 0 {
			given.Answer, given.Withheld = given.Answer.With("content", content.Without(name)), append(given.Withheld, name)
		}
	}
	return given, true
}

// Earlier returns the answers that some questions got, in order, such as those of a call. The state must be locked.
func Earlier(questions []*session.Question) []Given {
	var all []Given
	for _, q := range questions {
		if given, ok := GivenTo(q); ok {
			all = append(all, given)
		}
	}
	return all
}

// take removes the answer that suits a question: the first to the same words, or else to a question of the same shape.
func take(left *[]Given, q *session.Question) (Given, bool) {
	want := keyOf(q)
	index := slices.IndexFunc(*left, func(given Given) bool { return given.questionKey == want })
	if index < 0 {
		index = slices.IndexFunc(*left, func(given Given) bool { return given.shape == want.shape })
	}
	if index < 0 {
		return Given{}, false
	}
	given := (*left)[index]
	*left = slices.Delete(*left, index, index+1)
	return given, true
}

// Offer returns what was answered at the same step of the latest run of the same call. The state must be locked.
func Offer(state *session.State, q *session.Question) (Given, bool) {
	const mostRuns = 8
	if q.Call == nil {
		return Given{}, false
	}
	var tried []*session.Call
	for _, other := range slices.Backward(state.Questions) {
		run := other.Call
		if run == nil || run == q.Call || run.Method != q.Call.Method || run.Name != q.Call.Name || slices.Contains(tried, run) {
			continue
		}
		left := Earlier(run.Questions())
		for _, step := range q.Call.Questions() {
			if given, found := take(&left, step); step == q && found {
				return given, true
			}
		}
		if tried = append(tried, run); len(tried) == mostRuns {
			break
		}
	}
	return Given{}, false
}

// Repeater is an Asker that gives earlier answers once more, in order, each to a question like the one that it answered.
type Repeater struct {
	// Asker gets all else: a question with no earlier answer, or with one whose secret is not known.
	client.Asker
	mu   sync.Mutex
	left []Given
}

// NewRepeater returns an Asker for one rerun. fallback may be client.Nobody{}.
func NewRepeater(earlier []Given, fallback client.Asker) *Repeater {
	return &Repeater{Asker: fallback, left: slices.Clone(earlier)}
}

// Ask implements client.Asker.
func (a *Repeater) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	a.mu.Lock()
	given, found := take(&a.left, q)
	a.mu.Unlock()
	if !found || len(given.Withheld) > 0 {
		return a.Asker.Ask(ctx, q)
	}
	if given.Answer == nil {
		return nil, nil
	}
	// The _meta names the earlier task, so it is left out.
	answer := given.Answer.Without("_meta")
	if len(secrets.Placeholders(answer)) > 0 {
		return a.Asker.Ask(ctx, q)
	}
	return answer, nil
}

// MoreRounds implements client.Asker: a rerun goes on while there are answers for it.
func (a *Repeater) MoreRounds(ctx context.Context, call *session.Call, rounds int) bool {
	a.mu.Lock()
	more := len(a.left) > 0
	a.mu.Unlock()
	return more || a.Asker.MoreRounds(ctx, call, rounds)
}

// Retry implements client.Asker. With no person to wait for, it retries at once.
func (a *Repeater) Retry(ctx context.Context, questions []*session.Question, completed <-chan struct{}) bool {
	return !a.Person() || a.Asker.Retry(ctx, questions, completed)
}
