package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Question is a value that an entry leaves for the user to give.
type Question struct {
	ID, Prompt, Default string
	// Secret means that the answer must not be shown.
	Secret bool
	// Options, if there are any, are the answers to choose from.
	Options []string
}

// readQuestions reads VS Code's inputs. One of type "command" is asked like any other, not run.
func readQuestions(list node) []Question {
	var questions []Question
	for _, item := range list.Items() {
		input := node{JSON: item, doc: list.doc, path: list.path}
		question := Question{
			ID:      input.get("id").Text(),
			Default: input.get("default").Display(),
			Secret:  input.get("password").Bool(),
		}
		question.Prompt = cmp.Or(input.get("description").Text(), question.ID)
		for _, option := range input.get("options").Items() {
			if option.IsObject() {
				option = option.Get("value")
			}
			question.Options = append(question.Options, option.Display())
		}
		questions = append(questions, question)
	}
	return questions
}

func (s Server) expander() *expander {
	return &expander{source: s.source, inputs: s.inputs, lookup: os.LookupEnv, secrets: map[string]string{}}
}

// Questions returns what the user must answer before Resolve. It reads no file.
func (s Server) Questions() []Question {
	var questions []Question
	e := s.expander()
	e.dry = true
	e.answer = func(question Question) string {
		if !slices.ContainsFunc(questions, func(q Question) bool { return q.ID == question.ID }) {
			questions = append(questions, question)
		}
		return ""
	}
	e.endpoint(s.Written, s.extras)
	e.expand(s.extras.envFile)
	return questions
}

// Resolve expands the entry's variables as its host would, and reads its env file.
// The answers are to Questions, by ID; a missing one takes the question's default.
func (s Server) Resolve(answers map[string]string) (Endpoint, error) {
	if s.Err != nil {
		return Endpoint{}, s.Err
	}
	e := s.expander()
	e.answer = func(question Question) string {
		id := question.ID
		answer, given := answers[id]
		if !given {
			answer = question.Default
		}
		if !given && answer == "" {
			e.err = fmt.Errorf("server %q needs a value for its input %q", s.Name, id)
		}
		if question.Secret {
			e.secrets[id] = answer
		}
		return answer
	}
	endpoint := e.endpoint(s.Written, s.extras)
	if endpoint.Transport == Stdio {
		e.completeProcess(&endpoint, s.extras)
	} else {
		e.completeRemote(&endpoint, s.extras)
	}
	if s.Disabled {
		e.warn("server %q is disabled in its file", s.Name)
	}
	if e.err != nil {
		return Endpoint{}, &Problem{File: s.File, Line: s.Line, Err: e.err}
	}
	slices.Sort(e.warnings)
	endpoint.Secrets, endpoint.Warnings = e.secrets, slices.Concat(endpoint.Warnings, slices.Compact(e.warnings))
	return endpoint, nil
}

func (e *expander) endpoint(endpoint Endpoint, more extras) Endpoint {
	if e.source.host.id == goose {
		return e.gooseEndpoint(endpoint.Clone(), more)
	}
	endpoint.Command, endpoint.Dir = e.expandAll(endpoint.Command), e.expand(endpoint.Dir)
	endpoint.URL, endpoint.Headers = e.expand(endpoint.URL), e.expandAll(endpoint.Headers)
	endpoint.Roots = e.expandAll(endpoint.Roots)
	endpoint.OAuth.ClientID, endpoint.OAuth.ClientSecret = e.expand(endpoint.OAuth.ClientID), e.expand(endpoint.OAuth.ClientSecret)
	endpoint.OAuth.RedirectURI, endpoint.OAuth.Scopes = e.expand(endpoint.OAuth.RedirectURI), e.expandAll(endpoint.OAuth.Scopes)
	e.inEnv = true
	written := endpoint.Env
	endpoint.Env = e.expandAll(written)
	for i, pair := range written {
		// To Copilot, a value that is the name of a variable stands for that variable.
		name, value, _ := strings.Cut(pair, "=")
		if named, set := os.LookupEnv(value); set && e.source.host.id == copilot {
			endpoint.Env[i] = name + "=" + named
		}
	}
	e.inEnv = false
	return endpoint
}

func (e *expander) completeProcess(endpoint *Endpoint, more extras) {
	endpoint.Dir = absolute(endpoint.Dir, e.source.root)
	for i, word := range endpoint.Command {
		if (i == 0 || e.source.has(homeInArgs)) && startsAtHome(word) {
			endpoint.Command[i] = homeDir() + word[1:]
		}
	}
	base := e.source.claudeVariables()
	for _, name := range more.forwarded {
		if value, ok := os.LookupEnv(name); ok {
			base = append(base, name+"="+value)
		}
	}
	if more.envFile != "" {
		pairs, warnings, err := ReadEnvFile(absolute(e.expand(more.envFile), e.source.root))
		e.err, base = cmp.Or(e.err, err), append(base, pairs...)
		e.warnings = append(e.warnings, warnings...)
	}
	for _, pair := range endpoint.Env {
		base = e.addVariable(base, pair)
	}
	endpoint.Env = base
}

// addVariable adds a KEY=VALUE pair of the entry to those before it, as the entry's host does.
func (e *expander) addVariable(pairs []string, pair string) []string {
	name, value, _ := strings.Cut(pair, "=")
	inherited, set := os.LookupEnv(name)
	switch {
	case e.source.host.id == inspector && value == "":
		if !set {
			e.warnStored(name)
			return pairs
		}
		value = inherited
	case e.source.has(appendsPath) && strings.EqualFold(name, "PATH"):
		for _, earlier := range pairs {
			if fromFile, ok := strings.CutPrefix(earlier, name+"="); ok {
				inherited = fromFile
			}
		}
		if inherited != "" {
			value = inherited + string(os.PathListSeparator) + value
		}
	}
	return append(pairs, name+"="+value)
}

func (e *expander) completeRemote(endpoint *Endpoint, more extras) {
	if !IsURL(endpoint.URL) && e.err == nil {
		e.err = errors.New(strings.Join(append([]string{"the url is not an http:// or https:// address"}, e.warnings...), "; "))
	}
	for _, file := range []*string{&endpoint.CA, &endpoint.Cert, &endpoint.Key} {
		if *file != "" {
			*file = absolute(e.expand(*file), e.source.root)
		}
	}
	if e.source.host.id == crush {
		endpoint.Headers = slices.DeleteFunc(endpoint.Headers, func(line string) bool {
			_, value, _ := strings.Cut(line, ": ")
			return value == ""
		})
	}
	for _, pair := range more.headerVariables {
		header, name, _ := strings.Cut(pair, "=")
		if value := e.variable(name, ""); value != "" {
			endpoint.Headers = append(endpoint.Headers, header+": "+value)
		}
	}
	if more.bearer != "" {
		if token := e.variable(more.bearer, ""); token != "" {
			e.secrets[more.bearer] = token
			endpoint.Headers = append(endpoint.Headers, "Authorization: Bearer "+token)
		}
	}
	if endpoint.OAuth.ClientSecret != "" {
		e.secrets["client_secret"] = endpoint.OAuth.ClientSecret
	}
}
