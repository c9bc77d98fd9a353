package breakpoints

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
)

// Past either limit, messages pass unheld. One message is held whatever its size.
const (
	maxHeld      = 1000
	maxHeldBytes = 256 << 20
)

// Passage is a message on its way, and the means to carry out any decision on it.
// Its functions are called from a goroutine of the gate's, apart from Log, which Offer may call too.
type Passage struct {
	// Frame is the message, not yet logged. Its Data must not change.
	Frame protocol.Frame
	// Context ends when the message can no longer be delivered.
	Context context.Context
	// Hurry, if set, is closed when it must go on without a decision.
	Hurry <-chan struct{}

	// Log logs an event of the message's connection and exchange.
	Log func(protocol.Frame)
	// Forward logs data as the sender's, and gives it to the receiver.
	Forward func(data []byte)
	// Reply logs the request and then data as the receiver's, and gives that to the sender.
	Reply func(data []byte)
	// Pause, if set, is called while a person decides.
	Pause func() (resume func())
	// Done, if set, is called last.
	Done func(protocol.Release)
}

type stage uint8

const (
	behind stage = iota
	stopped
	delayed
	decided
)

// flow names the call that a message belongs to. The zero flow is none.
type flow struct {
	from protocol.Side
	id   protocol.ID
}

type hold struct {
	Message
	Passage
	flow  flow
	stage stage
	// hurried is closed, by hurry, when the message should go on at once.
	hurried  context.Context
	hurry    context.CancelFunc
	decision chan Decision
	gone     chan struct{}
}

// precedes reports whether a later message would make no sense ahead of this one:
// it goes the same way and is about the same call, or this one ends the handshake.
func (h *hold) precedes(frame protocol.Frame, about flow) bool {
	return h.Frame.Conn == frame.Conn && h.From == frame.From &&
		(h.flow == about && about != flow{} || h.Method == protocol.Initialized)
}

// Offer judges a message. If it returns true, the gate has taken it and will use
// the Passage. Otherwise the caller sends it on as usual.
func (g *Gate) Offer(p Passage) (taken bool) {
	g.mu.Lock()
	frame, state := g.pairing.Fold(p.Frame)
	entry := state.Entry(frame.Seq)
	var about flow
	if entry.Call != nil {
		about = flow{entry.Call.Root().From, entry.Call.Root().ID}
	}
	var before *hold
	for _, h := range g.holds {
		if h.precedes(frame, about) {
			before = h
		}
	}
	matched := slices.IndexFunc(g.rules, func(r *rule) bool { return r.filter.Match(state, frame) })
	if before == nil && matched < 0 && !g.stepping {
		g.mu.Unlock()
		return false
	}
	if len(g.holds) >= maxHeld || len(g.holds) > 0 && g.bytes+len(frame.Data) > maxHeldBytes {
		g.overflow(p)
		return false
	}
	h := g.add(p, entry, about)
	if matched >= 0 {
		h.Breakpoint = g.rules[matched].Filter
	}
	stops := before == nil && g.stop(h)
	g.announce()
	g.mu.Unlock()
	if stops {
		h.logHeld()
	}
	go g.process(h, before)
	return true
}

// overflow unlocks the gate, and says once that it is full.
func (g *Gate) overflow(p Passage) {
	first := !g.overflowed
	g.overflowed = true
	g.mu.Unlock()
	if first {
		p.Log(protocol.EventFrame(p.Frame.From, protocol.Notice{Warning: true, Text: fmt.Sprintf(
			"messages pass the breakpoints, which hold %d messages or %d MiB at most", maxHeld, maxHeldBytes>>20)}))
	}
}

func (g *Gate) add(p Passage, entry *session.Entry, about flow) *hold {
	message := p.Frame.Message()
	g.numbers++
	h := &hold{Passage: p, flow: about, decision: make(chan Decision, 1), gone: make(chan struct{}), Message: Message{
		Number: g.numbers, From: p.Frame.From, Type: message.Type, ID: protocol.IDOf(message.ID),
		Method: entry.Method(), Label: label(entry, message.Type), Data: p.Frame.Data,
	}}
	h.hurried, h.hurry = context.WithCancel(context.Background())
	g.holds, g.bytes = append(g.holds, h), g.bytes+len(h.Data)
	return h
}

func label(entry *session.Entry, kind protocol.Type) string {
	line := filter.Describe(entry, "")
	words := strings.Join(strings.Fields(line.Label+" "+line.Name+" "+line.ID), " ")
	if kind == protocol.Response && entry.Call != nil {
		return "reply to " + words
	}
	return words
}

// stop decides, when a message's turn has come, whether it awaits a decision.
func (g *Gate) stop(h *hold) bool {
	switch r := g.rule(h.Breakpoint); {
	case r != nil:
		r.Hits++
	case g.stepping:
		h.Breakpoint = ""
	default:
		h.Breakpoint, h.stage = "", decided
		return false
	}
	h.stage, h.Since, g.stepping = stopped, time.Now(), false
	return true
}

func (h *hold) logHeld() {
	h.Log(protocol.EventFrame(h.From, protocol.Held{Number: h.Number, Breakpoint: h.Breakpoint, Label: h.Label, Message: h.Data}))
}

func (g *Gate) change(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	g.announce()
}

// process waits for a decision on a message, and carries it out.
// It stays among the holds until it has gone out, so that nothing overtakes it.
func (g *Gate) process(h *hold, before *hold) {
	stops := true
	if before != nil {
		<-before.gone
		g.change(func() { stops = g.stop(h) })
		if stops {
			h.logHeld()
		}
	}
	decision := Decision{How: protocol.Continued}
	if stops {
		var detail string
		decision, detail = g.await(h)
		h.Log(protocol.EventFrame(h.From, protocol.Released{Number: h.Number, Label: h.Label, How: decision.How, Detail: detail}))
	}
	switch decision.How {
	case protocol.Edited:
		edited := h.Frame
		edited.Data, edited.Valid = decision.Data, false
		g.change(func() { g.pairing.Fold(edited) })
		h.Forward(decision.Data)
	case protocol.Replied:
		h.Reply(decision.Data)
	case protocol.Dropped, protocol.Withdrawn:
	default:
		h.Forward(h.Data)
	}
	g.change(func() {
		g.holds, g.bytes = slices.DeleteFunc(g.holds, func(other *hold) bool { return other == h }), g.bytes-len(h.Data)
		g.overflowed = g.overflowed && len(g.holds) > 0
	})
	h.hurry()
	close(h.gone)
	if h.Done != nil {
		h.Done(decision.How)
	}
}

// await returns the decision once its delay is over, with a remark for the log.
func (g *Gate) await(h *hold) (decision Decision, detail string) {
	resume := func() {}
	if h.Pause != nil {
		resume = h.Pause()
	}
	decision, detail = h.wait(Decision{How: protocol.Continued}, nil)
	resume()
	if delay := time.Duration(decision.DelayMS) * time.Millisecond; delay > 0 {
		g.change(func() { h.stage = delayed })
		decision, detail = h.wait(decision, time.After(delay))
		if detail == "" {
			detail = "delayed by " + delay.String()
		}
	}
	g.change(func() { h.stage = decided })
	return decision, detail
}

// wait returns a new decision, or else the standing one once over yields or the message must go on.
func (h *hold) wait(standing Decision, over <-chan time.Time) (Decision, string) {
	detail := ""
	select {
	case decision := <-h.decision:
		return decision, ""
	case <-over:
	case <-h.Context.Done():
		return Decision{How: protocol.Withdrawn}, "nobody waits for it any more"
	case <-h.Hurry:
		detail = "its sender has ended"
	case <-h.hurried.Done():
		detail = "the breakpoints are gone"
	}
	// A decision that came first stands, though not its delay.
	if len(h.decision) > 0 {
		standing = <-h.decision
		standing.DelayMS = 0
	}
	return standing, detail
}
