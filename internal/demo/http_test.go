package demo

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcploupe/protocol"
)

// send makes one request with the usual headers, and then the given name and value pairs.
func send(t *testing.T, handler http.Handler, method string, body protocol.JSON, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), method, "/mcp", strings.NewReader(string(body)))
	headers = append([]string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

func wantStatus(t *testing.T, response *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if body, _ := io.ReadAll(response.Body); response.Code != status || !strings.Contains(string(body), text) {
		t.Errorf("want %d with %s, got %d: %.300s", status, text, response.Code, body)
	}
}

func TestHTTPSessions(t *testing.T) {
	h := Handler(Options{})
	hello := protocol.NewRequest("1", protocol.Initialize, fill(`{"protocolVersion":"2025-11-25","capabilities":{}}`))
	ping := protocol.NewRequest("2", protocol.Ping, nil)
	wantStatus(t, send(t, h, "POST", hello, "Origin", "https://example.com"), http.StatusForbidden, "Origin")
	wantStatus(t, send(t, h, "POST", hello, "Accept", "application/json"), http.StatusNotAcceptable, "Accept")
	id := send(t, h, "POST", hello, "Origin", "http://localhost:6274").Header().Get(protocol.HeaderSession)
	wantStatus(t, send(t, h, "POST", protocol.NewNotification(protocol.Initialized, nil), protocol.HeaderSession, id), http.StatusAccepted, "")
	wantStatus(t, send(t, h, "POST", ping, protocol.HeaderSession, id), http.StatusOK, `"result":{}`)
	wantStatus(t, send(t, h, "POST", []byte("{"), protocol.HeaderSession, id), http.StatusBadRequest, "-32700")
	wantStatus(t, send(t, h, "POST", ping), http.StatusBadRequest, protocol.HeaderSession)
	wantStatus(t, send(t, h, "POST", ping, protocol.HeaderSession, id, protocol.HeaderRevision, "1999-01-01"), http.StatusBadRequest, "1999")
	wantStatus(t, send(t, h, "DELETE", nil, protocol.HeaderSession, id), http.StatusNoContent, "")
	wantStatus(t, send(t, h, "POST", ping, protocol.HeaderSession, id), http.StatusNotFound, "ended")
}

func TestHTTPHeadersMustRepeatTheBody(t *testing.T) {
	h := Handler(Options{Revision: protocol.Latest})
	post := func(method string, params protocol.JSON, headers ...string) *httptest.ResponseRecorder {
		params = withMeta(withMeta(params, protocol.MetaRevision, quote("2026-07-28")), protocol.MetaCapabilities, protocol.Object())
		return send(t, h, "POST", protocol.NewRequest("1", method, params), append([]string{protocol.HeaderRevision, "2026-07-28", "Mcp-Method", method}, headers...)...)
	}
	stock := toolCall("check_stock", `{"sku":"A-17","warehouse":"south"}`)
	wantStatus(t, post(protocol.CallTool, stock, "Mcp-Name", "check_stock", "Mcp-Param-Warehouse", "=?base64?c291dGg=?="), http.StatusOK, "35")
	wantStatus(t, post(protocol.CallTool, stock, "Mcp-Name", "check_stock"), http.StatusBadRequest, "-32020")
	wantStatus(t, post(protocol.CallTool, stock, "Mcp-Param-Warehouse", "south"), http.StatusBadRequest, "-32020")
	wantStatus(t, post(protocol.Discover, nil, protocol.HeaderRevision, "2025-11-25"), http.StatusBadRequest, "-32020")
	wantStatus(t, post(protocol.CallTool, toolCall("import_folders", ""), "Mcp-Name", "import_folders"), http.StatusBadRequest, "-32021")
	wantStatus(t, post(protocol.Ping, nil), http.StatusNotFound, "-32601")
	wantStatus(t, send(t, h, "POST", protocol.NewRequest("1", protocol.ListTools, nil)), http.StatusBadRequest, "-32602")
	wantStatus(t, send(t, h, "GET", nil), http.StatusMethodNotAllowed, "")
}
