package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// keySection is a heading of the page, and the packages whose actions it lists.
type keySection struct {
	title    string
	packages []string
}

var keySections = []keySection{
	{"Everywhere", []string{"tui", "views/relaunch"}},
	{"Tools, Resources and Prompts", []string{"views/catalog", "views/pane"}},
	{"Forms and text boxes", []string{"views/form", "views/input"}},
	{"Results and JSON", []string{"views/result", "views/jsonview", "views/pager"}},
	{"Traffic", []string{"views/traffic"}},
	{"Tasks", []string{"views/tasks"}},
	{"Findings", []string{"views/findings"}},
	{"Server and sign-in", []string{"views/server", "views/signin"}},
	{"Questions", []string{"views/questions"}},
	{"Breakpoints", []string{"views/breakpoints"}},
	{"Sharing and replay", []string{"views/share", "views/replay"}},
	{"Scenarios", []string{"views/scenario"}},
	{"Branches", []string{"views/branches"}},
	{"Watching files", []string{"views/watch"}},
}

// otherKeys heads the actions of any package that keySections does not name.
const otherKeys = "Other dialogs"

// commonKeys move, choose and step back alike everywhere, so the page explains them once.
var commonKeys = strings.Fields("up down left right h j k l g G home end pgup pgdown enter esc tab shift+tab")

func keys(root string) (string, error) {
	sections, err := allKeySections(root)
	if err != nil {
		return "", err
	}
	var page strings.Builder
	for _, section := range sections {
		rows, err := section.rows(root)
		if err != nil {
			return "", err
		}
		if len(rows) > 0 {
			fmt.Fprintf(&page, "\n## %s\n\n%s", section.title, table([]string{"Key", "Does"}, rows))
		}
	}
	return page.String(), nil
}

// rows gives each set of keys one row, with all that it does in the section.
func (s keySection) rows(root string) (rows [][]string, err error) {
	var order []string
	labels := map[string][]string{}
	for _, dir := range s.packages {
		actions, err := readActions(filepath.Join(root, dir))
		if err != nil {
			return nil, err
		}
		for _, action := range slices.DeleteFunc(actions, action.isCommon) {
			keys := code(action.keys...)
			if !slices.Contains(order, keys) {
				order = append(order, keys)
			}
			for _, label := range action.labels {
				if !slices.Contains(labels[keys], label) {
					labels[keys] = append(labels[keys], label)
				}
			}
		}
	}
	for _, keys := range order {
		rows = append(rows, []string{keys, escape(strings.Join(labels[keys], " / "))})
	}
	return rows, nil
}

func allKeySections(root string) ([]keySection, error) {
	paths, err := filepath.Glob(filepath.Join(root, "views", "*"))
	other := keySection{title: otherKeys}
	for _, path := range paths {
		dir := "views/" + filepath.Base(path)
		if !slices.ContainsFunc(keySections, func(s keySection) bool { return slices.Contains(s.packages, dir) }) {
			other.packages = append(other.packages, dir)
		}
	}
	return append(slices.Clone(keySections), other), err
}

// isCommon reports whether the action is plain movement, choosing or leaving.
func (a action) isCommon() bool {
	// Alone, a letter is not an arrow's alias.
	if len(a.keys[0]) == 1 {
		return false
	}
	leaves := a.keys[0] == "esc"
	return leaves || !slices.ContainsFunc(a.keys, func(key string) bool { return !slices.Contains(commonKeys, key) })
}
