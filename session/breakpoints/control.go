// Package breakpoints stops messages on their way, in our own sessions and in taps alike.
package breakpoints

import (
	"context"
	"time"

	"mcploupe/protocol"
)

// Control operates a Gate, in this process or in a tap's.
type Control interface {
	// Apply carries out a command. It may wait, so it is not for the UI loop.
	Apply(Command) error
	// Next waits for a change and returns the status after it. It serves one caller.
	Next(context.Context) (Status, error)
}

// Command changes the breakpoints, or settles a held message, or both.
type Command struct {
	// Add is a filter to stop at, and Remove one to stop at no more.
	Add    string `json:"add,omitempty"`
	Remove string `json:"remove,omitempty"`
	// Step holds the next message, whatever it is.
	Step bool `json:"step,omitzero"`
	// Clear removes every breakpoint, and continues all that is held.
	Clear bool `json:"clear,omitzero"`
	// Open are the requests that await their reply. A gate sees nothing while it has
	// no breakpoints, so it needs them to know what the first replies are about.
	Open []protocol.Frame `json:"open,omitempty"`

	// Held is the number of the message that the Decision is on, or 0.
	Held     uint32   `json:"held,omitzero"`
	Decision Decision `json:"verdict,omitzero"`
}

// Decision is what to do with a held message.
type Decision struct {
	How protocol.Release `json:"how"`
	// Data is what goes out in the message's place, or the reply to it.
	Data []byte `json:"data,omitempty"`
	// DelayMS is how many milliseconds to wait first.
	DelayMS int64 `json:"delayMs,omitzero"`
}

// Status is the state of a gate.
type Status struct {
	Breakpoints []Breakpoint `json:"breakpoints"`
	Stepping    bool         `json:"stepping"`
	// Held are the messages that await a decision, oldest first.
	Held []Message `json:"held"`
	// Delayed counts those that have one, and Behind those that must not overtake another.
	Delayed int `json:"delayed"`
	Behind  int `json:"behind"`
}

// Breakpoint is a filter, and how many messages it has held.
type Breakpoint struct {
	Filter string `json:"filter"`
	Hits   int    `json:"hits"`
}

// Message is a held message. Its text is untrusted.
type Message struct {
	Number uint32        `json:"number"`
	From   protocol.Side `json:"from"`
	Type   protocol.Type `json:"type"`
	ID     protocol.ID   `json:"id"`
	// Method is its own or, for a reply, its request's.
	Method string `json:"method"`
	Label  string `json:"label"`
	// Breakpoint is empty after a step.
	Breakpoint string    `json:"breakpoint"`
	Since      time.Time `json:"since"`
	Data       []byte    `json:"data"`
}
