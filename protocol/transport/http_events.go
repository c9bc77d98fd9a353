package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"mcploupe/protocol"
)

// endpointTimeout is how long an open stream may take to name its endpoint.
const endpointTimeout = 10 * time.Second

// errNotEvents is wrapped in the error of a server that does not speak HTTP+SSE.
var errNotEvents = errors.New("no HTTP+SSE stream")

// eventSession is a session of the HTTP+SSE transport: one GET stream that
// carries all that the server sends, and an endpoint to which we post.
type eventSession struct {
	// ready is closed once endpoint or err is set.
	ready    chan struct{}
	endpoint *url.URL
	err      error
}

// eventSession returns the HTTP+SSE session, or nil. If wanted, there is one from now on.
func (p *post) eventSession(wanted bool) *eventSession {
	c := p.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.events == nil && wanted {
		events := &eventSession{ready: make(chan struct{})}
		c.events = events
		c.working.Go(func() { c.runEvents(events, p.deadline, p.SigningIn) })
	}
	return c.events
}

func (c *HTTPConn) runEvents(events *eventSession, deadline time.Time, signingIn func(bool)) {
	s := &stream{conn: c, exchange: c.NextExchange(), deadline: deadline}
	s.deliver = func(payload Payload) { c.journal.log(s.exchange, payload.Frame(protocol.Server, protocol.Wire)) }
	response, err := s.open(c.ctx, signingIn) //nolint:bodyclose // the deferred Close below; the closure hides it from the linter
	if err != nil {
		if status, refused := errors.AsType[*StatusError](err); refused && status.Refusal() {
			err = fmt.Errorf("%w: %w", errNotEvents, err)
		}
		events.err = err
		close(events.ready)
		return
	}
	hangUp := func() { _ = response.Body.Close() }
	defer response.Body.Close()
	patience := time.AfterFunc(endpointTimeout, hangUp)
	defer patience.Stop()
	s.endpoint = func(address string) {
		s.endpoint = nil
		patience.Stop()
		events.endpoint, events.err = resolveEndpoint(response.Request.URL, address)
		if events.err != nil {
			hangUp()
			return
		}
		c.accepted(response, SSE)
		close(events.ready)
	}
	if err = s.read(response.Body); !isUndecodable(err) {
		err = nil
	}
	if events.endpoint != nil {
		c.end(cmp.Or[error](err, &Failure{Reason: "the server's event stream ended, and the session with it"}))
		return
	}
	events.err = cmp.Or(events.err, err)
	if events.err == nil {
		events.err = fmt.Errorf("%w: %w", errNotEvents, &Failure{
			Reason: "the stream sent no endpoint event",
			Hint:   "If the server speaks Streamable HTTP, leave out --transport. A proxy may also be holding the stream back.",
		})
	}
	close(events.ready)
}

func resolveEndpoint(base *url.URL, address string) (*url.URL, error) {
	endpoint, err := base.Parse(address)
	if err != nil {
		return nil, &Failure{Reason: fmt.Sprintf("the server's endpoint event holds %q, which is not a URL", excerpt([]byte(address), 200))}
	}
	if OriginOf(endpoint) != OriginOf(base) {
		return nil, &Failure{
			Reason: "the server's endpoint is on another origin, " + OriginOf(endpoint),
			Hint:   "Messages go only to the origin of the stream. Have the server send a relative endpoint, or connect through that origin.",
		}
	}
	return endpoint, nil
}

func (p *post) sendToEndpoint(ctx context.Context, events *eventSession) error {
	c := p.conn
	select {
	case <-events.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if events.err != nil {
		return events.err
	}
	x := p.exchange()
	x.address, x.session = events.endpoint, session{}
	response, err := c.do(ctx, x)
	if err != nil {
		return err
	}
	if response.StatusCode >= 300 {
		err := p.refused(response)
		if status, ok := errors.AsType[*StatusError](err); ok && status.Status == http.StatusNotFound && !status.Answered {
			status.Expired = p.Revision != ""
		}
		return err
	}
	body := readRefusal(response)
	if !p.answers(protocol.Parse(body)) {
		c.journal.LogResponse(p.Exchange, response, body)
		if isWebPage(body) {
			return c.newStatusError(response, c.journal.secrets.Mask(body))
		}
		return nil
	}
	c.journal.LogResponse(p.Exchange, response, nil)
	c.tolerate(p.Exchange, "the server replies in the response to the POST, where HTTP+SSE has replies on the stream")
	p.deliver(Payload{Data: body})
	return nil
}

// isWebPage goes by the body, since Express labels even a plain "Accepted" as HTML.
func isWebPage(body []byte) bool {
	start := bytes.ToLower(bytes.TrimSpace(body[:min(len(body), 256)]))
	return bytes.HasPrefix(start, []byte("<!doctype html")) || bytes.HasPrefix(start, []byte("<html"))
}
