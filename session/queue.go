package session

import (
	"sync"
	"time"

	"mcploupe/protocol"
)

// A sender waits while this much is queued. One frame always fits, whatever its size.
const (
	maxQueuedFrames = 4096
	maxQueuedBytes  = 32 << 20
)

// frameSpacing leaves a time free before each frame, for a notice of the fold's own.
const frameSpacing = 2 * time.Nanosecond

type queued struct {
	frame protocol.Frame
	then  Observer
}

// queue puts frames in their one order, and hands them to the fold in batches.
type queue struct {
	mu sync.Mutex
	// filled wakes the fold; emptied wakes senders and those who wait for it.
	filled, emptied sync.Cond

	frames   []queued
	bytes    int
	closed   bool
	lastTime time.Time
	// pushed and done count the frames that have been queued and finished with.
	pushed, done uint64
}

func newQueue() *queue {
	q := &queue{}
	q.filled.L, q.emptied.L = &q.mu, &q.mu
	return q
}

func (q *queue) push(next queued) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.closed && (len(q.frames) >= maxQueuedFrames || q.bytes >= maxQueuedBytes) {
		q.emptied.Wait()
	}
	if q.closed {
		return false
	}
	now := time.Now().Round(0)
	if earliest := q.lastTime.Add(frameSpacing); now.Before(earliest) {
		now = earliest
	}
	q.pushed++
	q.lastTime, next.frame.Time = now, now
	q.frames = append(q.frames, next)
	q.bytes += len(next.frame.Data)
	q.filled.Signal()
	return true
}

// swap takes back a finished batch and waits for the next. It returns nil once the queue is closed and empty.
func (q *queue) swap(finished []queued) []queued {
	count := uint64(len(finished))
	clear(finished)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.done += count
	q.emptied.Broadcast()
	for len(q.frames) == 0 {
		if q.closed {
			return nil
		}
		q.filled.Wait()
	}
	batch := q.frames
	q.frames, q.bytes = finished[:0], 0
	q.emptied.Broadcast()
	return batch
}

func (q *queue) wait() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for target := q.pushed; q.done < target; {
		q.emptied.Wait()
	}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.filled.Signal()
	q.emptied.Broadcast()
}
