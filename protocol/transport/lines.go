package transport

import (
	"bytes"
	"sync"
	"time"

	"mcploupe/protocol"
)

// Lines splits what is written to it at line feeds, and keeps every other byte.
type Lines struct {
	emit func(Payload)
	line Gatherer
}

// NewLines returns a splitter that calls emit from Write and Close.
func NewLines(emit func(Payload)) *Lines { return &Lines{emit: emit} }

// Write emits each line that data completes. It never fails.
func (l *Lines) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		var piece []byte
		var ended bool
		piece, rest, ended = bytes.Cut(rest, []byte{'\n'})
		_, _ = l.line.Write(piece)
		if ended {
			l.emit(l.line.Take())
		}
	}
	return len(data), nil
}

// Close emits a last line that has no line feed.
func (l *Lines) Close() error {
	if l.line.Len() > 0 {
		l.emit(l.line.Take())
	}
	return nil
}

const (
	// A whole message on stdout is taken without its line feed after firstFeedWait,
	// or after nextFeedWait from a server that has left one out before.
	firstFeedWait = 500 * time.Millisecond
	nextFeedWait  = 20 * time.Millisecond
)

// stdoutLines turns what is written to it into Wire frames. Unlike Lines, it does not wait for ever for the line feed after a message.
type stdoutLines struct {
	mu    sync.Mutex
	sink  Sink
	lines Lines
	timer *time.Timer
	wait  time.Duration
	taken bool // the current line has been emitted without its end
}

func newStdoutLines(sink Sink) *stdoutLines {
	s := &stdoutLines{sink: sink, wait: firstFeedWait}
	s.lines.emit = func(line Payload) { sink(line.Frame(protocol.Server, protocol.Wire)) }
	s.timer = time.AfterFunc(time.Hour, s.takeUnterminated)
	s.timer.Stop()
	return s
}

// Write emits each line that data completes. It never fails.
func (s *stdoutLines) Write(data []byte) (int, error) {
	s.timer.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := data
	if s.taken {
		rest, s.taken = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte{'\r'}), []byte{'\n'}), false
	}
	_, _ = s.lines.Write(rest)
	if s.lines.line.Len() > 0 && bytes.ContainsRune(rest[max(len(rest)-closingReach, 0):], '}') {
		s.timer.Reset(s.wait)
	}
	return len(data), nil
}

// closingReach is how near to the end of a write a message's closing brace must be.
const closingReach = 8

func (s *stdoutLines) takeUnterminated() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if event, whole := UnterminatedMessage(s.lines.line.Peek()); whole {
		s.sink(protocol.EventFrame(protocol.Server, event))
		s.taken, s.wait = true, nextFeedWait
		_ = s.lines.Close()
	}
}

// Close emits a last line that has no line feed.
func (s *stdoutLines) Close() error {
	s.timer.Stop()
	s.takeUnterminated()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lines.Close()
}

// UnterminatedMessage reports whether an unfinished line ends in a whole message, even a garbled one, and returns the event that goes before it.
func UnterminatedMessage(line []byte) (event protocol.Unterminated, whole bool) {
	for start := bytes.IndexByte(line, '{'); start >= 0; start = bytes.IndexByte(line, '{') {
		var outline protocol.Outline
		line = outline.Read(line[start:])
		whole, event.Replies = outline.Closed && outline.Declared, protocol.When(outline.IsReply(), outline.ID)
	}
	return event, whole
}

const (
	// An unfinished line of stderr is shown after partialQuiet without more of it,
	// or after partialAge if it keeps growing, as a progress bar does.
	partialQuiet = 250 * time.Millisecond
	partialAge   = 2 * time.Second
	// partialSize is how long it may grow meanwhile.
	partialSize = 8 << 20
)

// StderrLines turns what is written to it into Stderr frames. Unlike Lines, it
// does not wait for ever for the end of a line, which may be a prompt.
type StderrLines struct {
	mu    sync.Mutex
	lines Lines
	timer *time.Timer
	began time.Time // of the unfinished line
	shown bool      // the current line has been emitted without its end
}

// NewStderrLines returns a splitter that feeds sink.
func NewStderrLines(sink Sink) *StderrLines {
	s := &StderrLines{}
	s.lines.emit = func(line Payload) {
		s.began = time.Time{}
		if line.Oversize != nil {
			line.Oversize.Replies = nil
		}
		sink(line.Frame(protocol.Server, protocol.Stderr))
	}
	return s
}

// Write emits each line that data completes. It never fails.
func (s *StderrLines) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := data
	if s.shown {
		rest, s.shown = bytes.TrimPrefix(rest, []byte{'\n'}), false
	}
	_, _ = s.lines.Write(rest)
	s.stopTimer()
	if s.lines.line.Len() >= partialSize {
		s.shown = true
		_ = s.lines.Close()
	}
	if s.lines.line.Len() > 0 {
		if s.began.IsZero() {
			s.began = time.Now()
		}
		s.timer = time.AfterFunc(min(partialQuiet, partialAge-time.Since(s.began)), func() { _ = s.Close() })
	}
	return len(data), nil
}

// Close emits an unfinished line. Writing may go on afterwards.
func (s *StderrLines) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopTimer()
	s.shown = s.shown || s.lines.line.Len() > 0
	return s.lines.Close()
}

func (s *StderrLines) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
	}
}
