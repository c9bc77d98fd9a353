package client

import (
	"context"
	"fmt"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
)

const (
	// maxRecoveries in a row, which take about a minute, leave it to the user to reconnect.
	maxRecoveries = 9
	// lastingSession is the age from which a session's loss starts the count afresh.
	lastingSession = 30 * time.Second
)

// noticeLoss acts on the end of a connection whose session the server has dropped.
// The inspector gets a new one at once, and a command when it next needs one.
func (c *Client) noticeLoss(update *session.Update) {
	if _, ended := update.Event.(protocol.Exit); !ended {
		return
	}
	l := c.latestLink()
	if l == nil || l.number != update.Frame.Conn || !l.ready.Load() || !l.overHTTP() || l.http.Lost() == nil {
		return
	}
	if time.Since(l.opened) > lastingSession {
		l.recoveries = 0
	}
	attempts := l.recoveries
	c.lost.Store(l)
	if c.browses() {
		go c.keepRecovering(l, attempts)
	}
}

func (c *Client) keepRecovering(lost *link, attempts int) {
	var err error
	for ; attempts < maxRecoveries; attempts++ {
		if attempts > 0 && !Sleep(lost.attemptCtx, max(transport.Backoff(attempts-1), transport.RetryAfter(err))) {
			return
		}
		if err = c.replace(lost.attemptCtx, lost); err == nil || lost.attemptCtx.Err() != nil {
			return
		}
	}
	c.latestLink().note(protocol.Notice{Warning: true, Text: fmt.Sprintf(
		"no session has lasted in %d attempts, so no more are made until you reconnect; behind a load balancer, sessions need sticky routing", maxRecoveries)})
}

// replace opens a session in place of a lost one, unless that has been done already.
// Nothing that was in flight is sent again.
func (c *Client) replace(ctx context.Context, lost *link) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(lost.attemptCtx, cancel)()
	c.connecting.Lock()
	defer c.connecting.Unlock()
	if c.lost.Load() != lost || lost.attemptCtx.Err() != nil {
		return nil
	}
	lost.recoveries++
	lost.leaveSession()
	lost.note(protocol.Notice{Warning: true, Text: "the session was lost; starting a new one, in which no tool call is repeated"})
	l, err := c.negotiate(ctx, lost.revision())
	if err != nil {
		c.closeLink()
		return err
	}
	l.recoveries = lost.recoveries
	c.lost.Store(nil)
	c.prepare(ctx, l)
	return nil
}

// liveLink is readyLink, after replacing a session that was lost.
func (c *Client) liveLink(ctx context.Context) (*link, error) {
	if err := c.allow(ctx); err != nil {
		return nil, err
	}
	if lost := c.lost.Load(); lost != nil {
		if err := c.replace(ctx, lost); err != nil {
			return nil, err
		}
	}
	return c.readyLink()
}

// againIfLost repeats, once, something harmless that failed with the session.
func againIfLost[T any](c *Client, do func() (T, error)) (T, error) {
	before := c.latestLink()
	result, err := do()
	if err != nil && before != nil && before.ready.Load() && before.overHTTP() && before.http.Lost() != nil {
		return do()
	}
	return result, err
}
