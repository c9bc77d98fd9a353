package branches

import (
	"context"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
)

// asker puts every question to the run that is under way.
type asker struct {
	client.Nobody
	search *Search
}

// enter returns the run that is under way, if any, which then waits for a call of busy.Done.
func (a asker) enter() *run {
	r := a.search.current.Load()
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return nil
	}
	r.busy.Add(1)
	return r
}

func (a asker) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	if r := a.enter(); r != nil {
		defer r.busy.Done()
		return r.ask(ctx, q)
	}
	if q.Kind == session.RootsQuestion {
		return a.search.client.Preferences().RootsResult(), nil
	}
	// The server is still at work on an earlier call. It is let finish, unless it keeps asking.
	a.search.untidy.Store(true)
	if a.search.strays.Add(1) > int32(a.search.limits.MaxRounds) {
		<-ctx.Done()
	}
	return a.Nobody.Ask(ctx, q)
}

func (a asker) Refused(q *session.Question) {
	if r := a.enter(); r != nil {
		defer r.busy.Done()
		r.meet(q)
	}
}

// MoreRounds leaves it to the run to see a loop, since many rounds may well be different questions.
func (asker) MoreRounds(context.Context, *session.Call, int) bool { return true }

// setUsual gives a question its default answer. earlier is the user's answer to it in another call, if any.
func (s *Search) setUsual(met *Question, earlier protocol.JSON) (err error) {
	switch q := met.asked; {
	case q.Undeclared != "" || q.Malformed != "":
	case q.Kind == session.FormQuestion:
		met.usual, met.obstacle, err = s.fill(q, earlier)
	case q.Kind == session.SamplingQuestion:
		met.usual, err = s.reply(q, earlier)
	case q.Kind == session.RootsQuestion:
		met.usual = usualRoots(s.client.Preferences().RootsResult())
	default:
		met.usual = answers.Accept.Answer(q)
	}
	return err
}

func (s *Search) usualChoice(met *Question) Choice {
	switch q := met.asked; {
	case q == nil:
		return Choice{Action: Accept, Label: "wait"}
	case q.Undeclared != "" || q.Malformed != "":
		return object
	case met.obstacle != "":
		return decline
	case q.Kind == session.FormQuestion:
		return Choice{Action: Accept, Label: accept.Label, Detail: s.describe(q, met.usual)}
	case q.Kind == session.SamplingQuestion:
		return Choice{Action: Accept, Label: s.replyLabel(met.usual)}
	case q.Kind == session.RootsQuestion:
		return Choice{Action: Accept, Label: rootsLabel(met.usual)}
	}
	return accept
}
