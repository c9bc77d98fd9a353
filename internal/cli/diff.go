package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/target"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/compat"
	"mcploupe/themes"
)

func diffCommand(a *app) *cobra.Command {
	var only []string
	var junit string
	cmd := &cobra.Command{
		Use:   "diff [flags] OLD NEW|TARGET",
		Short: "Compare two catalogs, and say which changes break callers",
		Long: `Compare two catalogs, and say which changes break callers.

OLD is a recording, and NEW is a recording or a target. 'mcploupe check --record
FILE TARGET' makes one with every list. A target is connected to as the client
in OLD was, and listed; none of its tools is called.
The exit code is 1 if a change breaks callers, and 3 if one could not be judged.`,
		Example: `  mcploupe check --record v1.jsonl -- node server.js
  mcploupe diff v1.jsonl -- node server.js
  mcploupe diff v1.jsonl v2.jsonl --only tools --junit report.xml`,
		ValidArgsFunction: a.completeRecordings,
		RunE:              func(cmd *cobra.Command, args []string) error { return runDiff(a, cmd, args, only, junit) },
	}
	cmd.Flags().StringSliceVar(&only, "only", nil, "compare only this `LIST`: tools, resources, templates or prompts")
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print the report as JSON")
	addJUnitFlag(cmd, &junit)
	cmd.Flags().BoolVarP(&a.flags.verbose, "verbose", "v", false, "also show the server's stderr and log, and where the recording is")
	completeFlag(cmd, "only", listNames()...)
	a.flags.addSessionFlags(cmd)
	cmd.Flags().Lookup("protocol").Usage = "speak this `REV` of MCP, or auto to find out (default: the recorded one)"
	return cmd
}

func runDiff(a *app, cmd *cobra.Command, args, only []string, junit string) error {
	var kinds []protocol.ListKind
	for _, name := range only {
		if err := target.OneOf("--only", name, listNames()); err != nil {
			return err
		}
		kinds = append(kinds, protocol.ListKind(slices.Index(listNames(), name)))
	}
	own, chosen, err := a.splitTarget(cmd, args, "OLD")
	if err != nil {
		return err
	}
	if chosen.empty() {
		return usageError(cmd, "NEW is missing: give a second recording, or a server as -- COMMAND, a URL or a name")
	}
	if err := a.checkJUnitFlag(cmd, junit, own[0], chosen.name); err != nil {
		return err
	}
	before, conn, err := recordedCatalog(cmd.Context(), a, own[0])
	if err != nil {
		return err
	}
	newName, after := chosen.name, (*compat.Catalog)(nil)
	if path, _ := a.recordingPath([]string{chosen.name}); a.flags.server == "" && isFile(path) {
		after, _, err = recordedCatalog(cmd.Context(), a, chosen.name)
	} else {
		newName, after, err = liveCatalog(a, cmd, chosen, conn)
	}
	if err != nil {
		return err
	}
	report := compat.NewReport(own[0], newName, before, after, a.secrets, kinds...)
	return cmp.Or(printDiff(a, report, junit), exitOf(report.Outcome()))
}

// recordedCatalog also returns the connection that the catalog is of, which is nil if no server accepted one.
func recordedCatalog(ctx context.Context, a *app, name string) (*compat.Catalog, *session.Connection, error) {
	recorded, err := a.openWithoutLint([]string{name})
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(recorded.Fold(ctx, false), recorded.Close()); err != nil {
		return nil, nil, err
	}
	return compat.CatalogOf(recorded.State()), compat.Connection(recorded.State()), nil
}

// liveCatalog lists a server as the client of a recorded connection would, since it may show another client other things.
func liveCatalog(a *app, cmd *cobra.Command, chosen choice, recorded *session.Connection) (string, *compat.Catalog, error) {
	flags := a.flags.Flags
	if recorded != nil {
		flags = flags.Like(client.LikenessOf(recorded, nil))
	}
	launch, err := a.launch(cmd, chosen, flags)
	if err != nil {
		return "", nil, err
	}
	a.flags.quiet = !a.flags.verbose
	live, err := a.headlessSession(cmd, server{Launch: launch}, func(ctx context.Context, c *client.Client) error {
		err := check.ListAll(ctx, c)
		if _, refused := errors.AsType[*check.RefusedList](err); refused {
			return nil // The report says so.
		}
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return live.Log.Status().Label, compat.CatalogOf(live.State()), nil
}

func printDiff(a *app, report compat.Report, junit string) error {
	if err := a.writeJUnit(junit, report.Suite()); err != nil || junit == "-" {
		return err
	}
	if a.flags.json {
		return a.PrintLine(report.JSON())
	}
	styled := func(style themes.Style, words string) string { return words }
	paragraph := func(indent int, line string) string { return strings.Repeat(" ", indent) + line + "\n" }
	theme := a.Theme()
	if a.Terminal {
		styled, paragraph = func(style themes.Style, words string) string { return style.Render(words) }, a.Paragraph
	}
	colors := map[check.Outcome]themes.Style{check.Pass: theme.Success, check.Fail: theme.Failure, check.Incomplete: theme.Warning}
	var out strings.Builder
	for _, change := range report.Changes {
		label := styled(colors[change.Effect().Outcome()], fmt.Sprintf("%-8s", change.Label()))
		out.WriteString(label + " " + styled(theme.Strong, change.Title()) + "\n")
		for _, line := range change.Lines() {
			out.WriteString(paragraph(2, "- "+line))
		}
	}
	if len(report.Changes) > 0 {
		out.WriteString("\n")
	}
	if slices.ContainsFunc(report.Changes, func(change compat.Change) bool { return change.Kind == "list" }) {
		out.WriteString(paragraph(0, "'mcploupe check --record FILE TARGET' records every list; --only compares some."))
	}
	out.WriteString(paragraph(0, styled(colors[report.Outcome()].Over(theme.Strong), string(report.Outcome()))+" "+report.Summary()))
	return a.PrintStyled(out.String())
}
