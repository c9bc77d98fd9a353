package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// tolerant accepts what every common JSON parser accepts.
var tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// MaxDepth is the deepest nesting that is read as JSON.
const MaxDepth = 10_000

// TooDeep reports whether data is JSON up to a point where it nests deeper than MaxDepth.
func TooDeep(data []byte) bool {
	if len(data) <= MaxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), tolerant)
	for decoder.StackDepth() < MaxDepth || decoder.PeekKind() != ArrayKind && decoder.PeekKind() != ObjectKind {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() == 0 {
			return false
		}
	}
	return true
}

// SyntaxError says where text stops being JSON.
type SyntaxError struct {
	Offset       int // in bytes, from 0
	Line, Column int // from 1; the column counts characters
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// Check returns the one JSON value in data, without the white space around it,
// or a *SyntaxError. It allows duplicate names and invalid UTF-8 in strings, and
// refuses nesting deeper than MaxDepth.
func Check(data []byte) (JSON, error) {
	if Valid(data) {
		return bytes.TrimSpace(data), nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), tolerant)
	err := decoder.SkipValue()
	offset, reason := skipSpace(data, int(decoder.InputOffset())), "unexpected text after the value"
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, reason = int(syntax.ByteOffset), syntax.Err.Error()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		offset, reason = len(data), "the JSON ends too early"
	}
	before := data[:min(offset, len(data))]
	return nil, &SyntaxError{
		Offset: offset,
		Line:   bytes.Count(before, []byte{'\n'}) + 1,
		Column: utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
		Reason: reason,
	}
}

// Valid reports whether Check would succeed.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid(tolerant) }
