package cli

import (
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
