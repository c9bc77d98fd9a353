package client

import (
	"errors"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// replyGrace is how long a proper reply may trail the one that gives cause to stop waiting.
const replyGrace = 250 * time.Millisecond

const (
	unreadableHint = "The server must write each reply with a JSON encoder, in UTF-8, and on stdio as one line."
	framingHint    = "The server must write no header, and end each message with a line feed."
	unplacedHint   = "If that was its reply, the server must send it as JSON-RPC, with the request's id unchanged."
)

// errUnplaced is wrapped in the error of a request whose reply may have come in a form that could not be placed.
var errUnplaced = errors.New("a reply could not be placed")

// replyOr returns the request's reply if that comes within replyGrace, and otherwise the error.
func (w *waiter) replyOr(err error) reply {
	select {
	case answer := <-w.done:
		// The server's exit explains less than the error does.
		if answer.Result != nil || answer.Error != nil {
			return answer
		}
	case <-time.After(replyGrace):
	}
	return reply{err: err}
}

// unplacedClause returns a clause that quotes what may have been a call's reply, or "".
func unplacedClause(conn *session.Connection, call *session.Call) string {
	if unplaced, found := conn.UnplacedSince(call.Request); found {
		return "; meanwhile the server sent " + unplaced.Text
	}
	return ""
}

// explainSilence is the error for a request that we stop waiting for. More time would not help one whose reply has come.
func (l *link) explainSilence(r *request, cause string, err error) error {
	var clause string
	l.client.session.Read(func(state *session.State) {
		if conn := state.Connection(l.number); conn != nil && conn.OpenCall(protocol.Client, r.id) != nil {
			clause = unplacedClause(conn, conn.OpenCall(protocol.Client, r.id))
		}
	})
	if clause != "" {
		return &NoAnswer{Cause: cause + clause, Hint: unplacedHint, Err: errors.Join(err, errUnplaced)}
	}
	return timedOut(cause)
}

// raiseDoubts tells the only waiting request of an error that answers either it or a notification.
// An error that reads as the refusal of a notification is left at that.
func (c *Client) raiseDoubts(update *session.Update) {
	unplaced, found := update.Conn.UnplacedSince(update.Frame.Seq - 1)
	if !found || unplaced.Failure == nil || len(c.waiters) != 1 || update.Revision.Modern() {
		return
	}
	code, words := unplaced.Failure.Code, strings.ToLower(unplaced.Failure.Message)
	for call, w := range c.waiters {
		refusal := code == protocol.CodeMethodNotFound || code == protocol.CodeInvalidRequest || code == protocol.CodeParse ||
			strings.Contains(words, "notification") || strings.Contains(words, "initialized")
		if len(w.doubted) == 0 && call.Method != protocol.Ping && (!refusal || strings.Contains(words, strings.ToLower(call.Method))) {
			w.doubted <- struct{}{}
		}
	}
}

// pingPast returns a channel that is closed a moment after the server has answered a ping, and so has dealt with all that came before.
func (l *link) pingPast() <-chan struct{} {
	passed := make(chan struct{})
	go func() {
		_, err := l.roundTrip(l.ctx, l.newRequest(protocol.Ping, nil))
		if err == nil && Sleep(l.ctx, replyGrace) {
			close(passed)
		}
	}()
	return passed
}
