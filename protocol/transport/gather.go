package transport

import (
	"bytes"
	"slices"

	"mcploupe/protocol"
)

const (
	// edgeSize is how much of each end of an oversize message is kept, to find its id.
	edgeSize = 4 << 10
	// maxBlock bounds the unused room in a gatherer.
	maxBlock = 1 << 20
)

// Payload is the content of a line, a body or an event.
type Payload struct {
	// Data belongs to the receiver. It is nil when Oversize is set.
	Data []byte
	// Oversize stands in for content beyond protocol.MaxMessageSize.
	Oversize *protocol.Oversize
}

// Frame returns the payload as a frame on the channel, or as its Oversize event.
func (p Payload) Frame(from protocol.Side, channel protocol.Channel) protocol.Frame {
	if p.Oversize != nil {
		return protocol.EventFrame(from, *p.Oversize)
	}
	return protocol.Frame{From: from, Channel: channel, Data: p.Data}
}

// Gatherer collects a Payload from pieces. It copies each byte twice at most and
// never regrows a buffer, so it needs twice the payload's size at its peak.
// The zero value is ready for use.
type Gatherer struct {
	limit      int64 // zero means protocol.MaxMessageSize
	size       int64
	blocks     [][]byte
	head, tail []byte // in place of blocks, past the limit
}

// Len returns the number of bytes written since the last Take.
func (g *Gatherer) Len() int64 { return g.size }

// Reuse gives an empty gatherer a buffer to fill first. A payload that fits is not copied again.
func (g *Gatherer) Reuse(buffer []byte) { g.blocks = append(g.blocks, buffer[:0]) }

func (g *Gatherer) overLimit() bool {
	if g.limit == 0 {
		return g.size > protocol.MaxMessageSize
	}
	return g.size > g.limit
}

// Write adds a piece. It never fails.
func (g *Gatherer) Write(piece []byte) (int, error) {
	g.size += int64(len(piece))
	if g.overLimit() {
		for _, block := range append(g.blocks, piece) {
			g.keepEdges(block)
		}
		g.blocks = nil
		return len(piece), nil
	}
	rest := piece
	if last := len(g.blocks) - 1; last >= 0 {
		fits := min(len(rest), cap(g.blocks[last])-len(g.blocks[last]))
		g.blocks[last], rest = append(g.blocks[last], rest[:fits]...), rest[fits:]
	}
	if len(rest) > 0 {
		room := max(len(rest), int(min(g.size, maxBlock)))
		g.blocks = append(g.blocks, append(make([]byte, 0, room), rest...))
	}
	return len(piece), nil
}

func (g *Gatherer) keepEdges(piece []byte) {
	g.head = append(g.head, piece[:min(len(piece), edgeSize-len(g.head))]...)
	g.tail = append(g.tail, piece[max(0, len(piece)-edgeSize):]...)
	g.tail = slices.Delete(g.tail, 0, max(0, len(g.tail)-edgeSize))
}

// Peek returns a copy of what was written, or nil if that is past the limit.
func (g *Gatherer) Peek() []byte { return bytes.Join(g.blocks, nil) }

// Take returns what was written, and starts afresh.
func (g *Gatherer) Take() Payload {
	var payload Payload
	switch {
	case g.overLimit():
		payload.Oversize = &protocol.Oversize{Size: g.size, Replies: RepliedID(g.head, g.tail)}
	case len(g.blocks) == 1:
		payload.Data = g.blocks[0]
	default:
		payload.Data = bytes.Join(g.blocks, nil)
	}
	clear(g.blocks)
	*g = Gatherer{limit: g.limit, blocks: g.blocks[:0]}
	return payload
}

// RepliedID finds the id of a response of which only the two ends are known.
func RepliedID(head, tail []byte) protocol.JSON {
	envelopes := []protocol.JSON{head}
	// The members at the end of the outer object, and only those, make an object with a brace before them.
	for at := range tail {
		if tail[at] != ',' {
			continue
		}
		if members := append([]byte{'{'}, tail[at+1:]...); protocol.Valid(members) {
			envelopes = append(envelopes, members)
			break
		}
	}
	var id protocol.JSON
	for _, envelope := range envelopes {
		if envelope.Get("method") != nil {
			return nil
		}
		if found := envelope.Get("id"); found.Exists() && protocol.Valid(found) {
			id = found.Clone()
		}
	}
	return id
}
