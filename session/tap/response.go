package tap

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// receive returns the response with a body that is logged as the host reads it.
func (x *exchange) receive(response *http.Response) (*http.Response, error) {
	if session := response.Header.Get(protocol.HeaderSession); session != "" && x.info.method == protocol.Initialize {
		x.clients.name(x.client, session, nil)
	}
	head := *response
	head.Header = response.Header.Clone()
	x.redirect(response)
	encodings, streams := transport.Encodings(response.Header), protocol.MediaType(response.Header) == protocol.MediaEvents && response.StatusCode < 300
	if encodings != nil && (x.gate.Armed() && (x.posted || streams) || x.info.opensStream && streams) {
		// A message may have to be held, or an endpoint replaced, which cannot be done within compressed bytes.
		transport.DecodeBody(response)
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		encodings = nil
	}
	switch {
	case response.StatusCode == http.StatusSwitchingProtocols:
		x.journal.LogResponse(x.number, &head, nil)
		x.note(protocol.Server, protocol.Notice{Warning: true, Text: "the connection switches to another protocol, which passes unread"})
		x.replied.Store(true)
		x.leave("")
	case streams:
		x.journal.LogResponse(x.number, &head, nil)
		x.relayEvents(response, encodings)
	case x.posted && encodings == nil && x.gate.Armed():
		return x.holdBody(response, &head)
	default:
		body := &watchedBody{ReadCloser: response.Body, left: response.ContentLength}
		body.ended = func(payload transport.Payload, err error) { x.finishEncoded(&head, encodings, payload, err) }
		response.Body = body
		if body.left == 0 {
			body.end(nil)
		}
	}
	return response, nil
}

// localize returns how the host must be told of a URL that the server gave, to stay with the proxy.
func (x *exchange) localize(given string) (address *url.URL, told string) {
	address, err := x.request.URL.Parse(given)
	if err != nil {
		return nil, given
	}
	path, routed := x.routes.inward(address)
	if !routed {
		return address, given
	}
	told = "http://" + x.local.Host + path
	if same, err := x.local.Parse(given); err == nil && same.String() == told {
		return address, given
	}
	notice := protocol.Notice{Text: "the host is given the tap's address for " + address.Path}
	if !x.routes.isOwn(address) {
		notice = protocol.Notice{Warning: true, Text: "the server leads to another origin, " + transport.OriginOf(address) +
			": the tap passes the host's requests on to it, without credentials"}
	}
	x.note(protocol.Server, notice)
	return address, told
}

// redirect keeps a Location from leading the host around the proxy. A browser that is signing in may leave.
func (x *exchange) redirect(response *http.Response) {
	address, err := response.Location()
	if err != nil || response.StatusCode/100 != 3 {
		return
	}
	if x.routes.isOwn(address) || x.posted || x.info.opensStream || x.info.session != "" {
		_, told := x.localize(response.Header.Get("Location"))
		response.Header.Set("Location", told)
	}
}

// carriesMessage reports whether a body is where a message belongs, as opposed to an error page or a complaint about the session.
func (x *exchange) carriesMessage(head *http.Response, body []byte) bool {
	if !x.posted || len(bytes.TrimSpace(body)) == 0 {
		return false
	}
	if head.StatusCode < 300 && protocol.MediaType(head.Header) == protocol.MediaJSON {
		return true
	}
	reply := protocol.Parse(body)
	refusesCredentials := head.StatusCode == http.StatusUnauthorized || head.StatusCode == http.StatusForbidden
	return reply.Type == protocol.Response && reply.ID.Exists() && protocol.IDOf(reply.ID) == x.info.id && !refusesCredentials
}

// finish logs a response that is not a stream, and ends the exchange.
func (x *exchange) finish(head *http.Response, body transport.Payload, err error) {
	if err == nil && (body.Oversize != nil || x.carriesMessage(head, body.Data)) {
		x.journal.LogResponse(x.number, head, nil)
		x.logReply(body)
	} else {
		x.journal.LogResponse(x.number, head, body.Data)
	}
	x.conclude(head, err)
}

func (x *exchange) logReply(body transport.Payload) {
	x.replied.Store(true)
	x.freeID()
	body.Data = bytes.TrimSuffix(body.Data, []byte{'\n'})
	x.logEvent(body.Frame(protocol.Server, protocol.Wire))
}

func (x *exchange) conclude(head *http.Response, err error) {
	reason := ""
	if err != nil {
		reason = "the response was cut off: " + err.Error()
	} else if head.StatusCode >= 300 {
		reason = fmt.Sprintf("HTTP %d %s", head.StatusCode, http.StatusText(head.StatusCode))
	}
	x.leave(reason)
	x.noteStatus(head.StatusCode)
}

// noteStatus follows what a status, or 0 for none, says about the session.
func (x *exchange) noteStatus(status int) {
	accepted := status/100 == 2
	switch {
	case x.info.session != "" && accepted && x.request.Method == http.MethodDelete:
		x.clients.end(x.client, protocol.Exit{Asked: true})
	case x.info.session != "" && status == http.StatusNotFound && x.posted && !x.replied.Load():
		x.clients.end(x.client, protocol.Exit{Error: "the server no longer knows the session"})
	case !accepted && x.info.method == protocol.Initialize && x.stream == nil:
		x.clients.resetHandshake(x.client)
	}
}

// holdBody reads a response whole, and puts its message to the breakpoints.
func (x *exchange) holdBody(response, head *http.Response) (*http.Response, error) {
	body, whole, err := readUpTo(&response.Body, protocol.MaxMessageSize)
	if err != nil {
		_ = response.Body.Close()
		x.noteUndecodable(err)
		x.finish(head, transport.Payload{Data: body}, err)
		return nil, err
	}
	if !whole {
		x.finish(head, transport.Payload{Oversize: &protocol.Oversize{Size: max(response.ContentLength, int64(len(body))), Replies: x.message.ID}}, nil)
		return response, nil
	}
	if !x.carriesMessage(head, body) {
		x.finish(head, transport.Payload{Data: body}, nil)
		return response, nil
	}
	_ = response.Body.Close()
	x.journal.LogResponse(x.number, head, nil)
	data, how, logged := x.hold(protocol.Server, body)
	if how != protocol.Continued {
		logged()
		<-x.request.Context().Done()
		x.leave("")
		return nil, context.Canceled
	}
	x.logReply(transport.Payload{Data: data})
	logged()
	x.conclude(head, nil)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	response.Header.Set("Content-Length", strconv.Itoa(len(data)))
	return response, nil
}

// watchedBody gathers what is read of a body, and reports it before the last bytes are returned.
type watchedBody struct {
	io.ReadCloser
	// left is negative for a body of unknown length.
	left     int64
	gathered transport.Gatherer
	ended    func(transport.Payload, error)
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	_, _ = b.gathered.Write(buffer[:n])
	b.left -= int64(n)
	if b.left == 0 || err == io.EOF {
		b.end(nil)
	} else if err != nil {
		b.end(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.end(context.Canceled)
	return b.ReadCloser.Close()
}

func (b *watchedBody) end(err error) {
	if ended := b.ended; ended != nil {
		b.ended = nil
		ended(b.gathered.Take(), err)
	}
}
