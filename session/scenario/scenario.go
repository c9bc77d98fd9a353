// Package scenario reads and runs scenarios: YAML files of steps that are made in one session, with what each must give.
// It takes bytes and a client, and touches no file, flag or environment. docs/testing.md describes the format.
package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/diff"
	"mcploupe/session/jq"
	"mcploupe/session/steps"
)

// Scenario is a file that Parse found no mistake in. It never changes, so it may be run many times at once.
type Scenario struct {
	File, Name string
	// Protocol and Without are what it asks of the client, which the caller of Run makes.
	Protocol protocol.Revision
	Without  []string
	Steps    []*Step

	timeout time.Duration
	allow   []string
	vars    Vars
}

// Vars are values by name.
type Vars map[string]protocol.JSON

// Action is what a step does. It is also the step's key in the file.
type Action string

// The actions. Connect is not written: it is the first step of every run.
const (
	Connect  Action = "connect"
	Call     Action = "call"
	Read     Action = "read"
	Prompt   Action = "prompt"
	List     Action = "list"
	Send     Action = "send"
	Together Action = "together"
	Restart  Action = "restart"
)

// Step is an entry of a scenario. Its text is as it was written, with its {{references}}.
type Step struct {
	Place  Place
	Name   string
	Action Action
	// Subject is the tool, URI, prompt, list or method.
	Subject string
	// Members are the steps of Together.
	Members []*Step
	// Timeout is 0 if the step sets none.
	Timeout time.Duration

	list          protocol.ListKind
	args, meta    protocol.JSON
	task          bool
	answers       []writtenAnswer
	captures      []capture
	expect, asked []expectation
	// ending is how it must end, and endingPlace where the file says so.
	ending      steps.Ending
	endingPlace Place
	snapshot    *snapshotRule
}

// Title returns the step's name, or else what it does. It is untrusted.
func (s *Step) Title() string { return cmp.Or(s.Name, s.doing()) }

func (s *Step) doing() string { return strings.TrimSpace(string(s.Action) + " " + s.Subject) }

// Flat returns the steps in order, with the members of each Together in its place.
func (s *Scenario) Flat() []*Step {
	var flat []*Step
	for _, step := range s.Steps {
		flat = append(flat, step.flat()...)
	}
	return flat
}

func (s *Step) flat() []*Step {
	if s.Action == Together {
		return s.Members
	}
	return []*Step{s}
}

type writtenAnswer struct {
	place Place
	rule  protocol.JSON
}

type capture struct {
	place Place
	name  string
	query *jq.Query
}

type expectation struct {
	place Place
	query *jq.Query
	value protocol.JSON
}

type snapshotRule struct {
	place Place
	key   string
	// query is nil for the whole outcome.
	query  *jq.Query
	ignore []diff.Pattern
}

// Place is a place in a file. Line and Column count from 1, and are 0 for the whole file.
type Place struct {
	File         string
	Line, Column int
	// source is the text of the line.
	source string
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Mistake is something wrong in a scenario or in its file of snapshots.
type Mistake struct {
	Place   Place
	Message string
}

// Mistakes are all that is wrong in a file, in order.
type Mistakes []Mistake

// Error gives the first mistakes, each with its line. It is safe for a terminal.
func (m Mistakes) Error() string {
	const mostShown = 20
	var lines []string
	for _, mistake := range m[:min(len(m), mostShown)] {
		lines = append(lines, text.Safe(mistake.Place.String()+": "+mistake.Message))
		for _, line := range mistake.Place.Excerpt(nil) {
			lines = append(lines, "  "+line)
		}
	}
	if len(m) > mostShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(m)-mostShown))
	}
	return strings.Join(lines, "\n")
}

// ListName returns what follows list in the step that fetches a list.
func ListName(kind protocol.ListKind) string { return listNames[kind] }
