// Package importer opens the files of other tools as recordings: mcpsnoop
// sessions, the MCP Inspector's exports and plain JSON-RPC lines.
package importer

import (
	"bytes"
	"errors"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// Open opens a recording, or a file in any format that can be imported.
func Open(path string) (*recordings.Log, error) { return recordings.OpenAny(path, detect) }

func detect(start []byte, records []protocol.JSON) (recordings.Format, error) {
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
	case isOtherInspectorExport(start):
		return nil, errors.New("looks like the Inspector's export of its Network, Logs or Console tab: export the Protocol tab, which has the messages")
	}
	return nil, errors.New("is not a recording, an mcpsnoop session, an Inspector export or JSON-RPC lines")
}
