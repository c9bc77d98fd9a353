package recordings

import (
	"sort"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// flags say how to get a frame back from its line.
type flags uint8

const (
	// irregular lines are read member by member.
	irregular flags = 1 << iota
	// opaque lines do not show the frame's text, so a search must decode them.
	opaque
	// masked lines hold placeholders, for which the index has the originals.
	masked
	// retimed frames have a later time than their line says.
	retimed
	// held frames are kept in memory, whatever their line says.
	held
)

// entry is a line's offset and its flags.
type entry uint64

func newEntry(offset int64, form flags) entry { return entry(offset)<<8 | entry(form) }
func (e entry) offset() int64                 { return int64(e >> 8) }
func (e entry) flags() flags                  { return flags(e & 0xFF) }

// pageSize is the number of entries in a page. Pages spare a growing index from being copied.
const pageSize = 4096

// index finds each frame's line, at eight bytes a frame. Entries never change once added.
type index struct {
	mu      sync.RWMutex
	pages   [][]entry
	length  protocol.Seq
	end     int64 // of the last line
	retimed []retiming
	held    map[protocol.Seq]protocol.Frame
	cuts    map[protocol.Seq]secrets.Cuts
}

type retiming struct {
	seq   protocol.Seq
	nanos int32
	unix  int64
}

// add enters the next frame, whose line lies between two offsets.
func (x *index) add(frame *protocol.Frame, start, end int64, form flags) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.length%pageSize == 0 {
		x.pages = append(x.pages, make([]entry, 0, pageSize))
	}
	last := &x.pages[len(x.pages)-1]
	*last = append(*last, newEntry(start, form))
	x.length++
	x.end = end
	frame.Seq = x.length
	if form&held != 0 {
		if x.held == nil {
			x.held = map[protocol.Seq]protocol.Frame{}
		}
		x.held[frame.Seq] = *frame
	} else if form&retimed != 0 {
		x.retimed = append(x.retimed, retiming{frame.Seq, int32(frame.Time.Nanosecond()), frame.Time.Unix()})
	}
}

// keepCuts holds on to what was masked in the frame that is added next.
func (x *index) keepCuts(cuts secrets.Cuts) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.cuts == nil {
		x.cuts = map[protocol.Seq]secrets.Cuts{}
	}
	x.cuts[x.length+1] = cuts
}

func (x *index) cutsOf(seq protocol.Seq) secrets.Cuts {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.cuts[seq]
}

func (x *index) len() protocol.Seq {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.length
}

// run is a stretch of frames whose lines are read together.
type run struct {
	first   protocol.Seq
	entries []entry
	end     int64
}

func (r run) start() int64       { return r.entries[0].offset() }
func (r run) next() protocol.Seq { return r.first + protocol.Seq(len(r.entries)) }

// endOf returns the offset before which the line of entries[i] ends.
func (r run) endOf(i int) int64 {
	if i+1 < len(r.entries) {
		return r.entries[i+1].offset()
	}
	return r.end
}

// run returns the frames from first to at most last that start within size bytes.
func (x *index) run(first, last protocol.Seq, size int64) run {
	x.mu.RLock()
	defer x.mu.RUnlock()
	entries := x.pages[(first-1)/pageSize][(first-1)%pageSize:]
	entries = entries[:min(len(entries), int(last-first)+1)]
	limit := entries[0].offset() + size
	fitting := sort.Search(len(entries), func(i int) bool { return entries[i].offset() > limit })
	if entries[0].flags()&held != 0 {
		fitting = 1
	}
	r := run{first: first, entries: entries[:fitting], end: x.end}
	if next := r.next() - 1; next < x.length {
		r.end = x.pages[next/pageSize][next%pageSize].offset()
	}
	// A held frame stands for damaged lines of any size, so a run ends there and does not read them.
	if tail := r.entries[fitting-1]; tail.flags()&held != 0 {
		r.end = tail.offset()
	}
	return r
}

func (x *index) heldFrame(seq protocol.Seq) protocol.Frame {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.held[seq]
}

func (x *index) timeOf(seq protocol.Seq) time.Time {
	x.mu.RLock()
	defer x.mu.RUnlock()
	r := x.retimed[sort.Search(len(x.retimed), func(i int) bool { return x.retimed[i].seq >= seq })]
	return time.Unix(r.unix, int64(r.nanos))
}

// firstFrom returns the first frame whose line starts at or after an offset.
func (x *index) firstFrom(offset int64) protocol.Seq {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return 1 + protocol.Seq(sort.Search(int(x.length), func(i int) bool {
		return x.pages[i/pageSize][i%pageSize].offset() >= offset
	}))
}
