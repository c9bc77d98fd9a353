package report

import (
	"fmt"
	"strings"
	"unicode"

	"mcploupe/internal/text"
)

// Nothing from a session reaches the Markdown but through these, so that it stays text.

// visible spells out the characters that a terminal or a browser would obey, other than those to keep.
func visible(content, keep string) string {
	var out strings.Builder
	for _, char := range content {
		if (unicode.IsControl(char) || unicode.In(char, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) && !strings.ContainsRune(keep, char) {
			fmt.Fprintf(&out, `\u%04x`, char)
		} else {
			out.WriteRune(char)
		}
	}
	return out.String()
}

// ticks returns a run of at least so many backticks that is longer than any in content.
func ticks(content string, least int) string {
	run := 0
	for _, char := range []byte(content) {
		run++
		if char != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// code returns text as a code span, in which HTML, links and mentions mean nothing.
func code(content string, most int) string {
	const longestRun = "````````" // GitHub gives up on a span with very many.
	content = text.Clip(visible(strings.ReplaceAll(text.Clip(content, most), "\n", " "), ""), most)
	content = strings.ReplaceAll(content, longestRun, longestRun+" ")
	quote := ticks(content, 1)
	if len(quote) > 1 || content == "" {
		content = " " + content + " "
	}
	return quote + content + quote
}

// fenced returns text as a code block that nothing in it can close.
func fenced(language, content string, most int) string {
	const longestFence = 64 // GitHub counts a fence's length only up to 255.
	shown := text.Clip(visible(text.Clip(content, most), "\n\t"), most)
	if run := strings.Repeat("`", longestFence); strings.Contains(shown, run) {
		shown = strings.ReplaceAll(shown, run, run+" ")
	}
	fence := ticks(shown, 3)
	return fence + language + "\n" + shown + "\n" + fence + "\n"
}

// mermaidText returns text as the label of a message, with Mermaid's entity codes for all that it could read as syntax.
func mermaidText(content string, most int) string {
	var out strings.Builder
	for _, char := range visible(text.Clip(content, most), "") {
		if unicode.IsLetter(char) || unicode.IsDigit(char) || strings.ContainsRune(" /_.-", char) {
			out.WriteRune(char)
		} else {
			fmt.Fprintf(&out, "#%d;", char)
		}
	}
	if out.Len() == 0 {
		return "message"
	}
	return out.String()
}
