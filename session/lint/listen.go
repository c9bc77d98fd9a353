package lint

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func listenRules() Topic {
	return Topic{"Subscriptions", []*session.Rule{listenAckFirst, listenID, listenUnrequested}}
}

const listenPage = "basic/patterns/subscriptions"

var (
	listenAckFirst = &session.Rule{
		ID: "listen-ack-first", Severity: session.Must, Since: v260728, Page: listenPage,
		Summary: "A subscription is acknowledged before anything else is sent on it.",
		Fix:     "Send notifications/subscriptions/acknowledged first.",
	}
	listenID = &session.Rule{
		ID: "listen-id", Severity: session.Must, Since: v260728, Page: listenPage,
		Summary: "A subscription's messages carry the id of its subscriptions/listen request.",
		Fix:     "Put the request's id, unchanged in value and type, in _meta as io.modelcontextprotocol/subscriptionId.",
	}
	listenUnrequested = &session.Rule{
		ID: "listen-unrequested", Severity: session.Must, Since: v260728, Page: listenPage,
		Summary: "A server sends only the kinds of notification that the client has subscribed to.",
		Fix:     "Check each notification against the filter of subscriptions/listen.",
	}
)

// listen is an open subscription.
type listen struct {
	methods      []string
	acknowledged bool
}

func (l *Linter) noteListen() {
	opened := &listen{}
	for name, value := range l.u.Params.Get("notifications").Members() {
		if method := listenedMethod(name); method != "" && (value.Bool() || !isEmpty(value)) {
			opened.methods = append(opened.methods, method)
		}
	}
	l.past.listens[l.u.Call] = opened
}

func listenedMethod(filter string) string {
	switch filter {
	case "toolsListChanged":
		return protocol.ToolsChanged
	case "promptsListChanged":
		return protocol.PromptsChanged
	case "resourcesListChanged":
		return protocol.ResourcesChanged
	case "resourceSubscriptions":
		return protocol.ResourceUpdated
	case "taskIds":
		return protocol.TaskChanged
	}
	return ""
}

func (l *Linter) checkSubscribed(x *exchange) {
	u, past := l.u, l.past
	if !l.revision.Modern() {
		return
	}
	path, tag := schema.Pointer("/params/_meta", protocol.MetaSubscriptionID), u.Params.Get("_meta", protocol.MetaSubscriptionID)
	call := u.Conn.OpenCall(protocol.Client, protocol.IDOf(tag))
	if x != nil && x.method == protocol.Listen && x.call.ID == protocol.IDOf(tag) {
		call = x.call
	}
	open := past.listens[call]
	switch {
	case tag == nil && len(past.listens) == 0 && past.whole():
		l.report(listenUnrequested, "/method", "%s came with no subscription open", u.Method)
	case tag == nil:
		l.report(listenID, path, "%s has no subscriptionId", u.Method)
		if u.Method == protocol.ListenAcknowledged {
			// It cannot be told which one is meant, and one finding is enough.
			for _, each := range past.listens {
				each.acknowledged = true
			}
		}
	case open == nil:
		if past.whole() {
			l.reportUnless(masked(tag), listenID, path, "no open subscription has the id %s", describe(tag))
		}
	case u.Method == protocol.ListenAcknowledged:
		open.acknowledged = true
	case !open.acknowledged && !past.holed:
		open.acknowledged = true
		l.report(listenAckFirst, "/method", "%s came before the acknowledgement", u.Method)
	case !slices.Contains(open.methods, u.Method):
		l.report(listenUnrequested, "/method", "the subscription %s did not ask for %s", describe(tag), u.Method)
	}
}

func (l *Linter) checkListenResult() {
	if tag := l.u.Message.Result.Get("_meta", protocol.MetaSubscriptionID); protocol.IDOf(tag) != l.u.Call.ID {
		l.report(listenID, schema.Pointer("/result/_meta", protocol.MetaSubscriptionID),
			"the subscriptionId of the result must be %s, but is %s", describe(l.u.Message.ID), describe(tag))
	}
}
