package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/themes"
)

func tasksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tasks list|get|wait|cancel [ID] [flags] TARGET",
		Short: "List, read, wait for or cancel a server's tasks",
		Example: `  id=$(mcploupe call export_orders --detach https://example.com/mcp)
  mcploupe tasks list https://example.com/mcp
  mcploupe tasks wait "$id" https://example.com/mcp`,
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
				return usageError(cmd, "say what to do: list, get, wait or cancel")
			}
			return usageError(cmd, "%v", target.OneOf("what to do", args[0], []string{"list", "get", "wait", "cancel"}))
		},
	}
	var output string
	wait := taskVerb(a, "wait ID", "Wait for a task to end, and print its result", func(ctx context.Context, a *app, c *client.Client, id string) error {
		task, err := c.AttachTask(ctx, id)
		if err != nil {
			return taskRefusal(err)
		}
		outcome, err := c.WaitTask(ctx, task)
		return a.printEnding(protocol.CallTool, outcome, err, output)
	})
	addOutputFlag(wait, &output)
	wait.PreRunE = func(*cobra.Command, []string) error { return checkOutput(output) }
	cmd.AddCommand(
		taskVerb(a, "list", "Print the server's tasks or, where it cannot list them, the remembered ones", listTasks),
		taskVerb(a, "get ID", "Print how a task stands now", getTask),
		wait,
		taskVerb(a, "cancel ID", "Cancel a task, and print how it then stands", cancelTask),
	)
	return cmd
}

// taskVerb makes a subcommand of tasks, which takes an id if use says so.
func taskVerb(a *app, use, short string, work func(ctx context.Context, a *app, c *client.Client, id string) error) *cobra.Command {
	var operands []string
	if strings.HasSuffix(use, " ID") {
		operands = []string{"the task's id"}
	}
	cmd := &cobra.Command{
		Use: use + " [flags] TARGET", Short: short, ValidArgsFunction: a.completeServers,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, s, err := a.needTarget(cmd, args, operands...)
			if err != nil {
				return err
			}
			id := strings.TrimSpace(strings.Join(own, ""))
			if operands != nil && id == "" {
				return usageError(cmd, "the task's id is empty")
			}
			s.Resume = client.Resume{Task: id, Each: id == ""}
			return a.headless(cmd, s, func(ctx context.Context, c *client.Client) error { return work(ctx, a, c, id) })
		},
	}
	a.flags.addHeadlessFlags(cmd)
	return cmd
}

// gatherTasks returns the tasks of each session that was kept for some, or else those that a new session has.
func gatherTasks(ctx context.Context, a *app, c *client.Client) (all []protocol.JSON, err error) {
	listed := map[string]bool{}
	for first := true; ; first = false {
		tasks, err := c.ListTasks(ctx)
		if errors.Is(err, client.ErrNoTaskList) {
			if first && !a.flags.quiet {
				a.Note("%v; asking for those that earlier runs left unfinished", err)
			}
			tasks, err = c.RecallTasks(ctx)
		}
		for _, task := range tasks {
			if id := task.Get("taskId").Text(); id == "" || !listed[id] {
				listed[id], all = true, append(all, task)
			}
		}
		if err != nil || !c.MoreSessions() {
			return all, err
		}
		if err := c.Connect(ctx); err != nil {
			return nil, err
		}
	}
}

func listTasks(ctx context.Context, a *app, c *client.Client, _ string) error {
	tasks, err := gatherTasks(ctx, a, c)
	if err != nil {
		return taskRefusal(err)
	}
	if a.flags.json {
		return a.PrintLine(protocol.Object(protocol.M("tasks", protocol.Array(tasks...))))
	}
	if len(tasks) == 0 && !a.flags.quiet {
		a.Note("there are no tasks")
	}
	rows := make([][]string, len(tasks))
	for i, task := range tasks {
		rows[i] = taskRow(task)
	}
	return a.Table(taskColumns(a.Theme()), rows)
}

func taskColumns(theme *themes.Theme) []console.Column {
	statusStyles := map[session.TaskStatus]themes.Style{
		session.TaskCompleted: theme.Success, session.TaskFailed: theme.Failure, session.TaskInputRequired: theme.Warning, session.TaskCancelled: theme.Muted,
	}
	return []console.Column{
		console.Styled("Task", theme.Strong),
		{Heading: "Status", Style: func(status string) themes.Style { return statusStyles[session.TaskStatus(status)] }},
		console.Styled("Created", theme.Muted), {Heading: "Message"},
	}
}

func taskRow(task protocol.JSON) (row []string) {
	for _, member := range []string{"taskId", "status", "createdAt", "statusMessage"} {
		row = append(row, task.Get(member).Display())
	}
	return row
}

func printTask(a *app, task protocol.JSON) error {
	if a.flags.json {
		return a.PrintLine(task)
	}
	return a.Table(taskColumns(a.Theme()), [][]string{taskRow(task)})
}

func getTask(ctx context.Context, a *app, c *client.Client, id string) error {
	_, described, err := c.GetTask(ctx, id)
	if err != nil {
		return taskRefusal(err)
	}
	if err := printTask(a, described); err != nil || !described.Get("status").Is(string(session.TaskFailed)) {
		return err
	}
	return exit.With(exit.Refused, "the task failed")
}

func cancelTask(ctx context.Context, a *app, c *client.Client, id string) error {
	described, err := c.CancelServerTask(ctx, id)
	if err != nil {
		return taskRefusal(err)
	}
	if err := printTask(a, described); err != nil {
		return err
	}
	switch status := session.TaskStatus(described.Get("status").Text()); {
	case status.Final() && status != session.TaskCancelled:
		return exit.With(exit.Refused, "the task was not cancelled: it has %s", status)
	case !status.Ended() && !a.flags.quiet:
		a.Note("the server has taken the request, but the task has not ended yet")
	}
	return nil
}

// taskRefusal gives the ways in which a server says no to a task their exit code.
func taskRefusal(err error) error {
	_, ended := errors.AsType[*client.TaskError](err)
	if _, unoffered := errors.AsType[client.Unoffered](err); ended || unoffered {
		return exit.With(exit.Refused, "%s", text.Safe(err.Error()))
	}
	return err
}

// printEnding is printOutcome for an operation that may have been a task, which can fail with a result that looks fine.
func (a *app) printEnding(method string, outcome session.Outcome, err error, output string) error {
	switch {
	case err == nil:
		return a.printOutcome(method, outcome, output)
	case outcome.Result != nil:
		return cmp.Or(a.printResult(method, outcome.Result, ""), taskRefusal(err))
	}
	return taskRefusal(err)
}

// taskFlags are the flags of call that are about tasks.
type taskFlags struct {
	asTask, detach bool
	ttl            string
}

func (f *taskFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.asTask, "task", false, "ask for the call to run as a task, and wait for it")
	cmd.Flags().StringVar(&f.ttl, "ttl", "", "ask for a task that the server keeps for this `DURATION`")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "ask for a task, print its id and leave it running (not on stdio)")
}

// runCheck refuses what cannot work, before the server is started.
func (f *taskFlags) check(s server) error {
	if f == nil {
		return nil
	}
	if f.detach && s.Transport() == config.Stdio {
		return errors.New("--detach needs a URL: a stdio server ends with this command, and its task would die with it")
	}
	if _, err := client.ParseTTL(f.ttl); err != nil {
		return exit.With(exit.Usage, "--ttl: %v", err)
	}
	return nil
}

// performCall sends a tool call as the flags ask, and prints what comes of it.
func performCall(ctx context.Context, a *app, c *client.Client, request client.Request, f taskFlags, output string) error {
	request.TTL, _ = client.ParseTTL(f.ttl)
	request.AsTask, request.Detach = f.asTask || f.detach || request.TTL > 0, f.detach
	operation, err := c.Start(ctx, request)
	if err != nil {
		return taskRefusal(err)
	}
	outcome, err := operation.Wait()
	var (
		task     *session.Task
		advised  bool
		revision protocol.Revision
	)
	c.Session().Read(func(state *session.State) {
		task = operation.Call.Task()
		advised = !request.AsTask && client.RefusedPlainCall(state, operation.Call, outcome)
		revision = state.Current().Revision
	})
	if request.TTL > 0 && revision.Modern() {
		a.Warn("--ttl was not sent: in %s the server alone sets a task's time to live", revision)
	}
	switch {
	case advised:
		a.Note("the server seems to want this call as a task: repeat it with --task")
	case err != nil:
	case task != nil && f.detach:
		return printDetached(a, c, task, outcome)
	case task == nil && request.AsTask && outcome.Error == nil && !a.flags.quiet:
		a.Note("the server answered at once, with no task")
	}
	return a.printEnding(request.Method, outcome, err, output)
}

func printDetached(a *app, c *client.Client, task *session.Task, created session.Outcome) error {
	var overSSE bool
	c.Session().Read(func(state *session.State) { overSSE = state.Current().Start.Transport == "sse" })
	if stored := c.KeepSession(); stored && !a.flags.quiet {
		a.Note("the session stays open until `mcploupe tasks` has waited for the task or cancelled it")
	} else if overSSE {
		a.Warn("an HTTP+SSE session ends with this command, and the server may drop the task with it")
	}
	if a.flags.json {
		return a.PrintLine(created.Result)
	}
	return a.PrintLine([]byte(task.ID))
}
