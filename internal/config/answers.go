package config

import (
	"errors"
	"strconv"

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
		rule, err := answers.ParseRule(value)
		if err != nil {
			problems = append(problems, entry.problem("%s: %w", name, err))
		}
		rule.Place = entry.problem("%s", name).Error()
		rules = append(rules, rule)
	}
	return rules, errors.Join(problems...)
}
