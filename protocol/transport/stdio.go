package transport

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcploupe/protocol"
)

const (
	// maxBacklog bounds what waits for a server that does not read its stdin.
	maxBacklog = 2 * protocol.MaxMessageSize
	// queuedCost is what a waiting message takes beyond its own bytes.
	queuedCost = 256
	// exitGrace is how long a closed pipe may come before the exit that explains it.
	exitGrace = time.Second
)

// Stdio starts a server as a child process, and talks to it a message per line.
type Stdio struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string
	// Env holds KEY=VALUE pairs that are set over the base environment.
	Env []string
	// Unset names variables that are left out of the base environment.
	Unset []string
	// CleanEnv makes that base the few variables that the strictest hosts pass on, not all of ours.
	CleanEnv bool
	// Dir is the working directory; ours if empty.
	Dir string
}

// Dial starts the server. The process outlives ctx, until it exits or is closed.
func (s Stdio) Dial(_ context.Context, sink Sink) (Conn, error) {
	process, start, err := s.Launch()
	sink(protocol.EventFrame(protocol.Client, start))
	if err != nil {
		sink(protocol.EventFrame(protocol.Server, FailedExit(err)))
		return nil, err
	}
	c := &stdioConn{process: process, done: make(chan struct{})}
	go c.run(sink)
	return c, nil
}

type stdioConn struct {
	process *Process
	done    chan struct{}

	mu      sync.Mutex
	line    []byte // reused for messages that are written at once
	queue   []queued
	backlog int
	flushed chan struct{} // set while the queue is being written, and closed after
	ending  bool
	asked   bool
	mute    bool // the server closed its stdout and ran on
}

type queued struct {
	data   []byte
	result chan<- error
}

// watchedLines reports the end of its input.
type watchedLines struct {
	*stdoutLines
	ended func()
}

func (w watchedLines) Close() error {
	defer w.ended()
	return w.stdoutLines.Close()
}

func (c *stdioConn) run(sink Sink) {
	exit := c.process.Run(watchedLines{newStdoutLines(sink), c.stdoutEnded}, NewStderrLines(sink))
	c.mu.Lock()
	c.ending, exit.Asked = true, c.asked
	if c.mute {
		exit.Error = "the server closed its stdout but kept running"
		exit.Hint = "A stdio server must answer on its stdout. If this one listens for HTTP, give its URL instead."
	}
	c.mu.Unlock()
	sink(protocol.EventFrame(protocol.Server, exit))
	close(c.done)
}

// stdoutEnded gives up on a server that can no longer answer.
func (c *stdioConn) stdoutEnded() {
	if closedWithin(c.process.exited, exitGrace) {
		return
	}
	c.mu.Lock()
	mute := !c.ending
	c.ending, c.mute = true, mute
	c.mu.Unlock()
	if mute {
		c.process.Stop()
	}
}

func (c *stdioConn) NextExchange() uint32  { return 0 }
func (c *stdioConn) Done() <-chan struct{} { return c.done }

// Unread reports whether the server is known not to have read all that was sent.
func (c *stdioConn) Unread() bool { return unreadBytes(c.process.Stdin) > 0 }

// Send writes on the caller's goroutine while the pipe has room, and queues the rest.
func (c *stdioConn) Send(_ context.Context, message Outgoing) <-chan error {
	result := make(chan error, 1)
	data := message.Data
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ending:
		result <- ErrClosed
		return result
	case c.backlog+len(data) > maxBacklog:
		result <- fmt.Errorf("the server is not reading its stdin, and %d MiB are waiting", c.backlog>>20)
		return result
	case c.flushed == nil && len(data) < readSize:
		c.line = append(append(c.line[:0], data...), '\n')
		written := writeNow(c.process.Stdin, c.line)
		if written == len(c.line) {
			result <- nil
			return result
		}
		data = data[written:]
	}
	c.queue = append(c.queue, queued{data, result})
	c.backlog += len(data) + queuedCost
	if c.flushed == nil {
		c.flushed = make(chan struct{})
		go c.flush()
	}
	return result
}

func (c *stdioConn) flush() {
	var err error
	for {
		c.mu.Lock()
		batch := c.queue
		c.queue = nil
		if len(batch) == 0 {
			close(c.flushed)
			c.flushed = nil
			c.mu.Unlock()
			return
		}
		c.mu.Unlock()
		for _, message := range batch {
			if err == nil {
				err = c.write(message.data)
			}
			c.mu.Lock()
			c.backlog -= len(message.data) + queuedCost
			c.mu.Unlock()
			message.result <- err
		}
	}
}

func (c *stdioConn) write(data []byte) error {
	_, err := c.process.Stdin.Write(data)
	if err == nil {
		_, err = c.process.Stdin.Write([]byte{'\n'})
	}
	if err == nil {
		return nil
	}
	// A broken pipe is nearly always an exit, which the log should show first.
	if closedWithin(c.process.exited, exitGrace) {
		<-c.done
		return ErrClosed
	}
	return &Failure{Reason: "the server's stdin is closed", Hint: "A stdio server must keep reading its stdin."}
}

func (c *stdioConn) Close() error {
	c.mu.Lock()
	first, flushed := !c.ending, c.flushed
	c.ending = true
	select {
	case <-c.process.exited:
	default:
		c.asked = c.asked || first
	}
	c.mu.Unlock()
	if first {
		if flushed != nil {
			closedWithin(flushed, leftoverGrace)
		}
		c.process.Stop()
	}
	<-c.done
	return nil
}
