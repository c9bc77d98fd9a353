package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/config"
	"mcploupe/protocol"
)

func serversCommand(a *app) *cobra.Command {
	var tapped string
	var signIn bool
	cmd := &cobra.Command{
		Use:   "servers",
		Short: "List the servers that your MCP hosts and your settings configure",
		Long: `List the servers in the files of Claude Code, Claude Desktop, VS Code, Copilot, Cursor,
Windsurf, Zed, Gemini CLI, Codex, opencode, Crush, Goose, Continue, the MCP Inspector
and mcploupe's own config.toml.
Each name works as a TARGET. The files are only read, and nothing is started.`,
		Example: `  mcploupe servers
  mcploupe servers --tap orders
  mcploupe servers --config team/mcp.json --json`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := a.launcher.Settings(); err != nil {
				return err
			}
			if tapped != "" {
				return printTapped(a, cmd, tapped, signIn)
			}
			if signIn {
				return usageError(cmd, "--sign-in goes with --tap NAME")
			}
			return listServers(a)
		},
	}
	cmd.Flags().StringVar(&tapped, "tap", "", "print the entry of this `NAME` with a tap in front of its server, ready to paste")
	cmd.Flags().BoolVar(&signIn, "sign-in", false, "with --tap, have the tap sign in with OAuth in the host's stead")
	_ = cmd.RegisterFlagCompletionFunc("tap", a.completeServers)
	a.flags.addConfigFlag(cmd)
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print one JSON object")
	cmd.MarkFlagsMutuallyExclusive("tap", "json")
	return cmd
}

func listServers(a *app) error {
	servers, err := a.launcher.Servers(a.flags.Config)
	if err != nil {
		return err
	}
	var rows [][]string
	var objects []protocol.JSON
	for _, entry := range servers.List {
		a.launcher.LearnWritten(entry.Written)
		state, problem := "", ""
		if entry.Disabled {
			state = "(disabled) "
		}
		if entry.Err != nil {
			state, problem = "(broken) ", entry.Err.Error()
			servers.Problems = append(servers.Problems, entry.Err)
		}
		rows = append(rows, []string{entry.ID, fmt.Sprintf("%s:%d", config.ShortPath(entry.File), entry.Line), state + a.launcher.Describe(entry.Written)})
		objects = append(objects, serverObject(a, entry, problem))
	}
	switch {
	case a.flags.json:
		err = a.PrintLine(protocol.Object(protocol.M("servers", protocol.Array(objects...))))
	case len(rows) == 0:
		a.Note("No servers are configured. Add a [servers.NAME] table to %s, or name a file with --config.", config.ShortPath(a.launcher.Folders.SettingsFile()))
	default:
		theme := a.Theme()
		err = a.Table([]console.Column{console.Styled("Server", theme.Strong), console.Styled("From", theme.Muted), {Heading: "Command or URL"}}, rows)
	}
	for _, problem := range servers.Problems {
		a.Warn("%v", problem)
	}
	return err
}

func serverObject(a *app, entry config.Server, problem string) protocol.JSON {
	command := entry.Written.Command
	return protocol.Object(
		protocol.M("name", protocol.String(entry.ID)),
		protocol.M("host", protocol.String(entry.Host)),
		protocol.M("scope", protocol.String(entry.Scope)),
		protocol.M("file", protocol.String(entry.File)),
		protocol.M("line", protocol.Int(int64(entry.Line))),
		protocol.M("command", protocol.When(len(command) > 0, a.secrets.Mask(protocol.Strings(command...)))),
		protocol.M("url", protocol.OptionalString(a.secrets.MaskText(entry.Written.URL))),
		protocol.M("disabled", protocol.When(entry.Disabled, protocol.Bool(true))),
		protocol.M("error", protocol.OptionalString(problem)))
}
