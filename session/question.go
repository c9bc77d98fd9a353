package session

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"mcploupe/protocol"
)

// QuestionKind is what a question asks for.
type QuestionKind uint8

// The kinds of question.
const (
	// UnknownQuestion has a method or mode that no revision defines.
	UnknownQuestion QuestionKind = iota
	FormQuestion
	URLQuestion
	SamplingQuestion
	RootsQuestion
)

func (k QuestionKind) String() string {
	return [...]string{"unknown", "form", "url", "sampling", "roots"}[k]
}

// Via is how a question arrived, which decides how its answer travels.
type Via uint8

const (
	// Pushed is a request from the server, answered by a response or through a task that we host.
	Pushed Via = iota
	// InResult is part of an input_required result, answered in the retry.
	InResult
	// InTask is part of a task of the extension, answered by tasks/update.
	InTask
	// InError is a URL elicitation in error -32042, which takes no answer but a retry.
	InError
)

// Resolution is how a question ended, if it has.
type Resolution string

// The resolutions. An elicitation is Accepted, Declined or Dismissed; the others are Answered or Refused.
const (
	Unanswered Resolution = ""
	Accepted   Resolution = "accepted"
	Declined   Resolution = "declined"
	Dismissed  Resolution = "cancelled"
	Answered   Resolution = "answered"
	Refused    Resolution = "refused"
	Withdrawn  Resolution = "withdrawn"
)

// Question is something that a server asks of the client, however it arrived.
// The fields down to Malformed never change, so they may be read without the lock.
type Question struct {
	Kind   QuestionKind
	Via    Via
	Method string
	Params protocol.JSON
	// Key names it among the questions of its frame; it is empty for a pushed one.
	Key  string
	Conn *Connection
	// Server is what the server called itself at the time, if anything.
	Server   string
	Revision protocol.Revision
	Asked    protocol.Seq
	AskedAt  Instant
	// Request is the pushed request, or the request whose reply asked.
	Request *Call
	// Call is the call that caused it, where that can be known, and Task the task that needs it.
	Call *Call
	Task *Task
	// Undeclared names the capability that it needs and the client lacks, such as "sampling.tools".
	Undeclared string
	// Malformed says why it cannot be answered as it stands.
	Malformed string

	Resolution Resolution
	Settled    protocol.Seq
	SettledAt  Instant
	// Answer is the bare result, once it has gone out.
	Answer protocol.JSON
	// Completed is the frame in which the server said that a URL elicitation was finished.
	Completed protocol.Seq
}

// Waited returns how long the question was open, or has been by now.
func (q *Question) Waited(now time.Time) time.Duration {
	if q.SettledAt != 0 {
		return time.Duration(q.SettledAt - q.AskedAt)
	}
	return now.Sub(q.AskedAt.Time())
}

// ResolutionOf returns the resolution that an answer stands for. No answer is a refusal.
func (q *Question) ResolutionOf(answer protocol.JSON) Resolution {
	switch action := answer.Get("action"); {
	case answer == nil:
		return Refused
	case q.Method != protocol.Elicit:
		return Answered
	case action.Is("accept"):
		return Accepted
	case action.Is("decline"):
		return Declined
	}
	return Dismissed
}

func (q *Question) classify(client Peer) {
	need := func(declared bool, capability string) {
		if !declared && q.Undeclared == "" {
			q.Undeclared = capability
		}
	}
	switch mode := q.Params.Get("mode"); {
	case q.Method == protocol.ListRoots:
		q.Kind = RootsQuestion
		need(client.Has("roots"), "roots")
	case q.Method == protocol.CreateMessage:
		q.Kind = SamplingQuestion
		need(client.Has("sampling"), "sampling")
		offersTools := q.Params.Get("tools").Exists() || q.Params.Get("toolChoice").Exists()
		need(!offersTools || client.Has("sampling", "tools"), "sampling.tools")
		if messages := q.Params.Get("messages"); messages.IsArray() {
			q.Malformed = toolResultFault(messages)
		} else {
			q.Malformed = `it has no "messages" array`
		}
	case q.Method != protocol.Elicit:
		q.Malformed = fmt.Sprintf("%q is not a question that a client answers", q.Method)
	case !mode.Exists() || mode.Is("form"):
		q.Kind = FormQuestion
		need(client.Has("elicitation"), "elicitation")
		// An empty capability means forms alone.
		need(client.Has("elicitation", "form") || !client.Has("elicitation", "url"), "elicitation.form")
		if schema := q.Params.Get("requestedSchema"); !schema.IsObject() {
			q.Malformed = `it has no "requestedSchema" object`
		} else if fields := schema.Get("properties"); fields.Exists() && !fields.IsObject() {
			q.Malformed = `the "properties" of its schema are not an object`
		}
	case mode.Is("url"):
		q.Kind = URLQuestion
		need(client.Has("elicitation"), "elicitation")
		need(client.Has("elicitation", "url"), "elicitation.url")
		if address, err := url.Parse(q.Params.Get("url").Text()); err != nil || !address.IsAbs() {
			q.Malformed = `its "url" is not an absolute URL`
		}
	default:
		q.Malformed = fmt.Sprintf("its mode is %s, not form or url", mode)
	}
}

func (u *Update) raise(q Question) {
	question := &q
	q.Conn, q.Revision, q.Asked, q.AskedAt = u.Conn, u.Revision, u.Frame.Seq, u.Entry.At
	client := u.Conn.Client
	if declared := u.Params.Get("_meta", protocol.MetaCapabilities); declared != nil && q.Via != Pushed {
		// Each modern request has capabilities of its own, which a later one does not change.
		client.Capabilities = declared
	}
	q.Server = u.Conn.Server.Title()
	q.classify(client)
	u.keepParams(question)
	u.State.Questions = append(u.State.Questions, question)
	u.State.OpenQuestions = append(u.State.OpenQuestions, question)
	u.Raised = append(u.Raised, question)
	if id := q.Params.Get("elicitationId"); q.Kind == URLQuestion && id != nil {
		u.Conn.urlQuestions[id.Text()] = question
	}
	if q.Task != nil {
		q.Task.Questions = append(q.Task.Questions, question)
	}
	if q.Call != nil {
		cause := q.Call.extend()
		cause.questions = append(cause.questions, question)
		cause.unanswered++
		if cause.unanswered == 1 {
			cause.askingSince = q.AskedAt
		}
	}
}

func (u *Update) raisePushed(meta protocol.JSON) {
	task := u.State.Task(protocol.Server, meta.Get(protocol.MetaRelatedTask, "taskId").Text())
	cause := u.causeOfPush(task)
	if cause != nil {
		cause.adopt(u.Call, Asks)
	}
	u.Call.Role = Asks
	u.raise(Question{Via: Pushed, Method: u.Method, Params: u.Params, Request: u.Call, Call: cause, Task: task})
	u.Call.extend().questions = []*Question{u.Raised[0]}
}

// causeOfPush returns the call behind a pushed request: that of its task, that
// of its HTTP stream, or the only one that is open.
func (u *Update) causeOfPush(task *Task) *Call {
	if task != nil {
		return task.Call
	}
	if call := u.Conn.exchanges[u.Frame.Exchange]; call != nil {
		return call.Root()
	}
	// Servers ask for roots whenever they like, often just as the first call goes out.
	if len(u.Conn.operations) == 1 && u.Method != protocol.ListRoots {
		for call := range u.Conn.operations {
			return call.Root()
		}
	}
	return nil
}

func (u *Update) raiseFromResult() {
	for key, request := range u.Message.Result.Get("inputRequests").Members() {
		if !u.roomForQuestion(len(u.Raised)) {
			break
		}
		u.raise(Question{
			Via: InResult, Key: key, Method: request.Get("method").Text(), Params: request.Get("params"),
			Request: u.Call, Call: u.Call.operation(),
		})
	}
	u.awaitRetry(u.Message.Result.Get("requestState"))
}

// raiseFromError raises the elicitations of error -32042, and reports whether the call now awaits a retry.
func (u *Update) raiseFromError(data protocol.JSON) bool {
	elicitations := data.Get("elicitations").List()
	// A host's retry looks like any new call, so there the error is simply the outcome.
	if len(elicitations) == 0 || u.Conn.Start.Tapped || u.Call.From != protocol.Client || u.Call.Task() != nil {
		return false
	}
	operation := u.Call.operation()
	for index, params := range elicitations {
		if !u.roomForQuestion(index) {
			break
		}
		u.raise(Question{
			Via: InError, Key: strconv.Itoa(index + 1), Method: protocol.Elicit, Params: params,
			Request: u.Call, Call: operation,
		})
	}
	operation.Outcome, operation.extend().answeredBy = u.Frame.Seq, u.Call
	u.awaitRetry(nil)
	return true
}

// settlePushed takes the result that answers a pushed request, or nil for an error.
func (u *Update) settlePushed(request *Call, result protocol.JSON) {
	u.answer(request.Questions()[0], result)
}

func (u *Update) answer(q *Question, answer protocol.JSON) {
	if answer != nil {
		q.Answer = answer.Clone()
	}
	// Nothing goes to the server when a task's question is refused, so it can still be answered.
	if q.Via == InTask && q.Resolution == Refused {
		q.Resolution, q.Settled = q.ResolutionOf(answer), u.Frame.Seq
	}
	u.settle(q, q.ResolutionOf(answer))
}

func (u *Update) noteAnswered(event protocol.Answered) {
	asked := Instant(event.Asked.UnixNano())
	index := slices.IndexFunc(u.State.OpenQuestions, func(q *Question) bool { return q.AskedAt == asked && q.Key == event.Key })
	if index >= 0 && event.Outcome != "" {
		question := u.State.OpenQuestions[index]
		u.Call = question.Request
		u.settle(question, Resolution(event.Outcome))
	}
}

func (u *Update) withdraw(matches func(*Question) bool) {
	for _, question := range slices.Clone(u.State.OpenQuestions) {
		if matches(question) {
			u.settle(question, Withdrawn)
		}
	}
}

func (u *Update) settle(q *Question, resolution Resolution) {
	if q.Resolution != Unanswered {
		return
	}
	q.Resolution, q.Settled, q.SettledAt = resolution, u.Frame.Seq, u.Entry.At
	// The oldest are settled first, so closing the gap from the front moves the fewest.
	open := u.State.OpenQuestions
	copy(open[1:], open[:slices.Index(open, q)])
	u.State.OpenQuestions = open[1:]
	u.Settled = append(u.Settled, q)
	if q.Call != nil {
		cause := q.Call.extend()
		cause.unanswered--
		if cause.unanswered == 0 {
			cause.askingTime += time.Duration(q.SettledAt - cause.askingSince)
		}
	}
}

func (u *Update) completeElicitation() {
	id := u.Params.Get("elicitationId").Text()
	if question := u.Conn.urlQuestions[id]; question != nil {
		delete(u.Conn.urlQuestions, id)
		question.Completed = u.Frame.Seq
		u.Call, u.Completed = question.Request, question
	}
}
