package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError says what is wrong with a command line, and shows one that works.
func usageError(cmd *cobra.Command, format string, args ...any) error {
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	if example != "" {
		example = "\n  example: " + example
	}
	return fmt.Errorf("%s\n  usage:   %s%s\n  more:    %s --help", fmt.Sprintf(format, args...), cmd.UseLine(), example, cmd.CommandPath())
}

// flagError explains a flag that could not be parsed. An unknown one is often the server's own.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError(cmd, "%v", err)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	advice := suggestion("--"+unknown.GetSpecifiedName(), names)
	if unknown.GetSpecifiedShortnames() != "" {
		advice = ""
	}
	if advice == "" && cmd.Flags().Lookup("server") != nil {
		advice = "; if it is the server's, put -- before the server's command"
	}
	return usageError(cmd, "%v%s", err, advice)
}

// atMost refuses more operands than a command takes.
func atMost(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return usageError(cmd, "unexpected %q%s", args[count], suggestCommand(cmd, args[count]))
		}
		return nil
	}
}

// suggestCommand names the subcommand that a word at the root may have been meant as.
func suggestCommand(cmd *cobra.Command, word string) string {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return suggestion(word, names)
}
