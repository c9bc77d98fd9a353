package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/shell"
	shellsyntax "mvdan.cc/sh/v3/syntax"
)

// SplitCommand splits a typed command line into words as a shell would, but expands nothing. It refuses
// what only a shell could run, such as a pipe. On Windows a backslash separates paths, and escapes nothing.
func SplitCommand(line string) ([]string, error) {
	const backslashStandIn, lastWord = "\uf05c", "\uf000"
	if os.PathSeparator == '\\' {
		line = strings.ReplaceAll(line, `\`, backslashStandIn)
	}
	// The splitter drops a comment silently. It then drops lastWord too, which shows that it did.
	words, err := shell.Split(line + " " + lastWord)
	if problem, ok := errors.AsType[shellsyntax.ParseError](err); ok && problem.Incomplete {
		return nil, errors.New("the command ends inside a quote or a bracket")
	} else if err != nil {
		return nil, fmt.Errorf("no shell runs this command, so put quotes around any of | & ; < > ( ) in it (%w)", err)
	}
	if len(words) == 0 || words[len(words)-1] != lastWord {
		return nil, errors.New("the command ends in a backslash, or has a word that starts with #: put quotes around it")
	}
	words = words[:len(words)-1]
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, backslashStandIn, `\`)
	}
	return words, nil
}
