package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/target"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

// describedKinds are the lists in the order in which a name is looked for. Resources come last, as there may be very many.
var describedKinds = []protocol.ListKind{protocol.Tools, protocol.Prompts, protocol.Templates, protocol.Resources}

func kindName(kind protocol.ListKind) string { return strings.TrimSuffix(listNames()[kind], "s") }

func describeCommand(a *app) *cobra.Command {
	var name, kind string
	var kindNames []string
	for _, kind := range describedKinds {
		kindNames = append(kindNames, kindName(kind))
	}
	cmd := &cobra.Command{
		Use:   "describe NAME [flags] TARGET",
		Short: "Print a tool, prompt or template: its arguments, and an example command",
		Example: `  mcploupe describe get_order -- mcploupe demo serve
  mcploupe describe 'orders://{id}' orders
  mcploupe describe search --json https://example.com/mcp | jq .inputSchema`,
		ValidArgsFunction: a.completeTarget(),
		RunE: func(cmd *cobra.Command, args []string) error {
			kinds := describedKinds
			if kind != "" {
				if err := target.OneOf("--kind", kind, kindNames); err != nil {
					return err
				}
				kinds = kinds[slices.Index(kindNames, kind):][:1]
			}
			name, s, err := a.namedTarget(cmd, args, name, "the name of a tool, prompt or template")
			if err != nil {
				return err
			}
			return a.headless(cmd, s, func(ctx context.Context, c *client.Client) error {
				found, err := findItems(ctx, c, kinds, name)
				if err != nil {
					return err
				}
				for _, other := range found[1:] {
					a.Note("a %s has this name too: --kind %[1]s describes it", kindName(other.Kind))
				}
				if a.flags.json {
					return a.PrintLine(found[0].Raw)
				}
				return a.PrintStyled(describeItem(a.Console, found[0], a.secrets.MaskWords(s.Words())))
			})
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "", "look only for this `KIND`: tool, prompt, template or resource")
	completeFlag(cmd, "kind", kindNames...)
	addNameFlag(cmd, &name, "the name")
	a.flags.addHeadlessFlags(cmd)
	cmd.Flags().Lookup("json").Usage = "print the definition as the server sent it"
	return cmd
}

// findItems returns what each kind of list has under a name or URI: at least one item, or else an error.
func findItems(ctx context.Context, c *client.Client, kinds []protocol.ListKind, name string) (found []*session.Item, err error) {
	var offered session.Peer
	c.Session().Read(func(state *session.State) { offered = state.Current().Server })
	var names []string
	var refused error
	for _, kind := range kinds {
		// Some servers list tools without declaring them.
		if kind != kinds[0] && !offered.Has(kind.Capability()) || kind == protocol.Resources && found != nil {
			continue
		}
		list, err := c.List(ctx, kind)
		if refusal, ok := errors.AsType[*protocol.Error](err); ok {
			if refusal.Code != protocol.CodeMethodNotFound {
				refused = cmp.Or(refused, err)
			}
			continue
		}
		if err != nil && found != nil && ctx.Err() == nil {
			break
		} else if err != nil {
			return nil, err
		}
		var named *session.Item
		for _, item := range list.Items[:list.Len()] {
			if named == nil && item.Key != "" && item.Name() == name {
				named = item
			}
			names = append(names, item.Key)
		}
		if item := cmp.Or(list.Find(name), named); item != nil {
			found = append(found, item)
		}
	}
	if found != nil {
		return found, nil
	}
	what := "tool, prompt, template or resource"
	if len(kinds) == 1 {
		what = kindName(kinds[0])
	}
	advice := cmp.Or(suggestion(name, names), "; 'mcploupe list "+listNames()[kinds[0]]+"' shows the names")
	return nil, cmp.Or(refused, exit.With(exit.Refused, "the server lists no %s named %q%s", what, name, advice))
}
