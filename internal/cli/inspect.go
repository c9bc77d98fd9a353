package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/inspector"
	"mcploupe/internal/target"
	"mcploupe/themes"
	"mcploupe/tui"
)

func inspectorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcploupe [flags] [TARGET]",
		Short: "Inspect and debug MCP sessions in the terminal",
		Long: `mcploupe inspects and debugs MCP sessions in the terminal.

A TARGET is -- COMMAND [ARG...], a URL, or the name of a server that one of your
MCP hosts configures. Every session is recorded, with its credentials masked.

Exit codes: 0 fine, 1 the server said no, 2 bad usage, 3 no answer, 130 interrupted.`,
		Example: `  mcploupe -- npx -y @modelcontextprotocol/server-everything
  mcploupe https://example.com/mcp -H "Authorization: Bearer $TOKEN"
  mcploupe demo
  mcploupe call get_order --arg id=1041 -- mcploupe demo serve`,
		Args: cobra.ArbitraryArgs,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if afterDash() || len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			names, _ := a.completeServers(cmd, args, typed)
			return names, cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error { return inspectTarget(a, cmd, args) },
	}
	a.flags.addSessionFlags(cmd)
	a.flags.addWatchFlags(cmd)
	a.flags.addScenarioFlags(cmd)
	a.flags.addScreenFlags(cmd)
	// Known here so that it may come before a subcommand's name.
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "")
	_ = cmd.Flags().MarkHidden("json")
	return cmd
}

func inspectTarget(a *app, cmd *cobra.Command, args []string) error {
	_, chosen, err := a.splitTarget(cmd, args)
	switch {
	case err != nil:
		return err
	case a.flags.json:
		return errors.New("--json goes with a command that prints, as in: mcploupe list tools --json TARGET")
	case chosen.empty():
		return a.inspect(cmd, picker(a.launcher, a.flags.Config))
	case a.flags.server == "" && isFile(chosen.name) && a.flags.Scenario != "":
		return errors.New("--scenario needs a server to run on, and " + chosen.name + " is a file")
	case a.flags.server == "" && isFile(chosen.name):
		return a.inspect(cmd, recording(chosen.name))
	}
	launch, err := a.launch(cmd, chosen, a.flags.Flags)
	if err != nil {
		return err
	}
	return a.inspect(cmd, live(launch))
}

func needTerminal() error {
	if console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stdout) {
		return nil
	}
	return errors.New("the inspector needs a terminal. In a script, use list, call, read, prompt, send or log, as in:\n" +
		"  mcploupe list tools -- COMMAND")
}

func (a *app) themeOptions() (themes.Options, error) {
	settings, err := a.launcher.Settings()
	name := cmp.Or(a.flags.theme, string(settings.Theme))
	options := themes.Options{Name: themes.Name(name), ASCII: a.flags.ascii || settings.ASCII, NoColour: os.Getenv("NO_COLOR") != ""}
	return options, cmp.Or(err, target.OneOf("--theme", name, themeNames()))
}

// opener opens the source that the inspector starts on.
type opener func(*inspector.Inspector) (tui.Source, error)

func live(launch target.Launch) opener {
	return func(in *inspector.Inspector) (tui.Source, error) { return in.Live(launch) }
}

func recording(path string) opener {
	return func(in *inspector.Inspector) (tui.Source, error) { return in.Recorded(path) }
}

// picker opens no source, so that the user picks one. It fails if the file of --config cannot be read.
func picker(launcher target.Launcher, configFile string) opener {
	return func(*inspector.Inspector) (_ tui.Source, err error) {
		if configFile != "" {
			_, err = launcher.Servers(configFile)
		}
		return tui.Source{}, err
	}
}

// inspect shows the inspector. It calls open only if there is a terminal.
func (a *app) inspect(cmd *cobra.Command, open opener) error {
	theme, err := a.themeOptions()
	if err = cmp.Or(err, needTerminal()); err != nil {
		return err
	}
	ctx := exit.UntilSignal(cmd.Context())
	in := inspector.New(a.launcher, a.flags.Flags)
	source, err := open(in)
	if err != nil {
		return err
	}
	err = in.Run(ctx, theme, source)
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), exit.ErrInterrupted)
	}
	return err
}
