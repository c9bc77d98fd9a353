package lint

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

const listenPage = "basic/patterns/subscriptions"

var (
	listenAckFirst = listenRules.Rule(session.Rule{
		ID: "listen-ack-first", Severity: session.Must, Since: v260728, Page: listenPage + "#acknowledgment",
		Summary: "A subscription is acknowledged before anything else is sent on it.",
		Fix:     "Send notifications/subscriptions/acknowledged first.",
	})
	listenID = listenRules.Rule(session.Rule{
		ID: "listen-id", Severity: session.Must, Since: v260728, Page: listenPage + "#receiving-notifications",
		Summary: "A subscription's messages carry the id of its subscriptions/listen request.",
		Fix:     "Put the request's id, unchanged in value and type, in _meta as io.modelcontextprotocol/subscriptionId.",
	})
	listenUnrequested = listenRules.Rule(session.Rule{
		ID: "listen-unrequested", Severity: session.Must, Since: v260728, Page: listenPage + "#opening-a-stream",
		Summary: "A server sends only the kinds of notification that the client has subscribed to.",
		Fix:     "Check each notification against the filter of subscriptions/listen.",
	})
)

// listen is an open subscription.
type listen struct {
	methods      []string
	acknowledged bool
}

func init() { OnRequest(noteListen, protocol.Listen) }

func noteListen(l *Linter) {
	opened := &listen{}
	for name, value := range l.Update.Params.Get("notifications").Members() {
		if method := listenedMethod(name); method != "" && (value.Bool() || !isEmpty(value)) {
			opened.methods = append(opened.methods, method)
		}
	}
	l.past.listens[l.Update.Call] = opened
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

func init() {
	OnNotification(checkSubscribed, protocol.ListenAcknowledged, protocol.ToolsChanged, protocol.PromptsChanged,
		protocol.ResourcesChanged, protocol.ResourceUpdated, protocol.TaskChanged)
}

func checkSubscribed(l *Linter) {
	u, past, x := l.Update, l.past, l.exchange
	if !l.Revision.Modern() {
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
		l.Report(listenUnrequested, "/method", "%s came with no subscription open", u.Method)
	case tag == nil:
		l.Report(listenID, path, "%s has no subscriptionId", u.Method)
		if u.Method == protocol.ListenAcknowledged {
			// It cannot be told which one is meant, and one finding is enough.
			for _, each := range past.listens {
				each.acknowledged = true
			}
		}
	case open == nil:
		if past.whole() {
			l.ReportUnless(Masked(tag), listenID, path, "no open subscription has the id %s", Describe(tag))
		}
	case u.Method == protocol.ListenAcknowledged:
		open.acknowledged = true
	case !open.acknowledged && !past.hasGap:
		open.acknowledged = true
		l.Report(listenAckFirst, "/method", "%s came before the acknowledgement", u.Method)
	case !slices.Contains(open.methods, u.Method):
		l.Report(listenUnrequested, "/method", "the subscription %s did not ask for %s", Describe(tag), u.Method)
	}
}

func init() { OnResult(checkListenResult, protocol.Listen) }

func checkListenResult(l *Linter) {
	if tag := l.Update.Message.Result.Get("_meta", protocol.MetaSubscriptionID); protocol.IDOf(tag) != l.Update.Call.ID {
		l.Report(listenID, schema.Pointer("/result/_meta", protocol.MetaSubscriptionID),
			"the subscriptionId of the result must be %s, but is %s", Describe(l.Update.Message.ID), Describe(tag))
	}
}
