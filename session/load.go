package session

import (
	"mcploupe/protocol"
	"strconv"
)

// Outcome is what came of a call or task: a result, an error, or neither if none has come.
type Outcome struct {
	Result, Error protocol.JSON
}

// NewOutcome takes the two members of a response or task. Many servers send the unused one as null, which is left out.
func NewOutcome(result, failure protocol.JSON) Outcome {
	if !failure.Exists() {
		return Outcome{Result: result}
	}
	return Outcome{Result: protocol.When(result.Exists(), result), Error: failure}
}

// Failure returns the error, or nil if there is none.
func (o Outcome) Failure() *protocol.Error { return (&protocol.Message{Error: o.Error}).Failure() }

// InvalidResult is the error for a result whose resultType a client must take as invalid.
type InvalidResult string

func (e InvalidResult) Error() string { return string(e) }

// CheckResultType returns an InvalidResult unless the outcome, which is of a modern revision, is a complete one.
func (o Outcome) CheckResultType() error {
	if problem := unknownResultType(o.Result.Get("resultType")); problem != "" {
		return InvalidResult(problem)
	}
	return nil
}

// unknownResultType says what is wrong with a modern result that is taken as final, or "".
func unknownResultType(resultType protocol.JSON) string {
	switch {
	case !resultType.Exists() || resultType.Is("complete"):
		return ""
	case resultType.Is("task") || resultType.Is("input_required"):
		return "the result has the resultType " + strconv.Quote(resultType.Text()) + ", but cannot be followed up"
	}
	return "the result has the unknown resultType " + quote(resultType, 0)
}

// Substance returns the outcome as one value to compare with another, less the _meta that differs from run to run.
func (o Outcome) Substance() protocol.JSON {
	if o.Error != nil {
		return protocol.Object(protocol.M("error", o.Error))
	}
	return o.Result.Without("_meta")
}

// The loaders read bodies from the log. They take the state's lock, so never call one on the UI loop.

// LoadRequest returns the message that opened a call.
func (s *Session) LoadRequest(call *Call) (protocol.Message, error) {
	return s.loadMessage(call.Request, call.ID)
}

// Load returns a call's final outcome, whichever round or task brought it.
func (s *Session) Load(call *Call) (Outcome, error) {
	var (
		seq  protocol.Seq
		id   = call.ID
		task *Task
	)
	s.Read(func(*State) {
		seq = call.Outcome
		if by := call.details().answeredBy; by != nil {
			id = by.ID
		}
		if own := call.Task(); own != nil && own.Call == call {
			task = own
		}
	})
	if task != nil {
		return s.LoadTask(task)
	}
	message, err := s.loadMessage(seq, id)
	return NewOutcome(message.Result, message.Error), err
}

// LoadTask returns a task's outcome.
func (s *Session) LoadTask(task *Task) (Outcome, error) {
	var known Task
	s.Read(func(*State) { known = *task })
	message, err := s.loadMessage(known.Outcome, known.outcomeID)
	if known.Extension {
		fields := readTask(taskIn(message))
		return NewOutcome(fields.result, fields.failure), err
	}
	return NewOutcome(message.Result, message.Error), err
}

// loadMessage returns a frame's message or, of a batch, the member with that id.
func (s *Session) loadMessage(seq protocol.Seq, id protocol.ID) (protocol.Message, error) {
	if seq == 0 {
		return protocol.Message{}, nil
	}
	frame, err := s.Log.Frame(seq)
	if err != nil {
		return protocol.Message{}, err
	}
	message := frame.Message()
	for _, item := range message.Raw.Items() {
		if member := protocol.ParseValid(item); protocol.IDOf(member.ID) == id {
			return member, nil
		}
	}
	return message, nil
}
