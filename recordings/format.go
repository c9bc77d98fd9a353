package recordings

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcploupe/protocol"
)

// sniffSize is how much of a file is looked at to tell its format.
const sniffSize = 32 << 10

// Format turns the records of one file into frames. A record is a line, an element of an array or an indented value.
type Format interface {
	// Name is for people, as in "mcpsnoop session".
	Name() string
	// Convert emits the frames of the next record, which is valid only during the call. An error makes the record a Gap.
	Convert(record []byte, emit func(protocol.Frame)) error
	// Flush emits any frames that Convert has held back.
	Flush(emit func(protocol.Frame))
}

// Loose is a Format of files that were not made to hold a session, such as a host's log.
type Loose interface {
	Format
	Division() Division
	// End is called once all is read. Its error reads on from the file's name, as in "holds no messages".
	End() error
}

// Division says what a file's records are.
type Division struct {
	// Text means lines, the blank ones too, whatever they look like.
	Text bool
	// Within names the members that lead to an array, whose elements are the records.
	Within []string
}

// Detector returns the format of a file that is not a recording, given its start and its first records, of
// which the last may be cut short. Its error must read on from the file's name, as in "is compressed".
type Detector func(start []byte, records []protocol.JSON) (Format, error)

// layout is how a file is divided into records.
type layout uint8

const (
	oneALine layout = iota
	arrayElements
	indentedValues
)

// identify tells the file's format from its start. Its errors read on from the file's name.
func (s *source) identify(detect Detector) error {
	start, err := s.readStart()
	if err != nil {
		return err
	}
	var first protocol.JSON
	first, s.layout = firstRecord(start)
	version := first.Get(versionMember)
	if version == nil {
		s.format, err = headerlessFormat(start, first, detect)
		if loose, ok := s.format.(Loose); ok {
			s.division, s.layout = loose.Division(), arrayElements
			if s.division.Text {
				s.layout = oneALine
			}
		}
		return err
	}
	s.header = parseHeader(first)
	if n, ok := version.Int(); ok && n > formatVersion {
		return fmt.Errorf("is in format %d, and this release reads only format %d: upgrade mcploupe", n, formatVersion)
	} else if n < 1 {
		return fmt.Errorf(`has a damaged header: "%s" should be the format's version number`, versionMember)
	}
	if s.layout != oneALine || s.utf16 || !s.regular {
		s.format = &ownFormat{name: "reformatted recording"}
	}
	return nil
}

// readStart prepares the file to be read as UTF-8, and returns its first text without consuming it.
func (s *source) readStart() ([]byte, error) {
	info, err := s.file().Stat()
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if info.IsDir() {
		return nil, errors.New("is a folder, not a recording")
	}
	s.regular = info.Mode().IsRegular()
	s.total.Store(info.Size())
	s.header.time = info.ModTime()
	s.text = bufio.NewReaderSize(countingReader{s.file(), &s.fetched}, sniffSize)
	mark, _ := s.text.Peek(len(byteOrderMark))
	s.utf16 = hasPrefix(mark, "\xFF\xFE") || hasPrefix(mark, "\xFE\xFF")
	if s.utf16 {
		s.text = bufio.NewReaderSize(transform.NewReader(s.text, unicode.BOMOverride(transform.Nop)), sniffSize)
	} else if bytes.Equal(mark, byteOrderMark) {
		_, _ = s.text.Discard(len(mark))
	}
	start, err := s.text.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	start = bytes.TrimLeft(start, jsonSpace)
	if len(start) == 0 {
		return nil, errors.New("is empty")
	}
	if endsLinesWithCR(start) {
		return nil, errors.New("ends its lines with a carriage return alone: save it with LF or CRLF")
	}
	return start, nil
}

// endsLinesWithCR leaves out binary data, and indented JSON, to which line ends do not matter.
func endsLinesWithCR(start []byte) bool {
	first, rest, _ := bytes.Cut(start, []byte("\r"))
	return !bytes.ContainsAny(start, "\n\x00") && len(rest) > 0 && (len(first) > 1 || bytes.Contains(start, []byte("}\r{")))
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

// firstRecord returns a text's first record, perhaps cut short, and its layout.
func firstRecord(start []byte) (protocol.JSON, layout) {
	line, _, _ := bytes.Cut(start, []byte("\n"))
	for _, item := range protocol.JSON(start).Items() {
		// A first line that is a JSON-RPC batch is not the whole file.
		if item.IsObject() && (item.Get("jsonrpc") == nil || !protocol.Valid(line) || len(bytes.TrimSpace(start[len(line):])) == 0) {
			return item, arrayElements
		}
		break
	}
	if string(bytes.TrimSpace(line)) == "{" {
		return start, indentedValues
	}
	return line, oneALine
}

func headerlessFormat(start []byte, first protocol.JSON, detect Detector) (Format, error) {
	records := []protocol.JSON{first}
	for line := range bytes.Lines(start) {
		records = append(records, line)
	}
	for _, record := range records {
		if record.Get("t") != nil && record.Get("from") != nil {
			return &ownFormat{name: "recording without a header"}, nil
		}
	}
	if detect == nil {
		return nil, errors.New("is not a recording")
	}
	return detect(start, records)
}

// ownFormat reads a recording that cannot be indexed where it lies, because it was reformatted or comes through a pipe.
type ownFormat struct {
	name    string
	decoder lineDecoder
}

func (f *ownFormat) Name() string { return f.name }

func (f *ownFormat) Convert(record []byte, emit func(protocol.Frame)) error {
	f.decoder.reset()
	frame, _, err := f.decoder.check(record)
	if err == nil {
		emit(frame)
	}
	return err
}

func (f *ownFormat) Flush(func(protocol.Frame)) {}
