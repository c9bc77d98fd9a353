package e2e

import (
	"strconv"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// noise returns calls of a harmless tool, with ids from one on.
func noise(from, count int) (messages []string) {
	for id := from; id < from+count; id++ {
		messages = append(messages, toolRequest(strconv.Itoa(id), "noise", `{"n":1}`), textReply(strconv.Itoa(id), "ok"))
	}
	return messages
}

// failingAtThird returns a server whose tool "step" does something at its third call.
func failingAtThird(third ...script.Step) *script.Server {
	return script.New(protocol.Rev20251125).On("tools/call noise", script.Text("ok")).
		On("tools/call step", script.Text("ok")).On("tools/call step", script.Text("ok")).On("tools/call step", third...)
}

func TestACrashShrinksToTheCallsThatItNeeds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	crashing := failingAtThird(script.Stderr("Error: boom"), script.Exit(9))
	noisy, step := callOf("noise", `{"n":1}`), callOf("step", `{"text":"not needed"}`)
	source := u.Record(stdioOf(crashing.Command(t)), "", "", noisy, step, noisy, noisy, step, noisy, step)
	server := target(crashing.Command(t))

	before := len(crashing.Received(t))
	u.Run(on(server, "shrink", source, "-o", "small.jsonl")...).Exits(2).Says("exited with code 9; Error: boom", `tools/call step {"text":"not needed"}, 3 times`, "--yes")
	if len(crashing.Received(t)) != before {
		t.Fatal("the server was reached without agreement")
	}
	u.Run(on(server, "shrink", source, "-o", "small.jsonl", "--yes")...).Exits(0).Prints(strings.Repeat("  tools/call step {}\n", 3) + "shrunk:")
	if small := u.Read("small.jsonl"); strings.Contains(small, "noise") || !strings.Contains(small, "Error: boom") {
		t.Errorf("the report is %s", small)
	}
	u.Run(on(server, "replay", "small.jsonl", "--yes")...).Exits(0).Prints("no answer, as recorded")
	u.Run(on(server, "shrink", source, "-o", "small.jsonl", "--yes")...).Exits(2).Says("--force")
	u.Run(on(server, "shrink", source, "-o", "cut.jsonl", "--yes", "--max-runs", "2")...).Exits(0).Prints("unfinished:").Says("raise --max-runs")

	u.Run(on(server, "shrink", source, "-o", "regression.yaml", "--yes")...).Exits(0)
	u.Run(on(server, "test", "regression.yaml")...).Exits(1).Prints("Error: boom")
	u.Run(on(target(failingAtThird(script.Text("mended")).Command(t)), "test", "regression.yaml")...).Exits(0)

	// Another crash is not the same failure.
	for _, other := range []*script.Server{failingAtThird(script.Stderr("Error: out of paper"), script.Exit(9)), failingAtThird(script.Text("ok"))} {
		u.Run(on(target(other.Command(t)), "shrink", source, "-o", "none.jsonl", "--yes")...).Exits(1).Says("did not recur")
	}
	if isThere(u.Dir + "/none.jsonl") {
		t.Error("a session that did not fail was saved")
	}
}

func TestAnErrorKeepsTheCallThatMadeItsId(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	messages := append(noise(10, 6), toolRequest("2", "plan", `{}`), textReply("2", "made pl_8f3k2"))
	messages = append(append(messages, noise(20, 6)...), toolRequest("3", "apply", `{"plan":"pl_8f3k2","why":"x"}`), `{"id":3,"error":{"code":-32603,"message":"no plan pl_8f3k2"}}`)
	server := script.New(protocol.Rev20251125).On("tools/call noise", script.Text("ok")).
		On("tools/call plan", script.Text("made pl_qwert")).On("tools/call apply", script.Error(-32603, "no plan pl_qwert"))
	u.Run(on(target(server.Command(t)), "shrink", u.WriteFile("s.jsonl", handWritten(messages...)), "-o", "small.jsonl", "--yes")...).Exits(0).
		Prints("  tools/call plan {}\n" + `  tools/call apply {"plan":"pl_8f3k2"}` + "\nshrunk:")
}

func TestAFindingOrAChosenResultShrinksToo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const broken = `{"content":[{"type":"text"}]}`
	for result, flags := range map[string][]string{broken: nil, `{"content":[{"type":"text","text":"wrong"}]}`: {"--call", "4"}} {
		file := u.WriteFile("s.jsonl", handWritten(append(noise(10, 3),
			toolRequest("2", "step", `{}`), textReply("2", "ok"), toolRequest("3", "step", `{}`), textReply("3", "ok"),
			toolRequest("4", "step", `{}`), `{"id":4,"result":`+result+`}`, toolRequest("5", "step", `{}`), textReply("5", "ok"))...))
		u.Run(on(target(failingAtThird(script.Result(result)).Command(t)), append([]string{"shrink", file, "-o", "small.jsonl", "--yes", "--force"}, flags...)...)...).
			Exits(0).Prints("from 6 calls", "to 3 calls")
	}
	u.Run("shrink", u.WriteFile("fine.jsonl", handWritten(noise(2, 1)...)), "-o", "x.jsonl", "--", "true").Exits(2).Says("no crash, timeout, error or broken MUST", "--call")
}
