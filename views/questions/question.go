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

// openQuestion is a step whose question awaits an answer.
type openQuestion struct {
	*step
	// ctx ends when the question does.
	ctx    context.Context
	settle func(answer protocol.JSON) tea.Cmd
}

// questionStep makes the step for a question. It starts from the answer of a
// rule that is unfit, or else from what was answered when the call was last made.
func (a *Asker) questionStep(ctx context.Context, q *session.Question, start protocol.JSON, unfit error, settle func(protocol.JSON) tea.Cmd) (*step, tea.Cmd) {
	o := openQuestion{step: a.newStep(q), ctx: ctx, settle: settle}
	earlier, offered := answers.Offer(a.UsersQuestions(), q)
	switch {
	case unfit != nil:
		offered = false
		o.warn(unfit.Error())
	case offered && len(earlier.Withheld) > 0:
		o.say("Your earlier answer is filled in, except for " + strings.Join(earlier.Withheld, ", ") + ".")
	case offered:
		o.say("Your earlier answer is ready: enter gives it again.")
	}
	if offered {
		start = earlier.Answer
	}

	var started tea.Cmd
	switch q.Kind {
	case session.FormQuestion:
		o.askForm(start.Get("content"))
	case session.URLQuestion:
		o.askPage()
	default:
		started = o.askSampling(start)
	}
	if verdict := q.ResolutionOf(start); offered && verdict != session.Accepted && verdict != session.Answered {
		o.selectButton(slices.IndexFunc(o.buttons, func(b button) bool { return b.discards && q.ResolutionOf(b.answer()) == verdict }))
	}
	return o.step, started
}

func (o openQuestion) send(answer protocol.JSON) tea.Cmd {
	if masked := secrets.Placeholders(answer); len(masked) > 0 {
		o.warn("Not sent: " + masked[0] + " stands for a masked secret; put the real value in its place.")
		return nil
	}
	return o.settle(answer)
}

// actionButton answers with an action and no content.
func (o openQuestion) actionButton(key, alias, label string, action answers.Action) button {
	answer := action.Answer(o.question)
	return button{
		key: key, alias: alias, label: label, discards: action != answers.Accept,
		run: func() tea.Cmd { return o.send(answer) }, answer: func() protocol.JSON { return answer },
	}
}
