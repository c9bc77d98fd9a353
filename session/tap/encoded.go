package tap

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// finishEncoded is finish for a body that has passed in any encodings. It logs a decoded copy.
func (x *exchange) finishEncoded(head *http.Response, encodings []string, body transport.Payload, err error) {
	if encodings != nil && body.Oversize == nil {
		var decoded transport.Gatherer
		_, failure := io.Copy(&decoded, io.LimitReader(transport.Decode(encodings, bytes.NewReader(body.Data)), protocol.MaxMessageSize+1))
		body = decoded.Take()
		if body.Oversize != nil {
			body.Oversize.Replies = x.message.ID
		}
		if err == nil {
			err = failure
			x.noteUndecodable(err)
		}
	}
	x.finish(head, body, err)
}

// noteUndecodable logs a gap if err says that an MCP response could not be decoded.
func (x *exchange) noteUndecodable(err error) {
	failure, undecodable := errors.AsType[*transport.EncodingError](err)
	if undecodable && (x.posted || x.info.opensStream || x.info.session != "") {
		x.note(protocol.Server, protocol.Gap{Frames: 1, Reason: failure.Error()})
		// The host may be able to read it.
		x.replied.Store(true)
	}
}

// passEncoded copies a stream to the host as it is, and to log decoded.
func (x *exchange) passEncoded(host io.Writer, upstream io.Reader, encodings []string, log io.Writer) error {
	source := &laggingTee{from: upstream, to: host}
	_, err := io.Copy(log, transport.Decode(encodings, source))
	x.noteUndecodable(err)
	// What the decoder has left is the host's too.
	_, err = io.Copy(io.Discard, source)
	return cmp.Or(err, source.flush())
}

// laggingTee passes on what was read from it only when more is asked for. By then its
// reader has logged what those bytes held, so the host cannot answer a message that is not yet in the log.
type laggingTee struct {
	from io.Reader
	to   io.Writer
	last []byte
	err  error
}

func (t *laggingTee) Read(buffer []byte) (n int, err error) {
	if t.err = cmp.Or(t.flush(), t.err); t.err != nil {
		return 0, t.err
	}
	n, t.err = t.from.Read(buffer)
	t.last = append(t.last, buffer[:n]...)
	if n > 0 {
		return n, nil
	}
	return 0, t.err
}

func (t *laggingTee) flush() (err error) {
	if len(t.last) > 0 {
		_, err = t.to.Write(t.last)
		t.last = t.last[:0]
	}
	return err
}
