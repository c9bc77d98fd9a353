// Package session says what frames mean. One fold turns a log's frames into
// calls, a catalog, questions, tasks and findings, whoever produced the frames.
package session

import (
	"slices"
	"sort"
	"time"

	"mcploupe/protocol"
)

// Instant is a time in nanoseconds since 1970: a third of the size of a time.Time. Zero means never.
type Instant int64

// Time converts the instant.
func (i Instant) Time() time.Time { return time.Unix(0, int64(i)) }

// State is all that is derived from a session's frames. It and everything that
// it points to may be read only under Session.Read, or in an observer or linter.
type State struct {
	// Calls holds every request of either side, in order.
	Calls       Table[Call]
	Connections []*Connection
	// Catalog holds the latest state of each list, nil until one has been seen.
	Catalog [protocol.ListKinds]*List
	// Questions holds every question in order, and OpenQuestions those that await an answer.
	Questions, OpenQuestions []*Question
	Tasks                    []*Task
	// TaskMoves holds the task of each transition, in order, for a reader that keeps up with them.
	TaskMoves []*Task
	// RunningTasks counts the tasks that have not ended.
	RunningTasks int
	// Findings holds a group for each rule that has fired, in order of first firing.
	Findings []*FindingGroup
	// Notes maps a frame to the user's note on it.
	Notes map[protocol.Seq]string
	// Marks maps the request of a call to the values that the user expects of it. No slice is changed in place.
	Marks map[protocol.Seq][]protocol.Mark

	entries     Table[Entry]
	connections map[uint32]*Connection
	tasks       map[taskKey]*Task
	findingsAt  map[protocol.Seq][]*Finding
	// updates maps a resource's URI to the notices that it changed, in order.
	updates map[string][]protocol.Seq
	words   map[string]*string
	spare   []*pending
	// heldRequests are the client's requests that wait at a breakpoint, by the number of the hold.
	heldRequests map[uint32]heldRequest
	// answeredRequests were answered there, and their frames have yet to come.
	answeredRequests map[heldRequest]bool
	// traces are the stack traces on stderr, in order, which the scanner finds.
	traces  Table[Trace]
	scanner traceScanner
	// These count bytes against their limits.
	unaskedBytes, moveBytes int
	listHistory             [protocol.ListKinds]int
}

func newState() *State {
	return &State{
		updates:     map[string][]protocol.Seq{},
		Notes:       map[protocol.Seq]string{},
		Marks:       map[protocol.Seq][]protocol.Mark{},
		connections: map[uint32]*Connection{},
		tasks:       map[taskKey]*Task{},
		findingsAt:  map[protocol.Seq][]*Finding{},
		words:       map[string]*string{},

		heldRequests:     map[uint32]heldRequest{},
		answeredRequests: map[heldRequest]bool{},
	}
}

// Last returns the number of the newest frame, which is also the count of frames.
func (s *State) Last() protocol.Seq { return protocol.Seq(s.entries.Len()) }

// Entry returns the index entry of a frame from 1 to Last.
func (s *State) Entry(seq protocol.Seq) *Entry { return s.entries.At(int(seq) - 1) }

// SeqAt returns the frame that has exactly that time, or 0.
func (s *State) SeqAt(t time.Time) protocol.Seq {
	at := Instant(t.UnixNano())
	index := sort.Search(s.entries.Len(), func(i int) bool { return s.entries.At(i).At >= at })
	if index == s.entries.Len() || s.entries.At(index).At != at {
		return 0
	}
	return protocol.Seq(index + 1)
}

// UpdatedAt returns the latest notice that a resource changed, or 0.
func (s *State) UpdatedAt(uri string) protocol.Seq {
	notices := s.updates[uri]
	count, _ := slices.BinarySearch(notices, s.Last()+1)
	if count == 0 {
		return 0
	}
	return notices[count-1]
}

// Current returns the newest connection, or nil before the first.
func (s *State) Current() *Connection {
	if len(s.Connections) == 0 {
		return nil
	}
	return s.Connections[len(s.Connections)-1]
}

// Connection returns the connection of that number, or nil.
func (s *State) Connection(number uint32) *Connection { return s.connections[number] }

// EntryKind is what a frame turned out to be.
type EntryKind uint8

// The kinds of entry.
const (
	RequestEntry EntryKind = iota
	ResultEntry
	ErrorEntry
	NotificationEntry
	// BatchEntry is several messages in one frame.
	BatchEntry
	// StrayEntry is output that is not JSON-RPC, where messages belong.
	StrayEntry
	StderrEntry
	EventEntry
)

// Entry is what stays in memory of a frame. Its body stays in the log.
type Entry struct {
	At Instant
	// Call is the call that the frame opens, answers or is about, if any.
	Call *Call
	// Size is the length of the frame's bytes.
	Size uint32
	Conn uint32
	Kind EntryKind
	From protocol.Side
	// Level is set for a log message.
	Level protocol.Level
	// Severity is that of the frame's worst finding.
	Severity Severity
	// Failed marks an error, a result with isError, or an event that reports a failure.
	Failed bool

	method *string
}

// Method returns the method of a request or notification, that of the request
// which a response answers, or an event's type.
func (e *Entry) Method() string {
	if e.method == nil {
		return ""
	}
	return *e.method
}

// Limits on the methods and names that the index keeps.
const (
	maxWordLength = 2048
	maxWords      = 1 << 14
)

// word returns a shared copy of a method or name, since a few of them fill most of a session.
func (s *State) word(text []byte) *string {
	text = text[:min(len(text), maxWordLength)]
	if known := s.words[string(text)]; known != nil {
		return known
	}
	if len(s.words) == maxWords {
		clear(s.words)
	}
	word := string(text)
	s.words[word] = &word
	return &word
}
