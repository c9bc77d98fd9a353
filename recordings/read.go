package recordings

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"mcploupe/protocol"
)

// maxLineSize has room for the largest message with every byte escaped.
const maxLineSize = 6*protocol.MaxMessageSize + 1<<20

// block is a stretch of whole lines. Blocks are decoded side by side, ahead of
// the goroutine that indexes them in order.
type block struct {
	offset, size int64
	// data is empty for a line over maxLineSize.
	data    []byte
	decoder lineDecoder
	lines   []decodedLine
	ready   chan struct{}
}

type decodedLine struct {
	frame   protocol.Frame
	message protocol.Message
	size    int64
	form    flags
	err     error
	// ended means that the line has its line feed.
	ended bool
}

func (b *block) decode() {
	b.decoder.reset()
	b.lines = b.lines[:0]
	if len(b.data) == 0 {
		b.lines = append(b.lines, decodedLine{size: b.size, ended: true, err: errors.New("it is longer than any frame")})
	}
	for line := range bytes.Lines(b.data) {
		text := bytes.TrimSuffix(line, []byte("\n"))
		frame, form, err := b.decoder.check(text)
		b.lines = append(b.lines, decodedLine{frame, frame.Message(), int64(len(line)), form, err, len(text) < len(line)})
	}
	b.ready <- struct{}{}
}

// load reads the whole lines at offset, or what is left before end.
func (b *block) load(ctx context.Context, file io.ReaderAt, offset, end int64) error {
	b.offset = offset
	for at := offset; ; {
		if err := b.fill(file, at, min(runSize, end-at)); err != nil {
			return err
		}
		if at == offset {
			if whole := bytes.LastIndexByte(b.data, '\n') + 1; whole > 0 {
				b.data, b.size = b.data[:whole], int64(whole)
				return nil
			}
		}
		// One long line. Finding its end first lets it be read into memory of just its size.
		rest := bytes.IndexByte(b.data, '\n') + 1
		if rest > 0 {
			b.data = b.data[:rest]
		}
		at += int64(len(b.data))
		if rest > 0 || at == end {
			b.size = at - offset
			if b.size > maxLineSize {
				return b.fill(file, offset, 0)
			}
			return b.fill(file, offset, b.size)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

func (b *block) fill(file io.ReaderAt, offset, size int64) error {
	b.data = slices.Grow(b.data[:0], int(size))[:size]
	_, err := file.ReadAt(b.data, offset)
	if errors.Is(err, io.EOF) {
		return errChanged
	}
	return err
}

// indexNewLines indexes what the file has gained. If final, a last line without a line
// feed is all there will be; otherwise it is left, and reported as partial.
func (l *Log) indexNewLines(ctx context.Context, final bool) (partial bool, err error) {
	s := l.source
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := s.file().Stat()
	if err != nil {
		return false, err
	}
	end := info.Size()
	if end < s.offset {
		return false, errChanged
	}
	s.total.Store(end)

	// More blocks ahead than this only take memory.
	const maxAhead = 8
	ahead := min(2*runtime.GOMAXPROCS(0), maxAhead)
	var queue []*block
	var spare *block
	for next := s.offset; next < end || len(queue) > 0; {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		// A huge line is let through before more is read, so that memory holds one at a time.
		if next < end && len(queue) < ahead && next-s.offset <= maxAhead*runSize {
			b := spare
			spare = nil
			if b == nil || cap(b.data) > maxAhead*runSize {
				b = &block{ready: make(chan struct{}, 1)}
			}
			if err := b.load(ctx, s.file(), next, end); err != nil {
				return false, err
			}
			next, queue = next+b.size, append(queue, b)
			go b.decode()
			continue
		}
		spare = queue[0]
		queue = slices.Delete(queue, 0, 1)
		<-spare.ready
		for i := range spare.lines {
			l.indexLine(&spare.lines[i], final)
		}
		s.done.Store(min(spare.offset+spare.size, end-1))
	}
	l.reportDamage()
	s.done.Store(end)
	return s.offset < end, nil
}

// indexLine takes the next line into the log.
func (l *Log) indexLine(line *decodedLine, final bool) {
	s := l.source
	broken := line.err != nil && !errors.Is(line.err, errNoFrame)
	if broken && !line.ended && !final {
		return
	}
	start, number := s.offset, s.line+1
	s.offset += line.size
	if line.ended {
		s.line++
	}
	if broken {
		s.damage.add(number, s.base+start, line.err, !line.ended)
	}
	if line.err != nil || s.base > 0 && line.frame.Time.Before(s.copiedBefore) {
		return
	}
	s.noteNextFile(line.frame)
	l.reportDamage()
	if s.lastTime.IsZero() {
		s.lastTime = line.frame.Time.Add(-time.Nanosecond)
	} else if !line.frame.Time.After(s.lastTime) {
		line.frame.Time = after(line.frame.Time, s.lastTime)
		line.form |= retimed
	}
	s.lastTime = line.frame.Time
	l.index.add(&line.frame, s.base+start, s.base+s.offset, line.form)
	s.each(line.frame, &line.message)
}

// reportDamage puts one Gap in the place of the damaged lines just passed.
func (l *Log) reportDamage() {
	s := l.source
	if s.damage.lines == 0 {
		return
	}
	offset := s.damage.offset
	frame := s.damage.take()
	if s.lastTime.IsZero() {
		s.lastTime = s.header.time
	}
	s.lastTime = s.lastTime.Add(time.Nanosecond)
	frame.Time = s.lastTime
	l.index.add(&frame, offset, offset, held|opaque)
	s.each(frame, &protocol.Message{})
}

// damage is a series of lines that cannot be read.
type damage struct {
	lines, first, last int
	offset             int64
	cause              error
	torn               bool
}

func (d *damage) add(line int, offset int64, cause error, torn bool) {
	if d.lines == 0 {
		*d = damage{first: line, offset: offset, cause: cause, torn: torn}
	}
	d.lines++
	d.last = line
}

// take returns the Gap that stands for the lines, and forgets them.
func (d *damage) take() protocol.Frame {
	gap := protocol.Gap{Frames: d.lines, Reason: fmt.Sprintf("line %d is damaged: %v", d.first, d.cause)}
	if d.lines > 1 {
		gap.Reason = fmt.Sprintf("lines %d to %d are damaged; the first: %v", d.first, d.last, d.cause)
	} else if d.torn {
		gap.Reason = fmt.Sprintf("line %d, the last, is cut short: the recorder was stopped while writing it, or the copy is incomplete", d.first)
	}
	*d = damage{}
	frame := protocol.EventFrame(protocol.Client, gap)
	frame.Valid = true
	return frame
}
