package export_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/session/scenario"
	"mcploupe/session/scenario/export"
	"mcploupe/session/sessiontest"
)

// player is a server that gives its results in turn, and keeps the arguments that it gets.
type player struct {
	results, got []string
	sink         transport.Sink
	done         chan struct{}
}

func (p *player) Dial(_ context.Context, sink transport.Sink) (transport.Conn, error) {
	p.sink, p.done = sink, make(chan struct{})
	sink(protocol.EventFrame(protocol.Server, protocol.Start{Transport: "stdio"}))
	return p, nil
}

func (p *player) NextExchange() uint32  { return 0 }
func (p *player) Done() <-chan struct{} { return p.done }

func (p *player) Close() error {
	p.sink(protocol.EventFrame(protocol.Server, protocol.Exit{Asked: true}))
	close(p.done)
	return nil
}

func (p *player) Send(_ context.Context, message transport.Outgoing) <-chan error {
	sent, request := make(chan error, 1), protocol.JSON(message.Data)
	var result string
	switch request.Get("method").Text() {
	case protocol.Initialize:
		result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"player","version":"1"}}`
	case protocol.ListTools:
		result = `{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`
	case protocol.CallTool:
		result, p.got = p.results[len(p.got)], append(p.got, string(request.Get("params", "arguments")))
	}
	data := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id"), result)
	go func() {
		if result != "" {
			p.sink(protocol.Frame{From: protocol.Server, Data: data})
		}
		sent <- nil
	}()
	return sent
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"{", "{{", "}}", "{{x}}", " ", "  ", "\n", "\r", "\t", "#", " #", ":", ": ", "- ", "? ", "'", `"`, `\`, `\(`, "|", ">", "*a", "&a", "!", "%", "@", "`", ",", "[", "]",
		"no", "null", "~", "<<", "0123", "1e3", "1.10", "0x1F", "2027-01-04", "12:30:45", ".inf", ".a", "---", "\n  - call: other", "word", "/", "é", "😀", "$x", "(", "+",
		"\x00", "\x1b[1m", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\ufffd", strings.Repeat("long ", 210),
	}), 0, 5).Draw(t, "pieces"), "")
})

func drawValue(t *rapid.T, depth int) protocol.JSON {
	switch kind := rapid.IntRange(0, min(depth+2, 4)).Draw(t, "kind"); kind {
	case 2:
		return protocol.JSON(rapid.SampledFrom([]string{"0", "-0", "72.00", "1E3", "1e-7", "9007199254740993", "true", "null"}).Draw(t, "literal"))
	case 3:
		return drawObject(t, depth-1)
	case 4:
		return protocol.Array(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) protocol.JSON { return drawValue(t, depth-1) }), 0, 3).Draw(t, "items")...)
	}
	return protocol.String(awkwardText.Draw(t, "text"))
}

func drawObject(t *rapid.T, depth int) protocol.JSON {
	object := protocol.Object()
	for _, name := range rapid.SliceOfN(awkwardText, 0, 3).Draw(t, "names") {
		object = object.With(name, drawValue(t, depth))
	}
	return object
}

// checkRerun exports calls, and runs them on a server that has made other ids. It must pass, and get the arguments with those.
func checkRerun(t *testing.T, rt *rapid.T, arguments, results []string, newIDs *strings.Replacer) {
	transcript, server := sessiontest.Legacy, &player{}
	for i := range arguments {
		transcript += request(i+2, "t", arguments[i]) + reply(i+2, results[i])
		server.results = append(server.results, newIDs.Replace(results[i]))
	}
	recorded := sessiontest.New(t, lint.New())
	sessiontest.Play(t, recorded, transcript)
	file, err := export.New(t.Context(), recorded, export.Options{})
	if err != nil {
		rt.Fatal(err)
	}
	parsed, err := scenario.Parse("x.yaml", file.YAML, nil)
	if err != nil || len(parsed.Steps) != len(arguments) {
		rt.Fatalf("%v in\n%s", err, file.YAML)
	}
	c := client.New(sessiontest.New(t, lint.New()), client.Options{Dialer: server, Revision: parsed.Protocol})
	for _, step := range parsed.Run(t.Context(), c, scenario.Options{}).Steps {
		for _, failure := range step.Failures {
			rt.Fatalf("%s: %s, got %s in\n%s", failure.Place, failure.Message, failure.Got, file.YAML)
		}
	}
	if got, want := strings.Join(server.got, "\n"), newIDs.Replace(strings.Join(arguments, "\n")); got != want {
		rt.Fatalf("sent\n%s\nnot\n%s\nfrom\n%s", got, want, file.YAML)
	}
}

func TestAnyExportParsesPassesAndSendsTheRecordedArguments(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var arguments, results []string
		for range rapid.IntRange(1, 3).Draw(rt, "calls") {
			result := protocol.JSON(textResult(drawValue(rt, 2).Display())).With("structuredContent", drawObject(rt, 2))
			arguments, results = append(arguments, string(drawObject(rt, 3))), append(results, string(result))
		}
		checkRerun(t, rt, arguments, results, strings.NewReplacer())
	})
}

func TestACaptureFindsANewIDOfAnotherLength(t *testing.T) {
	words := rapid.SampledFrom([]string{"", "Created ", "order ", "a.b ", "- ", "{{ ", "\n", "é ", "job_77aa1 ", "at 12:30:45 ", "(x) "})
	sentence := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(words, 0, 4).Draw(t, "words"), "") })
	rapid.Check(t, func(rt *rapid.T) {
		id := rapid.SampledFrom([][2]string{{"ord_8f3k2", "ord_zz91mmq7"}, {"48213", "7719021"}, {"3f2504e0-4f89-41d3", "6f1c-2a"}}).Draw(rt, "id")
		around := rapid.SampledFrom([]string{"%s", "%s.", "%s,", "#%s", "(%s)", `"%s"`, "`%s`", "id=%s&x=1", "shop://a/%s/card", "**%s**:"}).Draw(rt, "around")
		text := sentence.Draw(rt, "before") + fmt.Sprintf(around, id[0]) + rapid.SampledFrom([]string{"", " ", "\n", "\r\n"}).Draw(rt, "gap")
		if strings.TrimSpace(text) != text {
			text += sentence.Draw(rt, "after")
		}
		use := fmt.Sprintf(rapid.SampledFrom([]string{`{"id":"%s"}`, `{"note":"see {%s} now"}`, `{"ids":["%s"]}`}).Draw(rt, "use"), id[0])
		checkRerun(t, rt, []string{`{}`, use}, []string{textResult(text), textResult("done with " + id[0])}, strings.NewReplacer(id[0], id[1], "job_77aa1", "job_5b"))
	})
}
