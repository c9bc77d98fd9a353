package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/session/replay"
)

func mockCommand(a *app) *cobra.Command {
	var address string
	options := replay.MockOptions{
		Stderr: func(line string) { a.Note("%s", line) },
		Warn:   func(line string) { a.Note("mcploupe mock: %s", line) },
	}
	cmd := &cobra.Command{
		Use:   "mock [flags] FILE",
		Short: "Serve a recorded server to any client, on stdio or HTTP",
		Example: `  mcploupe mock report.jsonl
  mcploupe mock report.jsonl --http 8080
  mcploupe -- mcploupe mock report.jsonl`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, "FILE is missing")
			}
			recorded, err := a.openWithoutLint(args)
			if err != nil {
				return err
			}
			defer recorded.Close()
			mock, err := replay.NewMock(cmd.Context(), recorded, options)
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("http"):
				return a.serveHTTP(exit.UntilSignal(cmd.Context()), address, mock.Handler())
			case console.IsTerminal(os.Stdin):
				a.Note("serving on stdio; give this command to a client, or use --http")
			}
			err = mock.ServeStdio(cmd.Context(), os.Stdin, a.Stdout())
			if crash, ok := errors.AsType[*replay.Crashed](err); ok {
				return exit.With(*cmp.Or(crash.Code, new(exit.Refused)), "%v", err)
			}
			return err
		},
	}
	addHTTPFlag(cmd, &address)
	cmd.Flags().BoolVar(&options.Realtime, "realtime", false, "take as long over everything as the recorded server did")
	return cmd
}
