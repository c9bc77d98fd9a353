package client

import (
	"context"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/breakpoints"
)

// Breakpoints returns the gate that all the client's messages pass, across restarts.
// Timeouts stand still while a message awaits its decision, and run while it is delayed or after it is dropped.
func (c *Client) Breakpoints() *breakpoints.Gate { return c.gate }

// offerOutgoing puts a message to the breakpoints. If they take it, it returns what send would.
func (l *link) offerOutgoing(ctx context.Context, message outgoing) (<-chan error, bool) {
	result := make(chan error, 1)
	isRequest := message.folded != nil
	// Only a modern HTTP request is cancelled by closing its stream. Any other goes out however late.
	if !isRequest || !l.modernHTTP() {
		ctx = l.ctx
	}
	var sent <-chan error
	taken := l.client.gate.Offer(breakpoints.Passage{
		Frame:   protocol.Frame{From: protocol.Client, Conn: l.number, Continues: message.continues, Data: message.data},
		Context: ctx, Log: l.log, Pause: l.client.clock.pause,
		Forward: func(data []byte) {
			edited := message
			edited.data = data
			if protocol.Parse(data).Type != protocol.Request {
				edited.folded = nil
			}
			sent = l.transmit(ctx, edited)
		},
		Reply: func(data []byte) {
			l.client.session.AppendThen(protocol.Frame{From: protocol.Client, Conn: l.number, Continues: message.continues, Data: message.data}, message.folded)
			l.log(protocol.Frame{From: protocol.Server, Data: data})
		},
		Done: func(protocol.Release) {
			if isRequest && sent != nil {
				result <- <-sent
			}
		},
	})
	if !isRequest {
		result <- nil
	}
	return result, taken
}

// receive takes a frame from the transport.
func (l *link) receive(frame protocol.Frame) {
	frame.Conn = l.number
	if frame.Channel != protocol.Wire || !l.client.hasBreakpoints() || !l.offerIncoming(frame) {
		l.log(frame)
	}
}

func (l *link) offerIncoming(frame protocol.Frame) bool {
	return l.client.gate.Offer(breakpoints.Passage{
		Frame: frame, Context: l.ctx, Log: l.log, Pause: l.client.clock.pause,
		Forward: func(data []byte) { l.log(protocol.Frame{From: protocol.Server, Exchange: frame.Exchange, Data: data}) },
		Reply: func(data []byte) {
			l.client.session.AppendThen(frame, func(update *session.Update) { l.answeredAhead = update.Frame.Seq })
			l.transmit(l.ctx, outgoing{data: data, revision: l.revision()})
		},
	})
}
