//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

func TestInteropABugReportGoesRoundTheWholeLoop(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	everything := peers.Everything(t)
	source := u.Record(transport.Stdio{Command: everything, Env: []string{"SHOP_KEY=CANARY-1"}}, "", `{"name":"The reporter","interpretation":"historical"}`,
		callOf("trigger-elicitation-request", `{}`), callOf("trigger-sampling-request", `{"prompt":"Say hello"}`),
		callOf("simulate-research-query", `{"topic":"paper","ambiguous":true}`),
		callOf("echo", `{"message":"CANARY-1 and ghp_CANARY0123456789abcdefghij"}`), callOf("get-sum", `{"a":1,"b":2}`))
	var outputs strings.Builder
	run := func(code int, args ...string) outcome {
		t.Helper()
		done := u.Run(args...).Exits(code)
		outputs.WriteString(done.Stdout + done.Stderr)
		return done
	}
	run(0, "share", source, "-o", "report.jsonl")
	run(0, "share", source, "-o", "issue.md")
	run(0, "log", "report.jsonl").Prints("elicitation/create", "sampling/createMessage", "tasks/result")
	if before, after := u.Findings(source), u.Findings("report.jsonl"); before != after {
		t.Errorf("the findings were %q, and are now %q", before, after)
	}
	u.Open("open", "report.jsonl").WaitFor("get-sum").Press("5").WaitFor("simulate-research-query", "completed").Press("q").WaitExit()

	replay := []string{"replay", "report.jsonl", "--yes", "--json", "-e", "SHOP_KEY=CANARY-other", "-e", "token=CANARY-another"}
	run(0, on(target(everything), replay...)...).Prints(`"same":7,"different":0`)
	changed := target(append([]string{"sh", "-c", `"$@" | sed -u 's/and 2 is 3/and 2 is 4/'`, "sh"}, everything...))
	run(1, on(changed, replay...)...).Prints(`"same":6,"different":1`,
		`"changes":[{"path":".content[0].text","kind":"changed","before":"The sum of 1 and 2 is 3.","after":"The sum of 1 and 2 is 4."}]`)

	script, err := os.ReadFile("peers/servers/sdk-client.js")
	must(t, err)
	report := filepath.Join(u.Dir, "report.jsonl")
	for _, server := range [][]string{{u.Binary, "mock", report}, {u.Serve("mock", report, "--http", "0")}} {
		// Given as text, it finds the SDK from the working directory.
		node := exec.CommandContext(t.Context(), peers.Node(), append([]string{"--input-type=module", "-e", string(script), "--", "sdk-client"}, server...)...)
		node.Dir = filepath.Join(peers.Dir(), "servers")
		met, err := node.CombinedOutput()
		outputs.Write(met)
		for _, want := range []string{
			"get-sum", "task: working", "task: input_required", "asked: The research query", "Research Report: paper",
			"sampled: Resource trigger-sampling-request", "A reply from the reporter.", "Name: The reporter", "refused: MCP error -32602: Not in the recording",
		} {
			if err != nil || !strings.Contains(string(met), want) || strings.Contains(string(met), "client error") {
				t.Fatalf("on %s the client did not meet %q (%v):\n%s", server, want, err, met)
			}
		}
	}
	holdsNone(t, "an output", outputs.String()+u.Read("report.jsonl")+u.Read("issue.md")+u.Read(u.Newest()), "CANARY")
}

func TestInteropReplayOnTheGoSDKInBothEras(t *testing.T) {
	forEachEra(t, func(t *testing.T, u *user, revision protocol.Revision) {
		asking := map[bool]string{false: "test_elicitation_sep1034_defaults", true: "test_input_required_result_multi_round"}[revision.Modern()]
		source := u.Record(stdioOf(peers.GoSDK(t)), revision, `{"name":"The reporter","color":"blue"}`,
			callOf("test_tool_with_progress", `{}`), callOf("test_error_handling", `{}`), callOf(asking, `{}`))
		for _, server := range [][]string{target(peers.GoSDK(t)), mockOf(source)} {
			u.Run(on(server, "replay", source, "--yes")...).Exits(0).Prints("5 same")
		}
	})
}
