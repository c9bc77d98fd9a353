package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol/auth"
	"mcploupe/session/client"
	"mcploupe/views/input"
)

// target is a server as the user chose it: at most one of name, url and command is set.
type target struct {
	name, url string
	command   []string
}

func (t target) empty() bool { return t.name == "" && t.url == "" && len(t.command) == 0 }

// splitTarget takes a command's own operands off the front of its arguments, and
// reads the rest as the target, which may be empty.
func (a *app) splitTarget(cmd *cobra.Command, args []string, operands ...string) ([]string, target, error) {
	chosen := target{name: a.flags.server}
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
	resolved, err := a.resolve(cmd, chosen)
	return own, resolved, err
}

// server is a target with its configuration and the flags applied.
type server struct {
	config.Launch
	// name is the unambiguous name of a configured server, and empty for any other.
	name string
	// demo marks the built-in server, whose path changes with every build.
	demo bool
	// label names the session for people.
	label string
	// authorizer is nil unless the server can be signed in to. loggingIn says that this is what the user came for.
	authorizer *auth.Authorizer
	loggingIn  bool
	// resume says which session that was kept for its tasks to go on in.
	resume client.Resume
}

// resolve looks a target up, asks for its inputs, and applies the flags.
func (a *app) resolve(cmd *cobra.Command, chosen target) (server, error) {
	if chosen.name == "" {
		return a.applyFlags(typedServer(config.Launch{Command: chosen.command, URL: chosen.url}))
	}
	entry, err := a.findServer(cmd, chosen.name)
	if err != nil {
		return server{}, err
	}
	answers, err := a.answer(entry.Questions())
	if err != nil {
		return server{}, err
	}
	resolved, err := configuredServer(entry, answers)
	if err != nil {
		return server{}, err
	}
	return a.applyFlags(resolved)
}

func configuredServer(entry config.Server, answers map[string]string) (server, error) {
	launch, err := entry.Resolve(answers)
	return server{Launch: launch, name: entry.FullName(), label: entry.Name}, err
}

func typedServer(launch config.Launch) server {
	label := ""
	if address, err := url.Parse(launch.URL); err == nil {
		label = address.Host
	}
	if len(launch.Command) > 0 {
		label = filepath.Base(launch.Command[0])
	}
	return server{Launch: launch, label: label}
}

func (a *app) findServer(cmd *cobra.Command, name string) (config.Server, error) {
	servers, err := a.servers(a.flags.config)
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

// describe returns a server's command or URL, with the secrets that are known masked.
func (a *app) describe(launch config.Launch) string {
	if launch.URL != "" {
		return a.secrets.MaskText(launch.URL)
	}
	return text.ShellLine(a.secrets.MaskWords(launch.Command)...)
}

// typedLaunch reads a URL, or a command with any KEY=VALUE before it, as typed into the inspector.
func typedLaunch(text string) (launch config.Launch, err error) {
	if launch.Command, err = config.SplitCommand(text); len(launch.Command) == 1 && config.IsURL(launch.Command[0]) {
		return config.Launch{URL: launch.Command[0]}, nil
	}
	if config.IsURL(text) {
		return config.Launch{URL: text}, nil
	}
	if len(launch.Command) > 0 && launch.Command[0] == "--" {
		launch.Command = launch.Command[1:]
	}
	for len(launch.Command) > 1 && strings.Contains(launch.Command[0], "=") {
		launch.Env, launch.Command = append(launch.Env, launch.Command[0]), launch.Command[1:]
	}
	for i := 0; i < len(launch.Command) && err == nil; i++ {
		launch.Command[i], err = input.ExpandHome(launch.Command[i])
	}
	if err == nil && len(launch.Command) == 0 {
		err = errors.New("the command is missing")
	}
	return launch, err
}
