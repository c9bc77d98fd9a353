package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/text"
)

// answer settles a configured server's prompted inputs: by --input, else at the terminal, else by their defaults.
func (a *app) answer(questions []config.Question) (map[string]string, error) {
	answers := map[string]string{}
	for _, pair := range a.flags.Inputs {
		id, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New("--input takes ID=VALUE")
		}
		if !slices.ContainsFunc(questions, func(q config.Question) bool { return q.ID == id }) {
			return nil, fmt.Errorf("--input: this server has no input %q", id)
		}
		answers[id] = value
	}
	for _, question := range questions {
		switch _, given := answers[question.ID]; {
		case given:
		case canAsk():
			answer, err := a.ask(question)
			if err != nil {
				return nil, err
			}
			answers[question.ID] = answer
		case question.Default == "":
			return nil, fmt.Errorf("the server needs a value for %q: pass --input %s=VALUE", question.Prompt, question.ID)
		}
	}
	return answers, nil
}

func canAsk() bool { return console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stderr) }

// ask reads one answer at the terminal.
func (a *app) ask(question config.Question) (string, error) {
	prompt := question.Prompt
	if len(question.Options) > 0 {
		prompt += " (" + strings.Join(question.Options, ", ") + ")"
	}
	if question.Default != "" && !question.Secret {
		prompt += " [" + question.Default + "]"
	}
	keys := a.Keyboard()
	defer keys.Open()()
	answer, err := keys.Line(context.Background(), text.Safe(prompt)+": ", question.Secret)
	if err != nil {
		return "", exit.ErrInterrupted
	}
	return cmp.Or(answer, question.Default), nil
}
