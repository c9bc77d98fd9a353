package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/jq"
	"mcploupe/session/steps"
)

// attempt is a step that was made, and what came of it.
type attempt struct {
	steps.Result
	step    *Step
	result  *StepResult
	answers *stepAnswers
	// scope is the variables from before the step.
	scope scope
	// earlierQuestions counts the session's questions from before the step.
	earlierQuestions int
}

// document is what queries see: the result, or an object with the error.
func (a *attempt) document() protocol.JSON {
	switch {
	case a.Err != nil:
		return protocol.Object(protocol.M("error", protocol.Object(protocol.M("message", protocol.String(a.Err.Error())))))
	case a.Error != nil:
		return protocol.Object(protocol.M("error", a.Error))
	}
	return a.Outcome.Result
}

func (r *run) judge(ctx context.Context, a *attempt) {
	a.result.Call, a.result.Took = a.Call, a.Took
	if a.Err != nil && r.interrupted(ctx, a.result) {
		return
	}
	r.judgeAnswers(a)
	if len(a.result.Failures) == 0 {
		r.judgeEnding(a)
	}
	if len(a.result.Failures) > 0 {
		return
	}
	for _, index := range a.answers.unused() {
		r.failAt(a.result, a.step.answers[index].place, "the server never asked for this answer")
	}
	if len(a.step.asked) > 0 {
		r.expect(ctx, a, a.step.asked, askedDocument(r.questionsOf(a)))
	}
	document := a.document()
	r.expect(ctx, a, a.step.expect, document)
	for _, capture := range a.step.captures {
		value, ok := r.query(ctx, a, capture.place, capture.query, document)
		if ok && !value.Exists() {
			r.fail(a.result, Failure{Place: capture.place, Message: fmt.Sprintf("there is nothing to capture as %s: the query gives null", capture.name), Input: document})
		} else if ok {
			r.scope.set(capture.name, value.Compact().Clone(), capture.query.String())
		}
	}
	if a.step.snapshot != nil && len(a.result.Failures) == 0 && !a.result.Unfinished {
		r.takeSnapshot(ctx, a, document)
	}
}

func (r *run) judgeAnswers(a *attempt) {
	if index, err := a.answers.firstMisfit(); err != nil {
		r.failAt(a.result, a.step.answers[index].place, "%v", err)
	}
	if len(a.Unanswered) == 0 {
		return
	}
	q := a.Unanswered[0]
	failure := Failure{Place: a.step.Place, Message: "the server " + answers.Headline(q) + ", and the step has no answer for that"}
	if len(a.step.answers) > 0 {
		failure.Message += " left"
	}
	failure.Notes = []string{"message: " + answers.Message(q)}
	var names []string
	for _, field := range answers.Fields(q) {
		names = append(names, field.Name)
	}
	if names != nil {
		failure.Notes = append(failure.Notes, "fields: "+strings.Join(names, ", "))
	}
	r.fail(a.result, failure)
}

// judgeEnding holds a step to its fails. A request that never went out satisfies none.
func (r *run) judgeEnding(a *attempt) {
	wanted := a.step.ending
	// From 2026-07-28, a refusal cannot be sent, and the call ends there.
	concluded := a.Err == nil || a.Ending != steps.Error || errors.Is(a.Err, client.ErrRefused)
	if a.Ending == wanted && a.Call != nil && concluded {
		if a.List != nil && a.List.Problem != "" && a.Ending == steps.OK {
			r.failAt(a.result, a.step.Place, "the list is not whole: %s", a.List.Problem)
		}
		return
	}
	failure := Failure{Place: a.step.endingPlace, Message: r.describeEnding(a)}
	if expected := map[steps.Ending]string{steps.Error: "an error", steps.Crash: "a crash", steps.Timeout: "a timeout"}[wanted]; expected != "" {
		failure.Message = expected + " was expected, but " + failure.Message
	}
	if a.Err == nil {
		failure.Input = a.document()
	}
	r.fail(a.result, failure)
}

func (r *run) describeEnding(a *attempt) string {
	switch failure := a.Failure(); {
	case a.Ending == steps.OK:
		return "it succeeded"
	case failure != nil:
		return fmt.Sprintf("the server answered with error %d: %s", failure.Code, r.brief(failure.Message))
	case a.Err == nil:
		return strings.TrimSuffix("the tool reported an error: "+r.brief(answers.TextOf(a.Outcome.Result.Get("content"))), ": ")
	case a.Ending == steps.Crash && a.Call == nil:
		return "before this step, " + r.runner.Connection().Exit.Summary()
	case a.Ending == steps.Crash:
		return r.runner.Connection().Exit.Summary()
	case errors.Is(a.Err, steps.ErrLimit):
		return fmt.Sprintf("it did not end within its timeout of %s", a.step.Timeout)
	}
	return a.Err.Error()
}

// brief returns the start of a server's text. It masks first, so that no part of a secret is left.
func (r *run) brief(said string) string {
	const longest = 200
	line, _, _ := strings.Cut(strings.TrimSpace(r.Secrets.MaskText(said)), "\n")
	return text.Clip(line, longest)
}

// query returns a query's one result. Anything else fails the step.
func (r *run) query(ctx context.Context, a *attempt, place Place, query *jq.Query, input protocol.JSON) (value protocol.JSON, ok bool) {
	variables := a.scope.object(query.Variables)
	value, results, err := r.queries.Run(ctx, query, input, variables)
	switch {
	case err != nil && r.interrupted(ctx, a.result):
	case err != nil:
		r.fail(a.result, Failure{Place: place, Message: "the query fails: " + r.withoutQuotedSecret(err, input, variables), Input: input})
	case results == 0:
		r.fail(a.result, Failure{Place: place, Message: "the query gives no result", Input: input})
	case results > 1:
		r.fail(a.result, Failure{Place: place, Message: fmt.Sprintf("the query gives %d results, not one: put it in [ ] to make a list of them", results), Got: value})
	default:
		return value, true
	}
	return nil, false
}

// withoutQuotedSecret returns a query's error. jq quotes only the start of a value, in which a secret would not be known.
func (r *run) withoutQuotedSecret(err error, input, variables protocol.JSON) string {
	if !r.Secrets.Finds(input) && !r.Secrets.Finds(variables) {
		return err.Error()
	}
	message, _, _ := strings.Cut(err.Error(), `"`)
	return strings.TrimRight(message, " ([{:")
}

func (r *run) expect(ctx context.Context, a *attempt, expectations []expectation, input protocol.JSON) {
	for _, expectation := range expectations {
		got, ok := r.query(ctx, a, expectation.place, expectation.query, input)
		wanted := a.scope.fill(expectation.value)
		if !ok || diff.Equal(wanted, got) {
			continue
		}
		failure := Failure{Place: expectation.place, Message: mismatch(wanted, got), Expected: wanted, Got: got}
		// Neither says much of what the result held.
		if got.Kind() == protocol.NullKind || got.Kind() == protocol.FalseKind {
			failure.Input = input
		}
		r.fail(a.result, failure)
	}
}

// mismatch says how two values differ in type, since "5" and 5 are easily taken for one another.
func mismatch(wanted, got protocol.JSON) string {
	if kindName(wanted) == kindName(got) {
		return "the value differs"
	}
	message := fmt.Sprintf("%s was expected, but it is %s", kindName(wanted), kindName(got))
	held, _ := protocol.Check(got.TextBytes())
	switch {
	case held != nil && kindName(held) == kindName(wanted) && (held.IsObject() || held.IsArray()):
		message += ": add | fromjson to the query"
	case got.Is(string(wanted)):
		message += ": put the expected value in quotes"
	}
	return message
}

func kindName(value protocol.JSON) string {
	switch value.Kind() {
	case protocol.StringKind:
		return "text"
	case protocol.NumberKind:
		return "a number"
	case protocol.ObjectKind:
		return "an object"
	case protocol.ArrayKind:
		return "a list"
	case protocol.TrueKind, protocol.FalseKind:
		return "a boolean"
	default:
		return "null"
	}
}

func (r *run) takeSnapshot(ctx context.Context, a *attempt, document protocol.JSON) {
	rule, ok := a.step.snapshot, true
	switch {
	case rule.query != nil:
		document, ok = r.query(ctx, a, rule.place, rule.query, document)
	case a.List != nil && a.Ending == steps.OK:
		document = steps.ListDocument(a.List, true)
	case a.Err == nil:
		document = steps.Document(a.Outcome, true)
	}
	if ok {
		a.result.taken = &taken{rule: rule, revision: r.report.Revision, value: document.Compact(), scope: r.scope, secrets: r.Secrets}
		a.result.compare(r.Snapshots)
	}
}
