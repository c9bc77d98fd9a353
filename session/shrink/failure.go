package shrink

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
)

// Kind is a way to fail.
type Kind string

// The kinds. A Result is a call that succeeded with what the user holds to be wrong.
const (
	Crash   Kind = "crash"
	Timeout Kind = "timeout"
	Finding Kind = "finding"
	Error   Kind = "error"
	Result  Kind = "result"
)

// Failure is what an attempt must bring about again.
type Failure struct {
	Kind Kind
	// call is the one that failed. A crash or a finding may have none.
	call *session.Call
	// last is the frame by which it had happened.
	last protocol.Seq
	rule *session.Rule
	// how is the exit or the error's code, which must recur exactly. said is the error's text, and logged the line that names it on stderr.
	how, said, logged string
	// linger is how long after the latest call's end a crash came.
	linger time.Duration
}

// String says what the failure is. It is untrusted, and not masked.
func (f *Failure) String() string {
	const longest = 200
	where := "the session"
	if f.call != nil {
		where = strings.TrimSpace(f.call.Method+" "+f.call.Name) + " #" + f.call.ID.JSON().Display()
	}
	details := slices.DeleteFunc([]string{f.how, f.said, f.logged}, func(detail string) bool { return detail == "" })
	if f.rule != nil {
		details = []string{f.rule.ID}
	}
	return strings.TrimSuffix(fmt.Sprintf("the %s of %s: %s", f.Kind, where, text.Clip(strings.Join(details, "; "), longest)), ": ")
}

// Rules returns the id of the rule that was broken, if that is the failure.
func (f *Failure) Rules() []string {
	if f.rule == nil {
		return nil
	}
	return []string{f.rule.ID}
}

// Choose picks a failure of a folded session: that of a call, or the first finding of a rule. Given neither, it takes
// the first call with a note, or else the first crash, timeout or broken MUST, in that order, or else the last error.
func Choose(recorded *session.Session, call *session.Call, rule string) (*Failure, error) {
	var f *Failure
	recorded.Read(func(state *session.State) { f = choose(state, call, rule) })
	switch {
	case f == nil && rule != "":
		return nil, fmt.Errorf("the recording has no finding of %s against the server there; 'mcploupe check' lists those that it has", rule)
	case f == nil:
		return nil, errors.New("the recording has no crash, timeout, error or broken MUST; name a call whose result is wrong with --call")
	case f.Kind == Crash:
		f.logged = crashLine(recorded, f.last)
	case f.Kind == Error:
		var err error
		f.how, f.said, f.logged, err = errorOf(recorded, f.call)
		return f, err
	}
	return f, nil
}

func choose(state *session.State, chosen *session.Call, rule string) *Failure {
	if rule != "" {
		return firstFinding(state, chosen, func(found *session.Finding) bool { return found.Rule.ID == rule })
	}
	for _, seq := range slices.Sorted(maps.Keys(state.Notes)) {
		if call := state.Entry(seq).Call; chosen == nil && call != nil && call.Root().From == protocol.Client {
			chosen = call.Root()
		}
	}
	var timedOut, failed *Failure
	for call := range state.Calls.All() {
		if call.From != protocol.Client || call.Parent != nil || chosen != nil && call != chosen || !call.Status.Failure() {
			continue
		}
		switch ending := steps.NewRecorded(state, call).Ending; {
		case ending == steps.Timeout:
			timedOut = cmp.Or(timedOut, ofCall(state, Timeout, call))
		case ending == steps.Error && call.Outcome != 0:
			failed = ofCall(state, Error, call)
		}
	}
	must := firstFinding(state, chosen, func(found *session.Finding) bool { return found.Severity == session.Must })
	if chosen != nil {
		return cmp.Or(firstCrash(state, chosen), timedOut, failed, must, ofCall(state, Result, chosen))
	}
	return cmp.Or(firstCrash(state, nil), timedOut, must, failed)
}

func ofCall(state *session.State, kind Kind, call *session.Call) *Failure {
	f := &Failure{Kind: kind, call: call, last: call.Outcome}
	if f.last == 0 {
		f.last = state.CallSpan(call).To
	}
	return f
}

func crashed(conn *session.Connection) bool {
	return conn.Ready != 0 && conn.Exit != nil && !conn.Exit.Asked
}

func firstCrash(state *session.State, chosen *session.Call) *Failure {
	for _, conn := range state.Connections {
		if !crashed(conn) {
			continue
		}
		f := &Failure{Kind: Crash, last: conn.Closed, how: conn.Exit.Summary()}
		for _, call := range conn.InFlight {
			if call = call.Root(); call.From == protocol.Client && call.Method != protocol.Listen && (chosen == nil || call == chosen) {
				f.call = call
			}
		}
		if before := state.CallsBefore(conn.Closed); f.call == nil && before > 0 {
			f.linger = time.Duration(state.Entry(conn.Closed).At - state.Calls.At(before-1).Started)
		}
		if chosen == nil || f.call != nil {
			return f
		}
	}
	return nil
}

func firstFinding(state *session.State, chosen *session.Call, wanted func(*session.Finding) bool) (first *Failure) {
	for _, group := range state.Findings {
		for _, found := range group.Findings {
			call := callOf(state, found)
			if found.Side == protocol.Server && wanted(found) && (chosen == nil || call == chosen) && (first == nil || found.Seq < first.last) {
				first = &Failure{Kind: Finding, call: call, last: found.Seq, rule: found.Rule}
			}
		}
	}
	return first
}

func callOf(state *session.State, found *session.Finding) *session.Call {
	if call := state.Entry(found.Seq).Call; call != nil {
		return call.Root()
	}
	return nil
}

// crashLine returns the line that names the last error of the connection which a frame ended.
func crashLine(from *session.Session, closed protocol.Seq) string {
	var span session.Span
	from.Read(func(state *session.State) {
		conn := state.Connection(state.Entry(closed).Conn)
		span = state.ConnectionSpan(conn)
		// An error that an earlier call logged is not this one.
		if before := state.CallsBefore(closed); before > 0 {
			span.From = max(span.From, state.Calls.At(before-1).Root().Request)
		}
		for _, call := range conn.InFlight {
			if call.Method != protocol.Listen {
				span.From = min(span.From, call.Request)
			}
		}
	})
	return errorLine(from, span)
}

func errorLine(from *session.Session, span session.Span) (named string) {
	lead := false
	for _, line := range from.LoadCauses(span, nil).Lines {
		if line.Lead || line.Error && !lead {
			named, lead = line.Text, line.Lead
		}
	}
	return named
}

// errorOf returns the code and the text of a call's error, and the error that the server logged meanwhile.
func errorOf(from *session.Session, call *session.Call) (code, said, logged string, err error) {
	outcome, err := from.Load(call)
	if failure := outcome.Failure(); failure != nil {
		code, said = fmt.Sprint("code ", failure.Code), failure.Message
	}
	for _, block := range outcome.Result.Get("content").Items() {
		said = strings.TrimSpace(said + " " + block.Get("text").Text())
	}
	var span session.Span
	from.Read(func(state *session.State) { span = state.CallSpan(call) })
	return code, said, errorLine(from, span), err
}

// recurred reports whether an attempt that has ended failed in the same way. quoted are words that may differ in a message.
func (f *Failure) recurred(live *session.Session, results []replay.Result, quoted map[string]bool) bool {
	sameCall := func(call *session.Call) bool {
		return f.call == nil || call != nil && call.Method == f.call.Method && call.Name == f.call.Name
	}
	var found *Failure
	switch f.Kind {
	case Crash:
		live.Read(func(state *session.State) {
			if conn := state.Current(); crashed(conn) {
				found = &Failure{last: conn.Closed, how: conn.Exit.Summary()}
			}
		})
		// A recording made through a tap or by a host may lack the exit code, or stderr.
		return found != nil && (found.how == f.how || f.how == protocol.Exit{}.Summary()) && (f.logged == "" || alike(f.logged, crashLine(live, found.last), quoted))
	case Finding:
		live.Read(func(state *session.State) {
			found = firstFinding(state, nil, func(finding *session.Finding) bool { return finding.Rule == f.rule && sameCall(callOf(state, finding)) })
		})
		return found != nil
	}
	return slices.ContainsFunc(results, func(result replay.Result) bool {
		switch {
		case result.Step.Source != f.call:
			return false
		case f.Kind == Result:
			return result.Verdict == replay.Same
		case f.Kind == Timeout:
			return result.Ending == steps.Timeout
		case result.Ending != steps.Error || result.Live == nil:
			return false
		}
		code, said, logged, err := errorOf(live, result.Live)
		return err == nil && code == f.how && alike(f.said, said, quoted) && (f.logged == "" || alike(f.logged, logged, quoted))
	})
}

// alike reports whether two messages have the same words, but for ids, counts, times and quoted arguments.
func alike(a, b string, quoted map[string]bool) bool {
	telling := func(message string) []string {
		return slices.DeleteFunc(wordsOf(message), func(word string) bool {
			isStatus := len(word) == 3 && word >= "400" && word <= "599"
			return quoted[word] || !isStatus && strings.ContainsFunc(word, unicode.IsDigit)
		})
	}
	return slices.Equal(telling(a), telling(b))
}

// wordsOf returns a text's runs of letters and digits. An id such as a UUID is one word.
func wordsOf(message string) (words []string) {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return isBreak(r) && r != '-' && r != '_' }) {
		if carry.Distinctive(word) {
			words = append(words, word)
		} else {
			words = append(words, strings.FieldsFunc(word, isBreak)...)
		}
	}
	return words
}

// addWords adds the words of the values in some arguments.
func addWords(words map[string]bool, arguments protocol.JSON) {
	for leaf := range diff.Leaves(arguments) {
		for _, word := range wordsOf(leaf.Value.Display()) {
			words[word] = true
		}
	}
}
