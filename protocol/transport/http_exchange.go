package transport

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcploupe/protocol"
)

const (
	maxRedirects = 10
	// maxChallenges keeps a server that refuses every token from having us sign in for ever.
	maxChallenges = 3
)

// acceptedEncodings is what we ask for. DecodeBody reads more, which a server may send unasked.
var acceptedEncodings = []string{"gzip"}

// exchange is a request, with the redirects and retries that it may take.
type exchange struct {
	number  uint32
	method  string
	address *url.URL
	header  http.Header
	body    []byte
	session session
	// deadline bounds the waiting for Retry-After. With none, the refusal is returned.
	deadline time.Time
	// signingIn, if set, is told when a Challenge begins and ends.
	signingIn func(active bool)
}

// OriginOf returns a URL's scheme, host and port in one spelling.
func OriginOf(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

// do sends a request, follows redirects, meets challenges and waits as asked. The caller
// logs and closes the response that it returns; all before that has been logged.
func (c *HTTPConn) do(ctx context.Context, x exchange) (*http.Response, error) {
	for redirects, challenges, retries := 0, 0, 0; ; {
		own := x.address == c.address || OriginOf(x.address) == c.origin
		response, err := c.roundTrip(ctx, x, own)
		if err != nil {
			return nil, err
		}
		wait, retry := x.retryWait(response, retries)
		switch status := response.StatusCode; {
		case retry:
			retries++
			if err := c.waitToRetry(ctx, x, response, wait); err != nil {
				return nil, err
			}
		case status >= 300 && status < 400 && response.Header.Get("Location") != "":
			c.discard(x.number, response)
			redirects++
			if x.address, err = c.redirect(x, response, redirects); err != nil {
				return nil, c.failStep(stepStatus, err)
			}
		case refusesCredentials(status) && own && c.authorizer != nil && x.method != http.MethodDelete:
			challenges++
			began := time.Now()
			if err := c.challenge(ctx, x, response, challenges); err != nil {
				return nil, err
			}
			x.deadline = x.deadline.Add(time.Since(began))
		default:
			if own && c.authorizer != nil && !refusesCredentials(status) {
				c.authorizer.Accepted(response.Request)
			}
			return response, nil
		}
	}
}

func refusesCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func (c *HTTPConn) roundTrip(ctx context.Context, x exchange, own bool) (*http.Response, error) {
	var trace *connectTrace
	traced := ctx
	if !c.reached.Load() {
		trace = &connectTrace{conn: c, via: c.viaProxy(x.address), stage: stepConnect}
		traced = trace.attach(ctx)
	}
	request, err := http.NewRequestWithContext(traced, x.method, "", bytes.NewReader(x.body))
	if err != nil {
		return nil, err
	}
	request.URL = x.address
	maps.Copy(request.Header, x.header)
	request.Header["User-Agent"] = c.userAgent
	request.Header["Accept-Encoding"] = acceptedEncodings
	if x.session.id != "" && x.session.origin == OriginOf(x.address) {
		request.Header[protocol.HeaderSession] = []string{x.session.id}
	}
	if own {
		maps.Copy(request.Header, c.header)
		request.Host = request.Header.Get("Host")
		if c.authorizer != nil {
			if err := c.authorizer.Authorize(context.WithValue(ctx, signingInKey{}, x.signingIn), request); err != nil {
				return nil, &AuthError{Err: err}
			}
		}
	}
	c.cookies.addTo(request)
	c.journal.LogRequest(x.number, request, nil)
	response, err := c.journal.base.RoundTrip(request)
	if err != nil {
		c.journal.LogFailure(x.number, err)
		return nil, c.explain(request, trace, err)
	}
	c.cookies.set(x.address, response.Cookies()...)
	DecodeBody(response)
	return response, nil
}

// discard logs a response that carries no message, closes it and returns its body.
func (c *HTTPConn) discard(number uint32, response *http.Response) []byte {
	body := readRefusal(response)
	c.journal.LogResponse(number, response, body)
	return c.journal.secrets.Mask(body)
}

func (c *HTTPConn) redirect(x exchange, response *http.Response, count int) (*url.URL, error) {
	next, err := response.Location()
	if err != nil || next.Scheme != "http" && next.Scheme != "https" {
		return nil, &Failure{Reason: fmt.Sprintf("the server redirects to %q, which is not an HTTP URL", response.Header.Get("Location"))}
	}
	next.User, next.Fragment = nil, ""
	shown := shownURL(c.journal.secrets, next)
	keepsMethod := response.StatusCode == http.StatusTemporaryRedirect || response.StatusCode == http.StatusPermanentRedirect
	switch {
	case count > maxRedirects:
		return nil, &Failure{
			Reason: fmt.Sprintf("gave up after %d redirects, at %s", maxRedirects, shown),
			Hint:   "Look for two rules that add and remove a trailing slash.",
		}
	case x.address.Scheme == "https" && next.Scheme == "http":
		return nil, &Failure{
			Reason: "the server redirects from https to plain http, at " + shown,
			Hint:   "Try the https URL with that path. A server behind a proxy needs X-Forwarded-Proto to know its own scheme.",
		}
	case !keepsMethod && x.method != http.MethodGet:
		return nil, &Failure{
			Reason: fmt.Sprintf("the server redirects to %s with %d, which would turn the %s into a GET", shown, response.StatusCode, x.method),
			Hint:   "If that is the MCP endpoint, use its URL. A server should redirect with 307 or 308.",
		}
	case OriginOf(next) != c.origin:
		c.tolerate(x.number, "redirected to another origin, "+OriginOf(next)+", which gets no configured header or token; use its URL if it needs them")
	}
	return next, nil
}

type signingInKey struct{}

// OutsideTimeout lets Authorize wait on an authorization server, at no cost to the request's timeout, until resume is called.
func OutsideTimeout(ctx context.Context) (resume func()) {
	signingIn, _ := ctx.Value(signingInKey{}).(func(bool))
	if signingIn == nil {
		return func() {}
	}
	signingIn(true)
	return func() { signingIn(false) }
}

// challenge returns nil if the request should be sent again.
func (c *HTTPConn) challenge(ctx context.Context, x exchange, response *http.Response, count int) error {
	refusal := c.newStatusError(response, c.discard(x.number, response))
	if count > maxChallenges {
		return c.failStep(stepStatus, refusal)
	}
	if x.signingIn != nil {
		x.signingIn(true)
		defer x.signingIn(false)
	}
	retry, err := c.authorizer.Challenge(ctx, response)
	switch {
	case err != nil:
		return &AuthError{Status: refusal.Status, Err: err}
	case !retry:
		return c.failStep(stepStatus, refusal)
	}
	return nil
}
