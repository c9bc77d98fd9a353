package session

import "mcploupe/protocol"

// heldRequest identifies a request of the client that a breakpoint stopped.
type heldRequest struct {
	conn uint32
	id   protocol.ID
}

func (u *Update) noteHeld(event protocol.Held) {
	if message := protocol.Parse(event.Message); u.Frame.From == protocol.Client && message.Type == protocol.Request {
		u.State.heldRequests[event.Number] = heldRequest{u.Frame.Conn, protocol.IDOf(message.ID)}
	}
}

func (u *Update) noteReleased(event protocol.Released) {
	if request, held := u.State.heldRequests[event.Number]; held && event.How == protocol.Replied {
		u.State.answeredRequests[request] = true
	}
	delete(u.State.heldRequests, event.Number)
}

// markUnsent marks a request that was answered at a breakpoint. It is logged after its release, so that the reply has a call.
func (u *Update) markUnsent(call *Call) {
	if request := (heldRequest{call.Conn, call.ID}); call.From == protocol.Client && u.State.answeredRequests[request] {
		call.Unsent = true
		delete(u.State.answeredRequests, request)
	}
}
