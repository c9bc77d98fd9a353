package e2e

import (
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestAResultHasItsSizeClickableTabsAndExactHints(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(plainTool).On("tools/call", script.Text("forty-two"))
	s := newUser(t).OpenSized(160, 30, target(server.Command(t))...).WaitFor("plain", "y copy command")
	s.Press("enter", "enter").WaitFor("forty-two", "72 B  rendered", "y copy text", "C copy command").Press("y").WaitClipboard("forty-two")
	s.Click("diff").WaitFor("no earlier run").Click("json").WaitFor(`"type": "text"`)
	s.Press("r").WaitFor("run 2", `"type": "text"`).Click("diff").WaitFor("The same as the run before", "/ search")
	s.Click("rendered").WaitGone("The same as")
	s.Resize(70, 24).WaitFor("72 B  rendered ─").Click("rendered").WaitFor("72 B  json ─")
}
