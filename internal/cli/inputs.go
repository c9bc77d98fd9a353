package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"mcploupe/internal/config"
	"mcploupe/views"
)

// answer settles a configured server's prompted inputs: by --input, else at the terminal, else by their defaults.
func (a *app) answer(questions []config.Question) (map[string]string, error) {
	answers := map[string]string{}
	for _, pair := range a.flags.inputs {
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
		case isTerminal(os.Stdin) && isTerminal(os.Stderr):
			answer, err := ask(question)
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

// ask reads one answer at the terminal. In raw mode ctrl+c is a key, so echo is always restored.
func ask(question config.Question) (string, error) {
	prompt := question.Prompt
	if len(question.Options) > 0 {
		prompt += " (" + strings.Join(question.Options, ", ") + ")"
	}
	if question.Default != "" && !question.Secret {
		prompt += " [" + question.Default + "]"
	}
	prompt = views.Safe(prompt) + ": "

	keyboard := int(os.Stdin.Fd())
	before, err := term.MakeRaw(keyboard)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(keyboard, before) }()
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, prompt)
	var answer string
	if question.Secret {
		answer, err = line.ReadPassword(prompt)
	} else {
		answer, err = line.ReadLine()
	}
	if err != nil {
		fmt.Fprint(os.Stderr, "\r\n")
		return "", errInterrupted
	}
	return cmp.Or(answer, question.Default), nil
}
