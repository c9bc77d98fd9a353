package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/tui"
	"mcploupe/views/signin"
)

// liveSource prepares a server for the inspector, which connects to it. It
// prints nothing, so it can be called while the inspector runs.
func (a *app) liveSource(cmd *cobra.Command, s server) (tui.Source, error) {
	answering, err := a.questionOptions()
	if err != nil {
		return tui.Source{}, err
	}
	c, err := a.newClient(s, true)
	if err != nil {
		return tui.Source{}, err
	}
	loop, err := a.watchLoop(c)
	if err != nil {
		return tui.Source{}, errors.Join(err, c.Session().Close())
	}
	for _, warning := range s.Warnings {
		notice := protocol.EventFrame(protocol.Client, protocol.Notice{Text: warning, Warning: true})
		notice.Conn = 1 // the connection that is about to be made
		c.Session().Append(notice)
	}
	if !s.demo {
		// The list is a convenience, so a folder that cannot be written is no reason to stop.
		_ = config.AddRecent(a.folders, a.recent(s), a.secrets.Mask)
	}
	a.recording.Store(c.Session().Log.Status().Path)
	return tui.Source{
		Name: s.label, Session: c.Session(), Client: c, Secrets: a.secrets,
		Memory: a.history(s), Target: a.targetWords(cmd, s), Questions: answering, Watch: loop,
		SignIn: signin.Options{Authorizer: s.authorizer, Open: a.signInBrowser()},
	}, nil
}

func (a *app) recordedSource(path string) (tui.Source, error) {
	recorded, err := openSession(path)
	source := tui.Source{Name: filepath.Base(path), Session: recorded, Secrets: a.secrets}
	if err == nil {
		a.attachTap(&source, path)
	}
	return source, err
}

// history returns what is remembered of a server. Its identity leaves secrets out, so it outlasts a new token.
func (a *app) history(s server) *config.History {
	identity := s.URL
	switch {
	case s.demo:
		identity = s.label
	case s.URL == "":
		dir, _ := filepath.Abs(s.Dir)
		identity = fmt.Sprint(dir, " ", a.describe(s.Launch))
	}
	return config.OpenHistory(a.folders, a.secrets.MaskText(identity), func(value []byte) []byte {
		// A form's arguments may be kept before their request has been recorded.
		a.secrets.LearnArguments(value)
		return a.secrets.Mask(value)
	})
}

func (a *app) recent(s server) config.Recent {
	if s.name == "" {
		if s.URL == "" {
			s.Dir, _ = filepath.Abs(s.Dir)
		}
		return config.Recent{Launch: s.Launch}
	}
	recent := config.Recent{Server: s.name}
	recent.Launch.Dir, _ = os.Getwd()
	if a.flags.config != "" {
		recent.Config, _ = filepath.Abs(a.flags.config)
	}
	return recent
}

// targetWords returns the flags and target that reach this server again from a command line.
func (a *app) targetWords(cmd *cobra.Command, s server) []string {
	var words []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "server", "record", "theme", "ascii", "watch", "build":
			return
		}
		switch list, isList := flag.Value.(pflag.SliceValue); {
		case !flag.Changed:
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+flag.Name, value)
			}
		case flag.NoOptDefVal == "":
			words = append(words, "--"+flag.Name, flag.Value.String())
		case flag.Value.String() == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		}
	})
	if s.name != "" {
		return append(words, "--server", s.name)
	}
	// What was typed into the picker, or came with a recent target, is in no flag.
	given := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" && !cmd.Flags().Changed(flag) && (flag != "env" || len(a.flags.envFiles) == 0) {
				words = append(words, "--"+flag, value)
			}
		}
	}
	if here, _ := os.Getwd(); s.Dir != here {
		given("cwd", s.Dir)
	}
	given("env", s.Env...)
	given("header", s.Headers...)
	given("ca", s.CA)
	given("cert", s.Cert)
	given("key", s.Key)
	switch {
	case s.URL != "":
		return append(words, s.URL)
	case s.demo:
		return append(words, "--", "mcploupe", "demo", "serve")
	default:
		return append(append(words, "--"), s.Command...)
	}
}
