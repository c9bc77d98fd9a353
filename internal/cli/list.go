package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/target"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

// listNames returns the lists' names, in the order of protocol.ListKind.
func listNames() []string { return []string{"tools", "resources", "templates", "prompts"} }

func listCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list tools|resources|templates|prompts [flags] TARGET",
		Short: "Print every page of one of a server's lists",
		Example: `  mcploupe list tools -- node server.js
  mcploupe list prompts https://example.com/mcp
  mcploupe list tools orders --json | jq '.tools[].name'`,
		ValidArgsFunction: a.completeTarget(listNames()...),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				if err := target.OneOf("the list", args[0], listNames()); err != nil {
					return usageError(cmd, "%v", err)
				}
			}
			own, s, err := a.needTarget(cmd, args, "the list's name")
			if err != nil {
				return err
			}
			return a.headless(cmd, s, func(ctx context.Context, c *client.Client) error {
				list, err := c.List(ctx, protocol.ListKind(slices.Index(listNames(), own[0])))
				if err != nil {
					return err
				}
				return printList(a, list)
			})
		},
	}
	a.flags.addHeadlessFlags(cmd)
	return cmd
}

func printList(a *app, list *session.List) error {
	if list.Problem != "" {
		a.Warn("%s", list.Problem)
	}
	var entries []protocol.JSON
	var rows [][]string
	for _, item := range list.Items {
		switch {
		case item.Change == session.Removed:
		case item.Rejected != "":
			a.Warn("left out %s, which clients must reject over HTTP: %s", item.Key, item.Rejected)
		case a.flags.json:
			entries = append(entries, item.Raw)
		default:
			rows = append(rows, listRow(item))
		}
	}
	if a.flags.json {
		return a.PrintLine(protocol.Object(protocol.M(list.Kind.Member(), protocol.Array(entries...))))
	}
	if len(rows) == 0 && !a.flags.quiet {
		a.Note("the server lists no %s", listNames()[list.Kind])
	}
	heading := [...]string{protocol.Tools: "Tool", protocol.Resources: "Resource", protocol.Templates: "Template", protocol.Prompts: "Prompt"}[list.Kind]
	return a.Table([]console.Column{console.Styled(heading, a.Theme().Strong), {Heading: "Description"}}, rows)
}

func listRow(item *session.Item) []string {
	if item.Key == "" {
		return []string{"(malformed)", string(item.Raw.Compact())}
	}
	summary, _, _ := strings.Cut(strings.TrimSpace(item.Description()), "\n")
	if summary == "" && item.Title() != item.Key {
		summary = item.Title()
	}
	return []string{item.Key, strings.TrimSpace(summary)}
}
