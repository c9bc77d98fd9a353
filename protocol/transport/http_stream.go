package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"mcploupe/protocol"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// minRetry keeps a server's "retry: 0" from making us spin.
	minRetry = 20 * time.Millisecond
	// healthyAge is how long a stream must last to count as having worked.
	healthyAge = 5 * time.Second
	// maxResumeFailures is how many attempts in a row may fail before a request is given up.
	maxResumeFailures = 4
)

// Backoff returns how long to wait before coming back, after so many fruitless attempts in a row.
func Backoff(attempts int) time.Duration { return min(firstBackoff<<min(attempts, 8), maxBackoff) }

var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// pump copies a body to its end.
func pump(to io.Writer, body io.Reader) error {
	buffer := readBuffers.Get().(*[readSize]byte)
	defer readBuffers.Put(buffer)
	_, err := io.CopyBuffer(to, body, buffer[:])
	return err
}

// stream is an event stream, across the responses that resume it.
type stream struct {
	conn     *HTTPConn
	exchange uint32
	deliver  func(Payload)
	// endpoint is called for the event that opens HTTP+SSE. It may be nil.
	endpoint func(address string)

	// deadline bounds the waiting for Retry-After while the stream is opened.
	deadline time.Time

	lastID    string
	retry     *int64
	fruitless int
	// retryAfter is the wait that the latest refusal to open it asked for.
	retryAfter time.Duration
}

// read delivers a response's events until it ends, and returns the error that ended it, if any.
func (s *stream) read(body io.Reader) error {
	began, before := time.Now(), s.lastID
	parser := NewSSEParser(s.handle)
	err := pump(parser, body)
	if event, cut := parser.Unfinished(); cut && event.IsMessage() {
		if protocol.Valid(event.Data) {
			s.conn.tolerate(s.exchange, "the stream's last event lacks the blank line that ends it, so other clients drop it")
			s.handle(event)
		} else if !errors.Is(err, context.Canceled) {
			s.conn.notice(s.exchange, true, "the stream ended inside an event: "+excerpt(event.Data, 200))
		}
	}
	if s.lastID != before || time.Since(began) > healthyAge {
		s.fruitless = 0
	}
	return err
}

func (s *stream) handle(event SSEEvent) {
	if event.HasID {
		s.lastID = event.ID
	}
	if event.Retry != nil {
		s.retry = event.Retry
	}
	if event.Name != "" && protocol.Parse(event.Data).Version != nil {
		s.conn.tolerate(s.exchange, "a message came in an event whose type is not \"message\", which other clients ignore")
		s.conn.journal.log(s.exchange, protocol.EventFrame(protocol.Server, protocol.StreamEvent{Name: event.Name, Message: true}))
		event.Name = ""
	}
	if detail, some := event.Detail(); some {
		s.conn.journal.log(s.exchange, protocol.EventFrame(protocol.Server, detail))
	}
	switch {
	case event.IsMessage():
		s.deliver(event.Payload)
	case event.Name == "endpoint" && s.endpoint != nil:
		s.endpoint(string(bytes.TrimSpace(event.Data)))
	}
}

// pause waits before coming back: as long as the server asked, and longer each time that it is in vain.
func (s *stream) pause(ctx context.Context, what string) bool {
	wait := Backoff(s.fruitless)
	if s.retry != nil {
		asked := max(time.Duration(*s.retry)*time.Millisecond, minRetry)
		if s.fruitless == 0 || asked > wait {
			wait = asked
		}
	}
	s.fruitless++
	if ctx.Err() != nil {
		return false
	}
	action := "reopening it"
	if s.lastID != "" {
		action = "resuming after event " + s.lastID
	}
	if s.retryAfter > 0 {
		wait, s.retryAfter = max(wait, s.retryAfter), 0
		s.conn.noteWait(fmt.Sprintf("%s, and the server sent Retry-After; %s in %v", what, action, wait), wait)
	} else {
		s.conn.notice(s.exchange, false, fmt.Sprintf("%s; %s in %v", what, action, wait))
	}
	return !closedWithin(ctx.Done(), wait)
}

// open sends a GET, for a stream of its own or for the rest of one. It returns only an event stream.
func (s *stream) open(ctx context.Context, signingIn func(bool)) (*http.Response, error) {
	c, session := s.conn, s.conn.currentSession()
	header := session.header()
	header["Accept"] = []string{protocol.MediaEvents}
	if s.lastID != "" {
		header[protocol.HeaderLastEvent] = []string{s.lastID}
	}
	response, err := c.do(ctx, exchange{
		number: s.exchange, method: http.MethodGet, address: c.address, header: header, session: session, deadline: s.deadline, signingIn: signingIn,
	})
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || protocol.MediaType(response.Header) != protocol.MediaEvents {
		s.retryAfter, _ = askedWait(response)
		return nil, c.newStatusError(response, c.discard(s.exchange, response))
	}
	c.journal.LogResponse(s.exchange, response, nil)
	return response, nil
}

// follow opens the stream and reads it to its end. It fails only if the stream does not open or cannot be decoded.
func (s *stream) follow(ctx context.Context, signingIn func(bool)) error {
	response, err := s.open(ctx, signingIn)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := s.read(response.Body); isUndecodable(err) {
		return err
	}
	return nil
}

// worthRetrying reports whether a GET that failed might succeed later. A 409
// means that the server has yet to notice the end of the stream before.
func worthRetrying(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status == http.StatusConflict || !status.Refusal() && !refusesCredentials(status.Status)
	}
	_, unauthorized := errors.AsType[*AuthError](err)
	return !unauthorized && !isUndecodable(err)
}

// readStream reads the stream that answers a request, resuming it as often as the server allows.
func (p *post) readStream(ctx context.Context, response *http.Response) error {
	p.conn.journal.LogResponse(p.Exchange, response, nil)
	older := false
	s := &stream{conn: p.conn, exchange: p.Exchange}
	s.deliver = func(payload Payload) {
		p.deliverFrom(response, payload)
		if p.answered {
			p.release()
		}
	}
	// Some servers of the older transport take a POST for the GET that opens it.
	s.endpoint = func(string) {
		older = true
		_ = response.Body.Close()
	}
	err := s.read(response.Body)
	switch {
	case p.answered:
		return nil
	case isUndecodable(err):
		return err
	case older:
		return &StatusError{Status: response.StatusCode, detail: "the stream of the HTTP+SSE transport"}
	}
	for failures := 0; p.resumable(s) && failures < maxResumeFailures && s.pause(ctx, "the stream ended before the reply"); {
		err = s.follow(ctx, p.SigningIn)
		if p.answered {
			return nil
		}
		failures++
		if err == nil {
			failures = 0
		} else if !worthRetrying(err) || s.retryAfter > p.Patience {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %s", ErrStreamEnded, err.Error())
	}
	if !p.modern && s.lastID == "" {
		return fmt.Errorf("%w, with no event id to resume from", ErrStreamEnded)
	}
	return ErrStreamEnded
}

func (p *post) resumable(s *stream) bool {
	_, cancelled := p.conn.cancelled.LoadAndDelete(protocol.IDOf(p.message.ID))
	return !p.modern && s.lastID != "" && !cancelled
}

// listen keeps open the GET stream on which a legacy server speaks unasked.
func (c *HTTPConn) listen() {
	s := &stream{conn: c}
	s.deliver = func(payload Payload) { c.journal.log(s.exchange, payload.Frame(protocol.Server, protocol.Wire)) }
	for offered := false; ; {
		s.exchange = c.NextExchange()
		err := s.follow(c.ctx, nil)
		status, refused := errors.AsType[*StatusError](err)
		what := "the server's notification stream ended"
		switch {
		case c.ctx.Err() != nil, refused && status.Status == http.StatusMethodNotAllowed:
			return
		case err == nil:
			offered = true
		case refused && offered && status.Status == http.StatusNotFound && status.inSession:
			// A 404 to the first GET may only mean that there is no such route.
			status.Expired = true
			c.end(status)
			return
		case !worthRetrying(err), !offered && s.fruitless >= maxResumeFailures:
			advice := "A server that offers none should answer GET with 405."
			if offered || isUndecodable(err) {
				advice = Hint(err)
			}
			c.notice(s.exchange, true, fmt.Sprintf("going on with no notification stream (%v). %s", err, advice))
			return
		default:
			what = "the server's notification stream did not open"
		}
		if !s.pause(c.ctx, what) {
			return
		}
	}
}
