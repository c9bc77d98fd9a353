package answers

import (
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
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
	return NewGiven(q, given.Answer), true
}

// NewGiven returns an answer to a question, less its secrets.
func NewGiven(q *session.Question, answer protocol.JSON) Given {
	given := Given{Question: q, Answer: answer, questionKey: keyOf(q)}
	for _, name := range SecretFields(q) {
		content := given.Answer.Get("content")
		if value := content.Get(name); value != nil && len(secrets.Placeholders(value)) == 0 {
			given.Answer, given.Withheld = given.Answer.With("content", content.Without(name)), append(given.Withheld, name)
		}
	}
	return given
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

// Offer returns what was answered at the same step of the latest run of the same call, among some questions. The state must be locked.
func Offer(questions []*session.Question, q *session.Question) (Given, bool) {
	const mostRuns = 8
	if q.Call == nil {
		return Given{}, false
	}
	var tried []*session.Call
	for _, other := range slices.Backward(questions) {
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

// Repeater gives earlier answers once more, in order, each to a question like the one that it answered.
// It is safe for concurrent use.
type Repeater struct {
	// Adapt, if set, returns what is sent for an earlier answer to the question that is now asked.
	Adapt func(earlier Given, asked *session.Question) protocol.JSON

	mu   sync.Mutex
	left []Given
}

// NewRepeater returns the answers for one rerun.
func NewRepeater(earlier []Given) *Repeater { return &Repeater{left: slices.Clone(earlier)} }

// Answer uses up the earlier answer to a question. There is none where its secret is not known.
func (a *Repeater) Answer(q *session.Question) (answer protocol.JSON, found bool, err error) {
	a.mu.Lock()
	given, found := take(&a.left, q)
	a.mu.Unlock()
	if !found || len(given.Withheld) > 0 {
		return nil, false, nil
	}
	if given.Answer == nil {
		return nil, true, nil
	}
	// The _meta names the earlier task, so it is left out.
	given.Answer = given.Answer.Without("_meta")
	if a.Adapt != nil {
		given.Answer = a.Adapt(given, q)
	}
	if len(secrets.Placeholders(given.Answer)) > 0 {
		return nil, false, nil
	}
	return given.Answer, true, nil
}

// Expects reports whether an unused answer was given to a question in the very same words.
func (a *Repeater) Expects(q *session.Question) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	want := keyOf(q)
	return slices.ContainsFunc(a.left, func(given Given) bool { return given.questionKey == want })
}

// Left reports whether any answer is unused.
func (a *Repeater) Left() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.left) > 0
}
