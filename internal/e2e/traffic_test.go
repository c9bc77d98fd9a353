package e2e

import (
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestComposedRequestsAreSentEditedAndRepeated(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(`{"name":"count","inputSchema":{"type":"object"}}`).
		On("tools/call count", script.Text("first answer")).
		On("tools/call count", script.Text("second answer")).
		On("tools/call count", script.Text("third answer"))
	s := newUser(t).OpenSized(160, 45, target(server.Command(t))...).WaitFor("Tools 1")
	s.Press("4", "c").WaitFor("Compose a request").Type("tools/call").Press("tab").Type(`{"name":"count","n":9223372036854775807`)
	s.Press("enter").WaitFor("Not JSON at").Press("esc").WaitGone("Compose a request")
	s.Press("c").WaitFor("9223372036854775807").Type("}").Press("enter").WaitFor("first answer").WaitGone("Compose a request")
	s.Press("r").WaitFor("second answer")
	s.Press("e").WaitFor("Edit and resend").Press("enter").WaitFor("third answer")
	var exact int
	for _, message := range server.Received(t) {
		if string(message.Params.Get("n")) == "9223372036854775807" {
			exact++
		}
	}
	if exact != 3 {
		t.Errorf("the server got the number intact %d times, want 3", exact)
	}
}

func TestExactBytesAreSentAndCancelled(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(`{"name":"slow","inputSchema":{"type":"object"}}`).
		On("tools/call slow", script.Await("notifications/cancelled"), script.Stderr("told to stop"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("Tools 1")
	s.Press("4", "c").WaitFor("Compose a request").Press("ctrl+r").Paste(`{"id":"mine","jsonrpc":"2.0","method":"tools/call","params":{"name":"slow"}}`)
	s.Press("enter").WaitFor("#mine", "x cancel").Press("x").WaitFor("told to stop")
}

func TestAFindingLeadsToItsFrame(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(`{"name":"one","inputSchema":{"type":"object"}}`).AtStart(script.Line("booting the database"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("Tools 1")
	s.Press("6").WaitFor("stdio-noise", "the server is at fault").Press("enter").WaitFor("paused", "from the server", "booting the database")
	s.Press("/").Type("is:stray").WaitFor("1 match").WaitGone("tools/list")
}
