package branches

import (
	"slices"
	"strings"
	"unicode"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/steps"
)

// remark notes what the author should look at in a branch, whose last planned choice is what it is there to try.
func (s *Search) remark(b *Branch, planned int) {
	if planned == 0 || b.Without != "" && b.Steps[planned-1].Question.setup != b.Setup {
		return
	}
	at := planned - 1
	step, q := b.Steps[at], b.Steps[at].Question
	if step.Action == Decline || step.Action == Cancel {
		q.refusals = append(q.refusals, b)
	}
	if b.Outcome != steps.OK || b.Result.Result == nil || step.Asked == nil || askedAgain(b, at) {
		return
	}
	// A server may well treat what it cannot use as a no.
	takenAsNo := slices.ContainsFunc(q.refusals, func(no *Branch) bool { return len(no.Remarks) == 0 && no.document.alike(b.document, nil) })
	switch elicits := step.Asked.Method == protocol.Elicit; {
	case elicits && (step.Action == Decline || step.Action == Cancel || step.Action == OmitAnswer || step.Action == SendError):
		if accepted := acceptedRun(b, at); accepted != nil && sameButForValues(accepted, b) {
			b.Remarks = append(b.Remarks, "same result as after accept")
		}
	case takenAsNo:
	case step.Action == Invalid && step.Asked.Kind == session.FormQuestion:
		b.Remarks = append(b.Remarks, "invalid content accepted")
	case step.Action == AlterState && !slices.ContainsFunc(b.Steps[at:], func(step Step) bool { return step.Again }):
		b.Remarks = append(b.Remarks, "altered state accepted")
	}
}

// askedAgain reports whether the server went back to a question, perhaps in other words, after a step.
func askedAgain(b *Branch, at int) bool {
	q := b.Steps[at].Question
	return slices.ContainsFunc(b.Steps[at+1:], func(later Step) bool {
		if later.Question.shape != q.shape {
			return false
		}
		// The default path may have two questions of one shape.
		return later.Again || q.first != b && !slices.ContainsFunc(q.first.Steps[at+1:], func(usual Step) bool { return usual.Question.shape == q.shape })
	})
}

// acceptedRun returns the branch that succeeded by accepting from the first of the refusals that lead up to a step, or nil.
func acceptedRun(b *Branch, at int) *Branch {
	for at > 0 && b.Steps[at-1].Action == Decline {
		at--
	}
	q := b.Steps[at].Question
	if q.obstacle != "" || q.first == nil || q.first.Outcome != steps.OK ||
		slices.ContainsFunc(q.first.Steps[at:], func(step Step) bool { return step.Action != Accept }) {
		return nil
	}
	return q.first
}

// sameButForValues reports whether a result is that of an accepted form, with at most one other word for each value that was filled in.
func sameButForValues(accepted, other *Branch) bool {
	if accepted.document.alike(other.document, nil) {
		return true
	}
	filled := map[string]bool{}
	for _, step := range accepted.Steps {
		for _, value := range step.Answer.Get("content").Members() {
			if step.Asked.Kind == session.FormQuestion && value.Kind() != protocol.TrueKind && value.Kind() != protocol.FalseKind {
				for _, word := range wordsOf(value.Display()) {
					filled[word] = true
				}
			}
		}
	}
	want, got := wordsOf(answers.TextOf(accepted.Result.Result.Get("content"))), wordsOf(answers.TextOf(other.Result.Result.Get("content")))
	fixed := slices.DeleteFunc(slices.Clone(want), func(word string) bool { return filled[word] })
	if len(fixed) == 0 || len(got) > len(want) || slices.ContainsFunc(got, func(word string) bool { return namesRefusal(word) && !slices.Contains(want, word) }) {
		return false
	}
	// The fixed words must all be there, in order.
	for _, word := range got {
		if len(fixed) > 0 && word == fixed[0] {
			fixed = fixed[1:]
		}
	}
	return len(fixed) == 0
}

func namesRefusal(word string) bool {
	word = strings.ToLower(word)
	return strings.HasPrefix(word, "declin") || strings.HasPrefix(word, "cancel") || word == "no" || word == "not"
}

func wordsOf(said string) []string {
	return strings.FieldsFunc(said, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// groups holds the first branch of each way of ending.
type groups struct {
	exact map[string]int
	// rough has them by their words without digits, the only ones that are worth comparing.
	rough map[string][]*Branch
}

// place returns the number of the first branch that ended like this one.
func (g *groups) place(b *Branch) int {
	const mostCompared = 4
	if g.exact == nil {
		g.exact, g.rough = map[string]int{}, map[string][]*Branch{}
	}
	exact := b.marks() + string(b.document.body)
	if number, known := g.exact[exact]; known {
		return number
	}
	rough := b.marks() + strings.Join(slices.DeleteFunc(wordsOf(string(b.document.body)), func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsDigit) || strings.Trim(word, "abcdef") == ""
	}), " ")
	similar := g.rough[rough]
	for _, other := range similar[:min(len(similar), mostCompared)] {
		if other.document.alike(b.document, nil) {
			return other.Number
		}
	}
	g.exact[exact], g.rough[rough] = b.Number, append(similar, b)
	return b.Number
}

// forget takes back the latest branch.
func (g *groups) forget(b *Branch) {
	delete(g.exact, b.marks()+string(b.document.body))
	for words, similar := range g.rough {
		g.rough[words] = slices.DeleteFunc(similar, func(other *Branch) bool { return other == b })
	}
}

// marks returns all of an ending but for its result.
func (b *Branch) marks() string {
	marks := append([]string{string(b.Outcome), b.Cause}, b.Remarks...)
	for _, finding := range b.Findings {
		marks = append(marks, finding.Rule.ID)
	}
	return strings.Join(marks, "\x00") + "\x00"
}
