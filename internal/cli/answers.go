package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/asker"
	"mcploupe/internal/config"
	"mcploupe/session/answers"
)

// answerFlags say how a server's questions are answered without asking.
type answerFlags struct {
	values         string
	nonInteractive bool
}

func (a *app) addAnswersFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.Answers, "answers", "", "answer the server's questions by the rules in this `FILE`")
	_ = cmd.MarkFlagFilename("answers", "json", "jsonc", "toml")
}

func (a *app) addUnattendedFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.flags.answers.values, "input-json", "", "fill in the server's forms from this `JSON` object, @FILE or -")
	cmd.Flags().BoolVar(&a.flags.answers.nonInteractive, "non-interactive", false, "never ask: decline forms and refuse sampling")
}

// answerRules reads the file of --answers, if there is one.
func (a *app) answerRules() (*answers.Rules, error) {
	if a.flags.Answers == "" {
		return nil, nil
	}
	rules, err := config.ReadAnswers(a.flags.Answers)
	return answers.NewRules(rules), err
}

// newAsker is for a command's questions.
func (a *app) newAsker() (*asker.Asker, error) {
	options := asker.Options{Secrets: a.secrets, NonInteractive: a.flags.answers.nonInteractive, Quiet: a.flags.quiet, Browse: a.launcher.Browse}
	var err error
	if options.Rules, err = a.answerRules(); err == nil && a.flags.answers.values != "" {
		if options.Values, err = a.readJSON("--input-json", a.flags.answers.values); err == nil && !options.Values.IsObject() {
			err = errors.New(`--input-json must be an object of values by field name, as in {"name": "value"}`)
		}
	}
	return asker.New(a.Console, options), err
}
