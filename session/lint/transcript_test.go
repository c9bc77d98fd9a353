package lint

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
)

// example is a case of testdata/*.txt, which holds two transcripts in one. It starts with
//
//	=== NAME
//	want RULE SIDE [PATH] [SEVERITY]      for each finding of the first; the second has none
//
// A line that starts with "- " is only in the first and one with "+ " only in the second,
// and «this¦that» differs likewise. See player.play for the lines.
type example struct {
	name        string
	want        []string
	wrong, near []string
}

func examples(t testing.TB) []example {
	files, _ := filepath.Glob("testdata/*.txt")
	choice := regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)
	var all []example
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			mark, rest, _ := strings.Cut(line, " ")
			if mark == "===" {
				all = append(all, example{name: rest})
				continue
			}
			switch e := &all[len(all)-1]; mark {
			case "":
			case "want":
				e.want = append(e.want, rest)
			case "-":
				e.wrong = append(e.wrong, rest)
			case "+":
				e.near = append(e.near, rest)
			default:
				e.wrong, e.near = append(e.wrong, choice.ReplaceAllString(line, "$1")), append(e.near, choice.ReplaceAllString(line, "$2"))
			}
		}
	}
	return all
}

const (
	clientCapabilities = `"roots":{},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}}`
	serverCapabilities = `"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true},"prompts":{},"logging":{},"completions":{}`
	clientTasks        = `,"tasks":{"cancel":{},"requests":{"elicitation":{"create":{}}}}`
	serverTasks        = `,"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`
	tasksExtension     = `,"extensions":{"io.modelcontextprotocol/tasks":{}}`
	serverIdentity     = `"io.modelcontextprotocol/serverInfo":{"name":"orders","version":"1"}`
	clientIdentity     = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"host","version":"1"}`
)

// shorthand spells out what transcripts repeat.
var shorthand = strings.NewReplacer(
	"$META", `"_meta":{`+clientIdentity+`,"io.modelcontextprotocol/clientCapabilities":{`+clientCapabilities+tasksExtension+`}}`,
	"$BARE", `"_meta":{`+clientIdentity+`,"io.modelcontextprotocol/clientCapabilities":{}}`,
	"$CLIENT", clientIdentity+`,"io.modelcontextprotocol/clientCapabilities":{}`,
	"$DONE", `"resultType":"complete","_meta":{`+serverIdentity+`}`,
	"$ASKS", `"resultType":"input_required","_meta":{`+serverIdentity+`}`,
	"$SERVER", serverIdentity,
	"$CACHE", `"ttlMs":0,"cacheScope":"public"`,
	"$TIMES", `"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z"`,
	"$FORM", `"message":"Who?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`,
	"$CHAT", `"maxTokens":9,"messages":[{"role":"user","content":{"type":"text","text":"Hi"}}]`,
	"$OBJECT", `"inputSchema":{"type":"object"}`,
	"$HELLO", `"capabilities":{},"clientInfo":{"name":"host","version":"1"}`,
	"$WELCOME", `"capabilities":{"tools":{}},"serverInfo":{"name":"orders","version":"1"}`,
	"$RELATED", `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"t"}}`,
	"$VALUES", strings.Repeat(`"v",`, 99)+`"v"`,
	"io/", "io.modelcontextprotocol/", "io~1", "io.modelcontextprotocol~1", `\xE9`, "\xE9",
)

// player turns a transcript into frames.
type player struct {
	frames   []protocol.Frame
	now      time.Time
	conn     uint32
	revision protocol.Revision
	session  string
	sent     map[uint32]protocol.JSON
}

func framesOf(lines []string) []protocol.Frame {
	p := &player{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), conn: 1, sent: map[uint32]protocol.JSON{}}
	for _, line := range lines {
		p.play(shorthand.Replace(line))
	}
	return p.frames
}

// play takes one line. N is an HTTP exchange, and may be left out of messages.
//
//	stdio|http REVISION [bare]    a start and a handshake; bare declares no capability but tools
//	>N MESSAGE, <N MESSAGE        from the client, and from the server
//	* EVENT, eventN EVENT         any event, and the members of a stream's
//	postN, getN, deleteN [| Name: value]...    a request with the right headers but for these
//	statusN CODE [| Name: value]...            a response; "body" and "url" are no headers
//	wait DURATION, conn NUMBER
func (p *player) play(line string) {
	mark, text, _ := strings.Cut(line, " ")
	word := strings.TrimRight(mark, "0123456789")
	number, _ := strconv.Atoi(mark[len(word):])
	exchange := uint32(number)
	switch word {
	case "stdio", "http":
		p.open(word, text)
	case ">", "<":
		if strings.HasPrefix(text, `{"`) && !strings.Contains(text, `"jsonrpc"`) && !strings.HasPrefix(text, `{"log"`) {
			text = `{"jsonrpc":"2.0",` + text[1:]
		}
		frame := protocol.Frame{From: protocol.Server, Data: []byte(text)}
		if word == ">" {
			frame.From, p.sent[exchange] = protocol.Client, frame.Data
		}
		p.add(exchange, frame)
	case "*":
		p.add(0, protocol.Frame{Channel: protocol.Meta, Data: []byte(text)})
	case "event":
		p.add(exchange, protocol.Frame{From: protocol.Server, Channel: protocol.Meta, Data: []byte(`{"type":"sse",` + text[1:])})
	case "post", "get", "delete":
		header := http.Header{"Accept": {"application/json, text/event-stream"}, "Url": {"http://localhost/mcp"}, "User-Agent": {"test"}}
		protocol.SetMessageHeaders(header, protocol.Parse(p.sent[exchange]), p.revision)
		address := amend(header, "|"+protocol.HeaderSession+":"+p.session+text, "Url")
		p.add(exchange, protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Method: strings.ToUpper(word), URL: address, Header: header}))
	case "status":
		code, _ := strconv.Atoi(text[:3])
		header := http.Header{"Content-Type": {"application/json"}}
		body := amend(header, text[3:], "Body")
		p.add(exchange, protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Status: code, Header: header, Body: body}))
	case "wait":
		pause, _ := time.ParseDuration(text)
		p.now = p.now.Add(pause)
	case "conn":
		number, _ = strconv.Atoi(text)
		p.conn = uint32(number)
	default:
		panic("a transcript has the unknown line " + line)
	}
}

// amend sets and removes headers, and takes out the value that is not one.
func amend(header http.Header, changes, other string) string {
	for change := range strings.SplitSeq(changes, "|") {
		name, value, _ := strings.Cut(strings.TrimSpace(change), ":")
		header.Del(name)
		if value != "" {
			header.Set(name, strings.TrimSpace(value))
		}
	}
	defer header.Del(other)
	return header.Get(other)
}

func (p *player) add(exchange uint32, frame protocol.Frame) {
	p.now = p.now.Add(time.Millisecond)
	frame.Time, frame.Conn, frame.Exchange = p.now, p.conn, exchange
	p.frames = append(p.frames, frame)
}

func (p *player) open(transport, options string) {
	name, option, _ := strings.Cut(options, " ")
	revision, client, server := protocol.Revision(name), clientCapabilities, serverCapabilities
	switch {
	case option == "bare":
		client, server = "", `"tools":{}`
	case revision == v251125:
		client, server = client+clientTasks, server+serverTasks
	case revision.Modern():
		server += tasksExtension
	}
	say := func(httpOnly bool, format string, args ...any) {
		if line := shorthand.Replace(fmt.Sprintf(format, args...)); transport == "http" {
			p.play(line)
		} else if !httpOnly {
			p.play(line[:1] + line[2:])
		}
	}
	p.add(0, protocol.EventFrame(protocol.Client, protocol.Start{Transport: transport, URL: map[string]string{"http": "http://localhost/mcp"}[transport]}))
	if revision.Modern() {
		say(false, `>1 {"id":1,"method":"server/discover","params":{$META}}`)
		say(true, "post1")
		say(true, "status1 200")
		say(false, `<1 {"id":1,"result":{$DONE,$CACHE,"supportedVersions":[%q],"capabilities":{%s}}}`, revision, server)
		p.revision = revision
		return
	}
	say(false, `>1 {"id":1,"method":"initialize","params":{"protocolVersion":%q,"capabilities":{%s},"clientInfo":{"name":"host","version":"1"}}}`, revision, client)
	say(true, "post1")
	say(true, "status1 200 | Mcp-Session-Id: s1")
	say(false, `<1 {"id":1,"result":{"protocolVersion":%q,"capabilities":{%s},"serverInfo":{"name":"orders","version":"1"}}}`, revision, server)
	p.revision, p.session = revision, "s1"
	say(false, `>2 {"method":"notifications/initialized"}`)
	say(true, "post2")
	say(true, "status2 202")
}

// fold writes frames as a recording, and judges that. Only so do they keep their times.
func fold(t testing.TB, frames []protocol.Frame) *session.State { return foldWith(t, New(), frames) }

func foldWith(t testing.TB, linter *Linter, frames []protocol.Frame) *session.State {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	log := recordings.Create(recordings.Options{Path: path})
	for index, frame := range frames {
		frame.Seq = protocol.Seq(index + 1)
		log.Append(frame)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	opened, err := recordings.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	judged := session.Open(opened, linter)
	if err := cmp.Or(judged.Fold(t.Context(), false), judged.Close()); err != nil {
		t.Fatal(err)
	}
	return judged.State()
}

// findingsOf returns the findings in the form of a want line, and in full.
func findingsOf(state *session.State) (brief []string, full string) {
	for _, group := range state.Findings {
		for _, finding := range group.Findings {
			line := fmt.Sprint(finding.Rule.ID, " ", finding.Side, " ", finding.Path)
			if finding.Severity != finding.Rule.Severity {
				line += " " + finding.Severity.String()
			}
			brief = append(brief, strings.Join(strings.Fields(line), " "))
			full += fmt.Sprintf("\n  %s (frame %d): %s", line, finding.Seq, finding.Detail)
		}
	}
	return brief, full
}
