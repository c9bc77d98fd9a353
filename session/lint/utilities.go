package lint

import (
	"net/http"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

const (
	cancellationPage, modernCancellationPage = "basic/utilities/cancellation", "basic/patterns/cancellation"
	progressPage, modernProgressPage         = "basic/utilities/progress", "basic/patterns/progress"
)

var (
	cancelTarget = utilityRules.Rule(session.Rule{
		ID: "cancel-target", Severity: session.Must, Page: cancellationPage + "#behavior-requirements",
		ModernPage: modernCancellationPage + "#behavior-requirements",
		Summary:    "A cancellation names a request of its sender, and never initialize. From 2026-07-28, a server cancels only a subscription.",
		Fix:        "Cancel only your own open requests, with the id unchanged in value and type.",
	})
	responseAfterCancel = utilityRules.Rule(session.Rule{
		ID: "response-after-cancel", Severity: session.Should, Page: cancellationPage + "#behavior-requirements",
		ModernPage: "basic/transports/stdio#cancellation",
		Summary:    "A cancelled request gets no response. From 2026-07-28 this is a MUST, and covers progress too.",
		Fix:        "Stop the work when it is cancelled, and send nothing more for it.",
	})
	progressToken = utilityRules.Rule(session.Rule{
		ID: "progress-token", Severity: session.Must, Page: progressPage + "#progress-flow", ModernPage: modernProgressPage + "#progress-flow",
		Summary: "A progress token is a string or an integer, and is unique among open requests.",
		Fix:     "Use the request's id as its token, and report progress only for a request that has one.",
	})
	progressUnknown = utilityRules.Rule(session.Rule{
		ID: "progress-unknown", Severity: session.Must, Page: progressPage + "#behavior-requirements",
		ModernPage: modernProgressPage + "#behavior-requirements",
		Summary:    "Progress names the token of an open request or, in 2025-11-25, of a task that has not ended.",
		Fix:        "Echo the request's _meta.progressToken unchanged, and send all progress before the reply.",
	})
	progressNotIncreasing = utilityRules.Rule(session.Rule{
		ID: "progress-not-increasing", Severity: session.Must, Page: progressPage + "#progress-flow", ModernPage: modernProgressPage + "#progress-flow",
		Summary: "Each progress report is higher than the one before.",
		Fix:     "Count upward across all stages of the work. Fractions are allowed.",
	})
	logUnrequested = utilityRules.Rule(session.Rule{
		ID: "log-unrequested", Severity: session.Must, Since: v260728, Page: "server/utilities/logging#per-request-log-level",
		Summary: "A server logs only for a request that set a log level, on that request's stream.",
		Fix:     "Log only while handling a request that has io.modelcontextprotocol/logLevel, or write to stderr.",
	})
	logBelowLevel = utilityRules.Rule(session.Rule{
		ID: "log-below-level", Severity: session.Should, Page: "schema#logging%2Fsetlevel", ModernPage: "server/utilities/logging#per-request-log-level",
		Summary: "Nothing is logged below the level that the client asked for.",
		Fix:     "Drop messages that are less severe than the requested level.",
	})
	completionTooMany = utilityRules.Rule(session.Rule{
		ID: "completion-too-many", Severity: session.Must, Page: "server/utilities/completion#completion-results",
		Summary: "A completion has at most 100 values.",
		Fix:     "Return the best 100, and set hasMore.",
	})
)

func init() { OnNotification(checkCancellation, protocol.Cancelled) }

func checkCancellation(l *Linter) {
	const path = "/params/requestId"
	u, past := l.Update, l.past
	from, value := u.Frame.From, u.Params.Get("requestId")
	id := protocol.IDOf(value)
	modernServer := from == protocol.Server && l.Revision.Modern()
	defer l.UnsureIf(Masked(value), ValueMasked)()
	switch {
	case kindOf(value)&(aString|anInteger) == 0:
	case u.Call != nil && u.Call.Method == protocol.Initialize:
		if !past.hasGap {
			l.Report(cancelTarget, path, "initialize may not be cancelled")
		}
	case u.Call != nil:
		if _, known := past.cancelled[u.Call]; !known && u.Call.From == from {
			past.cancelled[u.Call] = u.Entry.At
		}
	case !past.whole() || !l.Recorded() || past.ids[from].has(idKey(id)):
		// The request may have ended while this was on its way.
	case modernServer && u.Conn.OpenCall(protocol.Client, id) != nil:
		l.Report(cancelTarget, path, "the request %s is not a subscriptions/listen", Describe(value))
	case !modernServer || !past.ids[protocol.Client].has(idKey(id)):
		l.Report(cancelTarget, path, "the %s has sent no request with the id %s", from, Describe(value))
	}
}

func init() { onAnyReply(checkAfterCancel) }

func checkAfterCancel(l *Linter) {
	u := l.Update
	cancelled, known := l.past.cancelled[u.Call]
	if !known {
		return
	}
	late := l.Arrived(cancelled)
	if late || u.Message.Type == protocol.Response {
		delete(l.past.cancelled, u.Call)
	}
	if late {
		delay := time.Duration(u.Entry.At - cancelled).Round(100 * time.Millisecond)
		if finding := l.Report(responseAfterCancel, "", "%s was cancelled %v earlier", Quote(u.Call.Method), delay); l.Revision.Modern() {
			finding.Severity = session.Must
		}
	}
}

func init() { OnRequest(checkProgressToken) }

func checkProgressToken(l *Linter) {
	if holder := l.Update.TokenHolder; holder != nil && !l.past.hasGap && !l.Shared() {
		l.ReportUnless(Masked(l.Update.Params.Get("_meta", "progressToken")), progressToken, "/params/_meta/progressToken", "the open request %s has the same token", brief(string(holder.ID)))
	}
}

func init() { OnNotification(checkProgress, protocol.Progress) }

func checkProgress(l *Linter) {
	u, past, x := l.Update, l.past, l.exchange
	if len(u.Findings()) > 0 {
		return
	}
	if u.Call == nil {
		// A stream that is not the request's own may lag behind the one that ended it.
		apart := x != nil && x.number != past.lastEndStream && (x.verb == http.MethodGet || x.method == protocol.TaskResult)
		token := u.Params.Get("progressToken")
		if past.whole() && l.Recorded() && !l.Shared() && (!apart || l.Arrived(past.lastEnd)) {
			l.ReportUnless(Masked(token), progressUnknown, "/params/progressToken", "no open request has the token %s", Describe(token))
		}
		return
	}
	if before, now := u.ProgressBefore, u.Call.Progress(); before != nil && now.Done <= before.Done && !l.Shared() {
		l.ReportUnless(Masked(u.Params.Get("progress")), progressNotIncreasing, "/params/progress", "progress went from %v to %v", before.Done, now.Done)
	}
	if l.Revision.Modern() {
		checkAfterCancel(l)
	}
}

func init() { OnMessage(noteTaskEnd) }

// noteTaskEnd counts the end of a task as the end of a request, since progress may still follow it on another stream.
func noteTaskEnd(l *Linter) {
	for _, report := range l.Update.Reports {
		if report.Raw != nil && report.Task.Status.Final() {
			l.past.lastEnd, l.past.lastEndStream = l.Update.Entry.At, l.Update.Frame.Exchange
		}
	}
}

func init() { OnRequest(noteLevelRequested, protocol.SetLogLevel) }

func noteLevelRequested(l *Linter) { l.past.levelSet = 0 }

func init() { OnResult(noteLevelSet, protocol.SetLogLevel) }

func noteLevelSet(l *Linter) { l.past.levelSet = l.Update.Entry.At }

func noteLogLevel(l *Linter, value protocol.JSON) {
	level := protocol.ParseLevel(value.Text())
	if _, known := l.past.levels[l.Update.Call]; !known {
		l.past.levels[l.Update.Call] = level
		l.past.levelCounts[level]++
	}
}

func init() { OnNotification(checkLog, protocol.LogMessage) }

func checkLog(l *Linter) {
	u, past, x := l.Update, l.past, l.exchange
	var floor protocol.Level
	switch {
	case !l.Revision.Modern():
		if past.levelSet != 0 && !past.hasGap && !l.Shared() && l.Arrived(past.levelSet) {
			floor = u.Conn.LogLevel
		}
	case !past.whole() || !l.Recorded():
	case x != nil && x.method == protocol.Listen:
		l.Report(logUnrequested, "", "a log message came on a subscription's stream")
	case x != nil && u.Call != nil:
		floor = past.levels[u.Call]
		if floor == 0 {
			l.Report(logUnrequested, "", "the request on this stream set no log level")
		}
	default:
		lowest := slices.IndexFunc(past.levelCounts[:], func(count int) bool { return count > 0 })
		floor = protocol.Level(max(lowest, 0))
		if lowest < 0 {
			l.Report(logUnrequested, "", "no open request has set a log level")
		}
	}
	if level := u.Entry.Level; level != 0 && level < floor {
		l.Report(logBelowLevel, "/params/level", "the level is %s, but the client asked for %s and above", level, floor)
	}
}

func checkCompletions(l *Linter, values protocol.JSON) {
	const most = 100
	if count := len(values.List()); count > most {
		l.Report(completionTooMany, "", "there are %d values", count)
	}
}
