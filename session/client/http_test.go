package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcploupe/internal/demo"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/lint"
)

// posted is one request to a site, with the means to answer it.
type posted struct {
	http.ResponseWriter
	*http.Request
	protocol.Message
	method string
}

func (p posted) respond(status int, contentType, body string) bool {
	p.ResponseWriter.Header().Set("Content-Type", contentType)
	p.WriteHeader(status)
	_, _ = io.WriteString(p.ResponseWriter, strings.ReplaceAll(body, "$id", string(p.ID)))
	p.ResponseWriter.(http.Flusher).Flush()
	return true
}

func (p posted) result(result string) bool {
	return p.respond(200, "application/json", `{"jsonrpc":"2.0","id":$id,"result":`+result+`}`)
}

func rpcError(id string, code int, data string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no","data":{%s}}}`, id, code, data)
}

// site is the demo server over HTTP, behind a function that may answer in its place.
type site struct {
	*testing.T
	*client.Client
	mu      sync.Mutex
	methods []string
}

func newSite(t *testing.T, revision protocol.Revision, options client.Options, intercept func(posted) bool) *site {
	s, behind := &site{T: t}, demo.Handler(demo.Options{Revision: revision})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		p := posted{ResponseWriter: w, Request: r, Message: protocol.Parse(body)}
		p.method = p.Message.Method.Text()
		s.mu.Lock()
		s.methods = append(s.methods, p.method)
		s.mu.Unlock()
		if !intercept(p) {
			behind.ServeHTTP(w, r)
		}
	}))
	target, _ := options.Dialer.(transport.HTTP)
	target.URL = server.URL + "/mcp"
	options.Dialer = target
	s.Client = client.New(session.New(recordings.Create(recordings.Options{Dir: t.TempDir()}), nil), options)
	t.Cleanup(func() {
		s.Close()
		_ = s.Session().Close()
		server.Close()
	})
	return s
}

func (s *site) connect() *site {
	s.Helper()
	s.ok(s.Connect(s.Context()))
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) count(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.methods), func(other string) bool { return other != method }))
}

func (s *site) until(what string, holds func(*session.State) bool) {
	s.Helper()
	deadline := time.After(30 * time.Second)
	for {
		var done bool
		s.Session().Read(func(state *session.State) { done = holds(state) })
		if done {
			return
		}
		select {
		case <-s.Session().Changed():
		case <-deadline:
			s.mu.Lock()
			defer s.mu.Unlock()
			s.Fatalf("gave up waiting for %s, after %q", what, s.methods)
		}
	}
}

func TestEraIsFoundOverHTTP(t *testing.T) {
	const json = "application/json"
	for name, test := range map[string]struct {
		status            int
		contentType, body string
		want              protocol.Revision
	}{
		"an error with 200":    {200, json, rpcError("$id", -32601, ""), protocol.LatestLegacy},
		"a null id with 200":   {200, json, rpcError("null", -32700, ""), protocol.LatestLegacy},
		"a null id with 400":   {400, json, rpcError("null", -32000, ""), protocol.LatestLegacy},
		"a draft code":         {400, json, rpcError("$id", -32004, `"supported":["2026-07-28"]`), protocol.LatestLegacy},
		"no such method, 404":  {404, json, rpcError("$id", -32601, ""), protocol.LatestLegacy},
		"no such method, 500":  {500, json, rpcError("$id", -32601, ""), protocol.LatestLegacy},
		"plain text":           {400, "text/plain", "missing session", protocol.LatestLegacy},
		"a web page":           {404, "text/html", "<html>", protocol.LatestLegacy},
		"accepted, no more":    {202, json, "", protocol.LatestLegacy},
		"an empty stream":      {200, "text/event-stream", "", protocol.LatestLegacy},
		"a legacy list":        {200, json, `{"jsonrpc":"2.0","id":$id,"result":{"supportedVersions":["2025-06-18"]}}`, protocol.Rev20250618},
		"a legacy offer":       {400, json, rpcError("null", -32022, `"supported":["2025-03-26"]`), protocol.Rev20250326},
		"the same one offered": {400, json, rpcError("$id", -32022, `"supported":["2026-07-28"]`), protocol.Latest},
	} {
		t.Run(name, func(t *testing.T) {
			var probed atomic.Bool
			s := newSite(t, "", client.Options{}, func(p posted) bool {
				return !probed.Swap(true) && p.respond(test.status, test.contentType, test.body)
			}).connect()
			s.until("the revision", func(state *session.State) bool { return state.Current().Revision == test.want })
		})
	}
}

func TestAFailureToConnectIsReportedAtItsStep(t *testing.T) {
	for name, test := range map[string]struct {
		answer     func(posted) bool
		step       string
		handshakes int
	}{
		"401":     {func(p posted) bool { return p.respond(401, "application/json", rpcError("$id", -32000, "")) }, "HTTP status", 1},
		"503":     {func(p posted) bool { return p.respond(503, "application/json", rpcError("$id", -32603, "")) }, "HTTP status", 1},
		"headers": {func(p posted) bool { return p.respond(400, "application/json", rpcError("$id", -32020, "")) }, "era probe", 0},
		"silence": {func(p posted) bool { <-p.Context().Done(); return true }, "handshake", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var options client.Options
			if name == "silence" {
				options.Timeout = 50 * time.Millisecond
			}
			s := newSite(t, "", options, test.answer)
			failure, ok := errors.AsType[*client.NoAnswer](s.Connect(t.Context()))
			if !ok || failure.Hint == "" || s.count(protocol.Initialize) != test.handshakes {
				t.Errorf("got %+v after %d handshakes", failure, s.count(protocol.Initialize))
			}
			s.Session().Read(func(state *session.State) {
				if cause, _ := state.Current().Failure(); !strings.HasPrefix(cause, test.step+" failed") {
					t.Errorf("the failure is %q", cause)
				}
			})
		})
	}
}

// expireOn answers 404 to the first request of a method.
func expireOn(method string) func(posted) bool {
	var expired atomic.Bool
	return func(p posted) bool {
		return p.method == method && !expired.Swap(true) && p.respond(404, "text/plain", "unknown session")
	}
}

func TestExpiredSessionIsRestoredWithoutRepeatingTheCall(t *testing.T) {
	options := client.Options{Browse: true, Preferences: client.Preferences{LogLevel: protocol.LevelWarning}}
	s := newSite(t, protocol.LatestLegacy, options, expireOn(protocol.CallTool)).connect()
	resources, err := s.List(t.Context(), protocol.Resources)
	s.ok(err)
	s.ok(s.Subscribe(t.Context(), resources.Items[0].Key))
	if _, err := s.Do(t.Context(), client.CallTool("any", nil)); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("the call ended with %v", err)
	}
	s.until("a second session like the first", func(state *session.State) bool {
		conn := state.Current()
		return conn.Number == 2 && conn.Live() && conn.LogLevel == protocol.LevelWarning && len(conn.Subscriptions) == 1
	})
	if calls, probes := s.count(protocol.CallTool), s.count(protocol.Discover); calls != 1 || probes != 1 {
		t.Errorf("%d calls and %d probes were sent", calls, probes)
	}
}

func TestCommandListsAgainInANewSession(t *testing.T) {
	s := newSite(t, protocol.LatestLegacy, client.Options{}, expireOn(protocol.ListTools)).connect()
	if list, err := s.List(t.Context(), protocol.Tools); err != nil || list.Len() == 0 || s.count(protocol.Initialize) != 2 {
		t.Errorf("got %v after %d handshakes", err, s.count(protocol.Initialize))
	}
}

func TestCancellingOverHTTPFollowsTheEra(t *testing.T) {
	for revision, notices := range map[protocol.Revision]int{protocol.Latest: 0, protocol.LatestLegacy: 1} {
		ctx, cancel := context.WithCancel(t.Context())
		hungUp := make(chan struct{})
		s := newSite(t, revision, client.Options{}, func(p posted) bool {
			if p.method != protocol.CallTool {
				return false
			}
			p.respond(200, "text/event-stream", "")
			cancel()
			<-p.Context().Done()
			close(hungUp)
			return true
		}).connect()
		if _, err := s.Do(ctx, client.CallTool("any", nil)); !errors.Is(err, context.Canceled) || s.count(protocol.Cancelled) != notices {
			t.Errorf("%s: %v, with %d notifications", revision, err, s.count(protocol.Cancelled))
		}
		if revision.Modern() {
			select {
			case <-hungUp:
			case <-time.After(30 * time.Second):
				t.Error("the stream was left open")
			}
			continue
		}
		select {
		case <-hungUp:
			t.Errorf("%s: the stream was closed", revision)
		default:
		}
	}
}

func TestRefusedHeadersEarnOneMoreTryWithAFreshList(t *testing.T) {
	var lists atomic.Int32
	s := newSite(t, protocol.Latest, client.Options{}, func(p posted) bool {
		switch {
		case p.method == protocol.ListTools:
			return p.result(fmt.Sprintf(`{"tools":[
				{"name":"query","inputSchema":{"properties":{"at":{"type":"string","x-mcp-header":"V%d"}}}},
				{"name":"bad","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}]}`, lists.Add(1)))
		case p.method != protocol.CallTool:
			return false
		case p.Request.Header.Get("Mcp-Param-V2") == "=?base64?WsO8cmljaA==?=":
			return p.result(`{"content":[]}`)
		}
		return p.respond(400, "application/json", rpcError("$id", -32020, ""))
	}).connect()

	operation, err := s.Start(t.Context(), client.CallTool("query", protocol.JSON(`{"at":"Zürich"}`)))
	s.ok(err)
	if outcome, err := operation.Wait(); err != nil || outcome.Error != nil {
		t.Errorf("got %s, %v", outcome.Error, err)
	}
	s.until("one call that succeeded", func(*session.State) bool {
		return operation.Call.Status == session.Succeeded && operation.Call.Problem() == ""
	})
	if outcome, _ := s.Do(t.Context(), client.CallTool("query", nil)); outcome.Error == nil || s.count(protocol.CallTool) != 4 {
		t.Errorf("got %s after %d calls", outcome.Error, s.count(protocol.CallTool))
	}
	if _, err := s.Do(t.Context(), client.CallTool("bad", nil)); err == nil || !strings.Contains(err.Error(), `type "number"`) {
		t.Errorf("the rejected tool gave %v", err)
	}
}

func TestDroppedListenIsOpenedAgainAndTheListsRefreshed(t *testing.T) {
	var dropped atomic.Bool
	s := newSite(t, protocol.Latest, client.Options{Browse: true}, func(p posted) bool {
		return p.method == protocol.Listen && !dropped.Swap(true) && p.respond(200, "text/event-stream", "")
	}).connect()
	s.until("a second listen", func(*session.State) bool { return s.count(protocol.Listen) == 2 && s.count(protocol.ListPrompts) == 2 })
}

// slowSignIn takes a person's time over the challenge.
type slowSignIn struct{ takes time.Duration }

func (slowSignIn) Authorize(context.Context, *http.Request) error { return nil }
func (a slowSignIn) Accepted(*http.Request)                       {}

func (a slowSignIn) Challenge(context.Context, *http.Response) (bool, error) {
	time.Sleep(a.takes)
	return true, nil
}

func TestSigningInDoesNotCountAgainstTheTimeout(t *testing.T) {
	t.Parallel()
	var challenged atomic.Bool
	options := client.Options{Timeout: 2 * time.Second, Dialer: transport.HTTP{Authorizer: slowSignIn{2200 * time.Millisecond}}}
	newSite(t, "", options, func(p posted) bool { return !challenged.Swap(true) && p.respond(401, "text/plain", "") }).connect()
}

// BenchmarkHTTPCall compares a recorded and linted call with a bare round trip to the same server.
func BenchmarkHTTPCall(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		result := `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"tools":[],"content":[]}`
		_, _ = w.Write(protocol.NewResult(protocol.IDOf(protocol.JSON(body).Get("id")), protocol.JSON(result)))
	}))
	defer server.Close()
	request := client.CallTool("echo", protocol.JSON(`{"text":"hi"}`))
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			response, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(protocol.NewRequest("1", request.Method, request.Params)))
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
	})
	b.Run("recorded", func(b *testing.B) {
		live := session.New(recordings.Create(recordings.Options{Dir: b.TempDir(), Secrets: secrets.New()}), lint.New())
		defer live.Close()
		c := client.New(live, client.Options{Dialer: transport.HTTP{URL: server.URL}})
		defer c.Close()
		err := c.Connect(b.Context())
		for err == nil && b.Loop() {
			_, err = c.Do(b.Context(), request)
		}
		if err != nil {
			b.Fatal(err)
		}
	})
}
