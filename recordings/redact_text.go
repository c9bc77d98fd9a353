package recordings

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
)

// learnText notes the secrets in free text: a log line, a dump of variables, or JSON in a string.
func (r *Redactor) learnText(text []byte, nesting int) {
	const deepestNesting, shortestAssignment = 8, len("pw=x")
	for _, pattern := range r.patterns {
		for _, match := range pattern.FindAll(text, -1) {
			r.chose(string(match))
		}
	}
	if len(text) < shortestAssignment {
		return
	}
	if held := protocol.JSON(bytes.TrimSpace(text)); nesting < deepestNesting && (held.IsObject() || held.IsArray()) && protocol.Valid(held) {
		r.learnJSON(held, payload, nesting)
		return
	}
	if bytes.IndexByte(text, ansi.ESC) >= 0 {
		text = []byte(ansi.Strip(string(text)))
	}
	r.learnShapes(text)
	r.learnPrivateKeys(text)
	for at := 0; at < len(text); at++ {
		if char := text[at]; char == '=' || char == ':' {
			at = r.learnAssignment(text, at)
		}
	}
}

// chose adds a text that the user wants masked.
func (r *Redactor) chose(text string) {
	r.found.learn("redacted", text, "", false)
	r.chosen[text] = true
}

// learnShapes notes the words that give themselves away: by their form, or by the word before them.
func (r *Redactor) learnShapes(text []byte) {
	var before []byte
	for at := 0; at < len(text); at++ {
		start := at
		for at < len(text) && isNameByte(text[at]) {
			at++
		}
		word := bytes.TrimRight(text[start:at], ".")
		switch {
		case len(word) == 0:
			continue
		case len(word) >= minIssuedLength && isIssuedWord(word):
			r.found.learn("token", string(word), "", false)
		case start == 0 || text[start-1] != ' ':
		case bytes.EqualFold(before, []byte("bearer")):
			r.learnValue("bearer", string(bareValue(text[start:])), vagueKey)
		case bytes.HasPrefix(before, []byte("--")) && word[0] != '-' && r.judge(before) != harmlessKey:
			r.learnValue(string(before), string(bareValue(text[start:])), vagueKey)
		}
		before = word
	}
}

// isIssuedWord is looksIssued for running text, where any JSON in base64 starts as a JWT does.
func isIssuedWord(word []byte) bool {
	return looksIssued(string(word)) && (!hasPrefix(word, "eyJ") || bytes.Count(word, []byte(".")) >= 2)
}

// learnPrivateKeys notes each line of a PEM key, which stderr brings a frame at a time.
func (r *Redactor) learnPrivateKeys(text []byte) {
	const marker = "PRIVATE KEY-----"
	if !r.inPrivateKey && !bytes.Contains(text, []byte(marker)) {
		return
	}
	for line := range strings.Lines(strings.ReplaceAll(string(text), `\n`, "\n")) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, marker):
			r.inPrivateKey = !strings.Contains(line, "-----END")
		case r.inPrivateKey && len(line) >= 2*minSecretLength && !strings.Contains(line, " "):
			r.found.learn("private-key", line, "", false)
		}
	}
}

// learnAssignment reads around the = or : at an offset, and returns the last offset that it has dealt with.
func (r *Redactor) learnAssignment(text []byte, at int) int {
	const longestLook = 4096
	rest := text[at+1 : min(at+longestLook, len(text))]
	if hasPrefix(rest, "//") {
		if end := bytes.IndexAny(rest, " \t\r\n\"'<>"); end >= 0 {
			rest = rest[:end]
		}
		r.found.learnAuthority(rest[len("//"):])
		return at
	}
	head := bytes.TrimRight(text[max(0, at-longestName):at], `"'\] `)
	start := len(head)
	for start > 0 && isNameByte(head[start-1]) {
		start--
	}
	name := head[start:]
	verdict := r.judge(name)
	if verdict == harmlessKey || start > 0 && head[start-1] == '[' && string(name) == "secret" {
		return at
	}
	lead := len(rest) - len(bytes.TrimLeft(rest, " \t>["))
	if text[at] == '=' && lead > 0 && text[at-1] != ' ' && rest[0] != '>' || hasPrefix(rest[max(lead-1, 0):], placeholderOpen) {
		return at // An empty value, or a masked one.
	}
	value, quoted := assignedValue(rest[lead:])
	variable := bytes.Equal(name, bytes.ToUpper(name))
	if end := bytes.IndexAny(rest[lead:], " \t\r\n\"'\\"); variable && !quoted && text[at] == '=' {
		// A variable's value may have any punctuation in it.
		if end < 0 {
			end = len(rest) - lead
		}
		r.learnValue(string(name), strings.TrimRight(string(rest[lead:lead+end]), ".,;)]}"), verdict)
	}
	// In a sentence, what follows "token:" is more often an explanation.
	spoken := text[at] == ':' && !quoted && !variable && !bytes.Contains(bytes.ToLower(name), []byte("passw"))
	if spoken && verdict == secretKey && !strings.Contains(value, " ") {
		verdict = vagueKey
	}
	r.learnValue(string(name), value, verdict)
	return at + lead + len(value)
}

// assignedValue reads the value at the start of text: in quotes, however often escaped, or bare.
func assignedValue(text []byte) (value string, quoted bool) {
	escapes := len(text) - len(bytes.TrimLeft(text, `\`))
	if escapes == len(text) || text[escapes] != '"' && text[escapes] != '\'' {
		bare := bareValue(text)
		if scheme := strings.ToLower(string(bare)); (scheme == "basic" || scheme == "bearer") && hasPrefix(text[len(bare):], " ") {
			bare = text[:len(bare)+1+len(bareValue(text[len(bare)+1:]))]
		}
		return string(bare), false
	}
	quote, inner := text[:escapes+1], text[escapes+1:]
	for at := range occurrences(inner, quote) {
		if at == 0 || inner[at-1] != '\\' {
			if literal := text[:at+2]; escapes == 0 && protocol.Valid(literal) {
				return protocol.JSON(literal).Text(), true
			}
			return string(inner[:at]), true
		}
	}
	return string(bareValue(inner)), true
}

func bareValue(text []byte) []byte {
	if end := bytes.IndexAny(text, " \t\r\n,;&\"'`<>{}[]()\\"); end >= 0 {
		text = text[:end]
	}
	return bytes.TrimRight(text, ".")
}
