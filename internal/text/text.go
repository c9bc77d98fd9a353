// Package text makes text fit for people: safe for a terminal, shortened, counted, or quoted for a shell.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Clip cuts text to at most so many bytes, between characters, and ends it with "..." if it did.
func Clip[T ~string | ~[]byte](text T, most int) string {
	if len(text) <= most {
		return string(text)
	}
	end := most
	for end > max(most-utf8.UTFMax+1, 0) && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "..."
}

// Count formats a number of things whose plural ends in s, as in "1 task" or "3 tasks".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}

// Size formats a count of bytes, as in "212 B" or "1.4 MB".
func Size(bytes int64) string {
	switch n := float64(bytes); {
	case bytes < 1000:
		return strconv.FormatInt(bytes, 10) + " B"
	case n < 999_950:
		return fmt.Sprintf("%.1f kB", n/1e3)
	case n < 999_950_000:
		return fmt.Sprintf("%.1f MB", n/1e6)
	default:
		return fmt.Sprintf("%.1f GB", n/1e9)
	}
}

// Pattern is one or more pieces of text, with a wildcard between each and the next.
type Pattern []string

// Wildcard reads a pattern in which * stands for anything.
func Wildcard(pattern string) Pattern { return strings.Split(pattern, "*") }

// Matches reports whether the whole of a text fits the pattern.
func (p Pattern) Matches(text string) bool {
	rest, ok := strings.CutPrefix(text, p[0])
	if len(p) == 1 {
		return ok && rest == ""
	}
	for _, piece := range p[1 : len(p)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, p[len(p)-1])
}
