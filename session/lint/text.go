package lint

import (
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// Masked reports whether a part of the data has been replaced, so that its form proves nothing.
func Masked[T ~string | ~[]byte](data T) bool {
	return secrets.Masked(data)
}

// brief shortens a peer's text for a detail. It cuts between words, since half of a secret could no longer be masked.
func brief(text string) string {
	const longest = 80
	if len(text) <= longest {
		return text
	}
	return text[:strings.LastIndexAny(text[:longest], ` ",{[`)+1] + "..."
}

// Quote shortens and quotes a peer's text for a detail.
func Quote(text string) string { return strconv.Quote(brief(text)) }

// Describe shows a short value as it is, and names the type of any other.
func Describe(value protocol.JSON) string {
	const longest = 40
	switch {
	case value == nil:
		return "missing"
	case value.IsObject():
		return "an object"
	case value.IsArray():
		return "an array"
	case len(value) <= longest:
		return string(value)
	case value.IsString():
		return "a long string"
	}
	return "a long number"
}

// either joins alternatives, as in "a, b or c".
func either(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func isEmpty(container protocol.JSON) bool {
	for range container.RawMembers() {
		return false
	}
	for range container.Items() {
		return false
	}
	return true
}

func isAlphanumeric(r rune) bool { return isLetter(r) || r >= '0' && r <= '9' }

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

// madeOf reports whether text has only letters, digits and those marks.
func madeOf(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(marks, r) })
}
