package transport

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"mcploupe/protocol"
)

// seen collects what a server's handler was sent.
type seen struct {
	mu    sync.Mutex
	lines []string
}

func (s *seen) add(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, line)
}

func (s *seen) all() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}

func TestCookiesGoBackOnEveryRequestAndAreMasked(t *testing.T) {
	var got seen
	address := serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
		got.add(method + " " + r.Header.Get("Cookie"))
		switch method {
		case protocol.Initialize:
			w.Header().Set(protocol.HeaderSession, "s1")
			w.Header()["Set-Cookie"] = []string{"LB=node-7f3a9c21; Domain=example.com; Max-Age=60", "own=theirs", "brief=1", "far=1; Path=/other"}
		case protocol.CallTool:
			w.Header().Set("Set-Cookie", "brief=; Max-Age=0")
		case http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		answer(w, r, method)
	}) + "/mcp"
	l := dial(t, HTTP{URL: address, Header: http.Header{"Cookie": {"own=mine"}}})
	must(t, l.send("", initialize))
	must(t, l.send(legacy, call))
	l.conn.(*HTTPConn).Listen()
	l.await(`"status":405`)
	_ = l.conn.Close()
	resumed := dial(t, HTTP{URL: address})
	resumed.conn.(*HTTPConn).RestoreCookies(l.conn.(*HTTPConn).Cookies())
	must(t, resumed.send(legacy, call))
	wantLines(t, got.all(), "initialize own=mine", "tools/call own=mine; LB=node-7f3a9c21; brief=1",
		"GET own=mine; LB=node-7f3a9c21", "DELETE own=mine; LB=node-7f3a9c21", "tools/call LB=node-7f3a9c21; own=theirs")
	if log := l.String() + resumed.String(); strings.Contains(log, "node-7f3a9c21") {
		t.Errorf("the log holds the cookie:\n%s", log)
	}
}

func TestCookiesStayWithTheirOriginAcrossRedirects(t *testing.T) {
	var got seen
	other := serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
		got.add("other " + r.Header.Get("Cookie"))
		w.Header().Set("Set-Cookie", "b=2")
		answer(w, r, method)
	})
	l := dial(t, HTTP{Header: http.Header{"Cookie": {"own=mine"}}, URL: serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		got.add("own " + r.Header.Get("Cookie"))
		w.Header().Set("Set-Cookie", "a=1")
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	})})
	must(t, l.send("", initialize))
	must(t, l.send(legacy, call))
	wantLines(t, got.all(), "own own=mine", "other ", "own own=mine; a=1", "other b=2")
}

func (l *testLog) sendPatiently(ctx context.Context, data protocol.JSON) <-chan error {
	return l.conn.Send(ctx, Outgoing{Data: data, Exchange: l.conn.NextExchange(), Revision: legacy, Patience: patience})
}

func TestRetryAfterIsHonouredWhereThatIsSafeAndInTime(t *testing.T) {
	list := protocol.NewRequest("1", protocol.ListTools, nil)
	for name, test := range map[string]struct {
		status     int
		retryAfter string
		message    protocol.JSON
		failure    string
	}{
		"a call that is limited":   {429, "0.3", call, ""},
		"a list, by another clock": {503, "Sat, 01 Jan 2000 00:00:00 GMT", list, ""},
		"a call that may have run": {503, "1", call, "not sent again"},
		"too long a wait":          {429, "Sat, 01 Jan 2000 01:00:00 GMT", list, "retry after 1h0m0s"},
		"no wait given":            {429, "soon", list, "limits the rate"},
		"another status":           {500, "1", list, "The server failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			l := serveSession(t, func(w http.ResponseWriter, r *http.Request, method string) {
				if requests.Add(1) > 1 {
					answer(w, r, method)
					return
				}
				w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
				w.Header().Set("Retry-After", test.retryAfter)
				w.WriteHeader(test.status)
			})
			err := <-l.sendPatiently(t.Context(), test.message)
			if test.failure != "" {
				wantContains(t, statusOf(t, err).Error()+Hint(err), test.failure)
				return
			}
			must(t, err)
			if notices := eventsOf[protocol.Notice](l); len(notices) != 1 || !notices[0].Warning || time.Now().Before(notices[0].Until) {
				t.Errorf("the wait was told as %+v", notices)
			}
		})
	}
}

func TestACallThatIsCancelledWhileItWaitsIsNotSent(t *testing.T) {
	var calls atomic.Int32
	l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, method string) {
		if method != protocol.CallTool {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		calls.Add(1)
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	sent := l.sendPatiently(t.Context(), call)
	l.await("trying again")
	must(t, l.send(legacy, protocol.NewNotification(protocol.Cancelled, protocol.JSON(`{"requestId":1}`))))
	if err := <-sent; !errors.Is(err, context.Canceled) || calls.Load() != 1 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestAStreamIsReopenedNoSoonerThanRetryAfter(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Retry-After", "90")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	must(t, l.send(legacy, initialized))
	l.await("reopening it in 1m30s")
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

func compress(name string, w io.Writer) (c compressor) {
	switch name {
	case "gzip":
		c = gzip.NewWriter(w)
	case "deflate":
		c = zlib.NewWriter(w)
	case "Deflate": // stands for the bare stream
		c, _ = flate.NewWriter(w, flate.DefaultCompression)
	case "br":
		c = brotli.NewWriter(w)
	case "zstd":
		c, _ = zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return c
}

func TestCompressedRepliesAreReadAsTheyCome(t *testing.T) {
	for _, encodings := range []string{"gzip", "deflate", "Deflate", "br", "zstd", "gzip, br", "zstd, deflate"} {
		for media, body := range map[string]string{protocol.MediaJSON: reply, protocol.MediaEvents: "data: " + reply + "\n\n"} {
			l := dial(t, HTTP{URL: serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
				w.Header().Set("Content-Encoding", encodings)
				w.Header().Set("Content-Type", media)
				var layers []compressor
				var out io.Writer = w
				for _, name := range slices.Backward(strings.Split(encodings, ", ")) {
					layers = slices.Insert(layers, 0, compress(name, out))
					out = layers[0]
				}
				_, _ = io.WriteString(out, body)
				for _, layer := range layers {
					if media == protocol.MediaJSON {
						_ = layer.Close()
					} else {
						_ = layer.Flush()
					}
				}
				if media == protocol.MediaEvents {
					flush(w, "")
					<-r.Context().Done()
				}
			})})
			must(t, l.send("", initialize))
			wantLines(t, l.on(protocol.Wire), reply)
			wantContains(t, l.String(), `"Content-Encoding":["`+encodings)
		}
	}
}

func TestAnEncodingThatCannotBeReadIsNamed(t *testing.T) {
	for _, test := range [][3]string{
		{"compress", protocol.MediaJSON, "\x1f\x9d\x90abcdef"},
		{"compress", protocol.MediaEvents, "\x1f\x9d\x90abcdef"},
		{"compress", "text/plain", "\x1f\x9d\x90abcdef"},
		{"gzip", protocol.MediaJSON, reply},
		{"UTF-8", protocol.MediaJSON, reply},
	} {
		l := dial(t, HTTP{URL: serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.Header().Set("Content-Encoding", test[0])
			respond(w, 200, test[1], test[2])
		})})
		err := l.send("", initialize)
		if test[0] == "UTF-8" {
			must(t, err)
		} else if !isUndecodable(err) || !strings.Contains(err.Error(), test[0]) || l.on(protocol.Wire) != nil {
			t.Errorf("%q: got %v in:\n%s", test, err, l)
		}
	}
}

func TestTheURLThatFailedIsNamed(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		switch r.URL.Path {
		case "/api/sse", "/api/page":
			respond(w, 200, protocol.MediaEvents, "event: endpoint\ndata: /to"+r.URL.Path+"?session=1\n\n")
			<-r.Context().Done()
		case "/to/api/page":
			respond(w, 200, "text/html", "<!DOCTYPE html><title>Shop</title>")
		case "/api/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		case "/api/old":
			http.Redirect(w, r, "/api/new", http.StatusTemporaryRedirect)
		case "/api/drop":
			http.Redirect(w, r, "/api/dropped", http.StatusTemporaryRedirect)
		case "/api/dropped":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	})
	for _, test := range []struct {
		path       string
		kind       Kind
		url, cause string
	}{
		{"/api/sse", SSE, "/to/api/sse?session=1", "lost the prefix /api."},
		{"/api/page", SSE, "/to/api/page?session=1", "lost the prefix /api."},
		{"/api/mcp", Auto, "/mcp/", "lost the prefix /api."},
		{"/api/old", Auto, "/api/new", "The URL that you gave answered"},
		{"/api/drop", Auto, "/api/dropped", "hung up"},
	} {
		err := dial(t, HTTP{URL: address + test.path, Kind: test.kind}).send("", initialize)
		if err == nil {
			t.Fatalf("%s worked", test.path)
		}
		wantContains(t, err.Error()+Hint(err), address+test.url, test.cause)
	}
}

func TestInsecureAcceptsAnyCertificateAndIsLogged(t *testing.T) {
	address, _ := serveTLS(t, tls.NoClientCert, answer)
	wantContains(t, Hint(dial(t, HTTP{URL: address}).send("", initialize)), "--insecure")
	l := dial(t, HTTP{URL: address, Insecure: true})
	must(t, l.send("", initialize))
	wantContains(t, Curl(eventsOf[protocol.Start](l)[0], eventsOf[protocol.HTTPRequest](l)[0], nil), " --insecure ")
}
