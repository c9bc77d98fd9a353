package lint

import (
	"bytes"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

const roundsPage = "basic/patterns/mrtr"

var (
	mrtrMethod = roundRules.Rule(session.Rule{
		ID: "mrtr-method", Severity: session.Must, Since: v260728, Page: roundsPage + "#supported-requests",
		Summary: "Only tools/call, prompts/get and resources/read are answered with input_required.",
		Fix:     "Answer any other request with a complete result or an error.",
	})
	mrtrShape = roundRules.Rule(session.Rule{
		ID: "mrtr-shape", Severity: session.Must, Since: v260728, Page: roundsPage + "#server-requirements-basic-workflow",
		Summary: "An input_required result has inputRequests or requestState, and asks only for elicitation, sampling or roots.",
		Fix:     "Map each key to a method and params, for elicitation/create, sampling/createMessage or roots/list.",
	})
	mrtrUndeclared = roundRules.Rule(session.Rule{
		ID: "mrtr-undeclared", Severity: session.Must, Since: v260728, Page: roundsPage + "#server-requirements-basic-workflow",
		Summary: "Each input request is within the capabilities of the request that it answers.",
		Fix:     "Look at the request's capabilities first, and answer with -32021 if you cannot do without one.",
	})
	mrtrState = roundRules.Rule(session.Rule{
		ID: "mrtr-state", Severity: session.Must, Since: v260728, Page: roundsPage + "#client-requirements-basic-workflow",
		Summary: "A retry returns requestState unchanged, or has none if none came. No other call uses it.",
		Fix:     "Treat requestState as opaque, and keep it with the one call that it came for.",
	})
	mrtrRetry = roundRules.Rule(session.Rule{
		ID: "mrtr-retry", Severity: session.Must, Since: v260728, Page: roundsPage + "#client-requirements-basic-workflow",
		Summary: "A retry has a new id, and an answer for each input request.",
		Fix:     "Send a new request whose inputResponses has every key of inputRequests.",
	})
	resultMixed = roundRules.Rule(session.Rule{
		ID: "result-mixed", Severity: session.Hint, Page: "schema",
		Summary: "A result has no members of another kind of result.",
		Fix:     "Leave content out of input_required and task results, and inputRequests out of results before 2026-07-28.",
	})
)

func flagStrayContent(l *Linter, _ protocol.JSON) {
	l.ReportOnce(resultMixed, "", "a result of the type %s has content", l.Update.Message.Body.ResultType)
}

func flagLeakedRequests(l *Linter, _ protocol.JSON) {
	if l.Revision != "" {
		l.Report(resultMixed, "", "inputRequests means nothing in %s, so the client will not answer it", l.Revision)
	}
}

// stateKeys returns the keys of a requestState: alone, and with the call being judged.
func stateKeys(l *Linter, state protocol.JSON) (alone, forCall uint64) {
	alone = digest(state.TextBytes())
	return alone, alone ^ digest([]byte(l.Update.Method+" "+l.Update.Call.Name))
}

func checkInputRequired(l *Linter, result protocol.JSON) {
	state := result.Get("requestState")
	if state != nil {
		alone, forCall := stateKeys(l, state)
		l.states.add(alone)
		l.states.add(forCall)
	}
	switch method := l.Update.Method; {
	case method != protocol.CallTool && method != protocol.GetPrompt && method != protocol.ReadResource:
		l.Report(mrtrMethod, "/resultType", "%s was answered with input_required", Quote(method))
	case state == nil && result.Get("inputRequests") == nil:
		l.Report(mrtrShape, "", "the result has neither inputRequests nor requestState")
	}
}

func init() { OnRequest(checkRetry, protocol.CallTool, protocol.GetPrompt, protocol.ReadResource) }

func checkRetry(l *Linter) {
	u := l.Update
	if !l.Revision.Modern() || u.Retried == nil && len(l.states) == 0 {
		return
	}
	if !checkState(l, u.Params.Get("requestState")) || u.Retried == nil {
		return
	}
	if u.Retried.ID == u.Call.ID {
		l.Report(mrtrRetry, "/id", "the retry has the id of the request before it")
	}
	responses := u.Params.Get("inputResponses")
	for _, q := range slices.Backward(u.Retried.Root().Questions()) {
		if q.Request != u.Retried {
			break
		}
		path := schema.Pointer("/params/inputResponses", q.Key)
		if answer := responses.Get(q.Key); answer != nil {
			l.JudgeAnswer(path, q, answer)
		} else if q.Via == session.InResult && q.Undeclared == "" && q.Malformed == "" {
			l.Report(mrtrRetry, path, "the retry has no answer for %s", Quote(q.Key))
		}
	}
}

// checkState reports whether the request can be taken for the retry that the fold has made of it.
func checkState(l *Linter, state protocol.JSON) bool {
	const path = "/params/requestState"
	u, given := l.Update, l.Update.GivenState
	alone, forCall := stateKeys(l, state)
	switch {
	case u.Retried != nil && (state == nil) == (given == nil) && bytes.Equal(state.TextBytes(), given.TextBytes()):
		return true
	case !l.past.whole() || state != nil && l.states.has(forCall):
		// The last may be an earlier round, sent again after its stream broke.
	case state != nil && l.states.has(alone):
		l.ReportUnless(Masked(state), mrtrState, path, "this requestState was given for another call")
	case u.Retried == nil:
	case state == nil:
		l.Report(mrtrState, path, "the retry lacks the requestState that was given")
	case given == nil:
		l.Report(mrtrState, path, "the retry has a requestState, but none was given")
	default:
		l.ReportUnless(Masked(state) || Masked(given), mrtrState, path, "requestState differs from the one that was given")
	}
	return false
}
