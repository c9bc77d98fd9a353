package recordings

import (
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"sync"
)

// ErrDiscarded is returned for a frame that a live log no longer has: it was in
// bounded memory, or in a file from before the last but one rollover.
var ErrDiscarded = errors.New("this frame is no longer kept")

var errChanged = errors.New("the recording has been changed since it was opened: open it again")

// memoryLimit bounds a log for which no file at all can be written.
const memoryLimit = 128 << 20

// store is a log's lines as one stream of bytes, wherever they lie. One
// goroutine adds to it, and any may read.
type store struct {
	mu      sync.RWMutex
	extents []extent
	// pending follows the extents, and is yet to be written.
	pending  []byte
	settled  int64 // where pending starts
	inMemory int64
}

// extent is a stretch of the stream, in a file or else in memory.
type extent struct {
	start, size int64
	file        *os.File
	fileOffset  int64
	data        []byte
}

// buffer adds bytes to pending, and returns its size.
func (s *store) buffer(parts ...[]byte) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, part := range parts {
		s.pending = append(s.pending, part...)
	}
	return len(s.pending)
}

// end is the stream's size. Only the adding goroutine may ask.
func (s *store) end() int64 { return s.settled + int64(len(s.pending)) }

// commit records where pending, and any bytes after it, have been put.
func (s *store) commit(e extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.start, s.settled, s.pending = s.settled, s.settled+e.size, s.pending[:0]
	if n := len(s.extents); n > 0 {
		last := &s.extents[n-1]
		if e.file != nil && last.file == e.file && last.fileOffset+last.size == e.fileOffset {
			last.size += e.size
			return
		}
	}
	s.extents = append(s.extents, e)
	s.inMemory += int64(len(e.data))
	for s.inMemory > memoryLimit && len(s.extents) > 1 {
		s.dropOldest()
	}
}

// forget drops everything up to the end of a file.
func (s *store) forget(file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for slices.ContainsFunc(s.extents, func(e extent) bool { return e.file == file }) {
		s.dropOldest()
	}
}

func (s *store) dropOldest() {
	s.inMemory -= int64(len(s.extents[0].data))
	s.extents[0] = extent{}
	s.extents = s.extents[1:]
}

// start is the offset of the first byte that is still kept.
func (s *store) start() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.extents) == 0 {
		return s.settled
	}
	return s.extents[0].start
}

// read fills out from an offset in the stream.
func (s *store) read(out []byte, offset int64) error {
	for len(out) > 0 {
		s.mu.RLock()
		if offset >= s.settled {
			copy(out, s.pending[offset-s.settled:])
			s.mu.RUnlock()
			return nil
		}
		at := sort.Search(len(s.extents), func(i int) bool { return s.extents[i].start > offset }) - 1
		if at < 0 {
			s.mu.RUnlock()
			return ErrDiscarded
		}
		e := s.extents[at]
		s.mu.RUnlock()

		skip := offset - e.start
		part := out[:min(int64(len(out)), e.size-skip)]
		if e.file == nil {
			copy(part, e.data[skip:])
		} else if _, err := e.file.ReadAt(part, e.fileOffset+skip); errors.Is(err, io.EOF) {
			return errChanged
		} else if err != nil {
			return err
		}
		out, offset = out[len(part):], offset+int64(len(part))
	}
	return nil
}
