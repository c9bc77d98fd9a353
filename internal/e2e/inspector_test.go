package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// openItem finds a tool, resource or prompt in the pane in view, and opens it.
func (s *screen) openItem(name string) *screen {
	s.t.Helper()
	return s.Press("/").Type(name).WaitFor("/ "+name, "esc done").WaitGone("matches. Try").Press("enter")
}

// command runs an action through the palette.
func (s *screen) command(label string) *screen {
	s.t.Helper()
	return s.Press("ctrl+p").WaitFor("Commands").Type(label).Press("enter")
}

const (
	echoTool  = `{"name":"echo","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}`
	plainTool = `{"name":"plain","inputSchema":{"type":"object"}}`
)

func TestOneFieldToolIsEnterTextEnter(t *testing.T) {
	u := newUser(t)
	server := script.New(protocol.Rev20251125).Tools(echoTool).
		On("tools/call echo", script.Text("first answer")).
		On("tools/call echo", script.Text("second answer"))
	s := u.OpenSized(80, 24, target(server.Command(t))...).WaitFor("echo", "1 Tools 1")
	s.Press("enter").Type("it's q 2").Press("enter").WaitFor("first answer", "run 1")
	s.Press("r").WaitFor("second answer", "run 2")
	s.Press("v", "v").WaitFor("first answer", "second answer")
	s.Press("v", "[").WaitFor("first answer", "run 1 of 2")
	s.Press("e").Type("!").Press("enter").WaitFor("run 3")
	s.Press("C").WaitClipboard(`mcploupe call echo --args '{"text":"it'\''s q 2!"}' -- `)

	var sent []string
	for _, message := range server.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			sent = append(sent, message.Params.Get("arguments", "text").Text())
		}
	}
	if got := strings.Join(sent, "|"); got != "it's q 2|it's q 2|it's q 2!" {
		t.Errorf("the server got %s", got)
	}
	if code := s.Press("q").WaitExit(); code != 0 {
		t.Errorf("q exited with %d", code)
	}
}

func TestArgumentsAreRememberedBetweenRuns(t *testing.T) {
	u := newUser(t)
	s := u.Open("demo").WaitFor("search_orders").openItem("search_orders")
	s.Type("zebra-42").Press("enter").WaitFor("run 1")
	eventually(t, "the arguments are saved", func() bool {
		saved, _ := filepath.Glob(filepath.Join(u.State, "history", "*"))
		return len(saved) > 0
	})
	s.Press("q").WaitExit()
	u.Open("demo").WaitFor("search_orders").Click("search_orders").WaitFor("zebra-42").Press("r").WaitFor("run 1")
}

func TestTypingIsKeptWhileBrowsingAndRestarting(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(echoTool, plainTool)
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("plain")
	s.Press("enter").Type("half a thought").Press("tab").WaitFor("enter open")
	s.Press("j").WaitGone("half a thought").Press("k").WaitFor("half a thought")
	s.Press("R")
	eventually(t, "the tools are listed again", func() bool { return countReceived(t, server, protocol.ListTools) == 2 })
	s.WaitFor("half a thought")
}

func countReceived(t *testing.T, server *script.Server, method string) (count int) {
	for _, message := range server.Received(t) {
		if message.Method.Is(method) {
			count++
		}
	}
	return count
}

func TestCallsRunSideBySideAndCanBeCancelled(t *testing.T) {
	server := script.New(protocol.Rev20251125).Tools(`{"name":"slow","inputSchema":{"type":"object"}}`, plainTool).
		On("tools/call slow", script.Notify(protocol.Progress, `{"progressToken":$token,"progress":3,"total":4,"message":"nearly there"}`)).
		On("tools/call plain", script.Text("done meanwhile"))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("plain")
	s.Press("enter", "enter").WaitFor("75%", "nearly there", "x cancel")
	s.Click("plain").Press("enter", "enter").WaitFor("done meanwhile")
	s.Press("tab", "k").WaitFor("x cancel").Press("x").WaitFor("No result")
	awaitReceived(t, server, protocol.Cancelled)
}

func TestListChangesAreMarked(t *testing.T) {
	tool := func(name, description string) string {
		return `{"name":"` + name + `","description":"` + description + `","inputSchema":{"type":"object"}}`
	}
	server := script.New(protocol.Rev20251125).
		On("tools/list", script.Result(`{"tools":[`+tool("kept", "old words")+`,`+tool("dropped", "")+`]}`)).
		On("tools/list", script.Result(`{"tools":[`+tool("fresh", "")+`,`+tool("kept", "other words")+`]}`))
	s := newUser(t).Open(target(server.Command(t))...).WaitFor("dropped")
	s.Press("L").WaitFor("fresh", " new", " changed", " removed", `- "old words"`, `+ "other words"`)
	s.Press("d").WaitFor(`"inputSchema"`)
}

func TestResourcesAreReadSubscribedAndMadeFromTemplates(t *testing.T) {
	for _, revision := range []protocol.Revision{protocol.Rev20251125, protocol.Rev20260728} {
		t.Run(string(revision), func(t *testing.T) {
			u := newUser(t)
			s := u.Open(u.Demo("--protocol", string(revision))...).WaitFor("list_orders")
			s.Press("2").WaitFor("orders://recent", "orders://order/{id}").Press("enter").WaitFor("Example Books")
			s.Press("s").WaitFor("Subscribed to updates")
			s.Press("1").openItem("create_order").Press("ctrl+r").WaitFor("ctrl+r fields").Press("ctrl+g", "ctrl+r")
			s.Type("Sample Shop").Press("down", "down", "down").Type("A-17").Press("enter").WaitFor("run 1")
			s.Press("2").WaitFor("Updated on the server").Press("r").WaitFor("run 2").WaitGone("Updated on the server")
			s.Press("s").WaitGone("Subscribed to updates")

			s.Click("orders://order/{id}").Press("enter").Type("1041").WaitFor("→ orders://order/1041")
			s.Press("enter").WaitFor("Demo Studio", "run 1").Press("C").WaitClipboard("mcploupe read orders://order/1041 ")
			s.Press("u").WaitFor("Read a resource").Type("orders://nowhere").Press("enter").WaitFor("not listed", "✗")
		})
	}
}

func TestPromptArgumentsComplete(t *testing.T) {
	s := newUser(t).Open("demo").WaitFor("list_orders").Press("3").WaitFor("apology").openItem("apology")
	s.Type("103").WaitFor("1038").Type("8").Press("enter").WaitFor("apology for the delay of order 1038")
}

func TestRecordingShowsEachToolsRuns(t *testing.T) {
	u := newUser(t)
	file := filepath.Join(u.Dir, "session.jsonl")
	u.Run(on(u.Demo(), "call", "search_orders", "--arg", "query=1041", "--record", file)...).Exits(0)
	s := u.Open("open", file).WaitFor("recording,", "Order desk")
	s.Press("1").WaitFor("create_order").Click("search_orders").WaitFor("Demo Studio", "run 1")
	s.Press("r").WaitFor("Nothing can be sent from a recording")
}

func TestServerPaneChangesTheSessionAndMasksSecrets(t *testing.T) {
	const secret = "correct-horse-battery"
	u := newUser(t)
	s := u.OpenSized(160, 45, on(u.Demo(), "-e", "API_TOKEN="+secret)...).WaitFor("list_orders")
	s.Press("7").WaitFor("API_TOKEN=", "Server capabilities", "Instructions", ".jsonl")
	s.Press("p").WaitFor("The server answered in")
	s.Press("l").WaitFor("emergency").Type("warn").Press("enter").WaitFor("The log level is now warning")
	s.Press("a").WaitFor("Add a root").Type(u.Dir).Press("enter").WaitFor("· file:///")
	s.Press("x").WaitFor("Remove a root").Press("enter").WaitFor("None. A root is")
	s.Press("c").WaitFor("Switch a capability").Type("sampling.tools").Press("enter").WaitFor("sampling.tools is switched off")
	if strings.Contains(s.Output(), secret) {
		t.Error("the secret reached the terminal")
	}
}

func TestHelpAndPaletteWorkWhileTyping(t *testing.T) {
	s := newUser(t).Open("demo").WaitFor("search_orders", "Prompts 2").openItem("search_orders").Type("?:q")
	s.Press("f1").WaitFor("Edit the arguments as JSON").Press("f1").WaitFor("?:q", "enter call")
	s.command("go to server").WaitFor("Server capabilities")
	s.command("apology").WaitFor("Apologises for a late order")
}

func TestPlainTerminalsGetNoColourAndOnlyASCII(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "NO_COLOR=1")
	s := u.Open("demo", "--ascii").WaitFor("list_orders", "[1 Tools").Press("j", "enter").Type("1041").Press("enter").WaitFor("run 1")
	if at := strings.IndexFunc(s.Output(), func(r rune) bool { return r > 0x7f }); at >= 0 {
		t.Errorf("not ASCII: %q", s.Output()[at:][:8])
	}
	if strings.Contains(s.Output(), "38;") || strings.Contains(s.Output(), "48;") {
		t.Error("a colour was set")
	}
}

func TestAnySizeIsSurvived(t *testing.T) {
	s := newUser(t).Open("demo").WaitFor("list_orders").Press("enter", "enter").WaitFor("run 1")
	for _, size := range [][2]int{{1, 1}, {7, 3}, {33, 9}, {250, 5}, {20, 70}} {
		s.Resize(size[0], size[1]).Press("?", "?", "2", "3", "4", "5", "6", "7", "1")
	}
	s.Resize(80, 24).WaitFor("run 1", "? help").Press("z").WaitGone("search_orders").Press("z").WaitFor("search_orders")
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	needShell(t)
	for name, leave := range map[string]func(*screen){
		"ctrl+c while typing": func(s *screen) { s.Press("/", "ctrl+c") },
		"SIGTERM":             func(s *screen) { s.Signal(syscall.SIGTERM) },
		"SIGHUP":              func(s *screen) { s.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newUser(t).Open("demo").WaitFor("list_orders")
			pid := serverPID(s)
			leave(s)
			if code := s.WaitExit(); code < 128 {
				t.Errorf("exited with %d", code)
			}
			awaitGone(t, pid)
		})
	}
}

func serverPID(s *screen) string {
	_, after, _ := strings.Cut(s.Press("7").WaitFor("stdio, process ").Screen(), "stdio, process ")
	s.Press("1")
	return strings.Fields(after)[0]
}
