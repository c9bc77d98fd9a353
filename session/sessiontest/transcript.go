// Package sessiontest builds sessions from wire transcripts, for tests.
package sessiontest

import (
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
)

// New returns a live, unrecorded session that is closed when the test ends. linter may be nil.
func New(t testing.TB, linter session.Linter) *session.Session {
	t.Helper()
	live := session.New(recordings.Create(recordings.Options{Off: true}), linter)
	t.Cleanup(func() {
		if err := live.Close(); err != nil {
			t.Error(err)
		}
		checkNoFault(t, live)
	})
	return live
}

// checkNoFault fails the test if the fold, a rule or an observer has panicked, which a session survives.
func checkNoFault(t testing.TB, folded *session.Session) {
	t.Helper()
	folded.Read(func(state *session.State) {
		for _, group := range state.Findings {
			if group.Rule == session.InternalFault {
				t.Errorf("a panic on frame %d: %s", group.Findings[0].Seq, group.Findings[0].Detail)
			}
		}
	})
}

// Play appends a transcript's frames to connection 1, and waits until they are folded. Each line is one of
//
//	> what the client sends
//	< what the server sends
//	! a line of stderr
//	* {"type":"exit"}, or any other event, from the client
//
// A message that starts with `{"` and lacks "jsonrpc" is given it.
func Play(t testing.TB, live *session.Session, transcript string) {
	t.Helper()
	for line := range strings.Lines(transcript) {
		mark, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		frame := protocol.Frame{Conn: 1, From: protocol.Server}
		switch mark {
		case "":
			continue
		case ">":
			frame.From = protocol.Client
		case "<":
		case "!":
			frame.Channel = protocol.Stderr
		case "*":
			frame.From, frame.Channel = protocol.Client, protocol.Meta
		default:
			t.Fatalf("transcript line %q has no known mark", line)
		}
		if frame.Channel == protocol.Wire && strings.HasPrefix(text, `{"`) && !strings.Contains(text, `"jsonrpc"`) {
			text = `{"jsonrpc":"2.0",` + text[1:]
		}
		frame.Data = []byte(text)
		live.Append(frame)
	}
	live.Sync()
}

// Openings of a session, after which ids from 2 are free.
const (
	Legacy = `
> {"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"roots":{},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}},"clientInfo":{"name":"host","version":"1"}}}
< {"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true},"prompts":{},"logging":{},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}},"serverInfo":{"name":"orders","version":"1"}}}
> {"method":"notifications/initialized"}
`
	Modern = `
> {"id":1,"method":"server/discover","params":{` + ModernMeta + `}}
< {"id":1,"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true},"prompts":{},"extensions":{"io.modelcontextprotocol/tasks":{}}},"ttlMs":0,"cacheScope":"public","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"orders","version":"1"}}}}
`
	// ModernMeta is the member that the params of every modern request have.
	ModernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"host","version":"1"},"io.modelcontextprotocol/clientCapabilities":{"roots":{},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},"extensions":{"io.modelcontextprotocol/tasks":{}}}}`
)
