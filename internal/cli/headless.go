package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/session/client"
)

// headless connects to a server, does the work, and ends the server whatever happens.
// It narrates on stderr, and turns the work's error into the right exit code.
func (a *app) headless(cmd *cobra.Command, s server, work func(context.Context, *client.Client) error) error {
	_, err := a.headlessSession(cmd, s, work)
	return err
}

// headlessSession is headless for a caller that goes on to read the state of the closed session, if there was one.
func (a *app) headlessSession(cmd *cobra.Command, s server, work func(context.Context, *client.Client) error) (*session.Session, error) {
	for _, warning := range s.Warnings() {
		a.Warn("%s", warning)
	}
	asking, err := a.newAsker()
	if err != nil {
		return nil, err
	}
	ctx, interrupt := context.WithCancelCause(exit.UntilSignal(cmd.Context()))
	defer interrupt(nil)
	if s.Authorizer() != nil && (s.loggingIn || asking.Person()) {
		asking.AttendSignIns(s.Authorizer(), s.SignInBrowser(), interrupt)
	}
	c, err := s.NewClient(s.ClientOptions)
	if err != nil {
		return nil, err
	}
	c.SetAsker(asking)
	live := c.Session()
	if !a.flags.quiet {
		live.Observe((&narrator{Console: a.Console, secrets: a.secrets, verbose: a.flags.verbose, reported: map[*session.Rule]bool{}}).observe)
	}
	if err = c.Connect(ctx); err != nil {
		err = &client.NoAnswer{Cause: err.Error(), Hint: hintOf(err), Err: err}
	} else {
		err = work(ctx, c)
	}
	c.Close()
	asking.Finish()
	live.Sync()
	a.Status("")
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = a.classify(err, live)
	a.closeSession(live)
	return live, err
}

// closeSession closes a live session, and says what the user should know of its recording.
func (a *app) closeSession(live *session.Session) {
	closeErr := live.Close()
	if pruned := live.Log.Status().Pruned; pruned != "" {
		a.Warn("%s", pruned)
	}
	if count := live.LeftOut(); count > 0 {
		a.Warn("the recording lacks %s of stderr, notifications or stray output, past flood_limit", text.Count(count, "frame"))
	}
	switch status := live.Log.Status(); {
	case status.Err != nil || closeErr != nil:
		a.Warn("the session was not fully recorded: %v", cmp.Or(status.Err, closeErr))
	case status.Path != "" && (a.flags.verbose || a.flags.Record != "" && filepath.Base(status.Path) != filepath.Base(a.flags.Record)):
		a.Note("recorded to %s", config.ShortPath(status.Path))
	}
}

func hintOf(err error) string {
	if silent, ok := errors.AsType[*client.NoAnswer](err); ok && silent.Hint != "" {
		return silent.Hint
	}
	return transport.Hint(err)
}

// classify gives the client's errors their exit codes. Others keep theirs.
func (a *app) classify(err error, live *session.Session) error {
	_, silent := errors.AsType[*client.NoAnswer](err)
	_, endless := errors.AsType[*client.RoundsError](err)
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case silent || errors.Is(err, client.ErrNotConnected):
		var report string
		live.Read(func(state *session.State) { report = a.diagnosis(err, state.Current()) })
		return exit.With(exit.NoAnswer, "%s", report)
	case refused:
		report := fmt.Sprintf("the server answered with error %d: %s", refusal.Code, text.Safe(refusal.Message))
		if refusal.Data.Exists() {
			report += "\n" + string(refusal.Data.Indent())
		}
		return exit.With(exit.Refused, "%s", report)
	case endless || errors.Is(err, client.ErrRefused) || errors.Is(err, context.Canceled):
		return exit.With(exit.Refused, "%v", err)
	default:
		return err
	}
}

// diagnosis explains a server that gave no answer: why, what was tried, and its last words.
func (a *app) diagnosis(err error, conn *session.Connection) string {
	const mostStderrLines, widestLine = 12, 500
	cause, hint := err.Error(), hintOf(err)
	if conn == nil {
		return text.Safe(cause)
	}
	if broke, advice := conn.Failure(); broke != "" {
		hint = cmp.Or(hint, advice)
		if errors.Is(err, client.ErrNotConnected) {
			cause = broke
		}
	}
	lines := []string{text.Safe(cause)}
	add := func(label, content string) {
		if content != "" {
			lines = append(lines, fmt.Sprintf("  %-10s %s", label, text.Preview(a.secrets.MaskText(content), widestLine)))
		}
	}
	add("command:", a.launcher.Describe(config.CommandEndpoint(conn.Start.Command...)))
	add("directory:", conn.Start.Dir)
	add("url:", conn.Start.URL)
	if conn.Ready == 0 && conn.Start.URL != "" {
		label := "steps:"
		for _, step := range conn.Steps {
			add(label, step.Summary())
			label = ""
		}
	}
	label := "stderr:"
	for _, line := range conn.StderrTail[max(len(conn.StderrTail)-mostStderrLines, 0):] {
		add(label, "| "+line)
		label = ""
	}
	add("try:", hint)
	return strings.Join(lines, "\n")
}
