// Package branches tries every way in which the questions of one call can go.
//
// A Search makes the call once for each Branch. It publishes each state as a Tree, which never
// changes. All text in a tree is untrusted, and has the known secrets masked.
package branches

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/steps"
)

// Setup is how the client connects, and makes the call.
type Setup struct {
	Revision protocol.Revision
	// Without is a capability that is left out, besides those that the user left out.
	Without string
	// AsTask asks for a task where the tool leaves that to the caller.
	AsTask bool
}

// Labels returns the choices that the setup stands for, less its revision.
func (s Setup) Labels() (labels []string) {
	if s.AsTask {
		labels = append(labels, "as a task")
	}
	if s.Without != "" {
		labels = append(labels, "without "+s.Without)
	}
	return labels
}

// Question is a place in the tree where a choice is made: a question of the server's, or a task that it started.
type Question struct {
	// Kind is form, page, sampling, roots, task or unknown.
	Kind string
	// Text is what it said the first time, on one line.
	Text string

	// Only the search uses the rest.
	place
}

// Action is the kind of a choice.
type Action uint8

// The actions.
const (
	// Accept is any valid answer that goes along with the question. For a task, it is to wait.
	Accept Action = iota
	// Decline is also a refusal of sampling.
	Decline
	Cancel
	// Invalid is an answer that does not fit the question.
	Invalid
	// SendError is an error in place of an answer.
	SendError
	// RetryEarly accepts a page, and retries with no time for it to be completed.
	RetryEarly
	CancelCall
	CancelTask
	// The next four accept, and then change the retry.
	OmitAnswer
	OmitState
	AlterState
	Restart
	// Object is the client's own refusal of a question that is malformed, or needs an undeclared capability.
	Object
)

// Choice is one thing to do at a question.
type Choice struct {
	Action Action
	// Label names it among the question's choices, as in "decline" or "plan=pro".
	Label string
	// Detail is what the default answer to a form holds, as in "plan=basic seats=1".
	Detail string

	// answer, if set, makes the answer from the question as it is asked in a run, and the default answer to that.
	answer func(q *session.Question, usual protocol.JSON) protocol.JSON
}

// OnPurpose reports whether the choice breaks the protocol.
func (c Choice) OnPurpose() bool {
	return slices.Contains([]Action{Invalid, OmitAnswer, OmitState, AlterState}, c.Action)
}

// Step is a choice as it was made in a run.
type Step struct {
	Question *Question
	Choice
	// Asked is the question in this run. It is nil for a task, and if the server skipped it this time.
	Asked *session.Question
	// Answer is the bare result, if one was given. It may hold a supplied secret: see answers.Conceal.
	Answer protocol.JSON
	// Again means that the run had met the question before.
	Again bool
}

// Branch is one path of choices, and what came of it.
type Branch struct {
	// Number is its place in the tree's Branches, from 1.
	Number int
	Setup
	Steps   []Step
	Outcome steps.Ending
	// Summary says in one line what came back, or why nothing did.
	Summary string
	// Result is the call's result or error, if it had one. Its secrets are not masked.
	Result session.Outcome
	// Findings are the server's, the worst first, and one for each rule.
	Findings []*session.Finding
	// Remarks say what the author should look at. They fail nothing.
	Remarks []string
	// Stderr is the most telling of what the server logged meanwhile.
	Stderr []string
	// Cause is the line of it that most likely explains a crash, if any does.
	Cause string
	// Responsive means that the server still answered afterwards.
	Responsive bool
	// Group is the number of the first branch that ended alike, ids and times aside.
	Group int

	// Call is nil if nothing was sent. From and To are the run's first and last frames.
	Call     *session.Call
	From, To protocol.Seq
	Took     time.Duration

	// document is the ending as it is compared.
	document dated
}

// Path returns a short text for each choice.
func (b *Branch) Path() []string { return pathOf(b.Setup, b.Steps) }

func pathOf(setup Setup, made []Step) []string {
	path := setup.Labels()
	for _, step := range made {
		path = append(path, step.Label)
	}
	return path
}

// Title returns the path on one line, with a choice that is repeated named once.
func (b *Branch) Title() string { return joinPath(b.Path()) }

// Key is the same for the same path in another search.
func (b *Branch) Key() string { return string(b.Revision) + "\x00" + strings.Join(b.Path(), "\x00") }

// Failed reports whether the branch crashed, hung, looped or broke a MUST.
func (b *Branch) Failed() bool {
	return b.Outcome != steps.OK && b.Outcome != steps.Error || slices.ContainsFunc(b.Findings, isMust)
}

func isMust(finding *session.Finding) bool { return finding.Severity == session.Must }

// Answers returns the answers of the first so many steps, less their secrets, for answers.NewRepeater.
// It stops at a step that is more than an answer, and then reports false.
func (b *Branch) Answers(count int) (given []answers.Given, whole bool) {
	for _, step := range b.Steps[:count] {
		switch {
		case step.Action > Invalid && step.Action != RetryEarly && step.Action != Object:
			return given, false
		case step.Asked != nil && answers.ForUser(step.Asked):
			given = append(given, answers.NewGiven(step.Asked, step.Answer))
		}
	}
	return given, true
}

// Inexpressible says why a scenario cannot take this path. It is empty if one can.
func (b *Branch) Inexpressible() string {
	for _, step := range b.Steps {
		switch {
		case step.Action == SendError:
			return "a scenario cannot answer with an error"
		case step.Action == CancelCall || step.Action == CancelTask:
			return "a scenario cannot cancel a call or a task"
		case step.Action >= OmitAnswer && step.Action <= Restart:
			return "a scenario cannot change a retry"
		case step.Question.Kind == "roots" && (step.answer != nil || bytes.Contains(step.Answer, madeUpRoots[0])):
			return "a scenario cannot choose the roots"
		case step.Question.Kind == "sampling" && step.Label == imageReply:
			return "a scenario cannot reply with an image"
		}
	}
	if b.Call == nil {
		return "nothing was sent"
	}
	return ""
}

// Untried is choices at one place that were not made.
type Untried struct {
	Setup
	// Steps lead to the Question, which is nil if the whole setup was left.
	Steps    []Step
	Question *Question
	Labels   []string
	Reason   string
	// Unreachable means that no search could try them, so that they do not stand in the way of a pass.
	Unreachable bool
}

// Path returns a short text for each choice that leads to the place.
func (u Untried) Path() []string { return pathOf(u.Setup, u.Steps) }
