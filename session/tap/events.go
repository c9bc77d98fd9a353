package tap

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// relayEvents gives a response a body that passes each event of the server's stream on as it comes.
// One that has encodings passes as it is, and a decoded copy is logged.
func (x *exchange) relayEvents(response *http.Response, encodings []string) {
	ctx, upstream := x.request.Context(), response.Body
	reader, writer := io.Pipe()
	response.Body, response.ContentLength = reader, -1
	response.Header.Del("Content-Length")
	session := cmp.Or(response.Header.Get(protocol.HeaderSession), x.info.session)

	// endpoint is set once the stream has turned out to be that of HTTP+SSE.
	var endpoint atomic.Pointer[url.URL]
	stream := newEvents()
	r := &relay{tap: x.Tap, framing: stream, stamp: x.frame(protocol.Server, nil), ctx: ctx, out: writer, settled: x.noteSettled}
	r.reply = func(data []byte) { x.post(cmp.Or(endpoint.Load(), x.request.URL), session, data) }
	if x.info.opensStream {
		r.keepsBack = func() bool { return stream.count == 0 }
		stream.endpoint = func(given string) string {
			address, told := x.localize(given)
			if address != nil {
				endpoint.Store(address)
				// The host's requests are known by where they lead.
				led, _ := x.local.Parse(told)
				outward, _ := x.routes.outward(led)
				x.clients.name(x.client, outward.String(), r)
			}
			return told
		}
	}
	x.serving.Go(func() {
		var err error
		if encodings == nil {
			_, err = io.Copy(r, upstream)
			x.noteUndecodable(err)
		} else {
			r.out, r.passive = io.Discard, true
			err = x.passEncoded(writer, upstream, encodings, r)
		}
		_ = upstream.Close()
		r.finish()
		if x.replyDropped.Load() {
			// To the host, a dropped reply is one that never comes.
			<-ctx.Done()
		}
		if endpoint.Load() != nil {
			exit := protocol.Exit{Asked: true}
			if ctx.Err() == nil {
				exit = protocol.Exit{Error: "the server's event stream ended, and the session with it"}
			}
			x.clients.end(x.client, exit)
		}
		x.leave("")
		_ = writer.CloseWithError(err)
	})
}

// noteSettled watches for the reply to the exchange's own request.
func (x *exchange) noteSettled(data []byte, how protocol.Release) {
	if x.info.id == "" || data != nil && protocol.ParseValid(data).Type != protocol.Response {
		return
	}
	if how == protocol.Dropped {
		x.replyDropped.Store(true)
		return
	}
	x.replied.Store(true)
	x.freeID()
}

// events is the framing of a text/event-stream. A unit ends with a blank line.
type events struct {
	parser *transport.SSEParser
	// parsed is the unit's event, if has says that it was more than comments.
	parsed transport.SSEEvent
	has    bool
	count  int
	// endpoint, if set, returns what the host is told for the data of a first event of that name.
	endpoint func(given string) string

	inUnit, inLine, afterCR bool
}

func newEvents() *events {
	e := &events{}
	e.parser = transport.NewSSEParser(func(event transport.SSEEvent) { e.parsed, e.has = event, true })
	return e
}

func (e *events) scan(data []byte) (n int, ended bool) {
	for n < len(data) && !ended {
		// The line feed of a CRLF that was split is a unit of its own if the CR ended one.
		if e.afterCR && data[n] == '\n' {
			n, e.afterCR, ended = n+1, false, !e.inUnit
			continue
		}
		end := transport.LineEnd(data[n:])
		if end < 0 {
			n, e.inUnit, e.inLine, e.afterCR = len(data), true, true, false
			break
		}
		ended, n = end == 0 && !e.inLine, n+end+1
		e.inUnit, e.inLine, e.afterCR = !ended, false, data[n-1] == '\r'
		if e.afterCR && n < len(data) && data[n] == '\n' {
			n, e.afterCR = n+1, false
		}
	}
	_, _ = e.parser.Write(data[:n])
	return n, ended
}

func (e *events) take() unit {
	if e.inUnit {
		if cut, some := e.parser.Unfinished(); some && cut.IsMessage() {
			return unit{detail: protocol.Notice{Warning: true, Text: "the stream ended inside an event, which clients drop"}}
		}
	}
	event, has := e.parsed, e.has
	e.parsed, e.has = (transport.SSEEvent{}), false
	if !has {
		return unit{}
	}
	u := unit{encode: eventEncoder(event)}
	if detail, some := event.Detail(); some {
		u.detail = detail
	}
	u.some = event.IsMessage()
	if u.some {
		u.message.Frame = event.Frame(protocol.Server, protocol.Wire)
	}
	e.count++
	if e.count == 1 && event.Name == "endpoint" && e.endpoint != nil {
		given := string(bytes.TrimSpace(event.Data))
		if told := e.endpoint(given); told != given {
			u.instead = u.encode([]byte(told))
		}
	}
	return u
}

// eventEncoder returns a function that writes an event like the given one, with other data.
func eventEncoder(like transport.SSEEvent) func(data []byte) []byte {
	head := "event: " + cmp.Or(like.Name, "message") + "\n"
	if like.HasID {
		head += "id: " + like.ID + "\n"
	}
	return func(data []byte) []byte {
		lines := strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ").Replace(string(data))
		return []byte(head + "data: " + lines + "\n\n")
	}
}
