package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// maxLoggedBody is how much is logged of a body that is not an MCP message.
const maxLoggedBody = 64 << 10

// Journal numbers HTTP exchanges and writes them to a sink, with credentials masked.
type Journal struct {
	sink      Sink
	secrets   *secrets.Set
	base      *http.Transport
	exchanges atomic.Uint32
	closed    atomic.Bool
}

// NewJournal returns a journal with the target's TLS and proxy settings and
// its secrets. A connection makes its own: see JournalFrom.
func (h HTTP) NewJournal(sink Sink) (*Journal, error) {
	base, err := h.newTransport()
	if err != nil {
		return nil, err
	}
	return &Journal{sink: sink, secrets: h.secrets(), base: base}, nil
}

func (h HTTP) secrets() *secrets.Set {
	if h.Secrets == nil {
		return secrets.New()
	}
	return h.Secrets
}

// shownURL returns a URL without its user part, and with its credentials masked.
func shownURL(known *secrets.Set, address *url.URL) string {
	shown := *address
	shown.User = nil
	return known.MaskURL(shown.String())
}

type journalKey struct{}

// Context returns a context that carries the journal.
func (j *Journal) Context(parent context.Context) context.Context {
	return context.WithValue(parent, journalKey{}, j)
}

// JournalFrom returns the journal that ctx carries, or nil. The context of
// each call to an Authorizer carries that of the connection.
func JournalFrom(ctx context.Context) *Journal {
	journal, _ := ctx.Value(journalKey{}).(*Journal)
	return journal
}

// Close drops idle connections, and anything that is logged from now on.
func (j *Journal) Close() {
	j.closed.Store(true)
	j.base.CloseIdleConnections()
}

// NextExchange returns a new exchange number.
func (j *Journal) NextExchange() uint32 { return j.exchanges.Add(1) }

// Event logs something that we did, such as a protocol.Step.
func (j *Journal) Event(event protocol.Event) { j.log(0, protocol.EventFrame(protocol.Client, event)) }

// LearnSecret has a credential masked wherever it turns up from now on.
func (j *Journal) LearnSecret(name, value string) { j.secrets.Add(name, value) }

// Redact masks the credentials that are known.
func (j *Journal) Redact(text string) string { return j.secrets.MaskText(text) }

func (j *Journal) log(exchange uint32, frame protocol.Frame) {
	if !j.closed.Load() {
		frame.Exchange = exchange
		j.sink(frame)
	}
}

// LogRequest logs a request's head, with its body if that is not an MCP message.
func (j *Journal) LogRequest(exchange uint32, request *http.Request, body []byte) {
	header := j.secrets.MaskHeader(request.Header)
	if request.Host != "" && request.Host != request.URL.Host {
		header = header.Clone()
		header["Host"] = []string{request.Host}
	}
	j.log(exchange, protocol.EventFrame(protocol.Client, protocol.HTTPRequest{
		Method: request.Method,
		URL:    shownURL(j.secrets, request.URL),
		Header: header,
		Body:   excerpt(j.secrets.MaskBody(request.Header, body), maxLoggedBody),
	}))
}

// LogResponse logs a response's head, with its body if that is not an MCP message.
func (j *Journal) LogResponse(exchange uint32, response *http.Response, body []byte) {
	j.log(exchange, protocol.EventFrame(protocol.Server, protocol.HTTPResponse{
		Status: response.StatusCode,
		Header: j.secrets.MaskHeader(response.Header),
		Body:   excerpt(j.secrets.MaskBody(response.Header, body), maxLoggedBody),
	}))
}

// LogFailure logs the error that came in place of a response, unless it was we who hung up.
func (j *Journal) LogFailure(exchange uint32, err error) {
	if !errors.Is(err, context.Canceled) {
		j.log(exchange, protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Error: err.Error()}))
	}
}

// Transport returns the transport that has the TLS and proxy settings. It logs
// nothing. Clone it before changing it.
func (j *Journal) Transport() *http.Transport { return j.base }

// Client returns a client for requests other than MCP messages, such as those of
// signing in. It sends none of the configured headers, and logs as Logged does.
func (j *Journal) Client() *http.Client { return &http.Client{Transport: j.Logged(j.base)} }

// Logged wraps a transport so that each exchange is logged with its bodies. The
// tokens, codes and secrets of OAuth in them are learned and masked first.
func (j *Journal) Logged(next http.RoundTripper) http.RoundTripper { return loggedTransport{j, next} }

type loggedTransport struct {
	journal *Journal
	next    http.RoundTripper
}

func (t loggedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil && request.Body != http.NoBody {
		request = request.Clone(request.Context())
		body = peekBody(&request.Body)
	}
	exchange := t.journal.NextExchange()
	t.journal.LogRequest(exchange, request, body)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		t.journal.LogFailure(exchange, err)
		return nil, ExplainCertificate(err)
	}
	DecodeBody(response)
	body = nil
	if protocol.MediaType(response.Header) != protocol.MediaEvents {
		body = peekBody(&response.Body)
	}
	t.journal.LogResponse(exchange, response, body)
	return response, nil
}

// peekBody returns the first megabyte of a body, and leaves it all to be read again.
func peekBody(body *io.ReadCloser) []byte {
	head, _ := io.ReadAll(io.LimitReader(*body, 1<<20))
	*body = readCloser{io.MultiReader(bytes.NewReader(head), *body), *body}
	return head
}

// excerpt returns data as text, cut to about limit bytes.
func excerpt(data []byte, limit int) string {
	if len(data) <= limit {
		return string(data)
	}
	return fmt.Sprintf("%s... (cut at %d bytes)", strings.ToValidUTF8(string(data[:limit]), ""), limit)
}
