package branches

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/branches"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// takeOverAction starts at the selected question, or offers those on a leaf's path.
func (p *Pane) takeOverAction() views.Action {
	action := views.Action{Keys: views.Keys("a"), Label: "Take over: answer by hand from a question on the path", Hint: "take over"}
	switch r, b := p.current(), p.branch(); {
	case b != nil:
		action.Unavailable = views.Unless(slices.ContainsFunc(b.Steps, isForUser), "This branch has no question for you to answer")
		action.Run = func() tea.Cmd { return p.offerPoints(b) }
	case r.question != nil && len(r.Branches) > 0:
		b, depth := r.question.Branches[0], r.question.Depth
		action.Unavailable = cannotTakeOver(b, depth)
		action.Run = func() tea.Cmd { return p.confirmTakeOver(b, depth) }
	default:
		action.Unavailable = "Select a question or a leaf"
	}
	action.Unavailable = cmp.Or(p.ws.CannotSend(), p.ws.CannotBorrow(), action.Unavailable)
	return action
}

func isForUser(step branches.Step) bool { return step.Asked != nil && answers.ForUser(step.Asked) }

// cannotTakeOver says why the user cannot go on from a step of a branch, if so.
func cannotTakeOver(b *branches.Branch, depth int) string {
	if !slices.ContainsFunc(b.Steps[depth:], isForUser) {
		return "No question from here on is for you to answer"
	}
	_, whole := b.Answers(depth)
	return views.Unless(whole, "The way here takes more than answers: take over at an earlier question")
}

func (p *Pane) offerPoints(b *branches.Branch) tea.Cmd {
	var items []dialog.Item
	var depths []int
	var latest int
	for depth, step := range b.Steps {
		if !isForUser(step) {
			continue
		}
		item := dialog.Item{Label: step.Question.Text, Detail: step.Label, Unavailable: cannotTakeOver(b, depth)}
		if item.Unavailable == "" && !step.Again {
			latest = len(items)
		}
		items, depths = append(items, item), append(depths, depth)
	}
	if len(items) == 1 && items[0].Unavailable == "" {
		return p.confirmTakeOver(b, depths[0])
	}
	return views.Open(dialog.NewChoose(p.ws.Theme, dialog.ChooseOptions{
		Title: "Take over at", Items: items, Selected: latest,
		Pick: func(index int) tea.Cmd { return p.confirmTakeOver(b, depths[index]) },
	}))
}

// confirmTakeOver asks first where the call is not simply one more on the user's connection, with the path's answers.
func (p *Pane) confirmTakeOver(b *branches.Branch, depth int) tea.Cmd {
	var notes []string
	if !b.Suits(p.ws.State.Current()) {
		notes = append(notes, "This branch was made in "+describeSetup(b.Setup)+". "+p.ws.RestartNote("To connect so, and to come back after the call, it"))
	}
	if slices.ContainsFunc(b.Steps[:depth], isRoots) {
		notes = append(notes, "The server gets your own roots, not those of the branch, and so may take another way.")
	}
	run := func() tea.Cmd { return p.takeOver(b, depth) }
	if notes == nil {
		return run()
	}
	return views.Open(dialog.NewConfirm(p.ws.Theme, "Take over?", strings.Join(notes, "\n\n"),
		dialog.Choice{Key: "n", Label: "Not now"}, dialog.Choice{Key: "y", Label: "Make the call", Run: run}))
}

func isRoots(step branches.Step) bool {
	return step.Asked != nil && step.Asked.Kind == session.RootsQuestion
}

// takeOver makes the call, and shows it in Traffic, over which its dialogs come up.
func (p *Pane) takeOver(b *branches.Branch, depth int) tea.Cmd {
	ws, request := p.ws, p.shown.Tree.Request
	if why := cmp.Or(ws.CannotSend(), ws.CannotBorrow()); why != "" {
		return views.Warn(why)
	}
	p.following = false
	given, _ := b.Answers(depth)
	started := make(chan *session.Call, 1)
	ended := p.StartJob(func() error {
		defer close(started)
		return ws.Branches.TakeOver(ws.Context, request, b.Setup, given, func(call *session.Call) { started <- call })
	}, func(err error) tea.Cmd {
		if err == nil || errors.Is(err, context.Canceled) {
			return nil
		}
		return views.Warn(ws.Secrets.MaskText(err.Error()))
	})
	return tea.Batch(ended, views.Async(func() *session.Call { return <-started }, func(call *session.Call) tea.Cmd {
		if call == nil || ws.Context.Err() != nil {
			return nil
		}
		return views.Send(pane.VisitFrame{Seq: call.Request})
	}))
}
