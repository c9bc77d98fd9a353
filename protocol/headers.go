package protocol

import (
	"encoding/base64"
	"net/http"
	"strings"
)

// HTTP headers of the protocol, in the form under which http.Header keeps them.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderRevision    = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderLastEvent   = "Last-Event-Id"
)

const wrapOpen, wrapClose = "=?base64?", "?="

// EncodeHeaderValue wraps text in base64 if a header could not carry it unchanged.
func EncodeHeaderValue(text string) string {
	plain := !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		strings.TrimSpace(text) == text &&
		(!strings.HasPrefix(text, wrapOpen) || !strings.HasSuffix(text, wrapClose))
	if plain {
		return text
	}
	return wrapOpen + base64.StdEncoding.EncodeToString([]byte(text)) + wrapClose
}

// DecodeHeaderValue undoes EncodeHeaderValue. It reports false for a wrapping that is not base64.
func DecodeHeaderValue(value string) (string, bool) {
	inner, opens := strings.CutPrefix(value, wrapOpen)
	inner, closes := strings.CutSuffix(inner, wrapClose)
	if !opens || !closes {
		return value, true
	}
	text, err := base64.StdEncoding.DecodeString(inner)
	return string(text), err == nil
}

// HeaderSubject returns the member of a request's params that Mcp-Name repeats, if any.
func HeaderSubject(method string, params JSON) JSON {
	switch method {
	case CallTool, GetPrompt, ReadResource, GetTask, UpdateTask, CancelTask:
		return Subject(method, params)
	}
	return nil
}

// SetMessageHeaders sets the headers that a message's revision calls for, other
// than Mcp-Param-*, and returns that revision: the one in the message's _meta,
// else the one in force.
func SetMessageHeaders(header http.Header, message Message, inForce Revision) Revision {
	method := message.Method.Text()
	if method == Initialize {
		return ""
	}
	revision, stated := inForce, message.Params.Get("_meta", MetaRevision)
	if stated.IsString() {
		revision = Revision(stated.Text())
	}
	if stated.IsString() || revision >= Rev20250618 {
		header[HeaderRevision] = []string{EncodeHeaderValue(string(revision))}
	}
	if method != "" && (stated.IsString() || revision.Modern()) {
		header[HeaderMethod] = []string{EncodeHeaderValue(method)}
		if subject := HeaderSubject(method, message.Params); subject.IsString() {
			header[HeaderName] = []string{EncodeHeaderValue(subject.Text())}
		}
	}
	return revision
}
