package main

import (
	"fmt"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/session/lint"
)

func settings() string {
	var rows [][]string
	for _, setting := range config.SettingKeys() {
		rows = append(rows, []string{code(setting.Name), setting.Default, setting.Meaning})
	}
	return table([]string{"Key", "Default", "Meaning"}, rows)
}

func filterFields() string {
	var rows [][]string
	for _, field := range filter.Reference() {
		matches := field.Matches
		if field.Choices != nil {
			matches += ": " + code(field.Choices...)
		}
		rows = append(rows, []string{code(field.Example), matches})
	}
	return table([]string{"Term", "Matches"}, rows)
}

// rules leaves out each rule's fix, which its findings give.
func rules() string {
	var page strings.Builder
	for _, topic := range lint.Topics() {
		fmt.Fprintf(&page, "\n## %s\n\n", topic.Title)
		for _, rule := range topic.Rules {
			fmt.Fprintf(&page, "- [%s](%s) (%s%s) %s\n", code(rule.ID), rule.URL(""), rule.Severity, revisions(rule), escape(rule.Summary))
		}
	}
	return page.String()
}

// revisions says in which revisions a rule holds, unless that is all of them.
func revisions(rule *session.Rule) string {
	switch {
	case rule.Since == "" && rule.Until == "":
		return ""
	case rule.Since == rule.Until:
		return fmt.Sprintf(", %s", rule.Since)
	case rule.Since == "":
		return fmt.Sprintf(", ≤%s", rule.Until)
	case rule.Until == "":
		return fmt.Sprintf(", ≥%s", rule.Since)
	}
	return fmt.Sprintf(", %s–%s", rule.Since, rule.Until)
}
