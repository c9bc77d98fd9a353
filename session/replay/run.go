package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
)

// Options say how a plan is run.
type Options struct {
	// Values fill the placeholders, by name. Nothing else does.
	Values secrets.Values
	// Secrets are masked in the differences. They learn the Values.
	Secrets *secrets.Set
	Ignore  []diff.Pattern
	// Asker gets the questions that the recording has no answer to.
	Asker client.Asker
	// Exclusive says that the client serves the replay alone. The server is then restarted
	// wherever the recorded one was, and a question of unknown cause is put down to the step.
	Exclusive bool
}

// Verdict is how a step compares.
type Verdict string

// The verdicts.
const (
	Same      Verdict = "same"
	Different Verdict = "different"
	// Skipped has nothing to compare, for the reason in the result's Note.
	Skipped Verdict = "skipped"
)

// Result is what came of a step.
type Result struct {
	Step    *Step
	Verdict Verdict
	Changes []diff.Change
	// Ignored counts the changes that were put down to the clock, a random id or a masked value.
	Ignored int
	// Note may hold untrusted text.
	Note string
}

type runner struct {
	Options
	plan    *Plan
	client  *client.Client
	started time.Time
	// taskIDs holds each recorded task's id with that of its repetition.
	taskIDs map[string]string
	// madeCall says that a call has been made since the server started.
	madeCall bool
	// unanswered is the step's latest question to which the recording has no answer.
	unanswered atomic.Pointer[session.Question]
}

// unrecorded is the Asker for the questions that the recording has no answer to.
type unrecorded struct {
	client.Asker
	latest *atomic.Pointer[session.Question]
}

func (u unrecorded) Ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	u.latest.Store(q)
	return u.Asker.Ask(ctx, q)
}

// Run repeats the steps one after another on a connected client, and reports each.
// It returns an error only if it cannot go on.
func (p *Plan) Run(ctx context.Context, c *client.Client, options Options, report func(Result) error) error {
	r := runner{Options: options, plan: p, client: c, started: time.Now(), taskIDs: map[string]string{}}
	for _, name := range p.Placeholders {
		value, given := options.Values[name]
		if !given || len(secrets.Placeholders([]byte(value))) > 0 {
			return fmt.Errorf("%s has no value, and a placeholder is never sent", secrets.Placeholder(name))
		}
		options.Secrets.Add(name, value)
	}
	for _, step := range p.Steps {
		if r.connection().Exit != nil || step.restart && r.Exclusive {
			if err := c.Connect(ctx); err != nil {
				return err
			}
			r.madeCall = false
		}
		run := r.call
		if step.list != nil && !step.unsent {
			run = r.list
		}
		result, err := run(ctx, step)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		if err := report(result); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) connection() (conn session.Connection) {
	r.client.Session().Read(func(state *session.State) { conn = *state.Current() })
	return conn
}

func (r *runner) acrossEras(step *Step) bool {
	return step.revision.Modern() != r.connection().Revision.Modern()
}

func (r *runner) list(ctx context.Context, step *Step) (Result, error) {
	// A server may still be registering its tools just after its handshake.
	const settling = 300 * time.Millisecond
	for tried := r.madeCall; ; tried = true {
		across := r.acrossEras(step)
		list, err := r.client.List(ctx, step.list.Kind)
		after := noAnswer(err)
		if list != nil {
			after = catalogDocument(list, across)
		}
		result := r.compare(step, catalogDocument(step.list, across), after)
		if result.Verdict == Same || tried {
			return result, nil
		}
		select {
		case <-time.After(settling):
		case <-ctx.Done():
		}
	}
}

func noAnswer(why error) protocol.JSON {
	return protocol.Object(protocol.M("noAnswer", protocol.String(fmt.Sprint(why))))
}

// prepare returns a step's request for the live server, and readies its answers.
func (r *runner) prepare(ctx context.Context, step *Step) (client.Request, error) {
	logged, err := r.plan.recorded.LoadRequest(step.source)
	request, revision := client.Repeat(logged), r.connection().Revision
	request.Params = r.Values.Fill(request.Params)
	request.AsTask = request.AsTask && revision == protocol.Rev20251125
	request.Detach = step.unfinished && step.Call.Status != session.Cancelled && len(step.given) == 0
	for recorded, now := range r.taskIDs {
		request.Params = bytes.ReplaceAll(request.Params, []byte(recorded), []byte(now))
	}
	var listed bool
	r.client.Session().Read(func(state *session.State) { listed = state.Catalog[protocol.Tools] != nil })
	if step.taskID != "" && !request.AsTask && !revision.Modern() && !listed {
		_, _ = r.client.List(ctx, protocol.Tools) // The list says whether the tool needs a task; without one the server will.
	}
	given := slices.Clone(step.given)
	for i := range given {
		given[i].Answer = r.Values.Fill(given[i].Answer)
	}
	request.Asker = answers.NewRepeater(given, unrecorded{r.Asker, &r.unanswered})
	if r.Exclusive {
		r.client.SetAsker(request.Asker)
	}
	return request, err
}

func (r *runner) call(ctx context.Context, step *Step) (Result, error) {
	if step.unsent {
		return Result{Step: step, Verdict: Skipped, Note: "not made: it was answered at a breakpoint, and never reached the server"}, nil
	}
	if slices.Contains([]string{protocol.Ping, protocol.Subscribe, protocol.Unsubscribe}, step.Call.Method) && r.acrossEras(step) {
		return Result{Step: step, Verdict: Skipped, Note: "this revision has no such request"}, nil
	}
	request, err := r.prepare(ctx, step)
	if err != nil {
		return Result{}, err
	}
	if step.unfinished && !request.Detach {
		const leastWait, longestWait = 100 * time.Millisecond, 5 * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer time.AfterFunc(min(max(time.Duration(step.Call.Ended-step.Call.Started), leastWait), longestWait), cancel).Stop()
	}
	var outcome session.Outcome
	operation, failed := r.client.Start(ctx, request)
	// Read while the server works.
	recorded, err := r.plan.recorded.Load(step.source)
	r.madeCall = true
	if failed == nil {
		outcome, failed = operation.Wait()
		r.noteTask(step, operation.Call)
	}
	result := r.judge(step, recorded, outcome, failed)
	if q := r.unanswered.Swap(nil); q != nil && result.Verdict == Different {
		result.Note = r.Secrets.MaskText("the recording has no answer to the server's question: " + answers.Message(q))
	}
	return result, err
}

func (r *runner) noteTask(step *Step, live *session.Call) {
	// A shorter id would also be found where it is not meant. Later calls speak only of recent tasks.
	const shortestID, mostRemembered = 8, 256
	r.client.Session().Read(func(*session.State) {
		if task := live.Task(); task != nil && min(len(step.taskID), len(task.ID)) >= shortestID {
			if len(r.taskIDs) == mostRemembered {
				clear(r.taskIDs)
			}
			spelled := func(id string) string { quoted := protocol.String(id); return string(quoted[1 : len(quoted)-1]) }
			r.taskIDs[spelled(step.taskID)] = spelled(task.ID)
		}
	})
}

func (r *runner) judge(step *Step, recorded, outcome session.Outcome, failed error) Result {
	if step.unfinished {
		return Result{Step: step, Verdict: Skipped, Note: "made again, but the recorded client did not wait for its end"}
	}
	if failed == nil && !step.Call.Late && recorded.Result != nil && bytes.Equal(recorded.Result, outcome.Result) {
		return Result{Step: step, Verdict: Same}
	}
	across := r.acrossEras(step)
	before, after := document(recorded, across), document(outcome, across)
	if failed != nil {
		after = noAnswer(failed)
	}
	if before == nil || step.Call.Late {
		silent, isSilent := errors.AsType[*client.NoAnswer](failed)
		timedOut := isSilent && errors.Is(silent, context.DeadlineExceeded)
		before = noAnswer(errors.New(cmp.Or(step.Call.Problem(), step.Call.Status.String())))
		if failed != nil && timedOut == (step.Call.Status == session.TimedOut) {
			return Result{Step: step, Verdict: Same, Note: "no answer, as recorded: " + r.Secrets.MaskText(failed.Error())}
		}
	}
	for recorded, now := range r.taskIDs {
		after = bytes.ReplaceAll(after, []byte(now), []byte(recorded))
	}
	return r.compare(step, before, after)
}

func (r *runner) compare(step *Step, before, after protocol.JSON) Result {
	result := Result{Step: step, Verdict: Same}
	if bytes.Equal(before, after) {
		return result
	}
	then := step.Call.Started.Time()
	times := clockShift{then: then, shift: time.Since(then), slack: time.Minute + time.Duration(max(step.Call.Ended, step.Call.Started)-step.opened) + time.Since(r.started)}
	if r.plan.recorded.Log.Status().Imported != "" {
		times.slack = max(times.slack, times.shift.Abs()) // Its times may be made up.
	}
	changes := diff.Compare(r.Secrets.Mask(before), r.Secrets.Mask(after), r.Ignore...)
	found := len(changes)
	result.Changes = slices.DeleteFunc(changes, times.alwaysVaries)
	result.Ignored = found - len(result.Changes)
	if len(result.Changes) > 0 {
		result.Verdict = Different
		// Where the recorded server handed out a secret, so will this one.
		if len(secrets.Placeholders(before)) > 0 {
			maskChanges(result.Changes, before, after)
		}
	}
	return result
}

// Totals counts results by their verdict.
type Totals map[Verdict]int

func (t Totals) String() string {
	text := fmt.Sprintf("%d same, %d different", t[Same], t[Different])
	if t[Skipped] > 0 {
		text += fmt.Sprintf(", %d not compared", t[Skipped])
	}
	return text
}
