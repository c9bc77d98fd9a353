package steps

import (
	"context"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/steps/carry"
)

// Recorded is a call that a client made. It does not change, so it may be read without the state's lock.
type Recorded struct {
	// Call is a copy of the call as it ended, and Source the one in the state.
	Call   session.Call
	Source *session.Call
	Given  []answers.Given
	// TaskID is that of the task which it became, if any.
	TaskID   string
	Ending   Ending
	Revision protocol.Revision
	// Exit is how the server ended, for a Crash.
	Exit *protocol.Exit
	// Period is the time from the start of its session to its end.
	Period carry.Period
}

// NewRecorded copies a call, without its answers. The state must be locked.
func NewRecorded(state *session.State, call *session.Call) Recorded {
	recorded := Recorded{Call: *call, Source: call, Revision: state.Connection(call.Conn).Revision}
	recorded.Period = carry.Period{From: state.Entry(1).At.Time(), To: max(call.Started, call.Ended).Time()}
	switch exit := state.Connection(call.Conn).Exit; {
	case call.Status == session.TimedOut || call.Late:
		recorded.Ending = Timeout
	case call.Status == session.Lost && exit != nil && !exit.Asked:
		recorded.Ending, recorded.Exit = Crash, exit
	case call.Status == session.Succeeded:
		recorded.Ending = OK
	default:
		recorded.Ending = Error
	}
	if task := call.Task(); task != nil && task.Call == call {
		recorded.TaskID = task.ID
	}
	return recorded
}

// LoadRequest returns the request that makes the call again.
func (r *Recorded) LoadRequest(from *session.Session) (client.Request, error) {
	logged, err := from.LoadRequest(r.Source)
	return client.Repeat(logged), err
}

// Sent returns all that the client said in the call: params, and then each answer.
func (r *Recorded) Sent(params protocol.JSON) []carry.Message {
	sent := []carry.Message{{At: r.Call.Request, Subject: r.Call.Name, Body: params}}
	for _, given := range r.Given {
		sent = append(sent, r.answer(given))
	}
	return sent
}

func (r *Recorded) answer(given answers.Given) carry.Message {
	return carry.Message{At: given.Question.Asked + 1, Subject: r.Call.Name, Body: given.Answer}
}

// Question returns what the server said in one of the call's questions.
func (r *Recorded) Question(given answers.Given) carry.Message {
	return carry.Message{At: given.Question.Asked, Subject: r.Call.Name, Body: given.Question.Params}
}

// Received returns a document of the call's outcome as what the server said.
func (r *Recorded) Received(document protocol.JSON) carry.Message {
	return carry.Message{At: max(r.Call.Outcome, r.Call.Reply, r.Call.Request), Subject: r.Call.Name, Body: document}
}

// Repeater makes recorded calls again, each with the values that the live server has made in the place of the recorded ones.
type Repeater struct {
	*Runner
	// Carrier has been told all that the calls sent.
	Carrier *carry.Carrier
	// Values fill the placeholders, by name.
	Values secrets.Values
	// Rules are those of every comparison, but for their periods and Repeatable.
	Rules carry.Rules
	// NeverRepeats says that Establish will not be called, so the tools need not be listed to learn which are safe.
	NeverRepeats bool
	// BeforeAnswer, if set, is called before a recorded answer is given again, and may wait.
	BeforeAnswer func(answers.Given)

	// pauses counts the times that Establish has waited for the clock to move.
	pauses int
}

// Step returns the step that repeats a call with a request, which is the recorded one or a variant of it.
func (r *Repeater) Step(ctx context.Context, recorded *Recorded, request client.Request) Step {
	revision := r.Connection().Revision
	request.Params = r.Carrier.Fill(carry.Message{Subject: recorded.Call.Name, Body: r.Values.Fill(request.Params)})
	request.AsTask = request.AsTask && revision == protocol.Rev20251125
	if recorded.TaskID != "" && !request.AsTask && !revision.Modern() {
		r.Tool(ctx, recorded.Call.Name) // The list says whether the tool needs a task.
	}
	given := answers.NewRepeater(recorded.Given)
	given.Adapt = func(earlier answers.Given, asked *session.Question) protocol.JSON {
		if r.BeforeAnswer != nil {
			r.BeforeAnswer(earlier)
		}
		// An answer may quote its question, or choose among ids that it offered.
		r.Carrier.Compare(recorded.Question(earlier), asked.Params, r.rules(recorded)).Keep()
		earlier.Answer = r.Values.Fill(earlier.Answer)
		return r.Carrier.Fill(recorded.answer(earlier))
	}
	return Step{Request: request, Answers: given}
}

// PairTasks waits until a repeated call has become a task, if the recorded one did, and carries the task's id.
func (r *Repeater) PairTasks(recorded *Recorded, running *Running) {
	if recorded.TaskID == "" {
		return
	}
	if id := running.TaskID(); id != "" {
		r.Carrier.Pair(recorded.TaskID, id)
	}
}

func (r *Repeater) rules(recorded *Recorded) carry.Rules {
	rules := r.Rules
	rules.Then, rules.Now.To = recorded.Period, time.Now()
	r.Session().Read(func(state *session.State) { rules.Now.From = state.Entry(1).At.Time() })
	return rules
}

// AcrossEras reports whether the live server speaks another era than the recorded call did.
func (r *Repeater) AcrossEras(recorded *Recorded) bool {
	return recorded.Revision.Modern() != r.Connection().Revision.Modern()
}

// Compare compares the documents of a call's recorded and live outcomes. Its Keep makes the live values known to later steps.
func (r *Repeater) Compare(ctx context.Context, recorded *Recorded, request client.Request, before, after protocol.JSON) *carry.Comparison {
	rules := r.rules(recorded)
	if !r.NeverRepeats {
		rules.Repeatable = func() bool { return r.SafeToRepeat(ctx, request) }
	}
	// A mock gives the placeholders back as they are.
	if len(r.Values) > 0 && !diff.Equal(before, after) {
		before = r.Values.Fill(before)
	}
	return r.Carrier.Compare(recorded.Received(before), after, rules)
}

// Establish makes a call that is safe to repeat up to twice more, and lets pass what varies. No other step may be open.
// A result that overlapped another call may be wrong because of that, so then only the repetitions are compared.
func (r *Repeater) Establish(ctx context.Context, recorded *Recorded, request client.Request, first Result, comparison *carry.Comparison) {
	if !comparison.Differs() || first.Err != nil || !r.SafeToRepeat(ctx, request) {
		return
	}
	across := r.AcrossEras(recorded)
	earlier := []Result{first}
	if first.Overlapped {
		earlier = nil
	}
	for round := range 2 {
		const mostPauses = 30
		if round == 1 && r.pauses < mostPauses && comparison.MayFollowClock() {
			r.pauses++
			client.Sleep(ctx, time.Second)
		}
		again := r.Do(ctx, r.Step(ctx, recorded, request))
		if again.Err != nil || again.Ending != first.Ending {
			return
		}
		for _, other := range earlier {
			comparison.Excuse(other.Document(across), again.Document(across))
		}
		if !comparison.Differs() {
			return
		}
		earlier = append(slices.Clip(earlier), again)
	}
}
