package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/docs"
	"mcploupe/internal/atomicfile"
	"mcploupe/internal/cli/exit"
	"mcploupe/session/check"
	"mcploupe/session/scenario"
)

type testFlags struct {
	protocols           []string
	jobs                int
	update, yes, schema bool
	junit               string
}

func testCommand(a *app) *cobra.Command {
	var own testFlags
	cmd := &cobra.Command{
		Use:   "test [flags] FILE|DIR... TARGET",
		Short: "Run scenarios: YAML files of steps, with what each must give",
		Long: `Run scenarios: YAML files of steps, with what each must give.

  steps:
    - call: plan
      args: {service: api}
      capture: {plan: .structuredContent.planId}
    - call: apply
      args: {planId: "{{plan}}"}
      expect:
        .content[0].text: promoted

Each file gets a server of its own. The exit code is 1 if a step fails or a MUST
is broken, 2 for a mistake in a file, and 3 if something could not be judged.`,
		Example: `  mcploupe test deploy.yaml -- node server.js
  mcploupe test tests --update -- node server.js
  mcploupe test tests --protocol 2026-07-28,2025-11-25 --var API_KEY --junit report.xml https://localhost:8443/mcp`,
		RunE: func(cmd *cobra.Command, args []string) error { return runTest(a, cmd, args, own) },
	}
	flags := cmd.Flags()
	a.flags.addVarFlag(cmd)
	flags.BoolVarP(&own.update, "update", "u", false, "write the snapshots; at a terminal, ask about each change")
	flags.BoolVarP(&own.yes, "yes", "y", false, "with --update, accept every change without asking")
	flags.IntVarP(&own.jobs, "jobs", "j", 1, "run this many (`N`) files side by side")
	addJUnitFlag(cmd, &own.junit)
	flags.BoolVar(&own.schema, "schema", false, "print the JSON Schema of a scenario, for editors")
	flags.BoolVar(&a.flags.json, "json", false, "print the report as JSON")
	flags.BoolVarP(&a.flags.verbose, "verbose", "v", false, "list every step, and every recording")
	a.flags.addSessionFlags(cmd)
	repeatable := pflag.NewFlagSet("", pflag.ContinueOnError)
	repeatable.StringSliceVar(&own.protocols, "protocol", nil, "")
	protocolFlag := flags.Lookup("protocol")
	protocolFlag.Value, protocolFlag.DefValue = repeatable.Lookup("protocol").Value, "[]"
	protocolFlag.Usage = "speak this `REV` of MCP; repeat it to run each file in each (default: the file's, else auto)"
	flags.Lookup("answers").Hidden = true
	return cmd
}

func (f testFlags) check(a *app, cmd *cobra.Command) error {
	if err := a.checkJUnitFlag(cmd, f.junit); err != nil {
		return err
	}
	switch {
	case f.jobs < 1:
		return usageError(cmd, "--jobs must be at least 1")
	case f.yes && !f.update:
		return usageError(cmd, "--yes goes with --update")
	case a.flags.Answers != "":
		return usageError(cmd, "a scenario has its own answers: put the rules under the step's answers")
	case f.junit != "" && f.junit != "-":
		if err := atomicfile.Check(f.junit); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return nil
}

func runTest(a *app, cmd *cobra.Command, args []string, flags testFlags) error {
	if flags.schema {
		return a.PrintRaw(docs.ScenarioSchema)
	}
	if err := flags.check(a, cmd); err != nil {
		return err
	}
	operands := scenarioOperands(a, cmd, args)
	paths, _, err := a.splitTarget(cmd, args, operands...)
	if err != nil {
		return err
	}
	files, err := readScenarios(a, paths, flags)
	if err != nil {
		return err
	}
	_, s, err := a.needTarget(cmd, args, operands...)
	if err != nil {
		return err
	}
	runs, err := planTestRuns(a, s.Launch, files, flags.protocols)
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings() {
		a.Warn("%s", warning)
	}
	ctx, interrupt := context.WithCancelCause(exit.UntilSignal(cmd.Context()))
	defer interrupt(nil)
	out := newTestPrinter(a, runs, flags)
	err = runScenarios(ctx, interrupt, a, runs, flags, out)
	return cmp.Or(err, finishTest(ctx, a, runs, flags, out))
}

// finishTest prints the verdict on all runs, and returns its exit code.
func finishTest(ctx context.Context, a *app, runs []*testRun, flags testFlags, out *testPrinter) error {
	reports := reportsOf(runs)
	if flags.junit != "" {
		suites := make([]check.Suite, len(reports))
		for i, report := range reports {
			suites[i] = report.Suite()
		}
		if err := a.writeJUnit(flags.junit, suites...); err != nil {
			return err
		}
	}
	err := out.summary(reports)
	if a.flags.json {
		err = errors.Join(err, a.PrintLine(scenario.JSON(reports)))
	}
	return cmp.Or(err, context.Cause(ctx), exitOf(scenario.Outcome(reports)))
}
