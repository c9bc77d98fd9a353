package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session/tap"
)

// exitCannotRun is a shell's code for a command that cannot be started.
const exitCannotRun = 127

func tapCommand(a *app) *cobra.Command {
	var address, name, state string
	var signIn tapSignIn
	cmd := &cobra.Command{
		Use:   "tap [flags] (-- COMMAND [ARG...] | --listen ADDR URL)",
		Short: "Sit between a real host and its server, and record",
		Long: `Sit between a real host and its server, forwarding everything unchanged and recording it.
Put the tap in the host's config in place of the server ('mcploupe servers --tap NAME' prints
the entry), and run 'mcploupe' in a terminal to watch the session and to set breakpoints.`,
		Example: `  mcploupe tap -- node server.js
  mcploupe tap --listen 8931 https://example.com/mcp
  mcploupe tap --listen 8931 --sign-in https://example.com/mcp`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if state != "" {
				a.launcher.Folders.State, _ = filepath.Abs(state)
			}
			if err := signIn.check(cmd, a.flags.SignIn, address != ""); err != nil {
				return err
			}
			switch isURL := len(args) == 1 && config.IsURL(args[0]); {
			case address != "" && isURL:
				return tapURL(cmd, a, address, args[0], name, signIn)
			case address != "":
				return usageError(cmd, "--listen goes with one URL, the server's")
			case isURL:
				return usageError(cmd, "a URL needs --listen, with the address that the host will use")
			case len(args) == 0:
				return usageError(cmd, "the server's command must follow --")
			case cmd.ArgsLenAtDash() != 0:
				return usageError(cmd, "put -- before the server's command")
			}
			return tapProcess(a, args, name)
		},
	}
	f, flags := &a.flags, cmd.Flags()
	flags.StringVar(&address, "listen", "", "serve HTTP at this `ADDR`: a port on loopback, or HOST:PORT")
	flags.StringVar(&name, "name", "", "call the server by this `NAME` in the inspector and the recording")
	flags.StringVar(&state, "state", "", "the state `DIR` of the inspector, for a host that does not pass its variables on")
	flags.StringArrayVarP(&f.Headers, "header", "H", nil, "add an HTTP header to the host's, as `'NAME: VALUE'`")
	flags.BoolVar(&signIn.wanted, "sign-in", false, "sign in with OAuth in the host's stead, and serve only under a secret URL")
	flags.BoolVar(&signIn.newURL, "new-url", false, "with --sign-in, replace the secret URL, which otherwise stays the same")
	a.flags.addSignInFlags(cmd)
	a.flags.addCertificateFlags(cmd)
	a.flags.addRecordFlags(cmd)
	return cmd
}

func tapOptions(a *app, label string) tap.Options {
	return tap.Options{
		Folder: a.launcher.Folders.Taps(), Secrets: a.secrets,
		Warn: func(problem string) { a.Warn("mcploupe tap: %s", problem) },
		Recording: func() recordings.Options {
			// A broken settings file must not stop a tap. The limit is then unknown, so nothing is pruned.
			settings, err := config.LoadSettings(a.launcher.Folders)
			if err != nil {
				settings.RecordingLimit = 0
			}
			return a.launcher.Recording(a.flags.RunFlags, label, settings.RecordingLimit)
		},
	}
}

func tapProcess(a *app, command []string, name string) error {
	if err := a.flags.CheckForCommand(); err != nil {
		return err
	}
	a.secrets.LearnEnv(os.Environ())
	a.secrets.LearnArgs(command)
	a.secrets.Keep()
	// A signal that is ignored stays so for the server.
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, slices.DeleteFunc(passedSignals(), signal.Ignored)...)
	// A host that has gone is then a failed write, which the server is told of.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	host := tap.Host{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: signals}
	ended, err := tap.Run(transport.Stdio{Command: command}, host, tapOptions(a, cmp.Or(name, target.Label(config.CommandEndpoint(a.secrets.MaskWords(command)...)))))
	switch {
	case err != nil:
		return exit.With(exitCannotRun, "%s", strings.TrimSpace(fmt.Sprintf("%v\n%s", err, transport.Hint(err))))
	case ended.Signal != "":
		return &exit.Error{Code: dieBy(ended.Signal)}
	case ended.Code == nil:
		return exit.With(exit.NoAnswer, "%s", ended.Summary())
	case *ended.Code != 0:
		return &exit.Error{Code: *ended.Code}
	}
	return nil
}

func tapURL(cmd *cobra.Command, a *app, address, url, name string, signIn tapSignIn) error {
	upstream, err := a.launcher.Upstream(url, a.flags.Flags)
	if err != nil {
		return err
	}
	a.warnOf(a.flags.Warnings())
	ctx, interrupt := context.WithCancelCause(exit.UntilSignal(cmd.Context()))
	defer interrupt(nil)
	listener, err := listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	var signing tap.SignIn
	if signIn.wanted {
		if signing, err = signIn.prepare(cmd, a, url, interrupt); err != nil {
			return err
		}
	}
	host, _, _ := net.SplitHostPort(address)
	proxy, err := tap.NewProxy(listener, host, upstream, signing, tapOptions(a, cmp.Or(name, target.Label(config.URLEndpoint(url)))))
	if err != nil {
		return err
	}
	if intro := "Tapping " + a.secrets.MaskText(url) + ". Give the host "; signIn.wanted {
		remove, err := announceSecretURL(a, intro, proxy.URL(), listener.Addr())
		if err != nil {
			return err
		}
		defer remove()
	} else {
		// The tap's own address is of no use with a key in its path masked.
		a.NoteUnmasked(intro + proxy.URL())
	}
	return cmp.Or(proxy.Serve(ctx), context.Cause(ctx))
}
