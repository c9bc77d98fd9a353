// Package lint holds the rules that a session is judged by. Each topic has a file
// with its rules and their checks; shapes.go says what each message looks like.
//
// To add a rule, declare it with its topic's Rule method, and in the same file
// register its check with OnRequest, OnResult, OnEvent, OnEntry or their like.
// An extension does the same from its own package. Checks are registered in init
// functions because Go lets no variable's initialiser refer to a function that
// uses the variable.
//
// A false finding is a bug, so a check stays quiet where its premise was not captured,
// where messages may have crossed in flight, and where a value has been masked.
// A false pass is a bug too: what could not be judged is kept as a Doubt.
package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

const (
	v241105 = protocol.Rev20241105
	v250326 = protocol.Rev20250326
	v250618 = protocol.Rev20250618
	v251125 = protocol.Rev20251125
	v260728 = protocol.Rev20260728
)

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

	// Update is the one being judged. The fields below describe it.
	Update *session.Update
	// Revision is the revision in force, or empty if we do not know that one. stated is its name in either case.
	Revision, stated protocol.Revision
	past             *history
	// exchange is nil off HTTP. method is set for a notification and a reply.
	exchange *exchange
	method   *method
	// soundResult means that the result's shape had no findings.
	soundResult bool
	grammar     *grammar
	path        []segment
	// item is the list entry that is being checked.
	item *session.Item
	// faults counts all that was reported. perRule counts it for the message or entry, if there is any.
	faults  int
	perRule map[*session.Rule]int
	// unsure, if set, is why a fault that is found proves nothing.
	unsure Cause
	// foreign means that the revision does not define the value being judged.
	foreign bool
	// onPurpose means that the message is marked as wrong on purpose.
	onPurpose bool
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

// NewThorough returns a linter that takes what time and memory it needs, for mcploupe check.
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
	l.Update, l.perRule, l.compilations = u, nil, maxCompilations
	l.findHistory()
	if len(u.Findings()) > 0 {
		// The fold met a limit or a fault, so what it knows of the connection is incomplete.
		l.past.hasGap = true
		return
	}
	l.judgeBy(u.Revision)
	l.onPurpose = l.past.takeExcuse(u)
	if u.Frame.Channel == protocol.Meta {
		l.judgeEvent()
		return
	}
	l.exchange = l.past.exchangeOf(u)
	if l.exchange != nil && l.exchange.probe && u.Frame.From == protocol.Server && !u.Message.Type.IsRPC() {
		return
	}
	if u.Message.Type == protocol.Response && failedProbe(l) {
		l.judgeRefusedProbe()
		return
	}
	checks.frame.run(l)
	var usesMethod bool
	switch u.Message.Type {
	case protocol.Request:
		usesMethod = l.judgeRequest()
	case protocol.Notification:
		usesMethod = l.judgeNotification()
	case protocol.Response:
		usesMethod = l.judgeResponse()
	default:
		return
	}
	if usesMethod {
		checks.message.run(l)
		l.judgeQuestions()
	}
	if l.exchange != nil {
		checks.exchange.run(l)
	}
}

func (l *Linter) judgeBy(revision protocol.Revision) {
	if l.grammar != nil && revision == l.stated {
		return
	}
	l.stated, l.Revision, l.grammar = revision, revision, grammarOf(revision)
	if !revision.Known() {
		l.Revision = ""
	}
}

// judgeRequest reports whether the request is a use of its method. So do judgeNotification and judgeResponse.
func (l *Linter) judgeRequest() bool {
	u := l.Update
	if u.Frame.From == protocol.Server && l.Revision.Modern() {
		l.Report(modernDirection, "/method", "the server sent the request %s", Quote(u.Method))
		return false
	}
	checks.anyRequest.run(l)
	if checkMethod(l) == nil {
		return false
	}
	checks.request.run(l)
	return true
}

func (l *Linter) judgeNotification() bool {
	l.method = checkMethod(l)
	if l.method == nil {
		return false
	}
	checks.notification.run(l)
	return true
}

func (l *Linter) judgeResponse() bool {
	u := l.Update
	sound := checkResponseShape(l)
	if u.Call == nil {
		checkUnmatched(l)
		if !l.past.begun && !l.gapped && u.Message.Result != nil {
			l.Doubt(StartMissing, nil, "no request has the id %s", Describe(u.Message.ID))
		}
		return false
	}
	l.answered = true
	if l.Revision == "" {
		l.Doubt(RevisionUnknown, nil, "%s was answered in %s", Quote(u.Method), cmp.Or(brief(string(l.stated)), "no stated revision"))
	}
	checks.anyReply.run(l)
	l.past.forget(u)
	l.method = l.grammar.method(u.Method)
	if !sound || !l.method.sentBy(u.Call.From) || u.Frame.From == protocol.Client && l.Revision.Modern() {
		return false
	}
	checks.reply.run(l)
	if u.Message.Error.Exists() {
		l.judgeError()
	} else {
		l.judgeResult()
	}
	return true
}

func (l *Linter) judgeResult() {
	u := l.Update
	expected := resultShape(l, l.method)
	if expected == nil {
		return
	}
	before := len(u.Findings())
	l.walkAt("/result", expected, u.Message.Result)
	checks.anyResult.run(l)
	if expected == l.method.result {
		l.soundResult = len(u.Findings()) == before
		checks.result.run(l)
	}
}

func (l *Linter) judgeError() {
	u := l.Update
	code := u.Message.Failure().Code
	if l.Revision.Modern() && !u.Conn.Revision.Modern() && !modernCode(code) {
		// Any request may be an era probe, and this may be a legacy server's refusal.
		return
	}
	if data := l.grammar.errorData[code]; data != nil {
		l.walkAt("/error", data, u.Message.Error)
	}
	checks.failure.run(l)
}

// judgeRefusedProbe counts nothing against a legacy server. A modern one is known by its error code.
func (l *Linter) judgeRefusedProbe() {
	u := l.Update
	l.past.forget(u)
	switch code, _ := u.Message.Error.Get("code").Int(); {
	case u.Message.Error == nil:
		l.judgeProbeResult()
	case code == protocol.CodeMethodNotFound:
		l.past.refusedDiscover = u.Frame.Seq
	case modernCode(code):
		l.judgeError()
		if l.exchange != nil {
			checks.exchange.run(l)
		}
	}
}

func (l *Linter) judgeQuestions() {
	for _, q := range l.Update.Raised {
		path := "/params"
		switch q.Via {
		case session.Pushed:
		case session.InError:
			index, _ := strconv.Atoi(q.Key)
			path = "/error/data/elicitations/" + strconv.Itoa(index-1)
		default:
			// A task repeats its questions in every poll, but raises each once.
			holder, body := l.Body()
			path = schema.Pointer(holder+"/inputRequests", q.Key)
			if l.grammar.question != nil {
				l.walkAt(path, l.grammar.question, body.Get("inputRequests", q.Key))
			}
			path += "/params"
		}
		for _, check := range checks.question {
			check(l, path, q)
		}
	}
}

func (l *Linter) judgeEvent() {
	u := l.Update
	l.noteCoverage()
	for _, check := range checks.event[u.Event.EventType()] {
		check(l)
	}
	if _, ended := u.Event.(protocol.Exit); ended {
		delete(l.histories, u.Conn)
		l.past = nil
	}
}

// Report attaches a finding against the frame's sender, if the revision has the rule. The
// path goes on from the value that is being walked. The caller may adjust the result.
func (l *Linter) Report(rule *session.Rule, path, format string, args ...any) *session.Finding {
	if l.onPurpose {
		return &l.dropped
	}
	if l.foreign {
		return l.reportForeign(rule, path, format, args...)
	}
	if !rule.Applies(l.Revision) {
		return &l.dropped
	}
	if l.unsure != "" {
		l.Doubt(l.unsure, rule, format, args...)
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
	finding := l.Update.Report(rule, l.pointer()+path, l.detail(format, args...))
	finding.Item, finding.Revision = l.item, l.Revision
	if rule.Page == "schema" && len(l.path) > 0 {
		finding.Page = l.schemaPage()
	}
	if l.item != nil {
		finding.Seq = l.item.Seq
	}
	return finding
}

// detail words what was found, after the name of the list entry being judged.
func (l *Linter) detail(format string, args ...any) string {
	detail := fmt.Sprintf(format, args...)
	if l.item != nil && l.item.Key != "" {
		return Quote(l.item.Key) + ": " + detail
	}
	return detail
}

// ReportOnce is Report for a fault that would otherwise mark every message of a side.
func (l *Linter) ReportOnce(rule *session.Rule, path, format string, args ...any) *session.Finding {
	key := fault{rule, l.Update.Frame.From}
	if !rule.Applies(l.Revision) || slices.Contains(l.past.reported, key) {
		return &l.dropped
	}
	if l.unsure == "" {
		l.past.reported = append(l.past.reported, key)
	}
	finding := l.Report(rule, path, format, args...)
	finding.Recurs = true
	return finding
}

// Blame moves a finding to another frame, and to that frame's sender.
func (l *Linter) Blame(finding *session.Finding, seq protocol.Seq) {
	finding.Seq, finding.Side = seq, l.Update.State.Entry(seq).From
}
