// Package transport carries messages to and from a server. It frames bytes and
// reports them, and knows a reply only as the end of its own HTTP exchange.
package transport

import (
	"context"
	"net/http"
	"time"

	"mcploupe/protocol"
)

// Sink takes a connection's frames: a protocol.Start first, then all that the
// server sends and what happens to the connection, and a protocol.Exit last.
// It may be called from several goroutines, may block to slow a flood, and
// owns each frame's Data.
type Sink func(protocol.Frame)

// Dialer opens connections to one server.
type Dialer interface {
	// Dial opens a connection without waiting for the server to speak. When it
	// fails, sink has already had the Start and an Exit that says why.
	Dial(ctx context.Context, sink Sink) (Conn, error)
}

// Conn is one connection: a process, or a session with an HTTP server.
type Conn interface {
	// NextExchange reserves the number of the HTTP exchange that will carry a
	// message, so that it can be logged before it is sent. It is 0 off HTTP.
	NextExchange() uint32

	// Send queues a message and returns at once; on a stream, messages go out in
	// the order of the calls. The channel yields once, when the transport is done
	// with the message: nil, or why no reply can be expected. Over HTTP, that is
	// after the reply has gone to the sink, and ending ctx closes the reply's stream.
	Send(ctx context.Context, message Outgoing) <-chan error

	// Done is closed once the Exit has gone to the sink.
	Done() <-chan struct{}

	// Close ends the connection, with the server's whole process tree, and waits for Done.
	Close() error
}

// Outgoing is a message to send. The caller has logged it.
type Outgoing struct {
	Data     []byte
	Exchange uint32
	// Revision is the one in force, or empty before a handshake has ended.
	Revision protocol.Revision
	// Header holds HTTP headers for this message alone.
	Header http.Header
	// Patience is how long the sender waits for a reply. Within it, a message that is refused with
	// Retry-After is sent again, unless it may have had its effect.
	Patience time.Duration
	// SigningIn, if set, is told when the message begins and ceases to wait for an
	// Authorizer's challenge, so that a timeout need not count a person's time.
	SigningIn func(active bool)
}
