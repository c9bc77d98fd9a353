package recordings

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// bufferSize is how much waits for a Flush before it is written anyway.
const bufferSize = 128 << 10

// Options say where a new log is kept.
type Options struct {
	// Path is a file that the user named. If it exists, a numbered sibling is used.
	Path string
	// Dir is the folder of automatic recordings, used when Path is empty.
	Dir string
	// Name labels the session, in the header and in an automatic file name.
	Name string
	// Provisional means that Name stands in until Relabel is called.
	Provisional bool
	// Off keeps the frames for this process only.
	Off bool
	// Limit is the total size to which Dir is pruned. Zero means no pruning.
	Limit int64
	// Version is the program's release, for the header.
	Version string
	// Secrets are masked in everything that is written.
	Secrets *secrets.Set

	// WriteOnly is for a recorder that never reads its log, whose memory then stays flat. No
	// index is kept, and frames that do not reach the file are lost, as Status.Err tells.
	WriteOnly bool
	// RollAt is the size past which an automatic recording goes on in a new file. Zero means never.
	RollAt int64
	// Carry returns the frames that a new file needs in order to make sense, such as
	// the start of each connection and its handshake, in order. It is called from
	// within Flush, and may read the log.
	Carry func() []protocol.Frame
}

// writer is the state of a log that is appended to.
type writer struct {
	mu      sync.Mutex
	options Options
	// file is where lines go: the recording, else a temporary file, else nil for memory.
	file      *os.File
	recording bool
	// header is the recording's, as it was first written.
	header header
	// written counts the bytes of the frames that were appended to file.
	written  int64
	lastTime time.Time
	// retired are earlier files that still hold frames.
	retired []*os.File
	scratch []byte
	closed  bool
	pruning pruning
}

// Create starts a log. It never fails: where the file cannot be written, frames go
// to a temporary file or else to bounded memory, and Status says so.
func Create(options Options) *Log {
	options.Name = options.Secrets.MaskText(options.Name)
	l := &Log{status: Status{Label: options.Name}}
	l.writer.options = options
	if options.Off || options.Path == "" && options.Dir == "" {
		l.fallBack(nil)
	} else if err := l.startRecording(nil); err != nil {
		l.fallBack(err)
	} else {
		l.startPruning()
	}
	return l
}

// startRecording makes a new file, which begins with the given lines, the one to write to.
func (l *Log) startRecording(lines []byte) error {
	w := &l.writer
	now := time.Now()
	file, err := createFile(w.options, now)
	if err != nil {
		return err
	}
	lock(file)
	head := header{version: w.options.Version, time: now, label: w.options.Name}
	if w.options.Path == "" {
		head.automatic = filepath.Base(file.Name())
	}
	first := head.line()
	if w.options.Provisional {
		first = padded(first, len(first)+relabelRoom)
	}
	if _, err := file.Write(append(first, lines...)); err != nil {
		_, _ = file.Close(), os.Remove(file.Name())
		return err
	}
	w.use(file, true)
	w.header = head
	l.setStatus(func(s *Status) { s.Path = file.Name() })
	return nil
}

func (w *writer) use(file *os.File, recording bool) {
	if w.file != nil {
		w.retired = append(w.retired, w.file)
	}
	w.file, w.recording, w.written = file, recording, 0
}

// fallBack moves on to the next best place after a failure, or to the first with a nil cause.
func (l *Log) fallBack(cause error) {
	var file *os.File
	if (l.writer.file == nil || l.writer.recording) && !l.writer.options.WriteOnly {
		// Without a temporary file, memory serves.
		file, _ = createUnlinked()
	}
	l.writer.use(file, false)
	l.setStatus(func(s *Status) { s.Err, s.InMemory = cmp.Or(s.Err, cause), file == nil })
}

// Append adds the next frame, whose time must be later than the last one's. It
// neither changes nor keeps Data. Only one goroutine appends.
func (l *Log) Append(frame protocol.Frame) {
	w := &l.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.lastTime = frame.Time
	stored, cuts := l.mask(frame)
	head, body, form := encodeLine(w.scratch[:0], stored)
	if cap(head) <= bufferSize {
		w.scratch = head
	}
	start, full := l.store.end(), true
	if len(head)+len(body) > bufferSize {
		l.write(head, body, []byte(lineEnd))
	} else {
		full = l.store.buffer(head, body, []byte(lineEnd)) >= bufferSize
	}
	if !w.options.WriteOnly {
		if cuts != nil && !isAboutConnecting(&frame) {
			form |= masked | opaque
			l.index.keepCuts(cuts)
		}
		l.index.add(&frame, start, l.store.end(), form)
	}
	if full {
		l.writePending()
	}
}

// mask returns a frame as it is to be written, and what was taken out of it.
func (l *Log) mask(frame protocol.Frame) (protocol.Frame, secrets.Cuts) {
	known := l.writer.options.Secrets
	frame.Valid = frame.IsJSON()
	known.Learn(frame)
	var cuts secrets.Cuts
	frame.Data, cuts = known.MaskFrame(frame)
	return frame, cuts
}

// isAboutConnecting reports whether a frame is an account of a command, a URL or an HTTP exchange.
// Nothing is ever sent from one, so it stays masked in the live session too, and off the screen.
func isAboutConnecting(frame *protocol.Frame) bool {
	if frame.Channel != protocol.Meta {
		return false
	}
	switch frame.Event().(type) {
	case protocol.Start, protocol.Exit, protocol.Step, protocol.Notice, protocol.HTTPRequest, protocol.HTTPResponse:
		return true
	}
	return false
}

// Flush hands what is buffered to the operating system, after which it survives the process.
func (l *Log) Flush() {
	w := &l.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	l.notePruned()
	l.writePending()
	if w.recording && w.options.Path == "" && w.options.RollAt > 0 && w.written >= w.options.RollAt {
		l.roll()
	}
}

func (l *Log) writePending() {
	if len(l.store.pending) > 0 {
		l.write()
	}
}

// write puts the pending bytes, and then the given ones, in the best place that takes them.
func (l *Log) write(more ...[]byte) {
	w := &l.writer
	parts := append([][]byte{l.store.pending}, more...)
	for w.file != nil {
		written, err := appendToFile(w.file, parts)
		if err == nil {
			w.written += written.size
			l.store.commit(written)
			return
		}
		l.fallBack(err)
	}
	var data []byte
	if !w.options.WriteOnly {
		data = slices.Concat(parts...)
	}
	l.store.commit(extent{size: int64(len(data)), data: data})
}

// appendToFile writes whole lines or nothing. It asks where they landed, since
// another process may have added a note to the file.
func appendToFile(file *os.File, parts [][]byte) (extent, error) {
	size, err := writeTogether(file, parts)
	end, seekErr := file.Seek(0, io.SeekCurrent)
	if err != nil && seekErr == nil && size > 0 {
		// If the torn line stays, a reader reports it.
		_ = file.Truncate(end - size)
	}
	return extent{file: file, fileOffset: end - size, size: size}, cmp.Or(err, seekErr)
}

// roll goes on in a new file. The file before it stays readable through the log, and older ones do not.
func (l *Log) roll() {
	w := &l.writer
	old, older := w.file, w.retired
	var carried []protocol.Frame
	if w.options.Carry != nil {
		carried = w.options.Carry()
	}
	start := w.lastTime
	if len(carried) > 0 {
		start = carried[0].Time.Add(-time.Nanosecond)
	}
	lines := noticeLine(start, protocol.Notice{Text: "this recording continues " + filepath.Base(old.Name())})
	for _, frame := range carried {
		stored, _ := l.mask(frame)
		lines = AppendLine(lines, stored)
	}
	if l.startRecording(lines) != nil {
		// The old file still serves. Try again when it has grown as much again.
		w.written = 0
		return
	}
	// The notice is a courtesy to readers, so failing to write it costs nothing.
	next := filepath.Base(w.file.Name())
	_, _ = old.Write(noticeLine(w.lastTime.Add(time.Nanosecond), protocol.Notice{Text: "this recording goes on in " + next, Next: next}))
	unlock(old)
	l.startPruning()
	for _, file := range older {
		l.store.forget(file)
		_ = file.Close()
	}
	w.retired = []*os.File{old}
}

func noticeLine(at time.Time, notice protocol.Notice) []byte {
	frame := protocol.EventFrame(protocol.Client, notice)
	frame.Time = at
	return AppendLine(nil, frame)
}

func (l *Log) closeWriter() error {
	l.AwaitPruning()
	w := &l.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	l.writePending()
	w.closed = true
	w.use(nil, false)
	var err error
	for _, file := range w.retired {
		err = errors.Join(err, file.Close())
	}
	return err
}
