package recordings

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
)

// errNoFrame is the error for a blank line or a header, which is not damage.
var errNoFrame = errors.New("the line holds no frame")

var byteOrderMark = []byte("\xEF\xBB\xBF")

// lineDecoder turns lines into frames. A frame's Data points into its line or
// into the decoder, and lasts until reset.
type lineDecoder struct {
	unescaped []byte
	// minute caches the slow part of reading a time, which neighbouring lines share.
	minute     [len("2006-01-02T15:04")]byte
	minuteUnix int64
}

func (d *lineDecoder) reset() { d.unescaped = d.unescaped[:0] }

// check decodes a line that has not been validated yet.
func (d *lineDecoder) check(line []byte) (protocol.Frame, flags, error) {
	var frame protocol.Frame
	if payload := d.split(line, &frame); len(payload) > 0 && protocol.Valid(payload) {
		d.fill(&frame, payload)
		return frame, 0, nil
	}
	line = bytes.Trim(bytes.TrimPrefix(line, byteOrderMark), jsonSpace)
	if len(line) == 0 {
		return frame, 0, errNoFrame
	}
	if _, err := protocol.Check(line); err != nil {
		if syntax, ok := errors.AsType[*protocol.SyntaxError](err); ok {
			err = fmt.Errorf("column %d: %s", syntax.Column, syntax.Reason)
		}
		return frame, 0, err
	}
	return d.members(line)
}

// decode decodes a line that is in the index, and so is known to be sound.
func (d *lineDecoder) decode(line []byte, form flags) (protocol.Frame, error) {
	var frame protocol.Frame
	if form&irregular != 0 {
		frame, _, err := d.members(bytes.TrimPrefix(line, byteOrderMark))
		if err != nil {
			return frame, errChanged
		}
		return frame, nil
	}
	payload := d.split(line, &frame)
	if len(payload) == 0 {
		return frame, errChanged
	}
	d.fill(&frame, payload)
	return frame, nil
}

// split reads a line that is laid out as most of ours are, without looking inside
// the payload, which it returns. It returns nil for any other line.
func (d *lineDecoder) split(line []byte, frame *protocol.Frame) []byte {
	const timeAt, fromAt = len(`{"t":"`), len(`{"t":"`) + len(timeLayout)
	const restAt = fromAt + len(`","from":"client"`)
	line = bytes.TrimSuffix(line, []byte("\r"))
	if len(line) <= restAt || string(line[:timeAt]) != `{"t":"` || line[len(line)-1] != '}' {
		return nil
	}
	switch string(line[fromAt:restAt]) {
	case `","from":"client"`:
		frame.From = protocol.Client
	case `","from":"server"`:
		frame.From = protocol.Server
	default:
		return nil
	}
	var ok bool
	if frame.Time, ok = d.time(line[timeAt:fromAt]); !ok {
		return nil
	}
	rest := line[restAt : len(line)-1 : len(line)-1]
	frame.Conn, rest = cutCount(rest, `,"conn":`)
	frame.Exchange, rest = cutCount(rest, `,"exchange":`)
	switch {
	case hasPrefix(rest, `,"msg":`):
		rest, frame.Valid = rest[len(`,"msg":`):], true
	case hasPrefix(rest, `,"event":`):
		rest, frame.Channel, frame.Valid = rest[len(`,"event":`):], protocol.Meta, true
	case hasPrefix(rest, `,"stderr":"`):
		rest, frame.Channel = rest[len(`,"stderr":`):], protocol.Stderr
	case hasPrefix(rest, `,"text":"`):
		rest = rest[len(`,"text":`):]
	default:
		return nil
	}
	if len(rest) == 0 || rest[0] <= ' ' || rest[len(rest)-1] <= ' ' || !frame.Valid && len(rest) < len(`""`) {
		return nil
	}
	return rest
}

func (d *lineDecoder) fill(frame *protocol.Frame, payload []byte) {
	if frame.Valid {
		frame.Data = payload
	} else {
		frame.Data = d.unquote(payload)
	}
}

func (d *lineDecoder) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1 : len(quoted)-1]
	}
	start := len(d.unescaped)
	// The error only reports invalid UTF-8, which comes out as U+FFFD.
	d.unescaped, _ = jsontext.AppendUnquote(d.unescaped, quoted)
	return d.since(start)
}

func (d *lineDecoder) since(start int) []byte {
	return d.unescaped[start:len(d.unescaped):len(d.unescaped)]
}

// time reads text in timeLayout.
func (d *lineDecoder) time(text []byte) (time.Time, bool) {
	minute, rest := text[:len(d.minute)], text[len(d.minute):]
	if string(minute) != string(d.minute[:]) || d.minute[0] == 0 {
		start, err := time.Parse(timeLayout[:len(d.minute)], string(minute))
		if err != nil {
			return time.Time{}, false
		}
		copy(d.minute[:], minute)
		d.minuteUnix = start.Unix()
	}
	seconds, secondDigits := leadingNumber(rest[1:])
	nanos, nanoDigits := leadingNumber(rest[4:])
	ok := rest[0] == ':' && secondDigits == 2 && rest[3] == '.' && nanoDigits == 9 && rest[13] == 'Z'
	return time.Unix(d.minuteUnix+seconds, nanos), ok
}

// leadingNumber reads up to ten digits.
func leadingNumber(text []byte) (number int64, digits int) {
	for ; digits < min(len(text), 10) && text[digits]-'0' <= 9; digits++ {
		number = number*10 + int64(text[digits]-'0')
	}
	return number, digits
}

func cutCount(text []byte, name string) (uint32, []byte) {
	if !hasPrefix(text, name) {
		return 0, text
	}
	count, digits := leadingNumber(text[len(name):])
	if digits == 0 || count > math.MaxUint32 {
		return 0, text
	}
	return uint32(count), text[len(name)+digits:]
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// members reads any valid JSON as a line, whatever the order and spacing of its members.
func (d *lineDecoder) members(line protocol.JSON) (protocol.Frame, flags, error) {
	var frame protocol.Frame
	var stamp, from protocol.JSON
	var payload linePayload
	for name, value := range line.RawMembers() {
		switch name := name.TextBytes(); string(name) {
		case versionMember:
			return frame, 0, errNoFrame
		case "t":
			stamp = value
		case "from":
			from = value
		case "conn":
			frame.Conn = count(value)
		case "exchange":
			frame.Exchange = count(value)
		case "continues":
			frame.Continues = protocol.IDOf(value)
		default:
			payload.take(name, value)
		}
	}
	var err error
	if frame.Time, err = ParseTime(stamp); err != nil {
		return frame, 0, errors.New(`"t" is missing, or is not an RFC 3339 time`)
	}
	if frame.From, err = ParseSide(from); err != nil {
		return frame, 0, err
	}
	form, err := payload.fill(&frame, d)
	return frame, form | irregular, err
}

// ParseTime reads an RFC 3339 time, also with a space for its T, in any case, or with no colon in its zone.
func ParseTime(value protocol.JSON) (time.Time, error) {
	text := strings.Replace(strings.ToUpper(value.Text()), " ", "T", 1)
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return t.Local(), err
}

// ParseSide reads "client" or "server", in any case.
func ParseSide(value protocol.JSON) (protocol.Side, error) {
	for _, side := range [...]protocol.Side{protocol.Client, protocol.Server} {
		if bytes.EqualFold(value.TextBytes(), []byte(side.String())) {
			return side, nil
		}
	}
	return 0, errors.New(`"from" is neither "client" nor "server"`)
}

func count(value protocol.JSON) uint32 {
	n, _ := value.Int()
	return uint32(min(max(n, 0), math.MaxUint32))
}

// linePayload gathers the members that spell a frame's bytes.
type linePayload struct {
	channel                           protocol.Channel
	json, text, base64, before, after protocol.JSON
}

func (p *linePayload) take(name []byte, value protocol.JSON) {
	switch string(name) {
	case "":
		return
	case "before":
		p.before = value
	case "after":
		p.after = value
	}
	for channel, names := range payloadNames {
		switch {
		case string(name) == names.json:
			p.json = value
		case string(name) == names.text && value.IsString():
			p.text = value
		case string(name) == names.base64 && value.IsString():
			p.base64 = value
		default:
			continue
		}
		p.channel = protocol.Channel(channel)
	}
}

func (p *linePayload) fill(frame *protocol.Frame, d *lineDecoder) (flags, error) {
	frame.Channel = p.channel
	start := len(d.unescaped)
	switch {
	case p.base64 != nil:
		var err error
		if d.unescaped, err = base64.StdEncoding.AppendDecode(d.unescaped, p.base64.TextBytes()); err != nil {
			return 0, err
		}
		frame.Data = d.since(start)
		return opaque, nil
	case len(p.text) >= len(`""`):
		frame.Data = d.unquote(p.text)
	case p.json == nil:
		return 0, errors.New(`it has no "msg", "text", "stderr" or "event"`)
	case p.before == nil && p.after == nil:
		frame.Data, frame.Valid = p.json, true
	default:
		before, after := p.before.TextBytes(), p.after.TextBytes()
		d.unescaped = append(append(append(d.unescaped, before...), p.json...), after...)
		frame.Data = d.since(start)
		frame.Valid = len(bytes.Trim(before, jsonSpace))+len(bytes.Trim(after, jsonSpace)) == 0
	}
	return 0, nil
}
