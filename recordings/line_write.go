package recordings

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
)

const (
	// timeLayout has a fixed width, so times sort as text and sit at a known place in a line.
	timeLayout = "2006-01-02T15:04:05.000000000Z"
	jsonSpace  = " \t\r\n"
	// maxEmbeddedDepth keeps a line within the nesting that jq accepts.
	maxEmbeddedDepth = 120
	// maxReadableCopy is the largest multi-line message that is also written as a compact "msg".
	maxReadableCopy = 1 << 20
)

// payloadNames are the members that may hold a channel's bytes.
var payloadNames = [...]struct{ json, text, base64 string }{
	protocol.Wire:   {"msg", "text", "base64"},
	protocol.Stderr: {"", "stderr", "stderrBase64"},
	protocol.Meta:   {"event", "eventText", "eventBase64"},
}

const lineEnd = "}\n"

// encodeLine spells a frame as head + body + lineEnd. The head is appended to
// out; the body is a part of the frame's Data, so that a large one is not copied.
// The frame's Valid must have been set.
func encodeLine(out []byte, frame protocol.Frame) (head, body []byte, form flags) {
	out = frame.Time.UTC().AppendFormat(append(out, `{"t":"`...), timeLayout)
	out = append(append(append(out, `","from":"`...), frame.From.String()...), '"')
	out = appendCount(out, "conn", frame.Conn)
	out = appendCount(out, "exchange", frame.Exchange)
	if id := frame.Continues.JSON(); len(id) > 0 && protocol.Valid(id) {
		out, form = append(appendName(out, "continues"), id.Compact()...), irregular
	}

	names, data := payloadNames[frame.Channel], frame.Data
	if !utf8.Valid(data) {
		out = base64.StdEncoding.AppendEncode(append(appendName(out, names.base64), '"'), data)
		return append(out, '"'), nil, irregular | opaque
	}
	if frame.Valid && names.json != "" && suitsJq(data) {
		value := bytes.Trim(data, jsonSpace)
		if bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
			if len(value) < len(data) {
				lead := len(data) - len(bytes.TrimLeft(data, jsonSpace))
				out = appendPadding(appendPadding(out, "before", data[:lead]), "after", data[lead+len(value):])
				form = irregular
			}
			return appendName(out, names.json), value, form
		}
		if len(value) <= maxReadableCopy {
			out, form = append(appendName(out, names.json), protocol.JSON(value).Compact()...), irregular
		}
	}
	if frame.Channel == protocol.Meta {
		form = irregular
	}
	return appendQuoted(appendName(out, names.text), data), nil, form
}

// AppendLine appends a frame as a line of the recording format. It masks nothing.
func AppendLine(out []byte, frame protocol.Frame) []byte {
	frame.Valid = frame.IsJSON()
	head, body, _ := encodeLine(out, frame)
	return append(append(head, body...), lineEnd...)
}

func appendName(out []byte, name string) []byte {
	return append(append(append(out, `,"`...), name...), `":`...)
}

func appendCount(out []byte, name string, count uint32) []byte {
	if count == 0 {
		return out
	}
	return strconv.AppendUint(appendName(out, name), uint64(count), 10)
}

func appendPadding(out []byte, name string, space []byte) []byte {
	if len(space) == 0 {
		return out
	}
	return appendQuoted(appendName(out, name), space)
}

func appendQuoted(out, text []byte) []byte {
	// The error only reports invalid UTF-8, which goes as base64.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// suitsJq reports whether jq accepts a valid JSON value. It refuses half of a
// surrogate pair, and deep nesting.
func suitsJq(value []byte) bool {
	// Most values have no such escape at all, which takes one search to find.
	surrogates := bytes.Contains(value, []byte(`\u`)) && (bytes.Contains(value, []byte(`\ud`)) || bytes.Contains(value, []byte(`\uD`)))
	if surrogates && !jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true)) {
		return false
	}
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= maxEmbeddedDepth {
		return true
	}
	depth, quoted := 0, false
	for at := 0; at < len(value) && depth <= maxEmbeddedDepth; at++ {
		switch char := value[at]; {
		case char == '\\':
			at++
		case char == '"':
			quoted = !quoted
		case quoted:
		case char == '{' || char == '[':
			depth++
		case char == '}' || char == ']':
			depth--
		}
	}
	return depth == 0
}

// after returns t if it is later than last, and else the instant after last, so that times strictly increase.
func after(t, last time.Time) time.Time {
	if t.After(last) {
		return t
	}
	return last.Add(time.Nanosecond)
}
