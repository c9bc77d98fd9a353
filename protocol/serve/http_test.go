package serve

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcploupe/protocol"
)

// echo sends a request's params back, in a notification and then as the result.
type echo struct{}

func (echo) Notification(string) {}

func (echo) Request(r *Request) {
	r.Send(protocol.NewNotification("echo", r.Params))
	r.Reply(protocol.NewResult(r.ID, r.Params))
}

func TestAnEventHoldsAllOfAnIndentedMessage(t *testing.T) {
	server := &HTTP{
		Open:        func(*Peer) Handler { return echo{} },
		Speaks:      protocol.Revision.Modern,
		StandsAlone: func(protocol.JSON) bool { return true },
	}
	body := protocol.NewRequest("1", "echo", protocol.JSON("{\r\n  \"a\": 1\r\n}"))
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(string(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	response := httptest.NewRecorder()
	server.ServeHTTP(response, request)

	const want = "event: message\ndata: " + `{"jsonrpc":"2.0","method":"echo","params":{"a":1}}` + "\n\n" +
		"event: message\ndata: " + `{"jsonrpc":"2.0","id":1,"result":{"a":1}}` + "\n\n"
	if got := response.Body.String(); got != want {
		t.Errorf("got %q", got)
	}
}
