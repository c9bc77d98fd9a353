// Package protocol is the MCP wire: frames, messages, revisions and the types
// inside them. It keeps no state and knows nothing of the terminal.
package protocol

import (
	"bytes"
	"time"
)

// MaxMessageSize is the largest message that is kept. A larger one is reported and skipped.
const MaxMessageSize = 256 << 20

// Side is one end of a session.
type Side uint8

// The two sides.
const (
	Client Side = iota
	Server
)

func (s Side) String() string {
	if s == Client {
		return "client"
	}
	return "server"
}

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

// Channel is the way by which a frame's bytes came.
type Channel uint8

const (
	// Wire is a line, HTTP body or SSE event where a JSON-RPC message belongs.
	// It may turn out to be anything.
	Wire Channel = iota
	// Stderr is a line of the server's standard error.
	Stderr
	// Meta is an Event, encoded by EventFrame.
	Meta
)

// Seq is a frame's place in its log, from 1. Zero means no frame.
type Seq uint32

// Frame is one immutable entry in a session's log.
type Frame struct {
	// Seq and Time are set by the log. Times strictly increase within a log, so a
	// time names a frame even in an excerpt, where numbers change.
	Seq  Seq
	Time time.Time

	From    Side
	Channel Channel
	// Conn numbers the connection, from 1. Request ids are unique only within one.
	Conn uint32
	// Exchange numbers the HTTP exchange that carried the frame, from 1; 0 off HTTP.
	Exchange uint32
	// Continues is the id of the request that this one retries, where the sender knows it.
	Continues ID
	// Data is the exact bytes, less the line feed that ended them.
	Data []byte
	// Valid says that Data is known to be JSON, which spares checking it again. False proves nothing.
	Valid bool
}

// Message parses a Wire frame. Any other has the zero Message.
func (f Frame) Message() Message {
	if f.Channel != Wire {
		return Message{}
	}
	if f.Valid {
		return ParseValid(bytes.TrimSpace(f.Data))
	}
	return Parse(f.Data)
}

// IsJSON reports whether the frame's data is to be read as JSON. Stderr never is.
func (f Frame) IsJSON() bool { return f.Channel != Stderr && (f.Valid || Valid(f.Data)) }
