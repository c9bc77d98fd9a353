package session

import (
	"time"

	"mcploupe/protocol"
)

// Status is the state of a call.
type Status uint8

// The statuses. The first three are open.
const (
	// Pending awaits a reply.
	Pending Status = iota
	// Asking awaits the answers to questions, before it is tried again.
	Asking
	// Working has become a task that has not ended.
	Working
	Succeeded
	// Continued is a round that asked for another.
	Continued
	// Unsupported is an era probe that was turned down or ignored, which is not a failure.
	Unsupported
	// Unknown was answered, but another tool's file lacks the answer.
	Unknown
	// ToolFailed is a result with isError, or a failed task.
	ToolFailed
	// Failed is a JSON-RPC error, or a request that could not be carried.
	Failed
	Cancelled
	TimedOut
	// Lost was open when its connection ended, or its task was forgotten.
	Lost
)

func (s Status) String() string {
	return [...]string{
		"pending", "asking", "working", "ok", "continued", "unsupported", "unknown",
		"tool-error", "error", "cancelled", "timeout", "lost",
	}[s]
}

// Open reports whether the call has yet to end.
func (s Status) Open() bool { return s <= Working }

// Failure reports whether the call went wrong.
func (s Status) Failure() bool { return s >= ToolFailed && s != Cancelled }

// Role is how a call relates to its parent.
type Role uint8

const (
	// Operation stands by itself.
	Operation Role = iota
	// Round repeats its parent with answers.
	Round
	// Asks is a question that the server pushed.
	Asks
	// TaskRequest is a request about a task.
	TaskRequest
	// QuietPoll is a TaskRequest that learnt nothing new.
	QuietPoll
)

// Call is a request and what came of it. The rounds, pushed questions and task
// requests that follow from a call are calls too, and are its children; its own
// Status, Outcome and Ended then describe the whole flow.
type Call struct {
	ID     protocol.ID
	Method string
	// Name is the tool, prompt, resource or task that the request names.
	Name   string
	Parent *Call

	Started, Ended Instant
	// Request and Reply are the call's own frames. Outcome is the frame that holds
	// its final result or error, which may answer a child. Session.Load reads them.
	Request, Reply, Outcome protocol.Seq
	Conn                    uint32
	From                    protocol.Side
	Status                  Status
	Role                    Role
	// Severity is that of the worst finding on the frames of the call and its children.
	Severity Severity
	// Late means that the reply came after its sender had given up.
	Late bool
	// Unsent means that the user answered the request at a breakpoint, so it never reached the server.
	Unsent bool

	flow *flow
}

// flow holds the fields that only some calls need, so that the others stay small.
type flow struct {
	children  []*Call
	questions []*Question
	task      *Task
	progress  *Progress
	problem   string
	// answeredBy is the child whose reply is the outcome.
	answeredBy *Call

	unanswered  int
	askingSince Instant
	askingTime  time.Duration
}

func (c *Call) extend() *flow {
	if c.flow == nil {
		c.flow = &flow{}
	}
	return c.flow
}

var noFlow flow

func (c *Call) details() *flow {
	if c.flow == nil {
		return &noFlow
	}
	return c.flow
}

// Root returns the call that began the flow, which may be this one.
func (c *Call) Root() *Call {
	for c.Parent != nil {
		c = c.Parent
	}
	return c
}

// Children returns the calls that followed from this one, in order.
func (c *Call) Children() []*Call { return c.details().children }

// Questions returns the questions that the call raised in all its rounds, in order.
func (c *Call) Questions() []*Question { return c.details().questions }

// Task returns the task that the call became, or that a task request is about.
func (c *Call) Task() *Task { return c.details().task }

// Progress returns the latest progress report, or nil.
func (c *Call) Progress() *Progress { return c.details().progress }

// Problem returns an error's message and code, or why the call was given up.
func (c *Call) Problem() string { return c.details().problem }

// Took returns how long the call ran, or has run by now.
func (c *Call) Took(now time.Time) time.Duration {
	if c.Ended != 0 {
		return time.Duration(c.Ended - c.Started)
	}
	return now.Sub(c.Started.Time())
}

// PersonTime returns the part of Took in which a question awaited its answer.
func (c *Call) PersonTime(now time.Time) time.Duration {
	f := c.details()
	if f.unanswered > 0 {
		return f.askingTime + now.Sub(f.askingSince.Time())
	}
	return f.askingTime
}

func (c *Call) adopt(child *Call, role Role) {
	child.Parent, child.Role = c, role
	c.extend().children = append(c.extend().children, child)
}

// Progress is a progress report.
type Progress struct {
	// Total is 0 where it is not known.
	Done, Total float64
	Message     string
}

// Fraction returns the share that is done, if the total is known.
func (p *Progress) Fraction() (float64, bool) {
	if p == nil || p.Total <= 0 {
		return 0, false
	}
	return min(max(p.Done/p.Total, 0), 1), true
}
