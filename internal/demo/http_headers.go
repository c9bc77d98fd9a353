package demo

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"mcploupe/protocol"
)

// checkHeaders holds a request of 2026-07-28 to the headers that must repeat its body.
func checkHeaders(header http.Header, message protocol.Message) *protocol.Error {
	method, meta := message.Method.Text(), message.Params.Get("_meta")
	if !meta.Get(protocol.MetaRevision).IsString() || !meta.Get(protocol.MetaCapabilities).IsObject() {
		return &protocol.Error{
			Code:    protocol.CodeInvalidParams,
			Message: fmt.Sprintf("_meta needs %s and %s", protocol.MetaRevision, protocol.MetaCapabilities),
		}
	}
	due := []protocol.Member{
		protocol.M(protocol.HeaderRevision, meta.Get(protocol.MetaRevision)),
		protocol.M("Mcp-Method", message.Method),
	}
	subject := protocol.Subject(method, message.Params)
	if subject != nil {
		due = append(due, protocol.M("Mcp-Name", subject))
	}
	for _, t := range tools() {
		if method != protocol.CallTool || !subject.Is(t.name) {
			continue
		}
		for name, property := range t.inputSchema().Get("properties").Members() {
			if mark := property.Get("x-mcp-header"); mark != nil {
				due = append(due, protocol.M("Mcp-Param-"+mark.Text(), message.Params.Get("arguments", name)))
			}
		}
	}
	for _, want := range due {
		sent := header.Values(want.Name)
		if want.Value.Exists() && (len(sent) != 1 || unwrap(sent[0]) != want.Value.Display()) || !want.Value.Exists() && len(sent) > 0 {
			return &protocol.Error{Code: protocol.CodeHeaderMismatch, Message: "The " + want.Name + " header is missing or differs from the body"}
		}
	}
	return nil
}

// unwrap decodes a header value of the form =?base64?...?=.
func unwrap(value string) string {
	inner, opened := strings.CutPrefix(value, "=?base64?")
	inner, closed := strings.CutSuffix(inner, "?=")
	if text, err := base64.StdEncoding.DecodeString(inner); opened && closed && err == nil {
		return string(text)
	}
	return value
}
