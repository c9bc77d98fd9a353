package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
)

// Options say how a plan is run.
type Options struct {
	// Values fill the placeholders, by name. Only a value that the server hands out anew also does.
	Values secrets.Values
	// Secrets are masked in the differences. They learn the Values that are sent.
	Secrets *secrets.Set
	Ignore  []diff.Pattern
	// Exact lets no difference pass that is not ignored.
	Exact bool
	// Once is for many runs: no request is made again to see whether a difference lasts, or waited for longer than when it timed out.
	Once bool
	// Asker gets the questions that the recording has no answer to.
	Asker client.Asker
	// Exclusive says that the client serves the replay alone. The server is then restarted
	// wherever the recorded one was, and a question of unknown cause is put down to a step.
	Exclusive bool
}

// run is one replay of a plan.
type run struct {
	Options
	*steps.Repeater
	plan   *Plan
	report func(Result) error
	// open holds the attempts that have not been waited for, and unreported all that have not been reported, in order.
	open, unreported []*attempt
	// becomingTasks holds those whose task's id has yet to be carried.
	becomingTasks []*attempt
	progress      progress
	// madeCall says that a call has been made since the server started.
	madeCall bool
}

// attempt is a step that is being made again.
type attempt struct {
	step    *Step
	request client.Request
	running *steps.Running
	// before is the document of the recorded outcome.
	before     protocol.JSON
	live       steps.Result
	comparison *carry.Comparison
	// result has a verdict once nothing is left to do.
	result Result
	ended  bool
}

// Run repeats the steps on a connected client, and reports each, in order. A step starts when those have
// ended that had ended before it in the recording. Run returns an error only if it cannot go on.
func (p *Plan) Run(ctx context.Context, c *client.Client, options Options, report func(Result) error) error {
	for _, name := range p.Masked {
		value, given := options.Values[name]
		if len(secrets.Placeholders([]byte(value))) > 0 || !given && slices.Contains(p.Placeholders, name) {
			return fmt.Errorf("%s has no value, and a placeholder is never sent", secrets.Placeholder(name))
		} else if given {
			options.Secrets.Add(name, value)
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{Options: options, plan: p, report: report}
	r.Repeater = &steps.Repeater{
		Runner:  steps.NewRunner(c, steps.Options{Asker: options.Asker, Exclusive: options.Exclusive}),
		Carrier: p.carrier.Fork(), Values: options.Values, Rules: carry.Rules{Ignore: options.Ignore, Secrets: options.Secrets},
		NeverRepeats: options.Once,
		BeforeAnswer: func(given answers.Given) { r.progress.await(ctx, given.Question.Settled) },
	}
	for _, step := range p.Steps {
		if err := r.start(ctx, step); err != nil {
			return err
		}
	}
	return r.awaitOpen(ctx, nil)
}

func (r *run) start(ctx context.Context, step *Step) error {
	if err := r.awaitOpen(ctx, step); err != nil {
		return err
	}
	if step.restart && r.Exclusive || r.Connection().Exit != nil {
		if err := r.awaitOpen(ctx, nil); err != nil {
			return err
		}
		if err := r.Restart(ctx); err != nil {
			return err
		}
		r.madeCall = false
	}
	r.progress.advance(step.Call.Request)
	a := &attempt{step: step, result: Result{Step: step}, ended: true}
	r.unreported = append(r.unreported, a)
	switch {
	case step.unsent:
		a.skip("not made: it was answered at a breakpoint, and never reached the server")
	case slices.Contains([]string{protocol.Ping, protocol.Subscribe, protocol.Unsubscribe}, step.Call.Method) && r.AcrossEras(&step.Recorded):
		a.skip("this revision has no such request")
	case step.handshake != nil:
		r.compareHandshakes(ctx, a)
	case step.list != nil:
		r.compareLists(ctx, a)
	default:
		return r.send(ctx, a)
	}
	return nil
}

// send starts a call, a moment after any that it overlaps so that they arrive in order.
func (r *run) send(ctx context.Context, a *attempt) (err error) {
	const longestGap = 20 * time.Millisecond
	step := a.step
	if a.request, err = step.Recorded.LoadRequest(r.plan.recorded); err != nil {
		return err
	}
	// What the user gives for a placeholder comes first.
	a.request.Params = step.tokens.Fill(r.Repeater.Values.Fill(a.request.Params))
	if step.arguments != nil {
		a.request.Params = a.request.Params.With("arguments", step.arguments)
	}
	r.becomingTasks = slices.DeleteFunc(r.becomingTasks, func(other *attempt) bool {
		known := other.step.Call.Reply < step.Call.Request
		if known && !other.ended {
			r.PairTasks(&other.step.Recorded, other.running)
		}
		return known
	})
	if len(r.open) > 0 {
		client.Sleep(ctx, min(time.Duration(step.Call.Started-r.open[len(r.open)-1].step.Call.Started)/2, longestGap))
	}
	a.request.Detach = step.detached()
	next := r.Step(ctx, &step.Recorded, a.request)
	if step.unfinished && !a.request.Detach {
		next.Limit = step.patience()
	} else if r.Once && step.Ending == steps.Timeout {
		next.Limit = time.Duration(step.Call.Ended - step.Call.Started)
	}
	a.running, a.ended, r.madeCall = r.Start(ctx, next), false, true
	r.open = append(r.open, a)
	if step.TaskID != "" {
		r.becomingTasks = append(r.becomingTasks, a)
	}
	// This is read while the server works.
	recorded, err := r.plan.recorded.Load(step.Source)
	a.before = steps.Document(recorded, r.AcrossEras(&step.Recorded))
	return err
}

// awaitOpen waits for the open calls that had ended before a step began or, without one, for all. It reports what it then can.
func (r *run) awaitOpen(ctx context.Context, next *Step) error {
	var over []*attempt
	r.open = slices.DeleteFunc(r.open, func(a *attempt) bool {
		ended := next == nil || a.step.end <= next.Call.Request
		if ended {
			over = append(over, a)
		}
		return ended
	})
	slices.SortStableFunc(over, func(a, b *attempt) int { return cmp.Compare(a.step.end, b.step.end) })
	for _, a := range over {
		r.progress.advance(max(a.step.end, a.step.lastAnswer()))
		r.PairTasks(&a.step.Recorded, a.running)
		a.live, a.ended = a.running.Wait(), true
		r.compareCalls(ctx, a)
	}
	for ; len(r.unreported) > 0; r.unreported = r.unreported[1:] {
		a := r.unreported[0]
		// A call that is asked again could disturb those that are open.
		if !a.ended || a.result.Verdict == "" && len(r.open) > 0 && a.comparison.Differs() {
			break
		}
		if a.result.Verdict == "" {
			r.conclude(ctx, a)
		}
		if ctx.Err() != nil {
			break
		}
		a.result.Live, a.result.Ending = a.live.Call, a.live.Ending
		if err := r.report(a.result); err != nil {
			return err
		}
		r.unreported[0] = nil
	}
	return context.Cause(ctx)
}

// progress is how far into the recording the replay has come. An answer waits
// for it, so that calls which were made while a question was open are so again.
type progress struct {
	mu      sync.Mutex
	at      protocol.Seq
	changed chan struct{}
}

func (p *progress) advance(to protocol.Seq) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.at = max(p.at, to)
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// await gives up after a while, since a live server may need the answer before it takes another call.
func (p *progress) await(ctx context.Context, until protocol.Seq) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		p.mu.Lock()
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		reached, changed := p.at >= until, p.changed
		p.mu.Unlock()
		if reached {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
