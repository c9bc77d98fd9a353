package lint

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

func httpRules() Topic {
	return Topic{"HTTP", []*session.Rule{
		httpAccept, httpContentType, http202, httpVersionHeader, httpVersionDiffers, httpErrorStatus, authTokenPlacement, authChallenge,
	}}
}

const transportsPage, streamablePage = "basic/transports", "basic/transports/streamable-http"

var (
	httpAccept = &session.Rule{
		ID: "http-accept", Severity: session.Must, Since: v250326, Page: transportsPage, ModernPage: streamablePage,
		Summary: "A POST accepts both JSON and event streams, and a GET accepts event streams.",
		Fix:     "Send Accept: application/json, text/event-stream.",
	}
	httpContentType = &session.Rule{
		ID: "http-content-type", Severity: session.Must, Since: v250326, Page: transportsPage, ModernPage: streamablePage,
		Summary: "A request is answered with JSON or an event stream, and a GET with an event stream or 405.",
		Fix:     "Set Content-Type to application/json or text/event-stream. Answer GET with 405 if you offer no stream.",
	}
	http202 = &session.Rule{
		ID: "http-202", Severity: session.Must, Since: v250326, Page: transportsPage, ModernPage: streamablePage,
		Summary: "An accepted notification or response gets 202 and no body.",
		Fix:     "Answer with an empty 202.",
	}
	httpVersionHeader = &session.Rule{
		ID: "http-version-header", Severity: session.Must, Since: v250618, Page: transportsPage, ModernPage: streamablePage,
		Summary: "MCP-Protocol-Version is sent after the handshake. From 2026-07-28 it is on every request, and equals the version in _meta.",
		Fix:     "Send the header with the revision in force.",
	}
	httpVersionDiffers = &session.Rule{
		ID: "http-version-differs", Severity: session.Should, Since: v250618, Until: v251125, Page: transportsPage,
		Summary: "MCP-Protocol-Version names the revision that was negotiated.",
		Fix:     "Send the protocolVersion of the server's reply to initialize.",
	}
	httpErrorStatus = &session.Rule{
		ID: "http-error-status", Severity: session.Must, Since: v260728, Page: streamablePage,
		Summary: "Errors -32020, -32021 and -32022 and a request without its _meta get status 400, and an unknown method gets 404.",
		Fix:     "Choose the status from the error before the response begins.",
	}
	authTokenPlacement = &session.Rule{
		ID: "auth-token-placement", Severity: session.Must, Since: v250326, Page: "basic/authorization",
		Summary: "The access token is in the Authorization header of every request, and never in the URL.",
		Fix:     "Send Authorization: Bearer with each POST, GET and DELETE.",
	}
	authChallenge = &session.Rule{
		ID: "auth-challenge", Severity: session.Must, Since: v250618, Until: v250618, Page: "basic/authorization",
		Summary: "A 401 names the resource metadata in WWW-Authenticate.",
		Fix:     `Send WWW-Authenticate: Bearer resource_metadata="URL".`,
	}
)

// httpHistory is what the rules remember of a connection's HTTP.
type httpHistory struct {
	exchanges map[uint32]*exchange
	// endpoint is the URL that accepted the latest message, which tells MCP's exchanges from those of signing in.
	endpoint string
	// replied means that a POST has carried its own reply, as only in Streamable HTTP.
	replied bool
	// older means that the transport is HTTP+SSE, and awaitedEndpoint is the head of its stream until that names an endpoint.
	older           bool
	awaitedEndpoint protocol.Seq
	// authorized means that a token was accepted, and not refused since. bareChallenge is a 401 that named no metadata.
	authorized    bool
	bareChallenge protocol.Seq

	// session is the id that the server issued. deleted is its agreement to end it, and expired its first 404.
	session          string
	deleted, expired protocol.Seq
	eventIDs         idSet
}

// exchange is an HTTP request, the message in its body, and their response. The log may have the first two in either order.
type exchange struct {
	number uint32
	opened protocol.Seq

	// head is the frame of the latest request, since a redirect, a sign-in or a resumed stream adds one.
	head      protocol.Seq
	verb, url string
	header    http.Header
	status    int

	// carried is the type of the client's message, or NotJSON if there is none yet.
	carried  protocol.Type
	method   string
	call     *session.Call
	revision protocol.Revision
	probe    bool
	// mirrored are the headers that repeat parts of a modern request.
	mirrored []mirror
	// judged means that the POST has been checked. The others are faults in it that the server must refuse.
	judged, headersWrong, metaMissing bool

	lastEventID string
	lastEvent   session.Instant
	retry       *int64
}

// exchangeOf returns the exchange of a frame, or nil off HTTP. Only recent ones and GET streams are kept.
func (h *history) exchangeOf(u *session.Update) *exchange {
	const kept = 512
	number := u.Frame.Exchange
	if number == 0 {
		return nil
	}
	x := h.http.exchanges[number]
	if x != nil {
		return x
	}
	if len(h.http.exchanges) >= 2*kept {
		streams := 0
		maps.DeleteFunc(h.http.exchanges, func(_ uint32, old *exchange) bool {
			if old.verb == http.MethodGet && old.status == http.StatusOK && streams < kept/2 {
				streams++
				return false
			}
			return old.number+kept < number || old.number > number+kept/2
		})
	}
	x = &exchange{number: number, opened: u.Frame.Seq}
	h.http.exchanges[number] = x
	return x
}

// streamable reports whether an exchange is known to be one of Streamable HTTP, and if so judges by its revision.
func (l *Linter) streamable(x *exchange) bool {
	past := l.past
	if x.carried != protocol.NotJSON {
		l.judgeBy(x.revision)
	}
	known := past.http.replied && past.conn.Ready != 0 || x.method == protocol.Initialize || x.revision.Modern()
	return known && x.head != 0 && !past.http.older && past.conn.Start.Transport != "sse" &&
		(x.carried != protocol.NotJSON || x.verb != http.MethodPost && x.url == past.http.endpoint)
}

// checkCarried takes a message that came in an exchange.
func (l *Linter) checkCarried(x *exchange) {
	u := l.u
	if u.Frame.From == protocol.Server {
		l.checkStreamMessage(x)
		if u.Message.Type == protocol.Response && x.status != 0 && x.call != nil && u.Call == x.call {
			l.checkErrorStatus(x)
			l.checkMismatchRefused(x)
		}
		return
	}
	// Of a batch, a request decides what the response must be.
	if x.carried == protocol.Request {
		return
	}
	x.carried, x.revision = u.Message.Type, l.revision
	if x.carried == protocol.Request {
		x.method, x.call = u.Method, u.Call
		x.probe = l.revision.Modern() && !u.Conn.Revision.Modern()
		if l.revision.Modern() {
			l.noteMirrored(x)
		}
	}
	if x.head != 0 {
		l.checkHead(x)
	}
}

func (l *Linter) checkHTTPRequest(request *protocol.HTTPRequest) {
	x := l.past.exchangeOf(l.u)
	// Every real request has some header, so with none they were not captured.
	if x == nil || len(request.Header) == 0 {
		return
	}
	x.head, x.verb, x.url, x.status = l.u.Frame.Seq, request.Method, request.URL, 0
	x.header = protocol.CanonicalHeader(request.Header)
	l.checkHead(x)
}

// checkHead judges a request's head, once what it carries is known.
func (l *Linter) checkHead(x *exchange) {
	if !l.streamable(x) {
		return
	}
	before := len(l.u.Findings())
	if !x.judged || x.verb != http.MethodPost {
		x.judged = true
		l.checkAccept(x)
		l.checkVersionHeader(x)
		l.checkMirrored(x)
	}
	l.checkTokenPlacement(x)
	if !l.revision.Modern() && x.url == l.past.http.endpoint {
		l.checkSessionHeader(x)
		l.checkRetryWait(x)
	}
	for _, finding := range l.u.Findings()[before:] {
		l.blame(finding, x.head)
	}
}

func (l *Linter) checkAccept(x *exchange) {
	accept := strings.ToLower(strings.Join(x.header.Values("Accept"), ", "))
	defer l.unsureIf(masked(accept), ValueMasked)()
	switch {
	case x.verb != http.MethodPost && x.verb != http.MethodGet:
	case !strings.Contains(accept, protocol.MediaEvents):
		l.reportOnce(httpAccept, "", "Accept is %s, without %s", quote(accept), protocol.MediaEvents)
	case x.verb == http.MethodPost && !strings.Contains(accept, protocol.MediaJSON):
		l.reportOnce(httpAccept, "", "Accept is %s, without %s", quote(accept), protocol.MediaJSON)
	}
}

// afterHandshake reports whether an exchange belongs to a legacy session that had begun before it.
func (l *Linter) afterHandshake(x *exchange) bool {
	ready := l.u.Conn.Ready
	return ready != 0 && x.opened > ready && x.method != protocol.Initialize && x.method != protocol.Discover && !l.revision.Modern()
}

func (l *Linter) checkVersionHeader(x *exchange) {
	sent := x.header.Get(protocol.HeaderRevision)
	switch due := l.afterHandshake(x) && !l.past.shared() || l.revision.Modern() && x.carried == protocol.Request; {
	case !due || sent == string(l.revision):
	case masked(sent):
		l.doubt(ValueMasked, httpVersionHeader, "MCP-Protocol-Version is %s", quote(sent))
	case sent == "":
		l.reportOnce(httpVersionHeader, "", "the %s has no MCP-Protocol-Version", x.verb)
	case l.revision.Modern():
		x.headersWrong = true
		l.report(httpVersionHeader, "", "MCP-Protocol-Version is %s, but the request is of %s", quote(sent), l.revision)
	default:
		l.reportOnce(httpVersionDiffers, "", "MCP-Protocol-Version is %s, but %s was negotiated", quote(sent), l.revision)
	}
}

func (l *Linter) checkTokenPlacement(x *exchange) {
	state := &l.past.http
	if _, query, _ := strings.Cut(x.url, "?"); query != "" {
		if values, _ := url.ParseQuery(query); values.Has("access_token") {
			l.reportOnce(authTokenPlacement, "", "the URL has an access_token")
		}
	}
	if state.authorized && x.header.Get("Authorization") == "" && x.url == state.endpoint && !l.past.shared() && x.method != protocol.Initialize {
		l.reportOnce(authTokenPlacement, "", "the %s has no Authorization, though earlier requests had", x.verb)
	}
}

func (l *Linter) checkHTTPResponse(response *protocol.HTTPResponse) {
	x, state := l.past.exchangeOf(l.u), &l.past.http
	if x == nil {
		return
	}
	x.status, response.Header = response.Status, protocol.CanonicalHeader(response.Header)
	accepted := x.status/100 == 2
	if accepted && x.verb == http.MethodGet && protocol.MediaType(response.Header) == protocol.MediaEvents && l.u.Conn.Start.Transport == "sse" && !state.older {
		state.awaitedEndpoint = l.u.Frame.Seq
	}
	if x.status == http.StatusUnauthorized {
		l.checkChallenge(x, response.Header.Get("WWW-Authenticate"))
	}
	if !l.streamable(x) {
		return
	}
	if accepted && x.carried != protocol.NotJSON {
		state.endpoint = x.url
		state.authorized = state.authorized || x.header.Get("Authorization") != ""
	}
	if !l.revision.Modern() {
		l.checkSessionStatus(x, response)
	}
	switch declared := protocol.MediaType(response.Header); {
	case x.probe, l.u.Conn.Ready == 0 && !l.past.whole():
	case x.verb == http.MethodGet:
		l.checkStreamOpened(x, declared)
	case !accepted || x.verb != http.MethodPost:
	case x.carried != protocol.Request && x.status != http.StatusAccepted:
		l.reportOnce(http202, "", "the status is %d", x.status)
	case x.carried != protocol.Request && response.Body != "":
		l.reportOnce(http202, "", "the 202 has the body %s", quote(response.Body))
	case x.carried == protocol.Request && declared != protocol.MediaJSON && declared != protocol.MediaEvents:
		l.report(httpContentType, "", "%s was answered with %d and the Content-Type %s", quote(x.method), x.status, quote(declared))
	}
}

func (l *Linter) checkStreamOpened(x *exchange, declared string) {
	// With a session or an event id, a refusal may be about those.
	plain := x.header.Get(protocol.HeaderSession) == "" && x.header.Get(protocol.HeaderLastEvent) == "" && l.past.http.session == "" && !l.past.holed
	switch {
	case l.revision.Modern():
	case x.status/100 == 2 && declared != protocol.MediaEvents:
		l.reportOnce(httpContentType, "", "a GET was answered with %d and the Content-Type %s", x.status, quote(declared))
	case x.status == http.StatusNotFound && plain:
		l.reportOnce(httpContentType, "", "a GET was answered with 404, not 405")
	}
}

func (l *Linter) checkErrorStatus(x *exchange) {
	expected, what := http.StatusBadRequest, "a request without its _meta"
	switch failure := l.u.Message.Failure(); {
	case failure != nil && modernCode(failure.Code):
		what = "error " + string(protocol.Int(failure.Code))
	case !l.u.Conn.Revision.Modern():
		return
	case x.metaMissing:
		if x.header.Get(protocol.HeaderRevision) != string(l.revision) {
			// It may have been taken for a legacy request.
			return
		}
	case failure != nil && failure.Code == protocol.CodeMethodNotFound:
		expected, what = http.StatusNotFound, "error -32601"
	default:
		return
	}
	if x.status != expected {
		l.report(httpErrorStatus, "", "%s was answered with status %d, not %d", what, x.status, expected)
	}
}

// checkChallenge keeps a 401 that comes before the handshake, until the revision is known.
func (l *Linter) checkChallenge(x *exchange, challenge string) {
	state := &l.past.http
	state.authorized = false
	challenge = strings.ToLower(challenge)
	oauth := challenge == "" || strings.Contains(challenge, "bearer")
	switch {
	case x.carried == protocol.NotJSON || !oauth || strings.Contains(challenge, "resource_metadata"):
	case masked(challenge):
		l.doubt(ValueMasked, authChallenge, "WWW-Authenticate is %s", quote(challenge))
	default:
		state.bareChallenge = l.u.Frame.Seq
		l.checkEarlierChallenge()
	}
}

func (l *Linter) checkEarlierChallenge() {
	if seq := l.past.http.bareChallenge; seq != 0 {
		l.blame(l.reportOnce(authChallenge, "", "the 401 has no resource_metadata in WWW-Authenticate"), seq)
	}
}
