package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/cli"
)

// maxNamed is how many commands a shared flag names before it is listed without them.
const maxNamed = 4

// flagDoc is a flag as the help describes it. Flags of one name that are described differently are different flags.
type flagDoc struct{ name, spelling, usage string }

// commands lists each command with the flags that only it has, and then the flags that several share.
func commands() string {
	all := runnable(cli.Commands())
	takers := map[flagDoc][]string{}
	for _, cmd := range all {
		for _, flag := range flagsOf(cmd) {
			takers[flag] = append(takers[flag], shortPath(cmd))
		}
	}
	var page strings.Builder
	for _, cmd := range all {
		synopsis := strings.TrimPrefix(strings.Replace(cmd.UseLine(), " [flags]", "", 1), "mcploupe ")
		if !cmd.HasParent() {
			synopsis = "mcploupe " + synopsis
		}
		fmt.Fprintf(&page, "- **%s**: %s\n", code(synopsis), escape(cmd.Short))
		for _, flag := range flagsOf(cmd) {
			if len(takers[flag]) == 1 {
				fmt.Fprintf(&page, "  - %s: %s\n", code(flag.spelling), flag.usage)
			}
		}
	}
	page.WriteString("\n## Shared flags\n\n")
	byName := func(a, b flagDoc) int { return strings.Compare(a.name+" "+a.usage, b.name+" "+b.usage) }
	for _, flag := range slices.SortedFunc(maps.Keys(takers), byName) {
		switch names := takers[flag]; {
		case len(names) > maxNamed:
			fmt.Fprintf(&page, "- %s: %s\n", code(flag.spelling), flag.usage)
		case len(names) > 1:
			fmt.Fprintf(&page, "- %s (%s): %s\n", code(flag.spelling), strings.Join(names, ", "), flag.usage)
		}
	}
	return page.String()
}

// runnable returns a command and those below it, less any that only groups others and has no flags.
func runnable(cmd *cobra.Command) (all []*cobra.Command) {
	if cmd.Hidden {
		return nil
	}
	if !cmd.HasSubCommands() || cmd.HasAvailableFlags() {
		all = append(all, cmd)
	}
	for _, sub := range cmd.Commands() {
		all = append(all, runnable(sub)...)
	}
	return all
}

func shortPath(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "mcploupe ") }

func flagsOf(cmd *cobra.Command) (flags []flagDoc) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + "|" + spelling
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		flags = append(flags, flagDoc{flag.Name, spelling, escape(usage)})
	})
	return flags
}
