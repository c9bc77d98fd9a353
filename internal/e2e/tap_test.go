//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/recordings"
)

// tappedFrames returns what the user's newest recording holds now.
func tappedFrames(u *user) (frames []protocol.Frame) {
	u.t.Helper()
	path, err := recordings.Newest(filepath.Join(u.State, "recordings"))
	must(u.t, err)
	log, err := recordings.Open(path)
	must(u.t, err)
	defer log.Close()
	must(u.t, log.Read(context.Background(), false, func(frame protocol.Frame) {
		frame.Data = slices.Clone(frame.Data)
		frames = append(frames, frame)
	}))
	return frames
}

func linesFrom(frames []protocol.Frame, from protocol.Side, channel protocol.Channel) string {
	var lines []string
	for _, frame := range frames {
		if frame.From == from && frame.Channel == channel {
			lines = append(lines, string(frame.Data))
		}
	}
	return strings.Join(lines, "\n")
}

func TestATapForwardsAndRecordsAnyBytes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	sent := `{"jsonrpc":"2.0","id":1,"result":{}}` + "\r\nnot JSON\n\n\xff\x00\x1b[2J\n" +
		`{"jsonrpc":"2.0","id":9223372036854775807,"result":{"text":"` + strings.Repeat("a", 20<<20) + "\"}}\nsmall\nunfinished"
	got := u.RunWithInput(sent, "tap", "--", "sh", "-c", "cat; printf 'to\\r\\nstderr' >&2; exit 7").Exits(7)
	if got.Stdout != sent || got.Stderr != "to\r\nstderr" {
		t.Errorf("the bytes changed on their way: %d of %d, and %q", len(got.Stdout), len(sent), got.Stderr)
	}
	frames := tappedFrames(u)
	if linesFrom(frames, protocol.Client, protocol.Wire) != sent || linesFrom(frames, protocol.Server, protocol.Wire) != sent {
		t.Error("the recording differs from what passed")
	}
	if start, _ := frames[0].Event().(protocol.Start); !start.Tapped || linesFrom(frames, protocol.Server, protocol.Stderr) != "to\r\nstderr" {
		t.Errorf("the recording begins with %s, or lacks stderr", frames[0].Data)
	}
	if left, _ := os.ReadDir(filepath.Join(u.State, "taps")); len(left) > 0 {
		t.Errorf("the tap left %v behind", left)
	}
}

func TestATapLogsNoReplyBeforeItsRequest(t *testing.T) {
	t.Parallel()
	const calls = 30_000
	u := newUser(t)
	var sent strings.Builder
	for n := range calls {
		fmt.Fprintln(&sent, n)
	}
	u.RunWithInput(sent.String(), "tap", "--", "cat").Exits(0)
	var count [2]int
	for _, frame := range tappedFrames(u) {
		if frame.Channel != protocol.Wire {
			continue
		}
		if string(frame.Data) != strconv.Itoa(count[frame.From]) || frame.From == protocol.Server && count[protocol.Server] >= count[protocol.Client] {
			t.Fatalf("%s from the %s comes after %v", frame.Data, frame.From, count)
		}
		count[frame.From]++
	}
	if count != [2]int{calls, calls} {
		t.Errorf("the recording has %v frames", count)
	}
}

func TestATapPassesSignalsAndDiesAsItsServerDid(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	p := u.Start("tap", "--", "sh", "-c", `trap 'echo got USR1' USR1; trap 'exit 9' TERM; echo ready; while :; do read -r _; done`)
	p.Stdout.WaitFor("ready")
	p.Signal(syscall.SIGUSR1)
	p.Stdout.WaitFor("got USR1")
	p.Signal(syscall.SIGTERM)
	p.Wait().Exits(9)

	for _, signal := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGKILL, syscall.SIGINT, syscall.SIGUSR2} {
		p := u.Start("tap", "--", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", signal))
		ended := p.Wait()
		if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal || ended.Stderr != "" {
			t.Errorf("after %v: %v\n%s", signal, p.cmd.ProcessState, ended)
		}
	}
	u.Run("tap", "--", "no-such-server").Exits(127).Says("no-such-server")
}

func TestAServerDoesNotOutliveAKilledTap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The child holds the pipe open for as long as it lives.
	fifo := filepath.Join(u.Dir, "alive")
	must(t, syscall.Mkfifo(fifo, 0o600))
	p := u.Start("tap", "--", "sh", "-c", "sleep 120 > alive & echo ready; wait")
	alive, err := os.Open(fifo)
	must(t, err)
	defer alive.Close()
	p.Stdout.WaitFor("ready")
	p.Signal(syscall.SIGKILL)
	ended := make(chan struct{})
	go func() {
		_, _ = io.ReadAll(alive)
		close(ended)
	}()
	eventually(t, "the server's child is gone", func() bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	})
}

func TestNothingOfOursStopsATap(t *testing.T) {
	t.Parallel()
	sent := strings.Repeat(`{"jsonrpc":"2.0","method":"ping","id":1}`+"\n", 20_000)
	for name, spoil := range map[string]func(*user){
		"broken settings": func(u *user) { u.WriteFile(filepath.Join(u.State, "config.toml"), "timeout = = 3") },
		"no state folder": func(u *user) { u.Env = append(u.Env, "MCPLOUPE_HOME="+u.WriteFile("a-file", "")) },
		"no home":         func(u *user) { u.Env = append(u.Env, "MCPLOUPE_HOME=", "HOME=") },
		"a disk that fills": func(u *user) {
			u.Binary = u.WriteFile("limited", "#!/bin/sh\nulimit -f 16\nexec "+u.Binary+` "$@"`)
			must(u.t, os.Chmod(u.Binary, 0o700))
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			spoil(u)
			got := u.RunWithInput(sent, "tap", "--", "cat").Exits(0)
			if got.Stdout != sent {
				t.Errorf("%d of %d bytes came through", len(got.Stdout), len(sent))
			}
			if warned := strings.Count(got.Stderr, "not recorded"); warned > 1 || (warned == 0) != (name == "broken settings") {
				t.Errorf("stderr: %s", got.Stderr)
			}
		})
	}
}

func TestATapMasksTheHostsSecretsOnlyInItsRecording(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "SHOP_KEY=CANARY-11111111")
	u.Run("tap", "--", "sh", "-c", `echo "$SHOP_KEY $2"; echo "$SHOP_KEY" >&2`, "sh", "--token", "CANARY-22222222").
		Exits(0).Prints("CANARY-11111111 CANARY-22222222").Says("CANARY-11111111")
	for _, frame := range tappedFrames(u) {
		if strings.Contains(string(frame.Data), "CANARY") {
			t.Errorf("the recording holds %s", frame.Data)
		}
	}
}

// tappedHost is a host that a test drives line by line, through a tap.
type tappedHost struct {
	*process
	server *script.Server
}

func startTappedHost(u *user) tappedHost {
	server := script.New(protocol.Rev20251125).
		Tools(`{"name":"weigh","inputSchema":{"type":"object","properties":{"parcel":{"type":"string"}}}}`).
		On("tools/call weigh", script.Text("3 kg"))
	h := tappedHost{u.Start(on(target(server.Command(u.t)), "tap", "--name", "scales")...), server}
	h.say(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"Example Desk","version":"1"}}}`)
	h.Stdout.WaitFor(`"id":0`)
	h.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	h.say(`{"jsonrpc":"2.0","id":"list","method":"tools/list"}`)
	h.Stdout.WaitFor(`"id":"list"`)
	return h
}

func (h tappedHost) say(line string) {
	h.t.Helper()
	_, err := io.WriteString(h.Stdin, line+"\n")
	must(h.t, err)
}

func (h tappedHost) weigh(id int) {
	h.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"weigh","arguments":{"parcel":"box-%d"}}}`, id, id))
}

func (s *screen) breakAt(filter string) *screen {
	s.t.Helper()
	s.Press("B").WaitFor("A breakpoint holds").Press("b").WaitFor("Set a breakpoint").Type(filter).Press("enter")
	return s.WaitFor("1 breakpoint", "held 0").Press("esc").WaitGone("held 0")
}

func (s *screen) waitHeld(label string) *screen {
	s.t.Helper()
	return s.WaitFor("Held: "+label, "c continue")
}

func TestThePickerShowsTapsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.Open().WaitFor("demo")
	first := startTappedHost(u)
	s.WaitFor("tap: Example Desk")
	first.Signal(syscall.SIGKILL)
	s.WaitGone("tap: Example Desk")

	second := startTappedHost(u)
	s.WaitFor("tap: Example Desk").Press("enter").WaitFor("following", "tools/list")
	second.weigh(1)
	s.WaitFor("tools/call weigh").Press("1").WaitFor("parcel")
	startTappedHost(u)
	s.WaitFor("A tap has started on scales")
	u.Open().WaitFor("tap: Example Desk")
}

func TestATappedCallOpensInOurOwnForm(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	h := startTappedHost(u)
	h.weigh(41)
	s := u.Open().WaitFor("tap: Example Desk").Press("enter").WaitFor("tools/call weigh", "try it")
	s.Press("r").WaitFor("Open a connection of your own", "how the tap reaches it").Press("y")
	s.WaitGone("following ").WaitFor("box-41", "enter call").Press("enter").WaitFor("3 kg")
}

func TestARecordingsServerIsConfirmedAndItsSecretsAskedFor(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	command := append([]string{"sh", "-c", `echo "$1" > started; shift; exec "$@"`, "sh", "[secret:token]"}, serverWithTool(t, "weigh")...)
	file := u.WriteFile("theirs.jsonl", `{"mcploupe":1}
{"t":"2027-01-02T12:00:00Z","from":"client","conn":1,"event":{"type":"start","transport":"stdio","command":`+string(protocol.Strings(command...))+`}}
{"t":"2027-01-02T12:00:01Z","from":"client","conn":1,"msg":{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"weigh"}}}
`)
	s := u.Open("open", file).WaitFor("try it").Press("r").WaitFor("> started", "only if you trust it")
	s.Press("enter").WaitGone("only if you trust it").Press("r").WaitFor("only if you trust it").Press("y").WaitFor("Enter the value of token")
	started := filepath.Join(u.Dir, "started")
	if _, err := os.Stat(started); err == nil {
		t.Fatal("the command ran before it was confirmed and complete")
	}
	s.Type("opensesame").Press("enter").WaitFor("enter call")
	if given, _ := os.ReadFile(started); string(given) != "opensesame\n" {
		t.Errorf("the server got %q", given)
	}
}

func TestBreakpointsOnATap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	h := startTappedHost(u)
	s := u.OpenSized(80, 24).WaitFor("tap: Example Desk").Press("enter").WaitFor("tools/list").breakAt("tool:weigh is:request")

	h.weigh(1)
	s.waitHeld("tools/call weigh #1")
	h.say(`{"jsonrpc":"2.0","id":"alive","method":"ping"}`)
	h.Stdout.WaitFor(`"id":"alive"`)
	s.Press("s").waitHeld("reply to tools/call weigh #1").Press("e").WaitFor("The message to send").Type("oops").Press("ctrl+s").WaitFor("not JSON").Press("ctrl+s")
	h.Stdout.WaitFor("\noops{")

	h.weigh(2)
	s.waitHeld("tools/call weigh #2").Press("x").WaitFor("The error to answer with").Press("ctrl+s")
	h.Stdout.WaitFor(`{"jsonrpc":"2.0","id":2,"error":{"code":-32603,"message":"refused at a breakpoint"}}`)
	h.weigh(3)
	s.waitHeld("tools/call weigh #3").Press("d").WaitGone("Held:")
	h.weigh(4)
	s.waitHeld("tools/call weigh #4").Press("t").WaitFor("after this long").Type("20ms").Press("enter")
	h.Stdout.WaitFor(`"id":4`)

	h.weigh(5)
	s.waitHeld("tools/call weigh #5").Press("esc").WaitFor("1 held B").Signal(syscall.SIGKILL)
	h.Stdout.WaitFor(`"id":5`)
	h.weigh(6)
	h.Stdout.WaitFor(`"id":6`)
	must(t, h.Stdin.Close())
	h.Wait().Exits(0)

	var reached []string
	for _, message := range h.server.Received(t) {
		if message.Method.Is(protocol.CallTool) {
			reached = append(reached, string(message.ID))
		}
	}
	if !slices.Equal(reached, []string{"1", "4", "5", "6"}) {
		t.Errorf("the server got the calls %v", reached)
	}
	frames := tappedFrames(u)
	if got := linesFrom(frames, protocol.Server, protocol.Wire) + "\n"; got != h.Stdout.String() {
		t.Errorf("the recording's messages are not what the host got:\n%s", got)
	}
	if events := linesFrom(frames, protocol.Server, protocol.Meta); !strings.Contains(events, "3 kg") || !strings.Contains(events, `"how":"edited"`) {
		t.Errorf("the recording lacks the original of the edited reply:\n%s", events)
	}
}

func TestBreakpointsInOurOwnSession(t *testing.T) {
	t.Parallel()
	server := script.New(protocol.Rev20251125).On("tools/call weigh", script.Text("3 kg")).
		Tools(`{"name":"weigh","annotations":{"destructiveHint":true},"inputSchema":{"type":"object"}}`)
	u, command := newUser(t), target(server.Command(t))
	s := u.Open(command...).WaitFor("weigh").Press("enter", "enter").WaitFor("3 kg")
	s.Press("alt+4").WaitFor("c compose").Press("b").WaitFor("tool:weigh is:request").Press("enter").WaitFor("1 breakpoint")
	s.Press("r").waitHeld("tools/call weigh").Press("a").WaitFor("The result to answer with").Press("ctrl+s")
	s.WaitGone("Held:").WaitFor("answered at a breakpoint").Press("q").WaitExit()

	replayed := u.Run(on(command, "replay", u.Newest(), "--yes")...).Exits(0).Says("DESTRUCTIVE tools/call weigh").Prints("never reached the server", "1 not compared")
	if sent := argumentsSent(t, server); len(sent) != 2 || strings.Contains(replayed.Stderr, "2 times") {
		t.Errorf("in both runs the server got %q, after %s", sent, replayed.Stderr)
	}
}

func TestServersPrintsAnEntryWithATapInIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tap := string(protocol.Strings("tap", "--name", "desk", "--state", u.State, "--", "mcploupe", "demo", "serve"))
	u.WriteFile("hosts.json", `{"mcpServers": { // ours
		"desk": {"command": "mcploupe", "args": ["demo", "serve"], "env": {"SIZE": "${SIZE:-9}"}, "alwaysAllow": ["x"]},
		"far": {"type": "http", "url": "https://example.com/v1/mcp", "headers": {"X-Team": "a"}}}}`)
	entry := protocol.JSON("{" + u.Run("servers", "--config", "hosts.json", "--tap", "desk").Exits(0).Says("hosts.json:2").Stdout + "}")
	want := `{"desk":{"command":` + string(protocol.String(u.Binary)) + `,"args":` + tap + `,"env":{"SIZE":"${SIZE:-9}"},"alwaysAllow":["x"]}}`
	if string(entry.Compact()) != want {
		t.Errorf("got %s, want %s", entry.Compact(), want)
	}
	u.WriteFile("tapped.json", `{"mcpServers":`+string(entry)+`}`)
	u.Run("list", "tools", "--config", "tapped.json", "desk").Exits(0).Prints("get_order")
	u.Run("servers", "--config", "tapped.json", "--tap", "desk").Exits(2).Says("tapped already")
	u.Run("servers", "--config", "hosts.json", "--tap", "far").Exits(0).Prints(`"url": "http://127.0.0.1:18`, `/v1/mcp"`, "X-Team").Says("--listen 18", "https://example.com/v1/mcp")

	u.WriteFile("hosts.toml", "[mcp_servers.desk]\ncommand = 'mcploupe'\nargs = ['demo', 'serve']\ntool_timeout_sec = 90\n[mcp_servers.desk.env]\n'A.B' = 'c:\\d'\n")
	u.WriteFile("tapped.toml", u.Run("servers", "--config", "hosts.toml", "--tap", "desk").Exits(0).Prints("[mcp_servers.desk]", `env = { "A.B" = "c:\\d" }`, "tool_timeout_sec = 90").Stdout)
	u.Run("list", "tools", "--config", "tapped.toml", "desk").Exits(0).Prints("get_order")
}
