package replay

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/serve"
	"mcploupe/session"
	"mcploupe/session/client"
)

// longestPause is all that is kept of a pause, unless the mock runs in real time.
// It is not none, because some clients drop a notification that the reply overtakes.
const longestPause = 10 * time.Millisecond

// playback sends a client the frames of a recorded call.
type playback struct {
	*mockClient
	state *serverState
	ctx   context.Context
	send  serve.Sender
	// request is nil for what the server did unasked.
	request *serve.Request
	// modern is the client's era, and bridged says that it is served from a recording of the later one.
	modern, bridged bool

	group   *callGroup
	current *recordedCall
	// at is the frame that was played last.
	at protocol.Seq
	// renames holds the recorded ids of tasks, each followed by the one that stands for it now.
	renames []protocol.JSON
	answers []protocol.JSON
	task    *mockTask
}

// respond answers the request, and then plays what followed the reply.
func (p *playback) respond() {
	reply, rest, failure := p.untilReply()
	if p.bridged && failure == nil {
		reply, rest, failure = p.bridge(reply, rest)
	}
	if failure != nil {
		p.refuse(failure)
		return
	}
	p.request.Reply(protocol.When(reply != nil, reply.With("id", p.request.ID.JSON())))
	p.ctx = p.state.ctx
	p.finish(rest)
}

// untilReply plays the current call up to its reply, and returns that with the frames after it. The reply is nil if none is due.
func (p *playback) untilReply() (reply protocol.JSON, rest []recordedFrame, failure *protocol.Error) {
	p.at = p.current.call.Request
	if p.current.task != nil {
		p.task = p.newTask()
	}
	for frames := p.current.frames; len(frames) > 0; {
		f := frames[0]
		frames = frames[1:]
		if f.kind != replyFrame || p.at != p.current.call.Request || p.options.Realtime {
			p.pauseBefore(f)
		}
		// A client that has only closed its end still gets what needs nothing more of it.
		if p.ctx.Err() != nil && p.peer.Context.Err() == nil {
			return nil, nil, nil
		}
		frame, message, err := p.load(f)
		if err != nil {
			return nil, nil, &protocol.Error{Code: protocol.CodeInternal, Message: "The recording cannot be read: " + err.Error()}
		}
		if f.kind == replyFrame {
			if p.task == nil {
				return p.renamed(message.Raw), frames, nil
			}
			p.task.publish(p.renamed(orElse(message.Result.Get("task"), message.Result)))
			return p.renamed(message.Raw), slices.Concat(frames, p.current.task.frames), nil
		}
		asked := len(p.answers)
		if !p.play(f, frame, message) {
			return nil, nil, nil
		}
		if len(p.answers) > asked {
			frames, failure = p.followAnswers()
			if failure != nil {
				return nil, nil, failure
			}
		}
	}
	if call := p.current.call; call.Status != session.TimedOut {
		return nil, nil, notRecorded(protocol.CodeInternal, "the reply to this request, which was left %s.", call.Status)
	}
	<-p.ctx.Done()
	return nil, nil, nil
}

func orElse(value, otherwise protocol.JSON) protocol.JSON {
	if value != nil {
		return value
	}
	return otherwise
}

func isQuestion(f recordedFrame) bool {
	return f.kind == requestFrame && f.call.Role == session.Asks && f.call.Method != protocol.ListRoots && f.call.Questions()[0].Resolution != session.Withdrawn
}

// followAnswers switches to the recorded call whose answers were most like the client's, and returns what is left of it.
func (p *playback) followAnswers() (rest []recordedFrame, failure *protocol.Error) {
	score := func(t *recordedCall) fit {
		worst, left := sameAnswer, p.answers
		for i, f := range t.frames {
			if !isQuestion(f) {
				continue
			}
			recorded := f.call.Questions()[0].Answer
			worst = min(worst, fitOf(recorded, left[0]))
			if worst == otherAction {
				failure = otherAnswer(recorded, left[0])
				break
			}
			left = left[1:]
			if len(left) == 0 {
				rest = t.frames[i+1:]
				return worst
			}
		}
		return otherAction
	}
	from, _ := slices.BinarySearchFunc(p.group.calls, p.current, func(a, b *recordedCall) int { return cmp.Compare(a.call.Request, b.call.Request) })
	chosen, top := best(p.group.calls, from, score)
	if top == otherAction {
		return nil, failure
	}
	score(chosen)
	if chosen != p.current {
		p.current, p.task, p.at = chosen, nil, chosen.call.Request
		if chosen.task != nil {
			p.task = p.newTask()
		}
	}
	return rest, nil
}

// finish plays frames that no request waits for.
func (p *playback) finish(frames []recordedFrame) {
	if p.task != nil {
		p.ctx = p.task.ctx
		defer p.task.change(func() { p.task.over = true })
	}
	for _, f := range frames {
		if p.request != nil {
			p.pauseBefore(f)
		}
		frame, message, err := p.load(f)
		if err != nil || p.ctx.Err() != nil || !p.play(f, frame, message) {
			return
		}
	}
}

func (p *playback) pauseBefore(f recordedFrame) {
	state := p.session.State()
	pause := time.Duration(state.Entry(f.seq).At - state.Entry(p.at).At)
	if !p.options.Realtime {
		pause = min(pause, longestPause)
	}
	p.at = f.seq
	if pause < time.Millisecond || f.kind == stderrFrame && !p.options.Realtime {
		return
	}
	client.Sleep(p.ctx, pause)
}

func (p *playback) renamed(value protocol.JSON) protocol.JSON {
	for pair := range slices.Chunk(p.renames, 2) {
		member := func(id protocol.JSON) []byte { return append([]byte(`"taskId":`), id...) }
		value = bytes.ReplaceAll(value.Compact(), member(pair[0]), member(pair[1]))
	}
	return value
}

// play plays a frame other than the reply, and reports whether to go on.
func (p *playback) play(f recordedFrame, frame protocol.Frame, message protocol.Message) bool {
	switch overStdio := p.peer.Crash != nil; f.kind {
	case stderrFrame:
		p.options.Stderr(string(frame.Data))
	case strayFrame:
		if overStdio {
			p.send(frame.Data)
		}
	case crashFrame:
		if exit, _ := frame.Event().(protocol.Exit); overStdio {
			p.peer.Crash(&Crashed{exit})
		}
		return false
	case notificationFrame:
		p.notify(message.Method.Text(), p.renamed(message.Params))
	case requestFrame:
		return p.ask(f, message)
	default:
		return p.playTaskFrame(f, message)
	}
	return true
}

// notify sends a notification if the client has asked for such, in the way of its era.
func (p *playback) notify(method string, params protocol.JSON) {
	var meta protocol.JSON
	if p.request != nil {
		meta = p.request.Params.Get("_meta")
	}
	p.mu.Lock()
	floor, subscribed := p.logLevel, p.subscribed[params.Get("uri").Text()]
	p.mu.Unlock()
	if p.task != nil && (method == protocol.TaskStatusChanged || method == protocol.TaskChanged) && params.Get("taskId").Is(p.task.id) {
		p.task.publish(withMeta(params, protocol.MetaSubscriptionID, nil))
	}
	switch {
	case method == protocol.Progress:
		if token := meta.Get(protocol.MetaProgressToken); token != nil {
			p.sender()(protocol.NewNotification(method, params.With("progressToken", token)))
		}
	case method == protocol.LogMessage:
		if p.modern {
			floor = protocol.ParseLevel(meta.Get(protocol.MetaLogLevel).Text())
		}
		if level := protocol.ParseLevel(params.Get("level").Text()); (floor != 0 || !p.modern) && (level >= floor || level == 0) {
			p.send(protocol.NewNotification(method, params))
		}
	case params.Get("_meta", protocol.MetaSubscriptionID) == nil && (method != protocol.ResourceUpdated || subscribed):
		p.send(protocol.NewNotification(method, params))
	case p.modern:
		p.state.broadcast(method, params)
	case method != protocol.TaskChanged && (method != protocol.ResourceUpdated || subscribed):
		p.send(protocol.NewNotification(method, withMeta(params, protocol.MetaSubscriptionID, nil)))
	}
}

// ask sends one of the recorded server's requests, and waits if the server did.
func (p *playback) ask(f recordedFrame, message protocol.Message) bool {
	p.mu.Lock()
	client := session.Peer{Capabilities: p.capabilities}
	p.mu.Unlock()
	method, params, send := message.Method.Text(), p.renamed(message.Params), p.sender()
	switch {
	case p.modern || method == protocol.ListRoots && !client.Has("roots"):
		return true
	case f.call.Task() != nil && f.call.Task().Call != f.call:
		return true // It is about a task of the client's, which answerOf follows at this client's pace.
	case !isQuestion(f):
		go p.peer.Call(p.state.ctx, send, method, params) //nolint:errcheck // nothing recorded depends on the answer
		if method == protocol.ListRoots && p.current != nil && f.call.Reply != 0 && f.call.Reply < p.current.call.Reply {
			p.pauseBefore(recordedFrame{seq: f.call.Reply})
		}
		return true
	}
	if !client.Has("tasks") {
		params = params.Without("task")
	}
	answer, err := p.answerOf(send, method, params)
	p.answers, p.at = append(p.answers, answer), max(p.at, f.call.Questions()[0].Settled)
	return err == nil
}

// answerOf puts a question to the client. The answer is nil for a refusal.
func (p *playback) answerOf(send serve.Sender, method string, params protocol.JSON) (protocol.JSON, error) {
	response, err := p.peer.Call(p.ctx, send, method, params)
	if id := response.Result.Get("task", "taskId"); id != nil {
		response, err = p.peer.Call(p.ctx, send, protocol.TaskResult, protocol.Object(protocol.M("taskId", id)))
	}
	return response.Result, err
}
