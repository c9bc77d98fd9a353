package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/demo"
	"mcploupe/internal/target"
)

func demoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open the inspector on the built-in demo server",
		Example: `  mcploupe demo
  mcploupe demo --protocol 2025-11-25`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := target.Demo()
			if err != nil {
				return err
			}
			launch, err := a.launcher.Launch(chosen, a.flags.Flags)
			if err != nil {
				return err
			}
			return a.inspect(cmd, live(launch))
		},
	}
	a.flags.addClientFlags(cmd)
	a.flags.addRecordFlags(cmd)
	a.flags.addScenarioFlags(cmd)
	a.flags.addScreenFlags(cmd)
	cmd.AddCommand(demoServeCommand(a))
	return cmd
}

func demoServeCommand(a *app) *cobra.Command {
	var revision, address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the demo server alone, on stdio or HTTP",
		Example: `  mcploupe list tools -- mcploupe demo serve
  mcploupe demo serve --protocol 2025-06-18
  mcploupe demo serve --http 8080`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pinned, err := config.ParseRevision(revision)
			if err != nil {
				return fmt.Errorf("--protocol: %w", err)
			}
			options := demo.Options{Revision: pinned}
			if cmd.Flags().Changed("http") {
				return a.serveHTTP(exit.UntilSignal(cmd.Context()), address, demo.Handler(options))
			}
			if err := demo.Serve(cmd.Context(), os.Stdin, os.Stdout, os.Stderr, options); err != nil {
				return exit.With(exit.Refused, "%v", err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&revision, "protocol", "auto", "speak only this `REV` of MCP")
	addHTTPFlag(cmd, &address)
	completeFlag(cmd, "protocol", target.RevisionNames()...)
	return cmd
}
