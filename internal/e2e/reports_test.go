package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
)

// willing accepts every question, and fills a form from its values.
type willing struct {
	client.Nobody
	values string
}

func (w willing) Ask(_ context.Context, q *session.Question) (protocol.JSON, error) {
	switch q.Kind {
	case session.FormQuestion:
		return answers.Filled(answers.Fill(q, protocol.JSON(w.values))), nil
	case session.SamplingQuestion:
		return answers.Reply{Text: "A reply from the reporter."}.Answer(q), nil
	}
	return answers.Accept.Answer(q), nil
}

func (willing) Retry(context.Context, []*session.Question, <-chan struct{}) bool { return true }

func callOf(tool, arguments string) client.Request {
	return client.CallTool(tool, protocol.JSON(arguments))
}

// Record lists a server's tools, makes some requests, and returns the path of the recording, in which nothing is masked.
func (u *user) Record(dialer transport.Dialer, revision protocol.Revision, formValues string, requests ...client.Request) string {
	u.t.Helper()
	log := recordings.Create(recordings.Options{Path: filepath.Join(u.Dir, "session.jsonl")})
	c := client.New(session.New(log, nil), client.Options{Dialer: dialer, Revision: revision, Version: "1", Asker: willing{values: formValues}})
	defer c.Session().Close()
	defer c.Close()
	must(u.t, c.Connect(u.t.Context()))
	_, err := c.List(u.t.Context(), protocol.Tools)
	must(u.t, err)
	for _, request := range requests {
		if _, err := c.Do(u.t.Context(), request); err != nil {
			u.t.Logf("%s: %v", request.Params, err)
		}
	}
	return log.Status().Path
}

func stdioOf(command []string) transport.Stdio { return transport.Stdio{Command: command} }

// RecordTour records a session with the demo that has questions of each kind, progress and tasks.
func (u *user) RecordTour(dialer transport.Dialer, revision protocol.Revision) string {
	u.t.Helper()
	requests := []client.Request{
		callOf("get_order", `{"id":1041}`), callOf("get_order", `{"id":7}`), callOf("check_stock", `{"sku":"A-17"}`),
		client.ReadResource("orders://order/1041"), callOf("cancel_order", `{"id":1041}`), client.ReadResource("orders://order/1041"),
		callOf("return_item", `{}`), callOf("draft_reply", `{"id":1040}`), callOf("pay_order", `{"id":1041}`), callOf("import_folders", `{}`),
		callOf("sync_inventory", `{"seconds":0}`), callOf("restock", `{"seconds":0}`), callOf("reconcile_payments", `{"seconds":0}`),
		client.GetPrompt("daily_summary", nil), client.ReadResource("orders://nothing"),
	}
	if !revision.Modern() {
		requests = append(requests, callOf("request_approval", `{}`), callOf("link_carrier", `{}`))
	}
	return u.Record(dialer, revision, `{"reason":"Too late","sku":"A-17","remedy":"refund","quantity":5,"approved":true}`, requests...)
}

func (u *user) Read(name string) string {
	u.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.Dir, name)
	}
	data, err := os.ReadFile(name)
	must(u.t, err)
	return string(data)
}

// Serve starts a command that prints a URL, and returns that.
func (u *user) Serve(args ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.Start(args...).Stdout.WaitFor("/mcp\n"))
}

func forEachEra(t *testing.T, test func(t *testing.T, u *user, revision protocol.Revision)) {
	for _, revision := range []protocol.Revision{protocol.LatestLegacy, protocol.Latest} {
		t.Run(string(revision), func(t *testing.T) {
			t.Parallel()
			test(t, newUser(t), revision)
		})
	}
}

func holdsNone(t *testing.T, what, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if at := strings.Index(text, word); at >= 0 {
			t.Errorf("%s holds %q: ...%s", what, word, text[max(at-80, 0):min(at+80, len(text))])
		}
	}
}

// Newest returns the path of the latest automatic recording.
func (u *user) Newest() string {
	u.t.Helper()
	path, err := recordings.Newest(filepath.Join(u.State, "recordings"))
	must(u.t, err)
	return path
}

// Findings returns the rules that a recording breaks, each with its count.
func (u *user) Findings(path string, flags ...string) string {
	u.t.Helper()
	var rules []string
	for _, rule := range u.Run(on(flags, "check", path, "--strict", "--json")...).JSON().Get("rules").Items() {
		rules = append(rules, rule.Get("id").Text()+" "+rule.Get("count").Display())
	}
	slices.Sort(rules)
	return strings.Join(rules, ", ")
}

func mockOf(path string) []string { return target([]string{"mcploupe", "mock", path}) }

// handWritten returns JSON-RPC lines: a handshake, and then messages that lack only their "jsonrpc".
func handWritten(messages ...string) string {
	var lines strings.Builder
	for _, message := range append([]string{
		`{"id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{"form":{},"url":{}},"roots":{}},"clientInfo":{"name":"host","version":"1"}}}`,
		`{"id":"hello","result":{"protocolVersion":"2025-11-25",` + script.Capabilities + `,"serverInfo":{"name":"shop","version":"1"}}}`,
		`{"method":"notifications/initialized"}`,
	}, messages...) {
		lines.WriteString(`{"jsonrpc":"2.0",` + message[1:] + "\n")
	}
	return lines.String()
}

func TestEveryCommandTakesImportedFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	files := []string{u.WriteFile("plain.jsonl", handWritten(
		`{"id":2,"method":"tools/call","params":{"name":"t"}}`, `{"id":2,"result":{"content":[]}}`))}
	for _, name := range []string{"mcpsnoop-session.jsonl", "inspector-export.json"} {
		path, err := filepath.Abs(filepath.Join("testdata", "imports", name))
		must(t, err)
		files = append(files, path)
	}
	for _, file := range files {
		u.Run("log", file).Exits(0).Prints("tools/call")
		u.Run("share", file, "-o", "converted.jsonl", "--force").Exits(0)
		u.Run("share", file, "-o", "-", "--markdown").Exits(0).Prints("sequenceDiagram", "tools/call")
		if before, after := u.Findings(file), u.Findings("converted.jsonl"); before != after {
			t.Errorf("%s has the findings %q, and once shared %q", file, before, after)
		}
		u.Run(on(mockOf(file), "replay", file, "--yes")...).Exits(0).Prints("same       tools/call")
		u.Open("open", file).WaitFor("tools/call").Press("q").WaitExit()
	}
	torn := u.WriteFile("torn.jsonl", u.Read("converted.jsonl")+`{"t":"20`)
	u.Run("mock", torn).Exits(0).Says("cut short")
	for name, cause := range map[string]string{"": "empty", "just some words\n": "not a recording"} {
		file := u.WriteFile("unknown.txt", name)
		u.Run("share", file, "-o", "never.jsonl").Exits(2).Says(cause)
		u.Run("mock", file).Exits(2).Says(cause)
		u.Run(on(u.Demo(), "replay", file, "--yes")...).Exits(2).Says(cause)
	}
}

func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestTheExamplesOpenAndReplay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	examples, _ := filepath.Glob("../../recordings/examples/*.jsonl")
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, example := range examples {
		path, _ := filepath.Abs(example)
		holdsNone(t, example, u.Read(path), "/tmp/", "/home/", "/Users/")
		u.Open("open", path).WaitFor("tools/call").Press("q").WaitExit()
		u.Run(on(u.Demo(), "replay", path, "--yes")...).Exits(0)
	}
}
