package main

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/cli"
)

// plainPunctuation has groff draw dashes and quotes as ASCII, so that what is copied from the page works in a shell.
const plainPunctuation = ".if \\n(.g \\{\\\n.char - \\-\n.char ' \\(aq\n.char ` \\(ga\n.\\}\n"

var markdownSyntax = regexp.MustCompile("[\\\\`*_<>\\[\\]|&~]")

func escape(text string) string { return markdownSyntax.ReplaceAllString(text, `\$0`) }

// manPage describes every command in one page, from the same text as --help.
func manPage(root *cobra.Command, date time.Time) []byte {
	var page bytes.Buffer
	fmt.Fprintf(&page, "# MCPLOUPE 1 %s \"mcploupe %s\"\n\n", date.Format(time.DateOnly), cli.Release)
	fmt.Fprintf(&page, "# NAME\n\nmcploupe - %s\n\n", root.Short)
	fmt.Fprintf(&page, "# SYNOPSIS\n\n**%s**\n\n**mcploupe COMMAND %s**\n\n", escape(root.Use), escape("[flags]"))
	fmt.Fprintf(&page, "# DESCRIPTION\n\n%s\n\n# OPTIONS\n\n", escape(root.Long))
	root.Flags().VisitAll(func(flag *pflag.Flag) { writeFlag(&page, flag) })
	page.WriteString("# COMMANDS\n\n")
	writeCommands(&page, root)
	fmt.Fprintf(&page, "# EXAMPLES\n\n```\n%s\n```\n\n", root.Example)
	page.WriteString("# FILES\n\n`$XDG_CONFIG_HOME/mcploupe/config.toml`\n: Settings.\n\n" +
		"`$XDG_STATE_HOME/mcploupe/`\n: Recordings, history and sign-ins. `MCPLOUPE_HOME` moves this folder and the settings.\n\n" +
		"# SEE ALSO\n\nThe docs folder that came with this page.\n")
	return bytes.Replace(md2man.Render(page.Bytes()), []byte(".SH NAME"), []byte(plainPunctuation+".SH NAME"), 1)
}

// writeCommands describes each command with its own flags, and only names those that OPTIONS describes.
func writeCommands(page *bytes.Buffer, parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, "### %s\n\n%s\n\n", escape(parent.CommandPath()+" "+command.Use), escape(cmp.Or(command.Long, command.Short+".")))
		if command.Example != "" {
			fmt.Fprintf(page, "```\n%s\n```\n\n", command.Example)
		}
		var shared []string
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if same := command.Root().Flags().Lookup(flag.Name); same != nil && same.Usage == flag.Usage && !same.Hidden {
				shared = append(shared, "--"+flag.Name)
			} else {
				writeFlag(page, flag)
			}
		})
		if len(shared) > 0 {
			fmt.Fprintf(page, "As under OPTIONS: %s.\n\n", strings.Join(shared, ", "))
		}
		writeCommands(page, command)
	}
}

func writeFlag(page *bytes.Buffer, flag *pflag.Flag) {
	if flag.Hidden {
		return
	}
	value, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	fmt.Fprintf(page, "**%s**\n: %s\n\n", escape(name), escape(usage))
}
