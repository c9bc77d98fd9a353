package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// longSession writes tool calls, a tenth of them with an output schema, among logs, progress, questions and task polls.
type longSession struct {
	log       *recordings.Log
	frame     protocol.Frame
	frames    protocol.Seq
	id, asked int
}

// newLongSession starts a recording that ends after so many frames.
func newLongSession(path string, frames protocol.Seq) *longSession {
	s := &longSession{log: recordings.Create(recordings.Options{Path: path, Name: "orders"}), frames: frames}
	s.frame.Time = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return s
}

func (s *longSession) close() error { return errors.Join(s.log.Status().Err, s.log.Close()) }

func writeLongSession(path string, frames protocol.Seq) error {
	s := newLongSession(path, frames)
	s.shakeHands()
	s.listTools()
	for call := 0; s.frame.Seq < frames; call++ {
		switch {
		case call%10 == 0:
			s.structuredCall()
		case call%500 == 1:
			s.task()
		default:
			s.textCall(call)
		}
	}
	return s.close()
}

func (s *longSession) append(from protocol.Side, channel protocol.Channel) {
	if s.frame.Seq == s.frames {
		return
	}
	s.frame.Seq++
	s.frame.Time, s.frame.From, s.frame.Channel, s.frame.Conn = s.frame.Time.Add(time.Millisecond), from, channel, 1
	s.log.Append(s.frame)
}

func (s *longSession) send(from protocol.Side, format string, args ...any) {
	s.frame.Data = fmt.Appendf(s.frame.Data[:0], `{"jsonrpc":"2.0",`+format+`}`, args...)
	s.append(from, protocol.Wire)
}

func (s *longSession) ask(method, params string, args ...any) {
	s.id++
	s.send(protocol.Client, `"id":%d,"method":%q,"params":{%s}`, s.id, method, fmt.Sprintf(params, args...))
}

func (s *longSession) reply(result string, args ...any) {
	s.send(protocol.Server, `"id":%d,"result":{%s}`, s.id, fmt.Sprintf(result, args...))
}

func (s *longSession) shakeHands() {
	s.frame.Data = protocol.EventFrame(protocol.Client, protocol.Start{Transport: "stdio", Command: []string{"orders"}}).Data
	s.append(protocol.Client, protocol.Meta)
	s.ask(protocol.Initialize, `"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"host","version":"1"}`)
	s.reply(`"protocolVersion":"2025-11-25","capabilities":{"tools":{},"logging":{},"tasks":{"requests":{"tools":{"call":{}}}}},"serverInfo":{"name":"orders","version":"1"}`)
	s.send(protocol.Client, `"method":%q`, protocol.Initialized)
}

func (s *longSession) listTools() {
	s.ask(protocol.ListTools, "")
	s.reply(`"tools":[{"name":"search_orders","inputSchema":{"type":"object"}},` +
		`{"name":"export_orders","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}},` +
		`{"name":"get_order","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["id","status","items"],"additionalProperties":false,"properties":{` +
		`"id":{"type":"integer","minimum":1},"status":{"type":"string","enum":["open","paid"]},"note":{"anyOf":[{"type":"string"},{"type":"null"}]},` +
		`"items":{"type":"array","items":{"type":"object","required":["sku"],"properties":{"sku":{"type":"string"},"qty":{"type":"integer"}}}}}}}]`)
}

func (s *longSession) textCall(call int) {
	s.ask(protocol.CallTool, `"name":"search_orders","arguments":{"query":"late deliveries to warehouse_%d in the last quarter",`+
		`"fields":["id","status","customer","total"],"limit":25,"sort":{"by":"created","descending":true}},"_meta":{"progressToken":%d}`, call, call)
	if call%8 == 1 {
		s.send(protocol.Server, `"method":%q,"params":{"level":"info","logger":"db","data":"query %d used the index on created"}`, protocol.LogMessage, call)
	}
	for step := 1; call%16 == 3 && step <= 2; step++ {
		s.send(protocol.Server, `"method":%q,"params":{"progressToken":%d,"progress":%d,"total":2,"message":"searching"}`, protocol.Progress, call, step)
	}
	if call%100 == 7 {
		s.asked++
		s.send(protocol.Server, `"id":%d,"method":%q,"params":{"message":"Include archive %d?","requestedSchema":{"type":"object",`+
			`"properties":{"include":{"type":"boolean"},"reason":{"type":"string"}},"required":["include"]}}`, s.asked, protocol.Elicit, call)
		s.send(protocol.Client, `"id":%d,"result":{"action":"accept","content":{"include":true}}`, s.asked)
	}
	s.reply(`"content":[{"type":"text","text":"Search %d found:\n%s"}]`, call, strings.Repeat(`Order 1041 for Demo Studio is \"open\", two days late.\n`, 6))
}

func (s *longSession) structuredCall() {
	s.ask(protocol.CallTool, `"name":"get_order","arguments":{"id":%d}`, s.id)
	order := fmt.Sprintf(`{"id":%d,"status":"open","note":null,"items":[{"sku":"A-17","qty":2},{"sku":"B-4","qty":1},{"sku":"C-99","qty":12}]}`, s.id)
	s.reply(`"content":[{"type":"text","text":%q}],"structuredContent":%s`, order, order)
}

func (s *longSession) task() {
	const polls = 10
	id := s.id
	state := func(status string) string {
		return fmt.Sprintf(`"taskId":"task-%d","status":%q,"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":%q,"ttl":60000,"pollInterval":1`,
			id, status, s.frame.Time.Format(time.RFC3339Nano))
	}
	s.ask(protocol.CallTool, `"name":"export_orders","task":{}`)
	s.reply(`"task":{%s}`, state("working"))
	for poll := 1; poll <= polls; poll++ {
		status := "working"
		if poll == polls {
			status = "completed"
		}
		s.ask(protocol.GetTask, `"taskId":"task-%d"`, id)
		s.reply("%s", state(status))
	}
	s.ask(protocol.TaskResult, `"taskId":"task-%d"`, id)
	s.reply(`"content":[{"type":"text","text":"Exported."}],"_meta":{%q:{"taskId":"task-%d"}}`, protocol.MetaRelatedTask, id)
}
