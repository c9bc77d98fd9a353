package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/client"
)

// operation is a command that sends one request and prints its result.
type operation struct {
	// operand names the command's first word, for errors.
	operand string
	// prepare reads the command's input, before any server is started.
	prepare func(cmd *cobra.Command, operand string) error
	// request builds the request, once connected.
	request func(ctx context.Context, c *client.Client, operand string) (client.Request, error)
	// task is set for a command whose request may run as a task.
	task *taskFlags
}

func operationCommand(a *app, cmd *cobra.Command, op operation, completions ...string) *cobra.Command {
	var output, name string
	addNameFlag(cmd, &name, op.operand)
	addOutputFlag(cmd, &output)
	a.flags.addHeadlessFlags(cmd)
	cmd.ValidArgsFunction = a.completeTarget(completions...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, s, err := a.namedTarget(cmd, args, name, op.operand)
		if err != nil {
			return err
		}
		if err := cmp.Or(op.prepare(cmd, name), checkOutput(output), op.task.check(s)); err != nil {
			return err
		}
		s.Resume.Alike = op.task != nil && op.task.detach
		s.focus = &focus{name: name}
		return a.headless(cmd, s, func(ctx context.Context, c *client.Client) error {
			request, err := op.request(ctx, c, name)
			if err != nil {
				return err
			}
			s.focus.begin(c.Session())
			if op.task != nil {
				return performCall(ctx, a, c, request, *op.task, output)
			}
			outcome, err := c.Do(ctx, request)
			return a.printEnding(request.Method, outcome, err, output)
		})
	}
	return cmd
}

// printOutcome prints a result, and returns an error if the server said no. A failure is never saved over a file.
func (a *app) printOutcome(method string, outcome session.Outcome, output string) error {
	if failure := outcome.Failure(); failure != nil {
		return failure
	}
	switch {
	case outcome.Result == nil:
		return exit.With(exit.Refused, "the server's reply has neither a result nor an error")
	case outcome.Result.Get("isError").Bool():
		return cmp.Or(a.printResult(method, outcome.Result, ""), exit.With(exit.Refused, "the tool reported an error"))
	default:
		return a.printResult(method, outcome.Result, output)
	}
}

func callCommand(a *app) *cobra.Command {
	var given arguments
	cmd := &cobra.Command{
		Use:   "call TOOL [flags] TARGET",
		Short: "Call a tool",
		Example: `  mcploupe call get_order --arg id=1041 -- mcploupe demo serve
  mcploupe call create_order --args @order.json orders
  mcploupe call search --arg query=lamp --arg tags=new --arg tags=sale --json https://example.com/mcp`,
	}
	given.addFlags(cmd)
	var task taskFlags
	task.add(cmd)
	return operationCommand(a, cmd, operation{
		operand: "the tool's name", task: &task,
		prepare: func(cmd *cobra.Command, _ string) error { return given.read(a, cmd) },
		request: func(ctx context.Context, c *client.Client, name string) (client.Request, error) {
			values, err := given.build(a, findDefinition(ctx, a, c, protocol.Tools, name).Get("inputSchema"))
			return client.CallTool(name, values), err
		},
	})
}

func promptCommand(a *app) *cobra.Command {
	var given arguments
	cmd := &cobra.Command{
		Use:     "prompt NAME [flags] TARGET",
		Short:   "Get a prompt",
		Example: "  mcploupe prompt review --arg language=go -- node server.js",
	}
	given.addFlags(cmd)
	return operationCommand(a, cmd, operation{
		operand: "the prompt's name",
		prepare: func(cmd *cobra.Command, _ string) error { return given.read(a, cmd) },
		request: func(ctx context.Context, c *client.Client, name string) (client.Request, error) {
			definition := findDefinition(ctx, a, c, protocol.Prompts, name)
			fields := schema.FromPrompt(definition.Get("arguments"))
			// Every argument of a prompt is text, whether or not it is listed.
			allText := fields.With("additionalProperties", protocol.JSON(`{"type":"string"}`))
			values, err := given.typed(allText)
			if err == nil {
				warnOfArguments(a, allText, values, schema.Unknowns(protocol.When(definition != nil, fields), values), sentAnyway)
			}
			return client.GetPrompt(name, values), err
		},
	})
}

func readCommand(a *app) *cobra.Command {
	var given arguments
	var uri string
	var force bool
	cmd := &cobra.Command{
		Use:   "read URI [flags] TARGET",
		Short: "Read a resource, or fill in a template and read that",
		Example: `  mcploupe read file:///notes/today.md -- node server.js
  mcploupe read 'orders://{id}' --arg id=1041 orders
  mcploupe read assets://logo -o logo.png orders`,
	}
	given.addFlags(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "read although a variable in the path has no value; with no --arg, send the URI as written")
	return operationCommand(a, cmd, operation{
		operand: "the resource's URI",
		prepare: func(cmd *cobra.Command, typed string) (err error) {
			if err := given.read(a, cmd); err != nil {
				return err
			}
			uri = typed
			if strings.Contains(typed, "{") {
				uri, err = given.fillTemplate(a, typed, force)
			} else if given.base != nil || given.pairs != nil {
				err = usageError(cmd, "--arg and --args fill in a template, and this URI has no {variable}")
			}
			return err
		},
		request: func(context.Context, *client.Client, string) (client.Request, error) {
			return client.ReadResource(uri), nil
		},
	})
}

func sendCommand(a *app) *cobra.Command {
	var given string
	var params protocol.JSON
	cmd := &cobra.Command{
		Use:   "send METHOD [flags] TARGET",
		Short: "Send any request",
		Example: `  mcploupe send tools/list -- node server.js
  mcploupe send resources/list --params '{"cursor":"page2"}' orders`,
	}
	cmd.Flags().StringVar(&given, "params", "", "the request's params as `JSON`, @FILE, or - for stdin")
	return operationCommand(a, cmd, operation{
		operand: "the method",
		prepare: func(cmd *cobra.Command, _ string) (err error) {
			if cmd.Flags().Changed("params") {
				params, err = a.readJSON("--params", given)
			}
			return err
		},
		request: func(_ context.Context, _ *client.Client, method string) (client.Request, error) {
			return client.Request{Method: method, Params: params}, nil
		},
	}, protocol.Discover, protocol.Ping, protocol.ListTools, protocol.CallTool, protocol.ListPrompts, protocol.GetPrompt,
		protocol.ListResources, protocol.ListTemplates, protocol.ReadResource, protocol.Complete)
}

// findDefinition returns what a server lists under a name. Where there is nothing it
// warns, and the request still goes out: only the server knows what it accepts.
func findDefinition(ctx context.Context, a *app, c *client.Client, kind protocol.ListKind, name string) protocol.JSON {
	list, err := c.List(ctx, kind)
	if item := list.Find(name); item != nil {
		return item.Raw
	}
	if err != nil {
		if ctx.Err() == nil {
			a.Warn("%s failed, so the arguments are not typed by a schema: %v", kind.Method(), err)
		}
		return nil
	}
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Key)
	}
	a.Warn("%q is not among the server's %s%s", name, listNames()[kind],
		cmp.Or(suggestion(name, names), "; 'mcploupe list "+listNames()[kind]+"' shows them"))
	return nil
}
