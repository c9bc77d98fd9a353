package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
)

// choice is a target as it was typed: at most one of name, url and command is set.
type choice struct {
	name, url string
	command   []string
}

func (c choice) empty() bool { return c.name == "" && c.url == "" && len(c.command) == 0 }

// splitTarget takes a command's own operands off the front of its arguments, and
// reads the rest as the target, which may be empty.
func (a *app) splitTarget(cmd *cobra.Command, args []string, operands ...string) ([]string, choice, error) {
	chosen := choice{name: a.flags.server}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, chosen.command = args[:dash], args[dash:]
		if len(chosen.command) == 0 {
			return nil, chosen, usageError(cmd, "the server's command must follow --")
		}
	}
	if len(args) < len(operands) {
		return nil, chosen, usageError(cmd, "%s is missing", operands[len(args)])
	}
	own, rest := args[:len(operands)], args[len(operands):]
	switch {
	case len(rest) > 0 && strings.Contains(rest[0], "=") && !config.IsURL(rest[0]) && cmd.Flags().Lookup("arg") != nil:
		return nil, chosen, usageError(cmd, "write --arg before each KEY=VALUE")
	case chosen.name != "" && chosen.command != nil, len(rest) > 0 && !chosen.empty():
		return nil, chosen, usageError(cmd, "give one target only: -- COMMAND, a URL or a server's name")
	case len(rest) > 1:
		return nil, chosen, usageError(cmd, "%q is not one target%s", strings.Join(rest, " "),
			cmp.Or(suggestCommand(cmd, rest[0]), ": to run it as a command, put -- before it"))
	case len(rest) == 1 && strings.Contains(rest[0], "://"):
		chosen.url = rest[0]
	case len(rest) == 1:
		chosen.name = rest[0]
	}
	return own, chosen, nil
}

// needTarget is splitTarget for a command that cannot do without one. It goes on to resolve it.
func (a *app) needTarget(cmd *cobra.Command, args []string, operands ...string) ([]string, server, error) {
	own, chosen, err := a.splitTarget(cmd, args, operands...)
	if err != nil {
		return nil, server{}, err
	}
	if chosen.empty() {
		return nil, server{}, usageError(cmd, "no server is given: end the line with -- COMMAND, a URL or a name from 'mcploupe servers'")
	}
	launch, err := a.launch(cmd, chosen, a.flags.Flags)
	return own, server{Launch: launch}, err
}

func addNameFlag(cmd *cobra.Command, name *string, operand string) {
	cmd.Flags().StringVar(name, "name", "", "give "+operand+" as this `TEXT`, as one that starts with - must be")
}

// namedTarget is needTarget for a command with one operand, unless --name has given that already.
func (a *app) namedTarget(cmd *cobra.Command, args []string, name, operand string) (string, server, error) {
	if name != "" {
		_, s, err := a.needTarget(cmd, args)
		return name, s, err
	}
	own, s, err := a.needTarget(cmd, args, operand)
	if err != nil {
		return "", s, err
	}
	return own[0], s, nil
}

// server is the launch that a headless command connects to, and what the command wants of the connection.
type server struct {
	target.Launch
	target.ClientOptions
	// loggingIn says that signing in is what the user came for.
	loggingIn bool
	// focus, if set, limits the findings that are narrated.
	focus *focus
	// unnarrated says that the command reports logs and findings itself.
	unnarrated bool
}

// launch looks a target up, asks for its inputs, and applies flags to it.
func (a *app) launch(cmd *cobra.Command, chosen choice, flags target.Flags) (target.Launch, error) {
	switch {
	case chosen.command != nil:
		return a.launcher.Launch(target.Typed(config.CommandEndpoint(chosen.command...)), flags)
	case chosen.name == "":
		return a.launcher.Launch(target.Typed(config.URLEndpoint(chosen.url)), flags)
	}
	entry, err := a.findServer(cmd, chosen.name)
	if err != nil {
		return target.Launch{}, err
	}
	answers, err := a.answer(entry.Questions())
	if err != nil {
		return target.Launch{}, err
	}
	configured, err := target.Configured(entry, answers)
	if err != nil {
		return target.Launch{}, err
	}
	return a.launcher.Launch(configured, flags)
}

func (a *app) findServer(cmd *cobra.Command, name string) (config.Server, error) {
	servers, err := a.launcher.Servers(a.flags.Config)
	if err != nil {
		return config.Server{}, err
	}
	entry, err := servers.Find(name)
	if !errors.Is(err, config.ErrNoServer) {
		if err == nil {
			err = entry.Err
		}
		return entry, err
	}
	for _, problem := range servers.Problems {
		a.Warn("%v", problem)
	}
	var names []string
	for _, entry := range servers.List {
		names = append(names, entry.ID)
	}
	return entry, fmt.Errorf("no configured server is named %q%s", name,
		cmp.Or(suggestion(name, names), suggestCommand(cmd, name), otherReading(name)))
}

// otherReading says what to type if a word that is no server's name was meant as something else.
func otherReading(word string) string {
	program, _, _ := strings.Cut(word, " ")
	_, notProgram := exec.LookPath(program)
	_, notFile := os.Stat(word)
	host, _, _ := strings.Cut(word, "/")
	switch {
	case notProgram == nil:
		return "; to run it as a command, write: -- " + word
	case notFile == nil:
		return "; to run that file, write -- and the command that runs it"
	case strings.HasSuffix(word, ".jsonl"):
		return ", and there is no such file"
	case strings.HasPrefix(host, "localhost") || strings.Count(host, ".") > 1:
		return "; a URL starts with http:// or https://"
	default:
		return "; 'mcploupe servers' lists the names"
	}
}
