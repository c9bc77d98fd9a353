//go:build interop && unix

package e2e

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
)

// between returns a server's command with a tap in front, and a check that each direction's bytes were the same on both sides of it.
func between(u *user, server []string) (command []string, identical func()) {
	spied := func(side string) []string {
		return []string{"sh", "-c", `tee "$0.up" | "$@" | tee "$0.down"`, filepath.Join(u.Dir, side)}
	}
	return slices.Concat(spied("host"), []string{u.Binary, "tap", "--"}, spied("server"), server), func() {
		for _, way := range []string{".up", ".down"} {
			eventually(u.t, "the bytes are the same on both sides, going "+way, func() bool {
				host, _ := os.ReadFile(filepath.Join(u.Dir, "host"+way))
				server, _ := os.ReadFile(filepath.Join(u.Dir, "server"+way))
				return len(host) > 0 && bytes.Equal(host, server)
			})
		}
	}
}

// spy is a plain proxy that keeps the bodies of each exchange.
type spy struct {
	URL       string
	mu        sync.Mutex
	exchanges []*transcript
}

func startSpy(t *testing.T, server string) *spy {
	address, err := url.Parse(server)
	must(t, err)
	s := &spy{}
	running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen := &transcript{}
		s.mu.Lock()
		s.exchanges = append(s.exchanges, seen)
		s.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, _ = io.WriteString(seen, r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get(protocol.HeaderSession)+" "+string(body)+"\n")
		(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: address.Host}) }, FlushInterval: -1,
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) {},
			ModifyResponse: func(response *http.Response) error {
				response.Body = struct {
					io.Reader
					io.Closer
				}{io.TeeReader(response.Body, seen), response.Body}
				return nil
			},
		}).ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		running.CloseClientConnections()
		running.Close()
	})
	s.URL = running.URL + address.Path
	return s
}

func (s *spy) seen() (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, exchange := range s.exchanges {
		bodies = append(bodies, exchange.String())
	}
	slices.Sort(bodies)
	return bodies
}

// betweenHTTP is between for a server's URL.
func betweenHTTP(u *user, server string) (address string, identical func()) {
	behind := startSpy(u.t, server)
	before := startSpy(u.t, startProxyTap(u, behind.URL).URL)
	return before.URL, func() {
		// A host that has its last result may leave before it has read the acknowledgement of its request.
		same := func(got, sent string) bool { return got == sent || got+"Accepted" == sent }
		if !poll(func() bool { return len(before.seen()) > 0 && slices.EqualFunc(before.seen(), behind.seen(), same) }) {
			got, sent := before.seen(), behind.seen()
			for len(got) > 0 && len(sent) > 0 && same(got[0], sent[0]) {
				got, sent = got[1:], sent[1:]
			}
			u.t.Errorf("before the tap:\n%q\nbehind it:\n%q", got[:min(len(got), 1)], sent[:min(len(sent), 1)])
		}
	}
}

// as returns the user with another program in mcploupe's place.
func as(u *user, program string) *user {
	other := *u
	other.Binary = program
	return &other
}

func checkTapped(u *user, logged ...string) {
	u.t.Helper()
	var log outcome
	poll(func() bool {
		log = u.Run("log", "--json")
		return !slices.ContainsFunc(logged, func(text string) bool { return !strings.Contains(log.Stdout, text) })
	})
	log.Prints(logged...)
	if strings.Contains(log.Stdout, `"conn":2`) {
		u.t.Errorf("one client has two connections:\n%s", u.Run("log").Stdout)
	}
	if unmatched := u.Run("log").Stdout; strings.Contains(unmatched, "unmatched reply") {
		u.t.Errorf("a reply lacks its request:\n%s", unmatched)
	}
}

func TestInteropTypeScriptClientThroughATap(t *testing.T) {
	for kind, start := range map[string]func(testing.TB) string{"stdio": nil, "http": peers.EverythingHTTP, "sse": peers.EverythingSSE} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			direct := peers.Everything(t)
			tapped, identical := between(u, direct)
			if start != nil {
				direct = []string{start(t)}
				tapped = []string{""}
				tapped[0], identical = betweenHTTP(u, direct[0])
			}
			run := func(target []string) string {
				host := peers.TypeScriptHost(t, "echo,elicit,task", append([]string{kind}, target...)...)
				return as(u, host[0]).Run(host[1:]...).Exits(0).Prints("Echo: héllo", "Example Corp", "taskCreated", "Research Report: parcels").Stdout
			}
			if with, without := run(tapped), run(direct); with != without {
				t.Errorf("with the tap:\n%s\nwithout:\n%s", with, without)
			}
			identical()
			checkTapped(u, "typescript-host", protocol.Elicit, protocol.GetTask, "Research Report")
		})
	}
}

func TestInteropGoClientThroughATap(t *testing.T) {
	for name, test := range map[string]struct {
		command      func(testing.TB) []string
		start        func(testing.TB) string
		tool, logged string
	}{
		"modern stdio": {command: peers.GoSDK, tool: "test_input_required_result_elicitation", logged: "inputResponses"},
		"modern http":  {start: func(t testing.TB) string { return peers.GoSDKHTTP(t, true) }, tool: "test_input_required_result_elicitation", logged: "inputResponses"},
		"legacy stdio": {command: peers.Everything, tool: "trigger-elicitation-request", logged: protocol.Elicit},
		"legacy http":  {start: peers.EverythingHTTP, tool: "trigger-elicitation-request", logged: protocol.Elicit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			var way mcp.Transport
			var identical func()
			if test.start != nil {
				remote := &mcp.StreamableClientTransport{}
				remote.Endpoint, identical = betweenHTTP(u, test.start(t))
				way = remote
			} else {
				var command []string
				command, identical = between(u, test.command(t))
				cmd := exec.Command(command[0], command[1:]...)
				cmd.Env, way = u.Env, &mcp.CommandTransport{Command: cmd}
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			session, err := mcp.NewClient(&mcp.Implementation{Name: "go-host", Version: "1"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Example Corp"}}, nil
				},
			}).Connect(ctx, way, nil)
			must(t, err)
			defer session.Close()
			_, err = session.ListTools(ctx, nil)
			must(t, err)
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: test.tool, Arguments: map[string]any{}})
			must(t, err)
			if !slices.ContainsFunc(result.Content, func(block mcp.Content) bool {
				text, _ := block.(*mcp.TextContent)
				return text != nil && strings.Contains(text.Text, "Example Corp")
			}) {
				t.Errorf("the answer is not in the result %+v", result.Content[0])
			}
			identical()
			checkTapped(u, "go-host", test.logged, "Example Corp")
		})
	}
}

func TestInteropABreakpointEditReachesTheRealClient(t *testing.T) {
	for kind, start := range map[string]func(testing.TB) string{"stdio": nil, "http": peers.EverythingHTTP, "sse": peers.EverythingSSE} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			tapped := append([]string{kind, u.Binary, "tap", "--"}, peers.Everything(t)...)
			if start != nil {
				tapped = []string{kind, startProxyTap(u, start(t)).URL}
			}
			command := peers.TypeScriptHost(t, "wait,echo", tapped...)
			host := as(u, command[0]).Start(command[1:]...)
			host.Stdout.WaitFor("waiting")
			u.Env = append(u.Env, "EDITOR="+u.WriteFile("editor", "#!/bin/sh\nsed 's/Echo:/Edited:/' \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\"\n"))
			must(t, os.Chmod(filepath.Join(u.Dir, "editor"), 0o700))
			s := u.Open().WaitFor("tap: typescript-host").Press("enter").WaitFor("tools/list").breakAt("tool:echo is:reply")
			_, err := io.WriteString(host.Stdin, "\n")
			must(t, err)
			s.waitHeld("reply to tools/call echo").Press("e").WaitFor("The message to send").Press("ctrl+o").WaitFor("Edited: héllo").Press("ctrl+s")
			host.Wait().Exits(0).Prints(`echo: ["Edited: héllo"]`)
		})
	}
}
