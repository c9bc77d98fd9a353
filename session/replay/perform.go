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
)

// longestPause is all that is kept of a pause, unless the mock runs in real time.
// It is not none, because some clients drop a notification that the reply overtakes.
const longestPause = 10 * time.Millisecond

// performance is a take being played to a client.
type performance struct {
	*mockClient
	world *world
	ctx   context.Context
	send  serve.Sender
	// request is nil for what the server did unasked.
	request *serve.Request
	// modern is the client's era, and bridged says that it is served from takes of the later one.
	modern, bridged bool

	scene *scene
	take  *take
	// at is the frame that was played last.
	at protocol.Seq
	// renames holds the recorded ids of tasks, each followed by the one that stands for it now.
	renames []protocol.JSON
	answers []protocol.JSON
	task    *mockTask
}

// perform answers the request, and then plays what followed the reply.
func (p *performance) perform() {
	reply, rest, failure := p.untilReply()
	if p.bridged && failure == nil {
		reply, rest, failure = p.bridge(reply, rest)
	}
	if failure != nil {
		p.refuse(failure)
		return
	}
	p.request.Reply(protocol.When(reply != nil, reply.With("id", p.request.ID.JSON())))
	p.ctx = p.world.ctx
	p.finish(rest)
}

// untilReply plays the take up to its reply, which it returns with the beats that are left. There may be none.
func (p *performance) untilReply() (reply protocol.JSON, rest []beat, failure *protocol.Error) {
	p.at = p.take.call.Request
	if p.take.task != nil {
		p.task = p.newTask()
	}
	for beats := p.take.beats; len(beats) > 0; {
		b := beats[0]
		beats = beats[1:]
		if b.kind != replyBeat || p.at != p.take.call.Request || p.options.Realtime {
			p.pauseBefore(b)
		}
		// A client that has only closed its end still gets what needs nothing more of it.
		if p.ctx.Err() != nil && p.peer.Context.Err() == nil {
			return nil, nil, nil
		}
		frame, message, err := p.load(b)
		if err != nil {
			return nil, nil, &protocol.Error{Code: protocol.CodeInternal, Message: "The recording cannot be read: " + err.Error()}
		}
		if b.kind == replyBeat {
			if p.task == nil {
				return p.renamed(message.Raw), beats, nil
			}
			p.task.publish(p.renamed(orElse(message.Result.Get("task"), message.Result)))
			return p.renamed(message.Raw), slices.Concat(beats, p.take.task.beats), nil
		}
		asked := len(p.answers)
		if !p.play(b, frame, message) {
			return nil, nil, nil
		}
		if len(p.answers) > asked {
			if beats, failure = p.followAnswers(); failure != nil {
				return nil, nil, failure
			}
		}
	}
	if call := p.take.call; call.Status != session.TimedOut {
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

func isQuestion(b beat) bool {
	return b.kind == requestBeat && b.call.Role == session.Asks && b.call.Method != protocol.ListRoots && b.call.Questions()[0].Verdict != session.Withdrawn
}

// followAnswers goes over to the take whose answers were most like the client's, and returns what is left of it.
func (p *performance) followAnswers() (rest []beat, failure *protocol.Error) {
	score := func(t *take) fit {
		worst, left := sameAnswer, p.answers
		for i, b := range t.beats {
			if !isQuestion(b) {
				continue
			}
			recorded := b.call.Questions()[0].Answer
			if worst = min(worst, fitOf(recorded, left[0])); worst == otherVerdict {
				failure = otherAnswer(recorded, left[0])
				break
			}
			if left = left[1:]; len(left) == 0 {
				rest = t.beats[i+1:]
				return worst
			}
		}
		return otherVerdict
	}
	from, _ := slices.BinarySearchFunc(p.scene.takes, p.take, func(a, b *take) int { return cmp.Compare(a.call.Request, b.call.Request) })
	chosen, top := best(p.scene.takes, from, score)
	if top == otherVerdict {
		return nil, failure
	}
	if score(chosen); chosen != p.take {
		if p.take, p.task, p.at = chosen, nil, chosen.call.Request; chosen.task != nil {
			p.task = p.newTask()
		}
	}
	return rest, nil
}

// finish plays beats that no request waits for.
func (p *performance) finish(beats []beat) {
	if p.task != nil {
		p.ctx = p.task.ctx
		defer p.task.change(func() { p.task.over = true })
	}
	for _, b := range beats {
		if p.request != nil {
			p.pauseBefore(b)
		}
		frame, message, err := p.load(b)
		if err != nil || p.ctx.Err() != nil || !p.play(b, frame, message) {
			return
		}
	}
}

func (p *performance) pauseBefore(b beat) {
	state := p.session.State()
	pause := time.Duration(state.Entry(b.seq).At - state.Entry(p.at).At)
	if !p.options.Realtime {
		pause = min(pause, longestPause)
	}
	if p.at = b.seq; pause < time.Millisecond || b.kind == stderrBeat && !p.options.Realtime {
		return
	}
	select {
	case <-time.After(pause):
	case <-p.ctx.Done():
	}
}

func (p *performance) renamed(value protocol.JSON) protocol.JSON {
	for pair := range slices.Chunk(p.renames, 2) {
		member := func(id protocol.JSON) []byte { return append([]byte(`"taskId":`), id...) }
		value = bytes.ReplaceAll(value.Compact(), member(pair[0]), member(pair[1]))
	}
	return value
}

// play plays a beat other than the reply, and reports whether to go on.
func (p *performance) play(b beat, frame protocol.Frame, message protocol.Message) bool {
	switch overStdio := p.peer.Crash != nil; b.kind {
	case stderrBeat:
		p.options.Stderr(string(frame.Data))
	case strayBeat:
		if overStdio {
			p.send(frame.Data)
		}
	case crashBeat:
		if exit, _ := frame.Event().(protocol.Exit); overStdio {
			p.peer.Crash(&Crashed{exit})
		}
		return false
	case notificationBeat:
		p.notify(message.Method.Text(), p.renamed(message.Params))
	case requestBeat:
		return p.ask(b, message)
	default:
		return p.playTaskBeat(b, message)
	}
	return true
}

// notify sends a notification if the client has asked for such, in the way of its era.
func (p *performance) notify(method string, params protocol.JSON) {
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
		p.world.broadcast(method, params)
	case method != protocol.TaskChanged && (method != protocol.ResourceUpdated || subscribed):
		p.send(protocol.NewNotification(method, withMeta(params, protocol.MetaSubscriptionID, nil)))
	}
}

// ask sends one of the recorded server's requests, and waits if the server did.
func (p *performance) ask(b beat, message protocol.Message) bool {
	p.mu.Lock()
	client := session.Peer{Capabilities: p.capabilities}
	p.mu.Unlock()
	method, params, send := message.Method.Text(), p.renamed(message.Params), p.sender()
	switch {
	case p.modern || method == protocol.ListRoots && !client.Has("roots"):
		return true
	case b.call.Task() != nil && b.call.Task().Call != b.call:
		return true // It is about a task of the client's, which answerOf follows at this client's pace.
	case !isQuestion(b):
		go p.peer.Call(p.world.ctx, send, method, params) //nolint:errcheck // nothing recorded depends on the answer
		if method == protocol.ListRoots && p.take != nil && b.call.Reply != 0 && b.call.Reply < p.take.call.Reply {
			p.pauseBefore(beat{seq: b.call.Reply})
		}
		return true
	}
	if !client.Has("tasks") {
		params = params.Without("task")
	}
	answer, err := p.answerOf(send, method, params)
	p.answers, p.at = append(p.answers, answer), max(p.at, b.call.Questions()[0].Settled)
	return err == nil
}

// answerOf puts a question to the client. The answer is nil for a refusal.
func (p *performance) answerOf(send serve.Sender, method string, params protocol.JSON) (protocol.JSON, error) {
	response, err := p.peer.Call(p.ctx, send, method, params)
	if id := response.Result.Get("task", "taskId"); id != nil {
		response, err = p.peer.Call(p.ctx, send, protocol.TaskResult, protocol.Object(protocol.M("taskId", id)))
	}
	return response.Result, err
}
