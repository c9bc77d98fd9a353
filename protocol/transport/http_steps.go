package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"time"

	"mcploupe/protocol"
)

// The names of the Steps on the way to a server.
const (
	stepLookup  = "name lookup"
	stepConnect = "connect"
	stepTLS     = "TLS"
	stepStatus  = "HTTP status"
)

// connectTrace follows a request through the stages of making a connection.
type connectTrace struct {
	conn *HTTPConn
	// via names the proxy, if there is one.
	via string

	mu    sync.Mutex
	stage string
	began time.Time
}

func (t *connectTrace) begin(stage string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stage != stage || t.began.IsZero() {
		t.stage, t.began = stage, time.Now()
	}
}

func (t *connectTrace) pass(stage, detail string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		detail += fmt.Sprintf(" in %.1f ms", time.Since(t.began).Seconds()*1000)
		t.conn.passStep(stage, detail)
	}
}

func (t *connectTrace) attach(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		DNSStart: func(httptrace.DNSStartInfo) { t.begin(stepLookup) },
		DNSDone: func(info httptrace.DNSDoneInfo) {
			var found []string
			for _, address := range info.Addrs[:min(len(info.Addrs), 4)] {
				found = append(found, address.String())
			}
			t.pass(stepLookup, strings.Join(found, ", "), info.Err)
		},
		ConnectStart:      func(_, _ string) { t.begin(stepConnect) },
		ConnectDone:       func(_, address string, err error) { t.pass(stepConnect, address+t.via, err) },
		TLSHandshakeStart: func() { t.begin(stepTLS) },
		TLSHandshakeDone: func(state tls.ConnectionState, err error) {
			detail := tls.VersionName(state.Version)
			if len(state.PeerCertificates) > 0 {
				detail += ", certificate valid until " + state.PeerCertificates[0].NotAfter.Format(time.DateOnly) + ","
			}
			t.pass(stepTLS, detail, err)
		},
		GotConn: func(httptrace.GotConnInfo) { t.begin(stepStatus) },
	})
}

func (c *HTTPConn) viaProxy(address *url.URL) string {
	if proxy, _ := c.journal.base.Proxy(&http.Request{URL: address}); proxy != nil {
		return " (through the proxy " + proxy.Host + ")"
	}
	return ""
}

// explain adds advice to a request's error, and logs the Step that failed. trace may be nil.
func (c *HTTPConn) explain(request *http.Request, trace *connectTrace, err error) error {
	if request.Context().Err() != nil {
		return err
	}
	stage, via := stepConnect, c.viaProxy(request.URL)
	if trace != nil {
		trace.mu.Lock()
		stage = trace.stage
		trace.mu.Unlock()
	}
	failure := &Failure{Reason: err.Error() + via, Hint: networkHint(err, stage)}
	failure.HungUp = errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
	if errors.Is(err, io.EOF) {
		failure.Reason = "the connection was closed with no response" + via
	}
	if other := c.otherURL(request.URL); other != "" {
		failure.Reason = "at " + other + ": " + failure.Reason
	}
	if via != "" {
		failure.Hint += " Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY too."
	}
	if strings.Contains(failure.Reason, "tls: ") {
		// Under TLS 1.3, a server refuses a client's certificate after the handshake has ended.
		stage = stepTLS
	}
	return c.failStep(stage, failure)
}

func (c *HTTPConn) passStep(name, detail string) {
	if _, seen := c.remarked.LoadOrStore(name, true); !seen {
		c.journal.Event(protocol.Step{Phase: protocol.PhaseConnect, Name: name, Detail: detail})
	}
}

// failStep logs err as a failed Step if the server has yet to be reached, and returns it.
func (c *HTTPConn) failStep(name string, err error) error {
	if !c.reached.Load() {
		c.journal.Event(protocol.Step{Phase: protocol.PhaseConnect, Name: name, Failed: true, Detail: err.Error(), Hint: Hint(err)})
	}
	return err
}

// accepted notes a response that an MCP server has given.
func (c *HTTPConn) accepted(response *http.Response, kind Kind) {
	if !c.reached.CompareAndSwap(false, true) {
		return
	}
	step, title := protocol.Step{Phase: protocol.PhaseConnect, Name: stepStatus}, "Streamable HTTP"
	if kind == SSE {
		step.Transport, title = "sse", "HTTP+SSE"
	}
	step.Detail = fmt.Sprintf("%s, %s over %s", response.Status, title, response.Proto)
	c.journal.Event(step)
}

func networkHint(err error, stage string) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "Check the host's spelling, and your network or VPN."
	}
	if hint := certificateHint(err); hint != "" {
		return hint
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "The port does not speak TLS. Try http:// in place of https://."
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "Nothing answered. Check the host and port, and any firewall or VPN."
	}
	switch text := err.Error(); {
	case strings.Contains(text, "remote error: tls"):
		return "The server ended the TLS handshake. It may want a client certificate: give one with --cert FILE and --key FILE."
	case text == http.StatusText(http.StatusProxyAuthRequired):
		return "The proxy wants a user and password in its URL."
	case strings.Contains(text, "refused"):
		return "Nothing is listening there. Check that the server is running, and its port."
	case stage == stepStatus:
		return "The server hung up without an HTTP response. Check the port, and whether it expects https://."
	}
	return "Check that the server is running and can be reached."
}
