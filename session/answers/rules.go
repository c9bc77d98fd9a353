package answers

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// Rule is an entry of an answers file.
type Rule struct {
	// Place names it in errors, as in "answers.json:4: rule 2".
	Place string

	// A question must match each of these that is set: its kind, the name of its
	// call's tool, prompt or resource, and a part of its Message in any letter case.
	Kind          session.QuestionKind
	Call, Message string

	// The answer is Reply if that is set, and otherwise Action, with Content for a form.
	Action  Action
	Content protocol.JSON
	Reply   *Reply
	// Always keeps the rule from being used up. Override sends an answer that does not fit the question.
	Always, Override bool
}

// Matches reports whether the rule is meant for such a question.
func (r *Rule) Matches(q *session.Question) bool {
	switch sampling := q.Kind == session.SamplingQuestion; {
	case r.Kind != session.UnknownQuestion && r.Kind != q.Kind,
		r.Reply != nil && !sampling,
		r.Action == Accept && sampling,
		r.Content != nil && q.Kind != session.FormQuestion,
		r.Call != "" && (q.Call == nil || q.Call.Name != r.Call):
		return false
	}
	return strings.Contains(strings.ToLower(Message(q)), strings.ToLower(r.Message))
}

// Answer returns the rule's answer to a question. A form's fields that the rule
// lacks come from values, or else their defaults. With an error, it is the answer that does not fit.
func (r *Rule) Answer(q *session.Question, values protocol.JSON) (answer protocol.JSON, err error) {
	switch {
	case r.Reply != nil:
		answer, err = r.Reply.Answer(q), r.Reply.Check(q)
	case r.Action == Accept && q.Kind == session.FormQuestion:
		content := Fill(q, values).Merge(r.Content)
		answer, err = Filled(content), CheckForm(q, content)
	default:
		return r.Action.Answer(q), nil
	}
	if masked := secrets.Placeholders(answer); len(masked) > 0 {
		return answer, fmt.Errorf("%s: %s stands for a masked secret; put the real value in its place", r.Place, masked[0])
	}
	if err != nil && !r.Override {
		return answer, fmt.Errorf("%s does not fit the question: %w", r.Place, err)
	}
	return answer, nil
}

// Rules are the rules of a file, in order. They are safe for concurrent use, and nil has none.
type Rules struct {
	all   []Rule
	mu    sync.Mutex
	used  map[use]bool
	taken map[*session.Question]*Rule
}

type use struct {
	call *session.Call
	rule *Rule
}

// NewRules returns rules of which none is used up.
func NewRules(rules []Rule) *Rules {
	return &Rules{all: rules, used: map[use]bool{}, taken: map[*session.Question]*Rule{}}
}

// Take returns the first rule that matches a question and that its call has not
// used yet. When there is none it is the last that matches, unless that one calls
// tools and so would go round for ever. It is nil if no rule applies.
// A question gets the same rule each time.
func (r *Rules) Take(q *session.Question) *Rule {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	rule, known := r.taken[q]
	if !known {
		rule = r.next(q)
		r.taken[q] = rule
	}
	return rule
}

func (r *Rules) next(q *session.Question) *Rule {
	var last *Rule
	for i := range r.all {
		rule := &r.all[i]
		if !rule.Matches(q) {
			continue
		}
		if key := (use{q.Call, rule}); rule.Always || !r.used[key] {
			r.used[key] = true
			return rule
		}
		last = rule
	}
	if last != nil && last.Reply != nil && len(last.Reply.Calls) > 0 {
		return nil
	}
	return last
}

// LatestRuns returns the answers to some questions, and of a call that was made
// several times only those of the latest. The state must be locked.
func LatestRuns(questions []*session.Question) []Given {
	all, latest := Earlier(questions), map[string]*session.Call{}
	for _, given := range all {
		if call := given.Question.Call; call != nil {
			latest[call.Name] = call
		}
	}
	return slices.DeleteFunc(all, func(given Given) bool {
		call := given.Question.Call
		return call != nil && latest[call.Name] != call
	})
}

// File returns an answers file that gives these answers again, a rule on each line.
func File(all []Given) []byte {
	lines := make([][]byte, len(all))
	for i, given := range all {
		lines[i] = append([]byte("  "), given.Rule().Compact()...)
	}
	return slices.Concat([]byte("{\"answers\": [\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]}\n"))
}

// Rule returns the written rule that gives the answer again.
func (g Given) Rule() protocol.JSON {
	q := g.Question
	rule := protocol.Object(protocol.M("kind", protocol.String(q.Kind.String())))
	if q.Call != nil {
		rule = rule.With("call", protocol.OptionalString(q.Call.Name))
	}
	if g.Answer == nil {
		return rule.With("action", protocol.String(string(Decline)))
	}
	if q.Kind != session.SamplingQuestion {
		content := g.Answer.Get("content")
		unfit := content != nil && len(g.Withheld) == 0 && CheckForm(q, content) != nil
		return rule.With("action", g.Answer.Get("action")).With("content", content).With("override", protocol.When(unfit, protocol.Bool(true)))
	}
	reply := ReplyOf(g.Answer)
	var calls []protocol.JSON
	for _, call := range reply.Calls {
		calls = append(calls, protocol.Object(protocol.M("name", protocol.String(call.Name)), protocol.M("input", call.Input)))
	}
	return rule.Merge(protocol.Object(
		protocol.M("text", protocol.When(reply.Text != "" || calls == nil, protocol.String(reply.Text))),
		protocol.M("tool_calls", protocol.When(calls != nil, protocol.Array(calls...))),
		protocol.M("model", protocol.OptionalString(reply.Model)),
		protocol.M("stop_reason", protocol.OptionalString(reply.StopReason)),
		protocol.M("override", protocol.When(reply.Check(q) != nil, protocol.Bool(true)))))
}
