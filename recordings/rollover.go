package recordings

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"mcploupe/protocol"
)

// sequel is the file in which a recording goes on.
type sequel struct {
	name string
	// from is the time before which its frames are copies of earlier ones.
	from time.Time
}

// noteSequel looks for the notice with which a recorder leaves a file.
func (s *source) noteSequel(frame protocol.Frame) {
	if frame.Channel != protocol.Meta || !s.following.Load() || !bytes.Contains(frame.Data, []byte(`"next":`)) {
		return
	}
	if notice, ok := frame.Event().(protocol.Notice); ok && notice.Next != "" {
		s.next = sequel{filepath.Base(notice.Next), frame.Time}
	}
}

// moveOn goes on in the sequel, if the file has named one, and reports whether it did.
func (l *Log) moveOn(watcher *watcher) (bool, error) {
	s := l.source
	s.mu.Lock()
	defer s.mu.Unlock()
	next, old := s.next, s.file()
	if s.next = (sequel{}); next.name == "" || !next.from.After(s.copiedBefore) {
		return false, nil
	}
	path := filepath.Join(filepath.Dir(old.Name()), next.name)
	if err := watcher.Add(path); err != nil {
		return false, fmt.Errorf("cannot go on in %s: %w", path, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	// A file that has been pruned is no longer watched anyway.
	_ = watcher.Remove(old.Name())
	s.earlier = append(s.earlier, old)
	s.current.Store(file)
	s.base += s.offset
	s.offset, s.line, s.copiedBefore = 0, 0, next.from
	l.store.goOnIn(file, s.base)
	l.setStatus(func(status *Status) { status.Path = path })
	return true, nil
}

// goOnIn ends an opened file's part of the stream at an offset, from which on it is another file.
func (s *store) goOnIn(file *os.File, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := &s.extents[len(s.extents)-1]
	last.size = offset - last.start
	s.extents = append(s.extents, extent{start: offset, size: math.MaxInt64 - offset, file: file})
}
