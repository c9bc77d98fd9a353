package recordings

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
)

// conversion reads a file through its Format. It appends to the log, whose frames go to a temporary file.
type conversion struct {
	log  *Log
	text *bufio.Reader
	// stopped returns an error once the conversion is cancelled.
	stopped func() error
	// wait waits for the file to change, if it is followed.
	wait func(partial bool) (bool, error)
	// place is the line or entry that is being converted, from 1.
	place  int
	damage damage
}

func (l *Log) convert(ctx context.Context, watcher *watcher) error {
	s := l.source
	s.mu.Lock()
	defer s.mu.Unlock()
	l.writer.mu.Lock()
	l.fallBack(nil)
	l.writer.mu.Unlock()
	c := &conversion{log: l, text: s.text, stopped: ctx.Err}
	if watcher != nil {
		c.wait = func(partial bool) (bool, error) { return watcher.wait(ctx, partial) }
	}
	if !s.regular {
		// Closing a pipe is what ends a read that waits on it.
		defer context.AfterFunc(ctx, func() { _ = s.close() })()
	}
	var err error
	if s.layout == oneALine {
		err = c.lines()
	} else {
		err = c.stream(s.layout == arrayElements)
	}
	c.finish()
	if loose, ok := s.format.(Loose); ok && err == nil {
		if lack := loose.End(); lack != nil {
			err = fmt.Errorf("%s %w", s.file().Name(), lack)
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// lines converts one record a line.
func (c *conversion) lines() error {
	var line []byte
	for torn := false; c.stopped() == nil; {
		part, err := c.text.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxLineSize {
			return fmt.Errorf("line %d is longer than any message", c.place+1)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err == nil || len(line) > 0 && (c.wait == nil || torn || protocol.Valid(line)) {
			if err != nil && !c.log.source.division.Text && hasPrefix(line, "{") && !protocol.Valid(line) {
				c.place++
				c.damage.add(c.place, 0, io.ErrUnexpectedEOF, true)
			} else {
				c.record(bytes.TrimRight(line, "\r\n"))
			}
			line, torn = line[:0], false
		}
		if err == nil {
			continue
		}
		if c.wait == nil {
			return nil
		}
		c.finish()
		changed, err := c.wait(len(line) > 0)
		if err != nil {
			return err
		}
		torn = !changed
	}
	return nil
}

// stream converts the elements of one array, or else a series of indented values.
func (c *conversion) stream(array bool) error {
	decoder := jsontext.NewDecoder(c.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var err error
	if array {
		err = enter(decoder, c.log.source.division.Within)
	}
	for err == nil && c.stopped() == nil && decoder.PeekKind() != ']' {
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil {
			c.record(protocol.JSON(value).Compact())
		}
	}
	if _, broken := errors.AsType[*jsontext.SyntacticError](err); broken {
		c.finish()
		c.emit(protocol.EventFrame(protocol.Client, protocol.Gap{Frames: 1, Reason: fmt.Sprintf("nothing can be read after entry %d: %v", c.place, err)}))
		return nil
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// enter reads up to the first element of the array to which some members lead. It returns io.EOF if there is none.
func enter(decoder *jsontext.Decoder, path []string) error {
	opening, err := decoder.ReadToken()
	switch {
	case err != nil:
		return err
	case len(path) == 0 && opening.Kind() == '[':
		return nil
	case len(path) == 0 || opening.Kind() != '{':
		return io.EOF
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if name.String() == path[0] {
			return enter(decoder, path[1:])
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	return io.EOF
}

func (c *conversion) record(record []byte) {
	c.place++
	// Progress stays a byte short until finish has emitted every frame.
	c.log.source.done.Store(c.log.source.fetched.Load() - 1)
	if len(bytes.TrimSpace(record)) == 0 && !c.log.source.division.Text {
		return
	}
	if err := c.log.source.format.Convert(record, c.emit); err != nil && !errors.Is(err, errNoFrame) {
		c.damage.add(c.place, 0, err, false)
	}
}

// emit appends a frame. One without a time comes right after the one before.
func (c *conversion) emit(frame protocol.Frame) {
	c.reportDamage(frame.Time)
	s := c.log.source
	if frame.Time.IsZero() && s.lastTime.IsZero() {
		frame.Time = s.header.time
	}
	frame.Time = after(frame.Time, s.lastTime)
	frame.Seq, s.lastTime = c.log.Len()+1, frame.Time
	frame.Valid = frame.IsJSON()
	c.log.Append(frame)
	s.each(frame, new(frame.Message()))
}

// reportDamage emits a Gap for the records just passed, ahead of the next frame's time, if that is known.
func (c *conversion) reportDamage(next time.Time) {
	if c.damage.lines == 0 {
		return
	}
	gap := c.damage.take()
	if !next.IsZero() {
		gap.Time = next.Add(-time.Nanosecond)
	}
	c.emit(gap)
}

// finish emits what the format has held back, and then the damage that is not yet reported.
func (c *conversion) finish() {
	damage := c.damage
	c.damage.lines = 0
	c.log.source.format.Flush(c.emit)
	c.damage = damage
	c.reportDamage(time.Time{})
	c.log.source.done.Store(c.log.source.fetched.Load())
}
