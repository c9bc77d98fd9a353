package tap

import (
	"sync"
	"time"

	"mcploupe/protocol"
)

const (
	// maxQueued bounds the memory of the frames that wait or are being written. One frame always fits, whatever its size.
	maxQueued = 16 << 20
	// frameCost is what a waiting frame takes beyond its own bytes.
	frameCost = 128
	// maxStall is how long the host may wait on a writer that makes no room, before frames are skipped instead.
	// A frame that overfills the queue takes longer to write, and earns a second for each stallBytes, up to longestStall.
	maxStall     = time.Second
	stallBytes   = 2 << 20
	longestStall = 15 * time.Second
	// Frames gather for this long, or to this size, so that a message costs no wake-up
	// of the writer, and has been delivered before the writer competes for a processor.
	gatherTime = 10 * time.Millisecond
	gatherSize = 8 << 20
)

type queued struct {
	protocol.Frame
	// pooled means that nothing else refers to Data, which can be used again once it is written.
	pooled bool
}

func (q queued) cost() int { return cap(q.Data) + frameCost }

// queue puts frames in their one order, and hands them to the writer in batches.
type queue struct {
	// begun wakes the writer for a batch's first frame, and due when the batch should not gather any longer.
	begun, due chan struct{}

	mu     sync.Mutex
	frames []queued
	// size is that of the frames, and held adds those of the batch that the writer has yet to finish.
	size, held int
	// skipped counts the frames for which there was no room since the last gap, and reported those before it.
	skipped, reported int
	// room is closed when the writer has made some. It is nil unless someone waits for that.
	room   chan struct{}
	last   time.Time
	closed bool
}

func newQueue() *queue { return &queue{begun: make(chan struct{}, 1), due: make(chan struct{}, 1)} }

func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// push gives a frame its place and time. A vital one is never skipped.
func (q *queue) push(next queued, vital bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held >= maxQueued && !vital && !q.awaitRoom() {
		q.skipped++
		return
	}
	if !q.closed {
		q.noteGap()
		q.add(next)
	}
}

// awaitRoom stalls only once for a writer that is stuck.
func (q *queue) awaitRoom() bool {
	if q.skipped > 0 {
		return false
	}
	if q.room == nil {
		q.room = make(chan struct{})
	}
	room, patience := q.room, min(maxStall+time.Duration((q.held-maxQueued)/stallBytes)*time.Second, longestStall)
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-room:
		return true
	case <-time.After(patience):
		return false
	}
}

func (q *queue) noteGap() {
	if q.skipped > 0 {
		q.add(queued{Frame: protocol.EventFrame(protocol.Client, protocol.Gap{Frames: q.skipped, Reason: "they came faster than they could be recorded"})})
		q.skipped, q.reported = 0, q.reported+q.skipped
	}
}

func (q *queue) add(next queued) {
	now := time.Now().Round(0)
	if !now.After(q.last) {
		now = q.last.Add(time.Nanosecond)
	}
	q.last, next.Time = now, now
	q.frames = append(q.frames, next)
	if len(q.frames) == 1 {
		notify(q.begun)
	}
	before := q.size
	q.size, q.held = q.size+next.cost(), q.held+next.cost()
	if before < gatherSize && q.size >= gatherSize {
		notify(q.due)
	}
}

// release takes note that the writer has finished with a frame.
func (q *queue) release(finished queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held -= finished.cost()
	if q.room != nil && q.held < maxQueued {
		close(q.room)
		q.room = nil
	}
}

// swap takes back a finished batch and waits for the next. last means that the queue is closed.
func (q *queue) swap(finished []queued) (batch []queued, last bool) {
	clear(finished)
	<-q.begun
	select {
	case <-q.due:
	case <-time.After(gatherTime):
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.noteGap()
	batch, q.frames, q.size = q.frames, finished[:0], 0
	return batch, q.closed
}

func (q *queue) skippedInAll() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reported + q.skipped
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	notify(q.begun)
	notify(q.due)
}

// smallestBuffer is what a message that spans several reads starts with.
const smallestBuffer = 128 << 10

// buffers are those of large messages, which the relays and the writer reuse.
var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, smallestBuffer)) }}

func takeBuffer() []byte { return *buffers.Get().(*[]byte) }

func giveBuffer(buffer []byte) {
	if cap(buffer) >= smallestBuffer && cap(buffer) <= gatherSize {
		buffers.Put(new(buffer))
	}
}
