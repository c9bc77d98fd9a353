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

// nextFile is the file in which a recording goes on.
type nextFile struct {
	name string
	// from is the time before which its frames are copies of earlier ones.
	from time.Time
}

// noteNextFile looks for the notice with which a recorder leaves a file.
func (s *source) noteNextFile(frame protocol.Frame) {
	if frame.Channel != protocol.Meta || !s.following.Load() || !bytes.Contains(frame.Data, []byte(`"next":`)) {
		return
	}
	if notice, ok := frame.Event().(protocol.Notice); ok && notice.Next != "" {
		s.next = nextFile{filepath.Base(notice.Next), frame.Time}
	}
}

// openNextFile goes on in the next file, if the current one has named it, and reports whether it did.
func (l *Log) openNextFile(watcher *watcher) (bool, error) {
	s := l.source
	s.mu.Lock()
	defer s.mu.Unlock()
	next, old := s.next, s.file()
	s.next = nextFile{}
	if next.name == "" || !next.from.After(s.copiedBefore) {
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
	l.store.continueIn(file, s.base)
	l.setStatus(func(status *Status) { status.Path = path })
	return true, nil
}

// continueIn ends an opened file's part of the stream at an offset, from which on it is another file.
func (s *store) continueIn(file *os.File, offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := &s.extents[len(s.extents)-1]
	last.size = offset - last.start
	s.extents = append(s.extents, extent{start: offset, size: math.MaxInt64 - offset, file: file})
}
