package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/session/report"
	"mcploupe/session/scenario/export"
	"mcploupe/session/shrink"
)

type shrinkFlags struct {
	output, call, rule string
	maxRuns            int
	yes, force         bool
}

func shrinkCommand(a *app) *cobra.Command {
	var f shrinkFlags
	cmd := &cobra.Command{
		Use:   "shrink [flags] FILE TARGET -o OUT",
		Short: "Cut a failing session down to the fewest calls and smallest arguments",
		Long: `Cut a failing session down to the fewest calls, and then the smallest arguments,
that fail in the same way.

It makes real calls many times, each time on a freshly started server, so it
lists them and asks first. The exit code is 1 if the failure does not recur.`,
		Example: `  mcploupe shrink session.jsonl -o crash.jsonl -- node server.js
  mcploupe shrink session.jsonl --call 41 -o regression.yaml --yes -- node server.js`,
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, chosen, err := a.splitTarget(cmd, args, "FILE")
			switch {
			case err != nil:
				return err
			case f.output == "" || f.output == "-":
				return usageError(cmd, "say where it goes: -o small.jsonl for a recording, -o test.yaml for a scenario, or -o issue.md")
			case f.maxRuns < 1:
				return usageError(cmd, "--max-runs must be at least 1")
			}
			path, err := a.recordingPath(own)
			if err != nil {
				return err
			}
			recorded, err := openSession(path)
			if err != nil {
				return err
			}
			defer recorded.Close()
			return runShrink(a, cmd, recorded, chosen, f)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the result to this `FILE`: a scenario if it ends in .yaml, Markdown if in .md, else a recording")
	flags.StringVar(&f.call, "call", "", "keep the failure, or else the result, of the call with this request `ID`")
	flags.StringVar(&f.rule, "finding", "", "keep the first finding of this `RULE`")
	flags.IntVar(&f.maxRuns, "max-runs", 500, "start the server this many times (`N`) at most")
	flags.BoolVarP(&f.yes, "yes", "y", false, "make the recorded calls without asking")
	flags.BoolVar(&f.force, "force", false, "replace the output file if it exists")
	flags.BoolVarP(&a.flags.quiet, "quiet", "q", false, "leave progress, logs and findings out of stderr")
	a.flags.addTargetFlags(cmd)
	a.flags.addSignInFlags(cmd)
	a.flags.addClientFlags(cmd)
	flags.Lookup("answers").Hidden = true
	return cmd
}

// failure folds a recording, and returns the failure that the flags choose.
func (f shrinkFlags) failure(ctx context.Context, recorded *session.Session) (*shrink.Failure, error) {
	if err := recorded.Fold(ctx, false); err != nil {
		return nil, err
	}
	var call *session.Call
	if f.call != "" {
		frames, err := callsWithID(recorded, f.call)
		if err != nil {
			return nil, err
		}
		// Ids start again with each connection, and the latest is the likeliest.
		call = recorded.State().Entry(frames[len(frames)-1]).Call.Root()
	}
	return shrink.Choose(recorded, call, f.rule)
}

func runShrink(a *app, cmd *cobra.Command, recorded *session.Session, chosen choice, f shrinkFlags) error {
	if a.flags.Answers != "" {
		return usageError(cmd, "the recording's own answers are given, so --answers does not apply")
	}
	if err := cmp.Or(report.CheckDestination(recorded.Log, f.output, f.force), atomicfile.Check(f.output)); err != nil {
		return withForceAdvice(err)
	}
	failure, err := f.failure(cmd.Context(), recorded)
	if err != nil {
		return err
	}
	search, err := shrink.New(cmd.Context(), recorded, failure)
	if err != nil {
		return err
	}
	flags, plan := a.flags.Flags, search.Plan()
	flags.NoRecord = true
	launch, err := a.launchAsRecorded(cmd, recorded, plan, chosen, flags)
	if err != nil {
		return err
	}
	a.Note("shrinking %s", failure)
	if launch.Transport() != config.Stdio {
		a.Warn("a server at a URL cannot be restarted: each run gets a new session, but finds what the runs before it left")
	}
	heading := fmt.Sprintf("%s to repeat, also with smaller arguments, in up to %d runs on %s", text.Count(len(plan.Steps), "step"), f.maxRuns, launch)
	if err := a.agreeToCalls(plan, heading, f.yes); err != nil {
		return err
	}
	values, err := a.placeholderValues(plan)
	if err != nil {
		return err
	}
	ctx := exit.UntilSignal(cmd.Context())
	out := shrinkOutput{app: a, path: f.output, replace: f.force, failure: failure}
	progress, err := search.Run(ctx, shrink.Options{
		Values: values, Secrets: a.secrets, MaxRuns: f.maxRuns, Started: out.show,
		NewClient: func() (*client.Client, error) {
			return launch.NewClient(target.ClientOptions{Linter: lint.NewThorough()})
		},
		Improved: func(live *session.Session) error { return out.save(context.WithoutCancel(ctx), live) },
	})
	a.Status("")
	if silent, ok := errors.AsType[*client.NoAnswer](err); ok {
		err = exit.With(exit.NoAnswer, "%s", text.Safe(silent.Error()))
	}
	err = cmp.Or(context.Cause(ctx), withForceAdvice(err))
	if !progress.Recurred {
		return cmp.Or(err, exit.With(exit.Refused, "the failure did not recur in %s, so nothing was written; 'mcploupe replay' shows what differs", text.Count(progress.Runs, "run")))
	}
	return cmp.Or(out.finish(progress, err == nil), err)
}

// shrinkOutput shows a search's progress, and keeps its best session in a file.
type shrinkOutput struct {
	*app
	path    string
	replace bool
	failure *shrink.Failure
	// tally and scenario are of the latest file. scenario is nil for a report.
	tally    redact.Tally
	scenario *export.File
	// noted is the size that a pipe was last told of.
	noted shrink.Size
}

func (o *shrinkOutput) show(progress shrink.Progress) {
	line := fmt.Sprintf("run %d: making sure that it fails", progress.Runs)
	if progress.Recurred {
		line = fmt.Sprintf("run %d: down to %s", progress.Runs, describeSize(progress.Best))
	}
	if !o.flags.quiet && !o.Status(line) && progress.Best.Calls != o.noted.Calls && progress.Best != progress.From {
		o.Note("%s", line)
	}
	o.noted = progress.Best
}

func describeSize(size shrink.Size) string {
	return text.Count(size.Calls, "call") + " with " + text.Size(int64(size.ArgumentBytes)) + " of arguments"
}

func (o *shrinkOutput) save(ctx context.Context, live *session.Session) error {
	options, replace := o.reportOptions(nil), o.replace
	o.replace = true
	if export.IsScenario(o.path) {
		file, err := export.New(ctx, live, export.Options{Redact: options.Redact, LastMustSucceed: true, Disallow: o.failure.Rules()})
		if err != nil {
			return err
		}
		o.tally, o.scenario = file.Tally, file
		return file.Save(o.path, replace)
	}
	prepared, err := report.New(ctx, live, options)
	if err != nil {
		return err
	}
	tally, err := prepared.Save(ctx, o.path, replace)
	o.tally = tally.Tally
	return err
}

// finish says what the file holds.
func (o *shrinkOutput) finish(progress shrink.Progress, ranOn bool) error {
	const mostListed, longest = 40, 200
	var out strings.Builder
	for _, step := range progress.Steps[:min(len(progress.Steps), mostListed)] {
		out.WriteString("  " + text.Preview(strings.TrimSpace(o.secrets.MaskText(step)), longest) + "\n")
	}
	if more := len(progress.Steps) - mostListed; more > 0 {
		fmt.Fprintf(&out, "  and %d more\n", more)
	}
	word, style := "shrunk", o.Theme().Success
	if !progress.Complete {
		word, style = "unfinished", o.Theme().Warning
	}
	fmt.Fprintf(&out, "%s: from %s to %s, in %s; saved to %s\n", style.Render(word),
		describeSize(progress.From), describeSize(progress.Best), text.Count(progress.Runs, "run"), text.Safe(o.path))
	err := o.PrintStyled(out.String())
	if !progress.Complete && ranOn {
		o.Note("it may shrink further: raise --max-runs")
	}
	if o.scenario != nil {
		o.Note("the scenario has %s", o.scenario)
		for _, warning := range o.scenario.Warnings {
			o.Warn("%s", warning)
		}
		if o.failure.Kind == shrink.Result {
			o.Warn("its last step does not say what the right result is: add that under expect")
		}
	}
	listSuspects(o.app, o.tally)
	return err
}
