package carry

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// longestValue is the size of the longest word that can be a value. A longer one is content, such as an image.
const longestValue = 8 << 10

// span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

// words yields what stands between spaces, quotes and brackets, less a sentence's punctuation.
// A placeholder is part of its word, and a time is one word even if it has spaces.
func words(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		unbroken := unbrokenSpans(text)
		for at := 0; at < len(text); at++ {
			word := span{at, at}
			for word.end < len(text) {
				for len(unbroken) > 0 && unbroken[0].start < word.end {
					unbroken = unbroken[1:]
				}
				if len(unbroken) > 0 && unbroken[0].start == word.end {
					word.end = unbroken[0].end
				} else if r, size := utf8.DecodeRuneInString(text[word.end:]); !endsWord(r) {
					word.end += size
				} else {
					break
				}
			}
			_, size := utf8.DecodeRuneInString(text[word.end:])
			at = word.end + max(size, 1) - 1
			word.start = word.end - len(strings.TrimLeft(word.in(text), "#:"))
			word.end = word.start + len(strings.TrimRight(word.in(text), ".:!?"))
			if word.start < word.end && !yield(word) {
				return
			}
		}
	}
}

// endsWord reports whether a character is part of no word. Scripts that put no spaces around an id count as such.
func endsWord(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || strings.ContainsRune("\"'`<>(){}[],;|*", r)
	}
	return unicode.In(r, unicode.P, unicode.Z, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// unbrokenSpans returns a text's placeholders and times, in order.
func unbrokenSpans(text string) (spans []span) {
	done := 0
	if secrets.Masked(text) {
		for place := range secrets.Places([]byte(text)) {
			spans = append(appendTimes(spans, text[:place.Start], done), span{place.Start, place.End})
			done = place.End
		}
	}
	return appendTimes(spans, text, done)
}

// parts returns a word's runs of letters, digits, "_" and "-", such as the segments of a URI.
// It returns none for a word that is one such run, a number, a time or masked.
func parts(text string, word span) (all []span) {
	whole := word.in(text)
	if !strings.ContainsFunc(whole, func(r rune) bool { return !isPartRune(r) }) || isNumber(whole) || secrets.Masked(whole) {
		return nil
	}
	// In name=value, a number or padded base64 is one value.
	if name, rest, _ := strings.Cut(whole, "="); only(name, isPartRune) && (isNumber(rest) || isPadded(rest)) {
		return []span{{word.start, word.start + len(name)}, {word.end - len(rest), word.end}}
	}
	times := appendTimes(nil, text[:word.end], word.start)
	for at := word.start; at < word.end; at++ {
		part := span{at, at}
		if len(times) > 0 && times[0].start == at {
			part, times = times[0], times[1:]
		} else {
			for part.end < word.end && isPartRune(rune(text[part.end])) && (len(times) == 0 || part.end < times[0].start) {
				part.end++
			}
		}
		if part.start < part.end && part != word {
			all, at = append(all, part), part.end-1
		} else if part == word {
			return nil
		}
	}
	return all
}

func isPadded(text string) bool {
	body := strings.TrimRight(text, "=")
	return body != text && only(body, func(r rune) bool { return isPartRune(r) || r == '+' || r == '/' })
}

func isPartRune(r rune) bool { return isDigit(r) || isLetter(r) || r == '_' || r == '-' }
func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isLetter(r rune) bool   { return 'a' <= r && r <= 'z' || isCapital(r) }
func isCapital(r rune) bool  { return 'A' <= r && r <= 'Z' }

func only(text string, is func(rune) bool) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !is(r) })
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || isDigit(rune(text[0]))) && protocol.Valid([]byte(text))
}

// value is a word of a text, or a part of one, with what the text calls it.
type value struct {
	span
	// name is that of the member which holds the text, or else the word before.
	name string
	// alone means that it is the whole text, or a segment or a query's value of a URI that is.
	alone bool
	// part means that the word which holds it came before it.
	part bool
}

// values yields each word of a member's text, and after it its parts.
func values(text, member string) iter.Seq[value] {
	return func(yield func(value) bool) {
		name := member
		for word := range words(text) {
			if word.end-word.start > longestValue {
				continue
			}
			alone := word == span{0, len(text)}
			if !yield(value{span: word, name: name, alone: alone}) {
				return
			}
			partName := name
			for _, part := range parts(text, word) {
				if !yield(partValue(text, part, partName, alone)) {
					return
				}
				partName = part.in(text)
			}
			switch said := word.in(text); said {
			case "is", "was", "as", "=", "-":
			default:
				name = said
			}
		}
	}
}

func partValue(text string, part span, name string, wordAlone bool) value {
	v := value{span: part, name: name, part: true}
	if part.start > 0 && text[part.start-1] == '/' {
		// In orders/7, the 7 is an order's id.
		v.name, v.alone = name+" id", wordAlone
	} else if part.start > 0 && text[part.start-1] == '=' {
		v.alone = wordAlone
	}
	return v
}
