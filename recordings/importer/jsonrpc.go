package importer

import (
	"mcploupe/protocol"
)

// rpcLines reads bare messages, one a line. Any other line is taken for the server's stray output.
type rpcLines struct{ senders senders }

func (rpcLines) Name() string { return "JSON-RPC lines" }

func (r rpcLines) Convert(record []byte, emit func(protocol.Frame)) error {
	emit(protocol.Frame{From: r.senders.of(protocol.Parse(record)), Conn: 1, Data: record})
	return nil
}

func (rpcLines) Flush(func(protocol.Frame)) {}

// senders holds who sent the open requests of each id, oldest first.
type senders map[protocol.ID][]protocol.Side

// of works out who sent a message, from its method or from the request that it answers.
func (s senders) of(message protocol.Message) protocol.Side {
	id, side := protocol.IDOf(message.ID), protocol.Server
	switch message.Type {
	case protocol.Batch:
		for _, item := range message.Raw.Items() {
			side = s.of(protocol.ParseValid(item))
		}
	case protocol.Request:
		side = s.caller(message)
		s[id] = append(s[id], side)
	case protocol.Notification:
		side = s.caller(message)
	case protocol.Response:
		// Where both sides use one id, the later request is the one that the other waits on.
		if open := s[id]; len(open) > 0 {
			side = open[len(open)-1].Other()
			s[id] = open[:len(open)-1]
			if len(open) == 1 {
				delete(s, id)
			}
		}
	default:
	}
	return side
}

func (s senders) caller(message protocol.Message) protocol.Side {
	switch method := message.Method.Text(); method {
	case protocol.CreateMessage, protocol.Elicit, protocol.ListRoots:
		return protocol.Server
	case protocol.Initialized, protocol.RootsChanged:
		return protocol.Client
	case protocol.Cancelled:
		if open := s[protocol.IDOf(message.Params.Get("requestId"))]; len(open) > 0 {
			return open[0]
		}
	default:
		if message.Type == protocol.Notification {
			return protocol.Server
		}
	}
	return protocol.Client
}
