package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{\{[^{}]+\}\}|\$\{[^{}]+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]\w*|%[A-Za-z_]\w*%`)
})

func isVariableName(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// expander replaces references in one pass, so a value that looks like a reference stays as it is.
type expander struct {
	source source
	inputs []Question
	answer func(Question) string
	// lookup finds a variable: in the environment, unless the host has them elsewhere.
	lookup func(name string) (string, bool)
	// dry means that only the questions are wanted, so no file is read.
	dry bool
	// commands holds the $(...) that have been asked about.
	commands []string
	warnings []string
	secrets  map[string]string
	err      error
	// inEnv is set within env, where Gemini CLI turns an unset variable into nothing.
	inEnv bool
}

func (e *expander) warn(format string, args ...any) {
	e.warnings = append(e.warnings, fmt.Sprintf(format, args...))
}

func (e *expander) warnStored(name string) {
	e.warn("%s keeps the value of %s in its keychain, which is not read: set that variable", e.source.host.title, name)
}

func (e *expander) expand(text string) string {
	switch {
	case e.source.has(shellWords):
		return e.shell(text)
	case e.source.host.rules == literal || !strings.ContainsAny(text, "$%{"):
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		switch {
		case strings.HasPrefix(written, "${{"):
			return e.doubleBraced(written)
		case strings.HasPrefix(written, "${"):
			return e.braced(written)
		case written[0] == '{':
			return e.plainBraced(written)
		case written[0] == '$' && e.source.has(bare), written[0] == '%' && e.source.has(percent) && runtime.GOOS == "windows":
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
	option, isOption := strings.CutPrefix(inner, "user_config.")
	switch from := e.source; {
	case from.has(braces) && isVariableName(name) && (!hasFallback || from.host.id != goose):
		if value, set := e.lookup(name); hasFallback && value == "" && (!set || !from.has(emptyIsSet)) {
			return fallback
		}
		return e.variable(name, written)
	case from.has(envPrefix) && prefix == "env":
		return e.variable(rest, "")
	case from.has(inputs) && prefix == "input":
		return e.input(rest)
	case from.plugin != nil && isOption:
		return e.input(option)
	case from.has(filePrefix) && prefix == "file":
		return e.file(rest, from.root)
	case from.has(plainBraces) && (prefix == "env" || prefix == "file"):
		e.warn("opencode keeps the $ of %s: write it without", written)
		return "$" + e.plainBraced(written[1:])
	case from.has(doubleBraces) && e.inEnv && strings.EqualFold(filepath.Ext(from.path), ".json"):
		return e.continueVariable(inner, written)
	}
	return e.unknown(written)
}

func (e *expander) unknown(written string) string {
	e.warn("%s is not a variable that mcploupe can expand in this file, so it is left as it is", written)
	return written
}

func (e *expander) plainBraced(written string) string {
	switch prefix, rest, _ := strings.Cut(written[1:len(written)-1], ":"); {
	case !e.source.has(plainBraces):
		return written
	case prefix == "env":
		return e.variable(rest, "")
	default:
		return e.file(rest, filepath.Dir(e.source.path))
	}
}

func (e *expander) doubleBraced(written string) string {
	kind, name, _ := strings.Cut(strings.TrimSpace(written[3:len(written)-2]), ".")
	if !e.source.has(doubleBraces) || kind != "secrets" && kind != "inputs" {
		return e.unknown(written)
	}
	value := e.continueVariable(name, written)
	if kind == "secrets" && value != written {
		e.secrets[name] = value
	}
	return value
}

// continueVariable looks in Continue's env files, and then in the environment.
func (e *expander) continueVariable(name, written string) string {
	if e.dry {
		return written
	}
	for _, folder := range []string{continueFolder(), filepath.Join(e.source.root, ".continue"), e.source.root} {
		pairs, _, err := ReadEnvFile(under(folder, ".env"))
		if err != nil && !missing(err) {
			e.warn("%v", err)
		}
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
	}
	return e.variable(name, written)
}

// input asks for a value by its id. One that the file does not describe may be a secret.
func (e *expander) input(id string) string {
	if at := slices.IndexFunc(e.inputs, func(q Question) bool { return q.ID == id }); at >= 0 {
		return e.answer(e.inputs[at])
	}
	return e.answer(Question{ID: id, Prompt: id, Secret: true})
}

// file returns the text of a file, which counts as a secret.
func (e *expander) file(path, base string) string {
	if e.dry {
		return ""
	}
	text, err := ReadText(absolute(path, base))
	if err != nil {
		e.err = err
	}
	value := strings.TrimSpace(string(text))
	e.secrets[filepath.Base(path)] = value
	return value
}

func (e *expander) folder(name string) (string, bool) {
	for _, pair := range e.source.claudeVariables() {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	if e.source.has(workspace) {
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

// claudeVariables returns the KEY=VALUE pairs that Claude Code gives to a server, and expands in its entry.
func (s source) claudeVariables() []string {
	switch project := "CLAUDE_PROJECT_DIR=" + s.root; {
	case s.plugin != nil:
		return []string{project, "CLAUDE_PLUGIN_ROOT=" + s.plugin.root, "CLAUDE_PLUGIN_DATA=" + s.plugin.data}
	case s.host.id == claudeCode:
		return []string{project}
	}
	return nil
}

// variable returns a variable or, with a warning, what stands in for an unset one.
func (e *expander) variable(name, unset string) string {
	value, set := e.lookup(name)
	switch {
	case set:
		return value
	case e.source.host.id == goose:
		e.warn("the variable %s has no value in this entry's envs or env_keys", name)
	default:
		e.warn("the variable %s is not set", name)
	}
	if e.inEnv && e.source.host.id == gemini {
		return ""
	}
	return unset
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
	if start, end := strings.Index(text, "$("), strings.LastIndex(text, ")"); start >= 0 && end > start {
		text = text[:start] + text[end+1:]
	}
	return reference().ReplaceAllStringFunc(text, func(written string) string {
		if written[0] == '%' { // more likely part of an escaped URL
			return written
		}
		return ""
	})
}
