package transport

import "mcploupe/protocol"

// Session returns the id that the server has given the session, if any, and the origin that gave it.
func (c *HTTPConn) Session() (id, origin string) {
	session := c.currentSession()
	return session.id, session.origin
}

// Resume goes on in a session that an earlier connection opened. Call it before the first Send.
func (c *HTTPConn) Resume(id, origin string, revision protocol.Revision) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = session{id: id, origin: origin, revision: revision}
}

// Disowned reports whether the server has turned down a resumed session from its first request on.
func (c *HTTPConn) Disowned() bool { return c.disowned.Load() }

// Listen opens the stream on which the server speaks unasked, as the end of a handshake does.
func (c *HTTPConn) Listen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.startListening()
}

// startListening needs mu held.
func (c *HTTPConn) startListening() {
	if !c.listening && c.events == nil && !c.ending {
		c.listening = true
		c.working.Go(c.listen)
	}
}

// LeaveOpen keeps Close from ending the session.
func (c *HTTPConn) LeaveOpen() { c.leftOpen.Store(true) }
