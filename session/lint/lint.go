// Package lint holds the rules that a session is judged by. Each topic has a file
// with its rules and their checks; shapes.go says what each message looks like.
//
// A false alarm is a bug. A check stays quiet where its premise was not captured,
// where messages may have crossed in flight, and where a value has been masked.
// So is a false pass: what could not be judged is kept as a Doubt.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
)

const (
	v241105 = protocol.Rev20241105
	v250326 = protocol.Rev20250326
	v250618 = protocol.Rev20250618
	v251125 = protocol.Rev20251125
	v260728 = protocol.Rev20260728
)

// Topic is a group of rules.
type Topic struct {
	Title string
	Rules []*session.Rule
}

// Topics returns every rule, by topic.
func Topics() []Topic {
	return []Topic{
		messageRules(), lifecycleRules(), httpRules(), streamRules(), headerRules(), utilityRules(),
		listRules(), toolRules(), roundRules(), listenRules(), questionRules(), taskRules(),
	}
}

// Rules returns every rule.
func Rules() []*session.Rule {
	var rules []*session.Rule
	for _, topic := range Topics() {
		rules = append(rules, topic.Rules...)
	}
	return rules
}

// Linter applies every rule to one session.
type Linter struct {
	histories map[*session.Connection]*history
	// gapped means that the log has had a gap, which may hide the start of a connection.
	gapped bool
	// cursors maps the cursors that the server gave to the cacheScope of their pages.
	cursors map[uint64]cacheScope
	// states holds each requestState that was given, both alone and with the call that it was given for.
	states  idSet
	schemas map[uint64]*valueSchema
	// thorough lifts the limits that keep a live session moving.
	thorough bool

	coverage Coverage
	// answered means that some request has had a reply. refused holds the calls that met an HTTP status of 4xx.
	answered bool
	refused  map[*session.Call]bool

	// The rest describes the update in hand.
	u    *session.Update
	past *history
	// stated is the revision in force. revision is the same, but empty for one that we do not know.
	stated, revision protocol.Revision
	grammar          *grammar
	path             []segment
	// item is the list entry that is being checked.
	item *session.Item
	// faults counts all that was reported. perRule counts it for the message or entry, if there is any.
	faults  int
	perRule map[*session.Rule]int
	// unsure, if set, is why a fault that is found proves nothing.
	unsure Cause
	// compilations is how many more schemas the message may have compiled.
	compilations int
	// dropped stands in for a finding that is not reported.
	dropped session.Finding
}

// maxFindings bounds the findings of each rule on one message, and on each entry of a list.
const maxFindings = 20

// New returns a linter for one session, which passes over what would hold up live traffic.
func New() *Linter {
	return &Linter{
		histories: map[*session.Connection]*history{},
		cursors:   map[uint64]cacheScope{},
		states:    idSet{},
		schemas:   map[uint64]*valueSchema{},
		refused:   map[*session.Call]bool{},
	}
}

// NewThorough returns a linter that takes what time and memory it needs, for a verdict.
func NewThorough() *Linter {
	l := New()
	l.thorough = true
	return l
}

// Check implements session.Linter.
func (l *Linter) Check(u *session.Update) {
	if u.Frame.Channel == protocol.Stderr {
		return
	}
	l.u, l.perRule, l.compilations = u, nil, maxCompilations
	l.findHistory()
	if len(u.Findings()) > 0 {
		// The fold met a limit or a fault, so what it knows of the connection has a hole.
		l.past.holed = true
		return
	}
	l.judgeBy(u.Revision)
	if u.Frame.Channel == protocol.Meta {
		l.checkEvent()
		return
	}
	x := l.past.exchangeOf(u)
	if x != nil && x.probe && u.Frame.From == protocol.Server && !u.Message.Type.IsRPC() {
		return
	}
	if u.Message.Type == protocol.Response && l.failedProbe() {
		l.checkRefusedProbe(x)
		return
	}
	l.checkFraming()
	switch u.Message.Type {
	case protocol.Request:
		l.checkRequest()
	case protocol.Notification:
		l.checkNotification(x)
	case protocol.Response:
		l.checkResponse()
	default:
		return
	}
	if x != nil {
		l.checkCarried(x)
	}
}

func (l *Linter) judgeBy(revision protocol.Revision) {
	if l.grammar != nil && revision == l.stated {
		return
	}
	l.stated, l.revision, l.grammar = revision, revision, grammarOf(revision)
	if !revision.Known() {
		l.revision = ""
	}
}

func (l *Linter) checkRequest() {
	u := l.u
	l.checkRequestID()
	if u.Frame.From == protocol.Server && l.revision.Modern() {
		l.report(modernDirection, "/method", "the server sent the request %s", quote(u.Method))
		return
	}
	l.checkOpening()
	if l.checkMethod() == nil {
		return
	}
	l.checkProgressToken()
	l.checkRequestedTask()
	switch u.Method {
	case protocol.CallTool, protocol.GetPrompt, protocol.ReadResource:
		l.checkRetry()
	case protocol.ListTools, protocol.ListPrompts, protocol.ListResources, protocol.ListTemplates, protocol.ListTasks:
		l.checkCursor()
	case protocol.SetLogLevel:
		l.past.levelSet = 0
	case protocol.Listen:
		l.noteListen()
	case protocol.GetTask:
		l.checkPollRate()
	case protocol.UpdateTask:
		l.checkTaskAnswers()
	}
	l.checkQuestions()
}

func (l *Linter) checkNotification(x *exchange) {
	u := l.u
	if u.Message.ID != nil {
		l.past.garbled[u.Frame.From] = true
		l.report(idType, "/id", "the id of %s is null", quote(u.Method))
	}
	m := l.checkMethod()
	if m == nil {
		return
	}
	l.checkNotifiedCapability(m)
	switch u.Method {
	case protocol.Progress:
		l.checkProgress(x)
	case protocol.Cancelled:
		l.checkCancellation()
	case protocol.LogMessage:
		l.checkLog(x)
	case protocol.ElicitationComplete:
		l.checkCompletionNotice()
	case protocol.ListenAcknowledged, protocol.ToolsChanged, protocol.PromptsChanged, protocol.ResourcesChanged,
		protocol.ResourceUpdated, protocol.TaskChanged:
		l.checkSubscribed(x)
	}
	l.checkTaskReports()
	l.checkQuestions()
}

func (l *Linter) checkResponse() {
	u := l.u
	sound := l.checkResponseShape()
	if u.Call == nil {
		l.checkUnmatched()
		if !l.past.begun && !l.gapped && u.Message.Result != nil {
			l.doubt(StartMissing, nil, "no request has the id %s", describe(u.Message.ID))
		}
		return
	}
	l.answered = true
	if l.revision == "" {
		l.doubt(RevisionUnknown, nil, "%s was answered in %s", quote(u.Method), cmp.Or(brief(string(l.stated)), "no stated revision"))
	}
	l.checkAfterCancel()
	l.past.forget(u)
	m := l.grammar.method(u.Method)
	if !sound || !m.sentBy(u.Call.From) || u.Frame.From == protocol.Client && l.revision.Modern() {
		return
	}
	l.checkRequestedCapability(m)
	if u.Message.Error.Exists() {
		l.checkError()
	} else {
		l.checkResult(m)
	}
	l.checkTaskReports()
	l.checkQuestions()
}

func (l *Linter) checkResult(m *method) {
	u := l.u
	result := u.Message.Result
	expected := l.resultShape(m)
	if expected == nil {
		return
	}
	before := len(u.Findings())
	l.walkAt("/result", expected, result)
	if l.revision.Modern() {
		l.checkServerIdentity()
	}
	if expected != m.result {
		return
	}
	switch u.Method {
	case protocol.Initialize:
		l.checkEarlierChallenge()
	case protocol.Ping:
		l.checkPong()
	case protocol.SetLogLevel:
		l.past.levelSet = u.Entry.At
	case protocol.ListTools, protocol.ListPrompts, protocol.ListResources, protocol.ListTemplates, protocol.ListTasks:
		l.checkPage()
	case protocol.ReadResource:
		l.checkContents()
	case protocol.Listen:
		l.checkListenResult()
	case protocol.TaskResult:
		l.checkTaskResult()
	case protocol.CallTool:
		if len(u.Findings()) == before || result.Get("content").IsArray() {
			l.checkToolResult("/result", u.Call.Root(), result, u.Message.Body)
		}
	case protocol.Elicit, protocol.CreateMessage:
		if len(u.Findings()) == before {
			l.checkAnswerFits("/result", u.Method, u.Params, result)
		}
		l.checkAnswerTagged()
	}
}

func (l *Linter) checkEvent() {
	u := l.u
	l.noteCoverage()
	switch event := u.Event.(type) {
	case protocol.Start:
		l.past.begun = !event.Tapped || event.URL == ""
	case protocol.Gap:
		l.gapped = true
		for _, past := range l.histories {
			past.holed = true
		}
	case protocol.Oversize:
		l.past.holed = true
	case protocol.Abandoned:
		l.checkUnansweredPing()
	case protocol.Exit:
		l.checkEndpointNamed()
		delete(l.histories, u.Conn)
		l.past = nil
	case protocol.HTTPRequest:
		l.checkHTTPRequest(&event)
	case protocol.HTTPResponse:
		l.checkHTTPResponse(&event)
	case protocol.StreamEvent:
		l.checkStreamEvent(&event)
	}
}

// report attaches a finding against the frame's sender, if the revision has the rule. The
// path goes on from the value that is being walked. The caller may adjust the result.
func (l *Linter) report(rule *session.Rule, path, format string, args ...any) *session.Finding {
	if !rule.Applies(l.revision) {
		return &l.dropped
	}
	if l.unsure != "" {
		l.doubt(l.unsure, rule, format, args...)
		return &l.dropped
	}
	if l.perRule == nil {
		l.perRule = map[*session.Rule]int{}
	}
	l.faults++
	l.perRule[rule]++
	if l.perRule[rule] > maxFindings {
		return &l.dropped
	}
	finding := l.u.Report(rule, l.pointer()+path, l.detail(format, args...))
	finding.Item, finding.Revision = l.item, l.revision
	if l.item != nil {
		finding.Seq = l.item.Seq
	}
	return finding
}

// detail words what was found, after the name of the list entry in hand.
func (l *Linter) detail(format string, args ...any) string {
	detail := fmt.Sprintf(format, args...)
	if l.item != nil && l.item.Key != "" {
		return quote(l.item.Key) + ": " + detail
	}
	return detail
}

// reportOnce is report for a fault that would otherwise mark every message of a side.
func (l *Linter) reportOnce(rule *session.Rule, path, format string, args ...any) *session.Finding {
	key := fault{rule, l.u.Frame.From}
	if !rule.Applies(l.revision) || slices.Contains(l.past.reported, key) {
		return &l.dropped
	}
	if l.unsure == "" {
		l.past.reported = append(l.past.reported, key)
	}
	return l.report(rule, path, format, args...)
}

// blame moves a finding to another frame, and to that frame's sender.
func (l *Linter) blame(finding *session.Finding, seq protocol.Seq) {
	finding.Seq, finding.Side = seq, l.u.State.Entry(seq).From
}
