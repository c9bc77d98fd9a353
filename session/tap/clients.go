package tap

import (
	"net"
	"net/http"
	"slices"
	"sync"

	"mcploupe/protocol"
)

// maxClients bounds the connections that are open. Many hosts never say that they have left.
const maxClients = 256

// client is one host's session with the server, and one connection in the log.
type client struct {
	number uint32
	// agent is the address and User-Agent of its requests, and info the clientInfo in them.
	agent, info string
	// socket is the TCP connection that it used last.
	socket string
	// session is the session id or HTTP+SSE endpoint that names it, if any does.
	session string
	// settled means that it has done more than probe for the server's era.
	settled bool
	// awaited are the ids of its requests that are under way.
	awaited map[protocol.ID]int
	// stream is set for HTTP+SSE, where all that the server says goes through it.
	stream *relay
}

// clients tells a proxy's hosts apart, so that no connection has two requests of one id.
type clients struct {
	tap   *Tap
	start protocol.Start

	mu sync.Mutex
	// open has the most recently active last.
	open    []*client
	numbers uint32
}

// begin opens the first connection, which the first host to come will have.
func (cs *clients) begin(t *Tap, start protocol.Start) {
	cs.tap, cs.start = t, start
	cs.add()
}

func (cs *clients) add() *client {
	if len(cs.open) == maxClients {
		if idle := slices.IndexFunc(cs.open, func(c *client) bool { return len(c.awaited) == 0 && c.stream == nil }); idle >= 0 {
			cs.remove(cs.open[idle], protocol.Exit{Asked: true})
		}
	}
	cs.numbers++
	c := &client{number: cs.numbers, awaited: map[protocol.ID]int{}}
	cs.open = append(cs.open, c)
	cs.tap.mark(c.number, protocol.Client, cs.start)
	return c
}

// requestInfo holds the parts of a request that identify its client.
type requestInfo struct {
	agent, socket, info, session string
	method                       string
	// id is that of a request, and empty for anything else.
	id protocol.ID
	// opensStream marks a GET for events that has no session id.
	opensStream bool
}

func requestInfoOf(request *http.Request, message protocol.Message) requestInfo {
	address, _, _ := net.SplitHostPort(request.RemoteAddr)
	v := requestInfo{
		agent: address + " " + request.UserAgent(), socket: request.RemoteAddr, session: request.Header.Get(protocol.HeaderSession),
		method: message.Method.Text(), info: string(message.Params.Get("_meta", protocol.MetaClientInfo)),
	}
	if message.Type == protocol.Request {
		v.id = protocol.IDOf(message.ID)
	}
	return v
}

// enter finds or opens the connection of a request to an address.
func (cs *clients) enter(v requestInfo, address string) (c *client, stream *relay) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	named := slices.IndexFunc(cs.open, func(c *client) bool { return c.session != "" && (c.session == v.session || c.session == address) })
	if named >= 0 && (v.method != protocol.Initialize || cs.open[named].stream != nil) {
		c = cs.open[named]
	} else {
		c = cs.guess(v)
		if v.method != protocol.Initialize {
			c.session = v.session
		}
	}
	c.agent, c.socket = v.agent, v.socket
	if v.info != "" {
		c.info = v.info
	}
	c.settled = c.settled || v.method != "" && v.method != protocol.Discover || v.session != "" || v.opensStream
	if v.id != "" {
		c.awaited[v.id]++
	}
	cs.open = append(slices.DeleteFunc(cs.open, func(other *client) bool { return other == c }), c)
	return c, c.stream
}

// guess chooses among the clients that no session names: the one that last used the
// same socket, or else the latest that looks the same and has no request of this id under way.
func (cs *clients) guess(v requestInfo) *client {
	begins := v.method == protocol.Initialize || v.session != ""
	var best *client
	for _, c := range cs.open {
		switch {
		case c.agent == "":
			return c
		case c.session != "" || c.agent != v.agent || c.awaited[v.id] > 0:
		case v.info != "" && c.info != "" && c.info != v.info:
		case begins && (c.settled || len(c.awaited) > 0):
		case v.method == protocol.Discover && c.socket != v.socket:
		case best == nil || best.socket != v.socket:
			best = c
		}
	}
	if best == nil {
		return cs.add()
	}
	return best
}

// answered frees a request's id, which its client may use again as soon as it has the reply.
func (cs *clients) answered(c *client, id protocol.ID) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.awaited[id]--
	if c.awaited[id] <= 0 {
		delete(c.awaited, id)
	}
}

// name ties a client to its session id, or to the endpoint and stream of HTTP+SSE.
func (cs *clients) name(c *client, session string, stream *relay) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.session, c.stream = session, stream
}

// resetHandshake lets a client whose handshake was turned away try again on the same connection.
func (cs *clients) resetHandshake(c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.settled = false
}

func (cs *clients) end(c *client, exit protocol.Exit) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.remove(c, exit)
}

func (cs *clients) endAll() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for len(cs.open) > 0 {
		cs.remove(cs.open[0], protocol.Exit{Asked: true})
	}
}

func (cs *clients) remove(c *client, exit protocol.Exit) {
	if at := slices.Index(cs.open, c); at >= 0 {
		cs.open = slices.Delete(cs.open, at, at+1)
		cs.tap.mark(c.number, protocol.Server, exit)
	}
}
