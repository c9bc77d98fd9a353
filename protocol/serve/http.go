package serve

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"mcploupe/protocol"
)

// HTTP serves Streamable HTTP at any path: with sessions up to 2025-11-25, and
// without in 2026-07-28. It refuses web pages that are not on loopback.
type HTTP struct {
	// Open is called for each session, and for each request that stands alone.
	Open func(*Peer) Handler
	// Sessions says that the server speaks a revision with a handshake.
	Sessions bool
	Speaks   func(protocol.Revision) bool
	// StandsAlone reports whether a request with these params belongs to no session.
	StandsAlone func(params protocol.JSON) bool
	// CheckHeaders, if set, holds such a request to the headers that must repeat its body.
	CheckHeaders func(http.Header, protocol.Message) *protocol.Error

	mu       sync.Mutex
	sessions map[string]*httpSession
}

type httpSession struct {
	*Peer
	end context.CancelFunc

	streamMu sync.Mutex
	stream   *reply // the newest GET
}

func (h *HTTP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !localOrigin(r.Header.Get("Origin")):
		refuse(w, http.StatusForbidden, "Pages from this Origin may not use the server")
	case r.Method == http.MethodPost:
		h.post(w, r)
	case r.Method == http.MethodGet && h.Sessions:
		h.get(w, r)
	case r.Method == http.MethodDelete && h.Sessions:
		if session := h.session(w, r); session != nil {
			h.forget(r.Header.Get(protocol.HeaderSession))
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		if h.Sessions {
			w.Header().Set("Allow", "GET, POST, DELETE")
		}
		refuse(w, http.StatusMethodNotAllowed, "Method not allowed")
	}
}

func localOrigin(origin string) bool {
	page, err := url.Parse(origin)
	return origin == "" || err == nil && (page.Hostname() == "localhost" || net.ParseIP(page.Hostname()).IsLoopback())
}

func accepts(r *http.Request, mediaType string) bool {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	return strings.Contains(accept, mediaType) || strings.Contains(accept, "*/*")
}

func (h *HTTP) post(w http.ResponseWriter, r *http.Request) {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != protocol.MediaJSON {
		refuse(w, http.StatusUnsupportedMediaType, "Content-Type must be application/json")
		return
	}
	if !accepts(r, protocol.MediaJSON) || !accepts(r, protocol.MediaEvents) {
		refuse(w, http.StatusNotAcceptable, "Accept must list application/json and text/event-stream")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}
	message := protocol.Parse(body)
	modernHeader := h.Speaks(protocol.Latest) && r.Header.Get(protocol.HeaderRevision) == string(protocol.Latest)
	switch {
	case h.StandsAlone(message.Params) || modernHeader && !message.Method.Is(protocol.Initialize):
		h.postAlone(w, r, message)
	case message.Type == protocol.Request && message.Method.Is(protocol.Initialize) && r.Header.Get(protocol.HeaderSession) == "":
		h.openSession(w, message)
	default:
		if session := h.session(w, r); session != nil {
			exchange(r, session.Peer, message, &reply{w: w, overflow: session.Push})
		}
	}
}

// postAlone serves a message of 2026-07-28, which hanging up cancels.
func (h *HTTP) postAlone(w http.ResponseWriter, r *http.Request, message protocol.Message) {
	if message.Type == protocol.Request && !message.Method.Is(protocol.Initialize) && h.CheckHeaders != nil {
		if failure := h.CheckHeaders(r.Header, message); failure != nil {
			writeJSON(w, http.StatusBadRequest, protocol.NewError(protocol.IDOf(message.ID), failure))
			return
		}
	}
	drop := func(protocol.JSON) {}
	exchange(r, newPeer(r.Context(), drop, nil, h.Open), message, &reply{w: w, overflow: drop, modern: true})
}

func (h *HTTP) openSession(w http.ResponseWriter, message protocol.Message) {
	ctx, end := context.WithCancel(context.Background())
	id, session := rand.Text(), &httpSession{end: end}
	session.Peer = newPeer(ctx, func(message protocol.JSON) {
		session.streamMu.Lock()
		stream := session.stream
		session.streamMu.Unlock()
		if stream != nil {
			stream.send(message)
		}
	}, nil, h.Open)
	answered := make(chan struct{})
	defer func() { <-answered }()
	session.receive(message, session.Push, func(response protocol.JSON) {
		defer close(answered)
		if response.Get("result") == nil {
			end()
		} else {
			h.mu.Lock()
			if h.sessions == nil {
				h.sessions = map[string]*httpSession{}
			}
			h.sessions[id] = session
			h.mu.Unlock()
			w.Header().Set(protocol.HeaderSession, id)
		}
		writeJSON(w, http.StatusOK, response)
	})
}

// session returns the session that the request names, or refuses the request and returns nil.
func (h *HTTP) session(w http.ResponseWriter, r *http.Request) *httpSession {
	id, version := r.Header.Get(protocol.HeaderSession), protocol.Revision(r.Header.Get(protocol.HeaderRevision))
	h.mu.Lock()
	session := h.sessions[id]
	h.mu.Unlock()
	switch {
	case id == "":
		refuse(w, http.StatusBadRequest, protocol.HeaderSession+" is missing: send initialize first")
	case session == nil:
		refuse(w, http.StatusNotFound, "The session has ended")
	case version != "" && !h.Speaks(version):
		refuse(w, http.StatusBadRequest, "Unsupported protocol version "+string(version))
	default:
		return session
	}
	return nil
}

func (h *HTTP) forget(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if session := h.sessions[id]; session != nil {
		session.end()
		delete(h.sessions, id)
	}
}

// get holds open the stream for messages that belong to no request.
func (h *HTTP) get(w http.ResponseWriter, r *http.Request) {
	if !accepts(r, protocol.MediaEvents) {
		refuse(w, http.StatusNotAcceptable, "Accept must list text/event-stream")
		return
	}
	session := h.session(w, r)
	if session == nil {
		return
	}
	stream := &reply{w: w, overflow: func(protocol.JSON) {}}
	defer stream.close()
	session.streamMu.Lock()
	session.stream = stream
	stream.openStream()
	session.streamMu.Unlock()
	select {
	case <-r.Context().Done():
	case <-session.Context.Done():
	}
}

// exchange serves one POST, until it is answered or the client hangs up.
func exchange(r *http.Request, client *Peer, message protocol.Message, out *reply) {
	defer out.close()
	answered := make(chan struct{})
	client.receive(message, out.send, func(response protocol.JSON) {
		out.finish(response, message.Type == protocol.Request)
		close(answered)
	})
	select {
	case <-answered:
	case <-r.Context().Done():
	}
}

// reply is an HTTP response: one JSON body, or an event stream as soon as there is more to say.
type reply struct {
	w        http.ResponseWriter
	overflow Sender // takes the messages that come after the response is over
	modern   bool

	mu                sync.Mutex
	streaming, closed bool
}

func (out *reply) openStream() {
	if !out.streaming {
		out.streaming = true
		out.w.Header().Set("Content-Type", protocol.MediaEvents)
		out.w.Header().Set("Cache-Control", "no-cache")
		_ = http.NewResponseController(out.w).Flush() // a client that has gone is noticed through its context
	}
}

func (out *reply) event(message protocol.JSON) {
	out.openStream()
	fmt.Fprintf(out.w, "event: message\ndata: %s\n\n", oneLine(message, "\r\n"))
	_ = http.NewResponseController(out.w).Flush()
}

func (out *reply) send(message protocol.JSON) {
	out.mu.Lock()
	closed := out.closed
	if !closed {
		out.event(message)
	}
	out.mu.Unlock()
	if closed {
		out.overflow(message)
	}
}

func (out *reply) finish(response protocol.JSON, toRequest bool) {
	out.mu.Lock()
	defer out.mu.Unlock()
	switch {
	case out.closed:
	case response == nil && toRequest:
		out.openStream()
	case response == nil && !out.streaming:
		out.w.WriteHeader(http.StatusAccepted)
	case response == nil:
	case out.streaming:
		out.event(response)
	default:
		writeJSON(out.w, out.status(response), response)
	}
	out.closed = true
}

func (out *reply) status(response protocol.JSON) int {
	switch code, _ := response.Get("error", "code").Int(); {
	case code != 0 && response.Get("id") == nil:
		return http.StatusBadRequest
	case !out.modern:
	case code == protocol.CodeMethodNotFound:
		return http.StatusNotFound
	case code == protocol.CodeMissingCapability, code == protocol.CodeUnsupportedRevision:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func (out *reply) close() {
	out.mu.Lock()
	defer out.mu.Unlock()
	out.closed = true
}

func refuse(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, refusal(protocol.CodeInvalidRequest, reason))
}

func writeJSON(w http.ResponseWriter, status int, body protocol.JSON) {
	w.Header().Set("Content-Type", protocol.MediaJSON)
	w.WriteHeader(status)
	_, _ = w.Write(body) // nothing can be done for a client that has gone
}
