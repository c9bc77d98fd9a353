package tap

import (
	"context"
	"io"
	"sync"

	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
)

// framing divides a stream into units, each of which holds one message at most.
type framing interface {
	// scan consumes the start of data, up to the end of the current unit at most.
	scan(data []byte) (n int, ended bool)
	// take returns the unit that has ended, or that the stream ended in.
	take() unit
}

// unit is a line, or an event of a stream.
type unit struct {
	// detail, if set, is logged before the message.
	detail protocol.Event
	// message is a Wire frame or an Oversize event, if some.
	message queued
	some    bool
	// encode returns the bytes of a unit like this one with another message.
	encode func(message []byte) []byte
	// instead, if set, goes out in the unit's place where that has been kept back.
	instead []byte
}

// relay forwards one direction of a stream. Bytes go on as they come, each unit
// being logged before its last byte. Only while there are breakpoints is a unit
// kept back until it is whole.
type relay struct {
	tap     *Tap
	framing framing
	// stamp is a frame with the sender, connection and exchange of this stream.
	stamp protocol.Frame
	// ctx ends when nobody reads out any more, and ended is closed when the stream has no more.
	ctx   context.Context
	ended <-chan struct{}
	// reply, given a request of this stream that was answered at a breakpoint, logs the answer and sends it back.
	reply func(data []byte)
	// settled, if set, is told of each message that is sent on or dropped.
	settled func(data []byte, how protocol.Release)
	// keepsBack, if set, reports whether the next unit may have to be replaced.
	keepsBack func() bool
	// passive means that the stream is a copy, so that no breakpoint can hold it.
	passive bool

	held sync.WaitGroup

	mu  sync.Mutex
	out io.Writer
	// begun means that a unit is under way, and keeping that it is gathering in kept.
	begun, keeping bool
	kept           []byte
	// waiting are told when a unit that has gone out in part is complete.
	waiting []chan struct{}
}

// Write forwards the next bytes. It fails only if out does.
func (r *relay) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// data[from:at] has been seen, and is yet to go out.
	from, at := 0, 0
	for at < len(data) {
		if !r.begun {
			r.begun, r.keeping = true, !r.passive && r.tap.gate.Armed() || r.keepsBack != nil && r.keepsBack()
		}
		n, ended := r.framing.scan(data[at:])
		at, r.begun = at+n, !ended
		if !r.keeping {
			if ended {
				r.log(r.framing.take())
			}
			continue
		}
		r.kept = append(r.kept, data[at-n:at]...)
		if err := r.send(data[from : at-n]); err != nil {
			return from, err
		}
		from = at
		if err := r.proceed(ended); err != nil {
			return from, err
		}
	}
	err := r.send(data[from:])
	if len(r.waiting) > 0 {
		r.wake()
	}
	return len(data), err
}

// proceed deals with a unit that is kept back, once it has ended or is too large to hold.
func (r *relay) proceed(ended bool) error {
	if !ended && len(r.kept) <= protocol.MaxMessageSize {
		return nil
	}
	raw := r.kept
	r.kept, r.keeping = nil, false
	if !ended {
		return r.send(raw)
	}
	whole := r.framing.take()
	whole.message.pooled = false
	if whole.instead != nil {
		raw = whole.instead
	}
	if whole.some && whole.message.Channel == protocol.Wire && r.tap.gate.Armed() && r.offer(whole, raw) {
		return nil
	}
	r.log(whole)
	return r.send(raw)
}

func (r *relay) send(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := r.out.Write(data)
	return err
}

func (r *relay) stamped(frame protocol.Frame) protocol.Frame {
	frame.From, frame.Conn, frame.Exchange = r.stamp.From, r.stamp.Conn, r.stamp.Exchange
	return frame
}

func (r *relay) log(u unit) {
	if u.detail != nil {
		r.tap.log(r.stamped(protocol.EventFrame(r.stamp.From, u.detail)))
	}
	if !u.some {
		return
	}
	if r.settled != nil {
		r.settled(u.message.Data, protocol.Continued)
	}
	u.message.Frame = r.stamped(u.message.Frame)
	r.tap.queue.push(u.message, false)
}

func (r *relay) offer(u unit, raw []byte) bool {
	original := r.stamped(u.message.Frame)
	r.held.Add(1)
	taken := r.tap.gate.Offer(breakpoints.Passage{
		Frame: original, Context: r.ctx, Hurry: r.ended,
		Log: func(event protocol.Frame) { r.tap.log(r.stamped(event)) },
		Forward: func(data []byte) {
			if string(data) != string(original.Data) {
				u.message.Frame, raw = protocol.Frame{Data: data}, u.encode(data)
			}
			r.insert(u, raw)
		},
		Reply: func(data []byte) {
			r.tap.log(original)
			r.reply(data)
		},
		Done: func(how protocol.Release) {
			if how == protocol.Dropped && r.settled != nil {
				r.settled(original.Data, how)
			}
			r.held.Done()
		},
	})
	if !taken {
		r.held.Done()
	}
	return taken
}

// insert logs and sends a unit between two others.
func (r *relay) insert(u unit, raw []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.begun && !r.keeping {
		complete := make(chan struct{})
		r.waiting = append(r.waiting, complete)
		r.mu.Unlock()
		<-complete
		r.mu.Lock()
	}
	r.log(u)
	// A receiver that has gone is noticed by the stream's next Write.
	_ = r.send(raw)
}

// say inserts a message of our own.
func (r *relay) say(data []byte, encode func([]byte) []byte) {
	r.insert(unit{message: queued{Frame: protocol.Frame{Data: data}}, some: true}, encode(data))
}

func (r *relay) wake() {
	for _, complete := range r.waiting {
		close(complete)
	}
	r.waiting = nil
}

// finish waits for what is held of a stream that has ended, and sends on its unfinished last unit.
func (r *relay) finish() {
	r.mu.Lock()
	var last unit
	if r.begun {
		last = r.framing.take()
	}
	rest := r.kept
	if !r.keeping {
		r.log(last)
		last = unit{}
	}
	r.begun, r.keeping, r.kept = false, false, nil
	r.wake()
	r.mu.Unlock()
	r.held.Wait()
	r.insert(last, rest)
}
