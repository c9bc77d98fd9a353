package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/replay"
	"mcploupe/views/pane"
)

// recordedTarget shows how the recorded server was reached. It is for the user to run, if they trust it.
func recordedTarget(recorded *session.Session) string {
	words := (&pane.Workspace{State: recorded.State()}).TargetWords()
	if len(words) == 0 || words[len(words)-1] == "--" {
		return ""
	}
	return "\n  the recording names this one, which is never run unless you type it: " + text.Safe(text.ShellLine(words...))
}

// launchAsRecorded is launch for a client like a plan's. Its -e flags also fill placeholders, so a URL target may have them too.
func (a *app) launchAsRecorded(cmd *cobra.Command, recorded *session.Session, plan *replay.Plan, chosen choice, flags target.Flags) (target.Launch, error) {
	if chosen.empty() {
		return target.Launch{}, usageError(cmd, "no server is given: end the line with -- COMMAND, a URL or a name%s", recordedTarget(recorded))
	}
	flags.Protocol = cmp.Or(flags.Protocol, string(plan.Revision))
	flags.Without = slices.Concat(flags.Without, plan.Without)
	bare := flags
	bare.Env = nil
	launch, err := a.launch(cmd, chosen, bare)
	if err == nil && launch.Transport() == config.Stdio && len(flags.Env) > 0 {
		return launch.With(flags)
	}
	return launch, err
}

// placeholderValues returns the values of the -e flags, and asks for any other that a plan needs. Those that it sends become known secrets.
func (a *app) placeholderValues(plan *replay.Plan) (secrets.Values, error) {
	values := secrets.Values{}
	for _, pair := range a.flags.Env {
		name, value, given := strings.Cut(pair, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given {
			values[name] = value
		}
	}
	missing := slices.DeleteFunc(slices.Clone(plan.Placeholders), func(name string) bool { _, given := values[name]; return given })
	if len(missing) > 0 && !canAsk() {
		return nil, fmt.Errorf("the recorded calls hold masked values, which are never taken from the environment unasked: pass -e %s=VALUE",
			strings.Join(missing, "=VALUE -e "))
	}
	for _, name := range missing {
		value, err := a.ask(config.Question{Prompt: "Value to send for " + secrets.Placeholder(name), Secret: true})
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	for name, value := range values {
		if slices.Contains(plan.Masked, name) {
			a.secrets.Add(name, value)
		} else {
			a.secrets.LearnSetting(name, value)
		}
	}
	return values, nil
}

// agreeToCalls lists the calls that may change something under a heading, and asks.
func (a *app) agreeToCalls(plan *replay.Plan, heading string, yes bool) error {
	if !yes || !a.flags.quiet {
		a.Note("%s", heading)
		for _, action := range plan.Actions {
			a.Note("  %s", action)
		}
		if len(plan.Actions) == 0 {
			a.Note("  none calls a tool")
		}
	}
	return a.agree(yes)
}

// agree asks whether to make the calls that were just described, unless --yes has said so.
func (a *app) agree(yes bool) error {
	if yes {
		return nil
	}
	if !canAsk() {
		return errors.New("nothing was sent: with no terminal to ask at, pass --yes to make these calls")
	}
	answer, err := a.ask(config.Question{Prompt: "Make these calls? [y/N]"})
	answer = strings.ToLower(strings.TrimSpace(answer))
	if err == nil && answer != "y" && answer != "yes" {
		return errors.New("nothing was sent")
	}
	return err
}
