package tap

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session/breakpoints"
)

// exchange is one request of a host's, and what comes back for it.
type exchange struct {
	*Proxy
	number uint32
	// local is the URL that the host asked for, and request what goes to the server.
	local   *url.URL
	request *http.Request
	client  *client
	info    requestInfo
	// message is the request's body, if posted says that it is where a message belongs.
	message protocol.Message
	posted  bool
	// stream is the client's HTTP+SSE stream, if it has one.
	stream *relay

	// replied says that the reply has passed, and replyDropped that it was dropped.
	replied, replyDropped atomic.Bool
	freeID                func()
}

// roundTrip forwards a request. Its body is read whole first, since only that tells whose it is.
func (p *Proxy) roundTrip(request *http.Request) (*http.Response, error) {
	x := &exchange{Proxy: p, number: p.journal.NextExchange(), request: request}
	x.local = &url.URL{Scheme: "http", Host: request.Host, Path: request.URL.Path, RawPath: request.URL.RawPath, RawQuery: request.URL.RawQuery}
	body, whole, err := readUpTo(&request.Body, protocol.MaxMessageSize)
	if err != nil {
		return nil, err
	}
	x.address()
	x.enter(body, whole)
	return x.forward(body, whole)
}

// readUpTo reads a body, and leaves it to be read again. It is not whole if it exceeds the limit.
func readUpTo(body *io.ReadCloser, limit int64) (data []byte, whole bool, err error) {
	if *body == nil {
		return nil, true, nil
	}
	data, err = io.ReadAll(io.LimitReader(*body, limit+1))
	*body = readCloser{io.MultiReader(bytes.NewReader(data), *body), *body}
	return data, int64(len(data)) <= limit, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

// address turns the request toward the server, and learns its credentials.
func (x *exchange) address() {
	request := x.request
	var own bool
	request.URL, own = x.routes.outward(x.local)
	request.Host = ""
	if own {
		maps.Copy(request.Header, x.header)
		request.Host = x.header.Get("Host")
		if user := x.routes.target.User; user != nil && request.Header.Get("Authorization") == "" {
			password, _ := user.Password()
			request.SetBasicAuth(user.Username(), password)
		}
	}
	if x.routes.prefix != "" {
		// It would give the key away.
		request.Header.Del("Referer")
	}
	// They are learned before the message is logged, which may repeat them.
	x.options.Secrets.MaskHeader(request.Header)
	x.options.Secrets.MaskURL("?" + request.URL.RawQuery)
	if !own {
		request.Header = withoutCredentials(request.Header)
	}
	if request.Method == http.MethodGet {
		// A breakpoint that is set later could not hold the events of a stream that passes compressed.
		request.Header.Del("Accept-Encoding")
	}
}

func (x *exchange) enter(body []byte, whole bool) {
	request := x.request
	if request.Method == http.MethodPost && whole && len(body) > 0 {
		x.message = protocol.Parse(body)
		atEndpoint := request.URL.Path == x.routes.target.Path && protocol.MediaType(request.Header) == protocol.MediaJSON
		x.posted = x.message.Type.IsRPC() || atEndpoint
	}
	x.info = requestInfoOf(request, x.message)
	x.info.opensStream = request.Method == http.MethodGet && x.info.session == "" && strings.Contains(request.Header.Get("Accept"), protocol.MediaEvents)
	x.client, x.stream = x.clients.enter(x.info, request.URL.String())
	x.exchanges.Store(x.number, x.client.number)
	x.freeID = sync.OnceFunc(func() {
		if x.info.id != "" {
			x.clients.answered(x.client, x.info.id)
		}
	})
}

// leave ends the exchange. If it was to bring a reply and has not, the reason is logged.
func (x *exchange) leave(reason string) {
	gone, modern := x.request.Context().Err() != nil, x.message.Params.Get("_meta", protocol.MetaRevision).Exists()
	if x.info.id != "" && !x.replied.Load() {
		abandoned := protocol.Abandoned{ID: x.message.ID, Reason: protocol.AbandonFailed, Detail: reason}
		switch {
		case gone && modern:
			abandoned.Reason, abandoned.Detail = protocol.AbandonCancelled, "the client closed the stream"
		case gone:
			// Before 2026-07-28 that cancels nothing, and the reply may come on a resumed stream.
			abandoned.Detail = ""
		case reason == "" && modern:
			abandoned.Detail = transport.ErrStreamEnded.Error()
		}
		if abandoned.Detail != "" {
			x.note(protocol.Client, abandoned)
		}
	}
	x.freeID()
	x.exchanges.Delete(x.number)
}

func (x *exchange) frame(from protocol.Side, data []byte) protocol.Frame {
	return protocol.Frame{From: from, Conn: x.client.number, Exchange: x.number, Data: data}
}

func (x *exchange) logEvent(event protocol.Frame) {
	event.Conn, event.Exchange = x.client.number, x.number
	x.log(event)
}

func (x *exchange) note(from protocol.Side, event protocol.Event) {
	x.logEvent(protocol.EventFrame(from, event))
}

// hold puts a whole body to the breakpoints and waits. It returns what to send, and
// logged, to call once that is in the log.
func (x *exchange) hold(from protocol.Side, body []byte) (data []byte, how protocol.Release, logged func()) {
	type decision struct {
		data []byte
		how  protocol.Release
	}
	decided, done := make(chan decision, 1), make(chan struct{})
	pass := func(how protocol.Release) func([]byte) {
		return func(data []byte) {
			decided <- decision{data, how}
			<-done
		}
	}
	taken := x.gate.Armed() && x.gate.Offer(breakpoints.Passage{
		Frame: x.frame(from, body), Context: x.request.Context(), Log: x.logEvent,
		Forward: pass(protocol.Continued), Reply: pass(protocol.Replied),
		Done: func(how protocol.Release) { decided <- decision{nil, how} },
	})
	if !taken {
		return body, protocol.Continued, func() {}
	}
	v := <-decided
	return v.data, v.how, func() { close(done) }
}

// forward logs the request and sends it, unless a breakpoint decides otherwise.
func (x *exchange) forward(body []byte, whole bool) (*http.Response, error) {
	if !x.posted {
		if !whole {
			x.note(protocol.Client, protocol.Oversize{Size: max(x.request.ContentLength, int64(len(body)))})
			return x.send(nil)
		}
		x.request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		return x.send(body)
	}
	data, how, logged := x.hold(protocol.Client, body)
	switch how {
	case protocol.Replied:
		x.log(x.frame(protocol.Client, body))
		logged()
		return x.answer(data), nil
	case protocol.Dropped, protocol.Withdrawn:
		logged()
		return x.ignore()
	}
	if !bytes.Equal(data, body) {
		x.edit(data)
	}
	x.request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	x.request.Body, _ = x.request.GetBody()
	x.request.ContentLength, x.request.TransferEncoding = int64(len(data)), nil
	x.log(x.frame(protocol.Client, data))
	logged()
	return x.send(nil)
}

// send passes the request on. body is what is logged with its head.
func (x *exchange) send(body []byte) (*http.Response, error) {
	response, logged, err := x.call(x.number, x.request, body)
	if err != nil {
		x.noteStatus(0)
		x.leave(err.Error())
		return nil, err
	}
	if logged {
		x.conclude(response, nil)
		return response, nil
	}
	return x.receive(response)
}

// edit makes the headers that repeat parts of the message agree with its new bytes.
func (x *exchange) edit(data []byte) {
	x.message = protocol.Parse(data)
	x.request.Header.Del("Content-Length")
	if x.request.Header.Get(protocol.HeaderMethod) != "" {
		protocol.SetMessageHeaders(x.request.Header, x.message, "")
	}
}

// respond ends the exchange with a response of our own.
func (x *exchange) respond(status int, body []byte) *http.Response {
	response := &http.Response{
		StatusCode: status, Header: http.Header{}, ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)), Request: x.request,
	}
	if body != nil {
		response.Header.Set("Content-Type", protocol.MediaJSON)
	}
	x.replied.Store(true)
	x.leave("")
	return response
}

// answer gives the host a reply of the user's, the way the server would.
func (x *exchange) answer(reply []byte) *http.Response {
	if x.stream != nil {
		x.stream.say(reply, eventEncoder(transport.SSEEvent{}))
		return x.respond(http.StatusAccepted, nil)
	}
	x.log(x.frame(protocol.Server, reply))
	return x.respond(http.StatusOK, reply)
}

// ignore treats a message like a server that takes it and does nothing.
func (x *exchange) ignore() (*http.Response, error) {
	if x.info.id == "" || x.stream != nil {
		return x.respond(http.StatusAccepted, nil), nil
	}
	<-x.request.Context().Done()
	// The server never had the request, so the log has none to give up on.
	x.replied.Store(true)
	x.leave("")
	return nil, context.Canceled
}

// post sends the server the user's reply to one of its own requests, as the host would have.
func (x *exchange) post(address *url.URL, session string, reply []byte) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	number := x.journal.NextExchange()
	x.exchanges.Store(number, x.client.number)
	defer x.exchanges.Delete(number)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(reply))
	if err != nil {
		x.journal.LogFailure(number, err)
		return
	}
	request.Header = x.request.Header.Clone()
	if !x.routes.isOwn(address) {
		request.Header = withoutCredentials(request.Header)
	}
	request.Header.Del("Content-Length")
	request.Header.Del(protocol.HeaderLastEvent)
	request.Header.Set("Content-Type", protocol.MediaJSON)
	request.Header.Set("Accept", protocol.MediaJSON+", "+protocol.MediaEvents)
	if session != "" {
		request.Header.Set(protocol.HeaderSession, session)
	}
	x.log(protocol.Frame{From: protocol.Client, Conn: x.client.number, Exchange: number, Data: reply})
	response, logged, err := x.call(number, request, nil)
	if err != nil {
		return
	}
	if !logged {
		x.journal.LogResponse(number, response, nil)
	}
	_ = response.Body.Close()
}
