package importer

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
)

func isHAR(start []byte) bool {
	log := protocol.JSON(start).Get("log")
	return log.Get("entries") != nil || log.Get("creator") != nil || log.Get("pages") != nil
}

// harFile reads a browser's HTTP archive. Only the whole file tells which requests are of MCP and
// in what order their frames came, so all that may be are held back. Credentials are masked as in a live session.
type harFile struct {
	entries  []*harEntry
	messages messageCount
	known    *secrets.Set
	frames   []protocol.Frame

	// conns finds a connection by its session's id, by its HTTP+SSE endpoint, or as the latest at a place.
	conns                  map[string]*harConn
	lastConn, lastExchange uint32
	// refused holds the exchanges that a redirect, a challenge or a limit has turned away, by their bodies.
	refused map[string]harExchange
}

type harConn struct {
	number uint32
	// initialized means that it has had its handshake, and named that its session's id is known.
	initialized, named bool
	// asked holds the entry of each request.
	asked map[protocol.ID]*harEntry
}

type harExchange struct {
	*harEntry
	conn   *harConn
	number uint32
}

func (*harFile) Name() string { return "HAR file" }

func (*harFile) Division() recordings.Division {
	return recordings.Division{Within: []string{"log", "entries"}}
}

func (h *harFile) End() error {
	if h.messages == 0 {
		return errNoMessages("; a HAR has them only if the page itself spoke MCP, and if it was saved with content")
	}
	return nil
}

func (h *harFile) Convert(record []byte, _ func(protocol.Frame)) error {
	entry, err := readHAREntry(record)
	if entry != nil {
		h.entries = append(h.entries, entry)
	}
	return err
}

func (h *harFile) Flush(emit func(protocol.Frame)) {
	h.known, h.conns, h.refused = secrets.New(), map[string]*harConn{}, map[string]harExchange{}
	slices.SortStableFunc(h.entries, func(a, b *harEntry) int { return a.started.Compare(b.started) })
	assumeEndpoints(h.entries)
	h.entries = onlyMCP(h.entries)
	entries := h.entries
	var exchanges []harExchange
	for i, entry := range entries {
		// The client speaks again only once it has the handshake's result, though the stream of that may linger.
		if entry.message.Method.Is(protocol.Initialize) && i+1 < len(entries) && entries[i+1].started.Before(entry.headed) {
			entry.headed = entries[i+1].started
		}
		entry.order = protocol.Seq(i)
		exchanges = append(exchanges, h.addRequest(entry))
	}
	for _, x := range exchanges {
		h.addResponse(x)
	}
	slices.SortStableFunc(h.frames, func(a, b protocol.Frame) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Seq, b.Seq)) })
	for _, frame := range h.frames {
		h.messages.note(frame)
		emit(masked(h.known, frame))
	}
	h.entries, h.frames = nil, nil
}

// assumeEndpoints finds the HTTP+SSE streams that were saved without their events, as one that was still open is.
// Such a stream is the latest of its origin before an initialize that was merely accepted.
func assumeEndpoints(entries []*harEntry) {
	streams := map[string]*harEntry{}
	for _, entry := range entries {
		switch origin := transport.OriginOf(entry.address); {
		case entry.request.Method == http.MethodGet && entry.streams():
			streams[origin] = entry
		case entry.message.Method.Is(protocol.Initialize) && entry.response.Status == http.StatusAccepted && streams[origin] != nil:
			if stream := streams[origin]; !stream.saved || len(stream.events) > 0 && stream.events[0].lost {
				stream.assumed = entry.address
			}
			delete(streams, origin)
		}
	}
}

// onlyMCP returns the entries of the places at which some request shows MCP.
func onlyMCP(entries []*harEntry) []*harEntry {
	places := map[string]bool{}
	for _, entry := range entries {
		if entry.isMCP() {
			places[placeOf(entry.address)] = true
		}
	}
	return slices.DeleteFunc(entries, func(entry *harEntry) bool {
		endpoint := entry.endpoint()
		return !places[placeOf(entry.address)] && (endpoint == nil || !places[placeOf(endpoint)])
	})
}

// add notes a frame. Until it is emitted, its Seq orders it among those of the same time.
func (h *harFile) add(x harExchange, at time.Time, frame protocol.Frame) {
	// Starts are cut to the millisecond, so a request that followed a reply may seem to precede it.
	later := h.entries[x.order+1:]
	next, _ := slices.BinarySearchFunc(later, at.Add(1-time.Millisecond), func(e *harEntry, t time.Time) int { return e.started.Compare(t) })
	if next < len(later) && later[next].started.Before(at) {
		at = later[next].started
	}
	frame.Time, frame.Seq, frame.Conn, frame.Exchange = at, x.order, x.conn.number, x.number
	h.frames = append(h.frames, frame)
}

func (h *harFile) connectionOf(entry *harEntry) (conn *harConn, isNew bool) {
	place, session := placeOf(entry.address), entry.request.Header.Get(protocol.HeaderSession)
	opens, endpoint := entry.message.Method.Is(protocol.Initialize), entry.endpoint()
	conn = cmp.Or(h.conns["endpoint "+entry.address.String()], h.conns["session "+session])
	if conn == nil && session == "" && endpoint == nil {
		conn = h.conns["place "+place]
	}
	if latest := h.conns["place "+place]; conn == nil && session != "" && latest != nil && !latest.named {
		conn = latest // The file lacks the header by which the server named its session.
	}
	if isNew = conn == nil || opens && conn.initialized; isNew {
		h.lastConn++
		conn = &harConn{number: h.lastConn, asked: map[protocol.ID]*harEntry{}}
	}
	conn.initialized = conn.initialized || opens
	if endpoint != nil {
		h.conns["endpoint "+endpoint.String()] = conn
	}
	return conn, isNew
}

func (h *harFile) addRequest(entry *harEntry) harExchange {
	x, retries := h.refused[string(entry.posted)]
	delete(h.refused, string(entry.posted))
	isNew := false
	retries = retries && !x.answered() && x.sameSession(entry)
	if retries {
		x.retried = true
	} else {
		h.lastExchange++
		x.number = h.lastExchange
		x.conn, isNew = h.connectionOf(entry)
	}
	x.harEntry = entry
	h.conns["place "+placeOf(entry.address)] = x.conn
	if session := cmp.Or(entry.response.Header.Get(protocol.HeaderSession), entry.request.Header.Get(protocol.HeaderSession)); session != "" {
		h.conns["session "+session], x.conn.named = x.conn, true
	}
	if entry.message.Type == protocol.Request {
		x.conn.asked[protocol.IDOf(entry.message.ID)] = entry
	}
	if len(entry.posted) > 0 && entry.response.Status >= http.StatusMultipleChoices {
		h.refused[string(entry.posted)] = x
	}

	request := entry.request
	request.Header, request.URL = h.known.MaskHeader(request.Header), h.known.MaskURL(request.URL)
	if isNew {
		start := protocol.Start{URL: request.URL, Tapped: true}
		if entry.assumed != nil {
			start.Transport = "sse"
		}
		h.add(harExchange{harEntry: entry, conn: x.conn}, entry.started, protocol.EventFrame(protocol.Client, start))
	}
	switch {
	case request.Method != http.MethodPost || retries:
	case isCutShort(entry.posted):
		h.add(x, entry.started, unread(protocol.Client, entry.posted, "the HAR lacks the body of a request, or its end"))
	default:
		h.add(x, entry.started, protocol.Frame{From: protocol.Client, Data: bytes.TrimSpace(entry.posted)})
	}
	h.add(x, entry.started, protocol.EventFrame(protocol.Client, request))
	return x
}

func (e *harEntry) sameSession(other *harEntry) bool {
	return e.request.Header.Get(protocol.HeaderSession) == other.request.Header.Get(protocol.HeaderSession)
}

// answered reports whether a response's body is where a message belongs, as opposed to an error page or a complaint about the session.
func (e *harEntry) answered() bool {
	if e.response.Status/100 == 2 && protocol.MediaType(e.response.Header) == protocol.MediaJSON {
		return e.request.Method == http.MethodPost && len(bytes.TrimSpace(e.body)) > 0
	}
	reply := protocol.Parse(e.body)
	return reply.Type == protocol.Response && e.message.Type == protocol.Request && protocol.IDOf(reply.ID) == protocol.IDOf(e.message.ID) &&
		e.response.Status != http.StatusUnauthorized && e.response.Status != http.StatusForbidden
}

func (h *harFile) addResponse(x harExchange) {
	const longestBody = 64 << 10
	response, awaits := x.response, x.message.Type == protocol.Request
	response.Header = h.known.MaskHeader(response.Header)
	if !x.streams() && !x.answered() {
		response.Body = string(bytes.ToValidUTF8(h.known.MaskBody(response.Header, x.body[:min(len(x.body), longestBody)]), nil))
	}
	h.add(x, x.headed, protocol.EventFrame(protocol.Server, response))
	switch {
	case response.Status == http.StatusOK && (awaits && len(x.body)+len(x.events) == 0 || x.streams() && !x.saved):
		gap := protocol.Gap{Frames: 1, Reason: "the HAR lacks the body of a response"}
		if awaits {
			gap.Replies = x.message.ID
		}
		h.add(x, x.headed, protocol.EventFrame(protocol.Server, gap))
	case x.streams():
		h.addEvents(x)
	case x.answered() && isCutShort(x.body):
		h.add(x, x.headed, unread(protocol.Server, x.body, "the HAR has only the start of a response"))
	case x.answered():
		h.add(x, x.headed, protocol.Frame{From: protocol.Server, Data: bytes.TrimSpace(x.body)})
	case awaits && response.Status/100 != 2 && !x.retried:
		h.add(x, x.headed, protocol.EventFrame(protocol.Client, protocol.Abandoned{ID: x.message.ID, Reason: protocol.AbandonFailed, Detail: response.Summary()}))
	}
}

// addEvents places an event without a time of its own as early as it can have come. The result of a tool is
// put at its stream's end, unless the client has to act on it.
func (h *harFile) addEvents(x harExchange) {
	at := x.headed
	for _, event := range x.events {
		earliest, message := event.at, protocol.Parse(event.Data)
		if message.Type == protocol.Response {
			if asked := x.conn.asked[protocol.IDOf(message.ID)]; asked != nil && asked.order > x.order {
				// On the stream of HTTP+SSE, a reply goes with the later exchange that asked for it.
				x.order, at = asked.order, latest(at, asked.started)
			}
			if event.at.IsZero() && x.message.Method.Is(protocol.CallTool) && !message.Body.Task.Exists() && !message.Body.ResultType.Is("task") && !message.Body.ResultType.Is("input_required") {
				earliest = x.ended
			}
		}
		if !x.message.Method.Is(protocol.Initialize) {
			at = latest(at, earliest)
		}
		frames := eventFrames(event.SSEEvent)
		if event.lost {
			frames = []protocol.Frame{unread(protocol.Server, event.Data, "the HAR lacks the data of an event, or its end")}
		}
		for _, frame := range frames {
			h.add(x, at, frame)
		}
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
