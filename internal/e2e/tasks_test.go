package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// inBothTaskDesigns runs a test in each revision that has tasks.
func inBothTaskDesigns(t *testing.T, test func(t *testing.T, u *user, revision string)) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, newUser(t), revision)
		})
	}
}

func (u *user) demoWithTasksAtURL(revision string) string {
	return strings.TrimSpace(u.Start("demo", "serve", "--http", "0", "--protocol", revision).Stdout.WaitFor("/mcp\n"))
}

func taskJSON(status string) string {
	return fmt.Sprintf(`{"taskId":"t1","status":%q,"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null,"pollInterval":0}`, status)
}

// taskServer has one tool, job, whose calls become the task t1.
func taskServer(support string) *script.Server {
	return script.New(protocol.Rev20251125).
		On(protocol.Initialize, script.Result(`{"protocolVersion":"2025-11-25","serverInfo":{"name":"worker","version":"1"},`+
			`"capabilities":{"tools":{},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}}`)).
		Tools(`{"name":"job","inputSchema":{"type":"object"},"execution":{"taskSupport":"` + support + `"}}`)
}

func becomesTask() script.Step { return script.Result(`{"task":` + taskJSON("working") + `}`) }

func taskIs(status string) script.Step { return script.Result(taskJSON(status)) }

func taskNotice(status string) script.Step {
	return script.Notify(protocol.TaskStatusChanged, taskJSON(status))
}

func TestCallWaitsForATask(t *testing.T) {
	inBothTaskDesigns(t, func(_ *testing.T, u *user, revision string) {
		demo := u.Demo("--protocol", revision)
		u.Run(on(demo, "call", "export_orders", "--task", "--arg", "seconds=0.2")...).Exits(0).Prints("Exported").Says(": working", ": completed")
		u.Run(on(demo, "call", "reconcile_payments", "--arg", "seconds=0.2")...).Exits(1).Says(": failed", "The bank stopped answering")
		u.Run(on(demo, "call", "restock", "--arg", "seconds=0.2", "--input-json", `{"bottles":7}`)...).Exits(0).Prints("Ordered 7 bottles").Says(": input_required")
		u.Run(on(demo, "call", "export_orders", "--task", "--arg", "seconds=300", "--max-time", "2s")...).Exits(3).Says("still running after 2s")
	})
}

func TestTaskFlagsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run(on(u.Demo(), "call", "export_orders", "--detach")...).Exits(2).Says("would die")
	u.Run(on(u.Demo(), "call", "export_orders", "--ttl", "soon")...).Exits(2).Says("--ttl")
	u.Run(on(u.Demo(), "tasks", "stop")...).Exits(2).Says("list, get, wait, cancel")
	u.Run(on(u.Demo(), "tasks", "get")...).Exits(2).Says("id is missing")
	u.Run(on(u.Demo("--protocol", "2025-11-25"), "call", "list_orders", "--task")...).Exits(1).Says("does not run as a task")
	u.Run(on(u.Demo("--protocol", "2025-06-18"), "tasks", "list")...).Exits(1).Says("does not declare tasks")
}

func TestADetachedTaskIsReachedByLaterCommands(t *testing.T) {
	inBothTaskDesigns(t, func(t *testing.T, u *user, revision string) {
		url := u.demoWithTasksAtURL(revision)
		detach := func(tool, seconds string) string {
			return strings.TrimSpace(u.Run("call", tool, "--detach", "--arg", "seconds="+seconds, url).Exits(0).Stdout)
		}
		long := detach("export_orders", "300")
		u.Run("tasks", "list", url).Exits(0).Prints(long + "\tworking")
		if status := u.Run("tasks", "get", long, "--json", url).Exits(0).JSON().Get("status"); !status.Is("working") {
			t.Errorf("the status is %s", status)
		}
		u.Run("tasks", "cancel", long, url).Exits(0).Prints(long)
		u.Run("tasks", "wait", long, url).Exits(1).Says("was cancelled")
		u.Run("tasks", "wait", detach("restock", "0.2"), "--input-json", `{"bottles":3}`, url).Exits(0).Prints("Ordered 3 bottles")
		failing := detach("reconcile_payments", "0")
		u.Run("tasks", "wait", failing, url).Exits(1).Says("The bank stopped answering")
		u.Run("tasks", "get", failing, url).Exits(1).Prints("failed")
		u.Run("tasks", "wait", "nothing", url).Exits(1).Says("was lost")
	})
}

func TestInterruptingACallCancelsItsTask(t *testing.T) {
	t.Parallel()
	server := taskServer("required").On(protocol.CallTool, becomesTask()).On(protocol.GetTask, taskIs("working")).On(protocol.CancelTask, taskIs("cancelled"))
	running := newUser(t).Start(on(target(server.Command(t)), "call", "job")...)
	running.Stderr.WaitFor("t1: working")
	running.Signal(os.Interrupt)
	running.Wait().Exits(130).Says("t1: cancelled")
}

func TestCallMakesSenseOfOddTasks(t *testing.T) {
	t.Parallel()
	type steps = []script.Step
	for name, test := range map[string]struct {
		call, poll, result steps
		code               int
		says               string
	}{
		"a notice before the reply":    {steps{taskNotice("completed"), becomesTask()}, steps{taskIs("completed")}, steps{script.Text("done")}, 0, "t1: completed"},
		"an illegal transition":        {steps{becomesTask()}, steps{taskIs("completed")}, steps{taskNotice("working"), script.Text("done")}, 0, "already completed"},
		"a task that is forgotten":     {steps{becomesTask()}, steps{script.Error(-32602, "expired")}, nil, 1, "was lost (expired)"},
		"a failure with a fine result": {steps{becomesTask()}, steps{taskIs("failed")}, steps{script.Text("half")}, 1, "the task failed"},
		"polls that keep failing":      {steps{becomesTask()}, steps{script.Error(-32603, "busy")}, nil, 3, "could not be polled"},
		"a server that dies":           {steps{becomesTask()}, steps{script.Exit(4)}, nil, 3, "t1: lost"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := taskServer("required").On(protocol.CallTool, test.call...).On(protocol.GetTask, test.poll...).On(protocol.TaskResult, test.result...)
			newUser(t).Run(on(target(server.Command(t)), "call", "job")...).Exits(test.code).Says(test.says)
		})
	}
}

func TestTheBoardFollowsTasksToTheirEnds(t *testing.T) {
	inBothTaskDesigns(t, func(t *testing.T, u *user, revision string) {
		file := filepath.Join(u.Dir, "tasks.jsonl")
		s := u.Open(on(u.Demo("--protocol", revision), "--record", file)...).WaitFor("restock")
		s.command("reconcile_payments").Press("enter", "ctrl+u").Type("0.2").Press("enter").WaitFor("The bank stopped answering")
		s.WaitUntil("the bell", func(string) bool { return s.Bells() > 0 })
		s.command("restock").Press("enter", "ctrl+u").Type("0.2").Press("enter").WaitFor(formReady, "1 task").Press("esc").WaitGone("Bottles*")
		s.Press("5").WaitFor("Input required 1", "▸ restock", "✗ failed").Press("a").WaitFor(formReady).Press("enter").WaitFor("Ended 2")
		s.Press("enter").WaitFor("Ordered 50 bottles", "? input required", "✓ completed", "accepted")
		s.Press("r").WaitFor(formReady).Press("esc").WaitGone("Bottles*").Press("left").WaitFor("x cancel").Press("x").WaitFor("■ cancelled", "Ended 3")
		s.Press("t").WaitFor("tools/call restock").WaitGone("Ended 3").Press("q").WaitExit()

		s = u.Open("open", file).WaitFor("tools/call").Press("5").WaitFor("Ended 3", "■ cancelled", "✓ completed", "✗ failed")
		s.Press("down", "enter").WaitFor("Ordered 50 bottles").Press("esc").Resize(80, 24).WaitFor("3 ended", "reconcile_payments")
		if s.Press("q").WaitExit(); s.Bells() > 0 {
			t.Error("a recording rang the bell")
		}
	})
}

func TestUnfinishedTasksArePickedUpOnReconnecting(t *testing.T) {
	inBothTaskDesigns(t, func(_ *testing.T, u *user, revision string) {
		url := u.demoWithTasksAtURL(revision)
		id := strings.TrimSpace(u.Run("call", "export_orders", "--detach", "--arg", "seconds=300", url).Exits(0).Stdout)
		s := u.Open(url).WaitFor("1 task").Press("5").WaitFor("▸ export_orders", "◌ working")
		s.Press("q").WaitFor("Quit with 1 task running?", "go on running").Press("y").WaitExit()

		// Another user has no memory of it.
		s = newUser(u.t).Open(url).WaitFor("list_orders").Press("5").WaitFor("No tasks yet").Press("i").WaitFor("Attach a task").Type(id).Press("enter")
		s.WaitFor("Working 1", "◌ working", " polls")

		u.Open(url).WaitFor("1 task").Press("q").WaitFor("Cancel them and quit").Press("c").WaitExit()
		s.WaitFor("■ cancelled")
	})
}

func TestATaskThatDiedWithItsServerIsLostOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := taskServer("required").On(protocol.CallTool, script.Result(`{"task":{"taskId":"t1","status":"working","pollInterval":3600000}}`)).
		On(protocol.GetTask, script.Error(-32602, "never heard of it"))
	jobs := target(server.Command(t))
	u.Open(jobs...).WaitFor("job").Press("enter", "enter").WaitFor("1 task").Press("q").WaitFor("die with").Press("y").WaitExit()
	u.Open(jobs...).WaitFor("Tasks 1").Press("5").WaitFor("▸ job", "○ lost", "never heard of it").Press("q").WaitExit()
	u.Open(jobs...).WaitFor("job").Press("5").WaitFor("No tasks yet").Press("q").WaitExit()
	if polls := countReceived(t, server, protocol.GetTask); polls != 1 {
		t.Errorf("%d polls", polls)
	}
}

func TestARestartAsksOnceForALostTask(t *testing.T) {
	t.Parallel()
	server := taskServer("required").On(protocol.CallTool, script.Result(`{"task":{"taskId":"t1","status":"working","pollInterval":3600000}}`)).
		On(protocol.GetTask, script.Error(-32602, "never heard of it"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("job").Press("enter", "enter").WaitFor("1 task")
	s.Press("5", "R").WaitFor("○ lost", "never heard of it").Press("R")
	eventually(t, "the second restart", func() bool { return countReceived(t, server, protocol.ListTools) == 3 })
	s.Press("q").WaitExit()
	if polls := countReceived(t, server, protocol.GetTask); polls != 1 {
		t.Errorf("%d polls", polls)
	}
}

func TestTheBoardFlagsBadTasks(t *testing.T) {
	t.Parallel()
	server := taskServer("required").On(protocol.GetTask, script.Error(-32603, "too busy")).On(protocol.TaskResult, script.Text("done")).
		On(protocol.CallTool, becomesTask(), taskNotice("completed"), taskNotice("working"),
			script.Notify(protocol.TaskStatusChanged, `{"taskId":"t2","status":17,"ttl":"long","pollInterval":-1,"createdAt":[]}`))
	s := newUser(t).OpenSized(150, 40, target(server.Command(t))...).WaitFor("job").Press("enter", "enter").WaitFor("done")
	s.Press("5").WaitFor("illegal: working after completed", "task t2", "failed: too busy", "finding")
	s.Press("right", "enter").WaitFor("illegal, so ignored", "done").Press("6").WaitFor("task-")
}

func TestPollingPausesAndQuietPollsFold(t *testing.T) {
	t.Parallel()
	server := taskServer("required").On(protocol.CallTool, becomesTask()).On(protocol.GetTask, taskIs("working")).
		On(protocol.ListTasks, script.Result(`{"tasks":[],"nextCursor":"2"}`)).
		On(protocol.ListTasks, script.Result(`{"tasks":[{"taskId":"earlier","status":"completed","ttl":null}]}`)).
		On(protocol.TaskResult, script.Text("an earlier result"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("job").Press("enter", "enter").WaitFor(" polls")
	if strings.Count(s.Screen(), protocol.GetTask) > 1 {
		t.Errorf("polls with no news have rows of their own:\n%s", s.Screen())
	}
	s.Press("b").WaitFor("▸ job").Press("p").WaitFor("polling paused").Press("u").WaitFor("Polled: working")
	before := countReceived(t, server, protocol.GetTask)
	s.Press("L").WaitFor("lists 1 task", "task earlier").Press("right", "enter").WaitFor("an earlier result", "in a list").Press("esc")
	if after := countReceived(t, server, protocol.GetTask); after > before+1 {
		t.Errorf("%d polls while paused", after-before)
	}
	s.WaitFor("polling paused").Press("p").WaitGone("polling paused")
	eventually(t, "polls to resume", func() bool { return countReceived(t, server, protocol.GetTask) > before+3 })
}

func TestAnOptionalToolRunsAsATaskBySwitchOrWhenRefused(t *testing.T) {
	t.Parallel()
	server := taskServer("optional").On(protocol.CallTool, script.Error(-32601, "Only as a task")).On(protocol.CallTool, becomesTask()).
		On(protocol.GetTask, taskIs("completed")).On(protocol.TaskResult, script.Text("done"))
	jobs, u := target(server.Command(t)), newUser(t)
	s := u.Open(jobs...).WaitFor("plain call").Press("enter", "enter").WaitFor("T repeats it as a task").Press("T").WaitFor("done", "run 2")
	s.Press("T").WaitFor("T runs it as a task").Press("T").WaitFor("How long").Type("ages").Press("enter").WaitFor("such as 90")
	s.Press("ctrl+u").Type("90").Press("enter").WaitFor("TTL 1m 30s").Press("r").WaitFor("run 3", "done").Press("C").WaitClipboard("--task --ttl 1m30s")
	var asked []string
	for _, message := range server.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			asked = append(asked, string(message.Params.Get("task")))
		}
	}
	if got := strings.Join(asked, "|"); got != `|{}|{"ttl":90000}` {
		t.Errorf("the calls asked for %s", got)
	}
	u.Run(on(jobs, "call", "job")...).Exits(1).Says("repeat it with --task")
}

func TestATaskThatWeHostIsShownAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.Open(u.Demo("--protocol", "2025-11-25")...).WaitFor("request_approval")
	s.command("request_approval").Press("enter", "enter").WaitFor(formReady).Press("esc").WaitGone("fill in a form")
	s.Press("5").WaitFor("ours elicitation", "a answer").Press("q").WaitFor("end unanswered").Press("n").WaitGone("end unanswered")
	s.Press("x").WaitFor("■ cancelled", "Cancelled by the user").WaitGone("1 question")
	if strings.Contains(s.Screen(), "finding") {
		t.Errorf("hosting a task broke a rule:\n%s", s.Screen())
	}
}
