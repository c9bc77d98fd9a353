// Package filter picks frames and calls by the filter language, which
// docs/traffic.md defines, and describes a frame as a line.
package filter

import (
	"context"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
)

// Filter is a parsed expression. It never changes, and the nil Filter matches everything.
type Filter struct {
	root test
	// texts are the free-text terms, which alone need a frame's bytes.
	texts   []string
	negates bool
	// slow are the durations that a call still running can come to match.
	slow []time.Duration
}

// Negates reports whether the expression leaves something out by a negation.
func (f *Filter) Negates() bool { return f != nil && f.negates }

// test is a term, or several joined.
type test func(*subject) bool

// subject is what a filter judges: one frame, a call with its request and reply, or the lines of a stack trace.
type subject struct {
	state *session.State
	// frames has the subject's own frame first.
	frames []protocol.Seq
	entry  *session.Entry
	holds  func(text int, seq protocol.Seq) bool
	// now is the present in a live session, and zero in a recording, whose clock stops at its last frame.
	now time.Time
}

// age returns how long a call has been running.
func (s *subject) age(call *session.Call) time.Duration {
	if s.now.IsZero() {
		return time.Duration(s.state.Entry(s.state.Last()).At - call.Started)
	}
	return call.Took(s.now)
}

// anyFrame makes a test that holds if it does of any of a subject's frames.
func anyFrame(holds func(*session.Entry) bool) test {
	return func(s *subject) bool {
		return slices.ContainsFunc(s.frames, func(seq protocol.Seq) bool { return holds(s.state.Entry(seq)) })
	}
}

// ofCall makes a test that holds only where there is a call.
func ofCall(holds func(*session.Call) bool) test {
	return func(s *subject) bool { return s.entry.Call != nil && holds(s.entry.Call) }
}

// Match judges one folded frame whose bytes are at hand. It reads the state, so
// call it under Session.Read or from an observer.
func (f *Filter) Match(state *session.State, frame protocol.Frame) bool {
	return f == nil || f.root(&subject{
		state: state, frames: []protocol.Seq{frame.Seq}, entry: state.Entry(frame.Seq),
		holds: func(text int, _ protocol.Seq) bool { return recordings.Holds(frame.Data, f.texts[text]) },
	})
}

// Chunk is how many frames are judged for each taking of the state's lock.
const Chunk = 4096

// Select returns the matching frames from one Seq to another, inclusive, cut to
// those that are folded. It takes the state's lock a Chunk at a time, so never call it on the UI loop.
func (f *Filter) Select(ctx context.Context, s *session.Session, from, to protocol.Seq) ([]protocol.Seq, error) {
	s.Read(func(state *session.State) { from, to = max(from, 1), min(to, state.Last()) })
	matcher := f.Matcher(s.Log)
	if err := matcher.Search(ctx, from, to); err != nil {
		return nil, err
	}
	var found []protocol.Seq
	for from <= to && ctx.Err() == nil {
		s.Read(func(state *session.State) {
			for end := min(from+Chunk-1, to); from <= end; from++ {
				if matcher.Frame(state, from) {
					found = append(found, from)
				}
			}
		})
	}
	return found, ctx.Err()
}

// Matcher judges many frames of one log. It finds their free text in bulk, and
// keeps a bit a frame for each such term. It serves one goroutine at a time.
type Matcher struct {
	filter  *Filter
	log     *recordings.Log
	hits    [][]uint64
	subject subject
}

// Matcher returns a matcher that has searched nothing yet.
func (f *Filter) Matcher(log *recordings.Log) *Matcher {
	m := &Matcher{filter: f, log: log}
	if f != nil {
		m.hits = make([][]uint64, len(f.texts))
	}
	m.subject.holds = func(text int, seq protocol.Seq) bool {
		bits := m.hits[text]
		return int(seq/64) < len(bits) && bits[seq/64]&(1<<(seq%64)) != 0
	}
	return m
}

// SetNow gives the time by which running calls are measured, in place of that of the last frame.
func (m *Matcher) SetNow(now time.Time) { m.subject.now = now }

// NextLimit returns the next duration in the filter that a running call has yet to pass, or 0 if there is none.
func (m *Matcher) NextLimit(state *session.State, call *session.Call) (next time.Duration) {
	if m.filter == nil || !running(call) {
		return 0
	}
	m.subject.state = state
	for _, limit := range m.filter.slow {
		if limit >= m.subject.age(call) && (next == 0 || limit < next) {
			next = limit
		}
	}
	return next
}

// Search readies a range of frames to be judged. It reads the log but not the state.
func (m *Matcher) Search(ctx context.Context, from, to protocol.Seq) error {
	for text, bits := range m.hits {
		found, err := m.log.Search(ctx, m.filter.texts[text], from, to)
		if err != nil {
			return err
		}
		bits = append(bits, make([]uint64, max(int(to/64)+1-len(bits), 0))...)
		for _, seq := range found {
			bits[seq/64] |= 1 << (seq % 64)
		}
		m.hits[text] = bits
	}
	return nil
}

// Frame judges a frame that has been searched. The state must be locked.
func (m *Matcher) Frame(state *session.State, seq protocol.Seq) bool {
	return m.judge(state, seq, 0, 0)
}

// Call judges a call as a whole: each term may hold of its request, reply or outcome.
func (m *Matcher) Call(state *session.State, call *session.Call) bool {
	return m.judge(state, call.Request, call.Reply, call.Outcome)
}

// Lines judges the lines of a stack trace as a whole: each term may hold of any of them.
func (m *Matcher) Lines(state *session.State, lines []protocol.Seq) bool {
	if m.filter == nil {
		return true
	}
	s := &m.subject
	s.state, s.entry, s.frames = state, state.Entry(lines[0]), append(s.frames[:0], lines...)
	return m.filter.root(s)
}

func (m *Matcher) judge(state *session.State, own, reply, outcome protocol.Seq) bool {
	if m.filter == nil {
		return true
	}
	s := &m.subject
	s.state, s.entry, s.frames = state, state.Entry(own), append(s.frames[:0], own)
	if reply != 0 {
		s.frames = append(s.frames, reply)
	}
	if outcome != 0 && outcome != reply {
		s.frames = append(s.frames, outcome)
	}
	return m.filter.root(s)
}
