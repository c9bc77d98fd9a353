package redact

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// textState is what earlier lines of a text say about later ones.
type textState struct {
	inPrivateKey bool
	// label is a secret's name that awaits its "value", and value the latest one, which a name may yet follow.
	label    string
	value    secrets.Pair
	unpaired bool
	// named says that a name has come since that value.
	named bool
	table table
	// block is the secret name whose value is the lines below it, while they are indented further.
	block  string
	indent int
}

// learnText notes the secrets in free text: a log, a file's content, or JSON in a string.
func (r *Redactor) learnText(text []byte, nesting int) { r.learnLines(&textState{}, text, nesting) }

func (r *Redactor) learnLines(state *textState, text []byte, nesting int) {
	// Each level of JSON in a string doubles its backslashes, so no message holds more.
	const deepestNesting, shortestPair = 28, len("pw=x")
	if r.learnMatches(text); len(text) < shortestPair {
		return
	}
	if held := protocol.JSON(bytes.TrimSpace(text)); nesting < deepestNesting && (held.IsObject() || held.IsArray() || held.IsString()) && protocol.Valid(held) {
		r.learnJSON(held, secrets.Payload, nesting)
		return
	}
	if bytes.IndexByte(text, ansi.ESC) >= 0 {
		text = []byte(ansi.Strip(string(text)))
		r.set.Learn(protocol.Frame{Channel: protocol.Stderr, Data: text})
	}
	if bytes.IndexByte(text, '@') >= 0 {
		r.set.LearnPasswords(text)
	}
	r.learnPrivateKeys(state, text)
	for line := range bytes.Lines(text) {
		r.learnRow(&state.table, line)
		r.learnBlock(state, line)
	}
	for pair := range secrets.Pairs(text, r.judgeWord) {
		r.learnPair(state, pair)
	}
}

func (r *Redactor) learnMatches(text []byte) {
	for _, pattern := range r.patterns {
		for _, match := range pattern.FindAll(text, -1) {
			r.set.AddText("redacted", string(match), true)
		}
	}
}

// judgeWord also stops at the words that are no secret's name, but may lead to one.
func (r *Redactor) judgeWord(word []byte) secrets.Rank {
	if r.isChosen(word) {
		return secrets.Certain
	}
	switch string(word) {
	case "IDENTIFIED", "identified":
		return secrets.Likely
	case "name", "Name", "value", "Value", "-u", "--user", "-p":
		return secrets.Vague
	}
	return r.judge(word)
}

func (r *Redactor) learnPair(state *textState, pair secrets.Pair) {
	name, explicit := strings.ToLower(pair.Name), pair.Assigned || pair.Labelled
	switch {
	case name == "-u" || name == "--user":
		if user, password, has := strings.Cut(pair.Value, ":"); has && !secrets.IsPath(password) {
			r.learnNamed(user, "password", password, strings.Trim(password, "0123456789") != "")
		}
		return
	case name == "value" && pair.Rank == secrets.Vague:
		if explicit {
			r.learnNextValue(state, pair)
		}
		return
	case (name == "name" || name == "key") && pair.Rank == secrets.Vague:
		if explicit && r.learnLabel(state, pair.Value) || name == "name" {
			return
		}
	}
	// In a sentence, the word after "token:" is more often an explanation.
	sure := pair.Rank == secrets.Certain && explicit ||
		pair.Rank == secrets.Likely && (pair.Assigned || pair.Labelled && (!secrets.IsWord(pair.Value) || pair.Line == pair.Value)) ||
		pair.Rank >= secrets.Likely && strings.HasPrefix(name, "--") && !strings.HasPrefix(pair.Value, "--")
	if pair.Rank == secrets.Certain && explicit && strings.Contains(pair.Line, " ") && !strings.ContainsAny(pair.Line, "=:") {
		r.learnNamed(pair.Key, pair.Name, pair.Line, true)
	}
	r.learnNamed(pair.Key, pair.Name, pair.Value, sure)
}

// learnLabel reads a line such as "name: DB_PASSWORD", and reports whether that names a secret.
// Its value may come after it or before, where it is the secret's for sure only if no other name took it.
func (r *Redactor) learnLabel(state *textState, name string) bool {
	state.label = ""
	if r.judge([]byte(name)) >= secrets.Likely {
		state.label = name
		if !state.named {
			r.learnNamed(state.value.Key, name, state.value.Value, state.unpaired)
		}
	}
	state.named = true
	return state.label != ""
}

func (r *Redactor) learnNextValue(state *textState, pair secrets.Pair) {
	if state.label != "" {
		r.learnNamed(pair.Key, state.label, pair.Value, true)
	}
	state.label, state.value, state.unpaired, state.named = "", pair, !state.named, false
}

// learnBlock notes the lines of a YAML block, as after "password: |".
func (r *Redactor) learnBlock(state *textState, line []byte) {
	text := bytes.TrimSpace(line)
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	if state.block != "" && (indent > state.indent || len(text) == 0) {
		r.learnNamed(state.block, state.block, string(text), true)
		return
	}
	state.block = ""
	if text = bytes.TrimRight(text, "-+"); bytes.HasSuffix(text, []byte(": |")) || bytes.HasSuffix(text, []byte(": >")) {
		if name := bytes.Trim(text[:len(text)-len(": |")], `- "'`); r.judge(name) >= secrets.Likely {
			state.block, state.indent = string(name), indent
		}
	}
}

// learnPrivateKeys notes each line of a PEM key.
func (r *Redactor) learnPrivateKeys(state *textState, text []byte) {
	const marker, shortestLine = "PRIVATE KEY", 16
	if !state.inPrivateKey && !bytes.Contains(text, []byte(marker)) {
		return
	}
	for part := range strings.SplitSeq(strings.ReplaceAll(string(text), `\n`, "\n"), "-----") {
		if strings.Contains(part, marker) {
			state.inPrivateKey = strings.HasPrefix(part, "BEGIN")
			continue
		}
		for line := range strings.FieldsSeq(part) {
			if state.inPrivateKey && len(line) >= shortestLine {
				r.set.Add("private-key", line)
			}
		}
	}
}
