package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/exit"
	"mcploupe/protocol"
	"mcploupe/session/client"
	"mcploupe/session/lint"
)

func loginCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login [flags] TARGET",
		Short: "Sign in to a server with OAuth, and keep the tokens",
		Example: `  mcploupe login https://example.com/mcp
  mcploupe login orders --no-browser --scope orders:write
  mcploupe login orders --client-id 1a2b --callback-port 8400 --tolerate pkce-unlisted --resource none
  mcploupe login orders --client-credentials --client-id ci --client-secret-env CI_SECRET`,
		ValidArgsFunction: a.completeTarget(),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := signInTarget(a, cmd, args)
			if err != nil {
				return err
			}
			s.loggingIn = true
			s.Authorizer().SetAside()
			return a.headless(cmd, s, func(ctx context.Context, _ *client.Client) error {
				if err := s.Authorizer().Complete(ctx, nil); err != nil {
					return &client.NoAnswer{Cause: err.Error(), Hint: hintOf(err), Err: err}
				}
				a.Note("Signed in at %s", s.Authorizer().Status())
				if flags := s.Authorizer().Remembered().String(); flags != "" {
					a.Note("This server keeps %s until you run logout", flags)
				}
				return nil
			})
		},
	}
	a.flags.addHeadlessFlags(cmd)
	_ = cmd.Flags().MarkHidden("json")
	return cmd
}

func logoutCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logout [flags] TARGET",
		Short:             "Revoke and remove what is kept of a sign-in",
		Example:           "  mcploupe logout https://example.com/mcp",
		ValidArgsFunction: a.completeTarget(),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := signInTarget(a, cmd, args)
			if err != nil {
				return err
			}
			return runLogout(exit.UntilSignal(cmd.Context()), a, s)
		},
	}
	a.flags.addTargetFlags(cmd)
	a.flags.addRecordFlags(cmd)
	return cmd
}

func signInTarget(a *app, cmd *cobra.Command, args []string) (server, error) {
	_, s, err := a.needTarget(cmd, args)
	if err == nil && s.Authorizer() == nil {
		err = s.WhyNoSignIn()
	}
	return s, err
}

// runLogout talks to the authorization server alone, and records that.
func runLogout(ctx context.Context, a *app, s server) error {
	a.warnOf(s.Warnings())
	remote, err := s.HTTP()
	if err != nil {
		return err
	}
	live, err := s.NewSession(lint.New())
	if err != nil {
		return err
	}
	defer a.closeSession(live)
	journal, err := remote.NewJournal(func(frame protocol.Frame) {
		if notice, ok := frame.Event().(protocol.Notice); ok {
			a.Warn("%s", notice.Text)
		}
		live.Append(frame)
	})
	if err != nil {
		return err
	}
	defer journal.Close()
	switch issuer, err := s.Authorizer().SignOut(ctx, journal); {
	case err != nil:
		return err
	case issuer == "":
		a.Note("There was no sign-in to end")
	default:
		a.Note("Signed out of %s", issuer)
	}
	return nil
}
