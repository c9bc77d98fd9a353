package session

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"mcploupe/protocol"
)

// At returns the catalog, calls, tasks and questions as they were just after a
// frame. It folds nothing again: each of those keeps the frames at which it
// changed. The result shares with s all that has not changed since, so it needs
// the same lock. It has no findings or notes, and no progress for its open calls.
func (s *State) At(seq protocol.Seq) *State {
	seq = max(min(seq, s.Last()), 1)
	past := newState()
	past.entries = s.entries.prefix(int(seq))
	r := rewinder{
		past: past, seq: seq, now: s.Entry(seq).At,
		calls: map[*Call]*Call{}, tasks: map[*Task]*Task{}, questions: map[*Question]*Question{},
	}
	for kind, list := range s.Catalog {
		for list != nil && list.Seq > seq {
			list = list.Previous
		}
		past.Catalog[kind] = list
	}
	for _, conn := range s.Connections {
		r.rewindConnection(conn)
	}
	for _, question := range s.Questions {
		r.rewindQuestion(question)
	}
	for _, task := range s.Tasks {
		r.rewindTask(task)
	}
	r.rewindCalls(s)
	for _, task := range r.tasks {
		task.Call = cmp.Or(r.calls[task.Call], task.Call)
	}
	for _, question := range r.questions {
		question.Call, question.Task = cmp.Or(r.calls[question.Call], question.Call), cmp.Or(r.tasks[question.Task], question.Task)
	}
	return past
}

// CallsBefore counts the calls that were opened before a frame, which is also the index of the next.
func (s *State) CallsBefore(seq protocol.Seq) int {
	return sort.Search(s.Calls.Len(), func(i int) bool { return s.Calls.At(i).Request >= seq })
}

// rewinder builds a past state. Its maps lead from what has changed since to the copies that stand for it.
type rewinder struct {
	past      *State
	seq       protocol.Seq
	now       Instant
	calls     map[*Call]*Call
	tasks     map[*Task]*Task
	questions map[*Question]*Question
}

// reached returns a frame number if that frame had come by then, and 0 otherwise.
func (r *rewinder) reached(seq protocol.Seq) protocol.Seq {
	if seq > r.seq {
		return 0
	}
	return seq
}

func (r *rewinder) rewindConnection(conn *Connection) {
	if conn.Opened > r.seq {
		return
	}
	then := *conn
	then.Ready, then.Initialized, then.Closed = r.reached(conn.Ready), r.reached(conn.Initialized), r.reached(conn.Closed)
	if then.Closed == 0 {
		then.Exit, then.InFlight = nil, nil
	}
	r.past.Connections = append(r.past.Connections, &then)
	r.past.connections[conn.Number] = &then
}

func (r *rewinder) rewindQuestion(question *Question) {
	if question.Asked > r.seq {
		return
	}
	if r.reached(question.Settled) == 0 {
		then := *question
		then.Verdict, then.Settled, then.SettledAt, then.Answer, then.Completed = Unanswered, 0, 0, nil, 0
		r.questions[question], question = &then, &then
		r.past.OpenQuestions = append(r.past.OpenQuestions, question)
	}
	r.past.Questions = append(r.past.Questions, question)
}

func (r *rewinder) questionsThen(questions []*Question) (then []*Question) {
	for _, question := range questions {
		if question.Asked <= r.seq {
			then = append(then, cmp.Or(r.questions[question], question))
		}
	}
	return then
}

func (r *rewinder) rewindTask(task *Task) {
	known := sort.Search(len(task.Transitions), func(i int) bool { return task.Transitions[i].Seq > r.seq })
	if known == 0 {
		return
	}
	if known < len(task.Transitions) || r.reached(task.Outcome) == 0 {
		then := *task
		then.Transitions, then.Outcome = task.Transitions[:known:known], r.reached(task.Outcome)
		for _, transition := range then.Transitions {
			if !transition.Illegal {
				then.Status, then.Message = transition.Status, transition.Message
			}
		}
		then.Questions, then.noOutcome = r.questionsThen(task.Questions), task.noOutcome && known == len(task.Transitions)
		then.Polls, then.QuietPolls, then.PollFailures, then.PollProblem = 0, 0, 0, ""
		if task.Call != nil {
			r.countPolls(&then)
		}
		r.tasks[task], task = &then, &then
	}
	r.past.Tasks = append(r.past.Tasks, task)
	r.past.tasks[taskKey{task.Host, task.ID}] = task
	if !task.Status.Ended() {
		r.past.RunningTasks++
	}
}

func (r *rewinder) countPolls(then *Task) {
	for _, poll := range r.childrenThen(then.Call) {
		if poll.Method == protocol.GetTask {
			then.Polls++
		}
		if poll.Role == QuietPoll && poll.Reply <= r.seq {
			then.QuietPolls++
		}
	}
}

func (r *rewinder) childrenThen(call *Call) []*Call {
	children := call.Children()
	return slices.Clip(children[:sort.Search(len(children), func(i int) bool { return children[i].Request > r.seq })])
}

// rewindCalls copies only the chunks of the table that hold a call which was still open.
func (r *rewinder) rewindCalls(present *State) {
	calls := &present.Calls
	then := calls.prefix(present.CallsBefore(r.seq + 1))
	then.chunks = slices.Clone(then.chunks)
	for i := range then.Len() {
		call := calls.At(i)
		if call.Ended != 0 && call.Ended <= r.now && call.Reply <= r.seq {
			continue
		}
		if chunk := i / chunkSize; then.chunks[chunk] == calls.chunks[chunk] {
			then.chunks[chunk] = new(*calls.chunks[chunk])
		}
		r.calls[call] = then.At(i)
		r.rewindCall(call, then.At(i))
	}
	r.past.Calls = then
}

func (r *rewinder) rewindCall(call, then *Call) {
	then.Reply, then.Outcome, then.Late = r.reached(call.Reply), r.reached(call.Outcome), false
	then.Parent = cmp.Or(r.calls[call.Parent], call.Parent)
	if call.Ended != 0 && call.Ended <= r.now {
		return
	}
	then.Status, then.Ended, then.Outcome = Pending, 0, 0
	then.flow = &flow{children: r.childrenThen(call), questions: r.questionsThen(call.Questions())}
	latest := call
	for _, child := range then.flow.children {
		if child.Role == Round {
			latest = child
		}
	}
	switch task := call.Task(); {
	case r.reached(latest.Reply) == 0:
	case task != nil && task.Call == call && latest == call.lastRound():
		then.Status, then.flow.task = Working, cmp.Or(r.tasks[task], task)
	default:
		then.Status = Asking
	}
	for _, question := range then.flow.questions {
		if question.Verdict != Unanswered {
			then.flow.askingTime += question.Waited(time.Time{})
		} else if then.flow.unanswered++; then.flow.unanswered == 1 {
			then.flow.askingSince = question.AskedAt
		}
	}
}

func (c *Call) lastRound() *Call {
	for _, child := range slices.Backward(c.Children()) {
		if child.Role == Round {
			return child
		}
	}
	return c
}
