package session

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// Session is a log and the state that is folded from it. A live session is fed
// by Append; an opened one by Fold.
type Session struct {
	Log *recordings.Log

	linter    Linter
	observers atomic.Pointer[[]*Observer]
	changed   chan struct{}
	// queue and flood are nil in an opened session.
	queue   *queue
	drained chan struct{}
	flood   *flood
	leftOut atomic.Int64
	// pruning ends once the log's report on pruning, if any, is queued.
	pruning sync.WaitGroup

	// Only the fold writes, so it reads without the lock.
	mu     sync.RWMutex
	state  *State
	update Update
}

// Observer is told of each update in order, on the fold's goroutine, where it may
// read the state. It must be quick, and must not call Append, Sync or Close.
type Observer func(*Update)

// New starts a live session that is recorded in log. linter may be nil.
func New(log *recordings.Log, linter Linter) *Session {
	return NewWithin(log, linter, DefaultFloodLimit)
}

// NewWithin is New with a limit on the bytes of stderr, notifications and stray output that are kept.
func NewWithin(log *recordings.Log, linter Linter, floodLimit int64) *Session {
	s := Open(log, linter)
	s.queue, s.drained, s.flood = newQueue(), make(chan struct{}), newFlood(floodLimit)
	go s.drain()
	s.pruning.Go(s.notePruning)
	return s
}

// notePruning logs which old recordings were pruned to make room for this one.
func (s *Session) notePruning() {
	s.Log.AwaitPruning()
	if report := s.Log.Status().Pruned; report != "" {
		s.Remark(protocol.Notice{Text: report})
	}
}

// Remark appends a notice to the latest connection, or to the one about to be made.
func (s *Session) Remark(notice protocol.Notice) {
	frame := protocol.EventFrame(protocol.Client, notice)
	s.Read(func(state *State) { frame.Conn = uint32(max(len(state.Connections), 1)) })
	s.Append(frame)
}

// Open makes a session of an opened recording, whose state is empty until Fold is called.
func Open(log *recordings.Log, linter Linter) *Session {
	s := &Session{Log: log, linter: linter, changed: make(chan struct{}, 1), state: newState()}
	s.update.State = s.state
	s.observers.Store(new([]*Observer))
	return s
}

// Fold reads an opened recording to its end or, with follow, until ctx ends. The state can be read meanwhile.
func (s *Session) Fold(ctx context.Context, follow bool) error {
	defer s.announce()
	return s.Log.ReadMessages(ctx, follow, func(frame protocol.Frame, message *protocol.Message) { s.fold(frame, message, nil) })
}

// Linter returns what judges the session, or nil. Only the fold's goroutine may use it while frames may come.
func (s *Session) Linter() Linter { return s.linter }

// Live reports whether frames are appended here, as opposed to read from a file.
func (s *Session) Live() bool { return s.queue != nil }

// Read calls read with the state locked against change. Calls must not nest.
func (s *Session) Read(read func(*State)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	read(s.state)
}

// State returns the state for a reader that holds on to it, and touches it only within Read.
func (s *Session) State() *State { return s.state }

// Changed yields once after any number of changes. It serves one receiver.
func (s *Session) Changed() <-chan struct{} { return s.changed }

// Observe adds an observer until stop is called.
func (s *Session) Observe(observer Observer) (stop func()) {
	s.changeObservers(func(all []*Observer) []*Observer { return append(all, &observer) })
	return func() {
		s.changeObservers(func(all []*Observer) []*Observer {
			return slices.DeleteFunc(all, func(other *Observer) bool { return other == &observer })
		})
	}
}

func (s *Session) changeObservers(change func([]*Observer) []*Observer) {
	for {
		before := s.observers.Load()
		after := change(slices.Clone(*before))
		if s.observers.CompareAndSwap(before, &after) {
			return
		}
	}
}

// Append gives a frame its place and time in a live session's log, and owns its
// Data from then on. It waits while the queue is full. Once the session is closed it does nothing.
func (s *Session) Append(frame protocol.Frame) { s.queue.push(queued{frame: frame}) }

// AppendThen is Append with an observer for this one frame, which is told before the others.
// It reports false if the session is closed.
func (s *Session) AppendThen(frame protocol.Frame, then Observer) bool {
	return s.queue.push(queued{frame: frame, then: then})
}

// Sync waits until all that was appended before it has been folded and written.
func (s *Session) Sync() {
	if s.Live() {
		s.queue.wait()
	}
}

// Close folds what is queued and closes the log. Bodies cannot be loaded afterwards.
func (s *Session) Close() error {
	if s.Live() {
		s.pruning.Wait()
		s.queue.close()
		<-s.drained
	}
	return s.Log.Close()
}

func (s *Session) drain() {
	defer close(s.drained)
	var batch []queued
	for {
		batch = s.queue.swap(batch)
		if batch == nil {
			s.closeGap(true)
			return
		}
		for _, next := range batch {
			s.admit(next)
		}
		s.Log.Flush()
		s.announce()
	}
}

// record gives a frame the next place in a live log, and folds it.
func (s *Session) record(frame protocol.Frame, message *protocol.Message, then Observer) {
	frame.Seq = s.state.Last() + 1
	s.Log.Append(frame)
	s.fold(frame, message, then)
}

func (s *Session) fold(frame protocol.Frame, message *protocol.Message, then Observer) {
	s.change(func(u *Update) { u.begin(frame, message) })
	s.publish(then)
	if message.Type == protocol.Batch {
		for _, member := range message.Raw.Items() {
			s.change(func(u *Update) { u.foldBatchMember(member) })
			s.publish(then)
		}
	}
	s.announce()
}

// change runs a step of the fold with the state locked. Like tell, it survives a panic.
func (s *Session) change(step func(*Update)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.update.recoverFault()
	step(&s.update)
}

func (s *Session) tell(observer Observer) {
	defer s.update.recoverFault()
	observer(&s.update)
}

// publish has the update judged, and tells the observers.
func (s *Session) publish(then Observer) {
	if s.linter != nil {
		s.tell(s.linter.Check)
	}
	judged := s.attachFindings(0)
	if then != nil {
		s.tell(then)
	}
	for _, observer := range *s.observers.Load() {
		s.tell(*observer)
	}
	s.attachFindings(judged)
}

// attachFindings puts the update's findings in the state, except those attached already, and returns their total.
func (s *Session) attachFindings(attached int) int {
	findings := s.update.findings
	if len(findings) > attached {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, finding := range findings[attached:] {
			s.state.attach(finding)
		}
	}
	return len(findings)
}

func (s *Session) announce() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
