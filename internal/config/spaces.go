package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text that is copied from a web page often has spaces that no parser takes for one, and that nobody can see.

func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && unicode.Is(unicode.Zs, r) || isZeroWidth(r)
}

func isZeroWidth(r rune) bool { return r == '\u200b' || r == '\ufeff' }

// oddSpace returns the index and name of the first such space, or -1.
func oddSpace(text string) (at int, name string) {
	at = strings.IndexFunc(text, isOddSpace)
	if at < 0 {
		return at, ""
	}
	r, _ := utf8.DecodeRuneInString(text[at:])
	switch {
	case r == '\u00a0' || r == '\u2007' || r == '\u202f':
		name = "a no-break space"
	case isZeroWidth(r):
		name = "a zero-width space"
	default:
		name = "a typographic space"
	}
	return at, fmt.Sprintf("%s (%U)", name, r)
}

func oddSpaceError(name string) error {
	return fmt.Errorf("this line has %s, where only a plain space may stand: type it again", name)
}

// blameOddSpace names such a space as the cause of a parser's error, if plain spaces on its line get the parser past it.
// YAML notices on a later line, so the nearest one up to the error is tried.
func blameOddSpace(err error, text []byte, parse parser) error {
	problem, ok := errors.AsType[*Problem](err)
	if !ok {
		return err
	}
	lines := strings.SplitAfter(string(text), "\n")
	for i, line := range slices.Backward(lines[:min(problem.Line, len(lines))]) {
		at, name := oddSpace(line)
		if at < 0 {
			continue
		}
		lines[i] = strings.Map(plainSpace, line)
		_, again := parse(problem.File, []byte(strings.Join(lines, "")))
		if still, ok := errors.AsType[*Problem](again); ok && still.Line <= problem.Line {
			return err
		}
		return &Problem{File: problem.File, Line: i + 1, Column: utf8.RuneCountInString(line[:at]) + 1, Err: oddSpaceError(name)}
	}
	return err
}

func plainSpace(r rune) rune {
	if isOddSpace(r) {
		return ' '
	}
	return r
}
