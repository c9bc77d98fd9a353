package filter

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hbollon/go-edlib"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
)

// field is a kind of term. It has either match, and is written name:value, or compare.
type field struct {
	name, example string
	// matches says what a term selects, in Markdown for the manual.
	matches string
	// choices lists the values of a field that has only so many.
	choices []string
	match   func(value string) test
	compare func(relation, value string) test
}

func fields() []field {
	return []field{
		{name: "method", example: "method:tools/call", matches: "a method or whole segments of one, with its replies", match: methodIs},
		{name: "tool", example: "tool:search", matches: "every frame of that tool's calls", match: nameIs(protocol.CallTool)},
		{name: "prompt", example: "prompt:review", matches: "the same for a prompt", match: nameIs(protocol.GetPrompt)},
		{name: "uri", example: "uri:file:*", matches: "the same for a resource", match: nameIs(protocol.ReadResource, protocol.Subscribe, protocol.Unsubscribe)},
		{name: "id", example: "id:7", matches: "the call with that id", match: idIs},
		{name: "task", example: "task:9f2c", matches: "a task whose id starts so", match: taskIs},
		{name: "rule", example: "rule:*", matches: "frames with a finding of that rule", match: ruleIs},
		{name: "from", example: "from:server", matches: "the sender", choices: []string{"client", "server"}, match: fromIs},
		{name: "status", example: "status:failed", matches: "how the call stands", choices: statusNames(), match: statusIs},
		{name: "is", example: "is:stderr", matches: "a kind of frame", match: kindIs, choices: []string{
			"request", "reply", "notification", "log", "stderr", "stray", "event", "http", "batch",
			"question", "task", "finding", "failed", "note",
		}},
		{name: "level", example: "level:warning", matches: "logs of that level and above", choices: levelNames(), compare: levelIs},
		{name: "took", example: "took>500ms", matches: "calls by duration, running ones too", compare: tookIs},
		{name: "size", example: "size>10kB", matches: "frames by size, from `B` to `GiB`", compare: sizeIs},
	}
}

func (p *parser) term() (test, error) {
	start, rest := p.at, p.rest()
	name := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))]
	after := rest[len(name):]
	relation := after[:len(after)-len(strings.TrimLeft(after, ":<>="))]
	all := fields()
	if index := slices.IndexFunc(all, func(f field) bool { return strings.EqualFold(f.name, name) }); index >= 0 && relation != "" {
		p.at += len(name) + len(relation)
		return p.fieldTerm(all[index], relation)
	}
	typed, _, err := p.value()
	if err != nil {
		return nil, err
	}
	if typed == "" {
		return nil, p.fail(start, "these quotes are empty", "put the text to find between them")
	}
	if name != "" && relation != "" && relation[0] != '=' && !strings.HasPrefix(after, "://") {
		var names []string
		for _, f := range all {
			names = append(names, f.name)
		}
		return nil, p.fail(start, "there is no field "+name, suggest(name, names)+", or put the text in quotes")
	}
	return p.textTerm(typed), nil
}

func (p *parser) textTerm(typed string) test {
	index := slices.Index(p.filter.texts, typed)
	if index < 0 {
		index, p.filter.texts = len(p.filter.texts), append(p.filter.texts, typed)
	}
	return func(s *subject) bool {
		return slices.ContainsFunc(s.frames, func(seq protocol.Seq) bool { return s.holds(index, seq) })
	}
}

func (p *parser) fieldTerm(f field, written string) (test, error) {
	start, like := p.at, "write it as in "+f.example
	relation := cmp.Or(strings.TrimPrefix(written, ":"), ":")
	allowed := []string{":", "="}
	if f.compare != nil {
		allowed = []string{">", ">=", "<", "<=", "="}
	}
	if !slices.Contains(allowed, relation) && (f.choices == nil || relation != ":") {
		return nil, p.fail(start-len(written), f.name+" does not take "+written, like)
	}
	typed, quoted, err := p.value()
	if err != nil {
		return nil, err
	}
	values := []string{typed}
	if !quoted && f.compare == nil {
		values = strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || r == '|' })
	}
	if typed == "" || len(values) == 0 {
		return nil, p.fail(start, f.name+written+" needs a value", like)
	}
	var tests []test
	for _, value := range values {
		var next test
		value = strings.ToLower(value)
		if f.choices != nil {
			value = cmp.Or(synonym(value), value)
			if !slices.Contains(f.choices, value) {
				return nil, p.fail(start, f.name+" cannot be "+value, suggest(value, f.choices))
			}
		}
		if f.match != nil {
			next = f.match(value)
		} else {
			next = f.compare(relation, value)
		}
		if next == nil {
			return nil, p.fail(start, typed+" is not an amount that "+f.name+" takes", like)
		}
		if limit, ok := parseDuration(value); ok && f.name == "took" && strings.HasPrefix(relation, ">") {
			p.filter.slow = append(p.filter.slow, limit)
		}
		tests = append(tests, next)
	}
	return anyOf(tests), nil
}

func synonym(value string) string {
	switch value {
	case "warn":
		return "warning"
	case "response":
		return "reply"
	case "stdout":
		return "stray"
	case "canceled":
		return "cancelled"
	case "success":
		return "ok"
	}
	return ""
}

func methodIs(pattern string) test {
	if !strings.Contains(pattern, "*") {
		// Whole segments, so that tools finds tools/call but tools/list does not find tools/list_changed.
		pattern = "*/" + strings.Trim(pattern, "/") + "/*"
	} else {
		pattern = "/" + pattern + "/"
	}
	matches := wildcard(pattern)
	return func(s *subject) bool {
		return s.entry.Kind != session.EventEntry && s.entry.Method() != "" && matches("/"+s.entry.Method()+"/")
	}
}

func nameIs(methods ...string) func(string) test {
	return func(pattern string) test {
		matches := wildcard(pattern)
		return ofCall(func(call *session.Call) bool {
			root := call.Root()
			return slices.Contains(methods, root.Method) && matches(root.Name)
		})
	}
}

func idIs(pattern string) test {
	matches := wildcard(strings.TrimPrefix(pattern, "#"))
	return ofCall(func(call *session.Call) bool { return matches(strings.Trim(string(call.ID), `"`)) })
}

func taskIs(start string) test {
	matches := wildcard(start + "*")
	return ofCall(func(call *session.Call) bool {
		task := cmp.Or(call.Task(), call.Root().Task())
		return task != nil && matches(task.ID)
	})
}

func ruleIs(pattern string) test {
	matches := wildcard(pattern)
	return func(s *subject) bool {
		return slices.ContainsFunc(s.frames, func(seq protocol.Seq) bool {
			return s.state.Entry(seq).Severity != 0 &&
				slices.ContainsFunc(s.state.FindingsAt(seq), func(f *session.Finding) bool { return matches(f.Rule.ID) })
		})
	}
}

func fromIs(side string) test {
	return func(s *subject) bool { return s.entry.From.String() == side }
}

func statusNames() []string {
	names := []string{"failed", "open"}
	for status := session.Pending; status <= session.Lost; status++ {
		names = append(names, status.String())
	}
	return names
}

func statusIs(name string) test {
	return func(s *subject) bool {
		call := s.entry.Call
		switch {
		case call == nil:
			return name == "failed" && s.entry.Failed || name == "error" && s.entry.Kind == session.ErrorEntry
		case name == "failed":
			return call.Status.Failure()
		case name == "open":
			return call.Status.Open()
		}
		return call.Status.String() == name || name == "error" && call.Status == session.ToolFailed
	}
}

func kindIs(name string) test {
	kind := func(kinds ...session.EntryKind) test {
		return anyFrame(func(e *session.Entry) bool { return slices.Contains(kinds, e.Kind) })
	}
	switch name {
	case "request":
		return kind(session.RequestEntry)
	case "reply":
		return kind(session.ResultEntry, session.ErrorEntry)
	case "notification":
		return kind(session.NotificationEntry)
	case "stderr":
		return kind(session.StderrEntry)
	case "stray":
		return kind(session.StrayEntry)
	case "event":
		return kind(session.EventEntry)
	case "batch":
		return kind(session.BatchEntry)
	case "log":
		return anyFrame(func(e *session.Entry) bool { return e.Method() == protocol.LogMessage })
	case "http":
		return anyFrame(IsHTTP)
	case "question":
		return ofCall(func(call *session.Call) bool { return len(call.Questions()) > 0 })
	case "task":
		return taskIs("")
	case "finding":
		return func(s *subject) bool {
			whole := len(s.frames) > 1 && s.entry.Call != nil && s.entry.Call.Severity != 0
			return whole || s.entry.Severity != 0
		}
	case "failed":
		return statusIs(name)
	}
	return func(s *subject) bool {
		return slices.ContainsFunc(s.frames, func(seq protocol.Seq) bool { return s.state.Notes[seq] != "" })
	}
}

func levelNames() (names []string) {
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		names = append(names, level.String())
	}
	return names
}

func levelIs(relation, name string) test {
	level := protocol.ParseLevel(name)
	return func(s *subject) bool { return s.entry.Level != 0 && related(s.entry.Level, relation, level) }
}

func parseDuration(amount string) (limit time.Duration, ok bool) {
	limit, err := time.ParseDuration(amount)
	if err != nil {
		// A bare number is seconds, as for --timeout.
		limit, err = time.ParseDuration(amount + "s")
	}
	return limit, err == nil && limit >= 0
}

// running reports whether a call's time is growing. A subscription is meant to stay open, and is never slow.
func running(call *session.Call) bool { return call.Status.Open() && call.Method != protocol.Listen }

func tookIs(relation, amount string) test {
	limit, ok := parseDuration(amount)
	if !ok {
		return nil
	}
	return func(s *subject) bool {
		switch call := s.entry.Call; {
		case call == nil:
			return false
		case running(call):
			// Of a call that goes on, only a lower bound is known.
			return strings.HasPrefix(relation, ">") && related(s.age(call), relation, limit)
		default:
			return call.Ended != 0 && related(time.Duration(call.Ended-call.Started), relation, limit)
		}
	}
}

func sizeIs(relation, amount string) test {
	digits := strings.TrimRight(amount, "kmgib")
	unit := map[string]float64{
		"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
	}[strings.TrimSuffix(amount[len(digits):], "b")]
	count, err := strconv.ParseFloat(digits, 64)
	if err != nil || unit == 0 || count < 0 || math.IsNaN(count) {
		return nil
	}
	limit := math.Round(count * unit)
	return func(s *subject) bool {
		var largest uint32
		for _, seq := range s.frames {
			largest = max(largest, s.state.Entry(seq).Size)
		}
		return related(float64(largest), relation, limit)
	}
}

// related applies a comparison. A colon sets a floor.
func related[T cmp.Ordered](value T, relation string, limit T) bool {
	switch relation {
	case ">":
		return value > limit
	case "<":
		return value < limit
	case "<=":
		return value <= limit
	case "=":
		return value == limit
	}
	return value >= limit
}

// wildcard matches whole text, in any letter case, with a lower-case pattern in which * stands for anything.
func wildcard(pattern string) func(string) bool {
	pieces := text.Wildcard(pattern)
	return func(name string) bool { return pieces.Matches(strings.ToLower(name)) }
}

// suggest names the choice that a word looks like a slip for, or else all of them.
func suggest(word string, choices []string) string {
	word = strings.ToLower(word)
	edits := func(choice string) int { return edlib.OSADamerauLevenshteinDistance(word, choice) }
	best := slices.MinFunc(choices, func(a, b string) int { return edits(a) - edits(b) })
	if index := slices.IndexFunc(choices, func(choice string) bool { return strings.HasPrefix(choice, word) }); index >= 0 {
		return "try " + choices[index]
	} else if edits(best) <= min(len(best)/2, 2) {
		return "try " + best
	}
	return "use one of " + strings.Join(choices, ", ")
}
