package session

import (
	"cmp"
	"slices"

	"mcploupe/protocol"
)

// pending is what is kept of a request until its reply. A request that was given
// up stays pending, so that a late reply is known for what it is.
type pending struct {
	call     *Call
	params   protocol.JSON
	revision protocol.Revision
	token    protocol.ID
	exchange uint32
	listing  *listing
	// answered means that a reply came that could not be read, and revocable that a readable one would still count.
	answered, revocable bool
}

// retry is a call whose latest round asked for another.
type retry struct {
	round *Call
	state protocol.JSON
}

func (u *Update) foldRequest() {
	conn, from, meta := u.Conn, u.Frame.From, u.Message.Body.Meta
	if from == protocol.Client {
		u.Revision = conn.noteClient(u.Method, u.Params, meta)
	}
	call := u.State.Calls.add(Call{
		ID: protocol.IDOf(u.Message.ID), Method: u.Method,
		Started: u.Entry.At, Request: u.Frame.Seq, Conn: conn.Number, From: from,
	})
	if subject := protocol.Subject(u.Method, u.Params); subject != nil && (from == protocol.Client || len(subject) <= maxMethodLength) {
		call.Name = *u.State.word(subject.TextBytes())
	}
	u.Call = call
	u.markUnsent(call)
	if from == protocol.Client {
		conn.matcher.noteRequest(call)
	}
	if conn.Exit != nil {
		u.giveUp(call, Lost, conn.Exit.Summary())
		return
	}
	if u.rejectExcessRequest(call) {
		return
	}
	request := u.track(call, protocol.IDOf(meta.Get(protocol.MetaProgressToken)))

	switch u.Method {
	case protocol.CallTool, protocol.GetPrompt, protocol.ReadResource:
		conn.operations[call] = struct{}{}
		u.continueRound()
		u.continueMismatched()
	case protocol.Discover:
		if conn.Ready == 0 {
			conn.probeLog.probe = call
		}
	case protocol.Elicit, protocol.CreateMessage, protocol.ListRoots:
		if from == protocol.Server {
			u.raisePushed(meta)
		}
	case protocol.GetTask, protocol.TaskResult, protocol.CancelTask, protocol.UpdateTask:
		u.foldTaskRequest()
	default:
		request.listing = u.listingFor()
	}
}

func (u *Update) track(call *Call, token protocol.ID) *pending {
	conn, key := u.Conn, requestKey{call.From, call.ID}
	if shadowed := conn.open[key]; shadowed != nil {
		if shadowed.call.Status.Open() {
			u.Shadowed = shadowed.call
		}
		u.giveUp(shadowed.call, Lost, "a later request took its id")
		u.untrack(shadowed)
		if call.From == protocol.Server {
			conn.displaced++
		}
	}
	request := u.State.newPending()
	*request = pending{
		call: call, params: append(request.params[:0], u.Params...),
		revision: u.Revision, token: token, exchange: u.Frame.Exchange,
	}
	conn.open[key] = request
	conn.owe(request, 1)
	if token != "" {
		if holder := conn.tokens[requestKey{call.From, token}]; holder != nil && holder.Status.Open() {
			u.TokenHolder = holder
		}
		conn.tokens[requestKey{call.From, token}] = call
	}
	if request.exchange != 0 && call.From == protocol.Client {
		conn.exchanges[request.exchange] = call
	}
	return request
}

func (u *Update) untrack(request *pending) {
	const largestReusedBuffer, mostSpare = 64 << 10, 256
	conn, call := u.Conn, request.call
	delete(conn.open, requestKey{call.From, call.ID})
	conn.owe(request, -1)
	if token := (requestKey{call.From, request.token}); request.token != "" && conn.tokens[token] == call {
		delete(conn.tokens, token)
	}
	if conn.exchanges[request.exchange] == call {
		delete(conn.exchanges, request.exchange)
	}
	delete(conn.operations, call)
	if cap(request.params) <= largestReusedBuffer && len(u.State.spare) < mostSpare {
		u.State.spare = append(u.State.spare, request)
	}
}

func (s *State) newPending() *pending {
	if len(s.spare) == 0 {
		return &pending{}
	}
	last := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	return last
}

// continueRound joins a request to the call that it retries, if any.
func (u *Update) continueRound() {
	if len(u.Conn.retries) == 0 {
		return
	}
	state, responses := u.Params.Get("requestState"), u.Params.Get("inputResponses")
	var waiting *retry
	if u.Frame.Continues != "" {
		waiting = u.Conn.takeRetry(func(r *retry) bool { return r.round.ID == u.Frame.Continues })
	} else if state != nil || responses != nil {
		// A host does not say what it retries: go by the state, and then by the name alone.
		named := func(r *retry) bool { return r.round.Method == u.Method && r.round.Name == u.Call.Name }
		waiting = u.Conn.takeRetry(func(r *retry) bool { return named(r) && r.state.Text() == state.Text() })
		if waiting == nil {
			waiting = u.Conn.takeRetry(named)
		}
	}
	if waiting == nil {
		return
	}
	u.Retried, u.GivenState = waiting.round, waiting.state
	root := waiting.round.Root()
	root.adopt(u.Call, Round)
	root.Status = Pending
	for _, question := range slices.Backward(root.Questions()) {
		if question.Request == waiting.round {
			u.answer(question, responses.Get(question.Key))
		}
	}
}

func (c *Connection) takeRetry(matches func(*retry) bool) *retry {
	index := slices.IndexFunc(c.retries, matches)
	if index < 0 {
		return nil
	}
	waiting := c.retries[index]
	c.retries = slices.Delete(c.retries, index, index+1)
	return waiting
}

// cancelledBy returns the call that a side's notifications/cancelled names, or nil.
func (c *Connection) cancelledBy(from protocol.Side, params protocol.JSON) *Call {
	id := protocol.IDOf(params.Get("requestId"))
	call := c.OpenCall(from, id)
	// A modern server ends the client's listen request by cancelling it.
	if theirs := c.OpenCall(from.Other(), id); call == nil && theirs != nil && theirs.Method == protocol.Listen {
		return theirs
	}
	return call
}

func (u *Update) foldResponse() {
	failure := u.Message.Failure()
	u.Entry.Kind = ResultEntry
	if failure != nil {
		u.Entry.Kind, u.Entry.Failed = ErrorEntry, true
	}
	defer u.eliminate()
	request, match := u.Conn.requestAnsweredBy(&u.Frame, &u.Message)
	// A member of a batch is found again only by its id.
	if request == nil || u.InBatch && match != ByID {
		u.noteUnmatched()
		return
	}
	call := request.call
	u.Match = match
	u.noteMatched(call)
	if request.revocable {
		u.revokeFailure(call)
	}
	u.untrack(request)
	u.Call, u.Method, u.Params = call, call.Method, request.params
	u.Revision = cmp.Or(request.revision, u.Revision)
	u.Entry.method = u.State.Entry(call.Request).method
	call.Reply = u.Frame.Seq
	if call.From == protocol.Server {
		u.Conn.displaced = 0
	}
	if u.Frame.Exchange != 0 && call.From == protocol.Server {
		// The client's reply is posted in an exchange of its own, which the HTTP response ends.
		u.Conn.exchanges[u.Frame.Exchange] = call
	}
	if !call.Status.Open() {
		call.Late = true
		call.Outcome = u.Frame.Seq
		u.Entry.Failed = u.Entry.Failed && call.Status != Unsupported
		return
	}
	if failure != nil {
		u.foldError(request, failure)
	} else {
		u.foldResult(request)
	}
}

func (u *Update) foldError(request *pending, failure *protocol.Error) {
	call := u.Call
	switch {
	case call.Method == protocol.Discover && u.Conn.negotiating():
		u.Entry.Failed = false
		u.conclude(call, Unsupported, failure.Error())
		return
	case failure.Code == protocol.CodeURLElicitation && u.raiseFromError(failure.Data):
		return
	case failure.Code == protocol.CodeHeaderMismatch && call.Method == protocol.CallTool:
		u.Conn.noteMismatch(call)
	case call.Role == Asks:
		u.settlePushed(call, nil)
	case call.Task() != nil:
		u.foldTaskError(failure)
	case request.listing != nil:
		u.failListing(request.listing, failure.Error())
	}
	u.conclude(call, Failed, failure.Error())
}

func (u *Update) foldResult(request *pending) {
	call, result := u.Call, u.Message.Result
	if call.From == protocol.Client {
		u.noteServer()
	}
	resultType, task := u.Message.Body.ResultType, u.Message.Body.Task
	var invalid string
	if u.Revision.Modern() && call.From == protocol.Client {
		invalid = unknownResultType(resultType)
	}
	switch {
	case (call.Task() != nil || call.Method == protocol.ListTasks) && (invalid == "" || resultType.Is("task")):
		u.foldTaskResult()
	case call.Task() != nil:
		u.rejectResult(request, invalid)
		return
	case resultType.Is("input_required") && u.Revision.Modern() && call.From == protocol.Client:
		u.raiseFromResult()
		return
	case resultType.Is("task") && u.createTask(result, request):
		return
	case invalid != "":
		u.rejectResult(request, invalid)
		return
	case task.IsObject() && u.createTask(task, request):
		return
	case call.Role == Asks:
		u.settlePushed(call, result)
	case request.listing != nil:
		u.foldPage(request.listing)
	}
	status := Succeeded
	if u.Message.Body.IsError.Bool() {
		status, u.Entry.Failed = ToolFailed, true
	}
	u.conclude(call, status, "")
}

// rejectResult fails a call whose result is of a type that we cannot act on.
func (u *Update) rejectResult(request *pending, problem string) {
	u.Entry.Failed = true
	if request.listing != nil {
		u.failListing(request.listing, problem)
	}
	u.conclude(request.call, Failed, problem)
}

// awaitRetry ends a round whose reply asks for another.
func (u *Update) awaitRetry(state protocol.JSON) {
	const mostAwaited = 1024
	round := u.Call
	if round.Role == Round {
		round.Status, round.Outcome, round.Ended = Continued, u.Frame.Seq, u.Entry.At
	}
	u.Call.operation().Status = Asking
	if len(u.Conn.retries) == mostAwaited {
		u.giveUp(u.Conn.takeRetry(func(*retry) bool { return true }).round.Root(), Lost, "it was never retried")
	}
	u.Conn.retries = append(u.Conn.retries, &retry{round: round, state: state.Clone()})
}

// operation returns the call whose outcome this one's reply decides.
func (c *Call) operation() *Call {
	if c.Role == Round {
		return c.Parent
	}
	return c
}

// conclude ends a call, and the call that it is a round of, with this frame as the outcome.
func (u *Update) conclude(call *Call, status Status, problem string) {
	call.Outcome = u.Frame.Seq
	if call.Role == Round {
		call.Parent.Outcome, call.Parent.extend().answeredBy = u.Frame.Seq, call
	}
	u.giveUp(call, status, problem)
}

// giveUp ends a call, and the call that it is a round of, unless it has ended already.
func (u *Update) giveUp(call *Call, status Status, problem string) {
	if call == nil || !call.Status.Open() {
		return
	}
	if call.Method == protocol.Discover && u.Conn.negotiating() && status.Failure() {
		status = Unsupported
	}
	if problem != "" {
		call.extend().problem = problem[:min(len(problem), maxWordLength)]
	}
	if task := call.Task(); task != nil && call.Method == protocol.GetTask && status.Failure() {
		task.PollFailures, task.PollProblem = task.PollFailures+1, call.Problem()
	}
	if task := call.Task(); task != nil && call.Method == protocol.UpdateTask && status.Failure() {
		task.updateFailed = u.Frame.Seq
	}
	u.end(call, status)
	if call.Role == Round {
		u.giveUp(call.Parent, status, problem)
	}
}

func (u *Update) end(call *Call, status Status) {
	call.Status, call.Ended = status, u.Entry.At
	u.Ended = append(u.Ended, call)
	delete(u.Conn.operations, call)
	if _, listening := u.Conn.listens[call]; listening {
		delete(u.Conn.listens, call)
		u.Conn.noteListens()
	}
	if call.Role == Asks && call.details().unanswered == 0 && len(call.Questions()) == 1 {
		u.settle(call.Questions()[0], Withdrawn)
	} else if call.Role == Asks || call.details().unanswered > 0 {
		// A pushed question stands until its own request ends, whatever becomes of its cause.
		u.withdraw(func(q *Question) bool { return q.Request == call || q.Call == call && q.Via != Pushed })
	}
}
