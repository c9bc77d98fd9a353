package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"mcploupe/protocol"
)

const (
	// scratchFrames is how many frames a Scratch folds before it starts afresh.
	scratchFrames = 1 << 15
	// scratchRequests is how many open requests it then remembers.
	scratchRequests = 1024
)

// Scratch is a fold with no log and bounded memory, for judging messages before
// they are logged. The zero value is ready for one goroutine at a time.
type Scratch struct {
	session *Session
	open    map[*Call]protocol.Frame
}

// Fold takes the next frame and keeps its Data. It returns the frame with its
// place in the state, and both serve until the next call.
func (s *Scratch) Fold(frame protocol.Frame) (protocol.Frame, *State) {
	if s.session == nil || s.session.state.Last() >= scratchFrames {
		s.restart()
	}
	frame.Seq = s.session.state.Last() + 1
	if frame.Time.IsZero() {
		frame.Time = time.Now()
	}
	s.session.fold(frame, new(frame.Message()), func(update *Update) {
		if update.Message.Type == protocol.Request && !update.InBatch {
			s.open[update.Call] = frame
		}
		for _, call := range update.Ended {
			delete(s.open, call)
		}
	})
	return frame, s.session.state
}

func (s *Scratch) restart() {
	open := slices.SortedFunc(maps.Values(s.open), func(a, b protocol.Frame) int { return cmp.Compare(a.Seq, b.Seq) })
	s.session, s.open = Open(nil, nil), map[*Call]protocol.Frame{}
	for _, frame := range open[max(len(open)-scratchRequests, 0):] {
		s.Fold(frame)
	}
}

// OpenRequests returns the frames of the requests that await their reply, in order.
func (s *State) OpenRequests() []protocol.Seq {
	var frames []protocol.Seq
	for _, conn := range s.Connections {
		for _, request := range conn.open {
			if request.call.Status.Open() {
				frames = append(frames, request.call.Request)
			}
		}
	}
	slices.Sort(frames)
	return slices.Compact(frames)
}
