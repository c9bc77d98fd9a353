package lint

import (
	"net/http"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

var (
	sessionIDCharset = streamRules.Rule(session.Rule{
		ID: "session-id-charset", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#session-management",
		Summary: "A session id has only visible ASCII characters.",
		Fix:     "Use a random UUID.",
	})
	sessionIDMissing = streamRules.Rule(session.Rule{
		ID: "session-id-missing", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#session-management",
		Summary: "A session id that the server issued is sent with every later request.",
		Fix:     "Keep the Mcp-Session-Id of the reply to initialize, and send it with each POST, GET and DELETE.",
	})
	sessionEndedStatus = streamRules.Rule(session.Rule{
		ID: "session-ended-status", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#session-management",
		Summary: "A request for a session that has ended gets 404. A 400 that seems to mean this earns a hint.",
		Fix:     "Answer an unknown session id with 404, which tells the client to start again.",
	})
	sessionReinit = streamRules.Rule(session.Rule{
		ID: "session-reinit", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#session-management",
		Summary: "After a 404 for its session, the client sends initialize without the session id.",
		Fix:     "Forget the id on 404, and open a new session.",
	})
	sseResponseOnGet = streamRules.Rule(session.Rule{
		ID: "sse-response-on-get", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#listening-for-messages-from-the-server",
		Summary: "A GET stream carries responses only when it resumes another stream.",
		Fix:     "Send each response on the POST that carried its request.",
	})
	sseEventIDReused = streamRules.Rule(session.Rule{
		ID: "sse-event-id-reused", Severity: session.Must, Since: v250326, Until: v251125, Page: transportsPage + "#resumability-and-redelivery",
		Summary: "Event ids are unique across all the streams of a session.",
		Fix:     "Make each id of the stream's name and a counter.",
	})
	sseRetryIgnored = streamRules.Rule(session.Rule{
		ID: "sse-retry-ignored", Severity: session.Must, Since: v251125, Until: v251125, Page: transportsPage + "#sending-messages-to-the-server",
		Summary: "The client waits for the stream's retry time before it reconnects.",
		Fix:     "Wait for as many milliseconds as the last retry field said.",
	})
	sseEndpointMissing = streamRules.Rule(session.Rule{
		ID: "sse-endpoint-missing", Severity: session.Must, Page: "/specification/2024-11-05/basic/transports#http-with-sse",
		Summary: "The stream of the HTTP+SSE transport starts by naming its endpoint.",
		Fix:     "Send an endpoint event, with the URI to POST to, and flush it.",
	})
)

func checkSessionHeader(l *Linter, x *exchange) {
	state, sent := &l.past.http, x.header.Get(protocol.HeaderSession)
	defer l.UnsureIf(Masked(sent), ValueMasked)()
	switch {
	case state.session == "":
	case state.expired != 0 && sent == state.session:
		if x.method == protocol.Initialize {
			l.ReportOnce(sessionReinit, "", "initialize carries the id of the session that has ended")
		} else if x.verb == http.MethodPost && l.Arrived(l.Update.State.Entry(state.expired).At) {
			l.ReportOnce(sessionReinit, "", "the session's id is still sent after a 404")
		}
	case sent == "" && afterHandshake(l, x) && state.expired == 0 && state.deleted == 0:
		l.ReportOnce(sessionIDMissing, "", "the %s has no Mcp-Session-Id", x.verb)
	}
}

func checkSessionStatus(l *Linter, x *exchange, response protocol.HTTPResponse) {
	state, accepted := &l.past.http, x.status/100 == 2
	if x.method == protocol.Initialize && accepted {
		id := response.Header.Get(protocol.HeaderSession)
		state.session, state.deleted, state.expired = id, 0, 0
		clear(state.eventIDs)
		if strings.ContainsFunc(id, func(r rune) bool { return r < '!' || r > '~' }) {
			l.Report(sessionIDCharset, "", "the session id is %s", Quote(id))
		}
		return
	}
	if state.session == "" || x.header.Get(protocol.HeaderSession) != state.session {
		return
	}
	switch ended := state.deleted != 0 && x.opened > state.deleted; {
	case ended && (accepted && x.verb != http.MethodDelete || x.status == http.StatusBadRequest):
		l.ReportOnce(sessionEndedStatus, "", "a request for the deleted session got %d", x.status)
	case x.verb == http.MethodDelete && accepted:
		state.deleted = l.Update.Frame.Seq
	case x.verb != http.MethodPost:
	case x.status == http.StatusNotFound && state.expired == 0 && !strings.Contains(response.Body, "-32601"):
		state.expired = l.Update.Frame.Seq
	case x.status == http.StatusBadRequest && strings.Contains(strings.ToLower(response.Body), "session"):
		l.ReportOnce(sessionEndedStatus, "", "the server seems to have lost the session, but says so with 400").Severity = session.Hint
	}
}

// checkStreamMessage takes a message of the server's.
func checkStreamMessage(l *Linter, x *exchange) {
	u, state := l.Update, &l.past.http
	if state.awaitedEndpoint != 0 && x.verb == http.MethodGet {
		state.awaitedEndpoint = 0
		l.Report(sseEndpointMissing, "", "a message came before any endpoint event")
	}
	if u.Message.Type != protocol.Response {
		return
	}
	state.replied = state.replied || x.verb == http.MethodPost
	if code, _ := u.Message.Error.Get("code").Int(); code == protocol.CodeMethodNotFound && x.status == http.StatusNotFound {
		// That 404 was about the method, not the session.
		state.expired = 0
	}
	if x.verb == http.MethodGet && x.header.Get(protocol.HeaderLastEvent) == "" && streamable(l, x) {
		l.Report(sseResponseOnGet, "", "a response came on a GET stream that resumes nothing")
	}
}

func init() { OnEvent(checkEndpointNamed) }

func checkEndpointNamed(l *Linter, exit protocol.Exit) {
	if opened := l.past.http.awaitedEndpoint; opened != 0 && !l.past.hasGap && (!exit.Asked || l.Arrived(l.Update.State.Entry(opened).At)) {
		l.Blame(l.Report(sseEndpointMissing, "", "the stream never named an endpoint"), opened)
	}
}

func init() { OnEvent(checkStreamEvent) }

func checkStreamEvent(l *Linter, event protocol.StreamEvent) {
	x, state := l.past.exchangeOf(l.Update), &l.past.http
	if x == nil {
		return
	}
	if event.Name == "endpoint" && x.verb == http.MethodGet && l.Update.Conn.Ready == 0 {
		state.older, state.awaitedEndpoint = true, 0
	}
	x.lastEvent = l.Update.Entry.At
	if event.Retry != nil {
		x.retry = event.Retry
	}
	if event.ID == "" {
		return
	}
	x.lastEventID = event.ID
	replayed := x.header.Get(protocol.HeaderLastEvent) != ""
	if streamable(l, x) && !l.Revision.Modern() && !l.Shared() && !state.eventIDs.add(idKey(protocol.ID(event.ID))) && !replayed {
		defer l.UnsureIf(Masked(event.ID), ValueMasked)()
		l.ReportOnce(sseEventIDReused, "", "an earlier event had the id %s", Quote(event.ID))
	}
}

// checkRetryWait counts from a stream's last event, since the log does not say when the stream then closed.
func checkRetryWait(l *Linter, x *exchange) {
	resumed := x.header.Get(protocol.HeaderLastEvent)
	if x.verb != http.MethodGet || resumed == "" {
		return
	}
	for _, before := range l.past.http.exchanges {
		if before.lastEventID != resumed || before.retry == nil {
			continue
		}
		if waited := time.Duration(l.Update.Entry.At - before.lastEvent).Milliseconds(); waited < *before.retry/10*9 {
			l.Report(sseRetryIgnored, "", "the client came back after %d ms, but retry is %d", waited, *before.retry)
			return
		}
	}
}
