package breakpoints

import (
	"strings"

	"mcploupe/protocol"
)

// Answerable reports whether the message is a request, or a reply that another can replace.
func (m Message) Answerable() bool { return m.Type == protocol.Request || m.Type == protocol.Response }

// Answer returns the decision that gives a call this result or, if failed, this error. Either may be malformed.
func (m Message) Answer(value protocol.JSON, failed bool) Decision {
	member := "result"
	if failed {
		member = "error"
	}
	decision := Decision{How: protocol.Replied, Data: protocol.Object(
		protocol.M("jsonrpc", protocol.String("2.0")), protocol.M("id", m.ID.JSON()), protocol.M(member, value))}
	if m.Type == protocol.Response {
		decision.How = protocol.Edited
	}
	return decision
}

// SampleResult returns a result to start an answer from: a reply's own, or else one that suits the request.
func (m Message) SampleResult() protocol.JSON {
	message := protocol.Parse(m.Data)
	if message.Result.Exists() {
		return message.Result
	}
	sample := protocol.Object()
	switch m.Method {
	case protocol.CallTool:
		sample = protocol.JSON(`{"content":[{"type":"text","text":"answered at a breakpoint"}]}`)
	case protocol.ReadResource:
		sample = protocol.JSON(`{"contents":[]}`)
	case protocol.GetPrompt:
		sample = protocol.JSON(`{"messages":[]}`)
	case protocol.Elicit:
		sample = protocol.JSON(`{"action":"decline"}`)
	case protocol.ListRoots:
		sample = protocol.JSON(`{"roots":[]}`)
	}
	if message.Params.Get("_meta", protocol.MetaRevision).Exists() {
		return sample.With("resultType", protocol.String("complete"))
	}
	return sample
}

// SampleError returns an error to start an answer from.
func SampleError() protocol.JSON {
	return (&protocol.Error{Code: protocol.CodeInternal, Message: "refused at a breakpoint"}).JSON()
}

// OneLine turns edited text into a message's bytes, since a line break would end it on stdio.
// If the text is not JSON, it is kept as typed, less the breaks and indents, and the error says what is wrong.
func OneLine(text string) (protocol.JSON, error) {
	value, err := protocol.Check([]byte(text))
	if err == nil {
		return value.Compact(), nil
	}
	var joined protocol.JSON
	for line := range strings.Lines(text) {
		joined = append(joined, strings.TrimSpace(line)...)
	}
	return joined, err
}
