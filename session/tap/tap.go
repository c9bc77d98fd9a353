// Package tap sits between a host and its server, and records what passes.
// Forwarding comes first: nothing else that a tap does can stop or alter it,
// apart from a breakpoint that the user has set.
package tap

import (
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session/breakpoints"
)

const (
	// rollAt is the size at which an automatic recording goes on in a new file.
	rollAt = 64 << 20
	// closeGrace is how long an ending tap waits for its disk: enough for a full queue on a busy machine.
	closeGrace = 15 * time.Second
	// retryAfter is how long a tap that could not write leaves the disk alone.
	retryAfter = 5 * time.Second
)

// Options configure a Tap.
type Options struct {
	// Recording says where to record. It is called off the forwarding path, so it may read files.
	Recording func() recordings.Options
	// Folder is where live taps make themselves known. If it is empty, this one stays unknown.
	Folder string
	// Secrets are the recording's, and learn the credentials that pass in headers.
	Secrets *recordings.Secrets
	// Warn is told of trouble with recording. It may wait.
	Warn func(problem string)
}

// Tap records one server's sessions, and lets an inspector set breakpoints in them.
type Tap struct {
	options Options
	queue   *queue
	gate    *breakpoints.Gate
	beacon  *beacon
	written chan struct{}
	closing sync.Once
}

func newTap(options Options, origin Origin) *Tap {
	t := &Tap{options: options, queue: newQueue(), gate: breakpoints.New(), written: make(chan struct{})}
	t.beacon = newBeacon(t.gate, origin)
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

// close writes what is queued, unless the disk hangs.
func (t *Tap) close() {
	t.closing.Do(func() {
		t.queue.close()
		select {
		case <-t.written:
		case <-time.After(closeGrace):
		}
	})
}

// writer takes frames to the file. When that fails it counts them, and later tries a new file.
type writer struct {
	*Tap
	recording recordings.Options
	// file is nil while nothing is being recorded.
	file     *recordings.Log
	outline  outline
	failedAt time.Time
	lost     protocol.Gap
}

func (t *Tap) write() {
	defer close(t.written)
	w := &writer{Tap: t, recording: t.options.Recording()}
	w.recording.WriteOnly, w.recording.RollAt, w.recording.Carry = true, rollAt, w.outline.frames
	w.open()
	w.publish()
	if err := t.beacon.open(t.options.Folder); err != nil && w.file != nil {
		t.options.Warn("the inspector will not find this tap by itself: " + err.Error())
	}
	defer t.beacon.close()
	var batch []queued
	for last := false; !last; {
		batch, last = t.queue.swap(batch)
		w.record(batch)
		w.publish()
	}
	if w.file != nil {
		// Each batch has been flushed and checked.
		_ = w.file.Close()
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

// resume begins a new file with the outline of what came before, and the count of what is missing.
func (w *writer) resume(before time.Time) {
	if w.open(); w.file == nil {
		return
	}
	for _, frame := range w.outline.frames() {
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
		w.outline.note(next.Frame)
		if w.file != nil {
			w.file.Append(next.Frame)
		}
		if next.lent {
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
	info := Info{Name: w.recording.Name, Host: w.outline.host, Server: w.outline.server, Problem: w.lost.Reason}
	if w.file != nil {
		info.Recording = w.file.Status().Path
	}
	w.beacon.publish(info)
}
