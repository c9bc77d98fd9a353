package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
)

type replayFlags struct {
	ignored    []string
	junit      string
	yes, exact bool
}

func replayCommand(a *app) *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay [flags] FILE TARGET",
		Short: "Repeat a recording's calls on a server, and show what differs",
		Example: `  mcploupe replay report.jsonl -- node server.js
  mcploupe replay report.jsonl --yes --ignore-path '**.requestId' -e SHOP_KEY https://localhost:8443/mcp
  mcploupe replay report.jsonl --protocol 2025-11-25 -- mcploupe demo serve`,
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			options := replay.Options{Secrets: a.secrets, Asker: client.Nobody{}, Exclusive: true, Exact: f.exact}
			for _, source := range f.ignored {
				pattern, err := diff.ParsePattern(source)
				if err != nil {
					return fmt.Errorf("--ignore-path: %w", err)
				}
				options.Ignore = append(options.Ignore, pattern)
			}
			own, chosen, err := a.splitTarget(cmd, args, "FILE")
			if err != nil {
				return err
			}
			if err := a.checkJUnitFlag(cmd, f.junit, own...); err != nil {
				return err
			}
			recorded, err := a.openWithoutLint(own)
			if err != nil {
				return err
			}
			defer recorded.Close()
			if err := recorded.Fold(cmd.Context(), false); err != nil {
				return err
			}
			return runReplay(a, cmd, recorded, chosen, options, f)
		},
	}
	cmd.Flags().StringArrayVar(&f.ignored, "ignore-path", nil, "see no difference at this `PATH`, such as .structuredContent.id or '**.etag'")
	cmd.Flags().BoolVar(&f.exact, "exact", false, "let no new id, time or varying value pass")
	addJUnitFlag(cmd, &f.junit)
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "make the recorded calls without asking")
	a.flags.addHeadlessFlags(cmd)
	cmd.Flags().Lookup("json").Usage = "print the comparison as JSON"
	cmd.Flags().Lookup("env").Usage = "fill a placeholder, or set a variable for the server, as `KEY=VALUE`; a bare KEY passes yours on"
	cmd.Flags().Lookup("protocol").Usage = "speak this `REV` of MCP, or auto to find out (default: the recorded one)"
	return cmd
}

func runReplay(a *app, cmd *cobra.Command, recorded *session.Session, chosen choice, options replay.Options, f replayFlags) error {
	plan, err := replay.NewPlan(cmd.Context(), recorded)
	if err != nil {
		return err
	}
	launch, err := a.launchAsRecorded(cmd, recorded, plan, chosen, a.flags.Flags)
	if err != nil {
		return err
	}
	if err := a.agreeToCalls(plan, fmt.Sprintf("%s to repeat on %s", text.Count(len(plan.Steps), "step"), launch), f.yes); err != nil {
		return err
	}
	if options.Values, err = a.placeholderValues(plan); err != nil {
		return err
	}
	out := replayPrinter{app: a, totals: replay.Totals{}, junit: f.junit, suite: check.Suite{Name: "mcploupe replay " + text.Safe(launch.Label())}}
	err = a.headless(cmd, server{Launch: launch}, func(ctx context.Context, c *client.Client) error {
		err := plan.Run(ctx, c, options, out.result)
		return cmp.Or(err, out.finish(err == nil))
	})
	if err = cmp.Or(err, out.writeJUnit(err)); err == nil && out.totals[replay.Different] > 0 {
		return &exit.Error{Code: exit.Refused}
	}
	return err
}
