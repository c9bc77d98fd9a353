package answers

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// RuleKeys returns the keys that a written rule may have.
func RuleKeys() []string {
	return []string{"kind", "call", "message", "action", "content", "text", "tool_calls", "model", "stop_reason", "always", "override"}
}

// ParseRule reads a rule of an answers file or a scenario. The caller sets its Place.
func ParseRule(written protocol.JSON) (rule Rule, err error) {
	entry, err := readEntry(written, RuleKeys()...)
	if err != nil {
		return rule, err
	}
	word := func(key string) string { return strings.ToLower(strings.TrimSpace(entry.text(key))) }
	rule = Rule{
		Call: strings.TrimSpace(entry.text("call")), Message: entry.text("message"), Action: Action(word("action")),
		Always: entry.flag("always"), Override: entry.flag("override"),
	}
	if kind := word("kind"); kind != "" {
		kinds := []session.QuestionKind{session.FormQuestion, session.URLQuestion, session.SamplingQuestion}
		index := slices.IndexFunc(kinds, func(known session.QuestionKind) bool { return known.String() == kind })
		if index < 0 {
			return rule, fmt.Errorf("the kind %q is not form, url or sampling", kind)
		}
		rule.Kind = kinds[index]
	}
	if content := entry.values["content"]; content != nil {
		rule.Content = content.Compact()
		if rule.Action == "" {
			rule.Action = Accept
		}
	}
	reply := Reply{Text: entry.text("text"), Model: entry.text("model"), StopReason: entry.text("stop_reason")}
	if reply.Calls, err = readToolCalls(entry.values["tool_calls"]); err != nil {
		return rule, err
	}
	if entry.values["text"] != nil || len(reply.Calls) > 0 {
		rule.Reply = &reply
	}
	if entry.err != nil {
		return rule, entry.err
	}
	return rule, checkRule(rule)
}

// entry is an object's members by their names in lower case, less those that are null.
type entry struct {
	values map[string]protocol.JSON
	// err is about a value that was asked for and has the wrong type.
	err error
}

// readEntry is strict, because a rule with a misspelt condition would answer questions that it was not meant for.
func readEntry(written protocol.JSON, known ...string) (*entry, error) {
	if !written.IsObject() {
		return nil, fmt.Errorf("it must be an object with some of the keys %s", strings.Join(known, ", "))
	}
	values := map[string]protocol.JSON{}
	for name, value := range written.Members() {
		key := strings.ToLower(name)
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("the key %q is not known; the keys are %s", name, strings.Join(known, ", "))
		}
		if _, seen := values[key]; seen {
			return nil, fmt.Errorf("the key %q is there twice", name)
		}
		values[key] = protocol.When(value.Exists(), value)
	}
	return &entry{values: values}, nil
}

// text reads a string. Numbers and booleans count as their spelling.
func (e *entry) text(key string) string {
	value := e.values[key]
	if value.IsObject() || value.IsArray() {
		e.err = fmt.Errorf("%s must be text", key)
	}
	return value.Display()
}

func (e *entry) flag(key string) bool {
	value, err := strconv.ParseBool(e.values[key].Display())
	if err != nil && e.values[key] != nil {
		e.err = fmt.Errorf("%s must be true or false", key)
	}
	return value
}

func readToolCalls(list protocol.JSON) ([]ToolCall, error) {
	var calls []ToolCall
	for index, value := range list.List() {
		call, err := readEntry(value, "name", "input")
		if err != nil {
			return nil, fmt.Errorf("tool call %d: %w", index+1, err)
		}
		name, input := call.values["name"].Text(), call.values["input"]
		if name == "" || input != nil && !input.IsObject() {
			return nil, fmt.Errorf(`tool call %d needs a "name", and its "input" must be an object`, index+1)
		}
		calls = append(calls, ToolCall{Name: name, Input: input.Compact()})
	}
	return calls, nil
}

func checkRule(rule Rule) error {
	anyKind := rule.Kind == session.UnknownQuestion
	switch {
	case rule.Reply != nil && rule.Action != "":
		return errors.New("it has two answers: keep action and content, or text and tool_calls")
	case rule.Reply != nil && !anyKind && rule.Kind != session.SamplingQuestion:
		return fmt.Errorf("text and tool_calls answer sampling, not a %s", rule.Kind)
	case rule.Reply != nil:
	case rule.Action == "":
		return errors.New("it has no answer: give it an action, content, text or tool_calls")
	case rule.Action != Accept && rule.Action != Decline && rule.Action != Cancel:
		return fmt.Errorf("the action %q is not accept, decline or cancel", rule.Action)
	case rule.Action == Accept && rule.Kind == session.SamplingQuestion:
		return errors.New("sampling is answered with text or tool_calls, not accepted")
	case rule.Content == nil:
	case !rule.Content.IsObject():
		return errors.New("content must be an object of values by field name")
	case rule.Action != Accept || !anyKind && rule.Kind != session.FormQuestion:
		return errors.New("only an accepted form has content")
	}
	return nil
}
