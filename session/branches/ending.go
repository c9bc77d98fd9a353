package branches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// call makes the call once, with the planned choices, and returns the run and its branch.
func (s *Search) call(ctx context.Context, setup Setup, plan []Step) (*run, *Branch) {
	r := &run{
		search: s, setup: setup, fresh: !s.used, began: time.Now(), lastAction: time.Now(), ended: make(chan struct{}),
		earlier: answers.NewRepeater(s.options.Earlier), steps: slices.Clone(plan), taken: make([]bool, len(plan)),
	}
	for i := range r.steps {
		r.steps[i].Asked, r.steps[i].Answer = nil, nil
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	request := s.options.Request
	request.AsTask = (request.AsTask || setup.AsTask) && setup.Revision == protocol.Rev20251125 && setup.Without != "tasks"
	// A search starts many tasks, which the server need not keep for ever.
	request.TTL = cmp.Or(request.TTL, time.Hour)
	request.OnTask, request.BeforeRetry, request.Detach = r.onTask, r.beforeRetry, false
	b := &Branch{Setup: setup, From: s.lastFrame() + 1}

	s.current.Store(r)
	r.busy.Go(r.watch)
	result := s.runner.Do(r.ctx, steps.Step{Request: request})
	r.mu.Lock()
	r.over = true
	r.mu.Unlock()
	close(r.ended)
	r.busy.Wait()
	s.current.Store(nil)
	s.strays.Store(0)
	s.awaitSent(r.dismissed)

	if setup.Without != "" {
		r.dropUntaken()
	}
	b.Steps, b.Call, b.Took, b.Result = r.steps, result.Call, result.Took, result.Outcome
	if !r.reached() {
		b.Steps = r.steps[:slices.Index(r.taken, false)]
	}
	s.conclude(r, b, result)
	if ctx.Err() == nil {
		s.checkServer(ctx, b)
	}
	s.live.Sync()
	b.To = s.lastFrame()
	s.takeFindings(b, len(r.dismissed) > 0)
	s.takeStderr(b)
	b.document = since(r.began, endingDocument(b.Summary))
	if result.Err == nil && (b.Outcome == steps.OK || b.Outcome == steps.Error) {
		b.document.body = result.Document(true)
	}
	keepsRoots := slices.ContainsFunc(plan, func(step Step) bool { return step.Question.isPushedRoots() })
	if r.untidy || keepsRoots || !b.Responsive || b.Outcome == steps.Timeout {
		s.untidy.Store(true)
	}
	return r, b
}

func endingDocument(summary string) protocol.JSON {
	return protocol.Object(protocol.M("ending", protocol.String(summary)))
}

// awaitSent waits a moment for the answers to some questions to go out, so that the check on the server comes after them.
func (s *Search) awaitSent(questions []*session.Question) {
	for deadline := time.Now().Add(time.Second); len(questions) > 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		s.live.Read(func(*session.State) {
			questions = slices.DeleteFunc(questions, func(q *session.Question) bool { return q.Resolution != session.Unanswered })
		})
	}
}

func (s *Search) lastFrame() (last protocol.Seq) {
	s.live.Read(func(state *session.State) { last = state.Last() })
	return last
}

// conclude gives a branch its outcome and summary.
func (s *Search) conclude(r *run, b *Branch, result steps.Result) {
	_, loops := errors.AsType[loopError](result.Err)
	ended, isTask := errors.AsType[*client.TaskError](result.Err)
	b.Outcome = result.Ending
	switch {
	case result.Err == nil:
		b.Summary = summarise(result.Outcome)
	case result.Ending == steps.Crash:
		b.Summary = s.runner.Connection().Exit.Summary()
	case loops:
		b.Outcome, b.Summary = steps.Loop, result.Err.Error()
	case errors.Is(result.Err, errCallDropped):
		b.Outcome, b.Summary = steps.OK, "the server still answers"
	case r.cancelling && isTask && ended.Status != session.TaskFailed:
		b.Outcome, b.Summary = steps.OK, "the task was cancelled"
	case errors.Is(result.Err, errTaskGoesOn):
		b.Outcome, b.Summary, r.untidy = steps.OK, "the server still answers", true
		b.Remarks = append(b.Remarks, errTaskGoesOn.Error())
	case errors.Is(result.Err, errAwaitsPage):
		b.Summary, r.untidy = errAwaitsPage.Error(), true
	default:
		b.Summary = result.Err.Error()
	}
	b.Summary = s.oneLine(b.Summary)
}

func summarise(outcome session.Outcome) string {
	if failure := outcome.Failure(); failure != nil {
		return fmt.Sprintf("%s (%d)", failure.Message, failure.Code)
	}
	result := steps.WithoutEnvelope(outcome.Result)
	if blocks := result.Get("content").List(); len(blocks) == 1 && blocks[0].Get("text").Is("") {
		return "(empty text)"
	}
	return cmp.Or(answers.TextOf(result.Get("content")), string(result.Get("structuredContent").Compact()), string(result.Compact()))
}

// probe returns an error unless the server answers. An error of its own is an answer too.
func (s *Search) probe(ctx context.Context) error {
	pinging, done := context.WithTimeout(ctx, time.Second)
	defer done()
	_, err := s.client.Ping(pinging)
	if _, refused := errors.AsType[*protocol.Error](err); err == nil || refused {
		return nil
	}
	// Some servers ignore a ping, or lose it while they wait for an answer.
	_, err = s.client.Do(ctx, client.Request{Method: protocol.Tools.Method()})
	if errors.As(err, new(session.InvalidResult)) {
		return nil
	}
	return err
}

// checkServer asks whether the server still answers.
func (s *Search) checkServer(ctx context.Context, b *Branch) {
	const limitAfterFailure = 3 * time.Second
	if b.Outcome == steps.Crash {
		return
	}
	if b.Outcome == steps.Timeout || b.Outcome == steps.Loop {
		var done context.CancelFunc
		ctx, done = context.WithTimeout(ctx, limitAfterFailure)
		defer done()
	}
	err := s.probe(ctx)
	b.Responsive = err == nil
	if b.Responsive {
		return
	}
	s.live.Sync()
	switch exit := s.runner.Connection().Exit; {
	case exit != nil && !exit.Asked:
		b.Outcome, b.Summary = steps.Crash, s.oneLine(exit.Summary())
	case b.Outcome == steps.Timeout || b.Outcome == steps.Loop:
	case errors.Is(err, context.DeadlineExceeded):
		b.Outcome, b.Summary = steps.Timeout, "the server answers nothing afterwards"
	default:
		b.Outcome, b.Summary = steps.Crash, s.oneLine("the server is gone: "+err.Error())
	}
}

// takeFindings gives a branch what was found in its frames. One that began with the connection, and recurs, belongs to the whole tree.
// The Python SDK answers a late reply with a log message, whether or not it declared logging. No author can help that.
func (s *Search) takeFindings(b *Branch, repliedLate bool) {
	hasRule := func(findings []*session.Finding, rule *session.Rule) bool {
		return slices.ContainsFunc(findings, func(other *session.Finding) bool { return other.Rule == rule })
	}
	s.live.Read(func(state *session.State) {
		for _, group := range state.Findings {
			for _, finding := range group.Findings[s.findingsSeen[group.Rule]:] {
				masked := *finding
				masked.Detail = s.options.Secrets.MaskText(finding.Detail)
				switch {
				case finding.Side != protocol.Server || finding.Item != nil:
				case repliedLate && state.Entry(finding.Seq).Method() == protocol.LogMessage:
				case finding.Seq >= b.From && !isConnecting(state.Entry(finding.Seq).Call):
					if !hasRule(b.Findings, group.Rule) {
						b.Findings = append(b.Findings, &masked)
					}
				case finding.Recurs && !hasRule(s.tree.Findings, group.Rule):
					s.tree.Findings = append(slices.Clip(s.tree.Findings), &masked)
				}
			}
			s.findingsSeen[group.Rule] = len(group.Findings)
		}
	})
	slices.SortStableFunc(b.Findings, func(a, b *session.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
}

// isConnecting reports whether a call is a handshake or our check on the server, and so no part of a branch.
func isConnecting(call *session.Call) bool {
	return call != nil && call.From == protocol.Client && slices.Contains([]string{protocol.Initialize, protocol.Discover, protocol.Ping, protocol.Tools.Method()}, call.Method)
}

func (s *Search) takeStderr(b *Branch) {
	const mostRows = 12
	said := s.live.LoadCauses(session.Span{Conn: s.runner.Connection().Number, From: b.From, To: b.To}, s.options.Secrets)
	b.Stderr = said.Text(mostRows)
	if line, ok := said.Headline(); ok && b.Outcome == steps.Crash {
		b.Cause = s.oneLine(line.Text)
	}
}
