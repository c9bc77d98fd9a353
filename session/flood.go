package session

import (
	"fmt"
	"slices"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

// DefaultFloodLimit is how many bytes of a live session's log may go to what the server says unasked.
const DefaultFloodLimit = 256_000_000

const (
	// minFloodCost is what the smallest frame counts for, so that the limit bounds the index in memory too.
	minFloodCost = 256
	// minAllowance is how many bytes each call and each connection may add at least, however much came before.
	minAllowance = 256 << 10
	// When a flood ends with its connection, its last frames are kept, up to this count and size, since they may say why.
	lastFrames, lastFrameBytes = 100, 4 << 10
	// progressInterval is how often a call's progress is kept past the limit, so that the call does not time out.
	progressInterval = 100 * time.Millisecond
)

// flood bounds what a live session keeps of stderr, notifications and stray
// output. It belongs to the fold's goroutine.
type flood struct {
	limit, room int64
	// warned means that the log has the notice which says that the limit is reached.
	warned bool
	// missing counts the frames that were left out since the last one that was logged, and lastMissing is the latest of them.
	missing     int
	lastMissing protocol.Frame
	// recent follow those, and are left out too unless the connection ends next.
	recent []protocol.Frame
	// A flood that goes on gets a gap at nextGap, after twice as long each time.
	nextGap time.Time
	gapWait time.Duration

	// heard holds the notifications that were kept since the client last spoke.
	heard map[noticeKey]bool
	// progressed holds the calls whose progress was kept since progressSince.
	progressed    map[*Call]bool
	progressSince time.Time
}

// noticeKey identifies what a notification is about. A repeat changes nothing until the client has acted on the first.
type noticeKey struct {
	method, subject string
	status          TaskStatus
}

func newFlood(limit int64) *flood {
	return &flood{limit: limit, room: limit, gapWait: time.Second, heard: map[noticeKey]bool{}, progressed: map[*Call]bool{}}
}

// admit logs a frame of a live session, unless it is part of a flood that is past the limit.
func (s *Session) admit(next queued) {
	f, frame := s.flood, next.frame
	message := frame.Message()
	frame.Valid = frame.Valid || message.Raw != nil && message.Noise == nil
	unasked := next.then == nil && s.state.unasked(&frame, &message)
	if unasked && f.room < max(int64(len(frame.Data)), minFloodCost) && !f.needs(s.state, &frame, &message) {
		s.leaveOut(frame)
		return
	}
	if f.missing > 0 || len(f.recent) > 0 {
		s.closeGap(isEvent(&frame, protocol.Exit{}))
	}
	before := s.Log.Size()
	s.record(frame, &message, next.then)
	switch {
	case unasked:
		f.room = max(f.room-max(s.Log.Size()-before, minFloodCost), 0)
	case frame.From == protocol.Client && frame.Channel == protocol.Wire:
		clear(f.heard)
		if method := message.Method; method.Is(protocol.CallTool) || method.Is(protocol.GetPrompt) || method.Is(protocol.ReadResource) {
			f.renew()
		}
	case isEvent(&frame, protocol.Start{}):
		f.renew()
	}
}

func (f *flood) renew() { f.room = max(f.room, min(minAllowance, f.limit)) }

func isEvent(frame *protocol.Frame, like protocol.Event) bool {
	return frame.Channel == protocol.Meta && protocol.JSON(frame.Data).Get("type").Is(like.EventType())
}

// leaveOut counts a frame in place of logging it.
func (s *Session) leaveOut(frame protocol.Frame) {
	f := s.flood
	if !f.warned {
		f.warned, f.nextGap = true, frame.Time
		s.recordEvent(frame, frame.Time.Add(-time.Nanosecond), protocol.Notice{Warning: true, Text: fmt.Sprintf(
			"the server's stderr, notifications and stray output have reached flood_limit (%s): more of them are only counted, and calls are still kept", text.Size(f.limit))})
	}
	s.leftOut.Add(1)
	f.recent = append(f.recent, frame)
	if len(frame.Data) > lastFrameBytes {
		f.forget(len(f.recent))
	} else if len(f.recent) > lastFrames {
		f.forget(1)
	}
	if !frame.Time.Before(f.nextGap) {
		s.closeGap(false)
		f.nextGap, f.gapWait = frame.Time.Add(f.gapWait), 2*f.gapWait
	}
}

// forget gives up the oldest of the recent frames.
func (f *flood) forget(count int) {
	if count > 0 {
		f.missing, f.lastMissing = f.missing+count, f.recent[count-1]
		f.lastMissing.Data = nil
		clear(f.recent[:count])
		f.recent = f.recent[count:]
	}
}

// closeGap logs the count of what was left out since the last frame. With keepRecent, the end of that follows after all.
func (s *Session) closeGap(keepRecent bool) {
	f := s.flood
	if !keepRecent {
		f.forget(len(f.recent))
	}
	if f.missing > 0 {
		s.recordEvent(f.lastMissing, f.lastMissing.Time, protocol.Gap{
			Frames: f.missing, Reason: "stderr, notifications or stray output past flood_limit (" + text.Size(f.limit) + ")",
		})
	}
	for _, frame := range f.recent {
		s.leftOut.Add(-1)
		s.record(frame, new(frame.Message()), nil)
	}
	f.missing, f.recent = 0, nil
}

// recordEvent logs an event on the connection of another frame.
func (s *Session) recordEvent(beside protocol.Frame, at time.Time, event protocol.Event) {
	frame := protocol.EventFrame(protocol.Client, event)
	frame.Conn, frame.Time = beside.Conn, at
	s.record(frame, &protocol.Message{}, nil)
}

// LeftOut returns how many frames of a flood a live session has counted in place of keeping them.
func (s *Session) LeftOut() int { return int(s.leftOut.Load()) }

// unasked reports whether a frame is the server's, and neither a request that we will answer nor the reply to one of ours.
func (s *State) unasked(frame *protocol.Frame, message *protocol.Message) bool {
	conn := s.connections[frame.Conn]
	switch {
	case frame.From != protocol.Server:
		return false
	case frame.Channel == protocol.Meta:
		return isEvent(frame, protocol.StreamEvent{})
	case frame.Channel == protocol.Stderr:
		return true
	case message.Type == protocol.Batch:
		return !anyMember(message, func(member *protocol.Message) bool { return !s.unasked(frame, member) })
	case message.Type == protocol.Response && conn != nil:
		request, _ := conn.requestAnsweredBy(frame, message)
		return request == nil
	case message.Type == protocol.Request:
		return conn != nil && conn.owesTooMuch()
	case message.Type == protocol.NotJSON && conn != nil:
		// A reply that cannot be read still ends its call.
		text := protocol.JSON(frame.Data)
		request := conn.open[requestKey{protocol.Client, protocol.IDOf(text.Get("id"))}]
		return request == nil || request.answered || !request.call.Status.Open() || text.Get("method") != nil || text.Get("jsonrpc") == nil
	}
	return true
}

func anyMember(batch *protocol.Message, holds func(*protocol.Message) bool) bool {
	for _, item := range batch.Raw.Items() {
		if member := protocol.ParseValid(item); member.Type != protocol.Batch && holds(&member) {
			return true
		}
	}
	return false
}

// needs reports whether a call, a task or the catalog would go wrong without a notification.
// Each kind is kept only if it is new, so that a flood of it is bounded too.
func (f *flood) needs(state *State, frame *protocol.Frame, message *protocol.Message) bool {
	conn, params := state.connections[frame.Conn], message.Params
	if message.Type == protocol.Batch {
		return anyMember(message, func(member *protocol.Message) bool { return f.needs(state, frame, member) })
	}
	if conn == nil || message.Type != protocol.Notification {
		return false
	}
	switch method := message.Method.Text(); method {
	case protocol.Cancelled:
		call := conn.cancelledBy(frame.From, params)
		return call != nil && call.Status.Open()
	case protocol.Progress:
		call := conn.tokens[requestKey{protocol.Client, protocol.IDOf(params.Get("progressToken"))}]
		return call != nil && call.Status.Open() && f.progressIsDue(call, frame.Time)
	case protocol.ToolsChanged, protocol.PromptsChanged, protocol.ResourcesChanged:
		return f.isNew(noticeKey{method: method})
	case protocol.ResourceUpdated:
		uri := params.Get("uri").Text()
		return slices.Contains(conn.Subscriptions, uri) && f.isNew(noticeKey{method: method, subject: uri})
	case protocol.ListenAcknowledged:
		id := protocol.IDOf(params.Get("_meta", protocol.MetaSubscriptionID))
		return conn.OpenCall(protocol.Client, id) != nil && f.isNew(noticeKey{method: method, subject: string(id)})
	case protocol.ElicitationComplete:
		return conn.urlQuestions[params.Get("elicitationId").Text()] != nil
	case protocol.TaskStatusChanged, protocol.TaskChanged:
		task, status := state.Task(protocol.Server, params.Get("taskId").Text()), TaskStatus(params.Get("status").Text())
		defined := status.Final() || status == TaskWorking || status == TaskInputRequired
		return task != nil && defined && status != task.Status && f.isNew(noticeKey{method, task.ID, status})
	}
	return false
}

func (f *flood) isNew(n noticeKey) bool {
	heard := f.heard[n]
	f.heard[n] = true
	return !heard
}

func (f *flood) progressIsDue(call *Call, now time.Time) bool {
	if now.Sub(f.progressSince) >= progressInterval {
		clear(f.progressed)
		f.progressSince = now
	}
	due := !f.progressed[call]
	f.progressed[call] = true
	return due
}
