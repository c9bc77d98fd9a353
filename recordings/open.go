package recordings

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
)

// source is the file behind an opened log.
type source struct {
	// current changes when a followed recording goes on in another file.
	current atomic.Pointer[os.File]
	regular bool
	header  header
	// format and text are set for a file that cannot be indexed where it lies.
	format   Format
	layout   layout
	division Division
	text     *bufio.Reader
	utf16    bool

	// Of total bytes, done have become frames. A conversion has fetched some more.
	done, fetched, total atomic.Int64
	following            atomic.Bool
	closeOnce            sync.Once

	// mu is held while lines are being indexed, and guards the rest.
	mu       sync.Mutex
	each     func(protocol.Frame, *protocol.Message)
	offset   int64 // of the first line that is not yet read
	line     int   // the number of lines before it
	lastTime time.Time
	damage   damage

	// earlier are the files before the current one, and base is the size of what was read of them.
	earlier []*os.File
	base    int64
	// copiedBefore is the time before which the current file repeats frames of theirs.
	copiedBefore time.Time
	next         nextFile
}

func (s *source) file() *os.File { return s.current.Load() }

// Open opens a recording. It reads only its start; Read does the rest.
func Open(path string) (*Log, error) { return OpenAny(path, nil) }

// OpenAny is Open for a file that may also be in a format that detect knows.
func OpenAny(path string, detect Detector) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &source{}
	s.current.Store(file)
	if err := s.identify(detect); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s %w", path, err)
	}
	l := &Log{source: s, status: Status{Path: path, Label: s.header.label}}
	if s.format != nil {
		l.status.Imported = s.format.Name()
	} else {
		s.text = nil
		l.store.commit(extent{file: file, size: math.MaxInt64})
	}
	return l, nil
}

func (s *source) close() (err error) {
	s.closeOnce.Do(func() {
		err = s.file().Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, file := range s.earlier {
			err = errors.Join(err, file.Close())
		}
	})
	return err
}

// Live reports whether a process is recording to an opened file now.
func (l *Log) Live() bool { return l.source != nil && l.source.regular && isLive(l.source.file()) }

// whileOpen calls use with a descriptor that another goroutine cannot close meanwhile, unless the file is closed already.
func whileOpen(file *os.File, use func(descriptor uintptr)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}

// Progress returns how many bytes of an opened file have been read, and how many it has.
func (l *Log) Progress() (read, total int64) {
	if l.source == nil {
		return 0, 0
	}
	read = l.source.done.Load()
	return read, max(read, l.source.total.Load())
}

// Read indexes an opened file, calling each with every frame in order. Data is
// valid only during the call. Damaged lines become Gap events. With follow it
// waits for more until ctx ends, which is then no error. Call it once.
func (l *Log) Read(ctx context.Context, follow bool, each func(protocol.Frame)) error {
	return l.ReadMessages(ctx, follow, func(frame protocol.Frame, _ *protocol.Message) { each(frame) })
}

// ReadMessages is Read with each frame's Message, which is parsed ahead on other cores.
func (l *Log) ReadMessages(ctx context.Context, follow bool, each func(protocol.Frame, *protocol.Message)) error {
	s := l.source
	if s == nil {
		return errors.New("only an opened file can be read")
	}
	var watcher *watcher
	if follow && s.regular {
		var err error
		if watcher, err = watch(l.locate); err != nil {
			return errors.Join(l.ReadMessages(ctx, false, each), fmt.Errorf("cannot follow %s: %w", s.file().Name(), err))
		}
		defer watcher.close()
	}
	s.mu.Lock()
	s.each = each
	s.mu.Unlock()

	var err error
	switch {
	case s.format != nil:
		err = l.convert(ctx, watcher)
	case follow:
		err = l.follow(ctx, watcher)
	default:
		_, err = l.indexNewLines(ctx, !l.Live())
	}
	if follow && ctx.Err() != nil {
		return nil
	}
	return err
}

func (l *Log) follow(ctx context.Context, watcher *watcher) error {
	l.source.following.Store(true)
	defer l.source.following.Store(false)
	for final := false; ; {
		partial, err := l.indexNewLines(ctx, final)
		if err != nil {
			return err
		}
		if moved, err := l.openNextFile(watcher); err != nil {
			return err
		} else if moved {
			continue
		}
		changed, err := watcher.wait(ctx, partial)
		if err != nil {
			return err
		}
		final = !changed && !l.Live()
	}
}

// Annotate appends a frame, such as a note, to an opened recording, even one that
// is being recorded to. The frame then reaches the index and Read's callback like
// any other, which sets its Seq: from within Annotate if Read has returned. So do
// not hold a lock that the callback takes.
func (l *Log) Annotate(frame protocol.Frame) error {
	s := l.source
	if s == nil {
		return errors.New("only an opened file can be annotated")
	}
	if s.format != nil {
		return fmt.Errorf("%s (%s) cannot take notes: convert it with `mcploupe share -o FILE.jsonl`, and open that", s.file().Name(), s.format.Name())
	}
	s.mu.Lock()
	frame.Time = after(time.Now().Round(0), s.lastTime)
	started := s.each != nil
	s.mu.Unlock()
	if err := s.appendLine(l.locate(), AppendLine(nil, frame)); err != nil {
		return err
	}
	if !started || s.following.Load() {
		return nil
	}
	_, err := l.indexNewLines(context.Background(), false)
	return err
}

func (s *source) appendLine(path string, line []byte) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	now, err := file.Stat()
	if err != nil {
		return err
	}
	if opened, err := s.file().Stat(); err != nil || !os.SameFile(opened, now) {
		return errChanged
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], now.Size()-1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if last[0] != '\n' {
		line = append([]byte("\n"), line...)
	}
	_, err = appendToFile(file, [][]byte{line})
	return err
}
