package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// syntax is the set of variable forms that a host expands.
type syntax uint8

const literal syntax = 0

const (
	braces     syntax = 1 << iota // ${V} and ${V:-default}
	bare                          // $V, and %V% on Windows
	envPrefix                     // ${env:V}
	filePrefix                    // ${file:PATH}
	inputs                        // ${input:ID}
	workspace                     // ${workspaceFolder}, ${userHome} and their kin
)

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[^{}]+\}|\$[A-Za-z_]\w*|%[A-Za-z_]\w*%`)
})

func isVariableName(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// expander replaces references in one pass, so a value that looks like a reference stays as it is.
type expander struct {
	source   source
	answer   func(id string) string
	warnings []string
	secrets  map[string]string
	err      error
	// inEnv is set within env, where Gemini CLI turns an unset variable into nothing.
	inEnv bool
}

func (e *expander) allows(form syntax) bool { return e.source.host.syntax&form != 0 }

func (e *expander) warn(format string, args ...any) {
	e.warnings = append(e.warnings, fmt.Sprintf(format, args...))
}

func (e *expander) expand(text string) string {
	if e.source.host.syntax == literal || !strings.ContainsAny(text, "$%") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		switch {
		case strings.HasPrefix(written, "${"):
			return e.braced(written)
		case e.allows(bare) && (written[0] == '$' || runtime.GOOS == "windows"):
			return e.variable(strings.Trim(written, "$%"), written)
		default:
			return written
		}
	})
}

func (e *expander) braced(written string) string {
	inner := written[2 : len(written)-1]
	if value, ok := e.folder(inner); ok {
		return value
	}
	name, fallback, hasFallback := strings.Cut(inner, ":-")
	prefix, rest, _ := strings.Cut(inner, ":")
	switch {
	case e.allows(braces) && isVariableName(name):
		if hasFallback && os.Getenv(name) == "" {
			return fallback
		}
		return e.variable(name, written)
	case e.allows(envPrefix) && prefix == "env":
		return e.variable(rest, "")
	case e.allows(inputs) && prefix == "input":
		return e.answer(rest)
	case e.allows(filePrefix) && prefix == "file":
		text, err := ReadText(absolute(rest, e.source.root))
		if err != nil {
			e.err = err
		}
		value := strings.TrimSpace(string(text))
		e.secrets[filepath.Base(rest)] = value
		return value
	}
	e.warn("%s is not a variable that mcploupe can expand in this file, so it is left as it is", written)
	return written
}

func (e *expander) folder(name string) (string, bool) {
	if name == "CLAUDE_PROJECT_DIR" && e.source.host.id == claudeCode {
		return e.source.root, true
	}
	if e.allows(workspace) {
		switch name {
		case "workspaceFolder", "workspaceRoot":
			return e.source.root, true
		case "workspaceFolderBasename":
			return filepath.Base(e.source.root), true
		case "userHome":
			return homeDir(), true
		case "pathSeparator", "/":
			return string(filepath.Separator), true
		}
	}
	return "", false
}

// variable returns an environment variable or, with a warning, what stands in for an unset one.
func (e *expander) variable(name, unset string) string {
	value, ok := os.LookupEnv(name)
	if !ok {
		e.warn("the variable %s is not set", name)
		if e.inEnv && e.allows(bare) {
			return ""
		}
		return unset
	}
	return value
}

func (e *expander) expandAll(texts []string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, e.expand(text))
	}
	return expanded
}

// WithoutVariables returns text from an entry less its references to variables.
func WithoutVariables(text string) string {
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		if written[0] == '%' { // more likely part of an escaped URL
			return written
		}
		return ""
	})
}
