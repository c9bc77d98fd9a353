package replay

import (
	"context"

	"mcploupe/protocol"
	"mcploupe/session"
)

// answeredAtBreakpoints returns the client's calls of which a request never reached the server, because
// the user answered it. Such a request is in the log, after its release, so that the reply has a call.
func answeredAtBreakpoints(ctx context.Context, recorded *session.Session) (map[*session.Call]bool, error) {
	type request struct {
		conn uint32
		id   protocol.ID
	}
	held, answered := map[uint32]request{}, map[request]bool{}
	var unsent []protocol.Seq
	var last protocol.Seq
	recorded.Read(func(state *session.State) { last = state.Last() })
	err := recorded.Log.Scan(ctx, 1, last, func(frame protocol.Frame) bool {
		switch {
		case frame.From != protocol.Client:
		case frame.Channel == protocol.Meta:
			switch event := frame.Event().(type) {
			case protocol.Held:
				held[event.Number] = request{frame.Conn, protocol.IDOf(protocol.Parse(event.Message).ID)}
			case protocol.Released:
				if event.How == protocol.Replied {
					answered[held[event.Number]] = true
				}
				delete(held, event.Number)
			}
		case len(answered) > 0:
			message := frame.Message()
			if sent := (request{frame.Conn, protocol.IDOf(message.ID)}); message.Type == protocol.Request && answered[sent] {
				unsent = append(unsent, frame.Seq)
				delete(answered, sent)
			}
		}
		return true
	})
	calls := map[*session.Call]bool{}
	recorded.Read(func(state *session.State) {
		for _, seq := range unsent {
			if call := state.Entry(seq).Call; call != nil {
				calls[call.Root()] = true
			}
		}
	})
	return calls, err
}
