package protocol

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxIndentDepth is how many levels Indent lays out. Without a bound, the margins would grow as the square of the depth.
const maxIndentDepth = 32

var margins = "\n" + strings.Repeat("  ", maxIndentDepth)

// Compact returns the value on one line, with strings and numbers spelled as they were.
// Text that is not JSON is returned unchanged.
func (j JSON) Compact() JSON {
	out, _ := j.compact()
	return out
}

func (j JSON) compact() (out JSON, valid bool) {
	out, err := jsontext.AppendFormat(nil, []byte(j), tolerant, jsontext.PreserveRawStrings(true))
	if err != nil {
		return j, false
	}
	return bytes.TrimSpace(out), true
}

// Indent is Compact with each member and item on a line of its own. An object or
// array that is nested more than 32 deep stays on one line.
func (j JSON) Indent() JSON {
	source, valid := j.compact()
	if !valid {
		return slices.Clip(j)
	}
	size := 0
	layOut(source, func(text []byte, space string) { size += len(text) + len(space) })
	out := make(JSON, 0, size+1) // with room for the line feed that many callers add
	layOut(source, func(text []byte, space string) { out = append(append(out, text...), space...) })
	return out
}

// layOut cuts compact JSON into pieces, each with the white space that follows it.
func layOut(source []byte, piece func(text []byte, space string)) {
	start, depth := 0, 0
	cut := func(end int, space string) {
		piece(source[start:end], space)
		start = end
	}
	for at := 0; at < len(source); at++ {
		switch source[at] {
		case '"':
			at = StringEnd(source, at) - 1
		case ':':
			cut(at+1, " ")
		case ',':
			cut(at+1, margins[:1+2*depth])
		case '{', '[':
			if next := source[at+1]; depth == maxIndentDepth || next == '}' || next == ']' {
				at = skipContainer(source, at) - 1
				continue
			}
			depth++
			cut(at+1, margins[:1+2*depth])
		case '}', ']':
			depth--
			cut(at, margins[:1+2*depth])
		}
	}
	cut(len(source), "")
}
