package lint

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

var (
	initializeFirst = lifecycleRules.Rule(session.Rule{
		ID: "initialize-first", Severity: session.Must, Page: "basic/lifecycle#initialization",
		ModernPage: "basic/versioning#backward-compatibility-with-initialization-based-versions",
		Summary:    "A session opens with initialize, unless its requests carry the _meta of 2026-07-28. A ping or an era probe may come first.",
		Fix:        "Send initialize and await its reply before any other request.",
	})
	initializedMissing = lifecycleRules.Rule(session.Rule{
		ID: "initialized-missing", Severity: session.Must, Until: v251125, Page: "basic/lifecycle#initialization",
		Summary: "The client follows a successful initialize with notifications/initialized.",
		Fix:     "Send notifications/initialized as soon as the reply to initialize arrives.",
	})
	requestTooEarly = lifecycleRules.Rule(session.Rule{
		ID: "request-too-early", Severity: session.Should, Page: "basic/lifecycle#initialization",
		ModernPage: "basic/versioning#backward-compatibility-with-initialization-based-versions",
		Summary:    "Neither side sends a request other than ping until the handshake is over.",
		Fix:        "As a client, await the reply to initialize. As a server, await notifications/initialized.",
	})
	capabilityUndeclared = lifecycleRules.Rule(session.Rule{
		ID: "capability-undeclared", Severity: session.Must, Page: "basic/lifecycle#operation", ModernPage: "schema#servercapabilities",
		Summary: "A side declares what it offers, and uses only what the other declared. The second is a SHOULD except in 2025-06-18 and 2025-11-25.",
		Fix:     "Declare the capability if it is yours, and look for it first if it is the other side's.",
	})
	capabilityMisplaced = lifecycleRules.Rule(session.Rule{
		ID: "capability-misplaced", Severity: session.Hint, Page: "basic/lifecycle#capability-negotiation", ModernPage: "schema#servercapabilities",
		Summary: "A capability is declared where it has an effect.",
		Fix:     "Remove it, or move it to the side and revision that it belongs to.",
	})
	pingReply = lifecycleRules.Rule(session.Rule{
		ID: "ping-reply", Severity: session.Must, Until: v251125, Page: "basic/utilities/ping#behavior-requirements",
		Summary: "A ping is answered promptly, with an empty result.",
		Fix:     `Answer ping with "result": {}.`,
	})
	requestMetaMissing = lifecycleRules.Rule(session.Rule{
		ID: "request-meta-missing", Severity: session.Must, Since: v260728, Page: "basic#meta",
		Summary: "Each request has the protocol version and the client's capabilities in _meta.",
		Fix:     "Put io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities in params._meta.",
	})
	identityMissing = lifecycleRules.Rule(session.Rule{
		ID: "identity-missing", Severity: session.Should, Since: v260728, Page: "basic#meta",
		Summary: "Each request has clientInfo in its _meta, and each result serverInfo.",
		Fix:     "Put io.modelcontextprotocol/clientInfo or io.modelcontextprotocol/serverInfo in _meta.",
	})
	resultType = lifecycleRules.Rule(session.Rule{
		ID: "result-type", Severity: session.Must, Since: v260728, Page: "basic#resulttype",
		Summary: "Each result has a resultType, from the core or from a declared extension.",
		Fix:     `Give an ordinary result "resultType": "complete".`,
	})
	discoverUnsupported = lifecycleRules.Rule(session.Rule{
		ID: "discover-unsupported", Severity: session.Must, Since: v260728, Page: "server/discover",
		Summary: "A server that serves this revision also serves server/discover.",
		Fix:     "Answer server/discover with supportedVersions and capabilities.",
	})
	modernDirection = lifecycleRules.Rule(session.Rule{
		ID: "modern-direction", Severity: session.Must, Since: v260728, Page: "basic/patterns",
		Summary: "Servers send no requests, and clients no responses.",
		Fix:     "Ask in an input_required result, and answer in the retry.",
	})
)

// failedProbe reports whether a response is to a server/discover that did not find a modern server.
func failedProbe(l *Linter) bool {
	u := l.Update
	return u.Method == protocol.Discover && (!u.Conn.Revision.Modern() || u.Call.Status == session.Unsupported)
}

func init() { onAnyRequest(checkOpening) }

func checkOpening(l *Linter) {
	u, past, conn := l.Update, l.past, l.Update.Conn
	if u.Frame.From == protocol.Client {
		opening := u.Method == protocol.Initialize || u.Method == protocol.Discover
		past.begun = past.begun || opening && !past.sentRequest
		past.sentRequest, past.sentInitialize = true, past.sentInitialize || u.Method == protocol.Initialize
		if opening {
			return
		}
	}
	handshaken := conn.Ready != 0 && conn.Initialized != 0
	switch {
	case handshaken || u.Method == protocol.Ping || u.Revision.Modern() || !past.whole() || !l.Recorded() || l.Shared():
	case u.Frame.From == protocol.Server:
		if !slices.Contains(past.reported, fault{initializedMissing, protocol.Client}) {
			l.Report(requestTooEarly, "/method", "%s came before notifications/initialized", Quote(u.Method))
		}
	case !past.sentInitialize:
		l.ReportOnce(initializeFirst, "/method", "%s came before any initialize", Quote(u.Method))
	case conn.Ready == 0:
		l.Report(requestTooEarly, "/method", "%s came before initialize had succeeded", Quote(u.Method))
	case conn.Start.URL == "" || l.Arrived(u.State.Entry(conn.Ready).At):
		// Over HTTP, a request may overtake the notification.
		l.ReportOnce(initializedMissing, "/method", "%s came with no notifications/initialized before it", Quote(u.Method))
	}
}

// Lacks reports whether a side is known not to have declared a capability.
func (l *Linter) Lacks(side protocol.Side, capability ...string) bool {
	peer := &l.Update.Conn.Server
	if side == protocol.Client {
		peer = &l.Update.Conn.Client
	}
	return len(capability) > 0 && peer.Capabilities.IsObject() && !peer.Has(capability...) &&
		l.Update.Conn.Revision == l.Revision && (side == protocol.Server || !l.Shared())
}

func init() { onReply(checkRequestedCapability) }

// checkRequestedCapability waits for the reply, which shows who is at fault: the side
// that serves what it did not declare, or the one that asks for what is not offered.
func checkRequestedCapability(l *Linter) {
	u, m := l.Update, l.method
	if !l.Lacks(u.Frame.From, m.capability...) {
		return
	}
	name := strings.Join(m.capability, ".")
	if u.Message.Result != nil {
		l.Report(capabilityUndeclared, "", "the %s serves %s, but did not declare %s", u.Frame.From, u.Method, name).Page = capabilityPage(m.capability[0])
		return
	}
	l.Blame(reportUndeclaredUse(l, "/method", u.Method, u.Frame.From, name), u.Call.Request)
}

// capabilityPage returns the section that says what declaring one of the catalog's capabilities means, or "" for any other.
func capabilityPage(capability string) string {
	if capability == "tools" || capability == "resources" || capability == "prompts" {
		return "server/" + capability + "#capabilities"
	}
	return ""
}

func init() { OnNotification(checkNotifiedCapability) }

func checkNotifiedCapability(l *Linter) {
	if u, m := l.Update, l.method; l.Lacks(u.Frame.From, m.capability...) {
		name := strings.Join(m.capability, ".")
		if finding := reportUndeclaredUse(l, "/method", u.Method, u.Frame.From, name); u.Method == protocol.LogMessage {
			finding.Severity = session.Must
		}
	}
}

func reportUndeclaredUse(l *Linter, path, use string, declarer protocol.Side, capability string) *session.Finding {
	finding := l.Report(capabilityUndeclared, path, "%s needs the capability %s, which the %s did not declare", use, capability, declarer)
	if l.Revision < v250618 || l.Revision.Modern() {
		finding.Severity = session.Should
	}
	return finding
}

func checkEarlyExtensions(l *Linter, capabilities protocol.JSON) {
	if capabilities.Get("extensions", protocol.TasksExtension) != nil {
		l.ReportOnce(capabilityMisplaced, "/extensions", "the tasks extension enables nothing before 2026-07-28")
	}
}

func checkStrayCapability(l *Linter, name, _ protocol.JSON) {
	var problem string
	switch key := string(name.TextBytes()); {
	case key == "capabilities":
		problem = `the capabilities are wrapped in a further "capabilities" member, so none of them counts`
	case l.Update.Frame.From == protocol.Server && (key == "sampling" || key == "elicitation" || key == "roots"):
		problem = key + " is a capability of clients, not of servers"
	default:
		return
	}
	l.ReportOnce(capabilityMisplaced, schema.Pointer("", name.Text()), "%s", problem)
}

func init() { OnResult(checkPong, protocol.Ping) }

func checkPong(l *Linter) {
	for name := range l.Update.Message.Result.Members() {
		if name != "_meta" {
			l.Report(pingReply, schema.Pointer("/result", name), "the result of ping has the member %s", Quote(name))
			return
		}
	}
}

func init() { OnEvent(checkUnansweredPing) }

func checkUnansweredPing(l *Linter, _ protocol.Abandoned) {
	for _, call := range l.Update.Ended {
		if call.Method == protocol.Ping && call.Status == session.TimedOut && l.Arrived(call.Started) {
			finding := l.Report(pingReply, "", "ping got no reply")
			finding.Seq, finding.Side = call.Request, call.From.Other()
		}
	}
}

func init() { OnError(checkPingError, protocol.Ping) }

func checkPingError(l *Linter) {
	l.Report(pingReply, "/error", "ping was answered with error %d", l.Update.Message.Failure().Code)
}

func init() { OnError(checkDiscoverError, protocol.Discover) }

func checkDiscoverError(l *Linter) {
	if code := l.Update.Message.Failure().Code; code == protocol.CodeMethodNotFound {
		l.Report(discoverUnsupported, "/error", "server/discover was answered with error %d", code)
	}
}

func checkClientIdentity(l *Linter, meta protocol.JSON) {
	if meta.Get(protocol.MetaClientInfo) == nil {
		l.ReportOnce(identityMissing, schema.Pointer("", protocol.MetaClientInfo), "the request's _meta has no clientInfo")
	}
}

func init() { onAnyResult(checkServerIdentity) }

func checkServerIdentity(l *Linter) {
	result := l.Update.Message.Result
	switch {
	case !l.Revision.Modern(), l.Update.Message.Body.Meta.Get(protocol.MetaServerInfo) != nil:
	case result.Get("serverInfo") != nil:
		l.ReportOnce(identityMissing, "/result/serverInfo", "serverInfo is at the top of the result, not in its _meta")
	default:
		l.ReportOnce(identityMissing, schema.Pointer("/result/_meta", protocol.MetaServerInfo), "the result's _meta has no serverInfo")
	}
}

// resultShape returns the shape that a result says it has, or nil if there is no telling.
func resultShape(l *Linter, m *method) *Shape {
	u := l.Update
	if !l.Revision.Modern() {
		if (u.Revision == v251125 || u.Revision == "") && becameTask(l) {
			return l.grammar.createdTask
		}
		return m.result
	}
	const path = "/result/resultType"
	declared := u.Message.Body.ResultType
	if refusal := l.past.refusedDiscover; refusal != 0 && declared != nil {
		l.past.refusedDiscover = 0
		l.Blame(l.Report(discoverUnsupported, "/error", "the server has no server/discover, yet serves %s in %s", Quote(u.Method), l.Revision), refusal)
	}
	switch {
	case declared.Is("complete"):
		return m.result
	case declared.Is("input_required"):
		return l.grammar.inputRequired
	case declared.Is("task") && u.Call.Task() != nil && u.Call.Task().Call != u.Call:
		l.Report(resultType, path, `the result of %s must be "complete", not "task"`, u.Method)
		return m.result
	case declared.Is("task"):
		return l.grammar.createdTask
	case declared == nil:
		l.Report(resultType, path, "the result of %s has no resultType", Quote(u.Method))
		if u.Message.Result.Get("inputRequests") == nil || u.Method == protocol.GetTask {
			return m.result
		}
	case !declared.IsString() || !hasOtherExtension(u.Params):
		l.Report(resultType, path, "the resultType %s is not one of the core or of a declared extension", Describe(declared))
	}
	return nil
}

// becameTask reports whether a 2025-11-25 result is meant as the creation of a task.
func becameTask(l *Linter) bool {
	u := l.Update
	if len(u.Reports) > 0 {
		return u.Reports[len(u.Reports)-1].Source == session.Created
	}
	// The fold makes no task of a late reply, or of one with no id.
	return u.Message.Body.Task != nil && u.Params.Get("task") != nil
}

func hasOtherExtension(params protocol.JSON) bool {
	for name := range params.Get("_meta", protocol.MetaCapabilities, "extensions").RawMembers() {
		if !name.Is(protocol.TasksExtension) {
			return true
		}
	}
	return false
}
