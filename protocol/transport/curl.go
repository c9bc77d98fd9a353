package transport

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcploupe/internal/text"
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
			words = append(words, file[0], text.ShellQuote(file[1]))
		}
	}
	if start.Insecure {
		words = append(words, "--insecure")
	}
	if request.Method != http.MethodGet {
		words = append(words, "-X", text.ShellQuote(request.Method))
	}
	words = append(words, "--url", QuoteMasked(secrets.NameMarks("", request.URL)))
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		if name == "Content-Length" || name == "Accept-Encoding" || !protocol.IsHeaderName(name) {
			continue
		}
		for _, value := range request.Header[name] {
			if value == "" {
				words = append(words, "-H", text.ShellQuote(name+";"))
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
func QuoteMasked(content string) string {
	word, done := "", 0
	for place := range secrets.Places([]byte(content)) {
		if place.Spelling == secrets.NumberSpelling && strings.HasSuffix(content[done:place.Start], `"`) && strings.HasPrefix(content[place.End:], `"`) {
			place.Start, place.End = place.Start-1, place.End+1
		}
		if place.Start > done {
			word += text.ShellQuote(content[done:place.Start])
		}
		word, done = word+shellVariable(place.Name), place.End
	}
	if done > 0 && done == len(content) {
		return word
	}
	return word + text.ShellQuote(content[done:])
}

func shellVariable(name string) string {
	return `"${MCP_` + strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, name) + `:?}"`
}
