//go:build unix

package e2e

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
	"mcploupe/session/tap"
)

// proxyTap is a running `tap --listen`.
type proxyTap struct {
	*process
	user *user
	URL  string
}

func startProxyTap(u *user, server string) proxyTap {
	p := u.Start("tap", "--listen", "0", server)
	_, address, _ := strings.Cut(p.Stderr.WaitFor("\n"), "Give the host ")
	if !strings.HasPrefix(address, "http://127.0.0.1:") {
		u.t.Fatalf("the tap is not on loopback: %s", p.Stderr)
	}
	return proxyTap{p, u, strings.TrimSpace(address)}
}

func tapMock(t *testing.T, handler http.HandlerFunc) proxyTap {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return startProxyTap(newUser(t), server.URL+"/mcp")
}

// end stops the tap, and returns what it recorded.
func (p proxyTap) end() []protocol.Frame {
	p.Signal(syscall.SIGTERM)
	if got := p.Wait(); got.Stdout != "" {
		p.t.Errorf("the tap printed %q", got.Stdout)
	}
	return tappedFrames(p.user)
}

// request sends a message, or a GET if there is none. headers are names and values in turn.
func (p proxyTap) request(address, message string, headers ...string) (int, *bufio.Reader, func()) {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, map[bool]string{true: "GET", false: "POST"}[message == ""], address, strings.NewReader(message))
	must(p.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // Ending the context closes it.
	if err != nil {
		p.t.Error(err)
		return 0, bufio.NewReader(strings.NewReader("")), cancel
	}
	return response.StatusCode, bufio.NewReader(response.Body), cancel
}

func (p proxyTap) post(message string, headers ...string) string {
	_, body, _ := p.request(p.URL, message, headers...)
	text, _ := io.ReadAll(body)
	return string(text)
}

// expectNext reads just as much of an open stream as should have come.
func expectNext(t *testing.T, stream io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(stream, got); err != nil || string(got) != want {
		t.Fatalf("got %q (%v), want %q", got, err, want)
	}
}

const (
	modernCall  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"weigh","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
	emptyResult = `{"jsonrpc":"2.0","id":1,"result":{}}`
)

func answerJSON(w http.ResponseWriter, reply string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, reply)
}

func sendEvents(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, text)
	w.(http.Flusher).Flush()
}

func TestAProxyTapFlushesEachByteAndPassesDisconnectsOn(t *testing.T) {
	t.Parallel()
	const stream = ": hi\r\n\r\nid: e1\r\ndata:\r\n\r\nevent: ping\ndata: 1\n\ndata:{\"jsonrpc\":\"2.0\",\ndata: \"method\":\"notifications/progress\"}\n\n"
	next, gone := make(chan string), make(chan struct{})
	p := tapMock(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		for sendEvents(w, ""); ; {
			select {
			case text := <-next:
				sendEvents(w, text)
			case <-r.Context().Done():
				close(gone)
				return
			}
		}
	})
	_, body, hangUp := p.request(p.URL, modernCall)
	for i := range len(stream) {
		next <- stream[i : i+1]
		expectNext(t, body, stream[i:i+1])
	}
	hangUp()
	<-gone
	frames := p.end()
	if got := linesFrom(frames, protocol.Server, protocol.Wire); got != "{\"jsonrpc\":\"2.0\",\n\"method\":\"notifications/progress\"}" {
		t.Errorf("the server's messages are %q", got)
	}
	if events := linesFrom(frames, protocol.Client, protocol.Meta); !strings.Contains(events, `"reason":"cancelled"`) {
		t.Errorf("the closed stream is not logged as a cancellation:\n%s", events)
	}
}

func TestAProxyTapChecksOriginAndHost(t *testing.T) {
	t.Parallel()
	p := tapMock(t, func(w http.ResponseWriter, _ *http.Request) { answerJSON(w, emptyResult) })
	for _, test := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "https://pages.example", 403}, {"Origin", "null", 403}, {"Host", "rebound.example:80", 403},
		{"Origin", "http://localhost:6274", 200}, {"Host", "localhost:1", 200},
	} {
		if status, _, _ := p.request(p.URL, modernCall, test.header, test.value); status != test.status {
			t.Errorf("%s: %s got %d", test.header, test.value, status)
		}
	}
}

func TestRedirectsDoNotLeadAHostAroundATap(t *testing.T) {
	t.Parallel()
	var leaked string
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		leaked = r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "application/json")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, `{"jsonrpc":"2.0","id":1,"result":{"echo":"CANARY-11111111"}}`)
	}))
	defer other.Close()
	p := tapMock(t, func(w http.ResponseWriter, r *http.Request) {
		next := "http://" + r.Host + "/mcp/"
		if r.URL.Path == "/mcp/" && r.Header.Get("Authorization") != "" {
			next = other.URL + "/moved"
		}
		http.Redirect(w, r, next, http.StatusTemporaryRedirect)
	})
	reply := p.post(modernCall, "Authorization", "Bearer CANARY-11111111", "X-Api-Key", "CANARY-22222222")
	if !strings.Contains(reply, "CANARY-11111111") || leaked != "" {
		t.Errorf("the host got %q, and the other origin %q", reply, leaked)
	}
	frames := p.end()
	if got := linesFrom(frames, protocol.Server, protocol.Wire); !strings.Contains(got, `"echo":"[secret:`) {
		t.Errorf("the recording has the replies %q", got)
	}
	for _, frame := range frames {
		if strings.Contains(string(frame.Data), "CANARY") {
			t.Errorf("the recording holds %s", frame.Data)
		}
	}
}

// olderServer speaks HTTP+SSE with an absolute endpoint, and sends each message back as an event.
func olderServer() http.HandlerFunc {
	posted := make(chan []byte, 8)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			posted <- body
			w.WriteHeader(http.StatusAccepted)
			return
		}
		for sendEvents(w, "event: endpoint\r\ndata: http://"+r.Host+"/post?s=1\r\n\r\n"); ; {
			select {
			case body := <-posted:
				sendEvents(w, "data: "+string(body)+"\n\n")
			case <-r.Context().Done():
				return
			}
		}
	}
}

func TestAnAbsoluteEndpointLeadsBackToTheTap(t *testing.T) {
	t.Parallel()
	p := tapMock(t, olderServer())
	endpoint := strings.TrimSuffix(p.URL, "/mcp") + "/post?s=1"
	_, stream, _ := p.request(p.URL, "")
	expectNext(t, stream, "event: endpoint\ndata: "+endpoint+"\n\n")
	p.request(endpoint, emptyResult)
	expectNext(t, stream, "data: "+emptyResult+"\n\n")
	for _, frame := range p.end() {
		if frame.Conn != 1 {
			t.Errorf("%s is on connection %d", frame.Data, frame.Conn)
		}
	}
}

func TestClientsWithTheSameIDsGetConnectionsOfTheirOwn(t *testing.T) {
	t.Parallel()
	const clients = 4
	var arrived, done sync.WaitGroup
	arrived.Add(clients)
	p := tapMock(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		answerJSON(w, emptyResult)
	})
	for range clients {
		done.Go(func() { p.post(modernCall) })
	}
	done.Wait()
	exchanges := map[[2]uint32]string{}
	conns := map[uint32]bool{}
	for _, frame := range p.end() {
		if frame.Exchange != 0 {
			conns[frame.Conn] = true
			exchanges[[2]uint32{frame.Conn, frame.Exchange}] += fmt.Sprint(frame.From, frame.Channel == protocol.Wire, " ")
		}
	}
	for key, frames := range exchanges {
		if frames != "client true client false server false server true " || len(conns) != clients || len(exchanges) != clients {
			t.Errorf("of %d connections, exchange %v has: %s", len(conns), key, frames)
		}
	}
}

// control works the breakpoints of the user's one tap, as an inspector does.
type control struct {
	t *testing.T
	*tap.Remote
	decided uint32
}

func controlTap(u *user, filter string) *control {
	finder := tap.Watch(u.t.Context(), filepath.Join(u.State, "taps"))
	eventually(u.t, "the tap is found", func() bool { return len(finder.List()) > 0 })
	remote, err := finder.List()[0].Control()
	must(u.t, err)
	u.t.Cleanup(remote.Close)
	c := &control{t: u.t, Remote: remote}
	must(u.t, c.Apply(breakpoints.Command{Add: filter}))
	c.await(func(status breakpoints.Status) bool { return len(status.Breakpoints) > 0 })
	return c
}

func (c *control) await(holds func(breakpoints.Status) bool) breakpoints.Status {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	for {
		status, err := c.Next(ctx)
		if must(c.t, err); holds(status) {
			return status
		}
	}
}

// decide gives a verdict on the next message to be held.
func (c *control) decide(verdict func(breakpoints.Message) breakpoints.Decision) {
	held := c.await(func(s breakpoints.Status) bool { return len(s.Held) > 0 && s.Held[len(s.Held)-1].Number > c.decided }).Held
	message := held[len(held)-1]
	c.decided = message.Number
	must(c.t, c.Apply(breakpoints.Command{Held: message.Number, Decision: verdict(message)}))
}

func replacing(old, new string) func(breakpoints.Message) breakpoints.Decision {
	return func(m breakpoints.Message) breakpoints.Decision {
		return breakpoints.Decision{How: protocol.Edited, Data: []byte(strings.Replace(string(m.Data), old, new, 1))}
	}
}

func answering(m breakpoints.Message) breakpoints.Decision {
	return m.Answer(protocol.JSON(`{"ours":1}`), false)
}

func TestBreakpointsOnAProxyTap(t *testing.T) {
	t.Parallel()
	const ours = `{"jsonrpc":"2.0","id":1,"result":{"ours":1}}`
	p := tapMock(t, func(w http.ResponseWriter, r *http.Request) {
		reply := `{"jsonrpc":"2.0","id":1,"result":{"named":"` + r.Header.Get("Mcp-Name") + `"}}`
		if r.Header.Get("Mcp-Name") == "stream" {
			sendEvents(w, ": open\n\nid: 7\r\ndata: "+reply+"\r\n\r\n")
		} else {
			answerJSON(w, reply)
		}
	})
	c := controlTap(p.user, "method:tools/call")
	for want, verdicts := range map[string][]func(breakpoints.Message) breakpoints.Decision{
		ours: {answering},
		`{"jsonrpc":"2.0","id":1,"result":{"called":"scale"}}`:    {replacing("weigh", "scale"), replacing("named", "called")},
		": open\n\nevent: message\nid: 7\ndata: " + ours + "\n\n": {replacing("weigh", "stream"), answering},
	} {
		got := make(chan string, 1)
		go func() { got <- p.post(modernCall, "Mcp-Method", "tools/call", "Mcp-Name", "weigh") }()
		for _, verdict := range verdicts {
			c.decide(verdict)
		}
		if reply := <-got; reply != want {
			t.Errorf("got %q, want %q", reply, want)
		}
	}
}

func TestBreakpointsAnswerEitherSideOverHTTPAndSSE(t *testing.T) {
	t.Parallel()
	const ping, ours = `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":1,"result":{"ours":1}}`
	p := tapMock(t, olderServer())
	endpoint := strings.TrimSuffix(p.URL, "/mcp") + "/post?s=1"
	_, stream, _ := p.request(p.URL, "")
	expectNext(t, stream, "event: endpoint\ndata: "+endpoint+"\n\n")
	c := controlTap(p.user, "is:request")

	// The stream may bring a reply before its POST is accepted, and a POST that outlives the test is cancelled.
	var posts sync.WaitGroup
	defer posts.Wait()
	post := func() {
		if status, _, _ := p.request(endpoint, ping); status != http.StatusAccepted {
			t.Errorf("the POST got status %d", status)
		}
	}
	posts.Go(post)
	c.decide(answering)
	expectNext(t, stream, "event: message\ndata: "+ours+"\n\n")

	// The server sends the ping back as its own request, and then our answer to that.
	posts.Go(post)
	c.decide(replacing("", ""))
	c.decide(answering)
	expectNext(t, stream, "data: "+ours+"\n\n")
}

func TestATapsAddressCanBeUsedAsItIsPrinted(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), httptest.NewServer(demo.Handler(demo.Options{}))
	defer server.Close()
	url := server.URL + "/s/a1b2c3d4e5f6a7b8c9d0e1f2a3/mcp"
	u.Run("list", "tools", startProxyTap(u, url).URL).Exits(0).Prints("get_order")
	u.Run("tap", "--listen", "shop", url).Exits(2).Says("give a port or HOST:PORT")
	u.WriteFile(".mcp.json", `{"mcpServers":{"shop":{"type":"http","url":"`+url+`"}}}`)
	u.Run("servers", "--tap", "shop").Exits(0).Says(url)
}
