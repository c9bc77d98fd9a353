package recordings

import (
	"os"
	"strings"
	"testing"

	"mcploupe/protocol"
)

const snoopSample = `{"session_id":"a","ts":"2027-01-02T12:00:00Z","direction":"meta","transport":"stdio","raw":{"command":["shop","--demo"],"cwd":"."}}
{"session_id":"a","ts":"2027-01-02T12:00:01Z","direction":"c2s","raw":{"jsonrpc":"2.0","id":9223372036854775807,"method":"ping"}}
{"session_id":"a","ts":"2027-01-02T12:00:02Z","direction":"stderr","text":"warming up"}
{"session_id":"a","ts":
{"session_id":"b","ts":"2027-01-02T12:00:03Z","direction":"s2c","text":"stray"}
{"session_id":"b","ts":"2027-01-02T12:00:04Z","direction":"s2c","status":401}
`

const inspectorSample = `[
  {"timestamp": "2027-01-02T12:00:00.000Z", "direction": "request", "origin": "client", "duration": 50,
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

func TestImportsMcpsnoopSession(t *testing.T) {
	l, frames := reopen(t, save(t, snoopSample))
	reads(t, frames, "client started shop --demo", `client {"jsonrpc":"2.0","id":9223372036854775807,`, "server warming up",
		"client 1 missing from the log: line 4", "server stray", "server 401 Unauthorized")
	if frames[2].Channel != protocol.Stderr || frames[1].Conn != 1 || frames[4].Conn != 2 || frames[1].Time.Sub(epoch).Seconds() != 1 {
		t.Errorf("got %s and %s", describe(frames[2]), describe(frames[4]))
	}
	if err := l.Annotate(note("no")); err == nil || !strings.Contains(err.Error(), "mcpsnoop session") {
		t.Errorf("a note gives %v", err)
	}
}

func TestMcpsnoopClientsStayApartAndKeepTheirSockets(t *testing.T) {
	var text string
	for _, sent := range [][2]string{{"a", "initialize"}, {"b", "ping"}, {"c", "initialize"}, {"b", "ping"}, {"d", "ping"}} {
		text += `{"session_id":"s","ts":"2027-01-02T12:00:00Z","direction":"c2s","conn_id":"` + sent[0] + `","raw":{"method":"` + sent[1] + "\"}}\n"
	}
	_, frames := reopen(t, save(t, text))
	for i, want := range []uint32{1, 1, 2, 1, 2} {
		if frames[i].Conn != want {
			t.Errorf("got %s, want connection %d", describe(frames[i]), want)
		}
	}
}

func TestImportsInspectorExportInOrderOfTime(t *testing.T) {
	for _, text := range []string{inspectorSample, string(protocol.JSON(inspectorSample).Compact())} {
		_, frames := reopen(t, save(t, text))
		reads(t, frames, `client {"jsonrpc":"2.0","id":1,"method":"tools/call"}`, `server {"jsonrpc":"2.0","id":1,"method":"roots/list"}`,
			`client {"jsonrpc":"2.0","id":1,"result":{"roots":[]}}`, `server {"jsonrpc":"2.0","id":1,"result":{"n":9223372036854775807}}`)
	}
	_, frames := reopen(t, save(t, inspectorSample[:len(inspectorSample)-30]))
	reads(t, frames, "client {", "server {", "client 1 missing from the log: nothing can be read after entry 1")
}

func TestInfersWhoSentPlainLines(t *testing.T) {
	_, frames := reopen(t, save(t, rpcSample))
	reads(t, frames, "server starting", "client {", "server {", "client {", "server {", "client {", "server {")
}

func TestFollowsAnImportedFile(t *testing.T) {
	lines := strings.SplitAfter(snoopSample, "\n")
	path := save(t, lines[0])
	_, next := followed(t, path)
	reads(t, next(), "client started")
	extend(t, path, lines[2]+strings.TrimSpace(lines[4]))
	reads(t, next(), "server warming up")
	reads(t, next(), "server stray")
}

func TestImportsFilesSavedByTheRealTools(t *testing.T) {
	for name, want := range map[string]string{"mcpsnoop-session.jsonl": "mcpsnoop session", "inspector-export.json": "Inspector export"} {
		path := "../../shared/samples/" + name
		if _, err := os.Stat(path); err != nil {
			t.Skip("the samples are not at hand")
		}
		l, frames := reopen(t, path)
		if l.Status().Imported != want || len(frames) < 10 {
			t.Errorf("%s: %d frames as %q", name, len(frames), l.Status().Imported)
		}
		for _, frame := range frames {
			if _, gap := frame.Event().(protocol.Gap); gap || frame.Channel == protocol.Wire && frame.Message().Type <= protocol.NotRPC {
				t.Errorf("%s: %s", name, describe(frame))
			}
		}
	}
}
