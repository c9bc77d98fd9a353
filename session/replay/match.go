package replay

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// requestForm is the form of a request, apart from what it asks for.
type requestForm struct {
	modern, asTask, hasState bool
	// answered is a digest of the names of the questions that it answers.
	answered uint64
}

// requestKey is the same for requests that are alike, whatever their _meta and the order of their members.
type requestKey struct {
	method string
	requestForm
	params uint64
}

func keyOf(method string, params protocol.JSON, modern bool) requestKey {
	key := requestKey{method: method}
	if method == protocol.Initialize || method == protocol.Discover || method == protocol.SetLogLevel {
		return key
	}
	key.modern = modern
	for name, value := range params.RawMembers() {
		switch text := string(name.TextBytes()); {
		case text == "task":
			key.asTask = value.Exists()
		case text == "requestState":
			key.hasState = value.Exists()
		case text == "inputResponses":
			for question := range value.RawMembers() {
				key.answered += digest(question, 0)
			}
		case isSignificant(text, value):
			key.params += mix(digest(name, 0), digest(value, 0))
		}
	}
	return key
}

// isSignificant reports whether a member of a request's params says what is asked for.
func isSignificant(name string, value protocol.JSON) bool {
	switch name {
	case "_meta", "task", "requestState", "inputResponses":
		return false
	case "arguments":
		return value.Exists() && string(value.Compact()) != "{}"
	}
	return value.Exists()
}

// significantParams returns the members of params that matter.
func significantParams(params protocol.JSON) protocol.JSON {
	var members []protocol.Member
	for name, value := range params.Members() {
		if isSignificant(name, value) {
			members = append(members, protocol.M(name, value))
		}
	}
	return protocol.Object(members...)
}

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

// digest hashes a value by its meaning: not by the order of members, or the spelling of strings and numbers.
func digest(value protocol.JSON, depth int) uint64 {
	const deepest = 64
	sum := uint64(value.Kind())
	switch whole, isWhole := value.Int(); {
	case isWhole:
		return mix(sum, uint64(whole))
	case value.IsString():
		return maphash.Bytes(seed, value.TextBytes())
	case value.Kind() == protocol.NumberKind && strings.ContainsAny(string(value), ".eE"):
		number, _ := value.Float()
		return mix(sum+1, math.Float64bits(number))
	case depth == deepest || !value.IsObject() && !value.IsArray():
		return mix(sum, maphash.Bytes(seed, value.Compact()))
	}
	for name, member := range value.RawMembers() {
		sum += mix(digest(name, depth), digest(member, depth+1))
	}
	for _, item := range value.Items() {
		sum = mix(sum, digest(item, depth+1))
	}
	return sum
}

func (s *recordedServer) params(t *recordedCall) protocol.JSON {
	request, _ := s.session.LoadRequest(t.call) // A file that has gone fails the reply, with the cause.
	return request.Params
}

// find returns the group that matches a request. A masked value in the recording matches any value.
func (s *recordedServer) find(method string, params protocol.JSON, modern bool) *callGroup {
	key := keyOf(method, params, modern)
	if found := s.groups[key]; found != nil {
		return found
	}
	for _, masked := range s.masked[method] {
		if masked.form == key.requestForm && alike(significantParams(s.params(masked.calls[0])), significantParams(params)) {
			return masked
		}
	}
	return nil
}

// callsAt returns the calls of a group that fit the server's state after so many tool calls.
// All recorded tool calls fit, since they are what changes the state.
func (s *callGroup) callsAt(epoch int) []*recordedCall {
	if s.calls[0].call.Method == protocol.CallTool {
		return s.calls
	}
	firstAfter := func(epoch int) int {
		return sort.Search(len(s.calls), func(i int) bool { return s.calls[i].epoch > epoch })
	}
	latest := s.calls[max(firstAfter(epoch), 1)-1].epoch
	calls := s.calls[firstAfter(latest-1):firstAfter(latest)]
	if _, lists := protocol.ListKindOf(calls[0].call.Method); lists {
		return calls[len(calls)-1:] // A list may grow while its server starts, so the last one counts.
	}
	return calls
}

// fit says how well an answer agrees with a recorded one.
type fit int

const (
	otherAction fit = iota
	sameAction
	sameAnswer
)

func fitOf(recorded, given protocol.JSON) fit {
	switch {
	case recorded.Exists() != given.Exists() || recorded.Get("action").Text() != given.Get("action").Text():
		return otherAction
	case alike(recorded.Without("_meta"), given.Without("_meta")):
		return sameAnswer
	}
	return sameAction
}

// best returns the call that scores highest. Ties go to the first, counting from an index.
func best(calls []*recordedCall, from int, score func(*recordedCall) fit) (chosen *recordedCall, top fit) {
	const mostTried = 64
	for i := range min(len(calls), mostTried) {
		t := calls[(from+i)%len(calls)]
		if got := score(t); chosen == nil || got > top {
			chosen, top = t, got
		}
		if top == sameAnswer {
			break
		}
	}
	return chosen, top
}

func describeAnswer(answer protocol.JSON) string {
	if !answer.Exists() {
		return "a refusal"
	}
	return cmp.Or(string(answer.Get("action")), "a reply")
}

func notRecorded(code int64, format string, args ...any) *protocol.Error {
	return &protocol.Error{Code: code, Message: "Not in the recording: " + fmt.Sprintf(format, args...)}
}

func otherAnswer(recorded, given protocol.JSON) *protocol.Error {
	return notRecorded(protocol.CodeInvalidParams, "what the server does when its question gets %s. The recorded answer was %s.", describeAnswer(given), describeAnswer(recorded))
}

// explainMissing says what the recording has in place of a request.
func (s *recordedServer) explainMissing(method string, params protocol.JSON) *protocol.Error {
	const mostListed, longest = 8, 200
	groups := s.byMethod[method]
	if len(groups) == 0 {
		return notRecorded(protocol.CodeMethodNotFound, "%s. It has %s.", method, strings.Join(slices.Sorted(maps.Keys(s.byMethod)), ", "))
	}
	name := protocol.Subject(method, params).Text()
	known := slices.ContainsFunc(groups, func(other *callGroup) bool { return other.calls[0].call.Name == name })
	var have []string
	for _, other := range groups {
		text := other.calls[0].call.Name
		if known && (text != name || other.calls[0].call.Parent != nil) {
			continue
		} else if known {
			text = describeParams(s.params(other.calls[0]), longest) + map[bool]string{true: " as a task"}[other.form.asTask]
		}
		if len(have) == mostListed {
			have = append(have, "more")
			break
		}
		if !slices.Contains(have, text) {
			have = append(have, text)
		}
	}
	asked := strings.TrimSpace(method + " " + name)
	if known {
		how := map[bool]string{true: " as a task"}[params.Get("task").Exists()]
		return notRecorded(protocol.CodeInvalidParams, "%s with %s%s. It has that with %s.", asked, describeParams(params, longest), how, strings.Join(have, "; "))
	}
	return notRecorded(protocol.CodeInvalidParams, "%s. It has %s of %s.", asked, method, strings.Join(have, ", "))
}

// describeParams returns the start of what a request asks with, besides its name.
func describeParams(params protocol.JSON, longest int) string {
	shown := significantParams(params)
	if shown.Get("name") != nil {
		shown = protocol.Object().Merge(shown.Get("arguments"))
	}
	return text.Clip(shown.Compact(), longest)
}

// alike reports whether two values are the same, but for what is masked in either.
func alike(recorded, given protocol.JSON) bool {
	return !slices.ContainsFunc(diff.Compare(recorded, given), func(change diff.Change) bool { return !differsByMask(change) })
}

// differsByMask reports whether a change is only between a placeholder and what it may stand for.
func differsByMask(change diff.Change) bool {
	return change.Kind == diff.Changed && !change.After.IsObject() && !change.After.IsArray() &&
		fillsIn(change.Before.Display(), change.After.Display())
}

// fillsIn reports whether the given text is the masked text with a word in the place of each placeholder. A placeholder alone stands for any text.
func fillsIn(masked, given string) bool {
	var pieces text.Pattern
	done := 0
	for place := range secrets.Places([]byte(masked)) {
		pieces, done = append(pieces, masked[done:place.Start]), place.End
	}
	pieces = append(pieces, masked[done:])
	alone := len(pieces) == 2 && pieces[0]+pieces[1] == ""
	return pieces.Matches(given) && (alone || len(strings.Fields(masked)) == len(strings.Fields(given)))
}
