package redact

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// nearLines and nearBytes are how far around it a secret's name casts doubt.
const nearLines, nearBytes = 2, 256

// textState is what earlier lines of a text say about later ones.
type textState struct {
	inPrivateKey bool
	previous     [nearLines][]byte
	// name is the latest secret's name, which was so many lines ago.
	name string
	ago  int
	// indent and columns are those of its line. It also speaks for the block or the table below.
	indent, columns int
	// opensBlock says that the line ended as "password: |" does.
	opensBlock bool
}

// learnText notes the secrets in free text: a log, a file's content, or JSON in a string.
func (r *Redactor) learnText(text []byte, nesting int) { r.learnLines(&textState{}, text, nesting) }

func (r *Redactor) learnLines(state *textState, text []byte, nesting int) {
	// Each level of JSON in a string doubles its backslashes, so no message holds more.
	const deepestNesting, shortestPair = 28, len("pw=x")
	if r.learnMatches(text); len(text) < shortestPair {
		return
	}
	if held := protocol.JSON(bytes.TrimSpace(text)); nesting < deepestNesting && (held.IsObject() || held.IsArray() || held.IsString() && state.name == "") && protocol.Valid(held) {
		r.learnJSON(held, secrets.Payload, nesting)
		return
	}
	if bytes.IndexByte(text, ansi.ESC) >= 0 {
		text = []byte(ansi.Strip(string(text)))
		r.set.Learn(protocol.Frame{Channel: protocol.Stderr, Data: text})
	}
	r.set.LearnPasswords(text)
	r.learnPrivateKeys(state, text)
	if bytes.Contains(text, []byte("hook")) {
		// A webhook's path is its credential.
		for word := range bytes.FieldsFuncSeq(text, func(char rune) bool { return strings.ContainsRune(" \t\r\n\"'`\\<>()", char) }) {
			if bytes.Contains(word, []byte("hook")) && bytes.Contains(word, []byte("://")) {
				r.learnAddress(string(word))
			}
		}
	}
	for line := range bytes.Lines(text) {
		r.learnLine(state, line)
	}
}

func (r *Redactor) learnMatches(text []byte) {
	for _, pattern := range r.patterns {
		for _, match := range pattern.FindAll(text, -1) {
			r.set.AddText("redacted", string(match), true)
		}
	}
}

// learnLine notes what is assigned to a secret's name, and whatever looks like a secret near one. So no syntax has to be known.
func (r *Redactor) learnLine(state *textState, line []byte) {
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	below := indent > state.indent || state.columns > 0 && columnsOf(line) == state.columns
	if state.ago++; state.name != "" && (state.ago <= nearLines || below) {
		r.learnNear(state.name, line, true)
		if state.opensBlock && below {
			r.learnNamed(state.name, state.name, string(bytes.TrimSpace(line)), true)
		}
	} else {
		state.name = ""
	}
	var names []secrets.Pair
	for pair := range secrets.Pairs(line, r.judgeWord) {
		if r.learnPair(pair); pair.Rank >= secrets.Likely && isPlainName(pair.Name) && !r.isChosen([]byte(pair.Name)) {
			names = append(names, secrets.Pair{Name: labelOf(pair.Name), Start: pair.Start})
		}
	}
	for _, pair := range names {
		r.learnNear(pair.Name, line[max(pair.Start-nearBytes, 0):min(pair.Start+nearBytes, len(line))], true)
		if state.name == "" || state.ago > 0 {
			for _, earlier := range state.previous {
				r.learnNear(pair.Name, earlier, bytes.HasPrefix(bytes.TrimSpace(earlier), []byte("- ")))
			}
			end := bytes.TrimRight(line, "-+ \r\n")
			state.opensBlock = bytes.HasSuffix(end, []byte(": |")) || bytes.HasSuffix(end, []byte(": >"))
			state.indent, state.columns = indent, columnsOf(line)
		}
		state.name, state.ago = pair.Name, 0
	}
	// A frame's bytes do not last, so the end of the line is copied.
	state.previous[0], state.previous[1] = state.previous[1], append(state.previous[0][:0], line[max(len(line)-nearBytes, 0):]...)
}

// isPlainName reports whether a word is a name that someone chose, and no random text or marker that happens to spell one.
func isPlainName(word string) bool {
	const longest = 48
	return len(word) <= longest && !secrets.Random(word) && !strings.HasSuffix(word, "-----")
}

// labelOf returns what to call the placeholder for a name in free text, which may be part of a secret if it has digits.
func labelOf(name string) string {
	if strings.ContainsAny(name, "0123456789") {
		return "value"
	}
	return name
}

func columnsOf(line []byte) int {
	return bytes.Count(line, []byte("|")) + bytes.Count(line, []byte(",")) + bytes.Count(bytes.TrimLeft(line, "\t"), []byte("\t"))
}

// judgeWord also knows the commands and flags that a password comes with.
func (r *Redactor) judgeWord(word []byte) secrets.Rank {
	switch string(word) {
	case "IDENTIFIED", "identified", "mysql", "redis-cli", "sshpass":
		return secrets.Likely
	case "-u", "--user":
		return secrets.Vague
	}
	if r.isChosen(word) {
		return secrets.Certain
	}
	return r.judge(word)
}

func (r *Redactor) learnPair(pair secrets.Pair) {
	if user, password, has := strings.Cut(pair.Value, ":"); has && (pair.Name == "-u" || pair.Name == "--user") {
		r.learnNamed(user, "password", password, strings.Trim(password, "0123456789") != "")
		return
	}
	// In a sentence, the word after "token:" is more often an explanation.
	labelled := pair.Labelled && (pair.Rank == secrets.Certain || !secrets.IsWord(pair.Value) || pair.Line == pair.Value)
	flagged := strings.HasPrefix(pair.Name, "--") && !strings.HasPrefix(pair.Value, "--")
	if pair.Rank == secrets.Certain && (labelled || pair.Assigned) && !strings.ContainsAny(pair.Line, "=:") {
		r.learnNamed(pair.Name, labelOf(pair.Name), pair.Line, true)
	}
	r.learnNamed(pair.Name, labelOf(pair.Name), pair.Value, pair.Rank >= secrets.Likely && (pair.Assigned || labelled || flagged))
}

// learnNear notes the words that look like secrets in text near a secret's name and, if they may be that name's, each "value".
func (r *Redactor) learnNear(name string, text []byte, values bool) {
	const shortest = 8
	text = text[:min(len(text), 4*nearBytes)]
	for word := range bytes.FieldsFuncSeq(text, func(char rune) bool { return char > '~' || strings.ContainsRune(" \t\r\n\"'`\\()[]{}<>,;=:|*", char) }) {
		if word = bytes.TrimRight(word, "."); len(word) < shortest || !isDistinctive(string(word)) {
			continue
		}
		// It may be one more name, such as SHOP2_API_KEY.
		if r.judge(word) == secrets.Harmless || secrets.Random(string(word)) || bytes.ContainsAny(word, "!#$%^&") {
			r.near[string(word)] = cmp.Or(r.near[string(word)], name)
		}
	}
	isValue := func(word []byte) secrets.Rank {
		if values && bytes.EqualFold(word, []byte("value")) || strings.EqualFold(name, "identified") && bytes.EqualFold(word, []byte("by")) {
			return secrets.Likely
		}
		return secrets.Harmless
	}
	for pair := range secrets.Pairs(text, isValue) {
		r.learnNamed(pair.Name, name, pair.Value, pair.Assigned || pair.Labelled)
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
