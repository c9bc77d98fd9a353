package demo

import (
	"encoding/base64"
	"fmt"

	"mcploupe/protocol"
)

// fill puts JSON values in place of each %s in a JSON text.
func fill(text string, values ...protocol.JSON) protocol.JSON {
	operands := make([]any, len(values))
	for i, value := range values {
		operands[i] = value
	}
	return protocol.JSON(fmt.Appendf(nil, text, operands...)).Compact()
}

func quote(text string) protocol.JSON { return protocol.String(text) }

func number(n int) protocol.JSON { return protocol.Int(int64(n)) }

func encoded(data []byte) protocol.JSON { return quote(base64.StdEncoding.EncodeToString(data)) }

// integer reads a whole number, or gives the fallback for anything else.
func integer(value protocol.JSON, fallback int) int {
	if n, ok := value.Int(); ok {
		return int(n)
	}
	return fallback
}

// withMeta sets one member of an object's _meta.
func withMeta(object protocol.JSON, key string, value protocol.JSON) protocol.JSON {
	return object.With("_meta", object.Get("_meta").With(key, value))
}

func textBlock(text string) protocol.JSON { return fill(`{"type":"text","text":%s}`, quote(text)) }

func blocks(content ...protocol.JSON) protocol.JSON {
	return fill(`{"content":%s}`, protocol.Array(content...))
}

// say is a tool result of one text block.
func say(format string, operands ...any) (protocol.JSON, error) {
	return blocks(textBlock(fmt.Sprintf(format, operands...))), nil
}

// structured is a tool result that holds a value, repeated as text, and any further blocks.
func structured(value protocol.JSON, more ...protocol.JSON) protocol.JSON {
	return blocks(append([]protocol.JSON{textBlock(string(value))}, more...)...).With("structuredContent", value)
}

// toolFailure is an error that a tool reports in its result, with isError.
type toolFailure string

func (f toolFailure) Error() string { return string(f) }

func invalidParams(format string, operands ...any) error {
	return &protocol.Error{Code: protocol.CodeInvalidParams, Message: fmt.Sprintf(format, operands...)}
}
