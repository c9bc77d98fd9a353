//go:build interop

package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

func onStdioAndHTTP(t *testing.T, command func(testing.TB) []string, url func(testing.TB) string, test func(u *user, server []string)) {
	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		test(newUser(t), target(command(t)))
	})
	t.Run("http", func(t *testing.T) {
		t.Parallel()
		test(newUser(t), []string{url(t)})
	})
}

func TestInteropTasksOfEverythingFromAScript(t *testing.T) {
	onStdioAndHTTP(t, peers.Everything, peers.EverythingHTTP, func(u *user, server []string) {
		research := []string{"call", "simulate-research-query", "--arg", "topic=tides"}
		u.Run(on(server, research...)...).Exits(0).Prints("Research Report: tides").Says(": working", ": completed")
		u.Run(on(server, append(research, "--arg", "ambiguous=true", "--input-json", `{"interpretation":"historical"}`)...)...).
			Exits(0).Prints("tides (historical)").Says(": input_required")
		u.RunWithInput("High at noon\n", on(server, "call", "trigger-sampling-request-async", "--arg", "prompt=tides")...).
			Exits(0).Prints("COMPLETED", "High at noon").Says("our task")
		u.Run(on(server, "call", "trigger-elicitation-request-async", "--input-json", `{"name":"Harbour office","agreeToTerms":true}`)...).
			Exits(0).Prints("COMPLETED", "Harbour office")
		u.Run(on(server, "tasks", "list", "--json")...).Exits(0).Prints(`{"tasks":[]}`)
	})
}

func TestInteropTasksOfEverythingOnTheBoard(t *testing.T) {
	onStdioAndHTTP(t, peers.Everything, peers.EverythingHTTP, func(u *user, server []string) {
		s := u.OpenSized(150, 45, server...).WaitFor("simulate-research-query")
		s.command("simulate-research-query").Press("enter").Type("tides").Press("tab", "space", "enter").WaitFor("1 task").Press("alt+5")
		s.WaitFor("Input required 1", formReady).Press("right", "enter").WaitFor("✓ completed")
		s.Press("enter").WaitFor("Research Report: tides", "? input required", "accepted")
		s.Press("r").WaitFor(formReady).Press("esc").WaitGone(formReady).Press("left").WaitFor("x cancel").Press("x").WaitFor("■ cancelled").WaitGone("1 question")
		s.Press("L").WaitFor("lists 2 tasks").WaitGone("illegal")

		s.command("trigger-sampling-request-async").Press("enter").Type("tides").Press("enter").WaitFor(samplingReady).Press("esc").WaitGone("asks for a model")
		s.Press("5").WaitFor("ours sampling").Press("left", "a").WaitFor(samplingReady).Type("High at noon").Press("enter").WaitFor("Ended 3")
		s.Press("1").WaitFor("COMPLETED", "High at noon")

		s.command("trigger-elicitation-request-async").Press("enter", "enter").WaitFor("Your Name", formReady).Press("ctrl+d").WaitFor("DECLINED")
		s.Press("5").WaitFor("ours elicitation", "Ended 4").Press("q").WaitExit()
	})
}

func TestInteropTaskExtensionFromAScript(t *testing.T) {
	onStdioAndHTTP(t, peers.TypeScript, peers.TypeScriptHTTP, func(u *user, server []string) {
		u.Run(on(server, "call", "task_complete")...).Exits(0).Prints("The task is done.").Says(": completed")
		u.Run(on(server, "call", "task_tool_error")...).Exits(1).Prints("The tool failed.")
		u.Run(on(server, "call", "task_fail")...).Exits(1).Says("The task broke.")
		u.Run(on(server, "call", "task_input", "--input-json", `{"colour":"teal"}`)...).Exits(0).Prints("teal").Says(": input_required")
	})
}

func TestInteropTaskExtensionOutlivesACommand(t *testing.T) {
	u, url := newUser(t), peers.TypeScriptHTTP(t)
	detach := func(args ...string) string {
		return strings.TrimSpace(u.Run(append([]string{"call", "--detach"}, append(args, url)...)...).Exits(0).Stdout)
	}
	long, asking := detach("task_complete", "--arg", "ms=600000"), detach("task_input")
	u.Run("tasks", "list", url).Exits(0).Prints(long, asking)
	u.Run("tasks", "wait", asking, "--input-json", `{"colour":"teal"}`, url).Exits(0).Prints("teal")
	u.Open(url).WaitFor("1 task").Press("5").WaitFor("▸ task_complete", "Ended 0").Press("q").WaitFor("go on running").Press("y").WaitExit()
	u.Run("tasks", "cancel", long, url).Exits(0).Prints("cancelled")
	u.Run("tasks", "list", "--json", url).Exits(0).Prints(`{"tasks":[]}`)
}

func TestInteropTaskExtensionOnTheBoard(t *testing.T) {
	onStdioAndHTTP(t, peers.TypeScript, peers.TypeScriptHTTP, func(u *user, server []string) {
		s := u.OpenSized(150, 45, server...).WaitFor("task_input")
		s.command("task_fail").Press("enter", "enter").WaitFor("The task broke.")
		s.command("task_tool_error").Press("enter", "enter").WaitFor("The tool failed.")
		s.command("task_input").Press("enter", "enter").WaitFor("Which colour?", formReady).Type("teal").Press("enter").WaitFor(`"accept"`)
		s.command("task_complete").Press("enter", "ctrl+u").Type("600000").Press("enter").WaitFor("600000", "b shows the board").Press("b")
		s.WaitFor("▸ task_complete", "Ended 3", "✗ failed", "isError").Press("x").WaitFor("■ cancelled", "Ended 4").Press("q").WaitExit()
	})
}
