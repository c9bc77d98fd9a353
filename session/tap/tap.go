// Package tap sits between a host and its server, and records what passes.
// Forwarding comes first: nothing else that a tap does can stop or alter it,
// apart from a breakpoint that the user has set.
package tap

import (
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings"
	"mcploupe/session/breakpoints"
)

const (
	// rollAt is the size at which an automatic recording goes on in a new file.
	rollAt = 64 << 20
	// closeGrace is how long an ending tap waits for its disk: enough for a full queue on a busy machine.
	closeGrace = 15 * time.Second
	// hurriedGrace is that after a SIGTERM, which hosts follow with a SIGKILL in about two seconds.
	hurriedGrace = time.Second
	// gapGrace is how long it then waits for the gap to be written.
	gapGrace = 500 * time.Millisecond
	// retryAfter is how long a tap that could not write waits before it tries again.
	retryAfter = 5 * time.Second
)

// Options configure a Tap.
type Options struct {
	// Recording says where to record. It is called off the forwarding path, so it may read files.
	Recording func() recordings.Options
	// Folder is where live taps make themselves known. If it is empty, this one stays unknown.
	Folder string
	// Secrets are the recording's, and learn the credentials that pass in headers.
	Secrets *secrets.Set
	// Warn is told of trouble with recording. It may wait.
	Warn func(problem string)
}

// Tap records one server's sessions, and lets an inspector set breakpoints in them.
type Tap struct {
	options Options
	queue   *queue
	gate    *breakpoints.Gate
	control *controlServer
	written chan struct{}
	closing sync.Once
	// hurried is signalled when the host wants the tap gone.
	hurried chan struct{}
	// givingUp tells the writer to count the frames that are left, and write no more of them.
	givingUp atomic.Bool
}

func newTap(options Options, origin Origin) *Tap {
	t := &Tap{options: options, queue: newQueue(), gate: breakpoints.New(), written: make(chan struct{}), hurried: make(chan struct{}, 1)}
	t.control = newControlServer(t.gate, origin)
	go t.write()
	return t
}

func (t *Tap) log(frame protocol.Frame) { t.queue.push(queued{Frame: frame}, false) }

// mark logs a connection's start or end, without which the rest makes no sense.
func (t *Tap) mark(conn uint32, from protocol.Side, event protocol.Event) {
	frame := protocol.EventFrame(from, event)
	frame.Conn = conn
	t.queue.push(queued{Frame: frame}, true)
}

// close writes what is queued. If that takes too long it logs a gap instead, and says so.
func (t *Tap) close() {
	t.closing.Do(func() {
		t.queue.close()
		select {
		case <-t.written:
			return
		case <-time.After(closeGrace):
		case <-t.hurried:
			if t.writtenWithin(hurriedGrace) {
				return
			}
		}
		t.givingUp.Store(true)
		if !t.writtenWithin(gapGrace) {
			t.options.Warn("the end of the session is missing from the recording: writing it had stalled at exit")
		}
	})
}

func (t *Tap) writtenWithin(wait time.Duration) bool {
	select {
	case <-t.written:
		return true
	case <-time.After(wait):
		return false
	}
}

// writer takes frames to the file. When that fails it counts them, and later tries a new file.
type writer struct {
	*Tap
	recording recordings.Options
	// file is nil while nothing is being recorded.
	file     *recordings.Log
	preamble preamble
	failedAt time.Time
	lost     protocol.Gap
	// abandoned counts the frames that were given up at exit, and abandonedAt is the last one's time.
	abandoned   int
	abandonedAt time.Time
}

func (t *Tap) write() {
	defer close(t.written)
	w := &writer{Tap: t, recording: t.options.Recording()}
	w.recording.WriteOnly, w.recording.RollAt, w.recording.Carry = true, rollAt, w.preamble.frames
	w.open()
	w.publish()
	if err := t.control.open(t.options.Folder); err != nil && w.file != nil {
		t.options.Warn("the inspector will not find this tap by itself: " + err.Error())
	}
	defer t.control.close()
	var batch []queued
	for last := false; !last; {
		batch, last = t.queue.swap(batch)
		w.record(batch)
		w.publish()
	}
	if w.file == nil {
		return
	}
	if w.abandoned > 0 {
		gap := protocol.EventFrame(protocol.Client, protocol.Gap{Frames: w.abandoned, Reason: "the tap had to exit before it could write them"})
		gap.Time = w.abandonedAt
		w.file.Append(gap)
	}
	// Each batch has been flushed and checked.
	_ = w.file.Close()
	if missing := w.abandoned + t.queue.skippedInAll(); missing > 0 {
		t.options.Warn("the recording lacks " + text.Count(missing, "frame") + " that could not be written in time; a gap marks the place")
	}
}

func (w *writer) open() {
	if w.recording.Off {
		w.lost.Reason = "it was started with --no-record"
		return
	}
	w.file = recordings.Create(w.recording)
	w.check(0)
}

// check gives up on a file that has failed, with the frames that it may have taken along.
func (w *writer) check(frames int) {
	status := w.file.Status()
	if status.Err == nil && status.Path != "" {
		return
	}
	reason := "there is no folder to record in"
	if status.Err != nil {
		reason = status.Err.Error()
	}
	if w.failedAt.IsZero() {
		w.options.Warn("forwarding goes on, but is not recorded: " + reason)
	}
	// The error is the one in the status.
	_ = w.file.Close()
	w.file, w.failedAt, w.lost = nil, time.Now(), protocol.Gap{Frames: w.lost.Frames + frames, Reason: reason}
}

// resume begins a new file with the preamble, and the count of what is missing.
func (w *writer) resume(before time.Time) {
	w.open()
	if w.file == nil {
		return
	}
	for _, frame := range w.preamble.frames() {
		w.file.Append(frame)
	}
	if w.lost.Frames > 0 {
		gap := protocol.EventFrame(protocol.Client, w.lost)
		gap.Time = before.Add(-time.Nanosecond)
		w.file.Append(gap)
	}
	w.lost = protocol.Gap{}
}

func (w *writer) record(batch []queued) {
	if w.file == nil && len(batch) > 0 && time.Since(w.failedAt) >= retryAfter {
		w.resume(batch[0].Time)
	}
	for _, next := range batch {
		if w.givingUp.Load() {
			w.abandoned, w.abandonedAt = w.abandoned+1, next.Time
			continue
		}
		w.preamble.note(next.Frame)
		if w.file != nil {
			w.file.Append(next.Frame)
		}
		w.queue.release(next)
		if next.pooled {
			giveBuffer(next.Data)
		}
	}
	if w.file == nil {
		w.lost.Frames += len(batch)
		return
	}
	w.file.Flush()
	w.check(len(batch))
}

func (w *writer) publish() {
	info := Info{Name: w.recording.Name, Host: w.preamble.host, Server: w.preamble.server, Problem: w.lost.Reason}
	if w.file != nil {
		info.Recording = w.file.Status().Path
	}
	w.control.publish(info)
}
