// Package importer opens the files of other tools as recordings: mcpsnoop sessions, the MCP
// Inspector's exports, hosts' logs, HAR files, curl's output and plain JSON-RPC lines.
package importer

import (
	"bytes"
	"errors"
	"slices"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// Open opens a recording, or a file in any format that can be imported.
func Open(path string) (*recordings.Log, error) { return recordings.OpenAny(path, detect) }

func detect(start []byte, records []protocol.JSON) (recordings.Format, error) {
	anyLine := func(is func(line []byte) bool) bool {
		return slices.ContainsFunc(records, func(record protocol.JSON) bool { return !record.IsObject() && is(plainLine(record)) })
	}
	switch {
	case isHAR(start):
		return &harFile{}, nil
	case anyLine(isClaudeLog):
		return newClaudeLog(start), nil
	case anyLine(isVSCodeLog):
		return newEditorLog(start, true), nil
	case anyLine(isCurlOutput) && !slices.ContainsFunc(records, isClientRequest):
		return newCurlOutput(), nil
	}
	for _, record := range records {
		switch {
		case record.Get("session_id") != nil && record.Get("direction") != nil:
			return &snoop{sessions: map[string]*snoopSession{}}, nil
		case record.Get("direction") != nil && record.Get("timestamp") != nil && record.Get("message").IsObject():
			return &inspectorExport{senders: senders{}}, nil
		case protocol.ParseValid(record).Type != protocol.NotRPC:
			return rpcLines{senders{}}, nil
		}
	}
	switch {
	case string(bytes.Join(bytes.Fields(start), nil)) == "[]":
		return nil, errors.New("is an empty list: it holds no messages")
	case bytes.HasPrefix(start, []byte("\x1f\x8b")) || bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("is compressed: unpack it first")
	case bytes.IndexByte(start, 0) >= 0:
		return nil, errors.New("is not a recording: it is binary, or UTF-16 without a byte order mark")
	case protocol.JSON(start).Get("mcpServers") != nil:
		return nil, errors.New("is a server configuration, not a recording: pass it with --config")
	case anyLine(claudeLine().Match):
		return newClaudeLog(start), nil
	case anyLine(isEditorLog):
		return newEditorLog(start, false), nil
	case isOtherInspectorExport(start):
		return nil, errors.New("looks like the Inspector's export of its Network, Logs or Console tab: export the Protocol tab, which has the messages")
	}
	return nil, errNoMessages(" in a form that is known: it is not a recording, an mcpsnoop session, an Inspector export, " +
		"a log of Claude Desktop or VS Code, a HAR, curl's output or JSON-RPC lines")
}

// isClientRequest is true of no line that curl prints.
func isClientRequest(record protocol.JSON) bool {
	message := protocol.ParseValid(record)
	return record.IsObject() && message.Type == protocol.Request && senders{}.caller(message) == protocol.Client
}
