package recordings

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcploupe/protocol"
)

// sniffSize is how much of a file is looked at to tell its format.
const sniffSize = 32 << 10

// importer converts a file that cannot be indexed where it lies.
type importer struct {
	name string
	// layout splits the text into records.
	layout func(*conversion) error
	// record converts one. An error makes it a Gap.
	record func(*conversion, []byte) error
}

// identify tells the file's format from its start. Its errors read on from the file's name.
func (s *source) identify() error {
	info, err := s.file().Stat()
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if info.IsDir() {
		return errors.New("is a folder, not a recording")
	}
	s.regular = info.Mode().IsRegular()
	s.total.Store(info.Size())
	s.header.time = info.ModTime()
	s.text = bufio.NewReaderSize(countingReader{s.file(), &s.fetched}, sniffSize)
	if mark, _ := s.text.Peek(len(byteOrderMark)); bytes.Equal(mark, byteOrderMark) {
		_, _ = s.text.Discard(len(mark))
	} else if s.utf16 = hasPrefix(mark, "\xFF\xFE") || hasPrefix(mark, "\xFE\xFF"); s.utf16 {
		s.text = bufio.NewReaderSize(transform.NewReader(s.text, unicode.BOMOverride(transform.Nop)), sniffSize)
	}
	start, err := s.text.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", err)
	}
	start = bytes.TrimLeft(start, jsonSpace)
	if len(start) == 0 {
		return errors.New("is empty")
	}
	if bytes.IndexByte(start, '\n') < 0 && bytes.Contains(start, []byte("}\r{")) {
		return errors.New("ends its lines with a carriage return alone: save it with LF or CRLF")
	}

	first, layout := firstRecord(start)
	version := first.Get(versionMember)
	if version == nil {
		s.importer, err = foreignImporter(start, first, layout)
		return err
	}
	s.header = parseHeader(first)
	if n, ok := version.Int(); ok && n > formatVersion {
		return fmt.Errorf("is in format %d, and this release reads only format %d: upgrade mcploupe", n, formatVersion)
	} else if n < 1 {
		return fmt.Errorf(`has a damaged header: "%s" should be the format's version number`, versionMember)
	}
	if layout != nil || s.utf16 || !s.regular {
		s.importer = newImporter("reformatted recording", layout, (*conversion).recordingLine)
	}
	return nil
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(out []byte) (int, error) {
	n, err := r.Reader.Read(out)
	r.count.Add(int64(n))
	return n, err
}

func newImporter(name string, layout func(*conversion) error, record func(*conversion, []byte) error) *importer {
	if layout == nil {
		layout = (*conversion).lines
	}
	return &importer{name, layout, record}
}

// firstRecord returns a text's first record, perhaps cut short, and its layout: nil for one record a line.
func firstRecord(start []byte) (protocol.JSON, func(*conversion) error) {
	line, _, _ := bytes.Cut(start, []byte("\n"))
	for _, item := range protocol.JSON(start).Items() {
		// A first line that is a JSON-RPC batch is not the whole file.
		if item.IsObject() && (item.Get("jsonrpc") == nil || !protocol.Valid(line) || len(bytes.TrimSpace(start[len(line):])) == 0) {
			return item, (*conversion).items
		}
		break
	}
	if string(bytes.TrimSpace(line)) == "{" {
		return start, (*conversion).values
	}
	return line, nil
}

func foreignImporter(start []byte, first protocol.JSON, layout func(*conversion) error) (*importer, error) {
	records := []protocol.JSON{first}
	for line := range bytes.Lines(start) {
		records = append(records, line)
	}
	for _, record := range records {
		switch {
		case record.Get("session_id") != nil && record.Get("direction") != nil:
			return newImporter("mcpsnoop session", layout, (*conversion).snoopLine), nil
		case record.Get("direction") != nil && record.Get("timestamp") != nil && record.Get("message").IsObject():
			return newImporter("Inspector export", layout, (*conversion).inspectorEntry), nil
		case record.Get("t") != nil && record.Get("from") != nil:
			return newImporter("recording without a header", layout, (*conversion).recordingLine), nil
		case protocol.ParseValid(record).Type != protocol.NotRPC:
			return newImporter("JSON-RPC lines", layout, (*conversion).rpcLine), nil
		}
	}
	switch {
	case string(bytes.Join(bytes.Fields(start), nil)) == "[]":
		return nil, errors.New("is an empty list: it holds no messages")
	case hasPrefix(start, "\x1f\x8b") || hasPrefix(start, "PK\x03\x04"):
		return nil, errors.New("is compressed: unpack it first")
	case bytes.IndexByte(start, 0) >= 0:
		return nil, errors.New("is not a recording: it is binary, or UTF-16 without a byte order mark")
	case protocol.JSON(start).Get("mcpServers") != nil:
		return nil, errors.New("is a server configuration, not a recording: pass it with --config")
	case isOtherInspectorExport(start):
		return nil, errors.New("looks like the Inspector's export of its Network, Logs or Console tab: export the Protocol tab, which has the messages")
	}
	return nil, errors.New("is not a recording, an mcpsnoop session, an Inspector export or JSON-RPC lines")
}

// conversion is an import in progress. It appends to the log, whose frames go to a temporary file.
type conversion struct {
	log  *Log
	text *bufio.Reader
	// stopped returns an error once the import is cancelled.
	stopped func() error
	// wait waits for the file to change, if it is followed.
	wait func(partial bool) (bool, error)
	// place is the line or entry that is being converted, from 1.
	place   int
	damage  damage
	decoder lineDecoder

	sessions map[string]*snoopSession
	conns    uint32
	// timeline holds frames that are to be put in order of time at the end.
	timeline []protocol.Frame
	// askers says who sent the open requests of each id, oldest first.
	askers map[protocol.ID][]protocol.Side
}

func (l *Log) convert(ctx context.Context, watcher *watcher) error {
	s := l.source
	s.mu.Lock()
	defer s.mu.Unlock()
	l.writer.mu.Lock()
	l.fallBack(nil)
	l.writer.mu.Unlock()
	c := &conversion{log: l, text: s.text, sessions: map[string]*snoopSession{}, askers: map[protocol.ID][]protocol.Side{}}
	c.stopped = ctx.Err
	if watcher != nil {
		c.wait = func(partial bool) (bool, error) { return watcher.wait(ctx, partial) }
	}
	if !s.regular {
		// Closing a pipe is what ends a read that waits on it.
		defer context.AfterFunc(ctx, func() { _ = s.close() })()
	}
	err := s.importer.layout(c)
	c.finish()
	return cmp.Or(ctx.Err(), err)
}

// lines converts one record a line.
func (c *conversion) lines() error {
	var line []byte
	for torn := false; c.stopped() == nil; {
		part, err := c.text.ReadSlice('\n')
		if line = append(line, part...); len(line) > maxLineSize {
			return fmt.Errorf("line %d is longer than any message", c.place+1)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err == nil || len(line) > 0 && (c.wait == nil || torn || protocol.Valid(line)) {
			if err != nil && hasPrefix(line, "{") && !protocol.Valid(line) {
				c.place++
				c.damage.add(c.place, 0, io.ErrUnexpectedEOF, true)
			} else {
				c.take(bytes.TrimRight(line, "\r\n"))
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

// values converts a series of indented values, and items the elements of one array.
func (c *conversion) values() error { return c.stream(false) }
func (c *conversion) items() error  { return c.stream(true) }

func (c *conversion) stream(array bool) error {
	decoder := jsontext.NewDecoder(c.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var err error
	if array {
		_, err = decoder.ReadToken()
	}
	for err == nil && c.stopped() == nil && decoder.PeekKind() != ']' {
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil {
			c.take(protocol.JSON(value).Compact())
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

func (c *conversion) take(record []byte) {
	c.place++
	// Short of the whole, which finish reports once every frame is out.
	c.log.source.done.Store(c.log.source.fetched.Load() - 1)
	if len(bytes.TrimSpace(record)) == 0 {
		return
	}
	if err := c.log.source.importer.record(c, record); err != nil && !errors.Is(err, errNoFrame) {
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

func (c *conversion) recordingLine(record []byte) error {
	c.decoder.reset()
	frame, _, err := c.decoder.check(record)
	if err == nil {
		c.emit(frame)
	}
	return err
}
