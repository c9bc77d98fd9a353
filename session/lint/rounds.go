package lint

import (
	"bytes"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func roundRules() Topic {
	return Topic{"Multi round-trip requests", []*session.Rule{mrtrMethod, mrtrShape, mrtrUndeclared, mrtrState, mrtrRetry, resultMixed}}
}

const roundsPage = "basic/patterns/mrtr"

var (
	mrtrMethod = &session.Rule{
		ID: "mrtr-method", Severity: session.Must, Since: v260728, Page: roundsPage,
		Summary: "Only tools/call, prompts/get and resources/read are answered with input_required.",
		Fix:     "Answer any other request with a complete result or an error.",
	}
	mrtrShape = &session.Rule{
		ID: "mrtr-shape", Severity: session.Must, Since: v260728, Page: roundsPage,
		Summary: "An input_required result has inputRequests or requestState, and asks only for elicitation, sampling or roots.",
		Fix:     "Map each key to a method and params, for elicitation/create, sampling/createMessage or roots/list.",
	}
	mrtrUndeclared = &session.Rule{
		ID: "mrtr-undeclared", Severity: session.Must, Since: v260728, Page: roundsPage,
		Summary: "Each input request is within the capabilities of the request that it answers.",
		Fix:     "Look at the request's capabilities first, and answer with -32021 if you cannot do without one.",
	}
	mrtrState = &session.Rule{
		ID: "mrtr-state", Severity: session.Must, Since: v260728, Page: roundsPage,
		Summary: "A retry returns requestState unchanged, or has none if none came. No other call uses it.",
		Fix:     "Treat requestState as opaque, and keep it with the one call that it came for.",
	}
	mrtrRetry = &session.Rule{
		ID: "mrtr-retry", Severity: session.Must, Since: v260728, Page: roundsPage,
		Summary: "A retry has a new id, and an answer for each input request.",
		Fix:     "Send a new request whose inputResponses has every key of inputRequests.",
	}
	resultMixed = &session.Rule{
		ID: "result-mixed", Severity: session.Hint, Page: "schema",
		Summary: "A result has no members of another kind of result.",
		Fix:     "Leave content out of input_required and task results, and inputRequests out of results before 2026-07-28.",
	}
)

func (l *Linter) flagStrayContent(protocol.JSON) {
	l.reportOnce(resultMixed, "", "a result of the type %s has content", l.u.Message.Body.ResultType)
}

func (l *Linter) flagLeakedRequests(protocol.JSON) {
	if l.revision != "" {
		l.report(resultMixed, "", "inputRequests means nothing in %s, so the client will not answer it", l.revision)
	}
}

// stateKeys returns the keys of a requestState: alone, and with the call in hand.
func (l *Linter) stateKeys(state protocol.JSON) (alone, forCall uint64) {
	alone = digest(state.TextBytes())
	return alone, alone ^ digest([]byte(l.u.Method+" "+l.u.Call.Name))
}

func (l *Linter) checkInputRequired(result protocol.JSON) {
	state := result.Get("requestState")
	if state != nil {
		alone, forCall := l.stateKeys(state)
		l.states.add(alone)
		l.states.add(forCall)
	}
	switch method := l.u.Method; {
	case method != protocol.CallTool && method != protocol.GetPrompt && method != protocol.ReadResource:
		l.report(mrtrMethod, "/resultType", "%s was answered with input_required", quote(method))
	case state == nil && result.Get("inputRequests") == nil:
		l.report(mrtrShape, "", "the result has neither inputRequests nor requestState")
	}
}

func (l *Linter) checkRetry() {
	u := l.u
	if !l.revision.Modern() || u.Retried == nil && len(l.states) == 0 {
		return
	}
	if !l.checkState(u.Params.Get("requestState")) || u.Retried == nil {
		return
	}
	if u.Retried.ID == u.Call.ID {
		l.report(mrtrRetry, "/id", "the retry has the id of the request before it")
	}
	responses := u.Params.Get("inputResponses")
	for _, q := range slices.Backward(u.Retried.Root().Questions()) {
		if q.Request != u.Retried {
			break
		}
		path := schema.Pointer("/params/inputResponses", q.Key)
		if answer := responses.Get(q.Key); answer != nil {
			l.checkAnswer(path, q, answer)
		} else if q.Via == session.InResult && q.Undeclared == "" && q.Malformed == "" {
			l.report(mrtrRetry, path, "the retry has no answer for %s", quote(q.Key))
		}
	}
}

// checkState reports whether the request can be taken for the retry that the fold has made of it.
func (l *Linter) checkState(state protocol.JSON) bool {
	const path = "/params/requestState"
	u, given := l.u, l.u.GivenState
	alone, forCall := l.stateKeys(state)
	switch {
	case u.Retried != nil && (state == nil) == (given == nil) && bytes.Equal(state.TextBytes(), given.TextBytes()):
		return true
	case !l.past.whole() || state != nil && l.states.has(forCall):
		// The last may be an earlier round, sent again after its stream broke.
	case state != nil && l.states.has(alone):
		l.reportUnless(masked(state), mrtrState, path, "this requestState was given for another call")
	case u.Retried == nil:
	case state == nil:
		l.report(mrtrState, path, "the retry lacks the requestState that was given")
	case given == nil:
		l.report(mrtrState, path, "the retry has a requestState, but none was given")
	default:
		l.reportUnless(masked(state) || masked(given), mrtrState, path, "requestState differs from the one that was given")
	}
	return false
}
