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
)

// Curl returns a shell command that repeats a logged request. message is the
// client's frame of the same exchange, if it has one. A masked credential becomes
// a shell variable, named after its header or field, without which the command does not run.
func Curl(request protocol.HTTPRequest, message []byte) string {
	words := []string{"curl", "--include", "--no-buffer", "--globoff"}
	if request.Method != http.MethodGet {
		words = append(words, "-X", ShellQuote(request.Method))
	}
	words = append(words, "--url", quoteMasked(request.URL))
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
				words = append(words, "-H", ShellQuote(name+": "+value))
			}
		}
	}
	if request.Body != "" {
		words = append(words, "--data-raw", quoteMasked(request.Body))
	} else if len(message) > 0 && request.Method == http.MethodPost {
		words = append(words, "--data-raw", ShellQuote(string(message)))
	}
	return strings.Join(words, " ")
}

// quoteMasked quotes a URL or form, with a variable for each masked field.
func quoteMasked(text string) string {
	var word string
	for {
		before, after, masked := strings.Cut(text, "="+protocol.Masked)
		if !masked {
			if text == "" && word != "" {
				return word
			}
			return word + ShellQuote(text)
		}
		word += ShellQuote(before+"=") + shellVariable(before[strings.LastIndexAny(before, "?&")+1:])
		text = after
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
