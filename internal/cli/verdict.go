package cli

import (
	"mcploupe/internal/cli/exit"
	"mcploupe/session/check"
	"mcploupe/themes"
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

func outcomeStyle(theme *themes.Theme, outcome check.Outcome) themes.Style {
	style := map[check.Outcome]themes.Style{check.Pass: theme.Success, check.Fail: theme.Failure, check.Incomplete: theme.Warning}[outcome]
	return style.Over(theme.Strong)
}
