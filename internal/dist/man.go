package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/cli"
)

// page is a manual page in the making.
type page struct {
	bytes.Buffer
	root *cobra.Command
}

// manPage describes every command in one page of roff, from the same text as --help.
func manPage(root *cobra.Command, date time.Time) []byte {
	p := &page{root: root}
	fmt.Fprintf(p, ".TH MCPLOUPE 1 %s \"mcploupe %s\"\n", date.Format(time.DateOnly), cli.Release)
	fmt.Fprintf(p, ".SH NAME\nmcploupe \\- %s\n", escape(root.Short))
	fmt.Fprintf(p, ".SH SYNOPSIS\n.B %s\n.br\n.B mcploupe COMMAND [flags]\n.SH DESCRIPTION\n", escape(root.Use))
	p.prose(root.Long)
	p.WriteString(".SH OPTIONS\n")
	root.Flags().VisitAll(p.flag)
	p.WriteString(".SH COMMANDS\n")
	p.commands(root)
	p.WriteString(".SH EXAMPLES\n")
	p.verbatim(root.Example)
	p.WriteString(".SH FILES\n")
	p.entry("$XDG_CONFIG_HOME/mcploupe/config.toml", "Settings.")
	p.entry("$XDG_STATE_HOME/mcploupe/", "Recordings, history and sign-ins. MCPLOUPE_HOME moves this folder and the settings.")
	p.WriteString(".SH SEE ALSO\nThe docs folder that came with this page.\n")
	return p.Bytes()
}

func (p *page) commands(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(p, ".SS \"%s\"\n", escape(parent.CommandPath()+" "+command.Use))
		if command.Long == "" {
			p.prose(command.Short + ".")
		} else {
			p.prose(command.Long)
		}
		if command.Example != "" {
			p.WriteString(".PP\n")
			p.verbatim(command.Example)
		}
		p.flags(command)
		p.commands(command)
	}
}

// flags describes a command's own flags, and only names those that OPTIONS describes.
func (p *page) flags(command *cobra.Command) {
	var shared []string
	command.Flags().VisitAll(func(f *pflag.Flag) {
		if same := p.root.Flags().Lookup(f.Name); same != nil && same.Usage == f.Usage && !f.Hidden {
			shared = append(shared, "--"+f.Name)
		} else {
			p.flag(f)
		}
	})
	if len(shared) > 0 {
		fmt.Fprintf(p, ".PP\nAs under OPTIONS:\n%s.\n", strings.ReplaceAll(escape(strings.Join(shared, ", ")), " ", "\n"))
	}
}

func (p *page) flag(f *pflag.Flag) {
	if f.Hidden {
		return
	}
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	p.entry(name, usage)
}

func (p *page) entry(term, text string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR\n%s\n", escape(term), escape(text))
}

// prose writes paragraphs, keeping the layout of those that have indented lines.
func (p *page) prose(text string) {
	for i, paragraph := range strings.Split(text, "\n\n") {
		if i > 0 {
			p.WriteString(".PP\n")
		}
		if strings.Contains("\n"+paragraph, "\n ") {
			p.verbatim(paragraph)
		} else {
			fmt.Fprintln(p, escape(paragraph))
		}
	}
}

func (p *page) verbatim(text string) { fmt.Fprintf(p, ".nf\n%s\n.fi\n", escape(text)) }

// escape keeps text from being read as roff, and its dashes and quotes fit to paste into a shell.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
