package session

import (
	"slices"

	"mcploupe/protocol"
)

// rejection returns why a listed definition may not be used on this connection, or "".
func (u *Update) rejection(definition protocol.Definition) string {
	if definition.Kind != protocol.Tools || u.Conn.Start.URL == "" || !u.Revision.Modern() {
		return ""
	}
	if _, err := protocol.HeaderMarks(definition.Raw.Get("inputSchema")); err != nil {
		return err.Error()
	}
	return ""
}

func (c *Connection) noteMismatch(call *Call) {
	const mostKept = 64
	c.mismatched = append(c.mismatched[max(0, len(c.mismatched)-mostKept):], call)
}

// continueMismatched reopens a tool call that is sent again with other headers.
// Nothing on the wire promises such a retry, so the call had ended as failed.
func (u *Update) continueMismatched() {
	conn := u.Conn
	index := slices.IndexFunc(conn.mismatched, func(call *Call) bool { return call.ID == u.Frame.Continues })
	if index < 0 {
		return
	}
	root := conn.mismatched[index].Root()
	conn.mismatched = slices.Delete(conn.mismatched, index, index+1)
	root.adopt(u.Call, Round)
	root.Status, root.Ended, root.Outcome, root.extend().problem = Pending, 0, 0, ""
}
