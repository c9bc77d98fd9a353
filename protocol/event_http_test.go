package protocol

import (
	"net/http"
	"reflect"
	"testing"
)

func TestHTTPEventsSurviveTheLog(t *testing.T) {
	header := http.Header{"Accept": {"a", `"b"`}, "Mcp-Param-Empty": {""}, "X": {"é\x1b"}}
	for _, event := range []Event{
		HTTPRequest{Method: "POST", URL: "http://localhost/?a=\\", Header: header, Body: "a\nb"},
		HTTPRequest{Method: "GET"},
		HTTPResponse{Status: 404, Header: header, Body: "{"},
		HTTPResponse{Error: "refused"},
		StreamEvent{ID: "e1", Retry: new(int64(0))},
	} {
		frame := EventFrame(Server, event)
		if got := frame.Event(); !Valid(frame.Data) || !reflect.DeepEqual(got, event) {
			t.Errorf("%s came back as %+v", frame.Data, got)
		}
	}
}
