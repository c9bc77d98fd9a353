package replay

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// Step is one thing that the recorded client did. It does not change, so it may be read without the state's lock.
type Step struct {
	// Recorded is its call; for a list, that of the last page.
	steps.Recorded

	// tokens are what the server had handed out for the placeholders of its params, by name.
	tokens secrets.Values
	// arguments, if set, are sent in the place of the recorded ones.
	arguments protocol.JSON
	list      *session.List
	// handshake is set for the step that only compares what the server says of itself.
	handshake *handshake
	// needs are the capabilities that its answers need, though the client did not declare them.
	needs []string
	// restart says that the connection before its own had ended.
	restart bool
	// end is the frame from which later steps wait for it.
	end protocol.Seq
	// unfinished means that the client stopped waiting for a reason of its own.
	unfinished bool
	// unsent means that it, or a round of it, was answered at a breakpoint in the place of the server.
	unsent bool
	// destructive means that a recorded list says so of its tool.
	destructive bool
}

// Label names the step. It is untrusted.
func (s *Step) Label() string {
	if s.Call.Name == "" {
		return s.Call.Method
	}
	return s.Call.Method + " " + s.Call.Name
}

// newStep takes the questions that no call is known to have caused, in order.
func newStep(state *session.State, call *session.Call, orphans []*session.Question) *Step {
	conn := state.Connection(call.Conn)
	step := &Step{Recorded: steps.NewRecorded(state, call)}
	step.unfinished = call.Status.Open() || call.Status == session.Cancelled && call.Outcome == 0 ||
		call.Status == session.Lost && (conn.Exit == nil || conn.Exit.Asked)
	if task := call.Task(); task != nil {
		step.unfinished = step.unfinished || task.Status == session.TaskCancelled
	}
	first, _ := slices.BinarySearchFunc(orphans, call.Request, func(q *session.Question, seq protocol.Seq) int { return cmp.Compare(q.Asked, seq) })
	questions := slices.Clone(call.Questions())
	for _, q := range orphans[first:] {
		if call.Ended != 0 && q.AskedAt > call.Ended {
			break
		}
		questions = append(questions, q)
	}
	for _, q := range questions {
		if client.AnsweredUndeclared(q) {
			step.needs, q = append(step.needs, q.Undeclared), new(*q)
			q.Undeclared = ""
		}
		if given, ok := answers.GivenTo(q); ok {
			// All of an answer is repeated, its secret fields too.
			given.Answer, given.Withheld = orElse(q.Answer, given.Answer), nil
			step.Given = append(step.Given, given)
		}
	}
	step.end = step.findEnd(state)
	return step
}

func (s *Step) findEnd(state *session.State) protocol.Seq {
	call := &s.Call
	switch {
	case s.detached() || call.Ended == 0:
		return call.Request
	case call.Outcome != 0 && !call.Late:
		return call.Outcome
	}
	// No frame of its own ended it.
	return call.Request + protocol.Seq(sort.Search(int(state.Last()-call.Request), func(i int) bool {
		return state.Entry(call.Request+protocol.Seq(i)).At >= call.Ended
	}))
}

// detached reports whether the recorded client left the call to run on, so that the replay does too.
func (s *Step) detached() bool {
	return s.unfinished && s.Call.Status != session.Cancelled && len(s.Given) == 0 && s.TaskID != ""
}

// patience is how long to wait for a call whose end the recorded client did not wait for.
func (s *Step) patience() time.Duration {
	const least, most = 100 * time.Millisecond, 5 * time.Second
	return min(max(time.Duration(s.Call.Ended-s.Call.Started), least), most)
}

func (s *Step) lastAnswer() (last protocol.Seq) {
	for _, given := range s.Given {
		last = max(last, given.Question.Settled)
	}
	return last
}

// sends reports whether the step sends recorded params.
func (s *Step) sends() bool { return !s.unsent && s.handshake == nil && s.list == nil }
