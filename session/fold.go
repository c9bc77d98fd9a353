package session

import (
	"cmp"
	"slices"

	"mcploupe/protocol"
)

// Update is what the fold made of one message or event. A batch gives an Update
// for the whole and then one for each member. An Update and the bytes that it
// points to are reused, so copy whatever must outlive the call that received it;
// only in a live session do the bytes of Frame and Message stay valid.
type Update struct {
	State *State
	Frame protocol.Frame
	Entry *Entry
	Conn  *Connection
	// Revision is the one that governs this message, or empty if none is settled.
	Revision protocol.Revision

	// Message is set for a Wire frame, and Event for a Meta frame.
	Message protocol.Message
	Event   protocol.Event
	// InBatch marks a member of a batch.
	InBatch bool
	// Method and Params are the message's own or, for a response, its request's.
	Method string
	Params protocol.JSON

	// Call is the call that the message opens, answers, reports on or cancels.
	// It is nil for a response, progress report or cancellation that matches nothing open.
	Call *Call
	// Match is how a response was found to belong to Call.
	Match Match
	// Ambiguous marks a response with no usable id that may answer any of several messages.
	Ambiguous bool
	// Unreadable is set for stray output that was meant as a reply, and Continuation for the lines that follow of that, or of a header.
	Unreadable   *Unreadable
	Continuation bool
	// Shadowed is the open request whose id this request reuses.
	Shadowed *Call
	// TokenHolder is the open call whose progress token this request reuses.
	TokenHolder *Call
	// Retried is the round that this request retries, and GivenState the requestState in that round's reply.
	Retried    *Call
	GivenState protocol.JSON
	// Ended are the calls that this update ended.
	Ended []*Call
	// ProgressBefore is the report that this one replaces.
	ProgressBefore *Progress

	// Items are the entries of a list's page. NextCursor is set if another page
	// should be fetched; List is set when a list is complete.
	Items      []*Item
	NextCursor protocol.JSON
	List       *List
	// Looped means that the page's cursor came before in the same listing.
	Looped bool

	// Raised and Settled are the questions that this update opened and closed.
	Raised, Settled []*Question
	// Completed is the URL elicitation that this notification says is finished.
	Completed *Question
	// Reports are what the message says of tasks.
	Reports []TaskReport

	findings []*Finding
}

// reset readies the update for another message of the same frame.
func (u *Update) reset(message *protocol.Message) {
	*u = Update{
		State: u.State, Frame: u.Frame, Entry: u.Entry, Conn: u.Conn, Message: *message,
		Ended: u.Ended[:0], Reports: u.Reports[:0], findings: u.findings[:0],
	}
	u.Revision = u.Conn.Revision
}

// begin indexes a frame and folds it, or the outside of it if it is a batch.
func (u *Update) begin(frame protocol.Frame, message *protocol.Message) {
	u.Frame = frame
	u.Entry = u.State.entries.add(Entry{
		At: Instant(frame.Time.UnixNano()), Size: uint32(len(frame.Data)), Conn: frame.Conn, From: frame.From,
	})
	if u.Conn == nil || u.Conn.Number != frame.Conn && frame.Conn != 0 {
		u.Conn = u.State.connection(&frame)
	}
	u.reset(message)
	switch frame.Channel {
	case protocol.Wire:
		u.foldMessage()
	case protocol.Stderr:
		u.Entry.Kind = StderrEntry
		u.scanStderr()
	case protocol.Meta:
		u.foldEvent()
	}
}

func (u *Update) foldBatchMember(member protocol.JSON) {
	u.reset(new(protocol.ParseValid(member)))
	u.InBatch = true
	if u.Message.Type != protocol.Batch {
		u.foldMessage()
	}
	u.Entry.Kind = BatchEntry
}

func (u *Update) foldMessage() {
	switch u.Message.Type {
	case protocol.Request:
		u.Entry.Kind = RequestEntry
		u.readMethod()
		u.foldRequest()
	case protocol.Notification:
		u.Entry.Kind = NotificationEntry
		u.readMethod()
		u.foldNotification()
	case protocol.Response:
		u.foldResponse()
	case protocol.Batch:
		u.Entry.Kind = BatchEntry
	case protocol.NotJSON, protocol.NotRPC:
		u.Entry.Kind = StrayEntry
		if !u.refuseTooDeep() {
			u.readStray(u.Frame.Data)
		}
	}
	if u.Message.Noise != nil {
		u.readStray(u.Message.Noise)
	}
	switch conn := u.Conn; {
	case u.Frame.From == protocol.Server && u.Message.Type.IsRPC():
		conn.stray.outline, conn.stray.afterHeader = protocol.Outline{}, false
	case u.Frame.From == protocol.Client && (u.Entry.Kind == NotificationEntry || u.Entry.Kind == StrayEntry):
		conn.matcher.oneWay, conn.matcher.lastOneWay = conn.matcher.oneWay+1, u.Frame.Seq
	}
	if u.Entry.Call == nil {
		u.Entry.Call = u.Call
	}
}

func (u *Update) readMethod() {
	method := u.Message.Method.TextBytes()
	u.Entry.method = u.State.word(method[:min(len(method), maxMethodLength)])
	u.Method, u.Params = *u.Entry.method, u.Message.Params
}

func (u *Update) foldNotification() {
	conn, from := u.Conn, u.Frame.From
	switch u.Method {
	case protocol.Initialized:
		conn.Initialized = u.Frame.Seq
	case protocol.Progress:
		u.foldProgress()
	case protocol.Cancelled:
		u.Call = conn.cancelledBy(from, u.Params)
		u.giveUp(u.Call, Cancelled, u.Params.Get("reason").Text())
	case protocol.LogMessage:
		u.Entry.Level = protocol.ParseLevel(u.Params.Get("level").Text())
		u.Call = conn.exchanges[u.Frame.Exchange]
	case protocol.ListenAcknowledged:
		u.Call = conn.OpenCall(protocol.Client, protocol.IDOf(u.Params.Get("_meta", protocol.MetaSubscriptionID)))
		if u.Call != nil && u.Call.Status.Open() {
			conn.listens[u.Call] = u.Params.Get("notifications", "resourceSubscriptions").Texts()
			conn.noteListens()
		}
	case protocol.ResourceUpdated:
		u.noteUpdated(u.Params.Get("uri").TextBytes())
	case protocol.ElicitationComplete:
		u.completeElicitation()
	case protocol.TaskStatusChanged, protocol.TaskChanged:
		if task := u.reportTask(u.Params, Notified); task != nil {
			u.Call = cmp.Or(task.Call, u.awaitingTask(task))
		}
	default:
		u.markStale()
	}
}

func (u *Update) foldProgress() {
	u.Call = u.Conn.tokens[requestKey{u.Frame.From.Other(), protocol.IDOf(u.Params.Get("progressToken"))}]
	if u.Call == nil {
		return
	}
	progress := &Progress{Message: *u.State.word(u.Params.Get("message").TextBytes())}
	progress.Done, _ = u.Params.Get("progress").Float()
	progress.Total, _ = u.Params.Get("total").Float()
	u.ProgressBefore = u.Call.Progress()
	u.Call.extend().progress = progress
	if u.Call.Role == Round {
		u.Call.Parent.extend().progress = progress
	}
}

func (u *Update) foldEvent() {
	conn := u.Conn
	u.Event = u.Frame.Event()
	u.Entry.Kind, u.Entry.method = EventEntry, u.State.word([]byte(u.Event.EventType()))
	u.Call = conn.exchanges[u.Frame.Exchange]
	switch event := u.Event.(type) {
	case protocol.Start:
		conn.Start = event
	case protocol.Exit:
		event.Asked = event.Asked || conn.endedByHost(event)
		u.Event, u.Entry.Failed = event, !event.Asked
		u.closeConnection(event)
	case protocol.Step:
		u.Entry.Failed = event.Failed
		conn.Steps = append(conn.Steps, event)
		conn.Start.Transport = cmp.Or(event.Transport, conn.Start.Transport)
	case protocol.HTTPResponse:
		if u.Call != nil && u.Call.From == protocol.Server {
			delete(conn.exchanges, u.Frame.Exchange)
		}
		u.Entry.Failed = event.Status == 0 || event.Status >= 500
	case protocol.Notice:
		if !event.Until.IsZero() {
			conn.RetryAt = event.Until
		}
	case protocol.Gap:
		u.Entry.Failed = !event.Omitted
		conn.matcher.whole = conn.matcher.whole && event.Omitted
		if request := conn.open[requestKey{u.Frame.From.Other(), protocol.IDOf(event.Replies)}]; request != nil {
			u.Call = request.call
			u.untrack(request)
			u.giveUp(u.Call, Unknown, event.Reason)
		}
	case protocol.StreamEvent:
		if event.Name == "endpoint" {
			conn.matcher.sharedStream = u.Frame.Exchange
		}
	case protocol.Unterminated:
		u.noteUnterminated(event)
	case protocol.Oversize:
		u.Entry.Failed = true
		u.Call = cmp.Or(conn.OpenCall(u.Frame.From.Other(), protocol.IDOf(event.Replies)), u.Call)
		u.giveUp(u.Call, Failed, event.Summary())
	case protocol.Abandoned:
		u.abandon(event)
	case protocol.Attached:
		u.attachTask(event)
	case protocol.Resumed:
		u.noteResumed(event)
	case protocol.Answered:
		u.noteAnswered(event)
	case protocol.Held:
		u.noteHeld(event)
	case protocol.Released:
		u.noteReleased(event)
	case protocol.Expect:
		u.State.noteMark(event)
	case protocol.Note:
		if on := u.State.SeqAt(event.On); event.Text == "" {
			delete(u.State.Notes, on)
		} else if on != 0 {
			u.State.Notes[on] = event.Text
		}
	}
	u.Entry.Call = u.Call
}

func (u *Update) abandon(event protocol.Abandoned) {
	id := protocol.IDOf(event.ID)
	u.Call = nil
	if request := u.Conn.open[requestKey{u.Frame.From, id}]; request != nil {
		u.Call, request.revocable = request.call, false
	}
	if waiting := u.Conn.takeRetry(func(r *retry) bool { return r.round.ID == id }); waiting != nil {
		u.Call = waiting.round.Root()
	}
	status := Failed
	switch event.Reason {
	case protocol.AbandonTimeout:
		status = TimedOut
	case protocol.AbandonCancelled:
		status = Cancelled
	}
	u.giveUp(u.Call, status, event.Detail)
	u.Entry.Failed = u.Call != nil && u.Call.Status.Failure()
}

func (u *Update) closeConnection(exit protocol.Exit) {
	conn := u.Conn
	conn.Exit, conn.Closed = &exit, u.Frame.Seq
	var open []*Call
	for _, request := range conn.open {
		open = append(open, request.call)
	}
	for _, waiting := range conn.retries {
		open = append(open, waiting.round.Root())
	}
	slices.SortFunc(open, func(a, b *Call) int { return cmp.Compare(a.Request, b.Request) })
	status := Lost
	if exit.Asked {
		status = Cancelled
	}
	for _, call := range open {
		if call.Status.Open() && call.Method != protocol.Listen && call.Method != protocol.Discover {
			conn.InFlight = append(conn.InFlight, call)
		}
		u.giveUp(call, status, exit.Summary())
	}
	u.withdraw(func(q *Question) bool { return q.Conn == conn })
	u.loseTasks()
	conn.retries = nil
	clear(conn.open)
	clear(conn.tokens)
	clear(conn.exchanges)
}
