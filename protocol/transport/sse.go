package transport

import (
	"bytes"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

const (
	// maxFieldName exceeds the longest name that means anything, with a byte order mark before it.
	maxFieldName = 16
	// maxFieldValue bounds an event's type, id and retry time. A longer one is ignored.
	maxFieldValue = 8 << 10
)

// SSEEvent is one block of an event stream. A block of nothing but comments is none.
type SSEEvent struct {
	// Name is the event's type, or empty for the default, "message".
	Name string
	// ID is the block's own id, if HasID. An empty one means that the stream cannot be resumed.
	ID    string
	HasID bool
	// Retry is in milliseconds.
	Retry *int64
	// Payload is the data lines, joined by line feeds.
	Payload
}

// IsMessage reports whether the event's data is where a JSON-RPC message belongs.
func (e SSEEvent) IsMessage() bool {
	return e.Name == "" && (e.Oversize != nil || len(bytes.TrimSpace(e.Data)) > 0)
}

// Detail returns what the log should show of the event besides its message, and whether there is anything.
func (e SSEEvent) Detail() (protocol.StreamEvent, bool) {
	detail := protocol.StreamEvent{Name: e.Name, ID: e.ID, Retry: e.Retry, Message: e.IsMessage()}
	if e.Name != "" {
		detail.Data = excerpt(e.Data, maxLoggedBody)
	}
	return detail, e.Name != "" || e.ID != "" || e.Retry != nil
}

// SSEParser reads a text/event-stream that is written to it in pieces of any size.
type SSEParser struct {
	emit func(SSEEvent)

	event     SSEEvent
	data      Gatherer
	dataLines int

	name, value []byte // of the current line
	inValue     bool   // the line's colon has passed
	valueBegun  bool   // and so has the one space that may follow it
	afterCR     bool
	pastFirst   bool // the line on which a byte order mark may come
}

// NewSSEParser returns a parser that calls emit from Write, as soon as an event ends.
func NewSSEParser(emit func(SSEEvent)) *SSEParser { return &SSEParser{emit: emit} }

// Write parses the next bytes of the stream. It never fails.
func (p *SSEParser) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if p.afterCR {
			rest, p.afterCR = bytes.TrimPrefix(rest, []byte{'\n'}), false
			continue
		}
		end := LineEnd(rest)
		if end < 0 {
			p.take(rest)
			break
		}
		p.take(rest[:end])
		p.endLine()
		rest, p.afterCR = rest[end+1:], rest[end] == '\r'
	}
	return len(data), nil
}

// LineEnd finds the first CR or LF. It looks at a window at a time, so that a
// stream that lacks one of the two is not searched to its end for each line.
func LineEnd(data []byte) int {
	const window = 1 << 10
	for at := 0; at < len(data); at += window {
		part := data[at:min(at+window, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return at + end
		}
	}
	return -1
}

// take consumes a piece of the current line.
func (p *SSEParser) take(piece []byte) {
	if !p.inValue {
		name, value, colon := bytes.Cut(piece, []byte{':'})
		p.name = append(p.name, name[:min(len(name), maxFieldName-len(p.name))]...)
		if !colon {
			return
		}
		p.beginValue()
		piece = value
	}
	if !p.valueBegun && len(piece) > 0 {
		piece, p.valueBegun = bytes.TrimPrefix(piece, []byte{' '}), true
	}
	if string(p.name) == "data" {
		_, _ = p.data.Write(piece)
	} else {
		p.value = append(p.value, piece[:min(len(piece), maxFieldValue+1-len(p.value))]...)
	}
}

func (p *SSEParser) beginValue() {
	if !p.pastFirst {
		p.name = bytes.TrimPrefix(p.name, []byte("\uFEFF"))
	}
	p.inValue = true
	if string(p.name) == "data" {
		p.dataLines++
		if p.dataLines > 1 {
			_, _ = p.data.Write([]byte{'\n'})
		}
	}
}

func (p *SSEParser) endLine() {
	blank := !p.inValue && len(p.name) == 0
	p.endField()
	if !blank {
		return
	}
	if event, some := p.takeEvent(); some {
		p.emit(event)
	}
}

func (p *SSEParser) endField() {
	if !p.inValue {
		p.beginValue()
	}
	if len(p.value) <= maxFieldValue {
		switch string(p.name) {
		case "event":
			p.event.Name = ""
			if strings.TrimSpace(string(p.value)) != "message" {
				p.event.Name = strings.TrimSpace(string(p.value))
			}
		case "id":
			if bytes.IndexByte(p.value, 0) < 0 {
				p.event.ID, p.event.HasID = string(p.value), true
			}
		case "retry":
			if wait, err := strconv.ParseUint(string(p.value), 10, 32); err == nil {
				p.event.Retry = new(int64(wait))
			}
		}
	}
	p.name, p.value = p.name[:0], p.value[:0]
	p.inValue, p.valueBegun, p.pastFirst = false, false, true
}

func (p *SSEParser) takeEvent() (SSEEvent, bool) {
	event := p.event
	event.Payload = p.data.Take()
	some := p.dataLines > 0 || event.Name != "" || event.HasID || event.Retry != nil
	p.event, p.dataLines = SSEEvent{}, 0
	return event, some
}

// Unfinished returns the event in the middle of which the stream ended, if it did.
func (p *SSEParser) Unfinished() (SSEEvent, bool) {
	p.endField()
	return p.takeEvent()
}
