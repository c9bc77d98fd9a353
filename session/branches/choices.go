package branches

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// The choices that are the same at every question.
var (
	accept     = Choice{Action: Accept, Label: "accept"}
	decline    = Choice{Action: Decline, Label: "decline"}
	refuse     = Choice{Action: Decline, Label: "refuse"}
	cancel     = Choice{Action: Cancel, Label: "cancel"}
	object     = Choice{Action: Object, Label: "refused"}
	cancelTask = Choice{Action: CancelTask, Label: "cancel task"}
)

// otherChoices returns all that is tried at a question besides its default.
func (s *Search) otherChoices(at *Question) (choices []Choice) {
	q := at.asked
	if q == nil {
		return []Choice{cancelTask}
	}
	if q.Undeclared != "" || q.Malformed != "" {
		return nil
	}
	// Only a request has a response that can be an error.
	answeredByResponse := q.Via == session.Pushed && !q.Params.Get("task").IsObject()
	var last []Choice
	switch q.Kind {
	case session.FormQuestion:
		if at.obstacle == "" {
			// A long list of options must not use up the runs before the other choices have had theirs.
			const mostFirst = 20
			valid := s.validChoices(q, at.usual)
			first := min(len(valid), mostFirst)
			choices, last = slices.Concat(valid[:first], []Choice{decline}), valid[first:]
		}
		choices = append(append(choices, cancel), s.invalidChoices(q, at.usual)...)
	case session.URLQuestion:
		choices = []Choice{decline, cancel}
		if q.Via == session.InError || q.Via == session.InResult {
			choices = append(choices, Choice{Action: RetryEarly, Label: "retry early"})
		}
	case session.SamplingQuestion:
		choices = s.samplingChoices(q, at.usual)
		if q.Via == session.Pushed {
			choices = append(choices, refuse)
		}
	case session.RootsQuestion:
		choices = rootsChoices(at.usual)
	case session.UnknownQuestion:
	}
	if answeredByResponse {
		choices = append(choices, Choice{Action: SendError, Label: "error reply"})
	}
	if q.Task != nil {
		return slices.Concat(choices, []Choice{cancelTask}, last)
	}
	return slices.Concat(choices, []Choice{{Action: CancelCall, Label: "cancel call"}}, retryChoices(at), last)
}

func retryChoices(at *Question) (choices []Choice) {
	if at.asked.Via != session.InResult {
		return nil
	}
	choices = append(choices, Choice{Action: OmitAnswer, Label: "no answer"})
	if at.opensRound && at.hasState {
		choices = append(choices, Choice{Action: OmitState, Label: "no state"}, Choice{Action: AlterState, Label: "altered state"})
	}
	if at.opensRound {
		choices = append(choices, Choice{Action: Restart, Label: "restart"})
	}
	return choices
}

// alter changes one character in the middle of a state. The last may be padding, which a decoder ignores.
func alter(state protocol.JSON) protocol.JSON {
	runes := []rune(state.Text())
	if len(runes) == 0 {
		return protocol.String("A")
	}
	middle := len(runes) / 2
	if runes[middle] == 'A' {
		runes[middle] = 'B'
	} else {
		runes[middle] = 'A'
	}
	return protocol.String(string(runes))
}

// madeUpRoots name no real folder, since a server may write in its roots.
var madeUpRoots = []protocol.JSON{
	protocol.JSON(`{"uri":"file:///nonexistent/mcploupe/first","name":"first"}`),
	protocol.JSON(`{"uri":"file:///nonexistent/mcploupe/second","name":"second"}`),
}

// rootsLabels are by the number of roots.
var rootsLabels = [...]string{"no roots", "one root", "several roots"}

func rootsLabel(answer protocol.JSON) string {
	return rootsLabels[min(len(answer.Get("roots").List()), len(rootsLabels)-1)]
}

// usualRoots returns the user's roots, or one if there are none.
func usualRoots(own protocol.JSON) protocol.JSON {
	if len(own.Get("roots").List()) > 0 {
		return own
	}
	return own.With("roots", protocol.Array(madeUpRoots[0]))
}

func rootsChoices(usual protocol.JSON) (choices []Choice) {
	roots := append(usual.Get("roots").List(), madeUpRoots[1])
	for count, label := range rootsLabels {
		if label != rootsLabel(usual) {
			choices = append(choices, fixed(Accept, label, usual.With("roots", protocol.Array(roots[:count]...))))
		}
	}
	return choices
}

func fixed(action Action, label string, answer protocol.JSON) Choice {
	return Choice{Action: action, Label: label, answer: func(*session.Question, protocol.JSON) protocol.JSON { return answer }}
}

// answerTo returns the bare result that a choice gives, if any.
func (c Choice) answerTo(q *session.Question, usual protocol.JSON) protocol.JSON {
	switch {
	case c.answer != nil:
		return c.answer(q, usual)
	case c.Action == Decline:
		return answers.Decline.Answer(q)
	case c.Action == Cancel:
		return answers.Cancel.Answer(q)
	case c.Action == SendError || c.Action == CancelCall || c.Action == CancelTask || c.Action == Object:
		return nil
	}
	return usual
}
