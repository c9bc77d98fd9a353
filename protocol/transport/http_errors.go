package transport

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"mcploupe/protocol"
)

// ErrStreamEnded is wrapped in the error of a request whose reply was cut off or
// never came. The server may have acted on the request.
var ErrStreamEnded = errors.New("the stream ended before the reply came")

// StatusError is an HTTP response that refuses a message, or holds none where one was due.
type StatusError struct {
	Status int
	// Failure is the JSON-RPC error in the body, whatever its id.
	Failure *protocol.Error
	// Answered says that the body has gone to the sink as the request's reply.
	Answered bool
	// Expired says that the server no longer knows the session, so that it did not
	// act on the message. The connection ends.
	Expired bool

	detail    string
	inSession bool
	// authorized means that the request had an Authorization header, and foreign that it went to another origin than the user's.
	authorized, foreign bool
	// url is the one that gave the response, if that is not the user's, and lostPrefix the start of the user's path that it lacks.
	url, lostPrefix string
	// retryAfter is the wait that the server asked for, and mayHaveRun that the message was not safe to send again.
	retryAfter time.Duration
	mayHaveRun bool
	// atEndpoint means that the URL has answered as an MCP server does, so that the path is right.
	atEndpoint bool
}

const unlabelledGzip = "the body is gzip, though no Content-Encoding says so"

func (c *HTTPConn) newStatusError(response *http.Response, body []byte) *StatusError {
	message := protocol.Parse(body)
	e := &StatusError{Status: response.StatusCode, inSession: response.Request.Header[protocol.HeaderSession] != nil}
	e.authorized, e.foreign = response.Request.Header["Authorization"] != nil, OriginOf(response.Request.URL) != c.origin
	e.retryAfter, _ = askedWait(response)
	if e.url = c.otherURL(response.Request.URL); e.url != "" {
		e.lostPrefix = c.journal.Redact(lostPrefix(c.address, response.Request.URL))
	}
	if message.Type == protocol.Response {
		e.Failure = message.Failure()
	}
	switch {
	case e.Failure != nil:
		e.detail = e.Failure.Error()
	case bytes.HasPrefix(body, []byte("\x1f\x8b")):
		e.detail = unlabelledGzip
	case protocol.MediaType(response.Header) == "text/html":
		e.detail = "an HTML page"
	default:
		e.detail = strings.Join(strings.Fields(excerpt(body, 200)), " ")
	}
	return e
}

// otherURL shows a URL to which a redirect or an endpoint event has led. It is empty for the user's own.
func (c *HTTPConn) otherURL(address *url.URL) string {
	if address.String() == c.address.String() {
		return ""
	}
	return shownURL(c.journal.secrets, address)
}

// lostPrefix returns the folder of a URL's path, if another on its origin is outside the first part of that.
func lostPrefix(given, led *url.URL) string {
	prefix := path.Dir(strings.TrimSuffix(given.Path, "/"))
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	if len(prefix) <= 1 || OriginOf(given) != OriginOf(led) || strings.HasPrefix(led.Path+"/", "/"+first+"/") {
		return ""
	}
	return prefix
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.url != "" {
		text += " from " + e.url
	}
	if e.retryAfter > 0 {
		text += fmt.Sprintf(" (retry after %v)", e.retryAfter)
	}
	if e.Expired {
		text = "the session has expired: " + text
	}
	if e.detail != "" && !strings.EqualFold(e.detail, http.StatusText(e.Status)) {
		text += ": " + e.detail
	}
	return text
}

// Refusal reports whether the server turned down the message itself, which may
// tell its era or transport. Trouble with credentials, load or a gateway does not.
func (e *StatusError) Refusal() bool {
	switch e.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired,
		http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	}
	return e.Status < 500
}

// Advice says what to try.
func (e *StatusError) Advice() string {
	noRoute := e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed || e.Status < 300
	switch {
	case e.Expired:
		return "The server has restarted or dropped the session, and did not act on the request."
	case strings.HasSuffix(e.detail, unlabelledGzip) && e.Status == http.StatusOK:
		return adviceOnEncodings
	case e.atEndpoint:
		return "The body of the response must be one JSON-RPC reply, with the request's id."
	case e.Status == http.StatusBadRequest && e.inSession:
		return "Some servers answer 400 for a session that they no longer know. Reconnect to start a new one."
	case refusesCredentials(e.Status) && e.foreign:
		return "A redirect led to that origin, which gets no credentials. If you trust it, give its URL in place of yours."
	case e.Status == http.StatusUnauthorized && e.authorized:
		return "The server refuses the Authorization header or password that was sent. Check it, or leave it out to sign in with OAuth."
	case e.Status == http.StatusUnauthorized:
		return "The server wants credentials, and OAuth is turned off for it. Pass -H 'Authorization: Bearer TOKEN'."
	case e.Status == http.StatusForbidden:
		return "The credentials lack a permission, or the server does not allow this Host or Origin."
	case noRoute && e.lostPrefix != "":
		return "The server itself led to that URL, which has lost the prefix " + e.lostPrefix +
			". Behind a proxy or under a mount, the server must be told its base path, to put it in its endpoint event and redirects."
	case noRoute && e.url != "":
		return "The URL that you gave answered, and led to that one, which is not an MCP endpoint. Check the server's redirect or endpoint event."
	case noRoute:
		return "This does not look like an MCP endpoint. Check the path: it is often /mcp, or /sse on older servers."
	case e.Status == http.StatusMisdirectedRequest:
		return "The server does not allow this Host. Add it to the server's allowed hosts, or send another with -H 'Host: NAME'."
	case e.Status == http.StatusProxyAuthRequired:
		return "Put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY."
	case e.mayHaveRun:
		return "It was not sent again, since a 503 does not show that it never ran. If it is safe to repeat, try again after that wait."
	case e.retryAfter > 0:
		return "That wait does not fit in the time that was left. Try again after it, or let mcploupe wait with a longer --timeout."
	case e.Status == http.StatusTooManyRequests:
		return "The server limits the rate of requests. Wait, then try again."
	case e.Status >= http.StatusBadGateway && e.Status <= http.StatusGatewayTimeout:
		return "A gateway could not reach the server behind it. Check that the server is running."
	case e.Status >= 500:
		return "The server failed. Its own log should say why."
	}
	return "The response's headers and body are in the traffic."
}

// AuthError is an Authorizer's failure.
type AuthError struct {
	// Status is that of the challenge, if there was one.
	Status int
	Err    error
}

func (e *AuthError) Error() string { return "not authorized: " + e.Err.Error() }
func (e *AuthError) Unwrap() error { return e.Err }

// readRefusal reads the start of a body that is not worth waiting long for. It
// closes the body, and leaves what it read in its place.
func readRefusal(response *http.Response) []byte {
	const patience = 2 * time.Second
	source := response.Body
	defer time.AfterFunc(patience, func() { _ = source.Close() }).Stop()
	body := peekBody(&response.Body)
	_ = source.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body
}
