package client

import (
	"context"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// List fetches every page of a list, whether or not the server declared it. The
// error is a *protocol.Error if the server refused a page. A list that had to be cut short has a Problem.
func (c *Client) List(ctx context.Context, kind protocol.ListKind) (*session.List, error) {
	return againIfLost(c, func() (*session.List, error) {
		l, err := c.liveLink(ctx)
		if err != nil {
			return nil, err
		}
		return l.list(ctx, kind)
	})
}

func (l *link) list(ctx context.Context, kind protocol.ListKind) (*session.List, error) {
	// Cursors of two listings at once could not be told apart.
	l.listing[kind].Lock()
	defer l.listing[kind].Unlock()
	select {
	case <-l.listed[kind]:
	default:
		defer close(l.listed[kind])
	}
	var params protocol.JSON
	for {
		answer, err := l.ask(ctx, kind.Method(), params)
		switch {
		case err != nil:
			return answer.list, err
		case answer.list != nil:
			return answer.list, nil
		case answer.nextCursor == nil:
			return nil, &NoAnswer{Cause: "the reply to " + kind.Method() + " is not a page of the list"}
		}
		params = protocol.Object(protocol.M("cursor", answer.nextCursor))
	}
}

// AwaitCatalog waits until a browsing client has fetched each list that the server declares.
func (c *Client) AwaitCatalog(ctx context.Context) error {
	l, err := c.readyLink()
	if err != nil {
		return err
	}
	for kind := range protocol.ListKinds {
		if !l.server().Has(kind.Capability()) {
			continue
		}
		select {
		case <-l.listed[kind]:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(l.ctx)
}

type refreshState uint8

const (
	fresh refreshState = iota
	refreshing
	refreshAgain
)

// refreshAll refreshes each list that the server declares.
func (l *link) refreshAll() {
	for kind := range protocol.ListKinds {
		if l.server().Has(kind.Capability()) {
			l.refresh(kind)
		}
	}
}

// refresh fetches a list in the background. Requests that come meanwhile fold into one more fetch.
func (l *link) refresh(kind protocol.ListKind) {
	// A server that announces a change after every listing must not keep both sides spinning.
	const firstRest, longestRest = 50 * time.Millisecond, 2 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refreshes[kind] != fresh {
		l.refreshes[kind] = refreshAgain
		return
	}
	l.refreshes[kind] = refreshing
	go func() {
		for rest := firstRest; ; rest = min(2*rest, longestRest) {
			// A failure is on the list and in the log.
			_, _ = l.list(l.ctx, kind)
			if !Sleep(l.ctx, rest) || !l.refreshWanted(kind) {
				return
			}
		}
	}()
}

func (l *link) refreshWanted(kind protocol.ListKind) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refreshes[kind]--
	return l.refreshes[kind] == refreshing
}

func (l *link) noticeListChange(method string) {
	for kind := range protocol.ListKinds {
		if kind.ChangeNotification() == method && l.client.browses() && l.ready.Load() {
			l.refresh(kind)
		}
	}
}
