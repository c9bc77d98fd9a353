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
)

// shape is how a request is put, apart from what it asks for.
type shape struct {
	modern, asTask, hasState bool
	// answered is a digest of the names of the questions that it answers.
	answered uint64
}

// sceneKey is the same for requests that are alike, whatever their _meta and the order of their members.
type sceneKey struct {
	method string
	shape
	params uint64
}

func keyOf(method string, params protocol.JSON, modern bool) sceneKey {
	key := sceneKey{method: method}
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
		case matters(text, value):
			key.params += mix(digest(name, 0), digest(value, 0))
		}
	}
	return key
}

// matters reports whether a member of a request's params says what is asked for.
func matters(name string, value protocol.JSON) bool {
	switch name {
	case "_meta", "task", "requestState", "inputResponses":
		return false
	case "arguments":
		return value.Exists() && string(value.Compact()) != "{}"
	}
	return value.Exists()
}

// essence returns the members of params that matter.
func essence(params protocol.JSON) protocol.JSON {
	var members []protocol.Member
	for name, value := range params.Members() {
		if matters(name, value) {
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

func (s *script) params(t *take) protocol.JSON {
	request, _ := s.session.LoadRequest(t.call) // A file that has gone fails the reply, with the cause.
	return request.Params
}

// find returns the scene of a request, in which a masked value stands for any.
func (s *script) find(method string, params protocol.JSON, modern bool) *scene {
	key := keyOf(method, params, modern)
	if found := s.scenes[key]; found != nil {
		return found
	}
	for _, masked := range s.masked[method] {
		if masked.shape == key.shape && alike(essence(s.params(masked.takes[0])), essence(params)) {
			return masked
		}
	}
	return nil
}

// current returns the takes of a scene that fit the server's state after so many tool calls.
// A tool call is itself what changes that state, so of those all do.
func (s *scene) current(epoch int) []*take {
	if s.takes[0].call.Method == protocol.CallTool {
		return s.takes
	}
	firstAfter := func(epoch int) int {
		return sort.Search(len(s.takes), func(i int) bool { return s.takes[i].epoch > epoch })
	}
	latest := s.takes[max(firstAfter(epoch), 1)-1].epoch
	takes := s.takes[firstAfter(latest-1):firstAfter(latest)]
	if _, lists := protocol.ListKindOf(takes[0].call.Method); lists {
		return takes[len(takes)-1:] // A list settles as its server starts.
	}
	return takes
}

// fit says how well an answer agrees with a recorded one.
type fit int

const (
	otherVerdict fit = iota
	sameVerdict
	sameAnswer
)

func fitOf(recorded, given protocol.JSON) fit {
	switch {
	case recorded.Exists() != given.Exists() || recorded.Get("action").Text() != given.Get("action").Text():
		return otherVerdict
	case alike(recorded.Without("_meta"), given.Without("_meta")):
		return sameAnswer
	}
	return sameVerdict
}

// best returns the take that scores highest, and of equals the first from an index on.
func best(takes []*take, from int, score func(*take) fit) (chosen *take, top fit) {
	const mostTried = 64
	for i := range min(len(takes), mostTried) {
		t := takes[(from+i)%len(takes)]
		if got := score(t); chosen == nil || got > top {
			chosen, top = t, got
		}
		if top == sameAnswer {
			break
		}
	}
	return chosen, top
}

func verdictOf(answer protocol.JSON) string {
	if !answer.Exists() {
		return "a refusal"
	}
	return cmp.Or(string(answer.Get("action")), "a reply")
}

func notRecorded(code int64, format string, args ...any) *protocol.Error {
	return &protocol.Error{Code: code, Message: "Not in the recording: " + fmt.Sprintf(format, args...)}
}

func otherAnswer(recorded, given protocol.JSON) *protocol.Error {
	return notRecorded(protocol.CodeInvalidParams, "what the server does when its question gets %s. The recorded answer was %s.", verdictOf(given), verdictOf(recorded))
}

// explainMissing says what the recording has in place of a request.
func (s *script) explainMissing(method string, params protocol.JSON) *protocol.Error {
	const mostListed, longest = 8, 200
	scenes := s.byMethod[method]
	if len(scenes) == 0 {
		return notRecorded(protocol.CodeMethodNotFound, "%s. It has %s.", method, strings.Join(slices.Sorted(maps.Keys(s.byMethod)), ", "))
	}
	name := protocol.Subject(method, params).Text()
	known := slices.ContainsFunc(scenes, func(other *scene) bool { return other.takes[0].call.Name == name })
	var have []string
	for _, other := range scenes {
		text := other.takes[0].call.Name
		if known && (text != name || other.takes[0].call.Parent != nil) {
			continue
		} else if known {
			text = describeParams(s.params(other.takes[0]), longest) + map[bool]string{true: " as a task"}[other.shape.asTask]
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
	shown := essence(params)
	if shown.Get("name") != nil {
		shown = protocol.Object().Merge(shown.Get("arguments"))
	}
	return text.Clip(shown.Compact(), longest)
}
