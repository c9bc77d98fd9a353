package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mcploupe/protocol"
)

// askedWait returns how long a 429 or 503 asks us to wait, if it does. A date is
// counted from the response's own, since the two clocks may differ.
func askedWait(response *http.Response) (wait time.Duration, asked bool) {
	const longest = 365 * 24 * time.Hour
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := strings.TrimSpace(response.Header.Get("Retry-After"))
	// Some servers send a fraction, although HTTP has only whole seconds.
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), longest).Round(time.Millisecond), true
}

// RetryAfter returns how long the server asked us to wait when it refused with err, or 0.
func RetryAfter(err error) time.Duration {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.retryAfter
	}
	return 0
}

// mayHaveRun reports whether sending a message again could repeat its effect. A 429 says that
// the server turned it away, but a gateway may give 503 for a request that it has passed on.
func mayHaveRun(message protocol.Message, status int) bool {
	if status == http.StatusTooManyRequests || message.Type == protocol.Notification || message.Type == protocol.Response {
		return false
	}
	return !protocol.Repeatable(message.Method.Text())
}

// retryWait returns how long to wait before sending a refused request again, if that is asked for, safe and in time.
func (x exchange) retryWait(response *http.Response, retries int) (wait time.Duration, retry bool) {
	wait, asked := askedWait(response)
	if !asked {
		return 0, false
	}
	wait = max(wait, Backoff(retries))
	return wait, wait < time.Until(x.deadline) && (x.body == nil || !mayHaveRun(protocol.ParseValid(x.body), response.StatusCode))
}

// waitToRetry logs a refusal and waits. It returns nil if the request is still wanted.
func (c *HTTPConn) waitToRetry(ctx context.Context, x exchange, response *http.Response, wait time.Duration) error {
	c.discard(x.number, response)
	c.noteWait(fmt.Sprintf("HTTP %d %s, with Retry-After; trying again in %v", response.StatusCode, http.StatusText(response.StatusCode), wait), wait)
	if closedWithin(ctx.Done(), wait) {
		return ctx.Err()
	}
	if message := protocol.ParseValid(x.body); message.Type == protocol.Request {
		if _, cancelled := c.cancelled.LoadAndDelete(protocol.IDOf(message.ID)); cancelled {
			return context.Canceled
		}
	}
	return nil
}

// noteWait logs under no exchange, so that the wait has a row of its own.
func (c *HTTPConn) noteWait(text string, wait time.Duration) {
	c.journal.Event(protocol.Notice{Text: text, Warning: true, Until: time.Now().Add(wait).UTC()})
}
