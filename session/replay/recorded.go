package replay

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// recordedFrame is one thing that the recorded server did, or waited for. Its bytes stay in the file.
type recordedFrame struct {
	seq protocol.Seq
	// member is its place in a batch, from 1.
	member uint16
	kind   frameKind
	// call is the server's own request, for a requestFrame.
	call *session.Call
}

type frameKind uint8

const (
	replyFrame frameKind = iota
	notificationFrame
	requestFrame
	strayFrame
	stderrFrame
	crashFrame
	// The rest are a task's: a state that a poll found, the reply to tasks/result,
	// and the client's tasks/result, tasks/update and tasks/cancel.
	taskStateFrame
	taskResultFrame
	taskFetchFrame
	taskUpdateFrame
	taskCancelFrame
)

// recordedCall is one recorded request, or a task, with all that the server did because of it.
type recordedCall struct {
	call   *session.Call
	frames []recordedFrame
	// epoch counts the tool calls that came before it, any of which may have changed the server.
	epoch int
	// task is what the call became.
	task *recordedCall
}

// callGroup holds the recorded calls whose requests are alike, in order.
type callGroup struct {
	calls []*recordedCall
	form  requestForm
}

// recordedServer is a recording arranged by request.
type recordedServer struct {
	session *session.Session
	groups  map[requestKey]*callGroup
	// byMethod holds the groups in order, and masked those whose params have placeholders.
	byMethod, masked map[string][]*callGroup
	// startupOutput is what the server printed before it had answered anything, and afterHandshake what followed its handshake.
	startupOutput, afterHandshake *recordedCall
	// modern and legacy say which eras the server answered in.
	modern, legacy bool
}

// serverIndexer builds a recordedServer as the recording is folded.
type serverIndexer struct {
	*recordedServer
	// open holds the unanswered calls by their flow's first call. lastActive holds, by connection, the call that
	// owns frames with no known cause. It is never a list or a ping, which a client may not repeat.
	open       map[*session.Call]*recordedCall
	lastActive map[uint32]*recordedCall
	tasks      map[*session.Task]*recordedTask
	epoch      int
	member     uint16
}

type recordedTask struct {
	*recordedCall
	// polled is the latest state that a poll found.
	polled string
}

func indexServer(ctx context.Context, recorded *session.Session) (*recordedServer, error) {
	w := serverIndexer{
		recordedServer: &recordedServer{
			session: recorded, groups: map[requestKey]*callGroup{}, byMethod: map[string][]*callGroup{}, masked: map[string][]*callGroup{},
			startupOutput: &recordedCall{},
		},
		open: map[*session.Call]*recordedCall{}, lastActive: map[uint32]*recordedCall{}, tasks: map[*session.Task]*recordedTask{},
	}
	defer recorded.Observe(w.observe)()
	if err := recorded.Fold(ctx, false); err != nil {
		return nil, err
	}
	if len(w.groups) == 0 {
		return nil, errors.New("the recording has no request from a client, so there is nothing to serve")
	}
	// Drop the calls that the client gave up on, if a like call was completed.
	unfinished := func(t *recordedCall) bool { return t.call.Reply == 0 && !t.call.Status.Failure() }
	for _, s := range w.groups {
		if slices.ContainsFunc(s.calls, func(t *recordedCall) bool { return !unfinished(t) }) {
			s.calls = slices.DeleteFunc(s.calls, unfinished)
		}
	}
	return w.recordedServer, nil
}

func (w *serverIndexer) observe(u *session.Update) {
	w.member++
	if !u.InBatch {
		w.member = 0
	}
	kind := u.Message.Type
	switch exit, exited := u.Event.(protocol.Exit); {
	case exited && !exit.Asked:
		w.noteCrash(u)
	case u.Frame.Channel == protocol.Stderr:
		w.noteOutput(u, stderrFrame)
	case u.Frame.Channel != protocol.Wire || kind == protocol.Batch:
	case u.Frame.From == protocol.Client && kind == protocol.Request:
		w.noteRequest(u)
	case u.Frame.From == protocol.Client:
		if u.Method == protocol.Initialized {
			w.lastActive[u.Conn.Number] = &recordedCall{}
			if w.afterHandshake == nil {
				w.afterHandshake = w.lastActive[u.Conn.Number]
			}
		}
	case kind == protocol.Response:
		w.noteReply(u)
	case kind == protocol.Request:
		w.add(w.owner(u), u, requestFrame)
	case kind == protocol.Notification:
		if u.Method != protocol.ListenAcknowledged && u.Method != protocol.Cancelled {
			w.add(w.owner(u), u, notificationFrame)
		}
	default:
		w.noteOutput(u, strayFrame)
	}
}

func (w *serverIndexer) add(to *recordedCall, u *session.Update, kind frameKind) {
	if to != nil {
		to.frames = append(to.frames, recordedFrame{seq: u.Frame.Seq, member: w.member, kind: kind, call: u.Call})
	}
}

func (w *serverIndexer) noteOutput(u *session.Update, kind frameKind) {
	if last := w.lastActive[u.Conn.Number]; last != nil {
		w.add(last, u, kind)
	} else if u.Conn == u.State.Connections[0] {
		w.add(w.startupOutput, u, kind)
	}
}

func (w *serverIndexer) noteCrash(u *session.Update) {
	for root, t := range w.open {
		if root.Conn == u.Conn.Number {
			delete(w.open, root)
			if !isHousekeeping(root.Method) || root.Method == protocol.Initialize {
				w.add(t, u, crashFrame)
			}
		}
	}
	for _, call := range u.Ended {
		if recorded := w.tasks[call.Task()]; recorded != nil && recorded.call == call {
			w.add(recorded.recordedCall, u, crashFrame)
		}
	}
}

// isHousekeeping reports whether a client sends a request of its own accord, at times of its own choosing.
func isHousekeeping(method string) bool {
	_, lists := protocol.ListKindOf(method)
	return lists || slices.Contains([]string{
		protocol.Initialize, protocol.Discover, protocol.Ping, protocol.SetLogLevel, protocol.Listen, protocol.Complete,
		protocol.ListTasks, protocol.GetTask, protocol.TaskResult, protocol.UpdateTask, protocol.CancelTask,
	}, method)
}

func (w *serverIndexer) noteRequest(u *session.Update) {
	if recorded := w.tasks[u.Call.Task()]; recorded != nil {
		switch u.Method {
		case protocol.TaskResult:
			w.add(recorded.recordedCall, u, taskFetchFrame)
		case protocol.UpdateTask:
			w.add(recorded.recordedCall, u, taskUpdateFrame)
		case protocol.CancelTask:
			w.add(recorded.recordedCall, u, taskCancelFrame)
		}
		return
	}
	t := &recordedCall{call: u.Call, epoch: w.epoch}
	if u.Method == protocol.CallTool {
		w.epoch++
	}
	w.open[u.Call.Root()] = t
	if !isHousekeeping(u.Method) {
		w.lastActive[u.Conn.Number] = t
	}
	key := keyOf(u.Method, u.Params, u.Revision.Modern())
	s := w.groups[key]
	if s == nil {
		s = &callGroup{form: key.requestForm}
		w.groups[key], w.byMethod[u.Method] = s, append(w.byMethod[u.Method], s)
		if bytes.IndexByte(u.Params, '[') >= 0 && len(secrets.Placeholders(u.Params)) > 0 {
			w.masked[u.Method] = append(w.masked[u.Method], s)
		}
	}
	s.calls = append(s.calls, t)
}

func (w *serverIndexer) noteReply(u *session.Update) {
	if u.Call == nil {
		return
	}
	if u.Message.Result != nil {
		w.modern, w.legacy = w.modern || u.Conn.Revision.Modern(), w.legacy || !u.Revision.Modern()
	}
	root := u.Call.Root()
	if recorded := w.tasks[root.Task()]; recorded != nil {
		w.noteTaskReply(recorded, u)
		return
	}
	t := w.open[root]
	if t == nil || t.call != u.Call {
		return
	}
	delete(w.open, root)
	w.add(t, u, replyFrame)
	if task := root.Task(); task != nil && task.Call == root {
		t.task = &recordedCall{call: root}
		w.tasks[task], w.lastActive[u.Conn.Number] = &recordedTask{recordedCall: t.task}, t.task
	}
}

func (w *serverIndexer) noteTaskReply(recorded *recordedTask, u *session.Update) {
	result := u.Message.Result
	switch {
	case u.Method == protocol.TaskResult:
		w.add(recorded.recordedCall, u, taskResultFrame)
	case u.Method == protocol.GetTask && len(u.Reports) > 0 && !u.Reports[0].Stale && result != nil:
		if state := string(result.Without("lastUpdatedAt", "ttl", "ttlMs")); state != recorded.polled {
			recorded.polled = state
			w.add(recorded.recordedCall, u, taskStateFrame)
		}
	}
}

// owner returns the recorded call that a server's request or notification belongs to, or nil.
func (w *serverIndexer) owner(u *session.Update) *recordedCall {
	if u.Call != nil {
		root := u.Call.Root()
		if recorded := w.tasks[root.Task()]; recorded != nil {
			return recorded.recordedCall
		}
		if t := w.open[root]; t != nil && root.Method != protocol.Listen {
			return t
		}
	}
	owner := w.lastActive[u.Conn.Number]
	if u.Message.Type == protocol.Request && u.Method != protocol.Ping && owner != nil && owner.call != nil && !owner.call.Status.Open() {
		// The latest call is over, so an earlier one that is not is the likelier cause.
		for root, t := range w.open {
			if root.Conn == u.Conn.Number && !isHousekeeping(root.Method) && (!owner.call.Status.Open() || root.Request > owner.call.Request) {
				owner = t
			}
		}
	}
	return owner
}

// load reads a frame and its message from the file.
func (s *recordedServer) load(f recordedFrame) (protocol.Frame, protocol.Message, error) {
	frame, err := s.session.Log.Frame(f.seq)
	message := frame.Message()
	if members := message.Raw.List(); f.member > 0 && int(f.member) <= len(members) {
		message = protocol.ParseValid(members[f.member-1])
	}
	return frame, message, err
}

// server returns the latest connection on which the server said who it is.
func (s *recordedServer) server() *session.Connection {
	for _, conn := range slices.Backward(s.session.State().Connections) {
		if conn.Ready != 0 {
			return conn
		}
	}
	return s.session.State().Current()
}
