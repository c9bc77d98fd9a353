package cli

import (
	"errors"

	"mcploupe/internal/cli/asker"
	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/session/answers"
)

// answerFlags say how a server's questions are answered without asking.
type answerFlags struct {
	values         string
	parsed         protocol.JSON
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
	options.Rules, options.Values, err = a.suppliedAnswers()
	return asker.New(a.Console, options), err
}

// suppliedAnswers reads --answers and --input-json.
func (a *app) suppliedAnswers() (rules *answers.Rules, values protocol.JSON, err error) {
	flags := &a.flags.answers
	// It may come from stdin, which can be read only once.
	if rules, err = a.answerRules(); err == nil && flags.values != "" && flags.parsed == nil {
		if flags.parsed, err = a.readJSON("--input-json", flags.values); err == nil && !flags.parsed.IsObject() {
			err = errors.New(`--input-json must be an object of values by field name, as in {"name": "value"}`)
		}
	}
	return rules, flags.parsed, err
}
