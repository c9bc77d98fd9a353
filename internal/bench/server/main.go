// Command server is an MCP server that costs next to nothing, for benchmarks.
//
//	server [tools=N] [bytes=N] [items=N] [rate=N] [count=N] [tasks=N] [options=N] [start=N] [modern=1] [http=1] [sse=1]
//
// It lists that many tools. A call returns that many bytes of text or, as JSON in
// text, that many items. After the first tools/list it sends count log messages at
// rate a second. tasks/list gives that many running tasks.
// With options, a call of 2026-07-28 first asks for a form with that many, in fields of ten.
// It takes start milliseconds to start. With modern, it speaks 2026-07-28 as well.
// It speaks stdio or, with http, prints a loopback URL and serves that until its
// input ends; sse then makes each reply an event.
// The settings are not flags, which some clients take for their own.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
)

type server struct {
	settings              map[string]int
	tools, result, asking protocol.JSON
}

func main() {
	settings := map[string]int{"tools": 20, "bytes": 0, "items": 0, "rate": 0, "count": 0, "tasks": 0, "options": 0, "start": 0, "modern": 0, "http": 0, "sse": 0}
	for _, word := range os.Args[1:] {
		name, value, _ := strings.Cut(word, "=")
		n, err := strconv.Atoi(value)
		if _, known := settings[name]; !known || err != nil {
			log.Fatalf("unknown setting %q", word)
		}
		settings[name] = n
	}
	s := server{settings, toolList(settings["tools"]), toolResult(settings["bytes"], settings["items"]), formRequest(settings["options"])}
	time.Sleep(time.Duration(settings["start"]) * time.Millisecond)
	if settings["http"] != 0 {
		s.serveHTTP()
	} else {
		s.serveStdio()
	}
}

func (s server) serveStdio() {
	startFlood := sync.OnceFunc(func() { go flood(s.settings["rate"], s.settings["count"]) })
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		request := protocol.Parse(line)
		if request.Type == protocol.Request {
			write(s.answer(request)...)
		}
		if request.Method.Is(protocol.ListTools) {
			startFlood()
		}
	}
}

// answer returns the line that answers a request, in parts, so that a large result is not copied.
func (s server) answer(request protocol.Message) [][]byte {
	reply := func(member string, value protocol.JSON) [][]byte {
		return [][]byte{fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%q:`, request.ID, member), value, []byte("}\n")}
	}
	switch request.Method.Text() {
	case protocol.Initialize:
		return reply("result", fmt.Appendf(nil, `{"protocolVersion":%s,"capabilities":{"tools":{},"logging":{},"tasks":{"list":{}}},`+
			`"serverInfo":{"name":"bench","version":"1"}}`, request.Params.Get("protocolVersion")))
	case protocol.Discover:
		if s.settings["modern"] != 0 {
			return reply("result", modernResult(protocol.JSON(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)))
		}
	case protocol.ListTools:
		if request.Body.Meta.Get(protocol.MetaRevision) != nil {
			return reply("result", modernResult(s.tools))
		}
		return reply("result", s.tools)
	case protocol.CallTool:
		if s.settings["options"] == 0 {
			return reply("result", s.result)
		}
		if request.Body.Meta.Get(protocol.MetaCapabilities, "elicitation") == nil || request.Params.Get("inputResponses") != nil {
			return reply("result", modernResult(s.result))
		}
		return reply("result", modernResult(s.asking))
	case protocol.ListTasks:
		return reply("result", taskList(s.settings["tasks"]))
	case protocol.GetTask:
		return reply("result", task(request.Params.Get("taskId").Text()))
	case protocol.Ping, protocol.SetLogLevel:
		return reply("result", protocol.Object())
	}
	return reply("error", protocol.JSON(`{"code":-32601,"message":"Method not found"}`))
}

func modernResult(result protocol.JSON) protocol.JSON {
	const common = `{"resultType":"complete","ttlMs":0,"cacheScope":"public","_meta":{"` + protocol.MetaServerInfo + `":{"name":"bench","version":"1"}}}`
	return protocol.JSON(common).Merge(result)
}

var writing sync.Mutex

func write(parts ...[]byte) {
	writing.Lock()
	for _, part := range parts {
		if _, err := os.Stdout.Write(part); err != nil {
			log.Fatal(err)
		}
	}
	writing.Unlock()
}

func toolList(count int) protocol.JSON {
	tools := make([]protocol.JSON, count)
	for i := range tools {
		tools[i] = fmt.Appendf(nil, `{"name":"tool_%04d","description":"About number %04d.",`+
			`"inputSchema":{"type":"object","properties":{"word":{"type":"string"}}}}`, i, i)
	}
	return protocol.Object(protocol.M("tools", protocol.Array(tools...)))
}

// toolResult begins with FIRSTLINE and ends with LASTLINE, for a benchmark to wait on.
func toolResult(size, items int) protocol.JSON {
	text := []byte("FIRSTLINE\n")
	for line := 1; len(text) < size; line++ {
		text = fmt.Appendf(text, "line %07d of a long result, with words enough to fill a row\n", line)
	}
	text = append(text, "LASTLINE of all"...)
	if items > 0 {
		text = []byte(`["FIRSTLINE",`)
		for item := range items {
			text = fmt.Appendf(text, `{"id":%d,"name":"item %07d","tags":["a","b"],"price":12.5},`, item, item)
		}
		text = append(text, `"LASTLINE of all"]`...)
	}
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, protocol.String(string(text)))
}

func flood(rate, count int) {
	start := time.Now()
	var burst []byte
	for sent := 0; sent < count; time.Sleep(time.Millisecond) {
		burst = burst[:0]
		for due := min(int(time.Since(start).Seconds()*float64(rate)), count); sent < due; {
			sent++
			burst = fmt.Appendf(burst, `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"flood %07d"}}`+"\n", sent)
		}
		write(burst)
	}
}

func formRequest(options int) protocol.JSON {
	var fields []protocol.Member
	for i := range options / 10 {
		fields = append(fields, protocol.M(fmt.Sprint("field", i), protocol.JSON(`{"type":"string","enum":["a","b","c","d","e","f","g","h","i","j"]}`)))
	}
	return fmt.Appendf(nil, `{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":`+
		`{"message":"Choose","requestedSchema":{"type":"object","properties":%s}}}}}`, protocol.Object(fields...))
}
