package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/session"
	"mcploupe/session/answers"
)

// ReadAnswers reads an answers file: a list of rules, bare or under "answers". Its errors name the line and the rule.
func ReadAnswers(path string) ([]answers.Rule, error) {
	list, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	if !list.IsArray() {
		list = list.get("answers")
		if !list.IsArray() {
			return nil, &Problem{File: path, Err: errors.New(`there is no list of rules, as in {"answers": [{"text": "Hello"}]}`)}
		}
	}
	var rules []answers.Rule
	var problems []error
	for index, value := range list.Items() {
		name := "rule " + strconv.Itoa(index+1)
		entry := list.child(name, value)
		rule, err := readRule(entry)
		if err != nil {
			problems = append(problems, entry.problem("%s: %w", name, err))
		}
		rule.Place = entry.problem("%s", name).Error()
		rules = append(rules, rule)
	}
	return rules, errors.Join(problems...)
}

// onlyKeys is strict, because a rule with a misspelt condition would answer questions that it was not meant for.
func onlyKeys(entry node, known ...string) error {
	if !entry.IsObject() {
		return fmt.Errorf("it must be an object with some of the keys %s", strings.Join(known, ", "))
	}
	var seen []string
	for name := range entry.Members() {
		key := strings.ToLower(name)
		if !slices.Contains(known, key) {
			return fmt.Errorf("the key %q is not known; the keys are %s", name, strings.Join(known, ", "))
		}
		if slices.Contains(seen, key) {
			return fmt.Errorf("the key %q is there twice", name)
		}
		seen = append(seen, key)
	}
	return nil
}

func readRule(entry node) (rule answers.Rule, err error) {
	if err := onlyKeys(entry, "kind", "call", "message", "action", "content", "text", "tool_calls", "model", "stop_reason", "always", "override"); err != nil {
		return rule, err
	}
	var f fields
	word := func(key string) string { return strings.ToLower(strings.TrimSpace(f.text(entry.get(key)))) }
	rule = answers.Rule{
		Call: strings.TrimSpace(f.text(entry.get("call"))), Message: f.text(entry.get("message")), Action: answers.Action(word("action")),
		Always: f.flag(entry.get("always")), Override: f.flag(entry.get("override")),
	}
	if kind := word("kind"); kind != "" {
		kinds := []session.QuestionKind{session.FormQuestion, session.URLQuestion, session.SamplingQuestion}
		index := slices.IndexFunc(kinds, func(known session.QuestionKind) bool { return known.String() == kind })
		if index < 0 {
			return rule, fmt.Errorf("the kind %q is not form, url or sampling", kind)
		}
		rule.Kind = kinds[index]
	}
	if content := entry.get("content"); content.Exists() {
		rule.Content = content.Compact()
		if rule.Action == "" {
			rule.Action = answers.Accept
		}
	}
	reply := answers.Reply{Text: f.text(entry.get("text")), Model: f.text(entry.get("model")), StopReason: f.text(entry.get("stop_reason"))}
	if reply.Calls, err = readToolCalls(entry.get("tool_calls")); err != nil {
		return rule, err
	}
	if entry.get("text").Exists() || len(reply.Calls) > 0 {
		rule.Reply = &reply
	}
	if len(f.problems) > 0 {
		return rule, errors.Unwrap(f.problems[0])
	}
	return rule, checkRule(rule)
}

func readToolCalls(list node) ([]answers.ToolCall, error) {
	var calls []answers.ToolCall
	for index, value := range list.List() {
		call := list.child(strconv.Itoa(index), value)
		if err := onlyKeys(call, "name", "input"); err != nil {
			return nil, fmt.Errorf("tool call %d: %w", index+1, err)
		}
		name, input := call.get("name").Text(), call.get("input")
		if name == "" || input.Exists() && !input.IsObject() {
			return nil, fmt.Errorf(`tool call %d needs a "name", and its "input" must be an object`, index+1)
		}
		calls = append(calls, answers.ToolCall{Name: name, Input: input.Compact()})
	}
	return calls, nil
}

func checkRule(rule answers.Rule) error {
	anyKind := rule.Kind == session.UnknownQuestion
	switch {
	case rule.Reply != nil && rule.Action != "":
		return errors.New("it has two answers: keep action and content, or text and tool_calls")
	case rule.Reply != nil && !anyKind && rule.Kind != session.SamplingQuestion:
		return fmt.Errorf("text and tool_calls answer sampling, not a %s", rule.Kind)
	case rule.Reply != nil:
	case rule.Action == "":
		return errors.New("it has no answer: give it an action, content, text or tool_calls")
	case rule.Action != answers.Accept && rule.Action != answers.Decline && rule.Action != answers.Cancel:
		return fmt.Errorf("the action %q is not accept, decline or cancel", rule.Action)
	case rule.Action == answers.Accept && rule.Kind == session.SamplingQuestion:
		return errors.New("sampling is answered with text or tool_calls, not accepted")
	case rule.Content == nil:
	case !rule.Content.IsObject():
		return errors.New("content must be an object of values by field name")
	case rule.Action != answers.Accept || !anyKind && rule.Kind != session.FormQuestion:
		return errors.New("only an accepted form has content")
	}
	return nil
}
