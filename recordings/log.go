// Package recordings is the file that a session is logged to: writing, indexing,
// following and searching it. docs/recordings.md defines the format.
package recordings

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcploupe/protocol"
)

// runSize is how much of the file is read at a time: enough to spread the cost of
// a system call, and little enough to stay in the processor's cache.
const runSize = 256 << 10

// Log is a sequence of frames whose bodies stay on disk. It comes from Create, to
// be appended to, or from Open, to be read. Len, Frame, Scan, Search, Status and
// Progress may be called from any goroutine at any time.
type Log struct {
	index  index
	store  store
	writer writer
	// source is set for an opened file.
	source *source

	statusMu sync.Mutex
	status   Status
}

// Status says where a log is kept.
type Status struct {
	// Path is the recording's file. It is empty if there is none.
	Path string
	// Err says why frames do not reach the file, or stopped reaching it. The log still has them.
	Err error
	// InMemory means that not even a temporary file can be written, so old frames will be discarded.
	InMemory bool
	// Imported names the format that an opened file is converted from, and is empty for our own.
	Imported string
	// Label is the name that the session was recorded under.
	Label string
	// Pruned says what the latest pruning deleted from the folder, or will delete next. It is empty if nothing.
	Pruned string
}

// Status reports where the log is kept now.
func (l *Log) Status() Status {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	return l.status
}

func (l *Log) setStatus(change func(*Status)) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	change(&l.status)
}

// Len returns the number of frames, which is also the last one's Seq.
func (l *Log) Len() protocol.Seq { return l.index.len() }

// Size returns how many bytes the appended frames take. Only the goroutine that appends may ask.
func (l *Log) Size() int64 { return l.store.end() }

// Frame returns one frame with its exact bytes, which the caller may keep. In a
// log from Create, what was masked is put back where it was taken from, except in the events of connecting.
func (l *Log) Frame(seq protocol.Seq) (protocol.Frame, error) {
	if seq == 0 || seq > l.Len() {
		return protocol.Frame{}, fmt.Errorf("the log has no frame %d", seq)
	}
	c := cursor{log: l}
	if err := c.load(l.index.run(seq, seq, 0)); err != nil {
		return protocol.Frame{}, err
	}
	return c.frame(0)
}

// Scan calls each with the frames from one Seq to another, inclusive, until it
// returns false. A frame's Data is valid only during the call. The range is cut
// to the frames that the log has.
func (l *Log) Scan(ctx context.Context, from, to protocol.Seq, each func(protocol.Frame) bool) error {
	c := cursor{log: l}
	for from, to = l.clamp(from, to); from <= to; from = c.next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.load(l.index.run(from, to, runSize)); err != nil {
			return err
		}
		for i := range c.entries {
			frame, err := c.frame(i)
			if err != nil || !each(frame) {
				return err
			}
		}
	}
	return nil
}

func (l *Log) clamp(from, to protocol.Seq) (protocol.Seq, protocol.Seq) {
	return max(from, l.index.firstFrom(l.store.start())), min(to, l.Len())
}

// Close writes what is buffered and releases the files. Frames cannot be read afterwards.
func (l *Log) Close() error {
	err := l.closeWriter()
	if l.source != nil {
		err = errors.Join(err, l.source.close())
	}
	return err
}

// cursor holds the lines of one run, and reuses its memory for the next.
type cursor struct {
	run
	log     *Log
	lines   []byte
	decoder lineDecoder
}

func (c *cursor) load(r run) error {
	size := int(r.end - r.start())
	c.run, c.lines = r, slices.Grow(c.lines[:0], size)[:size]
	return c.log.store.read(c.lines, r.start())
}

// frame decodes the run's i-th frame. Its Data lasts until the next call.
func (c *cursor) frame(i int) (protocol.Frame, error) {
	seq, form := c.first+protocol.Seq(i), c.entries[i].flags()
	if form&held != 0 {
		return c.log.index.heldFrame(seq), nil
	}
	line := c.lines[c.entries[i].offset()-c.start() : c.endOf(i)-c.start()]
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line = line[:end]
	}
	c.decoder.reset()
	frame, err := c.decoder.decode(line, form)
	frame.Seq = seq
	if form&retimed != 0 {
		frame.Time = c.log.index.timeOf(seq)
	}
	if form&masked != 0 {
		// Masking may have made JSON of what was not.
		frame.Data, frame.Valid = c.log.index.cutsOf(seq).Restore(frame.Data), false
	}
	return frame, err
}
