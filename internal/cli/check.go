package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/recordings/importer"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/lint"
	"mcploupe/themes"
)

// checkFlags say what fails a check, and where its report goes.
type checkFlags struct {
	check.Options
	all   bool
	junit string
}

func checkCommand(a *app) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [flags] FILE|TARGET",
		Short: "Judge a recording, or a server's handshake and lists, by the specification",
		Long: `Judge a recording, or a server's handshake and lists, by the specification.

A target is connected to and listed; none of its tools is called. To judge
calls, make them with --record or through a tap, and check the recording.
The exit code is 1 if a MUST is broken, and 3 if something could not be judged.`,
		Example: `  mcploupe check -- node server.js
  mcploupe check bug-report.jsonl
  mcploupe check https://example.com/mcp --strict --ignore schema-boolean --junit report.xml`,
		RunE: func(cmd *cobra.Command, args []string) error { return runCheck(a, cmd, args, flags) },
	}
	cmd.Flags().BoolVar(&flags.Strict, "strict", false, "also fail on a SHOULD or a hint")
	cmd.Flags().StringSliceVar(&flags.Ignore, "ignore", nil, "leave out the findings of this `RULE`, or a cause of INCOMPLETE")
	cmd.Flags().BoolVar(&flags.all, "all", false, "show every finding, not only the first few of each rule")
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print the report as JSON")
	addJUnitFlag(cmd, &flags.junit)
	cmd.Flags().BoolVarP(&a.flags.verbose, "verbose", "v", false, "also show the server's stderr and log, and where the recording is")
	_ = cmd.RegisterFlagCompletionFunc("ignore", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return check.Ignorable(), cobra.ShellCompDirectiveNoFileComp
	})
	a.flags.addSessionFlags(cmd)
	return cmd
}

func runCheck(a *app, cmd *cobra.Command, args []string, flags checkFlags) error {
	for _, id := range flags.Ignore {
		if ids := check.Ignorable(); !slices.Contains(ids, id) {
			return fmt.Errorf("--ignore: there is no rule %q%s", id, cmp.Or(suggestion(id, ids), "; a report gives each finding's rule"))
		}
	}
	if len(args) == 0 && a.flags.server == "" {
		return usageError(cmd, "give a recording, or a server as -- COMMAND, a URL or a name")
	}
	if err := a.checkJUnitFlag(cmd, flags.junit, args...); err != nil {
		return err
	}
	linter := lint.NewThorough()
	subject, judged, cutShort := checkSubject(a, cmd, args, linter)
	if coded, ok := errors.AsType[*exit.Error](cutShort); judged == nil || ok && coded.Code >= exit.Signal {
		return cutShort
	}
	flags.Secrets = a.secrets
	verdict := check.Judge(judged, linter, flags.Options)
	verdict.Subject = a.secrets.MaskText(subject)
	if cutShort != nil {
		verdict.CutShort = a.secrets.MaskText(cutShort.Error())
	}
	if err := cmp.Or(printVerdict(a, verdict, flags), cutShort); err != nil {
		return err
	}
	return exitOf(verdict.Outcome())
}

// checkSubject has a file or a server judged. It returns a session whenever there is something to report, even with an error.
func checkSubject(a *app, cmd *cobra.Command, args []string, linter *lint.Linter) (string, *session.Session, error) {
	if len(args) == 1 && cmd.ArgsLenAtDash() < 0 && a.flags.server == "" {
		if path, err := a.recordingPath(args); err == nil && isFile(path) {
			judged, err := foldFile(cmd.Context(), path, linter)
			return args[0], judged, err
		}
	}
	_, s, err := a.needTarget(cmd, args)
	if err != nil {
		return "", nil, err
	}
	a.flags.quiet = !a.flags.verbose
	s.Linter = linter
	judged, err := a.headlessSession(cmd, s, check.ListAll)
	if refused, ok := errors.AsType[*check.RefusedList](err); ok {
		err = exit.With(exit.Refused, "%v", refused)
	}
	if judged == nil {
		return "", nil, err
	}
	return judged.Log.Status().Label, judged, err
}

func foldFile(ctx context.Context, path string, linter session.Linter) (*session.Session, error) {
	log, err := importer.Open(path)
	if err != nil {
		return nil, err
	}
	recorded := session.Open(log, linter)
	if err := errors.Join(recorded.Fold(ctx, false), recorded.Close()); err != nil {
		return nil, err
	}
	return recorded, nil
}

func printVerdict(a *app, verdict check.Verdict, flags checkFlags) error {
	if flags.junit != "" {
		if err := a.writeJUnit(flags.junit, verdict.Suite()); err != nil || flags.junit == "-" {
			return err
		}
	}
	if a.flags.json {
		return a.PrintLine(verdict.JSON())
	}
	if a.Terminal {
		return a.PrintStyled(styledVerdict(a.Console, verdict, flags.all))
	}
	return a.PrintRaw([]byte(verdict.Text(flags.all)))
}

// styledVerdict is a verdict's text for a terminal: wrapped, and coloured by what each part makes of the check.
func styledVerdict(screen *console.Console, verdict check.Verdict, all bool) string {
	theme := screen.Theme()
	var out strings.Builder
	for _, section := range verdict.Sections(all) {
		label := theme.Warning
		if section.Effect == check.Fail {
			label = theme.Failure
		}
		out.WriteString(label.Over(theme.Strong).Render(fmt.Sprintf("%-6s", section.Label)) + " " + theme.Strong.Render(section.Title) + "\n")
		for line := range strings.Lines(section.Body) {
			if strings.HasPrefix(line, "See: ") {
				// A link that is wrapped cannot be opened.
				out.WriteString("  " + theme.Muted.Render(strings.TrimSpace(line)) + "\n")
			} else {
				out.WriteString(screen.Paragraph(2, line))
			}
		}
		out.WriteString("\n")
	}
	outcome := map[check.Outcome]themes.Style{check.Pass: theme.Success, check.Fail: theme.Failure, check.Incomplete: theme.Warning}[verdict.Outcome()]
	return out.String() + screen.Paragraph(0, outcome.Over(theme.Strong).Render(string(verdict.Outcome()))+" "+verdict.Summary())
}
