package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// Cause is why something could not be judged.
type Cause string

// The causes. Some are also the ids of the findings that mark their frames.
const (
	FramesMissing   Cause = "frames-missing"
	EndMissing      Cause = "end-missing"
	StartMissing    Cause = "start-missing"
	ReplyMissing    Cause = "reply-missing"
	MessageOversize Cause = "message-oversize"
	RevisionUnknown Cause = "revision-unknown"
	ToolUnlisted    Cause = "tool-unlisted"
	ValueMasked     Cause = "value-masked"
	SchemaUnchecked Cause = "schema-unchecked"
	LimitReached    Cause = "mcploupe-limit"
	InternalFault   Cause = "mcploupe-fault"
)

var causeSummaries = map[Cause]string{
	FramesMissing:   "Frames are missing from the log.",
	EndMissing:      "The log stops before its session ends: it was cut short, or is still being written.",
	StartMissing:    "The log lacks the request that a result answers.",
	ReplyMissing:    "A request has no reply to judge.",
	MessageOversize: "A message was too large to be recorded.",
	RevisionUnknown: "The revision in force is not known, so neither are its rules.",
	ToolUnlisted:    "The log lacks the definition that a tool had when it was called.",
	ValueMasked:     "Whether a rule holds depends on a value that is masked.",
	SchemaUnchecked: "A schema could not be evaluated.",
	LimitReached:    "The session is past a limit on what mcploupe keeps track of.",
	InternalFault:   "mcploupe failed on a frame.",
}

// Summary explains the cause in a sentence.
func (c Cause) Summary() string { return causeSummaries[c] }

// Causes returns every cause.
func Causes() []Cause {
	return slices.Sorted(maps.Keys(causeSummaries))
}

// Doubt counts the places that could not be judged for one cause, by one rule.
type Doubt struct {
	Cause Cause
	// Rule may have been broken there. If it is nil, any may.
	Rule  *session.Rule
	Count int
	// Seq and Detail are of the first place. Seq is 0 for the whole log. Detail may hold untrusted text.
	Seq    protocol.Seq
	Detail string
}

// Coverage says how much of a session has not been judged.
type Coverage struct {
	Doubts []Doubt
	// Omitted counts the frames that were left out on purpose, which make the log an excerpt.
	Omitted int
}

func (c *Coverage) add(doubt Doubt) {
	index := slices.IndexFunc(c.Doubts, func(known Doubt) bool { return known.Cause == doubt.Cause && known.Rule == doubt.Rule })
	if index < 0 {
		c.Doubts = append(c.Doubts, doubt)
	} else {
		c.Doubts[index].Count += doubt.Count
	}
}

// Coverage returns what could not be judged of the session, whose fold must have ended.
func (l *Linter) Coverage(state *session.State) Coverage {
	c := Coverage{slices.Clone(l.coverage.Doubts), l.coverage.Omitted}
	for _, group := range state.Findings {
		if first := group.Findings[0]; group.Rule == session.LimitReached || group.Rule == session.InternalFault {
			c.add(Doubt{Cause(group.Rule.ID), nil, group.Count, first.Seq, first.Detail})
		}
	}
	for call := range state.Calls.All() {
		if l.lacksReply(call) {
			name := strings.TrimSpace(call.Method + " " + call.Name)
			c.add(Doubt{ReplyMissing, nil, 1, call.Request, brief(name) + ": " + cmp.Or(call.Problem(), "still open where the log ends")})
		}
	}
	if !l.answered {
		c.add(Doubt{ReplyMissing, nil, 1, 0, "no request was answered"})
	}
	// An import has no start or exit to go by, and an excerpt makes no claim to have the end.
	for _, conn := range state.Connections {
		if conn.Start.Transport != "" && conn.Exit == nil && c.Omitted == 0 {
			c.add(Doubt{EndMissing, nil, 1, state.Last(), fmt.Sprintf("connection %d is still open", conn.Number)})
		}
	}
	return c
}

// lacksReply reports whether a call's outcome is not in the log, though nobody withdrew or refused it.
func (l *Linter) lacksReply(call *session.Call) bool {
	switch {
	case call.Method == protocol.Listen:
		return false
	case call.Status.Open():
		return true
	case call.From == protocol.Server, call.Reply != 0, call.Late, l.refused[call]:
		return false
	case call.Method == protocol.Discover, call.Method == protocol.Initialize:
		// A client tries one era or transport after another.
		return false
	}
	return call.Status == session.Lost || call.Status == session.TimedOut || call.Status == session.Failed
}

// Doubt notes that the current frame could not be judged by a rule or, if that is nil, at all.
func (l *Linter) Doubt(cause Cause, rule *session.Rule, format string, args ...any) {
	if !l.foreign && (rule == nil || rule.Applies(l.Revision)) {
		l.coverage.add(Doubt{cause, rule, 1, l.Update.Frame.Seq, l.detail(format, args...)})
	}
}

// UnsureIf, if its condition holds, turns what is reported into doubts until end is called.
func (l *Linter) UnsureIf(condition bool, cause Cause) (end func()) {
	if !condition {
		return func() {}
	}
	before := l.unsure
	l.unsure = cause
	return func() { l.unsure = before }
}

// ReportUnless is Report for a fault that may be the work of a mask.
func (l *Linter) ReportUnless(isMasked bool, rule *session.Rule, path, format string, args ...any) *session.Finding {
	defer l.UnsureIf(isMasked, ValueMasked)()
	return l.Report(rule, path, format, args...)
}

// noteCoverage takes what an event says of the log's completeness.
func (l *Linter) noteCoverage() {
	switch event := l.Update.Event.(type) {
	case protocol.Gap:
		if event.Omitted {
			l.coverage.Omitted += max(event.Frames, 1)
		} else {
			l.Doubt(FramesMissing, nil, "%s", event.Summary())
		}
	case protocol.Oversize:
		l.Doubt(MessageOversize, nil, "%s", event.Summary())
	case protocol.UnknownEvent:
		if event.Type == (protocol.Gap{}).EventType() || event.Type == (protocol.Oversize{}).EventType() {
			l.Doubt(FramesMissing, nil, "a %s event cannot be read", event.Type)
		}
	case protocol.HTTPResponse:
		if event.Status/100 == 4 && l.Update.Call != nil {
			l.refused[l.Update.Call] = true
		} else {
			// It was taken after all, as after a sign-in or a wait.
			delete(l.refused, l.Update.Call)
		}
	}
}
