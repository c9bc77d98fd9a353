package client_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

func TestAReplyThatCannotBePlacedIsQuoted(t *testing.T) {
	for name, test := range map[string]struct {
		reply, quoted string
		within        time.Duration
	}{
		"unreadable":             {`{"jsonrpc":"2.0","id":$id,"result":{"a":NaN}}`, `{"a":NaN}`, time.Second},
		"the first error":        {rpcError("null", -32603, ""), "no (error -32603)", time.Second},
		"an earlier id":          {`{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`, `{"content":[]}`, time.Minute},
		"maybe a notification's": {rpcError("null", -32601, ""), "no (error -32601)", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			connected(t, legacy().On(protocol.CallTool, script.Line(test.reply)), client.Options{}, func(r rig) {
				started := time.Now()
				_, err := r.call("a")
				r.failsWith(err, test.quoted)
				if failure, ok := errors.AsType[*client.NoAnswer](err); !ok || strings.Contains(failure.Hint, "more time") || time.Since(started) > test.within {
					r.Errorf("got %#v after %s", err, time.Since(started))
				}
			})
		})
	}
}

func TestAnExitOrAnIgnoredProbeDoesNotHideAnErrorWithNoID(t *testing.T) {
	refusal := script.Line(rpcError("null", -32601, ""))
	connected(t, legacy().On(protocol.CallTool, refusal, script.Exit(1)), client.Options{}, func(r rig) {
		_, err := r.call("a")
		r.failsWith(err, "no (error -32601)")
	})
	withServer(t, legacy().On(protocol.Discover).On(protocol.Initialize, refusal), client.Options{}, func(r rig) {
		r.failsWith(r.Connect(r.Context()), "no (error -32601)")
	})
}

func TestWhatComesBeforeTheReplyDoesNotEndTheCall(t *testing.T) {
	for name, server := range map[string]*script.Server{
		"a printed copy": legacy().On(protocol.CallTool, script.Line(`{'jsonrpc': '2.0', 'id': $id, 'result': {}}`), script.Text("hi")),
		"a refused notification": legacy().On(protocol.Initialized, script.Await(protocol.CallTool), script.Line(rpcError("null", -32601, ""))).
			On(protocol.CallTool, script.Sleep(30*time.Second), script.Text("hi")),
	} {
		t.Run(name, func(t *testing.T) {
			connected(t, server, client.Options{}, func(r rig) {
				outcome, err := r.call("a")
				r.must(err)
				expect(r, "has content", outcome.Result.Get("content").IsArray(), true)
			})
		})
	}
}

func TestAnUnknownResultTypeIsAnError(t *testing.T) {
	connected(t, modern().On(protocol.CallTool, script.Result(`{"resultType":"soon","content":[]}`)), client.Options{}, func(r rig) {
		_, err := r.call("a")
		expect(r, "invalid", errors.As(err, new(session.InvalidResult)), true)
	})
}

func TestAPostsReplySettlesItsCall(t *testing.T) {
	for name, test := range map[string]struct{ contentType, body, want string }{
		"a foreign id":      {"application/json", rpcError(`"gateway"`, -32603, ""), "no (error -32603)"},
		"on an open stream": {"text/event-stream", "data: " + rpcError(`"gateway"`, -32603, "") + "\n\n", "no (error -32603)"},
		"unlabelled gzip":   {"application/json", "\x1f\x8b\x08\x00", "the body is gzip"},
		"not quite JSON":    {"text/event-stream", `data: {"jsonrpc":"2.0","id":$id,"result":{"a":NaN}}` + "\n\n", "cannot be read"},
		"an earlier id":     {"application/json", rpcError("1", -32603, ""), "not a reply to the request: no"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, protocol.LatestLegacy, client.Options{}, func(p posted) bool {
				if p.method != protocol.CallTool {
					return false
				}
				p.respond(200, test.contentType, test.body)
				if test.contentType == "text/event-stream" {
					<-p.Context().Done()
				}
				return true
			}).connect()
			outcome, err := s.Do(t.Context(), client.CallTool("a", nil))
			if failure := outcome.Failure(); failure != nil {
				err = failure
			}
			failure, _ := errors.AsType[*client.NoAnswer](err)
			if err == nil || !strings.Contains(err.Error(), test.want) || failure != nil && strings.Contains(failure.Hint, "path") {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestAnyFailureOfTheProbeLeadsOnToInitialize(t *testing.T) {
	for name, fail := range map[string]func(posted){
		"500":     func(p posted) { p.respond(500, "application/json", rpcError("$id", -32603, "")) },
		"502":     func(p posted) { p.respond(502, "text/html", "<p>down") },
		"403":     func(p posted) { p.respond(403, "text/plain", "blocked") },
		"silence": func(p posted) { <-p.Context().Done() },
		"a hang-up": func(p posted) {
			conn, _, _ := http.NewResponseController(p.ResponseWriter).Hijack()
			_ = conn.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, protocol.LatestLegacy, client.Options{Timeout: time.Second}, func(p posted) bool {
				if p.method == protocol.Discover {
					fail(p)
				}
				return p.method == protocol.Discover
			}).connect()
			s.until("the revision", func(state *session.State) bool { return state.Current().Revision == protocol.LatestLegacy })
		})
	}
}
