package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	a.warnOf(s.Warnings())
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
	narration := &narrator{Console: a.Console, secrets: a.secrets, verbose: a.flags.verbose, reported: map[*session.Rule]bool{}, focus: s.focus}
	if !a.flags.quiet && !s.unnarrated {
		live.Observe(narration.observe)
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
	if _, silent := errors.AsType[*client.NoAnswer](err); silent || errors.Is(err, client.ErrNotConnected) {
		narration.showWithheld()
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = a.withCauses(a.classify(err, live), live)
	a.closeSession(live)
	return live, err
}

func (a *app) warnOf(warnings []string) {
	for _, warning := range warnings {
		a.Warn("%s", warning)
	}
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
		said := live.LoadConnectionCauses(a.secrets)
		var report string
		live.Read(func(state *session.State) { report = a.diagnosis(err, state.Current(), said) })
		return exit.With(exit.NoAnswer, "%s", report)
	case refused:
		report := fmt.Sprintf("the server answered with error %d: %s", refusal.Code, text.Safe(refusal.Message))
		if refusal.Data.Exists() {
			report += "\n" + string(refusal.Data.Indent())
		}
		return exit.With(exit.Refused, "%s", report)
	case errors.As(err, new(session.InvalidResult)):
		return exit.With(exit.Refused, "%s", text.Safe(err.Error()))
	case endless || errors.Is(err, client.ErrRefused) || errors.Is(err, context.Canceled):
		return exit.With(exit.Refused, "%v", err)
	default:
		return err
	}
}

// withCauses adds to a refusal what the server said during the request that it refused.
func (a *app) withCauses(err error, live *session.Session) error {
	refusal, coded := errors.AsType[*exit.Error](err)
	if !coded || refusal.Code != exit.Refused || refusal.Message == "" || a.flags.verbose {
		return err
	}
	var span session.Span
	live.Read(func(state *session.State) {
		for i := state.Calls.Len() - 1; i >= 0 && span.To == 0; i-- {
			if call := state.Calls.At(i).Root(); call.From == protocol.Client && call.Status.Failure() {
				span = state.CallSpan(call)
			}
		}
	})
	lines := append([]string{refusal.Message}, a.causeLines(live.LoadCauses(span, a.secrets))...)
	return exit.With(exit.Refused, "%s", strings.Join(lines, "\n"))
}

// causeLines quotes the most telling of what a server said. Log messages that were narrated are not repeated.
func (a *app) causeLines(said session.Causes) (lines []string) {
	const mostRows = 20
	if !a.flags.quiet {
		said.Lines = slices.DeleteFunc(said.Lines, func(line session.CauseLine) bool { return line.Kind == session.NotificationEntry })
	}
	label := "stderr:"
	for _, line := range said.Text(mostRows) {
		lines, label = append(lines, labelled(label, "| "+line)), ""
	}
	if doubt := said.Doubt(); doubt != "" && len(lines) > 0 {
		lines = append(lines, labelled("", doubt))
	}
	return lines
}

// labelled is one line under an error. content must be masked already, since it may be cut.
func labelled(label, content string) string {
	const longest = 1000
	return fmt.Sprintf("  %-10s %s", label, text.Safe(text.Clip(strings.ReplaceAll(content, "\t", "    "), longest)))
}

// diagnosis explains a server that gave no answer: why, what was tried, and what it said.
func (a *app) diagnosis(err error, conn *session.Connection, said session.Causes) string {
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
			lines = append(lines, labelled(label, a.secrets.MaskText(content)))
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
	lines = append(lines, a.causeLines(said)...)
	add("try:", hint)
	return strings.Join(lines, "\n")
}
