package questions

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// asking is a step whose question awaits an answer.
type asking struct {
	*step
	// ctx ends when the question does.
	ctx    context.Context
	settle func(answer protocol.JSON) tea.Cmd
}

// questionStep makes the step for a question. It starts from the answer of a
// rule that is unfit, or else from what was answered when the call was last made.
func (d *Desk) questionStep(ctx context.Context, q *session.Question, start protocol.JSON, unfit error, settle func(protocol.JSON) tea.Cmd) (*step, tea.Cmd) {
	a := asking{step: d.newStep(q), ctx: ctx, settle: settle}
	earlier, offered := answers.Offer(d.State, q)
	switch {
	case unfit != nil:
		offered = false
		a.warn(unfit.Error())
	case offered && len(earlier.Withheld) > 0:
		a.say("Your earlier answer is filled in, except for " + strings.Join(earlier.Withheld, ", ") + ".")
	case offered:
		a.say("Your earlier answer is ready: enter gives it again.")
	}
	if offered {
		start = earlier.Answer
	}

	var started tea.Cmd
	switch q.Kind {
	case session.FormQuestion:
		a.askForm(start.Get("content"))
	case session.URLQuestion:
		a.askPage()
	default:
		started = a.askSampling(start)
	}
	if verdict := q.VerdictOf(start); offered && verdict != session.Accepted && verdict != session.Answered {
		a.selectButton(slices.IndexFunc(a.buttons, func(b button) bool { return b.discards && q.VerdictOf(b.answer()) == verdict }))
	}
	return a.step, started
}

func (a asking) send(answer protocol.JSON) tea.Cmd {
	if masked := secrets.Placeholders(answer); len(masked) > 0 {
		a.warn("Not sent: " + masked[0] + " stands for a masked secret; put the real value in its place.")
		return nil
	}
	return a.settle(answer)
}

// actionButton answers with an action and no content.
func (a asking) actionButton(key, label string, action answers.Action) button {
	answer := action.Answer(a.question)
	return button{
		key: key, label: label, discards: action != answers.Accept,
		run: func() tea.Cmd { return a.send(answer) }, answer: func() protocol.JSON { return answer },
	}
}
