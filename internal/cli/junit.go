package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/session/check"
)

func addJUnitFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "junit", "", "also write the report as JUnit XML to this `FILE`; with -, print only that")
}

// checkJUnitFlag refuses a report that would share stdout with JSON, or replace one of a command's inputs.
func (a *app) checkJUnitFlag(cmd *cobra.Command, file string, inputs ...string) error {
	if a.flags.json && file == "-" {
		return usageError(cmd, "--json and --junit - cannot share stdout: give --junit a file")
	}
	for _, input := range inputs {
		if sameFile(input, file) {
			return fmt.Errorf("--junit would overwrite %s: name another file", input)
		}
	}
	return nil
}

// writeJUnit writes a report to the file of --junit, if there is one.
func (a *app) writeJUnit(file string, suites ...check.Suite) error {
	if file == "" {
		return nil
	}
	report, err := check.JUnit(suites...)
	if err != nil {
		return err
	}
	if file == "-" {
		return a.PrintLine(report)
	}
	if err := atomicfile.WriteBytes(file, append(report, '\n'), atomicfile.Options{}); err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
