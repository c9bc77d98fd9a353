package script_test

import (
	"os/exec"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestStepsRunInTurnInAProcess(t *testing.T) {
	server := script.New(protocol.Rev20251125).
		AtStart(script.Raw("banner ")).
		On("tools/call a", script.Result(`1`)).
		On("tools/call a", script.Repeat(2, script.Line("round $n")), script.Result(`$params`)).
		On("silent").
		AtEOF(script.Exit(7))
	command := server.Command(t)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}
{"jsonrpc":"2.0","id":"2","method":"tools/call","params":{"name":"a"}}
{"jsonrpc":"2.0","id":3,"method":"silent"}
{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"b"}}
{"jsonrpc":"2.0","id":5,"method":"tools/list"}
`)
	output, _ := cmd.Output()
	want := `banner {"jsonrpc":"2.0","id":1,"result":1}
round 1
round 2
{"jsonrpc":"2.0","id":"2","result":{"name":"a"}}
{"jsonrpc":"2.0","id":4,"error":{"code":-32601,"message":"Method not found"}}
{"jsonrpc":"2.0","id":5,"result":{"tools":[]}}
`
	if string(output) != want || cmd.ProcessState.ExitCode() != 7 || len(server.Received(t)) != 5 {
		t.Errorf("exit code %d, %d lines received, output:\n%s", cmd.ProcessState.ExitCode(), len(server.Received(t)), output)
	}
}

func TestWaitingStepsLetOtherMessagesThrough(t *testing.T) {
	server := script.New(protocol.Rev20251125).
		On("tools/call", script.Ask("0", "roots/list", ""), script.Await("go/on"), script.Result(`$answer`), script.Exit(0)).
		AtEOF(script.Await("never"))
	var out strings.Builder
	server.Serve(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call"}
{"jsonrpc":"2.0","id":2,"method":"ping"}
{"jsonrpc":"2.0","id":0,"result":{}}
{"jsonrpc":"2.0","method":"go/on"}
`), &out, &out)
	want := `{"jsonrpc":"2.0","id":0,"method":"roots/list"}
{"jsonrpc":"2.0","id":2,"result":{}}
{"jsonrpc":"2.0","id":1,"result":{"jsonrpc":"2.0","id":0,"result":{}}}
`
	if out.String() != want {
		t.Errorf("got:\n%s", out.String())
	}
}
