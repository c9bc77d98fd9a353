package protocol

import "fmt"

// Held says that a breakpoint stopped a message, and keeps it as its sender wrote
// it. The message is a Wire frame only if and when it goes on.
type Held struct {
	// Number names the hold in the Released that follows.
	Number uint32
	// Breakpoint is the filter that matched, or empty after a step.
	Breakpoint string
	// Label says what the message is, as in "reply to tools/call search #7".
	Label   string
	Message []byte
}

func (Held) EventType() string { return "held" }
func (e Held) Summary() string {
	if e.Breakpoint == "" {
		return e.Label + " after a step"
	}
	return e.Label + " at " + e.Breakpoint
}

// encode embeds the message verbatim, which reflection would not.
func (e Held) encode() JSON {
	body := M("msg", e.Message)
	if !Valid(e.Message) {
		body = M("text", String(string(e.Message)))
	}
	return Object(M("type", String(e.EventType())), M("number", Int(int64(e.Number))),
		M("breakpoint", OptionalString(e.Breakpoint)), M("label", String(e.Label)), body)
}

func decodeHeld(data []byte) (Event, error) {
	fields := JSON(data)
	number, _ := fields.Get("number").Int()
	e := Held{Number: uint32(number), Breakpoint: fields.Get("breakpoint").Text(), Label: fields.Get("label").Text()}
	if message := fields.Get("msg"); message != nil {
		e.Message = message.Clone()
	} else {
		e.Message = []byte(fields.Get("text").Text())
	}
	return e, nil
}

// Release is what becomes of a held message.
type Release string

const (
	// Continued sends it on as it is.
	Continued Release = "continued"
	// Edited sends other bytes in its place.
	Edited Release = "edited"
	// Dropped sends nothing.
	Dropped Release = "dropped"
	// Replied keeps a request from its receiver, and gives its sender a reply.
	Replied Release = "answered"
	// Withdrawn means that its connection or exchange ended first.
	Withdrawn Release = "withdrawn"
)

// Released ends a hold. What went out follows as Wire frames.
type Released struct {
	Number uint32  `json:"number"`
	Label  string  `json:"label"`
	How    Release `json:"how"`
	Detail string  `json:"detail,omitempty"`
}

func (Released) EventType() string { return "released" }
func (e Released) Summary() string {
	if e.Detail == "" {
		return fmt.Sprintf("%s: %s", e.Label, e.How)
	}
	return fmt.Sprintf("%s: %s (%s)", e.Label, e.How, e.Detail)
}
