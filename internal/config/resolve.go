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

func (s Server) question(id string) Question {
	if at := slices.IndexFunc(s.inputs, func(q Question) bool { return q.ID == id }); at >= 0 {
		return s.inputs[at]
	}
	return Question{ID: id, Prompt: id, Secret: true}
}

// Questions returns what the user must answer before Resolve.
func (s Server) Questions() []Question {
	var questions []Question
	e := expander{source: s.source, secrets: map[string]string{}, answer: func(id string) string {
		if !slices.ContainsFunc(questions, func(q Question) bool { return q.ID == id }) {
			questions = append(questions, s.question(id))
		}
		return ""
	}}
	e.source.host.syntax &^= filePrefix
	e.launch(s.Written)
	e.expand(s.extras.envFile)
	return questions
}

// Resolve expands the entry's variables as its host would, and reads its env file.
// The answers are to Questions, by ID; a missing one takes the question's default.
func (s Server) Resolve(answers map[string]string) (Launch, error) {
	if s.Err != nil {
		return Launch{}, s.Err
	}
	e := &expander{source: s.source, secrets: map[string]string{}}
	e.answer = func(id string) string {
		question := s.question(id)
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
	launch := e.launch(s.Written)
	if launch.URL == "" {
		e.completeProcess(&launch, s.extras)
	} else {
		e.completeRemote(&launch, s.extras)
	}
	if s.Disabled {
		e.warn("server %q is disabled in its file", s.Name)
	}
	if e.err != nil {
		return Launch{}, &Problem{File: s.File, Line: s.Line, Err: e.err}
	}
	slices.Sort(e.warnings)
	launch.Secrets, launch.Warnings = e.secrets, slices.Concat(launch.Warnings, slices.Compact(e.warnings))
	return launch, nil
}

func (e *expander) launch(launch Launch) Launch {
	launch.Command, launch.Dir = e.expandAll(launch.Command), e.expand(launch.Dir)
	launch.URL, launch.Headers = e.expand(launch.URL), e.expandAll(launch.Headers)
	launch.Roots = e.expandAll(launch.Roots)
	launch.OAuth.ClientID, launch.OAuth.ClientSecret = e.expand(launch.OAuth.ClientID), e.expand(launch.OAuth.ClientSecret)
	e.inEnv = true
	launch.Env = e.expandAll(launch.Env)
	e.inEnv = false
	return launch
}

func (e *expander) completeProcess(launch *Launch, more extras) {
	launch.Dir = absolute(launch.Dir, e.source.root)
	if strings.HasPrefix(launch.Command[0], "~/") {
		launch.Command[0] = absolute(launch.Command[0], "")
	}
	var base []string
	if e.source.host.id == claudeCode {
		base = append(base, "CLAUDE_PROJECT_DIR="+e.source.root)
	}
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
	launch.Env = append(base, launch.Env...)
}

func (e *expander) completeRemote(launch *Launch, more extras) {
	if !IsURL(launch.URL) && e.err == nil {
		e.err = errors.New(strings.Join(append([]string{"the url is not an http:// or https:// address"}, e.warnings...), "; "))
	}
	for _, file := range []*string{&launch.CA, &launch.Cert, &launch.Key} {
		if *file != "" {
			*file = absolute(e.expand(*file), e.source.root)
		}
	}
	for _, pair := range more.headerVariables {
		header, name, _ := strings.Cut(pair, "=")
		if value := e.variable(name, ""); value != "" {
			launch.Headers = append(launch.Headers, header+": "+value)
		}
	}
	if more.bearer != "" {
		if token := e.variable(more.bearer, ""); token != "" {
			e.secrets[more.bearer] = token
			launch.Headers = append(launch.Headers, "Authorization: Bearer "+token)
		}
	}
	if launch.OAuth.ClientSecret != "" {
		e.secrets["client_secret"] = launch.OAuth.ClientSecret
	}
}
