package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/report"
	"mcploupe/session/scenario/export"
)

type shareFlags struct {
	output, filter  string
	calls, redact   []string
	markdown, force bool
}

func shareCommand(a *app) *cobra.Command {
	var f shareFlags
	cmd := &cobra.Command{
		Use:   "share [flags] [FILE] -o OUT",
		Short: "Write a recording as a redacted bug report, or as a test; the newest by default",
		Example: `  mcploupe share -o report.jsonl
  mcploupe share session.jsonl --call 7 -o issue.md
  mcploupe share -o deploy.yaml
  mcploupe share --filter tool:get_order --redact key:email -o report.jsonl`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case f.output == "":
				return usageError(cmd, "say where it goes: -o report.jsonl for a recording, -o issue.md for Markdown, -o test.yaml for a scenario, or -o - for stdout")
			case f.markdown && f.output != "-" && !report.IsMarkdown(f.output):
				return usageError(cmd, "--markdown goes with -o -; a file's form follows from its name")
			}
			path, err := a.recordingPath(args)
			if err != nil {
				return err
			}
			ctx := exit.UntilSignal(cmd.Context())
			err = runShare(ctx, a, path, f)
			return cmp.Or(context.Cause(ctx), withForceAdvice(err))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to this `FILE`: Markdown if it ends in .md, a scenario if in .yaml, else a recording; - is stdout")
	flags.StringSliceVar(&f.calls, "call", nil, "share only the call with this request `ID`, and what it needs")
	flags.StringVar(&f.filter, "filter", "", "share only the calls that match this `EXPR`, and what they need")
	flags.StringArrayVar(&f.redact, "redact", nil, "also mask this `TEXT`, the values of key:NAME, or the matches of re:REGEXP")
	flags.BoolVar(&f.markdown, "markdown", false, "write Markdown to stdout, not a recording")
	flags.BoolVar(&f.force, "force", false, "replace the output file if it exists")
	return cmd
}

func runShare(ctx context.Context, a *app, path string, f shareFlags) error {
	recorded, err := openSession(path)
	if err != nil {
		return err
	}
	defer recorded.Close()
	if err := report.CheckDestination(recorded.Log, f.output, f.force); err != nil && f.output != "-" {
		return err
	}
	options := a.reportOptions(f.redact)
	if options.Chosen, err = f.choose(ctx, recorded); err != nil {
		return err
	}
	if export.IsScenario(f.output) {
		file, err := export.New(ctx, recorded, export.Options{Chosen: options.Chosen, Redact: options.Redact})
		if err != nil {
			return err
		}
		return saveScenario(a, file, f.output, f.force)
	}
	prepared, err := report.New(ctx, recorded, options)
	if err != nil {
		return err
	}
	var tally report.Tally
	switch {
	case f.output != "-":
		tally, err = prepared.Save(ctx, f.output, f.force)
	case f.markdown:
		tally, err = prepared.WriteMarkdown(ctx, a.Stdout())
	default:
		tally, err = prepared.WriteRecording(ctx, a.Stdout())
	}
	if err == nil {
		a.Note("shared %s", tally)
		listSuspects(a, tally.Tally)
	}
	return err
}

func saveScenario(a *app, file *export.File, path string, replace bool) error {
	if err := file.Save(path, replace); err != nil {
		return err
	}
	a.Note("wrote a scenario of %s", file)
	for _, warning := range file.Warnings {
		a.Warn("%s", warning)
	}
	if len(file.YAML) > config.MaxTextSize {
		a.Warn("test reads no file over %d MiB: choose fewer calls with --filter or --call", config.MaxTextSize>>20)
	}
	listSuspects(a, file.Tally)
	return nil
}

func listSuspects(a *app, tally redact.Tally) {
	const mostListed, longest = 20, 200
	suspects := tally.Suspects()
	if len(suspects) == 0 {
		return
	}
	a.Note("still in the report, though they look random; --redact TEXT masks one:")
	for _, suspect := range suspects[:min(len(suspects), mostListed)] {
		a.Note("  %s  (%s)", text.Clip(suspect.Text, longest), suspect.Place())
	}
	if rest := tally.Beyond(mostListed); rest != "" {
		a.Note("  %s", rest)
	}
}

// choose reads a recording, and returns the frames that the flags pick, or none for all.
func (f shareFlags) choose(ctx context.Context, recorded *session.Session) (chosen []protocol.Seq, err error) {
	if err := recorded.Fold(ctx, false); err != nil {
		return nil, err
	}
	if f.filter != "" {
		if chosen, err = report.Matching(ctx, recorded, f.filter); err != nil {
			return nil, err
		}
	}
	for _, id := range f.calls {
		frames, err := callsWithID(recorded, id)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, frames...)
	}
	return chosen, nil
}

func callsWithID(recorded *session.Session, id string) ([]protocol.Seq, error) {
	frames := report.CallsWithID(recorded.State(), strings.TrimPrefix(id, "#"))
	if len(frames) == 0 {
		return nil, fmt.Errorf("the recording has no call with the id %s; 'mcploupe log' shows each after a #", id)
	}
	return frames, nil
}

func withForceAdvice(err error) error {
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%w; choose another name, or pass --force to replace it", err)
	}
	return err
}

// reportOptions says how a report is redacted: of the user's variables and home folder too.
func (a *app) reportOptions(extra []string) report.Options {
	a.secrets.LearnEnv(os.Environ())
	home, _ := os.UserHomeDir()
	return report.Options{Version: version(), Redact: redact.Options{Known: a.secrets, Home: home, Extra: extra}}
}
