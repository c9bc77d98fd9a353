package e2e

import (
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestRewindingShowsTheCatalogAsItWas(t *testing.T) {
	t.Parallel()
	const swap = `{"name":"swap","inputSchema":{"type":"object"}}`
	server := script.New(protocol.Rev20251125).
		On(protocol.ListTools, script.Result(`{"tools":[`+swap+`]}`)).
		On(protocol.ListTools, script.Result(`{"tools":[`+swap+`,{"name":"later_tool","inputSchema":{"type":"object"}}]}`)).
		On(protocol.CallTool, script.Text("it is swapped"), script.Notify(protocol.ToolsChanged, ""))
	s := newUser(t).OpenSized(120, 30, target(server.Command(t))...).WaitFor("swap")
	s.Press("ctrl+t", "enter", "enter").WaitFor("it is swapped", "later_tool")

	s.Press("<").WaitFor("REWOUND", "it is swapped").WaitGone("later_tool")
	s.Press("{").WaitGone("it is swapped").Press("r").WaitFor("This is the past")
	s.Press(">").WaitFor("it is swapped")
	s.Press("W").WaitFor("later_tool").WaitGone("REWOUND")
}

func TestRewindingFindsTheQuestionThatWasOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := script.New(protocol.Rev20251125).On(protocol.CallTool,
		script.Ask("7", protocol.Elicit, `{"message":"Which dock?","requestedSchema":{"type":"object","properties":{}}}`), script.Text("done"))
	u.Run(on(target(server.Command(t)), "call", "ship", "--non-interactive")...).Exits(0)
	s := u.OpenSized(120, 30, "open").WaitFor("elicitation/create")
	s.Press("/").Type("method:elicitation/create").Press("enter").WaitGone("tools/list").Press("G", "w").WaitFor("1 open question")
	s.Press("Q").WaitFor("Which dock?")
}

func TestANoteStaysInTheRecording(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "call", "list_orders")...).Exits(0)
	s := u.OpenSized(120, 30, "open").WaitFor("list_orders")
	s.Press("g", "m").WaitFor("goes along").Type("starts slowly").Press("enter").WaitGone("goes along").WaitFor("starts slowly")
	s.Press("q").WaitExit()
	u.OpenSized(120, 30, "open").WaitFor("list_orders").Press("M").WaitFor("Notes", "starts slowly")
}

func TestAFrameTakesANoteWhileItsDetailIsRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "call", "misbehave", "--arg", "how=wrong_output")...)
	s := u.OpenSized(120, 30, "open").WaitFor("1 finding").Press("6").WaitFor("tool-output-mismatch").Press("enter").WaitFor("[reply]", "esc back")
	s.Press("m").WaitFor("An empty note is removed").Type("see this").Press("enter").WaitGone("An empty note is removed").Press("q").WaitExit()
	u.Run("log").Prints("see this")
}
