package transport

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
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
}

func newStatusError(response *http.Response, body []byte) *StatusError {
	message := protocol.Parse(body)
	e := &StatusError{Status: response.StatusCode, inSession: response.Request.Header[protocol.HeaderSession] != nil}
	if message.Type == protocol.Response {
		e.Failure = message.Failure()
	}
	switch {
	case e.Failure != nil:
		e.detail = e.Failure.Error()
	case protocol.MediaType(response.Header) == "text/html":
		e.detail = "an HTML page"
	default:
		e.detail = strings.Join(strings.Fields(excerpt(body, 200)), " ")
	}
	return e
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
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
	switch {
	case e.Expired:
		return "The server has restarted or dropped the session, and did not act on the request."
	case e.Status == http.StatusBadRequest && e.inSession:
		return "Some servers answer 400 for a session that they no longer know. Reconnect to start a new one."
	case e.Status == http.StatusUnauthorized:
		return "The server wants credentials. Sign in with mcploupe login, or pass -H 'Authorization: Bearer TOKEN'."
	case e.Status == http.StatusForbidden:
		return "The credentials lack a permission, or the server does not allow this Host or Origin."
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed, e.Status < 300:
		return "This does not look like an MCP endpoint. Check the path: it is often /mcp, or /sse on older servers."
	case e.Status == http.StatusMisdirectedRequest:
		return "The server does not allow this Host. Add it to the server's allowed hosts, or send another with -H 'Host: NAME'."
	case e.Status == http.StatusProxyAuthRequired:
		return "Put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY."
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
