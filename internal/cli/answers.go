package cli

import (
	"errors"

	"mcploupe/internal/cli/asker"
	"mcploupe/internal/config"
	"mcploupe/session/answers"
)

// answerFlags say how a server's questions are answered without asking.
type answerFlags struct {
	values         string
	nonInteractive bool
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
