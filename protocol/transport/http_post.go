package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"mcploupe/protocol"
)

const (
	// openingGrace is how long other messages wait for notifications/initialized to arrive first.
	openingGrace = 2 * time.Second
	// linger is how long a stream may stay open after its reply. Reading it to
	// its end lets the TCP connection be used again.
	linger = 2 * time.Second
)

// post is one message on its way to the server, and what comes back for it.
type post struct {
	Outgoing
	conn    *HTTPConn
	message protocol.Message
	result  chan error
	// after is waited for before sending, and delivered is closed with the result. Either may be nil.
	after, delivered chan struct{}

	// deadline is when the sender's patience ends.
	deadline time.Time

	modern, answered, finished bool

	cancel context.CancelFunc
	// detach stops the sender's context from closing the stream.
	detach    func() bool
	lingering *time.Timer
}

func (p *post) finish(err error) {
	if p.finished {
		return
	}
	p.finished = true
	p.result <- err
	if p.delivered != nil {
		close(p.delivered)
	}
	if p.message.Type != protocol.Request {
		p.conn.oneWaySends.Done()
	}
}

func (p *post) run(sender context.Context) {
	ctx, cancel := context.WithCancel(p.conn.ctx)
	defer cancel()
	p.cancel, p.detach = cancel, context.AfterFunc(sender, cancel)
	defer p.detach()
	p.deadline = time.Now().Add(p.Patience)
	if p.after != nil {
		select {
		case <-p.after:
		default:
			closedWithin(p.after, openingGrace)
		}
	}
	err := p.send(ctx)
	if p.lingering != nil {
		p.lingering.Stop()
	}
	status, refused := errors.AsType[*StatusError](err)
	switch {
	case refused && status.Expired:
		p.conn.end(err)
	case err != nil && sender.Err() != nil:
		err = sender.Err()
	case err != nil && !refused && p.conn.ctx.Err() != nil:
		err = ErrClosed
	}
	p.finish(err)
}

func (p *post) send(ctx context.Context) error {
	c := p.conn
	if events := p.eventSession(c.kind == SSE); events != nil {
		err := p.sendToEndpoint(ctx, events)
		if errors.Is(err, errNotEvents) {
			return c.failStep(stepStatus, err)
		}
		return err
	}
	err := p.sendStreamable(ctx)
	status, refused := errors.AsType[*StatusError](err)
	if !refused || c.reached.Load() || c.authorizer != nil && refusesCredentials(status.Status) {
		return err
	}
	if p.message.Method.Is(protocol.Discover) {
		return err // the handshake that follows decides
	}
	if status.Refusal() && !status.Answered && c.kind == Auto && p.message.Method.Is(protocol.Initialize) {
		c.notice(p.Exchange, false, fmt.Sprintf("initialize got HTTP %d; trying the older HTTP+SSE transport", status.Status))
		events := p.eventSession(true)
		if err := p.sendToEndpoint(ctx, events); c.reached.Load() || !errors.Is(err, errNotEvents) {
			return err
		}
	}
	return c.failStep(stepStatus, err)
}

func (p *post) exchange() exchange {
	header := http.Header{"Content-Type": {protocol.MediaJSON}, "Accept": {protocol.MediaJSON + ", " + protocol.MediaEvents}}
	p.modern = protocol.SetMessageHeaders(header, p.message, p.Revision).Modern()
	maps.Copy(header, p.Header)
	x := exchange{number: p.Exchange, method: http.MethodPost, address: p.conn.address, header: header, body: p.Data, deadline: p.deadline, signingIn: p.SigningIn}
	if !p.modern && !p.message.Method.Is(protocol.Initialize) {
		x.session = p.conn.currentSession()
	}
	return x
}

func (p *post) sendStreamable(ctx context.Context) error {
	c, x := p.conn, p.exchange()
	response, err := c.do(ctx, x)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= 300 {
		return p.refused(response)
	}
	if id := response.Header.Get(protocol.HeaderSession); p.message.Method.Is(protocol.Initialize) {
		c.mu.Lock()
		c.session = session{id: id, origin: OriginOf(response.Request.URL)}
		c.mu.Unlock()
	}
	if p.message.Type != protocol.Request {
		return p.readAcknowledgement(response)
	}
	switch media, err := p.bodyType(response); {
	case err != nil:
		c.journal.LogResponse(p.Exchange, response, nil)
		return err
	case media == protocol.MediaEvents:
		return p.readStream(ctx, response)
	case media == protocol.MediaJSON:
		return p.readJSON(response)
	}
	body := c.discard(p.Exchange, response)
	if len(body) == 0 && !p.modern && p.Revision != "" {
		c.tolerate(p.Exchange, "the server accepted a request without replying to the POST; waiting for the reply on the GET stream")
		return nil
	}
	return c.newStatusError(response, body)
}

// bodyType tells how to read a response: by its Content-Type or, where that is wrong, by
// how it begins. It is empty for a body that holds no message, and fails for one that cannot be decoded.
func (p *post) bodyType(response *http.Response) (string, error) {
	declared := protocol.MediaType(response.Header)
	if response.ContentLength == 0 && declared != protocol.MediaEvents {
		return "", nil
	}
	if declared == protocol.MediaJSON || declared == protocol.MediaEvents {
		return declared, nil
	}
	reader := bufio.NewReader(response.Body)
	response.Body = readCloser{reader, response.Body}
	if _, err := reader.Peek(1); isUndecodable(err) {
		return "", err
	}
	actual := sniffMedia(reader)
	if actual != "" {
		p.conn.tolerate(p.Exchange, fmt.Sprintf("a reply has Content-Type %q but reads as %s", declared, actual))
	}
	return actual, nil
}

// sniffMedia tells from its first bytes whether a body is a JSON object or an event stream. It is empty for neither.
func sniffMedia(body *bufio.Reader) string {
	head, _ := body.Peek(len("event:"))
	switch field, _, isField := strings.Cut(string(head), ":"); {
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		return protocol.MediaJSON
	case isField && (field == "" || field == "data" || field == "event" || field == "id" || field == "retry"):
		return protocol.MediaEvents
	}
	return ""
}

// refused handles a status other than 2xx.
func (p *post) refused(response *http.Response) error {
	body := readRefusal(response)
	status, reply := p.conn.newStatusError(response, p.conn.journal.secrets.Mask(body)), protocol.Parse(body)
	status.mayHaveRun = status.retryAfter > 0 && mayHaveRun(p.message, status.Status)
	aboutSession := status.inSession && (status.Failure == nil || status.Failure.Code != protocol.CodeMethodNotFound || !p.isReply(reply.ID))
	status.Expired = aboutSession && status.Status == http.StatusNotFound
	// The specification has 404 for a session that is gone, but many servers answer 400.
	if aboutSession && status.Refusal() && !p.conn.reached.Load() {
		p.conn.disowned.Store(true)
	}
	if !p.isRefusedBy(reply, status) {
		p.conn.journal.LogResponse(p.Exchange, response, body)
		return status
	}
	p.conn.journal.LogResponse(p.Exchange, response, nil)
	p.deliver(Payload{Data: body})
	status.Answered = true
	return status
}

// isRefusedBy reports whether the body of a failed response is the request's own
// reply, as opposed to a complaint about the session, the credentials or the transport.
func (p *post) isRefusedBy(reply protocol.Message, status *StatusError) bool {
	if status.Failure == nil || status.Expired || refusesCredentials(status.Status) || p.message.Type != protocol.Request {
		return false
	}
	switch status.Failure.Code {
	case protocol.CodeHeaderMismatch, protocol.CodeMissingCapability, protocol.CodeUnsupportedRevision, protocol.CodeMethodNotFound:
		return p.answers(reply)
	}
	// An era probe that meets an overloaded server has learnt nothing.
	return p.isReply(reply.ID) && (status.Refusal() || !p.message.Method.Is(protocol.Discover))
}

// readAcknowledgement takes the response to anything but a request, which should be an empty 202.
func (p *post) readAcknowledgement(response *http.Response) error {
	if response.StatusCode != http.StatusAccepted && p.message.Type != protocol.Batch && p.message.Type != protocol.NotRPC {
		defer p.conn.tolerate(p.Exchange, fmt.Sprintf("the server acknowledges notifications and responses with %d, where 202 is required", response.StatusCode))
	}
	if protocol.MediaType(response.Header) == protocol.MediaEvents {
		p.conn.journal.LogResponse(p.Exchange, response, nil)
		p.release()
		_ = (&stream{conn: p.conn, exchange: p.Exchange, deliver: p.deliver}).read(response.Body)
		return nil
	}
	body := readRefusal(response)
	if !protocol.Parse(body).Type.IsRPC() {
		p.conn.journal.LogResponse(p.Exchange, response, body)
		return nil
	}
	p.conn.journal.LogResponse(p.Exchange, response, nil)
	p.deliver(Payload{Data: body})
	return nil
}

func (p *post) readJSON(response *http.Response) error {
	p.conn.journal.LogResponse(p.Exchange, response, nil)
	var body Gatherer
	err := pump(&body, response.Body)
	payload := body.Take()
	if isUndecodable(err) {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrStreamEnded, err)
	}
	if len(payload.Data) > 0 || payload.Oversize != nil {
		if payload.Oversize != nil {
			payload.Oversize.Replies = p.message.ID.Clone()
		}
		payload.Data = bytes.TrimSuffix(payload.Data, []byte{'\n'})
		p.deliverFrom(response, payload)
	}
	if p.answered {
		return nil
	}
	status := p.conn.newStatusError(response, payload.Data)
	status.detail = strings.TrimSuffix("not a reply to the request: "+status.detail, ": ")
	status.atEndpoint = p.conn.reached.Load()
	return status
}

func (p *post) isReply(id protocol.JSON) bool {
	own := protocol.IDOf(p.message.ID)
	return p.message.Type == protocol.Request && (protocol.IDOf(id) == own || protocol.IDOf(id).Retyped() == own)
}

// deliverFrom is deliver for the body of a successful response.
func (p *post) deliverFrom(response *http.Response, payload Payload) {
	if !p.conn.reached.Load() && (payload.Oversize != nil || protocol.Parse(payload.Data).Type.IsRPC()) {
		p.conn.accepted(response, Streamable)
	}
	p.deliver(payload)
}

// deliver logs what came where a message belongs, and notes whether it is the reply.
func (p *post) deliver(payload Payload) {
	frame := payload.Frame(protocol.Server, protocol.Wire)
	if payload.Oversize != nil {
		p.answered = p.answered || p.isReply(payload.Oversize.Replies)
	} else {
		frame.Valid = protocol.Valid(frame.Data)
		p.answered = p.answered || p.answers(frame.Message())
	}
	if p.answered {
		p.detach()
	}
	p.conn.journal.log(p.Exchange, frame)
}

func (p *post) answers(message protocol.Message) bool {
	if message.Type == protocol.Batch {
		for _, item := range message.Raw.Items() {
			if item.IsObject() && p.answers(protocol.ParseValid(item)) {
				return true
			}
		}
	}
	// An error with no id is about the request of its exchange.
	return message.Type == protocol.Response &&
		(p.isReply(message.ID) || p.message.Type == protocol.Request && !message.ID.Exists() && message.Error.Exists())
}

// release yields success to the sender, and leaves the stream a moment to end.
func (p *post) release() {
	if !p.finished {
		p.detach()
		p.finish(nil)
		p.lingering = time.AfterFunc(linger, p.cancel)
	}
}
