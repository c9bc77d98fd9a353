package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"mcploupe/protocol"
)

const (
	legacy = protocol.LatestLegacy
	modern = protocol.Latest
	reply  = `{"jsonrpc":"2.0","id":1,"result":{}}`
)

var (
	initialize  = protocol.NewRequest("1", protocol.Initialize, nil)
	initialized = protocol.NewNotification(protocol.Initialized, nil)
	call        = protocol.NewRequest("1", protocol.CallTool, protocol.JSON(`{"name":"t"}`))
)

// handler is given a request with its JSON-RPC method, or else its HTTP method.
type handler func(w http.ResponseWriter, r *http.Request, method string)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	method := protocol.JSON(body).Get("method").Text()
	if method == "" {
		method = r.Method
	}
	h(w, r, method)
}

func serve(t testing.TB, h handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// serveSession answers the handshake of session s1, and leaves the rest to h.
func serveSession(t testing.TB, h handler) *testLog {
	l := dial(t, HTTP{URL: serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
		switch method {
		case protocol.Initialize:
			w.Header().Set("MCP-Session-Id", "s1")
			respond(w, 200, protocol.MediaJSON, reply)
		case protocol.Initialized, http.MethodDelete:
			w.WriteHeader(http.StatusAccepted)
		default:
			h(w, r, method)
		}
	})})
	must(t, l.send("", initialize))
	return l
}

func respond(w http.ResponseWriter, status int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	flush(w, body)
}

func flush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	w.(http.Flusher).Flush()
}

func answer(w http.ResponseWriter, _ *http.Request, _ string) {
	respond(w, 200, protocol.MediaJSON, reply)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func statusOf(t *testing.T, err error) *StatusError {
	t.Helper()
	status, ok := errors.AsType[*StatusError](err)
	if !ok {
		t.Fatalf("want a StatusError, got %v", err)
	}
	return status
}

func TestSessionIsCarriedAndDeletedWithoutWaitingForTheGET(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, r *http.Request, method string) {
		if method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		answer(w, r, method)
	})
	must(t, l.send(legacy, initialized))
	must(t, l.send(legacy, call))
	l.await(`"method":"GET"`)
	_ = l.conn.Close()
	if !l.exit().Asked {
		t.Error("the exit was not marked as asked")
	}
	requests := eventsOf[protocol.HTTPRequest](l)
	for i, request := range requests {
		want := "s1 2025-11-25"
		if i == 0 {
			want = " "
		}
		if got := request.Header.Get(protocol.HeaderSession) + " " + request.Header.Get(protocol.HeaderRevision); got != want {
			t.Errorf("request %d has %q", i, got)
		}
	}
	if len(requests) != 5 || requests[4].Method != http.MethodDelete {
		t.Errorf("want five requests, ending with DELETE:\n%s", l)
	}
}

func TestReplyComesFromAStreamThatTricklesAndStaysOpen(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		respond(w, 200, protocol.MediaEvents, "")
		for _, char := range ": hi\r\n\r\nid: e1\r\ndata:\r\n\r\nevent: ping\ndata: 1\n\ndata:{\"jsonrpc\":\"2.0\",\ndata: \"id\":1,\"result\":{}}\n\n" {
			flush(w, string(char))
		}
		<-r.Context().Done()
	})
	must(t, l.send(legacy, call))
	wantLines(t, l.on(protocol.Wire), reply, "{\"jsonrpc\":\"2.0\",\n\"id\":1,\"result\":{}}")
	var events []string
	for _, event := range eventsOf[protocol.StreamEvent](l) {
		events = append(events, event.Summary())
	}
	wantLines(t, events, "priming event id e1", "event ping 1")
}

func TestCutStreamIsResumedOnlyWhereTheRevisionAllows(t *testing.T) {
	for _, test := range []struct {
		revision protocol.Revision
		first    string
		want     error
	}{
		{legacy, "id: e1\nretry: 30\ndata:\n\n", nil},
		{legacy, "id: e1\ndata:\n\nid: e2\ndata: {\"js", nil},
		{legacy, ": no id\n\n", ErrStreamEnded},
		{modern, "id: e1\ndata:\n\n", ErrStreamEnded},
	} {
		var posts atomic.Int32
		l := serveSession(t, func(w http.ResponseWriter, r *http.Request, method string) {
			if method == protocol.CallTool {
				posts.Add(1)
				respond(w, 200, protocol.MediaEvents, test.first)
			} else if r.Header.Get("Last-Event-ID") == "e1" {
				respond(w, 200, protocol.MediaEvents, "data: "+reply+"\n\n")
			}
		})
		if err := l.send(test.revision, call); !errors.Is(err, test.want) || posts.Load() != 1 {
			t.Errorf("%q in %s: %v after %d posts", test.first, test.revision, err, posts.Load())
		}
		if strings.Contains(test.first, "retry") {
			wantContains(t, l.String(), "resuming after event e1 in 30ms")
		}
	}
}

func TestCancelledCallIsNotResumed(t *testing.T) {
	cancelled := make(chan struct{})
	l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, method string) {
		if method == protocol.Cancelled {
			close(cancelled)
			return
		}
		respond(w, 200, protocol.MediaEvents, "id: e1\ndata:\n\n")
		<-cancelled
	})
	result := l.conn.Send(t.Context(), Outgoing{Data: call, Revision: legacy})
	must(t, l.send(legacy, protocol.NewNotification(protocol.Cancelled, protocol.JSON(`{"requestId":1}`))))
	if err := <-result; !errors.Is(err, ErrStreamEnded) || strings.Contains(l.String(), "GET") {
		t.Errorf("got %v after:\n%s", err, l)
	}
}

func TestEndingTheContextClosesTheStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	closed := make(chan struct{})
	l := serveSession(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		respond(w, 200, protocol.MediaEvents, "")
		cancel()
		<-r.Context().Done()
		close(closed)
	})
	if err := <-l.conn.Send(ctx, Outgoing{Data: call, Revision: modern}); !errors.Is(err, context.Canceled) || !closedWithin(closed, patience) {
		t.Errorf("got %v", err)
	}
}

func TestLostSessionEndsTheConnection(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, _ string) { respond(w, 404, "text/plain", "gone") })
	if status := statusOf(t, l.send(legacy, call)); !status.Expired {
		t.Errorf("got %+v", status)
	}
	wantContains(t, l.exit().Error, "session has expired")
	if l.conn.(*HTTPConn).Lost() == nil || strings.Contains(l.String(), "DELETE") {
		t.Errorf("want a lost session and no DELETE:\n%s", l)
	}
}

func TestBadRequestInASessionShowsItsBodyAndOffersToReconnect(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		respond(w, 400, protocol.MediaJSON, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session"}}`)
	})
	err := l.send(legacy, call)
	wantContains(t, err.Error()+Hint(err), "HTTP 400", "No valid session", "Reconnect")
	if status := statusOf(t, err); status.Expired || status.Answered || status.Failure.Code != -32000 {
		t.Errorf("got %+v", status)
	}
}

func TestNotificationStreamComesBackUntilTheSessionIsGone(t *testing.T) {
	const changed = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
	l := serveSession(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if r.Header.Get("Last-Event-ID") == "g1" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		respond(w, 200, protocol.MediaEvents, "retry: 1\nid: g1\ndata: "+changed+"\n\n")
	})
	l.conn.Send(t.Context(), Outgoing{Data: initialized, Revision: legacy})
	wantContains(t, l.exit().Error, "session has expired")
	wantLines(t, l.on(protocol.Wire), reply, changed)
}

func TestMissingGETRouteIsNoExpiry(t *testing.T) {
	l := serveSession(t, func(w http.ResponseWriter, r *http.Request, method string) {
		if method == http.MethodGet {
			http.NotFound(w, r)
			return
		}
		answer(w, r, method)
	})
	must(t, l.send(legacy, initialized))
	l.await("no notification stream")
	must(t, l.send(legacy, call))
}

func TestSlightlyWrongRepliesAreReadAndFlagged(t *testing.T) {
	for _, test := range []struct{ contentType, body, warning string }{
		{"text/plain", reply, "reads as application/json"},
		{"text/plain", "data: " + reply + "\n\n", "reads as text/event-stream"},
		{protocol.MediaEvents, "data: " + reply, "lacks the blank line"},
		{protocol.MediaEvents, "event: result\ndata: " + reply + "\n\n", "other clients ignore"},
	} {
		l := serveSession(t, func(w http.ResponseWriter, _ *http.Request, _ string) { respond(w, 200, test.contentType, test.body) })
		must(t, l.send(legacy, call))
		must(t, l.send(legacy, call))
		wantLines(t, l.on(protocol.Wire), reply, reply, reply)
		if notices := eventsOf[protocol.Notice](l); len(notices) != 1 || !notices[0].Warning || !strings.Contains(notices[0].Text, test.warning) {
			t.Errorf("%q: got %+v", test.body, notices)
		}
	}
}

func TestOlderTransportIsFoundByItself(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"405":             func(w http.ResponseWriter) { w.WriteHeader(http.StatusMethodNotAllowed) },
		"stream for POST": func(w http.ResponseWriter) { respond(w, 200, protocol.MediaEvents, "event: endpoint\ndata: /x\n\n") },
	} {
		t.Run(name, func(t *testing.T) {
			posted := make(chan string, 1)
			l := dial(t, HTTP{URL: serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
				switch {
				case method == http.MethodGet:
					respond(w, 200, protocol.MediaEvents, "event: endpoint\ndata: messages?s=1\n\n")
					flush(w, "data: "+<-posted+"\n\n")
				case r.URL.RequestURI() == "/a/messages?s=1":
					respond(w, 202, "text/plain", "Accepted")
					posted <- reply
				default:
					refuse(w)
				}
			}) + "/a/sse"})
			l.conn.Send(t.Context(), Outgoing{Data: initialize})
			wantContains(t, l.exit().Error, "event stream ended")
			wantLines(t, l.on(protocol.Wire), reply)
		})
	}
}

func TestEndpointOnAnotherOriginIsRefused(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request, string) { t.Error("the other origin was contacted") })
	l := dial(t, HTTP{Kind: SSE, URL: serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		respond(w, 200, protocol.MediaEvents, "event: endpoint\ndata: "+other+"/m\n\n")
	})})
	wantContains(t, fmt.Sprint(l.send("", initialize)), "another origin")
}

func TestWebPageIsExplainedAsNoEndpoint(t *testing.T) {
	l := dial(t, HTTP{URL: serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { respond(w, 200, "text/html", "<html>") })})
	wantContains(t, fmt.Sprint(l.send("", initialize)), "an HTML page")
	steps := eventsOf[protocol.Step](l)
	if last := steps[len(steps)-1]; last.Name != stepStatus || !last.Failed || !strings.Contains(last.Hint, "/mcp") {
		t.Errorf("got %+v", steps)
	}
}
