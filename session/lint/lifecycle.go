package lint

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func lifecycleRules() Topic {
	return Topic{"Lifecycle and capabilities", []*session.Rule{
		initializeFirst, initializedMissing, requestTooEarly, capabilityUndeclared, capabilityMisplaced, pingReply,
		requestMetaMissing, identityMissing, resultType, discoverUnsupported, modernDirection,
	}}
}

var (
	initializeFirst = &session.Rule{
		ID: "initialize-first", Severity: session.Must, Page: "basic/lifecycle", ModernPage: "basic/versioning",
		Summary: "A session opens with initialize, unless its requests carry the _meta of 2026-07-28. A ping or an era probe may come first.",
		Fix:     "Send initialize and await its reply before any other request.",
	}
	initializedMissing = &session.Rule{
		ID: "initialized-missing", Severity: session.Must, Until: v251125, Page: "basic/lifecycle",
		Summary: "The client follows a successful initialize with notifications/initialized.",
		Fix:     "Send notifications/initialized as soon as the reply to initialize arrives.",
	}
	requestTooEarly = &session.Rule{
		ID: "request-too-early", Severity: session.Should, Page: "basic/lifecycle", ModernPage: "basic/versioning",
		Summary: "Neither side sends a request other than ping until the handshake is over.",
		Fix:     "As a client, await the reply to initialize. As a server, await notifications/initialized.",
	}
	capabilityUndeclared = &session.Rule{
		ID: "capability-undeclared", Severity: session.Must, Page: "basic/lifecycle", ModernPage: "basic",
		Summary: "A side declares what it offers, and uses only what the other declared. The second is a SHOULD except in 2025-06-18 and 2025-11-25.",
		Fix:     "Declare the capability if it is yours, and look for it first if it is the other side's.",
	}
	capabilityMisplaced = &session.Rule{
		ID: "capability-misplaced", Severity: session.Hint, Page: "basic/lifecycle", ModernPage: "basic/versioning",
		Summary: "A capability is declared where it has an effect.",
		Fix:     "Remove it, or move it to the side and revision that it belongs to.",
	}
	pingReply = &session.Rule{
		ID: "ping-reply", Severity: session.Must, Until: v251125, Page: "basic/utilities/ping",
		Summary: "A ping is answered promptly, with an empty result.",
		Fix:     `Answer ping with "result": {}.`,
	}
	requestMetaMissing = &session.Rule{
		ID: "request-meta-missing", Severity: session.Must, Since: v260728, Page: "basic",
		Summary: "Each request has the protocol version and the client's capabilities in _meta.",
		Fix:     "Put io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities in params._meta.",
	}
	identityMissing = &session.Rule{
		ID: "identity-missing", Severity: session.Should, Since: v260728, Page: "basic",
		Summary: "Each request has clientInfo in its _meta, and each result serverInfo.",
		Fix:     "Put io.modelcontextprotocol/clientInfo or io.modelcontextprotocol/serverInfo in _meta.",
	}
	resultType = &session.Rule{
		ID: "result-type", Severity: session.Must, Since: v260728, Page: "basic",
		Summary: "Each result has a resultType, from the core or from a declared extension.",
		Fix:     `Give an ordinary result "resultType": "complete".`,
	}
	discoverUnsupported = &session.Rule{
		ID: "discover-unsupported", Severity: session.Must, Since: v260728, Page: "server/discover",
		Summary: "A server that serves this revision also serves server/discover.",
		Fix:     "Answer server/discover with supportedVersions and capabilities.",
	}
	modernDirection = &session.Rule{
		ID: "modern-direction", Severity: session.Must, Since: v260728, Page: "basic/patterns",
		Summary: "Servers send no requests, and clients no responses.",
		Fix:     "Ask in an input_required result, and answer in the retry.",
	}
)

// failedProbe reports whether a response is to a server/discover that did not find a modern server.
func (l *Linter) failedProbe() bool {
	u := l.u
	return u.Method == protocol.Discover && (!u.Conn.Revision.Modern() || u.Call.Status == session.Unsupported)
}

// checkRefusedProbe counts nothing against a legacy server. A modern one gives itself away by its error code.
func (l *Linter) checkRefusedProbe(x *exchange) {
	u := l.u
	l.past.forget(u)
	switch code, _ := u.Message.Error.Get("code").Int(); {
	case code == protocol.CodeMethodNotFound:
		l.past.refusedDiscover = u.Frame.Seq
	case modernCode(code):
		l.checkError()
		if x != nil {
			l.checkCarried(x)
		}
	}
}

func (l *Linter) checkOpening() {
	u, past, conn := l.u, l.past, l.u.Conn
	if u.Frame.From == protocol.Client {
		opening := u.Method == protocol.Initialize || u.Method == protocol.Discover
		past.begun = past.begun || opening && !past.spoken
		past.spoken, past.greeted = true, past.greeted || u.Method == protocol.Initialize
		if opening {
			return
		}
	}
	handshaken := conn.Ready != 0 && conn.Initialized != 0
	switch {
	case handshaken || u.Method == protocol.Ping || u.Revision.Modern() || !past.whole() || !past.recorded() || past.shared():
	case u.Frame.From == protocol.Server:
		if !slices.Contains(past.reported, fault{initializedMissing, protocol.Client}) {
			l.report(requestTooEarly, "/method", "%s came before notifications/initialized", quote(u.Method))
		}
	case !past.greeted:
		l.reportOnce(initializeFirst, "/method", "%s came before any initialize", quote(u.Method))
	case conn.Ready == 0:
		l.report(requestTooEarly, "/method", "%s came before initialize had succeeded", quote(u.Method))
	case conn.Start.URL == "" || l.arrived(u.State.Entry(conn.Ready).At):
		// Over HTTP, a request may overtake the notification.
		l.reportOnce(initializedMissing, "/method", "%s came with no notifications/initialized before it", quote(u.Method))
	}
}

// lacks reports whether a side is known not to have declared a capability.
func (l *Linter) lacks(side protocol.Side, capability ...string) bool {
	peer := &l.u.Conn.Server
	if side == protocol.Client {
		peer = &l.u.Conn.Client
	}
	return len(capability) > 0 && peer.Capabilities.IsObject() && !peer.Has(capability...) &&
		l.u.Conn.Revision == l.revision && (side == protocol.Server || !l.past.shared())
}

// checkRequestedCapability waits for the reply, which shows who is at fault: the side
// that serves what it did not declare, or the one that asks for what is not offered.
func (l *Linter) checkRequestedCapability(m *method) {
	u := l.u
	if !l.lacks(u.Frame.From, m.capability...) {
		return
	}
	name := strings.Join(m.capability, ".")
	if u.Message.Result != nil {
		l.report(capabilityUndeclared, "", "the %s serves %s, but did not declare %s", u.Frame.From, u.Method, name)
		return
	}
	l.blame(l.reportUndeclaredUse("/method", u.Method, u.Frame.From, name), u.Call.Request)
}

func (l *Linter) checkNotifiedCapability(m *method) {
	if u := l.u; l.lacks(u.Frame.From, m.capability...) {
		name := strings.Join(m.capability, ".")
		if finding := l.reportUndeclaredUse("/method", u.Method, u.Frame.From, name); u.Method == protocol.LogMessage {
			finding.Severity = session.Must
		}
	}
}

func (l *Linter) reportUndeclaredUse(path, use string, declarer protocol.Side, capability string) *session.Finding {
	finding := l.report(capabilityUndeclared, path, "%s needs the capability %s, which the %s did not declare", use, capability, declarer)
	if l.revision < v250618 || l.revision.Modern() {
		finding.Severity = session.Should
	}
	return finding
}

func (l *Linter) checkStrayCapability(name, value protocol.JSON) {
	var problem string
	switch key := string(name.TextBytes()); {
	case key == "extensions" && value.Get(protocol.TasksExtension) != nil:
		problem = "the tasks extension enables nothing before 2026-07-28"
	case key == "capabilities":
		problem = `the capabilities are wrapped in a further "capabilities" member, so none of them counts`
	case l.u.Frame.From == protocol.Server && (key == "sampling" || key == "elicitation" || key == "roots"):
		problem = key + " is a capability of clients, not of servers"
	default:
		return
	}
	l.reportOnce(capabilityMisplaced, schema.Pointer("", name.Text()), "%s", problem)
}

func (l *Linter) checkPong() {
	for name := range l.u.Message.Result.Members() {
		if name != "_meta" {
			l.report(pingReply, schema.Pointer("/result", name), "the result of ping has the member %s", quote(name))
			return
		}
	}
}

func (l *Linter) checkUnansweredPing() {
	for _, call := range l.u.Ended {
		if call.Method == protocol.Ping && call.Status == session.TimedOut && l.arrived(call.Started) {
			finding := l.report(pingReply, "", "ping got no reply")
			finding.Seq, finding.Side = call.Request, call.From.Other()
		}
	}
}

func (l *Linter) checkClientIdentity(meta protocol.JSON) {
	if meta.Get(protocol.MetaClientInfo) == nil {
		l.reportOnce(identityMissing, schema.Pointer("", protocol.MetaClientInfo), "the request's _meta has no clientInfo")
	}
}

func (l *Linter) checkServerIdentity() {
	result := l.u.Message.Result
	switch {
	case l.u.Message.Body.Meta.Get(protocol.MetaServerInfo) != nil:
	case result.Get("serverInfo") != nil:
		l.reportOnce(identityMissing, "/result/serverInfo", "serverInfo is at the top of the result, not in its _meta")
	default:
		l.reportOnce(identityMissing, schema.Pointer("/result/_meta", protocol.MetaServerInfo), "the result's _meta has no serverInfo")
	}
}

// resultShape returns the shape that a result says it has, or nil if there is no telling.
func (l *Linter) resultShape(m *method) *shape {
	u := l.u
	if !l.revision.Modern() {
		if (u.Revision == v251125 || u.Revision == "") && l.becameTask() {
			return l.grammar.createdTask
		}
		return m.result
	}
	const path = "/result/resultType"
	declared := u.Message.Body.ResultType
	if refusal := l.past.refusedDiscover; refusal != 0 && declared != nil {
		l.past.refusedDiscover = 0
		l.blame(l.report(discoverUnsupported, "/error", "the server has no server/discover, yet serves %s in %s", quote(u.Method), l.revision), refusal)
	}
	switch {
	case declared.Is("complete"):
		return m.result
	case declared.Is("input_required"):
		return l.grammar.inputRequired
	case declared.Is("task") && u.Call.Task() != nil && u.Call.Task().Call != u.Call:
		l.report(resultType, path, `the result of %s must be "complete", not "task"`, u.Method)
		return m.result
	case declared.Is("task"):
		return l.grammar.createdTask
	case declared == nil:
		l.report(resultType, path, "the result of %s has no resultType", quote(u.Method))
		if u.Message.Result.Get("inputRequests") == nil || u.Method == protocol.GetTask {
			return m.result
		}
	case !declared.IsString() || !hasOtherExtension(u.Params):
		l.report(resultType, path, "the resultType %s is not one of the core or of a declared extension", describe(declared))
	}
	return nil
}

func hasOtherExtension(params protocol.JSON) bool {
	for name := range params.Get("_meta", protocol.MetaCapabilities, "extensions").RawMembers() {
		if !name.Is(protocol.TasksExtension) {
			return true
		}
	}
	return false
}
