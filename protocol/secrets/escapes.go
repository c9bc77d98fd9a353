package secrets

import (
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A peer may write any character of a secret but a name's as an escape: of JSON, with any number
// of backslashes, of a URL or of HTML. unescape reads those, and forms lists them.

const shortEscapes, shortEscaped = "nrtbf", "\n\r\t\b\f"

// unescape reads the escape that a mark opens and rest finishes. It returns
// what that stands for and how much of rest it takes, or no text if it is none.
func unescape(mark byte, rest []byte) (text string, width int) {
	switch {
	case mark == '+':
		return " ", 0
	case mark == '%':
		if char, ok := hexAt(rest, 2); ok {
			return string([]byte{byte(char)}), 2
		}
	case mark == '&':
		const longest = len("#x1F600;")
		if end := bytes.IndexByte(rest[:min(len(rest), longest)], ';') + 1; end > 0 {
			if text = html.UnescapeString("&" + string(rest[:end])); utf8.RuneCountInString(text) == 1 {
				return text, end
			}
		}
	case len(rest) == 0:
	case rest[0] == 'u':
		char, ok := hexAt(rest[1:], 4)
		if width = len("u0000"); ok && utf16.IsSurrogate(char) {
			second := bytes.TrimPrefix(bytes.TrimLeft(rest[width:], `\`), []byte("u"))
			low, _ := hexAt(second, 4)
			char, width = utf16.DecodeRune(char, low), len(rest)-len(second)+4
			ok = char != utf8.RuneError
		}
		if ok {
			return string(char), width
		}
	default:
		if i := strings.IndexByte(shortEscapes, rest[0]); i >= 0 {
			return shortEscaped[i : i+1], 1
		}
	}
	return "", 0
}

func hexAt(text []byte, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	for _, char := range text[:digits] {
		if !isDigit(char) && char|' '-'a' >= 6 {
			return 0, false
		}
	}
	number, err := strconv.ParseUint(string(text[:digits]), 16, 16)
	return rune(number), err == nil
}

// forms lists the ways to write one character, as far as the first headSize bytes tell them apart.
func forms(char string) []string {
	r, _ := utf8.DecodeRuneInString(char)
	unit := utf16.AppendRune(nil, r)[0]
	percent := "%" + strings.ReplaceAll(fmt.Sprintf("% X", char), " ", "%")
	all := []string{char, percent, strings.ToLower(percent), strings.ReplaceAll(percent, "%", "%25")}
	escapes := []string{fmt.Sprintf("u%04x", unit), fmt.Sprintf("u%04X", unit)}
	switch i := strings.Index(shortEscaped, char); {
	case i >= 0:
		escapes = append(escapes, shortEscapes[i:i+1])
	case r == ' ':
		all, escapes = append(all, "+"), append(escapes, "u002b", "u002B")
	case r == '\\':
		escapes = append(escapes, "")
	case r > 0xFFFF:
		escapes = []string{escapes[0] + `\u`, escapes[0] + `\\`, escapes[1] + `\u`, escapes[1] + `\\`}
	}
	if r == '"' || r == '\'' || r == '/' {
		escapes = append(escapes, char)
	}
	if named, is := map[rune]string{'&': "amp;", '<': "lt;", '>': "gt;", '"': "quot;", '\'': "apos;"}[r]; is {
		for _, entity := range []string{named, fmt.Sprintf("#%d;", r), fmt.Sprintf("#%03d;", r), fmt.Sprintf("#x%x;", r), fmt.Sprintf("#x%X;", r)} {
			all, escapes = append(all, "&"+entity), append(escapes, "u0026"+entity)
		}
	}
	for _, escape := range escapes {
		for slashes := 1; slashes <= headSize; slashes++ {
			all = append(all, strings.Repeat(`\`, slashes)+escape)
		}
	}
	return all
}
