//go:build interop

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

// recordedRun runs a command that must succeed, and checks that its recording holds each text.
func recordedRun(t *testing.T, args []string, recorded ...string) outcome {
	t.Helper()
	file := filepath.Join(t.TempDir(), "session.jsonl")
	result := newUser(t).Run(append(args, "--record", file)...).Exits(0)
	recording, err := os.ReadFile(file)
	must(t, err)
	for _, text := range recorded {
		if !strings.Contains(string(recording), text) {
			t.Errorf("the recording of %v lacks %s", args, text)
		}
	}
	if strings.Contains(string(recording), `"warning":true`) {
		t.Errorf("a sound server drew a warning:\n%s", result)
	}
	return result
}

func TestInteropEverythingOverHTTP(t *testing.T) {
	for name, test := range map[string]struct {
		start    func(testing.TB) string
		flag     string
		recorded []string
	}{
		"streamable": {peers.EverythingHTTP, "http", []string{"Streamable HTTP", "Mcp-Session-Id", `"method":"DELETE"`}},
		"sse":        {peers.EverythingSSE, "sse", []string{"HTTP+SSE", `"event":"endpoint"`}},
	} {
		t.Run(name, func(t *testing.T) {
			url := test.start(t)
			recordedRun(t, []string{"call", "echo", "--arg", "message=héllo", url}, test.recorded...).Prints("héllo")
			u := newUser(t)
			u.Run("list", "tools", url).Exits(0)
			u.Run("share", "-o", "-", "--markdown").Exits(0).Prints("**Transport:** `" + test.flag + "`")
			recordedRun(t, []string{"list", "prompts", "--transport", test.flag, "--protocol", "2024-11-05", url}).Prints("simple-prompt")
			recordedRun(t, []string{"call", "trigger-long-running-operation", "--args", `{"duration":0.2,"steps":2}`, url}, "notifications/progress")
			recordedRun(t, []string{"call", "get-roots-list", "--root", "file:///shop", url}, "roots/list").Prints("file:///shop")
		})
	}
}

func TestInteropGoSDKOverModernHTTP(t *testing.T) {
	url := peers.GoSDKHTTP(t, true)
	recordedRun(t, []string{"call", "test_tool_with_progress", url}, "the server speaks 2026-07-28", "notifications/progress")
	recordedRun(t, []string{"call", "test_x_mcp_header", "--arg", "region=Zürich", url}, `"Mcp-Param-Region":["=?base64?WsO8cmljaA==?="]`).Prints("Zürich")
	recordedRun(t, []string{"call", "test_input_required_result_list_roots", "--root", "file:///shop", url}, "inputResponses")
	recordedRun(t, []string{"read", "test://static-text", url}, `"Mcp-Name":["test://static-text"]`)
	newUser(t).Run("send", "no/such", url).Exits(1).Says("-32601")
}

func TestInteropGoSDKOverLegacyHTTP(t *testing.T) {
	url := peers.GoSDKHTTP(t, false)
	recordedRun(t, []string{"call", "test_tool_with_logging", "--log-level", "debug", url}, "agreed on 2025-11-25", "Mcp-Session-Id", `"method":"DELETE"`)
	// This server keeps no events, so the stream that it cuts cannot be resumed.
	newUser(t).Run("call", "test_reconnection", url).Exits(3).Says("no event id")
	newUser(t).Run("list", "tools", "--protocol", "2026-07-28", url).Exits(3).Says("2026-07-28")
}

func TestInteropTypeScriptOverHTTPInBothEras(t *testing.T) {
	url := peers.TypeScriptHTTP(t)
	recordedRun(t, []string{"call", "echo", "--arg", "message=new", url}, "the server speaks 2026-07-28").Prints("new")
	recordedRun(t, []string{"call", "echo", "--arg", "message=old", "--protocol", "2025-06-18", url}, "agreed on 2025-06-18").Prints("old")
}
