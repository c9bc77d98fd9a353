package tap

import (
	"bytes"
	"cmp"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
)

// maxPreamble bounds the bytes that are kept of one connection.
const maxPreamble = 8 << 20

// preamble keeps the frames that a new file needs in order to make sense: each open
// connection's start, handshake and latest lists. It also learns who is talking.
type preamble struct {
	connections  map[uint32]*connPreamble
	host, server string
}

type connPreamble struct {
	// frames are by method, and the start under none.
	frames  map[string][]protocol.Frame
	awaited map[protocol.ID]string
	size    int
	spoke   bool
}

func (o *preamble) note(frame protocol.Frame) {
	conn, data := o.connections[frame.Conn], protocol.JSON(frame.Data)
	switch {
	case frame.Channel == protocol.Meta && data.Get("type").Is(protocol.Start{}.EventType()):
		if o.connections == nil {
			o.connections = map[uint32]*connPreamble{}
		}
		conn = &connPreamble{frames: map[string][]protocol.Frame{}, awaited: map[protocol.ID]string{}}
		o.connections[frame.Conn] = conn
		conn.keep("", frame)
	case frame.Channel == protocol.Meta && data.Get("type").Is(protocol.Exit{}.EventType()):
		delete(o.connections, frame.Conn)
	case frame.Channel != protocol.Wire || conn == nil:
	case frame.From == protocol.Client:
		o.noteRequest(conn, frame)
	case len(conn.awaited) > 0:
		o.noteReply(conn, frame)
	}
}

func (o *preamble) noteRequest(conn *connPreamble, frame protocol.Frame) {
	data := protocol.JSON(frame.Data)
	method := data.Get("method").Text()
	// A modern host may skip discovery, and then names itself in its first request.
	if !conn.spoke || method == protocol.Initialize || method == protocol.Discover {
		conn.spoke = true
		params := data.Get("params")
		o.host = cmp.Or(title(params.Get("clientInfo")), title(params.Get("_meta", protocol.MetaClientInfo)), o.host)
	}
	if _, lists := protocol.ListKindOf(method); !lists && method != protocol.Initialize && method != protocol.Initialized && method != protocol.Discover {
		return
	}
	if !data.Get("params", "cursor").Exists() {
		conn.forget(method)
	}
	if id := protocol.IDOf(data.Get("id")); conn.keep(method, frame) && id != "" {
		conn.awaited[id] = method
	}
}

func (o *preamble) noteReply(conn *connPreamble, frame protocol.Frame) {
	reply := protocol.ParseValid(frame.Data)
	id := protocol.IDOf(reply.ID)
	method, awaited := conn.awaited[id]
	if !awaited || reply.Type != protocol.Response {
		return
	}
	delete(conn.awaited, id)
	if !conn.keep(method, frame) {
		conn.forget(method)
	}
	o.server = cmp.Or(title(reply.Result.Get("serverInfo")), title(reply.Result.Get("_meta", protocol.MetaServerInfo)), o.server)
}

func title(info protocol.JSON) string {
	const longest = 200
	name := session.Peer{Info: info}.Title()
	return name[:min(len(name), longest)]
}

func (c *connPreamble) keep(method string, frame protocol.Frame) bool {
	if c.size+len(frame.Data) > maxPreamble {
		return false
	}
	frame.Data = bytes.Clone(frame.Data)
	c.frames[method], c.size = append(c.frames[method], frame), c.size+len(frame.Data)
	return true
}

func (c *connPreamble) forget(method string) {
	for _, frame := range c.frames[method] {
		c.size -= len(frame.Data)
	}
	delete(c.frames, method)
	for id, awaited := range c.awaited {
		if awaited == method {
			delete(c.awaited, id)
		}
	}
}

func (o *preamble) frames() []protocol.Frame {
	var all []protocol.Frame
	for _, conn := range o.connections {
		for _, frames := range conn.frames {
			all = append(all, frames...)
		}
	}
	slices.SortFunc(all, func(a, b protocol.Frame) int { return a.Time.Compare(b.Time) })
	return all
}
