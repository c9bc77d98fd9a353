package recordings

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
	info, err := s.file.Stat()
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if info.IsDir() {
		return errors.New("is a folder, not a recording")
	}
	s.regular = info.Mode().IsRegular()
	s.total.Store(info.Size())
	s.header.time = info.ModTime()
	s.bytes = &growingReader{file: s.file, onRead: func(int) error { return nil }}
	s.text = bufio.NewReaderSize(transform.NewReader(s.bytes, unicode.BOMOverride(transform.Nop)), sniffSize)
	start, err := s.text.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", err)
	}
	start = bytes.TrimLeft(start, jsonSpace)
	if len(start) == 0 {
		return errors.New("is empty")
	}

	first, layout := firstRecord(start)
	version := first.Get(versionMember)
	if version == nil {
		s.importer, err = foreignImporter(start, first, layout)
		return err
	}
	s.header = parseHeader(first)
	if n, ok := version.Int(); ok && n > FormatVersion {
		return fmt.Errorf("is in format %d, and this release reads only format %d: upgrade mcploupe", n, FormatVersion)
	} else if n < 1 {
		return fmt.Errorf(`has a damaged header: "%s" should be the format's version number`, versionMember)
	}
	if layout != nil || !s.inPlace() {
		s.importer = newImporter("reformatted recording", layout, (*conversion).recordingLine)
	}
	return nil
}

// inPlace reports whether lines can be read again at their offsets, as they are.
func (s *source) inPlace() bool {
	var mark [1]byte
	_, err := s.file.ReadAt(mark[:], 0)
	return s.regular && err == nil && mark[0] != 0xFE && mark[0] != 0xFF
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
	}
	return nil, errors.New("is not a recording, an mcpsnoop session, an Inspector export or JSON-RPC lines")
}

// conversion is an import in progress. It appends to the log, whose frames go to a temporary file.
type conversion struct {
	log  *Log
	text *bufio.Reader
	// place is the line or entry that is being converted, from 1.
	place   int
	damage  damage
	decoder lineDecoder

	sessions map[string]uint32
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
	c := &conversion{log: l, text: s.text, sessions: map[string]uint32{}, askers: map[protocol.ID][]protocol.Side{}}
	s.bytes.onRead = func(size int) error {
		s.done.Add(int64(size))
		return ctx.Err()
	}
	// Closing the file is what ends a read that is blocked on a pipe.
	defer context.AfterFunc(ctx, func() { _ = s.close() })()

	err := s.importer.layout(c)
	c.finish()
	s.done.Store(max(s.done.Load(), s.total.Load()))
	if err == nil && watcher != nil {
		s.bytes.wait = func() error {
			c.finish()
			_, err := watcher.wait(ctx, nil)
			return err
		}
		// The text reader has seen the end of the file, and would not read on.
		c.text = bufio.NewReader(s.bytes)
		err = c.lines()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// lines converts one record a line.
func (c *conversion) lines() error {
	for {
		line, err := c.text.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) > 0 {
			c.take(bytes.TrimRight(line, "\r\n"))
		}
		if err != nil {
			return nil
		}
	}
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
	for err == nil && decoder.PeekKind() != ']' {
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
	if len(bytes.TrimSpace(record)) == 0 {
		return
	}
	if err := c.log.source.importer.record(c, record); err != nil && !errors.Is(err, errNoFrame) {
		c.damage.add(c.place, 0, err, false)
	}
}

// emit appends a frame. One without a time comes right after the one before.
func (c *conversion) emit(frame protocol.Frame) {
	c.reportDamage()
	s := c.log.source
	if frame.Time.IsZero() && s.lastTime.IsZero() {
		frame.Time = s.header.time
	}
	frame.Time = after(frame.Time, s.lastTime)
	frame.Seq, s.lastTime = c.log.Len()+1, frame.Time
	frame.Valid = syntaxOf(frame) == jsonSyntax
	c.log.Append(frame)
	s.each(frame)
}

func (c *conversion) reportDamage() {
	if c.damage.lines == 0 {
		return
	}
	gap := c.damage.take()
	if c.log.source.lastTime.IsZero() {
		// The file's own time would push every later frame past it.
		gap.Time = time.Unix(0, 0)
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
