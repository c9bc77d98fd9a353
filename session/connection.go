package session

import (
	"cmp"
	"slices"
	"time"

	"mcploupe/protocol"
)

// Peer is what one side says of itself.
type Peer struct {
	// Info is its name, version, description and icons.
	Info         protocol.JSON
	Capabilities protocol.JSON
}

// Title returns the peer's name for people.
func (p Peer) Title() string { return cmp.Or(p.Info.Get("title").Text(), p.Info.Get("name").Text()) }

// Has reports whether a capability is declared: present, and not false or null.
func (p Peer) Has(path ...string) bool {
	value := p.Capabilities.Get(path...)
	return value.Exists() && value.Kind() != protocol.FalseKind
}

// Connection is one process or HTTP session.
type Connection struct {
	Number uint32
	Start  protocol.Start
	// Exit is nil while the connection is open.
	Exit           *protocol.Exit
	Opened, Closed protocol.Seq
	// Steps are the stages of connecting and signing in, in order.
	Steps []protocol.Step
	// RetryAt is the end of the latest wait that the server has asked for.
	RetryAt time.Time

	// Revision is the one in force, empty until it is settled.
	Revision protocol.Revision
	// Supported is what the server's discover result lists.
	Supported []string
	// Ready is the frame with which the server accepted a revision, and
	// Initialized the client's notification that ends a handshake.
	Ready, Initialized protocol.Seq
	Server, Client     Peer
	Instructions       string

	// LogLevel is the floor that the client has asked for.
	LogLevel protocol.Level
	// Subscriptions are the URIs whose updates the server has agreed to send.
	Subscriptions []string

	// InFlight are the calls that were open when the connection ended.
	InFlight []*Call

	open      map[requestKey]*pending
	tokens    map[requestKey]*Call
	exchanges map[uint32]*Call
	matcher   matcher
	stray     strayReader
	probeLog  probeLog
	// owed counts the open requests of the server, and owedBytes their params.
	owed, owedBytes int
	// displaced counts those whose id it has reused since it last had a reply.
	displaced int
	// operations are the open requests that could cause a question.
	operations map[*Call]struct{}
	retries    []*retry
	// mismatched are the latest tool calls that were refused for their headers.
	mismatched []*Call
	listings   [protocol.ListKinds]*listing
	listens    map[*Call][]string
	// urlQuestions are those that await their completion notice, by elicitation id.
	urlQuestions map[string]*Question
}

// requestKey names a request or progress token: each direction has its own.
type requestKey struct {
	from protocol.Side
	id   protocol.ID
}

// Live reports whether the connection is ready and has not ended.
func (c *Connection) Live() bool { return c != nil && c.Ready != 0 && c.Exit == nil }

// negotiating reports whether a server/discover is an era probe. A handshake that the client has not completed does not settle the era.
func (c *Connection) negotiating() bool {
	return c.Ready == 0 || !c.Revision.Modern() && c.Initialized == 0
}

// Failure says why the connection could not be made or broke, and what to try. Both are empty if it did not.
func (c *Connection) Failure() (cause, hint string) {
	if c.Exit != nil && !c.Exit.Asked {
		return c.Exit.Summary(), c.Exit.Hint
	}
	if c.Ready == 0 && len(c.Steps) > 0 {
		if last := c.Steps[len(c.Steps)-1]; last.Failed && c.Exit != nil {
			return last.Summary(), last.Hint
		}
	}
	return "", ""
}

// OpenCall returns the unanswered request that a side sent with that id, or nil.
func (c *Connection) OpenCall(from protocol.Side, id protocol.ID) *Call {
	if request := c.open[requestKey{from, id}]; request != nil {
		return request.call
	}
	return nil
}

func (s *State) connection(frame *protocol.Frame) *Connection {
	conn := s.connections[frame.Conn]
	if conn == nil {
		conn = &Connection{
			Number:       frame.Conn,
			Opened:       frame.Seq,
			open:         map[requestKey]*pending{},
			tokens:       map[requestKey]*Call{},
			exchanges:    map[uint32]*Call{},
			operations:   map[*Call]struct{}{},
			listens:      map[*Call][]string{},
			urlQuestions: map[string]*Question{},
		}
		s.connections[frame.Conn] = conn
		s.Connections = append(s.Connections, conn)
	}
	return conn
}

// endedByHost reports whether a tapped server ended as it does when its host stops it: by
// SIGINT or SIGTERM, or with the code that a shell or a launcher gives for those.
func (c *Connection) endedByHost(exit protocol.Exit) bool {
	const bySIGINT, bySIGTERM = 130, 143
	return c.Start.Tapped && (exit.Signal == "SIGINT" || exit.Signal == "SIGTERM" ||
		exit.Code != nil && (*exit.Code == bySIGINT || *exit.Code == bySIGTERM))
}

// keep stores a value that outlives its frame, without a copy when it has not changed.
func keep(slot *protocol.JSON, value protocol.JSON) {
	if value != nil && string(*slot) != string(value) {
		*slot = value.Clone()
	}
}

// noteClient takes what a request says about the client, and returns the request's revision.
func (c *Connection) noteClient(method string, params, meta protocol.JSON) protocol.Revision {
	if method == protocol.Initialize {
		keep(&c.Client.Info, params.Get("clientInfo"))
		keep(&c.Client.Capabilities, params.Get("capabilities"))
		return legacyRevision(params.Get("protocolVersion"), protocol.LatestLegacy)
	}
	revision := c.Revision
	for name, value := range meta.RawMembers() {
		switch string(name.TextBytes()) {
		case protocol.MetaRevision:
			if !value.Is(string(revision)) {
				revision = protocol.Revision(value.Text())
			}
		case protocol.MetaClientInfo:
			keep(&c.Client.Info, value)
		case protocol.MetaCapabilities:
			keep(&c.Client.Capabilities, value)
		case protocol.MetaLogLevel:
			c.LogLevel = protocol.ParseLevel(value.Text())
		}
	}
	return revision
}

// legacyRevision reads a handshake's revision, standing in the fallback for one that cannot be.
func legacyRevision(value protocol.JSON, fallback protocol.Revision) protocol.Revision {
	if revision := protocol.Revision(value.Text()); revision.Known() && !revision.Modern() {
		return revision
	}
	return fallback
}

// noteServer takes what a successful result says about the server and the session.
func (u *Update) noteServer() {
	conn, result := u.Conn, u.Message.Result
	if conn.Ready == 0 || u.Method == protocol.Initialize {
		defer u.dropUndeclaredLists()
	}
	switch u.Method {
	case protocol.Initialize:
		conn.Revision, conn.Ready = legacyRevision(result.Get("protocolVersion"), u.Revision), u.Frame.Seq
		conn.Initialized, conn.Subscriptions, conn.LogLevel = 0, nil, 0
		u.Revision = conn.Revision
		conn.describeServer(result)
		if probe := conn.openProbe(); probe != nil {
			u.end(probe.call, Unsupported)
		}
	case protocol.Discover:
		conn.Supported = result.Get("supportedVersions").Texts()
		if newest := protocol.Newest(conn.Supported); newest.Modern() && conn.negotiating() {
			conn.Revision, conn.Ready = newest, u.Frame.Seq
		}
		if conn.Revision.Modern() {
			conn.describeServer(result)
		}
	case protocol.SetLogLevel:
		conn.LogLevel = protocol.ParseLevel(u.Params.Get("level").Text())
	case protocol.Subscribe, protocol.Unsubscribe:
		uri := u.Params.Get("uri").Text()
		conn.Subscriptions = slices.DeleteFunc(conn.Subscriptions, func(known string) bool { return known == uri })
		if u.Method == protocol.Subscribe {
			conn.Subscriptions = append(conn.Subscriptions, uri)
		}
	default:
		// A host may skip discovery and simply start with a modern request.
		if conn.Ready == 0 && u.Revision.Modern() {
			conn.Revision, conn.Ready = u.Revision, u.Frame.Seq
			keep(&conn.Server.Info, u.Message.Body.Meta.Get(protocol.MetaServerInfo))
		}
	}
}

// noteResumed takes what the handshake of an earlier connection had settled.
func (u *Update) noteResumed(event protocol.Resumed) {
	conn := u.Conn
	conn.Revision = legacyRevision(protocol.String(string(event.Revision)), protocol.LatestLegacy)
	conn.Ready, conn.Initialized = u.Frame.Seq, u.Frame.Seq
	conn.noteClient(protocol.Initialize, event.Client, nil)
	conn.describeServer(event.Server)
	u.dropUndeclaredLists()
}

func (c *Connection) describeServer(result protocol.JSON) {
	keep(&c.Server.Info, result.Get("serverInfo"))
	keep(&c.Server.Info, result.Get("_meta", protocol.MetaServerInfo))
	keep(&c.Server.Capabilities, result.Get("capabilities"))
	c.Instructions = result.Get("instructions").Text()
}

func (c *Connection) openProbe() *pending {
	for _, request := range c.open {
		if request.call.Method == protocol.Discover {
			return request
		}
	}
	return nil
}

// noteListens derives the subscriptions from the listen requests that are open.
func (c *Connection) noteListens() {
	c.Subscriptions = nil
	for _, uris := range c.listens {
		c.Subscriptions = append(c.Subscriptions, uris...)
	}
	slices.Sort(c.Subscriptions)
	c.Subscriptions = slices.Compact(c.Subscriptions)
}
