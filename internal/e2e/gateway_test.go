//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/andybalholm/brotli"

	"mcploupe/internal/demo"
	"mcploupe/protocol"
)

func TestInsecureIsShownAndStaysWithItsServer(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), httptest.NewUnstartedServer(demo.Handler(demo.Options{}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	u.Run("list", "tools", server.URL).Exits(3).Says("--insecure")
	u.Run("list", "tools", "-q", "--insecure", server.URL).Exits(0).Prints("get_order").Says("certificates are not checked")
	u.Run(on(u.Demo(), "list", "tools", "--insecure")...).Exits(2).Says("for a URL")

	tap := u.Start("tap", "--insecure", "--listen", "0", server.URL)
	_, address, _ := strings.Cut(tap.Stderr.WaitFor("Give the host "), "Give the host ")
	u.Run("list", "tools", strings.TrimSpace(address)).Exits(0).Prints("get_order")
	tap.Signal(syscall.SIGTERM)
	tap.Wait().Says("certificates are not checked")

	s := u.Open("--insecure", server.URL).WaitFor("get_order", "insecure")
	s.Press("O").WaitFor("What do you want to inspect?").Paste(server.URL + "/other").WaitFor("connect to this URL").Press("enter")
	s.WaitFor("failed to connect").WaitUntil("a header without the mark", func(screen string) bool {
		header, _, _ := strings.Cut(screen, "\n")
		return !strings.Contains(header, "insecure")
	})
}

func TestAWaitForRetryAfterIsShown(t *testing.T) {
	t.Parallel()
	var wait atomic.Int32
	handler := demo.Handler(demo.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if seconds := wait.Swap(0); seconds > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(seconds))
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	u := newUser(t)
	wait.Store(1)
	u.Run("list", "tools", server.URL).Exits(0).Prints("get_order").Says("429", "trying again in 1s")
	wait.Store(3600)
	u.Run("list", "tools", server.URL).Exits(3).Says("retry after 1h0m0s")
	wait.Store(50)
	u.Open(server.URL).WaitFor("busy, retry at").Press("q").WaitExit()
}

func TestAProxyTapRecordsCompressedRepliesAndPassesThemUnchanged(t *testing.T) {
	t.Parallel()
	pack := func(text string) string {
		var packed bytes.Buffer
		writer := brotli.NewWriter(&packed)
		fmt.Fprint(writer, text)
		must(t, writer.Close())
		return packed.String()
	}
	cases := [][3]string{
		{"br", protocol.MediaJSON, pack(emptyResult)},
		{"br", protocol.MediaEvents, pack("data: " + emptyResult + "\n\n")},
		{"compress", protocol.MediaJSON, "\x1f\x9d\x90abcdef"},
		{"compress", protocol.MediaEvents, "\x1f\x9d\x90" + strings.Repeat("abcdef", 9000)},
	}
	var served atomic.Int32
	p := tapMock(t, func(w http.ResponseWriter, r *http.Request) {
		next := cases[served.Add(1)-1]
		if got := r.Header.Get("Accept-Encoding"); got != next[0] {
			t.Errorf("the server was asked for %q", got)
		}
		w.Header().Set("Content-Encoding", next[0])
		w.Header().Set("Content-Type", next[1])
		fmt.Fprint(w, next[2])
	})
	for _, sent := range cases {
		if got := p.post(strings.Replace(modernCall, "weigh", sent[0], 1), "Accept-Encoding", sent[0]); got != sent[2] {
			t.Errorf("%s, %s: the host got %.100q", sent[0], sent[1], got)
		}
	}
	frames := p.end()
	if got := linesFrom(frames, protocol.Server, protocol.Wire); strings.Count(got, emptyResult) != 2 || strings.Contains(got, "abc") {
		t.Errorf("the recording has the replies %q", got)
	}
	if got := linesFrom(frames, protocol.Server, protocol.Meta); strings.Count(got, `Content-Encoding \"compress\"`) != 2 {
		t.Errorf("the recording has the events %s", got)
	}
}
