package transport

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// Kind chooses among the HTTP transports.
type Kind uint8

const (
	// Auto tries Streamable HTTP, and HTTP+SSE if the server refuses the handshake that way.
	Auto Kind = iota
	// Streamable is Streamable HTTP, in either era.
	Streamable
	// SSE is the HTTP+SSE transport of 2024-11-05.
	SSE
)

// closeGrace bounds each wait on closing: for the last notifications, then for the DELETE.
const closeGrace = 700 * time.Millisecond

// HTTP reaches a server at a URL, through the proxy that the environment names, if any.
type HTTP struct {
	URL string
	// Header is sent with every request to the URL's origin, and to no other.
	Header http.Header
	Kind   Kind
	// CAFile holds authorities to trust besides the system's. CertFile holds a
	// client certificate, and its key too unless KeyFile is set. All are PEM.
	CAFile, CertFile, KeyFile string
	// Insecure accepts any certificate, also after a redirect and in signing in.
	Insecure bool
	// UserAgent names the client; "mcploupe" if empty.
	UserAgent string
	// Authorizer signs in. Without one, a 401 is an error like any other.
	Authorizer Authorizer
	// Secrets learn each credential before a frame that could echo it is logged. They may be nil.
	Secrets *secrets.Set
}

// Dial checks the settings and returns an *HTTPConn. Nothing is sent until the first message.
func (h HTTP) Dial(_ context.Context, sink Sink) (Conn, error) {
	start := protocol.Start{Transport: "http", CA: h.CAFile, Cert: h.CertFile, Key: h.KeyFile, Insecure: h.Insecure}
	if h.Kind == SSE {
		start.Transport = "sse"
	}
	c, err := h.newConn(sink)
	if err == nil {
		start.URL = shownURL(c.journal.secrets, c.address)
	} else if address, bad := url.Parse(h.URL); bad == nil {
		start.URL = shownURL(h.secrets(), address)
	}
	sink(protocol.EventFrame(protocol.Client, start))
	if err != nil {
		sink(protocol.EventFrame(protocol.Server, FailedExit(err)))
		return nil, err
	}
	return c, nil
}

func (h HTTP) newConn(sink Sink) (*HTTPConn, error) {
	const hint = "A URL looks like https://example.com/mcp or http://localhost:3000/mcp."
	address, err := url.Parse(strings.TrimSpace(h.URL))
	if err != nil {
		return nil, &Failure{Reason: fmt.Sprintf("the URL cannot be read: %v", rootCause(err)), Hint: hint}
	}
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, &Failure{Reason: "the URL needs http:// or https:// and a host", Hint: hint}
	}
	header := protocol.CanonicalHeader(h.Header).Clone()
	for name, values := range header {
		if !protocol.IsHeaderName(name) {
			return nil, &Failure{Reason: fmt.Sprintf("%q is not a valid header name", name), Hint: "Write a header as -H 'Name: value'."}
		}
		if strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return nil, &Failure{Reason: "the value of the header " + name + " holds a line break or another control character"}
		}
	}
	journal, err := h.NewJournal(sink)
	if err != nil {
		return nil, err
	}
	if user := address.User; user != nil && header["Authorization"] == nil {
		password, _ := user.Password()
		journal.LearnSecret("password", password)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	address.User, address.Fragment = nil, ""
	c := &HTTPConn{
		address: address, origin: OriginOf(address), header: header, kind: h.Kind, authorizer: h.Authorizer,
		userAgent: []string{cmp.Or(h.UserAgent, "mcploupe")}, journal: journal, done: make(chan struct{}),
	}
	c.ctx, c.cancel = context.WithCancel(journal.Context(context.Background()))
	return c, nil
}

// HTTPConn is one session with an HTTP server. It ends by itself only when the
// server has lost the session: see Lost.
type HTTPConn struct {
	address    *url.URL
	origin     string
	header     http.Header
	userAgent  []string
	kind       Kind
	authorizer Authorizer
	journal    *Journal
	cookies    cookieStore

	ctx         context.Context
	cancel      context.CancelFunc
	done        chan struct{}
	working     sync.WaitGroup // every goroutine
	oneWaySends sync.WaitGroup // those that carry a notification or a response

	// reached is set once the server has accepted a request, which ends the Steps.
	reached atomic.Bool
	// disowned and leftOpen are explained at Disowned and LeaveOpen.
	disowned, leftOpen atomic.Bool
	remarked           sync.Map // Notices and Steps that are given only once
	// cancelled holds the ids of requests that are not worth resuming or sending again.
	cancelled sync.Map

	mu      sync.Mutex
	ending  bool
	lost    error
	session session
	// opened is closed once the last notifications/initialized has been delivered.
	opened    chan struct{}
	listening bool
	events    *eventSession // set once the transport is HTTP+SSE
}

// session is what a legacy server has agreed to.
type session struct {
	id, origin string
	revision   protocol.Revision
}

// NextExchange implements Conn.
func (c *HTTPConn) NextExchange() uint32 { return c.journal.NextExchange() }

// Done implements Conn.
func (c *HTTPConn) Done() <-chan struct{} { return c.done }

// Kind returns the transport that was asked for.
func (c *HTTPConn) Kind() Kind { return c.kind }

// Lost returns why the server no longer has the session, or nil. A new
// connection is then likely to succeed.
func (c *HTTPConn) Lost() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost
}

// Send implements Conn. Any status but 2xx yields a *StatusError, even where its
// body went to the sink as the reply. Over HTTP+SSE, where replies come on the
// one stream, it yields once the server has accepted the message.
func (c *HTTPConn) Send(ctx context.Context, outgoing Outgoing) <-chan error {
	p := &post{conn: c, Outgoing: outgoing, message: protocol.ParseValid(outgoing.Data), result: make(chan error, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending {
		p.result <- ErrClosed
		return p.result
	}
	if outgoing.Revision != "" {
		c.session.revision = outgoing.Revision
	}
	if p.message.Method.Is(protocol.Cancelled) {
		c.cancelled.Store(protocol.IDOf(p.message.Params.Get("requestId")), true)
	}
	p.after = c.opened
	if p.message.Method.Is(protocol.Initialized) {
		p.delivered = make(chan struct{})
		c.opened = p.delivered
		c.startListening()
	}
	if p.message.Type != protocol.Request {
		c.oneWaySends.Add(1)
	}
	c.working.Go(func() { p.run(ctx) })
	return p.result
}

// Close implements Conn. It tells a legacy server that the session is over, unless LeaveOpen was called.
func (c *HTTPConn) Close() error {
	c.end(nil)
	<-c.done
	return nil
}

// end starts to end the connection: at our wish, or because the session is lost.
func (c *HTTPConn) end(lost error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending {
		return
	}
	c.ending, c.lost = true, lost
	go func() {
		exit := protocol.Exit{Asked: true}
		if lost == nil {
			stop := time.AfterFunc(closeGrace, c.cancel)
			c.oneWaySends.Wait()
			stop.Stop()
		} else {
			exit = FailedExit(lost)
		}
		c.cancel()
		c.working.Wait()
		if lost == nil {
			c.leave()
		}
		c.journal.Close()
		c.journal.sink(protocol.EventFrame(protocol.Server, exit))
		close(c.done)
	}()
}

func (c *HTTPConn) leave() {
	session := c.currentSession()
	if session.id == "" || c.leftOpen.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), closeGrace)
	defer cancel()
	request := exchange{number: c.NextExchange(), method: http.MethodDelete, address: c.address, header: session.header(), session: session}
	if response, err := c.do(ctx, request); err == nil {
		c.journal.LogResponse(request.number, response, peekBody(&response.Body))
		_ = response.Body.Close()
	}
}

func (c *HTTPConn) currentSession() session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// header returns the headers of a request that carries no message.
func (s session) header() http.Header {
	header := http.Header{}
	protocol.SetMessageHeaders(header, protocol.Message{}, s.revision)
	return header
}

func (c *HTTPConn) notice(exchange uint32, warning bool, text string) {
	c.journal.log(exchange, protocol.EventFrame(protocol.Client, protocol.Notice{Text: text, Warning: warning}))
}

// tolerate warns of a departure from the protocol, the first time that it is seen.
func (c *HTTPConn) tolerate(exchange uint32, text string) {
	if _, seen := c.remarked.LoadOrStore(text, true); !seen {
		c.notice(exchange, true, text)
	}
}
