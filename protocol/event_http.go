package protocol

import (
	"fmt"
	"net/http"
	"strings"
)

// The phases of a Step.
const (
	PhaseConnect = "connect"
	PhaseAuth    = "auth"
)

// Step is one stage of connecting or signing in, with how it went.
type Step struct {
	// Phase is PhaseConnect or PhaseAuth.
	Phase  string `json:"phase"`
	Name   string `json:"name"`
	Failed bool   `json:"failed,omitzero"`
	Detail string `json:"detail,omitempty"`
	// Hint says what to try after a failure.
	Hint string `json:"hint,omitempty"`
	// Transport is set by the step that finds it to be another than the Start gave.
	Transport string `json:"transport,omitempty"`
}

func (Step) EventType() string { return "step" }
func (e Step) Summary() string {
	if e.Failed {
		return e.Name + " failed: " + e.Detail
	}
	return e.Name + ": " + e.Detail
}

// HTTPRequest opens an HTTP exchange. A message in its body is a frame of its own.
// Each redirect, retry after sign-in and resumed stream is one more HTTPRequest
// and HTTPResponse under the same exchange number.
type HTTPRequest struct {
	Method string
	URL    string
	Header http.Header
	// Body is a body that is not an MCP message, such as a token request.
	Body string
}

func (HTTPRequest) EventType() string { return "http-request" }
func (e HTTPRequest) Summary() string { return e.Method + " " + e.URL }

// HTTPResponse is the head of an exchange's reply, or the error that came in its place.
type HTTPResponse struct {
	Status int
	Header http.Header
	// Body is a body that is not an MCP message, such as an error page.
	Body  string
	Error string
}

func (HTTPResponse) EventType() string { return "http-response" }
func (e HTTPResponse) Summary() string {
	if e.Status == 0 {
		return e.Error
	}
	return fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status))
}

// StreamEvent is what a server-sent event held besides a message: an id, a
// retry time, or a type of its own. A message follows as a frame of its own,
// and an event that is nothing but a message has no StreamEvent.
type StreamEvent struct {
	// Name is the event's type, unless that is "message".
	Name string `json:"event,omitempty"`
	ID   string `json:"id,omitempty"`
	// Retry is how many milliseconds to wait before coming back to the stream.
	Retry *int64 `json:"retry,omitzero"`
	// Data is the start of the data of an event that has a Name.
	Data string `json:"data,omitempty"`
	// Message says that the event carried a message.
	Message bool `json:"message,omitzero"`
}

func (StreamEvent) EventType() string { return "sse" }
func (e StreamEvent) Summary() string {
	parts := []string{"event"}
	switch {
	case e.Name != "":
		parts = append(parts, e.Name, e.Data)
	case e.ID != "" && !e.Message:
		parts = []string{"priming event"}
	}
	if e.ID != "" {
		parts = append(parts, "id "+e.ID)
	}
	if e.Retry != nil {
		parts = append(parts, fmt.Sprintf("retry %d ms", *e.Retry))
	}
	return strings.Join(parts, " ")
}
