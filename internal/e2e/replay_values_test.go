package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

const (
	recordedID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
	liveID     = "6f1c2a9e-3b7d-4c58-9a10-2d4e6f8a0b1c"
)

func textReply(id, text string) string {
	return `{"id":` + id + `,"result":{"content":[{"type":"text","text":"` + text + `"}]}}`
}

func toolRequest(id, tool, arguments string) string {
	return `{"id":` + id + `,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
}

// argumentsOf returns the arguments of each call of a tool that a server has had.
func argumentsOf(t *testing.T, server *script.Server, tool string) (all []string) {
	for _, message := range server.Received(t) {
		if message.Params.Get("name").Is(tool) {
			all = append(all, string(message.Params.Get("arguments")))
		}
	}
	return all
}

func TestReplayCarriesAnIdAndListsIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file := u.WriteFile("plan.jsonl", handWritten(
		toolRequest("2", "plan", `{}`), textReply("2", "Planned as pl_8f3k2."),
		toolRequest("3", "apply", `{"plan":"pl_8f3k2"}`), textReply("3", "applied pl_8f3k2")))
	server := script.New(protocol.Rev20251125).On("tools/call plan", script.Text("Planned as pl_qq71z.")).On("tools/call apply", script.Text("applied pl_qq71z"))
	command := target(server.Command(t))
	u.Run(on(command, "replay", file, "--yes", "--junit", "report.xml")...).Exits(0).Prints("let pass .content[0].text (carried): pl_8f3k2, now pl_qq71z")
	if report := u.Read("report.xml"); !strings.Contains(report, `name="tools/call apply #3"`) || !strings.Contains(report, `failures="0"`) {
		t.Errorf("the report is %s", report)
	}
	u.Run(on(command, "replay", file, "--yes", "--exact", "--junit", "-")...).Exits(1).Prints(`failures="2"`, "pl_qq71z")
	if got := strings.Join(argumentsOf(t, server, "apply"), ""); got != strings.Repeat(`{"plan":"pl_qq71z"}`, 2) {
		t.Errorf("the server got %s", got)
	}
}

func TestReplayAsksAgainOnlyWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file := u.WriteFile("ids.jsonl", handWritten(
		toolRequest("2", "owner", `{}`), textReply("2", recordedID),
		toolRequest("3", "load", `{}`), textReply("3", "load 0.5"),
		toolRequest("4", "charge", `{}`), textReply("4", "paid 5")))
	readOnly := `","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
	server := script.New(protocol.Rev20251125).Tools(`{"name":"owner`+readOnly, `{"name":"load`+readOnly).
		On("tools/call owner", script.Text(liveID)).On("tools/call charge", script.Text("paid 6")).
		On("tools/call load", script.Text("load 0.7")).On("tools/call load", script.Text("load 0.9"))
	u.Run(on(target(server.Command(t)), "replay", file, "--yes")...).Exits(1).
		Prints("different  tools/call owner", "same       tools/call load", "(varies): 0.5, now 0.7", "different  tools/call charge")
	if charged := len(argumentsOf(t, server, "charge")); charged != 1 {
		t.Errorf("charged %d times", charged)
	}
}

func TestReplayCarriesATokenThatTheRecordingMasks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file := u.WriteFile("login.jsonl", handWritten(
		toolRequest("2", "login", `{}`), textReply("2", "token: [secret:token]"),
		toolRequest("3", "me", `{"token":"[secret:token]"}`), textReply("3", "you")))
	server := script.New(protocol.Rev20251125).On("tools/call login", script.Text("token: CANARY-9Qw81KdLp0")).On("tools/call me", script.Text("you"))
	run := u.Run(on(target(server.Command(t)), "replay", file, "--yes")...).Exits(0).Prints("(carried)")
	_, later, _ := strings.Cut(u.Read(u.Newest()), `"name":"me"`)
	holdsNone(t, "the output and the recorded call", run.Stdout+run.Stderr+later, "CANARY")
	if got := strings.Join(argumentsOf(t, server, "me"), ""); got != `{"token":"CANARY-9Qw81KdLp0"}` {
		t.Errorf("the server got %s", got)
	}
}

func TestReplayCarriesATokenThatIsMaskedOnlyOnceItIsSent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	issuing := func(token string) *script.Server {
		return script.New(protocol.Rev20251125).On("tools/call me", script.Text("you")).
			On("tools/call login", script.Result(`{"content":[],"structuredContent":{"access_token":"`+token+`"}}`))
	}
	source := u.WriteFile("login.jsonl", handWritten(
		toolRequest("2", "login", `{}`), `{"id":2,"result":{"content":[],"structuredContent":{"access_token":"k9Qw81KdLp0Zr7"}}}`,
		toolRequest("3", "me", `{"access_token":"[secret:access_token]"}`), textReply("3", "you")))
	u.Run("share", source, "-o", "report.jsonl").Exits(0)
	for _, file := range []string{source, "report.jsonl"} {
		server := issuing("CANARY7Rt2mX1q")
		run := u.Run(on(target(server.Command(t)), "replay", file, "--yes")...).Exits(0).Prints("(carried)")
		holdsNone(t, "the output", run.Stdout+run.Stderr, "CANARY")
		if got := strings.Join(argumentsOf(t, server, "me"), ""); got != `{"access_token":"CANARY7Rt2mX1q"}` {
			t.Errorf("from %s the server got %s", file, got)
		}
	}
}

func TestCallsThatOverlappedOverlapAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const form = `{"message":"Go on?","requestedSchema":{"type":"object","properties":{}}}`
	file := u.WriteFile("race.jsonl", handWritten(
		toolRequest("2", "slow", `{}`), `{"id":"q","method":"elicitation/create","params":`+form+`}`,
		`{"id":3,"method":"prompts/get","params":{"name":"p"}}`, `{"id":3,"result":{"messages":[]}}`,
		`{"id":"q","result":{"action":"accept","content":{}}}`, textReply("2", "done"),
		toolRequest("4", "last", `{}`), textReply("4", "done")))
	server := script.New(protocol.Rev20251125).On("prompts/get p", script.Result(`{"messages":[]}`)).On("tools/call last", script.Text("done")).
		On("tools/call slow", script.Ask("1", protocol.Elicit, form), script.Text("done"))
	u.Run(on(target(server.Command(t)), "replay", file, "--yes")...).Exits(0)
	var order []string
	for _, message := range server.Received(t) {
		if name := message.Params.Get("name").Text() + message.Result.Get("action").Text(); name != "" {
			order = append(order, name)
		}
	}
	if got := strings.Join(order, " "); got != "slow p accept last" {
		t.Errorf("the server got %s", got)
	}
}

func TestReplayComparesInstructionsAndCapabilities(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	saying := func(rest string) *script.Server {
		return script.New(protocol.Rev20251125).On("tools/call t", script.Text("ok")).
			On("initialize", script.Result(`{"protocolVersion":"2025-11-25","serverInfo":{"name":"s","version":"1"},`+rest+`}`))
	}
	source := u.Record(stdioOf(saying(`"capabilities":{"tools":{},"logging":{}},"instructions":"Plan first."`).Command(t)), "", "", callOf("t", `{}`))
	u.Run(on(target(saying(`"capabilities":{"tools":{}},"instructions":"Never plan."`).Command(t)), "replay", source, "--yes")...).Exits(1).
		Prints("different  initialize", "removed .capabilities.logging", `+ "Never plan."`)
}
