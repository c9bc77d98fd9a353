package lint

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

const transportsPage, streamablePage = "basic/transports", "basic/transports/streamable-http"

var (
	httpAccept = httpRules.Rule(session.Rule{
		ID: "http-accept", Severity: session.Must, Since: v250326, Page: transportsPage + "#sending-messages-to-the-server",
		ModernPage: streamablePage + "#sending-messages",
		Summary:    "A POST accepts both JSON and event streams, and a GET accepts event streams.",
		Fix:        "Send Accept: application/json, text/event-stream.",
	})
	httpContentType = httpRules.Rule(session.Rule{
		ID: "http-content-type", Severity: session.Must, Since: v250326, Page: transportsPage + "#sending-messages-to-the-server",
		ModernPage: streamablePage + "#sending-messages",
		Summary:    "A request is answered with JSON or an event stream, and a GET with an event stream or 405.",
		Fix:        "Set Content-Type to application/json or text/event-stream. Answer GET with 405 if you offer no stream.",
	})
	http202 = httpRules.Rule(session.Rule{
		ID: "http-202", Severity: session.Must, Since: v250326, Page: transportsPage + "#sending-messages-to-the-server",
		ModernPage: streamablePage + "#sending-messages",
		Summary:    "An accepted notification or response gets 202 and no body.",
		Fix:        "Answer with an empty 202.",
	})
	httpVersionHeader = httpRules.Rule(session.Rule{
		ID: "http-version-header", Severity: session.Must, Since: v250618, Page: transportsPage + "#protocol-version-header",
		ModernPage: streamablePage + "#protocol-version-header",
		Summary:    "MCP-Protocol-Version is sent after the handshake. From 2026-07-28 it is on every request, and equals the version in _meta.",
		Fix:        "Send the header with the revision in force.",
	})
	httpVersionDiffers = httpRules.Rule(session.Rule{
		ID: "http-version-differs", Severity: session.Should, Since: v250618, Until: v251125, Page: transportsPage + "#protocol-version-header",
		Summary: "MCP-Protocol-Version names the revision that was negotiated.",
		Fix:     "Send the protocolVersion of the server's reply to initialize.",
	})
	httpErrorStatus = httpRules.Rule(session.Rule{
		ID: "http-error-status", Severity: session.Must, Since: v260728, Page: streamablePage + "#request-metadata",
		Summary: "Errors -32020, -32021 and -32022 and a request without its _meta get status 400, and an unknown method gets 404.",
		Fix:     "Choose the status from the error before the response begins.",
	})
	authTokenPlacement = httpRules.Rule(session.Rule{
		ID: "auth-token-placement", Severity: session.Must, Since: v250326, Page: "basic/authorization#token-requirements",
		Summary: "The access token is in the Authorization header of every request, and never in the URL.",
		Fix:     "Send Authorization: Bearer with each POST, GET and DELETE.",
	})
	authChallenge = httpRules.Rule(session.Rule{
		ID: "auth-challenge", Severity: session.Must, Since: v250618, Until: v250618, Page: "basic/authorization#authorization-server-location",
		Summary: "A 401 names the resource metadata in WWW-Authenticate.",
		Fix:     `Send WWW-Authenticate: Bearer resource_metadata="URL".`,
	})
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
func streamable(l *Linter, x *exchange) bool {
	past := l.past
	if x.carried != protocol.NotJSON {
		l.judgeBy(x.revision)
	}
	known := past.http.replied && past.conn.Ready != 0 || x.method == protocol.Initialize || x.revision.Modern()
	return known && x.head != 0 && !past.http.older && past.conn.Start.Transport != "sse" &&
		(x.carried != protocol.NotJSON || x.verb != http.MethodPost && x.url == past.http.endpoint)
}

func init() { onExchange(checkCarried) }

// checkCarried takes a message that came in an exchange.
func checkCarried(l *Linter) {
	u, x := l.Update, l.exchange
	if u.Frame.From == protocol.Server {
		checkStreamMessage(l, x)
		if u.Message.Type == protocol.Response && x.status != 0 && x.call != nil && u.Call == x.call {
			checkErrorStatus(l, x)
			checkMismatchRefused(l, x)
		}
		return
	}
	// Of a batch, a request decides what the response must be.
	if x.carried == protocol.Request {
		return
	}
	x.carried, x.revision = u.Message.Type, l.Revision
	if x.carried == protocol.Request {
		x.method, x.call = u.Method, u.Call
		x.probe = l.Revision.Modern() && !u.Conn.Revision.Modern()
		if l.Revision.Modern() {
			noteMirrored(l, x)
		}
	}
	if x.head != 0 {
		checkHead(l, x)
	}
}

func init() { OnEvent(checkHTTPRequest) }

func checkHTTPRequest(l *Linter, request protocol.HTTPRequest) {
	x := l.past.exchangeOf(l.Update)
	// Every real request has some header, so with none they were not captured.
	if x == nil || len(request.Header) == 0 {
		return
	}
	x.head, x.verb, x.url, x.status = l.Update.Frame.Seq, request.Method, request.URL, 0
	x.header = protocol.CanonicalHeader(request.Header)
	checkHead(l, x)
}

// checkHead judges a request's head, once what it carries is known.
func checkHead(l *Linter, x *exchange) {
	if !streamable(l, x) {
		return
	}
	before := len(l.Update.Findings())
	if !x.judged || x.verb != http.MethodPost {
		x.judged = true
		checkAccept(l, x)
		checkVersionHeader(l, x)
		checkMirrored(l, x)
	}
	checkTokenPlacement(l, x)
	if !l.Revision.Modern() && x.url == l.past.http.endpoint {
		checkSessionHeader(l, x)
		checkRetryWait(l, x)
	}
	for _, finding := range l.Update.Findings()[before:] {
		l.Blame(finding, x.head)
	}
}

func checkAccept(l *Linter, x *exchange) {
	accept := strings.ToLower(strings.Join(x.header.Values("Accept"), ", "))
	defer l.UnsureIf(Masked(accept), ValueMasked)()
	switch {
	case x.verb != http.MethodPost && x.verb != http.MethodGet:
	case !strings.Contains(accept, protocol.MediaEvents):
		l.ReportOnce(httpAccept, "", "Accept is %s, without %s", Quote(accept), protocol.MediaEvents)
	case x.verb == http.MethodPost && !strings.Contains(accept, protocol.MediaJSON):
		l.ReportOnce(httpAccept, "", "Accept is %s, without %s", Quote(accept), protocol.MediaJSON)
	}
}

// afterHandshake reports whether an exchange belongs to a legacy session that had begun before it.
func afterHandshake(l *Linter, x *exchange) bool {
	ready := l.Update.Conn.Ready
	return ready != 0 && x.opened > ready && x.method != protocol.Initialize && x.method != protocol.Discover && !l.Revision.Modern()
}

func checkVersionHeader(l *Linter, x *exchange) {
	sent := x.header.Get(protocol.HeaderRevision)
	switch due := afterHandshake(l, x) && !l.Shared() || l.Revision.Modern() && x.carried == protocol.Request; {
	case !due || sent == string(l.Revision):
	case Masked(sent):
		l.Doubt(ValueMasked, httpVersionHeader, "MCP-Protocol-Version is %s", Quote(sent))
	case sent == "":
		l.ReportOnce(httpVersionHeader, "", "the %s has no MCP-Protocol-Version", x.verb)
	case l.Revision.Modern():
		x.headersWrong = true
		l.Report(httpVersionHeader, "", "MCP-Protocol-Version is %s, but the request is of %s", Quote(sent), l.Revision)
	default:
		l.ReportOnce(httpVersionDiffers, "", "MCP-Protocol-Version is %s, but %s was negotiated", Quote(sent), l.Revision)
	}
}

func checkTokenPlacement(l *Linter, x *exchange) {
	state := &l.past.http
	if _, query, _ := strings.Cut(x.url, "?"); query != "" {
		if values, _ := url.ParseQuery(query); values.Has("access_token") {
			l.ReportOnce(authTokenPlacement, "", "the URL has an access_token")
		}
	}
	if state.authorized && x.header.Get("Authorization") == "" && x.url == state.endpoint && !l.Shared() && x.method != protocol.Initialize {
		l.ReportOnce(authTokenPlacement, "", "the %s has no Authorization, though earlier requests had", x.verb)
	}
}

func init() { OnEvent(checkHTTPResponse) }

func checkHTTPResponse(l *Linter, response protocol.HTTPResponse) {
	x, state := l.past.exchangeOf(l.Update), &l.past.http
	if x == nil {
		return
	}
	x.status, response.Header = response.Status, protocol.CanonicalHeader(response.Header)
	accepted := x.status/100 == 2
	if accepted && x.verb == http.MethodGet && protocol.MediaType(response.Header) == protocol.MediaEvents && l.Update.Conn.Start.Transport == "sse" && !state.older {
		state.awaitedEndpoint = l.Update.Frame.Seq
	}
	if x.status == http.StatusUnauthorized {
		checkChallenge(l, x, response.Header.Get("WWW-Authenticate"))
	}
	if !streamable(l, x) {
		return
	}
	if accepted && x.carried != protocol.NotJSON {
		state.endpoint = x.url
		state.authorized = state.authorized || x.header.Get("Authorization") != ""
	}
	if !l.Revision.Modern() {
		checkSessionStatus(l, x, response)
	}
	switch declared := protocol.MediaType(response.Header); {
	case x.probe, l.Update.Conn.Ready == 0 && !l.past.whole():
	case x.verb == http.MethodGet:
		checkStreamOpened(l, x, declared)
	case !accepted || x.verb != http.MethodPost:
	case x.carried != protocol.Request && x.status != http.StatusAccepted:
		l.ReportOnce(http202, "", "the status is %d", x.status)
	case x.carried != protocol.Request && response.Body != "":
		l.ReportOnce(http202, "", "the 202 has the body %s", Quote(response.Body))
	case x.carried == protocol.Request && declared != protocol.MediaJSON && declared != protocol.MediaEvents:
		l.Report(httpContentType, "", "%s was answered with %d and the Content-Type %s", Quote(x.method), x.status, Quote(declared))
	}
}

func checkStreamOpened(l *Linter, x *exchange, declared string) {
	// With a session or an event id, a refusal may be about those.
	plain := x.header.Get(protocol.HeaderSession) == "" && x.header.Get(protocol.HeaderLastEvent) == "" && l.past.http.session == "" && !l.past.hasGap
	switch {
	case l.Revision.Modern():
	case x.status/100 == 2 && declared != protocol.MediaEvents:
		l.ReportOnce(httpContentType, "", "a GET was answered with %d and the Content-Type %s", x.status, Quote(declared))
	case x.status == http.StatusNotFound && plain:
		l.ReportOnce(httpContentType, "", "a GET was answered with 404, not 405")
	}
}

func checkErrorStatus(l *Linter, x *exchange) {
	expected, what := http.StatusBadRequest, "a request without its _meta"
	switch failure := l.Update.Message.Failure(); {
	case failure != nil && modernCode(failure.Code):
		what = "error " + string(protocol.Int(failure.Code))
	case !l.Update.Conn.Revision.Modern():
		return
	case x.metaMissing:
		if x.header.Get(protocol.HeaderRevision) != string(l.Revision) {
			// It may have been taken for a legacy request.
			return
		}
	case failure != nil && failure.Code == protocol.CodeMethodNotFound:
		expected, what = http.StatusNotFound, "error -32601"
	default:
		return
	}
	if x.status != expected {
		l.Report(httpErrorStatus, "", "%s was answered with status %d, not %d", what, x.status, expected)
	}
}

// checkChallenge keeps a 401 that comes before the handshake, until the revision is known.
func checkChallenge(l *Linter, x *exchange, challenge string) {
	state := &l.past.http
	state.authorized = false
	challenge = strings.ToLower(challenge)
	oauth := challenge == "" || strings.Contains(challenge, "bearer")
	switch {
	case x.carried == protocol.NotJSON || !oauth || strings.Contains(challenge, "resource_metadata"):
	case Masked(challenge):
		l.Doubt(ValueMasked, authChallenge, "WWW-Authenticate is %s", Quote(challenge))
	default:
		state.bareChallenge = l.Update.Frame.Seq
		checkEarlierChallenge(l)
	}
}

func init() { OnResult(checkEarlierChallenge, protocol.Initialize) }

func checkEarlierChallenge(l *Linter) {
	if seq := l.past.http.bareChallenge; seq != 0 {
		l.Blame(l.ReportOnce(authChallenge, "", "the 401 has no resource_metadata in WWW-Authenticate"), seq)
	}
}
