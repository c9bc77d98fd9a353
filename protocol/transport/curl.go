package transport

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// Curl returns a shell command that repeats a request that was logged after start. message is the
// client's frame of the same exchange, if it has one. A masked credential becomes
// a shell variable, named after its placeholder, without which the command does not run.
func Curl(start protocol.Start, request protocol.HTTPRequest, message []byte) string {
	words := []string{"curl", "--include", "--no-buffer", "--globoff"}
	for _, file := range [][2]string{{"--cacert", start.CA}, {"--cert", start.Cert}, {"--key", start.Key}} {
		if file[1] != "" {
			words = append(words, file[0], ShellQuote(file[1]))
		}
	}
	if request.Method != http.MethodGet {
		words = append(words, "-X", ShellQuote(request.Method))
	}
	words = append(words, "--url", QuoteMasked(secrets.NameMarks("", request.URL)))
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		if name == "Content-Length" || name == "Accept-Encoding" || !protocol.IsHeaderName(name) {
			continue
		}
		for _, value := range request.Header[name] {
			if value == "" {
				words = append(words, "-H", ShellQuote(name+";"))
			} else {
				words = append(words, "-H", QuoteMasked(name+": "+secrets.NameMarks(name, value)))
			}
		}
	}
	if request.Body != "" {
		words = append(words, "--data-raw", QuoteMasked(secrets.NameMarks("", request.Body)))
	} else if len(message) > 0 && request.Method == http.MethodPost {
		words = append(words, "--data-raw", QuoteMasked(string(message)))
	}
	return strings.Join(words, " ")
}

// QuoteMasked is ShellQuote with a variable for each placeholder, without which the command does not run.
func QuoteMasked(text string) string {
	word, done := "", 0
	for place := range secrets.Places([]byte(text)) {
		if place.Spelling == secrets.NumberSpelling && strings.HasSuffix(text[done:place.Start], `"`) && strings.HasPrefix(text[place.End:], `"`) {
			place.Start, place.End = place.Start-1, place.End+1
		}
		if place.Start > done {
			word += ShellQuote(text[done:place.Start])
		}
		word, done = word+shellVariable(place.Name), place.End
	}
	if done > 0 && done == len(text) {
		return word
	}
	return word + ShellQuote(text[done:])
}

func shellVariable(name string) string {
	return `"${MCP_` + strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, name) + `:?}"`
}

// ShellQuote returns text as one word of a POSIX shell, with no raw control character in it.
func ShellQuote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:,./@"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	word := []byte("$'")
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || b == '!' {
			word = fmt.Appendf(word, `\%03o`, b)
		} else {
			word = append(word, b)
		}
	}
	return string(word) + "'"
}
