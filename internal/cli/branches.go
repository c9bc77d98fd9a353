package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/branches"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/themes"
)

type branchesFlags struct {
	given          arguments
	name           string
	junit, mermaid string
	maxRuns        int
	yes            bool
}

func branchesCommand(a *app) *cobra.Command {
	var f branchesFlags
	cmd := &cobra.Command{
		Use:   "branches TOOL [flags] TARGET",
		Short: "Try every way in which a call's questions can go, and draw the tree",
		Long: `Call a tool once for each way in which its forms, pages, sampling, roots and
tasks can go: each option, decline, cancel, wrong answers, missing capabilities.

Every branch is a real call, so it asks first. The exit code is 1 if a branch
crashes, hangs, loops or breaks a MUST, and 3 if some were left untried.`,
		Example: `  mcploupe branches book_delivery -- mcploupe demo serve
  mcploupe branches deploy --arg service=api --answers answers.json --yes --junit report.xml -- node server.js`,
		ValidArgsFunction: a.completeTarget(),
		RunE:              func(cmd *cobra.Command, args []string) error { return runBranches(a, cmd, args, f) },
	}
	flags := cmd.Flags()
	f.given.addFlags(cmd)
	addNameFlag(cmd, &f.name, "the tool's name")
	flags.IntVar(&f.maxRuns, "max-runs", branches.DefaultMaxRuns, "make this many calls (`N`) at most")
	flags.BoolVarP(&f.yes, "yes", "y", false, "make the calls without asking")
	addJUnitFlag(cmd, &f.junit)
	flags.StringVar(&f.mermaid, "mermaid", "", "also write the tree as a Mermaid diagram to this `FILE`; with -, print only that")
	flags.BoolVar(&a.flags.json, "json", false, "print the branches as JSON")
	flags.BoolVarP(&a.flags.quiet, "quiet", "q", false, "leave progress out of stderr")
	flags.BoolVarP(&a.flags.verbose, "verbose", "v", false, "give every branch a line of its own")
	flags.StringVar(&a.flags.answers.values, "input-json", "", "fill in the server's forms from this `JSON` object, @FILE or -")
	a.flags.addSessionFlags(cmd)
	flags.Lookup("answers").Usage = "take the default answers from the rules in this `FILE`"
	flags.Lookup("max-rounds").Usage = "call it a loop when one question comes again more than `N` times"
	return cmd
}

func (f *branchesFlags) check(a *app, cmd *cobra.Command) error {
	switch {
	case f.maxRuns < 1:
		return usageError(cmd, "--max-runs must be at least 1")
	case f.mermaid == "-" && (a.flags.json || f.junit == "-"):
		return usageError(cmd, "--mermaid - cannot share stdout with another report: give it a file")
	case f.mermaid != "" && (f.mermaid == f.junit || sameFile(f.mermaid, a.flags.Answers)):
		return usageError(cmd, "--mermaid would overwrite %s: name another file", f.mermaid)
	}
	for _, file := range []string{f.junit, f.mermaid} {
		if file != "" && file != "-" {
			if err := atomicfile.Check(file); err != nil {
				return err
			}
		}
	}
	return cmp.Or(a.checkJUnitFlag(cmd, f.junit, a.flags.Answers), f.given.read(a, cmd))
}

func runBranches(a *app, cmd *cobra.Command, args []string, f branchesFlags) error {
	name, s, err := a.namedTarget(cmd, args, f.name, "the tool's name")
	if err != nil {
		return err
	}
	if err := f.check(a, cmd); err != nil {
		return err
	}
	options := branches.Options{MaxRuns: f.maxRuns, Secrets: a.secrets, Disposable: true}
	if options.Rules, options.Values, err = a.suppliedAnswers(); err != nil {
		return err
	}
	s.Linter, s.unnarrated = lint.NewThorough(), true
	var tree *branches.Tree
	live, err := a.headlessSession(cmd, s, func(ctx context.Context, c *client.Client) error {
		tool := findDefinition(ctx, a, c, protocol.Tools, name)
		values, err := f.given.build(a, tool.Get("inputSchema"))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := a.agreeToBranches(name, tool, s, f); err != nil {
			return err
		}
		options.Request = client.CallTool(name, values)
		tree, err = a.searchBranches(ctx, branches.New(c, options))
		return err
	})
	if tree == nil || len(tree.Branches) == 0 && err != nil {
		return err
	}
	if printErr := a.reportBranches(tree, f, live.Log.Status().Path); printErr != nil {
		return printErr
	}
	// A server that crashed for good has failed, though it gives no answer now.
	if stopped, ok := errors.AsType[*exit.Error](err); ok && stopped.Code == exit.NoAnswer && tree.Outcome() == check.Fail {
		stopped.Code = exit.Refused
	}
	return cmp.Or(err, exitOf(tree.Outcome()))
}

func (a *app) agreeToBranches(name string, tool protocol.JSON, s server, f branchesFlags) error {
	if !f.yes || !a.flags.quiet {
		a.Note("up to %s of %s, on %s", text.Count(f.maxRuns, "real call"), name, s.Launch)
		if risk := branches.Risk(tool); risk != "" {
			a.Warn("%s", risk)
		}
	}
	return a.agree(f.yes)
}

// searchBranches runs a search, with its progress on a terminal's stderr.
func (a *app) searchBranches(ctx context.Context, search *branches.Search) (*branches.Tree, error) {
	const redraw = 50 * time.Millisecond
	tick, over, drawn := time.NewTicker(redraw), make(chan struct{}), make(chan struct{})
	defer tick.Stop()
	go func() {
		defer close(drawn)
		for !a.flags.quiet {
			select {
			case <-over:
				return
			case <-tick.C:
				tree := search.Tree()
				a.Status(fmt.Sprintf("%s; %d to go", tree.Tally(), tree.Waiting))
			}
		}
	}()
	tree, err := search.Run(ctx)
	close(over)
	<-drawn
	return tree, err
}

func (a *app) reportBranches(tree *branches.Tree, f branchesFlags, recording string) error {
	var err error
	switch {
	case a.flags.json:
		err = a.PrintLine(protocol.JSON(a.secrets.Mask(tree.JSON())).Indent())
	case f.mermaid == "-":
		err = a.Print([]byte(tree.Mermaid()))
	case f.junit != "-":
		p := treePrinter{theme: a.Theme(), width: a.Width(), layout: branches.Layout{Group: !a.flags.verbose, Fold: !a.flags.verbose}}
		if !a.Terminal {
			p.theme = &themes.Theme{Glyphs: themes.New(themes.Options{}).Glyphs}
		}
		if recording != "" {
			p.recording = config.ShortPath(recording)
		}
		err = a.PrintStyled(p.print(tree))
	}
	if f.mermaid != "" && f.mermaid != "-" {
		diagram := tree.Mermaid()
		if strings.HasSuffix(strings.ToLower(f.mermaid), ".md") {
			diagram = "```mermaid\n" + diagram + "```\n"
		}
		err = cmp.Or(err, atomicfile.WriteBytes(f.mermaid, []byte(diagram), atomicfile.Options{}))
	}
	return cmp.Or(err, a.writeJUnit(f.junit, tree.Suite()))
}
