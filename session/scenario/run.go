package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/jq"
	"mcploupe/session/steps"
)

// Options say how a scenario is run.
type Options struct {
	// Snapshots are those that are kept beside the scenario. Nil has none.
	Snapshots *Snapshots
	// Secrets are masked in the report and in snapshots.
	Secrets *secrets.Set
	// KeepOpen leaves the client connected, for a session that goes on. Otherwise Run closes the client.
	KeepOpen bool
	// Started and Ended, if set, are told of each step by its index in the report, on Run's goroutine.
	// The report has the last word: it adds the stderr, and any finding that came late.
	Started func(index int, step *Step)
	Ended   func(index int, result StepResult)
}

// Run connects a client anew, so that the server starts fresh, and makes the steps. Nothing else may use the
// client meanwhile. Its session must have a *lint.Linter. Ending ctx stops the run, whose report is then incomplete.
func (s *Scenario) Run(ctx context.Context, c *client.Client, options Options) *Report {
	started := time.Now()
	defer c.SetAsker(c.Asker())
	r := &run{
		Options: options, scenario: s, client: c, live: c.Session(), scope: newScope(s.vars),
		runner: steps.NewRunner(c, steps.Options{Exclusive: true}),
		report: s.newReport(options.Secrets),
	}
	defer r.queries.Close()
	r.beginFindings()
	if s.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, errFileTimeout)
		defer cancel()
	}
	for _, step := range slices.Concat([]*Step{r.report.Steps[0].Step}, s.Steps) {
		r.do(ctx, step)
		if r.stopped {
			break
		}
	}
	r.finish()
	r.report.Took = time.Since(started)
	return r.report
}

var errFileTimeout = errors.New("the scenario ran out of time")

// run is one run of a scenario.
type run struct {
	Options
	scenario *Scenario
	client   *client.Client
	live     *session.Session
	runner   *steps.Runner
	queries  jq.Runner
	scope    scope
	report   *Report

	// begun counts the report's steps that have been started.
	begun int
	// stopped means that no more steps are made.
	stopped bool
	pauses  int
	// findingsSeen counts the findings of each rule that have been looked at.
	findingsSeen map[*session.Rule]int
	// earlierDoubts are what was unjudged before the run.
	earlierDoubts []check.Section
}

// do makes a step, or the members of one.
func (r *run) do(ctx context.Context, step *Step) {
	first := r.begun
	if step.Action == Restart {
		r.checkServerLives()
	}
	if r.stopped {
		return
	}
	if ctx.Err() != nil {
		// Nothing more may go out.
		r.report.Steps[first].Ran = r.interrupted(ctx, &r.report.Steps[first])
		return
	}
	r.begun += len(step.flat())
	results := r.report.Steps[first:r.begun]
	var from protocol.Seq
	r.live.Read(func(state *session.State) { from = state.Last() + 1 })
	for i := range results {
		results[i].Ran, results[i].from = true, from
		if r.Started != nil {
			r.Started(first+i, results[i].Step)
		}
	}
	if step.Action == Connect || step.Action == Restart {
		r.connect(ctx, &results[0])
	} else {
		r.request(ctx, results)
	}
	r.takeFindings()
	for i := range results {
		r.live.Read(func(state *session.State) { results[i].conn = uint32(len(state.Connections)) })
		if r.Ended != nil {
			r.Ended(first+i, results[i])
		}
	}
	if slices.ContainsFunc(results, func(result StepResult) bool { return result.Status() == Failed }) {
		r.awaitStderr()
	}
}

// awaitStderr gives a failed step's stderr, which has a pipe of its own, a moment to come before the next step's does.
func (r *run) awaitStderr() {
	const moment, mostPauses = 10 * time.Millisecond, 50
	if r.pauses < mostPauses {
		r.pauses++
		time.Sleep(moment)
	}
}

// fail fails a step, and ends the run.
func (r *run) fail(result *StepResult, failure Failure) {
	result.Failures, r.stopped = append(result.Failures, failure.masked(r.Secrets)), true
}

func (r *run) failAt(result *StepResult, place Place, format string, args ...any) {
	r.fail(result, Failure{Place: place, Message: fmt.Sprintf(format, args...)})
}

// interrupted reports whether the run's context has ended, and if so puts that down to a step.
func (r *run) interrupted(ctx context.Context, result *StepResult) bool {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return false
	case errors.Is(cause, errFileTimeout):
		r.failAt(result, result.Step.Place, "the scenario did not end within its timeout of %s", r.scenario.timeout)
	default:
		r.cutShort(result, cause, "interrupted")
	}
	return true
}

func (r *run) cutShort(result *StepResult, err error, why string) {
	result.Unfinished, r.stopped = true, true
	r.report.Err, r.report.CutShort = err, r.Secrets.MaskText(why)
}

func (r *run) connect(ctx context.Context, result *StepResult) {
	started := time.Now()
	defer func() { result.Took = time.Since(started) }()
	err := r.runner.Restart(ctx)
	if err == nil {
		r.report.Revision = r.runner.Connection().Revision
		err = r.listTools(ctx, true)
	}
	_, refused := errors.AsType[*protocol.Error](err)
	switch {
	case err == nil || r.interrupted(ctx, result):
	case result.Step.Action == Restart:
		r.failAt(result, result.Step.Place, "the server did not start again: %v", err)
	case refused && r.report.Revision != "":
		r.failAt(result, result.Step.Place, "the server declares tools, but answered tools/list with: %v", err)
	default:
		r.cutShort(result, err, err.Error())
	}
}

// listTools fetches the tools if the server has said that they changed, or always.
// Their definitions say which need a task, and what results are held to.
func (r *run) listTools(ctx context.Context, always bool) error {
	var wanted bool
	r.live.Read(func(state *session.State) {
		list := state.Catalog[protocol.Tools]
		wanted = state.Current().Server.Has(protocol.Tools.Capability()) && (always || list != nil && list.Stale)
	})
	if !wanted {
		return nil
	}
	_, err := r.client.List(ctx, protocol.Tools)
	return err
}

// request starts steps in order, waits for them all, and judges them.
func (r *run) request(ctx context.Context, results []StepResult) {
	if slices.ContainsFunc(results, func(result StepResult) bool { return result.Step.Action == Call }) {
		_ = r.listTools(ctx, false) // What cannot be judged without the list is reported as such.
	}
	var earlierQuestions int
	r.live.Read(func(state *session.State) { earlierQuestions = len(state.Questions) })
	attempts := make([]attempt, len(results))
	for i := range results {
		attempts[i] = attempt{result: &results[i], step: results[i].Step, earlierQuestions: earlierQuestions}
		attempts[i].answers = r.answersOf(&results[i])
	}
	if r.stopped {
		for i := range results {
			results[i].Ran = len(results[i].Failures) > 0
		}
		return
	}
	var waiting sync.WaitGroup
	for i := range attempts {
		a := &attempts[i]
		running := r.runner.Start(ctx, steps.Step{Request: r.requestOf(a.step), OnePage: a.step.Action == Send, Answers: a.answers, Limit: a.step.Timeout})
		if i < len(attempts)-1 {
			waiting.Go(func() { a.Result = running.Wait() })
		} else {
			a.Result = running.Wait()
		}
	}
	waiting.Wait()
	before := r.scope
	for i := range attempts {
		attempts[i].scope = before
		r.judge(ctx, &attempts[i])
	}
	crashed := slices.IndexFunc(attempts, func(a attempt) bool { return a.Ending == steps.Crash })
	if crashed >= 0 && !r.stopped {
		r.revive(ctx, &results[crashed])
	}
}

func (r *run) revive(ctx context.Context, result *StepResult) {
	err := r.runner.Restart(ctx)
	if err == nil {
		err = r.listTools(ctx, true)
	}
	if err != nil && !r.interrupted(ctx, result) {
		r.failAt(result, result.Step.Place, "the server did not start again after its crash: %v", err)
	}
}

func (r *run) requestOf(step *Step) (request client.Request) {
	switch subject, args := r.scope.fillText(step.Subject), r.scope.fill(step.args); step.Action {
	case Call:
		if args == nil {
			args = protocol.Object()
		}
		request = client.CallTool(subject, args)
		// In no other revision does the caller decide.
		request.AsTask = step.task && r.report.Revision == protocol.Rev20251125
	case Prompt:
		request = client.GetPrompt(subject, args)
	case Read:
		request = client.ReadResource(subject)
	case List:
		request = client.Request{Method: step.list.Method()}
	default:
		request = client.Request{Method: subject, Params: args}
	}
	if step.meta != nil {
		request.Params = request.Params.With("_meta", request.Params.Get("_meta").Merge(r.scope.fill(step.meta)))
	}
	return request
}

// checkServerLives fails the latest step if the server ended after its reply, where no later request would show it.
func (r *run) checkServerLives() {
	if r.stopped {
		return
	}
	if exit := r.runner.Connection().Exit; exit != nil && !exit.Asked {
		last := &r.report.Steps[r.begun-1]
		r.failAt(last, last.Step.Place, "after this step, %s", exit.Summary())
	}
}

// finish ends the server, and adds to the report what is known only then.
func (r *run) finish() {
	r.checkServerLives()
	r.report.Complete = !r.stopped
	if !r.KeepOpen {
		r.client.Close()
	}
	r.live.Sync()
	r.takeFindings()
	r.takeDoubts()
	for i := range r.report.Steps[:r.begun] {
		if result := &r.report.Steps[i]; len(result.Failures) > 0 || result.Unfinished {
			result.Causes = r.live.LoadCauses(r.spanOf(i), r.Secrets)
		}
	}
	r.report.Recording = r.live.Log.Status().Path
}

// spanOf returns the time of a step's call, or else of its connection, up to the start of the next step.
func (r *run) spanOf(index int) (span session.Span) {
	result, later := &r.report.Steps[index], r.report.Steps[index:r.begun]
	r.live.Read(func(state *session.State) {
		if result.Call != nil {
			span = state.CallSpan(result.Call)
		} else if conn := state.Connection(result.conn); conn != nil {
			span = state.ConnectionSpan(conn)
		}
	})
	if next := slices.IndexFunc(later, func(step StepResult) bool { return step.from > result.from }); next >= 0 {
		span.To = min(span.To, later[next].from-1)
	}
	return span
}
