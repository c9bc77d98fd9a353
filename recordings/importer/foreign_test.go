package importer

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

const (
	opening  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}`
	greeting = `{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}}`
	ready    = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	ask      = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	tools    = `{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}`
)

const claudeSample = `left over
2027-01-02T12:00:00.001Z [my shop] [info] Initializing server... { metadata: undefined }
2027-01-02T12:00:00.002Z [my shop] [info] Using MCP server command: node with path: {
  metadata: {
    paths: [ '/usr/bin', [length]: 1 ]
  }
} %o
2027-01-02T12:00:01.000Z [my shop] [info] Message from client: ` + opening + ` { metadata: undefined }
loading...2027-01-02T12:00:02.000Z [my shop] [info] Message from server: ` + greeting + `
2027-01-02T12:00:03.000Z [my shop] [info] Message from client: ` + ask + `
2027-01-02T12:00:04.000Z [my shop] [info] Message from server: {"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a[812 chars truncated]z"}]}} { metadata: undefined }
2027-01-02T12:00:05.000Z [my shop] [error] Unexpected token 'H', "Hello" is not valid JSON
2027-01-02T12:00:06.000Z [my shop] [info] Server transport closed unexpectedly, this is likely due to the process exiting early.
2027-01-02T12:00:07.000Z [my shop] [info] Message from client: method="initialize" id=0 params { metadata: undefined }
2027-01-02T12:00:08.000Z [my shop] [info] Message from server: id=0 result { metadata: undefined }
`

func connections(frames []protocol.Frame) (numbers string) {
	for _, frame := range frames {
		numbers += fmt.Sprint(frame.Conn)
	}
	return numbers
}

func TestImportsClaudeDesktopsLog(t *testing.T) {
	_, frames := imported(t, claudeSample)
	reads(t, frames, "server left over", "client Claude Desktop: [my shop] Initializing server", "client Claude Desktop: Using MCP server command: node with path: {\n  metadata",
		"client "+opening, "server loading...", "server "+greeting, "client "+ask, "server 1 missing from the log: the log has only a part",
		"server 1 missing from the log: the server wrote something", "client Claude Desktop: Unexpected token", "server the server ended unexpectedly",
		`client 1 missing from the log: only a summary is logged of the client's method="initialize"`, "server 1 missing from the log: only a summary")
	cut, _ := frames[7].Event().(protocol.Gap)
	if string(cut.Replies) != "1" || !strings.Contains(cut.Text, "truncated]z") || !frames[5].Time.Equal(time.Date(2027, 1, 2, 12, 0, 2, 0, time.UTC)) {
		t.Errorf("got %+v, and a reply at %v", cut, frames[5].Time)
	}
	if got := connections(frames); got != "1111111111122" {
		t.Errorf("the connections are %s", got)
	}
}

func TestServersThatShareALogStayApartOrAreMarked(t *testing.T) {
	line := func(name, from, message string) string {
		return "2027-01-02T12:00:00.000Z [info] [" + name + "] Message from " + from + ": " + message + "\n"
	}
	_, frames := imported(t, line("a", "client", opening)+line("b", "client", opening)+line("a", "server", greeting)+line("b", "server", greeting))
	if got := connections(frames); got != "1212" {
		t.Errorf("the connections are %s", got)
	}
	_, frames = imported(t, line("a", "client", opening)+line("a", "client", opening)+line("a", "server", greeting)+line("a", "server", greeting))
	reads(t, frames, "client {", "client {", "server {", "client 1 missing from the log: the ids from here on are of two sessions", "server {")
}

const vscodeSample = `2027-01-02 12:00:00.001 [info] Starting server shop
2027-01-02 12:00:00.002 [info] Starting server from LocalProcess extension host
2027-01-02 12:00:01.000 [debug] [editor -> server] ` + opening + `
2027-01-02 12:00:01.500 [warning] Failed to parse message: "Listening\n"
2027-01-02 12:00:01.600 [warning] Failed to parse message: ""
2027-01-02 12:00:02.000 [trace] [server -> editor] ` + greeting + `
2027-01-02 12:00:03.000 [warning] [server stderr] Error: boom
    at main
2027-01-02 12:00:04.000 [info] Connection state: Error Process exited with code 3
2027-01-02 12:00:05.000 [info] Starting server shop
[editor -> server] {"jsonrpc":"2.0","id":0,"meth`

func TestImportsVSCodesLog(t *testing.T) {
	_, frames := imported(t, vscodeSample)
	reads(t, frames, "client VS Code: Starting server shop", "client VS Code: Starting server from", "client "+opening, "server Listening",
		"client VS Code: Failed to parse", "server "+greeting, "server Error: boom", "server     at main", "server the server exited with code 3",
		"client VS Code: Starting server shop", "client 1 missing from the log")
	if got := connections(frames); got != "11111111122" || frames[3].Channel != protocol.Wire || !frames[2].Time.Equal(time.Date(2027, 1, 2, 12, 0, 1, 0, time.Local)) {
		t.Errorf("the connections are %s, with %+v at %v", got, frames[3], frames[2].Time)
	}
}

func TestALogWithoutMessagesPointsToTheTap(t *testing.T) {
	for content, want := range map[string]string{
		"2027-01-02 12:00:00.001 [info] shop: Starting new stdio process\n":                        "no MCP messages. ",
		"2027-01-02 12:00:00.001 [info] Connection state: Running\n":                               "Debug or Trace",
		`2027-01-02T12:00:07.000Z [shop] [info] Message from client: method="ping" id=0` + "\n":    "only their methods and ids",
		"2027-01-02T12:00:07.000Z [info] Attempting to connect to MCP server shop...\n":            "no MCP messages. ",
		"HTTP/1.1 404 Not Found\r\n\r\nno such route":                                              "no MCP messages. ",
		archive(entry(0, "POST", "/rpc", `{"jsonrpc":"2.0","id":1,"method":"eth_call"}`, 200, ``)): "saved with content",
	} {
		l, err := Open(save(t, content))
		if err != nil {
			t.Fatal(err)
		}
		err = l.Read(t.Context(), false, func(protocol.Frame) {})
		if _ = l.Close(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mcploupe tap") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

const meter = "\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0"

const curlSample = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n" + meter + "*   Trying 127.0.0.1:80...\n" +
	"> POST /mcp HTTP/1.1\r\n> Authorization: Bearer made-up-token-1\r\n> \r\n} [46 bytes data]\n< HTTP/1.1 200 OK\r\n< content-type: text/event-stream\r\n< \r\n" +
	"{ [5 bytes data]\n: hello\n\nevent: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,{ [30 bytes data]\n\"result\":{\"echo\":\"made-up-token-1\"}}\n\n" +
	"HTTP/2 200 \r\ncontent-type: application/json\r\n\r\n" + tools + "HTTP/2 200 \r\n\r\n{\n  \"jsonrpc\": \"2.0\", \"id\": 2, \"result\": {\n  }\n}\n" +
	"data: " + ready + "\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"method\":\"b\"}\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":3,\"res"

func TestImportsCurlsOutput(t *testing.T) {
	_, frames := imported(t, curlSample)
	reads(t, frames, "client POST /mcp", "server 200 OK", `server {"jsonrpc":"2.0","id":1,"result":{"echo":"[secret:`, "server 200 OK", "server "+tools,
		"server 200 OK", "server {\n", "server "+ready, "server {\"jsonrpc\":\"2.0\",\n\"method\"", "server 1 missing from the log")
}

func archive(entries ...string) string {
	return `{"log":{"version":"1.2","creator":{"name":"browser"},"pages":[],"entries":[` + strings.Join(entries, ",") + `]}}`
}

// entry makes an exchange that starts at a second and takes 20 ms.
func entry(second int, method, path, posted string, status int, content string) string {
	return fmt.Sprintf(`{"startedDateTime":"2027-01-02T12:00:%02d.000+01:00","time":20,"timings":{"receive":5},"request":{"method":%q,"url":"http://localhost%s",`+
		`"headers":[{"name":":path","value":"/"},{"name":"authorization","value":"Bearer made-up-token-1"}],"postData":{"text":%q}},`+
		`"response":{"status":%d,"headers":[],"content":{%s}}}`, second, method, path, posted, status, content)
}

func content(media, text string) string {
	return fmt.Sprintf(`"mimeType":%q,"encoding":"base64","text":%q`, media, base64.StdEncoding.EncodeToString([]byte(text)))
}

var harSample = archive(
	entry(0, "GET", "/app.js", "", 200, content("text/javascript", "alert(1)")),
	entry(1, "POST", "/mcp", opening, 307, ""),
	entry(2, "POST", "/mcp/", opening, 200, content(protocol.MediaJSON, greeting)),
	entry(4, "POST", "/mcp/", ask, 200, content(protocol.MediaEvents, "data: "+strings.Replace(tools, "[]", `[],"echo":"made-up-token-1"`, 1)+"\n\n")),
	entry(3, "POST", "/chain", `{"jsonrpc":"2.0","id":1,"method":"eth_call"}`, 200, content(protocol.MediaJSON, tools)),
	entry(3, "POST", "/mcp/", ready, 202, ""),
	entry(5, "POST", "/mcp/", strings.Replace(ask, "1", "2", 1), 200, `"mimeType":"text/event-stream","size":90`),
	entry(6, "POST", "/mcp/", strings.Replace(ask, "1", "3", 1), 200, content(protocol.MediaJSON, `{"jsonrpc":"2.0","id":3,"result":{"too`)),
	entry(7, "POST", "/mcp/", strings.Replace(ask, "1", "4", 1), 502, content("text/html", "<html>")),
)

func TestImportsTheMCPOfAHAR(t *testing.T) {
	const post = "client POST http://localhost/mcp"
	_, frames := imported(t, harSample)
	reads(t, frames, "client connecting to", "client "+opening, post, "server 307", post, "server 200", "server "+greeting, "client "+ready, post, "server 202",
		"client "+ask, post, "server 200", `server {"jsonrpc":"2.0","id":1,"result":{"tools":[],"echo":"[secret:`,
		"client {", post, "server 200", "server 1 missing from the log: the HAR lacks", "client {", post, "server 200", "server 1 missing from the log: the HAR has only",
		"client {", post, "server 502", "client gave up on #4")
	for _, frame := range frames {
		if strings.Contains(string(frame.Data), "made-up-token-1") || frame.Conn != 1 {
			t.Errorf("got %s on connection %d", frame.Data, frame.Conn)
		}
	}
}

func TestTheRepliesOfHTTPSSEInAHARFollowTheirRequests(t *testing.T) {
	stream := "event: endpoint\ndata: /messages?s=1\n\ndata: " + greeting + "\n\ndata: " + tools + "\n\n"
	_, frames := imported(t, archive(entry(0, "GET", "/sse", "", 200, content(protocol.MediaEvents, stream)),
		entry(1, "POST", "/messages?s=1", opening, 202, ""), entry(1, "POST", "/messages?s=1", ready, 202, ""), entry(2, "POST", "/messages?s=1", ask, 202, "")))
	var messages []protocol.Frame
	for _, frame := range frames {
		if frame.Channel == protocol.Wire && frame.Conn == 1 {
			messages = append(messages, frame)
		}
	}
	reads(t, messages, "client "+opening, "server "+greeting, "client "+ready, "client "+ask, "server "+tools)
}

func TestAStreamThatAHARLacksIsStillOneOfHTTPSSE(t *testing.T) {
	_, frames := imported(t, archive(entry(0, "GET", "/sse", "", 200, `"mimeType":"text/event-stream","size":-1`),
		entry(1, "POST", "/messages?s=1", opening, 202, "")))
	reads(t, frames, "client connecting to http://localhost/sse", "client GET", "server 200", "server 1 missing", "client "+opening, "client POST", "server 202")
	if start, _ := frames[0].Event().(protocol.Start); start.Transport != "sse" || frames[4].Conn != 1 {
		t.Errorf("got %+v, and the connections %s", start, connections(frames))
	}
}

func TestAStreamThatChromiumSavedInTheWrongCharsetIsRestored(t *testing.T) {
	for _, c := range []struct{ media, saved, want string }{
		{protocol.MediaEvents, "Ã© â˜ƒ â€\u009d", "é ☃ ”"},
		{protocol.MediaEvents, "é ”", "é ”"},
		{protocol.MediaEvents, "Ã© ☃", "Ã© ☃"},
		{protocol.MediaEvents + "; charset=utf-8", "Ã©", "Ã©"},
	} {
		reply := func(text string) string { return `{"jsonrpc":"2.0","id":1,"result":{"a":"` + text + `"}}` }
		saved := fmt.Sprintf(`"mimeType":%q,"text":%s`, c.media, protocol.String("data: "+reply(c.saved)+"\n\n"))
		_, frames := imported(t, archive(entry(0, "POST", "/mcp", ask, 200, saved)))
		reads(t, frames[len(frames)-1:], "server "+reply(c.want))
	}
}

func TestAFileThatIsCutAnywhereGivesNoPartOfAMessage(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		sample := rapid.SampledFrom([]string{claudeSample, vscodeSample, curlSample, harSample}).Draw(r, "sample")
		l, err := Open(save(t, sample[:rapid.IntRange(0, len(sample)).Draw(r, "length")]))
		if err != nil {
			return
		}
		defer l.Close()
		_ = l.Read(t.Context(), false, func(frame protocol.Frame) {
			if frame.Channel == protocol.Wire && !frame.Message().Type.IsRPC() && string(frame.Data) != "Listening" {
				r.Fatalf("got the message %q", frame.Data)
			}
		})
	})
}

func TestALogThatWasCopiedFromAScreenLosesNoMessageUnseen(t *testing.T) {
	_, frames := imported(t, "\x1b[32m2027-01-02 12:00:01.000 [debug]\x1b[0m [editor -> server] "+ask+"\x1b[0m\n"+
		"2027-01-02\u00A012:00:02.000\u00A0[debug]\u00A0[server\u00A0->\u00A0editor]\u00A0"+tools+"\n"+
		"7: 2027-01-02 12:00:03.000 [debug] [editor -> server] "+ask+"\n")
	reads(t, frames, "client "+ask, "server "+tools, "client 1 missing from the log", "client VS Code: 7:")
}
