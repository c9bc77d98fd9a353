//go:build interop

package e2e

import (
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
)

// confirmedFindings are the findings on real servers, by server and rule, each with what bears it out.
var confirmedFindings = map[string]string{
	"everything resource-not-found-code": "it answers -32602, where server/resources of 2025-11-25 recommends -32002",
	"everything content-invalid":         "it returns resource_link blocks in 2024-11-05, whose schema has none",
	"everything task-notice-early":       "it notifies a task's status ahead of the reply that creates it, which is legal",
	"filesystem tool-output-no-text":     "its text is prose, where server/tools recommends the serialized structured content",
	"memory tool-output-no-text":         "as for filesystem",
	"go-sdk resource-not-found-code":     "as for everything",
	"go-sdk schema-root-union":           "json_schema_2020_12_tool has allOf at its root, which is legal",
	"go-sdk result-mixed":                "its input_required results have content, which their schema does not list",
	"typescript result-mixed":            "its task results have content, which their schema does not list",
}

// judgeSessions runs each command, given as words, and checks its recording. Our own client must have no finding.
func judgeSessions(t *testing.T, server string, revision protocol.Revision, targets map[string]func(*testing.T) []string, commands ...string) {
	for transport, start := range targets {
		t.Run(server+"/"+string(revision)+"/"+transport, func(t *testing.T) {
			t.Parallel()
			u, pinned := newUser(t), on(start(t), "--protocol", string(revision))
			for _, command := range append([]string{"check"}, commands...) {
				findings, report := u.findingsOf(pinned, strings.Fields(command)...)
				if slices.ContainsFunc(findings, func(finding string) bool {
					rule, ofServer := strings.CutPrefix(finding, "server ")
					return !ofServer || confirmedFindings[server+" "+rule] == ""
				}) {
					t.Errorf("%s: %s", command, report)
				}
			}
		})
	}
}

type targets = map[string]func(*testing.T) []string

func overStdio(command func(testing.TB) []string) func(*testing.T) []string {
	return func(t *testing.T) []string { return target(command(t)) }
}

func overHTTP(address func(testing.TB) string) func(*testing.T) []string {
	return func(t *testing.T) []string { return []string{address(t)} }
}

func TestInteropFindingsOnRealServersAreAllConfirmed(t *testing.T) {
	everything := targets{"stdio": overStdio(peers.Everything), "http": overHTTP(peers.EverythingHTTP), "sse": overHTTP(peers.EverythingSSE)}
	judgeSessions(t, "everything", protocol.Rev20251125, everything,
		"call get-structured-content --arg location=Chicago", "call get-tiny-image", "call get-resource-links",
		"call trigger-long-running-operation --arg duration=0.2 --arg steps=2", "call trigger-elicitation-request",
		"call trigger-sampling-request --arg prompt=hi", "call trigger-sampling-request-async --arg prompt=hi",
		"call simulate-research-query --arg topic=a --arg ambiguous=true", "call get-roots-list", "read demo://absent", "prompt simple-prompt")
	judgeSessions(t, "everything", protocol.Rev20241105, targets{"stdio": everything["stdio"]}, "call get-tiny-image", "call get-resource-links")

	files := func(t *testing.T) []string { return target(peers.Filesystem(t, t.TempDir())) }
	judgeSessions(t, "filesystem", protocol.Rev20251125, targets{"stdio": files}, "call list_allowed_directories", "call read_text_file --arg path=absent")
	judgeSessions(t, "memory", protocol.Rev20251125, targets{"stdio": overStdio(peers.Memory)}, "call read_graph", "call delete_entities --arg entityNames=[]")

	for _, revision := range []protocol.Revision{protocol.Rev20251125, protocol.Rev20260728} {
		goCalls := []string{"call test_multiple_content_types", "call test_tool_with_logging", "call test_tool_with_progress", "call test_error_handling", "read test://absent"}
		scriptCalls := []string{"call elicit_form", "call elicit_url", "call sample_with_tools", "call roots"}
		if revision.Modern() {
			goCalls = append(goCalls, "call test_input_required_result_elicitation", "call test_input_required_result_sampling", "call test_input_required_result_request_state")
			scriptCalls = append(scriptCalls, "call task_complete", "call task_tool_error", "call task_fail", "call task_input --arg ms=500")
		} else {
			goCalls = append(goCalls, "call test_sampling --arg prompt=hi", "call test_elicitation_sep1034_defaults", "call test_elicitation_sep1330_enums")
		}
		goHTTP := func(t testing.TB) string { return peers.GoSDKHTTP(t, revision.Modern()) }
		judgeSessions(t, "go-sdk", revision, targets{"stdio": overStdio(peers.GoSDK), "http": overHTTP(goHTTP)}, goCalls...)
		judgeSessions(t, "typescript", revision, targets{"stdio": overStdio(peers.TypeScript), "http": overHTTP(peers.TypeScriptHTTP)}, scriptCalls...)
	}
}
