package replay

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/sessiontest"
)

// indentedMock serves a transcript whose messages were spread over several lines, as HTTP allows.
func indentedMock(t *testing.T, transcript string) *Mock {
	t.Helper()
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, transcript)
	lines := recordings.HeaderLine("", "", time.Now())
	err := live.Log.Scan(t.Context(), 1, live.Log.Len(), func(frame protocol.Frame) bool {
		frame.Data = protocol.JSON(frame.Data).Indent()
		lines = recordings.AppendLine(lines, frame)
		return true
	})
	path := filepath.Join(t.TempDir(), "recorded.jsonl")
	if err != nil || os.WriteFile(path, lines, 0o600) != nil {
		t.Fatal("cannot write the recording", err)
	}
	log, err := recordings.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := session.Open(log, nil)
	t.Cleanup(func() { _ = recorded.Close() })
	mock, err := NewMock(t.Context(), recorded, MockOptions{Stderr: func(string) {}, Warn: func(line string) { t.Error(line) }})
	if err != nil {
		t.Fatal(err)
	}
	return mock
}

func TestAnIndentedRecordingIsServedAMessageALine(t *testing.T) {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`
	var out bytes.Buffer
	if err := indentedMock(t, sessiontest.Modern).ServeStdio(t.Context(), strings.NewReader(initialize+"\n"), &out); err != nil {
		t.Fatal(err)
	}
	line, rest, _ := strings.Cut(out.String(), "\n")
	if name := protocol.Parse([]byte(line)).Result.Get("serverInfo", "name"); !name.Is("orders") || rest != "" {
		t.Errorf("got %q", out.String())
	}
}

func TestATaskWithNullMembersIsBridgedToItsResult(t *testing.T) {
	const poll = `"method":"tasks/get","params":{"taskId":"a",` + sessiontest.ModernMeta + `}}`
	server := httptest.NewServer(indentedMock(t, sessiontest.Modern+`
		> {"id":2,"method":"tools/call","params":{"name":"add",`+sessiontest.ModernMeta+`}}
		< {"id":2,"result":{"resultType":"task","taskId":"a","status":"working","result":null,"error":null}}
		> {"id":3,`+poll+`
		< {"id":3,"result":{"resultType":"complete","taskId":"a","status":"completed","result":{"content":[]},"error":null}}
	`).Handler())
	defer server.Close()
	c := client.New(sessiontest.New(t, nil), client.Options{Dialer: transport.HTTP{URL: server.URL}, Revision: protocol.LatestLegacy})
	defer c.Close()
	if err := c.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	if outcome, err := c.Do(t.Context(), client.CallTool("add", nil)); err != nil || string(outcome.Result.Compact()) != `{"content":[]}` {
		t.Errorf("got the result %s and the error %s, %v", outcome.Result, outcome.Error, err)
	}
}
