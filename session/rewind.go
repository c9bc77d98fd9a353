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
// the same lock, and a link such as Entry.Call or a call's children may lead to
// the present. notRewound in rewind_test.go lists the fields that are not restored.
func (s *State) At(seq protocol.Seq) *State {
	seq = max(min(seq, s.Last()), 1)
	past := newState()
	past.entries, past.updates = s.entries.prefix(int(seq)), s.updates
	r := rewinder{
		past: past, seq: seq, now: s.Entry(seq).At,
		calls: map[*Call]*Call{}, tasks: map[*Task]*Task{}, questions: map[*Question]*Question{},
	}
	for kind, list := range s.Catalog {
		past.Catalog[kind] = list.asAt(seq)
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
	if then.Ready == 0 {
		then.Revision, then.Server, then.Instructions = "", Peer{}, ""
	}
	then.Subscriptions = nil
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
	if open := r.reached(question.Settled) == 0; open || question.Completed > r.seq {
		then := *question
		then.Completed = r.reached(question.Completed)
		if open {
			then.Resolution, then.Settled, then.SettledAt, then.Answer = Unanswered, 0, 0, nil
			r.past.OpenQuestions = append(r.past.OpenQuestions, &then)
		}
		r.questions[question], question = &then, &then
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
	if known < len(task.Transitions) || r.reached(task.Outcome) == 0 || task.Anchor() != nil && r.grewSince(task.Anchor()) {
		then := r.taskThen(task, known)
		r.tasks[task], task = then, then
	}
	r.past.Tasks = append(r.past.Tasks, task)
	r.past.tasks[taskKey{task.Host, task.ID}] = task
	if !task.Status.Ended() {
		r.past.RunningTasks++
	}
}

// taskThen returns a copy of a task as it was when so many of its transitions were known.
func (r *rewinder) taskThen(task *Task, known int) *Task {
	then := *task
	then.Transitions, then.Questions = task.Transitions[:known:known], r.questionsThen(task.Questions)
	for _, transition := range then.Transitions {
		if !transition.Illegal {
			then.Status, then.Message = transition.Status, transition.Message
		}
	}
	then.Outcome, then.noOutcome = r.reached(task.Outcome), r.reached(task.noOutcome)
	if then.Outcome == 0 {
		then.outcomeID = ""
	}
	if task.Call != nil && task.Call.lastRound().Reply > r.seq {
		// A notice of the task came ahead of the reply that created it.
		then.Call, then.Tool, then.Arguments = nil, "", ""
	}
	if task.firstRequest != nil && task.firstRequest.Request > r.seq {
		then.firstRequest = nil
	}
	then.Polls, then.QuietPolls, then.PollFailures, then.PollProblem = 0, 0, 0, ""
	if anchor := then.Anchor(); anchor != nil {
		r.countPoll(&then, anchor)
		for _, child := range r.childrenThen(anchor) {
			r.countPoll(&then, child)
		}
	}
	return &then
}

func (r *rewinder) countPoll(then *Task, call *Call) {
	if call.Method == protocol.GetTask {
		then.Polls++
	}
	if call.Role == QuietPoll && call.Reply <= r.seq {
		then.QuietPolls++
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
		if call.Ended != 0 && call.Ended <= r.now && call.Reply <= r.seq && !r.grewSince(call) {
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

// grewSince reports whether a call has gained a child since, as one that has ended does when its task is polled again.
func (r *rewinder) grewSince(call *Call) bool {
	children := call.Children()
	return len(children) > 0 && children[len(children)-1].Request > r.seq
}

func (r *rewinder) rewindCall(call, then *Call) {
	then.Reply, then.Outcome, then.Late = r.reached(call.Reply), r.reached(call.Outcome), call.Late && call.Reply <= r.seq
	then.Parent = cmp.Or(r.calls[call.Parent], call.Parent)
	if call.Role == QuietPoll && then.Reply == 0 {
		then.Role = TaskRequest
	}
	if call.Ended != 0 && call.Ended <= r.now {
		then.flow = new(*call.details())
		then.flow.children = r.childrenThen(call)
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
	case then.Role == TaskRequest:
		then.flow.task = cmp.Or(r.tasks[task], task)
	case r.reached(latest.Reply) == 0:
	case task != nil && task.Call == call && latest == call.lastRound():
		then.Status, then.flow.task = Working, cmp.Or(r.tasks[task], task)
	default:
		then.Status = Asking
	}
	if call.Role != Asks {
		then.flow.timeQuestions()
	}
}

// timeQuestions works out from a call's questions how long it has awaited answers. Questions that overlap count once.
func (f *flow) timeQuestions() {
	var lastSettled Instant
	for _, question := range f.questions {
		if f.unanswered == 0 && question.AskedAt > lastSettled {
			if lastSettled != 0 {
				f.askingTime += time.Duration(lastSettled - f.askingSince)
			}
			f.askingSince = question.AskedAt
		}
		if question.Resolution == Unanswered {
			f.unanswered++
		}
		lastSettled = max(lastSettled, question.SettledAt)
	}
	if f.unanswered == 0 {
		f.askingTime += time.Duration(lastSettled - f.askingSince)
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
