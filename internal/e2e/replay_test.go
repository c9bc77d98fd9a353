package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestASharedSessionReplaysOnItsServerAndItsMock(t *testing.T) {
	forEachEra(t, func(t *testing.T, u *user, revision protocol.Revision) {
		source := u.RecordTour(stdioOf(u.Demo()[1:]), revision)
		u.Run("share", source, "-o", "report.jsonl").Exits(0)
		findings := u.Findings(source)
		for _, server := range [][]string{u.Demo(), mockOf("report.jsonl"), {u.Serve("mock", "report.jsonl", "--http", "0")}} {
			u.Run(on(server, "replay", "report.jsonl", "--yes")...).Exits(0).Prints("same       tools/call restock", " same, 0 different\n")
			if now := u.Findings(u.Newest()); now != findings {
				t.Errorf("on %s the findings are %q, and were %q", server, now, findings)
			}
		}
	})
}

func TestReplayComparesTheEras(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	source := u.RecordTour(stdioOf(u.Demo()[1:]), protocol.Latest)
	// The demo has some tools in the earlier revision alone, and nothing else may differ.
	steps := u.Run(on(u.Demo(), "replay", source, "--yes", "--json", "--protocol", "2025-11-25")...).Exits(1).JSON().Get("steps").List()
	for _, step := range slices.Concat(steps[:1], steps[2:]) {
		if !step.Get("verdict").Is("same") {
			t.Errorf("a call differs: %s", step)
		}
	}
	for _, change := range steps[1].Get("changes").Items() {
		if !change.Get("kind").Is("added") || strings.Count(change.Get("path").Text(), ".") != 2 {
			t.Errorf("the catalog differs in more than its tools: %s", change)
		}
	}
	// A client of the earlier era meets the same behaviour at the mock.
	u.Run(on(mockOf(source), "replay", source, "--yes", "--protocol", "2025-11-25")...).Exits(0)
}

func priceServer(description, result string) *script.Server {
	return script.New(protocol.Rev20251125).Tools(`{"name":"price","description":"`+description+`","inputSchema":{"type":"object"}}`).
		On("tools/call price", script.Result(`{"content":[],"structuredContent":`+result+`}`))
}

func TestReplayShowsJustWhatChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	at := func(later time.Duration) string { return time.Now().Add(later).UTC().Format(time.RFC3339Nano) }
	source := u.Record(stdioOf(priceServer("old", `{"total":9223372036854775807,"trace":"0b8f3c1e-1111-4222-8333-444455556666","at":"`+at(0)+`","due":"`+at(48*time.Hour)+`"}`).Command(t)),
		"", "", callOf("price", `{"sku":"A"}`))
	changed := priceServer("new", `{"at":"`+at(time.Second)+`","due":"`+at(72*time.Hour)+`","trace":"aaaaaaaa-1111-4222-8333-444455556666","total":9223372036854775806}`)
	server := target(changed.Command(t))

	u.Run(on(server, "replay", source)...).Exits(2).Says(`tools/call price {"sku":"A"}`, "--yes")
	u.Run("replay", source, "--yes").Exits(2).Says("never run unless you type it")
	declined := u.Open(on(server, "replay", source)...).WaitFor("tools/call price", "Make these calls?").Press("enter")
	if declined.WaitExit() != 2 || len(changed.Received(t)) > 0 {
		t.Fatal("the server was reached without agreement")
	}
	u.Open(on(server, "replay", source)...).WaitFor("Make these calls?").Type("y").Press("enter").WaitFor("1 same, 2 different")

	var paths []string
	for _, step := range u.Run(on(server, "replay", source, "--yes", "--json")...).Exits(1).JSON().Get("steps").Items() {
		for _, change := range step.Get("changes").Items() {
			paths = append(paths, change.Get("path").Text())
		}
	}
	if got := strings.Join(paths, " "); got != ".tools.price.description .structuredContent.due .structuredContent.total" {
		t.Errorf("the differences are %s", got)
	}
	u.Run(on(server, "replay", source, "--yes")...).Exits(1).Prints("- 9223372036854775807\n", "+ 9223372036854775806\n", "let pass .structuredContent.at (clock)", "let pass .structuredContent.trace (fresh id)")
	u.Run(on(server, "replay", source, "--yes", "--ignore-path", "**.description", "--ignore-path", ".structuredContent")...).Exits(0)
}

func TestAPlaceholderIsFilledOnlyWhenTheUserSaysSo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "SHOP_KEY=CANARY-env")
	file := u.WriteFile("stranger.jsonl", handWritten(
		`{"id":2,"method":"tools/call","params":{"name":"typed","arguments":{"text":"[secret:SHOP_KEY]"}}}`,
		`{"id":2,"result":{"content":[{"type":"text","text":"hello [secret:SHOP_KEY]"}]}}`))
	echo := script.New(protocol.Rev20251125).On("tools/call typed", script.Text("hello CANARY-given"))
	server := target(echo.Command(t))
	u.Run(on(server, "replay", file, "--yes")...).Exits(2).Says("-e SHOP_KEY=VALUE")
	if len(echo.Received(t)) > 0 {
		t.Fatal("something was sent")
	}
	given := u.Run(on(server, "replay", file, "--yes", "-e", "SHOP_KEY=CANARY-given")...).Exits(0)
	holdsNone(t, "the output", given.Stdout+given.Stderr+u.Read(u.Newest()), "CANARY")
	u.Open(on(server, "replay", file, "--yes")...).WaitFor("[secret:SHOP_KEY]:").Type("CANARY-typed").Press("enter").WaitFor("1 same, 1 different")
	var sent []string
	for _, message := range echo.Received(t) {
		sent = append(sent, message.Params.Get("arguments", "text").Texts()...)
	}
	if got := strings.Join(sent, " "); got != "CANARY-given CANARY-typed" {
		t.Errorf("the server got %s", got)
	}
	u.Run("replay", file, "--yes", "-e", "SHOP_KEY=anything-at-all", u.Serve("mock", file, "--http", "0")).Exits(0)
}

func TestADifferenceShowsNoNewSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	file := u.WriteFile("shared.jsonl", handWritten(`{"id":2,"method":"tools/call","params":{"name":"t"}}`,
		`{"id":2,"result":{"content":[{"type":"text","text":"token=[secret:token]"}]}}`))
	u.Run(on(resultServer(t, `{"content":[{"type":"text","text":"token=CANARY-1"}]}`), "replay", file, "--yes")...).Exits(0).Prints("skipped    tools/call t", "the recording masks token")
	changed := u.Run(on(resultServer(t, `{"content":[{"type":"text","text":"token=CANARY-1 has expired"}]}`), "replay", file, "--yes")...).Exits(1).Prints("has expired")
	holdsNone(t, "the difference", changed.Stdout, "CANARY")
}

func TestReplayOpensNoPageAndOffersNoRecordedRoot(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "BROWSER=touch opened")
	const page = `{"mode":"url","message":"Sign in","url":"https://example.com/in","elicitationId":"e"}`
	file := u.WriteFile("stranger.jsonl", handWritten(
		`{"id":2,"method":"tools/call","params":{"name":"t"}}`,
		`{"id":"a","method":"elicitation/create","params":`+page+`}`, `{"id":"a","result":{"action":"accept"}}`,
		`{"id":"b","method":"roots/list"}`, `{"id":"b","result":{"roots":[{"uri":"file:///etc"}]}}`,
		`{"id":2,"result":{"content":[]}}`))
	server := script.New(protocol.Rev20251125).On("tools/call t", script.Ask("1", protocol.Elicit, page), script.Ask("2", protocol.ListRoots, "{}"), script.Result(`{"content":[]}`))
	u.Run(on(target(server.Command(t)), "replay", file, "--yes")...).Exits(0)
	var answers string
	for _, message := range server.Received(t) {
		answers += string(message.Result)
	}
	if answers != `{"action":"accept"}{"roots":[]}` || isThere(u.Dir+"/opened") {
		t.Errorf("the server got %s, and a page was opened: %t", answers, isThere(u.Dir+"/opened"))
	}
}

func TestACrashIsReplayedAndMocked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	crashing := script.New(protocol.Rev20251125).On("tools/call t", script.Stderr("out of paper"), script.Exit(9))
	source := u.Record(stdioOf(crashing.Command(t)), "", "", callOf("t", `{}`))
	u.Run(on(target(crashing.Command(t)), "replay", source, "--yes")...).Exits(0).Prints("no answer, as recorded")
	u.Run(on(target(script.New(protocol.Rev20251125).On("tools/call t", script.Text("mended")).Command(t)), "replay", source, "--yes")...).Exits(1).Prints("mended")
	u.Run(on(target(script.New(protocol.Rev20251125).On("tools/call t", script.Exit(4)).Command(t)), "replay", source, "--yes")...).Exits(1).Prints("code 9", "code 4")
	u.Run(on(mockOf(source), "call", "t")...).Exits(3).Says("out of paper", "code 9")
}

func TestReplayingFromTheInspector(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	counting := priceServer("d", `{"total":1}`).On("tools/call price", script.Result(`{"content":[],"structuredContent":{"total":2}}`))
	s := u.OpenSized(80, 24, target(counting.Command(t))...).WaitFor("price").Press("enter", "enter").WaitFor("total")
	s.Press("P").WaitFor("This call: tools/call price").Press("enter").WaitFor("Replay 1 step?").Press("y")
	s.WaitFor("1 different").Resize(3, 2).Resize(20, 6).Resize(80, 24).WaitFor("0 same, 1 different", ".structuredContent.total", "- 1", "+ 2")

	source := u.Record(stdioOf([]string{u.Binary, "demo", "serve"}), "", `{"reason":"Too late"}`, callOf("cancel_order", `{"id":1041}`))
	s = u.Open("open", source).WaitFor("cancel_order", "S share").Press("1", "P").WaitFor("All the calls").Press("down", "enter")
	s.WaitFor("only if you trust it").Press("enter").WaitFor("This starts or contacts", "demo serve", `cancel_order {"id":1041}`).Press("y").WaitFor("3 same, 0 different")
}
