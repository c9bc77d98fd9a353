package watch

import (
	"cmp"
	"context"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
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
	// Report is how the outcome differs from that of the run before.
	carry.Report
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
	runner := steps.NewRunner(l.client, steps.Options{Asker: l.client.Asker()})
	// The values to send follow from the calls that were pinned, and the changes to show from their latest runs.
	first, latest := l.newSeries(runner), l.newSeries(runner)
	for _, p := range pins {
		first.add(p.first)
		latest.add(p.latest)
	}
	for i, p := range pins {
		if ctx.Err() != nil {
			return
		}
		rerun := Rerun{Subject: cmp.Or(p.first.Name, p.first.Method)}
		show := func() { l.update(func(r *Report) { r.Reruns = append(slices.Clip(r.Reruns[:i]), rerun) }) }
		if err := rerunPin(ctx, first.calls[i], latest.calls[i], &rerun, show); err != nil {
			rerun.Problem = err.Error()
		} else {
			l.mu.Lock()
			p.latest = rerun.Call
			l.mu.Unlock()
		}
		rerun.Done = true
		show()
	}
}

// series is one run of each pinned call.
type series struct {
	repeater *steps.Repeater
	calls    []*earlierCall
}

type earlierCall struct {
	steps.Recorded
	repeater *steps.Repeater
	request  client.Request
	// err says why it could not be read.
	err error
}

func (l *Loop) newSeries(runner *steps.Runner) *series {
	return &series{repeater: &steps.Repeater{Runner: runner, Carrier: carry.New(), Rules: carry.Rules{Secrets: l.secrets}}}
}

func (s *series) add(call *session.Call) {
	live, earlier := s.repeater.Session(), &earlierCall{repeater: s.repeater}
	live.Read(func(state *session.State) {
		earlier.Recorded = steps.NewRecorded(state, call)
		earlier.Given = answers.Earlier(call.Questions())
	})
	earlier.request, earlier.err = earlier.LoadRequest(live)
	for _, sent := range earlier.Sent(earlier.request.Params) {
		s.repeater.Carrier.WillSend(sent)
	}
	s.calls = append(s.calls, earlier)
}

// compare compares the call's outcome with a new one, and keeps the new values for the calls that follow.
func (c *earlierCall) compare(ctx context.Context, running *steps.Running, now steps.Result) (*carry.Comparison, error) {
	before, err := c.repeater.Session().Load(c.Source)
	c.repeater.PairTasks(&c.Recorded, running)
	comparison := c.repeater.Compare(ctx, &c.Recorded, c.request, steps.Document(before, false), now.Document(false))
	comparison.Keep()
	return comparison, err
}

func rerunPin(ctx context.Context, first, latest *earlierCall, rerun *Rerun, show func()) error {
	if err := cmp.Or(first.err, latest.err); err != nil {
		return err
	}
	// An answer that had to be given anew in the latest run comes after those that were pinned.
	recorded := first.Recorded
	if latest.Source != first.Source {
		recorded.Given = slices.Concat(first.Given, latest.Given)
	}
	step := first.repeater.Step(ctx, &recorded, first.request)
	running := first.repeater.Start(ctx, step)
	rerun.Call, rerun.Arguments = running.Call, step.Request.Params.Get("arguments")
	show()
	now := running.Wait()
	if now.Err != nil {
		return now.Err
	}
	rerun.Call, rerun.Failed = now.Call, now.Ending != steps.OK
	if _, err := first.compare(ctx, running, now); err != nil {
		return err
	}
	comparison, err := latest.compare(ctx, running, now)
	rerun.Report = comparison.Report()
	return err
}
