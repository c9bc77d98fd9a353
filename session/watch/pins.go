package watch

import (
	"context"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
)

// pin is a call to make again after each restart. The loop's mutex guards latest.
type pin struct {
	// first is the call that the user pinned, whose arguments and answers are used; latest is the last run that had an outcome.
	first, latest *session.Call
}

// Rerun is a pinned call, made again.
type Rerun struct {
	// Call is nil until it has been sent.
	Call *session.Call
	// Subject is the tool, prompt, URI or method, and Arguments what it is given.
	Subject   string
	Arguments protocol.JSON
	Done      bool
	// Failed means that the server said no, and Problem that there is no outcome, and why.
	Failed  bool
	Problem string
	// Changes is how the outcome differs from that of the run before.
	Changes []diff.Change
}

// Pinned reports whether a call is a pinned one or its latest rerun.
func (l *Loop) Pinned(call *session.Call) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.pins, func(p *pin) bool { return p.is(call) })
}

func (p *pin) is(call *session.Call) bool { return p.first == call || p.latest == call }

// PinsOf counts the pinned calls of a method that name a tool, prompt or URI.
func (l *Loop) PinsOf(method, name string) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.pins {
		if p.first.Method == method && p.first.Name == name {
			count++
		}
	}
	return count
}

// Toggle pins one of our calls, or unpins it.
func (l *Loop) Toggle(call *session.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.IndexFunc(l.pins, func(p *pin) bool { return p.is(call) }); at >= 0 {
		l.pins = slices.Delete(l.pins, at, at+1)
	} else {
		l.pins = append(l.pins, &pin{first: call, latest: call})
	}
}

// UnpinAll removes every pin, and returns how many there were.
func (l *Loop) UnpinAll() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	count := len(l.pins)
	l.pins = nil
	return count
}

func (l *Loop) pinned() []*pin {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.pins)
}

// rerunPins makes those of the calls that are still pinned, one after another, since a later one may depend on an earlier.
func (l *Loop) rerunPins(ctx context.Context, pins []*pin) {
	pins = slices.DeleteFunc(l.pinned(), func(p *pin) bool { return !slices.Contains(pins, p) })
	for i, p := range pins {
		if ctx.Err() != nil {
			return
		}
		rerun := Rerun{Subject: p.first.Name}
		show := func() { l.update(func(r *Report) { r.Reruns = append(slices.Clip(r.Reruns[:i]), rerun) }) }
		if err := l.rerun(ctx, p, &rerun, show); err != nil {
			rerun.Problem = err.Error()
		}
		rerun.Done = true
		show()
	}
}

func (l *Loop) rerun(ctx context.Context, p *pin, rerun *Rerun, show func()) error {
	live := l.client.Session()
	logged, err := live.LoadRequest(p.first)
	if err != nil {
		return err
	}
	before, err := live.Load(p.latest)
	if err != nil {
		return err
	}
	request := client.Repeat(logged)
	rerun.Arguments = request.Params.Get("arguments")
	if rerun.Subject == "" {
		rerun.Subject = request.Method
	}
	var earlier []answers.Given
	live.Read(func(*session.State) {
		// An answer that had to be given anew in the last run comes first.
		earlier = append(answers.Earlier(p.latest.Questions()), answers.Earlier(p.first.Questions())...)
	})
	request.Asker = answers.NewRepeater(earlier, l.client.Asker())
	operation, err := l.client.Start(ctx, request)
	if err != nil {
		return err
	}
	rerun.Call = operation.Call
	show()
	after, err := operation.Wait()
	if err != nil {
		return err
	}
	rerun.Failed = after.Error != nil || after.Result.Get("isError").Bool()
	rerun.Changes = diff.Compare(before.Substance(), after.Substance())
	l.mu.Lock()
	defer l.mu.Unlock()
	p.latest = operation.Call
	return nil
}
