package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/text"
	"mcploupe/recordings"
)

// Completion reads files only. It never starts or contacts a server.

func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) completeServers(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	servers, _ := a.launcher.Servers(a.flags.Config)
	var names []cobra.Completion
	for _, entry := range servers.List {
		// Some shells expand what they are offered, and a name comes from a file that may be anyone's.
		plain := text.ShellLine(entry.ID) == entry.ID && text.Safe(entry.ID) == entry.ID
		if plain && entry.Err == nil && strings.HasPrefix(entry.ID, typed) {
			names = append(names, cobra.CompletionWithDesc(entry.ID, "server from "+entry.HostTitle))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeServerFlags has --server completed in a command and all below it.
func (a *app) completeServerFlags(cmd *cobra.Command) {
	if cmd.Flags().Lookup("server") != nil {
		_ = cmd.RegisterFlagCompletionFunc("server", a.completeServers)
	}
	for _, sub := range cmd.Commands() {
		a.completeServerFlags(sub)
	}
}

// completeTarget completes a command that takes one operand, from the given choices, and then a target.
func (a *app) completeTarget(choices ...string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		switch {
		case afterDash() || len(args) > 1:
			return nil, cobra.ShellCompDirectiveDefault
		case len(args) == 0:
			return choices, cobra.ShellCompDirectiveNoFileComp
		default:
			return a.completeServers(cmd, args, typed)
		}
	}
}

// afterDash reports whether the word being completed is part of a server's command.
// cobra cannot say, since it adds a -- of its own while completing.
func afterDash() bool { return slices.Contains(os.Args[:len(os.Args)-1], "--") }

// completeRecordings offers the newest automatic recordings, or else files.
func (a *app) completeRecordings(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const mostOffered = 20
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var paths []cobra.Completion
	for _, recording := range recordings.List(a.launcher.Folders.Recordings()) {
		if name := filepath.Base(recording.Path); strings.HasPrefix(name, typed) && len(paths) < mostOffered {
			paths = append(paths, cobra.CompletionWithDesc(name, text.Safe(recording.Label)+", "+text.Size(recording.Size)))
		}
	}
	return paths, cobra.ShellCompDirectiveKeepOrder
}
