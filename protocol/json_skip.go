package protocol

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

func skipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' {
		at++
	}
	return at
}

func skipSeparators(data []byte, at int) int {
	for at < len(data) && (data[at] <= ' ' || data[at] == ',' || data[at] == ':') {
		at++
	}
	return at
}

// hasEscape is a loop for the short strings that most names are, on which that beats a call.
func hasEscape(text []byte) bool {
	if len(text) > 24 {
		return bytes.IndexByte(text, '\\') >= 0
	}
	return slices.Contains(text, '\\')
}

// nextValue returns the value that follows any separators at data[at:], and the
// offset after it. It returns nil at the end of the enclosing object or array.
func nextValue(data []byte, at int) (JSON, int) {
	at = skipSeparators(data, at)
	if at == len(data) {
		return nil, at
	}
	end := at
	switch data[at] {
	case '}', ']':
		return nil, at
	case '"':
		end = StringEnd(data, at)
	case '{', '[':
		end = skipContainer(data, at)
	default:
		for end < len(data) && data[end] > ' ' && data[end] != ',' && data[end] != '}' && data[end] != ']' {
			end++
		}
	}
	return data[at:end:end], end
}

// StringEnd returns the offset after the JSON string that opens at data[at], or the end of data.
func StringEnd(data []byte, at int) int {
	// Most strings are short, and a loop beats a call to IndexByte on those.
	at++
	for short := min(at+16, len(data)); at < short; at++ {
		switch data[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	for at < len(data) {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			break
		}
		at += quote
		before := at - 1
		for data[before] == '\\' { // at worst, the opening quote ends this
			before--
		}
		if (at-before)%2 == 1 {
			return at + 1
		}
		at = skipEscapedQuotes(data, at+1)
	}
	return len(data)
}

// skipEscapedQuotes goes on from just after a quote for a stretch of a string, and stops at any quote
// that may end it. JSON held in a string is thick with quotes, and this passes eight bytes of it at a time.
func skipEscapedQuotes(data []byte, at int) int {
	const wordSize, stretch = 8, 512
	var earlier uint64
	for rest := data[at:min(at+stretch, len(data))]; len(rest) >= wordSize; rest, at = rest[wordSize:], at+wordSize {
		word := binary.LittleEndian.Uint64(rest)
		slashes := marks(word, '\\')
		afterOne, afterTwo := slashes<<8|earlier>>56, slashes<<16|earlier>>48
		if ends := marks(word, '"') &^ (afterOne &^ afterTwo); ends != 0 {
			return at + bits.TrailingZeros64(ends)/8
		}
		earlier = slashes
	}
	return at
}

// marks sets the top bit for each byte of a word that is char.
func marks(word uint64, char byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	differs := word ^ ones*uint64(char)
	return ^((differs&low + low) | differs | low)
}

func skipContainer(data []byte, at int) int {
	for depth := 0; at < len(data); {
		switch data[at] {
		case '"':
			at = StringEnd(data, at)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
		at++
	}
	return len(data)
}
