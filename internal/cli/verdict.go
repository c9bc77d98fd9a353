package cli

import (
	"fmt"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/cli/exit"
	"mcploupe/session/check"
)

// exitOf returns the error that gives an outcome its exit code.
func exitOf(outcome check.Outcome) error {
	switch outcome {
	case check.Fail:
		return &exit.Error{Code: exit.Refused}
	case check.Incomplete:
		return &exit.Error{Code: exit.NoAnswer}
	}
	return nil
}

// writeJUnit writes suites to the file of --junit, if one was given. With - it prints them.
func writeJUnit(a *app, path string, suites ...check.Suite) error {
	if path == "" {
		return nil
	}
	report, err := check.JUnit(suites...)
	if err != nil {
		return err
	}
	if path == "-" {
		return a.PrintLine(report)
	}
	if err := atomicfile.WriteBytes(path, append(report, '\n'), atomicfile.Options{}); err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
