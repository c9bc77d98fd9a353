package protocol

import (
	"bytes"
	"fmt"
	"strconv"
)

// ID is a request id or progress token as JSON text, so that 1 and "1" differ.
// The empty ID means none.
type ID string

// IDOf reads an id. Two spellings of one string or integer give the same ID; null gives none.
func IDOf(value JSON) ID {
	switch {
	case !value.Exists():
		return ""
	case value.IsString() && hasEscape(value):
		return ID(String(value.Text()))
	case value.Kind() == NumberKind && !value.PlainInteger():
		if n, whole := value.Int(); whole {
			return ID(strconv.FormatInt(n, 10))
		}
	}
	return ID(value)
}

// JSON returns the id as it is sent.
func (id ID) JSON() JSON { return JSON(id) }

// Retyped returns the string that spells a number, or the number that a string spells. It is empty for any other id.
func (id ID) Retyped() ID {
	value := id.JSON()
	if value.Kind() == NumberKind {
		return ID(String(string(id)))
	}
	if number := JSON(value.TextBytes()); number.Kind() == NumberKind && Valid(number) {
		return IDOf(bytes.TrimSpace(number))
	}
	return ""
}

// Type is what a message is.
type Type uint8

const (
	// NotJSON is text that does not parse.
	NotJSON Type = iota
	// NotRPC is JSON that is not a JSON-RPC message.
	NotRPC
	// Request has a method and an id.
	Request
	// Notification has a method and no id.
	Notification
	// Response has a result or an error, or at least an id and no method.
	Response
	// Batch is an array that holds at least one message.
	Batch
)

// IsRPC reports whether it is a JSON-RPC message or a batch of them, as opposed to stray text.
func (t Type) IsRPC() bool { return t != NotJSON && t != NotRPC }

// Message is the envelope of a JSON-RPC message. Its fields point into the bytes
// that were parsed, and are nil for absent members.
type Message struct {
	Type Type
	Raw  JSON
	// Noise is stray text that came before the message on the same line.
	Noise []byte

	Version, ID, Method, Params, Result, Error JSON
	// Extra is the name of the last member that JSON-RPC does not define.
	Extra JSON
	// Body has the landmarks of Params or, in a response, of Result.
	Body Landmarks
}

// Landmarks are the members of params or a result that are asked of every message.
// They are noted in passing, since to find that one is absent takes a pass over all the rest.
type Landmarks struct {
	Meta, Task, ResultType, IsError, StructuredContent JSON
}

// LandmarksOf returns the landmarks of params or a result.
func LandmarksOf(body JSON) (found Landmarks) {
	found.nextValue(body, 0)
	return found
}

// nextValue is the function of that name, and notes the value's landmarks on the way.
func (l *Landmarks) nextValue(data []byte, at int) (JSON, int) {
	start := skipSeparators(data, at)
	if start == len(data) || data[start] != '{' {
		return nextValue(data, start)
	}
	for at = start + 1; ; {
		var name, value JSON
		name, at = nextValue(data, at)
		value, at = nextValue(data, at)
		if value == nil {
			at = min(at+1, len(data))
			return data[start:at:at], at
		}
		switch string(name.TextBytes()) {
		case "_meta":
			l.Meta = value
		case "task":
			l.Task = value
		case "resultType":
			l.ResultType = value
		case "isError":
			l.IsError = value
		case "structuredContent":
			l.StructuredContent = value
		}
	}
}

// Parse reads what it can from a frame's bytes. It is tolerant: judging the message is for the lint rules.
func Parse(data []byte) Message {
	if Valid(data) {
		return ParseValid(bytes.TrimSpace(data))
	}
	// A banner with no line feed, or a byte order mark, may be glued to a good message.
	const attempts = 8
	at := 0
	for range attempts {
		next := bytes.Index(data[min(at+1, len(data)):], []byte(`{"`))
		if next < 0 {
			break
		}
		at += 1 + next
		if !Valid(data[at:]) {
			continue
		}
		if message := ParseValid(bytes.TrimSpace(data[at:])); message.Version != nil && message.Type != NotRPC {
			message.Noise = data[:at]
			return message
		}
		break
	}
	return Message{Type: NotJSON}
}

// ParseValid is Parse for a value that is known to be JSON.
func ParseValid(value JSON) Message {
	m := Message{Type: NotRPC, Raw: value}
	for _, item := range value.Items() {
		if item.IsObject() && ParseValid(item).Type != NotRPC {
			m.Type = Batch
			return m
		}
	}
	if value.IsObject() {
		m.readEnvelope()
	}
	// Structured loggers also write "method", "id" and "error", so a message
	// with no "jsonrpc" must look the part in more than one way.
	declared := m.Version != nil
	switch {
	case declared && m.Method != nil && m.ID != nil && !m.Params.Exists() && (m.Result.Exists() || m.Error.Exists()):
		// Some servers repeat the request's method in the reply, or send an empty one.
		m.Type, m.Body = Response, LandmarksOf(m.Result)
	case m.Method.IsString() && m.ID.Exists() && (declared || isProtocolMethod(m.Method.Text())):
		m.Type = Request
	case m.Method.IsString() && (declared || isProtocolMethod(m.Method.Text())):
		m.Type = Notification
	case m.Method != nil:
	case declared && (m.ID != nil || m.Result != nil || m.Error != nil),
		m.ID != nil && (m.Result != nil || m.Error.Get("code") != nil):
		m.Type = Response
	}
	return m
}

func (m *Message) readEnvelope() {
	var bodies int
	for at := skipSpace(m.Raw, 0) + 1; ; {
		var name JSON
		name, at = nextValue(m.Raw, at)
		if name == nil {
			break
		}
		switch string(name.TextBytes()) {
		case "jsonrpc":
			m.Version, at = nextValue(m.Raw, at)
		case "id":
			m.ID, at = nextValue(m.Raw, at)
		case "method":
			m.Method, at = nextValue(m.Raw, at)
		case "params":
			m.Params, at = m.Body.nextValue(m.Raw, at)
			bodies++
		case "result":
			m.Result, at = m.Body.nextValue(m.Raw, at)
			bodies++
		case "error":
			m.Error, at = nextValue(m.Raw, at)
		default:
			m.Extra = name
			_, at = nextValue(m.Raw, at)
		}
	}
	body := m.Result
	if m.Method != nil {
		body = m.Params
	}
	// A garbled message has a body too many, or the wrong one.
	if bodies > 1 || bodies == 1 && body == nil {
		m.Body = LandmarksOf(body)
	}
}

// Failure returns a response's error, or nil if it has none.
func (m *Message) Failure() *Error {
	if !m.Error.Exists() {
		return nil
	}
	code, _ := m.Error.Get("code").Int()
	message := m.Error.Get("message").Display()
	if !m.Error.IsObject() {
		message = m.Error.Display()
	}
	return &Error{Code: code, Message: message, Data: m.Error.Get("data").Clone()}
}

// Error codes of JSON-RPC and MCP.
const (
	CodeRefused             = -1
	CodeParse               = -32700
	CodeInvalidRequest      = -32600
	CodeMethodNotFound      = -32601
	CodeInvalidParams       = -32602
	CodeInternal            = -32603
	CodeResourceNotFound    = -32002
	CodeHeaderMismatch      = -32020
	CodeMissingCapability   = -32021
	CodeUnsupportedRevision = -32022
	CodeURLElicitation      = -32042
)

// Error is a JSON-RPC error object.
type Error struct {
	Code    int64
	Message string
	Data    JSON
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// JSON returns the error as it is sent.
func (e *Error) JSON() JSON {
	return Object(M("code", Int(e.Code)), M("message", String(e.Message)), M("data", e.Data))
}

func envelope(members ...Member) JSON {
	return Object(append([]Member{M("jsonrpc", JSON(`"2.0"`))}, members...)...)
}

// NewRequest builds a request.
func NewRequest(id ID, method string, params JSON) JSON {
	return envelope(M("id", id.JSON()), M("method", String(method)), M("params", params))
}

// NewNotification builds a notification.
func NewNotification(method string, params JSON) JSON { return NewRequest("", method, params) }

// NewResult builds a successful response.
func NewResult(id ID, result JSON) JSON { return envelope(M("id", id.JSON()), M("result", result)) }

// NewError builds a failed response.
func NewError(id ID, failure *Error) JSON {
	return envelope(M("id", id.JSON()), M("error", failure.JSON()))
}
