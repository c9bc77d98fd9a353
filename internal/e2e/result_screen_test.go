package e2e

import (
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestAResultHasItsSizeClickableTabsAndExactHints(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(plainTool).On("tools/call", script.Text("forty-two"))
	for _, columns := range []int{80, 160} {
		s := newUser(t).OpenSized(columns, 30, target(server.Command(t))...).WaitFor("plain", "y copy command")
		s.Press("enter", "enter").WaitFor("forty-two", "48 B", "y copy text").Press("y").WaitClipboard("forty-two")
		s.Click("diff").WaitFor("no earlier run").Click("json").WaitFor(`"type": "text"`)
		s.Press("r").WaitFor("run 2").WaitFor(`"type": "text"`).Click("diff").WaitFor("The same as the run before", "/ search")
		s.Click("rendered").WaitGone("The same as")
	}
}
