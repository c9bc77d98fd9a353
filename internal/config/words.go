package config

import (
	"errors"
	"os"
	"strings"
	"unicode"
)

// SplitCommand splits a typed command line into words at spaces outside quotes.
// A backslash escapes the next character, except inside single quotes and on
// Windows, where it separates paths. Nothing is expanded.
func SplitCommand(line string) ([]string, error) {
	var (
		words           []string
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	for _, r := range line + " " {
		switch {
		case escaped:
			if quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'' && os.PathSeparator != '\\':
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}
	if inWord {
		return nil, errors.New("the command ends inside a quote or after a backslash")
	}
	return words, nil
}
