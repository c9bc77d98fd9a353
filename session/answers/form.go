// Package answers builds and checks the answers to a server's questions, and
// finds them in rules or in an earlier call. It knows nothing of terminals.
//
// An answer is the bare result, as client.Asker returns it; nil refuses sampling.
package answers

import (
	"errors"
	"fmt"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

// Action is what the user does about an elicitation.
type Action string

// The actions. Decline says no, and Cancel walks away without choosing.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)

// Answer returns the action as an answer without content. For sampling that is a refusal.
func (a Action) Answer(q *session.Question) protocol.JSON {
	return protocol.When(q.Method == protocol.Elicit, protocol.Object(protocol.M("action", protocol.String(string(a)))))
}

// Filled returns the answer that accepts a form.
func Filled(content protocol.JSON) protocol.JSON {
	return protocol.Object(protocol.M("action", protocol.String(string(Accept))), protocol.M("content", content))
}

// ForUser reports whether a question is put to the user, and not answered or refused by the client itself.
func ForUser(q *session.Question) bool {
	return q.Kind != session.RootsQuestion && q.Undeclared == "" && q.Malformed == ""
}

// Objection says why the client refuses a question by itself.
func Objection(q *session.Question) string {
	if q.Undeclared != "" {
		return "it needs the capability " + q.Undeclared + ", which was not declared"
	}
	return q.Malformed
}

// Headline completes a sentence that starts with the server's name.
func Headline(q *session.Question) string {
	switch q.Kind {
	case session.FormQuestion:
		return "asks you to fill in a form"
	case session.URLQuestion:
		return "asks you to open a page"
	case session.SamplingQuestion:
		return "asks for a model's reply"
	case session.RootsQuestion:
		return "asks for roots"
	default:
		return "asks an unknown kind of question"
	}
}

// Cause names the call or task behind a question, as in "for tools/call add", if that is known. It is untrusted.
func Cause(q *session.Question) string {
	switch {
	case q.Call != nil:
		return strings.TrimSpace("for " + q.Call.Method + " " + q.Call.Name)
	case q.Task != nil:
		return "for task " + q.Task.ID
	}
	return ""
}

// Message returns what a question says: an elicitation's message, or the text of a conversation's last message.
func Message(q *session.Question) string {
	if q.Kind != session.SamplingQuestion {
		return q.Params.Get("message").Display()
	}
	var last protocol.JSON
	for _, message := range q.Params.Get("messages").Items() {
		last = message
	}
	return TextOf(last.Get("content"))
}

// Schema returns a form's schema.
func Schema(q *session.Question) protocol.JSON { return q.Params.Get("requestedSchema") }

// Fields returns a form's fields in the order of the wire.
func Fields(q *session.Question) []*schema.Field { return schema.Root(Schema(q)).Properties() }

// Fill returns a form's content: for each field its value among values, or else its default.
func Fill(q *session.Question, values protocol.JSON) protocol.JSON {
	given := map[string]protocol.JSON{}
	for name, value := range values.Members() {
		if given[name] == nil {
			given[name] = value
		}
	}
	var members []protocol.Member
	for _, field := range Fields(q) {
		value := given[field.Name]
		if value == nil && field.Default.Exists() {
			value = field.Default
		}
		members = append(members, protocol.M(field.Name, value))
	}
	return protocol.Object(members...)
}

// Problems returns how a value breaks a schema. A schema that cannot be compiled finds none.
func Problems(definition, value protocol.JSON, options ...schema.CompileOption) []schema.Problem {
	validator, err := schema.Compile(definition, options...)
	if err != nil {
		return nil
	}
	var problems []schema.Problem
	for _, problem := range validator.Validate(value) {
		if !problem.Unchecked {
			problems = append(problems, problem)
		}
	}
	return problems
}

// CheckForm names the fields of content that do not fit the form.
func CheckForm(q *session.Question, content protocol.JSON) error {
	root := schema.Root(Schema(q))
	for name := range content.Members() {
		if root.Property(name) == nil {
			return fmt.Errorf("the form has no field %q", name)
		}
	}
	return listProblems(Problems(Schema(q), content, schema.AssertFormats))
}

func listProblems(problems []schema.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.String()
	}
	return errors.New(strings.Join(texts, "; "))
}
