package branches

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/steps/carry"
)

// place is what the search knows of a Question.
type place struct {
	setup Setup
	// prefix leads here. asked is nil for a task.
	prefix []Step
	asked  *session.Question
	// shape is its kind and the names of its fields or tools, and words all that it said.
	shape string
	words dated
	// otherWords is what it said in another run of the same path, if that differed. So it shows what varies.
	otherWords protocol.JSON
	// usual is the default answer, and obstacle why there is none that accepts.
	usual    protocol.JSON
	obstacle string
	// opensRound marks the first question of a result that asks for a retry, and hasState one whose result had a requestState.
	opensRound, hasState bool
	// needsRestart means that only a freshly started server asks it.
	needsRestart bool
	// first is the branch that found it, and refusals are those that declined or cancelled it.
	first    *Branch
	refusals []*Branch
}

// dated is a document with the time in which it was made, by which a reading of the clock in it is known.
type dated struct {
	body   protocol.JSON
	period carry.Period
}

func since(start time.Time, body protocol.JSON) dated {
	return dated{body, carry.Period{From: start, To: time.Now()}}
}

// alike reports whether two documents differ only in ids and times, or where d differs from varied, which may be nil.
func (d dated) alike(other dated, varied protocol.JSON) bool {
	if bytes.Equal(d.body, other.body) {
		return true
	}
	// An id or a time has a digit, nearly always. This spares most comparisons.
	if varied == nil && (!bytes.ContainsAny(d.body, "0123456789") || !bytes.ContainsAny(other.body, "0123456789")) {
		return false
	}
	comparison := carry.New().Compare(carry.Message{Body: d.body}, other.body, carry.Rules{Then: d.period, Now: other.period})
	if varied != nil {
		comparison.Excuse(d.body, varied)
	}
	return !comparison.Differs()
}

const taskKind, pageKind = "task", "page"

func taskQuestion() *Question {
	return &Question{Kind: taskKind, Text: "the call becomes a task", place: place{shape: taskKind}}
}

func (s *Search) newQuestion(q *session.Question, began time.Time) *Question {
	kind, said := q.Kind.String(), answers.Message(q)
	shape := []string{kind, q.Undeclared, strconv.Itoa(int(q.Via))}
	if q.Task != nil {
		shape = append(shape, taskKind)
	}
	words := q.Params.Without("_meta", "elicitationId", "task")
	switch q.Kind {
	case session.FormQuestion:
		for name := range answers.Schema(q).Get("properties").Members() {
			shape = append(shape, name)
		}
	case session.URLQuestion:
		// A page's query is mostly made of one-time values.
		page, _, _ := strings.Cut(q.Params.Get("url").Text(), "?")
		kind, words = pageKind, words.With("url", protocol.String(page))
	case session.SamplingQuestion:
		for _, tool := range answers.Tools(q) {
			shape = append(shape, tool.Name)
		}
		prompts, afterTools := promptsOf(q)
		words = words.With("messages", protocol.Array(prompts...))
		if afterTools {
			shape, said = append(shape, "after tools"), "the tools' results"
		}
	case session.RootsQuestion:
		said, words = "which folders?", nil
	case session.UnknownQuestion:
	}
	return &Question{
		Kind: kind, Text: s.oneLine(cmp.Or(said, answers.Headline(q))),
		place: place{asked: q, shape: strings.Join(shape, "\x00"), words: since(began, words)},
	}
}

// promptsOf returns the messages of a conversation up to its first use of a tool. What follows
// repeats our own replies, and would make every turn of a tool loop a new question.
func promptsOf(q *session.Question) (prompts []protocol.JSON, afterTools bool) {
	for _, message := range q.Params.Get("messages").Items() {
		for block := range protocol.Blocks(message.Get("content")) {
			if block.Type == protocol.ToolUseBlock {
				return prompts, true
			}
		}
		prompts = append(prompts, message)
	}
	return prompts, false
}

// is reports whether another question is this one.
func (q *Question) is(other *Question) bool {
	return q.shape == other.shape && q.words.alike(other.words, q.otherWords)
}

// isButForNumbers reports whether a later question is this one but for a number, such as a count of attempts.
func (q *Question) isButForNumbers(later *Question) bool {
	return q.shape == later.shape && bytes.Equal(withoutDigits(q.words.body), withoutDigits(later.words.body))
}

func withoutDigits(data []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, data)
}

// capabilities returns what a client needs to declare for the question, as client.Capabilities names it.
func (q *Question) capabilities() []string {
	switch {
	case q.asked == nil:
		return []string{"tasks"}
	case q.asked.Undeclared != "":
		return nil
	case q.asked.Kind == session.FormQuestion:
		return []string{"elicitation"}
	case q.asked.Kind == session.URLQuestion:
		return []string{"elicitation", "elicitation.url"}
	case q.asked.Kind == session.SamplingQuestion && len(answers.Tools(q.asked)) > 0:
		return []string{"sampling", "sampling.tools"}
	case q.asked.Kind == session.UnknownQuestion:
		return nil
	}
	return []string{q.Kind}
}

// isPushedRoots reports whether it is a request for roots, which a server may make at any time and whose answer it may keep.
func (q *Question) isPushedRoots() bool {
	return q.asked != nil && q.asked.Kind == session.RootsQuestion && q.asked.Via == session.Pushed
}

// oneLine masks text, and then cuts it short.
func (s *Search) oneLine(said string) string {
	const longest = 300
	return text.Clip(strings.Join(strings.Fields(text.Clip(s.options.Secrets.MaskText(said), 4*longest)), " "), longest)
}
