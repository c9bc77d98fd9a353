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

// beat is one thing that the recorded server did, or waited for. Its bytes stay in the file.
type beat struct {
	seq protocol.Seq
	// member is its place in a batch, from 1.
	member uint16
	kind   beatKind
	// call is the server's own request, for a request beat.
	call *session.Call
}

type beatKind uint8

const (
	replyBeat beatKind = iota
	notificationBeat
	requestBeat
	strayBeat
	stderrBeat
	crashBeat
	// The rest are a task's: a state that a poll found, the reply to tasks/result,
	// and the client's tasks/result, tasks/update and tasks/cancel.
	stateBeat
	resultBeat
	fetchBeat
	updateBeat
	cancelBeat
)

// take is one recorded request, or a task, with all that the server did because of it.
type take struct {
	call  *session.Call
	beats []beat
	// epoch counts the tool calls that came before it, any of which may have changed the server.
	epoch int
	// task is what the call became.
	task *take
}

// scene is the takes of requests that are alike, in order.
type scene struct {
	takes []*take
	shape shape
}

// script is a recording arranged by request.
type script struct {
	session *session.Session
	scenes  map[sceneKey]*scene
	// byMethod holds the scenes in order, and masked those whose params have placeholders.
	byMethod, masked map[string][]*scene
	// greeting is what the server printed before it had answered anything, and opening what followed its handshake.
	greeting, opening *take
	// modern and legacy say which eras the server answered in.
	modern, legacy bool
}

// scriptWriter builds a script as the recording is folded.
type scriptWriter struct {
	*script
	// open holds the unanswered takes by their flow's first call, and anchors the take to which a
	// connection's other frames are put down. A client may never repeat a list or a ping, so those are no anchors.
	open    map[*session.Call]*take
	anchors map[uint32]*take
	tasks   map[*session.Task]*taskTrack
	epoch   int
	member  uint16
}

type taskTrack struct {
	*take
	// polled is the latest state that a poll found.
	polled string
}

func readScript(ctx context.Context, recorded *session.Session) (*script, error) {
	w := scriptWriter{
		script: &script{
			session: recorded, scenes: map[sceneKey]*scene{}, byMethod: map[string][]*scene{}, masked: map[string][]*scene{},
			greeting: &take{},
		},
		open: map[*session.Call]*take{}, anchors: map[uint32]*take{}, tasks: map[*session.Task]*taskTrack{},
	}
	defer recorded.Observe(w.observe)()
	if err := recorded.Fold(ctx, false); err != nil {
		return nil, err
	}
	if len(w.scenes) == 0 {
		return nil, errors.New("the recording has no request from a client, so there is nothing to serve")
	}
	// That the client gave up on a call says nothing of the server, if another time it did not.
	unfinished := func(t *take) bool { return t.call.Reply == 0 && !t.call.Status.Failure() }
	for _, s := range w.scenes {
		if slices.ContainsFunc(s.takes, func(t *take) bool { return !unfinished(t) }) {
			s.takes = slices.DeleteFunc(s.takes, unfinished)
		}
	}
	return w.script, nil
}

func (w *scriptWriter) observe(u *session.Update) {
	if w.member++; !u.InBatch {
		w.member = 0
	}
	kind := u.Message.Type
	switch exit, exited := u.Event.(protocol.Exit); {
	case exited && !exit.Asked:
		w.noteCrash(u)
	case u.Frame.Channel == protocol.Stderr:
		w.noteOutput(u, stderrBeat)
	case u.Frame.Channel != protocol.Wire || kind == protocol.Batch:
	case u.Frame.From == protocol.Client && kind == protocol.Request:
		w.noteRequest(u)
	case u.Frame.From == protocol.Client:
		if u.Method == protocol.Initialized {
			w.anchors[u.Conn.Number] = &take{}
			if w.opening == nil {
				w.opening = w.anchors[u.Conn.Number]
			}
		}
	case kind == protocol.Response:
		w.noteReply(u)
	case kind == protocol.Request:
		w.add(w.owner(u), u, requestBeat)
	case kind == protocol.Notification:
		if u.Method != protocol.ListenAcknowledged && u.Method != protocol.Cancelled {
			w.add(w.owner(u), u, notificationBeat)
		}
	default:
		w.noteOutput(u, strayBeat)
	}
}

func (w *scriptWriter) add(to *take, u *session.Update, kind beatKind) {
	if to != nil {
		to.beats = append(to.beats, beat{seq: u.Frame.Seq, member: w.member, kind: kind, call: u.Call})
	}
}

func (w *scriptWriter) noteOutput(u *session.Update, kind beatKind) {
	if anchor := w.anchors[u.Conn.Number]; anchor != nil {
		w.add(anchor, u, kind)
	} else if u.Conn == u.State.Connections[0] {
		w.add(w.greeting, u, kind)
	}
}

func (w *scriptWriter) noteCrash(u *session.Update) {
	for root, t := range w.open {
		if root.Conn == u.Conn.Number {
			delete(w.open, root)
			if !isUpkeep(root.Method) || root.Method == protocol.Initialize {
				w.add(t, u, crashBeat)
			}
		}
	}
	for _, call := range u.Ended {
		if track := w.tasks[call.Task()]; track != nil && track.call == call {
			w.add(track.take, u, crashBeat)
		}
	}
}

// isUpkeep reports whether a client sends a request of its own accord, at times of its own choosing.
func isUpkeep(method string) bool {
	_, lists := protocol.ListKindOf(method)
	return lists || slices.Contains([]string{
		protocol.Initialize, protocol.Discover, protocol.Ping, protocol.SetLogLevel, protocol.Listen, protocol.Complete,
		protocol.ListTasks, protocol.GetTask, protocol.TaskResult, protocol.UpdateTask, protocol.CancelTask,
	}, method)
}

func (w *scriptWriter) noteRequest(u *session.Update) {
	if track := w.tasks[u.Call.Task()]; track != nil {
		switch u.Method {
		case protocol.TaskResult:
			w.add(track.take, u, fetchBeat)
		case protocol.UpdateTask:
			w.add(track.take, u, updateBeat)
		case protocol.CancelTask:
			w.add(track.take, u, cancelBeat)
		}
		return
	}
	t := &take{call: u.Call, epoch: w.epoch}
	if u.Method == protocol.CallTool {
		w.epoch++
	}
	w.open[u.Call.Root()] = t
	if !isUpkeep(u.Method) {
		w.anchors[u.Conn.Number] = t
	}
	key := keyOf(u.Method, u.Params, u.Revision.Modern())
	s := w.scenes[key]
	if s == nil {
		s = &scene{shape: key.shape}
		w.scenes[key], w.byMethod[u.Method] = s, append(w.byMethod[u.Method], s)
		if bytes.IndexByte(u.Params, '[') >= 0 && len(secrets.Placeholders(u.Params)) > 0 {
			w.masked[u.Method] = append(w.masked[u.Method], s)
		}
	}
	s.takes = append(s.takes, t)
}

func (w *scriptWriter) noteReply(u *session.Update) {
	if u.Call == nil {
		return
	}
	if u.Message.Result != nil {
		w.modern, w.legacy = w.modern || u.Conn.Revision.Modern(), w.legacy || !u.Revision.Modern()
	}
	root := u.Call.Root()
	if track := w.tasks[root.Task()]; track != nil {
		w.noteTaskReply(track, u)
		return
	}
	t := w.open[root]
	if t == nil || t.call != u.Call {
		return
	}
	delete(w.open, root)
	w.add(t, u, replyBeat)
	if task := root.Task(); task != nil && task.Call == root {
		t.task = &take{call: root}
		w.tasks[task], w.anchors[u.Conn.Number] = &taskTrack{take: t.task}, t.task
	}
}

func (w *scriptWriter) noteTaskReply(track *taskTrack, u *session.Update) {
	result := u.Message.Result
	switch {
	case u.Method == protocol.TaskResult:
		w.add(track.take, u, resultBeat)
	case u.Method == protocol.GetTask && len(u.Reports) > 0 && !u.Reports[0].Stale && result != nil:
		if state := string(result.Without("lastUpdatedAt", "ttl", "ttlMs")); state != track.polled {
			track.polled = state
			w.add(track.take, u, stateBeat)
		}
	}
}

// owner returns the take that a server's request or notification belongs to, or nil.
func (w *scriptWriter) owner(u *session.Update) *take {
	if u.Call != nil {
		root := u.Call.Root()
		if track := w.tasks[root.Task()]; track != nil {
			return track.take
		}
		if t := w.open[root]; t != nil && root.Method != protocol.Listen {
			return t
		}
	}
	owner := w.anchors[u.Conn.Number]
	if u.Message.Type == protocol.Request && u.Method != protocol.Ping && owner != nil && owner.call != nil && !owner.call.Status.Open() {
		// The latest call is over, so an earlier one that is not is the likelier cause.
		for root, t := range w.open {
			if root.Conn == u.Conn.Number && !isUpkeep(root.Method) && (!owner.call.Status.Open() || root.Request > owner.call.Request) {
				owner = t
			}
		}
	}
	return owner
}

// load returns a beat's frame and message.
func (s *script) load(b beat) (protocol.Frame, protocol.Message, error) {
	frame, err := s.session.Log.Frame(b.seq)
	message := frame.Message()
	if members := message.Raw.List(); b.member > 0 && int(b.member) <= len(members) {
		message = protocol.ParseValid(members[b.member-1])
	}
	return frame, message, err
}

// server returns the latest connection on which the server said who it is.
func (s *script) server() *session.Connection {
	for _, conn := range slices.Backward(s.session.State().Connections) {
		if conn.Ready != 0 {
			return conn
		}
	}
	return s.session.State().Current()
}
