// Package cli is mcploupe's command line: its flags, and what its commands print. Each command
// is in a file named after it. Package target makes their launches, and package inspector runs the screen.
package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
)

// Run runs a command line and returns its exit code.
func Run(args []string) int {
	limitGarbage()
	a := newApp()
	root := rootCommand(a)
	root.SetArgs(args)
	return a.exitCode(root.Execute())
}

// Commands returns the tree of commands, from which the manual page and the completions are made.
func Commands() *cobra.Command { return rootCommand(newApp()) }

func rootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := inspectorCommand(a)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Explore",
		demoCommand(a),
		serversCommand(a),
		tapCommand(a),
		loginCommand(a),
		logoutCommand(a),
	)
	group("From a script",
		listCommand(a),
		describeCommand(a),
		callCommand(a),
		promptCommand(a),
		readCommand(a),
		sendCommand(a),
		tasksCommand(a),
		testCommand(a),
	)
	group("Recordings",
		openCommand(a),
		logCommand(a),
		checkCommand(a),
		diffCommand(a),
		shareCommand(a),
		replayCommand(a),
		shrinkCommand(a),
		branchesCommand(a),
		mockCommand(a),
	)
	a.completeServerFlags(root)
	root.Version = fullVersion()
	root.SetVersionTemplate("mcploupe {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// exitCode reports how a command ended.
func (a *app) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		a.Explain("mcploupe: " + err.Error())
	}
	if coded, ok := errors.AsType[*exit.Error](err); ok {
		return coded.Code
	}
	return exit.Usage
}
