package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
	"mcploupe/views/pane"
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
	if chosen.empty() {
		return usageError(cmd, "no server is given: end the line with -- COMMAND, a URL or a name%s", recordedTarget(recorded))
	}
	flags := a.flags.Flags
	flags.Protocol = cmp.Or(flags.Protocol, string(plan.Revision))
	flags.Without = slices.Concat(flags.Without, plan.Without)
	launch, err := a.launchWithValues(cmd, chosen, flags)
	if err != nil {
		return err
	}
	if err := agreeToReplay(a, plan, launch, f.yes); err != nil {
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

// recordedTarget shows how the recorded server was reached. It is for the user to run, if they trust it.
func recordedTarget(recorded *session.Session) string {
	words := (&pane.Workspace{State: recorded.State()}).TargetWords()
	if len(words) == 0 || words[len(words)-1] == "--" {
		return ""
	}
	return "\n  the recording names this one, which is never run unless you type it: " + text.Safe(text.ShellLine(words...))
}

// launchWithValues is launch for a command whose -e flags also fill placeholders, so that a URL target may have them too.
func (a *app) launchWithValues(cmd *cobra.Command, chosen choice, flags target.Flags) (target.Launch, error) {
	bare := flags
	bare.Env = nil
	launch, err := a.launch(cmd, chosen, bare)
	if err == nil && launch.Transport() == config.Stdio && len(flags.Env) > 0 {
		return launch.With(flags)
	}
	return launch, err
}

// placeholderValues returns the values of the -e flags, and asks for any other that a plan needs. Those that it sends become known secrets.
func (a *app) placeholderValues(plan *replay.Plan) (secrets.Values, error) {
	values := secrets.Values{}
	for _, pair := range a.flags.Env {
		name, value, given := strings.Cut(pair, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given {
			values[name] = value
		}
	}
	missing := slices.DeleteFunc(slices.Clone(plan.Placeholders), func(name string) bool { _, given := values[name]; return given })
	if len(missing) > 0 && !canAsk() {
		return nil, fmt.Errorf("the recorded calls hold masked values, which are never taken from the environment unasked: pass -e %s=VALUE",
			strings.Join(missing, "=VALUE -e "))
	}
	for _, name := range missing {
		value, err := a.ask(config.Question{Prompt: "Value to send for " + secrets.Placeholder(name), Secret: true})
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	for name, value := range values {
		if slices.Contains(plan.Masked, name) {
			a.secrets.Add(name, value)
		} else {
			a.secrets.LearnSetting(name, value)
		}
	}
	return values, nil
}

// agreeToReplay lists the calls that may change something, and asks.
func agreeToReplay(a *app, plan *replay.Plan, launch target.Launch, yes bool) error {
	if !yes || !a.flags.quiet {
		a.Note("%s to repeat on %s", text.Count(len(plan.Steps), "step"), launch)
		for _, action := range plan.Actions {
			a.Note("  %s", action)
		}
		if len(plan.Actions) == 0 {
			a.Note("  none calls a tool")
		}
	}
	if yes {
		return nil
	}
	if !canAsk() {
		return errors.New("nothing was sent: with no terminal to ask at, pass --yes to make these calls")
	}
	answer, err := a.ask(config.Question{Prompt: "Make these calls? [y/N]"})
	answer = strings.ToLower(strings.TrimSpace(answer))
	if err == nil && answer != "y" && answer != "yes" {
		return errors.New("nothing was sent")
	}
	return err
}
