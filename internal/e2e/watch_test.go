package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// saveServer writes the script that a watched test starts: each save may name another server.
func saveServer(t *testing.T, u *user, path string, server *script.Server) {
	u.WriteFile(path, "exec "+commandLine(server.Command(t))+"\n")
}

func quoteServer(tools, price string) *script.Server {
	const form = `{"message":"Which dock?","requestedSchema":{"type":"object","properties":{"dock":{"type":"string"}}}}`
	return script.New(protocol.Rev20251125).Tools(tools).
		On("tools/call quote", script.Ask("1", protocol.Elicit, form), script.Text(price)).On("tools/call wipe", script.Text("wiped"))
}

func TestASaveRerunsPinnedCallsWithTheirAnswers(t *testing.T) {
	t.Parallel()
	const quote, wipe = `{"name":"quote","inputSchema":{"type":"object"}}`, `{"name":"wipe","inputSchema":{"type":"object"}}`
	u := newUser(t)
	saveServer(t, u, "src/serve.sh", quoteServer(quote+","+wipe, "costs 10"))
	answers := u.WriteFile("answers.json", `[{"content":{"dock":"north"}}]`)
	s := u.OpenSized(120, 40, "--watch", "src", "--answers", answers, "--", "sh", "src/serve.sh").WaitFor("quote", "watching")
	s.openItem("wipe").Press("enter").WaitFor("wiped").Press("esc").WaitGone("esc back")
	s.openItem("quote").Press("enter").WaitFor("costs 10").Press("p").WaitFor("Pinned")

	stricter := strings.Replace(wipe, `"object"`, `"object","properties":{"sure":{"type":"boolean"}},"required":["sure"]`, 1)
	second := quoteServer(quote+","+stricter, "costs 12")
	saveServer(t, u, "src/serve.sh", second)
	s.WaitFor("breaking tool wipe: sure is now required", `- "costs 10"`, `+ "costs 12"`, "run 2")
	var got []string
	for _, message := range second.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			got = append(got, message.Params.Get("name").Text())
		} else if message.Type == protocol.Response {
			got = append(got, message.Result.Get("content", "dock").Text())
		}
	}
	if strings.Join(got, " ") != "quote north" {
		t.Errorf("the restarted server got %q, want only the pinned call and its answer", got)
	}
}

func TestAPinnedCallUsesTheIdThatAnEarlierOneMakes(t *testing.T) {
	t.Parallel()
	planning := func(id string) *script.Server {
		return script.New(protocol.Rev20251125).
			Tools(`{"name":"plan","inputSchema":{"type":"object"}}`, `{"name":"apply","inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}}`).
			On("tools/call plan", script.Text("made "+id)).On("tools/call apply", script.Text("applied "+id))
	}
	u := newUser(t)
	saveServer(t, u, "src/serve.sh", planning("pl_8f3k2"))
	s := u.OpenSized(120, 40, "--watch", "src", "--", "sh", "src/serve.sh").WaitFor("plan", "watching")
	s.openItem("plan").Press("enter").WaitFor("made pl_8f3k2").Press("p").WaitFor("Pinned").Press("esc").WaitGone("esc back")
	s.openItem("apply").Type("pl_8f3k2").Press("enter").WaitFor("applied pl_8f3k2").Press("p").WaitFor("p unpin")
	for _, id := range []string{"pl_77abc", "pl_qq71z"} {
		next := planning(id)
		saveServer(t, u, "src/serve.sh", next)
		s.WaitFor(`apply  same result, but for new ids or times  {"id": "` + id)
		if got := argumentsOf(t, next, "apply"); len(got) != 1 || got[0] != `{"id":"`+id+`"}` {
			t.Errorf("the restarted server got %q", got)
		}
	}
}

func TestABuildsErrorsShowAndItsOutputStartsNoLoop(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	saveServer(t, u, "src/serve.in", script.New(protocol.Rev20251125).Tools(echoTool))
	const build = `if grep -q typo src/serve.in; then printf '\033[31mline 1: no such word\033[m\n' >&2; exit 2; fi; cp src/serve.in src/serve.sh; echo >> builds`
	s := u.OpenSized(120, 40, "--watch", "src", "--build", build, "--", "sh", "src/serve.sh").WaitFor("echo").WaitGone("first build")
	s.Press("enter").Type("half typed")

	u.WriteFile("src/serve.in", "typo")
	s.WaitFor("the build exited with code 2", "line 1: no such word", "half typed")
	saveServer(t, u, "src/serve.in", script.New(protocol.Rev20251125).Tools(echoTool, `{"name":"fresh","inputSchema":{"type":"object"}}`))
	s.WaitFor("added tool fresh", "p pins a call", "half typed")
	// The first build is repeated once, which is how its output is told from an edit.
	if builds, _ := os.ReadFile(filepath.Join(u.Dir, "builds")); len(builds) > 4 {
		t.Errorf("%d builds ran", len(builds))
	}
}

func TestWatchingWhatIsNotThereIsAnError(t *testing.T) {
	t.Parallel()
	s := newUser(t).Open("--watch", "scr", "--", "true")
	if code := s.WaitFor("--watch: scr: no such file").WaitExit(); code != 2 {
		t.Errorf("exit code %d", code)
	}
}
