package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
	"mcploupe/session/steps"
)

// step is a recorded call on its way into the file.
type step struct {
	*replay.Step
	// params and rules, which are those of its answers, are redacted, and their braces escaped.
	params protocol.JSON
	rules  []protocol.JSON
	// subject is its tool, prompt or URI, redacted.
	subject string
	// name is its title in the file, if it has one. It is untrusted.
	name   string
	asTask bool
	marks  []protocol.Mark
	// otherAnswer means that a rule does not give quite what the recorded client did, which the result may show.
	otherAnswer bool
	// fails and timeout are as they are written.
	fails   string
	timeout time.Duration
	// problem says why it cannot be a step, if so.
	problem string
	// life counts the restarts before it.
	life int

	kept, mustSucceed bool
	links
}

// title names the step for a warning. It is untrusted.
func (s *step) title() string {
	return cmp.Or(s.subject, s.Call.Method) + " #" + s.Call.ID.JSON().Display()
}

// incidental reports whether a client makes such a request by itself, so that it is a step only if it is needed or asked for.
func (s *step) incidental() bool {
	return s.List() != nil || s.Call.Method == protocol.Ping || s.Call.Method == protocol.Complete
}

func (s *step) hasOutcome() bool {
	return s.List() != nil || s.Call.Outcome != 0 && s.timeout == 0 && s.problem == ""
}

func (e *exporter) readSteps(ctx context.Context, recorded []*replay.Step) ([]*step, error) {
	all, life := make([]*step, len(recorded)), 0
	answered := map[*session.Question]bool{}
	for i, from := range recorded {
		if from.Restarts() {
			life++
		}
		s := &step{Step: from, life: life}
		all[i] = s
		if from.List() != nil {
			continue
		}
		request, err := from.LoadRequest(e.source)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		s.params, s.asTask = escape(e.mask(protocol.Client, "params", request.Params)), request.AsTask
		s.subject = cmp.Or(s.params.Get("name").Text(), s.params.Get("uri").Text())
		for _, given := range from.Given {
			// A question of unknown cause is listed with each call that was open, and any of them can answer it.
			if !answered[given.Question] {
				s.rules, answered[given.Question] = append(s.rules, e.ruleOf(given, len(from.Given) > 1 || overlaps(recorded, i))), true
				s.otherAnswer = s.otherAnswer || !repeatsExactly(given)
			}
		}
		s.readEnding()
	}
	e.source.Read(func(state *session.State) {
		for _, s := range all {
			s.marks = state.Marks[s.Call.Request]
		}
	})
	return all, nil
}

func overlaps(all []*replay.Step, i int) bool {
	return i > 0 && all[i-1].End() > all[i].Call.Request || i+1 < len(all) && all[i].End() > all[i+1].Call.Request
}

// ruleOf returns the rule for an answer. One of several also quotes its question, since they may come in another order.
func (e *exporter) ruleOf(given answers.Given, several bool) protocol.JSON {
	rule := given.Rule().Without("call")
	if rule.Get("content") != nil {
		rule = rule.Without("kind", "action")
	} else if rule.Get("text") != nil {
		rule = rule.Without("kind")
	}
	if several {
		message := stableStart(e.mask(protocol.Server, "params", protocol.Object(protocol.M("message", protocol.String(answers.Message(given.Question))))).Get("message").Text())
		rule = protocol.Object(protocol.M("message", protocol.OptionalString(message))).Merge(rule)
	}
	return escape(e.mask(protocol.Client, "result", rule))
}

func repeatsExactly(given answers.Given) bool {
	rule, err := answers.ParseRule(given.Rule())
	again, _ := rule.Answer(given.Question, nil) // An answer that does not fit is returned too.
	return err == nil && (given.Answer == nil || diff.Equal(again, given.Answer.Without("_meta")))
}

func (s *step) waited() time.Duration {
	return time.Duration(s.Call.Ended - s.Call.Started).Round(time.Millisecond)
}

func (s *step) readEnding() {
	// A call that was given up is sure to be still running only well before that.
	const shortestWait, longestWait = 100 * time.Millisecond, 5 * time.Second
	waited := s.waited()
	refused := slices.ContainsFunc(s.Given, func(given answers.Given) bool { return given.Answer == nil })
	switch {
	case s.Unsent():
		s.problem = "it was answered at a breakpoint"
	case s.params != nil && !s.params.IsObject() || !canSend(s.Call.Method):
		s.problem = "a scenario cannot send such a request"
	case depth(s.params) > deepest:
		s.problem = fmt.Sprintf("its arguments are nested more than %d deep", deepest)
	case s.Ending == steps.Crash:
		s.fails = "crash"
	case s.Call.Outcome == 0 && refused && !s.Call.Status.Open():
		s.fails = "true"
	case s.Unfinished() && (s.Call.Ended == 0 || waited < shortestWait || len(s.Call.Questions()) > len(s.Given)):
		s.problem = "the client did not wait for its end"
	case s.Unfinished() || s.Ending == steps.Timeout:
		s.fails, s.timeout = "timeout", max(min(waited/2, longestWait).Round(10*time.Millisecond), time.Millisecond)
	case s.Call.Outcome == 0:
		s.problem = "it has no outcome: " + cmp.Or(s.Call.Problem(), s.Call.Status.String())
	case s.Ending == steps.Error:
		s.fails = "true"
	}
}

// document returns what a step's queries see, redacted.
func (e *exporter) document(s *step) (protocol.JSON, error) {
	if list := s.List(); list != nil {
		entries := make([]protocol.JSON, list.Len())
		for i := range entries {
			entries[i] = list.Items[i].Raw
		}
		return e.mask(protocol.Server, "result", protocol.Object(protocol.M(list.Kind.Member(), protocol.Array(entries...)))), nil
	}
	outcome, err := e.source.Load(s.Source)
	if outcome.Error != nil {
		return protocol.Object(protocol.M("error", e.mask(protocol.Server, "error", outcome.Error))), err
	}
	return e.mask(protocol.Server, "result", outcome.Result), err
}

// choose returns the steps of the file, linked, in groups that run together.
func (e *exporter) choose(ctx context.Context, all []*step) ([][]*step, error) {
	if e.Trials != nil {
		kept := e.Trials.keep(e, all)
		return group(kept), e.link(ctx, kept)
	}
	e.keepWanted(all)
	usable := slices.DeleteFunc(slices.Clone(all), func(s *step) bool { return s.problem != "" })
	if len(e.Chosen) > 0 {
		if err := e.link(ctx, usable); err != nil {
			return nil, err
		}
		keepNeeded(usable)
		e.warnOfEarlierCalls(usable)
	}
	// Values are linked among the steps of the file alone. A list may yet turn out to be needed.
	usable = slices.DeleteFunc(usable, func(s *step) bool { return !s.kept && s.List() == nil })
	if err := e.link(ctx, usable); err != nil {
		return nil, err
	}
	keepNeeded(usable)
	groups := group(slices.DeleteFunc(usable, func(s *step) bool { return !s.kept }))
	if e.LastMustSucceed && len(groups) > 0 {
		last := groups[len(groups)-1]
		for i, s := range last {
			s.mustSucceed = s.fails != "" || i == len(last)-1
		}
	}
	return groups, nil
}

func (e *exporter) keepWanted(all []*step) {
	calls, methods := map[*session.Call]bool{}, map[string]bool{}
	e.source.Read(func(state *session.State) {
		for _, seq := range e.Chosen {
			if call := state.Entry(seq).Call; call != nil {
				calls[call.Root()], methods[call.Root().Method] = true, true
			}
		}
	})
	onlyIncidental := !slices.ContainsFunc(all, func(s *step) bool { return !s.incidental() })
	searched := 0
	for _, s := range all {
		// A list stands for all its pages, and for the fetches just before it.
		wanted := calls[s.Source] || s.List() != nil && methods[s.Call.Method]
		if len(e.Chosen) == 0 {
			wanted = onlyIncidental || !s.incidental() || len(s.marks) > 0
		}
		if wanted && len(e.Chosen) == 0 && e.inSearch(s.Call.Request) {
			wanted, searched = false, searched+1
		}
		if wanted && s.problem != "" {
			e.warn("%s is left out: %s", s.title(), s.problem)
		}
		s.kept = wanted && s.problem == ""
	}
	if searched > 0 {
		e.warn("it leaves out the %s of a search of branches, which a scenario cannot all repeat; save those from its tree, or choose some with --call", text.Count(searched, "call"))
	}
}

// keepNeeded keeps the steps that make a value which a kept one uses.
func keepNeeded(all []*step) {
	for _, s := range slices.Backward(all) {
		for _, used := range s.uses {
			used.from.kept = used.from.kept || s.kept
		}
	}
}

func (e *exporter) warnOfEarlierCalls(all []*step) {
	skipped, before := 0, 0
	for _, s := range all {
		if s.kept {
			before = skipped
		} else if s.Call.Method == protocol.CallTool {
			skipped++
		}
	}
	if before > 0 {
		e.warn("it leaves out %s, whose results were not used; choose any that set up what these expect", text.Count(before, "earlier call"))
	}
}

// group puts together the steps that were all open at one moment. Steps that followed each other never race,
// unless the later one ended in the same crash as an earlier one, which needs them both.
func group(all []*step) (groups [][]*step) {
	var firstEnd protocol.Seq
	for i, s := range all {
		crashed := func(other *step) bool { return other.fails == "crash" && s.Call.Request < other.End() }
		overlaps := i > 0 && (s.Call.Request < firstEnd || s.fails == "crash" && slices.ContainsFunc(groups[len(groups)-1], crashed))
		if overlaps && s.life == all[i-1].life && s.List() == nil && all[i-1].List() == nil {
			groups[len(groups)-1], firstEnd = append(groups[len(groups)-1], s), min(firstEnd, s.End())
		} else {
			groups, firstEnd = append(groups, []*step{s}), s.End()
		}
	}
	return groups
}
