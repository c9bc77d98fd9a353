package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// Subscribe asks for notice of a resource's changes, now and after restarts.
func (c *Client) Subscribe(ctx context.Context, uri string) error {
	l, err := c.allowedLink(ctx)
	if err != nil {
		return err
	}
	if err := l.subscribe(ctx, uri); err != nil {
		return err
	}
	c.rememberSubscription(uri, true)
	return nil
}

// Unsubscribe undoes Subscribe.
func (c *Client) Unsubscribe(ctx context.Context, uri string) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	c.rememberSubscription(uri, false)
	l, err := c.readyLink()
	if err != nil {
		return err
	}
	if l.revision().Modern() {
		l.stopListening(resourceTopic(uri))
		return nil
	}
	_, err = l.ask(ctx, protocol.Unsubscribe, uriParams(uri))
	return err
}

func (c *Client) rememberSubscription(uri string, subscribed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribed = slices.DeleteFunc(c.subscribed, func(known string) bool { return known == uri })
	if subscribed {
		c.subscribed = append(c.subscribed, uri)
	}
}

const listsTopic = "lists"

func resourceTopic(uri string) string { return "resource " + uri }

func (l *link) subscribe(ctx context.Context, uri string) error {
	if !l.server().Has("resources", "subscribe") {
		return errors.New("the server does not offer resource subscriptions")
	}
	if !l.revision().Modern() {
		_, err := l.ask(ctx, protocol.Subscribe, uriParams(uri))
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.client.terms().Timeout, timedOut("the server did not acknowledge the subscription"))
	defer cancel()
	var first listenStart
	select {
	case first = <-l.listen(resourceTopic(uri), protocol.Object(protocol.M("resourceSubscriptions", protocol.Strings(uri)))):
	case <-ctx.Done():
		first.err = context.Cause(ctx)
	}
	if first.err == nil && !slices.Contains(first.agreed.Get("resourceSubscriptions").Texts(), uri) {
		first.err = errors.New("the server did not agree to report changes of that resource")
	}
	if first.err != nil {
		l.stopListening(resourceTopic(uri))
	}
	return first.err
}

func (l *link) listenForListChanges() {
	wanted := func(name, capability string) protocol.Member {
		return protocol.M(name, protocol.When(l.server().Has(capability, "listChanged"), protocol.Bool(true)))
	}
	filter := protocol.Object(wanted("toolsListChanged", "tools"), wanted("promptsListChanged", "prompts"), wanted("resourcesListChanged", "resources"))
	if l.revision().Modern() && len(filter) > len("{}") {
		l.listen(listsTopic, filter)
	}
}

// listenStart is what a listen request's acknowledgement agreed to, or why none came.
type listenStart struct {
	agreed protocol.JSON
	err    error
}

// listen keeps a subscriptions/listen request open for a topic, in place of any
// earlier one, and opens it again when it ends. Only an error reply stops it.
func (l *link) listen(topic string, filter protocol.JSON) <-chan listenStart {
	const firstRest, longestRest = time.Second, 30 * time.Second
	ctx, stop := context.WithCancel(l.ctx)
	l.mu.Lock()
	if stopEarlier := l.listens[topic]; stopEarlier != nil {
		stopEarlier()
	}
	l.listens[topic] = stop
	l.mu.Unlock()

	started := make(chan listenStart, 1)
	report := func(start listenStart) {
		select {
		case started <- start:
		default:
		}
	}
	go func() {
		for rest, again := firstRest, false; ; rest, again = min(2*rest, longestRest), true {
			r := l.newRequest(protocol.Listen, protocol.Object(protocol.M("notifications", filter)))
			r.untimed, r.acknowledged = true, func(agreed protocol.JSON) {
				report(listenStart{agreed: agreed})
				if again && topic == listsTopic {
					l.refreshAll() // changes in between were missed
				}
			}
			opened := time.Now()
			answer, err := l.roundTrip(ctx, r)
			if failure := answer.Failure(); failure != nil {
				report(listenStart{err: failure})
				return
			}
			report(listenStart{err: err})
			if time.Since(opened) > longestRest {
				rest = firstRest
			}
			rest = max(rest, transport.RetryAfter(err))
			if ctx.Err() == nil && !l.closing.Load() {
				l.note(protocol.Notice{Text: fmt.Sprintf("the subscription (%s) ended; listening again in %v", topic, rest)})
			}
			if !Sleep(ctx, rest) {
				return
			}
		}
	}()
	return started
}

func (l *link) stopListening(topic string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if stop := l.listens[topic]; stop != nil {
		stop()
		delete(l.listens, topic)
	}
}
