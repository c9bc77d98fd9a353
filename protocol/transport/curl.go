package transport

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcploupe/protocol"
)

// Curl returns a shell command that repeats a request that was logged after start. message is the
// client's frame of the same exchange, if it has one. A masked credential becomes
// a shell variable, named after its header or field, without which the command does not run.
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
	words = append(words, "--url", QuoteMasked(request.URL))
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		if name == "Content-Length" || name == "Accept-Encoding" || !protocol.IsHeaderName(name) {
			continue
		}
		for _, value := range request.Header[name] {
			if scheme, masked := strings.CutSuffix(value, protocol.Masked); masked {
				words = append(words, "-H", ShellQuote(name+": "+scheme)+shellVariable(name))
			} else if value == "" {
				words = append(words, "-H", ShellQuote(name+";"))
			} else {
				words = append(words, "-H", QuoteMasked(name+": "+value))
			}
		}
	}
	if request.Body != "" {
		words = append(words, "--data-raw", QuoteMasked(request.Body))
	} else if len(message) > 0 && request.Method == http.MethodPost {
		words = append(words, "--data-raw", QuoteMasked(string(message)))
	}
	return strings.Join(words, " ")
}

// maskedValue matches a masked field of a URL or form, or a recording's placeholder, and captures its name.
var maskedValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.-]*)=(` + regexp.QuoteMeta(protocol.Masked) + `)|(\[secret:([\w.-]+)[\w.:-]*\])`)
})

// QuoteMasked is ShellQuote with a variable for each masked value, without which the command does not run.
func QuoteMasked(text string) string {
	var word string
	for {
		found := maskedValue().FindStringSubmatchIndex(text)
		if found == nil {
			if text == "" && word != "" {
				return word
			}
			return word + ShellQuote(text)
		}
		name, value := found[2:4], found[4:6]
		if name[0] < 0 {
			value, name = found[6:8], found[8:10]
		}
		if strings.HasSuffix(text[:value[1]], ":number]") && strings.HasSuffix(text[:value[0]], `"`) && strings.HasPrefix(text[value[1]:], `"`) {
			value[0], value[1] = value[0]-1, value[1]+1 // It stands, with its quotes, for a number.
		}
		if value[0] > 0 {
			word += ShellQuote(text[:value[0]])
		}
		word += shellVariable(text[name[0]:name[1]])
		text = text[value[1]:]
	}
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
