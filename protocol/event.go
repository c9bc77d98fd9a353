package protocol

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Event is something in a session that is not a message: a process's start or
// exit, an HTTP exchange, or what mcploupe itself did.
type Event interface {
	// EventType is the "type" member of the encoded event.
	EventType() string
	// Summary describes the event in one line. It may hold untrusted text.
	Summary() string
}

// EventFrame wraps an event in a frame.
func EventFrame(from Side, event Event) Frame {
	if direct, ok := event.(interface{ encode() JSON }); ok {
		return Frame{From: from, Channel: Meta, Data: direct.encode(), Valid: true}
	}
	fields, err := json.Marshal(event, tolerant)
	if err != nil {
		fields = Object(M("unencodable", String(err.Error())))
	}
	return Frame{From: from, Channel: Meta, Data: Object(M("type", String(event.EventType()))).Merge(fields)}
}

// Event decodes a Meta frame. What cannot be decoded is an UnknownEvent.
func (f Frame) Event() Event {
	kind := JSON(f.Data).Get("type").Text()
	if decode, known := eventDecoders[kind]; known {
		if event, err := decode(f.Data); err == nil {
			return event
		}
	}
	return UnknownEvent{Type: kind}
}

var eventDecoders = map[string]func([]byte) (Event, error){
	"start":         decodeEvent[Start],
	"exit":          decodeEvent[Exit],
	"oversize":      decodeEvent[Oversize],
	"unterminated":  decodeEvent[Unterminated],
	"gap":           decodeEvent[Gap],
	"abandoned":     decodeEvent[Abandoned],
	"answered":      decodeEvent[Answered],
	"attached":      decodeEvent[Attached],
	"resumed":       decodeEvent[Resumed],
	"notice":        decodeEvent[Notice],
	"note":          decodeEvent[Note],
	"expect":        decodeEvent[Expect],
	"held":          decodeHeld,
	"released":      decodeEvent[Released],
	"step":          decodeEvent[Step],
	"http-request":  decodeHTTPRequest,
	"http-response": decodeHTTPResponse,
	"sse":           decodeEvent[StreamEvent],
}

func decodeEvent[E Event](data []byte) (Event, error) {
	var event E
	err := json.Unmarshal(data, &event, tolerant)
	if err != nil {
		event = *new(E)
		err = json.Unmarshal(withPlainIntegers(data), &event, tolerant)
	}
	return event, err
}

// withPlainIntegers undoes the 12.0 or 1.2e1 that another tool may have saved for an event's 12.
func withPlainIntegers(event JSON) JSON {
	var members []Member
	for name, value := range event.Members() {
		if whole, ok := value.Int(); ok {
			value = Int(whole)
		}
		members = append(members, M(name, value))
	}
	return Object(members...)
}

// UnknownEvent is an event of a type that this release does not read.
type UnknownEvent struct {
	Type string `json:"-"`
}

func (e UnknownEvent) EventType() string { return e.Type }
func (e UnknownEvent) Summary() string   { return e.Type }

// Start opens a connection.
type Start struct {
	// Transport is "stdio", "http" or "sse".
	Transport string `json:"transport"`
	// Command is as the user gave it; Path is the program that it resolved to.
	Command []string `json:"command,omitempty"`
	Path    string   `json:"path,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Env holds the KEY=VALUE pairs that were set on top of the inherited environment.
	Env      []string `json:"env,omitempty"`
	CleanEnv bool     `json:"cleanEnv,omitzero"`
	PID      int      `json:"pid,omitzero"`
	URL      string   `json:"url,omitempty"`
	// CA, Cert and Key name the TLS files that were given.
	CA   string `json:"caFile,omitempty"`
	Cert string `json:"certFile,omitempty"`
	Key  string `json:"keyFile,omitempty"`
	// Insecure means that certificates were not checked.
	Insecure bool `json:"insecure,omitzero"`
	// Tapped means that the client is a host's, not ours.
	Tapped bool `json:"tapped,omitzero"`
}

func (Start) EventType() string { return "start" }
func (e Start) Summary() string {
	if e.URL != "" {
		return "connecting to " + e.URL
	}
	return "started " + strings.Join(e.Command, " ")
}

// Exit ends a connection, or an attempt at one.
type Exit struct {
	// Code is the process's exit status, if it had one.
	Code   *int   `json:"code,omitzero"`
	Signal string `json:"signal,omitempty"`
	// Error says why it could not start or had to be given up, and Hint what to try.
	Error string `json:"error,omitempty"`
	Hint  string `json:"hint,omitempty"`
	// Asked means that we ended it.
	Asked bool `json:"asked,omitzero"`
}

func (Exit) EventType() string { return "exit" }
func (e Exit) Summary() string {
	switch {
	case e.Error != "":
		return e.Error
	case e.Asked:
		return "disconnected"
	case e.Signal != "":
		return "the server was ended by " + e.Signal
	case e.Code != nil:
		return fmt.Sprintf("the server exited with code %d", *e.Code)
	}
	return "the connection closed"
}

// Oversize stands for a message that was skipped for exceeding MaxMessageSize.
type Oversize struct {
	Size int64 `json:"size"`
	// Replies is the id of the request that it seems to answer, where its ends show one.
	Replies JSON `json:"replies,omitzero"`
}

func (Oversize) EventType() string { return "oversize" }
func (e Oversize) Summary() string {
	return fmt.Sprintf("skipped a message of %d bytes: the limit is %d MiB", e.Size, MaxMessageSize>>20)
}

// Unterminated comes before a message on stdio that no line feed followed.
type Unterminated struct {
	// Replies is the message's id, if it is a response.
	Replies JSON `json:"replies,omitzero"`
}

func (Unterminated) EventType() string { return "unterminated" }
func (Unterminated) Summary() string   { return "no line feed follows the next message" }

// Gap stands for frames that are missing from the log.
type Gap struct {
	Frames int    `json:"frames"`
	Reason string `json:"reason"`
	// Omitted means that they were left out on purpose, and nothing went wrong.
	Omitted bool `json:"omitted,omitzero"`
	// Text is what another tool's file has of the message, and Replies the id of the request that it answers.
	Text    string `json:"text,omitempty"`
	Replies JSON   `json:"replies,omitzero"`
}

func (Gap) EventType() string { return "gap" }

func (e Gap) Summary() string {
	if e.Omitted {
		return fmt.Sprintf("%d left out: %s", e.Frames, e.Reason)
	}
	return fmt.Sprintf("%d missing from the log: %s", e.Frames, e.Reason)
}

// Reasons for abandoning a request.
const (
	AbandonTimeout   = "timeout"
	AbandonCancelled = "cancelled"
	AbandonFailed    = "failed"
)

// Abandoned says that a request's sender stopped waiting for its outcome.
type Abandoned struct {
	ID JSON `json:"id"`
	// Reason is one of the Abandon constants.
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

func (Abandoned) EventType() string { return "abandoned" }
func (e Abandoned) Summary() string { return fmt.Sprintf("gave up on #%s: %s", e.ID, e.Detail) }

// Answered marks the moment at which a question was settled, where the answer
// itself goes out later or never. It holds no content.
type Answered struct {
	// Asked is the time of the frame that raised the question, and Key its key there.
	Asked   time.Time `json:"asked"`
	Key     string    `json:"key,omitempty"`
	Outcome string    `json:"outcome"`
}

func (Answered) EventType() string { return "answered" }
func (e Answered) Summary() string { return strings.TrimSpace("question "+e.Key) + " " + e.Outcome }

// Attached marks the taking up of a server's task that was started elsewhere, or in an earlier run.
type Attached struct {
	TaskID string `json:"taskId"`
	// Tool is the tool that it runs, if that is remembered.
	Tool string `json:"tool,omitempty"`
}

func (Attached) EventType() string { return "attached" }
func (e Attached) Summary() string {
	return strings.TrimSpace("attached task " + e.TaskID + " " + e.Tool)
}

// Resumed stands for the handshake of an HTTP session that an earlier connection opened.
type Resumed struct {
	Revision Revision `json:"revision"`
	// Client and Server hold what each side said of itself, as in the params and the result of initialize.
	Client JSON `json:"client"`
	Server JSON `json:"server"`
}

func (Resumed) EventType() string { return "resumed" }
func (Resumed) Summary() string   { return "resuming a session that was kept for its tasks" }

// Notice is mcploupe's own remark on the session, such as why it fell back to another era.
type Notice struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitzero"`
	// Until is the end of a wait that the server has asked for.
	Until time.Time `json:"until,omitzero"`
	// Next names the file, in the same folder, in which the recording goes on.
	Next string `json:"next,omitempty"`
	// OnPurpose says that the client's next answer or retry is wrong on purpose, and so is no finding.
	OnPurpose bool `json:"onPurpose,omitzero"`
	// Searching, if set, says whether the calls that follow are those of a search of branches.
	Searching *bool `json:"searching,omitzero"`
}

func (Notice) EventType() string { return "notice" }
func (e Notice) Summary() string { return e.Text }

// Note is a user's remark on a frame.
type Note struct {
	// On is the time of the frame. A later note replaces an earlier one; empty text removes it.
	On   time.Time `json:"on"`
	Text string    `json:"text"`
}

func (Note) EventType() string { return "note" }
func (e Note) Summary() string { return "note: " + e.Text }

// Expect is a user's mark on a value of a call's outcome, which an exported scenario then expects.
type Expect struct {
	// On is the time of the call's request.
	On time.Time `json:"on"`
	Mark
	// Off takes an earlier mark off.
	Off bool `json:"off,omitzero"`
}

// Mark names a value of an outcome.
type Mark struct {
	// Path is a jq path into the result, or into an object with the error. It may pass through fromjson.
	Path string `json:"path"`
	// Line, if set, is one line of the text there. The first is 1.
	Line int `json:"line,omitzero"`
}

func (Expect) EventType() string { return "expect" }
func (e Expect) Summary() string {
	if e.Off {
		return "no longer expect: " + e.Path
	}
	return "expect: " + e.Path
}

// IsRemark reports whether events of a type are what the user added about an earlier frame.
func IsRemark(eventType string) bool {
	return eventType == Note{}.EventType() || eventType == Expect{}.EventType()
}
