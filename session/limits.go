package session

import (
	"fmt"

	"mcploupe/protocol"
)

// What a server can make the state hold, beyond an index entry for each frame. docs/limits.md lists these.
const (
	// MaxOpenRequests is how many of a server's requests may be unanswered, and maxOpenBytes the size of their params.
	MaxOpenRequests = 16_384
	maxOpenBytes    = 64 << 20
	// MaxOpenQuestions is how many questions may await an answer. Further ones are refused at once.
	MaxOpenQuestions = 256
	// maxUnaskedBytes is how much is kept of the questions that nobody will be asked.
	maxUnaskedBytes        = 16 << 20
	maxQuestionsPerMessage = 1024

	maxIDLength     = 1024
	maxMethodLength = 128
	maxUpdated      = 65_536

	// A task that no call started is taken up only below these counts.
	maxRunningTasks = 10_000
	maxTasks        = 100_000
	maxMoveBytes    = 16 << 20

	// MaxPages is the most pages that are fetched of one list.
	MaxPages       = 10_000
	maxListEntries = 200_000
	maxListBytes   = 256 << 20
	// maxListHistory is how much is kept of a list's earlier states.
	maxListHistory = 64 << 20
	// itemCost is roughly what an entry takes beyond its own bytes.
	itemCost = 256
)

// LimitReached marks a frame that is recorded, but not wholly acted on.
var LimitReached = &Rule{
	ID: "mcploupe-limit", Severity: Hint,
	Summary: "The frame is recorded, but is past a limit on what mcploupe keeps track of",
	Fix:     "Look for a loop in the server. docs/limits.md lists the limits.",
}

func (u *Update) pastLimit(format string, args ...any) string {
	return u.Report(LimitReached, "", fmt.Sprintf(format, args...)).Detail
}

// rejectExcessRequest ends a server's request that is one too many, and reports whether it did.
func (u *Update) rejectExcessRequest(call *Call) bool {
	var problem string
	switch conn := u.Conn; {
	case call.From != protocol.Server:
		return false
	case len(call.ID) > maxIDLength:
		call.ID = protocol.ID(protocol.String(string(call.ID[:maxMethodLength])))
		problem = u.pastLimit("ignored: its id is longer than %d bytes", maxIDLength)
	case !conn.owesTooMuch():
		return false
	case conn.owedBytes >= maxOpenBytes:
		problem = u.pastLimit("ignored: %d MiB of the server's requests are unanswered", maxOpenBytes>>20)
	default:
		problem = u.pastLimit("ignored: %d requests of the server are unanswered", MaxOpenRequests)
	}
	u.giveUp(call, Lost, *u.State.word([]byte(problem)))
	return true
}

// refuseTooDeep fails the call whose reply nests too deeply to be read, and reports whether the message does.
func (u *Update) refuseTooDeep() bool {
	text := protocol.JSON(u.Frame.Data)
	if u.Message.Type != protocol.NotJSON || !protocol.TooDeep(text) {
		return false
	}
	problem := u.pastLimit("the message nests deeper than the limit of %d levels", protocol.MaxDepth)
	if text.Get("method") == nil {
		u.Call = u.Conn.OpenCall(u.Frame.From.Other(), protocol.IDOf(text.Get("id")))
		u.giveUp(u.Call, Failed, problem)
	}
	return true
}

// owesTooMuch reports whether a further request of the server would be ignored.
func (c *Connection) owesTooMuch() bool {
	return c.owed+c.displaced >= MaxOpenRequests || c.owedBytes >= maxOpenBytes
}

// owe counts a request of the server in (1) or out (-1).
func (c *Connection) owe(request *pending, sign int) {
	if request.call.From == protocol.Server {
		c.owed, c.owedBytes = c.owed+sign, c.owedBytes+sign*len(request.params)
	}
}

// keepParams gives a question its own copy of its params, unless a flood of such questions has used up the room.
func (u *Update) keepParams(q *Question) {
	crowded := q.Via == Pushed && len(u.State.OpenQuestions) >= MaxOpenQuestions
	if crowded || q.Undeclared != "" || q.Malformed != "" || q.Kind == RootsQuestion {
		u.State.unaskedBytes += len(q.Params)
		if u.State.unaskedBytes > maxUnaskedBytes {
			q.Params = nil
			if q.Malformed == "" && q.Kind != RootsQuestion {
				q.Malformed = "it came in a flood of questions"
			}
		}
	}
	q.Params = q.Params.Clone()
}

// roomForQuestion reports whether the message's next question, counted from 0, may be raised.
func (u *Update) roomForQuestion(index int) bool {
	if index >= maxQuestionsPerMessage {
		u.pastLimit("only the first %d questions of a message are read", maxQuestionsPerMessage)
	}
	return index < maxQuestionsPerMessage
}

// roomForTask reports whether a task that no call started may be taken up.
func (u *Update) roomForTask(id string) bool {
	room := len(id) <= maxIDLength && u.State.RunningTasks < maxRunningTasks && len(u.State.Tasks) < maxTasks
	if !room && len(u.findings) == 0 {
		u.pastLimit("a task is left off the board, which takes %d running, %d in all and ids of %d bytes", maxRunningTasks, maxTasks, maxIDLength)
	}
	return room
}

// shorten cuts the message of a task's move, once those of earlier moves have used up the room.
func (s *State) shorten(move *Transition) {
	s.moveBytes += len(move.Message)
	if s.moveBytes > maxMoveBytes {
		move.Message = *s.word([]byte(move.Message[:min(len(move.Message), maxMethodLength)]))
	}
}

// noteUpdated marks a resource as changed. Past the limit, the marks start afresh.
func (u *Update) noteUpdated(uri []byte) {
	if len(u.State.updates) >= maxUpdated {
		clear(u.State.updates)
	}
	if len(uri) <= maxWordLength {
		u.State.updates[string(uri)] = append(u.State.updates[string(uri)], u.Frame.Seq)
	}
}

// trimHistory forgets all but the state before a list, once its earlier states take too much room.
func (s *State) trimHistory(list *List, size int) {
	s.listHistory[list.Kind] += size
	if s.listHistory[list.Kind] > maxListHistory {
		s.listHistory[list.Kind], list.Previous.Previous, list.Previous.replaced = 0, nil, nil
	}
}
