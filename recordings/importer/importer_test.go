package importer

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

const snoopSample = `{"session_id":"a","ts":"2027-01-02T12:00:00Z","direction":"meta","transport":"stdio","raw":{"command":["shop","--demo"],"cwd":"."}}
{"session_id":"a","server_label":"shop","seq":2,"ts":"2027-01-02T12:00:01.000000001Z","transport":"stdio","direction":"c2s","raw":{"jsonrpc":"2.0","id":9223372036854775807,"method":"ping"}}
{"session_id":"a","ts":"2027-01-02T12:00:02Z","direction":"stderr","text":"warming up"}
{"session_id":"a","ts":
{"session_id":"b","ts":"2027-01-02T12:00:03Z","direction":"s2c","text":"stray"}
{"session_id":"b","ts":"2027-01-02T12:00:04Z","direction":"s2c","status":401}
`

const inspectorSample = `[
  {"id": "entry-1", "timestamp": "2027-01-02T12:00:00.000Z", "direction": "request", "origin": "client", "duration": 50,
   "message": {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}, "response": {"jsonrpc": "2.0", "id": 1, "result": {"n": 9223372036854775807}}},
  {"timestamp": "2027-01-02T12:00:00.010Z", "direction": "request", "duration": 0,
   "message": {"jsonrpc": "2.0", "id": 1, "method": "roots/list"}, "response": {"jsonrpc": "2.0", "id": 1, "result": {"roots": []}}}
]`

const rpcSample = `starting
{"jsonrpc":"2.0","id":1,"method":"tools/call"}
{"jsonrpc":"2.0","id":1,"method":"elicitation/create"}
{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}
{"jsonrpc":"2.0","method":"notifications/progress"}
{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}
{"jsonrpc":"2.0","id":1,"result":{}}
`

func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func imported(t *testing.T, content string) (*recordings.Log, []protocol.Frame) {
	t.Helper()
	l, err := Open(save(t, content))
	if err != nil {
		t.Fatal(err)
	}
	return l, framesOf(t, l)
}

// framesOf reads a log, and checks that its index gives back the frames that were read, in order of time.
func framesOf(t *testing.T, l *recordings.Log) (frames []protocol.Frame) {
	t.Helper()
	t.Cleanup(func() { _ = l.Close() })
	err := l.Read(t.Context(), false, func(frame protocol.Frame) {
		frame.Data = bytes.Clone(frame.Data)
		frames = append(frames, frame)
	})
	if read, total := l.Progress(); err != nil && !strings.Contains(err.Error(), "no MCP messages") || read != total {
		t.Fatalf("read %d of %d bytes: %v", read, total, err)
	}
	for i, frame := range frames {
		if kept, err := l.Frame(frame.Seq); err != nil || !bytes.Equal(kept.Data, frame.Data) || i > 0 && !frame.Time.After(frames[i-1].Time) {
			t.Fatalf("%+v is out of order, or was kept as %+v: %v", frame, kept, err)
		}
	}
	return frames
}

// reads checks how each frame starts, written as its sender and its data or event.
func reads(t *testing.T, frames []protocol.Frame, want ...string) {
	t.Helper()
	var got []string
	for _, frame := range frames {
		content := string(frame.Data)
		if frame.Channel == protocol.Meta {
			content = frame.Event().Summary()
		}
		got = append(got, frame.From.String()+" "+content)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestImportsMcpsnoopSession(t *testing.T) {
	l, frames := imported(t, snoopSample)
	reads(t, frames, "client started shop --demo", `client {"jsonrpc":"2.0","id":9223372036854775807,`, "server warming up",
		"client 1 missing from the log: line 4", "server stray", "server 401 Unauthorized")
	if frames[2].Channel != protocol.Stderr || frames[1].Conn != 1 || frames[4].Conn != 2 || frames[1].Time.Second() != 1 {
		t.Errorf("got %+v and %+v", frames[2], frames[4])
	}
	if err := l.Annotate(protocol.EventFrame(protocol.Client, protocol.Note{Text: "no"})); err == nil || !strings.Contains(err.Error(), "mcpsnoop session") {
		t.Errorf("a note gives %v", err)
	}
}

func TestMcpsnoopClientsStayApartAndKeepTheirSockets(t *testing.T) {
	var text string
	for _, sent := range [][2]string{{"a", "initialize"}, {"b", "ping"}, {"c", "initialize"}, {"b", "ping"}, {"d", "ping"}} {
		text += `{"session_id":"s","ts":"2027-01-02T12:00:00Z","direction":"c2s","conn_id":"` + sent[0] + `","raw":{"method":"` + sent[1] + "\"}}\n"
	}
	_, frames := imported(t, text)
	for i, want := range []uint32{1, 1, 2, 1, 2} {
		if frames[i].Conn != want {
			t.Errorf("got %+v, want connection %d", frames[i], want)
		}
	}
}

func TestImportsInspectorExportInOrderOfTime(t *testing.T) {
	for _, text := range []string{inspectorSample, string(protocol.JSON(inspectorSample).Compact())} {
		_, frames := imported(t, text)
		reads(t, frames, `client {"jsonrpc":"2.0","id":1,"method":"tools/call"}`, `server {"jsonrpc":"2.0","id":1,"method":"roots/list"}`,
			`client {"jsonrpc":"2.0","id":1,"result":{"roots":[]}}`, `server {"jsonrpc":"2.0","id":1,"result":{"n":9223372036854775807}}`)
	}
	_, frames := imported(t, inspectorSample[:len(inspectorSample)-30])
	reads(t, frames, "client {", "server {", "client 1 missing from the log: nothing can be read after entry 1")
}

func TestInfersWhoSentPlainLines(t *testing.T) {
	_, frames := imported(t, rpcSample)
	reads(t, frames, "server starting", "client {", "server {", "client {", "server {", "client {", "server {")
}

func TestFollowsAnImportedFile(t *testing.T) {
	lines := strings.SplitAfter(snoopSample, "\n")
	path := save(t, lines[0])
	l, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var frames []protocol.Frame
	err = l.Read(ctx, true, func(frame protocol.Frame) {
		frame.Data = bytes.Clone(frame.Data)
		frames = append(frames, frame)
		switch len(frames) {
		case 1:
			file, _ := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
			defer file.Close()
			if _, err := file.WriteString(lines[2] + strings.TrimSpace(lines[4])); err != nil {
				t.Fatal(err)
			}
		case 3:
			stop()
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	reads(t, frames, "client started", "server warming up", "server stray")
}

func TestAFileOfNoKnownFormatIsToldWhatItIs(t *testing.T) {
	for content, want := range map[string]string{
		"[ ]\n":             "holds no messages",
		"hello\n":           "is not a recording, an mcpsnoop session",
		"\x1f\x8b\x08":      "is compressed",
		`{"mcpServers":{}}`: "--config",
		`[{"timestamp":"2027-01-02T12:00:00Z","url":"http://localhost/mcp"}]`: "export the Protocol tab",
	} {
		if _, err := Open(save(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, sample := range []string{snoopSample, inspectorSample, rpcSample, claudeSample, vscodeSample, curlSample, harSample} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if l, err := Open(save(t, content)); err == nil {
			framesOf(t, l)
		}
	})
}
