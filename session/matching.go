package session

import (
	"cmp"
	"slices"

	"mcploupe/protocol"
)

// Match is how a reply was found to belong to its request.
type Match uint8

const (
	// ByID is the only right way.
	ByID Match = iota
	// ByRetypedID means that the id came back as a string for a number, or the reverse.
	ByRetypedID
	// ByExchange means that the reply came in the response to the request's own POST.
	ByExchange
	// ByElimination means that no other request could be the one.
	ByElimination
)

// Limits on the search for a reply's request.
const (
	maxCandidates = 1024
	maxAmbiguous  = 16
)

// matcher is what a connection remembers in order to place a server's reply whose id names no open request.
type matcher struct {
	// whole means that the log has all of the client's requests, so that an id which is not among used was never sent.
	whole bool
	used  usedIDs
	// sharedStream is the exchange on which an HTTP+SSE server sends all its replies.
	sharedStream uint32
	// oneWay counts the client's notifications and stray lines that a careless server may yet answer, and lastOneWay is the latest.
	oneWay     int
	lastOneWay protocol.Seq
	// ambiguous are the replies that may belong to several requests.
	ambiguous []ambiguousReply
	unplaced  Unplaced
}

type ambiguousReply struct {
	Unplaced
	candidates []*Call
}

// usedIDs holds the ids of the client's requests. Integers are kept as a range, since clients count them up.
type usedIDs struct {
	counted         bool
	lowest, highest int64
	others          map[protocol.ID]struct{}
}

func (s *usedIDs) add(id protocol.ID) {
	switch number, isInteger := id.JSON().Int(); {
	case isInteger && s.counted:
		s.lowest, s.highest = min(s.lowest, number), max(s.highest, number)
	case isInteger:
		s.counted, s.lowest, s.highest = true, number, number
	case s.others == nil:
		s.others = map[protocol.ID]struct{}{id: {}}
	default:
		s.others[id] = struct{}{}
	}
}

func (s *usedIDs) has(id protocol.ID) bool {
	if number, isInteger := id.JSON().Int(); isInteger {
		return s.counted && s.lowest <= number && number <= s.highest
	}
	_, used := s.others[id]
	return used
}

func (m *matcher) noteRequest(call *Call) {
	if opening := call.Method == protocol.Initialize || call.Method == protocol.Discover; opening && !m.used.counted && m.used.others == nil {
		m.whole = true
	}
	m.used.add(call.ID)
}

// requestAnsweredBy finds the request that a response answers. It changes nothing.
func (c *Connection) requestAnsweredBy(frame *protocol.Frame, response *protocol.Message) (*pending, Match) {
	asker, id := frame.From.Other(), protocol.IDOf(response.ID)
	if request := c.open[requestKey{asker, id}]; request != nil {
		return request, ByID
	}
	if asker != protocol.Client || c.matcher.used.has(id) {
		return nil, ByID
	}
	own := c.exchanges[frame.Exchange]
	if own != nil && own.From != asker {
		own = nil
	}
	// A log line may have an id and an error too, or quote a message.
	if own == nil && (response.Version == nil || !isBare(response.Noise)) {
		return nil, ByID
	}
	if retyped := id.Retyped(); c.matcher.used.has(retyped) {
		return c.open[requestKey{asker, retyped}], ByRetypedID
	}
	if own != nil {
		return c.open[requestKey{asker, own.ID}], ByExchange
	}
	if !c.mayEliminate(frame, response) {
		return nil, ByID
	}
	// A legacy server that cannot read the probe says so before it reads anything else.
	if probe := c.openProbe(); probe != nil && !probe.answered && c.Ready == 0 && response.Error.Exists() {
		return probe, ByElimination
	}
	if candidates := c.candidatesFor(response); len(candidates) == 1 && !c.mayAnswerOneWay(response) {
		return c.open[requestKey{asker, candidates[0].ID}], ByElimination
	}
	return nil, ByID
}

// mayEliminate reports whether a response with no usable id must be the server's answer to something that is in the log.
// It is not where it repeats an earlier reply's id, is quoted in a log line, or came in an exchange that is no call's.
func (c *Connection) mayEliminate(frame *protocol.Frame, response *protocol.Message) bool {
	m, id := &c.matcher, protocol.IDOf(response.ID)
	return m.whole && (frame.Exchange == 0 || frame.Exchange == m.sharedStream) && response.Version != nil &&
		isBare(response.Noise) && !m.used.has(id) && !m.used.has(id.Retyped())
}

// mayAnswerOneWay reports whether a response could be the one that careless servers send for a notification.
func (c *Connection) mayAnswerOneWay(response *protocol.Message) bool {
	return c.matcher.oneWay > 0 && (response.Error.Exists() || !looksLikeResult(response.Result))
}

// candidatesFor returns the requests that a response could answer, in order. One that was given up counts, since its reply may be late.
func (c *Connection) candidatesFor(response *protocol.Message) (candidates []*Call) {
	if len(c.open) > maxCandidates {
		return nil
	}
	for _, request := range c.open {
		call := request.call
		_, listening := c.listens[call]
		// An acknowledged subscription awaits no reply, and nor does one that has ended or a probe that was ignored.
		passive := listening || !call.Status.Open() && (call.Method == protocol.Listen || call.Method == protocol.Discover)
		if call.From == protocol.Client && !request.answered && !passive && (response.Result == nil || response.Error.Exists() || fits(call.Method, response.Result)) {
			candidates = append(candidates, call)
		}
	}
	slices.SortFunc(candidates, func(a, b *Call) int { return cmp.Compare(a.Request, b.Request) })
	return candidates
}

type resultMember struct{ method, name string }

// resultMembers are the members by which a method's result is known.
var resultMembers = []resultMember{
	{protocol.Initialize, "protocolVersion"}, {protocol.Discover, "supportedVersions"},
	{protocol.ListTools, "tools"}, {protocol.ListPrompts, "prompts"}, {protocol.ListTasks, "tasks"},
	{protocol.ListResources, "resources"}, {protocol.ListTemplates, "resourceTemplates"},
	{protocol.CallTool, "content"}, {protocol.CallTool, "structuredContent"}, {protocol.CallTool, "task"}, {protocol.CallTool, "taskId"},
	{protocol.ReadResource, "contents"}, {protocol.GetPrompt, "messages"}, {protocol.Complete, "completion"},
	{protocol.CallTool, "inputRequests"}, {protocol.ReadResource, "inputRequests"}, {protocol.GetPrompt, "inputRequests"},
	{protocol.GetTask, "taskId"}, {protocol.CancelTask, "taskId"}, {protocol.TaskResult, "content"},
}

// looksLikeResult reports whether a value has a member by which some method's result is known.
func looksLikeResult(value protocol.JSON) bool {
	for name := range value.RawMembers() {
		if slices.ContainsFunc(resultMembers, func(member resultMember) bool { return name.Is(member.name) }) {
			return true
		}
	}
	return false
}

// fits reports whether a result has a member by which the method's is known or, if there is no such member, none of another method's.
func fits(method string, result protocol.JSON) bool {
	known := false
	for _, member := range resultMembers {
		if member.method == method && result.Get(member.name) != nil {
			return true
		}
		known = known || member.method == method
	}
	return !known && result.IsObject() && !looksLikeResult(result)
}

// Unplaced is something that the server seems to have meant as a reply, but that settled no call.
type Unplaced struct {
	Seq protocol.Seq
	// Text says what is wrong with it, and quotes it. It is untrusted.
	Text string
	// Failure is set for an error that may answer a notification as well as a request.
	Failure *protocol.Error
}

// UnplacedSince returns the latest such thing after a frame, if there is any.
func (c *Connection) UnplacedSince(seq protocol.Seq) (Unplaced, bool) {
	return c.matcher.unplaced, c.matcher.unplaced.Seq > seq
}

// noteUnmatched keeps a server's response that matched no request, for as long as it may turn out to be one's reply.
func (u *Update) noteUnmatched() {
	conn, m, response := u.Conn, &u.Conn.matcher, &u.Message
	meant := response.Version != nil || conn.OpenCall(protocol.Client, protocol.IDOf(response.ID).Retyped()) != nil
	if u.Frame.From != protocol.Server || !meant {
		return
	}
	reply := u.unplacedResponse()
	if conn.mayEliminate(&u.Frame, response) {
		candidates, oneWay := conn.candidatesFor(response), conn.mayAnswerOneWay(response)
		u.Ambiguous = oneWay || len(candidates) > 0
		if oneWay {
			m.oneWay--
			reply.Failure = response.Failure()
		} else if len(candidates) > 0 && len(m.ambiguous) < maxAmbiguous {
			m.ambiguous = append(m.ambiguous, ambiguousReply{reply, candidates})
		}
	}
	m.unplaced = reply
}

func (u *Update) unplacedResponse() Unplaced {
	what, content := "a reply with no id", []byte(u.Message.Raw)
	if u.Message.ID.Exists() {
		what = "a reply whose id, " + quote(u.Message.ID, 0) + ", is not that of an open request"
	}
	if failure := u.Message.Failure(); failure != nil {
		content = []byte(failure.Error())
	}
	return Unplaced{Seq: u.Frame.Seq, Text: what + ": " + quote(content, 0)}
}

// noteMatched takes a reply as proof that the server has dealt with what was sent before its request.
func (u *Update) noteMatched(call *Call) {
	m := &u.Conn.matcher
	if call.From == protocol.Client && call.Request > m.lastOneWay {
		m.oneWay = 0
	}
	if u.Match == ByElimination && len(u.Conn.open) > 1 && call.Method == protocol.Discover {
		m.unplaced = u.unplacedResponse() // The server may have ignored the probe, and meant this for initialize.
	}
}

// eliminate fails the calls that must have had the ambiguous replies, now that no more of them are left than there are such replies.
func (u *Update) eliminate() {
	conn, m := u.Conn, &u.Conn.matcher
	for i := 0; i < len(m.ambiguous); i++ {
		reply := &m.ambiguous[i]
		reply.candidates = slices.DeleteFunc(reply.candidates, func(call *Call) bool {
			request := conn.open[requestKey{call.From, call.ID}]
			return request == nil || request.call != call || request.answered
		})
		var rivals []Unplaced
		for _, other := range m.ambiguous[:i+1] {
			if isSubsequence(other.candidates, reply.candidates) {
				rivals = append(rivals, other.Unplaced)
			}
		}
		if len(rivals) < len(reply.candidates) {
			continue
		}
		for n, call := range reply.candidates {
			u.untrack(conn.open[requestKey{call.From, call.ID}])
			u.giveUp(call, Failed, "the server answered "+call.Method+" with "+rivals[n].Text)
		}
		if m.unplaced.Seq == reply.Seq {
			m.unplaced = Unplaced{}
		}
		m.ambiguous, i = slices.Delete(m.ambiguous, i, i+1), -1
	}
}

func isSubsequence(part, whole []*Call) bool {
	for _, call := range whole {
		if len(part) > 0 && part[0] == call {
			part = part[1:]
		}
	}
	return len(part) == 0
}
