package protocol

import (
	"fmt"
	"net/http"
)

// Step is one stage of connecting or signing in, with how it went.
type Step struct {
	// Phase is "connect" or "auth".
	Phase  string `json:"phase"`
	Name   string `json:"name"`
	Failed bool   `json:"failed,omitzero"`
	Detail string `json:"detail,omitempty"`
	// Hint says what to try after a failure.
	Hint string `json:"hint,omitempty"`
}

func (Step) EventType() string { return "step" }
func (e Step) Summary() string {
	if e.Failed {
		return e.Name + " failed: " + e.Detail
	}
	return e.Name + ": " + e.Detail
}

// HTTPRequest opens an HTTP exchange. A message in its body is a frame of its own.
type HTTPRequest struct {
	Method string      `json:"method"`
	URL    string      `json:"url"`
	Header http.Header `json:"headers,omitempty"`
	// Body is a body that is not an MCP message, such as a token request.
	Body string `json:"body,omitempty"`
}

func (HTTPRequest) EventType() string { return "http-request" }
func (e HTTPRequest) Summary() string { return e.Method + " " + e.URL }

// HTTPResponse is the head of an exchange's reply, or the error that came in its place.
type HTTPResponse struct {
	Status int         `json:"status,omitzero"`
	Header http.Header `json:"headers,omitempty"`
	// Body is a body that is not an MCP message, such as an error page.
	Body  string `json:"body,omitempty"`
	Error string `json:"error,omitempty"`
}

func (HTTPResponse) EventType() string { return "http-response" }
func (e HTTPResponse) Summary() string {
	if e.Status == 0 {
		return e.Error
	}
	return fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status))
}
