package e2e

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestFaultyRepliesEndACallAndFailItsRecording(t *testing.T) {
	const result = `{"jsonrpc":"2.0","id":$id,"result":{"content":[]}}`
	for name, test := range map[string]struct {
		revision   protocol.Revision
		reply      string
		code       int
		said, rule string
	}{
		"a null id":      {protocol.LatestLegacy, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"no table"}}` + "\n", 1, "no table", "response-unmatched"},
		"no line feed":   {protocol.LatestLegacy, result, 0, "no line feed", "stdio-framing"},
		"a header":       {protocol.LatestLegacy, "Content-Length: 48\r\n\r\n" + result, 3, "cannot be read: it has Content-Length framing", "stdio-framing"},
		"NaN":            {protocol.LatestLegacy, strings.Replace(result, "[]", "[NaN]", 1) + "\n", 3, "cannot be read", "json-invalid"},
		"an unknown end": {protocol.Latest, strings.Replace(result, `"content"`, `"resultType":"soon","content"`, 1) + "\n", 1, "unknown resultType", "result-type"},
	} {
		t.Run(name, func(t *testing.T) {
			u, server := newUser(t), script.New(test.revision).Tools(plainTool).On(protocol.CallTool, script.Raw(test.reply))
			u.Run(on(target(server.Command(t)), "call", "plain", "--record", "call.jsonl")...).Exits(test.code).Says(test.said, test.rule)
			u.Run("check", "call.jsonl").Exits(1).Prints(test.rule)
		})
	}
}

func TestASlowStartIsNotTakenForSilence(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not tell whether a pipe has been read")
	}
	server := script.New(protocol.Latest).Tools(plainTool).AtStart(script.Sleep(1700 * time.Millisecond))
	newUser(t).Run(on(target(server.Command(t)), "list", "tools")...).Exits(0)
	if got := server.Received(t); len(got) != 2 || !got[1].Method.Is(protocol.ListTools) {
		t.Errorf("the server got %d messages, want only the probe and tools/list", len(got))
	}
}

func TestWhatAServerLogsOfTheProbeIsFoldedUnderIt(t *testing.T) {
	server := script.New(protocol.LatestLegacy).Tools(plainTool).
		On(protocol.Discover, script.Stderr("WARNING:root:Failed to validate request: 20 validation errors for ClientRequest"),
			script.Repeat(20, script.Stderr("PingRequest.method\n  Input should be 'ping'")), script.Error(protocol.CodeInvalidParams, "no")).
		On(protocol.CallTool, script.Stderr("out of memory"), script.Exit(3))
	u := newUser(t)
	crash := u.Run(on(target(server.Command(t)), "call", "plain", "--record", "crash.jsonl")...).Exits(3).Says("out of memory")
	whole := u.Run("share", "crash.jsonl", "-o", "-").Exits(0).Prints("left out 40 more lines", "out of memory")
	for _, shown := range []outcome{crash, whole, u.Run("log", "crash.jsonl").Prints("[+40 lines: --unfold]"), u.Run("share", "crash.jsonl", "--markdown", "-o", "-").Exits(0).Prints("out of memory")} {
		if strings.Contains(shown.String(), "PingRequest") {
			t.Errorf("the probe's log is shown:\n%s", shown)
		}
	}
	u.OpenSized(100, 40, "open", "crash.jsonl").WaitFor("complaint about the probe", "41 lines").
		Click("complaint about the probe").Press("right").WaitFor("stderr  PingRequest.method")
}
