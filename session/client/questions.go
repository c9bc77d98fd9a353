package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
)

// ErrRefused ends a call whose question was refused where a refusal cannot be sent.
var ErrRefused = errors.New("a question was refused")

// RoundsError ends a call whose server kept asking.
type RoundsError struct{ Rounds int }

func (e *RoundsError) Error() string {
	return fmt.Sprintf("the server still needs input after %s; allow more with --max-rounds", text.Count(e.Rounds, "round"))
}

// ErrorAnswer is the error with which an Asker has a pushed question answered by a JSON-RPC error. The call goes on.
type ErrorAnswer struct{ Failure protocol.Error }

func (e *ErrorAnswer) Error() string { return e.Failure.Error() }

// Asker puts questions to the user. Its methods are called from goroutines of their
// own, several at once, and must return when ctx ends.
type Asker interface {
	// Ask returns the bare result that answers a form, URL or sampling question,
	// or nil to refuse sampling. ctx ends if the question is withdrawn. An error fails the call that caused it.
	Ask(ctx context.Context, question *session.Question) (protocol.JSON, error)
	// Refused tells of a question that the client refuses by itself, because it is Undeclared or Malformed.
	Refused(question *session.Question)
	// MoreRounds says whether to go on with a call that has had so many rounds.
	MoreRounds(ctx context.Context, call *session.Call, rounds int) bool
	// Retry says whether to retry a call that failed for want of the URL elicitations,
	// all now accepted. completed is closed if the server reports them all finished.
	Retry(ctx context.Context, questions []*session.Question, completed <-chan struct{}) bool
	// Person reports whether someone at a terminal answers, for whom timeouts pause.
	Person() bool
}

// SetAsker replaces the Asker. It may be called anywhere.
func (c *Client) SetAsker(asker Asker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asker = asker
}

// Asker returns the one in use, for another to fall back on.
func (c *Client) Asker() Asker {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asker == nil {
		return Nobody{}
	}
	return c.asker
}

// askerFor returns the Asker of the operation that a call is, or else the client's.
func (c *Client) askerFor(call *session.Call) Asker {
	c.mu.Lock()
	operation := c.operations[call]
	c.mu.Unlock()
	if operation != nil && operation.asker != nil {
		return operation.asker
	}
	return c.Asker()
}

// Nobody is the Asker for when there is no one to ask.
type Nobody struct{}

func (Nobody) Ask(_ context.Context, question *session.Question) (protocol.JSON, error) {
	return negativeAnswer(question, "cancel"), nil
}
func (Nobody) Refused(*session.Question)                                        {}
func (Nobody) MoreRounds(context.Context, *session.Call, int) bool              { return false }
func (Nobody) Retry(context.Context, []*session.Question, <-chan struct{}) bool { return false }
func (Nobody) Person() bool                                                     { return false }

// negativeAnswer returns the answer that says no: an action for an elicitation, and none for anything else.
func negativeAnswer(question *session.Question, action string) protocol.JSON {
	return protocol.When(question.Method == protocol.Elicit, protocol.Object(protocol.M("action", protocol.String(action))))
}

// objection returns the error with which a question must be refused unasked, if any.
func objection(question *session.Question) *protocol.Error {
	switch capability := question.Undeclared; {
	case strings.Contains(capability, "."):
		return &protocol.Error{Code: protocol.CodeInvalidParams, Message: "the client did not declare " + capability}
	case capability != "":
		return &protocol.Error{Code: protocol.CodeMethodNotFound, Message: "the client did not declare " + capability}
	case question.Malformed != "":
		return &protocol.Error{Code: protocol.CodeInvalidParams, Message: "the request is malformed: " + question.Malformed}
	}
	return nil
}

// withAnswerTimeout returns a context for waiting on the Asker: timeouts pause for a person, and apply to a pipe.
func (l *link) withAnswerTimeout(ctx context.Context) (context.Context, func()) {
	c := l.client
	if c.Asker().Person() {
		return ctx, c.clock.pause()
	}
	return context.WithTimeoutCause(ctx, c.terms().Timeout, timedOut(fmt.Sprintf("no answer to the server's question came within %s", c.terms().Timeout)))
}

var errWithdrawn = errors.New("the server withdrew its question")

// answerTo finds a question's answer, where nil is a refusal. The Asker is not asked until ahead, if set, is closed.
func (l *link) answerTo(ctx context.Context, question *session.Question, ahead <-chan struct{}) (protocol.JSON, error) {
	c := l.client
	asker := c.askerFor(question.Call)
	if objection(question) != nil {
		asker.Refused(question)
		return negativeAnswer(question, "decline"), nil
	}
	if question.Kind == session.RootsQuestion && !c.terms().AskRoots {
		return c.Preferences().RootsResult(), nil
	}
	defer l.asking.Add(-1)
	if l.asking.Add(1) > session.MaxOpenQuestions {
		return l.answerExcess(question), nil
	}

	ctx, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	go func() {
		if c.questionChanges.await(ctx, c.session, question, func() bool { return question.Resolution != session.Unanswered }) == nil {
			withdraw(errWithdrawn)
		}
	}()
	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	timed, done := l.withAnswerTimeout(ctx)
	defer done()
	answer, err := asker.Ask(timed, question)
	if timed.Err() != nil {
		return nil, context.Cause(timed)
	}
	return answer.Compact(), err
}

// answerExcess returns the answer to a question that there is no room for.
func (l *link) answerExcess(question *session.Question) protocol.JSON {
	if question.Kind == session.RootsQuestion {
		return l.client.Preferences().RootsResult()
	}
	l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf("refused a question: %d are open already", session.MaxOpenQuestions)})
	return negativeAnswer(question, "cancel")
}

// noteAnswer logs that a question is settled, for an answer that does not go out at once.
func (l *link) noteAnswer(question *session.Question, answer protocol.JSON) {
	l.note(protocol.Answered{Asked: question.AskedAt.Time().UTC(), Key: question.Key, Outcome: string(question.ResolutionOf(answer))})
}

// answerRound answers the questions of a reply that asks for a retry, and returns the inputResponses.
func (l *link) answerRound(ctx context.Context, asked reply, round int) (protocol.JSON, error) {
	c := l.client
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })()

	if limit := c.options.MaxRounds; round > limit && (round-1)%limit == 0 && !c.askerFor(asked.call.Root()).MoreRounds(ctx, asked.call.Root(), round-1) {
		return nil, &RoundsError{Rounds: round - 1}
	}
	// The inspector queues a round's questions together, and a command takes them one by one.
	responses := make([]protocol.Member, len(asked.questions))
	var answering sync.WaitGroup
	for i, question := range asked.questions {
		answering.Go(func() {
			answer, err := l.answerInRound(ctx, question)
			responses[i] = protocol.M(question.Key, answer)
			if err != nil {
				cancel(err)
			}
		})
		if !c.browses() || (i+1)%session.MaxOpenQuestions == 0 {
			answering.Wait()
		}
		if ctx.Err() != nil {
			break
		}
	}
	answering.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if asked.Error != nil && !l.awaitElicitations(ctx, asked.questions) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, ErrRefused
	}
	return protocol.When(len(responses) > 0, protocol.Object(responses...)), nil
}

// answerInRound returns an answer with which the call can go on, or why there is none.
func (l *link) answerInRound(ctx context.Context, question *session.Question) (protocol.JSON, error) {
	answer, err := l.answerTo(ctx, question, nil)
	if err != nil {
		return nil, err
	}
	l.noteAnswer(question, answer)
	if failure := objection(question); answer == nil && failure != nil {
		return nil, fmt.Errorf("%w: %s", ErrRefused, failure.Message)
	}
	if answer == nil || question.Via == session.InError && question.ResolutionOf(answer) != session.Accepted {
		return nil, ErrRefused
	}
	return answer, nil
}

// awaitElicitations reports whether to retry a call whose URL elicitations have been accepted.
func (l *link) awaitElicitations(ctx context.Context, questions []*session.Question) bool {
	c := l.client
	ctx, done := l.withAnswerTimeout(ctx)
	defer done()
	completed := make(chan struct{})
	go func() {
		for _, question := range questions {
			if c.questionChanges.await(ctx, c.session, question, func() bool { return question.Completed != 0 }) != nil {
				return
			}
		}
		close(completed)
	}()
	return c.askerFor(questions[0].Call).Retry(ctx, questions, completed)
}

// takeQuestions starts answering the questions that no round is waiting on.
func (l *link) takeQuestions(update *session.Update) {
	for _, question := range update.Raised {
		switch question.Via {
		case session.Pushed:
			if l.isForAnotherRun(question) {
				l.replies.add(func() {
					l.note(protocol.Notice{Warning: true, Text: "a question for another task of this session is left unanswered"})
				})
				continue
			}
			declared := update.Conn.Client
			if l.pushed.Load() >= session.MaxOpenQuestions {
				l.replies.add(func() { l.postOrLog(response(question, l.answerExcess(question))) })
				continue
			}
			l.pushed.Add(1)
			l.inTurn(func(ahead <-chan struct{}) {
				defer l.pushed.Add(-1)
				l.answerPushed(question, declared, ahead)
			})
		case session.InTask:
			if l.client.tasks.follows(question.Task) {
				l.inTurn(func(ahead <-chan struct{}) { l.answerInTask(question, ahead) })
			}
		case session.InResult, session.InError:
		}
	}
}

// inTurn starts answering a question. A command reads its answers in sequence, so
// there ahead closes once all the questions that came before have been dealt with.
func (l *link) inTurn(answer func(ahead <-chan struct{})) {
	if l.client.browses() {
		go answer(nil)
		return
	}
	ahead, over := l.lastTurn, make(chan struct{})
	l.lastTurn = over
	go func() {
		defer close(over)
		answer(ahead)
		if ahead != nil {
			<-ahead
		}
	}()
}

func (l *link) answerPushed(question *session.Question, declared session.Peer, ahead <-chan struct{}) {
	id := question.Request.ID
	if failure := objection(question); failure != nil {
		l.client.Asker().Refused(question)
		l.postOrLog(protocol.NewError(id, failure))
		return
	}
	if question.Params.Get("task").IsObject() && question.Kind != session.RootsQuestion && declared.Has("tasks") {
		l.hostTask(question, ahead)
		return
	}
	answer, err := l.answerTo(l.ctx, question, ahead)
	if errors.Is(err, errWithdrawn) {
		// A question goes with the task that needed it, but its request is still owed a response.
		var owed bool
		l.client.session.Read(func(*session.State) { owed = question.Task != nil && question.Request.Status.Open() })
		if owed {
			l.postOrLog(response(question, negativeAnswer(question, "cancel")))
		}
		return
	}
	if failure, ok := errors.AsType[*ErrorAnswer](err); ok {
		l.postOrLog(protocol.NewError(id, &failure.Failure))
		return
	}
	if err != nil {
		answer = negativeAnswer(question, "cancel")
		l.client.failCause(question, err)
	}
	l.postOrLog(response(question, answer))
}

// response returns the message that answers a pushed question.
func response(question *session.Question, answer protocol.JSON) protocol.JSON {
	switch id := question.Request.ID; {
	case answer == nil:
		return protocol.NewError(id, errSamplingRefused())
	case question.Task != nil:
		return protocol.NewResult(id, relatedTo(question.Task.ID, answer))
	default:
		return protocol.NewResult(id, answer)
	}
}

// Outgoing says how an answer travels, and returns it as it stands there. That is nil if nothing is sent.
func Outgoing(question *session.Question, answer protocol.JSON) (how string, sent protocol.JSON) {
	keyed := protocol.Object(protocol.M("inputResponses", protocol.Object(protocol.M(question.Key, answer))))
	switch failure := objection(question); {
	case question.Via == session.Pushed && failure != nil:
		return "the response", protocol.NewError(question.Request.ID, failure)
	case question.Via == session.Pushed && answer != nil && question.Params.Get("task").IsObject():
		return "the result of a task that the client hosts", answer
	case question.Via == session.Pushed:
		return "the response", response(question, answer)
	case question.Via == session.InError:
		return "this question takes no answer; the call is tried again", nil
	case answer == nil:
		return "this revision has no message for a refusal", nil
	case question.Via == session.InTask:
		return "the params of tasks/update", taskParams(question.Task.ID).Merge(keyed)
	}
	return "added to the params of the retry", keyed
}

func errSamplingRefused() *protocol.Error {
	return &protocol.Error{Code: protocol.CodeRefused, Message: "The user refused the sampling request"}
}

// relatedTo marks a result as belonging to a task of 2025-11-25.
func relatedTo(taskID string, result protocol.JSON) protocol.JSON {
	return result.With("_meta", result.Get("_meta").With(protocol.MetaRelatedTask, taskParams(taskID)))
}

// failCause ends the operation that a question belongs to. A command has only
// its own, so there it need not be known which that is.
func (c *Client) failCause(question *session.Question, why error) {
	if c.stop(question.Call, why) || c.browses() {
		return
	}
	c.stopWaiting(question.Task, why)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, operation := range c.operations {
		operation.cancel(why)
	}
}

func (l *link) answerInTask(question *session.Question, ahead <-chan struct{}) {
	c := l.client
	answer, err := l.answerTo(l.ctx, question, ahead)
	if errors.Is(err, errWithdrawn) || l.ctx.Err() != nil {
		return
	}
	if err == nil && answer != nil {
		responses := protocol.Object(protocol.M(question.Key, answer))
		// After a failure, the inspector asks again when the next poll brings the question back.
		_, err = l.ask(l.ctx, protocol.UpdateTask, taskParams(question.Task.ID).With("inputResponses", responses))
		if err != nil && !c.browses() {
			c.failCause(question, err)
		}
		return
	}
	// A refusal has no place in tasks/update. In the inspector the task stays, for the user to cancel.
	l.noteAnswer(question, nil)
	if err == nil {
		err = ErrRefused
	}
	if !c.browses() {
		c.failCause(question, err)
	}
}

// serve answers the server's requests that are not questions.
func (l *link) serve(update *session.Update) {
	id, method, params := update.Call.ID, update.Method, update.Params
	hosting := update.Conn.Client.Has("tasks")
	switch {
	case update.Call.Role == session.Asks, !update.Call.Status.Open():
	case method == protocol.Ping:
		l.replies.add(func() { l.postOrLog(protocol.NewResult(id, protocol.Object())) })
	case hosting && method == protocol.TaskResult:
		go l.serveHosted(id, method, params) // it waits for the user
	case hosting && (method == protocol.GetTask || method == protocol.ListTasks || method == protocol.CancelTask):
		l.replies.add(func() { l.serveHosted(id, method, params) })
	default:
		l.replies.add(func() {
			l.postOrLog(protocol.NewError(id, &protocol.Error{Code: protocol.CodeMethodNotFound, Message: "Method not found"}))
		})
	}
}
