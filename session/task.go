package session

import (
	"cmp"
	"slices"
	"time"

	"mcploupe/protocol"
)

// TaskStatus is a task's status as its host spells it, which may be none of the known ones.
type TaskStatus string

// The statuses. TaskLost is ours: the host is gone, or no longer knows the task.
// So is TaskUnknown: the host has yet to say.
const (
	TaskUnknown       TaskStatus = "unknown"
	TaskWorking       TaskStatus = "working"
	TaskInputRequired TaskStatus = "input_required"
	TaskCompleted     TaskStatus = "completed"
	TaskFailed        TaskStatus = "failed"
	TaskCancelled     TaskStatus = "cancelled"
	TaskLost          TaskStatus = "lost"
)

// Final reports whether the status may never change again.
func (s TaskStatus) Final() bool { return s == TaskCompleted || s == TaskFailed || s == TaskCancelled }

// Ended reports whether there is nothing more to wait for.
func (s TaskStatus) Ended() bool { return s.Final() || s == TaskLost }

// Source is how we learnt of a task's state.
type Source string

// The sources.
const (
	Created      Source = "created"
	Polled       Source = "poll"
	Notified     Source = "notification"
	Listed       Source = "list"
	CancelReply  Source = "cancel"
	ResultReply  Source = "result"
	Disconnected Source = "disconnect"
	Attached     Source = "attached"
	// Replaced means that the host gave the task's id to another.
	Replaced Source = "replaced"
)

// Transition is a change of a task's status.
type Transition struct {
	Status  TaskStatus
	Message string
	Source  Source
	Seq     protocol.Seq
	At      Instant
	// Illegal marks a move out of a final status. It is shown but not followed.
	Illegal bool
}

// Task is a task of either design, hosted by either side. ID and Host never change.
type Task struct {
	ID   string
	Host protocol.Side
	// Conn is the connection that last spoke of it.
	Conn *Connection
	// Extension means the design of 2026-07-28, not that of 2025-11-25.
	Extension bool
	// Call is the call that became the task; nil for one that was listed or attached.
	Call *Call
	// Tool is the tool that it runs, where that is known.
	Tool string
	// Arguments is the start of that call's arguments, for display: it may be cut short.
	Arguments string

	Status      TaskStatus
	Message     string
	Transitions []Transition
	// CreatedAt and UpdatedAt are by the host's clock, and zero if it gave none that can be read.
	CreatedAt, UpdatedAt time.Time
	// TTL is the lifetime from creation, and Interval the suggested time between polls. Each is negative if not given.
	TTL, Interval time.Duration

	// Polls counts tasks/get requests, and QuietPolls those that learnt nothing new.
	Polls, QuietPolls int
	// PollFailures counts the polls that have failed in a row, and PollProblem says why the last did.
	PollFailures int
	PollProblem  string

	// Questions are those that it raised or, for a task that the client hosts, the one that it stands for.
	Questions []*Question
	// Outcome is the frame that holds its result or error. Session.LoadTask reads it.
	Outcome protocol.Seq

	firstRequest *Call
	outcomeID    protocol.ID
	// noOutcome is the frame which showed that the task has ended and its outcome cannot be had.
	noOutcome protocol.Seq
	// confirmed means that the host has since named the final status that its result only implied.
	confirmed bool
	// updateFailed is the frame at which a tasks/update last failed, so that what it answered is asked again.
	updateFailed protocol.Seq
	token        requestKey
}

// Settled reports whether the task has ended and all that will be known of its outcome is known.
func (t *Task) Settled() bool {
	return t.Status == TaskLost || t.Status == TaskCancelled || t.Status.Final() && (t.Outcome != 0 || t.noOutcome != 0)
}

// Anchor returns the call under which the requests about the task are gathered: its
// own or, for a task that was started elsewhere, the first of them. It is nil before that.
func (t *Task) Anchor() *Call { return cmp.Or(t.Call, t.firstRequest) }

// Latest returns the newest transition, which may be an illegal one. It is the zero one before the first.
func (t *Task) Latest() Transition {
	if len(t.Transitions) == 0 {
		return Transition{}
	}
	return t.Transitions[len(t.Transitions)-1]
}

// Asking returns the newest of its questions that awaits an answer, or nil.
func (t *Task) Asking() *Question {
	for _, question := range slices.Backward(t.Questions) {
		if question.Resolution == Unanswered {
			return question
		}
	}
	return nil
}

// Began returns when the task was created: by our clock if we saw that, and else by its host's.
func (t *Task) Began() time.Time {
	if len(t.Transitions) > 0 && (t.Call != nil || t.CreatedAt.IsZero()) {
		return t.Transitions[0].At.Time()
	}
	return t.CreatedAt
}

// Expires returns when the host may forget the task, if it has said.
func (t *Task) Expires() (time.Time, bool) { return t.Began().Add(t.TTL), t.TTL >= 0 }

// TaskReport is what one message said of one task.
type TaskReport struct {
	Task *Task
	// Raw is the task object in the message, if there was one.
	Raw    protocol.JSON
	Source Source
	// Before is the status until now; empty for a new task.
	Before TaskStatus
	// Stale means that something newer was known already, and Illegal that it left a final status.
	Stale, Illegal bool
}

type taskKey struct {
	host protocol.Side
	id   string
}

// Task returns the task that a side hosts under that id, or nil.
func (s *State) Task(host protocol.Side, id string) *Task { return s.tasks[taskKey{host, id}] }
