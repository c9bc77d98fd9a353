package branches

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
)

const (
	// mostQuestions bounds the questions of one run, and its retries, however they differ.
	mostQuestions = 100
	// pagePause is the time that a page is given before the retry.
	pagePause = 500 * time.Millisecond
	// pageLimit is how long a server may wait for a page that was accepted.
	pageLimit = 5 * time.Second
	// withdrawalGrace is how long a cancelled call's question is left for the server to withdraw.
	withdrawalGrace = 50 * time.Millisecond
	// taskGrace is how long a cancelled task is given to end.
	taskGrace = 2 * time.Second
)

// The reasons for which a run ends its call.
var (
	errAwaitsPage  = errors.New("waits for the page, which is never opened")
	errTaskGoesOn  = errors.New("the task went on after it was cancelled")
	errCallDropped = fmt.Errorf("the call was cancelled: %w", context.Canceled)
)

// loopError ends a call whose server keeps asking.
type loopError string

func (e loopError) Error() string { return string(e) }

// run is one call, in which planned choices are made and then the default ones.
type run struct {
	search  *Search
	setup   Setup
	began   time.Time
	earlier *answers.Repeater
	// fresh means that the server has had no call before.
	fresh bool
	// ctx is the call's, which stop ends. ended is closed once the call has returned.
	ctx   context.Context
	stop  context.CancelCauseFunc
	ended chan struct{}
	// busy counts the goroutines that act for the run.
	busy sync.WaitGroup

	mu sync.Mutex
	// steps begins with the planned ones, of which taken marks those that were made.
	steps []Step
	taken []bool
	// asked counts the questions, and retries the retries.
	asked, retries int
	// round holds the places in steps of the questions that the next retry answers.
	round []int
	task  *session.Task
	// lastAction is when the run last did something, and page is set if that was to accept a page.
	lastAction time.Time
	page       bool
	// cancelling means that no more questions are answered, and untidy that the server may still be at work on the call.
	cancelling, untidy, over bool
	// sawVariation means that a planned question came in other words.
	sawVariation bool
	// dismissed are the questions that were still open after the call.
	dismissed []*session.Question
	// err is a fault in what the user supplied.
	err error
}

// reached reports whether the last planned choice was made.
func (r *run) reached() bool { return len(r.taken) == 0 || r.taken[len(r.taken)-1] }

// choose returns the step for a question. r.mu must be held.
func (r *run) choose(met *Question) Step {
	at := r.plannedFor(met)
	if at < 0 {
		step, endless := r.unplanned(met)
		if endless {
			r.untidy = r.untidy || met.asked.Via != session.InResult
			r.stop(loopError(fmt.Sprintf("still asks after %s", text.Count(r.search.limits.MaxRounds, "answer"))))
			return step
		}
		// A question off the planned path is answered, but has no place in the tree.
		if !r.reached() && r.setup.Without == "" {
			return r.made(step, met)
		}
		r.dropUntaken()
		met.setup, met.prefix = r.setup, slices.Clip(r.steps)
		at, r.steps = len(r.steps), append(r.steps, step)
	} else {
		r.taken[at] = true
		if planned := r.steps[at].Question; planned.otherWords == nil && r.setup == planned.setup && !planned.is(met) {
			planned.otherWords, r.sawVariation = met.words.body, true
		}
	}
	r.steps[at] = r.made(r.steps[at], met)
	if met.asked != nil && (met.asked.Via == session.InResult || met.asked.Via == session.InError) {
		r.round = append(r.round, at)
	}
	return r.steps[at]
}

func (r *run) made(step Step, met *Question) Step {
	step.Asked = met.asked
	if met.asked != nil {
		step.Answer = step.answerTo(met.asked, met.usual)
	}
	return step
}

// dropUntaken ends the plan of a run without a capability, which the server may leave at any point.
func (r *run) dropUntaken() {
	if !r.reached() {
		count := slices.Index(r.taken, false)
		r.steps, r.taken = r.steps[:count], r.taken[:count]
		r.round = slices.DeleteFunc(r.round, func(at int) bool { return at >= count })
	}
}

// plannedFor returns the place of the first planned step that is still to be made and suits a question, or -1.
func (r *run) plannedFor(met *Question) int {
	if r.reached() {
		return -1
	}
	for at, taken := range r.taken {
		planned := r.steps[at].Question
		if taken || planned.shape != met.shape {
			continue
		}
		// Other words may mean another question, unless a fresh server has shown that they vary.
		if r.fresh || r.setup != planned.setup || planned.otherWords != nil || planned.isButForNumbers(met) || planned.is(met) {
			return at
		}
	}
	return -1
}

// unplanned returns the default step, and whether the question has come too often. One that comes again after a no gets that no again.
func (r *run) unplanned(met *Question) (step Step, endless bool) {
	step = Step{Question: met, Choice: r.search.usualChoice(met)}
	var repeats int
	var last Step
	for _, earlier := range r.steps {
		if earlier.Asked == nil {
			continue
		}
		same := earlier.Question.is(met)
		if same || earlier.Action != Accept && earlier.Question.isButForNumbers(met) {
			step.Again, last = true, earlier
		}
		// A conversation that grows is getting somewhere.
		if same && len(earlier.Asked.Params.Get("messages")) == len(met.asked.Params.Get("messages")) {
			repeats++
		}
	}
	switch {
	case !step.Again || step.Action != Accept:
	case last.Action == Decline || last.Action == Cancel:
		step.Choice = last.Choice
	case met.Kind == pageKind && repeats > 1:
		// It may rightly ask until the page is completed.
		step.Choice = cancel
	case met.asked.Kind == session.FormQuestion && repeats > 1:
		// It may rightly ask until it gets another answer, as to "add one more?".
		if others := r.search.validChoices(met.asked, met.usual); len(others) > 0 {
			step.Choice = others[(repeats-2)%len(others)]
		}
	}
	return step, repeats >= r.search.limits.MaxRounds
}

// meet works out the default answer to a question, and returns the step that is made at it. It reports false if the run takes no more.
func (r *run) meet(q *session.Question) (step Step, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over || r.cancelling || r.ctx.Err() != nil {
		r.untidy = r.untidy || q.Kind != session.RootsQuestion
		return step, false
	}
	if q.Task != nil && q.Task.Host == protocol.Server {
		r.noteTask(q.Task)
	}
	if r.cancelling {
		return step, false
	}
	r.asked++
	if r.asked > mostQuestions {
		r.untidy = true
		r.stop(loopError(fmt.Sprintf("still asks after %d questions", mostQuestions)))
		return step, false
	}
	met := r.search.newQuestion(q, r.began)
	earlier, _, _ := r.earlier.Answer(q)
	if r.err = r.search.setUsual(met, earlier); r.err != nil {
		r.stop(r.err)
		return step, false
	}
	step = r.choose(met)
	r.lastAction, r.page = time.Now(), q.Kind == session.URLQuestion && step.Answer.Get("action").Is("accept")
	if step.Action == CancelTask {
		r.cancelTask()
	}
	return step, r.ctx.Err() == nil
}

func (r *run) ask(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	step, ok := r.meet(q)
	switch {
	case !ok || step.Action == CancelTask:
		return r.leaveOpen(ctx, q)
	case step.Action == CancelCall:
		r.stop(errCallDropped)
		return r.leaveOpen(ctx, q)
	case step.Action == SendError:
		return nil, &client.ErrorAnswer{Failure: protocol.Error{Code: protocol.CodeInternal, Message: "The client failed on purpose"}}
	case step.Action == Invalid:
		r.markWrong(step)
	}
	return step.Answer, nil
}

// leaveOpen holds a question until its call has ended, and then dismisses it unless the server has withdrawn it.
func (r *run) leaveOpen(ctx context.Context, q *session.Question) (protocol.JSON, error) {
	select {
	case <-ctx.Done():
		return nil, nil
	case <-r.ended:
	}
	select {
	case <-ctx.Done():
	case <-time.After(withdrawalGrace):
		r.mu.Lock()
		r.untidy, r.dismissed = true, append(r.dismissed, q)
		r.mu.Unlock()
	}
	return answers.Cancel.Answer(q), nil
}

func (r *run) markWrong(step Step) {
	r.search.live.Remark(protocol.Notice{Text: "wrong on purpose: " + step.Label, OnPurpose: true})
}

// beforeRetry makes the changes to a retry that the round's choices stand for.
func (r *run) beforeRetry(retry *client.Retry) {
	r.mu.Lock()
	var pause time.Duration
	r.retries++
	if r.retries > mostQuestions {
		r.stop(loopError(fmt.Sprintf("still wants a retry after %d rounds", mostQuestions)))
	} else if retry.Responses == nil {
		// A server that asks nothing is at work, and needs time.
		pause = min(time.Duration(r.retries)*10*time.Millisecond, 100*time.Millisecond)
	}
	for i, at := range r.round {
		step := r.steps[at]
		if at >= len(r.taken) {
			step.Question.opensRound, step.Question.hasState = i == 0, retry.State != nil
		}
		switch step.Action {
		case OmitAnswer:
			retry.Responses = retry.Responses.Without(step.Asked.Key)
		case OmitState:
			retry.State = nil
		case AlterState:
			retry.State = alter(retry.State)
		case Restart:
			retry.Restart = true
		case Accept:
			if step.Asked.Kind == session.URLQuestion && !step.Again {
				pause = pagePause
			}
		default:
		}
		if step.OnPurpose() && step.Action != Invalid {
			r.markWrong(step)
		}
	}
	r.round, r.page = nil, false
	r.mu.Unlock()
	if pause > 0 {
		client.Sleep(r.ctx, pause)
	}
}
